//! One multiplication for both halves of a product, where the IR has an `i32` one beside the `i64` one for the high half.
//!
//! Whichever comes first finds the other as the last user of its own factor, and defines both.

use super::Selector;
use super::source::Source;
use wavelift_ir::{Op, Type, Value};
use wavelift_isa::Feature;

impl Selector<'_> {
    pub(super) fn wide_product_with_low_half(&mut self, wide: Value) -> Option<Source> {
        let [factor] = self.body.operands_of(self.body.operands(wide)[0], Op::ZExt)?;
        self.both_products(wide, self.usage.last_user(factor)?)
    }

    pub(super) fn low_half_of_wide_product(&mut self, narrow: Value) -> Option<Source> {
        let extended = self.usage.last_user(self.body.operands(narrow)[0])?;
        let wide = self.usage.last_user(extended).filter(|_| self.body[extended].op.is(Op::ZExt))?;
        self.both_products(wide, narrow).map(Source::low)
    }

    fn both_products(&mut self, wide: Value, narrow: Value) -> Option<Source> {
        let extended: [Value; 2] = self.body.operands_of(wide, Op::Mul)?;
        let factors: [Value; 2] = self.body.operands_of(narrow, Op::Mul)?;
        let extends = |side: usize| match self.constant(factors[side]) {
            Some(bits) => self.constant(extended[side]) == Some(bits),
            None => self.body.operands_of(extended[side], Op::ZExt) == Some([factors[side]]),
        };
        let is_due = |value: Value| !self.is_defined(value) && self.uniformity.home(value) == self.block;
        let are_twins =
            [self.body[wide].ty, self.body[narrow].ty] == [Type::I64, Type::I32] && extends(0) && extends(1);
        let is_fast = self.target.has(Feature::FastWideMultiplyAdd) && self.uniformity.is_divergent(narrow);
        if !(are_twins && is_fast && is_due(wide) && is_due(narrow)) {
            return None;
        }
        let [left, right] = self.sources_of(factors);
        let product = self.vector(self.wide_multiply_add(false), &[left, right, Source::wide_constant(0, 2)]);
        self.define(wide, product);
        self.define(narrow, product.low());
        Some(product)
    }
}
