//! Judges an instruction that uses registers which memory work may still hold.

use wavelift_isa::op;
use wavelift_isa::pipeline::{Conflict, Event, Hold, Join, Pending, Transfer, Wait};

use crate::feasibility::Feasibility;
use crate::finding::spell;
use crate::flow::{CALLER, for_each_conflict};
use crate::paths::Paths;
use crate::routine::Routine;
use crate::{Finding, Options, precaution};

pub struct Waits {
    is_cautious: bool,
    feasibility: Feasibility,
}

/// A wait that an instruction lacks.
pub struct Lack {
    blamed: Conflict,
    wait: Wait,
    precaution: Option<&'static str>,
}

impl Waits {
    pub fn new(options: &Options) -> Waits {
        Waits { is_cautious: options.is_cautious, feasibility: Feasibility::default() }
    }

    /// Finds the wait that the instruction at `index` lacks, and goes on as if what it needs had finished.
    pub fn resolve(&mut self, paths: &Paths, index: usize, pending: &mut Pending) -> Option<Lack> {
        let (routine, target) = (paths.routine, &paths.routine.target);
        let mut conflicts = Vec::new();
        for_each_conflict(routine, index, pending, |conflict| conflicts.push(conflict));
        // The last is blamed. A missing result says more than the missing translation that comes with it.
        conflicts.sort_by_key(|conflict| !conflict.hold.event.is_translation());
        let mut lack = Lack::of(&conflicts, None)?;
        if lack.blamed.hold.producer == CALLER {
            lack.wait = Wait::between_functions(target);
        } else if !self.is_cautious {
            // An access that would overflow a counter does not issue until an earlier one has finished.
            let mut unfinished = Pending::default();
            unfinished.assign(pending);
            unfinished.finish_overflowing(target);
            conflicts.retain(|conflict| unfinished.holds().contains(&conflict.hold));
            if conflicts.is_empty() {
                pending.assign(&unfinished);
                return Some(Lack { precaution: Some(precaution::FULL_COUNTER), ..lack });
            }
            let is_false = |conflict: &mut Conflict| self.feasibility.rules_out(paths, index, conflict.hold);
            let ruled_out: Vec<_> = conflicts.extract_if(.., is_false).map(|conflict| conflict.hold).collect();
            forget(pending, &ruled_out);
            let excuse = |conflict: &Conflict| precaution::of_hold(paths, index, conflict.hold);
            lack = Lack::of(&conflicts, conflicts.last().and_then(excuse))?;
            if let Some(&blamed) = conflicts.iter().rfind(|conflict| excuse(conflict).is_none()) {
                lack = Lack { blamed, precaution: None, ..lack };
            }
        }
        pending.wait(lack.wait, target);
        Some(lack)
    }
}

/// Ends these holds, and no earlier ones as a wait would.
pub fn forget(pending: &mut Pending, ended: &[Hold]) {
    let mut rest = Pending::default();
    Event::ALL.into_iter().filter(|&event| pending.has(event)).for_each(|event| rest.assume(event));
    pending.holds().iter().filter(|hold| !ended.contains(hold)).for_each(|&hold| rest.hold(hold));
    *pending = rest;
}

impl Lack {
    fn of(conflicts: &[Conflict], precaution: Option<&'static str>) -> Option<Lack> {
        let blamed = *conflicts.last()?;
        let wait = conflicts.iter().rfold(Wait::NONE, |wait, conflict| {
            if conflict.hold.is_translated_after(wait) { wait } else { wait.and(conflict.wait) }
        });
        Some(Lack { blamed, wait, precaution })
    }

    pub fn finding(&self, routine: &Routine, index: usize) -> Finding {
        let Conflict { hold, is_write, .. } = self.blamed;
        let registers = hold.registers;
        let (rule, message) = if hold.producer == CALLER {
            ("wait-at-entry", "uses a register that a load of the calling function may have yet to write".into())
        } else if routine.code[index].transfer == Transfer::Stop && routine.code[index].inst.op == op::S_SETPC_B64 {
            ("wait-at-return", format!("returns while {registers} may still be held by"))
        } else if hold.event.holds_sources() {
            ("wait-before-overwrite", format!("overwrites {registers}, which may have yet to be read by"))
        } else if is_write {
            ("wait-before-overwrite", format!("writes {registers}, which may be written afterwards by"))
        } else {
            ("wait-before-read", format!("reads {registers}, which may have yet to be written by"))
        };
        Finding {
            rule: self.precaution.unwrap_or(rule),
            is_error: self.precaution.is_none(),
            message,
            site: routine.site(index),
            producer: (hold.producer != CALLER).then(|| routine.site(hold.producer as usize)),
            cure: insert_wait(routine, self.wait),
        }
    }
}

pub fn insert_wait(routine: &Routine, wait: Wait) -> String {
    format!("put `{}` before it", spell(&routine.target, |visit| wait.for_each_instruction(&routine.target, visit)))
}
