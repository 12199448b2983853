//! Functions of one operand, and the table behind trigonometric argument reduction.

use std::f64::consts::TAU;

use super::exact::Exact;
use super::{Float, Format, Rounding, valid};

/// The 1201 bits of 2/π that the hardware holds, from the binary point down.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

impl Float {
    /// Applies a function of the host and rounds its result. A NaN passes through.
    pub fn apply(self, bits: u64, function: fn(f64) -> f64) -> u64 {
        let value = self.read(bits);
        self.write(if value.is_nan() { value } else { valid(function(value)) })
    }

    /// What the transcendental unit gives. It has no single-precision denormals, and in double precision it gives only
    /// a seed for Newton's method: code that forgets to refine it should go as wrong here as on hardware.
    pub fn approximate(self, bits: u64, function: fn(f64) -> f64) -> u64 {
        let nearest = self.rounded(Rounding::NearestEven);
        match self.format {
            Format::F32 => nearest.flushing().apply(bits, function),
            Format::F64 => seed_bits(nearest.apply(bits, function)),
            _ => nearest.apply(bits, function),
        }
    }

    /// The distance above the next lower integer, which never rounds up to one.
    pub fn fract(self, bits: u64) -> u64 {
        let value = self.read(bits);
        let result = self.add(value, -value.floor());
        if result == self.format.one() { result - 1 } else { result }
    }

    /// The significand, from one half to one, and the exponent. Zeros, infinities and NaNs have an exponent of zero.
    pub fn frexp(self, bits: u64) -> (u64, i32) {
        let value = self.read(bits);
        let exponent = if value.is_finite() && value != 0.0 { Exact::new(value).order() } else { 0 };
        (self.scale(value, -exponent), exponent)
    }

    /// The 53 bits of 2/π numbered `segment`, not counting those that would add only whole turns to `angle`.
    pub fn two_over_pi_segment(self, angle: u64, segment: u32) -> u64 {
        const SEGMENT_BITS: i32 = 53;
        const WHOLE_TURNS_ABOVE: i32 = 1077;
        const ENLARGED_FROM: i32 = 1968;
        let field = Format::F64.exponent(angle);
        let skipped = (segment % 32) as i32 * SEGMENT_BITS + (field - WHOLE_TURNS_ABOVE).max(0);
        let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
        let window = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64);
        let exponent = -SEGMENT_BITS - skipped + if field >= ENLARGED_FROM { 128 } else { 0 };
        let bits = Exact { negative: false, significand: window >> (128 - SEGMENT_BITS), exponent };
        self.rounded(Rounding::TowardZero).round(bits)
    }
}

/// What the transcendental unit keeps of an `f64`.
#[inline(always)]
pub fn seed_bits(bits: u64) -> u64 {
    const UNKNOWN_BITS: u32 = 27;
    bits >> UNKNOWN_BITS << UNKNOWN_BITS
}

/// The angle within a quarter turn of zero that has the same sine. Folding first makes the zeros exact.
#[inline(always)]
pub(super) fn fold_turns(turns: f64) -> f64 {
    let reduced = if turns == 0.0 { turns } else { turns - turns.round_ties_even() };
    if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced }
}

/// The angle within a quarter turn of zero whose sine is the cosine of `turns`.
#[inline(always)]
pub(super) fn cosine_as_sine(turns: f64) -> f64 {
    0.25 - (turns - turns.round_ties_even()).abs()
}

pub fn sine_of_turns(turns: f64) -> f64 {
    libm::sin(fold_turns(turns) * TAU)
}

pub fn cosine_of_turns(turns: f64) -> f64 {
    libm::sin(cosine_as_sine(turns) * TAU)
}
