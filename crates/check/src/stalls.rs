//! Says what each wait and each `s_nop` of a function is there for.

use std::collections::BTreeSet;

use wavelift_isa::pipeline::{Class, Counter, Graph, Hazards, Join, Pending, Rule, RuleBook, Solver, Step};
use wavelift_isa::{Feature, op};

use crate::flow::{issue, own_wait};
use crate::routine::Routine;
use crate::under_way::UnderWay;

/// How many instructions after a pause are searched for the one that needs it.
const REACH: usize = 8;

/// Instructions are given by their numbers in the routine.
#[derive(Clone, Copy, Debug)]
pub enum Stall {
    /// On some path, the wait is the first to see this access finished.
    Wait { wait: usize, access: usize },
    /// Without the pause, `second` would break the rule with `first`.
    Hazard { pause: usize, rule: &'static Rule, first: usize, second: usize },
}

pub fn explain_stalls(routine: &Routine) -> Vec<Stall> {
    let (mut graph, mut stalls) = (Graph::default(), Vec::new());
    graph.rebuild(routine.code.len(), routine.transfers());
    let under_way = UnderWay::new(routine);
    for wait in 0..routine.code.len() {
        stalls.extend(under_way.ended_by(wait).into_iter().map(|access| Stall::Wait { wait, access }));
    }
    if routine.target.has(Feature::TranslationCounter) {
        explain_translations(routine, &graph, &mut stalls);
    }
    explain_pauses(routine, &graph, &mut stalls);
    stalls
}

/// Much else than a wait ends a translation, and the scoreboard knows what.
fn explain_translations(routine: &Routine, graph: &Graph, stalls: &mut Vec<Stall>) {
    let translating = |pending: &Pending| -> BTreeSet<usize> {
        pending.holds().iter().filter(|hold| hold.event.is_translation()).map(|hold| hold.producer as usize).collect()
    };
    let step = |index, pending: &mut Pending| {
        let wait = own_wait(routine, index);
        let mut ended = wait.count(Counter::Translation).map_or_else(BTreeSet::new, |_| translating(pending));
        pending.wait(wait, &routine.target);
        ended.retain(|access| !translating(pending).contains(access));
        issue(routine, index, pending);
        ended
    };
    let mut solver = Solver::default();
    solver.solve_and_keep(graph, &Pending::default(), |block, state| block.for_each(|index| drop(step(index, state))));
    solver.replay(graph, |block, state| {
        for wait in block {
            stalls.extend(step(wait, state).into_iter().map(|access| Stall::Wait { wait, access }));
        }
    });
}

fn explain_pauses(routine: &Routine, graph: &Graph, stalls: &mut Vec<Stall>) {
    let book = RuleBook::new(&routine.target, routine.code.iter().map(|decoded| decoded.footprint.class).collect());
    let advance = |index, hazards: &mut Hazards| hazards.advance(&book, routine.step(index), index as u32);
    let is_pause = |step: Step| matches!(step.inst.op, op::S_NOP | op::V_NOP | op::S_WAITCNT_DEPCTR);
    let (mut solver, mut hurried) = (Solver::default(), Hazards::default());
    solver.solve_and_keep(graph, &Hazards::default(), |block, hazards| block.for_each(|index| advance(index, hazards)));
    solver.replay(graph, |block, hazards| {
        for pause in block {
            if is_pause(routine.step(pause)) {
                hurried.assign(hazards);
                for second in (pause + 1..routine.code.len()).take(REACH) {
                    let (step, known) = (routine.step(second), stalls.len());
                    hurried.for_each_violation(&book, step, &|index| routine.step(index as usize), |violation| {
                        let (rule, first) = (violation.rule, violation.producer.map(|first| first as usize));
                        stalls.extend(first.map(|first| Stall::Hazard { pause, rule, first, second }));
                    });
                    if stalls.len() > known || step.class.contains(Class::BRANCH) {
                        break;
                    }
                    advance(second, &mut hurried);
                }
            }
            advance(pause, hazards);
        }
    });
}
