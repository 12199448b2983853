//! Where each field lies. Bits are counted from the start of the instruction, and no field crosses a dword.

use super::frame::has_long_memory_formats;
use super::{Derived, Fields, MAX_DWORDS, OFFSET_POSITION, Position, SIMM16_POSITION, operand_index};
use crate::Generation::{self, *};
use crate::Modifier::{self, *};
use crate::Place::{self, Dst, Src};
use crate::tables::Rules;
use crate::{Category, Feature, Form, Format, Kinds, Op, Syntax, Target, Traits};

/// Anything that a layout can place.
pub(super) trait Field: Copy {
    fn get(self, fields: &mut Fields) -> u32;
    fn set(self, fields: &mut Fields, value: u32);

    /// Its number among the [`Positions`](super::Positions), if it is one of those.
    #[inline(always)]
    fn position(self) -> Option<usize> {
        None
    }
}

impl Field for Place {
    #[inline(always)]
    fn get(self, fields: &mut Fields) -> u32 {
        *fields.operand(self)
    }

    #[inline(always)]
    fn set(self, fields: &mut Fields, value: u32) {
        *fields.operand(self) = value;
    }

    #[inline(always)]
    fn position(self) -> Option<usize> {
        operand_index(self)
    }
}

impl Field for Derived {
    #[inline(always)]
    fn get(self, fields: &mut Fields) -> u32 {
        *fields.derived(self)
    }

    #[inline(always)]
    fn set(self, fields: &mut Fields, value: u32) {
        *fields.derived(self) = value;
    }
}

impl Field for Modifier {
    #[inline(always)]
    fn get(self, fields: &mut Fields) -> u32 {
        Modifier::get(self, &fields.mods)
    }

    #[inline(always)]
    fn set(self, fields: &mut Fields, value: u32) {
        Modifier::set(self, &mut fields.mods, value);
    }

    #[inline(always)]
    fn position(self) -> Option<usize> {
        match self {
            Offset | Offset0 => Some(OFFSET_POSITION),
            Simm16 | Offset1 => Some(SIMM16_POSITION),
            _ => None,
        }
    }
}

/// Moves fields into dwords if `PACKS`, and out of them otherwise.
pub(super) struct Layout<'a, const PACKS: bool> {
    pub dwords: &'a mut [u32; MAX_DWORDS],
    pub fields: &'a mut Fields,
    pub syntax: &'a Syntax,
    pub target: &'a Target,
}

impl<const PACKS: bool> Layout<'_, PACKS> {
    /// The field's value, from its bit `skip` on, lies in `count` bits from `first`.
    #[inline(always)]
    pub fn part(&mut self, field: impl Field, skip: u32, first: u32, count: u32) {
        let (dword, mask) = (&mut self.dwords[first as usize / 32], u32::MAX >> (32 - count));
        let value = field.get(self.fields);
        if PACKS {
            *dword |= (value >> skip & mask) << (first % 32);
            if let Some(index) = field.position().filter(|_| skip < 8) {
                self.fields.positions[index] = Position { skip: skip as u8, first: first as u8, count: count as u8 };
            }
        } else {
            field.set(self.fields, value & !(mask << skip) | (*dword >> (first % 32) & mask) << skip);
        }
    }

    #[inline(always)]
    pub fn put(&mut self, field: impl Field, first: u32, count: u32) {
        self.part(field, 0, first, count);
    }

    #[inline(always)]
    fn bit(&mut self, field: impl Field, position: u32) {
        self.part(field, 0, position, 1);
    }

    /// Bits that are set, and that a reader ignores.
    #[inline(always)]
    fn fixed(&mut self, value: u32, first: u32) {
        if PACKS {
            self.dwords[first as usize / 32] |= value << (first % 32);
        }
    }

    /// The bit that makes an operand an AGPR.
    #[inline(always)]
    fn accumulation(&mut self, place: Place, position: u32) {
        self.part(place, 9, position, 1);
    }

    #[inline(always)]
    fn generation(&self) -> Generation {
        self.target.generation()
    }

    /// The source in the second field: a constant that is always a literal takes no field.
    #[inline(always)]
    pub fn second_source(&self) -> Place {
        if self.syntax.items.get(2).is_some_and(|item| item.kinds == Kinds::LITERAL) { Src(2) } else { Src(1) }
    }

    /// Everything but a pair, which is two instructions.
    pub fn run(&mut self, op: Op, form: Form) {
        let is_wmma = || op.info().category == Category::Matrix || self.syntax.has(Rules::LOADS_SCALES);
        match self.syntax.format {
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk | Format::Sopp => self.scalar(),
            Format::Vop1 | Format::Vop2 | Format::Vopc => self.short_vector(form),
            Format::Vop3 | Format::Vinterp => self.long_vector(form),
            Format::Vop3p | Format::Vop3px if self.target.is_mfma(op) => self.mfma(),
            Format::Vop3p | Format::Vop3px if self.target.has(Feature::CoexecutingMatrices) && is_wmma() => self.wmma(),
            Format::Vop3p | Format::Vop3px => self.packed(op, form),
            Format::Vintrp | Format::LdsDir => self.attribute(),
            Format::Smem => self.scalar_memory(),
            Format::Ds => self.data_share(),
            Format::Exp => self.export(),
            Format::Tensor => self.tensor(),
            _ if has_long_memory_formats(self.generation()) => self.vector_memory_of_gfx12(op),
            Format::Mubuf | Format::Mtbuf => self.buffer(),
            Format::Mimg => self.image(),
            _ => self.flat(),
        }
    }

    fn scalar(&mut self) {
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

    fn short_vector(&mut self, form: Form) {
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
        self.fixed(super::SDWA, 0);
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
                *self.fields.operand(place) ^= if PACKS { super::VECTOR } else { 0 };
                self.part(place, 8, first + 7, 1);
                *self.fields.operand(place) ^= super::VECTOR;
            }
        }
    }

    /// The field of the first source holds a mark, and the source moves to the further dword.
    fn dpp(&mut self, form: Form, source_field: u32, first: u32) {
        self.put(Src(0), first, 8);
        if form.is_dpp8() {
            self.fixed(super::DPP8 + u32::from(self.fields.mods.dpp.fetch_inactive), source_field);
            self.put(Dpp8, first + 8, 24);
        } else {
            self.fixed(super::DPP16, source_field);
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

    fn long_vector(&mut self, form: Form) {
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

    fn attribute(&mut self) {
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

    fn packed(&mut self, op: Op, form: Form) {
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

    fn mfma(&mut self) {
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
    fn wmma(&mut self) {
        let syntax = self.syntax;
        let is_both = syntax.format == Format::Vop3px;
        if syntax.has(Rules::REUSE) {
            self.bits([(MatrixAReuse, 13), (MatrixBReuse, 14)]);
        }
        if syntax.has(Rules::LOADS_SCALES) {
            let scales = if is_both { 3 } else { 0 };
            self.put(Src(scales), 32, 9);
            self.put(Src(scales + 1), 41, 9);
            self.fixed(super::VECTOR, 50);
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

    fn scalar_memory(&mut self) {
        let generation = self.generation();
        let (base, data) = match generation {
            Gfx6 | Gfx7 => (9, 15),
            Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => (0, 6),
        };
        self.part(Place::BASE, 1, base, 6);
        if self.syntax.modifiers.contains(Simm16) {
            self.put(Simm16, data, 7);
        } else {
            self.put(Place::RESULT, data, 7);
            self.put(Place::DATA, data, 7);
        }
        match generation {
            Gfx6 | Gfx7 => {
                self.put(Offset, 0, scalar_offset_bits(generation));
                self.bit(Derived::HasImmediate, 8);
                return;
            }
            Gfx8 | Gfx9 => {
                self.bit(Derived::HasBothOffsets, 14);
                self.bit(Glc, 16);
                self.bit(Derived::HasImmediate, 17);
            }
            Gfx10 => {
                self.bit(Dlc, 14);
                self.bit(Glc, 16);
            }
            Gfx11 => {
                self.bit(Dlc, 13);
                self.bit(Glc, 14);
            }
            Gfx12 => {
                self.bit(Nv, 20);
                self.put(Scope, 21, 2);
                self.put(Th, 23, 2);
                self.bit(ScaleOffset, 56);
            }
        }
        self.put(Offset, 32, scalar_offset_bits(generation));
        self.put(Place::SOFFSET, 57, 7);
    }

    /// Data and results are all AGPRs or all VGPRs.
    #[inline(always)]
    fn accumulation_of_data(&mut self, position: u32) {
        for place in [Place::RESULT, Place::DATA, Place::DATA2] {
            self.accumulation(place, position);
        }
    }

    fn data_share(&mut self) {
        if self.syntax.has(Rules::TWO_OFFSETS) {
            self.put(Offset0, 0, 8);
            self.put(Offset1, 8, 8);
        } else {
            self.put(Offset, 0, 16);
        }
        match self.generation() {
            Gfx8 | Gfx9 => self.bit(Gds, 16),
            Gfx6 | Gfx7 | Gfx10 | Gfx11 | Gfx12 => self.bit(Gds, 17),
        }
        self.put(Place::ADDRESS, 32, 8);
        self.put(Place::DATA, 40, 8);
        self.put(Place::DATA2, 48, 8);
        self.put(Place::RESULT, 56, 8);
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation_of_data(25);
            self.accumulation(Place::ADDRESS, 25);
        }
    }

    fn export(&mut self) {
        self.put(Derived::Enabled, 0, 4);
        self.put(ExportTarget, 4, 6);
        self.bit(Compr, 10);
        self.bit(Done, 11);
        self.bit(Vm, 12);
        self.bit(RowEn, 13);
        for source in 0..4 {
            self.put(Src(source), 32 + 8 * u32::from(source), 8);
        }
    }

    /// The second dword of buffer and image instructions before GFX12.
    #[inline(always)]
    fn address_data_and_resource(&mut self) {
        self.put(Place::ADDRESS, 32, 8);
        self.put(Place::RESULT, 40, 8);
        self.put(Place::DATA, 40, 8);
        self.part(Place::BASE, 2, 48, 5);
    }

    #[inline(always)]
    fn bits<const N: usize>(&mut self, switches: [(Modifier, u32); N]) {
        for (switch, position) in switches {
            self.bit(switch, position);
        }
    }

    fn buffer(&mut self) {
        let is_typed = self.syntax.format == Format::Mtbuf;
        self.put(Offset, 0, 12);
        self.bit(Glc, 14);
        self.address_data_and_resource();
        self.put(Place::SOFFSET, 56, 8);
        if is_typed {
            self.put(Format, 19, 7);
        }
        match self.generation() {
            Gfx6 | Gfx7 => self.bits([(Addr64, 15), (Slc, 54)]),
            Gfx8 | Gfx9 if is_typed => self.bits([(Scc, 53), (Slc, 54)]),
            Gfx8 | Gfx9 => self.bits([(Scc, 15), (Slc, 17)]),
            Gfx10 => self.bits([(Dlc, 15), (Slc, 54)]),
            Gfx11 | Gfx12 => return self.bits([(Slc, 12), (Dlc, 13), (Tfe, 53), (Offen, 54), (Idxen, 55)]),
        }
        self.bits([(Offen, 12), (Idxen, 13)]);
        if !is_typed {
            self.bit(Lds, 16);
        }
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation_of_data(55);
        } else {
            self.bit(Tfe, 55);
        }
    }

    fn image(&mut self) {
        self.put(Dmask, 8, 4);
        self.address_data_and_resource();
        match self.generation() {
            Gfx6 | Gfx7 | Gfx8 => self.bits([(Da, 14), (R128, 15)]),
            Gfx9 => self.bits([(Scc, 7), (Da, 14), (A16, 15)]),
            Gfx10 => {
                self.put(Derived::AddressDwords, 1, 2);
                self.put(Dim, 3, 3);
                self.bits([(Dlc, 7), (R128, 15), (A16, 62)]);
            }
            Gfx11 | Gfx12 => {
                self.bit(Derived::AddressDwords, 0);
                self.put(Dim, 2, 3);
                self.part(Place::SAMPLER, 2, 58, 5);
                self.bits([(Unorm, 7), (Slc, 12), (Dlc, 13), (Glc, 14), (R128, 15), (A16, 16), (D16, 17)]);
                return self.bits([(Tfe, 53), (Lwe, 54)]);
            }
        }
        self.part(Place::SAMPLER, 2, 53, 5);
        self.bits([(Unorm, 12), (Glc, 13), (Lwe, 17), (Slc, 25), (D16, 63)]);
        if self.target.has(Feature::Gfx90aInsts) {
            self.accumulation_of_data(16);
        } else {
            self.bit(Tfe, 16);
        }
    }

    fn flat(&mut self) {
        self.put(Place::ADDRESS, 32, 8);
        self.put(Place::DATA, 40, 8);
        self.put(Place::BASE, 48, 7);
        self.put(Place::RESULT, 56, 8);
        self.put(Offset, 0, flat_offset_bits(self.generation()));
        match self.generation() {
            Gfx11 | Gfx12 => {
                self.bit(Derived::HasAddress, 55);
                return self.bits([(Dlc, 13), (Glc, 14), (Slc, 15)]);
            }
            Gfx10 => self.bits([(Dlc, 12), (Lds, 13)]),
            Gfx9 if self.target.has(Feature::ScratchAddressBit) => self.bit(Derived::HasAddress, 13),
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => self.bit(Lds, 13),
        }
        self.bits([(Glc, 16), (Slc, 17)]);
        if self.target.has(Feature::Gfx90aInsts) {
            self.bit(Scc, 25);
            self.accumulation_of_data(55);
        }
    }

    #[inline(always)]
    fn cache_policy_of_gfx12(&mut self) {
        self.bit(Nv, 7);
        self.put(Scope, 50, 2);
        self.put(Th, 52, 3);
    }

    /// It is laid out as an access to one component of a flat image, whose fifth address is `null`.
    fn tensor(&mut self) {
        self.cache_policy_of_gfx12();
        self.fixed(1, 0);
        self.fixed(1, 22);
        self.fixed(self.target.register_code(crate::Reg::NULL).unwrap_or_default(), 56);
        for group in 0..4 {
            self.put(Src(group), 64 + 8 * u32::from(group), 8);
        }
    }

    fn vector_memory_of_gfx12(&mut self, op: Op) {
        let format = self.syntax.format;
        self.cache_policy_of_gfx12();
        self.put(Place::RESULT, 32, 8);
        self.put(Place::ADDRESS, 64, 8);
        if format != Format::Mimg {
            self.put(Offset, 72, flat_offset_bits(Gfx12));
        }
        if matches!(format, Format::Flat | Format::Global | Format::Scratch) {
            self.put(Place::BASE, 0, 7);
            self.bit(Derived::HasAddress, 49);
            self.bit(ScaleOffset, 48);
            return self.put(Place::DATA, if op.is_async_load() { 32 } else { 55 }, 8);
        }
        self.put(Place::DATA, 32, 8);
        self.put(Place::BASE, 41, 9);
        if format == Format::Mimg {
            self.put(Dim, 0, 3);
            self.put(Dmask, 22, 4);
            self.bits([(R128, 4), (D16, 5), (A16, 6)]);
            if !self.syntax.has_sampler_layout() {
                return self.bit(Tfe, 55);
            }
            self.put(Place::SAMPLER, 55, 9);
            return self.bits([(Tfe, 3), (Unorm, 13), (Lwe, 40)]);
        }
        self.put(Place::SOFFSET, 0, 7);
        self.bits([(Tfe, 22), (Offen, 62), (Idxen, 63)]);
        if format == Format::Mtbuf {
            self.put(Format, 55, 7);
        } else {
            self.fixed(1, 55);
        }
    }
}

/// The byte of the instruction that holds an image's further address number `index`.
pub(super) fn extra_address_byte(index: usize, generation: Generation) -> usize {
    match generation {
        Gfx12 => [9, 10, 11, 7][index],
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => 8 + index,
    }
}

/// The width of a scalar load's offset.
#[inline]
pub(super) fn scalar_offset_bits(generation: Generation) -> u32 {
    match generation {
        Gfx6 | Gfx7 => 8,
        Gfx8 | Gfx9 | Gfx10 | Gfx11 => 21,
        Gfx12 => 24,
    }
}

/// The width of the offset of a flat, global or scratch access.
#[inline]
pub(super) fn flat_offset_bits(generation: Generation) -> u32 {
    match generation {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx11 => 13,
        Gfx10 => 12,
        Gfx12 => 24,
    }
}
