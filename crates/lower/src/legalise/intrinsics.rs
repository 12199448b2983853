//! Gives each operand and result of an intrinsic one legal type, and splits those that only move bits into dwords.

use super::pieces::{Piece, Pieces, Values, dwords_in, register_type};
use super::{Legaliser, Outcome};
use smallvec::{SmallVec, smallvec};
use wavelift_ir::{Intrinsic, Op, Shape, Type, Value};
use wavelift_isa::{Feature, Processor};

impl Legaliser<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, value: Value) -> Outcome<Pieces> {
        let (inst, old_operands) = (self.old[value], self.old.operands(value));
        if inst.ty.is_aggregate() {
            return Err(format!("internal error: `{}` was not expanded", intrinsic.name()));
        }
        if intrinsic == Intrinsic::ImplicitParameters {
            let last = self.function.kernel_arguments(self.leaves.aggregates).last();
            let end = last
                .map_or(self.function.attributes.first_argument_offset.into(), |(offset, layout)| offset + layout.size);
            return Ok(smallvec![Piece::whole(self.new.constant(Type::I32, end.next_multiple_of(4).into()))]);
        }
        if moves_bits(intrinsic) {
            return Ok(self.move_dwords(intrinsic, value));
        }
        let mut operands = self.registers(old_operands);
        let ty = match (intrinsic, &mut operands[..]) {
            (Intrinsic::Ballot, _) => Type::int(self.target.wave_size()),
            // Its exponent as a `float` is the same, and fills the register.
            (Intrinsic::FrexpExp, [operand]) if self.new.ty(*operand) == Type::F16 => {
                *operand = self.new.convert(Op::FpExt, Type::F32, *operand);
                Type::I32
            }
            _ => register_type(inst.ty),
        };
        let mut result = self.new.emit_with(inst.op, ty, &operands, inst.flags);
        if ty != register_type(inst.ty) {
            result = self.resize(result, ty.bits(), register_type(inst.ty), Op::ZExt);
        }
        Ok(self.contents(result, inst.ty))
    }

    #[inline]
    fn registers(&mut self, old: &[Value]) -> SmallVec<[Value; 8]> {
        let mut registers = SmallVec::from_slice(old);
        registers.iter_mut().for_each(|value| *value = self.register(*value));
        registers
    }

    /// Several results become one tuple, in which each starts at a dword.
    pub(super) fn native(&mut self, value: Value) -> Outcome<Pieces> {
        let inst = self.old[value];
        let operands = self.registers(self.old.operands(value));
        if !inst.ty.is_aggregate() {
            let result = self.new.emit_with(inst.op, register_type(inst.ty), &operands, inst.flags);
            return Ok(self.contents(result, inst.ty));
        }
        let members = self.leaves.of(inst.ty)?;
        let count = members.iter().map(|member| member.ty.bits().div_ceil(32)).sum();
        let result = self.new.emit_with(inst.op, Type::dwords(count), &operands, inst.flags);
        let (dwords, mut pieces, mut at) = (dwords_in(result, count), Pieces::new(), 0);
        for member in members.iter() {
            self.unpack(&dwords[at..], member.ty, &mut pieces);
            at += member.ty.bits().div_ceil(32) as usize;
        }
        Ok(pieces)
    }

    fn move_dwords(&mut self, intrinsic: Intrinsic, value: Value) -> Pieces {
        let (ty, old_operands) = (self.old[value].ty, self.old.operands(value));
        let mut sources = Vec::with_capacity(old_operands.len());
        for (&operand, &shape) in old_operands.iter().zip(intrinsic.shapes().0) {
            let dwords = if shape == Shape::Any { self.dwords_of(operand) } else { smallvec![] };
            sources.push((operand, dwords));
        }
        let (mut dwords, mut pieces) = (Pieces::new(), Pieces::new());
        for index in 0..ty.bits().div_ceil(32) as usize {
            let operand = |(old, dwords): &(Value, Pieces)| match dwords.get(index) {
                Some(&dword) => self.lane(dword, Type::I32),
                None => self.register(*old),
            };
            let operands: Values = sources.iter().map(operand).collect();
            dwords.push(Piece::whole(self.new.intrinsic(intrinsic, Type::I32, &operands)));
        }
        self.unpack(&dwords, ty, &mut pieces);
        pieces
    }

    /// The error for a construct that needs `feature`.
    pub(super) fn lacking(&self, construct: &str, feature: Feature) -> String {
        let able = Processor::all().iter().find(|processor| processor.features.has(feature));
        let hint = able.map(|processor| format!("; {} is the first that does", processor.name)).unwrap_or_default();
        format!("{} does not support {construct}{hint}", self.target.name)
    }
}

/// Whether the intrinsic carries a value of any type from lane to lane, without looking at it.
fn moves_bits(intrinsic: Intrinsic) -> bool {
    let (operands, result) = intrinsic.shapes();
    result == Shape::Any && operands.first() == Some(&Shape::Any)
}
