//! Division by a constant, as multiplication by a fixed-point reciprocal.
//!
//! Let `m` be `2^s / d` rounded up, so that `m * d = 2^s + e`. Then `n * m / 2^s` exceeds `n / d` by
//! `n * e / (d * 2^s)`, which cannot reach the next whole number while `n * e < 2^s`.

use super::Expander;
use super::divide_integers::Term;
use wavelift_ir::{IntPredicate, Op, Type, Value};

/// The multiplier and the least shift from `least_shift` on that serve every numerator up to `largest`.
fn reciprocal(divisor: u128, largest: u128, least_shift: u32) -> Option<(u128, u32)> {
    (least_shift..128).find_map(|shift| {
        let multiplier = (1 << shift) / divisor + 1;
        ((multiplier * divisor - (1 << shift)) * largest < 1 << shift).then_some((multiplier, shift))
    })
}

/// The quotient, unless the constant is of no help.
pub(super) fn unsigned(x: &mut Expander, numerator: Term, divisor: u128, exact: bool) -> Option<Value> {
    let (ty, value) = (x.ty(numerator.value), numerator.value);
    let (width, largest) = (ty.bits(), Type::int(numerator.bits.max(1)).mask());
    let twos = divisor.trailing_zeros();
    if divisor == 0 {
        return Some(x.undefined(ty));
    }
    if exact || divisor.is_power_of_two() {
        let odd_part = x.shift(Op::LShr, value, twos);
        return Some(undo_multiplication(x, odd_part, divisor >> twos));
    }
    if divisor > largest / 2 {
        let fits = x.compare_with(IntPredicate::UGe, value, divisor);
        return Some(x.resize(fits, ty, false));
    }
    if width > 64 {
        return None;
    }
    // A product that fits the word spares the slow multiplication for an upper half.
    if let Some((multiplier, shift)) = reciprocal(divisor, largest, 0)
        && multiplier.checked_mul(largest).is_some_and(|product| product <= ty.mask())
    {
        let product = x.binary_with_constant(Op::Mul, value, multiplier);
        return Some(x.shift(Op::LShr, product, shift));
    }
    let (multiplier, shift) = reciprocal(divisor, largest, width)?;
    if multiplier > ty.mask() && twos > 0 {
        let odd_part = Term { value: x.shift(Op::LShr, value, twos), bits: numerator.bits - twos };
        return unsigned(x, odd_part, divisor >> twos, false);
    }
    let high = x.binary_with_constant(Op::UMulHigh, value, multiplier);
    if multiplier <= ty.mask() {
        return Some(x.shift(Op::LShr, high, shift - width));
    }
    // The multiplier's top bit, which did not fit, adds the numerator once more. Their mean cannot overflow.
    let gap = x.binary(Op::Sub, value, high);
    let half_gap = x.shift(Op::LShr, gap, 1);
    let mean = x.binary(Op::Add, high, half_gap);
    Some(x.shift(Op::LShr, mean, shift - width - 1))
}

pub(super) fn signed(x: &mut Expander, numerator: Term, divisor: i128, exact: bool) -> Option<Value> {
    let (ty, value, magnitude) = (x.ty(numerator.value), numerator.value, divisor.unsigned_abs());
    let (width, twos) = (ty.bits(), magnitude.trailing_zeros());
    let quotient = if divisor == 0 {
        x.undefined(ty)
    } else if exact || magnitude == 1 {
        let odd_part = x.shift(Op::AShr, value, twos);
        undo_multiplication(x, odd_part, magnitude >> twos)
    } else if magnitude.is_power_of_two() {
        // A shift rounds down, so a negative numerator is first raised by all but one of the divisor.
        let sign = if twos == 1 { value } else { x.sign_mask(value) };
        let bias = x.shift(Op::LShr, sign, width - twos);
        let raised = x.binary(Op::Add, value, bias);
        x.shift(Op::AShr, raised, twos)
    } else if width <= 64 {
        let rounded_down = floor_of_product(x, numerator, magnitude)?;
        let is_negative = x.shift(Op::LShr, value, width - 1);
        x.binary(Op::Add, rounded_down, is_negative)
    } else {
        return None;
    };
    Some(if divisor < 0 { x.negate(quotient) } else { quotient })
}

/// The quotient of a numerator that is not negative, and one less than that of one that is.
fn floor_of_product(x: &mut Expander, numerator: Term, divisor: u128) -> Option<Value> {
    let (ty, value, largest) = (x.ty(numerator.value), numerator.value, 1 << (numerator.bits - 1));
    let (width, signed_max) = (ty.bits(), ty.mask() >> 1);
    let (multiplier, shift) = reciprocal(divisor, largest, 0)?;
    if multiplier * largest <= signed_max && shift < width {
        let product = x.binary_with_constant(Op::Mul, value, multiplier);
        return Some(x.shift(Op::AShr, product, shift));
    }
    let (multiplier, shift) = reciprocal(divisor, largest, width)?;
    let high = x.binary_with_constant(Op::SMulHigh, value, multiplier);
    // A multiplier with its top bit set counted as 2^width too little.
    let high = if multiplier > signed_max { x.binary(Op::Add, high, value) } else { high };
    Some(x.shift(Op::AShr, high, shift - width))
}

/// Divides a multiple of `odd` by it. Each step of Newton's method doubles the right bits of its inverse.
fn undo_multiplication(x: &mut Expander, value: Value, odd: u128) -> Value {
    let inverse = (0..6).fold(odd, |inverse, _| inverse.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(inverse))));
    x.binary_with_constant(Op::Mul, value, inverse)
}
