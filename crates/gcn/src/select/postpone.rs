//! Leaves out the instructions that their only user folds: an address's constant offset, a float's sign, and the shift that
//! brings down a high half.
//!
//! The user's rule need not know. If it asks for the value after all, that is made just before it.

use super::Selector;
use super::source::Source;
use wavelift_ir::{AddressSpace, Op, Type, Value};
use wavelift_isa::Feature;

impl Selector<'_> {
    #[inline]
    pub(super) fn is_postponed(&self, value: Value) -> bool {
        let Some(user) = self.usage.sole_user(value) else { return false };
        let (inst, by) = (&self.body[value], &self.body[user]);
        let takes_modifiers = matches!(by.op, Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::MinNum | Op::MaxNum);
        let is_folded = match (&inst.op, &by.op) {
            (Op::Add, Op::Load(access) | Op::Store(access)) => {
                return self.body.operands(user)[0] == value && self.is_offset_of_access(value, access.space);
            }
            (Op::FNeg, _) => takes_modifiers,
            (Op::FAbs, _) => takes_modifiers && !inst.ty.is_vector(),
            (Op::Extract(lane), op) => {
                lane % 2 == 1 && inst.ty == Type::F16 && (takes_modifiers || matches!(op, Op::Build | Op::FpExt))
            }
            _ => false,
        };
        // The scalar unit has no modifiers.
        is_folded && self.uniformity.is_divergent(value)
    }

    fn is_offset_of_access(&self, sum: Value, space: AddressSpace) -> bool {
        self.constant(self.body.operands(sum)[1]).is_some_and(|offset| match space {
            AddressSpace::Global | AddressSpace::Constant => self.target.has(Feature::FlatGlobalInsts),
            AddressSpace::Local => self.target.has(Feature::LdsChecksWholeAddress) && offset <= u16::MAX.into(),
            _ => false,
        })
    }

    /// Emits `value`, if it has been postponed.
    pub(super) fn catch_up(&mut self, value: Value) -> Option<Source> {
        match self.body[value].op {
            _ if !self.is_postponed(value) => None,
            Op::Extract(_) => {
                let lane = self.half_in_place(value);
                Some(self.in_low_half(lane))
            }
            _ => self.arithmetic(value),
        }
    }
}
