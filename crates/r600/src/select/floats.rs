//! Rules for floats. Denormals count as zero, so a float's fields can be read as they stand.

use std::f32::consts::TAU;

use wavelift_ir::{Intrinsic, Op, Type, Value};
use wavelift_isa::r600::{AluOp, Family};

use super::Selector;
use crate::machine::{Input, Operand};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;
const BIAS: u32 = 127;

fn float(number: f32) -> Operand {
    Input::Constant(number.to_bits()).into()
}

fn negated(operand: Operand) -> Operand {
    Operand { negated: !operand.negated, ..operand }
}

impl Selector<'_> {
    /// An instruction of three sources can negate them, but not take their absolute values.
    pub(super) fn float_operand(&mut self, value: Value, allows_absolute: bool) -> Operand {
        match (self.body[value].op, self.body.operands(value)) {
            (Op::FNeg, &[inner]) => negated(self.float_operand(inner, allows_absolute)),
            (Op::FAbs, &[inner]) if allows_absolute => Operand { absolute: true, ..self.get(inner).into() },
            (Op::Const(bits), _) if bits as u32 >= SIGN && !Input::Constant(bits as u32 ^ SIGN).is_literal() => {
                negated(Input::Constant(bits as u32 ^ SIGN).into())
            }
            _ => self.get(value).into(),
        }
    }

    fn plain(&mut self, op: AluOp, operands: &[Value]) -> Input {
        let count = op.source_count();
        let sources = [0, 1, 2]
            .map(|at| if at < count { self.float_operand(operands[at], count < 3) } else { Input::ZERO.into() });
        self.alu(op, sources)
    }

    pub(super) fn float_operation(&mut self, value: Value) -> Input {
        let (inst, operands) = (&self.body[value], self.body.operands(value));
        let (first, last) = (self.get(operands[0]), self.get(operands[operands.len() - 1]));
        let op = match inst.op {
            Op::FAdd | Op::FSub => return self.sum([operands[0], operands[1]], inst.op == Op::FSub),
            Op::FMul => AluOp::MulIeee,
            Op::Fma if !self.context.chip.has_fma => return self.lacks("a fused multiply-add"),
            Op::Fma => AluOp::Fma,
            Op::MinNum => AluOp::MinDx10,
            Op::MaxNum => AluOp::MaxDx10,
            Op::Floor => AluOp::Floor,
            Op::Ceil => AluOp::Ceil,
            Op::FTrunc => AluOp::Trunc,
            Op::RoundEven => AluOp::RoundEven,
            Op::FpTrunc if inst.ty == Type::F16 => AluOp::FloatToHalf,
            Op::FpExt => return self.alu(AluOp::HalfToFloat, [first]),
            Op::SiToFp => return self.alu(AluOp::IntToFloat, [first]),
            Op::UiToFp => return self.alu(AluOp::UintToFloat, [first]),
            Op::FpToUi | Op::FpToUiSat | Op::FpToSi => {
                // How a conversion rounds depends on its slot.
                let is_whole = matches!(self.body[operands[0]].op, Op::FTrunc | Op::Floor | Op::Ceil | Op::RoundEven);
                let whole = if is_whole { first } else { self.plain(AluOp::Trunc, operands) };
                return self.alu(if inst.op == Op::FpToSi { AluOp::FloatToInt } else { AluOp::FloatToUint }, [whole]);
            }
            Op::FNeg => return self.with(AluOp::Xor, first, SIGN),
            Op::FAbs => return self.with(AluOp::And, first, !SIGN),
            Op::CopySign => return self.blend(Input::Constant(!SIGN), first, last),
            Op::Canonicalize => return self.alu(AluOp::MulIeee, [first.into(), float(1.0)]),
            Op::Ldexp => return self.scale(first, operands[1]),
            Op::IsClass(classes) => return self.classify(first, classes),
            _ => return self.unexpected(value),
        };
        self.plain(op, operands)
    }

    /// `MULADD_IEEE` rounds its product, so it may stand for any multiplication and addition.
    fn sum(&mut self, terms: [Value; 2], subtracts: bool) -> Input {
        let signed = |operand, side: usize| if subtracts && side == 1 { negated(operand) } else { operand };
        if let Some((side, [left, right])) =
            (0..2).find_map(|side| Some((side, self.body.operands_of(terms[side], Op::FMul)?)))
        {
            let [left, right, addend] = [left, right, terms[1 - side]].map(|value| self.float_operand(value, false));
            return self.alu(AluOp::MulAddIeee, [signed(left, side), right, signed(addend, 1 - side)]);
        }
        let sources = [0, 1].map(|side| signed(self.float_operand(terms[side], true), side));
        self.alu(AluOp::Add, sources)
    }

    /// Up to three powers of two, all on the same side of one, reach from the least float past the greatest.
    fn scale(&mut self, mut number: Input, power: Value) -> Input {
        let (is_small, mut rest) = (self.known.get(self.body, power).fits_signed(7), self.get(power));
        for _ in 0..if is_small { 1 } else { 3 } {
            let mut part = rest;
            if !is_small {
                part = self.with(AluOp::MinInt, rest, BIAS);
                part = self.with(AluOp::MaxInt, part, 1u32.wrapping_sub(BIAS));
            }
            let biased = self.with(AluOp::AddInt, part, BIAS);
            let factor = self.with(AluOp::Shl, biased, 23);
            (number, rest) = (self.alu(AluOp::MulIeee, [number, factor]), self.binary(AluOp::SubInt, rest, part));
            if rest == Input::ZERO {
                break;
            }
        }
        number
    }

    /// As unsigned integers, the floats of each class and sign are one range.
    fn classify(&mut self, number: Input, classes: u16) -> Input {
        const STARTS: [u32; 6] = [0, 1, 1 << 23, EXPONENT, EXPONENT + 1, EXPONENT | 1 << 22];
        let [positive, negative] =
            [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|bits| bits.map(|bit| classes >> bit & 1 != 0));
        let (bits, halves) = if positive == negative { (self.with(AluOp::And, number, !SIGN), 1) } else { (number, 2) };
        let wanted = &[positive, negative].concat()[..6 * halves];
        let start = |at: usize| (at as u32 / 6).wrapping_mul(SIGN).wrapping_add(STARTS[at % 6]);
        let (mut holds, mut at) = (Input::ZERO, 0);
        for run in wanted.chunk_by(|one, next| one == next) {
            if run[0] {
                let distance = self.with(AluOp::SubInt, bits, start(at));
                let is_within = self.alu(
                    AluOp::SetGeUint,
                    [Input::Constant(start(at + run.len()).wrapping_sub(start(at) + 1)), distance],
                );
                holds = self.binary(AluOp::Or, holds, is_within);
            }
            at += run.len();
        }
        holds
    }

    pub(super) fn float_intrinsic(&mut self, intrinsic: Intrinsic, value: Value) -> Option<Input> {
        let operands = self.body.operands(value);
        let &[operand] = operands else { return None };
        let op = match intrinsic {
            _ if self.body[operand].ty != Type::F32 => return None,
            Intrinsic::Rcp | Intrinsic::RcpForIntegers => AluOp::Recip,
            Intrinsic::Rsq => AluOp::Rsq,
            Intrinsic::RsqClamped => AluOp::RsqClamped,
            Intrinsic::Sqrt => AluOp::Sqrt,
            Intrinsic::Exp2 => AluOp::Exp,
            Intrinsic::Log2 => AluOp::Log,
            Intrinsic::Fract => AluOp::Fract,
            Intrinsic::Sin => return Some(self.of_turns(AluOp::Sin, operand)),
            Intrinsic::Cos => return Some(self.of_turns(AluOp::Cos, operand)),
            Intrinsic::FrexpMant | Intrinsic::FrexpExp => {
                return Some(self.take_apart(operand, intrinsic == Intrinsic::FrexpMant));
            }
            _ => return None,
        };
        Some(self.plain(op, operands))
    }

    /// The hardware takes up to half a turn either way, and on R600 in radians.
    fn of_turns(&mut self, op: AluOp, turns: Value) -> Input {
        let (whole, turns) = (self.plain(AluOp::RoundEven, &[turns]), self.float_operand(turns, true));
        let rest = self.alu(AluOp::Add, [turns, negated(whole.into())]);
        let angle = if self.context.chip.family == Family::R600 {
            self.alu(AluOp::MulIeee, [rest.into(), float(TAU)])
        } else {
            rest
        };
        self.alu(op, [angle])
    }

    /// The fraction or the exponent of a finite number.
    fn take_apart(&mut self, number: Value, wants_fraction: bool) -> Input {
        let number = self.get(number);
        let biased = self.field(number, Input::Constant(23), 8, false);
        let (of_zero, part) = match wants_fraction {
            true => (number, self.blend(Input::Constant(!EXPONENT), number, float(0.5).input)),
            false => (Input::ZERO, self.with(AluOp::SubInt, biased, BIAS - 1)),
        };
        self.alu(AluOp::IfZeroInt, [biased, of_zero, part])
    }
}
