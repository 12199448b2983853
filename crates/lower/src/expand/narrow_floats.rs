//! `bfloat`, and `half` before GFX8: formats that the hardware stores but does not compute with.
//!
//! A `float` has over twice their digits, so a sum, product, quotient or root that is rounded first to that and then
//! to them is rounded correctly. Where a wider value is narrowed in two steps, the first rounds *to odd*: it sets the
//! last bit if anything was lost, so that the second step cannot see a tie that is none.

use super::rules::Rule;
use super::{Expander, Request, Values};
use crate::Abilities;
use wavelift_ir::{Flags, FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value};
use wavelift_isa::Feature;

pub(super) fn is_storage_only(ty: Type, target: &Abilities) -> bool {
    ty == Type::BF16 || ty == Type::F16 && !target.has(Feature::Insts16Bit)
}

pub(super) fn at_least_float(x: &mut Expander, number: Value) -> Value {
    match x.ty(number) {
        Type::F16 => x.convert(Op::FpExt, Type::F32, number),
        Type::BF16 => {
            let bits = x.bitcast(Type::I16, number);
            let bits = x.convert(Op::AnyExt, Type::I32, bits);
            let bits = x.shift(Op::Shl, bits, 16);
            x.bitcast(Type::F32, bits)
        }
        _ => number,
    }
}

pub(super) fn rounded_to(x: &mut Expander, number: Value, ty: Type, flags: Flags) -> Value {
    if x.ty(number) == ty { number } else { x.apply(Op::FpTrunc, ty, &[number], flags) }
}

pub(super) fn promote(x: &mut Expander, request: Request) -> Value {
    let widen = |&operand: &Value| match x.ty(operand).is_float() {
        true => x.apply(Op::FpExt, Type::F32, &[operand], Flags::empty()),
        false => operand,
    };
    let operands: Values = request.operands.iter().map(widen).collect();
    if !request.ty.is_float() {
        return x.apply(request.op, request.ty, &operands, request.flags);
    }
    let result = if request.op == Op::Fma && request.ty == Type::F16 {
        // A product of halves is exact, but the sum has up to 40 digits that matter.
        let product = x.binary(Op::FMul, operands[0], operands[1]);
        sum_to_odd(x, product, operands[2])
    } else if let (Op::Fma, &[left, right, addend]) = (request.op, &operands[..]) {
        fused_to_odd(x, left, right, addend)
    } else {
        x.apply(request.op, Type::F32, &operands, request.flags)
    };
    rounded_to(x, result, request.ty, request.flags)
}

/// Arithmetic on `bfloat`s, where there are instructions for pairs of them. Those always round to the nearest.
pub(super) fn compute_in_pairs(x: &mut Expander, request: Request) -> Value {
    const PAIR: Type = Type::BF16.vector(2);
    let (count, mut lanes) = (request.ty.lanes(), Values::new());
    if x.minds_rounding {
        return x.follow(Rule::EachLane(promote), request);
    } else if count.is_multiple_of(2) {
        return x.emit_with(request.op, request.ty, request.operands, request.flags);
    }
    for first in (0..count).step_by(2) {
        let pair_of = |&operand: &Value| {
            let numbers = [first, (first + 1).min(count - 1)].map(|lane| x.lane(operand, lane));
            x.emit(Op::Build, PAIR, &numbers)
        };
        let operands: Values = request.operands.iter().map(pair_of).collect();
        let pair = x.emit_with(request.op, PAIR, &operands, request.flags);
        lanes.extend((0..2.min(count - first)).map(|lane| x.extract(pair, lane)));
    }
    x.with_lanes(request.ty, &lanes)
}

/// Knuth's two-sum finds what the addition has lost, and so on which side of the nearest `float` the exact sum lies.
fn sum_to_odd(x: &mut Expander, left: Value, right: Value) -> Value {
    let sum = x.binary(Op::FAdd, left, right);
    let from_right = x.binary(Op::FSub, sum, left);
    let from_left = x.binary(Op::FSub, sum, from_right);
    let [left, right] = [(left, from_left), (right, from_right)].map(|(whole, kept)| x.binary(Op::FSub, whole, kept));
    let (lost, zero) = (x.binary(Op::FAdd, left, right), x.constant(Type::F32, 0));
    let inexact = x.compare_floats(FloatPredicate::GREATER | FloatPredicate::LESS, lost, zero);
    to_odd(x, sum, lost, inexact)
}

/// A product of `bfloat`s can leave the range of `float`, so it is never made alone. Taking the sum from either term
/// and adding the other gives zero or the sign of what was lost, and for the greater term it is exact.
fn fused_to_odd(x: &mut Expander, left: Value, right: Value, addend: Value) -> Value {
    const FINITE_AND_NOT_ZERO: u16 = 0b11 << 3 | 0b11 << 7;
    let sum = x.fma(left, right, addend);
    let (negated, addend_less_sum) = (x.unary(Op::FNeg, sum), x.binary(Op::FSub, addend, sum));
    let product_less_sum = x.fma(left, right, negated);
    let sides = [x.binary(Op::FAdd, product_less_sum, addend), x.fma(left, right, addend_less_sum)];
    let lost = x.binary(Op::FAdd, sides[0], sides[1]);
    let inexact = x.convert(Op::IsClass(FINITE_AND_NOT_ZERO), Type::I1, lost);
    to_odd(x, sum, lost, inexact)
}

/// Rounds to odd what is `sum` and a little more with the sign of `lost`.
fn to_odd(x: &mut Expander, sum: Value, lost: Value, inexact: Value) -> Value {
    let [bits, lost] = [sum, lost].map(|number| x.bitcast(Type::I32, number));
    let signs = x.binary(Op::Xor, bits, lost);
    let went_up = x.shift(Op::LShr, signs, 31);
    let toward_zero = x.binary(Op::Sub, bits, went_up);
    let odd = x.binary_with_constant(Op::Or, toward_zero, 1);
    let bits = x.select(inexact, odd, bits);
    x.bitcast(Type::F32, bits)
}

/// Classifies a `float` that has been given the same class.
pub(super) fn classify(x: &mut Expander, request: Request) -> Value {
    let mut operands = Values::from_slice(request.operands);
    operands[0] = float_of_same_class(x, operands[0]);
    x.apply(request.op, Type::I1, &operands, Flags::empty())
}

fn float_of_same_class(x: &mut Expander, number: Value) -> Value {
    if x.ty(number) == Type::BF16 {
        return at_least_float(x, number);
    }
    // Move the fields to their places. The exponent's three new upper bits are set only if all the others are.
    const EXPONENT: u128 = 0x1f << 23;
    let bits = x.bitcast(Type::I16, number);
    let bits = x.convert(Op::SExt, Type::I32, bits);
    let moved = x.shift(Op::Shl, bits, 13);
    let finite = x.binary_with_constant(Op::And, moved, !(7 << 28));
    let (exponent, special) =
        (x.binary_with_constant(Op::And, moved, EXPONENT), x.binary_with_constant(Op::Or, moved, 7 << 28));
    let is_special = x.compare_with(IntPredicate::Eq, exponent, EXPONENT);
    let bits = x.select(is_special, special, finite);
    x.bitcast(Type::F32, bits)
}

pub(super) fn extend(x: &mut Expander, request: Request) -> Value {
    let number = at_least_float(x, request.operands[0]);
    if request.ty == Type::F32 { number } else { x.convert(Op::FpExt, request.ty, number) }
}

pub(super) fn truncate(x: &mut Expander, request: Request) -> Value {
    let number = request.operands[0];
    let single = match (x.ty(number), request.ty) {
        (Type::F32, _) => number,
        _ if request.flags.contains(Flags::APPROXIMATE) => x.convert(Op::FpTrunc, Type::F32, number),
        (_, Type::F16) => upper_word_to_odd(x, number),
        _ => to_odd_float(x, number),
    };
    if request.ty == Type::F16 {
        x.convert(Op::FpTrunc, Type::F16, single)
    } else {
        to_bfloat(x, single, request.flags)
    }
}

/// From `float` to `bfloat`, where one instruction does that for two lanes.
pub(super) fn truncate_in_pairs(x: &mut Expander, request: Request) -> Value {
    let (count, mut lanes) = (request.ty.lanes(), Values::new());
    for first in (0..count).step_by(2) {
        let numbers = [first, (first + 1).min(count - 1)].map(|lane| x.lane(request.operands[0], lane));
        let bits = x.intrinsic(Intrinsic::CvtPkBf16, Type::I32, &numbers);
        let pair = x.bitcast(Type::BF16.vector(2), bits);
        lanes.extend((0..2.min(count - first)).map(|lane| x.extract(pair, lane)));
    }
    x.with_lanes(request.ty, &lanes)
}

/// A `double` rounded to odd at the 21 digits of its upper word. Within the range of `half`, a `float` holds those.
fn upper_word_to_odd(x: &mut Expander, number: Value) -> Value {
    let [low, high] = x.halves(number);
    let lost = x.binary_with_constant(Op::UMin, low, 1);
    let (zero, high) = (x.int(0), x.binary(Op::Or, high, lost));
    let bits = x.pair(zero, high);
    let odd = x.bitcast(Type::F64, bits);
    x.convert(Op::FpTrunc, Type::F32, odd)
}

/// A `double` rounded to odd as a `float`, denormal ones included.
fn to_odd_float(x: &mut Expander, number: Value) -> Value {
    let nearest = x.convert(Op::FpTrunc, Type::F32, number);
    let back = x.convert(Op::FpExt, Type::F64, nearest);
    let [rounded, exact] = [back, number].map(|value| x.unary(Op::FAbs, value));
    let [went_up, inexact] =
        [FloatPredicate::GREATER, FloatPredicate::GREATER | FloatPredicate::LESS].map(|predicate| {
            let holds = x.compare_floats(predicate, rounded, exact);
            x.resize(holds, Type::I32, false)
        });
    let bits = x.bitcast(Type::I32, nearest);
    let toward_zero = x.binary(Op::Sub, bits, went_up);
    let odd = x.binary(Op::Or, toward_zero, inexact);
    x.bitcast(Type::F32, odd)
}

/// Adding just under half a unit, and one more if the last kept bit is set, carries exactly when it should round up.
fn to_bfloat(x: &mut Expander, number: Value, flags: Flags) -> Value {
    const QUIET_NAN: i32 = 0x7fff_0000;
    let bits = x.bitcast(Type::I32, number);
    let kept = x.shift(Op::LShr, bits, 16);
    let is_odd = x.binary_with_constant(Op::And, kept, 1);
    let rounded = x.binary(Op::Add, bits, is_odd);
    let mut rounded = x.binary_with_constant(Op::Add, rounded, 0x7fff);
    if !flags.contains(Flags::NO_NANS) {
        let (is_nan, nan) = (x.compare_floats(FloatPredicate::UNORDERED, number, number), x.int(QUIET_NAN));
        rounded = x.select(is_nan, nan, rounded);
    }
    let upper = x.shift(Op::LShr, rounded, 16);
    let upper = x.convert(Op::Trunc, Type::I16, upper);
    x.bitcast(Type::BF16, upper)
}
