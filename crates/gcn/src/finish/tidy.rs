//! Peephole optimisation after allocation: removes the scalar code that steers the wave wherever the final layout has
//! made it needless.
//!
//! With the liveness of physical scalar registers it drops writes that nothing reads, such as the first of two writes
//! of EXEC; lets a comparison write EXEC itself; and runs a short block for no lane rather than branch over it.

use super::line::{LineView, Lines};
use super::listing::Listing;
use crate::machine::Kind;
use wavelift_isa::pipeline::{Class, Graph, Transfer, scalar_mask};
use wavelift_isa::{Access, Category, CompactInst, Encoder, Feature, Operand, Reg, Slot, Target, Traits, op};

/// The most cycles of a block that is run for no lane rather than skipped.
const SKIP_COST: usize = 12;
const ACCESS_COST: usize = 4;

/// Liveness takes a round for each level of loops that it climbs. A function that needs more is left as it is.
const ROUNDS: usize = 16;

/// Scalar registers as a mask, with SCC among them.
type Scalars = u128;

/// What other code may read after a call, a return or the function's end.
const PASSED_ON: Scalars = !(scalar_mask::VCC | scalar_mask::OTHERS);

#[derive(Clone, Copy, Debug, Default)]
struct Block {
    read: Scalars,
    written: Scalars,
    live_in: Scalars,
}

#[derive(Debug, Default)]
pub(super) struct Liveness {
    blocks: Vec<Block>,
}

impl Liveness {
    fn solve(&mut self, lines: &Lines, graph: &Graph) -> bool {
        self.blocks.clear();
        self.blocks.extend(graph.blocks().map(|range| {
            let at_end = if range.end == lines.len() { PASSED_ON } else { 0 };
            lines.view(range).rev().fold(Block { read: at_end, ..Block::default() }, |block, line| Block {
                read: live_before(line, block.read),
                written: block.written | written(line),
                live_in: 0,
            })
        }));
        (0..ROUNDS).any(|_| {
            let mut is_settled = true;
            for number in (0..self.blocks.len()).rev() {
                let live_out = self.live_out(graph, number);
                let block = &mut self.blocks[number];
                let live_in = block.read | live_out & !block.written;
                is_settled &= std::mem::replace(&mut block.live_in, live_in) == live_in;
            }
            is_settled
        })
    }

    fn live_out(&self, graph: &Graph, block: usize) -> Scalars {
        let at_end = if block + 1 == self.blocks.len() { PASSED_ON } else { 0 };
        graph.successors(block).fold(at_end, |live, successor| live | self.blocks[successor].live_in)
    }
}

#[inline]
fn written(line: LineView) -> Scalars {
    // The special registers share SCC's bit, and writing one of them leaves SCC alive.
    let is_special =
        || line.inst.dst[0].range().is_some_and(|range| range.first > Reg::EXEC_HI && range.first.is_scalar());
    if line.footprint.scalar_writes & scalar_mask::OTHERS != 0 && is_special() {
        0
    } else {
        line.footprint.scalar_writes
    }
}

#[inline]
fn live_before(line: LineView, live_after: Scalars) -> Scalars {
    if line.is(Class::VALU | Class::MEMORY) && line.footprint.scalar_writes == 0 {
        return live_after | line.footprint.scalar_reads;
    }
    // Indexed moves and unknown instructions may read anything.
    if line.is(Class::SALU) && line.is(Class::EARLY_M0) || matches!(line.kind, Kind::Data(_)) {
        return !0;
    }
    if line.is(Class::INDIRECT) {
        return PASSED_ON;
    }
    live_after & !written(line) | line.footprint.scalar_reads
}

pub(super) fn tidy(
    listing: &mut Listing,
    graph: &Graph,
    liveness: &mut Liveness,
    encoder: &mut Encoder,
    target: &Target,
) {
    let is_straight = graph.blocks().len() <= 2 && !listing.classes().contains(Class::SALU_WRITES_EXEC);
    if is_straight || !liveness.solve(&listing.lines, graph) {
        return;
    }
    listing.mark_targets(false);
    for (number, range) in graph.blocks().enumerate().rev() {
        let mut live = liveness.live_out(graph, number);
        if let Some(skipped) = graph.successors(number).nth(1) {
            drop_skip(&mut listing.lines, range.end - 1, liveness.blocks[skipped].live_in);
        }
        for index in range.clone().rev() {
            let line = listing.lines.at(index);
            if line.is_real() && line.is(Class::SALU) {
                if is_dead(line, live) {
                    listing.lines.remove(index);
                } else if let Some(mut fused) = (index > range.start)
                    .then(|| compare_into_exec(listing.lines.at(index - 1), line, live, target))
                    .flatten()
                {
                    listing.lines.remove(index);
                    fused.shrink(&mut listing.table, encoder, target);
                    listing.replace(index - 1, &fused, Kind::Real, listing.lines[index - 1].origin, target);
                }
            }
            live = live_before(listing.lines.at(index), live);
        }
        liveness.blocks[number].live_in = live;
    }
    listing.mark_targets(true);
}

fn is_dead(line: LineView, live: Scalars) -> bool {
    let only_writes = line.inst.dst[0].is_some() && !line.is(Class::SETREG | Class::EARLY_M0);
    let written = written(line);
    only_writes && written != 0 && written & (live | scalar_mask::M0) == 0
}

/// A comparison gives zero for inactive lanes, so a copy of its result to EXEC is what `v_cmpx` does.
fn compare_into_exec(compare: LineView, copy: LineView, live: Scalars, target: &Target) -> Option<CompactInst> {
    let copies =
        matches!(copy.inst.op, op::S_MOV_B32 | op::S_MOV_B64) && copy.inst.dst[0] == Slot::of(Operand::exec(target));
    let is_compare = || compare.is_real() && compare.inst.op.info().traits.contains(Traits::COMPARE);
    if !copies || !is_compare() || !target.has(Feature::Gfx10_3Insts) {
        return None;
    }
    // A wave of 64 lanes writes the first half of the result before it reads the sources for the second.
    let reads_exec = compare.inst.src.iter().any(|source| source.starts_at(Reg::EXEC));
    if reads_exec || copy.inst.src[0] != compare.inst.dst[0] || written(compare) & live != 0 {
        return None;
    }
    let op = compare.inst.op.info().variant?;
    Some(CompactInst { op, dst: [Slot::NONE; 2], ..compare.inst })
}

/// Drops a line if it branches on EXEC over a few lines that then do nothing.
fn drop_skip(lines: &mut Lines, index: usize, live_at_target: Scalars) {
    let (Transfer::Branch(to), op::S_CBRANCH_EXECZ) = (lines[index].transfer(), lines[index].inst.op) else { return };
    if (to as usize).checked_sub(index + 1).is_none_or(|length| length > 2 * SKIP_COST) {
        return;
    }
    let cost = |line: LineView| match line.kind {
        Kind::Empty => Some(0),
        Kind::Real if line.footprint.scalar_writes & live_at_target != 0 => None,
        Kind::Real
            if line.is(Class::SETREG
                | Class::MATRIX
                | Class::LANE_ACCESS
                | Class::SALU_WRITES_EXEC
                | Class::EARLY_M0) =>
        {
            None
        }
        Kind::Real if line.is(Class::VALU | Class::SALU) => Some(1),
        Kind::Real if line.is(Class::LDS) => Some(ACCESS_COST),
        Kind::Real if line.is(Class::VMEM) => {
            let info = line.inst.op.info();
            (info.access == Some(Access::Store) && info.category != Category::Tensor).then_some(ACCESS_COST)
        }
        _ => None,
    };
    if lines.view(index + 1..to as usize).map(cost).sum::<Option<usize>>().is_some_and(|cost| cost <= SKIP_COST) {
        lines.remove(index);
    }
}
