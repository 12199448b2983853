//! Adds the constraints that follow from the hardware's rules about results that overlap sources.

use super::demand::operands;
use super::liveness::{Gap, Liveness};
use crate::machine::{Constraint, Function, Instruction, Kind, Mention, Place};
use wavelift_isa::{Category, Feature, Setting, Target, Traits, op};

/// Where a matrix instruction has the sum that it adds to.
pub const SUM: Place = Place::Source(2);

pub fn constrain(function: &mut Function, liveness: &Liveness, target: &Target) {
    let (replays, forwards_wrongly) = (target.xnack() != Setting::Off, target.has(Feature::MadIntraForwardBug));
    for (id, block) in function.blocks.iter() {
        for (gap, instruction) in (liveness.first_gap(id)..).zip(&function.instructions[block.instructions.range()]) {
            let (op, info) = (instruction.inst.op, instruction.inst.op.info());
            // A scalar load that is replayed after a fault may have written some of its results already.
            let clobbers_early = info.traits.contains(Traits::EARLY_CLOBBER)
                || info.category == Category::Smem && replays && instruction.definitions.len() > 1
                || matches!(op, op::V_MAD_U64_U32 | op::V_MAD_I64_I32) && forwards_wrongly;
            let constraint = if info.category == Category::Matrix
                && let Some(position) = spent_sum(function, liveness, instruction, gap)
            {
                Constraint::Tied(position)
            } else if clobbers_early && matches!(instruction.kind, Kind::Real) {
                Constraint::EarlyClobber
            } else {
                continue;
            };
            let is_free = |it: &&mut Mention| it.place == Place::Destination(0) && it.constraint == Constraint::Any;
            let results = &mut function.mentions[instruction.definitions.range()];
            results.iter_mut().filter(is_free).for_each(|mention| mention.constraint = constraint);
        }
    }
}

/// The position of a matrix instruction's sum, if the result may as well take its registers.
fn spent_sum(function: &Function, liveness: &Liveness, instruction: &Instruction, gap: Gap) -> Option<u8> {
    let uses = function.uses(instruction);
    let (position, sum) = operands(uses).find(|(_, operand)| operand[0].place == SUM)?;
    let needs_gathering = sum[0].vreg == sum[sum.len() - 1].vreg;
    let is_spent = needs_gathering || sum.iter().any(|it| !liveness.is_live(it.vreg, gap + 1));
    let bounds = sum.iter().map(|it| it.vreg).min()?..=sum.iter().map(|it| it.vreg).max()?;
    let is_in_sum = |vreg| bounds.contains(&vreg) && sum.iter().any(|it| it.vreg == vreg);
    let is_a_factor_too = uses.iter().any(|other| other.place != SUM && is_in_sum(other.vreg));
    (is_spent && !is_a_factor_too && sum.len() == instruction.definitions.len()).then_some(position as u8)
}
