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

    pub fn has(self, position: u32) -> bool {
        bit(self.0.into(), position as usize)
    }

    /// The arithmetic that this mode asks for. One pair of fields governs `f32`, and another both `f16` and `f64`.
    #[inline]
    pub fn float(self, format: Format) -> Float {
        let saturate = format.bits() <= 16 && self.has(Self::FP16_OVERFLOW);
        let pair = match format {
            Format::F32 => 0,
            Format::F16 | Format::F64 => 2,
            _ => return Float { saturate, ..Float::ieee(format) },
        };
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
