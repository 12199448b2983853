//! Moves what does not change in a loop to before it: arithmetic from anywhere in the loop, and loads from the blocks
//! that every trip runs, if nothing in the loop can write what they read.

use crate::nest::{Nest, split_edge};
use wavelift_ir::memory::{Action, Descriptor, PointsTo};
use wavelift_ir::{Block, Body, Effects, EntityRef, Loop, Op, SecondaryMap, Signature, Value};

/// With more stores in a loop than this, no load leaves it.
const MAX_STORES: usize = 64;

/// Whether `value` may be worked out where the source would not have.
pub(crate) fn is_speculable(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
            body.constant_bits(body.operands(value)[1]).is_some_and(|bits| bits != 0)
        }
        op => op.effects() == Effects::None,
    }
}

/// What a loop does to memory besides reading it, unless that is too much.
type Stores = Option<Vec<Descriptor>>;

pub(crate) fn hoist(body: &mut Body, signature: &Signature) {
    let mut nest = Nest::new(body);
    if nest.loops.all().len() == 0 {
        return;
    }
    for id in nest.loops.all() {
        if let [entry] = nest.entries_and_back_edges(id).0[..]
            && body.successors(entry.source).nth(1).is_some()
        {
            split_edge(body, entry);
        }
    }
    if body.blocks.len() > nest.cfg.block_count() {
        nest = Nest::new(body);
    }
    let mut homes = vec![Body::ENTRY; body.value_count()];
    for (block, data) in &body.blocks {
        data.parameters.iter().chain(&data.insts).for_each(|value| homes[value.index()] = block);
    }
    let mut pointers = PointsTo::new(signature);
    let mut stores = SecondaryMap::<Loop, Stores>::with_default(Some(Vec::new()));
    for id in nest.loops.all() {
        let own = find_stores(body, &mut pointers, &nest.own_blocks[id], stores[id].take());
        hoist_from(body, &mut pointers, &nest, id, &own, &mut homes);
        if let Some(parent) = nest.loops.parent(id) {
            stores[parent] = stores[parent].take().zip(own).map(|(outer, inner)| [outer, inner].concat());
        }
    }
}

fn find_stores(body: &Body, pointers: &mut PointsTo, blocks: &[Block], inner: Stores) -> Stores {
    let mut stores = inner?;
    let insts = blocks.iter().flat_map(|&block| &body.blocks[block].insts);
    let accesses = insts.filter_map(|&value| pointers.describe(body, value));
    stores.extend(accesses.filter(|access| access.action != Action::Read).map(Descriptor::without_scopes));
    (stores.len() <= MAX_STORES).then_some(stores)
}

fn hoist_from(body: &mut Body, pointers: &mut PointsTo, nest: &Nest, id: Loop, stores: &Stores, homes: &mut [Block]) {
    let header = nest.loops.header(id);
    let before = nest.dominators.parent(header);
    // After an earlier loop's last block, the work would be done on each of that one's trips.
    if nest.loops.innermost(before) != nest.loops.parent(id) {
        return;
    }
    let always_enters = body.successors(before).all(|target| target == header);
    for &block in &nest.own_blocks[id] {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| {
            let may_move = match (body[value].op, stores) {
                (Op::Load(access), Some(stores)) if access.is_simple() && block == header && always_enters => {
                    pointers.describe(body, value).is_some_and(|load| !stores.iter().any(|it| it.must_precede(&load)))
                }
                _ => is_speculable(body, value),
            };
            let is_outside = |operand: &Value| !nest.dominators.dominates(header, homes[operand.index()]);
            let moves = may_move && body.operands(value).iter().all(is_outside);
            if moves {
                homes[value.index()] = before;
                body.blocks[before].insts.push(value);
            }
            !moves
        });
        body.blocks[block].insts = insts;
    }
}
