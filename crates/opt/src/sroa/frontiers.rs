//! Dominance frontiers without their lists, whose sizes can add up to the square of the function's.
//!
//! A join is in a block's frontier if an edge leads to it from that block's subtree, and its own immediate dominator lies
//! above the block. The edges of a subtree stand side by side, so a tree of minima over them finds such edges one by one.

use std::ops::Range;
use wavelift_ir::{Block, Cfg, Dominators};

const TAKEN: u32 = u32::MAX;

pub(super) struct Frontiers<'a> {
    dominators: &'a Dominators,
    /// The edges into joins, as the number of their source in the dominator tree and their target, in order.
    edges: Vec<(u32, Block)>,
    /// The second half has for each edge the number of its target's dominator. Node `n` is the less of `2n` and `2n + 1`.
    least: Vec<u32>,
    taken: Vec<usize>,
}

impl<'a> Frontiers<'a> {
    pub fn new(cfg: &Cfg, dominators: &'a Dominators) -> Self {
        let joins = cfg.order().iter().filter(|&&block| cfg.incoming(block).len() > 1);
        let into = |&join: &Block| cfg.predecessors(join).map(move |source| (dominators.number(source), join));
        let mut edges: Vec<_> = joins.flat_map(into).collect();
        edges.sort_unstable();
        let (least, taken) = (vec![TAKEN; 2 * edges.len()], (0..edges.len()).collect());
        let mut frontiers = Self { dominators, edges, least, taken };
        frontiers.put_back();
        frontiers
    }

    /// A join in the frontier of `block`. The edge that shows this is not found again until it is put back.
    pub fn take_from(&mut self, block: Block) -> Option<Block> {
        let (Range { start: first, end }, count) = (self.dominators.numbers_below(block), self.edges.len());
        let [mut low, mut high] = [first, end].map(|bound| count + self.edges.partition_point(|edge| edge.0 < bound));
        let leads_out = |node: &usize| self.least[*node] < first;
        let mut node = loop {
            if low >= high {
                return None;
            }
            if let Some(found) = [low, high - 1].into_iter().find(leads_out) {
                break found;
            }
            (low, high) = (low.div_ceil(2), high / 2);
        };
        while node < count {
            node = 2 * node + usize::from(!leads_out(&(2 * node)));
        }
        self.set(node - count, TAKEN);
        self.taken.push(node - count);
        Some(self.edges[node - count].1)
    }

    /// The edge that was taken last is never put back.
    pub fn discard_last(&mut self) {
        self.taken.pop();
    }

    pub fn put_back(&mut self) {
        while let Some(edge) = self.taken.pop() {
            self.set(edge, self.dominators.number(self.dominators.parent(self.edges[edge].1)));
        }
    }

    fn set(&mut self, edge: usize, mut least: u32) {
        let mut node = self.edges.len() + edge;
        while std::mem::replace(&mut self.least[node], least) != least && node > 1 {
            (least, node) = (least.min(self.least[node ^ 1]), node / 2);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;
    use wavelift_ir::{Body, Builder, Edge, Type};

    #[test]
    fn frontiers_are_as_defined() {
        for count in 3..60 {
            let mut body = Body::default();
            let blocks: Vec<Block> = (0..count).map(|_| body.add_block()).collect();
            for at in 0..count - 1 {
                let mut builder = Builder::new(&mut body, blocks[at]);
                let [near, far] = [at + 1, 1 + at * at % (count - 1)].map(|to| Edge::new(blocks[to], &[]));
                let condition = builder.undefined(Type::I1);
                builder.branch(condition, near, far);
            }
            let cfg = Cfg::new(&body);
            let dominators = Dominators::new(&cfg);
            let mut frontiers = Frontiers::new(&cfg, &dominators);
            for &block in &blocks {
                let reached = dominators.subtree(block).iter().flat_map(|&source| body.successors(source));
                let defined = reached.filter(|&join| join == block || !dominators.dominates(block, join));
                let found: BTreeSet<Block> = std::iter::from_fn(|| frontiers.take_from(block)).collect();
                assert_eq!(found, defined.collect(), "{count}: {block}");
                frontiers.put_back();
            }
        }
    }
}
