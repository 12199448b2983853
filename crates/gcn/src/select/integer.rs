//! Operations on `i32`, one at a time, on the scalar unit where the operands allow.

use super::Selector;
use super::boolean::Logic;
use super::emit::Scc;
use super::source::Source;
use wavelift_ir::{Flags, Op, Value};
use wavelift_isa::{Feature, Op as Machine, op::*};

/// The `v_perm_b32` selector that reverses the bytes of the second source.
const REVERSED_BYTES: u32 = 0x0001_0203;

impl Selector<'_> {
    pub(super) fn integer(&mut self, value: Value) -> Option<Source> {
        if let Some(folded) = self.fold_integer(value).or_else(|| self.fold_fields(value)) {
            return Some(folded);
        }
        let op = self.body[value].op;
        match *self.body.operands(value) {
            [operand] => self.unary_integer(value, operand),
            [left, right] => {
                let (left, right) = (self.source(left), self.source(right));
                self.binary(op, left, right).or_else(|| self.saturating(op, left, right))
            }
            [..] if op.is(Op::FunnelShr) => {
                let [high, low, amount] = self.sources(value);
                Some(self.funnel(high, low, amount))
            }
            _ => None,
        }
    }

    /// The scalar and the vector instruction, and whether the vector one takes its operands the other way round.
    #[inline]
    pub(super) fn binary_ops(&self, op: Op) -> Option<(Machine, Machine, bool)> {
        let has_no_carry = self.target.has(Feature::AddNoCarry);
        Some(match op {
            Op::Add => (S_ADD_I32, if has_no_carry { V_ADD_NC_U32 } else { V_ADD_CO_U32 }, false),
            Op::Sub => (S_SUB_I32, if has_no_carry { V_SUB_NC_U32 } else { V_SUB_CO_U32 }, false),
            Op::Mul => (S_MUL_I32, V_MUL_LO_U32, false),
            Op::UMulHigh => (S_MUL_HI_U32, V_MUL_HI_U32, false),
            Op::SMulHigh => (S_MUL_HI_I32, V_MUL_HI_I32, false),
            Op::And => (S_AND_B32, V_AND_B32, false),
            Op::Or => (S_OR_B32, V_OR_B32, false),
            Op::Xor => (S_XOR_B32, V_XOR_B32, false),
            Op::Shl => (S_LSHL_B32, V_LSHLREV_B32, true),
            Op::LShr => (S_LSHR_B32, V_LSHRREV_B32, true),
            Op::AShr => (S_ASHR_I32, V_ASHRREV_I32, true),
            Op::SMin => (S_MIN_I32, V_MIN_I32, false),
            Op::SMax => (S_MAX_I32, V_MAX_I32, false),
            Op::UMin => (S_MIN_U32, V_MIN_U32, false),
            Op::UMax => (S_MAX_U32, V_MAX_U32, false),
            _ => return None,
        })
    }

    /// An operation that each unit has in one instruction.
    pub(super) fn binary(&mut self, op: Op, left: Source, right: Source) -> Option<Source> {
        let (scalar, vector, reversed) = self.binary_ops(op)?;
        if let Some(result) = shortcut(op, left, right) {
            return Some(result);
        }
        if !(self.is_scalar(left) && self.is_scalar(right) && self.target.has_op(scalar)) {
            return Some(match op {
                Op::Xor if right.is_all_ones() => self.vector(V_NOT_B32, &[left]),
                _ => self.vector(vector, &if reversed { [right, left] } else { [left, right] }),
            });
        }
        let result = self.scalar(scalar, &[left, right]);
        if reversed || Logic::of(op).is_some() {
            self.scc = Scc::Tests(result);
        }
        Some(result)
    }

    /// [`Self::binary`], for an operation that it is known to have.
    pub(super) fn compute(&mut self, op: Op, left: Source, right: Source) -> Source {
        self.binary(op, left, right).unwrap_or(Source::UNDEFINED)
    }

    pub(super) fn compute_with(&mut self, op: Op, left: Source, constant: u32) -> Source {
        self.compute(op, left, Source::constant(constant))
    }

    fn saturating(&mut self, op: Op, left: Source, right: Source) -> Option<Source> {
        let has_no_carry = self.target.has(Feature::AddNoCarry);
        let op = match op {
            Op::UAddSat if has_no_carry => V_ADD_NC_U32,
            Op::UAddSat => V_ADD_CO_U32,
            Op::USubSat if has_no_carry => V_SUB_NC_U32,
            Op::USubSat => V_SUB_CO_U32,
            Op::SAddSat => V_ADD_NC_I32,
            Op::SSubSat => V_SUB_NC_I32,
            _ => return None,
        };
        Some(self.clamped(op, &[left, right]))
    }

    /// The low dword of `high:low`, shifted right by `amount` modulo 32.
    pub(super) fn funnel(&mut self, high: Source, low: Source, amount: Source) -> Source {
        if ![high, low, amount].iter().all(|&source| self.is_scalar(source)) {
            return self.vector(V_ALIGNBIT_B32, &[high, low, amount]);
        }
        let amount = self.compute_with(Op::And, amount, 31);
        self.scalar(S_LSHR_B64, &[Source::pair(low, high), amount]).low()
    }

    fn unary_integer(&mut self, value: Value, operand: Value) -> Option<Source> {
        let source = self.source(operand);
        let is_scalar = self.is_scalar(source);
        let either = |selector: &mut Self, scalar, vector| match is_scalar {
            true => selector.scalar(scalar, &[source]),
            false => selector.vector(vector, &[source]),
        };
        let count = match self.body[value].op {
            Op::CountLeadingZeros => either(self, S_CLZ_I32_U32, V_CLZ_I32_U32),
            Op::CountTrailingZeros => either(self, S_CTZ_I32_B32, V_CTZ_I32_B32),
            Op::BitReverse => return Some(either(self, S_BREV_B32, V_BFREV_B32)),
            Op::CountOnes if is_scalar => return Some(self.scalar(S_BCNT1_I32_B32, &[source])),
            Op::CountOnes => return Some(self.vector(V_BCNT_U32_B32, &[source, Source::ZERO])),
            Op::Abs if is_scalar => return Some(self.scalar(S_ABS_I32, &[source])),
            Op::Abs => {
                let negated = self.compute(Op::Sub, Source::ZERO, source);
                return self.binary(Op::SMax, source, negated);
            }
            Op::ByteSwap => return Some(self.swap_bytes(source)),
            Op::SignExtendLow(_) if self.is_signed_load(operand) => return Some(source),
            Op::SignExtendLow(bits) => return Some(self.bit_field(source, 0, bits.into(), true)),
            _ => return None,
        };
        // The hardware gives all ones for zero.
        let is_nonzero = self.body[value].flags.contains(Flags::NONZERO);
        Some(if is_nonzero { count } else { self.compute_with(Op::UMin, count, 32) })
    }

    fn swap_bytes(&mut self, source: Source) -> Source {
        if self.target.has_op(V_PERM_B32) {
            return self.vector(V_PERM_B32, &[Source::ZERO, source, Source::constant(REVERSED_BYTES)]);
        }
        let [even, odd] =
            [24, 8].map(|amount| self.vector(V_ALIGNBIT_B32, &[source, source, Source::constant(amount)]));
        self.vector(V_BFI_B32, &[Source::constant(0x00ff_00ff), even, odd])
    }

    /// The `width` bits from `offset` on, extended.
    pub(super) fn bit_field(&mut self, source: Source, offset: u32, width: u32, signed: bool) -> Source {
        if offset + width >= 32 {
            return self.compute_with(if signed { Op::AShr } else { Op::LShr }, source, offset);
        }
        match (self.is_scalar(source), signed, offset, width) {
            (_, false, 0, _) => self.compute_with(Op::And, source, (1 << width) - 1),
            (true, true, 0, 8) => self.scalar(S_SEXT_I32_I8, &[source]),
            (true, true, 0, 16) => self.scalar(S_SEXT_I32_I16, &[source]),
            (true, ..) => self
                .scalar(if signed { S_BFE_I32 } else { S_BFE_U32 }, &[source, Source::constant(width << 16 | offset)]),
            (false, ..) => {
                let sources = [source, Source::constant(offset), Source::constant(width)];
                self.vector(if signed { V_BFE_I32 } else { V_BFE_U32 }, &sources)
            }
        }
    }
}

/// The result, if constants leave nothing to compute. They arise here when wide values are taken apart.
#[inline]
fn shortcut(op: Op, left: Source, right: Source) -> Option<Source> {
    let bits = [left, right].map(|source| source.bits().map(|bits| bits as u32));
    match (op, bits) {
        (_, [None, None]) => None,
        (Op::Add, [Some(left), Some(right)]) => Some(Source::constant(left.wrapping_add(right))),
        (Op::And, [Some(left), Some(right)]) => Some(Source::constant(left & right)),
        (Op::Or, [Some(left), Some(right)]) => Some(Source::constant(left | right)),
        (Op::Shl, [Some(left), Some(right)]) => Some(Source::constant(left.wrapping_shl(right))),
        (Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::AShr, [_, Some(0)]) | (Op::Mul, [_, Some(1)]) => Some(left),
        (Op::Add, [Some(0), _]) | (Op::Mul, [Some(1), _]) => Some(right),
        (Op::Mul, [Some(0), _] | [_, Some(0)]) | (Op::Shl | Op::LShr | Op::AShr, [Some(0), _]) => Some(Source::ZERO),
        _ => Logic::of(op)?.shortcut(left, right),
    }
}
