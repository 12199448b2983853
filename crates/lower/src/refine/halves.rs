//! Does `i64` operations in 32 bits where a half is known or does not matter, and orders sums so that an address
//! becomes a uniform base plus a narrow offset.

use super::Refiner;
use wavelift_ir::{Flags, IntPredicate, Op, Type, Value, low_bits};
use wavelift_isa::Feature;

impl Refiner<'_> {
    fn low(&mut self, value: Value) -> Value {
        match self.new.body.joined_halves(value) {
            Some([low, _]) => low,
            None => self.new.convert(Op::Trunc, Type::I32, value),
        }
    }

    fn high(&mut self, value: Value) -> Value {
        if let Some([_, high]) = self.new.body.joined_halves(value) {
            return high;
        }
        let dwords = self.new.convert(Op::Bitcast, Type::dwords(2), value);
        self.new.extract(dwords, 1)
    }

    fn zero(&mut self) -> Value {
        self.new.constant(Type::I32, 0)
    }

    pub(super) fn narrow(&mut self, value: Value) -> Option<Value> {
        let (op, mask) = (self.new.body[value].op, self.demand.of(value));
        match (op, self.new.body.operands(value)) {
            (Op::And | Op::Or | Op::Xor, &[left, right]) => self.split_logic(value, op, left, right, mask),
            (Op::Select, &[condition, yes, no]) if mask >> 32 == 0 || [yes, no].iter().any(|&it| self.is_split(it)) => {
                let [yes, no] = [yes, no].map(|side| self.new.halves(side));
                let [low, high] = [0, 1].map(|half| self.new.select(condition, yes[half], no[half]));
                Some(self.new.pair(low, high))
            }
            (Op::Shl | Op::LShr | Op::AShr, &[shifted, amount]) => self.narrow_shift(value, op, shifted, amount, mask),
            (Op::Add | Op::Sub | Op::Mul, &[left, right]) => {
                self.in_low_half(value, op, [left, right], mask).or_else(|| match op {
                    Op::Add => self.add_to_high_half(left, right).or_else(|| self.regroup(value, left, right)),
                    _ => None,
                })
            }
            _ => None,
        }
    }

    /// Whether a half of `value` is a constant, or a value of its own.
    fn is_split(&self, value: Value) -> bool {
        let known = self.new.known(value);
        let certain = known.zeros | known.ones;
        let is_pair =
            self.new.body.operands_of(value, Op::Bitcast).is_some_and(|[it]| self.new.body[it].op == Op::Build);
        is_pair || certain as u32 == u32::MAX || certain >> 32 == low_bits(32)
    }

    /// The scalar unit has logic on pairs of registers, and the vector unit does not.
    fn split_logic(&mut self, value: Value, op: Op, left: Value, right: Value, mask: u64) -> Option<Value> {
        if let Some(simpler) = self.new.simpler_within(value, mask) {
            return Some(simpler);
        }
        let has_idle_half = [left, right].into_iter().any(|operand| {
            let known = self.new.known(operand);
            let ones = if op.is(Op::Xor) { 0 } else { known.ones };
            [known.zeros, ones, !mask].into_iter().any(|bits| bits as u32 == u32::MAX || bits >> 32 == low_bits(32))
        });
        if !has_idle_half && !self.is_in_vector(value) {
            return None;
        }
        let (flags, left, right) = (self.new.body[value].flags, self.new.halves(left), self.new.halves(right));
        let [low, high] = [0, 1].map(|half| {
            let (operands, mask) = ([left[half], right[half]], mask >> (32 * half) & low_bits(32));
            let gathered = if op.is(Op::Or) { self.gather_bytes(operands[0], operands[1], mask) } else { None };
            gathered.unwrap_or_else(|| self.new.emit_with(op, Type::I32, &operands, flags))
        });
        Some(self.new.pair(low, high))
    }

    /// An operation whose low half comes from the low halves, if its high half follows from that or does not matter.
    fn in_low_half(&mut self, value: Value, op: Op, operands: [Value; 2], mask: u64) -> Option<Value> {
        let flags = self.new.body[value].flags;
        let (body, table) = self.new.known_bits()?;
        let known = table.infer(body, op, Type::I64, &operands, flags);
        let is_narrow = |operand: Value| self.new.known(operand).fits_unsigned(32);
        let extension = match () {
            () if known.fits_unsigned(32) => Some(Op::ZExt),
            () if mask >> 32 == 0 => None,
            () if known.fits_signed(32) => Some(Op::SExt),
            () => return None,
        };
        let cannot_wrap = extension == Some(Op::ZExt) && op != Op::Sub && operands.into_iter().all(is_narrow);
        let flags = if cannot_wrap { Flags::NO_UNSIGNED_WRAP } else { Flags::empty() };
        let operands = operands.map(|operand| self.low(operand));
        let low = self.new.emit_with(op, Type::I32, &operands, flags);
        Some(match extension {
            Some(extension) => self.new.convert(extension, Type::I64, low),
            None => self.low_half_alone(low),
        })
    }

    fn low_half_alone(&mut self, low: Value) -> Value {
        let unused = self.new.undefined(Type::I32);
        self.new.pair(low, unused)
    }

    fn narrow_shift(&mut self, value: Value, op: Op, shifted: Value, amount: Value, mask: u64) -> Option<Value> {
        let (known, known_amount) = (self.new.known(shifted), self.new.known(amount));
        if known_amount.ones & 32 != 0 {
            return Some(self.shift_across(op, shifted, amount));
        }
        if known_amount.zeros & 32 == 0 {
            return None;
        }
        let (narrow_op, extension) = match op {
            Op::Shl if known.trailing_zeros() >= 32 => {
                let (zero, high) = (self.zero(), self.high(shifted));
                let high = self.new.binary(op, high, amount);
                return Some(self.new.pair(zero, high));
            }
            Op::Shl => return self.in_low_half(value, op, [shifted, amount], mask),
            _ if known.fits_unsigned(32) => (Op::LShr, Op::ZExt),
            Op::AShr if known.fits_signed(32) => (op, Op::SExt),
            _ if mask as u32 == 0 => {
                let (unused, high) = (self.new.undefined(Type::I32), self.high(shifted));
                let high = self.new.binary(op, high, amount);
                return Some(self.new.pair(unused, high));
            }
            _ => return self.shift_into_low_half(value, shifted, amount, mask),
        };
        let low = self.low(shifted);
        let low = self.new.binary(narrow_op, low, amount);
        Some(self.new.convert(extension, Type::I64, low))
    }

    /// A shift to the right by less than 32, of which only the low half may matter.
    fn shift_into_low_half(&mut self, value: Value, shifted: Value, amount: Value, mask: u64) -> Option<Value> {
        let farthest = self.new.known(amount).unsigned_max() as u32 % 32;
        let stays_low = mask.leading_zeros() >= 32 + farthest;
        if !stays_low && (mask >> 32 != 0 || !self.is_in_vector(value)) {
            return None;
        }
        let [low, high] = self.new.halves(shifted);
        let low = match stays_low {
            true => self.new.binary(Op::LShr, low, amount),
            false => self.new.emit(Op::FunnelShr, Type::I32, &[high, low, amount]),
        };
        Some(self.low_half_alone(low))
    }

    /// A shift by 32 or more.
    fn shift_across(&mut self, op: Op, shifted: Value, amount: Value) -> Value {
        let leaving = if op == Op::Shl { self.low(shifted) } else { self.high(shifted) };
        let moved = self.new.binary(op, leaving, amount);
        let fill = if op == Op::AShr { self.new.shift(op, leaving, 31) } else { self.zero() };
        if op == Op::Shl { self.new.pair(fill, moved) } else { self.new.pair(moved, fill) }
    }

    /// Nothing carries if a term has no low half.
    fn add_to_high_half(&mut self, left: Value, right: Value) -> Option<Value> {
        let sides = [(left, right), (right, left)];
        let (whole, raised) = sides.into_iter().find(|&(_, it)| self.new.known(it).trailing_zeros() >= 32)?;
        let ([low, high], other) = (self.new.halves(whole), self.high(raised));
        let high = self.new.binary(Op::Add, high, other);
        Some(self.new.pair(low, high))
    }

    /// Takes `(uniform + divergent) + other` apart, and adds `other` to its own kind.
    fn regroup(&mut self, value: Value, left: Value, right: Value) -> Option<Value> {
        let is_sum = |it: Value| self.new.body[it].op == Op::Add;
        let (sum, other) = if is_sum(left) { (left, right) } else { (right, left) };
        let terms: [Value; 2] = self.new.body.operands_of(sum, Op::Add)?;
        let [base, offset] = match terms.map(|term| self.diverges(term)) {
            [false, true] => terms,
            [true, false] => [terms[1], terms[0]],
            _ => return None,
        };
        if self.new.body.constant_bits(other).is_some() {
            return None;
        }
        let most = |value: Value| self.new.known(value).unsigned_max();
        let (is_narrow, both_are_narrow) = (most(offset) >> 32 == 0, (most(offset) + most(other)) >> 32 == 0);
        if self.diverges(other) {
            if !both_are_narrow {
                return None;
            }
            let lows = [offset, other].map(|term| self.low(term));
            let low = self.new.emit_with(Op::Add, Type::I32, &lows, Flags::NO_UNSIGNED_WRAP);
            let offset = self.new.convert(Op::ZExt, Type::I64, low);
            return Some(self.new.binary(Op::Add, base, offset));
        }
        // Short of a scalar base, two scalar additions only pay for two vector ones that take nothing else along.
        let gives_scalar_base = is_narrow && self.demand.is_address(value) && self.target.has(Feature::FlatGlobalInsts);
        let is_absorbed = self.new.body[other].op == Op::Mul || self.target.has(Feature::Gfx940Insts);
        if self.new.body.constant_bits(base).is_some()
            || !gives_scalar_base && (is_absorbed || self.demand.is_shared(sum))
        {
            return None;
        }
        let base = self.new.binary(Op::Add, base, other);
        Some(self.new.binary(Op::Add, base, offset))
    }

    pub(super) fn narrow_comparison(&mut self, value: Value, predicate: IntPredicate) -> Option<Value> {
        use IntPredicate::*;
        let operands: [Value; 2] = self.new.body.operands_of(value, Op::ICmp(predicate))?;
        if self.new.ty(operands[0]) != Type::I64 {
            return None;
        }
        let [left, right] = operands.map(|operand| self.new.known(operand));
        // The low halves cannot tip the balance if they are equal, or if one is at the end of its range.
        let low_is_idle = match predicate {
            ULt | SLt | UGe | SGe if right.zeros as u32 == u32::MAX => true,
            UGt | SGt | ULe | SLe if right.ones as u32 == u32::MAX => true,
            _ => left.trailing_zeros().min(right.trailing_zeros()) >= 32,
        };
        let (predicate, halves) = if left.fits_unsigned(32) && right.fits_unsigned(32) {
            (predicate.unsigned(), operands.map(|operand| self.low(operand)))
        } else if left.fits_signed(32) && right.fits_signed(32) {
            (predicate, operands.map(|operand| self.low(operand)))
        } else if low_is_idle {
            (predicate, operands.map(|operand| self.high(operand)))
        } else {
            return None;
        };
        Some(self.new.compare(predicate, halves[0], halves[1]))
    }
}
