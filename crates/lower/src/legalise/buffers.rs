//! Buffer fat pointers: a 32-bit offset with a resource above it. Accesses through them become buffer intrinsics.

use super::pieces::{Piece, Values, dwords_in};
use super::{Legaliser, Outcome};
use wavelift_ir::native::{Buffer, BufferAction};
use wavelift_ir::{Access, AccessFlags, AddressSpace, Flags, IntPredicate, Native, Op, Ordering, Type, Value};
use wavelift_isa::Feature;

pub(super) const FAT_POINTER: Type = Type::pointer(AddressSpace::BufferFatPointer);
const RESOURCE: Type = Type::pointer(AddressSpace::BufferResource);
/// The bit of a cache policy that keeps data from staying in the caches. On GFX12 it is part of a wider field.
const STREAMING: u128 = 2;

impl Legaliser<'_> {
    /// The resource and the offset.
    pub(super) fn split_fat_pointer(&mut self, pointer: Piece) -> [Value; 2] {
        let resource = self.tuple(&[32, 64, 96, 128].map(|bits| pointer.advanced(bits)), Type::I32);
        [resource, self.lane(pointer, Type::I32)]
    }

    fn fat_pointer(&mut self, offset: Value, resource: Value) -> Value {
        let mut dwords = dwords_in(resource, 4);
        dwords.insert(0, Piece::whole(offset));
        self.tuple(&dwords, Type::I32)
    }

    /// An operation whose first operand or whose result is a fat pointer.
    pub(super) fn on_fat_pointer(&mut self, op: Op, from: Type, operands: &[Value], flags: Flags) -> Outcome<Value> {
        match (op, operands) {
            (Op::AddressSpaceCast, &[resource]) if from == RESOURCE => {
                let start = self.new.constant(Type::I32, 0);
                Ok(self.fat_pointer(start, resource))
            }
            (Op::PtrAdd, &[pointer, offset]) => {
                let [resource, at] = self.split_fat_pointer(Piece::whole(pointer));
                let moved = self.pointer_add(AddressSpace::BufferFatPointer, at, offset, flags);
                Ok(self.fat_pointer(moved, resource))
            }
            (Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)), &[left, right]) => {
                let mut differing = self.new.constant(Type::I32, 0);
                for index in 0..FAT_POINTER.bits() / 32 {
                    let dwords = [left, right].map(|pointer| self.dword(pointer, index));
                    let here = self.full(Op::Xor, &dwords);
                    differing = self.full(Op::Or, &[differing, here]);
                }
                Ok(self.compare_with(predicate, differing, 0))
            }
            _ => Err("a fat pointer comes only from a buffer resource, and is compared only for equality".into()),
        }
    }

    /// A load, a store or an atomic operation at `offset` in a buffer. Fences provide its ordering.
    pub(super) fn buffer_access(&mut self, op: Op, ty: Type, [resource, offset]: [Value; 2], data: &[Value]) -> Value {
        let mut operands = Values::from_slice(data);
        // A comparison's operands come the other way round.
        operands.reverse();
        let (action, access) = match op {
            Op::Load(access) => (BufferAction::Load, access),
            Op::Store(access) => (BufferAction::Store, access),
            Op::Atomic(operation, access) => (BufferAction::Atomic(operation), access),
            Op::CompareSwap(access) => (BufferAction::CompareSwap, access),
            _ => return self.new.undefined(ty),
        };
        let moved = match access.narrow_bytes {
            0 => data.first().map_or(ty, |&data| self.new.ty(data)),
            bytes => Type::int(8 * u32::from(bytes)),
        };
        let streams = access.flags.contains(AccessFlags::NONTEMPORAL) && !self.target.has(Feature::CacheScopes);
        let [zero, policy] = [0, if streams { STREAMING } else { 0 }].map(|bits| self.new.constant(Type::I32, bits));
        operands.extend([resource, offset, zero, policy]);
        let buffer = Buffer { is_volatile: !access.is_simple(), ..Buffer::new(action, moved) };
        self.fence_if(access.ordering.releases(), Ordering::Release, access);
        let result = self.new.emit(Op::Native(Native::Buffer(buffer)), ty, &operands);
        self.fence_if(access.ordering.acquires(), Ordering::Acquire, access);
        result
    }

    fn fence_if(&mut self, is_needed: bool, ordering: Ordering, access: Access) {
        if is_needed {
            let is_alone = access.flags.contains(AccessFlags::ONE_ADDRESS_SPACE);
            let space = if is_alone { AddressSpace::Global } else { AddressSpace::Flat };
            let flags = access.flags & AccessFlags::ONE_ADDRESS_SPACE;
            let ordering = if access.ordering == Ordering::SequentiallyConsistent { access.ordering } else { ordering };
            let fence = Access { ordering, scope: access.scope, flags, ..Access::plain(space, 1) };
            self.new.emit(Op::Fence(fence), Type::VOID, &[]);
        }
    }
}
