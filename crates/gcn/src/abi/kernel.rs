//! How the hardware starts a kernel: user SGPRs first, then system SGPRs, each present only if the descriptor asks.

use super::scratch::ResourceSource;
use super::{Input, Inputs, Location, PixelInputs, PixelOutput, Scratch, callable_location, hidden_arguments_offset};
use wavelift_ir::{Aggregates, Function, Passing};
use wavelift_isa::{Feature, Reg, RegRange, Target};
use wavelift_object::Abi as Runtime;

/// With [`Feature::UserSgprInit16Bug`], a wave of 32 lanes must start with at least this many SGPRs.
const LEAST_INITIALISED_SGPRS: u16 = 16;

/// What a kernel's descriptor must ask for, besides its inputs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    pub user_sgprs: u16,
    /// All the SGPRs that the hardware writes, but for the wave's offset.
    pub initial_sgprs: u16,
    pub initial_vgprs: u16,
    pub has_kernarg_pointer: bool,
    /// How many work-item ids arrive.
    pub dimensions: u8,
    pub flat_scratch_init: Option<Reg>,
    /// The SGPRs that arrive holding the first dwords of the arguments.
    pub preloaded: Option<RegRange>,
    /// Where the wave's scratch starts within that of the dispatch. It arrives only if the kernel has scratch.
    pub wave_offset: Option<Reg>,
    /// The first of four.
    pub scratch_resource: Option<Reg>,
    pub resource_source: ResourceSource,
    /// Whether flat scratch is to start where that resource does.
    pub derives_flat_scratch: bool,
    pub pixel: PixelInputs,
    pub pixel_output: PixelOutput,
    pub initial_lanes: Option<super::initial_lanes::InitialLanes>,
}

pub fn lay_out(
    function: &Function,
    aggregates: &Aggregates,
    inputs: Inputs,
    runtime: Runtime,
    target: &Target,
) -> (Setup, [Location; Input::ALL.len()]) {
    let (mut setup, mut locations) = (Setup::default(), [Location::Constant(0); Input::ALL.len()]);
    locations[Input::LdsKernelId as usize] = Location::Constant(function.attributes.lds_kernel_id);
    let uses_buffer = Scratch::of(target) != Scratch::Instructions;
    setup.resource_source = match runtime {
        Runtime::Hsa(_) | Runtime::Mesa => ResourceSource::Given,
        Runtime::Pal => ResourceSource::GlobalTable {
            low: Reg::sgpr(0),
            high: function.attributes.global_table_high_bits,
            offset: 0,
        },
        Runtime::None => ResourceSource::Relocations,
    };
    let gets_scratch = uses_buffer && setup.resource_source == ResourceSource::Given;
    let mut next = if gets_scratch { 4 } else { 0 };
    let take = |next: &mut u16, dwords: u8| {
        RegRange::new(Reg::sgpr(std::mem::replace(next, *next + u16::from(dwords))), dwords)
    };

    setup.has_kernarg_pointer = inputs.contains(Input::KernargPtr) || inputs.contains(Input::ImplicitArgPtr);
    for input in [Input::DispatchPtr, Input::QueuePtr, Input::KernargPtr, Input::DispatchId] {
        // PAL's metadata does not say which are there, so all have their places.
        if inputs.contains(input) || input == Input::KernargPtr && setup.has_kernarg_pointer || runtime == Runtime::Pal
        {
            locations[input as usize] = Location::Registers(take(&mut next, 2));
        }
    }
    if let Location::Registers(pointer) = locations[Input::KernargPtr as usize] {
        let offset = hidden_arguments_offset(function, aggregates, runtime) as u32;
        locations[Input::ImplicitArgPtr as usize] = Location::PastKernarg { pointer, offset };
    }
    if gets_scratch && target.has(Feature::FlatAddressSpace) && inputs.includes(Inputs::FLAT_SCRATCH) {
        setup.flat_scratch_init = Some(take(&mut next, 2).first);
    }

    if matches!(runtime, Runtime::Hsa(_)) && inputs.contains(Input::KernargPtr) && target.has(Feature::KernargPreload) {
        let arguments = function.kernel_arguments(aggregates).zip(&function.signature.parameters);
        let wanted = arguments.take_while(|(_, parameter)| parameter.passing == Passing::InRegister);
        let ends = wanted.map(|((offset, layout), _)| (offset + layout.size).div_ceil(4));
        let dwords = ends
            .take_while(|&end| end <= u64::from(target.max_user_sgprs()) - u64::from(next))
            .last()
            .filter(|&end| end != 0);
        setup.preloaded = dwords.map(|dwords| take(&mut next, dwords as u8));
    }

    let workgroup_ids = Input::WORKGROUP.into_iter().filter(|&id| id == Input::WorkgroupX || inputs.contains(id));
    if target.has(Feature::UserSgprInit16Bug) && target.wave_size() == 32 {
        next = next.max(LEAST_INITIALISED_SGPRS - workgroup_ids.clone().count() as u16);
    }
    setup.user_sgprs = next;
    for id in workgroup_ids {
        let architected = target.has(Feature::ArchitectedSgprs);
        locations[id as usize] =
            if architected { callable_location(target, id) } else { Location::Registers(take(&mut next, 1)) };
    }
    setup.initial_sgprs = next;
    setup.wave_offset = uses_buffer.then(|| Reg::sgpr(next));

    let size = function.attributes.required_workgroup_size;
    let varies =
        |dimension: usize| inputs.contains(Input::WORKITEM[dimension]) && size.is_none_or(|size| size[dimension] > 1);
    setup.dimensions = (0..3).rfind(|&dimension| varies(dimension)).map_or(1, |last| last as u8 + 1);
    let is_packed = target.has(Feature::PackedTid) && setup.dimensions > 1;
    setup.initial_vgprs = if is_packed { 1 } else { setup.dimensions.into() };
    for dimension in (0..3).filter(|&dimension| varies(dimension)) {
        locations[Input::WORKITEM[dimension] as usize] = match is_packed {
            true => Location::packed_id(Reg::V0, dimension),
            false => Location::Registers(RegRange::new(Reg::vgpr(dimension as u16), 1)),
        };
    }
    (setup, locations)
}
