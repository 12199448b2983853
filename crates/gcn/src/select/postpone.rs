//! Leaves out the instructions that their user is likely to fold: the inner operation of a three-operand form, the terms
//! of an address, a float's sign, a conversion, and what reads or writes a half of a register.
//!
//! The user's rule need not know. If it asks for the value after all, that is made just before it.
//!
//! An operation is postponed only once it has failed to fold an operand itself. So a tree of operations is paired off
//! from its leaves, which finds as many pairs as there are, and no long chain is ever left to catch up with.

use super::Selector;
use super::extremes::is_extreme;
use super::source::Source;
use wavelift_ir::{AddressSpace, Block, Callee, Intrinsic, Op, Type, Value};
use wavelift_isa::{Feature, op};

/// A place among the instructions of a block.
#[derive(Default)]
pub(super) struct Cursor(Option<(Block, usize)>);

impl Cursor {
    /// Moves past `last`, and gives the instructions that it has passed before that one.
    fn advance<'a>(&mut self, block: Block, insts: &'a [Value], last: Value) -> &'a [Value] {
        let start = self.0.filter(|&(old, _)| old == block).map_or(0, |(_, at)| at);
        let count = insts[start..].iter().take_while(|&&it| it != last).count();
        self.0 = Some((block, start + count + 1));
        &insts[start..start + count]
    }
}

impl Selector<'_> {
    /// Whether `value` has been passed, and nothing has asked for it yet.
    #[inline]
    pub(super) fn is_postponed(&self, value: Value) -> bool {
        !self.is_defined(value) && !self.body[value].op.is_floating()
    }

    /// Whether the vector unit has it or would make it. Unlike asking for its registers, this emits nothing that diverges.
    #[inline]
    pub(super) fn is_per_lane(&mut self, value: Value) -> bool {
        self.uniformity.is_divergent(value) || {
            let source = self.source(value);
            !self.is_scalar(source)
        }
    }

    /// Whether `value` only says how its user is to read an operand: at an offset, scaled, with a sign, or from a high half.
    #[inline]
    pub(super) fn is_way_of_reading(&self, value: Value) -> bool {
        let Some(user) = self.usage.last_user(value) else { return false };
        let (inst, by) = (&self.body[value], &self.body[user]);
        let is_sole = self.usage.has_one_use(value);
        let takes_modifiers = || {
            use Op::*;
            matches!(by.op, FAdd | FSub | FMul | Fma | MinNum | MaxNum | Minimum | Maximum | Canonicalize | FCmp(_))
        };
        let is_folded = match (&inst.op, &by.op) {
            (Op::Add, Op::Load(access) | Op::Store(access)) => {
                let is_address = self.body.operands(user)[0] == value;
                return is_address
                    && (is_sole || self.usage.is_local(value))
                    && self.is_address_mode(value, access.space);
            }
            (Op::Shl, Op::Add) => inst.ty == Type::I64 && self.usage.is_local(value) && self.has_wide_shift_and_add(),
            (Op::Add, Op::Add) => return self.is_base_of_offset(value, user),
            _ if !is_sole && !self.usage.is_local(value) => false,
            (Op::FNeg, _) => takes_modifiers(),
            (Op::FAbs, _) => takes_modifiers() && !inst.ty.is_vector(),
            (Op::Extract(lane), op) => {
                lane % 2 == 1 && inst.ty == Type::F16 && (takes_modifiers() || matches!(op, Op::Build | Op::FpExt))
            }
            _ => false,
        };
        // The scalar unit has no modifiers.
        is_folded && self.uniformity.is_divergent(value)
    }

    fn has_wide_shift_and_add(&self) -> bool {
        self.target.has_op(op::V_LSHL_ADD_U64)
    }

    fn is_address_mode(&self, sum: Value, space: AddressSpace) -> bool {
        let offset = self.constant(self.body.operands(sum)[1]);
        match space {
            AddressSpace::Global | AddressSpace::Constant => {
                self.target.has(Feature::FlatGlobalInsts) && (offset.is_some() || self.has_scalar_base(sum))
            }
            AddressSpace::Local => {
                self.target.has(Feature::LdsChecksWholeAddress) && offset.is_some_and(|it| it <= u16::MAX.into())
            }
            _ => false,
        }
    }

    fn is_base_of_offset(&self, sum: Value, user: Value) -> bool {
        self.body[sum].ty == Type::I64
            && self.usage.is_local(sum)
            && self.usage.is_local(user)
            && self.constant(self.body.operands(user)[1]).is_some()
            && self.has_scalar_base(sum)
    }

    fn has_scalar_base(&self, sum: Value) -> bool {
        let [left, right] = self.operands(sum);
        [(left, right), (right, left)].iter().any(|&(base, term)| {
            self.body[term].op.is(Op::ZExt) && self.uniformity.is_divergent(term) && !self.uniformity.is_divergent(base)
        })
    }

    /// Leaves `value` to its only user, if that has a rule for it.
    #[inline]
    pub(super) fn postpones(&mut self, value: Value) -> bool {
        let Some(user) = self.usage.sole_local_user(value) else { return false };
        if !self.may_fold(value, user) || !self.uniformity.is_divergent(user) {
            return false;
        }
        // Rules in other blocks may look through the user, and would each make the value anew.
        let is_seen_through = !self.usage.is_local(user) && self.has_constant_operand(user);
        !is_seen_through && self.postpone(value)
    }

    fn has_constant_operand(&self, value: Value) -> bool {
        self.body.operands(value).get(1).is_some_and(|&operand| self.constant(operand).is_some())
    }

    #[inline(never)]
    fn postpone(&mut self, value: Value) -> bool {
        let (inst, operands) = (&self.body[value], self.body.operands(value));
        if is_extreme(inst.op) {
            return !operands.iter().any(|&it| is_extreme(self.body[it].op) && self.is_postponed(it));
        }
        if inst.ty != Type::I32 {
            return true;
        }
        let folds_first = self.is_worth_folding_first(value);
        if folds_first && let Some(folded) = self.fold_integer(value).or_else(|| self.fold_fields(value)) {
            self.define(value, folded);
            return true;
        }
        for &operand in operands {
            if self.is_postponed(operand)
                && !self.is_test(operand)
                && (folds_first || self.has_postponed_operand(operand))
            {
                self.span(operand);
            }
        }
        true
    }

    /// If `value` itself has been emitted, it has folded that operand.
    pub(super) fn has_postponed_operand(&self, value: Value) -> bool {
        self.body.operands(value).iter().any(|&operand| self.is_postponed(operand))
    }

    #[inline]
    fn may_fold(&self, value: Value, user: Value) -> bool {
        let (inner, outer) = (&self.body[value], &self.body[user]);
        match inner.ty {
            Type::I32 => self.may_fold_integer(value, user),
            Type::I64 => matches!((inner.op, outer.op), (Op::Shl | Op::Mul, Op::Add) | (Op::SExt, Op::Shl | Op::Mul)),
            _ => match (inner.op, outer.op) {
                (inner, outer) if is_extreme(inner) && is_extreme(outer) => true,
                (Op::FpExt, Op::FAdd | Op::FSub | Op::FMul | Op::Fma) => inner.ty == Type::F32,
                (Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::SiToFp | Op::UiToFp, Op::FpTrunc) => {
                    outer.ty == Type::F16
                }
                (Op::FMul, Op::FAdd | Op::FSub) => inner.ty == Type::F32 && self.has_unfused_multiply_add(),
                (Op::Intrinsic(intrinsic), Op::Build) => {
                    inner.ty == Type::F16 && self.half_intrinsic(intrinsic).is_some()
                }
                (_, Op::Build) => inner.ty == Type::F16,
                _ => false,
            },
        }
    }

    /// Whether it may change how floats are rounded or flushed. Assembly can do that through a macro or a dword of data.
    pub(super) fn may_write_mode(&self, value: Value) -> bool {
        match self.body[value].op {
            Op::Intrinsic(intrinsic) => matches!(intrinsic, Intrinsic::SetRoundingBits | Intrinsic::SetFloatMode),
            Op::Native(native) => native.operations() == [op::S_SETREG_B32],
            Op::Call(call) if let Callee::Asm(asm) = &self.body.calls[call].callee => {
                asm.side_effects || asm.output_dwords.is_empty()
            }
            _ => false,
        }
    }

    /// Whether a comparison of floats, made again at a later place, is sure to give the same.
    pub(super) fn mode_is_constant(&self) -> bool {
        let mut insts = self.body.blocks.values().flat_map(|block| &block.insts);
        *self.mode_is_constant.get_or_init(|| !insts.any(|&inst| self.may_write_mode(inst)))
    }

    /// Emits what has been postponed since the last barrier of the scheduler or write of the mode, so that it stays on its side.
    #[cold]
    pub(super) fn catch_up_before(&mut self, barrier: Value) {
        let insts = &self.body.blocks[self.block].insts;
        for &value in self.after_barrier.advance(self.block, insts, barrier) {
            let is_own_work = self.body[value].op.is_pure() && !self.is_test(value) && !self.is_way_of_reading(value);
            if is_own_work && !self.is_taken_on(value) {
                self.span(value);
            }
        }
        // Other tests wait for their users, but the mode decides whether a denormal compares as zero.
        if self.may_write_mode(barrier) {
            for &value in self.after_mode_write.advance(self.block, insts, barrier) {
                if matches!(self.body[value].op, Op::FCmp(_)) {
                    self.span(value);
                }
            }
        }
    }

    /// Emits a value that has been postponed.
    pub(super) fn catch_up(&mut self, value: Value) -> Option<Source> {
        let user = std::mem::replace(&mut self.origin, self.body[value].origin);
        let made = match self.body[value].op {
            Op::Load(_) => Ok(self.loaded_half(value)),
            Op::Bitcast => Ok(Some(self.source(self.body.operands(value)[0]))),
            Op::Extract(_) => {
                let lane = self.half_in_place(value);
                Ok(Some(self.in_low_half(lane)))
            }
            Op::Select => Ok(Some(self.select_dword(value))),
            Op::Intrinsic(intrinsic) => self.intrinsic(value, intrinsic).map(|()| Some(self.source(value))),
            _ => self.arithmetic(value).map(Some).ok_or_else(|| self.lacks_rule_for(value)),
        };
        let source = made.unwrap_or_else(|fault| {
            self.fault.get_or_insert(fault);
            None
        });
        self.origin = user;
        source
    }
}
