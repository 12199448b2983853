//! Counts every access that may be unfinished, whether or not it holds a register.
//!
//! The scoreboard of [`Pending`](wavelift_isa::pipeline::Pending) keeps only what decides the next wait: no stores, and of two
//! loads into one register the first. To say what a wait is for takes them all.

use std::collections::BTreeSet;

use wavelift_isa::Target;
use wavelift_isa::pipeline::{Event, Join, Wait};

/// An event, and the number of the instruction that raised it.
type Access = (Event, usize);

#[derive(Clone, Debug, Default)]
pub struct UnderWay {
    /// Each with how many have joined its queue since. It stands once for each count that some path gives.
    counted: BTreeSet<(Access, u8)>,
    /// Those that are in no queue, or further back in theirs than a wait can count.
    uncounted: BTreeSet<Access>,
}

impl UnderWay {
    pub fn raise(&mut self, event: Event, instruction: usize, target: &Target) {
        let Some(queue) = event.queue(target) else {
            self.uncounted.insert((event, instruction));
            return;
        };
        let limit = event.counter(target).limit(target);
        for (access, later) in std::mem::take(&mut self.counted) {
            match later + u8::from(access.0.queue(target) == Some(queue)) {
                later if later >= limit && access.0.queue(target) == Some(queue) => self.uncounted.insert(access),
                later => self.counted.insert((access, later)),
            };
        }
        self.counted.insert(((event, instruction), 0));
    }

    /// Ends the accesses that the wait is sure to see finished, and gives their instructions.
    pub fn finish(&mut self, wait: Wait, target: &Target) -> BTreeSet<usize> {
        let disordering = self.uncounted.iter().filter(|(event, _)| event.disorders_counter(target));
        let disordered = Wait::drain(disordering.map(|(event, _)| event.counter(target)), target);
        let is_finished = |event: Event, later: u8| {
            let (counter, is_queued) = (event.counter(target), event.queue(target).is_some());
            let is_ordered = is_queued && disordered.count(counter).is_none();
            wait.count(counter).is_some_and(|count| count == 0 || is_ordered && count <= later)
        };
        let counted = self.counted.extract_if(.., |&((event, _), later)| is_finished(event, later));
        let uncounted = self.uncounted.extract_if(.., |&(event, _)| is_finished(event, u8::MAX));
        counted.map(|(access, _)| access).chain(uncounted).map(|(_, instruction)| instruction).collect()
    }
}

impl Join for UnderWay {
    fn assign(&mut self, other: &UnderWay) {
        self.clone_from(other);
    }

    fn join(&mut self, other: &UnderWay) -> bool {
        let before = (self.counted.len(), self.uncounted.len());
        self.counted.extend(&other.counted);
        self.uncounted.extend(&other.uncounted);
        before != (self.counted.len(), self.uncounted.len())
    }
}
