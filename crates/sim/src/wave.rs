//! The state of one wave, and the ways in which instructions read and write its registers.

use std::collections::VecDeque;
use std::ops::Range;

use wavelift_isa::{Operand, Processor, Reg, RegRange, Target, ValueType};

use crate::bits::{field, join, ones, set_bits};
use crate::fault::Result;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE, Scratch};
use crate::mode::Mode;
use crate::pending::{Pending, Ticket};
use crate::simd::{each_lane, select_lanes};

pub const MAX_LANES: usize = 64;

/// One vector register. A wave of 32 lanes uses the first half.
pub type Row = [u32; MAX_LANES];

pub const HALF: usize = MAX_LANES / 2;
pub type Half = [u32; HALF];

/// Rows past the accumulation registers, in which instructions prepare their operands. The first two are for DPP.
pub const SPARE_ROWS: Reg = Reg(Reg::COUNT as u16);
/// Two rows for each of four sources.
pub const INPUT_ROWS: Reg = SPARE_ROWS.plus(2);
/// The two dwords and the doubts of a result that is not for all lanes.
pub const PARTIAL_ROWS: Reg = INPUT_ROWS.plus(8);
/// As many rows as the largest result has halves. They hold it until all sources have been read.
pub const RESULT_ROWS: Reg = PARTIAL_ROWS.plus(3);
const ROW_COUNT: usize = RowId::of(RESULT_ROWS).number() + 64;

/// Where a vector register or a spare row starts in a wave's storage. It counts pairs of dwords, which is the largest
/// unit that the host's addresses scale by, and leaves room for the largest file.
#[derive(Clone, Copy)]
pub struct RowId(u16);

const _: () = assert!((RESULT_ROWS.0 - Reg::V0.0) as usize + 64 <= u16::MAX as usize / RowId::PER_ROW as usize);

impl RowId {
    const PER_ROW: u16 = MAX_LANES as u16 / 2;

    #[inline(always)]
    pub const fn of(reg: Reg) -> Self {
        Self((reg.0 - if reg.0 < Reg::A0.0 { Reg::V0.0 } else { Reg::A0.0 - Processor::MOST_VGPRS }) * Self::PER_ROW)
    }

    #[inline(always)]
    const fn number(self) -> usize {
        self.0 as usize / Self::PER_ROW as usize
    }

    #[inline(always)]
    fn first_half(self) -> Range<usize> {
        2 * usize::from(self.0)..2 * usize::from(self.0) + HALF
    }
}

impl From<Reg> for RowId {
    #[inline(always)]
    fn from(reg: Reg) -> Self {
        Self::of(reg)
    }
}

/// The dwords in a cache line of the host.
const LINE: usize = 16;

/// All rows. They start at a cache line, so that no vector of the host straddles two. Most are never used, and since
/// they are allocated as plain zeros, those take no memory.
struct Rows {
    storage: Box<[u32; ROW_COUNT * MAX_LANES + LINE]>,
    skipped: usize,
}

impl Rows {
    fn new() -> Self {
        let storage: Box<[u32; _]> =
            vec![0; ROW_COUNT * MAX_LANES + LINE].try_into().expect("the length is that of the array");
        Self { skipped: storage.as_ptr().addr().wrapping_neg() / 4 % LINE, storage }
    }

    #[inline(always)]
    fn all(&self) -> &[Row] {
        self.storage[self.skipped % LINE..][..ROW_COUNT * MAX_LANES].as_chunks().0
    }

    #[inline(always)]
    fn all_mut(&mut self) -> &mut [Row] {
        self.storage[self.skipped % LINE..][..ROW_COUNT * MAX_LANES].as_chunks_mut().0
    }
}

/// The same half of all rows. It starts at that half's first lane, so a [`RowId`] is all the address there is.
pub struct Halves<'a>(&'a mut [u32; ROW_COUNT * MAX_LANES - HALF]);

impl Halves<'_> {
    #[inline(always)]
    pub fn get(&self, row: RowId) -> &Half {
        self.0[row.first_half()].try_into().expect("the length is that of a half")
    }

    #[inline(always)]
    pub fn get_mut(&mut self, row: RowId) -> &mut Half {
        (&mut self.0[row.first_half()]).try_into().expect("the length is that of a half")
    }
}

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
    all_lanes: u64,
    pub state: State,
    /// While an instruction runs, this is already the address of the next.
    pub pc: u64,
    /// The address of the instruction that runs, or ran last.
    pub current: u64,
    pub steps: u64,
    pub scc: bool,
    pub mode: Mode,
    pub exceptions: u32,
    /// The high bits of VGPR numbers, as `s_set_vgpr_msb` gives them. They are part of MODE, but not of `mode`.
    pub vgpr_msb: u8,
    /// The number of its workgroup in the cluster, if there is one.
    pub cluster_rank: Option<u8>,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub indexing: bool,
    /// How often it has arrived at the barrier, and how often it has passed it.
    pub arrivals: u64,
    pub passages: u64,
    pub scalars: [u32; Reg::V0.0 as usize],
    rows: Rows,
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
            all_lanes: ones(lanes as u32),
            state: State::Ended,
            pc: 0,
            current: 0,
            steps: 0,
            scc: false,
            mode: Mode::default(),
            indexing: false,
            exceptions: 0,
            vgpr_msb: 0,
            cluster_rank: None,
            arrivals: 0,
            passages: 0,
            scalars: [0; _],
            rows: Rows::new(),
            pending: Pending::default(),
            scratch,
            reached_lds: false,
            arriving: VecDeque::new(),
            faulty_lane: None,
        }
    }

    #[inline]
    pub fn all_lanes(&self) -> u64 {
        self.all_lanes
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
    pub fn row(&self, reg: impl Into<RowId>) -> &Row {
        &self.rows.all()[reg.into().number()]
    }

    #[inline]
    pub fn row_mut(&mut self, reg: impl Into<RowId>) -> &mut Row {
        &mut self.rows.all_mut()[reg.into().number()]
    }

    #[inline]
    pub fn rows_mut(&mut self, first: Reg, count: usize) -> &mut [Row] {
        &mut self.rows.all_mut()[RowId::of(first).number()..][..count]
    }

    /// The halves of a row that this wave uses.
    #[inline(always)]
    pub fn halves(&self) -> Range<usize> {
        0..self.lanes / HALF
    }

    #[inline]
    pub fn rows_and_scratch(&mut self, first: Reg, count: usize) -> (&mut [Row], &mut Scratch) {
        (&mut self.rows.all_mut()[RowId::of(first).number()..][..count], &mut self.scratch)
    }

    #[inline(always)]
    pub fn all_rows(&mut self, half: usize) -> Halves<'_> {
        Halves(
            self.rows.all_mut().as_flattened_mut()[half % 2 * HALF..]
                .first_chunk_mut()
                .expect("the last half is left out"),
        )
    }

    #[inline(always)]
    pub fn half(&self, reg: impl Into<RowId>, half: usize) -> &Half {
        &self.row(reg).as_chunks().0[half % 2]
    }

    #[inline(always)]
    pub fn half_mut(&mut self, reg: impl Into<RowId>, half: usize) -> &mut Half {
        &mut self.row_mut(reg).as_chunks_mut().0[half % 2]
    }

    /// Writes the lanes in `mask`.
    #[inline(always)]
    pub fn set_half(&mut self, reg: impl Into<RowId>, half: usize, values: &Half, mask: u32) {
        let kept = self.half_mut(reg, half);
        if mask == u32::MAX {
            *kept = *values;
        } else {
            *kept = select_lanes(mask, values, kept);
        }
    }

    /// Writes the lanes in `mask`.
    #[inline(always)]
    pub fn set_row(&mut self, reg: impl Into<RowId> + Copy, values: &Row, mask: u64) {
        for half in self.halves() {
            self.set_half(reg, half, &values.as_chunks().0[half], (mask >> (half * HALF)) as u32);
        }
    }

    /// Reads up to 32 bits from anywhere in a register tuple, in 32 lanes. What lies above them is not cleared.
    #[inline(always)]
    pub fn half_bits(&self, first: Reg, half: usize, start: u32, count: u32) -> Half {
        let (reg, shift) = (first.plus((start / 32) as u16), start % 32);
        let (low, high) = (self.half(reg, half), self.half(reg.plus(u16::from(shift + count > 32)), half));
        each_lane!(|lane| low[lane] >> shift | high[lane] << 1 << (31 - shift))
    }

    /// Writes up to 32 bits anywhere in a register tuple, in the lanes of `mask`. They come from half of a spare row.
    #[inline(always)]
    pub fn set_half_bits(&mut self, first: Reg, half: usize, start: u32, count: u32, from: (Reg, usize), mask: u32) {
        let (reg, shift) = (first.plus((start / 32) as u16), start % 32);
        for dword in 0..(shift + count).div_ceil(32) {
            let (reg, field) = (reg.plus(dword as u16), (ones(count) << shift >> (32 * dword)) as u32);
            let (old, values) = (self.half(reg, half), self.half(from.0, from.1));
            let new = each_lane!(|lane| old[lane] & !field | values[lane].rotate_left(shift) & field);
            self.set_half(reg, half, &new, mask);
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
