//! Finds what a function computes in lanes that are not active: the backward slice of `strict.wwm` and `strict.wqm`.
//!
//! It ends at the first operand of `set.inactive`, at the function's inputs, and at whatever has an effect.

use super::spread::Mask;
use crate::{Body, Effects, EntityRef, Intrinsic, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Widening {
    None,
    Quads,
    Wave,
}

impl Widening {
    pub(super) fn lanes(self, active: Mask, wave_size: u32) -> Mask {
        const FIRST_OF_QUADS: Mask = Mask::MAX / 0xf;
        match self {
            Self::None => active,
            Self::Quads => ((active | active >> 1 | active >> 2 | active >> 3) & FIRST_OF_QUADS) * 0xf,
            Self::Wave => Mask::MAX >> (Mask::BITS - wave_size),
        }
    }
}

/// One for each value, or none if the function widens nothing.
pub(super) fn find_slice(body: &Body) -> Vec<Widening> {
    let asked = |&inst: &Value| match body[inst].op {
        Op::Intrinsic(Intrinsic::WholeWave) => Some((body.operands(inst)[0], Widening::Wave)),
        Op::Intrinsic(Intrinsic::StrictQuad) => Some((body.operands(inst)[0], Widening::Quads)),
        _ => None,
    };
    let mut pending: Vec<_> = body.blocks.values().flat_map(|block| &block.insts).filter_map(asked).collect();
    if pending.is_empty() {
        return Vec::new();
    }
    // What each value is made from in the added lanes, if it is made there at all.
    let mut sources: Vec<Option<Vec<Value>>> = vec![None; body.value_count()];
    for block in body.blocks.values() {
        for &inst in &block.insts {
            sources[inst.index()] = match body[inst].op {
                Op::Intrinsic(Intrinsic::SetInactive) => Some(body.operands(inst)[1..].into()),
                Op::Call(_) | Op::LaneCopy => None,
                op => (op.effects() != Effects::Writes).then(|| body.operands(inst).into()),
            };
        }
        for edge in &block.terminator.edges {
            for (parameter, &argument) in body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
                sources[parameter.index()].get_or_insert_default().push(argument);
            }
        }
    }
    let mut slice = vec![Widening::None; body.value_count()];
    while let Some((value, widening)) = pending.pop() {
        if let Some(sources) = sources[value.index()].as_ref().filter(|_| slice[value.index()] < widening) {
            slice[value.index()] = widening;
            pending.extend(sources.iter().map(|&source| (source, widening)));
        }
    }
    slice
}
