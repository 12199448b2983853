//! Integer operations at any width, in terms of those that fill their holder.
//!
//! The bits of a holder above the integer's width are anything. An operation that would see them extends its
//! operands first, and known bits take most such extensions away again.

use super::Legaliser;
use super::pieces::{Piece, Values};
use wavelift_ir::{Flags, IntPredicate, Op, Overflow, Type, Value};

impl Legaliser<'_> {
    /// An operation whose operands and result are integers of `width` bits.
    #[inline]
    pub(super) fn integer(&mut self, op: Op, width: u32, operands: &[Value], flags: Flags) -> Value {
        match (width, op) {
            (32 | 64 | 128, _) => self.full_with(op, operands, flags),
            (1, Op::And | Op::Mul | Op::UMin | Op::SMax) => self.new.emit(Op::And, Type::I1, operands),
            (1, Op::Or | Op::UMax | Op::SMin) => self.new.emit(Op::Or, Type::I1, operands),
            (1, Op::Xor | Op::Add | Op::Sub) => self.new.emit(Op::Xor, Type::I1, operands),
            (1, _) => {
                let dwords: Values = operands.iter().map(|&operand| self.dword(operand, 0)).collect();
                let result = self.narrow(op, width, &dwords, flags);
                self.lane(Piece::whole(result), Type::I1)
            }
            _ => self.narrow(op, width, operands, flags),
        }
    }

    fn narrow(&mut self, op: Op, width: u32, operands: &[Value], flags: Flags) -> Value {
        use Op::*;
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        let (ty, mask) = (self.new.ty(first), Type::int(width).mask());
        let spare = ty.bits() - width;
        let is_signed = matches!(op, AShr | SMin | SMax | Abs | SAddSat | SSubSat | SMulHigh);
        let extension = if is_signed { SExt } else { ZExt };
        let extended = |this: &mut Self| -> Values {
            operands.iter().map(|&operand| this.extend_in_place(operand, width, extension)).collect()
        };
        match op {
            Shl | LShr | AShr => {
                let value = if op == Shl { first } else { self.extend_in_place(first, width, extension) };
                let amount = self.resize(last, width, Type::I32, ZExt);
                self.full(op, &[value, amount])
            }
            SMin | SMax | UMin | UMax | Abs | USubSat | CountOnes => {
                let operands = extended(self);
                self.full(op, &operands)
            }
            UAddSat => {
                let operands = extended(self);
                let sum = self.full(Add, &operands);
                self.with_constant(UMin, sum, mask)
            }
            SAddSat | SSubSat => {
                let operands = extended(self);
                let exact = self.full(if op == SAddSat { Add } else { Sub }, &operands);
                let not_above = self.with_constant(SMin, exact, mask >> 1);
                self.with_constant(SMax, not_above, !(mask >> 1))
            }
            UMulHigh | SMulHigh => {
                let (raised, other) = (self.shift(Shl, first, spare), self.extend_in_place(last, width, extension));
                self.full(op, &[raised, other])
            }
            CountLeadingZeros => {
                let operands = extended(self);
                let count = self.full_with(op, &operands, flags);
                self.with_constant(Sub, count, spare.into())
            }
            CountTrailingZeros => {
                let stop = if flags.contains(Flags::NONZERO) { 0 } else { 1 << width };
                let stopped = self.with_constant(Or, first, stop);
                self.full_with(op, &[stopped], Flags::NONZERO)
            }
            ByteSwap | BitReverse => {
                let reversed = self.full(op, operands);
                self.shift(LShr, reversed, spare)
            }
            FunnelShl | FunnelShr => self.funnel(op, width, first, operands[1], last),
            UShlSat | SShlSat => self.saturating_shift(op, width, first, last),
            _ => self.full(op, operands),
        }
    }

    /// Fills the holder above `width` bits as `extension` says.
    pub(super) fn extend_in_place(&mut self, value: Value, width: u32, extension: Op) -> Value {
        match extension {
            _ if width >= self.new.ty(value).bits() => value,
            Op::ZExt => self.with_constant(Op::And, value, Type::int(width).mask()),
            Op::SExt => self.full(Op::SignExtendLow(width as u8), &[value]),
            _ => value,
        }
    }

    /// Moves an integer of `width` bits into the holder `to`, which it is cut to or extended to fill.
    pub(super) fn resize(&mut self, value: Value, width: u32, to: Type, extension: Op) -> Value {
        let from = self.new.ty(value);
        if to.bits() < from.bits() {
            return self.lane(Piece::whole(value), to);
        }
        let mut value = self.extend_in_place(value, width, extension);
        if from == Type::I1 && to != from {
            value = self.new.convert(if extension == Op::SExt { Op::SExt } else { Op::ZExt }, Type::I32, value);
        }
        let extension = if extension == Op::SExt { extension } else { Op::ZExt };
        if self.new.ty(value) == Type::I32 && to != Type::I32 {
            value = self.new.convert(extension, Type::I64, value);
        }
        if to == Type::I128 && from != to {
            let high = if extension == Op::SExt { self.sign_of(value) } else { self.new.constant(Type::I64, 0) };
            value = self.join(value, high);
        }
        value
    }

    #[inline]
    pub(super) fn compare_narrow(&mut self, predicate: IntPredicate, width: u32, left: Value, right: Value) -> Value {
        let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne);
        match width {
            32 | 64 | 128 => return self.compare(predicate, left, right),
            1 if is_equality => {
                let differs = self.new.binary(Op::Xor, left, right);
                return if predicate == IntPredicate::Ne { differs } else { self.new.not(differs) };
            }
            _ => {}
        }
        let prefers_sign = |value| self.new.known(value).fits_signed(width) && !self.new.known(value).is_non_negative();
        let by_sign = predicate.is_signed() || is_equality && (prefers_sign(left) || prefers_sign(right));
        let to = if width == 1 { Type::I32 } else { self.new.ty(left) };
        let [left, right] =
            [left, right].map(|it| self.resize(it, width, to, if by_sign { Op::SExt } else { Op::ZExt }));
        self.compare(predicate, left, right)
    }

    pub(super) fn funnel(&mut self, op: Op, width: u32, high: Value, low: Value, amount: Value) -> Value {
        let (amount, is_rotation) = (self.modulo_width(amount, width), high == low);
        let low = self.extend_in_place(low, width, Op::ZExt);
        if is_rotation && width.is_power_of_two() {
            let zero = self.new.constant(Type::I32, 0);
            let negated = self.full(Op::Sub, &[zero, amount]);
            let mut amounts = [amount, self.modulo_width(negated, width)];
            amounts.rotate_left((op == Op::FunnelShr).into());
            let sides = [self.full(Op::Shl, &[high, amounts[0]]), self.full(Op::LShr, &[low, amounts[1]])];
            return self.full(Op::Or, &sides);
        }
        // One side moves by the width less the amount, in two steps since that may be the whole width.
        let last = self.new.constant(Type::I32, (width - 1).into());
        let rest = self.new.binary(if width.is_power_of_two() { Op::Xor } else { Op::Sub }, last, amount);
        let (near, far) =
            if op == Op::FunnelShl { ((Op::Shl, high), (Op::LShr, low)) } else { ((Op::LShr, low), (Op::Shl, high)) };
        let (near, first_step) = (self.full(near.0, &[near.1, amount]), self.shift(far.0, far.1, 1));
        let far = self.full(far.0, &[first_step, rest]);
        self.full(Op::Or, &[near, far])
    }

    /// An integer of `width` bits modulo `width`, as an `i32`.
    fn modulo_width(&mut self, amount: Value, width: u32) -> Value {
        if width.is_power_of_two() {
            let low = self.dword(amount, 0);
            return self.with_constant(Op::And, low, (width - 1).into());
        }
        // Long division by bytes keeps each dividend so small that a rounded reciprocal is exact.
        let amount = self.extend_in_place(amount, width, Op::ZExt);
        let mut remainder = self.new.constant(Type::I32, 0);
        for offset in (0..width.div_ceil(8)).rev().map(|byte| 8 * byte) {
            let byte = self.lane(Piece { value: amount, offset }, Type::I8);
            let (byte, carried) = (self.extend_in_place(byte, 8, Op::ZExt), self.shift(Op::Shl, remainder, 8));
            let dividend = self.full(Op::Or, &[carried, byte]);
            let quotient = self.with_constant(Op::UMulHigh, dividend, (1u128 << 32).div_ceil(width.into()));
            let taken = self.with_constant(Op::Mul, quotient, width.into());
            remainder = self.full(Op::Sub, &[dividend, taken]);
        }
        remainder
    }

    pub(super) fn saturating_shift(&mut self, op: Op, width: u32, value: Value, amount: Value) -> Value {
        let (ty, is_signed) = (self.new.ty(value), op == Op::SShlSat);
        let amount = self.resize(amount, width, Type::I32, Op::ZExt);
        let raised = self.shift(Op::Shl, value, ty.bits() - width);
        let shifted = self.full(Op::Shl, &[raised, amount]);
        let restored = self.full(if is_signed { Op::AShr } else { Op::LShr }, &[shifted, amount]);
        let fits = self.compare(IntPredicate::Eq, restored, raised);
        let limit = if is_signed { self.limit_with_sign_of(raised) } else { self.new.constant(ty, u128::MAX) };
        let result = self.choose(fits, shifted, limit);
        self.shift(Op::LShr, result, ty.bits() - width)
    }

    /// The least integer if `value` is negative, and otherwise the greatest.
    pub(super) fn limit_with_sign_of(&mut self, value: Value) -> Value {
        let sign = self.sign_of(value);
        self.with_constant(Op::Xor, sign, self.new.ty(value).mask() >> 1)
    }

    /// The result, and whether it overflowed.
    pub(super) fn overflowing(&mut self, kind: Overflow, width: u32, left: Value, right: Value) -> [Value; 2] {
        use {IntPredicate::*, Overflow::*};
        let op = match kind {
            UAdd | SAdd => Op::Add,
            USub | SSub => Op::Sub,
            UMul | SMul => Op::Mul,
        };
        let result = self.integer(op, width, &[left, right], Flags::empty());
        let zero = self.new.constant(self.new.ty(left), 0);
        let overflowed = match kind {
            UAdd => self.compare_narrow(ULt, width, result, left),
            USub => self.compare_narrow(ULt, width, left, right),
            SAdd | SSub => {
                let should_fall = self.compare_narrow(if kind == SAdd { SLt } else { SGt }, width, right, zero);
                let fell = self.compare_narrow(SLt, width, result, left);
                self.new.binary(Op::Xor, should_fall, fell)
            }
            UMul => {
                let high = self.integer(Op::UMulHigh, width, &[left, right], Flags::empty());
                self.compare_narrow(Ne, width, high, zero)
            }
            SMul => {
                let high = self.integer(Op::SMulHigh, width, &[left, right], Flags::empty());
                let top = self.new.constant(self.new.ty(left), (width - 1).into());
                let sign = self.integer(Op::AShr, width, &[result, top], Flags::empty());
                self.compare_narrow(Ne, width, high, sign)
            }
        };
        [result, overflowed]
    }
}
