//! Integer operations at any width. The caller cuts each result to its type.

use super::Scalar;
use crate::{IntPredicate, Op, Overflow, Type};

pub(super) fn evaluate(op: Op, operands: &[Scalar]) -> Option<u128> {
    match *operands {
        [operand] => unary(op, operand),
        [left, right] => binary(op, left, right),
        [high, low, amount] => funnel(op, high, low, amount),
        _ => None,
    }
}

fn unary(op: Op, operand: Scalar) -> Option<u128> {
    let (bits, width) = (operand.bits, operand.ty.bits());
    let unused = 128 - width;
    Some(match op {
        Op::Trunc | Op::ZExt | Op::AnyExt => bits,
        Op::SExt => operand.signed() as u128,
        Op::SignExtendLow(low) => Scalar::new(Type::int(low.into()), bits).signed() as u128,
        Op::Abs => operand.signed().unsigned_abs(),
        Op::CountLeadingZeros => (bits.leading_zeros() - unused).into(),
        Op::CountTrailingZeros => bits.trailing_zeros().min(width).into(),
        Op::CountOnes => bits.count_ones().into(),
        Op::ByteSwap => bits.swap_bytes() >> unused,
        Op::BitReverse => bits.reverse_bits() >> unused,
        _ => return None,
    })
}

fn binary(op: Op, left: Scalar, right: Scalar) -> Option<u128> {
    let (ty, a, b) = (left.ty, left.bits, right.bits);
    let signed_limit = |negative: bool| (ty.mask() >> 1) + u128::from(negative);
    let saturate = |kind, limit| match with_overflow(kind, left, right) {
        (_, true) => limit,
        (result, false) => result,
    };
    Some(match op {
        Op::Add | Op::PtrAdd => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UMulHigh => unsigned_high_product(left, right),
        Op::SMulHigh => signed_high_product(left, right),
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv if b != 0 => left.signed().wrapping_div(right.signed()) as u128,
        Op::SRem if b != 0 => left.signed().wrapping_rem(right.signed()) as u128,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl | Op::LShr | Op::AShr => shift(op, left, b),
        Op::SMin => left.signed().min(right.signed()) as u128,
        Op::SMax => left.signed().max(right.signed()) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SCompare3 => left.signed().cmp(&right.signed()) as i128 as u128,
        Op::UCompare3 => a.cmp(&b) as i128 as u128,
        Op::UAddSat => saturate(Overflow::UAdd, ty.mask()),
        Op::USubSat => a.saturating_sub(b),
        Op::SAddSat => saturate(Overflow::SAdd, signed_limit(left.signed() < 0)),
        Op::SSubSat => saturate(Overflow::SSub, signed_limit(left.signed() < 0)),
        Op::UShlSat => lossless_shift(Op::LShr, left, b).unwrap_or(ty.mask()),
        Op::SShlSat => lossless_shift(Op::AShr, left, b).unwrap_or(signed_limit(left.signed() < 0)),
        Op::ICmp(predicate) => compare(predicate, left, right).into(),
        _ => return None,
    })
}

fn compare(predicate: IntPredicate, left: Scalar, right: Scalar) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { left.signed().cmp(&right.signed()) } else { left.bits.cmp(&right.bits) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        ULt | SLt => order.is_lt(),
        ULe | SLe => order.is_le(),
        UGt | SGt => order.is_gt(),
        UGe | SGe => order.is_ge(),
    }
}

/// At widths other than 32 and 64 a shift by the width or more has no defined result, so any answer serves.
fn shift(op: Op, operand: Scalar, amount: u128) -> u128 {
    let amount = amount % u128::from(operand.ty.bits());
    match op {
        Op::Shl => operand.bits << amount,
        Op::LShr => operand.bits >> amount,
        _ => (operand.signed() >> amount) as u128,
    }
}

/// The shift to the left, if `back` undoes it.
fn lossless_shift(back: Op, operand: Scalar, amount: u128) -> Option<u128> {
    let shifted = Scalar::new(operand.ty, shift(Op::Shl, operand, amount));
    (Scalar::new(operand.ty, shift(back, shifted, amount)) == operand).then_some(shifted.bits)
}

fn funnel(op: Op, high: Scalar, low: Scalar, amount: Scalar) -> Option<u128> {
    let width = high.ty.bits();
    let amount = (amount.bits % u128::from(width)) as u32;
    let rightwards = match op {
        Op::FunnelShl => width - amount,
        Op::FunnelShr => amount,
        _ => return None,
    };
    Some(high.bits.unbounded_shl(width - rightwards) | low.bits.unbounded_shr(rightwards))
}

fn unsigned_high_product(left: Scalar, right: Scalar) -> u128 {
    let width = left.ty.bits();
    let (low, high) = left.bits.carrying_mul(right.bits, 0);
    high << (128 - width) | low.unbounded_shr(width)
}

/// Read as unsigned, a negative factor is too large by 2^width, which adds the other factor to the upper half.
fn signed_high_product(left: Scalar, right: Scalar) -> u128 {
    let excess = |factor: Scalar, other: Scalar| if factor.signed() < 0 { other.bits } else { 0 };
    unsigned_high_product(left, right).wrapping_sub(excess(left, right)).wrapping_sub(excess(right, left))
}

/// The two members of [`Op::WithOverflow`].
pub fn with_overflow(kind: Overflow, left: Scalar, right: Scalar) -> (u128, bool) {
    let signed = |(result, overflowed): (i128, bool)| {
        let cut = Scalar::new(left.ty, result as u128);
        (cut.bits, overflowed || cut.signed() != result)
    };
    let unsigned =
        |(result, overflowed): (u128, bool)| (result & left.ty.mask(), overflowed || result > left.ty.mask());
    match kind {
        Overflow::UAdd => unsigned(left.bits.overflowing_add(right.bits)),
        Overflow::USub => unsigned(left.bits.overflowing_sub(right.bits)),
        Overflow::UMul => unsigned(left.bits.overflowing_mul(right.bits)),
        Overflow::SAdd => signed(left.signed().overflowing_add(right.signed())),
        Overflow::SSub => signed(left.signed().overflowing_sub(right.signed())),
        Overflow::SMul => signed(left.signed().overflowing_mul(right.signed())),
    }
}
