//! Tells whether a load can really be unfinished where the dataflow says so.
//!
//! Generated kernels often test one counter twice, and skip a wait only where they have skipped the load. So the paths
//! back to the load are walked, once for each [`Condition`]. If one of those rules them all out, nothing is wrong.

use std::collections::HashMap;

use wavelift_isa::pipeline::{Class, Event, Hold};
use wavelift_isa::{Category, RegRange};

use crate::conditions::{ANY, Condition, Values};
use crate::flow::own_wait;
use crate::paths::Paths;

/// The searches of a function take so many steps for each of its instructions. After that every path counts.
const EFFORT: usize = 200;

#[derive(Default)]
pub struct Feasibility {
    conditions: Option<Vec<Condition>>,
    /// A flat access may be under way, so that only a wait for zero says anything.
    has_flat: bool,
    steps_left: usize,
    answers: HashMap<(usize, RegRange, Event), bool>,
}

/// How a path that is walked backward stands to the load.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Load {
    /// It is still to come, and has finished if more than this many accesses of its queue come first.
    Ahead(u8),
    /// It is on the path. What is left is whether the wave can get there.
    Met,
}

impl Feasibility {
    /// Whether no run reaches the instruction at `index` with these registers still held.
    pub fn rules_out(&mut self, paths: &Paths, index: usize, hold: Hold) -> bool {
        let key = (index, hold.registers, hold.event);
        if let Some(&answer) = self.answers.get(&key) {
            return answer;
        }
        let mut conditions = self.conditions.take().unwrap_or_else(|| {
            self.has_flat = paths.routine.code.iter().any(|decoded| decoded.inst.op.info().category == Category::Flat);
            self.steps_left = EFFORT * paths.routine.code.len();
            Condition::all(paths)
        });
        let is_load = matches!(hold.event, Event::Load | Event::Lds | Event::Scalar);
        let decisive = conditions.iter().position(|condition| is_load && !self.has_path(paths, index, hold, condition));
        // The next load is likely to hang on the same condition.
        decisive.into_iter().for_each(|position| conditions.swap(0, position));
        self.conditions = Some(conditions);
        self.answers.insert(key, decisive.is_some());
        decisive.is_some()
    }

    fn has_path(&mut self, paths: &Paths, end: usize, hold: Hold, condition: &Condition) -> bool {
        let target = &paths.routine.target;
        let mut unvisited = vec![(end, Load::Ahead(hold.event.counter(target).limit(target) - 1), ANY)];
        let mut best = HashMap::<(usize, Values), Load>::new();
        while let Some((next, load, values)) = unvisited.pop() {
            // At the entry of a called function, any load may be under way.
            let is_through = next == 0 && (load == Load::Met || paths.routine.is_called);
            if is_through || load == Load::Met && values == ANY || self.steps_left == 0 {
                return true;
            }
            self.steps_left -= 1;
            for index in paths.predecessors(next) {
                let Some(values) = condition.before(paths, index, next, values) else { continue };
                let Some(load) = self.pass(paths, index, hold, load) else { continue };
                // Paths that are walked backward can meet only at a branch.
                if paths.routine.step(index).is(Class::BRANCH) {
                    if best.get(&(index, values)).is_some_and(|&known| known >= load) {
                        continue;
                    }
                    best.insert((index, values), load);
                }
                unvisited.push((index, load, values));
            }
        }
        false
    }

    /// Steps back over an instruction. `None` if any load from before it has finished.
    fn pass(&self, paths: &Paths, index: usize, hold: Hold, load: Load) -> Option<Load> {
        let (routine, target, step) = (paths.routine, &paths.routine.target, paths.routine.step(index));
        let Load::Ahead(mut room) = load else { return Some(load) };
        if step.is(Class::CALL) {
            return None;
        }
        let queue = hold.event.queue(target).filter(|_| !self.has_flat);
        for event in Event::of(step.inst, step.table, target, routine.flat_reach()) {
            if event == hold.event && step.writes(hold.registers) {
                return Some(Load::Met);
            }
            room = room.checked_sub(u8::from(queue.is_some() && event.queue(target) == queue))?;
        }
        match own_wait(routine, index).count(hold.event.counter(target)) {
            Some(count) if count == 0 || queue.is_some() => Some(Load::Ahead(room.min(count.checked_sub(1)?))),
            _ => Some(Load::Ahead(room)),
        }
    }
}
