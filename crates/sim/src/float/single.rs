//! Narrow floats to and from the host's `f32`, without a branch, for whole rows at a time.
//!
//! Denormals are kept, and rounding is to nearest. The bits are those that [`Float`](super::Float) gives.

use super::{Format, Specials, power_of_two};
use crate::simd::SureIf;

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0x7f80_0000;
const FRACTION_BITS: u32 = 23;

/// Reads a format of at most 32 bits. A NaN stays a NaN, but not the same one.
#[derive(Clone, Copy)]
pub struct Widening {
    unused_bits: u32,
    missing_exponent_bits: u32,
    /// The sign, exponent and fraction, once they are in place.
    fields: u32,
    /// What the difference between the two biases amounts to.
    factor: f32,
    /// The bits that tell an infinity or a NaN, what they must be, and what to set in the `f32` then.
    special: [u32; 3],
}

impl Widening {
    #[inline]
    pub fn new(format: Format) -> Self {
        let (unused_bits, nan) = (32 - format.bits(), f32::NAN.to_bits());
        let missing_exponent_bits = 9 + format.fraction_bits() - format.bits();
        let in_place = |bits: u64| (bits as u32) << unused_bits >> missing_exponent_bits;
        let magnitude = in_place(format.sign() - 1);
        Self {
            unused_bits,
            missing_exponent_bits,
            fields: SIGN | magnitude,
            factor: power_of_two(Format::F32.bias() - format.bias()) as f32,
            special: match format.specials {
                Specials::Ieee => [in_place(format.infinity()), in_place(format.infinity()), EXPONENT],
                Specials::LargestIsNan => [magnitude, magnitude, nan],
                Specials::NegativeZeroIsNan => [u32::MAX, SIGN, nan],
                Specials::None => [0; 3],
            },
        }
    }

    /// Makes it read from bit `start` on, and apply `abs` and `neg`. The format must have a negative zero.
    pub fn modified(self, start: u32, abs: bool, neg: bool) -> Self {
        let (fields, factor) = (self.fields & !(u32::from(abs) << 31), if neg { -self.factor } else { self.factor });
        Self { unused_bits: self.unused_bits - start, fields, factor, ..self }
    }

    /// The value of the low bits of `bits`.
    #[inline(always)]
    pub fn apply(self, bits: u32) -> f32 {
        let fields = ((bits << self.unused_bits) as i32 >> self.missing_exponent_bits) as u32 & self.fields;
        let (value, [tested, pattern, mark]) = (f32::from_bits(fields) * self.factor, self.special);
        f32::from_bits(value.to_bits() | if fields & tested == pattern { mark } else { 0 })
    }
}

/// Rounds to a format of at most 32 bits.
#[derive(Clone, Copy)]
pub struct Narrowing {
    dropped_bits: u32,
    unused_bits: u32,
    /// Adding this changes the bias, and carries into the last place from above a tie.
    offset: u32,
    smallest_normal: f32,
    largest: f32,
    /// A number whose last place is that of the format's denormals.
    denormal_grid: f32,
    overflow: u32,
    least_with_sign: u32,
    /// Magnitudes beyond this are left in doubt.
    trusted: f32,
}

impl Narrowing {
    /// If overflow may `saturate`, that is left to the exact arithmetic.
    #[inline]
    pub fn new(format: Format, saturate: bool) -> Self {
        let dropped_bits = FRACTION_BITS - format.fraction_bits();
        let rebias = ((Format::F32.bias() - format.bias()) as u32) << FRACTION_BITS;
        let largest = f32::from_bits(((format.largest() as u32) << dropped_bits) + rebias);
        Self {
            dropped_bits,
            unused_bits: 32 - format.bits(),
            offset: (((1u32 << dropped_bits) - 1) / 2).wrapping_sub(rebias),
            smallest_normal: format.smallest_normal() as f32,
            largest,
            denormal_grid: power_of_two(1 - format.bias() + dropped_bits as i32) as f32,
            overflow: format.largest() as u32 + u32::from(format.specials != Specials::None),
            least_with_sign: u32::from(format.specials == Specials::NegativeZeroIsNan),
            trusted: if saturate { largest } else { f32::INFINITY },
        }
    }

    #[inline(always)]
    pub fn apply(self, value: f32) -> SureIf<u32> {
        let magnitude = value.abs();
        let tie_breaker = magnitude.to_bits() >> self.dropped_bits & u32::from(self.dropped_bits != 0);
        let normal = magnitude.to_bits().wrapping_add(self.offset).wrapping_add(tie_breaker) >> self.dropped_bits;
        let denormal = (magnitude + self.denormal_grid).to_bits().wrapping_sub(self.denormal_grid.to_bits());
        let bits = if magnitude < self.smallest_normal { denormal } else { normal }.min(self.overflow);
        let sign = if bits >= self.least_with_sign { value.to_bits() & SIGN } else { 0 };
        SureIf(magnitude <= self.trusted, bits | sign >> self.unused_bits)
    }

    /// The weight of the lowest bit that the format keeps of `value`.
    #[inline(always)]
    fn last_place(self, value: f32) -> f32 {
        let leading_one = f32::from_bits((value.to_bits() & EXPONENT).max(self.smallest_normal.to_bits()));
        leading_one * (f32::EPSILON * (1u32 << self.dropped_bits) as f32)
    }

    /// The next number of the format toward zero, or NaN for what is not finite.
    #[inline(always)]
    pub fn truncate(self, value: f32) -> f32 {
        let kept = (value.abs() / self.last_place(value)).trunc() * self.last_place(value);
        if kept > self.largest { self.largest } else { kept }.copysign(value)
    }

    /// One of the two neighbours in the format, chosen by 32 random bits, or NaN at the end of the range.
    #[inline(always)]
    pub fn choose_neighbour(self, value: f32, random: u32) -> f32 {
        let places = value.abs() / self.last_place(value);
        // The fraction and the random bits are added in two halves, each of which an `f32` holds.
        let high = (places - places.trunc()) * 65536.0;
        let carry = (high - high.trunc()) * 65536.0 >= 65536.0 - f32::from(random as u16);
        let is_raised = high.trunc() + f32::from((random >> 16) as u16) + if carry { 1.0 } else { 0.0 } >= 65536.0;
        let chosen = (places.trunc() + if is_raised { 1.0 } else { 0.0 }) * self.last_place(value);
        if value.abs() <= self.largest { chosen.copysign(value) } else { f32::NAN }
    }
}

/// Turns a magnitude below `smallest_normal` into a zero of the same sign.
#[inline(always)]
pub fn flush_below(smallest_normal: f32, value: f32) -> f32 {
    if value.abs() < smallest_normal { 0f32.copysign(value) } else { value }
}

/// `value` as an `f32` whose significand is odd if it is inexact, so that narrowing it further is as good as rounding
/// once. Among the denormals that would not hold, and the result is NaN.
#[inline(always)]
pub fn single_rounded_to_odd(value: f64) -> f32 {
    const DROPPED: u64 = (1 << (52 - FRACTION_BITS)) - 1;
    let bits = value.to_bits();
    let odd = f64::from_bits((bits | ((bits & DROPPED) + DROPPED)) & !DROPPED);
    (if (value.abs() < f32::MIN_POSITIVE.into()) & (value != 0.0) { f64::NAN } else { odd }) as f32
}
