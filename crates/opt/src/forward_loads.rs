//! What memory is known to hold, so that a load can take an earlier load's or store's value, and a store of what is
//! there already can go.

use wavelift_ir::memory::{Action, Descriptor, PointsTo, Relation};
use wavelift_ir::{Body, Builder, Native, Op, Type, Value};

/// Older entries are forgotten, which keeps the work for each access constant.
const MAX_ENTRIES: usize = 32;

#[derive(Clone, Copy)]
struct Entry {
    access: Descriptor,
    value: Value,
}

#[derive(Clone, Default)]
pub(crate) struct Contents(Vec<Entry>);

impl Contents {
    /// Keeps what also holds on another way into a block. That includes the scopes, which bind only the way that has them.
    pub fn meet(&mut self, other: &Self) {
        self.0.retain(|own| other.0.iter().any(|it| it.value == own.value && it.access == own.access));
    }

    /// Takes note of an instruction, which the builder gets if it has to be made. Gives what stands for it from now on.
    pub fn pass(&mut self, builder: &mut Builder, pointers: &mut PointsTo, inst: Value) -> Value {
        let Some(access) = pointers.describe(builder.body, inst) else { return builder.improve(inst) };
        builder.origin = builder.body[inst].origin;
        let (is_load, stored, known) = match (access.action, builder.body[inst].op) {
            (Action::Read, Op::Load(_)) => (true, None, self.load(builder, &access, builder.ty(inst))),
            (Action::Read, Op::Native(Native::Buffer(_))) => (true, None, self.equal_read(builder.body, inst)),
            (Action::Write, Op::Store(_)) => {
                let data = builder.body.operands(inst)[1];
                (false, Some(data), self.covering(&access).map(|(held, _)| held).filter(|&held| held == data))
            }
            _ => (false, None, None),
        };
        if let Some(known) = known {
            return known;
        }
        if access.action != Action::Read {
            self.0.retain(|old| !old.access.must_precede(&access));
        }
        // Value numbering may know an equal load that these entries have not shown.
        let made = builder.improve(inst);
        if let Some(value) = stored.or(is_load.then_some(made)).filter(|&value| !builder.ty(value).is_aggregate()) {
            if self.0.len() == MAX_ENTRIES {
                self.0.remove(0);
            }
            self.0.push(Entry { access, value });
        }
        made
    }

    /// The latest value that has all the bytes of `access`, and how far into it they start.
    fn covering(&self, access: &Descriptor) -> Option<(Value, u32)> {
        let base = access.extent?.base;
        let mut near = self.0.iter().rev().filter(|entry| entry.access.extent.is_some_and(|it| it.base == base));
        near.find_map(|entry| match entry.access.relation(access) {
            Relation::SameBase(held, wanted) if held.offset <= wanted.offset && wanted.end() <= held.end() => {
                Some((entry.value, (wanted.offset - held.offset) as u32))
            }
            _ => None,
        })
    }

    fn load(&self, builder: &mut Builder, access: &Descriptor, ty: Type) -> Option<Value> {
        let (value, offset) = self.covering(access)?;
        let (held, bits) = (builder.ty(value), ty.bits());
        if held == ty {
            return Some(value);
        }
        let is_plain = |ty: Type| ty.element_bits() >= 8 && ty.element_bits().is_power_of_two();
        if !is_plain(held) || !is_plain(ty) {
            return None;
        }
        if held.bits() == bits {
            return Some(builder.convert(Op::Bitcast, ty, value));
        }
        let is_lane = !ty.is_vector() && held.bits().is_multiple_of(bits) && (8 * offset).is_multiple_of(bits);
        (is_lane && held.bits() / bits <= Type::MAX_LANES).then(|| {
            let lanes = builder.convert(Op::Bitcast, ty.vector(held.bits() / bits), value);
            builder.extract(lanes, 8 * offset / bits)
        })
    }

    /// What a store to a buffer leaves there depends on its range check, so only reads stand for each other.
    fn equal_read(&self, body: &Body, read: Value) -> Option<Value> {
        let is_equal = |&other: &Value| {
            body.operands(other) == body.operands(read)
                && (body[other].op, body[other].ty) == (body[read].op, body[read].ty)
        };
        self.0.iter().rev().filter(|entry| entry.access.extent.is_none()).map(|entry| entry.value).find(is_equal)
    }
}
