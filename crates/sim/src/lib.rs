//! Internal to wavelift, with no stable interface: the checking simulator.
//!
//! It sees only the bytes of a code object, and shares no arithmetic with the compiler. A [`Device`] has memory that
//! lasts, and a [`Module`] is a code object in it. A launch prepares memory as a runtime would (`runtime`, `services`) and
//! deals the workgroups out to threads (`grid`, `cluster`). Each instruction is decoded when it is first reached, into a closure that
//! performs it (`program`, `action`). `workgroup` takes turns among the waves, and `turn` puts the checks around every step.

mod access;
mod action;
mod arguments;
mod bits;
mod cluster;
mod device;
mod dispatch;
mod drivers;
mod fault;
mod findings;
mod float;
mod garbage;
mod grid;
mod host_mode;
mod matrix;
mod memory;
mod mode;
mod module;
mod number;
mod pending;
mod profile;
mod program;
mod r600;
mod relative;
mod residency;
mod runtime;
mod scalar;
mod services;
mod simd;
mod start;
mod statistics;
#[cfg(test)]
mod testing;
mod trace;
mod turn;
mod vector;
mod wave;
mod workgroup;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use device::Device;
pub use dispatch::{Argument, Dispatch, Output, Stream, Trace};
pub use fault::{Error, Fault, Problem, RaceKind, Site};
pub use memory::{Kind, Region};
pub use module::{Module, run};
pub use statistics::{Statistics, Traffic};

/// Whether the simulator can perform this instruction. One that it cannot stops a run with [`Problem::NoSemantics`].
pub fn has_semantics(inst: &wavelift_isa::Inst, target: &wavelift_isa::Target) -> bool {
    action::translate(inst, target).is_some()
}

/// A panic in a caller's hook leaves what our locks guard in order, so the device stays usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
