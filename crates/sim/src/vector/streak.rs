//! Vector instructions in a row that write nothing but whole registers.
//!
//! None of them can fault, or change EXEC, MODE or a counter. So what is checked before each instruction elsewhere is
//! checked once for them all.

use super::plan::{Direct, Plan};
use crate::bits::ones;
use crate::wave::{HALF, Wave};

pub struct Streak {
    members: Box<[Direct]>,
    mode_bits: u32,
}

impl Streak {
    /// As many of `plans` as can be joined, if that is more than one.
    pub fn new<'a>(plans: impl Iterator<Item = Option<&'a Plan>>) -> Option<Self> {
        let members: Box<[_]> = plans.map_while(|plan| plan?.direct.clone()).collect();
        let mode_bits = members.iter().fold(0, |bits, member| bits | member.mode_bits);
        (members.len() > 1).then_some(Self { members, mode_bits })
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    #[inline(always)]
    pub fn suits(&self, wave: &Wave) -> bool {
        wave.exec() == wave.all_lanes() && wave.mode.differences_from_host() & self.mode_bits == 0
    }

    /// The wave must [suit](Self::suits). `plan` gives that of a member.
    #[inline(always)]
    pub fn perform<'a>(&self, wave: &mut Wave, plan: impl Fn(usize) -> &'a Plan) {
        if wave.lanes == HALF { self.perform_in::<1>(wave, plan) } else { self.perform_in::<2>(wave, plan) }
    }

    #[inline(never)]
    fn perform_in<'a, const HALVES: usize>(&self, wave: &mut Wave, plan: impl Fn(usize) -> &'a Plan) {
        for (index, member) in self.members.iter().enumerate() {
            if member.has_fetches {
                plan(index).fetch(wave);
            }
            for half in 0..HALVES {
                if !member.function.run_in_half(wave, &member.ports, half) {
                    let rest = wave.all_lanes() & !ones((half * HALF) as u32);
                    plan(index).perform_through_spare_rows(wave, rest);
                    break;
                }
            }
        }
    }
}
