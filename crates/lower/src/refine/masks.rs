//! Rules for `i32` operations of which only some bits matter.

use super::Refiner;
use wavelift_ir::{Intrinsic, Op, Type, Value, low_bits};

/// The integers that an instruction holds without a literal.
const INLINE_CONSTANTS: std::ops::RangeInclusive<i32> = -16..=64;

impl Refiner<'_> {
    pub(super) fn trim(&mut self, value: Value) -> Option<Value> {
        let (op, mask) = (self.new.body[value].op, self.demand.of(value));
        if mask != low_bits(32)
            && let Some(simpler) = self.new.simpler_within(value, mask)
        {
            return Some(simpler);
        }
        let (&[left, right], width) = (self.new.body.operands(value), 64 - mask.leading_zeros()) else { return None };
        let cheaper = match op {
            Op::Or => self.gather_bytes(left, right, mask),
            Op::Mul if !self.target.is_terascale() => self.narrow_product(value, [left, right], width),
            Op::LShr => return self.shift_field(left, right),
            Op::Add | Op::And | Op::Xor => None,
            _ => return None,
        };
        cheaper.or_else(|| {
            let bits = inline_within(self.new.body.constant_bits(right)? as u32, width)?;
            Some(self.new.binary_with_constant(op, left, bits as u128))
        })
    }

    /// The vector unit's fast multiplier extends 24 bits of each factor itself.
    fn narrow_product(&mut self, value: Value, factors: [Value; 2], width: u32) -> Option<Value> {
        let known = factors.map(|factor| self.new.known(factor));
        let intrinsic = match () {
            // The low bits of a product come from the low bits of its factors.
            () if width <= 24 || known.iter().all(|it| it.fits_unsigned(24)) => Intrinsic::MulU24,
            () if known.iter().all(|it| it.fits_signed(24)) => Intrinsic::MulI24,
            () => return None,
        };
        let bare = factors.map(|factor| self.without_extension(factor));
        // Where nothing is saved, the plain product tells more about its bits.
        let is_news = bare != factors || !known.iter().all(|it| it.fits_unsigned(24));
        (is_news && self.is_in_vector(value)).then(|| self.new.intrinsic(intrinsic, Type::I32, &bare))
    }

    fn without_extension(&self, factor: Value) -> Value {
        self.new.simpler_within(factor, low_bits(24)).unwrap_or(factor)
    }

    /// Shifts first and masks afterwards, which makes one bit-field extraction.
    fn shift_field(&mut self, field: Value, amount: Value) -> Option<Value> {
        let amount = self.new.body.constant_bits(amount)? as u32;
        let (whole, mask) = self.new.body.with_constant(field, Op::And).filter(|_| !self.demand.is_shared(field))?;
        let mask = mask >> amount;
        let lowered = (mask + 1).is_power_of_two().then(|| self.new.shift(Op::LShr, whole, amount))?;
        Some(self.new.binary_with_constant(Op::And, lowered, mask))
    }
}

/// An inline constant with the same low `width` bits as a constant that is none.
fn inline_within(bits: u32, width: u32) -> Option<i32> {
    let extended = Type::int(width.max(1)).signed(bits.into()) as i32;
    (INLINE_CONSTANTS.contains(&extended) && !INLINE_CONSTANTS.contains(&(bits as i32))).then_some(extended)
}
