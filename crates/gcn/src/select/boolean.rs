//! Booleans. Each is a lane mask, whose bits for inactive lanes mean nothing unless it is known to be *clean*.
//! A uniform one also goes through SCC, on its way to a branch or a scalar select.

use super::Selector;
use super::emit::Scc;
use super::source::{Parts, Source};
use wavelift_ir::{Op, Type, Value};
use wavelift_isa::{Op as Machine, Reg, op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Logic {
    And,
    Or,
    Xor,
    /// The second operand is inverted first.
    AndNot,
    OrNot,
}

impl Logic {
    pub fn of(op: Op) -> Option<Self> {
        match op {
            Op::And => Some(Self::And),
            Op::Or => Some(Self::Or),
            Op::Xor => Some(Self::Xor),
            _ => None,
        }
    }

    /// The scalar operations of 32 and 64 bits.
    pub fn scalar_ops(self) -> [Machine; 2] {
        match self {
            Self::And => [op::S_AND_B32, op::S_AND_B64],
            Self::Or => [op::S_OR_B32, op::S_OR_B64],
            Self::Xor => [op::S_XOR_B32, op::S_XOR_B64],
            Self::AndNot => [op::S_AND_NOT1_B32, op::S_AND_NOT1_B64],
            Self::OrNot => [op::S_OR_NOT1_B32, op::S_OR_NOT1_B64],
        }
    }

    /// The result, if a constant operand leaves nothing to compute.
    pub fn shortcut(self, left: Source, right: Source) -> Option<Source> {
        let settle = |kept: Source, constant: Source| match self {
            Self::And if constant.is_all_ones() => Some(kept),
            Self::Or | Self::Xor if constant.is_zero() => Some(kept),
            Self::And if constant.is_zero() => Some(Source::wide_constant(0, kept.dwords())),
            Self::Or if constant.is_all_ones() => Some(constant),
            _ => None,
        };
        match self {
            Self::AndNot => right.is_zero().then_some(left),
            _ => settle(left, right).or_else(|| settle(right, left)),
        }
    }
}

/// The side of a select that will do whatever the condition.
fn known_choice(yes: Source, no: Source) -> Option<Source> {
    if yes == no || no == Source::UNDEFINED { Some(yes) } else { (yes == Source::UNDEFINED).then_some(no) }
}

impl Selector<'_> {
    pub(super) fn exec(&self) -> Source {
        Source::physical(Reg::EXEC, self.target.mask_dwords())
    }

    pub(super) fn constant_mask(&self, holds: bool) -> Source {
        Source::wide_constant(if holds { u64::MAX } else { 0 }, self.target.mask_dwords())
    }

    /// Of a 32-bit and a 64-bit operation, the one for lane masks.
    pub(super) fn for_masks(&self, ops: [Machine; 2]) -> Machine {
        ops[usize::from(self.target.mask_dwords() - 1)]
    }

    pub(super) fn logic_op(&self, logic: Logic) -> Machine {
        self.for_masks(logic.scalar_ops())
    }

    pub(super) fn note_clean(&mut self, mask: Source) {
        // A comparison may turn out to run for the whole wave.
        if let Some(vreg) = mask.register().filter(|_| !self.abi.widens) {
            self.note_mut(vreg).clean_in = self.lanes;
        }
    }

    pub(super) fn is_clean(&self, mask: Source) -> bool {
        let is_noted = mask.register().is_some_and(|vreg| self.note(vreg).clean_in == self.lanes);
        is_noted || mask.is_zero() || mask == self.exec()
    }

    fn is_full(&self, mask: Source) -> bool {
        mask.register().map_or(mask.physical.is_none(), |vreg| self.note(vreg).is_full)
    }

    pub(super) fn cleaned(&mut self, mask: Source) -> Source {
        self.logic(Logic::And, mask, self.exec())
    }

    /// The active lanes that are not in `mask`.
    pub(super) fn other_lanes(&mut self, mask: Source) -> Source {
        self.logic(Logic::AndNot, self.exec(), mask)
    }

    /// Where lanes may be added to EXEC, their bits matter too.
    fn negated(&mut self, mask: Source, in_all_lanes: bool) -> Source {
        match in_all_lanes || self.abi.widens {
            true => self.logic(Logic::Xor, mask, self.constant_mask(true)),
            false => self.other_lanes(mask),
        }
    }

    pub(super) fn logic(&mut self, logic: Logic, left: Source, right: Source) -> Source {
        if let Some(result) = logic.shortcut(left, right) {
            return result;
        }
        let clean = [left, right].map(|mask| self.is_clean(mask));
        if logic == Logic::And && clean[0] && right == self.exec() {
            return left;
        }
        let result = self.scalar(self.logic_op(logic), &[left, right]);
        let is_clean = match logic {
            Logic::And => clean[0] || clean[1],
            Logic::Or | Logic::Xor => clean[0] && clean[1],
            Logic::AndNot => clean[0],
            Logic::OrNot => false,
        };
        if is_clean {
            self.note_clean(result);
        }
        self.note_full(result, self.is_full(left) && self.is_full(right));
        self.scc = Scc::Tests(result);
        result
    }

    fn note_full(&mut self, mask: Source, is_full: bool) {
        if let Some(vreg) = mask.register() {
            self.note_mut(vreg).is_full = is_full;
        }
    }

    /// The mask that is `holds` in every lane if SCC is set, and the opposite if not.
    pub(super) fn mask_from_scc(&mut self, holds: bool) -> Source {
        let sides = [holds, !holds].map(|side| self.constant_mask(side));
        let mask = self.scalar(self.for_masks([op::S_CSELECT_B32, op::S_CSELECT_B64]), &sides);
        self.note_full(mask, true);
        mask
    }

    /// The boolean under a negation, and whether there was one.
    pub(super) fn peel_negation(&self, value: Value) -> (Value, bool) {
        match self.body.with_constant(value, Op::Xor) {
            Some((inner, 1)) => (inner, true),
            _ => (value, false),
        }
    }

    /// Whether the opposite of `value` costs no more than `value`, which is then not needed.
    pub(super) fn inverts_freely(&self, value: Value) -> bool {
        self.is_test(value) && self.usage.has_one_local_use(value) && !self.is_defined(value)
    }

    pub(super) fn opposite(&mut self, value: Value) -> Source {
        if self.inverts_freely(value) {
            return self.test_mask(value, true);
        }
        let mask = self.source(value);
        self.negated(mask, self.is_full(mask))
    }

    pub(super) fn boolean(&mut self, value: Value) -> Option<Source> {
        let logic = Logic::of(self.body[value].op)?;
        if let (inner, true) = self.peel_negation(value) {
            // Its users look through it, so an inverted comparison would be made twice.
            let mask = self.source(inner);
            return Some(self.negated(mask, false));
        }
        let [left, right] = self.operands(value);
        let with_inverse = match logic {
            Logic::And => Logic::AndNot,
            Logic::Or => Logic::OrNot,
            _ => Logic::Xor,
        };
        let (logic, left, right) = match [left, right].map(|operand| self.peel_negation(operand)) {
            [_, (inner, true)] if logic != Logic::Xor => (with_inverse, left, inner),
            [(inner, true), _] if logic != Logic::Xor => (with_inverse, right, inner),
            _ => (logic, left, right),
        };
        let [left, right] = self.sources_of([left, right]);
        Some(self.logic(logic, left, right))
    }

    /// Puts a uniform boolean in SCC, and tells whether that holds its opposite.
    pub(super) fn set_scc(&mut self, condition: Value) -> bool {
        let (condition, negated) = self.peel_negation(condition);
        if let Scc::Holds { condition: held, inverted } = self.scc
            && held == condition
        {
            return inverted != negated;
        }
        let inverted = self.test_in_scc(condition).unwrap_or_else(|| {
            let mask = self.source(condition);
            if self.scc != Scc::Tests(mask) || !(self.is_clean(mask) || self.is_full(mask)) {
                self.scalar(self.logic_op(Logic::And), &[mask, self.exec()]);
            }
            false
        });
        self.scc = Scc::Holds { condition, inverted };
        inverted != negated
    }

    pub(super) fn select_value(&mut self, value: Value) {
        let [condition, if_true, if_false] = self.operands(value);
        if self.body[value].ty == Type::I1 {
            let [mask, if_true, if_false] = self.sources(value);
            let sides = [self.logic(Logic::And, if_true, mask), self.logic(Logic::AndNot, if_false, mask)];
            let result = self.logic(Logic::Or, sides[0], sides[1]);
            return self.define(value, result);
        }
        if self.dwords(self.body[value].ty) == 1 {
            let chosen = self.select_dword(value);
            return self.define(value, chosen);
        }
        if self.target.has_op(op::V_MIN_I64)
            && let Some(extreme) = self.extreme64(value)
        {
            return self.define(value, extreme);
        }
        let (if_true, if_false) = (self.parts(if_true), self.parts(if_false));
        let is_scalar =
            !self.uniformity.is_divergent(condition) && self.are_scalar(&if_true) && self.are_scalar(&if_false);
        let mut parts = Parts::new();
        for (yes, no) in if_true.chunks(2).zip(if_false.chunks(2)) {
            let [yes, no] = [yes, no].map(Source::from_parts);
            if is_scalar && yes.dwords() == 2 && self.is_whole_pair(yes) && self.is_whole_pair(no) {
                parts.extend_from_slice(self.choose_scalar(condition, yes, no).parts());
                continue;
            }
            for (&yes, &no) in yes.parts().iter().zip(no.parts()) {
                let [yes, no] = [yes, no].map(Source::single);
                let chosen = match known_choice(yes, no) {
                    Some(chosen) => chosen,
                    None if is_scalar => self.choose_scalar(condition, yes, no),
                    None => self.choose_per_lane(condition, yes, no),
                };
                parts.push(chosen.part());
            }
        }
        self.define_parts(value, &parts);
    }

    pub(super) fn select_dword(&mut self, value: Value) -> Source {
        self.select_with_modifiers(value).or_else(|| self.select_of_high_half(value)).unwrap_or_else(|| {
            let [condition, if_true, if_false] = self.operands(value);
            let (yes, no) = (self.source(if_true), self.source(if_false));
            known_choice(yes, no).unwrap_or_else(|| self.choose(condition, yes, no))
        })
    }

    /// One dword of `yes` or `no`, on the unit that suits.
    pub(super) fn choose(&mut self, condition: Value, yes: Source, no: Source) -> Source {
        if !self.uniformity.is_divergent(condition) && self.is_scalar(yes) && self.is_scalar(no) {
            self.choose_scalar(condition, yes, no)
        } else {
            self.choose_per_lane(condition, yes, no)
        }
    }

    fn choose_scalar(&mut self, condition: Value, yes: Source, no: Source) -> Source {
        let sides = if self.set_scc(condition) { [no, yes] } else { [yes, no] };
        self.scalar(if yes.dwords() == 1 { op::S_CSELECT_B32 } else { op::S_CSELECT_B64 }, &sides)
    }

    pub(super) fn choose_per_lane(&mut self, condition: Value, yes: Source, no: Source) -> Source {
        let (condition, negated) = self.peel_negation(condition);
        let (yes, no) = if negated { (no, yes) } else { (yes, no) };
        let mask = self.source(condition);
        self.vector(op::V_CNDMASK_B32, &[no, yes, mask])
    }
}
