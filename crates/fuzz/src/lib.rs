//! Internal to wavelift, with no stable interface.
//!
//! Hunts miscompiles: makes well-defined random programs, compares what the compiled code does with what the
//! interpreter says, and shrinks the programs on which they differ. [`survive`] is for input that is not well made.

mod generate;
mod judge;
mod print;
mod program;
mod shrink;
pub mod survive;
mod types;

pub use judge::{Case, Fault, Setup, Stage, Verdict, compare};
pub use print::KERNEL;

use generate::{Abilities, generate};
use program::Program;

/// A program that shows a fault, as LLVM IR, and the fault.
pub struct Finding {
    pub text: String,
    pub fault: Fault,
}

/// Tries the program of this seed.
pub fn try_seed(seed: u64, setup: &Setup, shrinks: bool) -> Result<Verdict, Finding> {
    let mut program = generate(seed, Abilities::of(setup));
    let judge = |program: &Program| Case::of(program).judge(setup);
    judge(&program).map_err(|first| {
        if shrinks {
            program = shrink::shrink(program, |smaller| judge(smaller).is_err_and(|fault| fault.is_like(&first)));
        }
        Finding { fault: judge(&program).err().unwrap_or(first), text: program.to_string() }
    })
}
