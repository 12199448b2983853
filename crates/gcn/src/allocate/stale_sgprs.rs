//! Which scalars should keep away from the SGPRs that the vector ALU reads.
//!
//! On RDNA4, once it has read either of a pair, each later write of that pair needs a wait before its use. So values that
//! only the scalar side reads get the registers above all that the others can need. Those cost no occupancy there.

use super::coalesce::Groups;
use super::liveness::Liveness;
use super::registers::RegisterSet;
use crate::machine::{Bank, Function};
use wavelift_isa::Target;
use wavelift_isa::pipeline::{Class, has_stale_sgprs};

/// Beyond the live values, for the gaps between their tuples.
const MARGIN: usize = 12;

pub struct UnreadSgprs {
    /// For each unit, whether the vector ALU names it.
    is_exposed: Vec<bool>,
    first: usize,
}

impl UnreadSgprs {
    /// `None` where there is nothing to gain. Other functions count as reading every register.
    pub fn find(function: &Function, liveness: &Liveness, groups: &Groups, target: &Target) -> Option<Self> {
        if !has_stale_sgprs(target) || !function.is_kernel || !liveness.calls.is_empty() {
            return None;
        }
        let mut is_exposed = vec![false; groups.unit_count()];
        let instructions = function.blocks.keys().flat_map(|block| function.instructions_of(block));
        for instruction in instructions.filter(|it| it.inst.op.info().class.contains(Class::VALU)) {
            for mention in function.uses(instruction).iter().chain(function.definitions(instruction)) {
                is_exposed[groups.unit_of(mention.vreg).0 as usize] = true;
            }
        }
        let first = (liveness.peak()[Bank::Scalar as usize] as usize + MARGIN).next_multiple_of(2);
        Some(Self { is_exposed, first })
    }

    pub fn suits(&self, unit: usize) -> bool {
        !self.is_exposed[unit]
    }

    pub fn among(&self, allowed: RegisterSet) -> RegisterSet {
        allowed - RegisterSet::range(0..self.first.min(allowed.end()))
    }
}
