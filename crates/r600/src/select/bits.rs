//! The integer steps that other rules are made of. They fold constants, and stand in for what came only with Evergreen.

use wavelift_isa::r600::{AluOp, Family};

use super::Selector;
use crate::machine::Input;

impl Selector<'_> {
    pub(super) fn binary(&mut self, op: AluOp, left: Input, right: Input) -> Input {
        use AluOp::*;
        Input::Constant(match (op, left.constant(), right.constant()) {
            (AddInt | SubInt | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (And, _, Some(u32::MAX)) => return left,
            (AddInt | Or | Xor, Some(0), _) => return right,
            (And | Shl | LShr | AShr, Some(0), _) | (And, _, Some(0)) => 0,
            (AddInt, _, Some(more)) if let Input::Table(offset) = left => {
                return Input::Table(offset.wrapping_add(more));
            }
            (_, None, _) | (_, _, None) => return self.alu(op, [left, right]),
            (_, Some(a), Some(b)) => match op {
                AddInt => a.wrapping_add(b),
                SubInt => a.wrapping_sub(b),
                And => a & b,
                Or => a | b,
                Xor => a ^ b,
                Shl => a.wrapping_shl(b),
                LShr => a.wrapping_shr(b),
                MinInt => (a as i32).min(b as i32) as u32,
                MaxInt => (a as i32).max(b as i32) as u32,
                _ => return self.alu(op, [left, right]),
            },
        })
    }

    pub(super) fn with(&mut self, op: AluOp, left: Input, right: u32) -> Input {
        self.binary(op, left, Input::Constant(right))
    }

    pub(super) fn not(&mut self, bits: Input) -> Input {
        self.with(AluOp::Xor, bits, u32::MAX)
    }

    /// The amount counts modulo 32.
    pub(super) fn shift(&mut self, op: AluOp, bits: Input, amount: Input) -> Input {
        let is_wrapped = amount.constant().is_none() && self.context.chip.family >= Family::Evergreen;
        let amount = if is_wrapped { amount } else { self.with(AluOp::And, amount, 31) };
        self.binary(op, bits, amount)
    }

    /// `width` bits from `offset` on, which end within the dword.
    pub(super) fn field(&mut self, bits: Input, offset: Input, width: u32, is_signed: bool) -> Input {
        let (op, shift) = if is_signed { (AluOp::FieldInt, AluOp::AShr) } else { (AluOp::FieldUint, AluOp::LShr) };
        let offset = offset.constant().map_or(offset, |offset| Input::Constant(offset % 32));
        if offset == Input::Constant(32 - width) {
            return self.binary(shift, bits, offset);
        }
        if self.has(op) && (is_signed || offset != Input::ZERO) {
            return self.alu(op, [bits, offset, Input::Constant(width)]);
        }
        let lowered = self.shift(AluOp::LShr, bits, offset);
        if !is_signed {
            return self.with(AluOp::And, lowered, (1 << width) - 1);
        }
        let raised = self.with(AluOp::Shl, lowered, 32 - width);
        self.with(AluOp::AShr, raised, 32 - width)
    }

    /// The bits of `inside` where `mask` is set, and elsewhere those of `outside`.
    pub(super) fn blend(&mut self, mask: Input, inside: Input, outside: Input) -> Input {
        if self.has(AluOp::Blend) && outside != Input::ZERO {
            return self.alu(AluOp::Blend, [mask, inside, outside]);
        }
        let inverse = self.not(mask);
        let (inside, outside) = (self.binary(AluOp::And, inside, mask), self.binary(AluOp::And, outside, inverse));
        self.binary(AluOp::Or, inside, outside)
    }

    /// The low half of `high` above `low`, shifted to the right.
    pub(super) fn funnel(&mut self, high: Input, low: Input, amount: Input) -> Input {
        match amount.constant().map(|amount| amount % 32) {
            Some(amount @ 1..) if low == Input::ZERO => return self.with(AluOp::Shl, high, 32 - amount),
            _ if high == Input::ZERO => return self.shift(AluOp::LShr, low, amount),
            _ if self.has(AluOp::BitAlign) => return self.alu(AluOp::BitAlign, [high, low, amount]),
            _ => {}
        }
        let (doubled, rest) = (self.with(AluOp::Shl, high, 1), self.not(amount));
        let (high, low) = (self.shift(AluOp::Shl, doubled, rest), self.shift(AluOp::LShr, low, amount));
        self.binary(AluOp::Or, high, low)
    }
}
