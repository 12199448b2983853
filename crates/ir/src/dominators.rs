//! The dominator tree, numbered so that a query is two comparisons. It follows Cooper, Harvey and Kennedy, "A Simple, Fast
//! Dominance Algorithm" (2001).

use crate::ancestry::Ancestry;
use crate::{Block, Cfg, EntityRef};
use std::ops::Range;

const NONE: u32 = u32::MAX;

/// `B` numbers the blocks, of which the first is the entry.
#[derive(Clone, Debug)]
pub struct Dominators<B = Block> {
    parent: Vec<B>,
    preorder: Vec<B>,
    /// For each block, the range of `preorder` that it dominates.
    subtree: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut parents = Ancestry::new(cfg.order().len());
        improve(cfg, &mut parents);
        // The first round ignores the edges that go back, which is right if they all go to dominators.
        let tree = Self::numbered(cfg.order(), cfg.block_count(), &parents);
        let is_natural = |&block: &Block| {
            let mut back = cfg.predecessors(block).rev().take_while(|&it| cfg.position(it) >= cfg.position(block));
            back.all(|source| tree.dominates(block, source))
        };
        if cfg.order().iter().all(is_natural) {
            return tree;
        }
        while improve(cfg, &mut parents) {}
        Self::numbered(cfg.order(), cfg.block_count(), &parents)
    }
}

impl<B: EntityRef> Dominators<B> {
    /// For blocks that are numbered in topological order, but for edges back to a dominator. One that has no earlier
    /// predecessor counts as a child of the entry.
    pub fn of_ordered<'a>(count: usize, predecessors: impl Fn(B) -> &'a [B]) -> Self
    where
        B: 'a,
    {
        let (order, mut parents): (Vec<B>, _) = ((0..count).map(B::new).collect(), Ancestry::new(count));
        for (&block, at) in order.iter().zip(0..).skip(1) {
            let sources = predecessors(block).iter().rev().map(|source| source.index() as u32);
            let parent = sources.filter(|&source| source < at).reduce(|left, right| meet(&parents, left, right));
            parents.attach(at, parent.unwrap_or(0));
        }
        Self::numbered(&order, count, &parents)
    }

    /// `parents` is over the positions in `order`.
    fn numbered(order: &[B], block_count: usize, parents: &Ancestry) -> Self {
        let mut sizes = vec![1u32; order.len()];
        for at in (1..order.len()).rev() {
            sizes[parents.parent(at as u32) as usize] += sizes[at];
        }
        let mut tree = Self {
            parent: vec![order[0]; block_count],
            preorder: vec![order[0]; order.len()],
            subtree: vec![(NONE, 0); block_count],
        };
        tree.subtree[order[0].index()] = (0, sizes[0]);
        let mut next_child = vec![1u32; order.len()];
        for (at, &block) in order.iter().enumerate().skip(1) {
            let parent = parents.parent(at as u32) as usize;
            let start = next_child[parent];
            next_child[parent] += sizes[at];
            next_child[at] = start + 1;
            tree.parent[block.index()] = order[parent];
            tree.preorder[start as usize] = block;
            tree.subtree[block.index()] = (start, start + sizes[at]);
        }
        tree
    }

    /// The immediate dominator. The entry is its own.
    #[inline]
    pub fn parent(&self, block: B) -> B {
        self.parent[block.index()]
    }

    /// Whether every path to the reachable block `lower` passes `upper`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, upper: B, lower: B) -> bool {
        self.numbers_below(upper).contains(&self.number(lower))
    }

    /// The reachable blocks, each followed by all that it dominates. Siblings stand in reverse postorder.
    pub fn preorder(&self) -> &[B] {
        &self.preorder
    }

    /// The part of [`Self::preorder`] that a reachable block dominates.
    #[inline]
    pub fn subtree(&self, block: B) -> &[B] {
        let (start, end) = self.subtree[block.index()];
        &self.preorder[start as usize..end as usize]
    }

    /// A reachable block's place in [`Self::preorder`].
    #[inline]
    pub fn number(&self, block: B) -> u32 {
        self.subtree[block.index()].0
    }

    /// The places there of the blocks that a reachable block dominates.
    #[inline]
    pub fn numbers_below(&self, block: B) -> Range<u32> {
        let (start, end) = self.subtree[block.index()];
        start..end
    }

    /// The lowest block that dominates both.
    pub fn common(&self, mut first: B, second: B) -> B {
        while !self.dominates(first, second) {
            first = self.parent(first);
        }
        first
    }
}

/// One round over the immediate dominators, all as positions in reverse postorder. Tells whether any has changed.
fn improve(cfg: &Cfg, parents: &mut Ancestry) -> bool {
    let mut changed = false;
    for (&block, at) in cfg.order().iter().zip(0..).skip(1) {
        let sources = cfg.predecessors(block).rev().map(|source| cfg.position(source) as u32);
        let known = sources.filter(|&source| source == 0 || parents.depth(source) != 0);
        let parent = known.reduce(|left, right| meet(parents, left, right));
        let parent = parent.expect("a block comes after one of its predecessors");
        changed |= parents.parent(at) != parent;
        parents.attach(at, parent);
    }
    changed
}

/// The lowest common ancestor. Each node must have a greater number than its parent.
#[inline]
fn meet(parents: &Ancestry, mut left: u32, mut right: u32) -> u32 {
    while left != right {
        let (upper, lower) = (left.min(right), left.max(right));
        (left, right) = (upper, parents.parent(parents.climb(lower, |it| it > upper)));
    }
    left
}
