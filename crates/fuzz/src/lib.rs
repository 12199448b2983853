//! Internal to wavelift, with no stable interface.
//!
//! Hunts miscompiles: makes well-defined random programs, compares what the compiled code does with what the
//! interpreter says, and shrinks the programs on which they differ. [`survive`] is for input that is not well made.

mod assembly;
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

/// Tries the program of this seed. The setups differ only in their level of optimisation.
pub fn try_seed(seed: u64, setups: &[Setup], shrinks: bool) -> Result<Verdict, Box<Finding>> {
    let mut program = generate(seed, Abilities::of(&setups[0]));
    Case::of(&program).judge(setups).map_err(|first| {
        let judge = |program: &Program| Case::of(program).judge(std::slice::from_ref(&first.setup));
        if shrinks {
            program = shrink::shrink(program, |smaller| judge(smaller).is_err_and(|fault| fault.is_like(&first)));
        }
        Box::new(Finding { fault: judge(&program).err().unwrap_or(first), text: program.to_string() })
    })
}
