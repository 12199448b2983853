//! Where each virtual register is live, as segments of the layout.
//!
//! Time is counted in *gaps*: there is one before each instruction, and one more at the end of each block. A value that
//! is read by the instruction after gap `g` covers `g`, and a result of that instruction covers `g + 1`. A phi's result
//! covers its block's first gap, and what comes in covers the predecessor's last.
//!
//! A value is followed from its uses back to its definition, and a whole run of blocks that is entered only at its top
//! is crossed in one step. So structured code costs the same however many blocks a value outlives.

use crate::machine::{BlockId, Function, Graph, Incoming, Kind, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use std::collections::BinaryHeap;

pub type Gap = u32;

/// The gaps from `from` up to but without `to`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub from: Gap,
    pub to: Gap,
}

impl Segment {
    pub fn at(gap: Gap) -> Self {
        Self { from: gap, to: gap + 1 }
    }
}

/// Disjoint, and in order.
pub type Segments = SmallVec<[Segment; 2]>;

/// The first segment that reaches past `gap`.
#[inline]
pub fn segment_after(segments: &[Segment], gap: Gap) -> Option<Segment> {
    match segments {
        [first, ..] if first.to > gap => Some(*first),
        _ => segments.get(segments.partition_point(|segment| segment.to <= gap)).copied(),
    }
}

#[inline]
pub fn covers(segments: &[Segment], gap: Gap) -> bool {
    segment_after(segments, gap).is_some_and(|segment| segment.from <= gap)
}

#[derive(Default)]
struct Life {
    segments: Segments,
    block: BlockId,
    is_used: bool,
    /// Its place in [`Liveness::distant_uses`].
    last_distant_use: Option<u32>,
}

/// The last use of a value in a block other than its own.
#[derive(Clone, Copy)]
struct DistantUse {
    block: BlockId,
    /// The end of its segment.
    to: Gap,
    /// The one that was noted before it for the same value.
    earlier: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
    outer: Option<u32>,
}

/// A block's place in one of the two graphs.
#[derive(Clone, Copy)]
struct Standing {
    /// The top of a run of blocks that ends with this one. All of them lead here, and only the top is entered from outside.
    run_top: BlockId,
    innermost_loop: Option<u32>,
}

#[derive(Default)]
pub struct Liveness {
    /// Each block's first gap, and then the number of gaps.
    starts: Vec<Gap>,
    lives: Vec<Life>,
    standings: [Vec<Standing>; 2],
    loops: Vec<Loop>,
    /// How many registers of each file are live at each gap.
    pub pressure: Vec<[u32; 3]>,
    peak: [u32; 3],
    /// The gaps before calls, in order.
    pub calls: Vec<Gap>,
    distant_uses: Vec<DistantUse>,
    pending: BinaryHeap<(BlockId, Gap)>,
}

impl Liveness {
    pub fn compute(&mut self, function: &Function) {
        self.starts.clear();
        self.starts.push(0);
        for block in function.blocks.values() {
            self.starts.push(self.gap_count() + block.instructions.len() as Gap + 1);
        }
        self.loops.clear();
        for graph in Graph::BOTH {
            self.survey(function, graph);
        }
        self.find_uses(function);
        for vreg in function.banks.keys() {
            let mut next = self.lives[vreg.index()].last_distant_use;
            while let Some(DistantUse { block, to, earlier }) = next.map(|at| self.distant_uses[at as usize]) {
                self.pending.push((block, to));
                next = earlier;
            }
            if !self.pending.is_empty() {
                self.trace(function, vreg);
            }
        }
        self.count_pressure(function);
    }

    pub fn gap_count(&self) -> Gap {
        self.starts[self.starts.len() - 1]
    }

    pub fn first_gap(&self, block: BlockId) -> Gap {
        self.starts[block.index()]
    }

    pub fn last_gap(&self, block: BlockId) -> Gap {
        self.starts[block.index() + 1] - 1
    }

    #[inline]
    pub fn segments(&self, vreg: Vreg) -> &Segments {
        &self.lives[vreg.index()].segments
    }

    #[inline]
    pub fn is_live(&self, vreg: Vreg, gap: Gap) -> bool {
        covers(self.segments(vreg), gap)
    }

    /// A result that nothing uses still covers the gap after its definition.
    pub fn is_used(&self, vreg: Vreg) -> bool {
        self.lives[vreg.index()].is_used
    }

    pub fn defining_block(&self, vreg: Vreg) -> BlockId {
        self.lives[vreg.index()].block
    }

    pub fn crosses_call(&self, segments: &[Segment]) -> bool {
        let first_from = |gap| self.calls.get(self.calls.partition_point(|&call| call < gap));
        !self.calls.is_empty() && segments.iter().any(|it| first_from(it.from).is_some_and(|&call| call + 1 < it.to))
    }

    /// The loops around `block`, innermost first.
    pub fn loops_around(&self, graph: Graph, block: BlockId) -> impl Iterator<Item = Loop> {
        let get = |id: Option<u32>| id.map(|id| self.loops[id as usize]);
        std::iter::successors(
            get(self.standings[graph as usize][block.index()].innermost_loop),
            move |it| get(it.outer),
        )
    }

    fn survey(&mut self, function: &Function, graph: Graph) {
        self.standings[graph as usize].clear();
        let mut innermost_loop: Option<u32> = None;
        for (id, block) in function.blocks.iter() {
            while let Some(ended) = innermost_loop.map(|it| self.loops[it as usize]).filter(|it| it.latch < id) {
                innermost_loop = ended.outer;
            }
            if let Some(&latch) = block.predecessors(graph).last().filter(|&&last| last >= id) {
                self.loops.push(Loop { header: id, latch, outer: innermost_loop });
                innermost_loop = Some(self.loops.len() as u32 - 1);
            }
            let run_top = self.find_run_top(function, graph, id).unwrap_or(id);
            self.standings[graph as usize].push(Standing { run_top, innermost_loop });
        }
    }

    /// Joins the runs that end in the block's predecessors, if they lie back to back.
    fn find_run_top(&mut self, function: &Function, graph: Graph, block: BlockId) -> Option<BlockId> {
        let is_in_graph = |at: usize| at == 0 || !function.blocks[BlockId::new(at)].predecessors(graph).is_empty();
        let mut top = block;
        let mut steps = 4 * function.blocks[block].predecessors(graph).len();
        self.pending.clear();
        self.queue_predecessors(function, graph, top);
        while let Some((next, _)) = self.pending.pop() {
            if next >= top {
                continue;
            }
            if steps == 0 || (next.index() + 1..top.index()).rev().any(is_in_graph) {
                self.pending.clear();
                return None;
            }
            (top, steps) = (self.standings[graph as usize][next.index()].run_top, steps - 1);
            while self.pending.peek().is_some_and(|&(other, _)| other >= top) {
                self.pending.pop();
            }
            if !self.pending.is_empty() {
                self.queue_predecessors(function, graph, top);
            }
        }
        Some(top)
    }

    fn queue_predecessors(&mut self, function: &Function, graph: Graph, block: BlockId) {
        for &from in function.blocks[block].predecessors(graph).iter().filter(|&&from| from < block) {
            self.pending.push((from, self.last_gap(from) + 1));
        }
    }

    fn find_uses(&mut self, function: &Function) {
        self.lives.clear();
        self.lives.resize_with(function.banks.len(), Life::default);
        self.distant_uses.clear();
        self.calls.clear();
        for block in function.blocks.keys() {
            let first = self.first_gap(block);
            function.phis_of(block).iter().for_each(|phi| self.define(phi.result, block, first));
            for (gap, instruction) in (first..).zip(function.instructions_of(block)) {
                function.uses(instruction).iter().for_each(|mention| self.note_use(mention.vreg, block, gap));
                function.definitions(instruction).iter().for_each(|mention| self.define(mention.vreg, block, gap + 1));
                if instruction.kind == Kind::Call {
                    self.calls.push(gap);
                }
            }
        }
        for (id, block) in function.blocks.iter() {
            for phi in function.phis_of(id) {
                let predecessors = block.predecessors(function.banks[phi.result].graph());
                for (&from, &incoming) in predecessors.iter().zip(function.incoming_of(phi)) {
                    if let Incoming::Register(vreg) = incoming {
                        self.note_use(vreg, from, self.last_gap(from));
                    }
                }
            }
        }
    }

    fn define(&mut self, vreg: Vreg, block: BlockId, gap: Gap) {
        let life = &mut self.lives[vreg.index()];
        life.block = block;
        life.segments = Segments::from_buf_and_len([Segment::at(gap); 2], 1);
    }

    #[inline]
    fn note_use(&mut self, vreg: Vreg, block: BlockId, gap: Gap) {
        let life = &mut self.lives[vreg.index()];
        life.is_used = true;
        match life.segments.first_mut() {
            Some(first) if life.block == block => first.to = gap + 1,
            Some(_) => match life.last_distant_use.map(|at| &mut self.distant_uses[at as usize]) {
                Some(last) if last.block == block => last.to = gap + 1,
                _ => {
                    let earlier = life.last_distant_use.replace(self.distant_uses.len() as u32);
                    self.distant_uses.push(DistantUse { block, to: gap + 1, earlier });
                }
            },
            // The checker reports a use that has no definition before it.
            None => {}
        }
    }

    /// Follows the pending uses of `vreg` back to its definition, latest first.
    fn trace(&mut self, function: &Function, vreg: Vreg) {
        let graph = function.banks[vreg].graph();
        let (home, own) = (self.defining_block(vreg), self.segments(vreg)[0]);
        let mut segments = Segments::new();
        let mut add = |segment: Segment| match segments.last_mut() {
            Some(later) if later.from <= segment.to => later.from = later.from.min(segment.from),
            _ => segments.push(segment),
        };
        let mut reached = BlockId::new(function.blocks.len());
        while let Some((mut block, mut to)) = self.pending.pop() {
            if block >= reached || block < home {
                continue;
            }
            // What is live anywhere in a loop that it comes into is live all the way round.
            if let Some(around) = self.loops_around(graph, block).take_while(|it| it.header > home).last() {
                (block, to) = (around.header, self.last_gap(around.latch) + 1);
            }
            reached = self.standings[graph as usize][block.index()].run_top;
            if reached <= home {
                add(Segment { from: own.from, to });
                self.pending.clear();
            } else {
                add(Segment { from: self.first_gap(reached), to });
                self.queue_predecessors(function, graph, reached);
            }
        }
        add(own);
        segments.reverse();
        self.lives[vreg.index()].segments = segments;
    }

    fn count_pressure(&mut self, function: &Function) {
        self.pressure.clear();
        self.pressure.resize(self.gap_count() as usize + 1, [0; 3]);
        for (life, &bank) in self.lives.iter().zip(function.banks.values()).filter(|(_, bank)| !bank.is_slot()) {
            for segment in &life.segments {
                for (gap, change) in [(segment.from, 1), (segment.to, -1)] {
                    let count = &mut self.pressure[gap as usize][bank as usize];
                    *count = count.wrapping_add_signed(change);
                }
            }
        }
        let mut live = [0u32; 3];
        self.peak = live;
        for counts in &mut self.pressure {
            live = std::array::from_fn(|file| live[file].wrapping_add(counts[file]));
            *counts = live;
            self.peak = [0, 1, 2].map(|file| self.peak[file].max(live[file]));
        }
    }

    /// The most registers of each file that are live at once.
    pub fn peak(&self) -> [u32; 3] {
        self.peak
    }
}
