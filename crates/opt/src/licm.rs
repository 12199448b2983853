//! Loop-invariant code motion before unrolling. It gives loops preheaders, and decides what may leave them: arithmetic
//! from anywhere in a loop, and loads from its header if nothing in the loop can write what they read.

use crate::nest::{Nest, split_edge};
use wavelift_ir::memory::{Action, Descriptor, PointsTo};
use wavelift_ir::{Block, Body, Loop, Op, SecondaryMap, Signature, Value, hoist_invariants};

/// With more stores in a loop than this, no load leaves it.
const MAX_STORES: usize = 64;

/// Whether `value` may be worked out where the source would not have.
pub(crate) fn is_speculable(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
            body.constant_bits(body.operands(value)[1]).is_some_and(|bits| bits != 0)
        }
        op => op.is_pure(),
    }
}

/// What a loop does to memory besides reading it, unless that is too much.
type Stores = Option<Vec<Descriptor>>;

/// Tells whether there is any loop.
pub(crate) fn hoist(body: &mut Body, signature: &Signature) -> bool {
    let mut nest = Nest::new(body);
    if nest.loops.all().len() == 0 {
        return false;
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
    let mut pointers = PointsTo::new(signature);
    let mut stores = SecondaryMap::<Loop, Stores>::with_default(Some(Vec::new()));
    for id in nest.loops.all() {
        stores[id] = find_stores(body, &mut pointers, &nest.own_blocks[id], stores[id].take());
        if let Some(parent) = nest.loops.parent(id) {
            stores[parent] =
                stores[parent].take().zip(stores[id].as_deref()).map(|(outer, inner)| [&outer, inner].concat());
        }
    }
    // How many loops, from each one outwards, have a place before them. After an earlier loop's last block, the work would
    // be done on each of that one's trips.
    let mut open_levels = SecondaryMap::<Loop, usize>::new();
    for id in nest.loops.all().rev() {
        let parent = nest.loops.parent(id);
        if nest.loops.innermost(nest.dominators.parent(nest.loops.header(id))) == parent {
            open_levels[id] = 1 + parent.map_or(0, |parent| open_levels[parent]);
        }
    }
    hoist_invariants(body, &nest, nest.cfg.order().iter().copied(), |body, value, mut block, invariant_in| {
        let open = &invariant_in[invariant_in.len().saturating_sub(open_levels[*invariant_in.last()?])..];
        let load = match body[value].op {
            _ if is_speculable(body, value) => return open.first().copied(),
            Op::Load(access) if access.is_simple() => pointers.describe(body, value)?,
            _ => return None,
        };
        let may_leave = |&id: &Loop| {
            let header = nest.loops.header(id);
            let before = nest.dominators.parent(header);
            let always_runs =
                std::mem::replace(&mut block, before) == header && body.successors(before).all(|it| it == header);
            always_runs && stores[id].as_ref().is_some_and(|stores| !stores.iter().any(|it| it.must_precede(&load)))
        };
        open.iter().rev().copied().take_while(may_leave).last()
    });
    true
}

fn find_stores(body: &Body, pointers: &mut PointsTo, blocks: &[Block], inner: Stores) -> Stores {
    let mut stores = inner?;
    let insts = blocks.iter().flat_map(|&block| &body.blocks[block].insts);
    let accesses = insts.filter_map(|&value| pointers.describe(body, value));
    stores.extend(accesses.filter(|access| access.action != Action::Read).map(Descriptor::without_scopes));
    (stores.len() <= MAX_STORES).then_some(stores)
}
