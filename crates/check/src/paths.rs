//! Looks back from an instruction along the paths that lead to it.
//!
//! The dataflow knows only that some path is at fault. Where it matters what lies on that path, it is searched for here.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use wavelift_isa::pipeline::{Class, Step, Transfer};
use wavelift_isa::{Feature, Unit, op};

use crate::routine::Routine;

/// A search gives up after this many steps, and then answers with the worst.
const LONGEST_SEARCH: usize = 4096;
const CYCLES_PER_WAIT_STATE: u8 = 4;
/// No matrix instruction has more.
const MOST_PASSES: u16 = 16;

pub struct Paths<'a> {
    pub routine: &'a Routine,
    /// The target and the source of each branch, sorted.
    branches: OnceCell<Vec<(usize, usize)>>,
}

/// How time is counted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// In wait states, as the manuals do: one for each instruction.
    Instructions,
    /// A matrix instruction also waits until the one before it has had all its passes.
    MatrixCore,
    /// Only writes of scalar registers by an ALU count.
    ScalarWrites,
}

impl<'a> Paths<'a> {
    pub fn new(routine: &'a Routine) -> Self {
        Paths { routine, branches: OnceCell::new() }
    }

    /// The instructions that can run just before this one.
    pub fn predecessors(&self, index: usize) -> impl Iterator<Item = usize> {
        let branches = self.branches.get_or_init(|| {
            let branch = |(source, transfer)| match transfer {
                Transfer::Branch(target) | Transfer::Jump(target) => Some((target as usize, source)),
                Transfer::Next | Transfer::Stop => None,
            };
            let mut branches: Vec<_> = self.routine.transfers().filter_map(branch).collect();
            branches.sort_unstable();
            branches
        });
        let goes_on =
            |&before: &usize| matches!(self.routine.code[before].transfer, Transfer::Next | Transfer::Branch(_));
        let arriving = branches[branches.partition_point(|branch| branch.0 < index)..].iter();
        let sources = arriving.take_while(move |branch| branch.0 == index).map(|branch| branch.1);
        index.checked_sub(1).filter(goes_on).into_iter().chain(sources)
    }

    /// The least time between any instruction that `starts` and the one at `end`, or `limit` if that is less.
    /// Paths through an instruction that `bars` do not count.
    pub fn least_time(
        &self,
        starts: impl Fn(usize) -> bool,
        bars: impl Fn(Step) -> bool,
        end: usize,
        clock: Clock,
        limit: u16,
    ) -> u16 {
        let passes = |step: Step| self.passes(step).filter(|_| clock == Clock::MatrixCore);
        // The time from an instruction to the end, and to the next matrix instruction.
        let mut queue =
            BinaryHeap::from([Reverse((0, end, passes(self.routine.step(end)).map_or(MOST_PASSES, |_| 0)))]);
        let (mut seen, mut least) = (HashSet::new(), limit);
        while let Some(Reverse((time, index, gap))) = queue.pop().filter(|&Reverse((time, ..))| time < least) {
            for before in self.predecessors(index) {
                if seen.len() >= LONGEST_SEARCH {
                    return time;
                }
                let step = self.routine.step(before);
                let time = time + passes(step).map_or(0, |passes| passes.saturating_sub(gap + 1));
                if !seen.insert((before, gap, time)) {
                    continue;
                } else if starts(before) {
                    least = least.min(time);
                } else if !bars(step) {
                    let own = match clock {
                        Clock::ScalarWrites => {
                            (step.is(Class::SALU | Class::VALU) && step.scalars_written() != 0).into()
                        }
                        Clock::Instructions | Clock::MatrixCore => self.wait_states(step),
                    };
                    queue.push(Reverse((time + own, before, passes(step).map_or(MOST_PASSES.min(gap + own), |_| 0))));
                }
            }
        }
        least
    }

    /// The fewest passes that a product of a narrow type takes.
    pub fn passes(&self, step: Step) -> Option<u16> {
        let timing = self.routine.target.timing(step.inst.op);
        (timing.unit == Unit::Matrix).then(|| u16::from(timing.cycles / CYCLES_PER_WAIT_STATE))
    }

    fn wait_states(&self, step: Step) -> u16 {
        let is_early = !self.routine.target.has(Feature::LongNops);
        if step.inst.op == op::S_NOP { (step.inst.simm16 & if is_early { 7 } else { 15 }) + 1 } else { 1 }
    }
}
