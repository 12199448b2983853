//! What memory is known to hold, so that a load can take an earlier load's or store's value.

use wavelift_ir::{
    Access, AddressSpace, Aggregates, Body, Builder, CallingConvention, Effects, Op, Signature, Symbol, Type, Value,
};

/// Older entries are forgotten, which keeps the work for each access constant.
const MAX_ENTRIES: usize = 32;
/// How many additions are looked through on the way to a pointer's object.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy)]
struct Entry {
    space: AddressSpace,
    address: Value,
    bytes: u64,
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

    pub fn note(&mut self, body: &Body, signature: &Signature, aggregates: &Aggregates, inst: Value) {
        let entry = |access: Access, value| {
            let (address, bytes) = (body.operands(inst)[0], aggregates.store_size(body[value].ty));
            Entry { space: access.space, address, bytes, value }
        };
        let new = match body[inst].op {
            Op::Load(access) if access.is_simple() => entry(access, inst),
            Op::Store(access) if access.is_simple() => {
                let new = entry(access, body.operands(inst)[1]);
                self.0.retain(|old| are_apart(body, signature, old, &new));
                new
            }
            op if op.effects() == Effects::Writes => return self.0.clear(),
            _ => return,
        };
        if self.0.len() == MAX_ENTRIES {
            self.0.remove(0);
        }
        self.0.push(new);
    }
}

fn is_plain_bits(first: Type, second: Type) -> bool {
    first.bits() == second.bits() && first.bits() != 0 && first.bits().is_multiple_of(8)
}

fn are_apart(body: &Body, signature: &Signature, first: &Entry, second: &Entry) -> bool {
    let split = |address| match body.with_constant(address, Op::PtrAdd) {
        Some((base, offset)) => (base, body[body.operands(address)[1]].ty.signed(offset)),
        None => (address, 0),
    };
    let ((base, offset), (other_base, other_offset)) = (split(first.address), split(second.address));
    if base == other_base {
        return offset + i128::from(first.bytes) <= other_offset || other_offset + i128::from(second.bytes) <= offset;
    }
    !first.space.overlaps(second.space) || are_distinct_objects(body, signature, base, other_base)
}

/// What a pointer was derived from, as far as casts and additions lead.
pub(crate) fn object(body: &Body, pointer: Value) -> Value {
    let source = |&at: &Value| matches!(body[at].op, Op::PtrAdd | Op::AddressSpaceCast).then(|| body.operands(at)[0]);
    std::iter::successors(Some(pointer), source).take(MAX_STEPS).last().unwrap_or(pointer)
}

/// Whether no byte can be reached through both pointers while one of them writes it.
pub(crate) fn are_distinct_objects(body: &Body, signature: &Signature, first: Value, second: Value) -> bool {
    let [first, second] = [first, second].map(|pointer| object(body, pointer));
    let is_unaliased = |index: u32| signature.parameters[index as usize].no_alias;
    let is_distinct = |one: Value, other: Value| match (body[one].op, body[other].op) {
        (Op::SlotAddress(_), Op::SlotAddress(_) | Op::Address(_) | Op::Argument(_)) => true,
        // Variables in dynamic LDS all start at one address.
        (Op::Address(Symbol::Global(_)), Op::Address(_)) => body[one].ty != Type::pointer(AddressSpace::Local),
        (Op::Argument(index), Op::Argument(_)) => is_unaliased(index),
        (Op::Argument(index), Op::Address(_)) => {
            is_unaliased(index) && signature.convention == CallingConvention::Kernel
        }
        _ => false,
    };
    body[first].op != body[second].op && (is_distinct(first, second) || is_distinct(second, first))
}
