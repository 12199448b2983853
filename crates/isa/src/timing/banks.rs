//! The banks of LDS. An access goes in *phases*, each for as many lanes as can fill the banks. Lanes of one phase that want
//! different dwords of one bank take turns.

use crate::{Feature, InstructionSet, Target};

/// The phases of a read of 16 bytes within 32 lanes, where they are not runs of neighbours: for 32 banks, and for 64.
const INTERLEAVED: [&[u64]; 2] = [&[0x00f0_000f, 0x000f_00f0, 0xf000_0f00, 0x0f00_f000], &[0x0ff0_f00f, 0xf00f_0ff0]];
const MOST_BANKS: usize = 64;

impl Target {
    /// The extra cycles that an access of `bytes` at each active lane's `address` takes.
    pub fn bank_conflicts(&self, exec: u64, address: impl Fn(usize) -> u32, bytes: usize, is_read: bool) -> u32 {
        let banks = match () {
            () if self.has(Feature::LdsBankCount16) => 16,
            () if self.has(Feature::Gfx950Insts) && is_read || self.has(Feature::LdsBankCount64) => 64,
            () => 32,
        };
        let dwords = bytes.div_ceil(4);
        let together = banks / dwords.next_power_of_two();
        let turns = |phase: u64| extra_turns(exec & phase, &address, dwords as u32, banks as u32);
        if is_read && dwords > 2 && banks >= 32 && self.instruction_set() < InstructionSet::Gfx12 {
            INTERLEAVED[banks / MOST_BANKS].iter().map(|&phase| turns(phase) + turns(phase << 32)).sum()
        } else {
            (0..64).step_by(together).map(|first| turns(u64::MAX >> (64 - together) << first)).sum()
        }
    }
}

fn extra_turns(mut lanes: u64, address: impl Fn(usize) -> u32, dwords: u32, banks: u32) -> u32 {
    let (mut wanted, mut count, mut taken, mut may_conflict) = ([0; MOST_BANKS], 0, 0u64, false);
    while lanes != 0 {
        let first = address(lanes.trailing_zeros() as usize) / 4;
        for dword in first..first + dwords {
            let bank = 1 << (dword & (banks - 1));
            may_conflict |= taken & bank != 0;
            (wanted[count], count, taken) = (dword, count + 1, taken | bank);
        }
        lanes &= lanes - 1;
    }
    if !may_conflict {
        return 0;
    }
    wanted[..count].sort_unstable();
    let mut turns = [0u8; MOST_BANKS];
    wanted[..count].chunk_by(u32::eq).for_each(|same| turns[(same[0] & (banks - 1)) as usize] += 1);
    turns.into_iter().max().map_or(0, |most| u32::from(most) - 1)
}
