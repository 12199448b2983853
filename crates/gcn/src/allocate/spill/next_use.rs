//! When each value is next read, as the wave would come to it.

use crate::allocate::liveness::{Gap, Liveness, Loop};
use crate::machine::{Bank, BlockId, Function, Graph, Incoming, Vreg};
use cranelift_entity::EntityRef;
use std::cmp::Ordering;

/// How long it seems until a loop is left, in gaps.
const LOOP_EXIT: u32 = 1 << 20;

pub struct NextUses {
    graph: Graph,
    /// Where each value's uses start in `gaps`, and then where the last ones end.
    starts: Vec<u32>,
    gaps: Vec<Gap>,
    /// For a value that goes round a loop: how far from the top its phi is first read.
    into_next_trip: Vec<u32>,
    /// If the function has cold blocks: the uses outside them, which are all that count there, and which blocks those are.
    hot: Option<Box<(NextUses, Vec<bool>)>>,
}

impl NextUses {
    pub fn new(function: &Function, liveness: &Liveness, bank: Bank) -> Self {
        let hot = function.has_cold_blocks().then(|| {
            let is_hot = function.blocks.values().map(|block| !block.is_cold).collect();
            Box::new((Self::among(function, liveness, bank, false), is_hot))
        });
        Self { hot, ..Self::among(function, liveness, bank, true) }
    }

    fn among(function: &Function, liveness: &Liveness, bank: Bank, with_cold: bool) -> Self {
        let mut starts = vec![0; function.banks.len() + 2];
        for_each_use(function, liveness, bank, with_cold, |vreg, _| starts[vreg.index() + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut gaps = vec![0; starts[starts.len() - 1] as usize];
        for_each_use(function, liveness, bank, with_cold, |vreg, gap| {
            gaps[starts[vreg.index() + 1] as usize] = gap;
            starts[vreg.index() + 1] += 1;
        });
        // Only the uses by phis come out of order.
        for ends in starts.windows(2).filter(|ends| ends[1] - ends[0] > 1) {
            gaps[ends[0] as usize..ends[1] as usize].sort_unstable();
        }
        let mut into_next_trip = vec![0; function.banks.len()];
        for around in liveness.flow(bank.graph()).loops() {
            for phi in function.phis_of(around.header).iter().filter(|phi| function.banks[phi.result] == bank) {
                let uses = &gaps[starts[phi.result.index()] as usize..starts[phi.result.index() + 1] as usize];
                if let (Some(&Incoming::Register(next)), Some(&first)) =
                    (function.incoming_of(phi).last(), uses.first())
                {
                    into_next_trip[next.index()] =
                        first.min(liveness.last_gap(around.latch)) - liveness.first_gap(around.header);
                }
            }
        }
        Self { graph: bank.graph(), starts, gaps, into_next_trip, hot: None }
    }

    #[inline]
    fn of(&self, value: Vreg, seen_from: BlockId) -> &[Gap] {
        let uses = self.hot.as_deref().filter(|(_, is_hot)| is_hot[seen_from.index()]).map_or(self, |(uses, _)| uses);
        &uses.gaps[uses.starts[value.index()] as usize..uses.starts[value.index() + 1] as usize]
    }

    /// Whether an instruction of the loop reads the value. A phi does not count.
    pub fn is_read_in(&self, liveness: &Liveness, value: Vreg, around: &Loop) -> bool {
        let (uses, top, end) =
            (self.of(value, around.header), liveness.first_gap(around.header), liveness.last_gap(around.latch));
        let later = &uses[uses.partition_point(|&used| used < top)..];
        later.iter().take_while(|&&used| used < end).any(|&used| !liveness.ends_block(used))
    }

    /// `gap`, which lies in `block`, plus the distance from there to the next use.
    pub fn after(&self, liveness: &Liveness, value: Vreg, block: BlockId, gap: Gap) -> u32 {
        let uses = self.of(value, block);
        let (past, to_come) = uses.split_at(uses.partition_point(|&used| used < gap));
        let (flow, ahead) = (liveness.flow(self.graph), to_come.first().copied().unwrap_or(Gap::MAX));
        let ends_first = |it: &&Loop| liveness.last_gap(it.latch) < ahead;
        let Some(innermost) = flow.innermost_loop(block) else { return ahead };
        match liveness.last_gap(innermost.latch).cmp(&ahead) {
            Ordering::Greater => return ahead,
            Ordering::Equal => return ahead + self.into_next_trip[value.index()],
            Ordering::Less => {}
        }
        let delay = |exits: u32| exits.saturating_mul(LOOP_EXIT);

        // The innermost loop that has read the value reads it again on its next round, unless it also defines it.
        if let Some(&behind) = past.last().filter(|_| liveness.defining_block(value) < innermost.header) {
            let unread = flow.outermost_loop(block, |it| behind < liveness.first_gap(it.header));
            if let Some(reading) = unread.map_or(Some(innermost), |it| flow.outer_loop(it)).filter(ends_first)
                && liveness.defining_block(value) < reading.header
            {
                let (top, end) = (liveness.first_gap(reading.header), liveness.last_gap(reading.latch));
                let first = past[past.partition_point(|&used| used < top)];
                return delay(innermost.depth - reading.depth).saturating_add(end + first - top);
            }
        }
        let left = flow.outermost_loop(block, ends_first).unwrap_or(innermost);
        ahead.saturating_add(delay(innermost.depth - left.depth + 1))
    }
}

fn for_each_use(
    function: &Function,
    liveness: &Liveness,
    bank: Bank,
    with_cold: bool,
    mut visit: impl FnMut(Vreg, Gap),
) {
    let counts = |block: BlockId| with_cold || !function.blocks[block].is_cold;
    for (id, block) in function.blocks.iter().filter(|&(id, _)| counts(id)) {
        for phi in function.phis_of(id).iter().filter(|phi| function.banks[phi.result] == bank) {
            let incoming = function.incoming_registers(block, phi).filter(|&(_, from)| counts(from));
            incoming.for_each(|(vreg, from)| visit(vreg, liveness.last_gap(from)));
        }
        for (gap, instruction) in (liveness.first_gap(id)..).zip(function.instructions_of(id)) {
            let uses = function.uses(instruction).iter().filter(|mention| function.banks[mention.vreg] == bank);
            uses.for_each(|mention| visit(mention.vreg, gap));
        }
    }
}
