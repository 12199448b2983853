//! The order in which the wave visits the blocks.
//!
//! It is the dominator tree's preorder, with whatever lies outside a loop put off until the loop is over. With each
//! subtree contiguous, a wave that skips a block skips all that it dominates, so a scalar is always computed before use.

use super::Graph;
use wavelift_ir::{Block, Body, EntityRef, Loop};

pub(super) fn wave_order(graph: &Graph) -> Vec<Block> {
    let (loops, preorder) = (&graph.loops, graph.dominators.preorder());
    // Each loop is a level, and the function is the last.
    let loop_count = loops.all().len();
    let level = |id: Option<Loop>| id.map_or(loop_count, Loop::index);
    let mut sizes = vec![0; loop_count + 1];
    preorder.iter().for_each(|&block| sizes[level(loops.innermost(block))] += 1);
    loops.all().for_each(|id| sizes[level(loops.parent(id))] += sizes[id.index()]);

    let mut next_place = vec![0; loop_count + 1];
    let mut order = vec![Body::ENTRY; preorder.len()];
    for &block in preorder {
        let innermost = loops.innermost(block);
        if let Some(id) = innermost.filter(|&id| loops.header(id) == block) {
            let outer = level(loops.parent(id));
            next_place[id.index()] = next_place[outer];
            next_place[outer] += sizes[id.index()];
        }
        let place = &mut next_place[level(innermost)];
        order[*place] = block;
        *place += 1;
    }
    order
}
