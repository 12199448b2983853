//! Gives each loop a preheader, where lanes gather before it, and one latch, where they gather before going round.

use super::{Graph, funnel};
use wavelift_ir::{Body, EdgeRef, Exit};

/// Tells whether it added any.
pub(super) fn add_preheaders_and_latches(body: &mut Body, graph: &Graph) -> bool {
    let block_count = body.blocks.len();
    for id in graph.loops.all() {
        let header = graph.loops.header(id);
        let (back, entering): (Vec<EdgeRef>, Vec<EdgeRef>) =
            graph.cfg.incoming(header).iter().partition(|edge| graph.dominators.dominates(header, edge.source));
        if !matches!(entering[..], [only] if body.blocks[only.source].terminator.exit == Exit::Jump) {
            funnel(body, &entering);
        }
        // A latch inside an inner loop would not be the last block of this one.
        if !matches!(back[..], [only] if graph.loops.innermost(only.source) == Some(id)) {
            funnel(body, &back);
        }
    }
    body.blocks.len() != block_count
}
