//! The errata that take a change of the code itself, rather than something between two instructions.

use super::{Code, Item};
use crate::machine::{Kind, Span};
use wavelift_ir::Error;
use wavelift_isa::pipeline::{Class, Footprint};
use wavelift_isa::{
    Category, CompactInst, Feature, Flags, HwReg, Reg, RegFile, RegRange, SideTable, Slot, Target, Traits, op, slot,
};

/// The trap that aborts the queue, by the number that the HSA trap handler knows.
pub const TRAP: u16 = 2;

const NORMAL_PRIORITY: u16 = 2;
const HIGHEST_PRIORITY: u16 = 3;

pub(super) fn work_around(code: &mut Code, target: &Target) -> Result<(), Error> {
    if target.has(Feature::RequiredExportPriority) && !code.is_compute {
        raise_priority(code);
    }
    if target.has(Feature::PrivEnabledTrap2NopBug) {
        let mut labels = (0..=u32::MAX).rev();
        replace(code, is_trap, |trap, out| abort_queue(trap, labels.next().unwrap_or_default(), out));
    }
    if target.has(Feature::Shift64HighRegBug) && code.items.iter().any(|item| shift_amount_at_edge(item).is_some()) {
        let owned = vgprs_mentioned(code, target);
        let is_last = |item: &Item| shift_amount_at_edge(item).is_some_and(|amount| amount.index() + 1 == owned);
        replace(code, is_last, shift_by_another_vgpr);
    }
    if !code.is_compute && target.has_op(op::V_INTERP_P1LL_F16) {
        replace(code, interpolates_halves, round_towards_zero);
    }
    if target.has(Feature::ImageGather4D16Bug) || target.has(Feature::ImageStoreD16Bug) {
        let end = Reg::V0.0 + code.vgpr_budget.map_or(target.file_size(RegFile::Vector), |count| count as u16);
        let overruns = |item: &&Item| {
            overestimated_data(&item.inst, &code.side_table, target).is_some_and(|data| data.end() > end)
        };
        if let Some(item) = code.items.iter().find(overruns) {
            let message = "this processor wants a VGPR for each 16-bit component of this access, and too few are left";
            return Err(Error::new(item.origin, message));
        }
    }
    Ok(())
}

/// Replaces each item by what `expand` appends for it. That is told the item which follows in the block.
fn rewrite(code: &mut Code, mut expand: impl FnMut(Item, Option<&Item>, &mut Vec<Item>)) {
    let old = std::mem::take(&mut code.items);
    for block in &mut code.blocks {
        let (start, items) = (code.items.len(), &old[block.items.range()]);
        items.iter().enumerate().for_each(|(index, &item)| expand(item, items.get(index + 1), &mut code.items));
        block.items = Span::new(start..code.items.len());
    }
}

/// As [`rewrite`], for those items that are affected, if any is.
fn replace(code: &mut Code, is_affected: impl Fn(&Item) -> bool, mut expand: impl FnMut(Item, &mut Vec<Item>)) {
    if code.items.iter().any(&is_affected) {
        rewrite(code, |item, _, out| if is_affected(&item) { expand(item, out) } else { out.push(item) });
    }
}

impl Item {
    /// An instruction that is added for this one.
    fn beside(self, inst: CompactInst) -> Item {
        Item { inst, kind: Kind::Fixed, ..self }
    }

    fn is_inline_assembly(&self) -> bool {
        matches!(self.kind, Kind::Assembly | Kind::Verbatim)
    }
}

/// A wave that exports must run at a raised priority, and drop it for a moment after each run of exports.
fn raise_priority(code: &mut Code) {
    let is_launched = code.entry == super::Entry::Launched;
    let may_export =
        |item: &Item| item.inst.op == op::EXP || is_launched && item.inst.op.info().class.contains(Class::CALL);
    let first = code.items.iter().copied().find(may_export);
    if first.is_none() && code.items.iter().all(|item| item.inst.op != op::S_SETPRIO) {
        return;
    }
    let priority = |item: Item, level| item.beside(CompactInst::with_simm16(op::S_SETPRIO, level));
    rewrite(code, |mut item, next, out| {
        let (level, next) = (&mut item.inst.simm16, next.map(|next| next.inst.op));
        if item.inst.op == op::S_SETPRIO && item.kind != Kind::Verbatim && *level < NORMAL_PRIORITY {
            *level = (*level + NORMAL_PRIORITY).min(HIGHEST_PRIORITY);
        }
        out.push(item);
        if item.inst.op == op::EXP && next != Some(op::EXP) {
            let goes_on = next != Some(op::S_ENDPGM);
            let wait = CompactInst::with_slots(op::S_WAITCNT_EXPCNT, &[], &[Slot::reg(Reg::NULL, 1)]);
            out.push(priority(item, 0));
            out.extend(goes_on.then(|| item.beside(wait)));
            out.extend([item.beside(CompactInst::new(op::S_NOP)); 2]);
            out.extend(goes_on.then(|| priority(item, NORMAL_PRIORITY)));
        }
    });
    if let Some(first) = first {
        code.items.insert(0, priority(first, NORMAL_PRIORITY));
        for (position, block) in code.blocks.iter_mut().enumerate() {
            let items = block.items.range();
            block.items = Span::new(items.start + usize::from(position > 0)..items.end + 1);
        }
    }
}

fn is_trap(item: &Item) -> bool {
    item.inst.op == op::S_TRAP && item.inst.simm16 == TRAP && !item.is_inline_assembly()
}

/// Where the trap may do nothing, the wave does the handler's work: it interrupts the host with its queue's doorbell,
/// and halts for good. So no register has to be kept.
fn abort_queue(trap: Item, label: u32, out: &mut Vec<Item>) {
    const INTERRUPT: u16 = 1;
    const GET_DOORBELL: u16 = 128;
    const DOORBELL_BITS: u32 = 0x3ff;
    const WAVE_ABORTED: u32 = 0x400;
    const FATAL_HALT: u16 = 5;
    let (doorbell, m0) = (Slot::reg(Reg::sgpr(0), 1), Slot::reg(Reg::M0, 1));
    let mut ask = CompactInst::with_simm16(op::S_SENDMSG_RTN_B32, GET_DOORBELL);
    ask.dst[0] = doorbell;
    let with_literal = |op, result, immediate| CompactInst {
        immediate,
        ..CompactInst::with_slots(op, &[result], &[doorbell, Slot::LITERAL])
    };
    let message = [
        ask,
        with_literal(op::S_AND_B32, doorbell, DOORBELL_BITS),
        with_literal(op::S_OR_B32, m0, WAVE_ABORTED),
        CompactInst::with_simm16(op::S_SENDMSG, INTERRUPT),
    ];
    out.push(trap);
    out.extend(message.map(|inst| trap.beside(inst)));
    out.extend([
        Item { inst: CompactInst::new(op::S_NOP), kind: Kind::Label(label), ..trap },
        trap.beside(CompactInst::with_simm16(op::S_SETHALT, FATAL_HALT)),
        Item { inst: CompactInst::new(op::S_BRANCH), kind: Kind::Branch(label), ..trap },
    ]);
}

/// The amount of a 64-bit shift is misread unless the wave owns the next VGPR too. Gives one that ends a granule.
fn shift_amount_at_edge(item: &Item) -> Option<Reg> {
    const GRANULE: u16 = 8;
    let is_wide_shift = matches!(item.inst.op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
    let amount = item.inst.src[0].range().filter(|_| is_wide_shift)?.first;
    (amount.is_vgpr() && amount.index() % GRANULE == GRANULE - 1).then_some(amount)
}

fn vgprs_mentioned(code: &Code, target: &Target) -> u16 {
    let mut all = Footprint::default();
    code.items.iter().for_each(|item| all |= &Footprint::of(&item.inst, &code.side_table, target));
    let [_, vgprs, _] = all.register_counts();
    vgprs
}

/// The pair that holds the amount changes places with another for the time of the shift.
fn shift_by_another_vgpr(mut item: Item, out: &mut Vec<Item>) {
    let last = shift_amount_at_edge(&item).map_or(Reg::V0, |amount| Reg::vgpr(amount.index() - 1));
    let is_used = |pair: Reg| [item.inst.dst[0], item.inst.src[1]].iter().any(|operand| operand.starts_at(pair));
    let other = [0, 2].into_iter().map(Reg::vgpr).find(|&pair| !is_used(pair)).unwrap_or(Reg::vgpr(4));
    let swaps = [0, 1].map(|half| {
        let (one, other) = (Slot::reg(last.plus(half), 1), Slot::reg(other.plus(half), 1));
        Item { inst: CompactInst::with_slots(op::V_SWAP_B32, &[one, other], &[other]), kind: Kind::Real, ..item }
    });
    for operand in item.inst.dst.iter_mut().chain(&mut item.inst.src) {
        if let Some(range) = operand.range()
            && RegRange::new(last, 2).contains(range.first)
        {
            *operand = Slot::reg(other.plus(range.first.0 - last.0), range.dwords);
        }
    }
    out.extend(swaps.into_iter().chain([item]).chain(swaps));
}

fn interpolates_halves(item: &Item) -> bool {
    use op::{V_INTERP_P1LL_F16, V_INTERP_P1LV_F16, V_INTERP_P2_F16, V_INTERP_P2_LEGACY_F16};
    matches!(item.inst.op, V_INTERP_P1LL_F16 | V_INTERP_P1LV_F16 | V_INTERP_P2_F16 | V_INTERP_P2_LEGACY_F16)
        && !item.is_inline_assembly()
}

/// The intrinsics round towards zero, and before GFX11 only the mode can tell the instructions so.
fn round_towards_zero(item: Item, out: &mut Vec<Item>) {
    const TO_NEAREST: u32 = 0;
    const TOWARDS_ZERO: u32 = 3;
    let set = |rounding| {
        let mut inst =
            CompactInst::with_simm16(op::S_SETREG_IMM32_B32, HwReg { id: HwReg::MODE, offset: 2, size: 2 }.pack());
        (inst.src[0], inst.immediate) = (Slot::LITERAL, rounding);
        item.beside(inst)
    };
    out.extend([set(TOWARDS_ZERO), item, set(TO_NEAREST)]);
}

/// Some image instructions check their 16-bit data against the wave's VGPRs as if it were not packed, and do nothing
/// if that does not fit. Gives the registers that the wave must therefore own.
pub(super) fn overestimated_data(inst: &CompactInst, table: &SideTable, target: &Target) -> Option<RegRange> {
    let mods = table.modifiers(inst);
    if !mods.flags.contains(Flags::D16) || inst.op.info().category != Category::Image {
        return None;
    }
    let (data, dwords) = match inst.src[slot::DATA].range() {
        Some(data) if target.has(Feature::ImageStoreD16Bug) => (data, mods.dmask.count_ones() as u8),
        None if target.has(Feature::ImageGather4D16Bug) && inst.op.info().traits.contains(Traits::GATHERS) => {
            inst.dst[0].range().map(|result| (result, result.dwords + 2))?
        }
        _ => return None,
    };
    data.first.is_vgpr().then(|| RegRange::new(data.first, dwords))
}
