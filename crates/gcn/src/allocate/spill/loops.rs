//! A loop is entered with the values that it uses, and with as many of the others as it has room for. Each gets a new
//! name there, and the end of the loop shows what that name is: the old one, a phi, or a reload at the loop's top.

use super::{Join, Limit, Reload, Resident, Spiller};
use crate::allocate::demand::{demand_bound, living_through, operand_demand};
use crate::allocate::liveness::{Gap, Liveness, Loop};
use crate::machine::{Bank, BlockId, Function, Kind, Vreg};
use cranelift_entity::EntityRef;
use wavelift_isa::Target;

/// What a loop asks for, with all that is inside it.
pub(super) struct LoopSummary {
    /// By how much it is over the limit at worst with nothing spilled.
    excess: i32,
    /// The values that come into it and are read in it, in the order of their first uses.
    wanted: Vec<Vreg>,
}

/// Gives the last loop's first. One walk serves all loops, however deep their nest.
pub(super) fn summarise(
    function: &Function,
    liveness: &Liveness,
    bank: Bank,
    limit: Limit,
    target: &Target,
) -> Vec<LoopSummary> {
    let (flow, over) = (liveness.flow(bank.graph()), |demand: u32, limit: u32| demand as i32 - limit as i32);
    let mut summaries: Vec<_> =
        flow.loops().iter().map(|_| LoopSummary { excess: i32::MIN, wanted: Vec::new() }).collect();
    let mut last_uses: Vec<Gap> = vec![0; if summaries.is_empty() { 0 } else { function.banks.len() }];
    for block in function.blocks.keys() {
        let Some(innermost) = flow.innermost_loop(block) else { continue };
        let mut excess = over(liveness.pressure[liveness.last_gap(block) as usize][bank as usize], limit.anywhere);
        for (gap, instruction) in (liveness.first_gap(block)..).zip(function.instructions_of(block)) {
            let through = living_through(function, liveness, instruction, gap, bank);
            if over(through + demand_bound(instruction), limit.anywhere) > excess {
                let own = operand_demand(function, instruction, bank, target, |vreg| liveness.is_live(vreg, gap + 1));
                excess = excess.max(over(through + own, limit.anywhere));
            }
            if matches!(instruction.kind, Kind::Call) {
                excess = excess.max(over(through, limit.across_calls));
            }
            for value in function.uses(instruction).iter().map(|it| it.vreg).filter(|&it| function.banks[it] == bank) {
                let last_use = std::mem::replace(&mut last_uses[value.index()], gap);
                let is_new_to =
                    |it: &&Loop| liveness.defining_block(value) < it.header && last_use < liveness.first_gap(it.header);
                let around = std::iter::successors(Some(innermost), |it| flow.outer_loop(it));
                around.take_while(is_new_to).for_each(|it| summaries[it.index()].wanted.push(value));
            }
        }
        summaries[innermost.index()].excess = summaries[innermost.index()].excess.max(excess);
    }
    for inner in flow.loops().iter().rev() {
        if let Some(outer) = flow.outer_loop(inner) {
            summaries[outer.index()].excess = summaries[outer.index()].excess.max(summaries[inner.index()].excess);
        }
    }
    summaries.reverse();
    summaries
}

impl Spiller<'_> {
    pub(super) fn open_loop(&mut self, header: BlockId) {
        let Some(LoopSummary { excess, wanted }) = self.loops.pop() else { return };
        let first = self.liveness.first_gap(header);
        self.search += 1;
        wanted.iter().for_each(|value| self.values[value.index()].mark = self.search);
        let phis = self.function.phis_of(header).iter().filter(|phi| self.function.banks[phi.result] == self.bank);
        let idle = self.liveness.pressure[first as usize][self.bank as usize] as usize - phis.count();
        let room_for_idle = idle.saturating_sub(wanted.len()) as i32 - excess;

        let is_idle = |spiller: &Self, value: Vreg| {
            spiller.liveness.defining_block(value) < header && spiller.values[value.index()].mark != spiller.search
        };
        let kept = room_for_idle.max(0) as usize;
        if kept < self.residents.iter().filter(|it| is_idle(self, it.value)).count() {
            self.find_next_uses(header);
            let mut idle: Vec<Resident> = self.residents.iter().copied().filter(|it| is_idle(self, it.value)).collect();
            let rank = |resident: &Resident| (self.cheapness(resident, first), resident.value);
            idle.select_nth_unstable_by_key(kept, rank);
            idle[kept..].sort_unstable_by_key(rank);
            idle[kept..].iter().for_each(|resident| self.evict(resident.value, header, first));
        }
        for value in wanted.into_iter().filter(|_| room_for_idle >= 0) {
            if self.values[value.index()].resident_index.is_none()
                && self.residents.len() < self.limit.anywhere as usize
            {
                self.admit(value, value, first);
            }
        }
        for at in 0..self.residents.len() {
            let value = self.residents[at].value;
            if self.liveness.defining_block(value) < header {
                self.residents[at].name = self.new_name();
                self.open.push(Join { block: header, value, name: self.residents[at].name });
            }
        }
    }

    /// Decides what the names from the top of a loop stand for, if `block` ends one.
    pub(super) fn close_loop(&mut self, block: BlockId) {
        let closed = self.liveness.flow(self.bank.graph()).innermost_loop(block).filter(|it| it.latch == block);
        let Some(&Loop { header, .. }) = closed else { return };
        let preheader = self.function.blocks[header].predecessors(self.bank.graph())[0];
        while let Some(join @ Join { value, name, .. }) = self.open.pop_if(|join| join.block == header) {
            // It may have made way in a block that leaves the loop. Its outer name would count as live there.
            let has_stayed = self.values[value.index()].last_evicted <= self.liveness.first_gap(header);
            match (self.name_at_exit(preheader, value), self.name_at_exit(block, value)) {
                (Some(outer), Some(last)) if last == name && has_stayed => self.aliases[name.index()] = outer,
                (_, Some(_)) => self.joins.push(join),
                (_, None) => {
                    self.reloads.push(Reload { gap: self.liveness.first_gap(header), value, name, at_top: true })
                }
            }
        }
    }
}
