//! Splits loads and stores into the accesses that the target has, each of dwords or of a few bytes.

use super::pieces::{Piece, Pieces, Values};
use super::{Legaliser, Outcome};
use wavelift_ir::{Access, AddressSpace, AtomicOp, EntityRef, Flags, Op, Ordering, Type, Value};
use wavelift_isa::Feature;

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub at: Value,
    /// The buffer that `at` is an offset in, if any.
    pub resource: Option<Value>,
}

impl Legaliser<'_> {
    fn address(&mut self, access: Access, pointer: Piece) -> Outcome<Address> {
        match access.space {
            AddressSpace::Flat if !self.target.has(Feature::FlatAddressSpace) => {
                Err(self.lacking("memory access through a flat pointer", Feature::FlatAddressSpace))
            }
            AddressSpace::BufferResource => Err("a buffer resource is no address; cast it to a fat pointer".into()),
            AddressSpace::BufferFatPointer => {
                let [resource, at] = self.split_fat_pointer(pointer);
                Ok(Address { at, resource: Some(resource) })
            }
            space => Ok(Address { at: self.lane(pointer, Type::pointer(space)), resource: None }),
        }
    }

    fn within(&mut self, address: Address, offset: u64) -> Address {
        Address { at: self.further(address.at, offset), ..address }
    }

    /// One machine access.
    fn access(&mut self, op: Op, ty: Type, address: Address, data: &[Value]) -> Value {
        if let Some(resource) = address.resource {
            return self.buffer_access(op, ty, [resource, address.at], data);
        }
        let mut operands = [address.at; 3];
        data.iter().enumerate().for_each(|(at, &value)| operands[at + 1] = value);
        self.new.emit(op, ty, &operands[..=data.len()])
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

    /// The address may be known to be better aligned than the access states.
    fn best_aligned(&self, access: Access, address: Address) -> Access {
        let known = if address.resource.is_some() { 0 } else { self.new.known(address.at).trailing_zeros().min(4) };
        Access { align_log2: access.align_log2.max(known as u8), ..access }
    }

    /// The next machine access for an object of `bytes`, of which `done` are dealt with, and its size.
    fn next_access(&self, access: Access, done: u32, bytes: u32) -> Outcome<(Access, u32)> {
        let here = access.at_offset(done.into());
        let within_dword = if done.is_multiple_of(4) { u32::MAX } else { 4 - done % 4 };
        let size = self.limits.longest(here, (bytes - done).min(within_dword).into());
        // No other lane sees private memory half written.
        let is_indivisible = access.ordering != Ordering::NotAtomic && access.space != AddressSpace::Private;
        if is_indivisible && (size != bytes || access.align() < bytes.into()) {
            return Err(format!("no atomic access has {bytes} bytes with an alignment of {}", access.align()));
        }
        Ok((Access { narrow_bytes: (size % 4) as u8, ..here }, size))
    }

    /// Makes the common load, which is one machine access to global memory or LDS. Tells whether `old` is such.
    #[inline(never)]
    pub(super) fn load_at_once(&mut self, old: Value, access: Access, pointer: Value) -> bool {
        let ty = self.old[old].ty;
        let (width, bytes) = (ty.element_bits(), ty.bits() / 8);
        let is_common = matches!(access.space, AddressSpace::Global | AddressSpace::Local)
            && access.is_simple()
            && matches!(width, 8 | 16 | 32 | 64)
            && self.limits.allows(access, bytes);
        if !is_common {
            return false;
        }
        let at = self.scalar(pointer);
        let aligned = self.best_aligned(access, Address { at, resource: None });
        // LDS takes some accesses with less alignment that it does not take with a little more.
        if aligned.align_log2 != access.align_log2 && !self.limits.allows(aligned, bytes) {
            return false;
        }
        let load = Op::Load(Access { narrow_bytes: (bytes % 4) as u8, ..aligned });
        let (aliasing, first_new) = (self.aliasing_of(old), self.new.body.value_count());
        let since = self.unwritten.since(access.space, aliasing.stability);
        let (value, start) = (self.new.load_once(load, Type::dwords(bytes.div_ceil(4)), at, since), self.pool.len());
        if value.index() >= first_new {
            self.new.body.set_aliasing(value, aliasing);
        }
        self.pool.extend((0..ty.lanes()).map(|lane| Piece { value, offset: lane * width }));
        self.define_since(old, start);
        true
    }

    pub(super) fn load(&mut self, access: Access, pointer: Piece, ty: Type) -> Outcome<Pieces> {
        let (address, mut pieces) = (self.address(access, pointer)?, Pieces::new());
        for leaf in self.leaves.of(ty)?.iter() {
            let address = self.within(address, leaf.offset);
            let (access, bytes) =
                (self.best_aligned(access.at_offset(leaf.offset), address), leaf.ty.bits().div_ceil(8));
            let dwords = match self.place_in_launch_data(access, address.at) {
                Some(skipped) => self.load_within_dwords(access, address.at, skipped, bytes)?,
                None => self.load_bytes(access, address, bytes)?,
            };
            self.unpack(&dwords, leaf.ty, &mut pieces);
        }
        Ok(pieces)
    }

    /// How far into a dword `address` is, if it lies in the constant memory that comes with a launch.
    fn place_in_launch_data(&self, access: Access, address: Value) -> Option<u32> {
        let (base, offset) = self.new.body.with_constant(address, Op::Add).unwrap_or((address, 0));
        let is_launch_data =
            matches!(self.new.body[base].op, Op::Intrinsic(_)) && self.new.known(base).trailing_zeros() >= 2;
        (access.is_constant() && is_launch_data).then_some(offset as u32 % 4)
    }

    /// Loads the whole dwords around the bytes, since the scalar unit has nothing shorter.
    fn load_within_dwords(&mut self, access: Access, address: Value, skipped: u32, bytes: u32) -> Outcome<Pieces> {
        let start = self.new.binary_with_constant(Op::Sub, address, skipped.into());
        let access = Access { align_log2: self.new.known(start).trailing_zeros() as u8, ..access };
        let mut dwords =
            self.load_bytes(access, Address { at: start, resource: None }, (skipped + bytes).next_multiple_of(4))?;
        if skipped + bytes <= 4 {
            dwords[0].offset += 8 * skipped;
        } else if skipped != 0 {
            let byte = |index: u32| dwords[index as usize / 4].advanced(index % 4 * 8);
            dwords = self.pack(&(skipped..skipped + bytes).map(byte).collect::<Pieces>(), 8);
        }
        Ok(dwords)
    }

    fn load_bytes(&mut self, access: Access, address: Address, bytes: u32) -> Outcome<Pieces> {
        let (mut dwords, mut done) = (Pieces::new(), 0);
        while done < bytes {
            let (part, size) = self.next_access(access, done, bytes)?;
            let address = self.within(address, done.into());
            let loaded = self.access(Op::Load(part), Type::dwords(size.div_ceil(4)), address, &[]);
            match dwords.last_mut() {
                Some(last) if !done.is_multiple_of(4) => {
                    let raised = self.new.shift(Op::Shl, loaded, done % 4 * 8);
                    last.value = self.new.binary(Op::Or, raised, last.value);
                }
                _ => (0..size.div_ceil(4)).for_each(|index| dwords.push(Piece { value: loaded, offset: 32 * index })),
            }
            done += size;
        }
        Ok(dwords)
    }

    pub(super) fn store(&mut self, access: Access, pointer: Piece, data: Value) -> Outcome {
        let address = self.address(access, pointer)?;
        for leaf in self.leaves.of(self.old[data].ty)?.iter() {
            let (address, pieces) = (self.within(address, leaf.offset), &self.pieces(data)[leaf.pieces()]);
            let mut dwords = self.pack(&Pieces::from_slice(pieces), leaf.ty.element_bits());
            // What fills up the last byte is zero, as other compilers' code may expect.
            if let Some(last) = dwords.last_mut().filter(|_| !leaf.ty.bits().is_multiple_of(8)) {
                let dword = self.lane(*last, Type::I32);
                *last = Piece::whole(self.extend_in_place(dword, leaf.ty.bits() % 32, Op::ZExt));
            }
            let access = self.best_aligned(access.at_offset(leaf.offset), address);
            self.store_bytes(access, address, &dwords, leaf.ty.bits().div_ceil(8))?;
        }
        Ok(())
    }

    fn store_bytes(&mut self, access: Access, address: Address, dwords: &[Piece], bytes: u32) -> Outcome {
        let mut done = 0;
        while done < bytes {
            let (part, size) = self.next_access(access, done, bytes)?;
            let dwords = &dwords[done as usize / 4..][..size.div_ceil(4) as usize];
            if !part.is_simple() || !dwords.iter().all(|dword| self.new.body.is_undefined(dword.value)) {
                let data = match *dwords {
                    [dword] => self.lane(dword.advanced(done % 4 * 8), Type::I32),
                    _ => self.tuple(dwords, Type::I32),
                };
                let address = self.within(address, done.into());
                self.access(Op::Store(part), Type::VOID, address, &[data]);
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
        let (address, mut operands) = (self.address(access, self.pieces(old_operands[0])[0])?, Values::new());
        for &operand in &old_operands[1..] {
            let register = self.register(operand);
            operands.push(self.cast(register, ty));
        }
        let result = self.access(inst.op, ty, address, &operands);
        Ok(self.contents(result, inst.ty))
    }
}
