//! `xcnt`: an access of CDNA5 may be replayed after a page fault, so its sources must stay until it is translated.
//!
//! Much else ends a translation too. Vector accesses are translated in order, so one that has finished vouches for all
//! before it. The hardware itself waits between scalar and vector accesses, and at branches, messages and barriers.

use super::{Hold, Pending, bit};
use crate::pipeline::{Class, Counter, Event, Step, Wait};
use crate::{Category, Op, Target, Verb, op};

/// For the sources of a vector access: the accesses that have issued since, itself included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(4))]
pub(super) struct Behind {
    loads: u8,
    stores: u8,
    is_overtaken: bool,
}

impl Hold {
    /// Whether a later load has a source of this access, or of one after it, as its result. LLVM takes that for the
    /// end of the translation.
    pub fn is_overtaken(&self) -> bool {
        self.behind.is_overtaken
    }

    /// Whether a wait for other counters shows that it is a translation which has ended.
    pub fn is_translated_after(&self, wait: Wait) -> bool {
        let finishes = |counter, accesses: u8| wait.count(counter).is_some_and(|unfinished| unfinished < accesses);
        match self.event {
            Event::ScalarTranslation => finishes(Counter::Scalar, 1),
            _ => finishes(Counter::Load, self.behind.loads) || finishes(Counter::Store, self.behind.stores),
        }
    }
}

impl Pending {
    #[inline]
    pub fn may_translate(&self) -> bool {
        self.raised & (bit(Event::VectorTranslation) | bit(Event::ScalarTranslation)) != 0
    }

    #[cold]
    pub(super) fn follow_translation(&mut self, step: Step, producer: u32, target: &Target) {
        let Some(event) = Event::translation_of(step.inst.op) else {
            if self.may_translate() && Event::ends_translations(step.inst.op) {
                self.finish_translations(|_| true);
            }
            return;
        };
        self.finish_translations(|hold| hold.event != event);
        let is_overwritten = |hold: &&Hold| hold.event == Event::VectorTranslation && step.writes(hold.registers);
        let overtaken = self.holds.iter().filter(is_overwritten).map(|hold| hold.later).min();
        for hold in self.holds.iter_mut().filter(|hold| hold.event == Event::VectorTranslation) {
            hold.behind.is_overtaken |= overtaken.is_some_and(|later| hold.later >= later);
        }
        self.assume(event);
        self.advance(event, target);
        step.table.expand(step.inst).for_each_read(target, |registers| {
            let is_result = step.is(Class::READS_RESULT) && step.inst.dst[0] == registers.into();
            if !is_result || step.inst.src.contains(&step.inst.dst[0]) {
                self.hold(Hold::new(registers, event, producer));
            }
        });
        for hold in self.holds.iter_mut().filter(|hold| hold.event == Event::VectorTranslation) {
            let count = if step.inst.dst[0].is_some() { &mut hold.behind.loads } else { &mut hold.behind.stores };
            *count = count.saturating_add(1);
        }
    }

    #[cold]
    pub(super) fn finish_translations(&mut self, has_ended: impl Fn(&Hold) -> bool) {
        self.release(|hold| hold.event.is_translation() && has_ended(hold));
        for event in [Event::VectorTranslation, Event::ScalarTranslation] {
            if self.holds.iter().all(|hold| hold.event != event) {
                self.raised &= !bit(event);
            }
        }
    }

    /// `wait` ends all the holds. It need not name `xcnt` for those that its other counts end.
    #[cold]
    pub(super) fn without_implied_translations<'a>(
        &self,
        wait: Wait,
        holds: impl Iterator<Item = &'a Hold>,
        target: &Target,
    ) -> Wait {
        let others = wait.without(Counter::Translation);
        let left = holds.filter(|hold| hold.event.is_translation() && !hold.is_translated_after(others));
        left.fold(others, |wait, hold| self.also_for(wait, hold, target))
    }
}

impl Event {
    /// The translation that an operation begins. It ends those of the other kind.
    pub fn translation_of(op: Op) -> Option<Event> {
        let info = op.info();
        match info.category {
            Category::Smem if op.semantics().verb != Verb::Invalidate => Some(Event::ScalarTranslation),
            category if category.is_vmem() && info.access.is_some() && !info.class.contains(Class::ASYNC) => {
                Some(Event::VectorTranslation)
            }
            _ => None,
        }
    }

    /// Whether the hardware waits for all translations before this operation.
    pub fn ends_translations(op: Op) -> bool {
        op.info().class.intersects(Class::BRANCH | Class::SETREG | Class::GETREG)
            || op.semantics().verb == Verb::Message
            || matches!(op, op::S_TRAP | op::S_BARRIER_WAIT | op::S_BARRIER_SIGNAL | op::S_BARRIER_SIGNAL_ISFIRST)
    }
}
