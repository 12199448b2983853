//! Which operations a target has, in which forms, and within what limits.

use std::ops::RangeInclusive;

use super::{Feature, Generation::*, Processor, Target};
use crate::tables::{Encoding, Rules};
use crate::{Category, Form, Format, InstructionSet, Op, Spelling, ValueType, op, slot};

impl Processor {
    pub fn instruction_set(&self) -> InstructionSet {
        let has = |feature| self.features.has(feature);
        match self.generation {
            Gfx6 => InstructionSet::Gfx6,
            Gfx7 => InstructionSet::Gfx7,
            Gfx8 => InstructionSet::Gfx8,
            Gfx9 if has(Feature::Gfx950Insts) => InstructionSet::Gfx950,
            Gfx9 if has(Feature::Gfx940Insts) => InstructionSet::Gfx942,
            Gfx9 if has(Feature::Gfx90aInsts) => InstructionSet::Gfx90a,
            Gfx9 if has(Feature::Mai) => InstructionSet::Gfx908,
            Gfx9 if has(Feature::FmaMix) => InstructionSet::Gfx906,
            Gfx9 => InstructionSet::Gfx9,
            Gfx10 if has(Feature::Gfx10_3Insts) => InstructionSet::Gfx103,
            Gfx10 => InstructionSet::Gfx10,
            Gfx11 if has(Feature::SaluFloat) => InstructionSet::Gfx115,
            Gfx11 => InstructionSet::Gfx11,
            Gfx12 if has(Feature::Gfx1250Insts) => InstructionSet::Gfx125,
            Gfx12 => InstructionSet::Gfx12,
        }
    }
}

impl Target {
    #[inline]
    pub fn instruction_set(&self) -> InstructionSet {
        self.instruction_set
    }

    #[inline]
    pub(crate) fn encoding(&self, op: Op) -> Option<&'static Encoding> {
        Encoding::of(op, self.instruction_set).filter(|encoding| encoding.needs.is_none_or(|needed| self.has(needed)))
    }

    /// Whether the operation exists here as an instruction of its own, and not just as half of a VOPD pair.
    #[inline]
    pub fn has_op(&self, op: Op) -> bool {
        self.has_form(op, Form::Native)
    }

    #[inline]
    pub fn has_form(&self, op: Op, form: Form) -> bool {
        self.format(op, form).is_some()
    }

    /// Whether the native form is VOP1, VOP2, VOPC or VINTRP.
    #[inline]
    pub fn has_short_form(&self, op: Op) -> bool {
        self.encoding(op).is_some_and(|encoding| encoding.format.is_short())
    }

    /// The format of a form, if the operation has that form here. SDWA and DPP extend a format, and are none.
    #[inline]
    pub fn format(&self, op: Op, form: Form) -> Option<Format> {
        self.format_of(self.encoding(op)?, form)
    }

    #[inline]
    pub(crate) fn format_of(&self, encoding: &Encoding, form: Form) -> Option<Format> {
        let &Encoding { format, rules, .. } = encoding;
        let long =
            || if format.is_short() { rules.contains(Rules::VOP3).then_some(Format::Vop3) } else { Some(format) };
        let has_dpp = rules.contains(Rules::DPP);
        let has_dpp16 = || has_dpp || rules.contains(Rules::WIDE_DPP) && self.has(Feature::Dpp64Bit);
        match form {
            Form::Dual(second) => {
                let can_lead = encoding.dual_opcode.is_some_and(|opcode| opcode < FIRST_ONLY_SECOND);
                (can_lead && !rules.contains(Rules::LEADS_LONG_ONLY) && self.dual_halves(second).1)
                    .then_some(Format::Vopd)
            }
            Form::Dual3(second) => {
                (long_halves(encoding).0 && self.long_dual_halves(second).1).then_some(Format::Vopd3)
            }
            _ if format.is_pair() => None,
            Form::Native => Some(format),
            Form::Vop3 => long(),
            Form::Sdwa => rules.contains(Rules::SDWA).then_some(format),
            Form::Dpp16 => has_dpp16().then_some(format),
            Form::Dpp8 => (has_dpp && self.has(Feature::Dpp8)).then_some(format),
            Form::Vop3Dpp16 => long().filter(|_| has_dpp16() && self.has(Feature::Vop3Dpp)),
            Form::Vop3Dpp8 => long().filter(|_| has_dpp && self.has(Feature::Vop3Dpp)),
        }
    }

    /// How the operation is spelled here, without a suffix for its form.
    #[inline]
    pub fn mnemonic(&self, op: Op) -> Option<&'static str> {
        self.encoding(op).map(Encoding::mnemonic)
    }

    /// The operation that a mnemonic or an alias means here.
    #[inline]
    pub fn op_spelled(&self, name: &str) -> Option<Op> {
        let op = Spelling::find(name).find(|spelling| spelling.is_in(self.instruction_set))?.op;
        self.encoding(op).map(|_| op)
    }

    /// Whether the operation can be the first half of a VOPD pair, and whether it can be the second.
    #[inline]
    pub fn dual_halves(&self, op: Op) -> (bool, bool) {
        let opcode = self.encoding(op).and_then(|encoding| encoding.dual_opcode).filter(|_| self.wave_size == 32);
        (opcode.is_some_and(|opcode| opcode < FIRST_ONLY_SECOND), opcode.is_some())
    }

    /// The same for a VOPD3 pair.
    #[inline]
    pub fn long_dual_halves(&self, op: Op) -> (bool, bool) {
        self.encoding(op).map_or((false, false), long_halves)
    }

    /// Whether it is a matrix operation of CDNA's kind.
    #[inline]
    pub fn is_mfma(&self, op: Op) -> bool {
        op.info().category == Category::Matrix && !self.has(Feature::Wmma)
    }

    /// How many distinct scalar registers and literals a vector instruction can read, implicit ones included.
    #[inline]
    pub fn constant_bus_limit(&self, op: Op) -> u32 {
        let is_wide_shift = matches!(op, op::V_LSHLREV_B64 | op::V_LSHRREV_B64 | op::V_ASHRREV_I64);
        if self.has(Feature::TwoScalarSources) && !is_wide_shift { 2 } else { 1 }
    }

    /// What [`Modifiers::offset`](crate::Modifiers::offset) can be. Errata are not taken into account.
    ///
    /// Scalar loads of GFX6 and GFX7 take multiples of four only. GFX7 spends a literal on those above 1020.
    #[inline]
    pub fn offset_range(&self, op: Op) -> RangeInclusive<i32> {
        let unsigned = |bits: u32| 0..=(1 << bits) - 1;
        let signed = |bits: u32| -(1 << (bits - 1))..=(1 << (bits - 1)) - 1;
        let Some(encoding) = self.encoding(op) else { return 0..=0 };
        let has_descriptor = op.info().src[slot::BASE] == Some(ValueType::Tuple(4));
        match (encoding.format, self.generation()) {
            (Format::Ds, _) if encoding.rules.contains(Rules::TWO_OFFSETS) => unsigned(8),
            (Format::Ds, _) => unsigned(16),
            (Format::Smem | Format::Mubuf | Format::Mtbuf, Gfx12) if has_descriptor => unsigned(23),
            (Format::Smem | Format::Flat | Format::Global | Format::Scratch, Gfx12) => signed(24),
            (Format::Smem, Gfx6) => 0..=1020,
            (Format::Smem, Gfx7) => 0..=i32::MAX,
            (Format::Smem, Gfx9 | Gfx10 | Gfx11) if !has_descriptor => signed(21),
            (Format::Smem, Gfx8 | Gfx9 | Gfx10 | Gfx11) => unsigned(20),
            (Format::Mubuf | Format::Mtbuf, _) | (Format::Flat, Gfx9 | Gfx11) => unsigned(12),
            (Format::Flat, Gfx10) => unsigned(11),
            (Format::Global | Format::Scratch, Gfx10) => signed(12),
            (Format::Global | Format::Scratch, Gfx9 | Gfx11) => signed(13),
            (_, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12) => 0..=0,
        }
    }
}

/// VOPD's first opcode field is a bit narrower than its second.
const FIRST_ONLY_SECOND: u8 = 16;
/// VOPD3 has its operations on doubles from here on, and they can only come first.
const FIRST_DOUBLE: u8 = 32;

#[inline]
fn long_halves(encoding: &Encoding) -> (bool, bool) {
    let opcode = encoding.long_dual_opcode;
    (
        opcode.is_some() && !encoding.rules.contains(Rules::NEVER_LEADS),
        opcode.is_some_and(|opcode| opcode < FIRST_DOUBLE),
    )
}
