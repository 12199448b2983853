//! Says what each wait and each `s_nop` of a function is there for.

use wavelift_isa::op;
use wavelift_isa::pipeline::{Class, Graph, Hazards, Join, Pending, Rule, RuleBook, Solver, Step};

use crate::flow::{issue, own_wait};
use crate::routine::Routine;

/// How many instructions after a pause are searched for the one that needs it.
const REACH: usize = 8;

/// Instructions are given by their numbers in the routine.
#[derive(Clone, Copy, Debug)]
pub enum Stall {
    /// The wait is the first to see this access finished.
    Wait { wait: usize, access: usize },
    /// Without the pause, `second` would break the rule with `first`.
    Hazard { pause: usize, rule: &'static Rule, first: usize, second: usize },
}

pub fn explain_stalls(routine: &Routine) -> Vec<Stall> {
    let (mut graph, mut stalls) = (Graph::default(), Vec::new());
    graph.rebuild(routine.code.len(), routine.transfers());
    explain_waits(routine, &graph, &mut stalls);
    explain_pauses(routine, &graph, &mut stalls);
    stalls
}

fn explain_waits(routine: &Routine, graph: &Graph, stalls: &mut Vec<Stall>) {
    let step = |index, pending: &mut Pending| {
        pending.wait(own_wait(routine, index), &routine.target);
        issue(routine, index, pending);
    };
    let mut solver = Solver::default();
    solver.solve_and_keep(graph, &Pending::default(), |block, pending| block.for_each(|index| step(index, pending)));
    solver.replay(graph, |block, pending| {
        for wait in block {
            let before = if own_wait(routine, wait).is_none() { Vec::new() } else { pending.holds().to_vec() };
            step(wait, pending);
            let ended = before.iter().filter(|hold| !pending.holds().contains(hold));
            stalls.extend(ended.map(|hold| Stall::Wait { wait, access: hold.producer as usize }));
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
