//! How many registers a function may take.

use wavelift_ir::{Attributes, CallingConvention, Function, Stage};
use wavelift_isa::{Feature, RegFile, Target};
use wavelift_lower::occupancy_bounds;
use wavelift_object::descriptor::{extra_sgprs, reserves_xnack_mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Counted from `s0`, and without VCC and the others that the hardware adds.
    pub sgprs: u32,
    pub vgprs: u32,
    /// Where they share a file with the VGPRs, this is what is left when all of those are taken.
    pub agprs: u32,
    /// The occupancy at which a whole workgroup fits, or a higher one that the source asks for. The counts keep it.
    pub min_waves: u32,
    /// Beyond this occupancy, fewer registers gain nothing.
    pub max_waves: u32,
}

impl Budget {
    /// A callable function must leave room for `calling_workgroup`, the largest workgroup that may run it.
    pub(super) fn new(function: &Function, calling_workgroup: Option<u32>, target: &Target) -> Self {
        let attributes = &function.attributes;
        let own = attributes.max_workgroup_size().min(Attributes::MAX_WORKGROUP_SIZE);
        let workgroup = match calling_workgroup {
            Some(calling) if !function.is_entry_point() => {
                attributes.flat_workgroup_size.map_or(calling, |_| calling.max(own))
            }
            _ => match function.signature.convention {
                CallingConvention::Shader(Stage::Vertex | Stage::Pixel) => 1,
                CallingConvention::Shader(Stage::Local | Stage::Hull | Stage::Export | Stage::Geometry)
                    if attributes.flat_workgroup_size.is_none() && attributes.required_workgroup_size.is_none() =>
                {
                    1
                }
                _ => own,
            },
        };
        let (min_waves, max_waves) = occupancy_bounds(attributes, workgroup, target);

        let is_unified = target.has(Feature::Gfx90aInsts);
        let requested = attributes.max_vgprs.map(|count| count.saturating_mul(if is_unified { 2 } else { 1 }));
        let vector = target.vgprs_for_waves(min_waves).min(requested.unwrap_or(u32::MAX));
        let vgprs = vector.min(target.file_size(RegFile::Vector).into());
        let agprs = if is_unified {
            vector - vgprs
        } else if target.has(Feature::Mai) {
            vgprs
        } else {
            0
        };
        Self { sgprs: sgprs(attributes, min_waves, target), vgprs, agprs, min_waves, max_waves }
    }

    /// How many SGPRs, VGPRs and AGPRs the compiler may count as its own beside the clobbers of inline assembly. Where
    /// the last two share a file, programs count on LLVM's even split.
    pub fn beside_assembly(&self, target: &Target) -> [u32; 3] {
        let half = (self.vgprs + self.agprs) / 2;
        if target.has(Feature::Gfx90aInsts) { [self.sgprs, half, half] } else { [self.sgprs, self.vgprs, self.agprs] }
    }
}

fn sgprs(attributes: &Attributes, waves: u32, target: &Target) -> u32 {
    let extra = extra_sgprs(target, true, target.has(Feature::FlatAddressSpace), reserves_xnack_mask(target));
    let extra_is_addressed = !target.has(Feature::SpecialSgprsApart) || target.has(Feature::SgprInitBug);
    let addressable = target.addressable_sgprs() - if extra_is_addressed { extra } else { 0 };
    let requested = attributes.max_sgprs.map_or(addressable, |count| count.saturating_sub(extra).min(addressable));
    (0..=requested).rfind(|&count| target.waves_for_sgprs(count + extra) >= waves).unwrap_or(0)
}
