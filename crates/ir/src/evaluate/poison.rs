//! Poison, and what the flags mean, by LLVM's Language Reference. A rewrite may give anything in place of poison.
//!
//! This IR has less poison than LLVM's in two places, which later passes count on. Shifts of 32 and 64 bits take their
//! amount modulo the width. And one truth value can decide `And` or `Or` alone, so that those can stand for a `Select`.
//! A division by zero is poison and nothing worse, since no GPU traps on it.

use super::float::class;
use super::{Scalar, evaluate, with_overflow};
use crate::{Flags, FloatMode, Op, Overflow, Type};
use smallvec::SmallVec;

// Masks of `Op::IsClass`.
const NAN: u16 = 0x3;
const INFINITY: u16 = 0x204;
const ZERO: u16 = 0x60;

/// As [`evaluate`], where `None` is poison. `mode` is not dynamic, and `op` is arithmetic on scalars.
///
/// Where several results are allowed this gives one: zero for frozen poison and for the new bits of `AnyExt`. See also
/// [`has_open_sign`].
pub fn evaluate_with_poison(
    op: Op,
    ty: Type,
    flags: Flags,
    operands: &[Option<Scalar>],
    mode: FloatMode,
) -> Option<Scalar> {
    let mut values = SmallVec::<[Scalar; 3]>::new();
    let bits = match (op, operands) {
        (Op::Freeze, [None]) => 0,
        (Op::Select, &[condition, yes, no]) => if condition?.bits != 0 { yes } else { no }?.bits,
        (Op::And, [Some(Scalar { ty: Type::I1, bits: 0 }), _] | [_, Some(Scalar { ty: Type::I1, bits: 0 })]) => 0,
        (Op::Or, [Some(Scalar { ty: Type::I1, bits: 1 }), _] | [_, Some(Scalar { ty: Type::I1, bits: 1 })])
            if flags.is_empty() =>
        {
            1
        }
        _ => {
            for &operand in operands {
                values.push(operand?);
            }
            evaluate(op, ty, &values, mode).filter(|_| is_in_range(op, ty, &values))?
        }
    };
    let result = Scalar { ty, bits };
    (flags.is_empty() || !breaks_promise(op, flags, &values, result)).then_some(result)
}

/// Whether `value`, which is an operand of the instruction or else its result, may as well have the other sign.
pub fn has_open_sign(op: Op, flags: Flags, value: Scalar, is_result: bool) -> bool {
    let only_moves_bits = matches!(op, Op::FNeg | Op::FAbs | Op::CopySign | Op::Select | Op::Freeze | Op::Bitcast);
    let zero = if flags.contains(Flags::NO_SIGNED_ZEROS) { ZERO } else { 0 };
    is_in(value, zero | if is_result && !only_moves_bits { NAN } else { 0 })
}

fn is_in(value: Scalar, classes: u16) -> bool {
    classes != 0 && value.ty.is_float() && class(value) & classes != 0
}

/// Whether the operation has a result for these operands, whatever its flags.
fn is_in_range(op: Op, ty: Type, operands: &[Scalar]) -> bool {
    match (op, operands) {
        (Op::Shl | Op::LShr | Op::AShr, [_, amount]) => amount.bits < ty.bits().into() || ty.shifts_wrap(),
        (Op::UShlSat | Op::SShlSat, [_, amount]) => amount.bits < ty.bits().into(),
        (Op::SDiv | Op::SRem, [left, right]) => right.signed() != -1 || left.bits != 1 << (ty.bits() - 1),
        (Op::FpToUi, [number]) => (0.0..f64::from(ty.bits()).exp2()).contains(&number.to_f64().trunc()),
        (Op::FpToSi, [number]) => {
            let limit = f64::from(ty.bits() - 1).exp2();
            (-limit..limit).contains(&number.to_f64().trunc())
        }
        _ => true,
    }
}

fn breaks_promise(op: Op, flags: Flags, operands: &[Scalar], result: Scalar) -> bool {
    let has = |flag| flags.contains(flag);
    let wraps =
        |unsigned: bool, signed: bool| unsigned && has(Flags::NO_UNSIGNED_WRAP) || signed && has(Flags::NO_SIGNED_WRAP);
    let overflows = |kinds: [Overflow; 2]| {
        let [unsigned, signed] = kinds.map(|kind| with_overflow(kind, operands[0], operands[1]).1);
        wraps(unsigned, signed)
    };
    let distance = |amount: Scalar| amount.bits % u128::from(result.ty.bits());
    match (op, operands) {
        (Op::Add, _) => overflows([Overflow::UAdd, Overflow::SAdd]),
        (Op::Sub, _) => overflows([Overflow::USub, Overflow::SSub]),
        (Op::Mul, _) => overflows([Overflow::UMul, Overflow::SMul]),
        (Op::Shl, &[value, by]) => {
            wraps(result.bits >> distance(by) != value.bits, result.signed() >> distance(by) != value.signed())
        }
        (Op::Trunc, [value]) => wraps(result.bits != value.bits, result.signed() != value.signed()),
        (Op::LShr | Op::AShr, &[value, by]) => has(Flags::EXACT) && distance(by) > value.bits.trailing_zeros().into(),
        (Op::UDiv, [left, right]) => has(Flags::EXACT) && left.bits % right.bits != 0,
        (Op::SDiv, [left, right]) => has(Flags::EXACT) && left.signed() % right.signed() != 0,
        (Op::Or, [left, right]) => has(Flags::DISJOINT) && left.bits & right.bits != 0,
        (Op::CountLeadingZeros | Op::CountTrailingZeros, [value]) => has(Flags::NONZERO) && value.bits == 0,
        (Op::ZExt | Op::UiToFp, [value]) => has(Flags::NON_NEGATIVE) && value.signed() < 0,
        _ => {
            let forbidden = (NAN * u16::from(has(Flags::NO_NANS))) | (INFINITY * u16::from(has(Flags::NO_INFINITIES)));
            operands.iter().chain([&result]).any(|&value| is_in(value, forbidden))
        }
    }
}
