//! Plain loads, stores and atomics on the global data share, which all workgroups of a launch have in common.

use wavelift_isa::{Category, Qualifiers, Reg, slot};

use super::lds::second_half;
use super::transfer::Transfer;
use crate::action::{Action, Parsed, action};
use crate::fault::{Problem, Result};
use crate::memory::{Location, Memory, require_alignment};
use crate::wave::{Row, Wave};

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let is_plain = parsed.inst.op.info().category == Category::Lds
        && ![Qualifiers::INDIRECT, Qualifiers::ADDS_LANE].into_iter().any(|it| parsed.is(it));
    let (first, address) = (Transfer::new(parsed).filter(|_| is_plain)?, parsed.vector_source(slot::ADDRESS)?);
    let (offset, offset1) = (parsed.inst.mods.offset as u32, u32::from(parsed.inst.mods.offset1));
    let mut transfers = vec![(first, offset)];
    if parsed.is(Qualifiers::TWO_OFFSETS) {
        let stride = first.size as u32 * if parsed.is(Qualifiers::STRIDE64) { 64 } else { 1 };
        let second = second_half(first, parsed.vector_source(slot::DATA2))?;
        transfers = vec![(first, offset * stride), (second, offset1 * stride)];
    }
    action(move |wave, memory| {
        let bases = *wave.row(address);
        transfers.iter().try_for_each(|(transfer, offset)| perform(transfer, wave, memory, &bases, *offset))
    })
}

/// The upper half of M0 is where the wave's window starts, and the lower half its size.
fn perform(transfer: &Transfer, wave: &mut Wave, memory: &mut Memory, bases: &Row, offset: u32) -> Result<()> {
    let (start, limit) =
        (memory.global.space.gds + u64::from(wave.scalar(Reg::M0) >> 16), wave.scalar(Reg::M0) & 0xffff);
    let locate = |lane: usize| {
        let address = u64::from(bases[lane].wrapping_add(offset));
        if address + transfer.size as u64 > limit.into() {
            return Err(Problem::BeyondM0 { address, limit }.into());
        }
        require_alignment(address, transfer.size.min(4) as u64).map(|()| Location::Global(start + address))
    };
    transfer.perform(wave, memory, wave.exec(), &locate)
}
