//! Finds LDS that is read although the transfer which fills it has not been waited for.
//!
//! Transfers hold no registers, and which bytes they fill is not known here. Correct kernels read one buffer while the next
//! is on its way. So a read is blamed only on a path with no wait at all, and only where no store can have filled LDS.

use std::cell::Cell;

use wavelift_isa::pipeline::{Class, Counter, Event, Graph, Join, Solver, Wait};
use wavelift_isa::{Access, Category, Feature};

use crate::Finding;
use crate::flow::own_wait;
use crate::routine::Routine;
use crate::waits::insert_wait;

pub const NOT_WAITED_FOR: &str = "transfer-not-waited-for";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct State {
    /// Whether some path comes here with no wait, and the last transfer into LDS on such a path.
    has_open_path: bool,
    transfer: Option<(usize, Counter)>,
    /// Whether any path has stored to LDS, and whether some path has begun no transfer into it.
    has_stored: bool,
    has_idle_path: bool,
}

impl Join for State {
    fn assign(&mut self, other: &State) {
        *self = *other;
    }

    fn join(&mut self, other: &State) -> bool {
        let before = *self;
        self.has_open_path |= other.has_open_path;
        self.transfer = self.transfer.or(other.transfer);
        self.has_stored |= other.has_stored;
        self.has_idle_path |= other.has_idle_path;
        *self != before
    }
}

/// Only for kernels: a function cannot know what its caller has left in LDS.
pub fn check(routine: &Routine, graph: &Graph, findings: &mut Vec<Finding>) {
    if !routine.target.has(Feature::AsyncCounters) || routine.is_called {
        return;
    }
    let all = 0..routine.code.len();
    let raised = Wait::drain(all.clone().filter_map(|index| counter_of_fill(routine, index)), &routine.target);
    let awaits_loads = all.into_iter().any(|index| may_await(routine, index, Counter::Async));
    // Waves with another job take another path. A store that needs no transfer before it may be theirs.
    let others_may_store = Cell::new(false);
    let step = |index: usize, state: &mut State| {
        // A store may have filled what is read, or set up a barrier that a tensor's descriptor names. Neither excuses
        // an asynchronous load in a kernel that nowhere waits for one.
        let may_be_stored = state.has_stored || others_may_store.get();
        let is_excused = |counter| may_be_stored && (counter == Counter::Tensor || awaits_loads);
        let finding = state.transfer.filter(|&(_, counter)| overtakes(routine, index, counter) && !is_excused(counter));
        if finding.is_some() || raised.counts().any(|(counter, _)| may_await(routine, index, counter)) {
            (state.has_open_path, state.transfer) = (false, None);
        }
        if let Some(counter) = counter_of_fill(routine, index) {
            (state.transfer, state.has_idle_path) = (state.has_open_path.then_some((index, counter)), false);
        } else if stores_to_lds(routine, index) {
            state.has_stored = true;
            others_may_store.set(others_may_store.get() || state.has_idle_path);
        }
        finding
    };
    let (mut solver, entry) =
        (Solver::default(), State { has_open_path: true, has_idle_path: true, ..State::default() });
    solver.solve_and_keep(graph, &entry, |block, state| block.for_each(|index| _ = step(index, state)));
    solver.replay(graph, |block, state| {
        findings.extend(block.filter_map(|index| {
            step(index, state).map(|(producer, counter)| Finding {
                rule: NOT_WAITED_FOR,
                is_error: false,
                message: "reads LDS, on a path where nothing has waited for".into(),
                site: routine.site(index),
                producer: Some(routine.site(producer)),
                cure: insert_wait(routine, Wait::drain([counter], &routine.target)),
            })
        }))
    });
}

fn transfer(routine: &Routine, index: usize) -> Option<Event> {
    let (step, target) = (routine.step(index), &routine.target);
    Event::of(step.inst, step.table, target, routine.flat_reach()).find(|event| Event::TRANSFERS.contains(event))
}

fn counter_of_fill(routine: &Routine, index: usize) -> Option<Counter> {
    let is_load = routine.code[index].inst.op.info().access == Some(Access::Load);
    transfer(routine, index).filter(|_| is_load).map(|event| event.counter(&routine.target))
}

/// By a wait of any count, by an arrival at a barrier in LDS, or in a callee.
fn may_await(routine: &Routine, index: usize, counter: Counter) -> bool {
    let class = routine.step(index).class;
    own_wait(routine, index).count(counter).is_some()
        || class.contains(Class::LDS | Class::ASYNC)
        || class.contains(Class::CALL)
}

/// Whether the instruction reads LDS out of order with the transfers of this counter. Tensors keep their own order.
fn overtakes(routine: &Routine, index: usize, counter: Counter) -> bool {
    let info = routine.code[index].inst.op.info();
    match (transfer(routine, index), info.access) {
        (Some(event), Some(Access::Store)) => (event, counter) != (Event::Tensor, Counter::Tensor),
        (None, Some(Access::Load)) => info.category == Category::Lds,
        _ => false,
    }
}

fn stores_to_lds(routine: &Routine, index: usize) -> bool {
    let info = routine.code[index].inst.op.info();
    matches!(info.category, Category::Lds | Category::Flat)
        && matches!(info.access, Some(Access::Store | Access::Atomic))
}
