//! Rules that make one instruction of two or three operations on `i32`.
//!
//! A rule applies when the inner operation has no other use, and the instruction can read its sources as they are.

use super::Selector;
use super::boolean::Logic;
use super::recent::Derivation;
use super::source::Source;
use wavelift_ir::{Intrinsic, Op, Type, Value};
use wavelift_isa::{Feature, Op as Machine, Operand, Reg, ValueType, op::*};

/// `outer(inner(a, b), c)` is the instruction on `a, b, c`.
fn three_operand_rules(outer: Op) -> &'static [(Op, Machine)] {
    match outer {
        Op::Add => &[
            (Op::Intrinsic(Intrinsic::MulU24), V_MAD_U32_U24),
            (Op::Intrinsic(Intrinsic::MulI24), V_MAD_I32_I24),
            (Op::Shl, V_LSHL_ADD_U32),
            (Op::Add, V_ADD3_U32),
            (Op::Xor, V_XAD_U32),
        ],
        Op::Shl => &[(Op::Add, V_ADD_LSHL_U32)],
        Op::Or => &[(Op::Shl, V_LSHL_OR_B32), (Op::And, V_AND_OR_B32), (Op::Or, V_OR3_B32)],
        Op::Xor => &[(Op::Xor, V_XOR3_B32)],
        Op::SMin => &[(Op::SMin, V_MIN3_I32), (Op::SMax, V_MAXMIN_I32)],
        Op::SMax => &[(Op::SMax, V_MAX3_I32), (Op::SMin, V_MINMAX_I32)],
        Op::UMin => &[(Op::UMin, V_MIN3_U32), (Op::UMax, V_MAXMIN_U32)],
        Op::UMax => &[(Op::UMax, V_MAX3_U32), (Op::UMin, V_MINMAX_U32)],
        _ => &[],
    }
}

impl Selector<'_> {
    /// Whether `user` has a rule for an operand like `value`.
    #[inline]
    pub(super) fn may_fold_integer(&self, value: Value, user: Value) -> bool {
        use Op::*;
        let (inner, outer) = (self.body[value].op, self.body[user].op);
        match (outer, inner) {
            (Store(access), LShr) => access.narrow_bytes != 0 && self.field_of(value).is_some(),
            (ICmp(_) | UiToFp | SiToFp, _) => self.is_selectable_field(value),
            _ if self.body[user].ty != Type::I32 => false,
            (Add, Mul | CountOnes) | (Add | Sub, ZExt | SExt) | (Sub, Xor) | (Or | Xor, And) => true,
            (And | SignExtendLow(_), LShr | AShr) | (LShr | AShr, Shl) => true,
            (And | Or | Xor, And | Or | Xor) if self.target.has_op(V_BITOP3_B32) => true,
            (And | Or | Xor, Xor) if self.inverted(value).is_some() => true,
            (Intrinsic(self::Intrinsic::Perm), _) => self.short_op(value).is_some(),
            (Select | Build | Bitcast, _) => false,
            _ => {
                three_operand_rules(outer).iter().any(|&(wanted, op)| wanted.is(inner) && self.target.has_op(op))
                    || self.is_selectable_field(value)
            }
        }
    }

    /// Whether a rule for `value` could take in an operand, and not just pick a cheaper instruction for it alone.
    pub(super) fn is_worth_folding_first(&self, value: Value) -> bool {
        !matches!(self.body[value].op, Op::Mul | Op::Intrinsic(_) | Op::Select | Op::ZExt | Op::SExt)
            && self.has_postponed_operand(value)
            && !self.is_selectable_field(value)
    }

    pub(super) fn fold_integer(&mut self, value: Value) -> Option<Source> {
        let op = self.body[value].op;
        if let Some(field) = self.field_extraction(value) {
            return Some(field);
        }
        let &[left, right] = self.body.operands(value) else { return None };
        if op.is(Op::Mul) {
            return self.narrow_product(left, right).or_else(|| self.low_half_of_wide_product(value));
        }
        if matches!(op, Op::Shl | Op::LShr | Op::AShr)
            && let Some((amount, mask)) = self.body.with_constant(right, Op::And)
            && mask & 31 == 31
        {
            let [shifted, amount] = self.sources_of([left, amount]);
            return self.binary(op, shifted, amount);
        }
        if op.is(Op::Sub) {
            let folded = self.with_carry(op, right, left).or_else(|| self.distance(value, Source::ZERO));
            return folded.or_else(|| self.negated_by_sign(left, right));
        }
        let commutes = op.is_commutative();
        // An operand that has not been emitted has nothing to lose.
        let (first, second) = if commutes && self.is_postponed(right) && !self.is_postponed(left) {
            (right, left)
        } else {
            (left, right)
        };
        let is_single = [self.usage.has_one_local_use(first), commutes && self.usage.has_one_local_use(second)];
        if is_single == [false; 2] {
            return None;
        }
        let mut orders =
            [(first, second), (second, first)].into_iter().zip(is_single).filter_map(|(it, is)| is.then_some(it));
        if !(self.uniformity.is_divergent(value) || self.is_per_lane(left) || self.is_per_lane(right)) {
            return orders.find_map(|(inner, other)| self.fold_scalar(op, inner, other));
        }
        self.by_truth_table(value).or_else(|| orders.find_map(|(inner, other)| self.fold_vector(op, inner, other)))
    }

    /// `and (lshr x, a), mask`, `ashr (shl x, a), b` and their kin.
    fn field_extraction(&mut self, value: Value) -> Option<Source> {
        let shifted = |inner: Value, ops: &[Op]| {
            ops.iter().find_map(|&op| self.body.with_constant(inner, op)).map(|(whole, by)| (whole, by as u32 & 31))
        };
        let inner = *self.body.operands(value).first()?;
        let constant = || self.body.operands(value).get(1).and_then(|&operand| self.constant(operand));
        let (whole, offset, width, signed) = match self.body[value].op {
            Op::And => {
                let mask = constant().filter(|mask| (mask + 1).is_power_of_two() && *mask != 0)?;
                let (whole, offset) = shifted(inner, &[Op::LShr, Op::AShr])?;
                (whole, offset, mask.trailing_ones(), false)
            }
            Op::SignExtendLow(width) => {
                let (whole, offset) = shifted(inner, &[Op::LShr, Op::AShr])?;
                (whole, offset, width.into(), true)
            }
            op @ (Op::LShr | Op::AShr) => {
                let (down, (whole, up)) = (constant()? as u32 & 31, shifted(inner, &[Op::Shl])?);
                (whole, down.checked_sub(up)?, 32 - down, op.is(Op::AShr))
            }
            _ => return None,
        };
        (offset + width <= 32).then(|| {
            let whole = self.source(whole);
            self.bit_field(whole, offset, width, signed)
        })
    }

    /// Whether both values fit the fast multiplier: unsigned, or else signed.
    pub(super) fn fit_24_bits(&self, operands: [Value; 2]) -> Option<usize> {
        let known = operands.map(|operand| self.known(operand));
        let fit = [known.iter().all(|it| it.fits_unsigned(24)), known.iter().all(|it| it.fits_signed(24))];
        fit.iter().position(|&fits| fits)
    }

    fn narrow_product(&mut self, left: Value, right: Value) -> Option<Source> {
        if !self.is_per_lane(left) && !self.is_per_lane(right) {
            return None;
        }
        if let Some(product) = self.product_of_halves([left, right], None) {
            return Some(product);
        }
        let sources = self.sources_of([left, right]);
        if let Some(index) = self.fit_24_bits([left, right]) {
            return Some(self.vector([V_MUL_U32_U24, V_MUL_I32_I24][index], &sources));
        }
        // The full multiplier is four times slower than a shift and an addition in one.
        let power = self.constant(right)?.checked_sub(1).filter(|power| power.is_power_of_two())?;
        let sources = [sources[0], Source::constant(power.ilog2()), sources[0]];
        self.target.has_op(V_LSHL_ADD_U32).then(|| self.vector(V_LSHL_ADD_U32, &sources))
    }

    pub(super) fn inverted(&self, value: Value) -> Option<Value> {
        self.body.with_constant(value, Op::Xor).filter(|&(_, mask)| mask == u32::MAX.into()).map(|(inner, _)| inner)
    }

    fn fold_scalar(&mut self, outer: Op, inner: Value, other: Value) -> Option<Source> {
        let is_not = outer.is(Op::Xor) && self.constant(other) == Some(u32::MAX.into());
        let (op, operands) = match (outer, self.body[inner].op) {
            (Op::And, Op::Xor) => (Logic::AndNot.scalar_ops()[0], [other, self.inverted(inner)?]),
            (Op::Or, Op::Xor) => (Logic::OrNot.scalar_ops()[0], [other, self.inverted(inner)?]),
            (Op::Xor, Op::Xor) if is_not => (S_XNOR_B32, self.operands(inner)),
            (Op::Xor, Op::And) if is_not => (S_NAND_B32, self.operands(inner)),
            (Op::Xor, Op::Or) if is_not => (S_NOR_B32, self.operands(inner)),
            (Op::Xor, Op::Xor) => (S_XNOR_B32, [other, self.inverted(inner)?]),
            (Op::Add, Op::Shl) => {
                let (shifted, amount) = self.body.with_constant(inner, Op::Shl)?;
                let ops = [S_LSHL1_ADD_U32, S_LSHL2_ADD_U32, S_LSHL3_ADD_U32, S_LSHL4_ADD_U32];
                (*ops.get((amount as usize).checked_sub(1)?)?, [shifted, other])
            }
            (Op::Add, Op::ZExt) => return self.with_carry(outer, inner, other),
            _ => return None,
        };
        let sources = self.sources_of(operands);
        (self.target.has_op(op) && sources.iter().all(|&it| self.is_scalar(it))).then(|| self.scalar(op, &sources))
    }

    fn fold_vector(&mut self, outer: Op, inner: Value, other: Value) -> Option<Source> {
        let inner_op = self.body[inner].op;
        let special = match (outer, inner_op) {
            (Op::Add, Op::ZExt | Op::SExt) => return self.with_carry(outer, inner, other),
            (Op::Add, Op::Mul) => return self.multiply_add(inner, other),
            (Op::Add, Op::Sub) => {
                let addend = self.source(other);
                return self.distance(inner, addend);
            }
            (Op::Add, Op::CountOnes) => return self.try_vector(V_BCNT_U32_B32, [self.body.operands(inner)[0], other]),
            (Op::And, Op::LShr | Op::AShr) => return self.field_at_any_offset(inner, other),
            (Op::Or | Op::Xor | Op::Add, Op::And) => self.bit_select(outer, inner, other),
            (Op::And | Op::Or | Op::Xor, Op::Xor) => self.with_inverted(outer, inner, other),
            (Op::SMin, Op::SMax) | (Op::SMax, Op::SMin) => self.median(V_MED3_I32, outer, inner, other),
            (Op::UMin, Op::UMax) | (Op::UMax, Op::UMin) => self.median(V_MED3_U32, outer, inner, other),
            _ => None,
        };
        special.or_else(|| {
            let &(_, op) = three_operand_rules(outer).iter().find(|(wanted, _)| wanted.is(inner_op))?;
            let [first, second] = self.operands(inner);
            let has_folded = self.is_defined(inner) && self.has_postponed_operand(inner);
            (self.target.has_op(op) && !has_folded).then(|| self.try_vector(op, [first, second, other]))?
        })
    }

    fn try_vector<const N: usize>(&mut self, op: Machine, operands: [Value; N]) -> Option<Source> {
        self.fitting_sources(op, operands).map(|sources| self.vector(op, &sources))
    }

    /// The sources, if `op` can read them as they are.
    pub(super) fn fitting_sources<const N: usize>(&mut self, op: Machine, operands: [Value; N]) -> Option<[Source; N]> {
        let sources = self.sources_of(operands);
        if self.fits(op, &sources) {
            return Some(sources);
        }
        // A constant that many instructions share is worth a scalar register.
        let mut hoped = sources;
        hoped[(0..N).find(|&at| self.is_shared_literal(operands[at], sources[at]))?] =
            Source::physical(Reg::sgpr(0), 1);
        self.fits(op, &hoped).then_some(sources)
    }

    /// `(x >> offset) & mask`, with an offset that is not constant.
    fn field_at_any_offset(&mut self, shifted: Value, mask: Value) -> Option<Source> {
        let width = self.constant(mask).filter(|&mask| (mask + 1).is_power_of_two())?.count_ones();
        let [whole, offset] = self.operands(shifted);
        let shifts_in_zeros = self.body[shifted].op.is(Op::LShr);
        if width == 32 || !shifts_in_zeros && self.known(offset).unsigned_max() + u128::from(width) > 32 {
            return None;
        }
        let [whole, offset] = self.sources_of([whole, offset]);
        let sources = [whole, offset, Source::constant(width)];
        self.fits(V_BFE_U32, &sources).then(|| self.vector(V_BFE_U32, &sources))
    }

    /// `(x ^ sign) - sign`, where several values share a uniform sign and so its negation.
    fn negated_by_sign(&mut self, flipped: Value, sign: Value) -> Option<Source> {
        let value = match self.foldable(flipped, Op::Xor)? {
            [value, other] | [other, value] if other == sign => value,
            _ => return None,
        };
        let is_shared = self.usage.has_many_uses(sign) && self.target.has_op(V_XAD_U32);
        if !is_shared || self.is_per_lane(sign) || !self.is_per_lane(value) {
            return None;
        }
        let [value, sign] = self.sources_of([value, sign]);
        let negated = self.derived(sign, Derivation::Negation, |it| it.compute(Op::Sub, Source::ZERO, sign));
        Some(self.vector(V_XAD_U32, &[value, sign, negated]))
    }

    fn is_shared_literal(&self, value: Value, source: Source) -> bool {
        matches!(self.constant_operand(source, ValueType::B32), Some(Operand::Literal(_)))
            && self.usage.has_many_uses(value)
    }

    fn multiply_add(&mut self, product: Value, addend: Value) -> Option<Source> {
        let factors @ [left, right] = self.operands(product);
        if let Some(sum) = self.product_of_halves(factors, Some(addend)) {
            return Some(sum);
        }
        if let Some(index) = self.fit_24_bits(factors) {
            return self.try_vector([V_MAD_U32_U24, V_MAD_I32_I24][index], [left, right, addend]);
        }
        if self.target.has_op(V_MAD_U32) {
            return self.is_per_lane(product).then(|| self.try_vector(V_MAD_U32, [left, right, addend]))?;
        }
        // From GFX9 on the wide multiply-add is as fast as the multiplication alone.
        let [left, right, addend] = self.sources_of([left, right, addend]);
        let addend = match addend.bits() {
            Some(bits) => Source::wide_constant(i64::from(bits as i32) as u64, 2),
            None => Source::pair(addend, Source::UNDEFINED),
        };
        let is_worthwhile = self.target.has(Feature::FastWideMultiplyAdd)
            && self.is_per_lane(product)
            && (!self.is_scalar(addend) || self.fits(V_MAD_U64_U32, &[left, right, addend]))
            && self.fits(V_MAD_U64_U32, &[left, right]);
        is_worthwhile.then(|| self.vector(V_MAD_U64_U32, &[left, right, addend]).low())
    }

    /// `max(a, b) - min(a, b) + addend`
    fn distance(&mut self, difference: Value, addend: Source) -> Option<Source> {
        let [greater, lesser] = self.operands(difference);
        let ends: [Value; 2] = self.body.operands_of(greater, Op::UMax)?;
        self.body.operands_of(lesser, Op::UMin).filter(|&others| others == ends || others == [ends[1], ends[0]])?;
        let [first, second] = self.sources_of(ends);
        (!self.is_scalar(first) || !self.is_scalar(second)).then(|| self.vector(V_SAD_U32, &[first, second, addend]))
    }

    /// Adds or subtracts an extended boolean as a carry.
    fn with_carry(&mut self, outer: Op, extended: Value, other: Value) -> Option<Source> {
        let extension = self.body[extended].op;
        let [condition] = self.foldable(extended, extension).filter(|_| matches!(extension, Op::ZExt | Op::SExt))?;
        if self.body[condition].ty != Type::I1 {
            return None;
        }
        let adds = (outer.is(Op::Add)) == (extension == Op::ZExt);
        let inner = self.foldable::<2>(other, if adds { Op::Add } else { Op::Sub });
        let terms = match inner {
            Some(terms) => self.sources_of(terms),
            None => [self.source(other), Source::ZERO],
        };
        if !self.uniformity.is_divergent(condition) {
            if !terms.iter().all(|&term| self.is_scalar(term)) {
                return None;
            }
            // An inverted SCC leaves the comparison for the plain rule's select to use.
            return (!self.set_scc(condition)).then(|| self.scalar(if adds { S_ADDC_U32 } else { S_SUBB_U32 }, &terms));
        }
        let mask = self.source(condition);
        Some(self.vector(if adds { V_ADD_CO_CI_U32 } else { V_SUB_CO_CI_U32 }, &[terms[0], terms[1], mask]))
    }

    /// `(m & a) | (~m & b)` and `((a ^ b) & m) ^ b`.
    fn bit_select(&mut self, outer: Op, masked: Value, other: Value) -> Option<Source> {
        let both_ways = |[first, second]: [Value; 2]| [(first, second), (second, first)];
        let operands = both_ways(self.operands(masked)).into_iter().find_map(|(mask, taken)| {
            if let Some(differing) = self.foldable(taken, Op::Xor).filter(|_| outer.is(Op::Xor))
                && let Some((taken, _)) = both_ways(differing).into_iter().find(|&(_, kept)| kept == other)
            {
                return Some([mask, taken, other]);
            }
            let complements = |inverse: Value| match (self.constant(mask), self.constant(inverse)) {
                (Some(mask), Some(inverse)) => mask ^ inverse == u32::MAX.into(),
                _ => self.inverted(inverse) == Some(mask),
            };
            let rest = both_ways(self.foldable(other, Op::And)?);
            rest.into_iter().find(|&(inverse, _)| complements(inverse)).map(|(_, kept)| [mask, taken, kept])
        })?;
        let sources = self.sources_of(operands);
        Some(self.vector(V_BFI_B32, &sources))
    }

    /// Logic with an inverted operand or result.
    fn with_inverted(&mut self, outer: Op, inner: Value, other: Value) -> Option<Source> {
        if outer.is(Op::Xor) && self.constant(other) == Some(u32::MAX.into()) {
            return self.try_vector(V_XNOR_B32, self.operands::<2>(inner));
        }
        let [inverted, other] = self.sources_of([self.inverted(inner)?, other]);
        let (op, sources) = match outer {
            Op::And => (V_BFI_B32, &[inverted, Source::ZERO, other][..]),
            Op::Or => (V_BFI_B32, &[inverted, other, Source::constant(u32::MAX)][..]),
            _ => (V_XNOR_B32, &[inverted, other][..]),
        };
        self.fits(op, sources).then(|| self.vector(op, sources))
    }

    /// Limits a value to a range between two constants.
    fn median(&mut self, op: Machine, outer: Op, inner: Value, other: Value) -> Option<Source> {
        let [limited, inner_bound] = self.operands(inner);
        let widen = |bits: u64| if op == V_MED3_I32 { i64::from(bits as i32) } else { bits as i64 };
        let bounds = [widen(self.constant(inner_bound)?), widen(self.constant(other)?)];
        let is_ordered =
            if matches!(outer, Op::SMin | Op::UMin) { bounds[0] <= bounds[1] } else { bounds[1] <= bounds[0] };
        let sources = self.sources_of([limited, inner_bound, other]);
        // A bound that has to be moved is moved once for all that share it.
        is_ordered.then(|| self.vector(op, &sources))
    }
}
