//! What a kernel must be launched with: the most that any chain of calls below it takes.

use super::Compiled;
use crate::Options;
use crate::abi::call::STACK_ALIGN;
use crate::abi::{Abi, Needs, callee_budget, find_taken_addresses, hidden_arguments_offset, is_version_4};
use wavelift_ir::{
    Aggregates, Attributes, Error, Function, FunctionId, LdsUse, Module, Parameter, Passing, SecondaryMap,
};
use wavelift_isa::{Generation, Target};
use wavelift_object::Abi as Runtime;
use wavelift_object::descriptor::{extra_sgprs, most_vector_registers, reserves_xnack_mask, vector_registers};

/// Far more than any runtime accepts, and little enough that no offset overflows.
const MAX_ARGUMENT_BYTES: u64 = 1 << 30;
/// LLVM's guesses for a runtime that knows no dynamic stack.
const ASSUMED_CALL_STACK: u64 = 16384;
const ASSUMED_ALLOCA_STACK: u64 = 4096;

#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    /// After [`Self::at_launch`], with those that the hardware adds.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    vcc: bool,
    flat_scratch: bool,
    /// The bytes of one lane, as far as they are known.
    pub stack: u64,
    /// Recursion, an unknown callee or an `alloca` at run time may take more.
    pub dynamic_stack: bool,
    /// What is set aside for that where the runtime adds nothing.
    assumed_stack: u64,
    /// The same without callees that are not known, whose frames a graphics driver adds.
    assumed_own_stack: u64,
    /// The largest that a kernel can be launched with. Only [`Self::at_launch`] sets it.
    pub workgroup_size: u32,
    pub calls_unknown: bool,
    pub calls_pointer: bool,
    pub lds_use: LdsUse,
}

impl Resources {
    fn own(compiled: &Compiled) -> Self {
        let registers = compiled.code.registers;
        Self {
            sgprs: registers.sgprs.into(),
            vgprs: registers.vgprs.into(),
            agprs: registers.agprs.into(),
            vcc: registers.vcc,
            flat_scratch: registers.flat_scratch,
            stack: compiled.usage.frame_size.into(),
            ..Self::default()
        }
    }

    /// Enough for either.
    fn or(self, other: Self) -> Self {
        Self {
            sgprs: self.sgprs.max(other.sgprs),
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            vcc: self.vcc | other.vcc,
            flat_scratch: self.flat_scratch | other.flat_scratch,
            stack: self.stack.max(other.stack),
            dynamic_stack: self.dynamic_stack | other.dynamic_stack,
            assumed_stack: self.assumed_stack.max(other.assumed_stack),
            assumed_own_stack: self.assumed_own_stack.max(other.assumed_own_stack),
            workgroup_size: 0,
            calls_unknown: self.calls_unknown | other.calls_unknown,
            calls_pointer: self.calls_pointer | other.calls_pointer,
            lds_use: self.lds_use.max(other.lds_use),
        }
    }

    /// Adds the registers that the hardware writes or reserves for a kernel, and checks that it can be launched.
    pub fn at_launch(
        mut self,
        module: &Module,
        kernel: &Function,
        abi: &Abi,
        unknown: Self,
        options: &Options,
    ) -> Result<Self, Error> {
        let target = &options.target;
        if self.calls_unknown {
            let below = if self.calls_pointer { unknown.stack } else { 0 };
            self = Self { stack: self.stack.next_multiple_of(STACK_ALIGN.into()) + below, ..self.or(unknown) };
        }
        self.workgroup_size = self.largest_workgroup(kernel, target);
        // What the module's own assembly defines is as unknown as another object's code.
        if self.calls_unknown && kernel.is_entry_point() && (!options.stands_alone || !module.assembly.is_empty()) {
            self.reserve_for_other_objects(kernel, target);
        }
        self.stack += match options.runtime {
            runtime if is_version_4(runtime) => self.assumed_stack,
            Runtime::Hsa(_) => 0,
            Runtime::Pal | Runtime::Mesa | Runtime::None => self.assumed_own_stack,
        };
        check_stack(kernel, self.stack, target)?;
        let wave_offset = abi.setup.wave_offset.filter(|_| self.has_scratch()).map_or(0, |reg| reg.index() + 1);
        let extra = extra_sgprs(target, self.vcc, self.flat_scratch, reserves_xnack_mask(target));
        let resource = abi.setup.scratch_resource.filter(|_| self.has_scratch());
        self.sgprs = self.sgprs.max(resource.map_or(0, |first| u32::from(first.index()) + 4));
        self.sgprs = self.sgprs.max(abi.setup.initial_sgprs.max(wave_offset).into()) + extra;
        self.vgprs = self.vgprs.max(abi.setup.initial_vgprs.into());
        // Only HSA's metadata can take back a size that the source has stated.
        let (attributes, is_hsa) = (&kernel.attributes, matches!(options.runtime, Runtime::Hsa(_)));
        let size = match attributes.required_workgroup_size {
            Some(_) => attributes.max_workgroup_size().min(Attributes::MAX_WORKGROUP_SIZE),
            None => attributes.flat_workgroup_size.map_or(1, |(least, most)| if is_hsa { least } else { most }),
        };
        let registers = self.vector_registers(target);
        if kernel.is_kernel() && registers > most_vector_registers(target, size) {
            let message =
                format!("`{}` needs {registers} vector registers, too many for a workgroup of {size}", kernel.name);
            return Err(Error::new(kernel.origin, message));
        }
        Ok(self)
    }

    /// Inline assembly may take more registers than the stated workgroup leaves. The runtime then refuses larger ones.
    pub fn largest_workgroup(&self, kernel: &Function, target: &Target) -> u32 {
        let (stated, registers) = (kernel.attributes.max_workgroup_size(), self.vector_registers(target));
        if registers <= most_vector_registers(target, stated) {
            return stated;
        }
        target.waves_for_vgprs(registers) * target.workgroup_simds() * target.wave_size()
    }

    /// Any linker may bring in a callee that takes all that the workgroup leaves. Ours gives back what is not needed.
    fn reserve_for_other_objects(&mut self, kernel: &Function, target: &Target) {
        let (budget, most) =
            (callee_budget(kernel, self.workgroup_size, target), most_vector_registers(target, self.workgroup_size));
        let fits = |vgprs, agprs| vector_registers(target, vgprs, agprs) <= most;
        self.vgprs = (self.vgprs..=budget.vgprs).rfind(|&vgprs| fits(vgprs, self.agprs)).unwrap_or(self.vgprs);
        self.agprs = (self.agprs..=budget.agprs).rfind(|&agprs| fits(self.vgprs, agprs)).unwrap_or(self.agprs);
        self.sgprs = self.sgprs.max(budget.sgprs);
    }

    pub fn has_scratch(&self) -> bool {
        self.stack != 0 || self.dynamic_stack
    }

    /// The count that limits occupancy.
    pub fn vector_registers(&self, target: &Target) -> u32 {
        vector_registers(target, self.vgprs, self.agprs)
    }
}

/// A call through a pointer may lead to the hungriest function of this module, and to the deepest stack below any
/// whose address is taken.
pub fn of_unknown_callee(
    module: &Module,
    compiled: &[Compiled],
    totals: &SecondaryMap<FunctionId, Resources>,
) -> Resources {
    let is_needed = totals.values().any(|total| total.calls_pointer);
    let is_taken = if is_needed { find_taken_addresses(module) } else { SecondaryMap::new() };
    let callable = compiled.iter().filter(|compiled| !module.functions[compiled.id].is_entry_point());
    callable.fold(Resources { vcc: true, ..Resources::default() }, |most, compiled| {
        let stack = if is_taken[compiled.id] { totals[compiled.id].stack } else { 0 };
        most.or(Resources { stack, ..Resources::own(compiled) })
    })
}

/// What each function takes, with all that it calls by name in this module.
pub fn totals(module: &Module, needs: &Needs, compiled: &[Compiled]) -> SecondaryMap<FunctionId, Resources> {
    let mut totals = SecondaryMap::<_, Resources>::with_capacity(module.functions.len());
    for compiled in compiled {
        let (id, dynamic_stack) = (compiled.id, needs.allocates_at_run_time[compiled.id]);
        let assumed_stack = if dynamic_stack { ASSUMED_ALLOCA_STACK } else { 0 };
        totals[id] = Resources {
            dynamic_stack,
            assumed_stack,
            assumed_own_stack: assumed_stack,
            calls_unknown: needs.graph.calls_unknown[id],
            calls_pointer: needs.calls_pointer[id],
            lds_use: if needs.reads_lds_size[id] {
                LdsUse::Dynamic(0)
            } else {
                module.functions[id].attributes.lds_use
            },
            ..Resources::own(compiled)
        };
    }
    for group in &needs.groups {
        let callees = group.iter().flat_map(|&member| &needs.graph.callees[member]);
        let below = callees.fold(Resources::default(), |below, &callee| below.or(totals[callee]));
        let within = group.iter().fold(Resources::default(), |within, &member| within.or(totals[member]));
        let mut total = within.or(below);
        if below.stack != 0 {
            total.stack =
                within.stack.next_multiple_of(STACK_ALIGN.into()).saturating_add(below.stack).min(u32::MAX.into());
        }
        if total.calls_unknown || needs.graph.is_recursive(group) {
            (total.dynamic_stack, total.assumed_stack) = (true, ASSUMED_CALL_STACK);
        }
        if needs.graph.is_recursive(group) {
            total.assumed_own_stack = ASSUMED_CALL_STACK;
        }
        group.iter().for_each(|&member| totals[member] = total);
    }
    totals
}

/// Refuses stack slots and arguments that could never fit, before their offsets are worked with.
pub fn check_sizes(function: &Function, aggregates: &Aggregates, options: &Options) -> Result<(), Error> {
    let target = &options.target;
    let slots = function.body.iter().flat_map(|body| body.slots.values());
    check_stack(function, slots.map(|slot| slot.layout.size.next_multiple_of(slot.layout.align.into())).sum(), target)?;
    let calls = function.body.iter().flat_map(|body| body.calls.values());
    for signature in calls.map(|call| &call.signature).chain([&function.signature]) {
        let copied = |parameter: &Parameter| {
            if let Passing::ByValue(layout) = parameter.passing {
                layout.size.next_multiple_of(layout.align.into())
            } else {
                0
            }
        };
        check_stack(function, signature.parameters.iter().map(copied).fold(0, u64::saturating_add), target)?;
    }
    if function.is_kernel() && hidden_arguments_offset(function, aggregates, options.runtime) > MAX_ARGUMENT_BYTES {
        return Err(Error::new(function.origin, format!("the arguments of `{}` take more than 1 GiB", function.name)));
    }
    Ok(())
}

/// The width in bits, and the unit in bytes, of the register field that holds the size of a wave's scratch.
pub fn scratch_field(target: &Target) -> (u32, u64) {
    match target.generation() {
        Generation::Gfx12 => (18, 256),
        Generation::Gfx11 => (15, 256),
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10 => (13, 1024),
    }
}

fn check_stack(function: &Function, bytes: u64, target: &Target) -> Result<(), Error> {
    let (bits, unit) = scratch_field(target);
    let limit = ((1 << bits) - 1) * unit / u64::from(target.wave_size());
    if bytes <= limit {
        return Ok(());
    }
    let (name, processor) = (&function.name, target.processor().name);
    Err(Error::new(
        function.origin,
        format!("`{name}` needs {bytes} bytes of stack for each work-item, but {processor} allows {limit}"),
    ))
}
