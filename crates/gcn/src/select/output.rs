//! The modifiers of a float instruction's result: scaling by a power of two, and then clamping to the unit range.
//!
//! An instruction takes on the users that these can stand for, and defines their values along with its own.

use super::Selector;
use super::compare::precision;
use super::float::ONE;
use super::source::Source;
use wavelift_ir::{Flags, Intrinsic, Op, Type, Value};
use wavelift_isa::{Inst, Op as Machine, OutputModifier, Traits};

impl Selector<'_> {
    /// Emits the instruction that computes `value`, with the scaling and the clamp that are its only use, if any are.
    pub(super) fn float_result(&mut self, value: Value, op: Machine, sources: &[Source]) -> Source {
        let scaling = self.scaling_of(value).filter(|_| !op.info().traits.contains(Traits::MIXED));
        let clamp = self.clamp_of(scaling.map_or(value, |(product, _)| product));
        if scaling.is_none() && clamp.is_none() {
            return self.vector(op, sources);
        }
        let mut inst = Inst::new(op);
        inst.mods.clamp = clamp.is_some();
        inst.mods.omod = scaling.map_or(OutputModifier::None, |(_, modifier)| modifier);
        let result = self.vector_with(inst, sources);
        for user in scaling.map(|(product, _)| product).into_iter().chain(clamp) {
            self.define(user, result);
        }
        // A rule may yet look through the product. One that looks through the clamp only clamps again.
        if scaling.is_some() { self.vector(op, sources) } else { result }
    }

    /// The multiplication by 2, 4 or a half that is the only use of `value`. The hardware's modifier works only outside
    /// IEEE mode and where denormals are flushed, and it loses the sign of zero.
    fn scaling_of(&self, value: Value) -> Option<(Value, OutputModifier)> {
        let mode = self.function.attributes.float_mode;
        if mode.ieee || self.body[value].ty != Type::F32 || !mode.f32_denormals.flushes() {
            return None;
        }
        let product = self.usage.sole_user(value).filter(|&it| self.body[it].flags.contains(Flags::NO_SIGNED_ZEROS))?;
        let modifier = match f32::from_bits(self.body.with_constant(product, Op::FMul)?.1 as u32) {
            2.0 => OutputModifier::Mul2,
            4.0 => OutputModifier::Mul4,
            0.5 => OutputModifier::Div2,
            _ => return None,
        };
        Some((product, modifier))
    }

    /// The end of the chain of single uses that limits `value` to the range from 0 to 1.
    #[inline]
    pub(super) fn clamp_of(&self, value: Value) -> Option<Value> {
        let user = self.usage.sole_user(value)?;
        let last = match self.body[user].op {
            Op::MaxNum => self.usage.sole_user(user)?,
            Op::MinNum | Op::Intrinsic(Intrinsic::FMed3) => user,
            _ => return None,
        };
        (self.clamped_operand(last) == Some(value)).then_some(last)
    }

    /// `x` in `min(max(x, 0), 1)` and `med3(x, 0, 1)`, which like the clamp bit turn a NaN into zero.
    pub(super) fn clamped_operand(&self, value: Value) -> Option<Value> {
        let (limited, low, high) = match (self.body[value].op, self.body.operands(value)) {
            (Op::Intrinsic(Intrinsic::FMed3), &[limited, low, high]) => (limited, low, high),
            (Op::MinNum, &[inner, high]) => self.body.operands_of(inner, Op::MaxNum).map(|[x, low]| (x, low, high))?,
            _ => return None,
        };
        let ty = self.body[value].ty;
        let is_unit_range = self.constant(low) == Some(0) && self.constant(high) == Some(ONE[precision(ty)]);
        (is_unit_range && !ty.is_vector() && self.function.attributes.float_mode.dx10_clamp).then_some(limited)
    }
}
