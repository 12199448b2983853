//! A workgroup's local data share, with the bookkeeping that finds races between its waves.
//!
//! Between two barriers the waves run one after the other. Each line of memory remembers which of its bytes the
//! running wave has touched since the last barrier, and which the waves before it have. An overlap that involves a
//! store is a race, whichever order the waves happened to run in, unless the store changes nothing.
//!
//! Most loads are from blocks that no wave stores to before the next barrier. They are only noted down, half a wave at a
//! time, and enter the histories if a store does come near.

use std::ops::Range;

use crate::bits::{ones, set_bits};
use crate::fault::{Problem, Result};
use crate::garbage::fill_with_garbage;
use crate::wave::{HALF, Half};

const LINE: usize = 64;
const MOST_NOTED: usize = 4096;
const WAVE_BITS: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Touched {
    loaded: u64,
    stored: u64,
}

#[derive(Clone, Copy, Default)]
struct History {
    /// The `Lds::turn` in which the line was last touched.
    turn: u64,
    own: Touched,
    others: Touched,
}

/// Loads that the histories do not know of yet.
struct Noted {
    turn: u64,
    addresses: Half,
    size: usize,
}

pub struct Lds {
    bytes: Vec<u8>,
    /// Empty when races go unchecked.
    lines: Vec<History>,
    /// The count of synchronisations so far, above the number of the running wave.
    turn: u64,
    /// For each dword, how many loads from memory are on their way into it. Empty until there is one.
    arriving: Vec<u16>,
    /// Likewise, how many stores to memory have yet to read it.
    leaving: Vec<u16>,
    noted: Vec<Noted>,
    /// Memory is cut into at most 64 blocks, of this many address bits.
    block_bits: u32,
    /// The blocks that may have been stored to since the last synchronisation.
    stored_blocks: u64,
    /// The blocks under the first so many of `noted`.
    noted_blocks: (u64, usize),
}

impl Lds {
    pub fn new(size: usize, check_races: bool) -> Self {
        Self {
            bytes: vec![0; size],
            lines: vec![History::default(); if check_races { size.div_ceil(LINE) } else { 0 }],
            turn: 0,
            arriving: Vec::new(),
            leaving: Vec::new(),
            noted: Vec::new(),
            block_bits: size.div_ceil(64).max(LINE).next_power_of_two().ilog2(),
            stored_blocks: 0,
            noted_blocks: (0, 0),
        }
    }

    pub fn reset(&mut self) {
        let size = self.bytes.len();
        self.bytes.resize(size.next_multiple_of(4), 0);
        fill_with_garbage(&mut self.bytes);
        self.bytes.truncate(size);
        self.arriving.clear();
        self.leaving.clear();
        self.synchronise();
    }

    pub fn switch_to(&mut self, wave: usize) {
        self.turn = self.turn & !ones(WAVE_BITS) | wave as u64;
    }

    /// Orders everything so far before everything that follows.
    pub fn synchronise(&mut self) {
        self.turn += 1 << WAVE_BITS;
        self.noted.clear();
        (self.stored_blocks, self.noted_blocks) = (0, (0, 0));
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Says whether 32 lanes may load from [`bytes`](Self::bytes), and if so puts that on record. If not, each must
    /// [`load`](Self::load) by itself.
    #[inline(always)]
    pub fn admit_loads(&mut self, addresses: &Half, size: usize) -> bool {
        let Some(last) = self.bytes.len().checked_sub(size) else { return false };
        if addresses.iter().fold(false, |is_outside, &address| is_outside | (address > last as u32)) {
            return false;
        }
        if !self.arriving.is_empty() && is_any_busy(&self.arriving, addresses, size) {
            return false;
        }
        if self.lines.is_empty() {
            return true;
        }
        if self.stored_blocks != 0 {
            let blocks = self.blocks(addresses, size);
            if blocks & self.stored_blocks != 0 {
                self.prepare_histories(blocks);
                return self.enter_loads(addresses, size);
            }
        }
        if self.noted.len() == MOST_NOTED {
            self.enter_noted_loads();
        }
        self.noted.push(Noted { turn: self.turn, addresses: *addresses, size });
        true
    }

    /// Stores for `lanes`, in their order, until one may be at fault. Returns those that must [`store`](Self::store) by
    /// themselves.
    #[inline(always)]
    pub fn store_lanes<const SIZE: usize>(&mut self, addresses: &Half, lanes: u32, values: &[[u8; SIZE]; HALF]) -> u32 {
        if !self.leaving.is_empty() && is_any_busy(&self.leaving, addresses, SIZE) {
            return lanes;
        }
        if !self.lines.is_empty() {
            let blocks = self.blocks(addresses, SIZE);
            self.prepare_histories(blocks);
            self.stored_blocks |= blocks;
        }
        for lane in set_bits(lanes.into()) {
            let start = addresses[lane] as usize;
            if start + SIZE > self.bytes.len() || !self.enter_uncontested_store(start, SIZE) {
                return lanes >> lane << lane;
            }
            self.bytes[start..start + SIZE].copy_from_slice(&values[lane]);
        }
        0
    }

    /// Says whether the store lies in one line, and on bytes that no other wave has touched.
    #[inline(always)]
    fn enter_uncontested_store(&mut self, start: usize, size: usize) -> bool {
        let Some(history) = self.history(start / LINE) else { return true };
        let touched = ones(size as u32) << (start % LINE);
        history.own.stored |= touched;
        start % LINE + size <= LINE && touched & (history.others.loaded | history.others.stored) == 0
    }

    /// The blocks from that of the lowest address to that of the highest byte.
    #[inline(always)]
    fn blocks(&self, addresses: &[u32], size: usize) -> u64 {
        let (mut least, mut greatest) = (u32::MAX, 0);
        for &address in addresses {
            (least, greatest) = (least.min(address), greatest.max(address));
        }
        ones((greatest.saturating_add(size as u32 - 1) >> self.block_bits) + 1) & !ones(least >> self.block_bits)
    }

    /// A line's history must see the waves in their order, so noted loads come before any other access to their blocks.
    #[inline(always)]
    fn prepare_histories(&mut self, blocks: u64) {
        let (mut noted_blocks, count) = self.noted_blocks;
        for noted in &self.noted[count..] {
            noted_blocks |= self.blocks(&noted.addresses, noted.size);
        }
        self.noted_blocks = (noted_blocks, self.noted.len());
        if blocks & noted_blocks != 0 {
            self.enter_noted_loads();
        }
    }

    #[inline(never)]
    fn enter_noted_loads(&mut self) {
        let (now, mut noted) = (self.turn, std::mem::take(&mut self.noted));
        for Noted { turn, addresses, size } in &noted {
            self.turn = *turn;
            self.enter_loads(addresses, *size);
        }
        noted.clear();
        (self.turn, self.noted, self.noted_blocks) = (now, noted, (0, 0));
    }

    /// Says whether none is a race. Those after one that is are left out.
    #[inline(never)]
    fn enter_loads(&mut self, addresses: &Half, size: usize) -> bool {
        ranges(addresses, size).all(|range| self.enter_load(range).is_none())
    }

    /// Returns the first of the bytes that another wave has stored, and this one has not.
    #[inline(always)]
    fn enter_load(&mut self, range: Range<usize>) -> Option<usize> {
        for (line, touched) in pieces(range) {
            let history = self.history(line)?;
            history.own.loaded |= touched;
            let contested = touched & history.others.stored & !history.own.stored;
            if contested != 0 {
                return Some(line * LINE + contested.trailing_zeros() as usize);
            }
        }
        None
    }

    /// Stores with no regard to races.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let range = self.range(address, bytes.len())?;
        self.bytes[range].copy_from_slice(bytes);
        Ok(())
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn range(&self, address: u64, size: usize) -> Result<Range<usize>> {
        if address + size as u64 > self.bytes.len() as u64 {
            return Err(self.stray(address, size).into());
        }
        Ok(address as usize..address as usize + size)
    }

    #[inline(always)]
    fn watched_range(&mut self, address: u64, size: usize) -> Result<Range<usize>> {
        let range = self.range(address, size)?;
        if !self.noted.is_empty() {
            self.prepare_histories(self.blocks(&[address as u32], size));
        }
        Ok(range)
    }

    #[cold]
    fn stray(&self, address: u64, size: usize) -> Problem {
        Problem::Outside { memory: "LDS".into(), offset: (address as i32).into(), size, limit: self.bytes.len() as u64 }
    }

    #[inline(always)]
    pub fn load(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let range = self.watched_range(address, bytes.len())?;
        bytes.copy_from_slice(&self.bytes[range.clone()]);
        if let Some(dword) = first_busy(&self.arriving, &range) {
            return Err(Problem::LdsNotWaitedFor { offset: dword * 4 }.into());
        }
        self.enter_load(range).map_or(Ok(()), |offset| Err(race(offset, "loads", "stored")))
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let range = self.watched_range(address, bytes.len())?;
        if let Some(dword) = first_busy(&self.leaving, &range) {
            return Err(Problem::LdsStillRead { offset: dword * 4 }.into());
        }
        self.stored_blocks |= self.blocks(&[address as u32], bytes.len());
        for (line, touched) in pieces(range.clone()) {
            let Some(history) = self.history(line) else { break };
            history.own.stored |= touched;
            let others = history.others;
            for byte in set_bits(touched & (others.loaded | others.stored)) {
                let at = line * LINE + byte;
                if self.bytes[at] != bytes[at - range.start] {
                    return Err(race(at, "changes", if others.stored >> byte & 1 != 0 { "stored" } else { "loaded" }));
                }
            }
        }
        self.bytes[range].copy_from_slice(bytes);
        Ok(())
    }

    /// Makes it a fault to load these bytes, which have just been stored, until they [`arrive`](Self::arrive).
    pub fn expect(&mut self, range: &Range<usize>) {
        count(&mut self.arriving, self.bytes.len(), range, 1);
    }

    pub fn arrive(&mut self, range: Range<usize>) {
        count(&mut self.arriving, self.bytes.len(), &range, -1);
    }

    /// Makes it a fault to store to these bytes, which have just been loaded, until they are [released](Self::release).
    pub fn reserve(&mut self, range: &Range<usize>) {
        count(&mut self.leaving, self.bytes.len(), range, 1);
    }

    pub fn release(&mut self, range: Range<usize>) {
        count(&mut self.leaving, self.bytes.len(), &range, -1);
    }

    /// Atomics race with nothing. Since waves may use them to hand data over, they also count as a synchronisation.
    pub fn update(&mut self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Result<u64> {
        let range = self.range(address, size)?;
        let old = super::little_endian(&self.bytes[range.clone()]);
        self.bytes[range].copy_from_slice(&change(old).to_le_bytes()[..size]);
        self.synchronise();
        Ok(old)
    }

    #[inline(always)]
    fn history(&mut self, line: usize) -> Option<&mut History> {
        let history = self.lines.get_mut(line)?;
        if history.turn != self.turn {
            let History { own, others, turn } = *history;
            let earlier = Touched { loaded: own.loaded | others.loaded, stored: own.stored | others.stored };
            let others = if turn >> WAVE_BITS == self.turn >> WAVE_BITS { earlier } else { Touched::default() };
            *history = History { turn: self.turn, own: Touched::default(), others };
        }
        Some(history)
    }
}

#[inline(always)]
fn ranges(addresses: &Half, size: usize) -> impl Iterator<Item = Range<usize>> {
    addresses.iter().map(move |&address| address as usize..address as usize + size)
}

fn count(counts: &mut Vec<u16>, size: usize, range: &Range<usize>, change: i16) {
    counts.resize(size.div_ceil(4), 0);
    counts[dwords(range)].iter_mut().for_each(|count| *count = count.wrapping_add_signed(change));
}

#[inline(never)]
fn is_any_busy(counts: &[u16], addresses: &Half, size: usize) -> bool {
    ranges(addresses, size).any(|range| first_busy(counts, &range).is_some())
}

#[inline(always)]
fn first_busy(counts: &[u16], range: &Range<usize>) -> Option<usize> {
    dwords(range).take_while(|&dword| dword < counts.len()).find(|&dword| counts[dword] != 0)
}

fn dwords(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / 4..bytes.end.div_ceil(4)
}

/// The one or two lines under an access, each with the mask of its bytes.
#[inline(always)]
fn pieces(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let (mut line, mut bytes) = (range.start / LINE, u128::from(ones(range.len() as u32)) << (range.start % LINE));
    std::iter::from_fn(move || {
        let piece = (bytes != 0).then_some((line, bytes as u64));
        (line, bytes) = (line + 1, bytes >> LINE);
        piece
    })
}

#[cold]
fn race(offset: usize, this: &'static str, other: &'static str) -> Box<Problem> {
    Problem::LdsRace { offset, this, other }.into()
}
