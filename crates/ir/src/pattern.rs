//! Small matchers, so that a rewrite or a selection rule reads as its pattern.

use crate::{Access, Body, Flags, Op, Type, Value};

impl Body {
    /// The operands of `value`, if it is an `op` with `N` of them.
    #[inline(always)]
    pub fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self[value].op.is(op) { self.operands(value).try_into().ok() } else { None }
    }

    /// The operands of `value`, if it is an `op` whose second is a constant.
    #[inline(always)]
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u128)> {
        let [left, right] = self.operands_of(value, op)?;
        Some((left, self.constant_bits(right)?))
    }

    /// The terms of an addition, or of an `Or` that is one, and its promises not to wrap.
    #[inline]
    pub fn as_sum(&self, value: Value) -> Option<([Value; 2], Flags)> {
        let flags = match self[value].op {
            Op::Add => self[value].flags & Flags::NO_WRAP,
            Op::Or if self[value].flags.contains(Flags::DISJOINT) => Flags::NO_WRAP,
            _ => return None,
        };
        Some((self.operands(value).try_into().ok()?, flags))
    }

    /// The low and the high `i32` of a value that has been put together from those.
    #[inline]
    pub fn joined_halves(&self, value: Value) -> Option<[Value; 2]> {
        let [dwords] = self.operands_of(value, Op::Bitcast)?;
        self.operands_of(dwords, Op::Build).filter(|_| self[dwords].ty == Type::dwords(2))
    }

    /// An address as a constant distance, small enough to compute with freely, from a value or else from zero.
    #[inline]
    pub fn base_and_offset(&self, address: Value) -> (Option<Value>, i64) {
        let (base, offset) = match (self[address].op, self.operands(address)) {
            (Op::Add | Op::PtrAdd, &[base, offset]) => (Some(base), offset),
            _ => (None, address),
        };
        match self.constant_bits(offset).map(|bits| self[offset].ty.signed(bits)) {
            Some(offset) if offset.unsigned_abs() < 1 << 30 => (base, offset as i64),
            _ => (Some(address), 0),
        }
    }

    /// The size of a load or store, or zero for an aggregate.
    #[inline]
    pub fn bytes_moved(&self, value: Value, access: Access) -> u32 {
        let data = self[*self.operands(value).get(1).unwrap_or(&value)].ty;
        if access.narrow_bytes != 0 { access.narrow_bytes.into() } else { data.bits().div_ceil(8) }
    }

    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Undefined)
    }
}
