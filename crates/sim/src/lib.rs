//! Internal to wavelift, with no stable interface: the checking simulator.
//!
//! It sees only the bytes of a code object, and shares no arithmetic with the compiler. [`run`] prepares memory as a
//! runtime would (`runtime`) and deals the workgroups out to threads (`grid`). Each instruction is decoded when it is
//! first reached, into a closure that performs it (`program`, `action`). `workgroup` takes turns among the waves, and
//! puts the checks around every step.

mod access;
mod action;
mod bits;
mod dispatch;
mod fault;
mod float;
mod garbage;
mod grid;
mod matrix;
mod memory;
mod mode;
mod number;
mod pending;
mod program;
mod r600;
mod relative;
mod runtime;
mod scalar;
mod start;
mod statistics;
mod trace;
mod vector;
mod wave;
mod workgroup;

pub use dispatch::{Argument, Dispatch, Trace};
pub use fault::{Error, Fault, Problem, Site};
pub use grid::run;
pub use statistics::{Statistics, Traffic};

/// Whether the simulator can perform this instruction. One that it cannot stops a run with [`Problem::NoSemantics`].
pub fn has_semantics(inst: &wavelift_isa::Inst, target: &wavelift_isa::Target) -> bool {
    action::translate(inst, target).is_some()
}
