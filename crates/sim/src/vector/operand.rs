//! Fetches the operands of vector instructions, a row at a time, and puts their results away.

use wavelift_isa::{Operand, Reg, SdwaUnused};

use crate::bits::{ones, set_bits};
use crate::wave::{HALF, LANE_BITS, Row, Uniform, Wave};

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Row(Reg),
    /// The dword at this bit position of a value that all lanes share.
    Uniform(Uniform, u32),
    /// Each lane gets its own bit of a mask, as zero or one.
    Mask(Uniform),
    /// Each lane gets the dword at this bit position of the mask of the lanes below it.
    LanesBelow(u32),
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
}

/// One dword of a source: a field, extended, with its sign bit perhaps cleared and then perhaps flipped.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub place: Place,
    pub field: Field,
    pub signed: bool,
    pub clear: u32,
    pub flip: u32,
}

impl Input {
    pub const ZERO: Self = Self::constant(0);

    pub const fn new(place: Place) -> Self {
        Self { place, field: Field::DWORD, signed: false, clear: 0, flip: 0 }
    }

    pub const fn constant(value: u64) -> Self {
        Self::new(Place::Uniform(Uniform::Constant(value), 0))
    }

    #[inline]
    fn modified(&self, value: u32) -> u32 {
        let unused = 32 - self.field.count;
        let top = value >> self.field.start << unused;
        let extended = if self.signed { (top as i32 >> unused) as u32 } else { top >> unused };
        extended & !self.clear ^ self.flip
    }

    /// The register, if the input is all of it and unchanged.
    #[inline(always)]
    pub fn plain_row(&self) -> Option<Reg> {
        match self.place {
            Place::Row(reg) if self.field.count == 32 && self.clear | self.flip == 0 => Some(reg),
            _ => None,
        }
    }

    /// Returns the row that holds the values: the register itself if it can be, or else `spare`.
    #[inline(always)]
    pub fn fetch(&self, wave: &mut Wave, spare: Reg) -> Reg {
        self.plain_row().unwrap_or_else(|| {
            self.prepare(wave, spare);
            spare
        })
    }

    fn prepare(&self, wave: &mut Wave, spare: Reg) {
        let lanes = wave.lanes;
        match self.place {
            Place::Row(reg) => {
                let (from, to) = wave.rows_from_to(reg, spare);
                to[..lanes].iter_mut().zip(from).for_each(|(to, &from)| *to = self.modified(from));
            }
            Place::Uniform(source, start) => {
                let value = self.modified((source.read(wave) >> start) as u32);
                wave.row_mut(spare).as_chunks_mut().0[..lanes / HALF].fill([value; HALF]);
            }
            Place::Mask(source) => {
                let mask = source.read(wave);
                for (half, values) in wave.row_mut(spare)[..lanes].chunks_exact_mut(32).enumerate() {
                    let mask = (mask >> (32 * half)) as u32;
                    values.iter_mut().zip(&LANE_BITS).for_each(|(value, bit)| *value = u32::from(mask & bit != 0));
                }
            }
            Place::LanesBelow(start) => {
                *wave.row_mut(spare) = std::array::from_fn(|lane| (ones(lane as u32) >> start) as u32);
            }
        }
    }
}

/// A source of up to 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub low: Input,
    pub high: Option<Input>,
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
}

impl Destination {
    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, [low, high]: &[Row; 2], active: u64) {
        match *self {
            Self::Row(reg) => wave.set_row(reg, low, active),
            Self::Pair(first) => {
                wave.set_row(first, low, active);
                wave.set_row(first.plus(1), high, active);
            }
            Self::Field(reg, field, unused) => write_field(wave.row_mut(reg), low, active, field, unused),
            Self::Mask(destination) => {
                let half = |values: &[u32]| {
                    values
                        .iter()
                        .zip(&LANE_BITS)
                        .fold(0, |mask, (&value, &bit)| mask | if value != 0 { bit } else { 0 })
                };
                wave.set_scalar(destination, crate::bits::join(half(&low[..32]), half(&low[32..wave.lanes])) & active);
            }
        }
    }
}

fn write_field(row: &mut Row, values: &Row, active: u64, field: Field, unused: SdwaUnused) {
    let spare_bits = 32 - field.count;
    let kept = if unused == SdwaUnused::Preserve { !((ones(field.count) as u32) << field.start) } else { 0 };
    for lane in set_bits(active) {
        let top = values[lane] << spare_bits;
        let value =
            if unused == SdwaUnused::SignExtend { (top as i32 >> spare_bits) as u32 } else { top >> spare_bits };
        row[lane] = row[lane] & kept | value << field.start;
    }
}
