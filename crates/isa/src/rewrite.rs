//! The same instruction in another shape: commuted, in its short form, or as half of a VOPD pair.

use crate::{CompactInst, Encoder, Feature, Form, Modifiers, Reg, SideTable, Slot, Target, ValueType, op};

impl CompactInst {
    /// The instruction with its first two sources exchanged but its modifiers as they are, if the target has the
    /// operation that this takes. The form stays, so the result may be invalid.
    #[inline]
    fn with_sources_exchanged(&self, target: &Target) -> Option<CompactInst> {
        let op = self.op.info().commuted.filter(|&op| !self.form.is_dpp() && target.has_form(op, self.form))?;
        let mut inst = CompactInst { op, ..*self };
        inst.src.swap(0, 1);
        Some(inst)
    }

    /// Goes from a VOP3 form to the short one, if the operands allow that as they stand or commuted.
    #[inline]
    pub fn shrink(&mut self, table: &mut SideTable, encoder: &mut Encoder, target: &Target) {
        let form = match self.form {
            Form::Vop3 => Form::Native,
            Form::Vop3Dpp16 => Form::Dpp16,
            Form::Vop3Dpp8 => Form::Dpp8,
            _ => return,
        };
        let has_short_form = target.has_short_form(self.op);
        if !has_short_form && self.op.info().commuted.is_none_or(|op| op == self.op) {
            return;
        }
        let is_in_order = has_short_form && (self.src[1].is_vgpr() || self.src[1].is_none());
        if is_in_order && form == Form::Native && self.surely_fits_short_form() {
            self.form = form;
        } else if !self.names_other_mask() {
            self.try_short_form(form, is_in_order, table, encoder, target);
        }
    }

    fn try_short_form(
        &mut self,
        form: Form,
        is_in_order: bool,
        table: &mut SideTable,
        encoder: &mut Encoder,
        target: &Target,
    ) {
        if !self.is_plain() && needs_long_form(table.modifiers(self), form, target) {
            return;
        }
        let mut short = CompactInst { form, ..*self };
        if !is_in_order {
            let commuted = if self.src[0].is_vgpr() { short.with_sources_exchanged(target) } else { None };
            let Some(commuted) = commuted.filter(|inst| target.has_short_form(inst.op)) else { return };
            short = commuted;
            if !short.is_plain() {
                table.edit(&mut short, |inst| commute_modifiers(&mut inst.mods));
            }
        }
        if encoder.accepts(&short, table) {
            *self = short;
        }
    }

    /// Whether a lane mask is not in VCC, which is the only one that short forms have.
    #[inline]
    fn names_other_mask(&self) -> bool {
        let info = self.op.info();
        let is_other =
            |ty, slot: Slot| matches!(ty, Some(ValueType::Mask)) && slot.is_some() && !slot.starts_at(Reg::VCC);
        is_other(info.dst[0], self.dst[0]) || is_other(info.dst[1], self.dst[1]) || is_other(info.src[2], self.src[2])
    }

    /// Tells the commonest case without the encoder: plain work on one or two dwords.
    #[inline]
    fn surely_fits_short_form(&self) -> bool {
        let info = self.op.info();
        let is_dword = |ty| matches!(ty, Some(ValueType::B32 | ValueType::F32));
        (self.is_plain() && self.dst[0].is_vgpr())
            && (is_dword(info.dst[0]) && is_dword(info.src[0]) && (is_dword(info.src[1]) || info.src[1].is_none()))
            && (info.dst[1].is_none() && info.src[2].is_none())
    }

    /// Whether the instruction can be half of a VOPD pair.
    #[inline]
    pub fn is_half(&self, target: &Target) -> bool {
        let has_short_operands = self.src[1].is_vgpr() || self.src[1].is_none() || self.op == op::V_FMAMK_F32;
        let is_short = self.form == Form::Native && self.dst[0].is_vgpr() && has_short_operands;
        is_short && self.is_plain() && target.dual_halves(self.op).1
    }

    /// A valid VOPD pair of two valid halves, in either order and commuted as needed.
    /// Neither may read or write what the other writes; that is the caller's concern.
    #[inline]
    pub fn try_pair(x: &CompactInst, y: &CompactInst, target: &Target) -> Option<CompactInst> {
        if share_bank(x.dst[0], y.dst[0], 2) {
            return None;
        }
        if target.has(Feature::Vopd3) {
            return CompactInst::try_short_pair(x, y, target);
        }
        if share_bank(x.src[2], y.src[2], 2) {
            return None;
        }
        let clashes = |ours: usize, theirs: usize| share_bank(x.src[ours], y.src[theirs], 4);
        let has_own_port = || target.has(Feature::DualMovePorts) && [x.op, y.op] == [op::V_MOV_B32; 2];
        if !clashes(0, 0) && !clashes(1, 1) || has_own_port() {
            return CompactInst::join(x, y, target);
        }
        if clashes(0, 1) || clashes(1, 0) {
            return None;
        }
        let commuted = |inst: &CompactInst| inst.with_sources_exchanged(target).filter(|inst| inst.is_half(target));
        match commuted(y) {
            Some(y) => CompactInst::join(x, &y, target),
            None => CompactInst::join(&commuted(x)?, y, target),
        }
    }

    /// For halves whose banks do not clash.
    fn join(x: &CompactInst, y: &CompactInst, target: &Target) -> Option<CompactInst> {
        let leads = |inst: &CompactInst| target.dual_halves(inst.op).0;
        let (x, y) = if leads(x) { (x, y) } else { leads(y).then_some((y, x))? };
        let (dst, src) = ([x.dst[0], y.dst[0]], [x.src[0], x.src[1], x.src[2], y.src[0], y.src[1], y.src[2]]);
        let (x_literal, y_literal) = (x.src[..3].contains(&Slot::LITERAL), y.src[..3].contains(&Slot::LITERAL));
        let immediate = if x_literal { x.immediate } else { y.immediate };
        let fits = (!y_literal || y.immediate == immediate) && fits_constant_bus(&src, target.constant_bus_limit(x.op));
        fits.then_some(CompactInst { form: Form::Dual(y.op), dst, src, immediate, ..*x })
    }
}

fn needs_long_form(mods: &Modifiers, short: Form, target: &Target) -> bool {
    // Without the feature, text has no way to name a high half in a short form.
    let has_unnamed_half = mods.op_sel != 0 && !target.has(Feature::RealTrue16);
    has_unnamed_half || mods.clamp || short == Form::Native && mods.neg | mods.abs != 0
}

pub(crate) fn commute_modifiers(mods: &mut Modifiers) {
    mods.sdwa.src_sel.swap(0, 1);
    let masks = [&mut mods.neg, &mut mods.abs, &mut mods.neg_hi, &mut mods.op_sel, &mut mods.op_sel_hi];
    for mask in masks.into_iter().chain([&mut mods.sdwa.sext]) {
        *mask = *mask & !0b11 | (*mask & 1) << 1 | *mask >> 1 & 1;
    }
}

#[inline]
fn share_bank(first: Slot, second: Slot, banks: u16) -> bool {
    (first.0 ^ second.0).is_multiple_of(banks) && first.is_vgpr() && second.is_vgpr()
}

/// Each distinct scalar register or literal takes the bus once.
#[inline]
fn fits_constant_bus(sources: &[Slot; 6], limit: u32) -> bool {
    let takes_bus = |slot: Slot| slot.is_scalar_reg() && !slot.starts_at(Reg::NULL) || slot == Slot::LITERAL;
    let is_new = |&at: &usize| takes_bus(sources[at]) && !sources[..at].contains(&sources[at]);
    (0..sources.len()).filter(is_new).count() as u32 <= limit
}
