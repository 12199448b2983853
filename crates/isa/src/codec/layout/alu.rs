//! The formats of the scalar ALU, the vector ALU and the matrix unit.

use super::Layout;
use crate::Modifier::*;
use crate::Place::{Dst, Src};
use crate::codec::{DPP8, DPP16, Derived, SDWA, VECTOR};
use crate::tables::Rules;
use crate::{Feature, Form, Format, Kinds, Op, Traits};

impl<const PACKS: bool> Layout<'_, PACKS> {
    pub(super) fn scalar(&mut self) {
        let (format, has_immediate) = (self.syntax.format, self.syntax.modifiers.contains(Simm16));
        match format {
            Format::Sopk | Format::Sopp => self.put(Simm16, 0, 16),
            Format::Sop1 if has_immediate => self.put(Simm16, 0, 8),
            _ => self.put(Src(0), 0, 8),
        }
        match format {
            Format::Sopc if has_immediate => self.put(Simm16, 8, 8),
            Format::Sop2 | Format::Sopc => self.put(self.second_source(), 8, 8),
            Format::Sopk if self.syntax.items.iter().all(|item| item.kinds != Kinds::LITERAL) => {
                self.put(Src(0), 16, 7)
            }
            _ => {}
        }
        if !matches!(format, Format::Sopc | Format::Sopp) {
            self.put(Dst(0), 16, 7);
        }
    }

    pub(super) fn short_vector(&mut self, form: Form) {
        if self.syntax.format != Format::Vop1 {
            self.put(self.second_source(), 9, 8);
        }
        if self.syntax.format != Format::Vopc {
            self.put(Dst(0), 17, 8);
        }
        match form {
            Form::Sdwa => self.sdwa(),
            _ if form.is_dpp() => self.dpp(form, 0, 32),
            _ => self.put(Src(0), 0, 9),
        }
        if form == Form::Dpp16 {
            for source in 0..2 {
                self.part(Neg, source, 52 + 2 * source, 1);
                self.part(Abs, source, 53 + 2 * source, 1);
            }
        }
    }

    fn sdwa(&mut self) {
        self.fixed(SDWA, 0);
        self.put(Src(0), 32, 8);
        if self.syntax.format == Format::Vopc && self.target.has(Feature::ScalarSdwaSources) {
            self.put(Dst(0), 40, 7);
            self.bit(Derived::NamesResult, 47);
        } else {
            if self.syntax.modifiers.contains(DstSel) {
                self.put(DstSel, 40, 3);
                self.put(DstUnused, 43, 2);
            } else if self.syntax.has(Rules::SOURCE_SEL_ONLY) {
                self.fixed(crate::SdwaSelect::Dword as u32, 40);
            }
            self.bit(Clamp, 45);
            self.put(Omod, 46, 2);
        }
        for (source, select) in [(0, Src0Sel), (1, Src1Sel)] {
            if self.syntax.modifiers.contains(select) {
                let first = 48 + 8 * source;
                self.put(select, first, 3);
                self.part(Sext, source, first + 3, 1);
                self.part(Neg, source, first + 4, 1);
                self.part(Abs, source, first + 5, 1);
                // The bit is set for a scalar, which is the reverse of a source code's.
                let place = Src(source as u8);
                *self.fields.operand(place) ^= if PACKS { VECTOR } else { 0 };
                self.part(place, 8, first + 7, 1);
                *self.fields.operand(place) ^= VECTOR;
            }
        }
    }

    /// The field of the first source holds a mark, and the source moves to the further dword.
    fn dpp(&mut self, form: Form, source_field: u32, first: u32) {
        self.put(Src(0), first, 8);
        if form.is_dpp8() {
            self.fixed(DPP8 + u32::from(self.fields.mods.dpp.fetch_inactive), source_field);
            self.put(Dpp8, first + 8, 24);
        } else {
            self.fixed(DPP16, source_field);
            self.put(DppControl, first + 8, 9);
            self.bit(Fi, first + 18);
            self.bit(BoundCtrl, first + 19);
            self.put(BankMask, first + 24, 4);
            self.put(RowMask, first + 28, 4);
        }
    }

    fn long_sources(&mut self, form: Form, first: u32) {
        if form.is_dpp() {
            self.dpp(form, first, 64);
        } else {
            self.put(Src(0), first, 9);
        }
        self.put(Src(1), first + 9, 9);
        self.put(Src(2), first + 18, 9);
    }

    pub(super) fn long_vector(&mut self, form: Form) {
        let (syntax, is_first_layout) = (self.syntax, !self.target.has(Feature::CarryClamp));
        self.put(Dst(0), 0, 8);
        if syntax.items.item(Dst(1)).is_some() {
            self.put(Dst(1), 8, 7);
            if syntax.has_clamp_bit(self.target) {
                self.bit(Clamp, 15);
            }
        } else if is_first_layout {
            self.bit(Clamp, 11);
        } else {
            self.put(OpSel, 11, 4);
            self.bit(Clamp, 15);
        }
        if syntax.modifies_attribute() {
            return self.long_attribute();
        }
        self.long_sources(form, 32);
        if syntax.has(Rules::TRUTH_TABLE) {
            self.part(TruthTable, 0, 61, 3);
            self.part(TruthTable, 3, 8, 3);
            self.part(TruthTable, 6, 59, 2);
            return;
        }
        if syntax.format == Format::Vinterp {
            self.put(WaitExp, 8, 3);
        } else if syntax.items.item(Dst(1)).is_none() {
            self.put(Abs, 8, 3);
        }
        self.put(Omod, 59, 2);
        self.put(Neg, 61, 3);
    }

    /// The attribute takes the field of the first source, which moves to the second.
    fn long_attribute(&mut self) {
        self.put(Attribute, 32, 6);
        self.put(Channel, 38, 2);
        self.bit(High, 40);
        if self.syntax.modifiers.contains(Simm16) {
            self.put(Simm16, 41, 9);
        } else {
            self.put(Src(0), 41, 9);
        }
        self.put(Src(2), 50, 9);
        self.put(Omod, 59, 2);
        for (source, field) in [(0, 1), (2, 2)] {
            self.part(Abs, source, 8 + field, 1);
            self.part(Neg, source, 61 + field, 1);
        }
    }

    pub(super) fn attribute(&mut self) {
        self.put(Channel, 8, 2);
        self.put(Attribute, 10, 6);
        if self.syntax.format == Format::LdsDir {
            self.put(Dst(0), 0, 8);
            self.put(WaitVdst, 16, 4);
            self.bit(WaitVmVsrc, 23);
            return;
        }
        self.put(Dst(0), 18, 8);
        if self.syntax.modifiers.contains(Simm16) {
            self.put(Simm16, 0, 8);
        } else {
            self.put(Src(0), 0, 8);
        }
    }

    pub(super) fn packed(&mut self, op: Op, form: Form) {
        self.put(Dst(0), 0, 8);
        self.put(if op.info().traits.contains(Traits::MIXED) { Abs } else { NegHi }, 8, 3);
        self.put(OpSel, 11, 3);
        self.bit(Clamp, 15);
        self.long_sources(form, 32);
        self.put(Neg, 61, 3);
        // Where `op_sel_hi` means nothing, its bits are set.
        let listed = if self.syntax.modifiers.contains(OpSelHi) { self.syntax.listed } else { 0 };
        for (source, position) in [(0, 59), (1, 60), (2, 14)] {
            if listed >> source & 1 == 0 {
                self.fixed(1, position);
            } else {
                self.part(OpSelHi, source, position, 1);
            }
        }
    }

    pub(super) fn mfma(&mut self) {
        let is_scaled = self.syntax.format == Format::Vop3px;
        let first = if is_scaled { 64 } else { 0 };
        if is_scaled {
            self.put(OpSel, 11, 2);
            self.put(Src(3), 32, 9);
            self.put(Src(4), 41, 9);
            self.put(OpSelHi, 59, 2);
            self.fixed(1, first + 11);
        } else {
            self.put(Abid, 11, 4);
        }
        self.put(Dst(0), first, 8);
        self.put(Cbsz, first + 8, 3);
        self.long_sources(Form::Native, first + 32);
        self.accumulation(Src(0), first + 59);
        self.accumulation(Src(1), first + 60);
        self.put(Blgp, first + 61, 3);
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation(Dst(0), first + 15);
            self.accumulation(Src(2), first + 15);
        }
    }

    /// Of CDNA5: a product, the instruction that hands it its scales, or the one and then the other.
    pub(super) fn wmma(&mut self) {
        let syntax = self.syntax;
        let is_both = syntax.format == Format::Vop3px;
        if syntax.has(Rules::REUSE) {
            self.bits([(MatrixAReuse, 13), (MatrixBReuse, 14)]);
        }
        if syntax.has(Rules::LOADS_SCALES) {
            let scales = if is_both { 3 } else { 0 };
            self.put(Src(scales), 32, 9);
            self.put(Src(scales + 1), 41, 9);
            self.fixed(VECTOR, 50);
            self.bits([(MatrixAScale, 11), (MatrixBScale, 59)]);
            self.put(MatrixAScaleFormat, 61, 2);
            self.put(MatrixBScaleFormat, 8, 2);
            if !is_both {
                return;
            }
        }
        let first = if is_both { 64 } else { 0 };
        self.put(Dst(0), first, 8);
        self.put(NegHi, first + 8, 3);
        self.bit(Clamp, first + 15);
        self.long_sources(Form::Native, first + 32);
        self.put(Neg, first + 61, 3);
        if syntax.modifiers.contains(MatrixAFormat) {
            self.put(MatrixAFormat, first + 11, 3);
            self.put(MatrixBFormat, first + 59, 2);
            return self.part(MatrixBFormat, 2, first + 14, 1);
        }
        self.fixed(0b11, first + 59);
        if is_both || !syntax.has(Rules::REUSE) {
            self.fixed(1, first + 14);
        }
        if syntax.modifiers.contains(IndexKey) {
            self.put(IndexKey, 11, syntax.mask(IndexKey).count_ones());
        }
    }
}
