//! Constants and arguments, which stand in no block. Equal ones are one value.

use super::{Body, Inst, Origin, Value};
use crate::{EntityRef, Flags, Op, Type, low_bits};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

impl Body {
    /// The one value for an argument or for an operation that [`Op::is_constant`].
    #[inline]
    pub fn intern(&mut self, op: Op, ty: Type) -> Value {
        match op {
            Op::Const(bits) => self.intern_bits(bits, ty),
            Op::Undefined => self.intern_undefined(ty),
            _ => self.intern_any(op, ty),
        }
    }

    // The common kinds each have a copy of the search, without its tests of the kind.
    fn intern_bits(&mut self, bits: u64, ty: Type) -> Value {
        self.intern_where(Op::Const(bits), ty, |op| matches!(*op, Op::Const(own) if own == bits))
    }

    fn intern_undefined(&mut self, ty: Type) -> Value {
        self.intern_where(Op::Undefined, ty, |op| matches!(op, Op::Undefined))
    }

    fn intern_any(&mut self, op: Op, ty: Type) -> Value {
        self.intern_where(op, ty, |own| *own == op)
    }

    #[inline(always)]
    fn intern_where(&mut self, op: Op, ty: Type, is_op: impl Fn(&Op) -> bool) -> Value {
        let is_equal = |&value: &Value| self.values[value.index()].ty == ty && is_op(&self.values[value.index()].op);
        self.interned.find(identity(&op, ty), is_equal).copied().unwrap_or_else(|| self.intern_new(op, ty))
    }

    #[inline(never)]
    fn intern_new(&mut self, op: Op, ty: Type) -> Value {
        let value = self.make(op, ty, &[], Flags::empty(), Origin::default());
        self.add_interned(value);
        value
    }

    #[inline]
    pub(super) fn add_interned(&mut self, value: Value) {
        let rehash = |&value: &Value| identity(&self.values[value.index()].op, self.values[value.index()].ty);
        self.interned.insert_unique(rehash(&value), value, rehash);
    }

    /// Makes the interned `value` the constant `bits`, for all its users at once. If the body has that constant already,
    /// gives it instead.
    pub fn redefine(&mut self, value: Value, bits: u64) -> Option<Value> {
        let Inst { op, ty, .. } = self.values[value.index()];
        let new = Op::Const(bits & low_bits(ty.element_bits()));
        let is_equal = |&other: &Value| self.values[other.index()].ty == ty && self.values[other.index()].op == new;
        if let Some(&equal) = self.interned.find(identity(&new, ty), is_equal) {
            return Some(equal);
        }
        if let Ok(entry) = self.interned.find_entry(identity(&op, ty), |&other| other == value) {
            entry.remove();
        }
        self.values[value.index()].op = new;
        self.add_interned(value);
        None
    }

    /// The constants and arguments that have been asked for, used or not, in no particular order.
    pub fn interned(&self) -> impl Iterator<Item = Value> {
        self.interned.iter().copied()
    }

    /// The scalar of type `ty` with the low bits of `bits`.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        match ty.element_bits() {
            width @ ..=64 => self.intern_bits(bits as u64 & low_bits(width), ty),
            _ => self.wide_constant(ty, bits & ty.mask()),
        }
    }

    #[cold]
    fn wide_constant(&mut self, ty: Type, bits: u128) -> Value {
        let op = match u64::try_from(bits) {
            Ok(bits) => Op::Const(bits),
            Err(_) => Op::WideConst(*self.wide_constant_indices.entry(bits).or_insert_with(|| {
                self.wide_constants.push(bits);
                self.wide_constants.len() as u32 - 1
            })),
        };
        self.intern(op, ty)
    }

    #[inline]
    pub fn constant_bits(&self, value: Value) -> Option<u128> {
        match self.values[value.index()].op {
            Op::Const(bits) => Some(bits.into()),
            Op::WideConst(index) => Some(self.wide_constants[index as usize]),
            _ => None,
        }
    }
}

#[inline(always)]
pub(super) fn identity(op: &Op, ty: Type) -> u64 {
    let detail = match *op {
        Op::Const(bits) => bits,
        Op::Undefined => u64::MAX,
        _ => FxBuildHasher.hash_one(op),
    };
    FxBuildHasher.hash_one((detail, ty))
}
