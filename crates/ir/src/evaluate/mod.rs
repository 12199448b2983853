//! What each pure scalar operation gives for known operands. Folding and the interpreter share this one definition.
//!
//! Where LLVM's result is poison, the answer is what the hardware gives: conversions to integers saturate, and
//! shifts of 32 and 64 bits take their amount modulo the width. [`evaluate_with_poison`] tells where that is so.

mod directed;
mod float;
mod hardware;
mod integer;
mod poison;
#[cfg(test)]
mod tests;

pub use directed::Rounding;
pub(crate) use directed::evaluate_rounding;
pub(crate) use float::{convert_toward_zero, frexp};
pub use hardware::Estimates;
pub(crate) use hardware::div_scale;
pub use integer::with_overflow;
pub use poison::{evaluate_with_poison, has_open_sign};

use crate::{DenormalMode, FloatMode, Op, Type};

/// A scalar of any kind. The bits above its width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub ty: Type,
    pub bits: u128,
}

impl Scalar {
    pub fn new(ty: Type, bits: u128) -> Self {
        Self { ty, bits: bits & ty.mask() }
    }

    /// The float of type `ty` that is nearest to `number`.
    pub fn from_f64(ty: Type, number: f64) -> Self {
        Self::new(ty, float::narrow(ty, float::real(number)))
    }

    /// A float's value.
    pub fn to_f64(self) -> f64 {
        float::host(float::widen(self))
    }

    /// An integer's value as two's complement.
    pub fn signed(self) -> i128 {
        self.ty.signed(self.bits)
    }
}

/// The bits of the scalar of type `ty` that `op` gives.
///
/// `None` if the operands do not decide it: for a division by zero, for a denormal under a mode that the caller
/// chooses, and for whatever is not arithmetic on scalars.
pub fn evaluate(op: Op, ty: Type, operands: &[Scalar], mode: FloatMode) -> Option<u128> {
    let settled = |flush: bool| {
        let chosen = DenormalMode { flush_inputs: flush, flush_outputs: flush, dynamic: false };
        evaluate_in(op, ty, operands, mode.within(chosen, chosen), Estimates::Nearest)
    };
    let result = settled(false)?;
    let dynamic = mode.f32_denormals.dynamic || mode.other_denormals.dynamic;
    (!dynamic || settled(true)? == result).then_some(result)
}

/// Like [`evaluate`], under a mode that is not dynamic.
pub(crate) fn evaluate_in(
    op: Op,
    ty: Type,
    operands: &[Scalar],
    mode: FloatMode,
    estimates: Estimates,
) -> Option<u128> {
    let is_scalar = |ty: Type| !ty.is_vector() && (1..=Type::MAX_INT_BITS).contains(&ty.element_bits());
    if !is_scalar(ty) || !operands.iter().all(|operand| is_scalar(operand.ty)) {
        return None;
    }
    let bits = match (op, operands) {
        (Op::Bitcast | Op::Freeze, [operand]) => operand.bits,
        (Op::Select, [condition, if_true, if_false]) => if condition.bits != 0 { if_true } else { if_false }.bits,
        (Op::Intrinsic(intrinsic), _) => hardware::evaluate(intrinsic, ty, operands, mode, estimates)?,
        (_, [first, ..]) if ty.is_float() || first.ty.is_float() => float::evaluate(op, ty, operands, mode)?,
        _ => integer::evaluate(op, operands)?,
    };
    Some(bits & ty.mask())
}

impl FloatMode {
    /// This mode once the caller's settings have taken the place of the dynamic ones.
    pub(crate) fn within(self, f32_denormals: DenormalMode, other_denormals: DenormalMode) -> Self {
        let settle = |own: DenormalMode, callers| if own.dynamic { callers } else { own };
        Self {
            f32_denormals: settle(self.f32_denormals, f32_denormals),
            other_denormals: settle(self.other_denormals, other_denormals),
            ..self
        }
    }
}
