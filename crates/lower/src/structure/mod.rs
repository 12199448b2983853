//! Brings control flow into the form that a wave can follow, as [`wavelift_ir::Uniformity`] describes it.
//!
//! No block is copied and no branch is turned into nested conditionals: lanes keep following the source's graph.
//! All it takes is that every cycle is a loop with one way in and one way round, and the right order of blocks.

mod barriers;
mod irreducible;
mod loops;
mod order;
mod switches;
mod unify_exits;

use wavelift_ir::{Block, Body, Edge, EdgeRef, Outline, Terminator, Type, Value};

/// The analyses that the steps share, worked out again only after a step has changed the graph.
type Graph = Outline;

/// `result` is the type that the function returns. Gives the analyses of the structured body.
pub fn structure(body: &mut Body, result: Type) -> Outline {
    if body.blocks.len() == 1 {
        unify_exits::return_in_place(body, Body::ENTRY, result);
        return Outline::new(body);
    }
    switches::lower_switches(body);
    let mut graph = Graph::new(body);
    if irreducible::add_dispatchers(body, &graph) {
        switches::lower_switches(body);
        graph = Graph::new(body);
    }
    if loops::add_preheaders_and_latches(body, &graph) {
        graph = Graph::new(body);
    }
    if unify_exits::unify_exits(body, &graph, result) {
        graph = Graph::new(body);
    }
    if barriers::put_barriers_last(body, &graph) {
        graph = Graph::new(body);
    }
    let order = order::wave_order(&graph);
    if body.blocks.keys().eq(order.iter().copied()) {
        return graph;
    }
    body.reorder_blocks(&order);
    Outline::new(body)
}

/// Leads `edges`, which share a target, through a new block that jumps there.
fn funnel(body: &mut Body, edges: &[EdgeRef]) -> Block {
    let funnel = body.add_block();
    let origin = body.blocks[edges[0].source].terminator.origin;
    let mut onward = Edge { is_unlikely: false, ..body.edge(edges[0]).clone() };
    for &edge in edges {
        body.edge_mut(edge).target = funnel;
    }
    // An argument that all the edges share needs no parameter.
    let shared = |at: usize| edges.iter().all(|&edge| body.edge(edge).arguments[at] == onward.arguments[at]);
    let differing: Vec<usize> = (0..onward.arguments.len()).filter(|&at| !shared(at)).collect();
    for &edge in edges {
        let kept: Vec<Value> = differing.iter().map(|&at| body.edge(edge).arguments[at]).collect();
        body.edge_mut(edge).arguments = kept.into();
    }
    for at in differing {
        onward.arguments[at] = body.add_parameter(funnel, body[onward.arguments[at]].ty, origin);
    }
    body.blocks[funnel].terminator = Terminator::jump(onward, origin);
    funnel
}
