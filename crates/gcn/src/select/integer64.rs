//! Operations on `i64`, whole where a unit has them and otherwise by halves.

use super::Selector;
use super::boolean::Logic;
use super::source::{Part, Source};
use wavelift_ir::{EntityRef, IntPredicate, Op, Type, Value};
use wavelift_isa::{Feature, Op as Machine, ValueType, op::*};

/// The farthest that `v_lshl_add_u64` shifts.
const LONGEST_ADDRESS_SHIFT: u128 = 4;

impl Selector<'_> {
    pub(super) fn integer64(&mut self, value: Value) -> Option<Source> {
        let op = self.body[value].op;
        let &[left, right] = self.body.operands(value) else { return None };
        if op.is(Op::Add)
            && let Some(folded) = self.fold_sum(left, right).or_else(|| self.fold_sum(right, left))
        {
            return Some(folded);
        }
        if op.is(Op::Mul) {
            let product = self.wide_product_with_low_half(value).or_else(|| self.product_by_halves(value));
            return Some(product.unwrap_or_else(|| self.multiply64([left, right], Source::wide_constant(0, 2))));
        }
        let sources = self.sources_of([left, right]);
        Some(match op {
            Op::Add => self.add64(sources[0], sources[1]),
            Op::Sub => self.subtract64(sources[0], sources[1]),
            Op::Shl | Op::LShr | Op::AShr => self.shift64(op, left, right),
            _ => self.logic64(op, sources[0], sources[1])?,
        })
    }

    /// Whether a scalar instruction of 64 bits is likely to read it with no move.
    pub(super) fn is_whole_pair(&self, source: Source) -> bool {
        match *source.parts() {
            [Part::Register(low), Part::Register(high)] => high.index() == low.index() + 1,
            _ if self.target.has(Feature::Literal64) => source.bits().is_some(),
            _ => self.constant_operand(source, ValueType::B64).is_some(),
        }
    }

    pub(super) fn add64(&mut self, left: Source, right: Source) -> Source {
        if left.low().is_zero() || right.low().is_zero() {
            let low = if left.low().is_zero() { right } else { left };
            return Source::pair(low, self.compute(Op::Add, left.high(), right.high()));
        }
        if self.is_scalar(left) && self.is_scalar(right) {
            if self.target.has_op(S_ADD_NC_U64) && self.is_whole_pair(left) && self.is_whole_pair(right) {
                return self.scalar(S_ADD_NC_U64, &[left, right]);
            }
            let low = self.scalar(S_ADD_U32, &[left.low(), right.low()]);
            return Source::pair(low, self.scalar(S_ADDC_U32, &[left.high(), right.high()]));
        }
        if self.target.has_op(V_ADD_NC_U64) {
            return self.vector(V_ADD_NC_U64, &[left, right]);
        }
        if self.target.has_op(V_LSHL_ADD_U64) {
            return self.vector(V_LSHL_ADD_U64, &[left, Source::ZERO, right]);
        }
        let [low, carry] = self.vector_with_carry(V_ADD_CO_U32, &[left.low(), right.low()]);
        Source::pair(low, self.vector(V_ADD_CO_CI_U32, &[left.high(), right.high(), carry]))
    }

    fn subtract64(&mut self, left: Source, right: Source) -> Source {
        if self.is_scalar(left) && self.is_scalar(right) {
            if self.target.has_op(S_SUB_NC_U64) && self.is_whole_pair(left) && self.is_whole_pair(right) {
                return self.scalar(S_SUB_NC_U64, &[left, right]);
            }
            let low = self.scalar(S_SUB_U32, &[left.low(), right.low()]);
            return Source::pair(low, self.scalar(S_SUBB_U32, &[left.high(), right.high()]));
        }
        if self.target.has_op(V_SUB_NC_U64) {
            return self.vector(V_SUB_NC_U64, &[left, right]);
        }
        let [low, borrow] = self.vector_with_carry(V_SUB_CO_U32, &[left.low(), right.low()]);
        Source::pair(low, self.vector(V_SUB_CO_CI_U32, &[left.high(), right.high(), borrow]))
    }

    /// Adds a product or a shifted value in the instruction that makes it.
    fn fold_sum(&mut self, inner: Value, other: Value) -> Option<Source> {
        if !matches!(self.body[inner].op, Op::Mul | Op::Shl) || !self.is_per_lane(inner) {
            return None;
        }
        let addend = self.source(other);
        if let Some(factors) = self.foldable(inner, Op::Mul).filter(|_| self.target.has_op(V_MAD_U64_U32)) {
            return Some(self.multiply64(factors, addend));
        }
        let (shifted, amount) = self.body.with_constant(inner, Op::Shl)?;
        // It costs what the addition alone does, so the shift may have other users. But where these processors can
        // multiply instead, at the same rate, that saves the extension too.
        let index = self.low_dword(shifted);
        let saves_extension = self.usage.has_one_local_use(inner)
            && self.foldable::<1>(shifted, Op::SExt).is_some()
            && self.fits(V_MAD_I64_I32, &[index, Source::constant(1), addend]);
        if amount <= LONGEST_ADDRESS_SHIFT && self.target.has_op(V_LSHL_ADD_U64) && !saves_extension {
            let shifted = self.source(shifted);
            return Some(self.vector(V_LSHL_ADD_U64, &[shifted, Source::constant(amount as u32), addend]));
        }
        // One multiply-add stands for the extension of an index, its shift and both halves of the sum.
        let known = self.known(shifted);
        let op = self.wide_multiply_add(if known.fits_unsigned(32) {
            false
        } else {
            known.fits_signed(32).then_some(true)?
        });
        if amount > 30 || !self.usage.has_one_local_use(inner) || !self.target.has(Feature::FastWideMultiplyAdd) {
            return None;
        }
        let sources = [index, Source::constant(1 << amount), addend];
        self.fits(op, &sources).then(|| self.vector(op, &sources))
    }

    /// The instruction that adds a product of dwords to an `i64`, without a carry if there is such a one.
    pub(super) fn wide_multiply_add(&self, is_signed: bool) -> Machine {
        let [plain, carrying] =
            if is_signed { [V_MAD_NC_I64_I32, V_MAD_I64_I32] } else { [V_MAD_NC_U64_U32, V_MAD_U64_U32] };
        if self.target.has_op(plain) { plain } else { carrying }
    }

    /// The minimum or maximum that a choice between two `i64`s is, where one vector instruction gives that.
    pub(super) fn extreme64(&mut self, choice: Value) -> Option<Source> {
        use IntPredicate::*;
        let [condition, if_true, if_false] = self.operands(choice);
        let (Op::ICmp(predicate), &[left, right]) = (self.body[condition].op, self.body.operands(condition)) else {
            return None;
        };
        let ops = match predicate {
            SLt | SLe => [V_MIN_I64, V_MAX_I64],
            SGt | SGe => [V_MAX_I64, V_MIN_I64],
            ULt | ULe => [V_MIN_U64, V_MAX_U64],
            UGt | UGe => [V_MAX_U64, V_MIN_U64],
            Eq | Ne => return None,
        };
        let op = ops[[[left, right], [right, left]].iter().position(|&sides| sides == [if_true, if_false])?];
        let sources = self.uniformity.is_divergent(choice).then(|| self.sources_of([left, right]))?;
        Some(self.vector(op, &sources))
    }

    /// The low dword of an `i64`, which does not need a sign extension to be emitted.
    pub(super) fn low_dword(&mut self, value: Value) -> Source {
        let narrow = self.body.operands_of(value, Op::SExt).filter(|&[it]| self.body[it].ty == Type::I32);
        self.source(narrow.map_or(value, |[it]| it)).low()
    }

    /// A product of two dwords by an instruction for each half, if its only user wants the high one alone.
    fn product_by_halves(&mut self, value: Value) -> Option<Source> {
        let user = self.usage.sole_user(value)?;
        let takes_lane = self.body[user].op.is(Op::Bitcast)
            && self.usage.sole_user(user).is_some_and(|it| self.body[it].op == Op::Extract(1));
        let shifts_down =
            [Op::LShr, Op::AShr].iter().any(|&op| self.body.with_constant(user, op).is_some_and(|(_, by)| by >= 32));
        let known = (takes_lane || shifts_down).then(|| self.operands::<2>(value).map(|factor| self.known(factor)))?;
        let high = match () {
            _ if known.iter().all(|known| known.fits_unsigned(32)) => Op::UMulHigh,
            _ if known.iter().all(|known| known.fits_signed(32)) => Op::SMulHigh,
            _ => return None,
        };
        let [left, right] = self.operands(value).map(|factor| self.low_dword(factor));
        Some(Source::pair(self.compute(Op::Mul, left, right), self.compute(high, left, right)))
    }

    /// The product plus `addend`, which must be zero unless the vector unit has a wide multiply-add to do it.
    fn multiply64(&mut self, factors: [Value; 2], addend: Source) -> Source {
        let known = factors.map(|factor| self.known(factor));
        let is_signed = known.iter().all(|it| it.fits_signed(32)) && !known.iter().all(|it| it.fits_unsigned(32));
        let [left, right] = [0, 1].map(|index| match is_signed || known[index].fits_unsigned(32) {
            true => Source::pair(self.low_dword(factors[index]), Source::ZERO),
            false => self.source(factors[index]),
        });
        let is_unsigned = !is_signed && left.high().is_zero() && right.high().is_zero();
        let is_scalar = [left, right, addend].iter().all(|&source| self.is_scalar(source));
        let lows = [left.low(), right.low()];
        if is_scalar && self.target.has_op(S_MUL_U64) && !is_unsigned && !is_signed {
            return self.scalar(S_MUL_U64, &[left, right]);
        }
        if self.target.has_op(V_MUL_U64) && !is_scalar && !is_unsigned && !is_signed {
            let product = self.vector(V_MUL_U64, &[left, right]);
            return if addend.is_zero() { product } else { self.add64(product, addend) };
        }
        let product = if self.target.has_op(V_MAD_U64_U32) && !(is_scalar && self.target.has_op(S_MUL_HI_U32)) {
            self.vector(self.wide_multiply_add(is_signed), &[lows[0], lows[1], addend])
        } else {
            let low = self.compute(Op::Mul, lows[0], lows[1]);
            Source::pair(low, self.compute(if is_signed { Op::SMulHigh } else { Op::UMulHigh }, lows[0], lows[1]))
        };
        if is_signed {
            return product;
        }
        let crossed = [(left.high(), lows[1]), (lows[0], right.high())].map(|(a, b)| self.compute(Op::Mul, a, b));
        let terms = [product.high(), crossed[0], crossed[1]];
        if !is_scalar && !crossed.iter().any(|term| term.is_zero()) && self.fits(V_ADD3_U32, &terms) {
            return Source::pair(product, self.vector(V_ADD3_U32, &terms));
        }
        let sum = self.compute(Op::Add, terms[0], terms[1]);
        Source::pair(product, self.compute(Op::Add, sum, terms[2]))
    }

    fn logic64(&mut self, op: Op, left: Source, right: Source) -> Option<Source> {
        let logic = Logic::of(op)?;
        let halves = [(left.low(), right.low()), (left.high(), right.high())];
        let needs_both = halves.iter().all(|&(left, right)| logic.shortcut(left, right).is_none());
        if needs_both && [left, right].iter().all(|&it| self.is_scalar(it) && self.is_whole_pair(it)) {
            return Some(self.scalar(logic.scalar_ops()[1], &[left, right]));
        }
        let [low, high] = halves.map(|(left, right)| self.compute(op, left, right));
        Some(Source::pair(low, high))
    }

    fn shift64(&mut self, op: Op, shifted: Value, amount: Value) -> Source {
        let unmasked = self.body.with_constant(amount, Op::And).filter(|&(_, mask)| mask & 63 == 63);
        let (source, amount) = (self.source(shifted), self.source(unmasked.map_or(amount, |(it, _)| it)).low());
        if let Some(beyond) = amount.bits().and_then(|amount| (amount as u32 & 63).checked_sub(32)) {
            let moved = self.compute_with(op, if op.is(Op::Shl) { source.low() } else { source.high() }, beyond);
            return match op {
                Op::Shl => Source::pair(Source::ZERO, moved),
                Op::LShr => Source::pair(moved, Source::ZERO),
                _ if beyond == 31 => Source::pair(moved, moved),
                _ => Source::pair(moved, self.compute_with(Op::AShr, source.high(), 31)),
            };
        }
        let [scalar, reversed, plain] = match op {
            Op::Shl => [S_LSHL_B64, V_LSHLREV_B64, V_LSHL_B64],
            Op::LShr => [S_LSHR_B64, V_LSHRREV_B64, V_LSHR_B64],
            _ => [S_ASHR_I64, V_ASHRREV_I64, V_ASHR_I64],
        };
        if self.is_scalar(source) && self.is_scalar(amount) {
            self.scalar(scalar, &[source, amount])
        } else if self.target.has_op(reversed) {
            self.vector(reversed, &[amount, source])
        } else {
            self.vector(plain, &[source, amount])
        }
    }
}
