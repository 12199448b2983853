//! The builder as the optimiser uses it: with more rules, some of which ask whether a value has other users.
//!
//! What a rule makes is rewritten in turn, but only so often for each instruction. So however the rules are written,
//! rewriting ends, and takes linear time.

use super::Old;
use crate::{Attributes, Body, Builder, EntityRef, Flags, Op, Type, Value};
use smallvec::SmallVec;

/// How many instructions may be rewritten on behalf of one that a rule has made.
pub(super) const MAX_REWRITES: u32 = 64;
/// How many levels of operands learn that their user has come or gone.
const COUNTED_LEVELS: u32 = 4;

/// The rewrites that are under way.
#[derive(Default)]
pub(super) struct Effort {
    depth: u32,
    rewrites: u32,
}

/// About how many users each value has. It only decides between forms that are both right.
pub(super) struct Uses(Vec<u32>);

impl Uses {
    fn of(body: &Body) -> Self {
        let mut counts = vec![0; body.value_count()];
        for data in body.blocks.values() {
            let operands = data.insts.iter().flat_map(|&value| body.operands(value).iter().copied());
            operands.chain(data.terminator.values()).for_each(|value| counts[value.index()] += 1);
        }
        Self(counts)
    }

    fn replace(&mut self, body: &Body, old: Value, new: Value) {
        self.0.resize(body.value_count(), 0);
        let users = self.0[old.index()].cast_signed();
        self.change(body, new, users, COUNTED_LEVELS);
        self.change(body, old, -users, COUNTED_LEVELS);
    }

    fn change(&mut self, body: &Body, value: Value, by: i32, levels: u32) {
        let before = self.0[value.index()];
        self.0[value.index()] = before.saturating_add_signed(by);
        let has_come_or_gone = (before == 0) != (self.0[value.index()] == 0);
        if has_come_or_gone && levels != 0 {
            body.operands(value)
                .iter()
                .take(3)
                .for_each(|&operand| self.change(body, operand, by.signum(), levels - 1));
        }
    }
}

impl<'a> Builder<'a> {
    /// As [`Self::simplifying`], for a pass that calls [`Self::improve`].
    pub fn optimising(body: &'a mut Body, attributes: &Attributes, size: usize) -> Self {
        let uses = Uses::of(body);
        let mut builder = Self::simplifying(body, attributes, size);
        if let Some(simplifier) = &mut builder.simplifier {
            simplifier.uses = Some(uses);
        }
        builder
    }

    /// As [`Self::keep`], with the optimiser's rules too.
    pub fn improve(&mut self, value: Value) -> Value {
        let (inst, operands) = (self.body[value], SmallVec::<[Value; 16]>::from_slice(self.body.operands(value)));
        self.origin = inst.origin;
        let improved = self.improve_any(&inst.op, inst.ty, &operands, inst.flags, value.into());
        if improved != value
            && let Some(uses) = self.simplifier.as_mut().and_then(|it| it.uses.as_mut())
        {
            uses.replace(self.body, value, improved);
        }
        improved
    }

    /// As [`Self::emit_with`], with the optimiser's rules too if the builder is from [`Self::optimising`].
    #[inline(never)]
    pub fn emit_improved(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let Some(simplifier) = &mut self.simplifier else {
            return self.simplify_any(&op, ty, operands, flags, None.into());
        };
        let Effort { depth, rewrites } = simplifier.effort;
        simplifier.effort = Effort { depth: depth + 1, rewrites: rewrites + 1 };
        let value = match simplifier.uses.is_some() || rewrites >= MAX_REWRITES {
            true => self.improve_any(&op, ty, operands, flags, None.into()),
            false => self.emit_with(op, ty, operands, flags),
        };
        if let Some(simplifier) = &mut self.simplifier {
            simplifier.effort = Effort { depth, rewrites: if depth == 0 { 0 } else { simplifier.effort.rewrites } };
        }
        value
    }

    #[inline(never)]
    fn improve_any(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags, old: Old) -> Value {
        let is_pure = op.is_pure();
        let better = match self.simplifier.as_ref().filter(|_| is_pure) {
            Some(simplifier) if simplifier.effort.rewrites <= MAX_REWRITES => {
                self.rewrite(op, ty, operands, flags).or_else(|| self.optimiser_rules(op, ty, operands, flags))
            }
            _ => self.idle_cast(op, ty, operands),
        };
        better.unwrap_or_else(|| self.list(op, ty, operands, flags, old, is_pure))
    }

    pub(super) fn is_used_once(&self, value: Value) -> bool {
        let uses = self.simplifier.as_ref().and_then(|it| it.uses.as_ref());
        uses.is_some_and(|uses| uses.0.get(value.index()).is_none_or(|&count| count <= 1))
    }
}
