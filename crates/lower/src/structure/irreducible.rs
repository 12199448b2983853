//! Makes a loop of each cycle that has several entries.
//!
//! The edges into the cycle, and those that go back to one of its entries, are led to a new *dispatcher*, which gets
//! the number of the entry that was meant and switches on it. Definitions still dominate their uses: whatever
//! dominated one entry from outside dominated them all.

use super::Graph;
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Cfg, Edge, EdgeRef, EntityRef, Exit, Op, Terminator, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    /// Has a path to this block.
    Reaches(Block),
    /// Lies on a cycle whose earliest block is this.
    InCycle(Block),
}

/// Tells whether there was any such cycle.
pub(super) fn add_dispatchers(body: &mut Body, graph: &Graph) -> bool {
    let cfg = &graph.cfg;
    let mut marks = Vec::new();
    for &first in cfg.order() {
        let closes_without_dominance =
            |source| cfg.position(source) >= cfg.position(first) && !graph.dominators.dominates(first, source);
        if !cfg.predecessors(first).any(closes_without_dominance) {
            continue;
        }
        marks.resize(cfg.block_count(), Mark::None);
        if matches!(marks[first.index()], Mark::InCycle(_)) {
            continue;
        }
        let mut entries = cycle(body, cfg, first, &mut marks);
        let outside = |block: Block| marks[block.index()] != Mark::InCycle(first);
        entries.retain(|&block| cfg.predecessors(block).any(outside));
        entries.sort_by_key(|&block| cfg.position(block));
        let is_led = |edge: EdgeRef, entry| outside(edge.source) || cfg.position(edge.source) >= cfg.position(entry);
        add_dispatcher(body, cfg, &entries, is_led);
    }
    !marks.is_empty()
}

/// The blocks on the cycles through `first` that touch no earlier block.
fn cycle(body: &Body, cfg: &Cfg, first: Block, marks: &mut [Mark]) -> Vec<Block> {
    let mut work = vec![first];
    while let Some(block) = work.pop() {
        for source in cfg.predecessors(block).filter(|&source| cfg.position(source) > cfg.position(first)) {
            let mark = &mut marks[source.index()];
            if *mark != Mark::Reaches(first) && !matches!(mark, Mark::InCycle(_)) {
                *mark = Mark::Reaches(first);
                work.push(source);
            }
        }
    }
    marks[first.index()] = Mark::InCycle(first);
    let mut members = vec![first];
    let mut visited = 0;
    while let Some(&block) = members.get(visited) {
        visited += 1;
        for target in body.successors(block) {
            if let Some(mark) = marks.get_mut(target.index()).filter(|mark| **mark == Mark::Reaches(first)) {
                *mark = Mark::InCycle(first);
                members.push(target);
            }
        }
    }
    members
}

fn add_dispatcher(body: &mut Body, cfg: &Cfg, entries: &[Block], is_led: impl Fn(EdgeRef, Block) -> bool) {
    let origin = body.blocks[entries[0]].terminator.origin;
    let dispatcher = body.add_block();
    let selector = body.add_parameter(dispatcher, Type::I32, origin);
    let places: Vec<Vec<usize>> = entries.iter().map(|&entry| share_parameters(body, dispatcher, entry)).collect();
    let parameters = body.blocks[dispatcher].parameters.clone();
    let undefined: SmallVec<[Value; 4]> =
        parameters.iter().map(|&it| body.intern(Op::Undefined, body[it].ty)).collect();

    let mut onward = SmallVec::new();
    for (number, (&entry, places)) in entries.iter().zip(&places).enumerate() {
        onward.push(Edge { target: entry, arguments: places.iter().map(|&place| parameters[place]).collect() });
        for &edge in cfg.incoming(entry).iter().filter(|&&edge| is_led(edge, entry)) {
            let mut arguments = undefined.clone();
            arguments[0] = body.constant(Type::I32, number as u128);
            places.iter().zip(&body.edge(edge).arguments).for_each(|(&place, &value)| arguments[place] = value);
            *body.edge_mut(edge) = Edge { target: dispatcher, arguments };
        }
    }
    // The last entry is the default.
    onward.rotate_right(1);
    let exit = Exit::Switch(selector, (0..entries.len() as u128 - 1).collect());
    body.blocks[dispatcher].terminator = Terminator { exit, edges: onward, origin };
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
