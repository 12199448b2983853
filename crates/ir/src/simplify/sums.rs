//! Rules for addition, subtraction, multiplication and division.

use crate::{Builder, Flags, Op, Type, Value};

impl Builder<'_> {
    pub(super) fn simplify_add(&mut self, left: Value, right: Value, flags: Flags) -> Option<Value> {
        let ty = self.ty(left);
        if let Some(constant) = self.body.constant_bits(right) {
            if constant == 0 {
                return Some(left);
            }
            // (x + a) + b → x + (a + b)
            let ([inner, first], inner_flags) = self.body.as_sum(left)?;
            let first = self.body.constant_bits(first)?;
            let sum = first.wrapping_add(constant);
            let mut flags = flags & inner_flags;
            if ty.signed(first).checked_add(ty.signed(constant)) != Some(ty.signed(sum)) {
                flags.remove(Flags::NO_SIGNED_WRAP);
            }
            let sum = self.constant(ty, sum);
            return Some(self.emit_with(Op::Add, ty, &[inner, sum], flags));
        }
        [(left, right), (right, left)].into_iter().find_map(|(term, other)| {
            let [from, taken] = self.body.operands_of(other, Op::Sub)?;
            match self.body.constant_bits(from) {
                // x + (0 - y) → x - y
                Some(0) => Some(self.binary(Op::Sub, term, taken)),
                // x + (y - x) → y
                _ => (taken == term).then_some(from),
            }
        })
    }

    pub(super) fn simplify_pointer_add(&mut self, pointer: Value, offset: Value) -> Option<Value> {
        let constant = self.body.constant_bits(offset)?;
        if constant == 0 {
            return Some(pointer);
        }
        let (base, first) = self.body.with_constant(pointer, Op::PtrAdd)?;
        let sum = self.constant(self.ty(offset), first.wrapping_add(constant));
        Some(self.binary(Op::PtrAdd, base, sum))
    }

    pub(super) fn simplify_sub(&mut self, left: Value, right: Value, flags: Flags) -> Option<Value> {
        let ty = self.ty(left);
        if left == right {
            return Some(self.constant(ty, 0));
        }
        // x - c → x + -c
        if let Some(constant) = self.body.constant_bits(right) {
            let negated = self.constant(ty, constant.wrapping_neg());
            let flags = if negated == right { Flags::empty() } else { flags & Flags::NO_SIGNED_WRAP };
            return Some(self.emit_with(Op::Add, ty, &[left, negated], flags));
        }
        match (self.body.as_sum(left), self.body.operands_of(right, Op::Sub)) {
            // (x + y) - y → x
            (Some(([kept, taken] | [taken, kept], _)), _) if taken == right => Some(kept),
            // x - (x - y) → y
            (_, Some([from, taken])) if from == left => Some(taken),
            // x - (0 - y) → x + y
            (_, Some([from, taken])) if self.body.constant_bits(from) == Some(0) => {
                Some(self.binary(Op::Add, left, taken))
            }
            _ => None,
        }
    }

    pub(super) fn simplify_mul(&mut self, left: Value, right: Value, flags: Flags) -> Option<Value> {
        let ty = self.ty(left);
        // zext(c) * y → c ? y : 0
        for (truth, other) in [(left, right), (right, left)] {
            if let Some([condition]) = self.body.operands_of(truth, Op::ZExt)
                && self.ty(condition) == Type::I1
            {
                let zero = self.constant(ty, 0);
                return Some(self.select(condition, other, zero));
            }
        }
        match self.body.constant_bits(right)? {
            0 => Some(right),
            1 => Some(left),
            factor if factor == ty.mask() => {
                let zero = self.constant(ty, 0);
                Some(self.binary(Op::Sub, zero, left))
            }
            factor if factor.is_power_of_two() => {
                let flags = if ty.signed(factor) < 0 { flags & Flags::NO_UNSIGNED_WRAP } else { flags };
                let amount = self.constant(ty.shift_amount(), factor.trailing_zeros().into());
                Some(self.emit_with(Op::Shl, ty, &[left, amount], flags))
            }
            // (x * a) * b → x * (a * b)
            factor => {
                let (inner, first) = self.body.with_constant(left, Op::Mul)?;
                Some(self.binary_with_constant(Op::Mul, inner, first.wrapping_mul(factor)))
            }
        }
    }

    pub(super) fn simplify_division(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let divisor = self.body.constant_bits(right).filter(|divisor| divisor.is_power_of_two())?;
        Some(match op {
            Op::UDiv => self.shift(Op::LShr, left, divisor.trailing_zeros()),
            _ => self.binary_with_constant(Op::And, left, divisor - 1),
        })
    }
}
