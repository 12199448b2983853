//! Finite numbers held as integers, so that a product or a sum is rounded only once.

#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub negative: bool,
    pub significand: u128,
    /// The weight of the significand's lowest bit.
    pub exponent: i32,
}

/// Where `plus` puts the top bit of its operands. This leaves room for a carry above, and for twenty guard bits
/// below a product of two doubles.
const ALIGNED_WIDTH: u32 = 126;

impl Exact {
    /// `value` must be finite.
    pub fn new(value: f64) -> Self {
        let field = (value.to_bits() >> 52 & 0x7ff) as i32;
        let fraction = value.to_bits() & ((1 << 52) - 1);
        Self {
            negative: value.is_sign_negative(),
            significand: u128::from(fraction | u64::from(field != 0) << 52),
            exponent: field.max(1) - 1075,
        }
    }

    pub fn width(self) -> u32 {
        u128::BITS - self.significand.leading_zeros()
    }

    /// The power of two just above the magnitude, as C's `frexp` counts it.
    pub fn order(self) -> i32 {
        self.exponent + self.width() as i32
    }

    pub fn scaled(self, power: i32) -> Self {
        Self { exponent: self.exponent + power, ..self }
    }

    pub fn times(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The sum. Bits too low to keep are folded into the lowest one, which is all that rounding needs of them.
    pub fn plus(self, other: Self) -> Self {
        if self.significand == 0 || other.significand == 0 {
            return if self.significand == 0 { other } else { self };
        }
        let (a, b) = (self.aligned(), other.aligned());
        let (large, small) = if (a.exponent, a.significand) >= (b.exponent, b.significand) { (a, b) } else { (b, a) };
        let distance = (large.exponent - small.exponent).min(127);
        let kept = small.significand >> distance;
        let addend = kept | u128::from(kept << distance != small.significand);
        let significand =
            if large.negative == small.negative { large.significand + addend } else { large.significand - addend };
        Self { significand, ..large }
    }

    fn aligned(self) -> Self {
        let shift = ALIGNED_WIDTH - self.width();
        Self { significand: self.significand << shift, exponent: self.exponent - shift as i32, ..self }
    }
}
