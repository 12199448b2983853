//! What a function can count on when it starts: where its implicit inputs are, how it reaches its stack, and how many
//! registers it may take. It is LLVM's convention, so that objects from both compilers can call each other.

mod budget;
pub mod call;
mod call_graph;
mod inputs;
mod kernel;
mod needs;

pub use budget::Budget;
pub use call_graph::CallGraph;
pub use inputs::{Input, Inputs, Location, callable_location};
pub use kernel::{HIDDEN_PRIVATE_BASE, HIDDEN_QUEUE, HIDDEN_SHARED_BASE, Setup, hidden_arguments_offset};
pub use needs::Needs;

use wavelift_ir::{FunctionId, Module};
use wavelift_isa::{Feature, Reg, Target};

/// How private memory is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scratch {
    /// By `scratch_` instructions. The stack and frame pointers count the bytes of one lane.
    Instructions,
    /// By buffer instructions, through a resource in four SGPRs that nothing else may use. The stack and frame pointers
    /// count the bytes of the whole wave, while a private pointer counts those of one lane.
    Buffer { resource: Reg },
}

impl Scratch {
    pub fn of(target: &Target) -> Self {
        if target.has(Feature::ArchitectedFlatScratch) {
            Self::Instructions
        } else {
            Self::Buffer { resource: Reg::sgpr(0) }
        }
    }

    /// What the stack pointer moves by for each byte of a lane's frame.
    pub fn pointer_scale(self, target: &Target) -> u32 {
        if self == Self::Instructions { 1 } else { target.wave_size() }
    }
}

#[derive(Clone, Debug)]
pub struct Abi {
    /// What the function and all that it calls may read.
    pub inputs: Inputs,
    pub scratch: Scratch,
    /// Empty in a callable function.
    pub setup: Setup,
    pub budget: Budget,
    locations: [Location; Input::ALL.len()],
}

impl Abi {
    pub fn new(module: &Module, id: FunctionId, needs: &Needs, target: &Target) -> Self {
        let (function, inputs) = (&module.functions[id], needs.of_function(id));
        let (setup, locations) = if function.is_kernel() {
            kernel::lay_out(function, &module.aggregates, inputs, target)
        } else {
            (Setup::default(), Input::ALL.map(|input| callable_location(target, input)))
        };
        let budget = Budget::new(function, needs.largest_calling_workgroup(), target);
        Self { inputs, scratch: Scratch::of(target), setup, budget, locations }
    }

    /// Where one of [`Self::inputs`] is when the function starts.
    pub fn location(&self, input: Input) -> Location {
        self.locations[input as usize]
    }
}
