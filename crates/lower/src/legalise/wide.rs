//! Operations on integers that fill their holder. Those that the target lacks are spelled out, mostly by halves: the
//! same rules take `i128` to `i64`, and `i64` to `i32`.

use super::Legaliser;
use super::pieces::Piece;
use wavelift_ir::{Flags, IntPredicate, Op, Overflow, Type, Value};
use wavelift_isa::Feature;

impl Legaliser<'_> {
    pub(super) fn full(&mut self, op: Op, operands: &[Value]) -> Value {
        self.full_with(op, operands, Flags::empty())
    }

    pub(super) fn with_constant(&mut self, op: Op, left: Value, bits: u128) -> Value {
        let right = self.new.constant(self.new.ty(left), bits);
        self.full(op, &[left, right])
    }

    pub(super) fn shift(&mut self, op: Op, value: Value, amount: u32) -> Value {
        let amount = self.new.constant(Type::I32, amount.into());
        self.full(op, &[value, amount])
    }

    /// The sign in every bit.
    pub(super) fn sign_of(&mut self, value: Value) -> Value {
        self.shift(Op::AShr, value, self.new.ty(value).bits() - 1)
    }

    #[inline]
    pub(super) fn full_with(&mut self, op: Op, operands: &[Value], flags: Flags) -> Value {
        use Op::*;
        let ty = self.new.ty(operands[0]);
        let is_legal = match op {
            Shl | LShr | AShr if ty == Type::I64 && self.target.widest() == 64 => {
                let amount = self.dword(operands[1], 0);
                return self.new.emit_with(op, ty, &[operands[0], amount], flags);
            }
            Add | Sub | Mul | And | Or | Xor => ty.bits() <= self.target.widest(),
            // These rest on the `clamp` bit.
            UAddSat | USubSat => ty == Type::I32 && self.target.has(Feature::UnsignedClamp),
            SAddSat | SSubSat => ty == Type::I32 && self.target.has(Feature::SignedClamp),
            FunnelShl | UShlSat | SShlSat => false,
            _ => ty == Type::I32,
        };
        if is_legal { self.new.emit_with(op, ty, operands, flags) } else { self.spell_out(op, operands, flags) }
    }

    fn spell_out(&mut self, op: Op, operands: &[Value], flags: Flags) -> Value {
        use Op::*;
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let width = self.new.ty(left).bits();
        match op {
            Add | Sub => self.carry_between_halves(op, left, right),
            Mul => self.multiply_by_halves(left, right),
            UMulHigh => self.high_product(left, right),
            SMulHigh => self.signed_high_product(left, right),
            Shl | LShr | AShr => self.shift_by_halves(op, left, right),
            SignExtendLow(bits) => self.sign_extend_low(left, bits.into()),
            SMin | SMax | UMin | UMax => self.extreme(op, left, right),
            Abs => {
                let sign = self.sign_of(left);
                let flipped = self.full(Xor, &[left, sign]);
                self.full(Sub, &[flipped, sign])
            }
            UAddSat | USubSat | SAddSat | SSubSat => self.saturating(op, left, right),
            UShlSat | SShlSat => self.saturating_shift(op, width, left, right),
            FunnelShl | FunnelShr => self.full_funnel(op, left, operands[1], right),
            CountLeadingZeros | CountTrailingZeros | CountOnes => self.count(op, left, flags),
            ByteSwap | BitReverse => {
                let [high, low] = self.split(left).map(|half| self.full(op, &[half]));
                self.join(low, high)
            }
            _ => {
                let (left, right) = (self.split(left), self.split(right));
                let [low, high] = [0, 1].map(|half| self.full(op, &[left[half], right[half]]));
                self.join(low, high)
            }
        }
    }

    /// The low and the high half.
    fn split(&mut self, value: Value) -> [Value; 2] {
        let half = Type::int(self.new.ty(value).bits() / 2);
        [0, half.bits()].map(|offset| self.lane(Piece { value, offset }, half))
    }

    pub(super) fn join(&mut self, low: Value, high: Value) -> Value {
        if self.new.ty(low) == Type::I32 {
            return self.new.pair(low, high);
        }
        let dwords = self.pack(&[low, high].map(Piece::whole), 64);
        let tuple = self.tuple(&dwords, Type::I32);
        self.cast(tuple, Type::I128)
    }

    /// Extends with zeros to twice the width.
    fn widen(&mut self, value: Value) -> Value {
        let width = self.new.ty(value).bits();
        self.resize(value, width, Type::int(2 * width), Op::ZExt)
    }

    pub(super) fn compare_with(&mut self, predicate: IntPredicate, left: Value, bits: u128) -> Value {
        let right = self.new.constant(self.new.ty(left), bits);
        self.compare(predicate, left, right)
    }

    #[inline]
    pub(super) fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        use IntPredicate::*;
        if self.new.ty(left).bits() <= self.target.widest() {
            return self.new.compare(predicate, left, right);
        }
        let (left, right) = (self.split(left), self.split(right));
        let low = self.compare(predicate.unsigned(), left[0], right[0]);
        let high = self.compare(predicate, left[1], right[1]);
        match predicate {
            Eq => self.new.binary(Op::And, low, high),
            Ne => self.new.binary(Op::Or, low, high),
            _ => {
                let is_tied = self.compare(Eq, left[1], right[1]);
                self.choose(is_tied, low, high)
            }
        }
    }

    fn carry_between_halves(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (left, right) = (self.split(left), self.split(right));
        let kind = if op == Op::Add { Overflow::UAdd } else { Overflow::USub };
        let half = self.new.ty(left[0]);
        let [low, carry] = self.overflowing(kind, half.bits(), left[0], right[0]);
        let (high, carry) = (self.full(op, &[left[1], right[1]]), self.resize(carry, 1, half, Op::ZExt));
        let high = self.full(op, &[high, carry]);
        self.join(low, high)
    }

    /// The full product of two halves.
    fn widening_product(&mut self, left: Value, right: Value) -> Value {
        if self.new.ty(left).bits() < self.target.widest() {
            let factors = [left, right].map(|factor| self.widen(factor));
            return self.full(Op::Mul, &factors);
        }
        let [low, high] = [Op::Mul, Op::UMulHigh].map(|op| self.full(op, &[left, right]));
        self.join(low, high)
    }

    fn multiply_by_halves(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = (self.split(left), self.split(right));
        let product = self.widening_product(left[0], right[0]);
        let [low, mut high] = self.split(product);
        for half in [0, 1] {
            let cross = self.full(Op::Mul, &[left[half], right[1 - half]]);
            high = self.full(Op::Add, &[high, cross]);
        }
        self.join(low, high)
    }

    /// Schoolbook multiplication, in which a product of halves plus two more halves cannot overflow.
    fn high_product(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = (self.split(left), self.split(right));
        let product_plus = |this: &mut Self, [a, b]: [usize; 2], addends: &[Value]| {
            let product = this.widening_product(left[a], right[b]);
            addends.iter().fold(product, |sum, &addend| {
                let addend = this.widen(addend);
                this.full(Op::Add, &[sum, addend])
            })
        };
        let lowest = self.full(Op::UMulHigh, &[left[0], right[0]]);
        let first = product_plus(self, [1, 0], &[lowest]);
        let [kept, first_carry] = self.split(first);
        let second = product_plus(self, [0, 1], &[kept]);
        let [_, second_carry] = self.split(second);
        product_plus(self, [1, 1], &[first_carry, second_carry])
    }

    /// Read as unsigned, a negative factor adds the other factor to the upper half.
    fn signed_high_product(&mut self, left: Value, right: Value) -> Value {
        let unsigned = self.high_product(left, right);
        [(left, right), (right, left)].into_iter().fold(unsigned, |high, (factor, other)| {
            let sign = self.sign_of(factor);
            let excess = self.full(Op::And, &[sign, other]);
            self.full(Op::Sub, &[high, excess])
        })
    }

    fn shift_by_halves(&mut self, op: Op, value: Value, amount: Value) -> Value {
        let ([low, high], amount) = (self.split(value), self.dword(amount, 0));
        let (leaving, funnel) = if op == Op::Shl { (low, Op::FunnelShl) } else { (high, Op::FunnelShr) };
        let (mixed, moved) = (self.full_funnel(funnel, high, low, amount), self.full(op, &[leaving, amount]));
        let fill = if op == Op::AShr { self.sign_of(high) } else { self.new.constant(self.new.ty(low), 0) };
        let far = self.with_constant(Op::And, amount, self.new.ty(low).bits().into());
        let is_near = self.compare_with(IntPredicate::Eq, far, 0);
        let (entered, left) = (self.choose(is_near, mixed, moved), self.choose(is_near, moved, fill));
        if op == Op::Shl { self.join(left, entered) } else { self.join(entered, left) }
    }

    fn full_funnel(&mut self, op: Op, high: Value, low: Value, amount: Value) -> Value {
        let (width, amount) = (self.new.ty(high).bits(), self.dword(amount, 0));
        if let Some(constant) = self.new.body.constant_bits(amount) {
            let constant = constant as u32 % width;
            return self.window(high, low, if op == Op::FunnelShl { width - constant } else { constant });
        }
        if width > 32 {
            return self.funnel(op, width, high, low, amount);
        }
        if op == Op::FunnelShr {
            return self.full(op, &[high, low, amount]);
        }
        if high == low {
            let zero = self.new.constant(Type::I32, 0);
            let backwards = self.full(Op::Sub, &[zero, amount]);
            return self.full(Op::FunnelShr, &[high, low, backwards]);
        }
        // To the right by one, and then by 31 less the amount.
        let (high, low) = (self.shift(Op::LShr, high, 1), self.window(high, low, 1));
        let rest = self.new.not(amount);
        self.full(Op::FunnelShr, &[high, low, rest])
    }

    /// As many bits as `low` has, from bit `start` on of `high` above `low`.
    fn window(&mut self, high: Value, low: Value, start: u32) -> Value {
        let width = self.new.ty(low).bits();
        if start.is_multiple_of(width) {
            return if start == 0 { low } else { high };
        }
        if width == 32 && self.target.is_terascale() && self.new.body.constant_bits(high) == Some(0) {
            return self.shift(Op::LShr, low, start);
        }
        if width == 32 {
            let amount = self.new.constant(Type::I32, start.into());
            return self.full(Op::FunnelShr, &[high, low, amount]);
        }
        let (half, halves) = (width / 2, [self.split(low), self.split(high)]);
        let halves = &halves.as_flattened()[(start / half) as usize..];
        let [low, high] = [0, 1].map(|at| self.window(halves[at + 1], halves[at], start % half));
        self.join(low, high)
    }

    fn sign_extend_low(&mut self, value: Value, bits: u32) -> Value {
        let (ty, [low, high]) = (self.new.ty(value), self.split(value));
        match bits.checked_sub(ty.bits() / 2) {
            Some(above @ 1..) => {
                let high = self.extend_in_place(high, above, Op::SExt);
                self.join(low, high)
            }
            _ => self.resize(low, bits, ty, Op::SExt),
        }
    }

    fn extreme(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (wins, extension) = match op {
            Op::SMin => (IntPredicate::SLt, Op::SExt),
            Op::SMax => (IntPredicate::SGt, Op::SExt),
            Op::UMin => (IntPredicate::ULt, Op::ZExt),
            _ => (IntPredicate::UGt, Op::ZExt),
        };
        let is_narrow = |value| match extension {
            Op::SExt => self.new.known(value).fits_signed(32),
            _ => self.new.known(value).fits_unsigned(32),
        };
        if is_narrow(left) && is_narrow(right) {
            let narrow = [left, right].map(|value| self.dword(value, 0));
            let winner = self.full(op, &narrow);
            return self.resize(winner, 32, self.new.ty(left), extension);
        }
        let left_wins = self.compare(wins, left, right);
        self.choose(left_wins, left, right)
    }

    fn saturating(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.new.ty(left);
        let kind = match op {
            Op::UAddSat => Overflow::UAdd,
            Op::USubSat => Overflow::USub,
            Op::SAddSat => Overflow::SAdd,
            _ => Overflow::SSub,
        };
        let [result, overflowed] = self.overflowing(kind, ty.bits(), left, right);
        let limit = match op {
            Op::UAddSat => self.new.constant(ty, u128::MAX),
            Op::USubSat => self.new.constant(ty, 0),
            _ => self.limit_with_sign_of(left),
        };
        self.choose(overflowed, limit, result)
    }

    fn count(&mut self, op: Op, value: Value, flags: Flags) -> Value {
        let (ty, [low, high]) = (self.new.ty(value), self.split(value));
        let count_in = |this: &mut Self, half, flags| {
            let count = this.full_with(op, &[half], flags);
            this.dword(count, 0)
        };
        let count = if op == Op::CountOnes {
            let counts = [low, high].map(|half| count_in(self, half, flags));
            self.full(Op::Add, &counts)
        } else {
            let (first, second) = if op == Op::CountLeadingZeros { (high, low) } else { (low, high) };
            let (within, beyond) = (count_in(self, first, Flags::NONZERO), count_in(self, second, flags));
            let beyond = self.with_constant(Op::Add, beyond, (ty.bits() / 2).into());
            let is_empty = self.compare_with(IntPredicate::Eq, first, 0);
            self.choose(is_empty, beyond, within)
        };
        self.resize(count, 32, ty, Op::ZExt)
    }
}
