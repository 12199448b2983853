//! Finds every access that a wait ends, whether or not it holds a register.
//!
//! The scoreboard of [`Pending`](wavelift_isa::pipeline::Pending) keeps only what decides the next wait: no stores, and of two
//! loads into one register the first. To keep them all for each block would take the square of a function's size, so each
//! wait is followed backwards instead, one queue at a time, until earlier waits have ended all that is left.

use std::collections::{BTreeSet, HashSet};

use wavelift_isa::pipeline::{Class, Counter, Event, Transfer};

use crate::flow::own_wait;
use crate::routine::Routine;

/// A counter, with one of its queues or with the events that are in none.
type Queue = (Counter, Option<Event>);

/// A point on a way back, before an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Point {
    instruction: usize,
    /// How many of the queue's latest accesses the wait leaves under way.
    spared: u8,
    /// How many of them the waits in between leave. Without such a wait, all.
    left: Option<u8>,
}

pub struct UnderWay<'a> {
    routine: &'a Routine,
    /// For each instruction, those that jump to it, and what it raises.
    jumps: Vec<Vec<usize>>,
    events: Vec<Vec<Event>>,
    queues: Vec<Queue>,
    /// The waits at which no count but zero says anything about a counter.
    disordered: HashSet<(usize, Counter)>,
}

impl<'a> UnderWay<'a> {
    pub fn new(routine: &'a Routine) -> Self {
        let (target, count) = (&routine.target, routine.code.len());
        let (mut jumps, mut events, mut queues) = (vec![Vec::new(); count], Vec::<Vec<Event>>::new(), Vec::new());
        let mut disorderly = HashSet::new();
        for (index, decoded) in routine.code.iter().enumerate() {
            if let Transfer::Branch(to) | Transfer::Jump(to) = decoded.transfer
                && let Some(sources) = jumps.get_mut(to as usize)
            {
                sources.push(index);
            }
            let step = routine.step(index);
            for event in events.push_mut(Event::of(step.inst, step.table, target, routine.flat_reach()).collect()) {
                let queue = (event.counter(target), event.queue(target));
                queues.extend((!queues.contains(&queue)).then_some(queue));
                disorderly.extend(event.disorders_counter(target).then_some(queue.0));
            }
        }
        let mut under_way = UnderWay { routine, jumps, events, queues, disordered: HashSet::new() };
        let is_disordered = |&(wait, counter): &(usize, Counter)| {
            own_wait(routine, wait).count(counter).is_some_and(|count| count > 0)
                && under_way.walk(wait, (counter, None), 0).iter().any(|(_, event)| event.disorders_counter(target))
        };
        let waits = disorderly.into_iter().flat_map(|counter| (0..count).map(move |wait| (wait, counter)));
        under_way.disordered = waits.filter(is_disordered).collect();
        under_way
    }

    /// The accesses that this instruction is the first to see finished, on some path.
    pub fn ended_by(&self, wait: usize) -> BTreeSet<usize> {
        let ended = |&queue: &Queue| Some(self.walk(wait, queue, self.count(wait, queue)?));
        self.queues.iter().filter_map(ended).flatten().map(|(access, _)| access).collect()
    }

    /// The most accesses of a queue that an instruction leaves under way, if it tells.
    fn count(&self, wait: usize, (counter, queue): Queue) -> Option<u8> {
        let is_ordered = || queue.is_some() && !self.disordered.contains(&(wait, counter));
        own_wait(self.routine, wait).count(counter).filter(|&count| count == 0 || is_ordered())
    }

    /// The accesses of a queue that may be under way before an instruction, but for the latest that are `spared`.
    fn walk(&self, instruction: usize, queue: Queue, spared: u8) -> Vec<(usize, Event)> {
        let (Routine { code, target, .. }, mut found) = (self.routine, Vec::new());
        let is_own = |event: &&Event| (event.counter(target), event.queue(target)) == queue;
        let (mut work, mut seen) = (vec![Point { instruction, spared, left: None }], HashSet::new());
        while let Some(point) = work.pop() {
            let jumps = &self.jumps[point.instruction];
            if !jumps.is_empty() && !seen.insert(point) {
                continue;
            }
            let goes_on = |&earlier: &usize| matches!(code[earlier].transfer, Transfer::Next | Transfer::Branch(_));
            for instruction in jumps.iter().copied().chain(point.instruction.checked_sub(1).filter(goes_on)) {
                let Point { mut spared, mut left, .. } = point;
                for &event in self.events[instruction].iter().filter(is_own) {
                    found.extend((spared == 0).then_some((instruction, event)));
                    (spared, left) = (spared.saturating_sub(1), left.map(|left| left.saturating_sub(1)));
                }
                let left = left.into_iter().chain(self.count(instruction, queue)).min();
                if left.is_none_or(|left| left > spared) && !self.routine.step(instruction).is(Class::CALL) {
                    work.push(Point { instruction, spared, left });
                }
            }
        }
        found
    }
}
