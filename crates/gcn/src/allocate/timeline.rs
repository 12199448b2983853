//! Which registers of one file are booked when.
//!
//! It is a tree over the gaps, so booking a segment and asking about one both cost the logarithm of its length.

use super::liveness::{Gap, Segment};
use super::registers::RegisterSet;

/// Each node stands for two to this power of the nodes below it.
const FAN_OUT_BITS: u32 = 3;
const FAN_OUT: usize = 1 << FAN_OUT_BITS;

#[derive(Clone, Copy, Default)]
struct Node {
    /// Booked for all of the node's gaps.
    throughout: RegisterSet,
    /// Booked here or below.
    somewhere: RegisterSet,
}

#[derive(Default)]
pub struct Timeline {
    nodes: Vec<Node>,
    /// Where each level starts among the nodes, from the single gaps up to a level of at most `FAN_OUT` nodes.
    levels: Vec<usize>,
}

impl Timeline {
    pub fn new(gaps: Gap) -> Self {
        let mut timeline = Self::default();
        timeline.reset(gaps);
        timeline
    }

    pub fn reset(&mut self, gaps: Gap) {
        self.levels.clear();
        let (mut count, mut total) = (gaps as usize + 1, 0);
        loop {
            self.levels.push(total);
            total += count;
            if count <= FAN_OUT {
                break;
            }
            count = count.div_ceil(FAN_OUT);
        }
        self.nodes.clear();
        self.nodes.resize(total, Node::default());
    }

    /// Visits the nodes that make up `segment` with `true`, and those above them with `false`.
    #[inline]
    fn cover(levels: &[usize], segment: Segment, mut visit: impl FnMut(usize, bool)) {
        let (mut from, mut to) = (segment.from as usize, segment.to as usize);
        let (mut first, mut last) = (from, to - 1);
        for (height, &level) in levels.iter().enumerate() {
            if height > 0 {
                (first, last) = (first >> FAN_OUT_BITS, last >> FAN_OUT_BITS);
                visit(level + first, false);
                if last != first {
                    visit(level + last, false);
                }
            }
            if from == to {
                continue;
            }
            let (inner_from, inner_to) = (from.div_ceil(FAN_OUT), to / FAN_OUT);
            if inner_from >= inner_to || height + 1 == levels.len() {
                (from..to).for_each(|at| visit(level + at, true));
                (from, to) = (0, 0);
            } else {
                (from..inner_from * FAN_OUT).for_each(|at| visit(level + at, true));
                (inner_to * FAN_OUT..to).for_each(|at| visit(level + at, true));
                (from, to) = (inner_from, inner_to);
            }
        }
    }

    pub fn book(&mut self, segments: &[Segment], number: usize) {
        for &segment in segments {
            Self::cover(&self.levels, segment, |at, is_inside| {
                self.nodes[at].somewhere.insert(number);
                if is_inside {
                    self.nodes[at].throughout.insert(number);
                }
            });
        }
    }

    /// The registers that are booked at any time in `segments`.
    pub fn booked(&self, segments: &[Segment]) -> RegisterSet {
        let mut booked = RegisterSet::EMPTY;
        for &segment in segments {
            Self::cover(&self.levels, segment, |at, is_inside| {
                booked |= if is_inside { self.nodes[at].somewhere } else { self.nodes[at].throughout };
            });
        }
        booked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_list_of_bookings() {
        let mut random = fastrand::Rng::with_seed(1);
        for gaps in [1, 7, 8, 64, 65, 700] {
            let mut segment = || {
                let from = random.u32(0..gaps);
                let longest = if random.bool() { gaps } else { gaps.min(from + 9) };
                Segment { from, to: random.u32(from + 1..=longest) }
            };
            let mut timeline = Timeline::new(gaps);
            let bookings: Vec<Segment> = (0..200).map(|_| segment()).collect();
            bookings.iter().enumerate().for_each(|(number, &booking)| timeline.book(&[booking], number));
            for asked in (0..200).map(|_| segment()) {
                let overlaps = |&number: &usize| bookings[number].from < asked.to && asked.from < bookings[number].to;
                assert_eq!(timeline.booked(&[asked]), (0..200).filter(overlaps).collect());
            }
        }
    }
}
