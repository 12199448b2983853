//! The occupancies between which a function's registers are chosen.

use wavelift_ir::Attributes;
use wavelift_isa::Target;

/// The waves on a SIMD that a function must reach, so that a workgroup of this size fits or as its source asks, and those
/// beyond which fewer registers gain nothing.
pub fn occupancy_bounds(attributes: &Attributes, workgroup: u32, target: &Target) -> (u32, u32) {
    let (least, most) = attributes.waves_per_simd;
    let fitting = workgroup.div_ceil(target.wave_size()).div_ceil(target.workgroup_simds());
    let min_waves = fitting.max(least).clamp(1, target.max_waves());
    let by_lds = target.waves_for_lds(attributes.static_lds_bytes, workgroup);
    (min_waves, if most == 0 { by_lds } else { most.min(by_lds) }.max(min_waves))
}
