//! One file for each command, with its `Arguments` and a `run` function.

pub mod asm;
pub mod check;
pub mod compile;
pub mod completions;
pub mod disasm;
pub mod exec;
pub mod explore;
pub mod info;
pub mod isa;
pub mod link;
pub mod run;
#[cfg(unix)]
pub mod toolchain;
pub mod xref;
