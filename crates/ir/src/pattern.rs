//! Small matchers, so that a rewrite or a selection rule reads as its pattern.

use crate::{Body, Flags, Op, Value};

impl Body {
    /// The operands of `value`, if it is an `op` with `N` of them.
    #[inline]
    pub fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self[value].op == op { self.operands(value).try_into().ok() } else { None }
    }

    /// The operands of `value`, if it is an `op` whose second is a constant.
    #[inline]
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

    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Undefined)
    }
}
