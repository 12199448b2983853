//! Turns pointer arithmetic into integer sums whose constant term stands outermost.
//!
//! There an instruction's offset field takes it, and neighbouring accesses come to share the rest of the sum.

use super::Legaliser;
use wavelift_ir::{AddressSpace, Flags, Op, Type, Value};

/// How many operations deep an offset is searched for constants.
const SEARCH_DEPTH: u32 = 6;

/// How an expression is extended to the width of the address, which only commutes with what does not wrap.
#[derive(Clone, Copy, PartialEq)]
enum Widening {
    None,
    Zero,
    Sign,
}

impl Widening {
    fn commutes_with(self, flags: Flags) -> bool {
        match self {
            Self::None => true,
            Self::Zero => flags.contains(Flags::NO_UNSIGNED_WRAP),
            Self::Sign => flags.contains(Flags::NO_SIGNED_WRAP),
        }
    }
}

/// One step on the way from an offset to the constants in it.
enum Term {
    Constant(i64),
    Sum([Value; 2]),
    Scaled(Value, i64),
    Widened(Value, Widening),
    Opaque,
}

impl Legaliser<'_> {
    pub(super) fn pointer_add(&mut self, space: AddressSpace, pointer: Value, offset: Value, flags: Flags) -> Value {
        // An offset that is not negative, and keeps the pointer within its object, cannot wrap around.
        let stays_within = flags.contains(Flags::NO_SIGNED_WRAP) && self.new.known(offset).is_non_negative();
        // A flat address gets the flag only then, and keeps its terms: its base must lie in the same aperture.
        let is_flat = space == AddressSpace::Flat;
        let cannot_wrap = stays_within || !is_flat && flags.contains(Flags::NO_UNSIGNED_WRAP);
        let flags = if cannot_wrap { Flags::NO_UNSIGNED_WRAP } else { Flags::empty() };
        let ty = self.new.ty(pointer);
        if !is_flat
            && self.new.body.constant_bits(offset).is_none()
            && let Some(address) = self.with_constant_outermost(space, pointer, offset)
        {
            return address;
        }
        self.new.emit_with(Op::Add, ty, &[pointer, offset], flags)
    }

    fn with_constant_outermost(&mut self, space: AddressSpace, pointer: Value, offset: Value) -> Option<Value> {
        let ty = self.new.ty(pointer);
        let (base, first) = self.new.body.with_constant(pointer, Op::Add).unwrap_or((pointer, 0));
        let first = ty.signed(first) as i64;
        // Beside a narrow offset, what the field cannot hold goes back into the base in steps that neighbours share.
        let has_scalar_base = space == AddressSpace::Global && self.new.known(offset).fits_unsigned(32);
        let (base, first) =
            if has_scalar_base || self.limits.folds_offset(space, first) { (base, first) } else { (pointer, 0) };
        let second = self.constant_in(offset, Widening::None, SEARCH_DEPTH);
        // An index that may be negative takes a wide addition anyway. LLVM's optimiser has made those that neighbours share.
        let is_shared = !self.function.attributes.is_optimised && ty == Type::I64 && !has_scalar_base;
        let second = if is_shared || self.limits.folds_offset(space, first.wrapping_add(second)) { second } else { 0 };
        if first == 0 && second == 0 {
            return None;
        }
        let offset = if second == 0 { offset } else { self.without_constant(offset, Widening::None, SEARCH_DEPTH) };
        let variable = self.new.binary(Op::Add, base, offset);
        Some(self.new.binary_with_constant(Op::Add, variable, first.wrapping_add(second) as u128))
    }

    fn term(&self, value: Value, widening: Widening, depth: u32) -> Term {
        let (body, inst) = (&*self.new.body, &self.new.body[value]);
        let read = |bits: u128| if widening == Widening::Zero { bits as i64 } else { inst.ty.signed(bits) as i64 };
        let commutes = |flags| widening.commutes_with(flags) || widening.commutes_with(self.proven_flags(value));
        match (inst.op, body.operands(value)) {
            (Op::Const(bits), _) => Term::Constant(read(bits.into())),
            _ if depth == 0 => Term::Opaque,
            (Op::Add | Op::Or, _) => match body.as_sum(value) {
                Some((terms, flags)) if commutes(flags) => Term::Sum(terms),
                _ => Term::Opaque,
            },
            (Op::Shl | Op::Mul, &[inner, factor])
                if let Some(factor) = body.constant_bits(factor)
                    && commutes(inst.flags) =>
            {
                Term::Scaled(inner, if inst.op == Op::Shl { 1 << factor } else { read(factor) })
            }
            (Op::SExt, &[inner]) if inst.ty == Type::I64 => Term::Widened(inner, Widening::Sign),
            (Op::ZExt, &[inner]) if inst.ty == Type::I64 => Term::Widened(inner, Widening::Zero),
            _ => Term::Opaque,
        }
    }

    /// Whether the sizes of its operands keep an `i32` sum, product or shift from wrapping either way.
    fn proven_flags(&self, value: Value) -> Flags {
        let &[left, right] = self.new.body.operands(value) else { return Flags::empty() };
        let [left, right] = [left, right].map(|operand| self.new.known(operand).unsigned_max());
        let most = match self.new.body[value].op {
            Op::Shl => left << right.min(63),
            Op::Mul => left * right,
            _ => left + right,
        };
        if most <= i32::MAX as u128 { Flags::NO_WRAP } else { Flags::empty() }
    }

    fn constant_in(&self, value: Value, widening: Widening, depth: u32) -> i64 {
        let within = |inner, widening| self.constant_in(inner, widening, depth - 1);
        match self.term(value, widening, depth) {
            Term::Constant(constant) => constant,
            Term::Sum([left, right]) => within(left, widening).wrapping_add(within(right, widening)),
            Term::Scaled(inner, factor) => within(inner, widening).wrapping_mul(factor),
            Term::Widened(inner, widening) => within(inner, widening),
            Term::Opaque => 0,
        }
    }

    /// Whether a term under a sign extension has no constant, or is not negative either with it or without.
    fn only_shrinks(&self, term: Value, depth: u32) -> bool {
        let constant = self.constant_in(term, Widening::Sign, depth);
        constant == 0
            || self.new.known(term).is_non_negative() && self.constant_in(term, Widening::Zero, depth) == constant
    }

    /// `value`, at the width of the address, less what [`Self::constant_in`] finds.
    fn without_constant(&mut self, value: Value, widening: Widening, depth: u32) -> Value {
        let term = if self.constant_in(value, widening, depth) == 0 {
            Term::Opaque
        } else {
            self.term(value, widening, depth)
        };
        let ty = self.new.ty(value);
        // Terms that are not negative only get smaller, so they can stay narrow. Others are widened one by one.
        let stays_narrow = widening != Widening::Sign;
        let flags = if widening == Widening::Zero { Flags::NO_UNSIGNED_WRAP } else { Flags::empty() };
        match term {
            Term::Constant(_) => self.new.constant(if stays_narrow { ty } else { Type::I64 }, 0),
            // The sum lies between one of its terms and what it was, so it still does not wrap.
            Term::Sum(terms) if !stays_narrow && terms.iter().all(|&term| self.only_shrinks(term, depth - 1)) => {
                let terms = terms.map(|term| match self.constant_in(term, widening, depth - 1) {
                    0 => term,
                    _ => self.without_constant(term, Widening::Zero, depth - 1),
                });
                let sum = self.new.emit_with(Op::Add, ty, &terms, Flags::NO_SIGNED_WRAP);
                self.new.convert(Op::SExt, Type::I64, sum)
            }
            Term::Sum(terms) => {
                let terms = terms.map(|term| self.without_constant(term, widening, depth - 1));
                self.new.emit_with(Op::Add, self.new.ty(terms[0]), &terms, flags)
            }
            Term::Scaled(inner, factor) => {
                let inner = self.without_constant(inner, widening, depth - 1);
                let factor = self.new.constant(self.new.ty(inner), factor as u128);
                self.new.emit_with(Op::Mul, self.new.ty(inner), &[inner, factor], flags)
            }
            Term::Widened(inner, widening) => {
                let inner = self.without_constant(inner, widening, depth - 1);
                self.new.convert(Op::ZExt, Type::I64, inner)
            }
            Term::Opaque if stays_narrow => value,
            Term::Opaque => self.new.convert(Op::SExt, Type::I64, value),
        }
    }
}
