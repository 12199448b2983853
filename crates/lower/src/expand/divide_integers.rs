//! Integer division. There is no instruction for it, but there is a float reciprocal that errs by at most one unit in
//! the last place. Below, `u` is 2^-24: the relative error of one rounding to `float`, and half that of the reciprocal.

use super::{Expander, Request, divide_by_constant, two_to, word_holding};
use wavelift_ir::{Flags, IntPredicate, Intrinsic, Op, Type, Value};

/// With numerators of so many bits, one float multiplication gives the quotient.
const SMALL_BITS: u32 = 21;

/// An operand, and how many of its low bits tell its value.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub value: Value,
    pub bits: u32,
}

/// What is asked of a division.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Quotient,
    Remainder,
}

pub(super) fn divide(x: &mut Expander, request: Request) -> Value {
    let part = if matches!(request.op, Op::UDiv | Op::SDiv) { Part::Quotient } else { Part::Remainder };
    let operands = [request.operands[0], request.operands[1]];
    let is_positive = |value| x.ty(value).bits() <= 64 && x.bits_of(value).is_non_negative();
    let signed = matches!(request.op, Op::SDiv | Op::SRem) && !operands.into_iter().all(is_positive);
    let bits = operands.map(|value| x.significant_bits(value, signed));
    // The most negative number, divided by -1, needs one more bit.
    let word = word_holding((bits[0] + u32::from(signed)).max(bits[1]).min(request.ty.bits()));
    let [numerator, divisor] = [0, 1].map(|at| Term { value: x.resize(operands[at], word, signed), bits: bits[at] });

    let exact = request.flags.contains(Flags::EXACT);
    let by_constant = x.body.constant_bits(divisor.value).and_then(|divisor| match signed {
        true => divide_by_constant::signed(x, numerator, word.signed(divisor), exact),
        false => divide_by_constant::unsigned(x, numerator, divisor, exact),
    });
    let result = match (by_constant, part) {
        (Some(quotient), Part::Quotient) => quotient,
        (Some(quotient), Part::Remainder) => {
            let flags = if signed { Flags::empty() } else { Flags::NO_UNSIGNED_WRAP };
            let product = x.binary(Op::Mul, quotient, divisor.value);
            x.emit_with(Op::Sub, word, &[numerator.value, product], flags)
        }
        _ if word == Type::I32 && numerator.bits <= SMALL_BITS => {
            small(x, numerator.value, divisor.value, signed, part)
        }
        _ if signed => by_magnitudes(x, numerator, divisor, part),
        _ => unsigned(x, numerator, divisor.value, part),
    };
    x.resize(result, request.ty, signed)
}

/// Moved half a unit away from zero, the numerator lies at least 1/2 from every multiple of the divisor. The product
/// with the reciprocal errs by 3u, which is too little to cross one.
fn small(x: &mut Expander, numerator: Value, divisor: Value, signed: bool, part: Part) -> Value {
    let (to_float, to_integer, multiply) = match signed {
        true => (Op::SiToFp, Op::FpToSi, Intrinsic::MulI24),
        false => (Op::UiToFp, Op::FpToUi, Intrinsic::MulU24),
    };
    let [above, below] = [numerator, divisor].map(|value| x.convert(to_float, Type::F32, value));
    let half = x.float(Type::F32, 0.5);
    let half = if signed { x.binary(Op::CopySign, half, above) } else { half };
    let (above, reciprocal) = (x.binary(Op::FAdd, above, half), x.hardware(Intrinsic::RcpForIntegers, below));
    let estimate = x.binary(Op::FMul, above, reciprocal);
    let quotient = x.convert(to_integer, Type::I32, estimate);
    if part == Part::Quotient {
        return quotient;
    }
    // A divisor of more than 24 bits meets a quotient of zero.
    let multiply = if x.target.is_terascale() { Op::Mul } else { Op::Intrinsic(multiply) };
    let product = x.binary(multiply, quotient, divisor);
    x.binary(Op::Sub, numerator, product)
}

fn by_magnitudes(x: &mut Expander, numerator: Term, divisor: Term, part: Part) -> Value {
    let (word, narrowest) = (x.ty(numerator.value), word_holding(numerator.bits.max(divisor.bits)));
    let [above, below] = [numerator, divisor].map(|term| x.resize(term.value, narrowest, true));
    let magnitudes = [above, below].map(|value| x.unary(Op::Abs, value));
    let result = unsigned(x, Term { value: magnitudes[0], ..numerator }, magnitudes[1], part);
    let result = x.resize(result, word, false);
    let decider = if part == Part::Quotient { x.binary(Op::Xor, above, below) } else { above };
    let sign = x.sign_mask(decider);
    x.negate_where(result, sign)
}

fn unsigned(x: &mut Expander, numerator: Term, divisor: Value, part: Part) -> Value {
    let ([mut quotient, mut remainder], shortfall) = match x.ty(divisor) {
        Type::I32 => (by_fixed_point_reciprocal(x, numerator.value, divisor), 2),
        Type::I64 => (by_float_digits(x, numerator, divisor), 1),
        _ => (bit_by_bit(x, numerator.value, divisor), 0),
    };
    for round in 1..=shortfall {
        if part == Part::Quotient {
            let fits_again = x.compare(IntPredicate::UGe, remainder, divisor);
            let carry = x.resize(fits_again, x.ty(divisor), false);
            quotient = x.binary(Op::Add, quotient, carry);
        }
        if part == Part::Remainder || round < shortfall {
            // If the divisor does not fit, the difference wraps to above the remainder.
            let less = x.binary(Op::Sub, remainder, divisor);
            remainder = x.binary(Op::UMin, remainder, less);
        }
    }
    if part == Part::Quotient { quotient } else { remainder }
}

/// The reciprocal of a float times `scale`, lowered by `margin` times u so that it is certain to be too small.
fn low_reciprocal(x: &mut Expander, divisor: Value, scale: f64, margin: f64) -> Value {
    let reciprocal = x.hardware(Intrinsic::RcpForIntegers, divisor);
    x.with_float(Op::FMul, reciprocal, scale * (1.0 - margin * two_to(-24)))
}

/// One step of Newton's method brings 2^32 / divisor to within 2 from below, so the quotient is short by at most 2.
/// Half of the work depends on the divisor alone.
fn by_fixed_point_reciprocal(x: &mut Expander, numerator: Value, divisor: Value) -> [Value; 2] {
    let below = x.convert(Op::UiToFp, Type::F32, divisor);
    let estimate = low_reciprocal(x, below, two_to(32), 4.0);
    let estimate = x.convert(Op::FpToUiSat, Type::I32, estimate);
    let negated = x.negate(divisor);
    let error = x.binary(Op::Mul, negated, estimate);
    let correction = x.binary(Op::UMulHigh, estimate, error);
    let reciprocal = x.binary(Op::Add, estimate, correction);
    let quotient = x.binary(Op::UMulHigh, numerator, reciprocal);
    let product = x.binary(Op::Mul, quotient, divisor);
    [quotient, x.binary(Op::Sub, numerator, product)]
}

/// Long division whose digits are float estimates. Each errs by 8u and is lowered by 10u, so it is never too large,
/// and leaves less than 2^-19.8 of the quotient for the next. In the end the quotient is short by at most 1.
fn by_float_digits(x: &mut Expander, numerator: Term, divisor: Value) -> [Value; 2] {
    /// For each digit, its place, and the width of a numerator that can do without it.
    const DIGITS: [(u32, u32); 4] = [(32, 44), (13, 32), (0, 0), (0, 0)];
    let below = roughly_as_float(x, divisor);
    let (mut quotient, mut remainder) = (x.constant(Type::I64, 0), numerator.value);
    for (place, _) in DIGITS.into_iter().filter(|&(_, spared)| numerator.bits > spared) {
        let (above, reciprocal) =
            (roughly_as_float(x, remainder), low_reciprocal(x, below, two_to(-(place as i32)), 10.0));
        let estimate = x.binary(Op::FMul, above, reciprocal);
        let digit = x.convert(Op::FpToUiSat, Type::I32, estimate);
        let digit = x.convert(Op::ZExt, Type::I64, digit);
        let product = x.binary(Op::Mul, digit, divisor);
        let [digit, product] = [digit, product].map(|value| x.shift(Op::Shl, value, place));
        (quotient, remainder) = (x.binary(Op::Add, quotient, digit), x.binary(Op::Sub, remainder, product));
    }
    [quotient, remainder]
}

/// An `i64` as a `float`, to within 2u.
fn roughly_as_float(x: &mut Expander, value: Value) -> Value {
    let [low, high] = x.halves(value).map(|half| x.convert(Op::UiToFp, Type::F32, half));
    let weight = x.float(Type::F32, two_to(32));
    x.apply(Op::FMulAdd, Type::F32, &[high, weight, low], Flags::empty())
}

/// A loop with one trip for each bit that the quotient can have.
fn bit_by_bit(x: &mut Expander, numerator: Value, divisor: Value) -> [Value; 2] {
    let ty = x.ty(divisor);
    let [above, below] = [numerator, divisor].map(|value| {
        let zeros = x.unary(Op::CountLeadingZeros, value);
        x.resize(zeros, Type::I32, false)
    });
    let places = x.binary(Op::USubSat, below, above);
    let amount = x.resize(places, ty, false);
    let start = [x.constant(ty, 0), numerator, x.binary(Op::Shl, divisor, amount), places];
    let [quotient, remainder, ..] = x.repeat(start, |x, [quotient, remainder, divisor, places]| {
        let fits = x.compare(IntPredicate::UGe, remainder, divisor);
        let (moved, bit) = (x.shift(Op::Shl, quotient, 1), x.resize(fits, ty, false));
        let less = x.binary(Op::Sub, remainder, divisor);
        let next = [
            x.binary(Op::Or, moved, bit),
            x.select(fits, less, remainder),
            x.shift(Op::LShr, divisor, 1),
            x.binary_with_constant(Op::Sub, places, 1),
        ];
        (next, x.compare_with(IntPredicate::Ne, places, 0))
    });
    [quotient, remainder]
}
