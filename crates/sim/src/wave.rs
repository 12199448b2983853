//! The state of one wave, and the ways in which instructions read and write its registers.

use std::collections::VecDeque;
use std::ops::Range;

use wavelift_isa::{Operand, Reg, RegRange, Target, ValueType};

use crate::bits::{field, join, ones, set_bits};
use crate::fault::Result;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE, Scratch};
use crate::mode::Mode;
use crate::pending::{Pending, Ticket};

pub const MAX_LANES: usize = 64;

/// One vector register. A wave of 32 lanes uses the first half.
pub type Row = [u32; MAX_LANES];

pub const HALF: usize = MAX_LANES / 2;
pub type Half = [u32; HALF];

/// The bit of each lane in its half of a mask. Looking it up vectorises, where a variable shift would not.
pub const LANE_BITS: Half = {
    let (mut bits, mut lane) = ([0; HALF], 0);
    while lane < HALF {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Rows past the accumulation registers, in which instructions prepare their operands.
pub const SPARE_ROWS: Reg = Reg(Reg::COUNT as u16);
const ROW_COUNT: usize = Reg::COUNT - Reg::V0.0 as usize + 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// It has offered its turn to the other waves.
    Sleeping,
    AtBarrier,
    Ended,
}

pub struct Wave {
    /// Its number in the workgroup.
    pub index: usize,
    pub lanes: usize,
    pub state: State,
    /// While an instruction runs, this is already the address of the next.
    pub pc: u64,
    /// The address of the instruction that runs, or ran last.
    pub current: u64,
    pub steps: u64,
    pub scc: bool,
    pub mode: Mode,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub indexing: bool,
    /// How often it has arrived at the barrier, and how often it has passed it.
    pub arrivals: u64,
    pub passages: u64,
    pub scalars: [u32; Reg::V0.0 as usize],
    rows: Box<[Row; ROW_COUNT]>,
    pub pending: Pending,
    pub scratch: Scratch,
    /// Whether a lane of the running flat instruction has gone to LDS.
    pub reached_lds: bool,
    /// The bytes of LDS that its loads have yet to fill.
    pub arriving: VecDeque<(Ticket, Range<usize>)>,
    pub faulty_lane: Option<usize>,
}

impl Wave {
    pub fn new(index: usize, lanes: usize, scratch: Scratch) -> Self {
        Self {
            index,
            lanes,
            state: State::Ended,
            pc: 0,
            current: 0,
            steps: 0,
            scc: false,
            mode: Mode::default(),
            indexing: false,
            arrivals: 0,
            passages: 0,
            scalars: [0; _],
            rows: vec![[0; MAX_LANES]; ROW_COUNT].try_into().expect("the length is that of the array"),
            pending: Pending::default(),
            scratch,
            reached_lds: false,
            arriving: VecDeque::new(),
            faulty_lane: None,
        }
    }

    #[inline]
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (MAX_LANES - self.lanes)
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.pair(Reg::EXEC) & self.all_lanes()
    }

    pub fn vcc(&self) -> u64 {
        self.pair(Reg::VCC) & self.all_lanes()
    }

    #[inline]
    pub fn scalar(&self, reg: Reg) -> u32 {
        self.scalars[usize::from(reg.0 as u8)]
    }

    #[inline]
    pub fn pair(&self, first: Reg) -> u64 {
        join(self.scalar(first), self.scalar(first.plus(1)))
    }

    /// Writes one or two scalar registers. NULL and an absent operand take nothing.
    #[inline]
    pub fn set_scalar(&mut self, destination: Operand, value: u64) {
        if let Operand::Reg(RegRange { first, dwords }) = destination
            && first != Reg::NULL
        {
            self.scalars[usize::from(first.0 as u8)] = value as u32;
            if dwords > 1 {
                self.scalars[usize::from(first.plus(1).0 as u8)] = (value >> 32) as u32;
            }
        }
    }

    pub fn set_pair(&mut self, first: Reg, value: u64) {
        self.set_scalar(Operand::reg(first, 2), value);
    }

    /// Does something that can fail in each lane of `mask`, and remembers the lane that did.
    #[inline(always)]
    pub fn in_lanes(&mut self, mask: u64, mut work: impl FnMut(&mut Self, usize) -> Result<()>) -> Result<()> {
        for lane in set_bits(mask) {
            work(self, lane).inspect_err(|_| self.faulty_lane = Some(lane))?;
        }
        Ok(())
    }

    #[inline]
    pub fn row(&self, reg: Reg) -> &Row {
        &self.rows[usize::from(reg.0 - Reg::V0.0)]
    }

    #[inline]
    pub fn row_mut(&mut self, reg: Reg) -> &mut Row {
        &mut self.rows[usize::from(reg.0 - Reg::V0.0)]
    }

    #[inline]
    pub fn rows_mut(&mut self, first: Reg, count: usize) -> &mut [Row] {
        &mut self.rows[usize::from(first.0 - Reg::V0.0)..][..count]
    }

    /// Two different rows, to read the first and write the second.
    #[inline]
    pub fn rows_from_to(&mut self, from: Reg, to: Reg) -> (&Row, &mut Row) {
        let indices = [from, to].map(|reg| usize::from(reg.0 - Reg::V0.0));
        let [from, to] = self.rows.get_disjoint_mut(indices).expect("a spare row is never an operand");
        (from, to)
    }

    /// Writes the lanes in `mask`.
    #[inline(always)]
    pub fn set_row(&mut self, reg: Reg, values: &Row, mask: u64) {
        let (halves, values) = (self.row_mut(reg).as_chunks_mut::<HALF>().0, values.as_chunks().0);
        for half in 0..2 {
            match (mask >> (half * HALF)) as u32 {
                0 => {}
                u32::MAX => halves[half] = values[half],
                mask => blend(&mut halves[half], &values[half], mask),
            }
        }
    }

    /// Reads up to 64 bits from anywhere in one lane of a register tuple.
    #[inline]
    pub fn lane_bits(&self, first: Reg, lane: usize, start: u32, count: u32) -> u64 {
        let reg = first.plus((start / 32) as u16);
        let high = if start % 32 + count > 32 { self.row(reg.plus(1))[lane] } else { 0 };
        field(join(self.row(reg)[lane], high), start % 32, count)
    }

    #[inline]
    pub fn set_lane_bits(&mut self, first: Reg, lane: usize, start: u32, count: u32, value: u64) {
        let (reg, mask, value) = (first.plus((start / 32) as u16), ones(count) << (start % 32), value << (start % 32));
        for dword in 0..(start % 32 + count).div_ceil(32) {
            let slot = &mut self.row_mut(reg.plus(dword as u16))[lane];
            let (mask, value) = ((mask >> (32 * dword)) as u32, (value >> (32 * dword)) as u32);
            *slot = *slot & !mask | value & mask;
        }
    }
}

fn blend(kept: &mut Half, new: &Half, mask: u32) {
    for lane in 0..HALF {
        kept[lane] = if mask & LANE_BITS[lane] != 0 { new[lane] } else { kept[lane] };
    }
}

/// A source that is the same in all lanes.
#[derive(Clone, Copy, Debug)]
pub enum Uniform {
    Constant(u64),
    Register(Reg),
    Pair(Reg),
    Scc,
    VccIsZero,
    ExecIsZero,
}

impl Uniform {
    /// An absent operand is zero.
    pub fn new(operand: Operand, ty: ValueType, target: &Target) -> Self {
        let Operand::Reg(RegRange { first, dwords }) = operand else {
            return Self::Constant(operand.constant_bits(ty, target).unwrap_or(0));
        };
        let aperture = |address: u64| Self::Constant(address & ones(32 * u32::from(dwords)));
        match first {
            Reg::NULL | Reg::POPS_EXITING_WAVE_ID => Self::Constant(0),
            Reg::SHARED_BASE => aperture(SHARED_APERTURE),
            Reg::SHARED_LIMIT => aperture(SHARED_APERTURE | ones(32)),
            Reg::PRIVATE_BASE => aperture(PRIVATE_APERTURE),
            Reg::PRIVATE_LIMIT => aperture(PRIVATE_APERTURE | ones(32)),
            Reg::SCC => Self::Scc,
            Reg::VCCZ => Self::VccIsZero,
            Reg::EXECZ => Self::ExecIsZero,
            _ if dwords == 1 => Self::Register(first),
            _ => Self::Pair(first),
        }
    }

    #[inline]
    pub fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Constant(value) => value,
            Self::Register(reg) => wave.scalar(reg).into(),
            Self::Pair(first) => wave.pair(first),
            Self::Scc => wave.scc.into(),
            Self::VccIsZero => (wave.vcc() == 0).into(),
            Self::ExecIsZero => (wave.exec() == 0).into(),
        }
    }
}
