//! Marks the edges that `!prof` or `llvm.expect` says are hardly ever taken.

use super::Translator;
use wavelift_ir::{Block, Exit, IntPredicate, Op, Value};

/// An edge is unlikely if another is taken so many times as often.
const ODDS: u32 = 32;

/// A bit for each unlikely one of the first edges.
pub fn unlikely_edges(weights: &[u32]) -> u64 {
    let least = weights.iter().max().map_or(0, |most| most.div_ceil(ODDS));
    weights.iter().zip(0..u64::BITS).filter(|&(&weight, _)| weight < least).map(|(_, at)| 1 << at).sum()
}

/// That a value of the current block is most often this constant, or hardly ever.
#[derive(Clone, Copy)]
pub struct Expectation {
    value: Value,
    constant: u128,
    holds: bool,
}

impl Translator {
    #[cold]
    pub fn mark_unlikely(&mut self, block: Block, edges: u64) {
        let numbered = self.body.blocks[block].terminator.edges.iter_mut().zip(0..u64::BITS);
        numbered.for_each(|(edge, at)| edge.is_unlikely = edges >> at & 1 != 0);
    }

    /// `rest` has the constant, and may have its probability.
    #[cold]
    pub(super) fn expect(&mut self, value: Value, rest: &[Value]) -> Value {
        let bits = |at: usize| self.body.constant_bits(*rest.get(at)?);
        let probability = bits(1).map_or(1.0, |bits| f64::from_bits(bits as u64));
        let is_decided = probability.min(1.0 - probability) * f64::from(ODDS) < probability.max(1.0 - probability);
        self.expectation =
            bits(0).filter(|_| is_decided).map(|constant| Expectation { value, constant, holds: probability > 0.5 });
        value
    }

    /// For the terminator that the current block has just got.
    #[cold]
    pub(super) fn follow_expectation(&mut self, Expectation { value, constant, holds }: Expectation) {
        let (body, terminator) = (&self.body, &self.body.blocks[self.block].terminator);
        let expected = match terminator.exit {
            Exit::Branch(tested) if tested == value => Some(usize::from(constant == 0)),
            Exit::Branch(tested) => [IntPredicate::Ne, IntPredicate::Eq].into_iter().find_map(|predicate| {
                let (_, other) = body.with_constant(tested, Op::ICmp(predicate)).filter(|it| it.0 == value)?;
                Some(usize::from((other == constant) == (predicate == IntPredicate::Ne)))
            }),
            Exit::Switch(tested, ref cases) if tested == value => {
                Some(cases.iter().position(|&case| case == constant).map_or(0, |at| at + 1))
            }
            _ => None,
        };
        if let Some(edge) = expected.and_then(|edge| 1u64.checked_shl(edge as u32)) {
            self.mark_unlikely(self.block, if holds { !edge } else { edge });
        }
    }
}
