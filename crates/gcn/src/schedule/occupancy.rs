//! The occupancy that a function aims at, and the live values that it allows.

use super::graph::{Pressure, VECTOR};
use super::regions::Region;
use crate::abi::Budget;
use crate::allocate::LOW_VGPRS;
use wavelift_isa::{Feature, Target};

/// SGPRs that are left to the allocator, for its spare pairs, the stack and the gaps between tuples.
const SCALAR_MARGIN: u32 = 16;
/// Where values are spilled anyway, a few more cost less than waiting for each load.
const SPILL_ALLOWANCE: i32 = 6;
/// The waves that so many leave are enough to keep a matrix unit busy.
const VGPRS_FOR_PRODUCTS: u32 = 128;
/// One cycle in so many is worth a fifth of the waves, and one of three or four waves.
const SMALL_GAIN: u32 = 16;
const LARGE_GAIN: u32 = 6;
/// So many waves cover most of a matrix loop's latency for each other, and give up one only for a third of its cycles.
const MANY_WAVES: u32 = 8;
const GAIN_OF_MANY: u32 = 3;

#[derive(Clone, Copy)]
pub struct Occupancy<'a> {
    target: &'a Target,
    budget: Budget,
    vgprs: u32,
    /// Whether it has given up waves for latency.
    is_lowered: bool,
}

impl<'a> Occupancy<'a> {
    pub fn highest(target: &'a Target, budget: Budget) -> Self {
        Self { target, budget, vgprs: 0, is_lowered: false }.with_waves(target.max_waves())
    }

    fn with_waves(self, waves: u32) -> Self {
        Self { vgprs: self.vgprs.max(self.target.vgprs_for_waves(waves).min(self.most_vgprs())), ..self }
    }

    fn most_vgprs(&self) -> u32 {
        self.budget.vgprs + self.budget.agprs
    }

    /// The same or a lower one, which has room for so many live values.
    pub fn fitting(self, peak: Pressure) -> Self {
        let live = peak[VECTOR];
        self.with_waves(self.target.waves_for_vgprs((live + live / 32 + 4) as u32))
    }

    pub fn has_waves_to_spare(&self) -> bool {
        self.vgprs < VGPRS_FOR_PRODUCTS
    }

    /// The next with more registers, if the region may have it, and one in how many cycles that must save.
    pub fn lower_for(self, region: &Region) -> Option<(Self, u32)> {
        let [waves, fewer] = [self.vgprs, self.vgprs + 1].map(|vgprs| self.target.waves_for_vgprs(vgprs));
        let may_step = region.is_in_loop && (!self.is_lowered || region.has_products && self.has_waves_to_spare());
        let share = match () {
            // So few waves cannot cover each other's latency, whatever their registers.
            () if 2 * self.budget.max_waves < self.target.max_waves() && waves > self.budget.max_waves => SMALL_GAIN,
            () if may_step && 5 * fewer >= 4 * waves => match (region.has_products, fewer) {
                (false, _) => SMALL_GAIN,
                (true, MANY_WAVES..) => GAIN_OF_MANY,
                // The loop must gain the share that it loses in waves.
                (true, _) => waves / (waves - fewer).max(1),
            },
            () if may_step && region.has_products && (2..4).contains(&fewer) => LARGE_GAIN,
            () => return None,
        };
        let lower = Self { is_lowered: true, ..self.with_waves(fewer) };
        // The first VGPR beyond those brings a switch of mode for about one instruction in ten.
        let needs_mode = self.target.has(Feature::VgprMsb) && (self.vgprs..lower.vgprs).contains(&(LOW_VGPRS as u32));
        (lower.vgprs > self.vgprs && !needs_mode).then_some((lower, share))
    }

    /// The limit, less some room for loads to go ahead.
    pub fn goal(&self) -> Pressure {
        [self.scalar_limit(), without_margin(self.vgprs) - (self.vgprs / 20) as i32 - 4]
    }

    /// For a region whose order has this peak so far.
    pub fn limit(&self, peak: Pressure, has_products: bool) -> Pressure {
        // Beyond the VGPRs, a value needs a copy for most of its uses.
        let fits_vgprs = peak[VECTOR] <= without_margin(self.budget.vgprs);
        let limit = without_margin(if fits_vgprs { self.vgprs.min(self.budget.vgprs) } else { self.vgprs });
        // The wide tuples of products leave wider gaps.
        let gaps = if has_products && self.vgprs < self.most_vgprs() { limit / 48 } else { 0 };
        let spills = self.vgprs == self.most_vgprs() && peak[VECTOR] > limit + SPILL_ALLOWANCE;
        [self.scalar_limit(), if spills { peak[VECTOR] + SPILL_ALLOWANCE } else { limit - gaps }]
    }

    pub fn spills(&self, peak: Pressure) -> bool {
        peak[VECTOR] > without_margin(self.most_vgprs())
    }

    fn scalar_limit(&self) -> i32 {
        self.budget.sgprs.saturating_sub(SCALAR_MARGIN) as i32
    }
}

/// The live values that fit in so many VGPRs, given that tuples leave gaps between them.
fn without_margin(vgprs: u32) -> i32 {
    (vgprs - vgprs / 64) as i32 - 2
}
