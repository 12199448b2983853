//! Fuses a multiplication into an addition, where their flags allow it.

use super::Refiner;
use wavelift_ir::{Flags, Op, Type, Value};
use wavelift_isa::Feature;

impl Refiner<'_> {
    pub(super) fn contract(&mut self, value: Value) -> Option<Value> {
        let inst = self.new.body[value];
        let is_fast = inst.ty.element() != Type::F32 || self.target.has(Feature::FastFmaF32);
        if !inst.flags.contains(Flags::ALLOW_CONTRACTION) || !is_fast {
            return None;
        }
        let terms: [Value; 2] = self.new.body.operands_of(value, inst.op)?;
        // Of two products, the one that nothing else uses disappears.
        let sides = if self.demand.is_shared(terms[0]) && !self.demand.is_shared(terms[1]) { [1, 0] } else { [0, 1] };
        let (side, ([left, right], is_negated)) =
            sides.into_iter().find_map(|it| Some((it, self.product(terms[it])?)))?;
        let subtracts = |term: usize| inst.op == Op::FSub && term == 1;
        let left = self.negated_if(is_negated != subtracts(side), left);
        let addend = self.negated_if(subtracts(1 - side), terms[1 - side]);
        Some(self.new.emit_with(Op::Fma, inst.ty, &[left, right, addend], inst.flags))
    }

    /// The factors of a product in this loop that may be fused, and whether `term` is its negation.
    fn product(&self, term: Value) -> Option<([Value; 2], bool)> {
        let body = &*self.new.body;
        let product = body.operands_of(term, Op::FNeg).map_or(term, |[inner]| inner);
        let factors = body.operands_of(product, Op::FMul)?;
        let loops = [self.uniformity.home(product), self.new.block].map(|block| self.uniformity.loop_header(block));
        (body[product].flags.contains(Flags::ALLOW_CONTRACTION) && loops[0] == loops[1])
            .then_some((factors, product != term))
    }

    fn negated_if(&mut self, condition: bool, value: Value) -> Value {
        if condition { self.new.unary(Op::FNeg, value) } else { value }
    }
}
