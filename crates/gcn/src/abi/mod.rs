//! What a function can count on when it starts: where its implicit inputs are, how it reaches its stack, and how many
//! registers it may take. It is LLVM's convention, so that objects from both compilers can call each other.

mod budget;
pub mod call;
mod call_graph;
mod exposure;
mod hidden;
mod initial_lanes;
mod inputs;
mod kernel;
mod needs;
mod on_chip;
mod scratch;
mod shader;

pub use budget::Budget;
pub use call_graph::CallGraph;
pub use exposure::{Exposure, check_stack_convention, find_taken_addresses, settle_linkage};
pub use hidden::{Apertures, HIDDEN_PRIVATE_BASE, HIDDEN_QUEUE, HIDDEN_SHARED_BASE};
pub use hidden::{hidden_arguments_offset, hidden_arguments_size, is_version_4};
pub use inputs::{Input, Inputs, Location, callable_location};
pub use kernel::Setup;
pub use needs::{Conventions, Needs};
pub use on_chip::{lay_out_gds, leave_lds_to_driver};
pub use scratch::{ResourceSource, Scratch, resource_format};
pub use shader::{PixelInputs, PixelOutput, register_types};

use crate::Options;
use call::Assignment;
use shader::Interface;
use wavelift_ir::{Attributes, CallingConvention, Error, Function, FunctionId, Module, Signature};
use wavelift_isa::{Feature, Reg, RegRange, Target};
use wavelift_object::Abi as Runtime;

/// The first of four SGPRs that a callee of either convention leaves as they are, and that no shader's input reaches.
const SAVED_BY_ALL: Reg = Reg::sgpr(64);

#[derive(Clone, Debug)]
pub struct Abi {
    /// With the function's own wave size.
    pub target: Target,
    /// What the function and all that it calls may read.
    pub inputs: Inputs,
    /// Where the arguments of its legal signature are. A kernel's are in memory, so it has none.
    pub assignment: Assignment,
    /// Where each dword of its result goes.
    pub results: Vec<Reg>,
    pub scratch: Scratch,
    /// Empty in a callable function.
    pub setup: Setup,
    pub budget: Budget,
    /// Whether a caller counts on the callee-saved registers.
    pub saves_registers: bool,
    /// How many SGPRs, VGPRs and AGPRs, from the first on, all that it calls may touch, if that is known.
    pub callee_registers: Option<[usize; 3]>,
    /// The conventions of its calls.
    pub callees: Conventions,
    /// See [`Needs::widens`].
    pub widens: bool,
    /// Only HSA promises one. Without it, a trap ends the wave.
    pub has_trap_handler: bool,
    /// Mesa and PAL write addresses into the code, and have no global offset table.
    pub has_absolute_addresses: bool,
    pub apertures: Apertures,
    locations: [Location; Input::ALL.len()],
}

impl Abi {
    /// `source` is the signature that the function had before it was made legal.
    pub fn new(
        module: &Module,
        id: FunctionId,
        source: &Signature,
        needs: &Needs,
        options: &Options,
    ) -> Result<Self, Error> {
        let (function, inputs, callees) = (&module.functions[id], needs.of_function(id), needs.conventions[id]);
        let (makes_calls, callees_wave_size) = (callees.plain || callees.graphics, options.target.wave_size());
        let options = &options.for_function(function);
        let target = &options.target;
        if makes_calls && target.wave_size() != callees_wave_size {
            let message = format!(
                "`{}` makes calls, so it must have the module's waves of {callees_wave_size} lanes",
                function.name
            );
            return Err(Error::new(function.origin, message));
        }
        let is_hsa = matches!(options.runtime, Runtime::Hsa(_));
        let mut locations = Input::ALL.map(|input| callable_location(target, input));
        let Interface { assignment, results, mut setup } = match source.convention {
            CallingConvention::Callable | CallingConvention::Graphics => {
                let results = (0..function.signature.result.bits() / 32).map(|index| Reg::vgpr(index as u16)).collect();
                Interface { assignment: Assignment::of(&function.signature, target), results, setup: Setup::default() }
            }
            CallingConvention::Kernel => {
                let setup;
                (setup, locations) = kernel::lay_out(function, &module.aggregates, inputs, options.runtime, target);
                Interface { setup, ..Interface::default() }
            }
            CallingConvention::Shader(stage) => {
                locations[Input::BufferPtr as usize] = Location::Registers(RegRange::new(Reg::sgpr(0), 2));
                shader::lay_out(function, (source, stage), &module.aggregates, options)?
            }
        };
        if needs.missing(id) != Inputs::default() {
            return Err(lacking(function, needs.missing(id), options));
        }
        let mut scratch = Scratch::of(target);
        if let Scratch::Buffer { resource } = &mut scratch
            && setup.resource_source != ResourceSource::Given
        {
            *resource = own_resource(&setup, &results, makes_calls);
            setup.derives_flat_scratch =
                inputs.includes(Inputs::FLAT_SCRATCH) && target.has(Feature::ApertureRegisters);
        }
        if let (Scratch::Buffer { resource }, true) = (scratch, function.is_entry_point()) {
            setup.scratch_resource = Some(resource);
        }
        let budget = Budget::new(function, needs.largest_calling_workgroup(id), target);
        let saves_registers = needs.saves_registers(id);
        Ok(Self {
            target: *target,
            inputs,
            assignment,
            results,
            scratch,
            setup,
            budget,
            saves_registers,
            callee_registers: None,
            callees,
            widens: needs.widens[id],
            has_trap_handler: is_hsa && target.trap_handler(),
            has_absolute_addresses: matches!(options.runtime, Runtime::Mesa | Runtime::Pal),
            apertures: Apertures::of(options.runtime),
            locations,
        })
    }

    /// Where one of [`Self::inputs`] is when the function starts.
    pub fn location(&self, input: Input) -> Location {
        self.locations[input as usize]
    }
}

/// The most that a callee in another object can take in a workgroup of this size, whatever occupancy the kernel asks for.
pub fn callee_budget(kernel: &Function, workgroup_size: u32, target: &Target) -> Budget {
    let attributes = Attributes { flat_workgroup_size: Some((1, workgroup_size)), ..Attributes::default() };
    let (name, signature) = (String::new(), kernel.signature.clone());
    Budget::new(&Function { name, signature, attributes, body: None, ..*kernel }, None, target)
}

/// The place of the scratch resource in an entry point that must make its own.
fn own_resource(setup: &Setup, results: &[Reg], makes_calls: bool) -> Reg {
    let read = match setup.resource_source {
        ResourceSource::GlobalTable { low, .. } => Some(low),
        _ => None,
    };
    let taken = read.iter().chain(&setup.wave_offset).chain(results.iter().filter(|reg| reg.is_sgpr()));
    let past = taken.map(|reg| reg.index() + 1).fold(setup.initial_sgprs + 1, u16::max);
    if makes_calls { SAVED_BY_ALL } else { Reg::sgpr(past.next_multiple_of(4)) }
}

#[cold]
fn lacking(function: &Function, missing: Inputs, options: &Options) -> Error {
    let kind = match function.signature.convention {
        CallingConvention::Kernel => format!("a kernel for {}", options.runtime.triple()),
        CallingConvention::Shader(_) => format!("a shader for {}", options.runtime.triple()),
        CallingConvention::Graphics => "an `amdgpu_gfx` function".to_owned(),
        CallingConvention::Callable => "a callable function".to_owned(),
    };
    let fault = match missing.iter().next() {
        Some(input) => format!("needs the input {input:?}"),
        None => "makes a flat pointer to private memory".to_owned(),
    };
    let (name, processor) = (&function.name, options.target.processor().name);
    Error::new(function.origin, format!("`{name}` {fault}, which is not supported in {kind} on {processor}"))
}
