//! Rules for logic and shifts.

use crate::{Builder, Flags, Op, Type, Value};

impl Builder<'_> {
    /// The bits of `value` that are known to be zero, and those known to be one, at any width.
    #[inline]
    fn certain(&self, value: Value) -> (u128, u128) {
        match self.body.constant_bits(value) {
            Some(bits) => (!bits & self.ty(value).mask(), bits),
            None => {
                let known = self.known(value);
                (known.zeros.into(), known.ones.into())
            }
        }
    }

    /// `(x op a) op b → x op (a op b)`
    fn join_constants(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let [inner, first] = self.body.operands_of(left, op)?;
        self.body.constant_bits(first).and(self.body.constant_bits(right))?;
        let both = self.binary(op, first, right);
        Some(self.binary(op, inner, both))
    }

    /// A simpler value that agrees with `value` in the bits of `mask`.
    #[inline]
    pub fn simpler_within(&self, value: Value, mask: u128) -> Option<Value> {
        let may_be_idle = matches!(self.body[value].op, Op::And | Op::Or | Op::Xor | Op::SignExtendLow(_));
        if may_be_idle { self.operand_within(value, mask) } else { None }
    }

    fn operand_within(&self, value: Value, mask: u128) -> Option<Value> {
        match (self.body[value].op, self.body.operands(value)) {
            (Op::And, &[kept, other] | &[other, kept]) if mask & !self.certain(other).1 == 0 => Some(kept),
            (Op::Or | Op::Xor, &[kept, other] | &[other, kept]) if mask & !self.certain(other).0 == 0 => Some(kept),
            (Op::SignExtendLow(bits), &[inner]) if mask.checked_shr(bits.into()) == Some(0) => Some(inner),
            _ => None,
        }
    }

    pub(super) fn simplify_and(&mut self, left: Value, right: Value) -> Option<Value> {
        let all = self.ty(left).mask();
        let ((left_zeros, left_ones), (right_zeros, right_ones)) = (self.certain(left), self.certain(right));
        if left == right || left_zeros | right_ones == all {
            return Some(left);
        }
        if right_zeros | left_ones == all {
            return Some(right);
        }
        let mask = self.body.constant_bits(right)?;
        match self.simpler_within(left, mask) {
            Some(simpler) => Some(self.binary(Op::And, simpler, right)),
            None => self.join_constants(Op::And, left, right),
        }
    }

    pub(super) fn simplify_or(&mut self, left: Value, right: Value, flags: Flags) -> Option<Value> {
        let ty = self.ty(left);
        let ((left_zeros, left_ones), (right_zeros, right_ones)) = (self.certain(left), self.certain(right));
        if left == right || left_ones | right_zeros == ty.mask() {
            return Some(left);
        }
        if right_ones | left_zeros == ty.mask() {
            return Some(right);
        }
        // (x & a) | (x & b) → x & (a | b)
        if let Some((first, a)) = self.body.with_constant(left, Op::And)
            && let Some((second, b)) = self.body.with_constant(right, Op::And)
            && first == second
        {
            return Some(self.binary_with_constant(Op::And, first, a | b));
        }
        if left_zeros | right_zeros == ty.mask() && !flags.contains(Flags::DISJOINT) {
            return Some(self.emit_with(Op::Or, ty, &[left, right], flags | Flags::DISJOINT));
        }
        let both_disjoint = flags & self.body[left].flags & Flags::DISJOINT;
        let ((inner, a), b) = (self.body.with_constant(left, Op::Or)?, self.body.constant_bits(right)?);
        let both = self.constant(ty, a | b);
        Some(self.emit_with(Op::Or, ty, &[inner, both], both_disjoint))
    }

    pub(super) fn simplify_xor(&mut self, left: Value, right: Value) -> Option<Value> {
        if left == right {
            return Some(self.constant(self.ty(left), 0));
        }
        match (self.body.constant_bits(right), self.body[left].op, self.body.operands(left)) {
            (Some(0), ..) => Some(left),
            (Some(1), Op::ICmp(predicate), &[a, b]) => Some(self.compare(predicate.inverse(), a, b)),
            (Some(1), Op::FCmp(predicate), &[a, b]) => Some(self.compare_floats(predicate.inverse(), a, b)),
            // (x ^ y) ^ y → x
            (_, Op::Xor, &[kept, other] | &[other, kept]) if other == right => Some(kept),
            _ => self.join_constants(Op::Xor, left, right),
        }
    }

    pub(super) fn simplify_shift(&mut self, op: Op, value: Value, amount: Value) -> Option<Value> {
        let ty = self.ty(value);
        let wraps = matches!(ty, Type::I32 | Type::I64);
        if self.body.constant_bits(value) == Some(0) {
            return Some(value);
        }
        if op.is(Op::AShr) && self.known(value).sign_bits() == ty.bits() {
            return Some(value);
        }
        if op.is(Op::AShr) && self.known(value).is_non_negative() {
            return Some(self.binary(Op::LShr, value, amount));
        }
        match self.body.constant_bits(amount) {
            Some(0) => Some(value),
            Some(amount) if amount < ty.bits().into() => self.simplify_shift_by_constant(op, value, amount as u32),
            Some(amount) => wraps.then(|| self.shift(op, value, amount as u32 % ty.bits())),
            None if wraps => {
                let amount = self.simpler_within(amount, (ty.bits() - 1).into())?;
                Some(self.binary(op, value, amount))
            }
            None => None,
        }
    }

    fn simplify_shift_by_constant(&mut self, op: Op, value: Value, amount: u32) -> Option<Value> {
        let (ty, inner_op) = (self.ty(value), self.body[value].op);
        let width = ty.bits();
        let surviving = if op.is(Op::Shl) { ty.mask() >> amount } else { ty.mask() >> amount << amount };
        if let Some(simpler) = self.simpler_within(value, surviving) {
            return Some(self.shift(op, simpler, amount));
        }
        let (inner, first) = self.body.with_constant(value, inner_op)?;
        if inner_op.is(Op::Mul) && op.is(Op::Shl) {
            return Some(self.binary_with_constant(Op::Mul, inner, first << amount));
        }
        let first = u32::try_from(first).ok().filter(|&first| first < width)?;
        Some(match (op, inner_op) {
            (Op::AShr, Op::AShr) => self.shift(op, inner, (first + amount).min(width - 1)),
            (Op::Shl, Op::Shl) | (Op::LShr, Op::LShr) if first + amount >= width => self.constant(ty, 0),
            (Op::Shl, Op::Shl) | (Op::LShr, Op::LShr) => self.shift(op, inner, first + amount),
            (Op::LShr, Op::AShr) if amount == width - 1 => self.shift(op, inner, amount),
            (Op::LShr, Op::Shl) if first == amount => self.binary_with_constant(Op::And, inner, ty.mask() >> amount),
            (Op::Shl, Op::LShr | Op::AShr) if first == amount => {
                self.binary_with_constant(Op::And, inner, ty.mask() << amount)
            }
            (Op::AShr, Op::Shl) if first == amount && ty == Type::I32 => {
                self.unary(Op::SignExtendLow((width - amount) as u8), inner)
            }
            // An `i32` index that was widened by shifts, and then scaled.
            (Op::AShr, Op::Shl) if first == 32 && amount <= 32 && ty == Type::I64 => {
                let low = self.convert(Op::Trunc, Type::I32, inner);
                let extended = self.convert(Op::SExt, ty, low);
                self.shift(Op::Shl, extended, first - amount)
            }
            _ => return None,
        })
    }

    pub(super) fn simplify_sign_extend_low(&mut self, value: Value, bits: u8) -> Option<Value> {
        if self.known(value).fits_signed(bits.into()) {
            return Some(value);
        }
        let mask = Type::int(bits.into()).mask();
        if let Some(simpler) = self.simpler_within(value, mask) {
            return Some(self.unary(Op::SignExtendLow(bits), simpler));
        }
        // The field is the top of what was shifted down.
        let (inner, amount) = self.body.with_constant(value, Op::LShr)?;
        (amount == (self.ty(value).bits() - u32::from(bits)).into()).then(|| self.shift(Op::AShr, inner, amount as u32))
    }
}
