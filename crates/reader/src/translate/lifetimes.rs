//! Finds the stack slots that `llvm.lifetime` markers keep apart in time, and puts them in groups.
//!
//! The markers themselves go no further, so they stand in the way of no pass.

use super::Translator;
use std::cmp::Reverse;
use wavelift_ir::{Block, Body, Cfg, EntityRef, Op, SlotId, Value};

/// Only the largest slots are considered, so that a set of them is one word.
type Slots = u64;
/// Smaller ones mostly end up in registers.
const LEAST_BYTES: u64 = 16;

#[derive(Clone, Copy)]
struct Marker {
    block: Block,
    slot: SlotId,
    starts: bool,
}

#[derive(Default)]
pub struct Lifetimes {
    /// In the order of the input.
    markers: Vec<Marker>,
    /// Some marker was not for one whole slot.
    is_unclear: bool,
}

impl Translator {
    /// Before LLVM 22 the pointer comes after a size, which is all ones for the whole object.
    pub(super) fn mark_lifetime(&mut self, starts: bool, operands: &[Value]) -> Option<()> {
        let (&pointer, size) = operands.split_last()?;
        let before_cast = |&value: &Value| {
            matches!(self.body[value].op, Op::AddressSpaceCast | Op::Bitcast).then(|| self.body.operands(value)[0])
        };
        let object = std::iter::successors(Some(pointer), before_cast).take(4).last()?;
        let bytes = size.first().map_or(Some(u128::MAX), |&size| self.body.constant_bits(size));
        match self.body[object].op {
            Op::SlotAddress(slot) if bytes >= Some(self.body.slots[slot].layout.size.into()) => {
                self.lifetimes.markers.push(Marker { block: self.block, slot, starts });
            }
            _ => self.lifetimes.is_unclear = true,
        }
        Some(())
    }
}

impl Lifetimes {
    pub fn group_slots(mut self, body: &mut Body) {
        let mut chosen: Vec<SlotId> = self.markers.iter().filter(|it| it.starts).map(|it| it.slot).collect();
        chosen.retain(|&slot| body.slots[slot].layout.size >= LEAST_BYTES);
        chosen.sort_by_key(|&slot| (Reverse(body.slots[slot].layout.size), slot.index()));
        chosen.dedup();
        chosen.truncate(Slots::BITS as usize);
        if self.is_unclear || chosen.len() < 2 {
            return;
        }
        self.markers.sort_by_key(|marker| marker.block);
        let alive_at_start = self.find_overlaps(body, &chosen);
        let mut groups: Vec<Slots> = Vec::new();
        for (number, &slot) in chosen.iter().enumerate() {
            let started_later = (0..chosen.len()).filter(|&other| alive_at_start[other] >> number & 1 != 0);
            let overlapping = started_later.fold(alive_at_start[number], |all, other| all | 1 << other);
            let group = groups.iter().position(|members| members & overlapping == 0).unwrap_or(groups.len());
            groups.resize(groups.len().max(group + 1), 0);
            groups[group] |= 1 << number;
            body.slots[slot].group = Some(group as u32);
        }
    }

    /// For each of `chosen`, those that may be alive where it starts.
    fn find_overlaps(&self, body: &Body, chosen: &[SlotId]) -> Vec<Slots> {
        let mut numbers = vec![None; body.slots.len()];
        chosen.iter().enumerate().for_each(|(number, slot)| numbers[slot.index()] = Some(number));
        let (cfg, mut overlaps) = (Cfg::new(body), vec![0; chosen.len()]);
        let mut at_entry: Vec<Slots> = vec![0; body.blocks.len()];
        // A block returns to the list only when it has gained a slot, which bounds the work.
        let mut work: Vec<Block> = cfg.order().iter().rev().copied().collect();
        while let Some(block) = work.pop() {
            let mut alive = at_entry[block.index()];
            let from_here = &self.markers[self.markers.partition_point(|marker| marker.block < block)..];
            for marker in from_here.iter().take_while(|marker| marker.block == block) {
                let Some(number) = numbers[marker.slot.index()] else { continue };
                if marker.starts {
                    overlaps[number] |= alive;
                }
                alive = alive & !(1 << number) | Slots::from(marker.starts) << number;
            }
            for next in body.successors(block) {
                if alive & !at_entry[next.index()] != 0 {
                    at_entry[next.index()] |= alive;
                    work.push(next);
                }
            }
        }
        overlaps
    }
}
