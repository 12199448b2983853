//! The scales by which stretches of a factor are multiplied.

use wavelift_isa::{Modifier, Operand, Reg};

use super::layout::Family;
use crate::action::Parsed;
use crate::bits::{bit, field};
use crate::float::{Format, power_of_two};
use crate::wave::{Uniform, Wave};

/// Where the scales of A and B stand among the sources.
const SLOTS: [usize; 2] = [3, 4];

pub struct Scale {
    /// How many elements along K share one.
    pub span: usize,
    place: Place,
    /// Absent for a plain exponent.
    format: Option<Format>,
}

enum Place {
    /// The byte from this bit on. The lanes run over the lines and then over the stretches.
    AcrossLanes(Reg, u32),
    /// Each line has a lane, from this one on, and each stretch a byte.
    AcrossBytes(Reg, usize),
    /// The byte from this bit on, for all.
    Shared(Uniform, u32),
    One,
}

impl Scale {
    /// `side` is 0 for A and 1 for B. With `is_lower`, it is for the second sixteen rows of an A of 32.
    pub fn new(parsed: &Parsed, family: Family, side: usize, is_lower: bool) -> Self {
        let (slot, mods) = (SLOTS[side], &parsed.inst.mods);
        if family != Family::Cdna5 {
            let byte = u32::from(bit(mods.op_sel.into(), side)) + 2 * u32::from(bit(mods.op_sel_hi.into(), side));
            let place = parsed
                .vector_source(slot)
                .map_or(Place::Shared(parsed.uniform(slot), 23), |reg| Place::AcrossLanes(reg, 8 * byte));
            return Self { span: 32, place, format: None };
        }
        let [row, format] = [
            [Modifier::MatrixAScale, Modifier::MatrixAScaleFormat],
            [Modifier::MatrixBScale, Modifier::MatrixBScaleFormat],
        ][side]
            .map(|modifier| modifier.get(mods));
        let is_upper_half = if side == 0 && parsed.semantics.shape[0] == 32 { is_lower } else { row != 0 };
        let place = match parsed.vector_source(slot) {
            Some(reg) => Place::AcrossBytes(reg, 16 * usize::from(is_upper_half)),
            None if parsed.inst.src[slot] == Operand::integer(0) => Place::One,
            None => Place::Shared(parsed.uniform(slot), 0),
        };
        let span = 32 / usize::from(parsed.source_type(slot).dwords(&parsed.target));
        Self { span, place, format: [None, Some(Format::E5M3), Some(Format::FP8), None][format as usize % 4] }
    }

    /// `line` is one of the `lines` rows of A or columns of B.
    pub fn read(&self, wave: &Wave, (line, lines): (usize, usize), stretch: usize) -> f64 {
        let byte = match self.place {
            Place::AcrossLanes(reg, start) => field(wave.row(reg)[line + lines * stretch].into(), start, 8),
            Place::AcrossBytes(reg, first) => wave.lane_bits(reg, first + line, 8 * stretch as u32, 8),
            Place::Shared(uniform, start) => field(uniform.read(wave), start, 8),
            Place::One => return 1.0,
        };
        self.format.map_or_else(|| scale_factor(byte), |format| format.decode(format.magnitude(byte)))
    }
}

/// The value of a scale that is nothing but the exponent field of an `f32`.
pub fn scale_factor(exponent: u64) -> f64 {
    if exponent == 0xff { f64::NAN } else { power_of_two(exponent as i32 - Format::F32.bias()) }
}
