//! The blocks that hardly ever run: those to which every way leads over an unlikely edge.

use crate::{Block, Body, EdgeRef, EntityRef, Outline};

/// Empty if no edge is unlikely.
pub struct ColdBlocks(Vec<bool>);

impl ColdBlocks {
    /// The blocks must be in the wave's order.
    pub fn new(body: &Body, Outline { cfg, loops, .. }: &Outline) -> Self {
        let has_unlikely = body.blocks.values().any(|data| data.terminator.edges.iter().any(|edge| edge.is_unlikely));
        let mut cold = vec![false; if has_unlikely { body.blocks.len() } else { 0 }];
        for block in (1..cold.len()).map(Block::new) {
            // However many trips a loop has, it is left in the end.
            let is_unlikely = |edge: EdgeRef| {
                body.edge(edge).is_unlikely
                    && body.successors(edge.source).count() > 1
                    && loops.outermost_left(edge.source, block).is_none()
            };
            let mut forward = cfg.incoming(block).iter().filter(|edge| edge.source < block);
            cold[block.index()] = forward.all(|&edge| cold[edge.source.index()] || is_unlikely(edge));
        }
        Self(cold)
    }

    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.0.get(block.index()) == Some(&true)
    }
}
