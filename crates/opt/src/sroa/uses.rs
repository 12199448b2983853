//! Follows the address of each slot to the accesses that use it.

use wavelift_ir::{AddressSpace, Aggregates, Block, Body, Cfg, EntityRef, Op, SecondaryMap, SlotId, Type, Value};

/// A longer `memcpy` or `memset` keeps its slots in memory.
const MAX_BULK_BYTES: u128 = super::MAX_SLOT_BYTES as u128;

/// A pointer into a slot.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub slot: SlotId,
    /// Nothing if it is not constant.
    pub offset: Option<i64>,
}

#[derive(Clone, Copy)]
pub(super) struct Use {
    pub block: Block,
    pub offset: Option<i64>,
    pub bytes: u64,
    pub align: u64,
    /// Nothing for `memcpy` and `memset`.
    pub ty: Option<Type>,
    pub writes: bool,
}

#[derive(Clone, Default)]
pub(super) struct SlotUses {
    /// In reverse postorder.
    pub accesses: Vec<Use>,
    pub escapes: bool,
}

pub(super) struct Uses {
    pointers: Vec<Option<Pointer>>,
    pub slots: SecondaryMap<SlotId, SlotUses>,
}

impl Uses {
    pub fn pointer(&self, body: &Body, value: Value) -> Option<Pointer> {
        match body[value].op {
            Op::SlotAddress(slot) => Some(Pointer { slot, offset: Some(0) }),
            _ => self.pointers.get(value.index()).copied().flatten(),
        }
    }

    /// Notes what `user` does with `pointer`, its operand at `at`. Gives nothing if that lets the address escape.
    fn note(
        &mut self,
        body: &Body,
        aggregates: &Aggregates,
        (block, user): (Block, Value),
        at: usize,
        pointer: Pointer,
    ) -> Option<()> {
        let operands = body.operands(user);
        let (access, ty, writes) = match (body[user].op, at) {
            (Op::PtrAdd, 0) => {
                let step = body.constant_bits(operands[1]).map(|bits| body[operands[1]].ty.signed(bits) as i64);
                let offset = pointer.offset.zip(step).map(|(offset, step)| offset.wrapping_add(step));
                self.pointers[user.index()] = Some(Pointer { offset, ..pointer });
                return Some(());
            }
            (Op::AddressSpaceCast | Op::Bitcast, _) => {
                let space = body[user].ty.address_space().filter(|_| !body[user].ty.is_vector())?;
                self.pointers[user.index()] = Some(pointer);
                return matches!(space, AddressSpace::Flat | AddressSpace::Private).then_some(());
            }
            (Op::Load(access), 0) => (access, Some(body[user].ty), false),
            (Op::Store(access), 0) => (access, Some(body[operands[1]].ty), true),
            (Op::MemSet(access) | Op::MemCopy { to: access, .. }, 0) => (access, None, true),
            (Op::MemCopy { from, .. }, 1) => (from, None, false),
            _ => return None,
        };
        let bytes = match ty {
            Some(ty) => aggregates.store_size(ty),
            None => body
                .constant_bits(operands[2])
                .filter(|&bytes| bytes <= MAX_BULK_BYTES && pointer.offset.is_some())? as u64,
        };
        self.slots[pointer.slot].accesses.push(Use {
            block,
            offset: pointer.offset,
            bytes,
            align: access.align(),
            ty,
            writes,
        });
        access.is_simple().then_some(())
    }
}

pub(super) fn find(body: &Body, cfg: &Cfg, aggregates: &Aggregates) -> Uses {
    let mut uses =
        Uses { pointers: vec![None; body.value_count()], slots: SecondaryMap::with_capacity(body.slots.len()) };
    for &block in cfg.order() {
        for &user in &body.blocks[block].insts {
            // Backwards, so that a copy's read comes before its write.
            for (at, &operand) in body.operands(user).iter().enumerate().rev() {
                if let Some(pointer) = uses.pointer(body, operand) {
                    uses.slots[pointer.slot].escapes |=
                        uses.note(body, aggregates, (block, user), at, pointer).is_none();
                }
            }
        }
        for value in body.blocks[block].terminator.values() {
            if let Some(pointer) = uses.pointer(body, value) {
                uses.slots[pointer.slot].escapes = true;
            }
        }
    }
    uses
}
