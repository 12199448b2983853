//! Adds the constraints that follow from the hardware's rules about results that overlap sources.

use super::demand::operands;
use super::liveness::Liveness;
use crate::machine::{Constraint, Function, Kind, Place};
use wavelift_isa::{Category, Setting, Target, Traits};

/// Where a matrix instruction has the sum that it adds to.
pub const ACCUMULATOR: Place = Place::Source(2);

pub fn constrain(function: &mut Function, liveness: &Liveness, target: &Target) {
    for block in function.blocks.keys() {
        for (gap, at) in (liveness.first_gap(block)..).zip(function.blocks[block].instructions.range()) {
            let instruction = &function.instructions[at];
            let info = instruction.inst.op.info();
            // A scalar load that is replayed after a fault may have written some of its results already.
            let is_replayed = info.category == Category::Smem && instruction.definitions.len() > 1 && target.xnack() != Setting::Off;
            let is_matrix = info.category == Category::Matrix;
            if instruction.kind != Kind::Real || !(is_replayed || is_matrix || info.traits.contains(Traits::EARLY_CLOBBER)) {
                continue;
            }
            let is_result = |(_, result): &(usize, &[_])| matches!(result, [crate::machine::Mention { place: Place::Destination(0), constraint: Constraint::Any, .. }, ..]);
            let Some((position, result)) = operands(function.definitions(instruction)).find(is_result) else { continue };
            let sum = operands(function.uses(instruction)).find(|(_, operand)| {
                let is_spent = operand.iter().any(|it| !liveness.is_live(it.vreg, gap + 1)) || operand[0].vreg == operand[operand.len() - 1].vreg;
                is_matrix && operand[0].place == ACCUMULATOR && operand.len() == result.len() && is_spent
            });
            let constraint = match sum {
                Some((tied, _)) => Constraint::Tied(tied as u8),
                None => Constraint::EarlyClobber,
            };
            let first = instruction.definitions.start as usize + position;
            let width = result.len();
            function.mentions[first..first + width].iter_mut().for_each(|mention| mention.constraint = constraint);
        }
    }
}
