//! What one wave of a replay waits for: its registers and its counters.

use std::collections::VecDeque;

use wavelift_isa::pipeline::Counter;
use wavelift_isa::{Reg, RegRange};

use crate::operation::{Executed, Operation};
use crate::tally::Cause;

pub struct Wave<'a> {
    pub trace: &'a [Executed],
    pub position: usize,
    /// When its last instruction has issued in full.
    pub now: u32,
    /// What its next instruction waits for last.
    pub cause: Cause,
    pub priority: u8,
    /// How often it has arrived at the barrier and passed it.
    pub arrivals: u32,
    pub passages: u32,
    pub is_at_barrier: bool,
    registers: Vec<u32>,
    /// For each counter, when each access will have ended, the earliest first.
    pending: [VecDeque<(u32, Cause)>; Counter::COUNT],
}

fn numbers(range: RegRange) -> std::ops::Range<usize> {
    usize::from(range.first.0)..usize::from(range.end()).min(Reg::COUNT)
}

impl<'a> Wave<'a> {
    pub fn new(trace: &'a [Executed], now: u32) -> Wave<'a> {
        Wave {
            trace,
            position: 0,
            now,
            cause: Cause::Issue,
            priority: 0,
            arrivals: 0,
            passages: 0,
            is_at_barrier: false,
            registers: vec![0; Reg::COUNT],
            pending: Default::default(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.position == self.trace.len()
    }

    /// When all that the operation needs is there, and what comes last.
    pub fn ready_for(&self, operation: &Operation) -> (u32, Cause) {
        let registers = operation.reads.iter().flat_map(|&range| &self.registers[numbers(range)]);
        let operands = (registers.fold(self.now, |latest, &time| latest.max(time)), Cause::Dependences);
        if operation.wait.is_none() {
            return operands;
        }
        let awaited = operation.wait.counts().filter_map(|(counter, count)| {
            let pending = &self.pending[counter as usize];
            Some(pending[pending.len().checked_sub(usize::from(count) + 1)?])
        });
        awaited.fold(operands, Ord::max)
    }

    pub fn expect_results(&mut self, operation: &Operation, arrival: u32) {
        operation.writes.iter().for_each(|&range| self.registers[numbers(range)].fill(arrival));
        for &counter in &operation.raises {
            let pending = &mut self.pending[counter as usize];
            while pending.pop_front_if(|(end, _)| *end <= self.now).is_some() {}
            let place = pending.partition_point(|&(end, _)| end <= arrival);
            pending.insert(place, (arrival, Cause::awaiting(operation.timing.unit)));
        }
    }

    /// A wave keeps its place until its accesses have ended.
    pub fn leaves_at(&self) -> (u32, Cause) {
        self.pending.iter().filter_map(|pending| pending.back().copied()).fold((self.now, Cause::Issue), Ord::max)
    }
}
