//! Multiply-adds of `float`s: fused or not, with `half` operands read as they are, and with a constant in the encoding.

use super::Selector;
use super::emit::Draft;
use super::source::{Reading, Source};
use crate::machine::Bank;
use wavelift_ir::{Op, Value};
use wavelift_isa::{Feature, Op as Machine, Operand, ValueType, op::*};

impl Selector<'_> {
    /// A product and a sum, each rounded, which is what the old multiply-add gives where denormals are flushed.
    pub(super) fn unfused_multiply_add(&mut self, value: Value) -> Option<Source> {
        let flushes = self.function.attributes.float_mode.f32_denormals.flushes();
        if !flushes || !self.target.has_op(V_MAD_F32) {
            return None;
        }
        let ([left, right], subtracts) = (self.operands(value), self.body[value].op.is(Op::FSub));
        let (factors, addend, negated) = match (self.foldable::<2>(left, Op::FMul), self.foldable(right, Op::FMul)) {
            (Some(factors), _) => (factors, right, 2),
            (_, Some(factors)) => (factors, left, 0),
            _ => return None,
        };
        let operands = [factors[0], factors[1], addend];
        let mixed = self.mixed_sources(operands).filter(|_| self.target.has(Feature::MadMix));
        let mut sources = mixed.unwrap_or_else(|| self.float_sources_of(operands));
        if subtracts {
            sources[negated] = sources[negated].negated();
        }
        if mixed.is_some() {
            return Some(self.float_result(value, V_MAD_MIX_F32, &sources));
        }
        let with_literal = self.with_literal(value, sources, [V_MADAK_F32, V_MADMK_F32]);
        Some(with_literal.unwrap_or_else(|| self.float_result(value, V_MAD_F32, &sources)))
    }

    pub(super) fn fused_multiply_add(&mut self, value: Value) -> Option<Source> {
        if let Some(sources) = self.mixed_sources(self.operands(value)).filter(|_| self.target.has(Feature::FmaMix)) {
            return Some(self.float_result(value, V_FMA_MIX_F32, &sources));
        }
        let sources = self.float_sources(value);
        let with_literal = self.with_literal(value, sources, [V_FMAAK_F32, V_FMAMK_F32]);
        Some(with_literal.unwrap_or_else(|| self.float_result(value, V_FMA_F32, &sources)))
    }

    /// Sources that read `half` operands as they are, in place of their extensions, if there are any such.
    fn mixed_sources(&mut self, operands: [Value; 3]) -> Option<[Source; 3]> {
        let narrow = operands.map(|operand| {
            let (widened, outer) = self.peel_signs(operand);
            self.body.operands_of(widened, Op::FpExt).map(|[half]| (half, outer))
        });
        if narrow.iter().all(Option::is_none) {
            return None;
        }
        let mut sources = self.float_sources_of(operands);
        for (source, (half, outer)) in sources.iter_mut().zip(narrow).filter_map(|(source, it)| Some((source, it?))) {
            let (half, inner) = self.peel_signs(half);
            let signs = if outer.contains(Reading::ABSOLUTE) { outer } else { inner ^ outer };
            let lane = self.half_in_place(half);
            if lane.bits().is_none() {
                *source = lane.with(signs | Reading::NARROW);
            }
        }
        Some(sources)
    }

    /// The two short forms that carry a constant addend or factor, where the long form has no room for it.
    fn with_literal(&mut self, value: Value, sources: [Source; 3], ops: [Machine; 2]) -> Option<Source> {
        let is_plain = || sources.iter().all(|source| source.reading.is_empty()) && self.clamp_of(value).is_none();
        if self.target.has(Feature::Vop3Literal) || !self.target.has_op(ops[0]) || !is_plain() {
            return None;
        }
        let literal =
            |source| self.constant_operand(source, ValueType::F32).filter(|it| matches!(it, Operand::Literal(_)));
        let (op, slot, literal) = match sources.map(literal) {
            [None, None, Some(addend)] => (ops[0], 2, addend),
            [None, Some(factor), None] => (ops[1], 1, factor),
            _ => return None,
        };
        let others = (0..3).filter(|&other| other != slot);
        if others.clone().any(|other| self.is_scalar(sources[other])) {
            return None;
        }
        let mut draft = Draft::new(op);
        draft.inst.src[slot] = literal;
        for other in others {
            draft.read_slot(other, &[self.register(sources[other].part(), Bank::Vector)]);
        }
        Some(self.emit_result(draft, Bank::Vector, 1))
    }
}
