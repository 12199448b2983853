//! The layouts of floating-point numbers, from four bits to sixty-four.

/// What a format does with its highest exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specials {
    /// Infinities and NaNs, as in IEEE 754.
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    LargestIsNan,
    /// No infinity and no negative zero, whose bits are the one NaN. The bias is one higher.
    NegativeZeroIsNan,
    /// Every pattern is a number.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u8,
    fraction_bits: u8,
    pub specials: Specials,
}

impl Format {
    pub const F64: Self = Self::new(11, 52, Specials::Ieee);
    pub const F32: Self = Self::new(8, 23, Specials::Ieee);
    pub const F16: Self = Self::new(5, 10, Specials::Ieee);
    pub const BF16: Self = Self::new(8, 7, Specials::Ieee);
    pub const FP8: Self = Self::new(4, 3, Specials::LargestIsNan);
    pub const BF8: Self = Self::new(5, 2, Specials::Ieee);
    pub const FP8_FNUZ: Self = Self::new(4, 3, Specials::NegativeZeroIsNan);
    pub const BF8_FNUZ: Self = Self::new(5, 2, Specials::NegativeZeroIsNan);
    /// It is stored without its sign, in eight bits.
    pub const E5M3: Self = Self::new(5, 3, Specials::LargestIsNan);
    pub const FP6: Self = Self::new(2, 3, Specials::None);
    pub const BF6: Self = Self::new(3, 2, Specials::None);
    pub const FP4: Self = Self::new(2, 1, Specials::None);

    pub const fn new(exponent_bits: u8, fraction_bits: u8, specials: Specials) -> Self {
        Self { exponent_bits, fraction_bits, specials }
    }

    pub const fn bits(self) -> u32 {
        1 + self.exponent_bits as u32 + self.fraction_bits()
    }

    pub const fn fraction_bits(self) -> u32 {
        self.fraction_bits as u32
    }

    pub const fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline]
    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits - 1)) - !matches!(self.specials, Specials::NegativeZeroIsNan) as i32
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign() - 1)
    }

    /// The exponent field, with its bias.
    pub fn exponent(self, bits: u64) -> i32 {
        (self.magnitude(bits) >> self.fraction_bits) as i32
    }

    pub fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits
    }

    pub const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    pub const fn largest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.infinity() - 1,
            Specials::LargestIsNan => self.sign() - 2,
            Specials::NegativeZeroIsNan | Specials::None => self.sign() - 1,
        }
    }

    #[inline]
    pub const fn smallest_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    pub fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits - 1)
    }

    #[inline(always)]
    pub fn is_nan(self, bits: u64) -> bool {
        match self.specials {
            Specials::Ieee => self.magnitude(bits) > self.infinity(),
            Specials::LargestIsNan => self.magnitude(bits) > self.largest(),
            Specials::NegativeZeroIsNan => bits & self.sign() != 0 && self.magnitude(bits) == 0,
            Specials::None => false,
        }
    }

    pub fn is_signalling(self, bits: u64) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    /// Turns a denormal into a zero of the same sign.
    pub fn flush(self, bits: u64) -> u64 {
        if self.exponent(bits) == 0 { bits & self.sign() } else { bits }
    }

    /// The exact value of the low bits of `bits`. A NaN keeps its sign and payload.
    pub fn decode(self, bits: u64) -> f64 {
        if self == Self::F64 {
            return f64::from_bits(bits);
        }
        let sign = u64::from(bits & self.sign() != 0) << 63;
        let exponent = self.exponent(bits);
        let fraction = bits & ((1 << self.fraction_bits) - 1);
        let wide_fraction = fraction << (52 - self.fraction_bits);
        let magnitude = if self.magnitude(bits) > self.largest() || self.is_nan(bits) {
            if self.specials == Specials::Ieee { Self::F64.infinity() | wide_fraction } else { f64::NAN.to_bits() }
        } else if exponent == 0 {
            (fraction as f64 * power_of_two(1 - self.bias() - i32::from(self.fraction_bits))).to_bits()
        } else {
            power_of_two(exponent - self.bias()).to_bits() | wide_fraction
        };
        f64::from_bits(sign | magnitude)
    }

    /// The bit of `v_cmp_class`'s mask that `bits` belongs to.
    #[inline(always)]
    pub fn class(self, bits: u64) -> u32 {
        if self.is_nan(bits) {
            return u32::from(!self.is_signalling(bits));
        }
        let distance_from_zero = match self.magnitude(bits) {
            0 => 0,
            _ if self.exponent(bits) == 0 => 1,
            magnitude if magnitude < self.infinity() => 2,
            _ => 3,
        };
        if bits & self.sign() == 0 { 6 + distance_from_zero } else { 5 - distance_from_zero }
    }
}

/// `exponent` must be that of a normal `f64`.
#[inline(always)]
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}
