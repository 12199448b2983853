//! The MODE register.

use crate::bits::{bit, field};
use crate::float::{Float, Format, Rounding};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode(pub u32);

impl Mode {
    pub const ROUNDING: u32 = 0;
    pub const DENORMALS: u32 = 4;
    pub const DX10_CLAMP: u32 = 8;
    pub const IEEE: u32 = 9;
    pub const FP16_OVERFLOW: u32 = 23;
    /// On CDNA5, whether several groups of accesses may await their translation.
    pub const REPLAY: u32 = 25;

    /// The host's arithmetic rounds to nearest and keeps denormals.
    pub const HOST: Self = Self(0b1111 << Self::DENORMALS);
    pub const SINGLE_DENORMAL_BITS: u32 = 0b11 << Self::DENORMALS;

    /// The bits that govern the rounding and the denormals of `format`.
    pub fn bits_of(format: Format) -> u32 {
        Self::pair(format).map_or(0, |pair| (0b11 << Self::ROUNDING | Self::SINGLE_DENORMAL_BITS) << pair)
    }

    /// One pair of bits in each field governs `f32`, and another both `f16` and `f64`.
    #[inline]
    fn pair(format: Format) -> Option<u32> {
        match format {
            Format::F32 => Some(0),
            Format::F16 | Format::F64 => Some(2),
            _ => None,
        }
    }

    #[inline]
    pub fn differences_from_host(self) -> u32 {
        self.0 ^ Self::HOST.0
    }

    #[inline]
    pub fn has(self, position: u32) -> bool {
        bit(self.0.into(), position as usize)
    }

    /// The arithmetic that this mode asks for.
    #[inline]
    pub fn float(self, format: Format) -> Float {
        let saturate = format.bits() <= 16 && self.has(Self::FP16_OVERFLOW);
        let Some(pair) = Self::pair(format) else { return Float { saturate, ..Float::ieee(format) } };
        let roundings = [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];
        Float {
            format,
            rounding: roundings[field(self.0.into(), Self::ROUNDING + pair, 2) as usize],
            flush_inputs: !self.has(Self::DENORMALS + pair),
            flush_results: !self.has(Self::DENORMALS + pair + 1),
            saturate,
        }
    }
}
