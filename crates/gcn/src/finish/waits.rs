//! Waits for memory as late and as weakly as each use allows, by dataflow over the whole function.

use super::line::{LineView, Lines};
use super::listing::Listing;
use super::{Code, Entry};
use crate::machine::{Async, Kind};
use wavelift_isa::pipeline::{
    Class, Counter, Event, FlatReach, Graph, Hold, Pending, RegSet, Solver, Wait, loads_into_lds,
};
use wavelift_isa::{Access, Category, Feature, SideTable, Target, op};

/// How much of a loop is searched for uses of what was loaded before it.
const LOOP_LOOKAHEAD: usize = 1024;

pub(super) fn insert(listing: &mut Listing, code: &Code, graph: &Graph, solver: &mut Solver<Pending>, target: &Target) {
    // Giving VGPRs back early is of use only if they are what keeps another wave from starting.
    let is_crowded = target.waves_for_vgprs(listing.registers().vgprs.into()) < target.max_waves();
    let deallocates = target.has(Feature::VgprDeallocation) && is_crowded && code.entry == Entry::Launched;
    let pass = Pass { reach: code.flat_reach, deallocates, table: &listing.table, target };
    let mut entry = Pending::default();
    if code.entry == Entry::Called {
        entry.return_from_call(target);
    }
    let lines = &mut listing.lines;
    solver.solve(graph, &entry, |block, pending| {
        // A soft wait joins the wait of the next line.
        let (mut carried, mut is_async) = (Wait::NONE, false);
        for index in block.clone() {
            // Most lines are arithmetic on registers that nothing holds.
            let line = lines.at(index);
            if line.is_real() && is_arithmetic(line) && !pending.may_hold(line.footprint) && carried.is_none() {
                lines[index].wait = Wait::NONE;
                continue;
            }
            let wait = carried.and(pass.wait_before(lines, index, pending));
            let line = &mut lines[index];
            let is_carried = !line.kind.has_instruction() && index + 1 < block.end;
            (line.wait, carried) = if is_carried { (Wait::NONE, wait) } else { (wait, Wait::NONE) };
            pending.wait(wait, target);
            match line.kind {
                Kind::Async(Async::Load) => is_async = true,
                Kind::Async(Async::Mark) => pending.mark(),
                _ if is_async && loads_into_lds(&line.inst) => {
                    pending.issue_async(lines.at(index).step(pass.table), index as u32, code.flat_reach, target);
                    is_async = false;
                }
                _ => pass.run(lines, index, pending),
            }
        }
    });
    if code.entry == Entry::Called {
        lines[0].wait = Wait::between_functions(target);
    }
}

/// Whether it raises no counter, and waits for none.
#[inline]
pub(super) fn is_arithmetic(line: LineView) -> bool {
    line.is(Class::VALU | Class::SALU) && !line.is(Class::EARLY_M0)
}

struct Pass<'a> {
    reach: FlatReach,
    deallocates: bool,
    table: &'a SideTable,
    target: &'a Target,
}

impl Pass<'_> {
    #[inline]
    fn wait_before(&self, lines: &Lines, index: usize, pending: &Pending) -> Wait {
        let (line, target) = (lines.at(index), self.target);
        match line.kind {
            Kind::SoftWait => {
                let wait = Wait::of(&line.inst, self.table, target);
                let weakened = pending.weaken(wait, target);
                if wait.count(Counter::Lds).is_some() { weakened.and(self.wait_for_lds(pending)) } else { weakened }
            }
            Kind::LoopEntry(last) => self.wait_before_loop(lines.view(index + 1..last as usize + 1), pending),
            Kind::Empty if index + 1 == lines.len() => pending.weaken(Wait::between_functions(target), target),
            // A load in a waterfall loop is cut off from its note, and so counts as an ordinary one.
            Kind::Async(Async::Wait(open)) => self.wait_for_lds_where(pending, |marks| {
                marks.is_none_or(|marks| u16::from(marks) > open.min(Hold::MOST_MARKS as u16 - 1))
            }),
            Kind::Async(Async::Release) => self.wait_for_lds(pending),
            Kind::Empty | Kind::Async(_) | Kind::Hint(_) | Kind::Data(_) | Kind::Verbatim => Wait::NONE,
            Kind::Real | Kind::Fixed if line.inst.op == op::S_SETPC_B64 => {
                pending.weaken(Wait::between_functions(target), target)
            }
            _ => {
                let wait = pending.wait_before(line.step(self.table), self.reach, target);
                // Assembly that reads LDS while loads fill another part of it counts those by itself, as it must for
                // LLVM.
                if line.is(Class::VMEM) || line.is(Class::LDS) && line.kind != Kind::Assembly {
                    wait.and(self.wait_for_same_memory(line, pending))
                } else {
                    wait
                }
            }
        }
    }

    /// Accesses that take different paths to one memory do not keep their order.
    fn wait_for_same_memory(&self, line: LineView, pending: &Pending) -> Wait {
        let info = line.inst.op.info();
        let mut wait = Wait::NONE;
        if line.is(Class::LDS) && info.access.is_some() || info.category == Category::Flat {
            wait = self.wait_for_lds(pending);
        }
        let writes = matches!(info.access, Some(Access::Store | Access::Atomic));
        if writes && line.is(Class::VMEM) && info.category != Category::Scratch && pending.has(Event::Scalar) {
            wait = wait.with(Counter::Scalar.on(self.target), 0);
        }
        wait
    }

    /// Loads into LDS write it too, but are counted as loads.
    fn wait_for_lds(&self, pending: &Pending) -> Wait {
        self.wait_for_lds_where(pending, |marks| marks.is_none())
    }

    fn wait_for_lds_where(&self, pending: &Pending, is_due: impl Fn(Option<u8>) -> bool) -> Wait {
        let due = pending.holds_on(Hold::LDS).filter(|hold| is_due(hold.marks));
        due.fold(Wait::NONE, |wait, hold| wait.and(pending.wait_for(hold, self.target)))
    }

    /// A wait within a loop for a load from before it would, on later rounds, wait for the loop's own work instead.
    /// So it comes before the loop, unless the loop loads the same registers again and starts other
    /// accesses before it needs them.
    fn wait_before_loop<'a>(&self, body: impl Iterator<Item = LineView<'a>>, pending: &Pending) -> Wait {
        if pending.holds().is_empty() {
            return Wait::NONE;
        }
        let (mut used, mut reloaded, mut used_at_once) = (RegSet::default(), RegSet::default(), None);
        for line in body.take(LOOP_LOOKAHEAD) {
            let is_access = line.is(Class::MEMORY);
            if pending.may_hold(line.footprint) {
                used.add_reads(line.step(self.table));
                if is_access { &mut reloaded } else { &mut used }.add_writes(line.step(self.table));
            }
            if is_access && used_at_once.is_none() {
                used_at_once = Some(used);
            }
        }
        let is_awaited = |hold: &&Hold| {
            let needed = if reloaded.touches(hold.registers) { used_at_once.as_ref() } else { Some(&used) };
            hold.registers != Hold::LDS
                && !hold.event.is_translation()
                && needed.is_some_and(|needed| needed.touches(hold.registers))
        };
        pending
            .holds()
            .iter()
            .filter(is_awaited)
            .fold(Wait::NONE, |wait, &hold| wait.and(pending.wait_for(hold, self.target)))
    }

    #[inline]
    fn run(&self, lines: &mut Lines, index: usize, pending: &mut Pending) {
        let line = lines.at(index);
        if is_arithmetic(line) || !line.kind.has_instruction() {
            return;
        }
        if line.is(Class::COUNTER_WAIT | Class::INTERPOLATION) {
            pending.wait(Wait::of(&line.inst, self.table, self.target), self.target);
        } else if line.is(Class::CALL) {
            pending.return_from_call(self.target);
        } else if line.inst.op == op::S_ENDPGM {
            // A store to scratch still needs the wave's share of it, which goes with the VGPRs.
            let may_reach_scratch = pending.has(Event::ScratchStore) || pending.has(Event::FlatStore);
            lines[index].deallocates =
                self.deallocates && line.kind != Kind::Verbatim && pending.has(Event::Store) && !may_reach_scratch;
        } else {
            pending.issue(line.step(self.table), index as u32, self.reach, self.target);
        }
    }
}
