//! Takes the ways out of a loop into the loop, where it has very many.
//!
//! Lanes that have left a loop wait at their exits until it ends, and each exit keeps a mask of them. Every block of the
//! loop that may be skipped then has to pass all those masks on, so the code grows with the square of their number.
//! Most exits only lead through a few blocks, their *tail*, to a place that they share. An edge from the end of a tail
//! back to the header, which no lane takes, makes the tail a part of the loop: it runs at once, and the lanes wait at
//! the shared place. An edge to a header changes no block's dominators.

use super::{Graph, funnel};
use std::cmp::Reverse;
use wavelift_ir::{Block, Body, Edge, EdgeRef, Effects, Exit, Loop, Op, Type};

/// A loop with no more exits than this is left as it is.
const MOST_EXITS: usize = 16;
/// A tail may run once for each trip, in place of once in all. So at first only those are taken in that one edge leads
/// to, and that have no more blocks than this.
const LONGEST_TAIL: usize = 8;
/// If that leaves more tails than this, all but the [`MOST_EXITS`] longest follow.
const MOST_LEFT_OUTSIDE: usize = 48;

/// Tells whether it added any edge. The loops then need their latches anew.
pub(super) fn absorb_exit_tails(body: &mut Body, graph: &Graph) -> bool {
    let Graph { cfg, loops, .. } = graph;
    if body.blocks.len() <= 2 * MOST_EXITS || loops.all().len() == 0 {
        return false;
    }
    let left_for = |exit: Block| {
        let source = cfg.predecessors(exit).next()?;
        let left = loops.innermost(source).filter(|_| loops.depth(exit) < loops.depth(source))?;
        cfg.predecessors(exit).all(|other| loops.innermost(other) == Some(left)).then_some((left, exit))
    };
    let mut exits: Vec<(Loop, Block)> = cfg.order().iter().copied().filter_map(left_for).collect();
    exits.sort_unstable();
    let crowded = exits.chunk_by(|first, second| first.0 == second.0).filter(|exits| exits.len() > MOST_EXITS);
    let mut ends = Vec::new();
    for exits in crowded {
        let (header, mut outside) = (loops.header(exits[0].0), Vec::new());
        let has_one_edge = |exit: Block| cfg.incoming(exit).len() == 1;
        let takes_short = exits.iter().filter(|&&(_, exit)| has_one_edge(exit)).count() > MOST_EXITS;
        for &(_, exit) in exits {
            let (tail, count) = (graph.dominators.subtree(exit), ends.len());
            let is_short =
                tail.len() <= LONGEST_TAIL && tail.iter().all(|&it| loops.innermost(it) == loops.innermost(exit));
            if takes_short && has_one_edge(exit) && is_short && may_run_in_turns(body, tail) {
                let jumps = |edge: &EdgeRef| body.blocks[edge.source].terminator.exit == Exit::Jump;
                ends.extend(ways_out(body, graph, tail).filter(jumps).map(|edge| (edge, header)));
            }
            outside.extend((ends.len() == count).then_some(tail));
        }
        if outside.len() > MOST_LEFT_OUTSIDE {
            outside.sort_unstable_by_key(|tail| (Reverse(tail.len()), tail[0]));
            for tail in outside[MOST_EXITS..].iter().filter(|tail| may_run_in_turns(body, tail)) {
                ends.extend(ways_out(body, graph, tail).map(|edge| (edge, header)));
            }
        }
    }
    // A tail may hold another crowded loop. An edge that leaves the tails of both leads back to the later header.
    ends.sort_unstable_by_key(|&(edge, header)| (edge.source, edge.index, Reverse(cfg.position(header))));
    ends.dedup_by_key(|(edge, _)| *edge);
    for &(edge, header) in &ends {
        let jumps = body.blocks[edge.source].terminator.exit == Exit::Jump;
        let end = if jumps { edge.source } else { funnel(body, &[edge]) };
        let parameters = body.blocks[header].parameters.clone();
        let arguments = parameters.into_iter().map(|it| body.intern(Op::Undefined, body[it].ty)).collect();
        let always = body.constant(Type::I1, 1);
        let terminator = &mut body.blocks[end].terminator;
        terminator.exit = Exit::Branch(always);
        terminator.edges.push(Edge { target: header, arguments });
    }
    !ends.is_empty()
}

/// Whether `tail` may run for some of its lanes at a time.
fn may_run_in_turns(body: &Body, tail: &[Block]) -> bool {
    let sees_other_lanes =
        |op: Op| matches!(op, Op::Call(_) | Op::Intrinsic(_) | Op::Native(_)) && op.effects() != Effects::None;
    !tail.iter().any(|&block| body.blocks[block].insts.iter().any(|&inst| sees_other_lanes(body[inst].op)))
}

/// The edges that leave `tail`, which is all that its first block dominates.
fn ways_out<'a>(body: &'a Body, graph: &'a Graph, tail: &'a [Block]) -> impl Iterator<Item = EdgeRef> + 'a {
    tail.iter().flat_map(move |&source| {
        let leaving = body.successors(source).zip(0..).filter(|&(to, _)| !graph.dominators.dominates(tail[0], to));
        leaving.map(move |(_, index)| EdgeRef { source, index })
    })
}
