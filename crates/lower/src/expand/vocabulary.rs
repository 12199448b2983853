//! The small steps that recipes are written in, beyond those of the builder.

use super::{Expander, two_to};
use wavelift_ir::{DenormalMode, Edge, FloatPredicate, IntPredicate, Intrinsic, Op, Scalar, Type, Value};

impl Expander<'_> {
    /// An integer at another width.
    pub(super) fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        let from = self.ty(value);
        if let Some(bits) = self.body.constant_bits(value) {
            return self.constant(ty, if signed { from.signed(bits) as u128 } else { bits });
        }
        match from.bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.convert(Op::Trunc, ty, value),
            std::cmp::Ordering::Less => self.convert(if signed { Op::SExt } else { Op::ZExt }, ty, value),
        }
    }

    pub(super) fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty { value } else { self.convert(Op::Bitcast, ty, value) }
    }

    pub(super) fn int(&mut self, number: i32) -> Value {
        self.constant(Type::I32, number as u128)
    }

    pub(super) fn negate(&mut self, value: Value) -> Value {
        let zero = self.builder.constant(self.builder.ty(value), 0);
        self.binary(Op::Sub, zero, value)
    }

    /// Negates `value` where `sign`, an integer of the same or a smaller width, is all ones.
    pub(super) fn negate_where(&mut self, value: Value, sign: Value) -> Value {
        let sign = self.resize(sign, self.ty(value), true);
        let inverted = self.binary(Op::Xor, value, sign);
        self.binary(Op::Sub, inverted, sign)
    }

    /// All ones if the integer is negative, else zero.
    pub(super) fn sign_mask(&mut self, value: Value) -> Value {
        let top = self.ty(value).bits() - 1;
        self.shift(Op::AShr, value, top)
    }

    pub(super) fn compare_with(&mut self, predicate: IntPredicate, left: Value, bits: u128) -> Value {
        let right = self.builder.constant(self.builder.ty(left), bits);
        self.compare(predicate, left, right)
    }

    pub(super) fn float(&mut self, ty: Type, number: f64) -> Value {
        let bits = match ty {
            Type::F32 => (number as f32).to_bits().into(),
            Type::F64 => number.to_bits().into(),
            _ => Scalar::from_f64(ty, number).bits,
        };
        self.constant(ty, bits)
    }

    pub(super) fn float_value(&self, value: Value) -> Option<f64> {
        self.body.constant_bits(value).map(|bits| Scalar::new(self.ty(value), bits).to_f64())
    }

    pub(super) fn with_float(&mut self, op: Op, left: Value, number: f64) -> Value {
        let right = self.float(self.ty(left), number);
        self.binary(op, left, right)
    }

    pub(super) fn compare_with_float(&mut self, predicate: FloatPredicate, left: Value, number: f64) -> Value {
        let right = self.float(self.ty(left), number);
        self.compare_floats(predicate, left, right)
    }

    pub(super) fn select_floats(&mut self, condition: Value, ty: Type, if_true: f64, if_false: f64) -> Value {
        let (if_true, if_false) = (self.float(ty, if_true), self.float(ty, if_false));
        self.select(condition, if_true, if_false)
    }

    /// `number` where `condition` holds, and elsewhere `value`.
    pub(super) fn override_with(&mut self, condition: Value, number: f64, value: Value) -> Value {
        let number = self.float(self.ty(value), number);
        self.select(condition, number, value)
    }

    /// `value` times two to the `power` where `condition` holds.
    pub(super) fn scale_where(&mut self, condition: Value, value: Value, power: i32) -> Value {
        if self.target.is_terascale() {
            let factor = self.select_floats(condition, self.ty(value), two_to(power), 1.0);
            return self.binary(Op::FMul, value, factor);
        }
        let (power, zero) = (self.int(power), self.int(0));
        let power = self.select(condition, power, zero);
        self.binary(Op::Ldexp, value, power)
    }

    /// Where nothing is fused, the recipes that need an exact product are not followed.
    pub(super) fn fma(&mut self, left: Value, right: Value, addend: Value) -> Value {
        if !self.target.has_fma() {
            let product = self.binary(Op::FMul, left, right);
            return self.binary(Op::FAdd, product, addend);
        }
        self.builder.emit(Op::Fma, self.builder.ty(left), &[left, right, addend])
    }

    /// `goal - left * right`, rounded once.
    pub(super) fn residual(&mut self, goal: Value, left: Value, right: Value) -> Value {
        let negated = self.unary(Op::FNeg, left);
        self.fma(negated, right, goal)
    }

    /// An intrinsic whose result has its operand's type.
    pub(super) fn hardware(&mut self, intrinsic: Intrinsic, operand: Value) -> Value {
        self.unary(Op::Intrinsic(intrinsic), operand)
    }

    pub(super) fn denormals(&self, ty: Type) -> DenormalMode {
        self.attributes.float_mode.denormals(ty)
    }

    /// Runs `step` on `start`, and again on each state that it gives, for as long as it also gives true. Gives the
    /// last state.
    pub(super) fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        step: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        let (header, origin) = (self.body.add_block(), self.origin);
        self.jump(header, &start);
        self.block = header;
        let state = start.map(|value| self.builder.body.add_parameter(header, self.builder.body[value].ty, origin));
        let (next, again) = step(self, state);
        let exit = self.body.add_block();
        self.branch(again, Edge::new(header, &next), Edge::new(exit, &[]));
        self.block = exit;
        next
    }

    /// Branches on `condition`, and gives what the arm that ran gave. `arm` is called once for each outcome.
    pub(super) fn either<const N: usize>(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> [Value; N],
    ) -> [Value; N] {
        let [yes, no, join] = [(); 3].map(|()| self.body.add_block());
        self.branch(condition, Edge::new(yes, &[]), Edge::new(no, &[]));
        let [results, _] = [(yes, true), (no, false)].map(|(block, outcome)| {
            self.block = block;
            let results = arm(self, outcome);
            self.jump(join, &results);
            results
        });
        self.block = join;
        let origin = self.origin;
        results.map(|value| self.builder.body.add_parameter(join, self.builder.body[value].ty, origin))
    }
}
