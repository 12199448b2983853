//! Appends instructions to a block, with a short name for each common one.

use crate::{Block, Body, Edge, Flags, FloatPredicate, IntPredicate, Intrinsic, Op, Origin, Terminator, Type, Value};

pub struct Builder<'a> {
    pub body: &'a mut Body,
    /// The block that instructions are appended to.
    pub block: Block,
    /// The origin that they get.
    pub origin: Origin,
}

impl<'a> Builder<'a> {
    pub fn new(body: &'a mut Body, block: Block) -> Self {
        Self { body, block, origin: Origin::default() }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    pub fn emit_with(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let value = self.body.make(op, ty, operands, flags, self.origin);
        self.body.blocks[self.block].insts.push(value);
        value
    }

    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_with(op, ty, operands, Flags::empty())
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.body.constant(ty, bits)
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
