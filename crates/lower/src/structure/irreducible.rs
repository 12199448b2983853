//! Makes a loop of each cycle that has several entries.
//!
//! The edges into the cycle, and those that go back to one of its entries, are led to a new *dispatcher*, which gets
//! the number of the entry that was meant and switches on it.
//!
//! Such cycles are sought among the children of one block in the dominator tree, each of which stands for its whole
//! subtree; Sreedhar, Gao and Lee, "Identifying Loops Using DJ Graphs" (1996), also go by the levels of that tree. So
//! all are found at once, and definitions still dominate their uses: the members of a cycle have the same dominators.

use super::Graph;
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Builder, Cfg, Edge, EdgeRef, EntityRef, Exit, Op, Terminator, Type, Value};

/// In a cycle with more members than this, the edges that go forwards lead to the dispatcher too. Lanes could otherwise
/// wait at all the members at once, each with a mask of its own.
const MAX_DIRECTLY_LINKED: usize = 16;

/// Tells whether there was any such cycle.
pub(super) fn add_dispatchers(body: &mut Body, graph: &Graph) -> bool {
    let Graph { cfg, dominators, .. } = graph;
    let goes_back = |source, target| cfg.position(source) >= cfg.position(target);
    let is_entered_sideways =
        |&block: &Block| cfg.predecessors(block).any(|it| goes_back(it, block) && !dominators.dominates(block, it));
    let starts: Vec<Block> = cfg.order().iter().copied().filter(is_entered_sideways).collect();
    if starts.is_empty() {
        return false;
    }
    let mut children = dominators.preorder()[1..].to_vec();
    children.sort_by_key(|&child| dominators.parent(child));
    // The sibling of `target` in whose subtree `source` lies. There is none if the source is their parent.
    let sibling = |source: Block, target: Block| {
        let place = (dominators.parent(target), dominators.number(source));
        let end = children.partition_point(|&child| (dominators.parent(child), dominators.number(child)) <= place);
        (source != place.0).then(|| children[end - 1])
    };

    // Kosaraju's second pass: in reverse postorder, whatever reaches a block and is in no cycle yet is in its cycle.
    let mut cycles = vec![None; cfg.block_count()];
    for first in starts {
        if cycles[first.index()].is_some() {
            continue;
        }
        cycles[first.index()] = Some(first);
        let (mut members, mut visited) = (vec![first], 0);
        while let Some(&member) = members.get(visited) {
            visited += 1;
            for source in cfg.predecessors(member).filter_map(|source| sibling(source, member)) {
                if goes_back(source, first) && cycles[source.index()].is_none() {
                    cycles[source.index()] = Some(first);
                    members.push(source);
                }
            }
        }
        let is_large = members.len() > MAX_DIRECTLY_LINKED;
        let is_led = |edge: EdgeRef, member| {
            let is_outside = sibling(edge.source, member).is_none_or(|it| cycles[it.index()] != Some(first));
            is_large || is_outside || goes_back(edge.source, member)
        };
        let is_entry = |&member: &Block| {
            cfg.incoming(member).iter().any(|&edge| is_led(edge, member) && !dominators.dominates(member, edge.source))
        };
        members.retain(is_entry);
        members.sort_by_key(|&member| cfg.position(member));
        let dispatcher = add_dispatcher(body, cfg, &members, is_led);
        for &member in members.iter().filter(|_| is_large) {
            cfg.predecessors(member).for_each(|source| select_arguments(body, source, dispatcher));
        }
    }
    true
}

fn add_dispatcher(body: &mut Body, cfg: &Cfg, entries: &[Block], is_led: impl Fn(EdgeRef, Block) -> bool) -> Block {
    let origin = body.blocks[entries[0]].terminator.origin;
    let dispatcher = body.add_block();
    let selector = body.add_parameter(dispatcher, Type::I32, origin);
    let places: Vec<Vec<usize>> = entries.iter().map(|&entry| share_parameters(body, dispatcher, entry)).collect();
    let parameters = body.blocks[dispatcher].parameters.clone();
    let undefined: SmallVec<[Value; 4]> =
        parameters.iter().map(|&it| body.intern(Op::Undefined, body[it].ty)).collect();

    let mut onward = SmallVec::new();
    for (number, (&entry, places)) in entries.iter().zip(&places).enumerate() {
        onward.push(Edge::new(entry, &Vec::from_iter(places.iter().map(|&place| parameters[place]))));
        for &edge in cfg.incoming(entry).iter().filter(|&&edge| is_led(edge, entry)) {
            let mut arguments = undefined.clone();
            arguments[0] = body.constant(Type::I32, number as u128);
            places.iter().zip(&body.edge(edge).arguments).for_each(|(&place, &value)| arguments[place] = value);
            *body.edge_mut(edge) = Edge::new(dispatcher, &arguments);
        }
    }
    // The last entry is the default.
    onward.rotate_right(1);
    let exit = Exit::Switch(selector, (0..entries.len() as u128 - 1).collect());
    body.blocks[dispatcher].terminator = Terminator { exit, edges: onward, origin };
    dispatcher
}

/// Turns a branch whose edges both lead to `dispatcher` into a jump, which saves a block.
fn select_arguments(body: &mut Body, block: Block, dispatcher: Block) {
    let terminator = &body.blocks[block].terminator;
    let (&Exit::Branch(condition), [yes, no]) = (&terminator.exit, &terminator.edges[..]) else { return };
    if (yes.target, no.target) != (dispatcher, dispatcher) {
        return;
    }
    let (mut arguments, others, origin) = (yes.arguments.clone(), no.arguments.clone(), terminator.origin);
    let mut builder = Builder::new(body, block);
    builder.origin = origin;
    for (yes, no) in arguments.iter_mut().zip(others).filter(|(yes, no)| **yes != *no) {
        *yes = builder.select(condition, *yes, no);
    }
    builder.jump(dispatcher, &arguments);
}

/// Picks a parameter of the dispatcher for each of `entry`'s. Entries share those of one type, as one is meant at a time.
fn share_parameters(body: &mut Body, dispatcher: Block, entry: Block) -> Vec<usize> {
    let mut free: Vec<usize> = (1..body.blocks[dispatcher].parameters.len()).rev().collect();
    let wanted = body.blocks[entry].parameters.clone();
    let place = |parameter: Value| {
        let (ty, origin) = (body[parameter].ty, body[parameter].origin);
        let offered = &body.blocks[dispatcher].parameters;
        if let Some(at) = free.iter().rposition(|&place| body[offered[place]].ty == ty) {
            return free.remove(at);
        }
        body.add_parameter(dispatcher, ty, origin);
        body.blocks[dispatcher].parameters.len() - 1
    };
    wanted.into_iter().map(place).collect()
}
