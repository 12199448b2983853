//! What a kernel must be launched with: the most that any chain of calls below it takes.

use super::Compiled;
use crate::abi::call::STACK_ALIGN;
use crate::abi::{Abi, Needs, hidden_arguments_offset};
use wavelift_ir::{Aggregates, Error, Function, FunctionId, Module, Parameter, Passing, SecondaryMap};
use wavelift_isa::{Feature, Generation, Target};
use wavelift_object::descriptor::{extra_sgprs, reserves_xnack_mask};

/// Far more than any runtime accepts, and little enough that no offset overflows.
const MAX_ARGUMENT_BYTES: u64 = 1 << 30;
/// Where VGPRs and AGPRs share a file, the AGPRs start at a multiple of this.
const AGPR_START_ALIGN: u32 = 4;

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
    calls_unknown: bool,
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
            calls_unknown: self.calls_unknown | other.calls_unknown,
        }
    }

    /// Adds the registers that the hardware writes or reserves for a kernel, and checks that it can be launched.
    pub fn at_launch(mut self, kernel: &Function, abi: &Abi, target: &Target) -> Result<Self, Error> {
        check_stack(kernel, self.stack, target)?;
        let wave_offset = u32::from(self.has_scratch() && abi.setup.wave_offset.is_some());
        let extra = extra_sgprs(target, self.vcc, self.flat_scratch, reserves_xnack_mask(target));
        let resource = abi.setup.scratch_resource.filter(|_| self.has_scratch());
        self.sgprs = self.sgprs.max(resource.map_or(0, |first| u32::from(first.index()) + 4));
        self.sgprs = self.sgprs.max(u32::from(abi.setup.initial_sgprs) + wave_offset) + extra;
        self.vgprs = self.vgprs.max(abi.setup.initial_vgprs.into());
        let size = kernel.attributes.max_workgroup_size();
        let (waves, registers) =
            (size.div_ceil(target.wave_size()).div_ceil(target.workgroup_simds()), self.vector_registers(target));
        if kernel.is_kernel() && target.waves_for_vgprs(registers) < waves.min(target.max_waves()) {
            let message =
                format!("`{}` needs {registers} vector registers, too many for a workgroup of {size}", kernel.name);
            return Err(Error::new(kernel.origin, message));
        }
        Ok(self)
    }

    pub fn has_scratch(&self) -> bool {
        self.stack != 0 || self.dynamic_stack
    }

    /// The count that limits occupancy.
    pub fn vector_registers(&self, target: &Target) -> u32 {
        if self.agprs != 0 && target.has(Feature::Gfx90aInsts) {
            self.vgprs.next_multiple_of(AGPR_START_ALIGN) + self.agprs
        } else {
            self.vgprs.max(self.agprs)
        }
    }
}

/// As in LLVM, an unknown callee is taken to need no more registers than the hungriest function of this module.
pub fn totals(module: &Module, needs: &Needs, compiled: &[Compiled]) -> SecondaryMap<FunctionId, Resources> {
    let mut totals = SecondaryMap::<_, Resources>::with_capacity(module.functions.len());
    let mut unknown = Resources { vcc: true, dynamic_stack: true, ..Resources::default() };
    for compiled in compiled {
        let (function, own) = (&module.functions[compiled.id], Resources::own(compiled));
        let dynamic_stack = needs.allocates_at_run_time[compiled.id];
        totals[compiled.id] = Resources { dynamic_stack, calls_unknown: needs.graph.calls_unknown[compiled.id], ..own };
        if !function.is_entry_point() {
            unknown = unknown.or(Resources { stack: 0, ..own });
        }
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
        total.dynamic_stack |= needs.graph.is_recursive(group);
        group.iter().for_each(|&member| totals[member] = if total.calls_unknown { total.or(unknown) } else { total });
    }
    totals
}

/// Refuses stack slots and arguments that could never fit, before their offsets are worked with.
pub fn check_sizes(function: &Function, aggregates: &Aggregates, target: &Target) -> Result<(), Error> {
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
    if function.is_kernel() && hidden_arguments_offset(function, aggregates) > MAX_ARGUMENT_BYTES {
        return Err(Error::new(function.origin, format!("the arguments of `{}` take more than 1 GiB", function.name)));
    }
    Ok(())
}

/// The width in bits, and the unit in bytes, of the register field that holds the size of a wave's scratch.
pub fn scratch_field(target: &Target) -> (u32, u64) {
    match target.generation() {
        Generation::Gfx12 => (18, 256),
        Generation::Gfx11 => (15, 256),
        _ => (13, 1024),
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
