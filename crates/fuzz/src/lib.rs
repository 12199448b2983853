//! Hunts miscompiles: makes well-defined random programs, compares what the compiled code does with what the
//! interpreter says, and shrinks the programs on which they differ.

mod generate;
mod judge;
mod print;
mod program;
mod shrink;
mod types;

pub use judge::{Case, Fault, Setup, Stage};

use generate::Abilities;
use wavelift_isa::Feature;

/// A program that shows a fault, as LLVM IR, and the fault.
pub struct Finding {
    pub text: String,
    pub fault: Fault,
}

/// Tries the program of this seed.
pub fn try_seed(seed: u64, setup: &Setup, shrinks: bool) -> Option<Finding> {
    let program = generate::generate(seed, Abilities { flat_pointers: setup.target.has(Feature::FlatAddressSpace) });
    let judge = |program: &program::Program| Case::new(program.to_string())?.judge(setup).err();
    let first = judge(&program)?;
    let program = if shrinks {
        shrink::shrink(program, |smaller| judge(smaller).is_some_and(|fault| fault.is_like(&first)))
    } else {
        program
    };
    Some(Finding { fault: judge(&program)?, text: program.to_string() })
}
