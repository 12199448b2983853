//! The same instruction in another shape: commuted, in its short form, or as half of a VOPD pair.

use crate::{Feature, Form, Inst, OutputModifier, Reg, Target, ValueType, op};

impl Inst {
    /// The instruction with its first two sources exchanged, if the target has the operation that this takes.
    /// The form stays, so the result may be invalid.
    pub fn commuted(&self, target: &Target) -> Option<Inst> {
        let op = self.op.info().commuted?;
        let moves_first_source = self.form.is_dpp() || matches!(self.form, Form::Dual(_));
        if moves_first_source || !target.has_form(op, self.form) {
            return None;
        }
        let mut inst = Inst { op, ..*self };
        inst.src.swap(0, 1);
        let mods = &mut inst.mods;
        mods.sdwa.src_sel.swap(0, 1);
        let masks = [&mut mods.neg, &mut mods.abs, &mut mods.neg_hi, &mut mods.op_sel, &mut mods.op_sel_hi];
        for mask in masks.into_iter().chain([&mut mods.sdwa.sext]) {
            *mask = *mask & !0b11 | (*mask & 1) << 1 | *mask >> 1 & 1;
        }
        Some(inst)
    }

    /// Goes from a VOP3 form to the short one, if the operands allow that as they stand or commuted.
    pub fn shrink(&mut self, target: &Target) {
        let form = match self.form {
            Form::Vop3 => Form::Native,
            Form::Vop3Dpp16 => Form::Dpp16,
            Form::Vop3Dpp8 => Form::Dpp8,
            _ => return,
        };
        // Without the feature, text has no way to name a high half in a short form.
        let has_unnamed_half = self.mods.op_sel != 0 && !target.has(Feature::RealTrue16);
        let has_long_modifier =
            has_unnamed_half || self.mods.clamp || form == Form::Native && self.mods.neg | self.mods.abs != 0;
        let names_other_mask = || self.dst[0].is_scalar_reg() && !self.dst[0].starts_at(Reg::VCC);
        if has_long_modifier || self.op.info().dst[0] == Some(ValueType::Mask) && names_other_mask() {
            return;
        }
        if form == Form::Native && self.surely_fits_short_form(target) {
            self.form = form;
            return;
        }
        if !target.has_short_form(self.op) && self.op.info().commuted.is_none() {
            return;
        }
        let short = Inst { form, ..*self };
        let is_valid = |inst: &Inst| {
            let second_is_vgpr = inst.src[1].is_vgpr() || inst.src[1].is_none();
            second_is_vgpr && target.has_short_form(inst.op) && inst.validate(target).is_ok()
        };
        if let Some(short) = Some(short).filter(is_valid).or_else(|| short.commuted(target).filter(is_valid)) {
            *self = short;
        }
    }

    /// Tells the commonest case without the validator: dwords, of which all but the first source are in VGPRs.
    #[inline]
    fn surely_fits_short_form(&self, target: &Target) -> bool {
        let info = self.op.info();
        let is_dword = |ty| matches!(ty, Some(ValueType::B32 | ValueType::F32));
        let has_plain_second = self.src[1].is_vgpr() && is_dword(info.src[1]) || info.src[1].is_none();
        (is_dword(info.dst[0]) && is_dword(info.src[0]) && has_plain_second && self.dst[0].is_vgpr())
            && (info.dst[1].is_none() && info.src[2].is_none())
            && (self.mods.op_sel == 0 && self.mods.omod == OutputModifier::None && self.mods.sdwa.sext == 0)
            && target.has_short_form(self.op)
    }

    /// A valid VOPD pair of two plain instructions, in either order and commuted as needed.
    /// Neither may read or write what the other writes; that is the caller's concern.
    pub fn try_pair(x: &Inst, y: &Inst, target: &Target) -> Option<Inst> {
        let can_pair = |inst: &Inst| {
            matches!(inst.form, Form::Native | Form::Vop3)
                && target.dual_halves(inst.op).1
                && inst.mods == inst.op.neutral_modifiers()
        };
        let parity = |inst: &Inst| inst.dst[0].range().map(|range| range.first.0 % 2);
        if !can_pair(x) || !can_pair(y) || parity(x) == parity(y) {
            return None;
        }
        let in_order = |x: &Inst, y: &Inst| {
            // These spare the validator most of the pairs that it would refuse.
            let bank = |inst: &Inst, slot: usize| {
                inst.src[slot].range().filter(|it| it.first.is_vgpr()).map(|it| it.first.0 % 4)
            };
            let clashes = |slot| bank(x, slot).is_some() && bank(x, slot) == bank(y, slot);
            if (clashes(0) || clashes(1)) && (x.op, y.op) != (op::V_MOV_B32, op::V_MOV_B32) {
                return None;
            }
            let pair = if target.dual_halves(x.op).0 { Inst::pair(x, y) } else { Inst::pair(y, x) };
            pair.validate(target).is_ok().then_some(pair)
        };
        let with_either_y = |x: &Inst| in_order(x, y).or_else(|| in_order(x, &y.commuted(target)?));
        if !target.dual_halves(x.op).0 && !target.dual_halves(y.op).0 {
            return None;
        }
        with_either_y(x).or_else(|| with_either_y(&x.commuted(target)?))
    }
}
