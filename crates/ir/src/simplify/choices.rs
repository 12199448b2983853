//! Rules for comparisons, selections, minima and maxima.

use crate::{Builder, Flags, IntPredicate, Op, Type, Value};
use IntPredicate::*;

impl Builder<'_> {
    /// The comparison's outcome, where the operands' known bits settle it.
    fn decide(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        if left == right {
            return Some(matches!(predicate, Eq | ULe | UGe | SLe | SGe));
        }
        let (left, right) = (self.known(left), self.known(right));
        if matches!(predicate, Eq | Ne) {
            return (left.ones & right.zeros | left.zeros & right.ones != 0).then_some(predicate == Ne);
        }
        let (left, right) = (left.range(predicate.is_signed())?, right.range(predicate.is_signed())?);
        let ((least, most), (other_least, other_most)) = match predicate {
            ULt | SLt | UGe | SGe => (left, right),
            _ => (right, left),
        };
        let is_less = if most < other_least { true } else { (least >= other_most).then_some(false)? };
        Some(is_less == matches!(predicate, ULt | SLt | UGt | SGt))
    }

    pub(super) fn simplify_comparison(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        if let Some(outcome) = self.decide(predicate, left, right) {
            return Some(self.constant(Type::I1, outcome.into()));
        }
        match (self.body.constant_bits(left), self.body.constant_bits(right)) {
            (Some(_), None) => Some(self.compare(predicate.swapped(), right, left)),
            (None, Some(_)) => self.compare_choice(predicate, left, right),
            _ => None,
        }
    }

    /// A comparison of a constant with one of two constants depends only on which was chosen.
    fn compare_choice(&mut self, predicate: IntPredicate, choice: Value, constant: Value) -> Option<Value> {
        let ty = self.ty(choice);
        let (condition, if_true, if_false) = match (self.body[choice].op, self.body.operands(choice)) {
            (Op::ZExt, &[condition]) if self.ty(condition) == Type::I1 => (condition, 1, 0),
            (Op::SExt, &[condition]) if self.ty(condition) == Type::I1 => (condition, ty.mask(), 0),
            (Op::Select, &[condition, if_true, if_false]) => {
                (condition, self.body.constant_bits(if_true)?, self.body.constant_bits(if_false)?)
            }
            _ => return None,
        };
        let [if_true, if_false] = [if_true, if_false].map(|bits| {
            let chosen = self.constant(ty, bits);
            self.compare(predicate, chosen, constant)
        });
        Some(self.select(condition, if_true, if_false))
    }

    pub(super) fn simplify_select(&mut self, condition: Value, yes: Value, no: Value, flags: Flags) -> Option<Value> {
        let ty = self.ty(yes);
        let constant = |value| self.body.constant_bits(value);
        if yes == no || constant(condition) == Some(1) || self.body.is_undefined(no) {
            return Some(yes);
        }
        if constant(condition) == Some(0) || self.body.is_undefined(yes) || self.body.is_undefined(condition) {
            return Some(no);
        }
        if ty.is_vector() {
            return None;
        }
        if let Some((inverse, 1)) = self.body.with_constant(condition, Op::Xor) {
            return Some(self.emit_with(Op::Select, ty, &[inverse, no, yes], flags));
        }
        match (ty, constant(yes), constant(no)) {
            (Type::I1, Some(1), _) => Some(self.binary(Op::Or, condition, no)),
            (Type::I1, _, Some(0)) => Some(self.binary(Op::And, condition, yes)),
            (Type::I1, Some(_), _) | (Type::I1, _, Some(_)) => {
                let inverse = self.not(condition);
                Some(self.select_inverted(inverse, yes, no))
            }
            (Type::I32, Some(1), Some(0)) => Some(self.convert(Op::ZExt, ty, condition)),
            (Type::I32, ..) => {
                self.select_as_extreme(condition, yes, no).or_else(|| self.select_as_distance(condition, yes, no))
            }
            _ => None,
        }
    }

    /// A choice between truth values of which `yes` is false or `no` is true, given the inverse of its condition.
    fn select_inverted(&mut self, inverse: Value, yes: Value, no: Value) -> Value {
        match self.body.constant_bits(yes) {
            Some(_) => self.binary(Op::And, inverse, no),
            None => self.binary(Op::Or, inverse, yes),
        }
    }

    /// `x < y ? x : y → min(x, y)`, and its kin.
    fn select_as_extreme(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        Some(match self.relation(condition, yes, no)? {
            Eq => no,
            Ne => yes,
            ULt | ULe => self.binary(Op::UMin, yes, no),
            UGt | UGe => self.binary(Op::UMax, yes, no),
            SLt | SLe => self.binary(Op::SMin, yes, no),
            SGt | SGe => self.binary(Op::SMax, yes, no),
        })
    }

    /// `x > y ? x - y : y - x → max(x, y) - min(x, y)`
    fn select_as_distance(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        let [x, y] = self.body.operands_of(yes, Op::Sub)?;
        self.body.operands_of(no, Op::Sub).filter(|&terms| terms == [y, x])?;
        let extremes = match self.relation(condition, x, y)? {
            UGt | UGe => [Op::UMax, Op::UMin],
            SGt | SGe => [Op::SMax, Op::SMin],
            _ => return None,
        };
        let [greater, lesser] = extremes.map(|op| self.binary(op, x, y));
        Some(self.binary(Op::Sub, greater, lesser))
    }

    /// What `condition` says of `left` and `right`, if it compares them.
    fn relation(&self, condition: Value, left: Value, right: Value) -> Option<IntPredicate> {
        match (self.body[condition].op, self.body.operands(condition)) {
            (Op::ICmp(predicate), compared) if compared == [left, right] => Some(predicate),
            (Op::ICmp(predicate), compared) if compared == [right, left] => Some(predicate.swapped()),
            _ => None,
        }
    }

    pub(super) fn simplify_extreme(&mut self, op: Op, left: Value, right: Value) -> Option<Value> {
        let wins = match op {
            Op::UMin => ULe,
            Op::UMax => UGe,
            Op::SMin => SLe,
            _ => SGe,
        };
        [(left, right), (right, left)]
            .into_iter()
            .find_map(|(winner, other)| (self.decide(wins, winner, other) == Some(true)).then_some(winner))
    }
}
