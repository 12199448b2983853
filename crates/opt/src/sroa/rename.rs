//! Turns pieces into SSA values, as in Cytron and others, "Efficiently Computing Static Single Assignment Form and the
//! Control Dependence Graph" (1991): a parameter wherever two definitions meet, then a walk down the dominator tree
//! that knows each piece's present value.

use super::parameters::place_parameters;
use super::pieces::{DWORD, Pieces, bytes_as_type};
use super::uses::{Pointer, Uses};
use smallvec::SmallVec;
use std::ops::Range;
use wavelift_ir::{Access, Block, Body, Builder, Cfg, Dominators, EntityRef, Flags, Op, Origin, Type, Value};

type Values = SmallVec<[Value; 8]>;

pub(super) fn rename(body: &mut Body, cfg: &Cfg, uses: &Uses, pieces: &Pieces) {
    let dominators = Dominators::new(cfg);
    let merged = place_parameters(body, cfg, &dominators, uses, pieces);
    let current = pieces.all.iter().map(|piece| body.intern(Op::Undefined, piece.ty)).collect();
    let (offsets, builder) = (vec![None; body.value_count()], Builder::new(body, Body::ENTRY));
    let mut renamer =
        Renamer { builder, uses, pieces, current, shadowed: Vec::new(), loaded: offsets.clone(), offsets };
    let mut path: Vec<(Block, usize)> = Vec::new();
    for &block in dominators.preorder() {
        while let Some((_, mark)) = path.pop_if(|(open, _)| *open != dominators.parent(block)) {
            renamer.shadowed.drain(mark..).rev().for_each(|(piece, value)| renamer.current[piece] = value);
        }
        path.push((block, renamer.shadowed.len()));
        renamer.rename_block(block, &merged);
    }
    if cfg.order().len() < body.blocks.len() {
        body.reorder_blocks(cfg.order());
    }
}

struct Renamer<'a> {
    builder: Builder<'a>,
    uses: &'a Uses,
    pieces: &'a Pieces,
    current: Vec<Value>,
    /// The values that pieces had before, to go back to on leaving a subtree.
    shadowed: Vec<(usize, Value)>,
    /// What takes the place of each load.
    loaded: Vec<Option<Value>>,
    /// For a pointer whose offset into its slot is not constant, that offset.
    offsets: Vec<Option<Value>>,
}

impl Renamer<'_> {
    fn rename_block(&mut self, block: Block, merged: &[Vec<usize>]) {
        self.builder.block = block;
        let origin: Origin = self.builder.body.blocks[block].terminator.origin;
        for &piece in &merged[block.index()] {
            let parameter = self.builder.body.add_parameter(block, self.pieces.all[piece].ty, origin);
            self.set(piece, parameter);
        }
        let resolve = |loaded: &[Option<Value>], value: &mut Value| *value = loaded[value.index()].unwrap_or(*value);
        for value in std::mem::take(&mut self.builder.body.blocks[block].insts) {
            // A loaded pointer may lead into a slot, but then that slot has escaped.
            self.builder.body.operands_mut(value).iter_mut().for_each(|operand| resolve(&self.loaded, operand));
            self.builder.origin = self.builder.body[value].origin;
            if self.rewrite(value).is_none() {
                self.builder.body.blocks[block].insts.push(value);
            }
        }
        let terminator = &mut self.builder.body.blocks[block].terminator;
        terminator.values_mut().for_each(|value| resolve(&self.loaded, value));
        for edge in &mut terminator.edges {
            edge.arguments.extend(merged[edge.target.index()].iter().map(|&piece| self.current[piece]));
        }
    }

    fn set(&mut self, piece: usize, value: Value) {
        self.shadowed.push((piece, std::mem::replace(&mut self.current[piece], value)));
    }

    fn promoted(&self, address: Value) -> Option<Pointer> {
        self.uses.pointer(self.builder.body, address).filter(|pointer| !self.pieces.of_slot[pointer.slot].is_empty())
    }

    /// Gives nothing if the instruction stays.
    fn rewrite(&mut self, value: Value) -> Option<()> {
        let (inst, operands) = (self.builder.body[value], Values::from_slice(self.builder.body.operands(value)));
        match (inst.op, &operands[..]) {
            (Op::Load(_), &[address]) => {
                self.loaded[value.index()] = Some(self.load(address, self.promoted(address)?, inst.ty))
            }
            (Op::Store(_), &[address, data]) => self.store(address, self.promoted(address)?, data),
            (Op::MemSet(_), &[address, byte, length]) => self.fill(self.promoted(address)?, byte, length),
            (Op::MemCopy { to, from, .. }, &[destination, source, length]) => {
                self.promoted(destination).or(self.promoted(source))?;
                let length = self.builder.body.constant_bits(length)? as u64;
                self.copy((destination, to), (source, from), length);
            }
            (_, &[base, ..]) if self.promoted(value)?.offset.is_none() => {
                let mut offset = self.offset(base);
                if let &[_, step] = &operands[..] {
                    let step = if self.builder.ty(step) == Type::I32 {
                        step
                    } else {
                        self.builder.convert(Op::Trunc, Type::I32, step)
                    };
                    offset = self.builder.binary(Op::Add, offset, step);
                }
                self.offsets[value.index()] = Some(offset);
                return None;
            }
            _ => return None,
        }
        Some(())
    }

    fn offset(&mut self, address: Value) -> Value {
        let constant = self.promoted(address).and_then(|pointer| pointer.offset).unwrap_or(0);
        self.offsets[address.index()].unwrap_or_else(|| self.builder.constant(Type::I32, constant as u128))
    }

    fn cast(&mut self, ty: Type, value: Value) -> Value {
        if self.builder.ty(value) == ty { value } else { self.builder.convert(Op::Bitcast, ty, value) }
    }

    /// The widest lane, in bytes, of which each of these pieces is a whole number.
    fn granule(&self, pieces: Range<usize>) -> u64 {
        1 << self.pieces.all[pieces].iter().fold(8, |all, piece| all | piece.bytes).trailing_zeros()
    }

    fn lanes(&mut self, value: Value, granule: u64) -> Values {
        let ty = bytes_as_type(u64::from(self.builder.ty(value).bits() / 8), granule);
        let whole = self.cast(ty, value);
        (0..ty.lanes()).map(|lane| if ty.is_vector() { self.builder.extract(whole, lane) } else { whole }).collect()
    }

    fn join(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let vector = self.builder.ty(lanes[0]).vector(lanes.len() as u32);
        let whole = if let [only] = *lanes { only } else { self.builder.emit(Op::Build, vector, lanes) };
        self.cast(ty, whole)
    }

    /// The slot's elements as a vector, and the index of each element that an access of `bytes` covers.
    fn indexed(&mut self, address: Value, elements: Range<usize>, bytes: u64) -> (Value, Values) {
        let (element, offset) = (self.pieces.all[elements.start], self.offset(address));
        let vector = self.builder.emit(Op::Build, element.ty.vector(elements.len() as u32), &self.current[elements]);
        let first = self.builder.shift(Op::LShr, offset, element.bytes.ilog2());
        (
            vector,
            (0..bytes.div_ceil(element.bytes))
                .map(|at| self.builder.binary_with_constant(Op::Add, first, at.into()))
                .collect(),
        )
    }

    /// The pieces under a value of type `ty`. One that is not plain has no size here, but it has a piece of its own.
    fn under(&self, pointer: Pointer, ty: Type) -> (Range<usize>, u64) {
        let bytes = u64::from(ty.bits().div_ceil(8).max(1));
        (self.pieces.covered(pointer.slot, pointer.offset, bytes), bytes)
    }

    fn load(&mut self, address: Value, pointer: Pointer, ty: Type) -> Value {
        let (covered, bytes) = self.under(pointer, ty);
        if self.pieces.is_field(pointer.slot, bytes) {
            let (dword, place) = self.around_field(address, covered);
            let lowered = self.builder.binary(Op::LShr, dword, place);
            let field = self.builder.convert(Op::Trunc, Type::int(ty.bits()), lowered);
            return self.cast(ty, field);
        }
        let lanes: Values = if pointer.offset.is_none() {
            let (vector, indices) = self.indexed(address, covered, bytes);
            let element = self.builder.ty(vector).element();
            indices.iter().map(|&index| self.builder.emit(Op::ExtractDynamic, element, &[vector, index])).collect()
        } else if covered.len() == 1 {
            return self.cast(ty, self.current[covered.start]);
        } else {
            let granule = self.granule(covered.clone());
            covered.flat_map(|piece| self.lanes(self.current[piece], granule)).collect()
        };
        self.join(ty, &lanes)
    }

    /// The dword that has the field at `address`, and the number of the field's lowest bit.
    fn around_field(&mut self, address: Value, dwords: Range<usize>) -> (Value, Value) {
        let ((vector, indices), offset) = (self.indexed(address, dwords, DWORD), self.offset(address));
        let byte = self.builder.binary_with_constant(Op::And, offset, (DWORD - 1).into());
        (self.builder.emit(Op::ExtractDynamic, Type::I32, &[vector, indices[0]]), self.builder.shift(Op::Shl, byte, 3))
    }

    /// The dword around the field at `address`, with `data` in that field.
    fn with_field(&mut self, address: Value, dwords: Range<usize>, data: Value) -> Value {
        let ((dword, place), ty) = (self.around_field(address, dwords), Type::int(self.builder.ty(data).bits()));
        let [field, mask] = [self.cast(ty, data), self.builder.constant(ty, ty.mask())].map(|bits| {
            let widened = self.builder.convert(Op::ZExt, Type::I32, bits);
            self.builder.binary(Op::Shl, widened, place)
        });
        let others = self.builder.not(mask);
        let kept = self.builder.binary(Op::And, dword, others);
        self.builder.binary(Op::Or, kept, field)
    }

    fn store(&mut self, address: Value, pointer: Pointer, mut data: Value) {
        let (covered, bytes) = self.under(pointer, self.builder.ty(data));
        if self.pieces.is_field(pointer.slot, bytes) {
            data = self.with_field(address, covered.clone(), data);
        } else if pointer.offset.is_some() {
            return self.spread(covered, data);
        }
        let (mut vector, indices) = self.indexed(address, covered.clone(), bytes);
        let ty = self.builder.ty(vector);
        for (lane, index) in self.lanes(data, u64::from(ty.element_bits() / 8)).into_iter().zip(indices) {
            let lane = self.cast(ty.element(), lane);
            vector = self.builder.emit(Op::InsertDynamic, ty, &[vector, lane, index]);
        }
        for (piece, lane) in covered.zip(0..) {
            let element = self.builder.extract(vector, lane);
            self.set(piece, element);
        }
    }

    /// Gives each of `covered` its bytes of `data`.
    fn spread(&mut self, covered: Range<usize>, data: Value) {
        if covered.len() == 1 {
            let value = self.cast(self.pieces.all[covered.start].ty, data);
            return self.set(covered.start, value);
        }
        let granule = self.granule(covered.clone());
        let mut lanes = &self.lanes(data, granule)[..];
        for piece in covered {
            let (own, rest) = lanes.split_at((self.pieces.all[piece].bytes / granule) as usize);
            let value = self.join(self.pieces.all[piece].ty, own);
            self.set(piece, value);
            lanes = rest;
        }
    }

    fn fill(&mut self, pointer: Pointer, byte: Value, length: Value) {
        let length = self.builder.body.constant_bits(length).unwrap_or(0) as u64;
        for piece in self.pieces.covered(pointer.slot, pointer.offset, length) {
            let (ty, bytes) = (self.pieces.all[piece].ty, self.pieces.all[piece].bytes as usize);
            let value = match self.builder.body.constant_bits(byte) {
                Some(0) => self.builder.constant(ty, 0),
                _ => self.join(ty, &vec![byte; bytes]),
            };
            self.set(piece, value);
        }
    }

    /// At least one side is promoted. The other is accessed in the pieces of that one.
    fn copy(&mut self, to: (Value, Access), from: (Value, Access), length: u64) {
        let [written, read] = [to.0, from.0].map(|address| {
            let pointer = self.promoted(address)?;
            Some((self.pieces.covered(pointer.slot, pointer.offset, length), pointer))
        });
        let in_memory = |this: &mut Self, (base, access): (Value, Access), piece: usize, start: Pointer| {
            let offset = this.pieces.all[piece].offset - start.offset.unwrap_or(0) as u64;
            let step = this.builder.constant(Type::int(access.space.offset_bits()), offset.into());
            (
                this.builder.emit_with(Op::PtrAdd, this.builder.ty(base), &[base, step], Flags::NO_WRAP),
                access.at_offset(offset),
            )
        };
        match (written, read) {
            _ if length == 0 => {}
            (Some((written, _)), Some((_, source))) => {
                let data = self.load(from.0, source, bytes_as_type(length, 4));
                self.spread(written, data);
            }
            (Some((written, start)), None) => written.for_each(|piece| {
                let (address, access) = in_memory(self, from, piece, start);
                let value = self.builder.emit(Op::Load(access), self.pieces.all[piece].ty, &[address]);
                self.set(piece, value);
            }),
            (None, Some((read, start))) => read.for_each(|piece| {
                let (address, access) = in_memory(self, to, piece, start);
                self.builder.emit(Op::Store(access), Type::VOID, &[address, self.current[piece]]);
            }),
            (None, None) => {}
        }
    }
}
