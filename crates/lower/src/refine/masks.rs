//! Rules for `i32` operations of which only some bits matter.

use super::Refiner;
use wavelift_ir::{Intrinsic, Op, Type, Value, low_bits};

/// The integers that an instruction holds without a literal.
const INLINE_CONSTANTS: std::ops::RangeInclusive<i32> = -16..=64;

impl Refiner<'_> {
    #[inline]
    pub(super) fn trim(&mut self, value: Value) -> Option<Value> {
        let (op, mask) = (self.new.body[value].op, self.demand.of(value));
        if let Some([left, right]) = self.new.body.operands_of(value, Op::Or)
            && let Some(gathered) = self.gather_bytes(left, right, mask)
        {
            return Some(gathered);
        }
        if mask == low_bits(32) || mask == 0 {
            return None;
        }
        if let Some(simpler) = self.new.simpler_within(value, mask.into()) {
            return Some(simpler);
        }
        let (&[left, right], width) = (self.new.body.operands(value), 64 - mask.leading_zeros()) else { return None };
        let shorter = self.new.body.constant_bits(right).and_then(|bits| inline_within(bits as u32, width));
        match (op, shorter) {
            (Op::Add | Op::Mul | Op::Xor | Op::Or | Op::And, Some(bits)) => {
                Some(self.new.binary_with_constant(op, left, bits as u128))
            }
            // The low bits of a product come from the low bits of its factors.
            (Op::Mul, _) if width <= 24 && self.diverges(value) => {
                Some(self.new.intrinsic(Intrinsic::MulU24, Type::I32, &[left, right]))
            }
            _ => None,
        }
    }
}

/// An inline constant with the same low `width` bits as a constant that is none.
fn inline_within(bits: u32, width: u32) -> Option<i32> {
    let extended = Type::int(width).signed(bits.into()) as i32;
    (INLINE_CONSTANTS.contains(&extended) && !INLINE_CONSTANTS.contains(&(bits as i32))).then_some(extended)
}
