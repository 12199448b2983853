//! Changes of width, and conversions between integers and floats.

use super::Selector;
use super::float::Operation;
use super::source::Source;
use crate::machine::Bank;
use wavelift_ir::{Op, Type, Value};
use wavelift_isa::{Feature, Op as Machine, SdwaSelect, op::*};

impl Selector<'_> {
    pub(super) fn resize(&mut self, value: Value) -> Option<Source> {
        let (op, [operand]) = (self.body[value].op, self.operands(value));
        let low = match (op, self.body[operand].ty) {
            (Op::Trunc, _) => return (self.body[value].ty == Type::I32).then(|| self.source(operand).low()),
            (Op::SExt, Type::I1) => self.choose(operand, Source::constant(u32::MAX), Source::ZERO),
            (_, Type::I1) => self.choose(operand, Source::constant(1), Source::ZERO),
            _ => self.source(operand),
        };
        let high = match op {
            _ if self.body[value].ty == Type::I32 => return Some(low),
            Op::SExt => self.compute_with(Op::AShr, low, 31),
            Op::AnyExt => Source::UNDEFINED,
            _ => Source::ZERO,
        };
        Some(Source::pair(low, high))
    }

    pub(super) fn convert(&mut self, value: Value) -> Option<Source> {
        let (op, [operand]) = (self.body[value].op, self.operands(value));
        let (from, to) = (self.body[operand].ty, self.body[value].ty);
        let (vector, scalar) = match (op, from, to) {
            (Op::FpExt, Type::F16, Type::F32) => (V_CVT_F32_F16, Some(S_CVT_F32_F16)),
            (Op::FpExt, Type::F32, Type::F64) => (V_CVT_F64_F32, None),
            (Op::FpTrunc, Type::F32, Type::F16) => (V_CVT_F16_F32, Some(S_CVT_F16_F32)),
            (Op::FpTrunc, Type::F64, Type::F32) => (V_CVT_F32_F64, None),
            (Op::UiToFp, Type::I32, Type::F32) => (V_CVT_F32_U32, Some(S_CVT_F32_U32)),
            (Op::SiToFp, Type::I32, Type::F32) => (V_CVT_F32_I32, Some(S_CVT_F32_I32)),
            (Op::UiToFp, Type::I32, Type::F64) => (V_CVT_F64_U32, None),
            (Op::SiToFp, Type::I32, Type::F64) => (V_CVT_F64_I32, None),
            (Op::FpToUi | Op::FpToUiSat, Type::F32, Type::I32) => (V_CVT_U32_F32, Some(S_CVT_U32_F32)),
            (Op::FpToSi | Op::FpToSiSat, Type::F32, Type::I32) => (V_CVT_I32_F32, Some(S_CVT_I32_F32)),
            (Op::FpToUi | Op::FpToUiSat, Type::F64, Type::I32) => (V_CVT_U32_F64, None),
            (Op::FpToSi | Op::FpToSiSat, Type::F64, Type::I32) => (V_CVT_I32_F64, None),
            _ => return None,
        };
        if let Some(scalar) = scalar.filter(|_| self.target.has(Feature::SaluFloat) && !self.is_per_lane(operand)) {
            let source = self.source(operand);
            return Some(self.scalar(scalar, &[source]));
        }
        if let Some((whole, byte)) = self.byte_of(operand).filter(|_| from.is_int() && to == Type::F32) {
            let (ops, whole) =
                ([V_CVT_F32_UBYTE0, V_CVT_F32_UBYTE1, V_CVT_F32_UBYTE2, V_CVT_F32_UBYTE3], self.source(whole));
            return Some(self.vector(ops[byte], &[whole]));
        }
        if let Some(result) =
            from.is_int().then(|| self.with_fields_selected(vector, &[operand], SdwaSelect::Dword)).flatten()
        {
            return Some(result);
        }
        if let Some((op, integer)) = self.short_integer(operand).filter(|_| to == Type::F16)
            && let Some(result) = self.with_fields_selected(op, &[integer], SdwaSelect::Dword)
        {
            return Some(result);
        }
        let operation = if to == Type::F16 { self.narrowing(operand) } else { self.on_float_operands(vector, value) };
        let operation = if from == Type::F16 { self.reading_halves(operation) } else { operation };
        let result = self.vector(operation.op, operation.sources());
        // This starts an integer division, whose many further steps are all scalar.
        let goes_back = matches!(op, Op::FpToUiSat) && !self.uniformity.is_divergent(value);
        Some(if goes_back && self.feeds_scalar_work(value) { self.in_bank(result, Bank::Scalar) } else { result })
    }

    /// The instruction that rounds `number` to a `half`, and computes it as well if one can.
    pub(super) fn narrowing(&mut self, number: Value) -> Operation {
        if self.is_postponed(number) && self.uniformity.is_divergent(number) {
            if let Some((op, integer)) = self.short_integer(number) {
                return Operation::new(op, &[self.source(integer)]);
            }
            // It rounds to a `float` first, as the IR does.
            if let Some(sources) = self.target.has(Feature::FmaMix).then(|| self.mixed_multiply_add(number)).flatten() {
                return Operation::new(V_FMA_MIXLO_F16, &sources);
            }
        }
        Operation::new(V_CVT_F16_F32, &[self.float_source(number)])
    }

    /// The integer of 16 bits that `number` comes from, and the instruction that makes a `half` of it.
    fn short_integer(&self, number: Value) -> Option<(Machine, Value)> {
        let is_signed = matches!(self.body[number].op, Op::SiToFp);
        let [integer] = self.body.operands_of(number, if is_signed { Op::SiToFp } else { Op::UiToFp })?;
        let op = match self.known(integer) {
            known if known.fits_unsigned(16) => V_CVT_F16_U16,
            known if known.fits_signed(16) && is_signed => V_CVT_F16_I16,
            _ => return None,
        };
        self.target.has_op(op).then_some((op, integer))
    }

    /// Rounds two `float`s to a pair of `half`s at once. That instruction rounds to the nearest, whatever the mode says.
    pub(super) fn converted_pair(&mut self, value: Value) -> Option<Source> {
        let lanes =
            self.body.operands_of::<2>(value, Op::Build).filter(|_| self.body[value].ty.element() == Type::F16)?;
        let [[first], [second]] = [self.foldable(lanes[0], Op::FpTrunc)?, self.foldable(lanes[1], Op::FpTrunc)?];
        let is_usable = self.target.has_op(V_CVT_PK_F16_F32) && !self.function.attributes.strict_floats;
        let sources = is_usable.then(|| self.float_sources_of([first, second]))?;
        Some(self.vector(V_CVT_PK_F16_F32, &sources))
    }

    /// Whether more than one instruction computes with it.
    fn feeds_scalar_work(&self, value: Value) -> bool {
        !self.usage.has_one_use(value)
    }

    /// The dword of which `value` is one whole byte, and which byte.
    fn byte_of(&self, value: Value) -> Option<(Value, usize)> {
        let masked = self.body.with_constant(value, Op::And).filter(|&(_, mask)| mask == 0xff);
        let low_byte = masked.map(|(inner, _)| inner).or(self.known(value).fits_unsigned(8).then_some(value))?;
        let shifted = self.body.with_constant(low_byte, Op::LShr).filter(|&(_, amount)| amount % 8 == 0 && amount < 32);
        Some(shifted.map_or((low_byte, 0), |(whole, amount)| (whole, amount as usize / 8)))
    }
}
