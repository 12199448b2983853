//! Makes one packed operation of two on `half` or `float`, where the target has it and the operands lie side by side.
//! This is the superword-level parallelism of Larsen and Amarasinghe, "Exploiting Superword Level Parallelism with
//! Multimedia Instruction Sets" (2000), for two lanes.
//!
//! [`mates`] finds the values that belong side by side, this file chooses among them, and [`schedule`] brings each
//! chosen pair together.

mod mates;
mod schedule;

use mates::Mates;
use wavelift_ir::{Body, Cfg, EntityRef, Flags, Op, Type, Value};
use wavelift_isa::{Feature, Features};

fn has_packed(features: Features, op: Op, ty: Type) -> bool {
    match op {
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMulAdd if ty == Type::F32 => features.has(Feature::PackedF32),
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMulAdd | Op::MinNum | Op::MaxNum => {
            ty == Type::F16 && features.has(Feature::Vop3p)
        }
        _ => false,
    }
}

pub(crate) fn pair(body: &mut Body, cfg: &Cfg, features: Features) {
    let mut insts = body.blocks.values().flat_map(|data| &data.insts).copied();
    if !insts.any(|inst| has_packed(features, body[inst].op, body[inst].ty)) {
        return;
    }
    let mates = Mates::find(body, cfg);
    let mut choice = Choice { body, mates: &mates, is_packed: vec![false; body.value_count()] };
    let insts = cfg.order().iter().flat_map(|&block| &body.blocks[block].insts).copied();
    let candidates: Vec<Value> = insts.filter(|&inst| has_packed(features, body[inst].op, body[inst].ty)).collect();
    for pair in candidates.iter().filter_map(|&inst| mates.pair_of(inst)) {
        choice.set(pair[0], choice.is_worthwhile(pair));
    }
    candidates.iter().rev().for_each(|&inst| choice.spare_contraction(inst));
    let is_packed = choice.is_packed;
    schedule::emit(body, &mates, is_packed);
}

struct Choice<'a> {
    body: &'a Body,
    mates: &'a Mates,
    is_packed: Vec<bool>,
}

impl Choice<'_> {
    fn set(&mut self, member: Value, is_packed: bool) {
        self.mates.pair_of(member).into_iter().flatten().for_each(|it| self.is_packed[it.index()] = is_packed);
    }

    /// Packing saves one instruction. Two halves take one to put together, but then so would the results.
    fn is_worthwhile(&self, pair: [Value; 2]) -> bool {
        let apart = mates::operand_pairs(self.body, pair).filter(|&operands| !self.are_together(operands)).count();
        apart <= usize::from(self.body[pair[0]].ty == Type::F16)
    }

    /// Whether a packed operation can read these two with no instruction before it. It picks either half of each operand.
    fn are_together(&self, [low, high]: [Value; 2]) -> bool {
        let (body, are_mates) = (self.body, self.mates.mate(low) == Some(high));
        match body[low].op {
            // Packed operations have no modifier for it.
            Op::FAbs => false,
            _ if low == high => true,
            // Any two registers can be allocated side by side.
            _ if body[low].ty == Type::F32 => are_mates,
            Op::Const(_) => body[high].op.is_constant(),
            Op::Extract(_) | Op::Parameter => are_mates,
            _ => are_mates && self.is_packed[low.index()],
        }
    }

    /// A product and a sum become one instruction only if both are packed, or neither.
    fn spare_contraction(&mut self, sum: Value) {
        let body = self.body;
        let contracts = |value: Value| body[value].flags.contains(Flags::ALLOW_CONTRACTION);
        if !matches!(body[sum].op, Op::FAdd | Op::FSub) || !contracts(sum) {
            return;
        }
        let products = || body.operands(sum).iter().copied().filter(|&it| body[it].op.is(Op::FMul) && contracts(it));
        if products().all(|product| self.is_packed[product.index()] != self.is_packed[sum.index()]) {
            products().take(1).flat_map(|product| [product, sum]).for_each(|member| self.set(member, false));
        }
    }
}
