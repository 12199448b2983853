//! The scoreboard: which registers unfinished memory work still holds, and what wait would release each.

mod translation;

use super::registers::{fold, scalar_bits};
use super::{Counter, Event, FlatReach, Footprint, Join, Step, Wait};
use crate::{Feature, Reg, RegRange, Target};
use translation::Behind;

/// Registers that an event has yet to write, or to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hold {
    pub registers: RegRange,
    pub event: Event,
    /// The fewest events that have joined its queue since, on any path.
    later: u8,
    behind: Behind,
    /// For a load into LDS or a transfer that the program waits for by itself, how many marks it has set since.
    pub marks: Option<u8>,
    /// The caller's number for the instruction. Where paths meet, one of them is kept.
    pub producer: u32,
    /// Its registers, as a [`Footprint`] folds vector registers. Scalar ones are folded alike.
    folded: u64,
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
    /// The registers of all the holds, as a [`Footprint`] has them.
    scalars: u128,
    folded_vectors: u64,
    /// A bit for each kind of event that was raised since its counter was last known to be zero.
    raised: u32,
}

impl Pending {
    pub fn clear(&mut self) {
        self.holds.clear();
        (self.scalars, self.folded_vectors, self.raised) = Default::default();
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

    /// A function starts by waiting for all but stores and transfers, and it leaves nothing else unfinished.
    pub fn return_from_call(&mut self, target: &Target) {
        if target.has(Feature::AsyncCounters) {
            self.leave_only_transfers();
        } else {
            self.clear();
        }
        if Counter::Store.on(target) == Counter::Store {
            self.assume(Event::ScratchStore);
        }
    }

    /// The other function may have begun more. Those come later in their queues, so the counts of the holds stay safe.
    #[cold]
    fn leave_only_transfers(&mut self) {
        self.release(|hold| !Event::TRANSFERS.contains(&hold.event));
        self.raised = Event::TRANSFERS.into_iter().map(bit).sum();
    }

    /// Records the events that an instruction raises.
    pub fn issue(&mut self, step: Step, producer: u32, reach: FlatReach, target: &Target) {
        self.issue_with_marks(step, producer, None, reach, target);
    }

    /// The same for a load into LDS that the program waits for by itself.
    pub fn issue_async(&mut self, step: Step, producer: u32, reach: FlatReach, target: &Target) {
        self.issue_with_marks(step, producer, Some(0), reach, target);
    }

    /// Counts a mark for each such load. Transfers hold nothing until then, and the latest of each queue stands for it all.
    pub fn mark(&mut self) {
        for event in Event::TRANSFERS {
            if self.has(event) {
                self.hold(Hold { marks: Some(0), ..Hold::new(Hold::LDS, event, 0) });
            }
        }
        for marks in self.holds.iter_mut().filter_map(|hold| hold.marks.as_mut()) {
            *marks = Hold::MOST_MARKS.min(*marks + 1);
        }
    }

    #[inline]
    fn issue_with_marks(&mut self, step: Step, producer: u32, marks: Option<u8>, reach: FlatReach, target: &Target) {
        for event in Event::of(step.inst, step.table, target, reach) {
            self.assume(event);
            if !self.holds.is_empty() {
                self.advance(event, target);
            }
            event.for_each_held(step.inst, step.table, target, |registers| {
                self.hold(Hold { marks, ..Hold::new(registers, event, producer) })
            });
        }
        if target.has(Feature::TranslationCounter) {
            self.follow_translation(step, producer, target);
        }
    }

    /// Records a hold, and says whether that asks for a stricter wait than before.
    fn tighten(&mut self, hold: Hold) -> bool {
        let same = |old: &&mut Hold| (old.registers, old.event, old.marks) == (hold.registers, hold.event, hold.marks);
        let is_new = hold.folded & (self.folded_vectors | fold_scalars(self.scalars)) != hold.folded;
        let old = if is_new { None } else { self.holds.iter_mut().filter(|old| old.folded == hold.folded).find(same) };
        match old {
            Some(old) if old.later <= hold.later => return false,
            Some(old) => *old = hold,
            None => self.holds.push(hold),
        }
        hold.add_to(&mut self.scalars, &mut self.folded_vectors);
        true
    }

    /// Records a hold until the event ends. It need not be one that an instruction's operands show.
    pub fn hold(&mut self, hold: Hold) {
        self.tighten(hold);
    }

    /// Counts the event as a later one for the holds of its queue.
    #[inline]
    fn advance(&mut self, event: Event, target: &Target) {
        let (counter, members) = (event.counter(target), event.peers(target));
        let limit = counter.limit(target);
        for hold in &mut self.holds {
            hold.later += (members >> hold.event as u32) as u8 & u8::from(hold.later < limit);
        }
        // An instruction that would overflow this short counter does not issue until an earlier one has finished.
        if counter == Counter::Export {
            self.release(|hold| members & bit(hold.event) != 0 && hold.later == limit);
        }
    }

    /// Forgets the work that this wait is sure to see finished.
    #[inline]
    pub fn wait(&mut self, wait: Wait, target: &Target) {
        if !wait.is_none() && self.raised != 0 {
            self.finish_up_to(wait, target);
        }
    }

    fn finish_up_to(&mut self, wait: Wait, target: &Target) {
        let disordered = self.disordered_counters(target);
        // For each event, how many later ones show that it has finished.
        let mut counts = [u8::MAX; Event::ALL.len()];
        for event in self.events() {
            let counter = event.counter(target);
            let count = wait.count(counter).filter(|&count| count == 0 || disordered.count(counter).is_none());
            counts[event as usize] = count.unwrap_or(u8::MAX);
            if count == Some(0) {
                self.raised &= !bit(event);
            }
        }
        self.release(|hold| counts[hold.event as usize] <= hold.later);
        if self.may_translate() {
            self.finish_translations(|hold| hold.is_translated_after(wait));
        }
    }

    /// Forgets the work that has finished because its counter would otherwise overflow: no later access issues till then.
    pub fn finish_overflowing(&mut self, target: &Target) {
        let disordered = self.disordered_counters(target);
        self.release(|hold| {
            let counter = hold.event.counter(target);
            hold.later == counter.limit(target) && disordered.count(counter).is_none()
        });
    }

    fn release(&mut self, is_finished: impl Fn(&Hold) -> bool) {
        let (mut scalars, mut folded_vectors) = (0, 0);
        self.holds.retain(|hold| {
            let stays = !is_finished(hold);
            if stays {
                hold.add_to(&mut scalars, &mut folded_vectors);
            }
            stays
        });
        (self.scalars, self.folded_vectors) = (scalars, folded_vectors);
    }

    /// False only if the instruction uses no register that is held.
    #[inline]
    pub fn may_hold(&self, footprint: &Footprint) -> bool {
        self.folded_vectors & (footprint.folded_reads | footprint.folded_writes) != 0
            || self.scalars != 0 && self.scalars & (footprint.scalar_reads | footprint.scalar_writes) != 0
    }

    /// Those of an instruction's registers that may be held, folded.
    #[inline]
    fn suspects(&self, footprint: &Footprint) -> u64 {
        let scalars = self.scalars & (footprint.scalar_reads | footprint.scalar_writes);
        self.folded_vectors & (footprint.folded_reads | footprint.folded_writes) | fold_scalars(scalars)
    }

    /// Visits each hold that keeps the instruction from issuing safely.
    pub fn for_each_conflict(&self, step: Step, reach: FlatReach, target: &Target, mut visit: impl FnMut(Conflict)) {
        for (&hold, is_write) in self.conflicts(step, reach, target) {
            visit(Conflict { hold, is_write, wait: self.wait_for(hold, target) });
        }
    }

    /// Whether any hold does.
    #[inline]
    pub fn blocks(&self, step: Step, reach: FlatReach, target: &Target) -> bool {
        self.may_hold(&step) && self.conflicts(step, reach, target).next().is_some()
    }

    /// Those holds, and for each whether the instruction only writes its registers.
    #[inline]
    fn conflicts(&self, step: Step, reach: FlatReach, target: &Target) -> impl Iterator<Item = (&Hold, bool)> {
        let suspects = self.suspects(&step);
        let holds = self.holds.iter().filter(move |hold| hold.folded & suspects != 0);
        holds.filter_map(move |hold| Some((hold, hold.conflict(step, reach, target)?)))
    }

    /// The holds on any of these registers.
    pub fn holds_on(&self, registers: RegRange) -> impl Iterator<Item = Hold> {
        let is_free = registers.first.is_scalar() && self.scalars & scalar_bits(registers.into()) == 0;
        let holds = if is_free { &[] } else { &self.holds[..] };
        holds.iter().copied().filter(move |hold| hold.registers.overlaps(registers))
    }

    pub fn holds(&self) -> &[Hold] {
        &self.holds
    }

    /// The weakest wait after which the instruction can issue.
    #[inline]
    pub fn wait_before(&self, step: Step, reach: FlatReach, target: &Target) -> Wait {
        if self.may_hold(&step) { self.wait_for_conflicts(step, reach, target) } else { Wait::NONE }
    }

    fn wait_for_conflicts(&self, step: Step, reach: FlatReach, target: &Target) -> Wait {
        let holds = || self.conflicts(step, reach, target).map(|(hold, _)| hold);
        let wait = holds().fold(Wait::NONE, |wait, hold| self.also_for(wait, hold, target));
        if self.may_translate() { self.without_implied_translations(wait, holds(), target) } else { wait }
    }

    /// The wait without the counters that are known to be zero.
    pub fn weaken(&self, wait: Wait, target: &Target) -> Wait {
        let raised = wait.counts().filter(|&(counter, _)| self.is_raised(counter, target));
        raised.fold(Wait::NONE, |wait, (counter, count)| wait.with(counter, count))
    }

    /// The weakest wait that ends a hold.
    #[inline]
    pub fn wait_for(&self, hold: Hold, target: &Target) -> Wait {
        self.also_for(Wait::NONE, &hold, target)
    }

    /// The wait, made strict enough to end a hold too.
    #[inline]
    fn also_for(&self, wait: Wait, hold: &Hold, target: &Target) -> Wait {
        let counter = hold.event.counter(target);
        let count = self.disordered_counters(target).count(counter).unwrap_or(hold.later);
        wait.with(counter, count.min(counter.limit(target) - 1))
    }

    /// A count of zero for each counter of which no other count says anything at present.
    #[inline]
    fn disordered_counters(&self, target: &Target) -> Wait {
        if self.raised & (bit(Event::FlatLoad) | bit(Event::FlatStore) | bit(Event::FlatLds)) == 0 {
            return Wait::NONE;
        }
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
    #[inline]
    pub fn new(registers: RegRange, event: Event, producer: u32) -> Hold {
        let span = registers.into();
        let folded = if registers.first.is_scalar() { fold_scalars(scalar_bits(span)) } else { fold(span) };
        Hold { registers, event, later: 0, behind: Behind::default(), marks: None, producer, folded }
    }

    /// If it keeps the instruction from issuing safely: whether that only writes its registers.
    #[inline]
    fn conflict(&self, step: Step, reach: FlatReach, target: &Target) -> Option<bool> {
        let (is_read, is_write) = match self.registers.first.is_scalar() {
            true => (step.reads(self.registers), step.writes(self.registers)),
            false => (
                step.folded_reads & self.folded != 0 && step.reads_vectors(self.registers.into()),
                step.folded_writes & self.folded != 0 && step.writes_vectors(self.registers.into()),
            ),
        };
        // Most suspects only share their place in the fold.
        if is_read || is_write { self.conflict_of_use(step, [is_read, is_write], reach, target) } else { None }
    }

    fn conflict_of_use(&self, step: Step, used: [bool; 2], reach: FlatReach, target: &Target) -> Option<bool> {
        let [mut is_read, mut is_write] = used;
        if is_write && let Some(own_event) = Event::of(step.inst, step.table, target, reach).next() {
            // A load that fills half of a register does not read the other half.
            let mut sources = step.inst.src.iter().filter_map(|source| source.range());
            is_read = is_read && sources.any(|range| range.overlaps(self.registers));
            is_write = !own_event.writes_after(self.event, target);
        }
        is_read &= !self.event.holds_sources();
        ((is_read || is_write) && self.registers != Hold::LDS).then_some(!is_read)
    }

    #[inline]
    fn add_to(&self, scalars: &mut u128, folded_vectors: &mut u64) {
        if self.registers.first.is_scalar() {
            *scalars |= scalar_bits(self.registers.into());
        } else {
            *folded_vectors |= self.folded;
        }
    }
}

impl Join for Pending {
    fn assign(&mut self, other: &Pending) {
        self.holds.clone_from(&other.holds);
        (self.scalars, self.folded_vectors, self.raised) = (other.scalars, other.folded_vectors, other.raised);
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

#[inline]
fn fold_scalars(mask: u128) -> u64 {
    mask as u64 | (mask >> 64) as u64
}

#[inline]
fn bit(event: Event) -> u32 {
    1 << event as u32
}
