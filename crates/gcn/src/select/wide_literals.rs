//! Literals of 64 bits, which only the short forms have room for.

use super::Selector;
use super::alu::source_type;
use super::emit::Draft;
use super::source::Source;
use crate::machine::Bank;
use wavelift_isa::{Feature, Form, Op, ValueType, op::*};

impl Selector<'_> {
    /// The bits of `source` if no shorter constant stands for them, and no register has them yet.
    pub(super) fn wide_literal(&self, source: Source, ty: ValueType) -> Option<u64> {
        let is_wide =
            matches!(ty, ValueType::B64 | ValueType::I64 | ValueType::F64) && self.target.has(Feature::Literal64);
        let bits = source.bits().filter(|_| is_wide && source.dwords() == 2 && source.reading.is_empty())?;
        let is_held = self.cached_constant(bits, 2, Bank::Scalar).is_some();
        (self.constant_operand(source, ty).is_none() && !is_held).then_some(bits)
    }

    /// Makes `draft` the short form that has one of `given` as such a literal, and the others in vector registers.
    #[cold]
    pub(super) fn take_wide_literal(&mut self, draft: &mut Draft, given: &[Source]) -> Option<()> {
        let op = draft.inst.op;
        let literal = |slot: usize| Some((slot, self.wide_literal(given[slot], source_type(op, slot))?));
        let (at, bits) = (0..given.len()).find_map(literal)?;
        let is_plain = |source: &Source| source.reading.is_empty() && self.bank_of(source) == Some(Bank::Vector);
        let has_one_result = matches!(op.info().dst, [Some(ty), None] if ty != ValueType::Mask);
        if given.iter().filter(|it| !is_plain(it)).count() != 1
            || draft.inst.mods != op.neutral_modifiers()
            || !has_one_result
        {
            return None;
        }
        let (op, slots): (Op, [usize; 3]) = match (op, at) {
            (V_FMA_F64, 2) => (V_FMAAK_F64, [0, 1, 2]),
            (V_FMA_F64, _) => (V_FMAMK_F64, [1 - at, at, 2]),
            _ => self.short_form(op, given, at).map(|(op, swaps)| (op, if swaps { [1, 0, 2] } else { [0, 1, 2] }))?,
        };
        (draft.inst.op, draft.inst.form) = (op, Form::Native);
        for (slot, &from) in slots[..given.len()].iter().enumerate() {
            let source = given[from];
            match source.bits() {
                Some(_) => draft.inst.set_literal64(slot, bits),
                None => _ = draft.read_slot(slot, &self.registers(source.parts(), Bank::Vector)),
            }
        }
        Some(())
    }
}
