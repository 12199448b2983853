//! Fetches the operands of vector instructions, a row at a time, and puts their results away.

use wavelift_isa::{Operand, Reg, SdwaUnused};

use super::rows::Port;
use crate::bits::{join, ones};
use crate::float::{Format, Widening};
use crate::simd::{active_halves, each_lane, lane_bits, nonzero_lanes, vectorized};
use crate::wave::{HALF, RowId, Uniform, Wave};

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Row(Reg),
    /// The dword at this bit position of a value that all lanes share.
    Uniform(Uniform, u32),
    /// Each lane gets its own bit of a mask, as zero or one.
    Mask(Uniform),
    /// Each lane gets this dword of the mask of the lanes below it.
    LanesBelow(usize),
}

/// Some bits of a dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub start: u32,
    pub count: u32,
}

impl Field {
    pub const DWORD: Self = Self { start: 0, count: 32 };

    pub fn half(high: bool) -> Self {
        Self { start: if high { 16 } else { 0 }, count: 16 }
    }

    /// The field's bits of `value`, extended with their sign or with zeros.
    #[inline(always)]
    pub fn extract(self, value: u32, signed: bool) -> u32 {
        let unused = 32 - self.count;
        ((value << (unused - self.start)) as i32 >> unused) as u32 & if signed { u32::MAX } else { u32::MAX >> unused }
    }
}

/// One dword of a source: a field, extended, with its sign bit perhaps cleared and then perhaps flipped.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub place: Place,
    pub field: Field,
    pub signed: bool,
    pub clear: u32,
    pub flip: u32,
    /// For a float whose format is not that of the instruction's other sources.
    pub format: Option<Format>,
}

impl Input {
    pub const ZERO: Self = Self::constant(0);

    pub const fn new(place: Place) -> Self {
        Self { place, field: Field::DWORD, signed: false, clear: 0, flip: 0, format: None }
    }

    pub const fn constant(value: u64) -> Self {
        Self::new(Place::Uniform(Uniform::Constant(value), 0))
    }

    #[inline(always)]
    fn modified(&self, value: u32) -> u32 {
        self.field.extract(value, self.signed) & !self.clear ^ self.flip
    }

    /// The register, if the input is all of it and unchanged.
    pub fn plain_row(&self) -> Option<Reg> {
        match self.place {
            Place::Row(reg) if self.field.count == 32 && self.clear | self.flip == 0 => Some(reg),
            _ => None,
        }
    }

    /// Puts the values into the row `spare`.
    #[inline(always)]
    pub fn fetch(self, wave: &mut Wave, spare: RowId) {
        match self.place {
            Place::Uniform(source, start) => {
                *wave.row_mut(spare) = [self.modified((source.read(wave) >> start) as u32); _];
            }
            Place::Row(reg) => {
                for half in wave.halves() {
                    let row = wave.half(reg, half);
                    *wave.half_mut(spare, half) = each_lane!(|lane| self.modified(row[lane]));
                }
            }
            Place::Mask(source) => {
                let bits = lane_bits();
                for half in wave.halves() {
                    let mask = (source.read(wave) >> (half * HALF)) as u32;
                    *wave.half_mut(spare, half) = each_lane!(|lane| u32::from(mask & bits[lane] != 0));
                }
            }
            Place::LanesBelow(dword) => {
                *wave.half_mut(spare, 1 - dword) = [if dword == 0 { u32::MAX } else { 0 }; HALF];
                *wave.half_mut(spare, dword) = lane_bits().map(|bit| bit - 1);
            }
        }
    }

    /// A register and the widening that gives this input from it, unless the input must be fetched first.
    pub fn widened_in_place(&self, format: Format) -> Option<(Reg, Widening)> {
        let Place::Row(reg) = self.place else { return None };
        let sign = format.sign() as u32;
        let widening = || Widening::new(format).modified(self.field.start, self.clear & sign != 0, self.flip != 0);
        (self.field.count == format.bits()).then(|| (reg, widening()))
    }
}

/// A source of up to 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub low: Input,
    pub high: Option<Input>,
}

impl Source {
    pub fn dwords(&self) -> impl Iterator<Item = Input> + use<> {
        std::iter::once(self.low).chain(self.high)
    }
}

impl From<Input> for Source {
    fn from(low: Input) -> Self {
        Self { low, high: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Destination {
    Row(Reg),
    Pair(Reg),
    Field(Reg, Field, SdwaUnused),
    /// One bit for each lane: whether its result is other than zero. Inactive lanes give zero.
    Mask(Operand),
    /// The same, and EXEC takes a copy.
    MaskAndExec(Operand),
}

impl Destination {
    #[inline(never)]
    pub fn write(&self, wave: &mut Wave, &[low, high]: &Port, active: u64) {
        match *self {
            Self::Row(reg) => write_field(wave, low, reg, Field::DWORD, SdwaUnused::Pad, active),
            Self::Pair(first) => {
                write_field(wave, low, first, Field::DWORD, SdwaUnused::Pad, active);
                write_field(wave, high, first.plus(1), Field::DWORD, SdwaUnused::Pad, active);
            }
            Self::Field(reg, field, unused) => write_field(wave, low, reg, field, unused, active),
            Self::Mask(destination) | Self::MaskAndExec(destination) => {
                let flags = vectorized!({
                    let upper = if wave.lanes > HALF { nonzero_lanes(wave.half(low, 1)) } else { 0 };
                    join(nonzero_lanes(wave.half(low, 0)), upper)
                });
                wave.set_scalar(destination, flags & active);
                if let Self::MaskAndExec(_) = self {
                    wave.set_scalar(Operand::reg(Reg::EXEC, (wave.lanes / HALF) as u8), flags & active);
                }
            }
        }
    }
}

#[inline(never)]
fn write_field(wave: &mut Wave, from: RowId, to: Reg, field: Field, unused: SdwaUnused, active: u64) {
    let (to, spare_bits, bits) = (RowId::of(to), 32 - field.count, (ones(field.count) as u32) << field.start);
    let kept = if unused == SdwaUnused::Preserve { !bits } else { 0 };
    let written = if unused == SdwaUnused::SignExtend { u32::MAX << field.start } else { bits };
    let gap = spare_bits - field.start;
    vectorized!(for (half, active) in active_halves(active) {
        let (values, old) = (wave.half(from, half), wave.half(to, half));
        let new = each_lane!(|lane| old[lane] & kept | ((values[lane] << spare_bits) as i32 >> gap) as u32 & written);
        wave.set_half(to, half, &new, active);
    })
}
