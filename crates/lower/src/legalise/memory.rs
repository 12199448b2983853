//! Splits loads and stores into the accesses that the target has, each of dwords or of a few bytes.

use super::pieces::{Piece, Pieces, Values, dwords_in};
use super::{Legaliser, Outcome};
use wavelift_ir::{Access, AddressSpace, AtomicOp, Flags, Op, Ordering, Type, Value};
use wavelift_isa::Feature;

impl Legaliser<'_> {
    fn address(&mut self, access: Access, pointer: Piece) -> Outcome<Value> {
        match access.space {
            AddressSpace::Flat if !self.target.has(Feature::FlatAddressSpace) => {
                Err(self.lacking("memory access through a flat pointer", Feature::FlatAddressSpace))
            }
            AddressSpace::BufferFatPointer | AddressSpace::BufferResource => {
                Err("memory access through a buffer pointer is not supported".into())
            }
            space => Ok(self.lane(pointer, Type::pointer(space))),
        }
    }

    /// The address of a part of the object at `address`.
    pub(super) fn further(&mut self, address: Value, offset: u64) -> Value {
        if offset == 0 {
            return address;
        }
        let ty = self.new.ty(address);
        let offset = self.new.constant(ty, offset.into());
        self.new.emit_with(Op::Add, ty, &[address, offset], Flags::NO_UNSIGNED_WRAP)
    }

    /// The next machine access for an object of `bytes`, of which `done` are dealt with, and its size.
    fn next_access(&self, access: Access, done: u32, bytes: u32) -> Outcome<(Access, u32)> {
        let here = access.at_offset(done.into());
        let within_dword = if done.is_multiple_of(4) { u32::MAX } else { 4 - done % 4 };
        let size = self.limits.longest(here, (bytes - done).min(within_dword).into());
        if access.ordering != Ordering::NotAtomic && (size != bytes || access.align() < bytes.into()) {
            return Err(format!("no atomic access has {bytes} bytes with an alignment of {}", access.align()));
        }
        Ok((Access { narrow_bytes: (size % 4) as u8, ..here }, size))
    }

    pub(super) fn load(&mut self, access: Access, pointer: Piece, ty: Type) -> Outcome<Pieces> {
        let (address, mut pieces) = (self.address(access, pointer)?, Pieces::new());
        for leaf in self.leaves.of(ty)?.iter() {
            let address = self.further(address, leaf.offset);
            let dwords = self.load_bytes(access.at_offset(leaf.offset), address, leaf.ty.bits().div_ceil(8))?;
            self.unpack(&dwords, leaf.ty, &mut pieces);
        }
        Ok(pieces)
    }

    pub(super) fn load_bytes(&mut self, access: Access, address: Value, bytes: u32) -> Outcome<Pieces> {
        let (mut dwords, mut done) = (Pieces::new(), 0);
        while done < bytes {
            let (part, size) = self.next_access(access, done, bytes)?;
            let address = self.further(address, done.into());
            let loaded = self.new.emit(Op::Load(part), Type::dwords(size.div_ceil(4)), &[address]);
            match dwords.last_mut() {
                Some(last) if !done.is_multiple_of(4) => {
                    let raised = self.new.shift(Op::Shl, loaded, done % 4 * 8);
                    last.value = self.new.binary(Op::Or, raised, last.value);
                }
                _ => dwords.extend(dwords_in(loaded, size.div_ceil(4))),
            }
            done += size;
        }
        Ok(dwords)
    }

    pub(super) fn store(&mut self, access: Access, pointer: Piece, data: Value) -> Outcome {
        let address = self.address(access, pointer)?;
        for leaf in self.leaves.of(self.old[data].ty)?.iter() {
            let (address, pieces) = (self.further(address, leaf.offset), &self.pieces(data)[leaf.pieces()]);
            let mut dwords = self.pack(&Pieces::from_slice(pieces), leaf.ty.element_bits());
            // What fills up the last byte is zero, as other compilers' code may expect.
            if let Some(last) = dwords.last_mut().filter(|_| !leaf.ty.bits().is_multiple_of(8)) {
                let dword = self.lane(*last, Type::I32);
                *last = Piece::whole(self.extend_in_place(dword, leaf.ty.bits() % 32, Op::ZExt));
            }
            self.store_bytes(access.at_offset(leaf.offset), address, &dwords, leaf.ty.bits().div_ceil(8))?;
        }
        Ok(())
    }

    fn store_bytes(&mut self, access: Access, address: Value, dwords: &[Piece], bytes: u32) -> Outcome {
        let mut done = 0;
        while done < bytes {
            let (part, size) = self.next_access(access, done, bytes)?;
            let dwords = &dwords[done as usize / 4..][..size.div_ceil(4) as usize];
            if !part.is_simple() || !dwords.iter().all(|dword| self.new.body.is_undefined(dword.value)) {
                let data = match *dwords {
                    [dword] => self.lane(dword.advanced(done % 4 * 8), Type::I32),
                    _ => self.tuple(dwords, Type::I32),
                };
                let address = self.further(address, done.into());
                self.new.emit(Op::Store(part), Type::VOID, &[address, data]);
            }
            done += size;
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, value: Value, access: Access) -> Outcome<Pieces> {
        let (inst, old_operands) = (self.old[value], self.old.operands(value));
        let bits = inst.ty.bits();
        if !matches!(bits, 32 | 64) || access.align() < (bits / 8).into() {
            return Err(format!("no atomic operation has {bits} bits with an alignment of {}", access.align()));
        }
        // The type says which arithmetic is meant.
        let ty = match inst.op {
            Op::Atomic(operation, _) if operation != AtomicOp::Exchange && inst.ty.is_float() => inst.ty,
            _ => Type::int(bits),
        };
        let mut operands = Values::from_elem(self.address(access, self.pieces(old_operands[0])[0])?, 1);
        for &operand in &old_operands[1..] {
            let register = self.register(operand);
            operands.push(self.cast(register, ty));
        }
        let result = self.new.emit_with(inst.op, ty, &operands, inst.flags);
        Ok(self.contents(result, inst.ty))
    }
}
