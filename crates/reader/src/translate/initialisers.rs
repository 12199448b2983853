//! Lays constants out as the bytes and addresses that a variable starts with.

use super::{Cast, Constant, ConstantId, Form, Meaning, Translator};
use crate::Result;
use wavelift_ir::{AddressSpace, Initialiser, Op, Symbol, SymbolAddress, Type};

/// For all variables together, each counted up to its last byte other than zero.
const MAX_BYTES: u64 = 1 << 30;
const MAX_PARTS: u32 = 1 << 26;

/// A scalar that the linker can work out: bits, or a symbol's address plus bits.
type Term = (Option<Symbol>, u128);

impl Translator {
    pub(super) fn initialiser(&self, id: ConstantId) -> Result<Initialiser> {
        let mut contents = Initialiser::default();
        self.constant_budget.set(MAX_PARTS);
        self.write(&mut contents, id, 0, 0)?;
        self.initialised_bytes.update(|earlier| earlier + contents.bytes.len() as u64);
        Ok(contents)
    }

    fn write(&self, contents: &mut Initialiser, id: ConstantId, offset: u64, depth: u32) -> Result<()> {
        let depth = self.deeper(depth)?;
        let &Constant { ty, ref form } = self.constant(id);
        match form {
            Form::Zero | Form::Undefined => Ok(()),
            Form::Bytes(bytes) => {
                self.room(contents, offset, bytes.len())?.copy_from_slice(bytes);
                Ok(())
            }
            Form::Members(members) if ty.is_aggregate() => members.iter().zip(0..).try_for_each(|(&member, index)| {
                let within = self.module.aggregates.member(ty, index).map_or(0, |(_, within)| within);
                self.write(contents, member, offset + within, depth)
            }),
            Form::Members(lanes) => self.write_lanes(contents, ty, offset, |lane| lanes[lane as usize]),
            Form::Splat(lane) => self.write_lanes(contents, ty, offset, |_| *lane),
            Form::Cast(Cast::Bits, operand) if self.constant(*operand).ty.bits() == ty.bits() => {
                self.write(contents, *operand, offset, depth)
            }
            _ if ty.is_vector() || ty.is_aggregate() => self.not_foldable(),
            _ => self.write_lanes(contents, ty, offset, |_| id),
        }
    }

    /// Lanes lie side by side with no padding, even when they are narrower than a byte.
    fn write_lanes(
        &self,
        contents: &mut Initialiser,
        ty: Type,
        offset: u64,
        lane: impl Fn(u32) -> ConstantId,
    ) -> Result<()> {
        let width = ty.element_bits();
        for index in 0..ty.lanes() {
            let (symbol, bits) = self.fold(lane(index), 0)?;
            let (offset, shift) = (offset + u64::from(index * width / 8), index * width % 8);
            let room = self.room(contents, offset, (shift + width).div_ceil(8) as usize)?;
            match symbol {
                None if shift == 0 => {
                    room.iter_mut().zip((bits & ty.mask()).to_le_bytes()).for_each(|(to, byte)| *to = byte)
                }
                None => (0..width).for_each(|bit| {
                    room[((shift + bit) / 8) as usize] |= ((bits >> bit & 1) as u8) << ((shift + bit) % 8);
                }),
                Some(symbol) if width == 32 || width == 64 => {
                    let addend = ty.signed(bits) as i64;
                    contents.addresses.push(SymbolAddress { offset, bytes: (width / 8) as u8, symbol, addend });
                }
                Some(_) => return self.not_foldable(),
            }
        }
        Ok(())
    }

    fn room<'c>(&self, contents: &'c mut Initialiser, offset: u64, length: usize) -> Result<&'c mut [u8]> {
        if self.initialised_bytes.get() + offset + length as u64 > MAX_BYTES {
            return self.fail("the initialisers of a module cannot come to more than 1 GiB");
        }
        let (start, end) = (offset as usize, offset as usize + length);
        contents.bytes.resize(contents.bytes.len().max(end), 0);
        Ok(&mut contents.bytes[start..end])
    }

    fn not_foldable<T>(&self) -> Result<T> {
        self.fail("an initialiser can hold only constants, and addresses plus constants")
    }

    pub(super) fn fold_whole(&self, id: ConstantId) -> Result<Term> {
        self.constant_budget.set(MAX_PARTS);
        self.fold(id, 0)
    }

    fn fold(&self, id: ConstantId, depth: u32) -> Result<Term> {
        let depth = self.deeper(depth)?;
        let &Constant { ty, ref form } = self.constant(id);
        let (symbol, bits) = match *form {
            _ if ty.is_vector() || ty.is_aggregate() => return self.not_foldable(),
            Form::Zero | Form::Undefined => (None, 0),
            Form::Bits(bits) => (None, bits),
            Form::Symbol(id) => match self.meaning(id) {
                Meaning::Symbol(symbol) => self.check_address(symbol, ty).map(|()| (Some(symbol), 0))?,
                Meaning::Alias { target, .. } => {
                    self.note_resolved(id);
                    self.fold(target, depth)?
                }
                _ => return self.no_address(id),
            },
            Form::Cast(cast, operand) => {
                self.fold_cast(cast, self.fold(operand, depth)?, self.constant(operand).ty, ty)?
            }
            Form::Operation(op, ref operands) if operands.len() == 2 => {
                match (op, self.fold(operands[0], depth)?, self.fold(operands[1], depth)?) {
                    (Op::Add, (symbol, left), (None, right)) | (Op::Add, (None, left), (symbol, right)) => {
                        (symbol, left.wrapping_add(right))
                    }
                    (Op::Sub, (symbol, left), (None, right)) => (symbol, left.wrapping_sub(right)),
                    (Op::Sub, (first, left), (second, right)) if first == second => (None, left.wrapping_sub(right)),
                    (Op::Mul, (None, left), (None, right)) => (None, left.wrapping_mul(right)),
                    (Op::Xor, (None, left), (None, right)) => (None, left ^ right),
                    _ => return self.not_foldable(),
                }
            }
            Form::Element(source, _, ref operands) => self.fold_element(source, operands, depth)?,
            _ => return self.not_foldable(),
        };
        Ok((symbol, bits & ty.mask()))
    }

    fn fold_cast(&self, cast: Cast, term: Term, from: Type, to: Type) -> Result<Term> {
        let widens = to.bits() > from.bits();
        match (cast, term) {
            (Cast::Op(Op::AddressSpaceCast), _) => {
                let null = |ty: Type| u128::from(ty.address_space().map_or(0, AddressSpace::null));
                match term {
                    (None, bits) if bits == null(from) => Ok((None, null(to))),
                    _ if from.bits() == 64 && to.bits() == 64 => Ok(term),
                    _ => self.not_foldable(),
                }
            }
            (_, (Some(_), _)) if widens => self.not_foldable(),
            (Cast::Bits | Cast::PointerToInt | Cast::IntToPointer | Cast::Op(Op::Trunc | Op::ZExt), _) => Ok(term),
            _ => self.not_foldable(),
        }
    }

    fn fold_element(&self, source: Type, operands: &[ConstantId], depth: u32) -> Result<Term> {
        let Some((&pointer, indices)) = operands.split_first() else { return self.not_foldable() };
        let (symbol, mut address) = self.fold(pointer, depth)?;
        let mut within = None;
        for &index in indices {
            let ty = self.constant(index).ty;
            let ((None, bits), true) = (self.fold(index, depth)?, ty.is_int()) else { return self.not_foldable() };
            let step = self.step(source, within, Some(ty.signed(bits) as i64))?;
            address = address.wrapping_add(step.offset as u128);
            within = Some(step.reached);
        }
        Ok((symbol, address))
    }
}
