//! Which registers of one file are booked at which gaps, and the search for the lowest that are free.
//!
//! The file is cut into *planes* of 64 registers, with one word for each gap. A search ends in the first plane that has
//! room, and a plane that nothing is booked in takes no memory. Each chunk of gaps has a summary, which stands in for
//! them in the middle of a long segment. In a long function the chunks have summaries in turn, as in a segment tree.

use super::liveness::{Gap, Segment};
use super::registers::RegisterSet;
use std::ops::Range;

const PLANE: usize = u64::BITS as usize;
const CHUNK: usize = 16;
/// How many summaries one of the next level stands for, and how many are passed one by one rather than given such a level.
const FAN_OUT: usize = 64;
const WIDEST_LEVEL: usize = 16 * FAN_OUT;

#[derive(Clone, Copy, Default)]
struct Chunk {
    /// Booked for all of the chunk's gaps, and not noted at each.
    throughout: u64,
    /// Noted at any of its gaps.
    somewhere: u64,
}

/// The summaries of one size, and the coarser ones.
#[derive(Default)]
struct Level {
    chunks: Vec<Chunk>,
    above: Option<Box<Level>>,
}

impl Level {
    fn allocate(&mut self, count: usize) {
        self.chunks.resize(count, Chunk::default());
        if count > WIDEST_LEVEL {
            self.above.insert(Box::default()).allocate(count.div_ceil(FAN_OUT));
        }
    }

    /// The chunks between `first` and `last` that the level above does not stand in for.
    #[inline]
    fn between(&self, first: usize, last: usize) -> [Range<usize>; 2] {
        match self.above.is_some() && first / FAN_OUT < last / FAN_OUT {
            true => [first + 1..(first / FAN_OUT + 1) * FAN_OUT, last / FAN_OUT * FAN_OUT..last],
            false => [first + 1..last.max(first + 1), 0..0],
        }
    }

    /// Books some gaps of the first and the last chunk, and all of those between.
    #[inline]
    fn book(&mut self, first: usize, last: usize, registers: u64) {
        self.chunks[first].somewhere |= registers;
        self.chunks[last].somewhere |= registers;
        if first + 1 < last || self.above.is_some() {
            self.book_beyond(first, last, registers);
        }
    }

    fn book_beyond(&mut self, first: usize, last: usize, registers: u64) {
        for range in self.between(first, last) {
            self.chunks[range].iter_mut().for_each(|chunk| chunk.throughout |= registers);
        }
        self.above.iter_mut().for_each(|above| above.book(first / FAN_OUT, last / FAN_OUT, registers));
    }

    /// What is booked all through the first or the last chunk, or anywhere between them.
    #[inline]
    fn booked(&self, first: usize, last: usize) -> u64 {
        let ends = self.chunks[first].throughout | self.chunks[last].throughout;
        if first + 1 < last || self.above.is_some() { ends | self.booked_beyond(first, last) } else { ends }
    }

    fn booked_beyond(&self, first: usize, last: usize) -> u64 {
        let above = self.above.as_ref().map_or(0, |above| above.booked(first / FAN_OUT, last / FAN_OUT));
        self.between(first, last).into_iter().fold(above, |booked, range| {
            self.chunks[range].iter().fold(booked, |booked, chunk| booked | chunk.throughout | chunk.somewhere)
        })
    }
}

/// Empty until its first booking.
#[derive(Default)]
struct Plane {
    gaps: Vec<u64>,
    summaries: Level,
}

impl Plane {
    #[inline]
    fn book(&mut self, segments: &[Segment], registers: u64, gap_count: usize) {
        if self.gaps.is_empty() {
            self.allocate(gap_count);
        }
        for segment in segments {
            let (mut from, to) = (segment.from as usize, segment.to as usize);
            let (first, last) = (from / CHUNK, (to - 1) / CHUNK);
            self.summaries.book(first, last, registers);
            if first + 1 < last {
                self.gaps[from..(first + 1) * CHUNK].iter_mut().for_each(|gap| *gap |= registers);
                from = last * CHUNK;
            }
            self.gaps[from..to].iter_mut().for_each(|gap| *gap |= registers);
        }
    }

    /// Books the lowest of `among` that is free, if any is, and gives it as a set.
    #[inline(never)]
    fn book_lowest(&mut self, segments: &[Segment], among: u64, gap_count: usize) -> u64 {
        let lowest = lowest(self.free(segments, among));
        if lowest != 0 {
            self.book(segments, lowest, gap_count);
        }
        lowest
    }

    /// The same for a segment that touches at most two chunks, as most do.
    #[inline]
    fn book_short(&mut self, segment: Segment, among: u64) -> u64 {
        let (from, to) = (segment.from as usize, segment.to as usize);
        let (gaps, first, last) = (&mut self.gaps[from..to], from / CHUNK, (to - 1) / CHUNK);
        let mut free = among & !self.summaries.booked(first, last);
        for gap in gaps.iter() {
            free &= !gap;
            if free == 0 {
                return 0;
            }
        }
        gaps.iter_mut().for_each(|gap| *gap |= lowest(free));
        self.summaries.book(first, last, lowest(free));
        lowest(free)
    }

    #[cold]
    fn allocate(&mut self, gap_count: usize) {
        self.gaps.resize(gap_count, 0);
        self.summaries.allocate(gap_count.div_ceil(CHUNK));
    }

    /// Those of `free` that are booked nowhere in `segments`.
    #[inline]
    fn free(&self, segments: &[Segment], mut free: u64) -> u64 {
        if self.gaps.is_empty() {
            return free;
        }
        let without = |free: u64, &booked: &u64| free & !booked;
        for segment in segments {
            let (mut from, to) = (segment.from as usize, segment.to as usize);
            let (first, last) = (from / CHUNK, (to - 1) / CHUNK);
            let chunks = &self.summaries.chunks;
            free &= !(chunks[first].throughout | chunks[last].throughout | self.gaps[from]);
            if free == 0 {
                break;
            }
            free &= !self.summaries.booked(first, last);
            if first + 1 < last {
                if free & chunks[first].somewhere != 0 {
                    free = self.gaps[from..(first + 1) * CHUNK].iter().fold(free, without);
                }
                if free & chunks[last].somewhere == 0 {
                    continue;
                }
                from = last * CHUNK;
            }
            free = self.gaps[from..to].iter().fold(free, without);
        }
        free
    }
}

fn lowest(set: u64) -> u64 {
    set & set.wrapping_neg()
}

#[derive(Default)]
pub struct Interference {
    planes: Vec<Plane>,
    gap_count: usize,
}

impl Interference {
    pub fn new(registers: usize, gap_count: Gap) -> Self {
        let mut interference = Self::default();
        interference.reset(registers, gap_count);
        interference
    }

    pub fn reset(&mut self, registers: usize, gap_count: Gap) {
        self.gap_count = gap_count as usize;
        self.planes.resize_with(registers.div_ceil(PLANE), Plane::default);
        for plane in &mut self.planes {
            plane.gaps.clear();
            plane.summaries.chunks.clear();
            plane.summaries.above = None;
        }
    }

    /// Books a register for each of `columns`, from `first` upwards.
    pub fn book_tuple<'a>(&mut self, columns: impl Iterator<Item = &'a [Segment]>, first: usize) {
        let (mut columns, mut registers) = ((first..).zip(columns).peekable(), 0);
        while let Some((number, column)) = columns.next() {
            registers |= 1 << (number % PLANE);
            if !columns.peek().is_some_and(|&(next, other)| next % PLANE != 0 && other == column) {
                self.planes[number / PLANE].book(column, std::mem::take(&mut registers), self.gap_count);
            }
        }
    }

    pub fn is_free(&self, segments: &[Segment], number: usize) -> bool {
        self.planes[number / PLANE].free(segments, 1 << (number % PLANE)) != 0
    }

    /// Those of `among` that are free all through `segments`.
    pub fn free(&self, segments: &[Segment], mut among: RegisterSet) -> RegisterSet {
        self.planes.iter().zip(&mut among.0).for_each(|(plane, word)| *word = plane.free(segments, *word));
        among
    }

    /// Books the lowest of those whose place in its plane is in `pattern`.
    #[inline(always)]
    pub fn book_first_free(&mut self, segments: &[Segment], among: &RegisterSet, pattern: u64) -> Option<usize> {
        for (at, (plane, &among)) in self.planes.iter_mut().zip(&among.0).enumerate() {
            let booked = match *segments {
                [only] if only.to - only.from <= CHUNK as Gap && !plane.gaps.is_empty() => {
                    plane.book_short(only, among & pattern)
                }
                _ => plane.book_lowest(segments, among & pattern, self.gap_count),
            };
            if booked != 0 {
                return Some(at * PLANE + booked.trailing_zeros() as usize);
            }
        }
        None
    }

    /// The lowest of `starts` and `pattern` from which each of `columns` finds its register free. They all leave room for
    /// the tuple.
    pub fn first_free_tuple<'a>(
        &self,
        columns: impl ExactSizeIterator<Item = &'a [Segment]> + Clone,
        starts: &RegisterSet,
        pattern: u64,
    ) -> Option<usize> {
        let words = starts.0[..self.planes.len()].iter().map(|starts| starts & pattern);
        words.enumerate().filter(|&(_, starts)| starts != 0).find_map(|(at, mut starts)| {
            // The dwords of a tuple often live and die together.
            let mut known: (&[Segment], u64) = (&[], 0);
            for (offset, column) in columns.clone().enumerate() {
                if column != known.0 {
                    known = (column, !self.planes[at].free(column, u64::MAX));
                }
                starts &= !(known.1 >> offset);
                if starts == 0 {
                    return None;
                }
            }
            if starts.trailing_zeros() as usize + columns.len() > PLANE {
                for (offset, column) in columns.clone().enumerate().skip(1) {
                    starts &= !(!self.planes[at + 1].free(column, u64::MAX) << (PLANE - offset));
                }
            }
            (starts != 0).then(|| at * PLANE + starts.trailing_zeros() as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_list_of_bookings() {
        let mut random = fastrand::Rng::with_seed(1);
        for gaps in [1, 7, 16, 64, 65, 700, 20_000, 1_200_000] {
            let mut segment = || {
                let from = random.u32(0..gaps);
                let longest = gaps.min(from + [9, 3000, gaps][random.usize(..3)]);
                Segment { from, to: random.u32(from + 1..=longest) }
            };
            let (mut interference, all) = (Interference::new(200, gaps), RegisterSet::range(0..200));
            let bookings: Vec<Segment> = (0..200).map(|_| segment()).collect();
            interference.book_tuple(bookings.chunks(1), 0);
            let is_free = |number: usize, it: Segment| bookings[number].from >= it.to || it.from >= bookings[number].to;
            for asked in (0..200).map(|_| [segment(), segment(), segment()]) {
                let free: RegisterSet = (0..200).filter(|&number| is_free(number, asked[0])).collect();
                assert_eq!(interference.free(&asked[..1], all), free);
                let first = (60..198).find(|first| (0..3).all(|at| is_free(first + at, asked[at])));
                assert_eq!(interference.first_free_tuple(asked.chunks(1), &RegisterSet::range(60..198), !0), first);
            }
            for asked in (0..50).map(|_| [segment()]) {
                let first = interference.free(&asked, all).first();
                assert_eq!(interference.book_first_free(&asked, &all, !0), first);
                assert!(first.is_none_or(|number| !interference.is_free(&asked, number)));
            }
        }
    }
}
