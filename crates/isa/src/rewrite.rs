//! The same instruction in another shape: commuted, in its short form, or as half of a VOPD pair.

use crate::{Form, Inst, Target};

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
        let has_long_modifier = self.mods.clamp || form == Form::Native && self.mods.neg | self.mods.abs != 0;
        if has_long_modifier {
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
        let variants = |inst: &Inst| [Some(*inst), inst.commuted(target)].into_iter().flatten();
        let pairs = variants(x).flat_map(|x| variants(y).map(move |y| (x, y)));
        let in_order =
            |(x, y): (Inst, Inst)| if target.dual_halves(x.op).0 { Inst::pair(&x, &y) } else { Inst::pair(&y, &x) };
        pairs.map(in_order).find(|pair| pair.validate(target).is_ok())
    }
}
