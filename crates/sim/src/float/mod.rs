//! Floating-point arithmetic in every format, rounding mode and denormal mode.
//!
//! Every format fits into an `f64`, so operands are read into one. Results are computed exactly, or so that the
//! lost bits still show, and are rounded once on their way back into bits. `single` and `estimate` are the exception:
//! they serve the quick paths, which work on whole rows in the usual mode.

mod division;
pub mod estimate;
mod exact;
mod format;
mod functions;
mod order;
mod single;
#[cfg(test)]
mod tests;

use std::ops::{Add, Sub};

use crate::simd::Value;
use exact::Exact;
pub use format::{Format, Specials, power_of_two};
pub use functions::{cosine_of_turns, seed_bits, sine_of_turns};
pub use order::{Extreme, NanRule};
pub use single::{Narrowing, Widening, flush_below, single_rounded_to_odd};

/// What an invalid operation gives: the hardware's NaN has its sign set.
pub const INVALID: f64 = f64::from_bits(0xfff8 << 48);

/// Adding this rounds a number of up to 51 bits to an integer, and leaves that in the low bits, in two's complement.
pub const WHOLE_NUMBERS: f64 = (3u64 << 51) as f64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// A format together with the modes that govern it.
#[derive(Clone, Copy, Debug)]
pub struct Float {
    pub format: Format,
    pub rounding: Rounding,
    pub flush_inputs: bool,
    pub flush_results: bool,
    /// Whether overflow gives the largest finite number.
    pub saturate: bool,
}

impl Float {
    /// Round to nearest, with denormals.
    pub const fn ieee(format: Format) -> Self {
        Self { format, rounding: Rounding::NearestEven, flush_inputs: false, flush_results: false, saturate: false }
    }

    pub fn flushing(self) -> Self {
        Self { flush_inputs: true, flush_results: true, ..self }
    }

    pub fn rounded(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// The bits of an operand as the arithmetic unit sees them.
    pub fn input(self, bits: u64) -> u64 {
        if self.flush_inputs { self.format.flush(bits) } else { bits }
    }

    pub fn read(self, bits: u64) -> f64 {
        self.format.decode(self.input(bits))
    }

    /// Rounds `value` into the format. A NaN becomes quiet and keeps the top of its payload.
    pub fn write(self, value: f64) -> u64 {
        if value.is_finite() {
            return self.round(Exact::new(value));
        }
        let format = self.format;
        let sign = self.sign(value.is_sign_negative());
        let payload = value.to_bits() << 12 >> (64 - format.fraction_bits());
        match format.specials {
            Specials::Ieee if value.is_nan() => sign | format.infinity() | format.quiet_bit() | payload,
            _ if value.is_infinite() && self.saturate && format.bits() < 16 => sign | format.largest(),
            _ => self.beyond_largest(sign),
        }
    }

    pub fn add(self, a: f64, b: f64) -> u64 {
        self.fma(a, 1.0, b)
    }

    pub fn multiply(self, a: f64, b: f64) -> u64 {
        // Adding this zero changes no product, not even one that is itself a zero.
        self.fma(a, b, if self.rounding == Rounding::Down { 0.0 } else { -0.0 })
    }

    /// `a * b + c`, rounded once. Unless the format is `F64`, the operands must fit into an `f32`.
    pub fn fma(self, a: f64, b: f64, c: f64) -> u64 {
        let estimate = match (self.format, self.rounding) {
            (Format::F64, Rounding::NearestEven) => a.mul_add(b, c),
            (Format::F64, _) => f64::NAN,
            _ => sum_rounded_to_odd(a * b, c),
        };
        if estimate.is_normal() { self.write(estimate) } else { self.scaled_fma(a, b, c, 0) }
    }

    /// `(a * b + c) * 2^power`, rounded once.
    pub fn scaled_fma(self, a: f64, b: f64, c: f64, power: i32) -> u64 {
        if let Some(nan) = [a, b, c].into_iter().find(|operand| operand.is_nan()) {
            return self.write(nan);
        }
        if a.is_infinite() || b.is_infinite() {
            return self.write(valid(a * b + c));
        }
        if c.is_infinite() {
            return self.write(c);
        }
        let (product, addend) = (Exact::new(a).times(Exact::new(b)), Exact::new(c));
        let mut sum = product.plus(addend);
        if sum.significand == 0 && product.negative != addend.negative {
            sum.negative = self.rounding == Rounding::Down;
        }
        self.round(sum.scaled(power))
    }

    /// `value * 2^power`.
    pub fn scale(self, value: f64, power: i32) -> u64 {
        const BEYOND_EVERY_RANGE: i32 = 4096;
        if !value.is_finite() {
            return self.write(value);
        }
        self.round(Exact::new(value).scaled(power.clamp(-BEYOND_EVERY_RANGE, BEYOND_EVERY_RANGE)))
    }

    /// Rounds up with a probability that grows with the discarded bits, given 32 random ones.
    pub fn write_stochastic(self, value: f64, random: u32) -> u64 {
        if !value.is_finite() || value == 0.0 {
            return self.write(value);
        }
        let exact = Exact::new(value);
        let noise = Exact { significand: random.into(), exponent: self.last_place(exact) - 32, ..exact };
        let sum = exact.plus(noise);
        if sum.order() > Exact::new(self.format.decode(self.format.largest())).order() {
            return self.rounded(Rounding::NearestEven).round(sum);
        }
        self.rounded(Rounding::TowardZero).round(sum)
    }

    fn sign(self, negative: bool) -> u64 {
        if negative { self.format.sign() } else { 0 }
    }

    /// The weight of the lowest bit that the format keeps of `value`.
    fn last_place(self, value: Exact) -> i32 {
        (value.order() - 1).max(1 - self.format.bias()) - self.format.fraction_bits() as i32
    }

    fn round(self, value: Exact) -> u64 {
        let format = self.format;
        let sign = self.sign(value.negative);
        let away_from_zero = self.rounding == if value.negative { Rounding::Down } else { Rounding::Up };
        let magnitude = if value.significand == 0 { 0 } else { self.round_magnitude(value, away_from_zero) };
        if magnitude > u128::from(format.largest()) {
            let unbounded = !self.saturate && (away_from_zero || self.rounding == Rounding::NearestEven);
            return if unbounded { self.beyond_largest(sign) } else { sign | format.largest() };
        }
        if magnitude == 0 && format.specials == Specials::NegativeZeroIsNan {
            return 0;
        }
        let bits = sign | magnitude as u64;
        if self.flush_results { format.flush(bits) } else { bits }
    }

    /// The exponent and fraction fields of a value that is not zero, with no upper bound on the exponent.
    fn round_magnitude(self, value: Exact, away_from_zero: bool) -> u128 {
        let last_place = self.last_place(value);
        let (kept, lost) = match last_place - value.exponent {
            shift @ ..=0 => (value.significand << -shift, 0),
            shift @ 1..128 => (value.significand >> shift, value.significand << (128 - shift)),
            _ => (0, 1),
        };
        let increment = match self.rounding {
            Rounding::NearestEven => lost | kept & 1 > 1 << 127,
            _ => away_from_zero && lost != 0,
        };
        // The leading one of a normal number adds itself to the exponent field, and so does a carry out of rounding.
        let field_less_one = last_place + self.format.fraction_bits() as i32 + self.format.bias() - 1;
        ((field_less_one as u128) << self.format.fraction_bits()) + kept + u128::from(increment)
    }

    fn beyond_largest(self, sign: u64) -> u64 {
        match self.format.specials {
            Specials::Ieee | Specials::LargestIsNan => sign | (self.format.largest() + 1),
            Specials::NegativeZeroIsNan => self.format.sign(),
            Specials::None => sign | self.format.largest(),
        }
    }
}

/// Replaces the host's NaN, whose sign varies, with the hardware's.
pub fn valid(result: f64) -> f64 {
    if result.is_nan() { INVALID } else { result }
}

/// `result`, or if that is a NaN, the first among `operands`. Left to itself, the choice varies with host and compiler.
#[inline]
pub fn with_nan_of<const N: usize>(operands: [f64; N], result: f64) -> f64 {
    if result.is_nan() { operands.into_iter().find(|operand| operand.is_nan()).unwrap_or(INVALID) } else { result }
}

/// `a + b`, with an odd significand if it is inexact. Rounding that to a narrower format is as good as rounding once.
#[inline(always)]
pub fn sum_rounded_to_odd<T: Value + PartialOrd + Add<Output = T> + Sub<Output = T>>(a: T, b: T) -> T {
    let (sum, zero) = (a + b, T::unpack(0));
    let part_from_b = sum - a;
    // If the sum is not finite, this is NaN and so neither above nor below zero.
    let error = (a - (sum - part_from_b)) + (b - part_from_b);
    let truncated = sum.pack().wrapping_sub(u64::from((error < zero) != (sum < zero)));
    if (error < zero) | (error > zero) { T::unpack(truncated | 1) } else { sum }
}
