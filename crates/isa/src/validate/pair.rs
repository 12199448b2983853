//! The rules of pairs: what their halves may share, and which banks they may read and write.

use super::{Culprit, Result, Validator};
use crate::{Feature, Format, Inst, Modifiers, Operand, Place, Syntax, Verb, VgprMsb, op};

impl Validator<'_> {
    pub(super) fn pair(&self, halves: &[(Inst, Syntax); 2]) -> Result {
        let [x, y] = halves.each_ref().map(|(inst, syntax)| Validator { inst, syntax, target: self.target });
        x.operands().and_then(|()| x.modifiers())?;
        y.operands().and_then(|()| y.modifiers()).map_err(|mut error| {
            error.culprit = match error.culprit {
                Culprit::Operand(Place::Src(index)) => Place::Src(index + 3).into(),
                _ => Place::Dst(1).into(),
            };
            error
        })?;
        let of_halves = Modifiers { neg: x.inst.mods.neg | y.inst.mods.neg << 3, ..y.inst.mods };
        self.rule(self.inst.mods == of_halves, Culprit::Whole, "a pair takes no such modifiers")?;
        self.one_literal()?;
        self.constant_bus()?;
        if self.target.has(Feature::VgprMsb) {
            let rule = "the halves of a pair must agree on the high bits of their VGPRs";
            self.rule(VgprMsb::needed_by_inst(self.inst).is_some(), Culprit::Whole, rule)?;
        }
        self.banks(x.inst, y.inst)
    }

    fn banks(&self, x: &Inst, y: &Inst) -> Result {
        let is_long = self.syntax.format == Format::Vopd3;
        if is_long {
            let overlap = x.dst[0].range().zip(y.dst[0].range()).is_some_and(|(one, other)| one.overlaps(other));
            self.rule(!overlap, Place::Dst(1), "the results of a pair must not overlap")?;
        } else {
            let rule = "one result of a pair must be an even register and the other an odd one";
            self.rule(!share_bank(x.dst[0], y.dst[0], 2), Place::Dst(1), rule)?;
        }
        // Only `llvm-mc` has dot products in VOPD3, and it takes them from any bank.
        let is_unchecked = is_long && [x, y].iter().any(|half| half.op.semantics().verb == Verb::Dot);
        if is_unchecked || self.target.has(Feature::DualMovePorts) && [x.op, y.op] == [op::V_MOV_B32; 2] {
            return Ok(());
        }
        let rules = [
            (4, "the first sources of a pair must be in different banks: their numbers must differ modulo 4"),
            (4, "the second sources of a pair must be in different banks: their numbers must differ modulo 4"),
            match is_long {
                true => {
                    (4, "the third sources of a pair must be in different banks: their numbers must differ modulo 4")
                }
                false => (2, "one third source of a pair must be an even register and the other an odd one"),
            },
        ];
        rules.into_iter().zip(0..).try_for_each(|((banks, rule), index)| {
            let [ours, theirs] = [x, y].map(|half| half.operand(Place::Src(index)));
            let is_read_once = ours == theirs && self.target.has(Feature::Vopd3);
            self.rule(is_read_once || !share_bank(ours, theirs, banks), Place::Src(index + 3), rule)
        })
    }
}

fn share_bank(first: Operand, second: Operand, banks: u16) -> bool {
    let banks_of = |operand: Operand| {
        let vgprs = operand.range().filter(|_| operand.is_vgpr());
        vgprs.map_or(0u8, |vgprs| vgprs.regs().fold(0, |set, reg| set | 1 << (reg.0 % banks)))
    };
    banks_of(first) & banks_of(second) != 0
}
