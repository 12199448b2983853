//! Copies between LDS and global memory that go on beside their wave: asynchronous loads and stores, and tensors.
//!
//! A copy takes effect at once, but its bytes in LDS stay off limits for as long as hardware may still be at work on them. That is
//! until the wave waits for the copy, or until any wave looks at a barrier in LDS that the copy is to arrive at.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Location, Memory, require_alignment};
use crate::bits::{field, ones};
use crate::fault::{Problem, Result};
use crate::wave::Wave;

/// What the counters can hold. A wave stalls rather than have more under way.
pub const MOST_COPIES: usize = 63;
pub const BARRIER_BYTES: usize = 8;
/// The manual leaves the width of a barrier's count open. This is what Triton takes it for.
const COUNT_BITS: u32 = 29;
/// The most bytes that LDS takes in one access.
const PIECE: usize = 64;

/// The copies of one engine end in the order in which they began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    AsyncLoads,
    AsyncStores,
    Tensors,
}

impl Engine {
    pub const ALL: [Self; 3] = [Self::AsyncLoads, Self::AsyncStores, Self::Tensors];
}

/// What one instruction has under way in LDS.
#[derive(Default)]
pub struct Copying {
    filled: Vec<Range<usize>>,
    drained: Vec<Range<usize>>,
    /// The barriers that it arrives at when it ends.
    barriers: Vec<usize>,
}

/// For each wave and engine. Empty until there is a copy.
pub type Copies = Vec<[VecDeque<Copying>; Engine::ALL.len()]>;

/// A barrier after `count` arrivals. Its low dword counts down, and when that borrows from the phase above it, the count starts
/// again from the value in the high dword.
pub fn after_arrivals(barrier: u64, count: u64) -> u64 {
    let state = barrier.wrapping_sub(count) & ones(32);
    let has_opened = field(state, COUNT_BITS - 1, 1) != 0;
    barrier & !ones(32) | if has_opened { state & !ones(COUNT_BITS) | field(barrier, 32, 16) } else { state }
}

/// LDS counts what is under way by dwords, so ranges are joined only where that changes no count.
fn extend(ranges: &mut Vec<Range<usize>>, more: Range<usize>) {
    match ranges.last_mut() {
        Some(last) if last.end == more.start && more.start.is_multiple_of(4) => last.end = more.end,
        _ => ranges.push(more),
    }
}

/// The parts of `range` that lie in one line of LDS each.
fn pieces(range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let starts = (range.start / PIECE * PIECE..range.end).step_by(PIECE);
    starts.map(move |start| start.max(range.start)..range.end.min(start + PIECE)).filter(|piece| !piece.is_empty())
}

impl Copying {
    /// Copies from `source` to the bytes `to` of LDS.
    pub fn fill(
        &mut self,
        wave: &mut Wave,
        memory: &mut Memory,
        lane: usize,
        source: Location,
        to: Range<usize>,
    ) -> Result<()> {
        for piece in pieces(to.clone()) {
            let bytes = &mut [0; PIECE][..piece.len()];
            memory.load(wave, lane, source.plus(piece.start - to.start), bytes)?;
            memory.store(wave, lane, Location::Lds(piece.start as u64), bytes)?;
            if piece.end <= memory.lds.size() {
                memory.lds.expect(&piece);
                extend(&mut self.filled, piece);
            }
        }
        Ok(())
    }

    /// Copies the bytes `from` of LDS to `destination`.
    pub fn drain(
        &mut self,
        wave: &mut Wave,
        memory: &mut Memory,
        lane: usize,
        from: Range<usize>,
        destination: Location,
    ) -> Result<()> {
        for piece in pieces(from.clone()) {
            let bytes = &mut [0; PIECE][..piece.len()];
            memory.load(wave, lane, Location::Lds(piece.start as u64), bytes)?;
            memory.store(wave, lane, destination.plus(piece.start - from.start), bytes)?;
            if piece.end <= memory.lds.size() {
                memory.lds.reserve(&piece);
                extend(&mut self.drained, piece);
            }
        }
        Ok(())
    }

    /// Until then the barrier counts as being filled, which brings a load of it to [`Memory::deliver_arrivals`].
    pub fn arrive_at(&mut self, memory: &mut Memory, address: u64) -> Result<()> {
        require_alignment(address, BARRIER_BYTES as u64)?;
        let barrier = memory.lds.range(address, BARRIER_BYTES)?;
        memory.lds.expect(&barrier);
        self.barriers.push(barrier.start);
        Ok(())
    }
}

impl Memory<'_> {
    fn queue(&mut self, wave: usize, engine: Engine) -> Option<&mut VecDeque<Copying>> {
        Some(&mut self.copies.get_mut(wave)?[engine as usize])
    }

    pub fn begin_copy(&mut self, wave: usize, engine: Engine, copying: Copying) -> Result<()> {
        self.copies.resize_with(self.copies.len().max(wave + 1), Default::default);
        self.copies[wave][engine as usize].push_back(copying);
        self.await_copies(wave, engine, MOST_COPIES)
    }

    /// Ends all but the last `left`.
    pub fn await_copies(&mut self, wave: usize, engine: Engine, left: usize) -> Result<()> {
        while let Some(copying) =
            self.queue(wave, engine).filter(|queue| queue.len() > left).and_then(VecDeque::pop_front)
        {
            copying.filled.into_iter().for_each(|range| self.lds.arrive(range));
            copying.drained.into_iter().for_each(|range| self.lds.release(range));
            for barrier in copying.barriers {
                self.lds.arrive(barrier..barrier + BARRIER_BYTES);
                self.lds.update(barrier as u64, BARRIER_BYTES, |old| after_arrivals(old, 1))?;
            }
        }
        Ok(())
    }

    /// For a wave that has ended.
    pub fn finish_copies(&mut self, wave: usize) -> Result<()> {
        Engine::ALL.into_iter().try_for_each(|engine| self.await_copies(wave, engine, 0))
    }

    /// Ends an engine's copies up to the last that passes `test`, and says whether there is one.
    fn await_last(&mut self, wave: usize, engine: Engine, test: impl Fn(&Copying) -> bool) -> Result<bool> {
        let later = self.queue(wave, engine).and_then(|queue| queue.iter().rev().position(test));
        later.map_or(Ok(false), |left| self.await_copies(wave, engine, left).map(|()| true))
    }

    /// A wave's tensors keep their order, so one that fills these bytes of LDS or drains them need not wait for an earlier one.
    pub fn follow_tensors(&mut self, wave: usize, bytes: &Range<usize>, fills: bool) -> Result<()> {
        let overlaps = |other: &Range<usize>| other.start < bytes.end && bytes.start < other.end;
        let conflicts = |earlier: &Copying| if fills { &earlier.drained } else { &earlier.filled }.iter().any(overlaps);
        self.await_last(wave, Engine::Tensors, conflicts).map(drop)
    }

    /// If the problem is a load of a barrier that copies are to arrive at, ends those. Says whether it is.
    pub(super) fn deliver_arrivals(&mut self, problem: &Problem) -> Result<bool> {
        let Problem::LdsNotWaitedFor { offset } = *problem else { return Ok(false) };
        let (barrier, mut is_barrier) = (offset / BARRIER_BYTES * BARRIER_BYTES, false);
        for (wave, engine) in (0..self.copies.len()).flat_map(|wave| Engine::ALL.map(|engine| (wave, engine))) {
            is_barrier |= self.await_last(wave, engine, |copying| copying.barriers.contains(&barrier))?;
        }
        Ok(is_barrier)
    }
}
