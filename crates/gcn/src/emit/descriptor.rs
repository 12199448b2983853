//! A kernel's descriptor, and the header that Mesa takes in its place.

use super::EntryPoint;
use crate::abi::{Input, hidden_arguments_offset, hidden_arguments_size};
use wavelift_ir::DenormalMode;
use wavelift_isa::Feature;
use wavelift_object::descriptor::reserves_xnack_mask;
use wavelift_object::{Field, KernelCode, KernelDescriptor};

const PREFETCH_UNIT: usize = 128;

impl EntryPoint<'_> {
    pub fn has_hidden_arguments(&self) -> bool {
        self.compiled.abi.inputs.contains(Input::ImplicitArgPtr) && self.hidden_bytes() != 0
    }

    pub fn hidden_bytes(&self) -> u32 {
        hidden_arguments_size(self.function, self.runtime)
    }

    /// A multiple of four, since arguments are loaded as whole dwords.
    pub fn argument_bytes(&self) -> u32 {
        let aggregates = &self.module.aggregates;
        if self.has_hidden_arguments() && self.function.is_kernel() {
            return hidden_arguments_offset(self.function, aggregates, self.runtime) as u32 + self.hidden_bytes();
        }
        let last = self.function.kernel_arguments(aggregates).last();
        last.map_or(0, |(offset, layout)| (offset + layout.size).next_multiple_of(4)) as u32
    }

    pub fn argument_align(&self, least: u32) -> u32 {
        self.function.kernel_arguments(&self.module.aggregates).map(|(_, layout)| layout.align).fold(least, u32::max)
    }

    pub fn kernel_code(&self) -> KernelCode {
        let Self { target, resources, .. } = *self;
        let mut code = KernelCode::from_descriptor(&self.descriptor().with_stated_lds(target), target);
        let fields = [
            // The stack is interleaved by four bytes.
            ("private_element_size", 1),
            ("is_ptr64", 1),
            ("is_xnack_enabled", (target.has(Feature::XnackSupport) && reserves_xnack_mask(target)).into()),
            ("wavefront_sgpr_count", resources.sgprs),
            ("workitem_vgpr_count", resources.vector_registers(target)),
            ("kernarg_segment_alignment", self.argument_align(16).ilog2()),
        ];
        fields.into_iter().for_each(|(name, value)| code.set(name, value.into()));
        code
    }

    pub fn descriptor(&self) -> KernelDescriptor {
        let Self { target, function, compiled, resources, .. } = *self;
        let (inputs, setup, mode) = (compiled.abi.inputs, compiled.abi.setup, function.attributes.float_mode);
        let mut descriptor = KernelDescriptor::new(target);
        let prefetch =
            (compiled.code.bytes.len().div_ceil(PREFETCH_UNIT) as u32).min(Field::InstPrefetchSize.maximum(target));
        let numbers = [
            (Field::GroupSegmentFixedSize, function.attributes.static_lds_bytes),
            (Field::PrivateSegmentFixedSize, resources.stack as u32),
            (Field::KernargSize, self.argument_bytes()),
            (Field::UserSgprCount, setup.user_sgprs.into()),
            (Field::KernargPreloadLength, setup.preloaded.map_or(0, |range| range.dwords.into())),
            (Field::WorkitemId, setup.dimensions.saturating_sub(1).into()),
            (Field::DenormMode32, denormal_field(mode.f32_denormals)),
            (Field::DenormMode16And64, denormal_field(mode.other_denormals)),
            (Field::InstPrefetchSize, prefetch),
            (Field::NamedBarrierCount, u32::from(function.attributes.named_barriers).div_ceil(4)),
        ];
        let switches = [
            (Field::PrivateSegmentBuffer, true),
            (Field::DispatchPtr, inputs.contains(Input::DispatchPtr)),
            (Field::QueuePtr, inputs.contains(Input::QueuePtr)),
            (Field::KernargSegmentPtr, setup.has_kernarg_pointer),
            (Field::DispatchId, inputs.contains(Input::DispatchId)),
            (Field::FlatScratchInit, setup.flat_scratch_init.is_some()),
            (Field::UsesDynamicStack, resources.dynamic_stack),
            (Field::EnablePrivateSegment, resources.has_scratch()),
            (Field::WorkgroupIdX, function.is_kernel() || inputs.contains(Input::WorkgroupX)),
            (Field::WorkgroupIdY, inputs.contains(Input::WorkgroupY)),
            (Field::WorkgroupIdZ, inputs.contains(Input::WorkgroupZ)),
            (Field::Dx10Clamp, mode.dx10_clamp),
            (Field::IeeeMode, mode.ieee),
        ];
        numbers.into_iter().for_each(|(field, value)| descriptor.set(target, field, value));
        switches.into_iter().for_each(|(field, value)| descriptor.set(target, field, value));
        descriptor.set_vgprs(target, resources.vector_registers(target));
        descriptor.set_accum_offset(target, resources.vgprs);
        descriptor.set_sgprs(target, resources.sgprs);
        descriptor
    }
}

/// One bit keeps denormal inputs, and the next denormal outputs.
fn denormal_field(mode: DenormalMode) -> u32 {
    u32::from(!mode.flush_inputs) | u32::from(!mode.flush_outputs) << 1
}
