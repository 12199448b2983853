//! What memory is known to hold, so that a load can take an earlier load's or store's value.

use wavelift_ir::memory::{Action, Descriptor, PointsTo};
use wavelift_ir::{Body, Builder, Op, Type, Value};

/// Older entries are forgotten, which keeps the work for each access constant.
const MAX_ENTRIES: usize = 32;

#[derive(Clone, Copy)]
struct Entry {
    access: Descriptor,
    address: Value,
    value: Value,
}

#[derive(Clone, Default)]
pub(crate) struct Contents(Vec<Entry>);

impl Contents {
    /// What `load` gives, if it is a load and that is known.
    pub fn forward(&self, builder: &mut Builder, load: Value) -> Option<Value> {
        let inst = builder.body[load];
        let Op::Load(access) = inst.op else { return None };
        let address = builder.body.operands(load)[0];
        let entry = self.0.iter().rfind(|entry| entry.address == address).filter(|_| access.is_simple())?;
        let held = builder.ty(entry.value);
        builder.origin = inst.origin;
        match held == inst.ty {
            true => Some(entry.value),
            false => is_plain_bits(held, inst.ty).then(|| builder.convert(Op::Bitcast, inst.ty, entry.value)),
        }
    }

    pub fn note(&mut self, body: &Body, pointers: &mut PointsTo, inst: Value) {
        let Some(access) = pointers.describe(body, inst) else { return };
        if access.action != Action::Read {
            self.0.retain(|old| !old.access.must_precede(&access));
        }
        let (address, value) = match (body[inst].op, body.operands(inst)) {
            _ if access.action == Action::Order => return,
            (Op::Load(_), &[address]) => (address, inst),
            (Op::Store(_), &[address, value]) => (address, value),
            _ => return,
        };
        if self.0.len() == MAX_ENTRIES {
            self.0.remove(0);
        }
        self.0.push(Entry { access, address, value });
    }
}

fn is_plain_bits(first: Type, second: Type) -> bool {
    first.bits() == second.bits() && first.bits() != 0 && first.bits().is_multiple_of(8)
}
