//! Comparisons and class tests, into a lane mask or into SCC.

use super::Selector;
use super::emit::Scc;
use super::source::Source;
use wavelift_ir::{FloatPredicate, IntPredicate, Op, Type, Value};
use wavelift_isa::{Feature, Op as Machine, SdwaSelect, op::*};

const ALL_CLASSES: u16 = 0x3ff;

// In the order of `IntPredicate`.
#[rustfmt::skip]
const SCALAR_I32: [Machine; 10] = [
    S_CMP_EQ_U32, S_CMP_LG_U32, S_CMP_LT_U32, S_CMP_LE_U32, S_CMP_GT_U32,
    S_CMP_GE_U32, S_CMP_LT_I32, S_CMP_LE_I32, S_CMP_GT_I32, S_CMP_GE_I32,
];
#[rustfmt::skip]
const VECTOR_I32: [Machine; 10] = [
    V_CMP_EQ_U32, V_CMP_NE_U32, V_CMP_LT_U32, V_CMP_LE_U32, V_CMP_GT_U32,
    V_CMP_GE_U32, V_CMP_LT_I32, V_CMP_LE_I32, V_CMP_GT_I32, V_CMP_GE_I32,
];
#[rustfmt::skip]
const VECTOR_I64: [Machine; 10] = [
    V_CMP_EQ_U64, V_CMP_NE_U64, V_CMP_LT_U64, V_CMP_LE_U64, V_CMP_GT_U64,
    V_CMP_GE_U64, V_CMP_LT_I64, V_CMP_LE_I64, V_CMP_GT_I64, V_CMP_GE_I64,
];
#[rustfmt::skip]
const VECTOR_I16: [Machine; 10] = [
    V_CMP_EQ_U16, V_CMP_NE_U16, V_CMP_LT_U16, V_CMP_LE_U16, V_CMP_GT_U16,
    V_CMP_GE_U16, V_CMP_LT_I16, V_CMP_LE_I16, V_CMP_GT_I16, V_CMP_GE_I16,
];

// By the bits of `FloatPredicate`, from 1 to 14: the vector forms for `half`, `float` and `double`, and the scalar
// forms for `half` and `float`.
#[rustfmt::skip]
const FLOAT: [[Machine; 5]; 14] = [
    [V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64, S_CMP_LT_F16, S_CMP_LT_F32],
    [V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64, S_CMP_EQ_F16, S_CMP_EQ_F32],
    [V_CMP_LE_F16, V_CMP_LE_F32, V_CMP_LE_F64, S_CMP_LE_F16, S_CMP_LE_F32],
    [V_CMP_GT_F16, V_CMP_GT_F32, V_CMP_GT_F64, S_CMP_GT_F16, S_CMP_GT_F32],
    [V_CMP_LG_F16, V_CMP_LG_F32, V_CMP_LG_F64, S_CMP_LG_F16, S_CMP_LG_F32],
    [V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64, S_CMP_GE_F16, S_CMP_GE_F32],
    [V_CMP_O_F16, V_CMP_O_F32, V_CMP_O_F64, S_CMP_O_F16, S_CMP_O_F32],
    [V_CMP_U_F16, V_CMP_U_F32, V_CMP_U_F64, S_CMP_U_F16, S_CMP_U_F32],
    [V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64, S_CMP_NGE_F16, S_CMP_NGE_F32],
    [V_CMP_NLG_F16, V_CMP_NLG_F32, V_CMP_NLG_F64, S_CMP_NLG_F16, S_CMP_NLG_F32],
    [V_CMP_NGT_F16, V_CMP_NGT_F32, V_CMP_NGT_F64, S_CMP_NGT_F16, S_CMP_NGT_F32],
    [V_CMP_NLE_F16, V_CMP_NLE_F32, V_CMP_NLE_F64, S_CMP_NLE_F16, S_CMP_NLE_F32],
    [V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64, S_CMP_NEQ_F16, S_CMP_NEQ_F32],
    [V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64, S_CMP_NLT_F16, S_CMP_NLT_F32],
];
const SCALAR_FLOATS: usize = 3;

pub(super) const CLASS: [Machine; 3] = [V_CMP_CLASS_F16, V_CMP_CLASS_F32, V_CMP_CLASS_F64];

/// The column of a float type in a table of operations.
pub(super) fn precision(ty: Type) -> usize {
    (ty.element_bits() / 32) as usize
}

fn float_row(predicate: FloatPredicate) -> Option<&'static [Machine; 5]> {
    FLOAT.get(usize::from(predicate.bits()).checked_sub(1)?)
}

impl Selector<'_> {
    pub(super) fn is_test(&self, value: Value) -> bool {
        matches!(self.body[value].op, Op::ICmp(_) | Op::FCmp(_) | Op::IsClass(_))
    }

    /// The lane mask of a test, or of its opposite.
    pub(super) fn test_mask(&mut self, value: Value, invert: bool) -> Source {
        let held = match self.scc {
            Scc::Holds { condition, inverted } if condition == value => Some(inverted),
            _ => self.test_in_scc(value),
        };
        if let Some(inverted) = held {
            self.scc = Scc::Holds { condition: value, inverted };
            return self.mask_from_scc(inverted == invert);
        }
        let ty = self.body[self.body.operands(value)[0]].ty;
        match self.body[value].op {
            Op::ICmp(predicate) => self.integer_mask(value, if invert { predicate.inverse() } else { predicate }),
            Op::FCmp(predicate) => {
                let predicate = if invert { predicate.inverse() } else { predicate };
                let Some(row) = float_row(predicate) else { return self.constant_mask(predicate.is_all()) };
                let sources = self.float_sources::<2>(value);
                self.vector(row[precision(ty)], &sources)
            }
            Op::IsClass(classes) => {
                let [tested] = self.float_sources(value);
                let classes = if invert { classes ^ ALL_CLASSES } else { classes };
                self.vector(CLASS[precision(ty)], &[tested, Source::constant(classes.into())])
            }
            _ => self.constant_mask(false),
        }
    }

    fn integer_mask(&mut self, value: Value, predicate: IntPredicate) -> Source {
        let operands = self.operands::<2>(value);
        if self.body[operands[0]].ty != Type::I32 {
            let sources = self.sources_of(operands);
            return self.vector(VECTOR_I64[predicate as usize], &sources);
        }
        let narrow = operands.map(|operand| self.low_half_for_comparison(operand, predicate));
        if let [Some((left, left_saves)), Some((right, right_saves))] = narrow
            && (left_saves || right_saves)
            && self.target.has(Feature::Insts16Bit)
        {
            let sources = [left, right].map(|it| self.low_16_bits(it));
            return self.vector(VECTOR_I16[predicate as usize], &sources);
        }
        let op = VECTOR_I32[predicate as usize];
        self.with_fields_selected(op, &operands, SdwaSelect::Dword).unwrap_or_else(|| {
            let sources = self.sources_of(operands);
            self.vector(op, &sources)
        })
    }

    /// The value whose low 16 bits decide the comparison in place of `value`, and whether that saves an extension.
    fn low_half_for_comparison(&self, value: Value, predicate: IntPredicate) -> Option<(Value, bool)> {
        let (extended, fits) = match predicate.is_signed() {
            true => {
                (self.body.operands_of(value, Op::SignExtendLow(16)).map(|[it]| it), self.known(value).fits_signed(16))
            }
            false => {
                let masked = self.body.with_constant(value, Op::And).filter(|&(_, mask)| mask == 0xffff);
                (masked.map(|(inner, _)| inner), self.known(value).fits_unsigned(16))
            }
        };
        // A load may have taken the extension upon itself.
        let extended = extended.filter(|&inner| !matches!(self.body[inner].op, Op::Load(_)));
        let is_high_half = || self.field_of(value).is_some_and(|(_, select, _)| select == SdwaSelect::Word1);
        let saves_shift = fits && self.target.has(Feature::RealTrue16) && is_high_half();
        extended.map(|inner| (inner, true)).or(fits.then_some((value, saves_shift)))
    }

    /// Makes the test on the scalar unit if that can, and tells whether SCC holds its opposite.
    pub(super) fn test_in_scc(&mut self, value: Value) -> Option<bool> {
        if !self.is_test(value) || self.uniformity.is_divergent(value) {
            return None;
        }
        let operands = self.body.operands(value);
        for &operand in operands {
            let source = self.source(operand);
            self.is_scalar(source).then_some(())?;
        }
        let ty = self.body[operands[0]].ty;
        match self.body[value].op {
            Op::ICmp(predicate) if ty == Type::I32 => Some(self.scalar_integer_test(value, predicate)),
            Op::ICmp(predicate) => self.scalar_wide_test(value, predicate),
            Op::FCmp(predicate) if self.target.has(Feature::SaluFloat) => {
                if self.is_defined(value) && !self.mode_is_constant() {
                    return None;
                }
                let op = *float_row(predicate)?.get(SCALAR_FLOATS + precision(ty))?;
                let sources = self.sources::<2>(value);
                self.scalar(op, &sources);
                Some(false)
            }
            _ => None,
        }
    }

    fn scalar_integer_test(&mut self, value: Value, predicate: IntPredicate) -> bool {
        let [left, _] = self.operands(value);
        let sources = self.sources::<2>(value);
        if sources[1].is_zero() && matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) {
            let inverted = predicate == IntPredicate::Eq;
            if self.scc == Scc::Tests(sources[0]) {
                return inverted;
            }
            // The operation sets SCC itself.
            if let Some(operands) = self.foldable::<2>(left, Op::And) {
                let masked = self.sources_of(operands);
                if masked.iter().all(|&source| self.is_scalar(source)) {
                    self.scalar(S_AND_B32, &masked);
                    return inverted;
                }
            }
        }
        self.scalar(SCALAR_I32[predicate as usize], &sources);
        false
    }

    fn scalar_wide_test(&mut self, value: Value, predicate: IntPredicate) -> Option<bool> {
        use IntPredicate::*;
        let [left, right] = self.sources(value);
        let (lesser, greater, inverted) = match predicate {
            Eq | Ne if self.target.has_op(S_CMP_LG_U64) => {
                self.scalar(S_CMP_LG_U64, &[left, right]);
                return Some(predicate == Eq);
            }
            Eq | Ne => {
                self.scalar(S_XOR_B64, &[left, right]);
                return Some(predicate == Eq);
            }
            ULt | UGe => (left, right, predicate == UGe),
            UGt | ULe => (right, left, predicate == ULe),
            SLt | SLe | SGt | SGe => return None,
        };
        // The borrow out of a subtraction.
        self.scalar(S_SUB_U32, &[lesser.low(), greater.low()]);
        self.scalar(S_SUBB_U32, &[lesser.high(), greater.high()]);
        Some(inverted)
    }
}
