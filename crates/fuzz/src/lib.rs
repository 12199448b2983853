//! Hunts miscompiles: makes well-defined random programs, compares what the compiled code does with what the
//! interpreter says, and shrinks the programs on which they differ. [`survive`] is for input that is not well made.

mod generate;
mod judge;
mod print;
mod program;
mod shrink;
pub mod survive;
mod types;

pub use judge::{Case, Fault, Setup, Stage, Verdict};

use generate::Abilities;
use program::Program;
use wavelift_isa::Feature;

/// A program that shows a fault, as LLVM IR, and the fault.
pub struct Finding {
    pub text: String,
    pub fault: Fault,
}

/// Tries the program of this seed.
pub fn try_seed(seed: u64, setup: &Setup, shrinks: bool) -> Result<Verdict, Finding> {
    let flat_pointers = setup.gcn().is_some_and(|target| target.has(Feature::FlatAddressSpace));
    let mut program = generate::generate(seed, Abilities { flat_pointers, is_r600: setup.gcn().is_none() });
    let judge = |program: &Program| Case::new(program.to_string()).expect("it names its seed").judge(setup);
    judge(&program).map_err(|first| {
        if shrinks {
            program = shrink::shrink(program, |smaller| judge(smaller).is_err_and(|fault| fault.is_like(&first)));
        }
        Finding { fault: judge(&program).err().unwrap_or(first), text: program.to_string() }
    })
}
