//! The errata that take a change of the code itself, rather than something between two instructions.

use super::{Code, Item, Role};
use crate::machine::Span;
use wavelift_isa::{Feature, Generation, Inst, Operand, Reg, RegRange, Target, op};

const NORMAL_PRIORITY: u16 = 2;

pub(super) fn work_around(code: &mut Code, target: &Target) {
    let is_rdna3_5 = target.generation() == Generation::Gfx11 && target.has(Feature::SaluFloat);
    if is_rdna3_5 && code.items.iter().any(|item| item.inst.op == op::EXP) {
        rewrite(code, lower_priority_after_exports);
    }
    if code.items.iter().any(|item| is_shift_by_last_vgpr(item, target)) {
        rewrite(code, |items, index, out| match is_shift_by_last_vgpr(&items[index], target) {
            true => shift_by_another_vgpr(items[index], out),
            false => out.push(items[index]),
        });
    }
}

/// Replaces each item by what `expand` appends for it.
fn rewrite(code: &mut Code, expand: impl Fn(&[Item], usize, &mut Vec<Item>)) {
    let old = std::mem::take(&mut code.items);
    for block in &mut code.blocks {
        let start = code.items.len();
        block.items.range().for_each(|index| expand(&old[..block.items.end as usize], index, &mut code.items));
        block.items = Span::new(start..code.items.len());
    }
}

/// RDNA3.5 needs a wave to run at a raised priority, and to drop it for a moment after each run of exports.
fn lower_priority_after_exports(items: &[Item], index: usize, out: &mut Vec<Item>) {
    let (item, next) = (items[index], items.get(index + 1).map(|next| next.inst.op));
    let fixed = |inst| Item { inst, role: Role::Fixed, ..item };
    let priority = |level| fixed(Inst::with_simm16(op::S_SETPRIO, level));
    out.extend((index == 0).then(|| priority(NORMAL_PRIORITY)));
    out.push(item);
    if item.inst.op == op::EXP && next != Some(op::EXP) {
        let goes_on = next != Some(op::S_ENDPGM);
        let wait = Inst::with_operands(op::S_WAITCNT_EXPCNT, &[], &[Operand::reg(Reg::NULL, 1)]);
        out.push(priority(0));
        out.extend(goes_on.then(|| fixed(wait)));
        out.extend([fixed(Inst::new(op::S_NOP)); 2]);
        out.extend(goes_on.then(|| priority(NORMAL_PRIORITY)));
    }
}

/// CDNA2 misreads the amount of a 64-bit shift unless the wave owns the next VGPR too. Gives the two.
#[inline]
pub(super) fn needed_for_shift(inst: &Inst, target: &Target) -> Option<RegRange> {
    let is_wide_shift = matches!(inst.op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    if !is_wide_shift || !target.has(Feature::Gfx90aInsts) || target.has(Feature::Gfx940Insts) {
        return None;
    }
    inst.src[0].range().filter(|amount| amount.first.is_vgpr()).map(|amount| RegRange::new(amount.first, 2))
}

#[inline]
fn is_shift_by_last_vgpr(item: &Item, target: &Target) -> bool {
    needed_for_shift(&item.inst, target).is_some_and(|pair| pair.end() > Reg::A0.0)
}

/// There is no next VGPR, so the last pair changes places with a free one for the time of the shift.
fn shift_by_another_vgpr(mut item: Item, out: &mut Vec<Item>) {
    let last = Reg::vgpr(254);
    let is_used = |pair: Reg| [item.inst.dst[0], item.inst.src[1]].iter().any(|operand| operand.starts_at(pair));
    let other = [0, 2].into_iter().map(Reg::vgpr).find(|&pair| !is_used(pair)).unwrap_or(Reg::vgpr(4));
    let swaps = [0, 1].map(|half| {
        let (one, other) = (Operand::reg(last.plus(half), 1), Operand::reg(other.plus(half), 1));
        Item { inst: Inst::with_operands(op::V_SWAP_B32, &[one, other], &[other]), role: Role::Plain, ..item }
    });
    for operand in item.inst.dst.iter_mut().chain(&mut item.inst.src) {
        if let Operand::Reg(range) = operand
            && RegRange::new(last, 2).contains(range.first)
        {
            range.first = other.plus(range.first.0 - last.0);
        }
    }
    out.extend(swaps.into_iter().chain([item]).chain(swaps));
}
