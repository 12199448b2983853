//! Correctly rounded `float` quotients and roots on the TeraScale chips that have no fused multiply-add.
//!
//! The digits of the estimate become an integer. Its residual is small, so the low 32 bits of the products give it exactly.
//! These chips have no denormals, and no normal quotient or root lies on a midpoint.

use super::{Expander, elementary, two_to};
use wavelift_ir::{IntPredicate, Intrinsic, Op, Type, Value};

const DIGITS: i32 = 24;
const POSITIVE_NORMAL: u16 = 1 << 8;
const NORMAL: u16 = 1 << 3 | POSITIVE_NORMAL;

pub(super) fn divide(x: &mut Expander, numerator: Value, divisor: Value) -> Value {
    let [(above, up), (below, down)] = [numerator, divisor].map(|value| elementary::take_apart(x, value));
    let reciprocal = x.hardware(Intrinsic::Rcp, below);
    let estimate = x.binary(Op::FMul, above, reciprocal);
    let [above, below] = [above, below].map(|fraction| digits(x, fraction));
    // A quotient of one or more is halved, so that it has 24 digits too.
    let is_large = x.compare(IntPredicate::UGe, above, below);
    let (fraction, halvings) = (x.scale_where(is_large, estimate, -1), x.resize(is_large, Type::I32, false));
    let (quotient, all) = (digits(x, fraction), x.int(DIGITS));
    let places = x.binary(Op::Sub, all, halvings);
    let wanted = x.binary(Op::Shl, above, places);

    // The estimate may be a few units off, and this leaves it less than one.
    let rest = residual(x, wanted, quotient, below);
    let (rest, reciprocal) = (x.convert(Op::SiToFp, Type::F32, rest), x.unary(Op::FAbs, reciprocal));
    let units = x.binary(Op::FMul, rest, reciprocal);
    let units = x.with_float(Op::FMul, units, two_to(-DIGITS));
    let units = x.unary(Op::RoundEven, units);
    let units = x.convert(Op::FpToSi, Type::I32, units);
    let quotient = x.binary(Op::Add, quotient, units);

    let rest = residual(x, wanted, quotient, below);
    let twice = x.shift(Op::Shl, rest, 1);
    let quotient = nearest(x, quotient, twice, below);
    let exponent = x.binary(Op::Sub, up, down);
    let exponent = x.binary(Op::Sub, exponent, places);
    let magnitude = x.binary(Op::Ldexp, quotient, exponent);
    // Zeros, infinities and NaNs are their own fractions, and for them the estimate is right.
    let (signed, is_ordinary) =
        (x.binary(Op::CopySign, magnitude, estimate), x.convert(Op::IsClass(NORMAL), Type::I1, estimate));
    x.select(is_ordinary, signed, estimate)
}

pub(super) fn square_root(x: &mut Expander, square: Value) -> Value {
    let (fraction, exponent) = elementary::take_apart(x, square);
    // An odd exponent is raised to the next even one.
    let halvings = x.binary_with_constant(Op::And, exponent, 1);
    let is_odd = x.compare_with(IntPredicate::Ne, halvings, 0);
    let (even, all) = (x.scale_where(is_odd, fraction, -1), x.int(DIGITS));
    let estimate = x.hardware(Intrinsic::Sqrt, even);
    let root = digits(x, estimate);
    let root = x.binary_with_constant(Op::UMin, root, 1 << DIGITS);
    let (whole, places) = (digits(x, fraction), x.binary(Op::Sub, all, halvings));
    let wanted = x.binary(Op::Shl, whole, places);
    let rest = residual(x, wanted, root, root);
    let root = nearest(x, root, rest, root);
    let exponent = x.binary(Op::Add, exponent, halvings);
    let exponent = x.shift(Op::AShr, exponent, 1);
    let exponent = x.binary(Op::Sub, exponent, all);
    let (root, is_ordinary) =
        (x.binary(Op::Ldexp, root, exponent), x.convert(Op::IsClass(POSITIVE_NORMAL), Type::I1, estimate));
    x.select(is_ordinary, root, estimate)
}

/// Those of a fraction's magnitude, as an integer.
fn digits(x: &mut Expander, fraction: Value) -> Value {
    let magnitude = x.unary(Op::FAbs, fraction);
    let whole = x.with_float(Op::FMul, magnitude, two_to(DIGITS));
    x.convert(Op::FpToUi, Type::I32, whole)
}

fn residual(x: &mut Expander, wanted: Value, left: Value, right: Value) -> Value {
    let product = x.binary(Op::Mul, left, right);
    x.binary(Op::Sub, wanted, product)
}

/// As a float, `digits` with one more if `rest` is above `bound`, and one less if it is that far below zero.
fn nearest(x: &mut Expander, digits: Value, rest: Value, bound: Value) -> Value {
    let least = x.negate(bound);
    let steps = [(IntPredicate::SGt, bound, Op::Add), (IntPredicate::SLe, least, Op::Sub)];
    let rounded = steps.into_iter().fold(digits, |digits, (side, limit, step)| {
        let is_beyond = x.compare(side, rest, limit);
        let unit = x.resize(is_beyond, Type::I32, false);
        x.binary(step, digits, unit)
    });
    x.convert(Op::UiToFp, Type::F32, rounded)
}
