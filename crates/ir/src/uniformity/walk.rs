//! The walk that finds what diverges. All facts only grow, so it goes round a loop until they no longer do.

use super::sets::{Set, Sets};
use super::{BlockFacts, Divergence, NO_LATCH, Uniformity};
use crate::{Block, Body, EntityRef, Exit, Value};

/// A chain of parameters that feed each other takes one walk of the loop for each link. Past this many, all the
/// header's parameters are taken to diverge, which keeps the analysis linear.
const MAX_LOOP_WALKS: u8 = 16;
/// A loop with more levels than this in it is walked again only as part of its outermost one. Otherwise each level of a
/// deep nest would walk all those below it.
const MAX_LEVELS_WALKED_ALONE: u32 = 8;

/// What is kept of a loop while the walk lasts.
struct LoopState {
    /// The targets of the edges that leave it.
    exits: Set,
    /// The header of the loop around it.
    outer: Option<Block>,
    /// The header of the loop that is walked again when there is news at its latch.
    repeats: Block,
    levels: u32,
    walks: u8,
    has_news: bool,
    /// The latest block for which lanes leave it while others stay.
    left_for: Block,
    /// Its latch has been passed since it was found to diverge. From then on lanes wait at its exits.
    has_waiting_exits: bool,
}

#[derive(Clone, Copy)]
struct BlockState {
    /// The later blocks where lanes may wait while this one runs.
    waiting: Set,
    /// For a header, its index in [`Walk::loops`].
    heads: u32,
}

pub(super) struct Walk<'a> {
    body: &'a Body,
    pub facts: Uniformity,
    /// The instructions that are no arithmetic, in order.
    pub others: Vec<Value>,
    /// The first block that has not been visited yet.
    unseen: usize,
    sets: Sets,
    blocks: Vec<BlockState>,
    loops: Vec<LoopState>,
    /// The header and the latch of each loop around the present block, outermost first.
    nest: Vec<(Block, Block)>,
    /// Until one does, no value outlives a divergent loop.
    some_loop_diverges: bool,
}

impl<'a> Walk<'a> {
    pub fn new(body: &'a Body) -> Self {
        let facts = Uniformity {
            divergent: vec![Divergence::empty(); body.value_count()],
            home: vec![Body::ENTRY; body.value_count()],
            blocks: vec![BlockFacts::default(); body.blocks.len()],
        };
        let blocks = vec![BlockState { waiting: Set::EMPTY, heads: u32::MAX }; body.blocks.len()];
        let mut walk = Self {
            body,
            facts,
            others: Vec::new(),
            unseen: 0,
            sets: Sets::default(),
            blocks,
            loops: Vec::new(),
            nest: Vec::new(),
            some_loop_diverges: false,
        };
        walk.find_loops();
        walk
    }

    /// Gives how many visits to blocks it took.
    pub fn run(&mut self) -> usize {
        let (mut at, mut visits) = (0, 0);
        while at < self.blocks.len() {
            visits += 1;
            let Some(header) = self.visit(Block::new(at)) else {
                at += 1;
                continue;
            };
            // Each walk finds these sets anew, which costs less than joining them with the last one's.
            self.blocks[header.index() + 1..=at].iter_mut().for_each(|block| block.waiting = Set::EMPTY);
            at = header.index();
        }
        visits
    }

    fn find_loops(&mut self) {
        let (body, mut has_loops) = (self.body, false);
        for latch in body.blocks.keys() {
            for header in body.successors(latch).filter(|&target| target <= latch) {
                (self.facts.blocks[header.index()].latch, has_loops) = (latch.into(), true);
            }
        }
        let (mut current, mut outermost, mut depth) = (None, Body::ENTRY, 0);
        for block in body.blocks.keys().take_while(|_| has_loops) {
            if self.facts.latch(block).is_some() {
                (outermost, depth) = (if depth == 0 { block } else { outermost }, depth + 1);
                self.blocks[block.index()].heads = self.loops.len() as u32;
                self.loops.push(LoopState {
                    exits: Set::EMPTY,
                    outer: current.replace(block),
                    repeats: block,
                    levels: 1,
                    walks: 0,
                    has_news: false,
                    left_for: Body::ENTRY,
                    has_waiting_exits: false,
                });
            }
            let facts = &mut self.facts.blocks[block.index()];
            (facts.header, facts.depth) = (current.into(), depth);
            let Some((header, latch)) = current.and_then(|header| Some((header, self.facts.latch(header)?))) else {
                continue;
            };
            for exit in body.successors(block).filter(|&target| target > latch) {
                let exits = self.state_of(header).exits;
                self.state_of(header).exits = self.sets.with(exits, exit);
            }
            if block == latch {
                let state = self.state_of(header);
                if state.levels > MAX_LEVELS_WALKED_ALONE {
                    state.repeats = outermost;
                }
                (current, depth) = (state.outer, depth - 1);
                self.close_loop(header);
            }
        }
    }

    /// Hands what is known of a whole loop on to the one around it.
    fn close_loop(&mut self, header: Block) {
        let LoopState { outer, exits, levels, .. } = *self.state_of(header);
        let Some((outer, latch)) = outer.and_then(|outer| Some((outer, self.facts.latch(outer)?))) else { return };
        let ((_, leaving_both), own) = (self.sets.split(exits, latch), self.state_of(outer).exits);
        let exits = self.sets.union(own, leaving_both);
        let state = self.state_of(outer);
        (state.exits, state.levels) = (exits, state.levels.max(levels + 1));
    }

    fn state_of(&mut self, header: Block) -> &mut LoopState {
        &mut self.loops[self.blocks[header.index()].heads as usize]
    }

    #[inline(always)]
    fn diverges_in(&self, value: Value, block: Block) -> bool {
        self.facts.is_divergent(value) || self.some_loop_diverges && self.facts.outlives_divergent_loop(value, block)
    }

    /// Gives the header of a loop that has to be walked again.
    fn visit(&mut self, block: Block) -> Option<Block> {
        let (body, data) = (self.body, &self.body.blocks[block]);
        self.enter(block);
        let others = (block.index() == self.unseen).then_some(&mut self.others);
        self.unseen = self.unseen.max(block.index() + 1);
        self.facts.follow_values(body, block, self.some_loop_diverges, others);
        let diverges = matches!(data.terminator.exit, Exit::Branch(condition) if self.diverges_in(condition, block));
        self.facts.blocks[block.index()].branch_diverges = diverges;
        self.follow_edges(block, diverges);

        let mut again = None;
        for edge in &data.terminator.edges {
            let repeats = self.loops.get(self.blocks[edge.target.index()].heads as usize).map(|state| state.repeats);
            let all = self.facts.is_join(edge.target)
                || repeats.is_some_and(|header| self.state_of(header).walks >= MAX_LOOP_WALKS);
            let mut has_news = false;
            for (&parameter, &argument) in body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
                if !self.facts.is_divergent(parameter) && (all || self.diverges_in(argument, block)) {
                    (self.facts.divergent[parameter.index()], has_news) = (Divergence::CERTAIN, true);
                }
            }
            if let Some(repeats) = repeats.filter(|_| edge.target <= block) {
                if self.facts.loop_diverges(edge.target) {
                    let (left_for, outer) = (self.state_of(edge.target).left_for, self.nest.iter().rev().nth(1));
                    outer.copied().into_iter().for_each(|outer| self.mark_left(outer, left_for));
                    has_news |= !std::mem::replace(&mut self.state_of(edge.target).has_waiting_exits, true);
                }
                self.state_of(repeats).has_news |= has_news;
                let state = self.state_of(edge.target);
                if std::mem::take(&mut state.has_news) {
                    (state.walks, again) = (state.walks.saturating_add(1), Some(edge.target));
                }
            }
        }
        again
    }

    /// Brings up to date what `block` has from the loops around it.
    fn enter(&mut self, block: Block) {
        let (depth, latch) = (self.facts.loop_depth(block) as usize, self.facts.latch(block));
        self.nest.truncate(depth - usize::from(latch.is_some()));
        self.nest.extend(latch.map(|latch| (block, latch)));
        let Some(mut header) = self.facts.loop_header(block) else { return };
        if let Some(state) = self.loops.get(self.blocks[block.index()].heads as usize) {
            if state.has_waiting_exits {
                let waiting = &mut self.blocks[block.index()].waiting;
                *waiting = self.sets.union(*waiting, state.exits);
                let facts = &mut self.facts.blocks[block.index()];
                facts.divergent_latch = facts.latch.expand().map_or(NO_LATCH, Block::as_u32);
                return;
            }
            header = state.outer.unwrap_or(block);
        }
        self.facts.blocks[block.index()].divergent_latch = self.facts.blocks[header.index()].divergent_latch;
    }

    /// Passes the set of waiting blocks on to wherever the wave can go next.
    fn follow_edges(&mut self, block: Block, diverges: bool) {
        let (body, waiting) = (self.body, self.blocks[block.index()].waiting);
        let first_waiting = self.sets.first(waiting);
        self.facts.blocks[block.index()].first_waiting = first_waiting.into();
        if first_waiting.is_none() && !diverges {
            return;
        }
        // Each block of a set comes to be its first, as the set is passed on.
        first_waiting.into_iter().for_each(|first| self.facts.blocks[first.index()].may_be_waited_at = true);
        let earliest = body.successors(block).filter(|_| diverges).chain(first_waiting).min().unwrap_or(block);
        // The wave skips the block when no lane has come.
        self.pass_on(waiting);
        let mut together = waiting;
        for target in body.successors(block).filter(|&target| target > block) {
            self.facts.blocks[target.index()].is_join |= self.sets.contains(waiting, target);
            if earliest < target {
                self.facts.blocks[target.index()].may_be_waited_at = true;
                // Of the loops where others are yet to run `earliest`, the innermost tells the rest at its latch.
                let shared = self.nest[..self.nest.partition_point(|&(_, latch)| latch >= earliest)].last();
                shared.copied().into_iter().for_each(|innermost| self.mark_left(innermost, target));
            }
            if diverges {
                together = self.sets.with(together, target);
            } else if target < earliest {
                self.arrive(target, waiting);
            } else {
                let with_target = self.sets.with(waiting, target);
                self.pass_on(with_target);
            }
        }
        if diverges {
            self.pass_on(together);
        }
    }

    /// Lanes go to `target` while others stay in the loop, which therefore diverges if that lies beyond it.
    fn mark_left(&mut self, (header, latch): (Block, Block), target: Block) {
        if latch < target {
            (self.facts.blocks[header.index()].loop_diverges, self.some_loop_diverges) = (true, true);
            let state = self.state_of(header);
            state.left_for = state.left_for.max(target);
        }
    }

    /// The wave goes to the earliest block of `set`, and the others go on waiting.
    fn pass_on(&mut self, set: Set) {
        if let Some((next, rest)) = self.sets.split_first(set) {
            self.arrive(next, rest);
        }
    }

    fn arrive(&mut self, block: Block, waiting: Set) {
        let state = &mut self.blocks[block.index()];
        state.waiting = self.sets.union(state.waiting, waiting);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Builder, Edge, Intrinsic, Op, Type};

    /// Loops in each other that all have a divergent test at the bottom.
    fn nest(depth: usize) -> Body {
        let mut body = Body::default();
        let blocks: Vec<Block> = (0..2 * depth + 2).map(|_| body.add_block()).collect();
        let mut builder = Builder::new(&mut body, Body::ENTRY);
        let lane = builder.intrinsic(Intrinsic::WorkitemIdX, Type::I32, &[]);
        let condition = builder.convert(Op::Trunc, Type::I1, lane);
        for at in 0..=2 * depth {
            builder.block = blocks[at];
            builder.jump(blocks[at + 1], &[]);
            if at > depth {
                builder.branch(condition, Edge::new(blocks[2 * depth + 1 - at], &[]), Edge::new(blocks[at + 1], &[]));
            }
        }
        body
    }

    #[test]
    fn a_deep_nest_takes_a_few_walks_and_shares_its_sets() {
        const DEPTH: usize = 1000;
        let body = nest(DEPTH);
        let mut walk = Walk::new(&body);
        assert!(walk.run() < 4 * body.blocks.len());
        assert!(walk.sets.node_count() < 100 * DEPTH);
        for level in 1..=DEPTH {
            assert!(walk.facts.loop_diverges(Block::new(level)));
            assert_eq!(walk.facts.first_waiting(Block::new(level)), Some(Block::new(2 * DEPTH + 2 - level)));
        }
    }
}
