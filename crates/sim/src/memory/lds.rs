//! A workgroup's local data share, with the bookkeeping that finds races between its waves.
//!
//! Between two barriers the waves run one after the other. Each line of memory remembers which of its bytes the
//! running wave has touched since the last barrier, and which the waves before it have. An overlap that involves a
//! store is a race, whichever order the waves happened to run in, unless the store changes nothing.
//!
//! Most stretches between barriers have no store at all. Until one comes, whole instructions are only noted down.

use std::ops::Range;

use crate::bits::{ones, set_bits};
use crate::fault::{Problem, Result};
use crate::garbage::fill_with_garbage;
use crate::wave::Row;

const LINE: usize = 64;
const MOST_NOTED: usize = 1024;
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

/// The loads of one instruction, which the histories do not know of yet.
struct Noted {
    turn: u64,
    addresses: Row,
    lanes: u64,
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
    noted: Vec<Noted>,
    /// Whether the histories hold nothing since the last synchronisation.
    is_quiet: bool,
}

impl Lds {
    pub fn new(size: usize, check_races: bool) -> Self {
        let lines = vec![History::default(); if check_races { size.div_ceil(LINE) } else { 0 }];
        Self { bytes: vec![0; size], lines, turn: 0, arriving: Vec::new(), noted: Vec::new(), is_quiet: true }
    }

    pub fn reset(&mut self) {
        let size = self.bytes.len();
        self.bytes.resize(size.next_multiple_of(4), 0);
        fill_with_garbage(&mut self.bytes);
        self.bytes.truncate(size);
        self.arriving.clear();
        self.synchronise();
    }

    pub fn switch_to(&mut self, wave: usize) {
        self.turn = self.turn & !ones(WAVE_BITS) | wave as u64;
    }

    /// Orders everything so far before everything that follows.
    pub fn synchronise(&mut self) {
        self.turn += 1 << WAVE_BITS;
        self.noted.clear();
        self.is_quiet = true;
    }

    /// Says whether the loads of an instruction need no check but that of their range. If so, they are on record, and
    /// [`read`](Self::read) may perform them.
    #[inline]
    pub fn note_loads(&mut self, addresses: &Row, lanes: u64, size: usize) -> bool {
        let is_plain =
            self.arriving.is_empty() && (self.lines.is_empty() || self.is_quiet && self.noted.len() < MOST_NOTED);
        if is_plain && !self.lines.is_empty() {
            self.noted.push(Noted { turn: self.turn, addresses: *addresses, lanes, size });
        }
        is_plain
    }

    #[cold]
    fn enter_noted_loads(&mut self) {
        let (now, mut noted) = (self.turn, std::mem::take(&mut self.noted));
        for Noted { turn, addresses, lanes, size } in noted.drain(..) {
            self.turn = turn;
            for address in set_bits(lanes).map(|lane| addresses[lane] as usize) {
                for (line, touched) in pieces(address..address + size) {
                    self.history(line).into_iter().for_each(|history| history.own.loaded |= touched);
                }
            }
        }
        (self.turn, self.noted, self.is_quiet) = (now, noted, false);
    }

    #[inline(always)]
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        bytes.copy_from_slice(&self.bytes[self.range(address, bytes.len())?]);
        Ok(())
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
    fn range(&self, address: u64, size: usize) -> Result<Range<usize>> {
        if address + size as u64 > self.bytes.len() as u64 {
            return Err(self.stray(address, size).into());
        }
        Ok(address as usize..address as usize + size)
    }

    #[inline(always)]
    fn watched_range(&mut self, address: u64, size: usize) -> Result<Range<usize>> {
        if self.is_quiet {
            self.enter_noted_loads();
        }
        self.range(address, size)
    }

    #[cold]
    fn stray(&self, address: u64, size: usize) -> Problem {
        Problem::Outside { memory: "LDS".into(), offset: (address as i32).into(), size, limit: self.bytes.len() as u64 }
    }

    #[inline(always)]
    pub fn load(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let range = self.watched_range(address, bytes.len())?;
        bytes.copy_from_slice(&self.bytes[range.clone()]);
        if !self.arriving.is_empty()
            && let Some(dword) = dwords(&range).find(|&dword| self.arriving[dword] != 0)
        {
            return Err(Problem::LdsNotWaitedFor { offset: dword * 4 }.into());
        }
        for (line, touched) in pieces(range) {
            let Some(history) = self.history(line) else { break };
            history.own.loaded |= touched;
            let contested = touched & history.others.stored & !history.own.stored;
            if contested != 0 {
                return Err(race(line * LINE + contested.trailing_zeros() as usize, "loads", "stored"));
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let range = self.watched_range(address, bytes.len())?;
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
        self.arriving.resize(self.bytes.len().div_ceil(4), 0);
        self.arriving[dwords(range)].iter_mut().for_each(|count| *count = count.wrapping_add(1));
    }

    pub fn arrive(&mut self, range: Range<usize>) {
        self.arriving[dwords(&range)].iter_mut().for_each(|count| *count = count.wrapping_sub(1));
    }

    /// Atomics race with nothing. Since waves may use them to hand data over, they also count as a synchronisation.
    pub fn update(&mut self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Result<u64> {
        let range = self.range(address, size)?;
        let old = super::little_endian(&self.bytes[range.clone()]);
        self.bytes[range].copy_from_slice(&change(old).to_le_bytes()[..size]);
        self.synchronise();
        Ok(old)
    }

    #[inline]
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

fn dwords(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / 4..bytes.end.div_ceil(4)
}

/// The one or two lines under an access, each with the mask of its bytes.
#[inline]
fn pieces(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let (line, skip, mask) = (range.start / LINE, range.start % LINE, ones(range.len() as u32));
    let spills = skip + range.len() > LINE;
    std::iter::once((line, mask << skip)).chain(spills.then(|| (line + 1, mask >> (LINE - skip))))
}

#[cold]
fn race(offset: usize, this: &'static str, other: &'static str) -> Box<Problem> {
    Problem::LdsRace { offset, this, other }.into()
}
