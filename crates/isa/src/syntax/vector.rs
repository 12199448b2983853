//! The forms of the vector ALU.

use super::{Modifier::*, Syntax};
use crate::tables::Rules;
use crate::{Category, Feature, Form, Format, Implicit, Kinds, OP_SEL_DST, Op, Place, Target};
use crate::{NumberType, Traits, ValueType};

impl Syntax {
    pub(super) fn narrow_to_vector_form(&mut self, op: Op, form: Form, target: &Target) {
        let (format, has_scalar_sdwa) = (self.format, target.has(Feature::ScalarSdwaSources));
        let is_comparison = self.encoding.format == Format::Vopc;
        if is_comparison
            && target.has(Feature::CmpxOnlyWritesExec)
            && op.info().implicit_writes.contains(Implicit::EXEC)
        {
            self.items.remove(0);
        }
        if format == Format::Vopd && self.items.last().is_some_and(|item| item.ty == ValueType::Mask) {
            self.items.remove(self.items.len() - 1);
        }
        let is_long = matches!(format, Format::Vop3 | Format::Vinterp);
        let (mut signed, mut integers, mut extended, mut narrow, mut sources) = (0, 0, 0, 0, 0);
        let withheld = self.withheld_kinds(form, target);
        for item in self.items.iter_mut() {
            let bit = item.place.bit();
            if item.ty == ValueType::Mask {
                // A field of seven bits is too narrow for what can only be read.
                item.kinds.set(Kinds::STATUS, is_long && item.place != Place::Dst(1));
                let is_free =
                    is_long || format == Format::Vopd3 || is_comparison && form == Form::Sdwa && has_scalar_sdwa;
                item.kinds = if is_free { item.kinds } else { Kinds::VCC };
                continue;
            }
            narrow |= if item.ty.is_16_bit() && item.kinds.contains(Kinds::VGPR) { bit } else { 0 };
            let Place::Src(index) = item.place else { continue };
            if item.kinds != Kinds::LITERAL {
                item.kinds -= withheld[usize::from(index)];
            }
            sources |= bit;
            *if item.takes_sign { &mut signed } else { &mut integers } |= bit;
            extended |= if item.takes_sext { bit } else { 0 };
        }
        // The lane select of GFX6 and GFX7 is a scalar in the field that otherwise holds a VGPR.
        if matches!(op, crate::op::V_READLANE_B32 | crate::op::V_WRITELANE_B32) {
            self.items[2].kinds = Kinds::SCALAR_OR_INLINE;
        }
        self.halves = if target.has(Feature::True16) { narrow } else { 0 };

        if is_long || form == Form::Sdwa || form == Form::Dpp16 {
            let has_carry_out = is_long && self.items.item(Place::Dst(1)).is_some();
            (self.neg, self.abs) = (signed, if has_carry_out || format == Format::Vinterp { 0 } else { signed });
            self.sext = if form == Form::Sdwa && !self.has(Rules::SOURCE_SEL_ONLY) { integers } else { extended };
            self.modifiers.insert([Neg, Abs, Sext]);
        } else if format == Format::Vopd3 {
            self.neg = signed;
            self.modifiers.insert([Neg]);
            self.modifiers.insert_if(self.has(Rules::TRUTH_TABLE), [TruthTable]);
        }
        if is_long {
            self.add_long_modifiers(sources);
            if is_comparison && form.is_dpp() {
                self.listed &= !OP_SEL_DST;
            }
        } else if form == Form::Sdwa {
            let has_result = !is_comparison && !self.items.is_empty();
            let is_float = op.info().dst[0].is_some_and(ValueType::is_float);
            self.modifiers.insert_if(has_result || is_comparison && !has_scalar_sdwa, [Clamp]);
            self.modifiers.insert_if(is_float && has_scalar_sdwa && self.has(Rules::OMOD), [Omod]);
            self.modifiers.insert_if(has_result && !self.has(Rules::SOURCE_SEL_ONLY), [DstSel, DstUnused]);
            self.modifiers.insert_if(sources & 1 != 0, [Src0Sel]);
            self.modifiers.insert_if(sources & 2 != 0, [Src1Sel]);
        }
        self.add_dpp_modifiers(form, target);
    }

    /// What each of the three sources cannot be in this form.
    #[inline]
    fn withheld_kinds(&self, form: Form, target: &Target) -> [Kinds; 3] {
        let all_but_vgprs = Kinds::VGPR.complement();
        let no_literal = Kinds::LITERAL | Kinds::LDS_DIRECT;
        let long = if target.has(Feature::Vop3Literal) { Kinds::LDS_DIRECT } else { no_literal };
        let is_long = matches!(self.format, Format::Vop3 | Format::Vop3p | Format::Vop3px);
        let reads_lds =
            target.has(Feature::LdsDirectSource) && !target.has(Feature::Gfx90aInsts) && !self.has(Rules::REVERSED);
        let first = |kinds: Kinds| if reads_lds { kinds - Kinds::LDS_DIRECT } else { kinds };
        match form {
            Form::Sdwa if !target.has(Feature::ScalarSdwaSources) => [all_but_vgprs; 3],
            Form::Sdwa => [no_literal; 3],
            _ if form.is_dpp() && is_long && target.has(Feature::DppSrc1Sgpr) => {
                [all_but_vgprs, no_literal, no_literal]
            }
            _ if form.is_dpp() => [all_but_vgprs, all_but_vgprs, no_literal],
            _ if self.modifies_attribute() && is_long => [no_literal | Kinds::INLINE; 3],
            _ if is_long => [first(long), long, long],
            _ if self.format == Format::Vintrp => [all_but_vgprs; 3],
            _ if self.format == Format::Vopd3 => [no_literal, all_but_vgprs, all_but_vgprs],
            _ => [first(Kinds::LDS_DIRECT), all_but_vgprs, all_but_vgprs],
        }
    }

    /// Whether this interpolates an attribute in LDS.
    #[inline]
    pub(crate) fn modifies_attribute(&self) -> bool {
        self.items.get(2).is_some_and(|item| matches!(item.place, Place::Immediate(_)))
    }

    fn add_long_modifiers(&mut self, sources: u8) {
        let rules = self.encoding.rules;
        self.modifiers.insert_if(rules.contains(Rules::CLAMP), [Clamp]);
        self.modifiers.insert_if(rules.contains(Rules::OMOD), [Omod]);
        self.modifiers.insert_if(rules.contains(Rules::HIGH), [High]);
        self.modifiers.insert_if(rules.contains(Rules::TRUTH_TABLE), [TruthTable]);
        self.modifiers.insert_if(rules.contains(Rules::SCALE_SEL), [ScaleSel]);
        self.modifiers.insert_if(rules.contains(Rules::BYTE_SEL), [if sources == 1 { SourceByte } else { ResultByte }]);
        let takes_op_sel = rules.contains(Rules::OP_SEL) || self.halves != 0 && !rules.contains(Rules::NO_OP_SEL);
        if self.format == Format::Vinterp {
            self.modifiers.insert([WaitExp]);
            self.modifiers.insert_if(takes_op_sel, [InterpOpSel]);
        } else {
            self.modifiers.insert_if(takes_op_sel, [OpSel]);
            self.modifiers.insert_if(rules.contains(Rules::LANE_CONTROLS) && !takes_op_sel, [SwapBoundCtrl, SwapFi]);
        }
        let has_result = self.items.item(Place::RESULT).is_some();
        let has_third = rules.contains(Rules::LONG_OP_SEL) || self.items.tie == crate::Tie::Accumulates;
        self.listed = match rules.contains(Rules::LANE_CONTROLS) {
            true => 0b11,
            false if has_third || self.modifies_attribute() => 0b111 | OP_SEL_DST,
            false => sources | if has_result { OP_SEL_DST } else { 0 },
        };
    }

    fn add_dpp_modifiers(&mut self, form: Form, target: &Target) {
        self.modifiers.insert_if(form.is_dpp16(), [DppControl, RowMask, BankMask, BoundCtrl]);
        self.modifiers.insert_if(form.is_dpp8(), [Dpp8]);
        self.modifiers.insert_if(form.is_dpp() && target.has(Feature::DppFetchInactive), [Fi]);
    }

    pub(super) fn narrow_to_packed_form(&mut self, op: Op, form: Form, target: &Target) {
        let info = op.info();
        let withheld = self.withheld_kinds(form, target);
        let loads_scales = self.has(Rules::LOADS_SCALES);
        let no_literal = if loads_scales { Kinds::LITERAL } else { Kinds::empty() };
        for item in self.items.iter_mut() {
            let Place::Src(index) = item.place else { continue };
            item.kinds -= withheld[usize::from(index).min(2)] | no_literal;
            self.listed |= item.place.bit() & 0b111;
            if info.traits.contains(Traits::MIXED) {
                // In text, a constant is a half even where the operation reads a float.
                item.ty = if factors_of(op) == Some(NumberType::Bf16) { ValueType::Bf16 } else { ValueType::F16 };
            }
        }
        self.modifiers.insert_if(self.has(Rules::CLAMP), [Clamp]);
        self.modifiers.insert_if(self.has(Rules::OP_SEL), [OpSel, OpSelHi]);
        self.add_dpp_modifiers(form, target);
        self.modifiers.insert_if(self.has(Rules::REUSE), [MatrixAReuse, MatrixBReuse]);
        self.modifiers.insert_if(loads_scales, [MatrixAScale, MatrixBScale, MatrixAScaleFormat, MatrixBScaleFormat]);
        if target.is_mfma(op) {
            self.narrow_to_mfma(op, target);
        } else if info.category == Category::Matrix {
            self.narrow_to_wmma(op, target);
        } else if info.traits.contains(Traits::MIXED) {
            (self.neg, self.abs) = (self.listed, self.listed);
            self.modifiers.insert([Neg, Abs]);
        } else if !loads_scales && !self.has(Rules::NO_NEG) {
            self.neg = if self.has(Rules::UNSIGNED_FACTORS) { 0b100 } else { self.listed };
            self.neg_hi = self.neg;
            self.modifiers.insert_if(op != crate::op::V_MFMA_LD_SCALE_B32, [NegLo, NegHi]);
        }
    }

    fn narrow_to_mfma(&mut self, op: Op, target: &Target) {
        if !target.has(Feature::Gfx90aInsts) {
            self.items[0].kinds = Kinds::AGPR;
            self.items[3].kinds -= Kinds::VGPR;
        }
        if target.has(Feature::MfmaInlineLiteralBug) {
            self.items[3].kinds -= Kinds::INLINE;
        }
        let is_sparse = op.info().traits.contains(Traits::READS_DST);
        let negates = self.items[1].ty == ValueType::F64 && target.has(Feature::Gfx940Insts);
        self.modifiers.insert([Cbsz]);
        self.modifiers.insert_if(self.items[1].ty != ValueType::Varying, [Abid]);
        self.modifiers.insert_if(!is_sparse, [if negates { MatrixNeg } else { Blgp }]);
        if self.format == Format::Vop3px {
            self.modifiers.insert([OpSel, OpSelHi]);
        }
    }

    fn narrow_to_wmma(&mut self, op: Op, target: &Target) {
        let is_sparse = op.info().traits.contains(Traits::READS_DST);
        let (is_integer, is_fp8) = (self.has(Rules::CLAMP), self.has(Rules::UNSIGNED_FACTORS));
        self.items[3].kinds.set(Kinds::NULL, !is_sparse);
        let factors = if is_fp8 { 0 } else { 0b011 };
        let addend = if is_sparse || is_integer { 0 } else { 0b100 };
        self.neg = factors | addend;
        self.neg_hi = match factors_of(op) {
            _ if is_integer => 0,
            Some(NumberType::F32) => addend,
            _ => self.neg,
        };
        if target.has(Feature::RepeatedFactors) {
            (self.neg, self.neg_hi) = (0b111, 0b111);
        }
        self.modifiers.insert_if(self.neg != 0, [NegLo]);
        self.modifiers.insert_if(self.neg_hi != 0, [NegHi]);
        self.modifiers.insert_if(is_sparse, [IndexKey]);
        self.modifiers.insert_if(self.items[1].ty == ValueType::Varying, [MatrixAFormat, MatrixBFormat]);
    }
}

fn factors_of(op: Op) -> Option<NumberType> {
    op.semantics().types().next_back()
}
