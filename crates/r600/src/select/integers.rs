//! Rules for integers and booleans.

use smallvec::smallvec;
use wavelift_ir::{Flags, IntPredicate, Op, Type, Value};
use wavelift_isa::r600::AluOp;

use super::{Dwords, Selector};
use crate::machine::Input;

impl Selector<'_> {
    pub(super) fn integer_operation(&mut self, value: Value) -> Input {
        let (inst, operands) = (&self.body[value], self.body.operands(value));
        if inst.ty.bits() > 32 || operands.is_empty() {
            return self.unexpected(value);
        }
        if let Some(fused) = self.fused(value) {
            return fused;
        }
        let (first, last) = (self.get(operands[0]), self.get(operands[operands.len() - 1]));
        let op = match inst.op {
            Op::Add => AluOp::AddInt,
            Op::Sub => AluOp::SubInt,
            Op::Mul => self.short_product(operands).map_or(AluOp::MulLowInt, |[product, _]| product),
            Op::UMulHigh => AluOp::MulHighUint,
            Op::SMulHigh => AluOp::MulHighInt,
            Op::And => AluOp::And,
            Op::Or => AluOp::Or,
            Op::Xor => AluOp::Xor,
            Op::SMin => AluOp::MinInt,
            Op::SMax => AluOp::MaxInt,
            Op::UMin => AluOp::MinUint,
            Op::UMax => AluOp::MaxUint,
            Op::Shl => return self.shift(AluOp::Shl, first, last),
            Op::LShr => return self.shift(AluOp::LShr, first, last),
            Op::AShr => return self.shift(AluOp::AShr, first, last),
            Op::SignExtendLow(width) => return self.field_of(operands[0], width.into(), true),
            Op::CountOnes => return self.alu(AluOp::CountOnes, [first]),
            Op::BitReverse => return self.alu(AluOp::BitReverse, [first]),
            Op::CountLeadingZeros | Op::CountTrailingZeros => {
                let count = self
                    .alu(if inst.op == Op::CountLeadingZeros { AluOp::FirstHigh } else { AluOp::FirstLow }, [first]);
                return if inst.flags.contains(Flags::NONZERO) { count } else { self.with(AluOp::MinUint, count, 32) };
            }
            Op::Abs => {
                let negated = self.binary(AluOp::SubInt, Input::ZERO, first);
                return self.binary(AluOp::MaxInt, first, negated);
            }
            Op::FunnelShr => {
                let low = self.get(operands[1]);
                return self.funnel(first, low, last);
            }
            Op::ByteSwap => {
                let [even, odd] = [24, 8].map(|amount| self.funnel(first, first, Input::Constant(amount)));
                return self.blend(Input::Constant(0x00ff_00ff), even, odd);
            }
            _ => return self.unexpected(value),
        };
        self.binary(op, first, last)
    }

    /// The multiplication and the multiply-add of 24 bits, which need no slot of their own, if the factors allow them.
    fn short_product(&self, factors: &[Value]) -> Option<[AluOp; 2]> {
        let known = || factors.iter().map(|&factor| self.known.get(self.body, factor));
        let unsigned = known().all(|it| it.fits_unsigned(24)).then_some([AluOp::MulUint24, AluOp::MulAddUint24]);
        unsigned
            .or_else(|| known().all(|it| it.fits_signed(24)).then_some([AluOp::MulInt24, AluOp::MulAddInt24]))
            .filter(|ops| self.has(ops[0]))
    }

    fn field_of(&mut self, bits: Value, width: u32, is_signed: bool) -> Input {
        let shifted = self.body.with_constant(bits, Op::LShr).or_else(|| self.body.with_constant(bits, Op::AShr));
        let (whole, offset) = shifted.filter(|&(_, offset)| offset + u128::from(width) <= 32).unwrap_or((bits, 0));
        let whole = self.get(whole);
        self.field(whole, Input::Constant(offset as u32), width, is_signed)
    }

    /// One instruction of three sources for this one and its operands.
    fn fused(&mut self, value: Value) -> Option<Input> {
        let (body, op) = (self.body, self.body[value].op);
        let operands = |value, op| {
            body.operands_of(value, op).into_iter().flat_map(|[left, right]| [[left, right], [right, left]])
        };
        let (op, sources) = match op {
            Op::And => {
                let (bits, mask) = body
                    .with_constant(value, Op::And)
                    .filter(|&(_, mask)| body[value].ty == Type::I32 && (mask + 1).is_power_of_two())?;
                return (1..32).contains(&mask.count_ones()).then(|| self.field_of(bits, mask.count_ones(), false));
            }
            Op::Add => operands(value, op).find_map(|[product, addend]| {
                let [left, right] = body.operands_of(product, Op::Mul)?;
                Some((self.short_product(&[left, right])?[1], [left, right, addend]))
            })?,
            Op::Or => operands(value, op).find_map(|[masked, rest]| {
                let is_outside = |mask: Value| match body.constant_bits(mask) {
                    Some(mask) if self.known.get(body, rest).zeros & mask as u64 == mask as u64 => Some(
                        body.with_constant(rest, Op::And)
                            .filter(|&(_, other)| other ^ mask == u32::MAX.into())
                            .map_or(rest, |(bits, _)| bits),
                    ),
                    _ => operands(rest, Op::And)
                        .find(|&[inverse, _]| body.with_constant(inverse, Op::Xor) == Some((mask, u32::MAX.into())))
                        .map(|[_, bits]| bits),
                };
                operands(masked, Op::And)
                    .find_map(|[inside, mask]| Some((AluOp::Blend, [mask, inside, is_outside(mask)?])))
            })?,
            Op::Xor => operands(value, op).find_map(|[masked, outside]| {
                let inside = |difference| operands(difference, Op::Xor).find(|&[_, other]| other == outside);
                operands(masked, Op::And)
                    .find_map(|[difference, mask]| Some((AluOp::Blend, [mask, inside(difference)?[0], outside])))
            })?,
            _ => return None,
        };
        (self.has(op) && body[value].ty == Type::I32).then(|| {
            let sources = sources.map(|source| self.get(source));
            self.alu(op, sources)
        })
    }

    pub(super) fn resize(&mut self, op: Op, ty: Type, narrow: Value) -> Dwords {
        let bits = self.get(narrow);
        let low = match op {
            Op::ZExt if self.body[narrow].ty == Type::I1 => {
                self.carry(narrow).unwrap_or_else(|| self.with(AluOp::And, bits, 1))
            }
            Op::Trunc if ty == Type::I1 => self.field(bits, Input::ZERO, 1, true),
            _ => bits,
        };
        if op == Op::SExt && ty == Type::I64 { smallvec![low, self.with(AluOp::AShr, low, 31)] } else { smallvec![low] }
    }

    /// An unsigned comparison as one or zero.
    fn carry(&mut self, condition: Value) -> Option<Input> {
        let body = self.body;
        let swapped =
            || body.operands_of(condition, Op::ICmp(IntPredicate::UGt)).map(|[greater, less]| [less, greater]);
        let [less, greater] = body
            .operands_of(condition, Op::ICmp(IntPredicate::ULt))
            .or_else(swapped)
            .filter(|_| self.has(AluOp::Carry))?;
        let terms = body.operands_of(less, Op::Add).filter(|terms: &[Value; 2]| terms.contains(&greater));
        let sources = terms.unwrap_or([less, greater]).map(|source| self.get(source));
        Some(self.alu(if terms.is_some() { AluOp::Carry } else { AluOp::Borrow }, sources))
    }
}
