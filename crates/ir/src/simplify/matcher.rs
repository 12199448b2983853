//! The matchers that the build script makes of `rules/`, and the small functions that their text calls.

use crate::{Body, Builder, DenormalMode, Flags, FloatMode, IntPredicate, Known, Op, Scalar, Type, Value, evaluate};
use smallvec::SmallVec;

/// How deep a look at the sign of a float goes.
const MAX_SELECTS: u32 = 3;

/// Lets the tests see which rule has matched.
macro_rules! applied {
    ($name:literal) => {
        #[cfg(test)]
        crate::simplify::tests::note_applied($name);
    };
}

#[allow(unused, non_snake_case, clippy::all)]
mod generated {
    use super::*;
    use crate::FloatPredicate;

    include!(concat!(env!("OUT_DIR"), "/matchers.rs"));
}

impl Builder<'_> {
    #[inline(never)]
    fn literal(&mut self, ty: Type, bits: u64) -> Value {
        self.constant(ty, bits.into())
    }

    #[inline(never)]
    fn known_by_call(&self, value: Value) -> Known {
        self.known(value)
    }

    fn keeps_denormals(&self, ty: Type) -> bool {
        self.simplifier.as_ref().is_some_and(|it| it.float_mode.denormals(ty) == DenormalMode::default())
    }

    fn is_settled(&self, value: Value) -> bool {
        let op = self.body[value].op;
        matches!(op, Op::Freeze | Op::Argument(_)) || op.is_constant() && !self.body.is_undefined(value)
    }

    fn has_clear_sign(&self, value: Value) -> bool {
        has_clear_sign(self.body, value, MAX_SELECTS)
    }
}

fn has_clear_sign(body: &Body, value: Value, selects: u32) -> bool {
    match (body[value].op, body.operands(value)) {
        _ if body[value].flags.contains(Flags::NO_SIGNED_ZEROS) => false,
        (Op::Const(bits), _) => signed(body[value].ty, bits) >= 0,
        (Op::Select, [_, arms @ ..]) => selects != 0 && arms.iter().all(|&arm| has_clear_sign(body, arm, selects - 1)),
        (op, _) => matches!(op, Op::FAbs | Op::UiToFp),
    }
}

#[inline(always)]
fn is_scalar(ty: Type) -> bool {
    !ty.is_vector() && (1..=Known::MAX_WIDTH).contains(&ty.element_bits())
}

#[inline(always)]
fn is_integer(ty: Type) -> bool {
    ty.is_int_up_to(Known::MAX_WIDTH)
}

#[inline]
fn is_float(ty: Type) -> bool {
    !ty.is_vector() && ty.is_float()
}

#[inline(always)]
fn width(ty: Type) -> u64 {
    ty.element_bits().into()
}

#[inline(always)]
fn mask(ty: Type) -> u64 {
    u64::MAX.wrapping_shr(ty.element_bits().wrapping_neg())
}

#[inline]
fn signed(ty: Type, bits: u64) -> i64 {
    let unused = ty.element_bits().wrapping_neg();
    (bits.wrapping_shl(unused) as i64).wrapping_shr(unused)
}

/// How far a shift by `bits` goes. Where that is poison, any answer serves.
#[inline]
fn amount(ty: Type, bits: u64) -> u64 {
    bits & if ty == Type::I32 { 31 } else { 63 }
}

/// A number that is zero, or exact and normal in every type.
#[inline]
fn float_bits(ty: Type, number: f64) -> u64 {
    match ty {
        Type::F32 => (number as f32).to_bits().into(),
        Type::F16 => half::f16::from_f64_const(number).to_bits().into(),
        Type::BF16 => half::bf16::from_f64_const(number).to_bits().into(),
        _ => number.to_bits(),
    }
}

#[inline(never)]
fn fold(op: Op, ty: Type, operand_type: Type, operands: &[u64]) -> u64 {
    let operands: SmallVec<[_; 3]> = operands.iter().map(|&bits| Scalar::new(operand_type, bits.into())).collect();
    evaluate(op, ty, &operands, FloatMode::default()).unwrap_or_default() as u64
}

/// The comparison's outcome, where the operands' known bits settle it.
fn decide(predicate: IntPredicate, left: Known, right: Known) -> Option<bool> {
    use IntPredicate::*;
    if matches!(predicate, Eq | Ne) {
        return (left.ones & right.zeros | left.zeros & right.ones != 0).then_some(predicate == Ne);
    }
    let (left, right) = (left.range(predicate.is_signed())?, right.range(predicate.is_signed())?);
    let ((least, most), (other_least, other_most)) = match predicate {
        ULt | SLt | UGe | SGe => (left, right),
        _ => (right, left),
    };
    let is_less = if most < other_least { true } else { (least >= other_most).then_some(false)? };
    Some(is_less == matches!(predicate, ULt | SLt | UGt | SGt))
}
