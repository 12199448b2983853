//! Arithmetic on two lanes at once. Each lane of a source can come from either half, and be negated.

use super::Selector;
use super::source::{Part, Reading, Source};
use crate::machine::Bank;
use wavelift_ir::{Flags, Intrinsic, Op, Type, Value};
use wavelift_isa::{Feature, Operand, ValueType, op::*};

impl Selector<'_> {
    pub(super) fn packed(&mut self, value: Value) -> Option<Source> {
        let (op, element) = (self.body[value].op, self.body[value].ty.element());
        let (machine, clamps) = match (op, element) {
            (Op::FNeg | Op::FAbs, _) => return Some(self.change_packed_signs(value)),
            (Op::FAdd, Type::F16) => (V_PK_ADD_F16, false),
            (Op::FMul, Type::F16) => (V_PK_MUL_F16, false),
            (Op::Fma, Type::F16) => (V_PK_FMA_F16, false),
            (Op::MinNum, Type::F16) => (V_PK_MIN_F16, false),
            (Op::MaxNum | Op::Canonicalize, Type::F16) => (V_PK_MAX_F16, false),
            (Op::Minimum | Op::Maximum, _) if self.target.has_op(V_PK_MINIMUM3_F16) => {
                return self.only_three_way(value);
            }
            (Op::Minimum, Type::F16) => (V_PK_MINIMUM_F16, false),
            (Op::Maximum, Type::F16) => (V_PK_MAXIMUM_F16, false),
            (Op::FAdd, Type::BF16) => (V_PK_ADD_BF16, false),
            (Op::FMul, Type::BF16) => (V_PK_MUL_BF16, false),
            (Op::Fma, Type::BF16) => (V_PK_FMA_BF16, false),
            (Op::FAdd, Type::F32) => (V_PK_ADD_F32, false),
            (Op::FMul, Type::F32) => (V_PK_MUL_F32, false),
            (Op::Fma, Type::F32) => (V_PK_FMA_F32, false),
            (Op::Add | Op::UAddSat, Type::I16) => (V_PK_ADD_U16, op != Op::Add),
            (Op::Sub | Op::USubSat, Type::I16) => (V_PK_SUB_U16, op != Op::Sub),
            (Op::SAddSat, Type::I16) => (V_PK_ADD_I16, true),
            (Op::SSubSat, Type::I16) => (V_PK_SUB_I16, true),
            (Op::Mul, Type::I16) => (V_PK_MUL_LO_U16, false),
            (Op::Shl, Type::I16) => (V_PK_LSHLREV_B16, false),
            (Op::LShr, Type::I16) => (V_PK_LSHRREV_B16, false),
            (Op::AShr, Type::I16) => (V_PK_ASHRREV_I16, false),
            (Op::SMin, Type::I16) => (V_PK_MIN_I16, false),
            (Op::SMax, Type::I16) => (V_PK_MAX_I16, false),
            (Op::UMin, Type::I16) => (V_PK_MIN_U16, false),
            (Op::UMax, Type::I16) => (V_PK_MAX_U16, false),
            _ => return None,
        };
        let operands = self.body.operands(value);
        let mut sources = [Source::UNDEFINED; 3];
        for (source, &operand) in sources.iter_mut().zip(operands) {
            *source = self.packed_source(operand);
            if self.target.has(Feature::RepeatedPackedScalars) {
                *source = self.readable_in_both_lanes(*source, element);
            }
        }
        match op {
            Op::Shl | Op::LShr | Op::AShr => sources.swap(0, 1),
            Op::Canonicalize => sources[1] = sources[0],
            _ => {}
        }
        let sources = &sources[..operands.len().max(2)];
        Some(if clamps { self.clamped(machine, sources) } else { self.vector(machine, sources) })
    }

    /// Where both lanes of `float`s read the first dword of a scalar. The manual and LLVM disagree on which half of an
    /// inline constant has a `bfloat`, so none is used.
    fn readable_in_both_lanes(&mut self, source: Source, element: Type) -> Source {
        let is_inline = || matches!(self.constant_operand(source, ValueType::PackedBf16), Some(Operand::Inline(_)));
        match element {
            Type::BF16 if is_inline() && !source.is_zero() => self.in_bank(source, Bank::Scalar),
            Type::F32 if self.is_scalar(source) && !source.reading.contains(Reading::SECOND_FROM_LOW) => {
                self.in_bank(source, Bank::Vector)
            }
            // An undefined neighbour makes a pair without a move.
            Type::F32 if self.is_scalar(source) && source.register().is_some() => {
                self.in_bank(Source::pair(source, Source::UNDEFINED), Bank::Scalar).with(source.reading)
            }
            _ => source,
        }
    }

    fn change_packed_signs(&mut self, value: Value) -> Source {
        let [source] = self.sources(value);
        let signs = if source.dwords() == 1 { 0x8000_8000 } else { 0x8000_0000 };
        let (op, constant) = if self.body[value].op == Op::FNeg { (Op::Xor, signs) } else { (Op::And, !signs) };
        let low = self.compute_with(op, source.low(), constant);
        if source.dwords() == 1 { low } else { Source::pair(low, self.compute_with(op, source.high(), constant)) }
    }

    pub(super) fn packed_source(&mut self, value: Value) -> Source {
        let (value, both) = match self.body.operands_of(value, Op::FNeg) {
            Some([inner]) => (inner, Reading::NEGATE | Reading::NEGATE_HIGH),
            None => (value, Reading::empty()),
        };
        let recast = self.body.operands_of(value, Op::Bitcast).map(|[inner]| inner);
        let lanes = recast.filter(|&inner| self.body[inner].ty.element_bits() == self.body[value].ty.element_bits());
        let swizzled = self
            .body
            .operands_of(lanes.unwrap_or(value), Op::Build)
            .and_then(|lanes| self.swizzle(lanes, self.body[value].ty.is_float()));
        let mut source = swizzled.unwrap_or_else(|| self.splat_or_whole(value));
        source.reading ^= both;
        source
    }

    /// Two lanes that one operand can supply without being packed first.
    fn swizzle(&mut self, lanes: [Value; 2], is_float: bool) -> Option<Source> {
        let mut reading = Reading::empty();
        let [first, second] =
            [(lanes[0], Reading::NEGATE), (lanes[1], Reading::NEGATE_HIGH)].map(|(lane, negation)| {
                let negated = self.body.operands_of(lane, Op::FNeg).filter(|_| is_float).map(|[inner]| inner);
                reading.set(negation, negated.is_some());
                let lane = negated.unwrap_or(lane);
                if self.body[lane].ty.bits() == 32 { self.source(lane) } else { self.half_in_place(lane) }
            });
        if self.body[lanes[0]].ty.bits() == 32 {
            return Some(float_pair(first, second).with(reading));
        }
        let second = if second == Source::UNDEFINED { first } else { second };
        reading.set(Reading::HIGH, first.reading.contains(Reading::HIGH));
        reading.set(Reading::SECOND_FROM_LOW, !second.reading.contains(Reading::HIGH));
        (first.plain() == second.plain() && first.register().is_some()).then(|| first.plain().with(reading))
    }

    fn splat_or_whole(&mut self, value: Value) -> Source {
        let bits = self.body.operands_of(value, Op::Bitcast).filter(|&[bits]| self.body[bits].ty == Type::I32);
        if let Some((whole, [first_is_high, second_is_high])) = bits.and_then(|[bits]| self.rearranged_halves(bits)) {
            let mut source = self.source(whole);
            source.reading.set(Reading::HIGH, first_is_high);
            source.reading.set(Reading::SECOND_FROM_LOW, !second_is_high);
            return source;
        }
        let source = self.source(value);
        match *source.parts() {
            [_, _] => float_pair(source.low(), source.high()),
            [Part::Constant(bits)] if bits >> 16 == bits & 0xffff && self.body[value].ty.element() != Type::BF16 => {
                let is_float = self.body[value].ty.is_float();
                // An inline integer is extended with its sign, and an inline float with zeros.
                let lane = Source::constant(if is_float { bits & 0xffff } else { bits as i16 as u32 });
                let operand =
                    self.constant_operand(lane, if is_float { ValueType::PackedF16 } else { ValueType::PackedB16 });
                if matches!(operand, Some(Operand::Inline(_))) { lane.with(Reading::SECOND_FROM_LOW) } else { source }
            }
            _ => source,
        }
    }

    /// The dword and the halves of it that the two lanes of `bits` are, if it only rearranges one.
    fn rearranged_halves(&self, bits: Value) -> Option<(Value, [bool; 2])> {
        let half = |value: Value, is_high: bool| match (self.body[value].op, self.body.operands(value)) {
            (Op::LShr | Op::AShr, &[whole, amount]) if !is_high && self.constant(amount) == Some(16) => {
                Some((whole, true))
            }
            (Op::Shl, &[whole, amount]) if is_high && self.constant(amount) == Some(16) => Some((whole, false)),
            (Op::And, &[whole, mask]) if self.constant(mask) == Some(0xffff << (16 * u32::from(is_high))) => {
                Some((whole, is_high))
            }
            _ => None,
        };
        let [(first, first_is_high), (second, second_is_high)] = match (self.body[bits].op, self.body.operands(bits)) {
            (Op::FunnelShr, &[high, low, amount]) if self.constant(amount) == Some(16) => [(low, true), (high, false)],
            (Op::Intrinsic(Intrinsic::Perm), &[high, low, selector]) => {
                let pick =
                    |bytes: u64| [0x0100, 0x0302, 0x0504, 0x0706].iter().position(|&known| known == bytes & 0xffff);
                let selector = self.constant(selector)?;
                [pick(selector)?, pick(selector >> 16)?].map(|index| ([low, high][index / 2], index % 2 == 1))
            }
            (Op::Or, &[left, right]) if self.body[bits].flags.contains(Flags::DISJOINT) => {
                let lanes = |low: Value, high| {
                    Some([half(low, false).filter(|_| self.known(low).fits_unsigned(16))?, half(high, true)?])
                };
                lanes(left, right).or_else(|| lanes(right, left))?
            }
            _ => return None,
        };
        (first == second).then_some((first, [first_is_high, second_is_high]))
    }
}

/// A pair of `float`s. Equal lanes need only one register, and may be a constant.
fn float_pair(first: Source, second: Source) -> Source {
    if first == second || second == Source::UNDEFINED {
        let unread = if first.register().is_some() { first } else { Source::UNDEFINED };
        Source::pair(first, unread).with(Reading::SECOND_FROM_LOW)
    } else {
        Source::pair(first, second)
    }
}
