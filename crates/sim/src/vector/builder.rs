//! Works out what the modifiers of an instruction make of its operands.

use wavelift_isa::Generation::*;
use wavelift_isa::{Feature, Form, OP_SEL_DST, Operand, SdwaSelect, SdwaUnused, Syntax, Traits, ValueType, Verb, op};

use super::operand::{Destination, Field, Input, Place, Source};
use super::part::{Compute, Conventions, Part};
use crate::action::Parsed;
use crate::bits::bit;
use crate::number::Number;

#[derive(Clone, Copy)]
pub struct Builder<'a> {
    pub parsed: &'a Parsed,
    /// For packed arithmetic, whether this is the high half.
    pub half: Option<bool>,
}

fn sdwa_field(select: SdwaSelect) -> Field {
    match select {
        SdwaSelect::Dword => Field::DWORD,
        SdwaSelect::Word0 | SdwaSelect::Word1 => Field::half(select == SdwaSelect::Word1),
        byte => Field { start: 8 * byte as u32, count: 8 },
    }
}

impl Builder<'_> {
    /// The part that applies `compute` to the instruction's own sources and destination.
    pub fn part(&self, compute: impl Into<Compute>) -> Part {
        let inst = &self.parsed.inst;
        Part {
            compute: compute.into(),
            sources: (0..3).take_while(|&slot| inst.src[slot].is_some()).map(|slot| self.source(slot)).collect(),
            destination: self.destination(),
            conventions: Conventions::of(&self.parsed.target),
            to: self.parsed.result(),
            from: self.parsed.source(),
            clamp: inst.mods.clamp,
            scale: inst.mods.omod,
        }
    }

    /// One dword of a source, as it is.
    pub fn plain(&self, slot: usize, dword: u16) -> Input {
        Input::new(match self.parsed.vector_source(slot) {
            Some(first) => Place::Row(first.plus(dword)),
            None => Place::Uniform(self.parsed.uniform(slot), 32 * u32::from(dword)),
        })
    }

    pub fn source(&self, slot: usize) -> Source {
        let (mods, number) = (&self.parsed.inst.mods, self.parsed.source());
        match (self.parsed.source_type(slot), self.half) {
            (ValueType::Mask, _) => Input::new(Place::Mask(self.parsed.uniform(slot))).into(),
            (_, Some(high)) => self.packed(slot, high).into(),
            (ValueType::B64 | ValueType::I64 | ValueType::F64, _) => {
                Source { low: self.plain(slot, 0), high: Some(self.signs(self.plain(slot, 1), slot, 32, mods.neg)) }
            }
            (ty, _) if ty.is_16_bit() => self.narrowed(slot, number.resized(16)).into(),
            _ if number.bits() == 24 && slot < 2 => self.narrowed(slot, number).into(),
            _ => self.narrowed(slot, Number::Unsigned(32)).into(),
        }
    }

    /// The low bits of a source, or of the piece that SDWA or `op_sel` selects, extended as `number` says.
    pub fn narrowed(&self, slot: usize, number: Number) -> Input {
        let inst = &self.parsed.inst;
        let accumulates = slot == 2 && inst.op.info().traits.contains(Traits::ACCUMULATES);
        let select = if accumulates { OP_SEL_DST } else { 1 << slot };
        // A shift count and a mask of classes are dwords on the first processors, and halves on later ones.
        let has_become_half = slot == 2 && matches!(inst.op, op::V_ALIGNBIT_B32 | op::V_ALIGNBYTE_B32)
            || slot == 1 && self.parsed.verb() == Verb::Classify;
        let piece = match inst.mods.sdwa.src_sel.get(slot) {
            Some(&select) if inst.form == Form::Sdwa => sdwa_field(select),
            _ if self.parsed.source_type(slot).is_16_bit() => Field::half(inst.mods.op_sel & select != 0),
            _ if has_become_half && inst.mods.op_sel & select != 0 => Field::half(true),
            _ => Field::DWORD,
        };
        let mut input = Input { field: piece, ..self.plain(slot, 0) };
        if piece.count >= number.bits() {
            (input.field.count, input.signed) = (number.bits(), number.is_signed());
        } else if inst.form == Form::Sdwa && bit(inst.mods.sdwa.sext.into(), slot) {
            input.signed = true;
            input.clear = if number.is_signed() { 0 } else { !crate::bits::ones(number.bits()) as u32 };
        }
        self.signs(input, slot, number.bits(), inst.mods.neg)
    }

    /// What goes into one half of a packed result.
    pub fn packed(&self, slot: usize, high: bool) -> Input {
        let (mods, number) = (&self.parsed.inst.mods, self.parsed.source());
        let (select, negate) = if high { (mods.op_sel_hi, mods.neg_hi) } else { (mods.op_sel, mods.neg) };
        let has_selectors = self.parsed.inst.op.info().traits.contains(Traits::PACKED);
        // Without them, an inline constant may fill both halves.
        let is_repeated = match self.parsed.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => false,
            Gfx11 | Gfx12 => matches!(self.parsed.inst.src[slot], Operand::Inline(_)),
        };
        let second = if has_selectors { bit(select.into(), slot) } else { high && !is_repeated };
        let input = match number.bits() {
            32 if self.parsed.target.has(Feature::RepeatedPackedScalars)
                && self.parsed.vector_source(slot).is_none() =>
            {
                self.plain(slot, 0)
            }
            32 => self.plain(slot, second.into()),
            _ => Input { field: Field::half(second), signed: number.is_signed(), ..self.plain(slot, 0) },
        };
        self.signs(input, slot, number.bits(), negate)
    }

    /// Adds `abs` and `neg` for a value of `bits` bits.
    pub fn signs(&self, input: Input, slot: usize, bits: u32, negate: u8) -> Input {
        let sign = |mask: u8| u32::from(bit(mask.into(), slot)) << (bits - 1);
        Input { clear: input.clear | sign(self.parsed.inst.mods.abs), flip: sign(negate), ..input }
    }

    pub fn destination(&self) -> Destination {
        let inst = &self.parsed.inst;
        let Some(reg) = self.parsed.vector_destination() else { return Destination::Mask(inst.dst[0]) };
        let is_16_bit = inst.op.info().dst[0].is_some_and(ValueType::is_16_bit);
        match (inst.dst[0], self.half) {
            (Operand::Reg(range), Some(high)) if range.dwords == 2 => Destination::Row(reg.plus(high.into())),
            (Operand::Reg(range), None) if range.dwords == 2 => Destination::Pair(reg),
            (_, Some(high)) => Destination::Field(reg, Field::half(high), SdwaUnused::Preserve),
            _ if inst.form == Form::Sdwa && inst.mods.sdwa.dst_sel != SdwaSelect::Dword => {
                Destination::Field(reg, sdwa_field(inst.mods.sdwa.dst_sel), inst.mods.sdwa.dst_unused)
            }
            _ if is_16_bit => {
                let high = inst.mods.op_sel & OP_SEL_DST != 0;
                let other_half = if high || self.keeps_high_half() { SdwaUnused::Preserve } else { SdwaUnused::Pad };
                Destination::Field(reg, Field::half(high), other_half)
            }
            _ => Destination::Row(reg),
        }
    }

    /// A 16-bit result clears the high half of its register up to GFX8, and never from GFX10 on. GFX9 keeps it only
    /// for the operations that came with `op_sel`.
    fn keeps_high_half(&self) -> bool {
        let Parsed { inst, target, .. } = self.parsed;
        match self.parsed.generation() {
            _ if inst.form == Form::Sdwa => false,
            Gfx6 | Gfx7 | Gfx8 => false,
            Gfx9 => Syntax::of(inst.op, Form::Native, target).is_some_and(|syntax| syntax.takes_bare_op_sel()),
            Gfx10 | Gfx11 | Gfx12 => true,
        }
    }
}
