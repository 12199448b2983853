//! Appends instructions to a block, with a short name for each common one.

use crate::simplify::Simplifier;
use crate::{Block, Body, Edge, Flags, FloatPredicate, IntPredicate, Intrinsic, Op, Origin, Terminator, Type, Value};

pub struct Builder<'a> {
    pub body: &'a mut Body,
    /// The block that instructions are appended to.
    pub block: Block,
    /// The origin that they get.
    pub origin: Origin,
    /// Present in a builder from [`Self::simplifying`].
    pub(crate) simplifier: Option<Simplifier>,
}

impl<'a> Builder<'a> {
    /// A builder that appends exactly what it is told to.
    pub fn new(body: &'a mut Body, block: Block) -> Self {
        Self { body, block, origin: Origin::default(), simplifier: None }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    #[inline(always)]
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_with(op, ty, operands, Flags::empty())
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.body.constant(ty, bits)
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.body.intern(Op::Undefined, ty)
    }

    /// An operation whose result has its operand's type.
    pub fn unary(&mut self, op: Op, operand: Value) -> Value {
        self.emit(op, self.ty(operand), &[operand])
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.emit(op, self.ty(left), &[left, right])
    }

    pub fn binary_with_constant(&mut self, op: Op, left: Value, bits: u128) -> Value {
        let right = self.constant(self.ty(left), bits);
        self.binary(op, left, right)
    }

    pub fn shift(&mut self, op: Op, value: Value, amount: u32) -> Value {
        let amount = self.constant(self.ty(value).shift_amount(), amount.into());
        self.binary(op, value, amount)
    }

    /// A scalar with every bit inverted.
    pub fn not(&mut self, value: Value) -> Value {
        self.binary_with_constant(Op::Xor, value, u128::MAX)
    }

    /// A vector's lane.
    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        self.emit(Op::Extract(lane), self.ty(vector).element(), &[vector])
    }

    /// The low and the high `i32` of an `i64`.
    pub fn halves(&mut self, value: Value) -> [Value; 2] {
        if let Some(halves) = self.body.joined_halves(value).filter(|_| self.simplifier.is_some()) {
            return halves;
        }
        let dwords = self.convert(Op::Bitcast, Type::dwords(2), value);
        [self.extract(dwords, 0), self.extract(dwords, 1)]
    }

    /// The `i64` with these halves.
    pub fn pair(&mut self, low: Value, high: Value) -> Value {
        let dwords = self.emit(Op::Build, Type::dwords(2), &[low, high]);
        self.convert(Op::Bitcast, Type::I64, dwords)
    }

    pub fn convert(&mut self, op: Op, ty: Type, operand: Value) -> Value {
        self.emit(op, ty, &[operand])
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::ICmp(predicate), self.ty(left).with_element(Type::I1), &[left, right])
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::FCmp(predicate), self.ty(left).with_element(Type::I1), &[left, right])
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.emit(Op::Intrinsic(intrinsic), ty, operands)
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.body.blocks[self.block].terminator = Terminator::jump(Edge::new(target, arguments), self.origin);
    }

    pub fn branch(&mut self, condition: Value, if_true: Edge, if_false: Edge) {
        self.body.blocks[self.block].terminator = Terminator::branch(condition, if_true, if_false, self.origin);
    }
}
