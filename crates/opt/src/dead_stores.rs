//! Dead store elimination: drops a store if, on every way onward, another overwrites all its bytes before anything can
//! read them. The walk goes backwards, and takes nothing for granted across a back edge.

use wavelift_ir::memory::{Action, Descriptor, PointsTo};
use wavelift_ir::native::BufferAction;
use wavelift_ir::{Body, Cfg, EntityRef, Native, Op, Signature, Value};

/// Later stores are forgotten, which keeps the work for each access constant.
const MAX_OVERWRITES: usize = 32;

#[derive(Clone, Copy)]
struct Store {
    access: Descriptor,
    inst: Value,
}

impl Store {
    fn overwrites(&self, earlier: &Store, body: &Body) -> bool {
        let [own, other] = [self.inst, earlier.inst].map(|inst| body.operands(inst));
        match (self.access.extent, earlier.access.extent) {
            // The data comes first, and all that says where it goes after it.
            (None, None) => own[1..] == other[1..] && body[self.inst].op == body[earlier.inst].op,
            (Some(one), Some(two)) if one.base == two.base && one.offset <= two.offset && two.end() <= one.end() => {
                self.access.space == earlier.access.space
            }
            _ => false,
        }
    }
}

/// Whether `inst` writes known bytes, and does nothing else.
fn is_plain_store(body: &Body, inst: Value) -> bool {
    match body[inst].op {
        Op::Store(access) => access.is_simple() && body.bytes_moved(inst, access) != 0,
        Op::Native(Native::Buffer(buffer)) => buffer.action == BufferAction::Store && !buffer.is_volatile,
        _ => false,
    }
}

pub(crate) fn remove(body: &mut Body, signature: &Signature) {
    let (cfg, mut pointers) = (Cfg::new(body), PointsTo::new(signature));
    let mut at_starts: Vec<Vec<Store>> = vec![Vec::new(); body.blocks.len()];
    for &block in cfg.order().iter().rev() {
        let mut onward = body.successors(block).map(|target| &at_starts[target.index()]);
        let mut later = onward.next().cloned().unwrap_or_default();
        // A store's scopes bind only the way that has it.
        let matches = |other: &Store, store: &Store| {
            other.overwrites(store, body) && other.access.aliasing.scopes == store.access.aliasing.scopes
        };
        onward.for_each(|others| later.retain(|store| others.iter().any(|other| matches(other, store))));
        let mut dead = Vec::new();
        for &inst in body.blocks[block].insts.iter().rev() {
            let is_store = is_plain_store(body, inst);
            if !is_store && later.is_empty() {
                continue;
            }
            let Some(access) = pointers.describe(body, inst) else { continue };
            let store = Store { access, inst };
            if access.action != Action::Write {
                later.retain(|store| !access.must_precede(&store.access));
            } else if is_store && later.iter().any(|it| it.overwrites(&store, body)) {
                dead.push(inst);
            } else if is_store {
                later.truncate(MAX_OVERWRITES - 1);
                later.insert(0, store);
            }
        }
        if !dead.is_empty() {
            body.blocks[block].insts.retain(|inst| dead.pop_if(|it| it == inst).is_none());
        }
        at_starts[block.index()] = later;
    }
}
