//! Comparisons, and the selections and branches that they fold into.

use wavelift_ir::{FloatPredicate, IntPredicate, Op, Value};
use wavelift_isa::r600::AluOp;

use super::{Dwords, Selector, dword_count};
use crate::machine::{Alu, Input, Operand, Output};

impl Selector<'_> {
    /// The operations that give a boolean and that choose lanes, with their sources. They know only "greater".
    fn relation(&mut self, predicate: IntPredicate, operands: &[Value]) -> ([AluOp; 2], [Input; 2]) {
        use {AluOp::*, IntPredicate::*};
        let ops = match predicate {
            Eq => [SetEInt, PredEInt],
            Ne => [SetNeInt, PredNeInt],
            UGt | ULt => [SetGtUint, PredGtUint],
            UGe | ULe => [SetGeUint, PredGeUint],
            SGt | SLt => [SetGtInt, PredGtInt],
            SGe | SLe => [SetGeInt, PredGeInt],
        };
        let order = if matches!(predicate, ULt | ULe | SLt | SLe) { [1, 0] } else { [0, 1] };
        (ops, order.map(|at| self.get(operands[at])))
    }

    /// A boolean that is the comparison, or, if it says so, its opposite.
    fn compare_floats(&mut self, predicate: FloatPredicate, operands: &[Value]) -> (Input, bool) {
        const EQUAL: FloatPredicate = FloatPredicate::EQUAL;
        let [left, right] = [0, 1].map(|at| self.float_operand(operands[at], true));
        if predicate == EQUAL.inverse() {
            return (self.alu(AluOp::SetNeDx10, [left, right]), false);
        }
        let is_opposite = predicate.contains(FloatPredicate::UNORDERED);
        let ordered = if is_opposite { predicate.inverse() } else { predicate };
        let greater = if ordered.contains(EQUAL) { AluOp::SetGeDx10 } else { AluOp::SetGtDx10 };
        let sides = [(FloatPredicate::GREATER, [left, right]), (FloatPredicate::LESS, [right, left])];
        let mut holds = if ordered == EQUAL { self.alu(AluOp::SetEDx10, [left, right]) } else { Input::ZERO };
        for (_, sources) in sides.into_iter().filter(|&(side, _)| ordered.contains(side)) {
            let side = self.alu(greater, sources);
            holds = if side == holds { holds } else { self.binary(AluOp::Or, holds, side) };
        }
        (holds, is_opposite)
    }

    pub(super) fn comparison(&mut self, value: Value) -> Input {
        let operands = self.body.operands(value);
        match self.body[value].op {
            _ if self.body[operands[0]].ty.bits() != 32 => self.unexpected(value),
            Op::FCmp(predicate) => {
                let (holds, is_opposite) = self.compare_floats(predicate, operands);
                if is_opposite { self.not(holds) } else { holds }
            }
            Op::ICmp(predicate) => {
                let ([op, _], sources) = self.relation(predicate, operands);
                self.alu(op, sources)
            }
            _ => self.unexpected(value),
        }
    }

    /// A conditional move, what it tests, and whether it takes its first choice when the condition holds.
    fn test(&mut self, condition: Value) -> (AluOp, Operand, bool) {
        let operands = self.body.operands(condition);
        let constant = operands.get(1).and_then(|&right| self.body.constant_bits(right)).map(|bits| bits as i32);
        let (op, takes_first) = match (self.body[condition].op, constant) {
            (Op::Xor, Some(1)) => {
                let (op, tested, takes_first) = self.test(operands[0]);
                return (op, tested, !takes_first);
            }
            (Op::FCmp(predicate), _) => {
                let (holds, is_opposite) = self.compare_floats(predicate, operands);
                return (AluOp::IfZeroInt, holds.into(), is_opposite);
            }
            (Op::ICmp(IntPredicate::Eq), Some(0)) => (AluOp::IfZeroInt, true),
            (Op::ICmp(IntPredicate::Ne), Some(0)) => (AluOp::IfZeroInt, false),
            (Op::ICmp(IntPredicate::SGt), Some(0)) => (AluOp::IfPositiveInt, true),
            (Op::ICmp(IntPredicate::SLt), Some(1)) => (AluOp::IfPositiveInt, false),
            (Op::ICmp(IntPredicate::SGt), Some(-1)) => (AluOp::IfNotNegativeInt, true),
            (Op::ICmp(IntPredicate::SLt), Some(0)) => (AluOp::IfNotNegativeInt, false),
            _ => return (AluOp::IfZeroInt, self.get(condition).into(), false),
        };
        (op, self.get(operands[0]).into(), takes_first)
    }

    pub(super) fn either(&mut self, condition: Value, yes: Input, no: Input) -> Input {
        let (op, tested, takes_first) = self.test(condition);
        let [first, second] = if takes_first { [yes, no] } else { [no, yes] };
        if yes == no { yes } else { self.alu(op, [tested, first.into(), second.into()]) }
    }

    pub(super) fn choose(&mut self, condition: Value, yes: Value, no: Value) -> Dwords {
        let count = dword_count(self.body[yes].ty);
        let choose = |index| {
            let (yes, no) = (self.dword(yes, index), self.dword(no, index));
            self.either(condition, yes, no)
        };
        (0..count).map(choose).collect()
    }

    /// The instruction that keeps the lanes for which the condition is as `wanted`.
    pub(super) fn lanes_where(&mut self, condition: Value, wanted: bool) -> Alu {
        let (op, sources) = match self.body[condition].op {
            Op::Xor if let Some((inverse, 1)) = self.body.with_constant(condition, Op::Xor) => {
                return self.lanes_where(inverse, !wanted);
            }
            Op::ICmp(predicate) => {
                let ([_, op], sources) =
                    self.relation(if wanted { predicate } else { predicate.inverse() }, self.body.operands(condition));
                (op, sources)
            }
            _ => {
                let (_, tested, is_opposite) = self.test(condition);
                (if wanted == is_opposite { AluOp::PredEInt } else { AluOp::PredNeInt }, [tested.input, Input::ZERO])
            }
        };
        Alu::new(op, Output::None(None), &sources)
    }
}
