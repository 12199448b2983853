//! When each value is next read, as the wave would come to it.

use crate::allocate::liveness::{Gap, Liveness, Loop};
use crate::machine::{Bank, BlockId, Function, Graph, Incoming, Vreg};
use cranelift_entity::EntityRef;

/// How long it seems until a loop is left, in gaps.
const LOOP_EXIT: u32 = 1 << 20;

pub struct NextUses {
    graph: Graph,
    /// Where each value's uses start in `gaps`, and then where the last ones end.
    starts: Vec<u32>,
    gaps: Vec<Gap>,
}

impl NextUses {
    pub fn new(function: &Function, liveness: &Liveness, bank: Bank) -> Self {
        let mut starts = vec![0; function.banks.len() + 2];
        for_each_use(function, liveness, bank, |vreg, _| starts[vreg.index() + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut gaps = vec![0; starts[starts.len() - 1] as usize];
        for_each_use(function, liveness, bank, |vreg, gap| {
            gaps[starts[vreg.index() + 1] as usize] = gap;
            starts[vreg.index() + 1] += 1;
        });
        starts.windows(2).for_each(|ends| gaps[ends[0] as usize..ends[1] as usize].sort_unstable());
        Self { graph: bank.graph(), starts, gaps }
    }

    /// `gap`, which lies in `block`, plus the distance from there to the next use.
    pub fn after(&self, liveness: &Liveness, value: Vreg, block: BlockId, gap: Gap) -> u32 {
        let uses = &self.gaps[self.starts[value.index()] as usize..self.starts[value.index() + 1] as usize];
        let first_from = |gap: Gap| uses.get(uses.partition_point(|&used| used < gap)).copied().unwrap_or(Gap::MAX);
        let ahead = first_from(gap);
        let mut delay = 0u32;
        for Loop { header, latch, .. } in liveness.loops_around(self.graph, block) {
            let (top, end) = (liveness.first_gap(header), liveness.last_gap(latch));
            if ahead <= end {
                break;
            }
            if liveness.defining_block(value) < header && first_from(top) < gap {
                return delay.saturating_add(end + first_from(top) - top);
            }
            delay = delay.saturating_add(LOOP_EXIT);
        }
        ahead.saturating_add(delay)
    }
}

fn for_each_use(function: &Function, liveness: &Liveness, bank: Bank, mut visit: impl FnMut(Vreg, Gap)) {
    for (id, block) in function.blocks.iter() {
        for phi in function.phis_of(id).iter().filter(|phi| function.banks[phi.result] == bank) {
            for (&from, &incoming) in block.predecessors(bank.graph()).iter().zip(function.incoming_of(phi)) {
                if let Incoming::Register(vreg) = incoming {
                    visit(vreg, liveness.last_gap(from));
                }
            }
        }
        for (gap, instruction) in (liveness.first_gap(id)..).zip(function.instructions_of(id)) {
            let uses = function.uses(instruction).iter().filter(|mention| function.banks[mention.vreg] == bank);
            uses.for_each(|mention| visit(mention.vreg, gap));
        }
    }
}
