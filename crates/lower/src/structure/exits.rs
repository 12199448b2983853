//! Takes the ways out of a loop into the loop, where it has very many.
//!
//! Lanes that have left a loop wait at their exits until it ends, and each exit keeps a mask of them. Every block of the
//! loop that may be skipped then has to pass all those masks on, so the code grows with the square of their number.
//! Most exits only lead through a few blocks, their *tail*, to a place that they share. An edge from the end of a tail
//! back to the header, which no lane takes, makes the tail a part of the loop: it runs at once, and the lanes wait at
//! the shared place. An edge to a header changes no block's dominators.

use super::Graph;
use smallvec::{SmallVec, smallvec};
use wavelift_ir::{Block, Body, Edge, Effects, Exit, Loop, Op, Type};

/// A loop with no more exits than this is left as it is.
const MOST_EXITS: usize = 16;
/// A tail may run once for each trip, in place of once in all.
const LONGEST_TAIL: usize = 8;

/// Tells whether it added any edge. The loops then need their latches anew.
pub(super) fn absorb_exit_tails(body: &mut Body, graph: &Graph) -> bool {
    let Graph { cfg, loops, .. } = graph;
    if body.blocks.len() <= 2 * MOST_EXITS || loops.all().len() == 0 {
        return false;
    }
    let left_for = |exit: Block| {
        let [only] = cfg.incoming(exit) else { return None };
        let left = loops.innermost(only.source).filter(|_| loops.depth(exit) < loops.depth(only.source))?;
        Some((left, exit))
    };
    let mut exits: Vec<(Loop, Block)> = cfg.order().iter().copied().filter_map(left_for).collect();
    exits.sort_unstable();
    let crowded = exits.chunk_by(|first, second| first.0 == second.0).filter(|exits| exits.len() > MOST_EXITS);
    let ends: Vec<(Block, Block)> = crowded
        .flatten()
        .flat_map(|&(id, exit)| {
            ends_of_tail(body, graph, exit).into_iter().flatten().map(move |end| (end, loops.header(id)))
        })
        .collect();
    for &(end, header) in &ends {
        let parameters = body.blocks[header].parameters.clone();
        let arguments = parameters.into_iter().map(|it| body.intern(Op::Undefined, body[it].ty)).collect();
        let always = body.constant(Type::I1, 1);
        let terminator = &mut body.blocks[end].terminator;
        terminator.exit = Exit::Branch(always);
        terminator.edges.push(Edge { target: header, arguments });
    }
    !ends.is_empty()
}

/// The blocks that jump out of what `exit` dominates, if that is short and may run for some of its lanes at a time.
fn ends_of_tail(body: &Body, graph: &Graph, exit: Block) -> Option<SmallVec<[Block; 2]>> {
    let (mut tail, mut ends): (SmallVec<[Block; LONGEST_TAIL]>, _) = (smallvec![exit], SmallVec::new());
    let mut visited = 0;
    while let Some(&block) = tail.get(visited) {
        visited += 1;
        let sees_other_lanes =
            |op: Op| matches!(op, Op::Call(_) | Op::Intrinsic(_) | Op::Native(_)) && op.effects() != Effects::None;
        if visited > LONGEST_TAIL
            || graph.loops.innermost(block) != graph.loops.innermost(exit)
            || body.blocks[block].insts.iter().any(|&inst| sees_other_lanes(body[inst].op))
        {
            return None;
        }
        for target in body.successors(block) {
            if !graph.dominators.dominates(exit, target) {
                ends.extend((body.blocks[block].terminator.exit == Exit::Jump).then_some(block));
            } else if !tail.contains(&target) {
                tail.push(target);
            }
        }
    }
    Some(ends)
}
