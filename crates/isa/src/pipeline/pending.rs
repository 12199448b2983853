//! The scoreboard: which registers unfinished memory work still holds, and what wait would release each.

use super::{Counter, Event, FlatReach, Footprint, Join, RegSet, Wait};
use crate::{Inst, Reg, RegRange, Target};

/// Registers that an event has yet to write, or to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    pub registers: RegRange,
    pub event: Event,
    /// The fewest events that have joined its queue since, on any path.
    later: u8,
    /// For a load into LDS that the program waits for by itself, how many marks it has set since.
    pub marks: Option<u8>,
    /// The caller's number for the instruction. Where paths meet, one of them is kept.
    pub producer: u32,
}

/// An instruction's use of registers that are still held.
#[derive(Clone, Copy, Debug)]
pub struct Conflict {
    pub hold: Hold,
    pub is_write: bool,
    /// The weakest wait that releases them.
    pub wait: Wait,
}

/// The memory work that may be unfinished at one point of a program.
#[derive(Debug, Default)]
pub struct Pending {
    holds: Vec<Hold>,
    /// The registers of all the holds.
    held: RegSet,
    /// A bit for each kind of event that was raised since its counter was last known to be zero.
    raised: u32,
}

impl Pending {
    pub fn clear(&mut self) {
        self.holds.clear();
        (self.held, self.raised) = Default::default();
    }

    /// Whether an event of this kind may be unfinished.
    #[inline]
    pub fn has(&self, event: Event) -> bool {
        self.raised & bit(event) != 0
    }

    /// Whether this counter of the target may be above zero.
    pub fn is_raised(&self, counter: Counter, target: &Target) -> bool {
        self.events().any(|event| event.counter(target) == counter)
    }

    /// Takes an event of this kind to be unfinished, as one from another function may be.
    pub fn assume(&mut self, event: Event) {
        self.raised |= bit(event);
    }

    /// A function starts by waiting for all but stores, and it leaves nothing else unfinished.
    pub fn return_from_call(&mut self, target: &Target) {
        self.clear();
        if Counter::Store.on(target) == Counter::Store {
            self.assume(Event::ScratchStore);
        }
    }

    /// Records the events that an instruction raises.
    pub fn issue(&mut self, inst: &Inst, producer: u32, reach: FlatReach, target: &Target) {
        self.issue_with_marks(inst, producer, None, reach, target);
    }

    /// The same for a load into LDS that the program waits for by itself.
    pub fn issue_async(&mut self, inst: &Inst, producer: u32, reach: FlatReach, target: &Target) {
        self.issue_with_marks(inst, producer, Some(0), reach, target);
    }

    /// Counts a mark for each such load.
    pub fn mark(&mut self) {
        for marks in self.holds.iter_mut().filter_map(|hold| hold.marks.as_mut()) {
            *marks = Hold::MOST_MARKS.min(*marks + 1);
        }
    }

    #[inline]
    fn issue_with_marks(&mut self, inst: &Inst, producer: u32, marks: Option<u8>, reach: FlatReach, target: &Target) {
        for event in Event::of(inst, target, reach) {
            self.assume(event);
            if let Some(queue) = event.queue(target) {
                self.advance(queue, target);
            }
            event.for_each_held(inst, target, |registers| {
                self.hold(Hold { registers, event, later: 0, marks, producer })
            });
        }
    }

    /// Records a hold, and says whether that asks for a stricter wait than before.
    fn tighten(&mut self, hold: Hold) -> bool {
        let same = |old: &&mut Hold| (old.registers, old.event, old.marks) == (hold.registers, hold.event, hold.marks);
        let old = if self.held.touches(hold.registers) { self.holds.iter_mut().find(same) } else { None };
        match old {
            Some(old) if old.later <= hold.later => return false,
            Some(old) => *old = hold,
            None => self.holds.push(hold),
        }
        self.held.insert(hold.registers);
        true
    }

    /// Records a hold until the event ends. It need not be one that an instruction's operands show.
    pub fn hold(&mut self, hold: Hold) {
        self.tighten(hold);
    }

    fn advance(&mut self, queue: Event, target: &Target) {
        let counter = queue.counter(target);
        let members = self.events().filter(|event| event.queue(target) == Some(queue)).map(bit).sum::<u32>();
        let limit = counter.limit(target);
        for hold in self.holds.iter_mut().filter(|hold| members & bit(hold.event) != 0) {
            hold.later = limit.min(hold.later + 1);
        }
        // An instruction that would overflow this short counter does not issue until an earlier one has finished.
        if counter == Counter::Export {
            self.release(|hold| members & bit(hold.event) != 0 && hold.later == limit);
        }
    }

    /// Forgets the work that this wait is sure to see finished.
    pub fn wait(&mut self, wait: Wait, target: &Target) {
        if self.raised == 0 || wait.is_none() {
            return;
        }
        let disordered = self.disordered_counters(target);
        let mut counts = [None; Event::ALL.len()];
        for event in self.events() {
            let counter = event.counter(target);
            counts[event as usize] =
                wait.count(counter).filter(|&count| count == 0 || disordered.count(counter).is_none());
            if counts[event as usize] == Some(0) {
                self.raised &= !bit(event);
            }
        }
        self.release(|hold| counts[hold.event as usize].is_some_and(|count| count <= hold.later));
    }

    fn release(&mut self, is_finished: impl Fn(&Hold) -> bool) {
        self.holds.retain(|hold| !is_finished(hold));
        self.held = RegSet::default();
        self.holds.iter().for_each(|hold| self.held.insert(hold.registers));
    }

    /// Visits each hold that keeps the instruction from issuing safely.
    #[inline]
    pub fn for_each_conflict(
        &self,
        inst: &Inst,
        footprint: &Footprint,
        reach: FlatReach,
        target: &Target,
        visit: impl FnMut(Conflict),
    ) {
        if !self.holds.is_empty() && (self.held.intersects(&footprint.reads) || self.held.intersects(&footprint.writes))
        {
            self.find_conflicts(inst, footprint, reach, target, visit);
        }
    }

    fn find_conflicts(
        &self,
        inst: &Inst,
        footprint: &Footprint,
        reach: FlatReach,
        target: &Target,
        mut visit: impl FnMut(Conflict),
    ) {
        let own_event = Event::of(inst, target, reach).next();
        for &hold in self.holds.iter().filter(|hold| hold.registers != Hold::LDS) {
            let mut is_write = footprint.writes.touches(hold.registers);
            let mut is_read = footprint.reads.touches(hold.registers);
            if is_read && is_write && own_event.is_some() {
                // A load that fills half of a register does not read the other half.
                is_read =
                    inst.src.iter().filter_map(|source| source.range()).any(|range| range.overlaps(hold.registers));
            }
            is_read &= !hold.event.holds_sources();
            is_write &= !own_event.is_some_and(|event| event.writes_after(hold.event, target));
            if is_read || is_write {
                visit(Conflict { hold, is_write: !is_read, wait: self.wait_for(hold, target) });
            }
        }
    }

    /// The holds on any of these registers.
    pub fn holds_on(&self, registers: RegRange) -> impl Iterator<Item = Hold> {
        let holds = if self.held.touches(registers) { &self.holds[..] } else { &[] };
        holds.iter().copied().filter(move |hold| hold.registers.overlaps(registers))
    }

    pub fn holds(&self) -> &[Hold] {
        &self.holds
    }

    /// The weakest wait after which the instruction can issue.
    #[inline]
    pub fn wait_before(&self, inst: &Inst, footprint: &Footprint, reach: FlatReach, target: &Target) -> Wait {
        let mut wait = Wait::NONE;
        self.for_each_conflict(inst, footprint, reach, target, |conflict| wait = wait.and(conflict.wait));
        wait
    }

    /// The wait without the counters that are known to be zero.
    pub fn weaken(&self, wait: Wait, target: &Target) -> Wait {
        let raised = wait.counts().filter(|&(counter, _)| self.is_raised(counter, target));
        raised.fold(Wait::NONE, |wait, (counter, count)| wait.with(counter, count))
    }

    /// The weakest wait that ends a hold.
    pub fn wait_for(&self, hold: Hold, target: &Target) -> Wait {
        let counter = hold.event.counter(target);
        let count = self.disordered_counters(target).count(counter).unwrap_or(hold.later);
        Wait::NONE.with(counter, count.min(counter.limit(target) - 1))
    }

    /// A count of zero for each counter of which no other count says anything at present.
    fn disordered_counters(&self, target: &Target) -> Wait {
        let disordering = self.events().filter(|event| event.disorders_counter(target));
        Wait::drain(disordering.map(|event| event.counter(target)), target)
    }

    fn events(&self) -> impl Iterator<Item = Event> + use<> {
        super::set_bits(self.raised.into()).map(|index| Event::ALL[index])
    }
}

impl Hold {
    /// What a load into LDS holds. No register conflicts with it.
    pub const LDS: RegRange = RegRange::new(Reg::LDS_DIRECT, 1);
    /// Marks are counted no further.
    pub const MOST_MARKS: u8 = 16;

    /// A hold by the latest event of its kind.
    pub fn new(registers: RegRange, event: Event, producer: u32) -> Hold {
        Hold { registers, event, later: 0, marks: None, producer }
    }
}

impl Join for Pending {
    fn assign(&mut self, other: &Pending) {
        self.holds.clone_from(&other.holds);
        (self.held, self.raised) = (other.held, other.raised);
    }

    fn join(&mut self, other: &Pending) -> bool {
        let mut changed = other.raised & !self.raised != 0;
        self.raised |= other.raised;
        for (index, &hold) in other.holds.iter().enumerate() {
            // Paths mostly share their holds, in the same order, and this spares the search.
            changed |= self.holds.get(index) != Some(&hold) && self.tighten(hold);
        }
        changed
    }
}

fn bit(event: Event) -> u32 {
    1 << event as u32
}
