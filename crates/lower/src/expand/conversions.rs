//! Conversions between floats and integers of any width, from those between `i32` and `float` or `double`.

use super::{Expander, Request, narrow_floats, two_to, word_holding};
use wavelift_ir::{Flags, FloatPredicate, IntPredicate, Op, Type, Value};
use wavelift_isa::Feature;

pub(super) fn from_integer(x: &mut Expander, request: Request) -> Value {
    let (ty, integer) = (request.ty, request.operands[0]);
    let signed = request.op == Op::SiToFp;
    if x.ty(integer) == Type::I1 {
        return x.select_floats(integer, ty, if signed { -1.0 } else { 1.0 }, 0.0);
    }
    let (integer, signed) = match (x.body[integer].op, x.body.operands(integer)) {
        (Op::ZExt, &[narrow]) => (narrow, false),
        (Op::SExt, &[narrow]) if signed => (narrow, true),
        _ => (integer, signed),
    };
    // What one conversion can take without a harmful rounding. A `half` overflows long before a `float` rounds.
    let (float, digits) = match ty {
        Type::F64 => (ty, 64),
        Type::BF16 => (Type::F32, 24),
        _ => (Type::F32, 32),
    };
    let width = x.ty(integer).bits();
    let integer = x.resize(integer, word_holding(width), signed);
    let number = if width <= digits {
        from_words(x, integer, float, signed)
    } else if signed {
        let magnitude = x.unary(Op::Abs, integer);
        let (number, sign) = (from_leading_digits(x, magnitude, float, digits), x.sign_mask(integer));
        let sign = x.resize(sign, Type::int(float.bits()), true);
        let sign = x.bitcast(float, sign);
        x.binary(Op::CopySign, number, sign)
    } else {
        from_leading_digits(x, integer, float, digits)
    };
    narrow_floats::rounded_to(x, number, ty, Flags::NO_NANS)
}

/// An `i32` as any native float, or an `i64` as a `double`, in which both halves are exact.
fn from_words(x: &mut Expander, integer: Value, ty: Type, signed: bool) -> Value {
    let op = if signed { Op::SiToFp } else { Op::UiToFp };
    if x.ty(integer) == Type::I32 {
        return x.convert(op, ty, integer);
    }
    let [low, high] = x.halves(integer);
    let (low, high, weight) = (x.convert(Op::UiToFp, ty, low), x.convert(op, ty, high), x.float(ty, two_to(32)));
    x.fma(high, weight, low)
}

/// Converts the leading `digits` of an unsigned integer, rounded to odd, and scales the result.
fn from_leading_digits(x: &mut Expander, integer: Value, ty: Type, digits: u32) -> Value {
    let word = x.ty(integer);
    let dropped = word.bits() - digits;
    let zeros = if word == Type::I64 && digits == 32 {
        let high = x.halves(integer)[1];
        x.unary(Op::CountLeadingZeros, high)
    } else {
        let zeros = x.unary(Op::CountLeadingZeros, integer);
        let zeros = x.resize(zeros, Type::I32, false);
        x.binary_with_constant(Op::UMin, zeros, dropped.into())
    };
    let amount = x.resize(zeros, word.shift_amount(), false);
    let normalised = x.binary(Op::Shl, integer, amount);
    let leading = x.shift(Op::LShr, normalised, dropped);
    let leading = x.resize(leading, word_holding(digits), false);
    let rest = x.resize(normalised, Type::int(dropped), false);
    let lost = match dropped {
        32 => x.binary_with_constant(Op::UMin, rest, 1),
        _ => x.compare_with(IntPredicate::Ne, rest, 0),
    };
    let lost = x.resize(lost, word_holding(digits), false);
    let odd = x.binary(Op::Or, leading, lost);
    let (number, dropped) = (from_words(x, odd, ty, false), x.int(dropped as i32));
    let exponent = x.binary(Op::Sub, dropped, zeros);
    x.binary(Op::Ldexp, number, exponent)
}

pub(super) fn to_integer(x: &mut Expander, request: Request) -> Value {
    let (ty, signed) = (request.ty, matches!(request.op, Op::FpToSi | Op::FpToSiSat));
    let saturates = matches!(request.op, Op::FpToUiSat | Op::FpToSiSat);
    let is_small = x.ty(request.operands[0]) == Type::F16 && !saturates;
    let number = narrow_floats::at_least_float(x, request.operands[0]);
    let most = if signed { ty.mask() >> 1 } else { ty.mask() };
    // Nothing here rests on what R600 to Cayman make of a number that is out of range.
    let is_trusted = !(saturates && x.target.is_terascale());
    if is_trusted && ty.bits() <= 32 || is_small {
        // A negative number is poison as an unsigned byte, but quantisers count on LLVM's result, which wraps.
        let wraps = !saturates && ty.bits() < 16 && x.target.has(Feature::Insts16Bit);
        let mut integer = x.convert(if signed || wraps { Op::FpToSi } else { Op::FpToUi }, Type::I32, number);
        if saturates && ty != Type::I32 {
            integer = x.binary_with_constant(if signed { Op::SMin } else { Op::UMin }, integer, most);
            integer = if signed { x.binary_with_constant(Op::SMax, integer, !most) } else { integer };
        }
        return x.resize(integer, ty, signed);
    }
    let number = if is_trusted {
        number
    } else {
        let is_nan = x.compare_floats(FloatPredicate::UNORDERED, number, number);
        x.override_with(is_nan, 0.0, number)
    };
    let integer = match ty.bits() {
        ..=32 => x.convert(if signed { Op::FpToSi } else { Op::FpToUi }, Type::I32, number),
        bits => to_words(x, number, word_holding(bits), signed),
    };
    let integer = x.resize(integer, ty, signed);
    if !saturates {
        return integer;
    }
    // A NaN has become zero in every word already.
    let beyond = two_to((ty.bits() - u32::from(signed)) as i32);
    let (least, least_number) = if signed { (!most, -beyond) } else { (0, 0.0) };
    let limits = [(FloatPredicate::GREATER, beyond, most), (FloatPredicate::LESS, least_number, least)];
    limits.into_iter().fold(integer, |integer, (side, bound, limit)| {
        let (reached, limit) =
            (x.compare_with_float(side | FloatPredicate::EQUAL, number, bound), x.constant(ty, limit));
        x.select(reached, limit, integer)
    })
}

/// Takes 32 bits at a time from the top. What is left has no more digits than before, so it is exact.
fn to_words(x: &mut Expander, number: Value, ty: Type, signed: bool) -> Value {
    let (float, count) = (x.ty(number), ty.bits() / 32);
    let mut rest = if signed { x.unary(Op::FAbs, number) } else { number };
    let mut words = vec![rest; count as usize];
    for place in (1..count).rev() {
        let scaled = x.with_float(Op::FMul, rest, two_to(-32 * place as i32));
        let (word, weight) = (x.apply_unary(Op::FTrunc, scaled), x.float(float, -two_to(32 * place as i32)));
        words[place as usize] = x.convert(Op::FpToUi, Type::I32, word);
        rest = x.fma(word, weight, rest);
    }
    words[0] = x.convert(Op::FpToUi, Type::I32, rest);
    let words = x.emit(Op::Build, Type::dwords(count), &words);
    let magnitude = x.bitcast(ty, words);
    if !signed {
        return magnitude;
    }
    let top = if float == Type::F64 { x.halves(number)[1] } else { x.bitcast(Type::I32, number) };
    let sign = x.sign_mask(top);
    x.negate_where(magnitude, sign)
}
