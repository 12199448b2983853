//! Strength reduction within a block. Unrolled loops leave many sums `start + (base + k) * stride` that differ only in
//! the constant `k`, and each of those is the one before plus a step.

use super::Refiner;
use wavelift_ir::{Block, Op, Value};

const MAX_OPEN_PROGRESSIONS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
struct Family {
    start: Option<Value>,
    base: Value,
    stride: Value,
    block: Block,
}

/// The latest member of a family.
pub(super) struct Progression {
    family: Family,
    k: u128,
    /// The instruction as it was before refinement.
    member: Value,
}

impl Refiner<'_> {
    /// `originals` are the operands of the addition or multiplication `value` before they were replaced.
    pub(super) fn continue_progression(&mut self, value: Value, originals: [Value; 2]) -> Option<Value> {
        let body = &*self.new.body;
        let is_own_product =
            |&side: &usize| matches!(body[originals[side]].op, Op::Mul) && !self.demand.is_shared(originals[side]);
        let (product, start) = match body[value].op {
            Op::Mul => (value, None),
            _ => (0..2).find(is_own_product).map(|side| (originals[side], Some(body.operands(value)[1 - side])))?,
        };
        let factors: [Value; 2] = body.operands_of(product, Op::Mul)?;
        // A sum of steps would hide that the product is small.
        let is_small =
            factors.iter().map(|&it| self.new.known(it).leading_zeros()).sum::<u32>() > body[value].ty.bits();
        if is_small || self.demand.of(value) != body[value].ty.mask() as u64 {
            return None;
        }
        let split = |factor: Value| {
            let counted = body.as_sum(factor).and_then(|([base, k], _)| Some((base, body.constant_bits(k)?)));
            counted.unwrap_or((factor, 0))
        };
        let readings = [0, 1].map(|side| {
            let (base, k) = split(factors[side]);
            (Family { start, base, stride: factors[1 - side], block: self.new.block }, k)
        });
        let is_open =
            |(family, k): (Family, u128)| Some((self.progressions.iter().position(|it| it.family == family)?, k));
        let Some((index, k)) = readings.into_iter().find_map(is_open) else {
            let counts = |&(family, k): &(Family, u128)| {
                !body[family.base].op.is_constant() && (k != 0 || readings.iter().all(|it| it.1 == 0))
            };
            self.progressions.extend(readings.into_iter().filter(counts).map(|(family, k)| Progression {
                family,
                k,
                member: value,
            }));
            self.progressions.drain(..self.progressions.len().saturating_sub(MAX_OPEN_PROGRESSIONS));
            return None;
        };
        let Progression { family, k: earlier_k, member } = self.progressions.remove(index);
        self.progressions.push(Progression { family, k, member: value });
        let distance = self.new.constant(self.new.ty(value), k.wrapping_sub(earlier_k));
        let step = self.new.binary(Op::Mul, family.stride, distance);
        Some(self.new.binary(Op::Add, self.replacement(member), step))
    }
}
