//! Turns a loop that is tested at the top into a test and a loop that is tested at the bottom, by giving the edges
//! that enter it a copy of the header. A trip then takes one branch and not two.

use crate::copy::{Copy, Template, route_through_slots};
use crate::nest::{Nest, cost, is_convergent};
use wavelift_ir::{Block, Body, Effects, EntityRef, Exit, Loop, Terminator};

const MAX_HEADER_COST: usize = 16;

pub(crate) fn rotate(body: &mut Body) -> bool {
    let nest = Nest::new(body);
    let chosen: Vec<_> = nest.loops.all().filter_map(|id| Some((id, way_in(body, &nest, id)?))).collect();
    if chosen.is_empty() {
        return false;
    }
    lighten_headers(body, &nest, &chosen);
    let mut regions = vec![None; body.blocks.len()];
    for (&(id, _), number) in chosen.iter().zip(0..) {
        regions[nest.loops.header(id).index()] = Some(number);
    }
    route_through_slots(body, &regions);
    // One header may be the entry of another loop, so all are copied before any edge is turned.
    let mut guards: Vec<Option<Block>> = vec![None; body.blocks.len()];
    for &(id, way_in) in &chosen {
        let (header, mut copy) = (nest.loops.header(id), Copy::default());
        // Edges into the loop and round it meet in a new header, which may have no other part to play.
        let (top, origin) = (body.add_block(), body.blocks[header].terminator.origin);
        let mut onward = body.blocks[header].terminator.edges[way_in].clone();
        body.blocks[header].terminator.edges[way_in].target = top;
        onward.arguments.iter_mut().for_each(|value| *value = body.add_parameter(top, body[*value].ty, origin));
        body.blocks[top].terminator = Terminator::jump(onward, origin);
        body.blocks[top].unroll = std::mem::take(&mut body.blocks[header].unroll);
        copy.make(body, &Template::new(body, &[header]), None);
        guards[header.index()] = Some(copy.blocks[&header]);
    }
    for &(id, _) in &chosen {
        let header = nest.loops.header(id);
        let (guard, (entries, _)) = (guards[header.index()].unwrap_or(header), nest.entries_and_back_edges(id));
        for entry in entries {
            for source in [Some(entry.source), guards[entry.source.index()]].into_iter().flatten() {
                let edge = &mut body.blocks[source].terminator.edges[entry.index as usize];
                edge.target = if edge.target == header { guard } else { edge.target };
            }
        }
    }
    true
}

/// Which of the header's two edges stays in the loop, if the loop is worth rotating.
fn way_in(body: &Body, nest: &Nest, id: Loop) -> Option<usize> {
    let header = nest.loops.header(id);
    let data = &body.blocks[header];
    let leaves = |block| body.successors(block).any(|target| !nest.loops.contains(id, target));
    let is_small = data.insts.iter().map(|&value| cost(body, value)).sum::<usize>() <= MAX_HEADER_COST;
    let may_copy = is_small && !data.insts.iter().any(|&value| is_convergent(body, value));
    let is_tested_at_bottom = nest.entries_and_back_edges(id).1.iter().any(|edge| leaves(edge.source));
    if !matches!(data.terminator.exit, Exit::Branch(_)) || !leaves(header) || is_tested_at_bottom || !may_copy {
        return None;
    }
    body.successors(header).position(|target| nest.loops.contains(id, target))
}

/// Moves down into the loop what a header works out for the loop alone, such as the next count. Left where it is, it
/// would have to be carried round as one more parameter.
fn lighten_headers(body: &mut Body, nest: &Nest, chosen: &[(Loop, usize)]) {
    let mut moves = Vec::new();
    let mut destinations: Vec<Option<Block>> = vec![None; body.value_count()];
    for &(id, way_in) in chosen {
        let header = nest.loops.header(id);
        let inside = body.blocks[header].terminator.edges[way_in].target;
        if nest.cfg.incoming(inside).len() == 1 {
            let pure = body.blocks[header].insts.iter().filter(|&&value| body[value].op.effects() == Effects::None);
            pure.for_each(|value| destinations[value.index()] = Some(inside));
            moves.push((header, inside));
        }
    }
    for (block, data) in &body.blocks {
        for used in data.insts.iter().flat_map(|&user| body.operands(user)).copied().chain(data.terminator.values()) {
            destinations[used.index()].take_if(|&mut inside| !nest.dominators.dominates(inside, block));
        }
    }
    for (header, inside) in moves {
        let moved: Vec<_> =
            body.blocks[header].insts.extract_if(.., |value| destinations[value.index()].is_some()).collect();
        body.blocks[inside].insts.splice(..0, moved);
    }
}
