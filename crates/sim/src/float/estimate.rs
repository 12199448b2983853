//! Transcendental functions of `f32` without a branch, for whole rows at a time.
//!
//! Each is a Taylor series that is good to 40 bits. That decides how the result rounds unless it lies very near a tie,
//! and [`round`] leaves those few to the exact arithmetic.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

use super::WHOLE_NUMBERS;
use super::functions::{cosine_as_sine, fold_turns};

/// A bound on the relative error of an estimate, with a factor of two to spare.
const MARGIN: f64 = 1.0 / (1u64 << 39) as f64;

/// The finite `f32` that every number near `estimate` rounds to, or NaN.
#[inline(always)]
pub fn round(estimate: f64) -> f32 {
    let (low, high) = ((estimate * (1.0 - MARGIN)) as f32, (estimate * (1.0 + MARGIN)) as f32);
    if low - high == 0.0 { low } else { f32::NAN }
}

/// `factor^n / n!` for each `n` from `first` on, in steps of `step`.
const fn exponential_series<const TERMS: usize>(factor: f64, first: usize, step: usize) -> [f64; TERMS] {
    let (mut terms, mut term, mut n) = ([0.0; TERMS], 1.0, 0);
    while n <= first + (TERMS - 1) * step {
        if n >= first {
            terms[(n - first).div_ceil(step)] = term;
        }
        n += 1;
        term *= factor / n as f64;
    }
    terms
}

/// Even and odd powers are summed apart, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<const TERMS: usize>(coefficients: [f64; TERMS], x: f64) -> f64 {
    let (mut even, mut odd) = (coefficients[TERMS - 2], coefficients[TERMS - 1]);
    for pair in (0..TERMS / 2 - 1).rev() {
        (even, odd) = (even.mul_add(x * x, coefficients[2 * pair]), odd.mul_add(x * x, coefficients[2 * pair + 1]));
    }
    odd.mul_add(x, even)
}

#[inline(always)]
pub fn exp2(x: f32) -> f64 {
    const BEYOND_RANGE: f32 = 200.0;
    let x = f64::from(x.clamp(-BEYOND_RANGE, BEYOND_RANGE));
    let whole = x + WHOLE_NUMBERS;
    let power = f64::from_bits(whole.to_bits().wrapping_add(1023) << 52);
    polynomial(const { exponential_series::<12>(LN_2, 0, 1) }, x - (whole - WHOLE_NUMBERS)) * power
}

/// NaN unless `x` is positive and normal.
#[inline(always)]
pub fn log2(x: f32) -> f64 {
    const SERIES: [f64; 8] = [1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0, 1.0 / 15.0];
    // The significand is taken from between the roots of one half and of two.
    let exponent = x.to_bits().wrapping_sub((FRAC_1_SQRT_2 as f32).to_bits()) as i32 >> 23;
    let significand = f32::from_bits(x.to_bits().wrapping_sub((exponent << 23) as u32));
    let significand = f64::from(if (f32::MIN_POSITIVE..=f32::MAX).contains(&x) { significand } else { f32::NAN });
    let ratio = (significand - 1.0) / (significand + 1.0);
    (ratio * (2.0 / LN_2)).mul_add(polynomial(SERIES, ratio * ratio), exponent.into())
}

#[inline(always)]
pub fn tanh(x: f32) -> f64 {
    const BEYOND_RANGE: f32 = 32.0;
    // With `2|x| = (n + fraction) ln 2`, this is `e^(2|x|) - 1`. For an `n` of zero nothing cancels.
    let exponent = f64::from(x.abs().clamp(0.0, BEYOND_RANGE)) * (2.0 / LN_2);
    let whole = exponent + WHOLE_NUMBERS;
    let (power, fraction) =
        (f64::from_bits(whole.to_bits().wrapping_add(1023) << 52), exponent - (whole - WHOLE_NUMBERS));
    let excess =
        (fraction * polynomial(const { exponential_series::<12>(LN_2, 1, 1) }, fraction)).mul_add(power, power - 1.0);
    (excess / (excess + 2.0)).copysign(x.into())
}

#[inline(always)]
pub fn sine(turns: f32) -> f64 {
    sine_of_quarter_turn(fold_turns(turns.into()))
}

#[inline(always)]
pub fn cosine(turns: f32) -> f64 {
    sine_of_quarter_turn(cosine_as_sine(turns.into()))
}

#[inline(always)]
fn sine_of_quarter_turn(turns: f64) -> f64 {
    turns * polynomial(const { exponential_series::<10>(TAU, 1, 2) }, -(turns * turns))
}
