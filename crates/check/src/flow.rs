//! Follows the counters and the hazards through one function.
//!
//! After an error the analysis goes on as if its cure were in place, so each missing instruction is reported once.

use std::ops::Range;

use wavelift_isa::pipeline::{Class, Conflict, Counter, Event, Graph, Hazards, Hold, Join, Pending};
use wavelift_isa::pipeline::{Remedy, RuleBook, Solver, Transfer, Violation, Wait};
use wavelift_isa::{Operand, Reg, RegFile, RegRange, Target, op};

use crate::finding::spell;
use crate::paths::Paths;
use crate::routine::Routine;
use crate::waits::{Waits, forget, insert_wait};
use crate::{Finding, Options, precaution, strictness, transfers};

/// Stands for whatever instruction of the calling function.
pub const CALLER: u32 = u32::MAX;

#[derive(Debug, Default)]
pub struct State {
    pending: Pending,
    hazards: Hazards,
}

impl Join for State {
    fn assign(&mut self, other: &State) {
        self.pending.assign(&other.pending);
        self.hazards.assign(&other.hazards);
    }

    fn join(&mut self, other: &State) -> bool {
        self.pending.join(&other.pending) | self.hazards.join(&other.hazards)
    }
}

#[derive(Debug, Default)]
pub struct Analysis {
    graph: Graph,
    solver: Solver<State>,
}

impl Analysis {
    pub fn run(&mut self, routine: &Routine, options: &Options, findings: &mut Vec<Finding>) {
        self.graph.rebuild(routine.code.len(), routine.transfers());
        transfers::check(routine, &self.graph, findings);
        let book = RuleBook::new(&routine.target, routine.code.iter().map(|decoded| decoded.footprint.class).collect());
        let mut entry = State::default();
        if routine.is_called {
            entry.hazards.assume_foreign_code(&book);
            assume_callers_loads(&mut entry.pending, &routine.target);
        }
        let (paths, waits) = (Paths::new(routine), Waits::new(options));
        let mut walk = Walk { routine, book: &book, paths, waits, options, findings: None };
        self.solver.solve_and_keep(&self.graph, &entry, |block, state| walk.block(block, state));
        walk.findings = Some(findings);
        self.solver.replay(&self.graph, |block, state| walk.block(block, state));
    }
}

/// The calling convention lets a caller leave loads into any of its registers unfinished.
fn assume_callers_loads(pending: &mut Pending, target: &Target) {
    let vectors = (0..target.file_size(RegFile::Vector)).step_by(32).map(|first| RegRange::new(Reg::vgpr(first), 32));
    let holds = vectors.flat_map(|range| [(range, Event::Load), (range, Event::Lds)]);
    for (registers, event) in holds.chain([(RegRange::new(Reg::sgpr(0), 30), Event::Scalar)]) {
        pending.assume(event);
        pending.hold(Hold::new(registers, event, CALLER));
    }
}

/// Visits what keeps an instruction from issuing safely. A return hands every register to the caller.
pub fn for_each_conflict(routine: &Routine, index: usize, pending: &Pending, mut visit: impl FnMut(Conflict)) {
    let (decoded, target) = (&routine.code[index], &routine.target);
    if routine.is_called && decoded.inst.op == op::S_SETPC_B64 && decoded.transfer == Transfer::Stop {
        for &hold in pending.holds().iter().filter(|hold| hold.registers != Hold::LDS && !hold.event.is_translation()) {
            visit(Conflict { hold, is_write: false, wait: pending.wait_for(hold, target) });
        }
    } else {
        pending.for_each_conflict(routine.step(index), routine.flat_reach(), target, visit);
    }
}

/// Starts whatever memory work an instruction starts.
pub fn issue(routine: &Routine, index: usize, pending: &mut Pending) {
    let step = routine.step(index);
    if step.inst.op == op::S_BARRIER_WAIT {
        // A barrier that has completed has told each wave whether it came first.
        let barrier = Operand::integer((step.inst.simm16 as i16).into());
        let is_answered = |hold: &Hold| {
            let signal = routine.code.get(hold.producer as usize).map(|decoded| &decoded.inst);
            signal.is_some_and(|signal| signal.op == op::S_BARRIER_SIGNAL_ISFIRST && signal.src[0] == barrier)
        };
        let answered = Vec::from_iter(pending.holds().iter().copied().filter(is_answered));
        forget(pending, &answered);
    }
    if step.class.contains(Class::CALL) {
        pending.return_from_call(&routine.target);
    } else {
        pending.issue(step, index as u32, routine.flat_reach(), &routine.target);
    }
}

pub fn own_wait(routine: &Routine, index: usize) -> Wait {
    let step = routine.step(index);
    if step.class.intersects(Class::COUNTER_WAIT | Class::INTERPOLATION) {
        Wait::of(step.inst, step.table, &routine.target)
    } else {
        Wait::NONE
    }
}

struct Walk<'a> {
    routine: &'a Routine,
    book: &'a RuleBook,
    paths: Paths<'a>,
    waits: Waits,
    options: &'a Options,
    /// Absent until the states are final.
    findings: Option<&'a mut Vec<Finding>>,
}

impl Walk<'_> {
    fn block(&mut self, block: Range<usize>, state: &mut State) {
        for index in block.clone() {
            if let Some(findings) = self.findings.as_mut().filter(|_| self.options.strict_waits) {
                findings.extend(strictness::check(self.routine, index..block.end, &state.pending));
            }
            self.follow_counters(index, &mut state.pending);
            self.follow_hazards(index, &mut state.hazards);
        }
    }

    fn follow_counters(&mut self, index: usize, pending: &mut Pending) {
        let (routine, target) = (self.routine, &self.routine.target);
        pending.wait(own_wait(routine, index), target);
        if let Some(lack) = self.waits.resolve(&self.paths, index, pending) {
            self.report(|| lack.finding(routine, index));
        }
        if matches!(routine.code[index].inst.op, op::S_BARRIER | op::S_BARRIER_SIGNAL) && pending.has(Event::Lds) {
            self.report(|| Finding {
                rule: "lds-at-barrier",
                is_error: false,
                message: "may let other waves go on while an LDS access of this one is unfinished".into(),
                site: routine.site(index),
                producer: None,
                cure: insert_wait(routine, Wait::drain([Counter::Lds], target)),
            });
        }
        issue(routine, index, pending);
    }

    fn follow_hazards(&mut self, index: usize, hazards: &mut Hazards) {
        let (routine, book) = (self.routine, self.book);
        let step = routine.step(index);
        // For each name, the violation that lacks most.
        let mut worst: Vec<(&'static str, Violation)> = Vec::new();
        hazards.for_each_violation(book, step, &|index| routine.step(index as usize), |violation| {
            let precaution = (!self.options.is_cautious).then(|| precaution::of_hazard(&self.paths, index, &violation));
            let name = precaution.flatten().unwrap_or(violation.rule.name);
            match worst.iter_mut().find(|known| known.0 == name) {
                _ if violation.producer.is_none() || self.options.allowed.contains(&name) => {}
                Some(known) if known.1.missing < violation.missing => known.1 = violation,
                Some(_) => {}
                None => worst.push((name, violation)),
            }
        });
        let mut remedy = Remedy::default();
        for &(name, violation) in &worst {
            // One path may break a rule in full, where another breaks only its precaution.
            if name != violation.rule.name && worst.iter().any(|other| other.0 == violation.rule.name) {
                continue;
            }
            self.report(|| hazard(routine, index, name, violation));
            // A cure that the user need not put in must not hide the next finding.
            if name == violation.rule.name && !violation.rule.is_disputed {
                remedy.add(violation);
            }
        }
        remedy.for_each_instruction(step.inst, &routine.target, |inst| hazards.pass_over(book, inst));
        hazards.advance(book, step, index as u32);
    }

    fn report(&mut self, finding: impl FnOnce() -> Finding) {
        if let Some(findings) = &mut self.findings {
            findings.push(finding());
        }
    }
}

fn hazard(routine: &Routine, index: usize, name: &'static str, violation: Violation) -> Finding {
    let mut remedy = Remedy::default();
    remedy.add(violation);
    let cure = spell(&routine.target, |visit| {
        remedy.for_each_instruction(&routine.code[index].compact, &routine.target, visit)
    });
    Finding {
        rule: name,
        is_error: name == violation.rule.name && !violation.is_disputed,
        message: violation.rule.complaint.into(),
        site: routine.site(index),
        producer: violation.producer.map(|producer| routine.site(producer as usize)),
        cure: format!("put `{cure}` before it"),
    }
}
