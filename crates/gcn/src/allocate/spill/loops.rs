//! A loop is entered with the values that it uses, and with as many of the others as it has room for. Each gets a new
//! name there, and the end of the loop shows what that name is: the old one, a phi, or a reload at the loop's top.

use super::{Join, Limit, Reload, Resident, Spiller};
use crate::allocate::demand::{demand_bound, living_through, operand_demand};
use crate::allocate::liveness::{Flow, Gap, Liveness, Loop};
use crate::machine::{Bank, BlockId, Function, Kind, Vreg};
use cranelift_entity::EntityRef;
use wavelift_isa::Target;

/// What a loop asks for, with all that is inside it.
pub(super) struct LoopSummary {
    /// By how much it is over the limit at worst with nothing spilled.
    excess: i32,
    /// How many values come into it and are read in it.
    wanted_count: i32,
    /// The first of those by their first uses, and no more than there are registers.
    wanted: Vec<Vreg>,
}

/// For each loop, numbered from one, a step of the way out to the nearest whose list of wanted values has room.
struct Vacancies(Vec<usize>);

impl Vacancies {
    fn number(around: Option<&Loop>) -> usize {
        around.map_or(0, |it| it.index() + 1)
    }

    /// The index of that loop, or of the nearest such around it.
    fn nearest(&mut self, from: Option<&Loop>) -> Option<usize> {
        let mut at = Self::number(from);
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at.checked_sub(1)
    }
}

/// Notes that the loops from `innermost` out to `outermost` want a value. Their counts are summed up later.
fn want(
    value: Vreg,
    [innermost, outermost]: [&Loop; 2],
    (flow, limit): (&Flow, Limit),
    summaries: &mut [LoopSummary],
    vacancies: &mut Vacancies,
) {
    summaries[innermost.index()].wanted_count += 1;
    if let Some(beyond) = flow.outer_loop(outermost) {
        summaries[beyond.index()].wanted_count -= 1;
    }
    let mut next = Some(innermost);
    while let Some(index) = vacancies.nearest(next).filter(|&index| index >= outermost.index()) {
        next = flow.outer_loop(&flow.loops()[index]);
        summaries[index].wanted.push(value);
        if summaries[index].wanted.len() >= limit.anywhere as usize {
            vacancies.0[index + 1] = Vacancies::number(next);
        }
    }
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
        flow.loops().iter().map(|_| LoopSummary { excess: i32::MIN, wanted_count: 0, wanted: Vec::new() }).collect();
    let mut vacancies = Vacancies((0..=summaries.len()).collect());
    let mut last_uses: Vec<Gap> = vec![0; if summaries.is_empty() { 0 } else { function.banks.len() }];
    for block in function.blocks.keys() {
        let Some(innermost) = flow.innermost_loop(block) else { continue };
        // A cold block makes room for itself.
        if function.blocks[block].is_cold && !function.blocks[innermost.header].is_cold {
            continue;
        }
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
                if let Some(outermost) = flow.outermost_loop(block, is_new_to) {
                    want(value, [innermost, outermost], (flow, limit), &mut summaries, &mut vacancies);
                }
            }
        }
        summaries[innermost.index()].excess = summaries[innermost.index()].excess.max(excess);
    }
    for inner in flow.loops().iter().rev() {
        if let Some(outer) = flow.outer_loop(inner) {
            if function.blocks[outer.header].is_cold || !function.blocks[inner.header].is_cold {
                summaries[outer.index()].excess = summaries[outer.index()].excess.max(summaries[inner.index()].excess);
            }
            summaries[outer.index()].wanted_count += summaries[inner.index()].wanted_count;
        }
    }
    summaries.reverse();
    summaries
}

impl Spiller<'_> {
    pub(super) fn open_loop(&mut self, around: &Loop) {
        let Some(LoopSummary { excess, wanted_count, wanted }) = self.loops.pop() else { return };
        let (header, first) = (around.header, self.liveness.first_gap(around.header));
        let phis = self.function.phis_of(header).iter().filter(|phi| self.function.banks[phi.result] == self.bank);
        let idle = self.liveness.pressure[first as usize][self.bank as usize] as usize - phis.count();
        let room_for_idle = (idle as i32 - wanted_count).max(0) - excess;

        let is_idle = |resident: &Resident| {
            self.liveness.defining_block(resident.value) < header
                && !self.next_uses.is_read_in(self.liveness, resident.value, around)
        };
        let mut idle: Vec<Resident> = self.residents.iter().copied().filter(is_idle).collect();
        let kept = room_for_idle.max(0) as usize;
        if kept < idle.len() {
            idle.iter_mut().for_each(|resident| resident.find_next_use(&self.next_uses, self.liveness, header));
            let rank = |resident: &Resident| (resident.cheapness(first), resident.value);
            idle.select_nth_unstable_by_key(kept, rank);
            idle[kept..].sort_unstable_by_key(rank);
            idle[kept..].iter().for_each(|resident| self.evict(resident.value, first));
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
                let name = self.new_name();
                (self.residents[at].name, self.residents[at].weight) = (name, self.weight(value, name));
                self.open.push(Join { block: header, value, name });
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::allocate::{copy_instruction, plain_instruction};
    use crate::machine::{Block, Span};
    use wavelift_ir::Origin;
    use wavelift_isa::{Inst, op};

    #[test]
    fn a_loop_of_a_deep_nest_lists_no_more_values_than_there_are_registers() {
        const DEPTH: usize = 300;
        let (mut function, origin) = (Function::default(), Origin::default());
        // Each block of the way in defines a value, and the innermost loop reads them all.
        let values: Vec<Vreg> = (0..DEPTH).map(|_| function.banks.push(Bank::Scalar)).collect();
        for at in 0..=2 * DEPTH {
            let start = function.instructions.len();
            if let Some(&value) = values.get(at) {
                let definition = plain_instruction(&mut function, Inst::new(op::S_MOV_B32), value, origin);
                function.instructions.push(definition);
            }
            for &value in values.iter().filter(|_| at == DEPTH) {
                let copy = function.banks.push(Bank::Scalar);
                let reader = copy_instruction(&mut function, &[(copy, value)], origin);
                function.instructions.push(reader);
            }
            let latch = (1..=DEPTH).contains(&at).then(|| 2 * DEPTH + 1 - at);
            let linear_predecessors = at.checked_sub(1).into_iter().chain(latch).map(BlockId::new).collect();
            let instructions = Span::new(start..function.instructions.len());
            function.blocks.push(Block { linear_predecessors, instructions, ..Block::default() });
        }
        let mut liveness = Liveness::default();
        liveness.compute(&function);
        let (limit, target) = (Limit { anywhere: 20, across_calls: 0 }, Target::parse("gfx942", "").unwrap());
        let summaries = summarise(&function, &liveness, Bank::Scalar, limit, &target);
        assert_eq!(summaries.len(), DEPTH);
        for (depth, summary) in (1..).zip(summaries.iter().rev()) {
            assert_eq!((summary.wanted_count as usize, &summary.wanted[..]), (depth, &values[..depth.min(20)]));
        }
    }
}
