//! Adds the constraints that follow from the hardware's rules about results that overlap sources.

use super::demand::operands;
use super::liveness::{Gap, Liveness};
use crate::machine::{Constraint, Function, Instruction, Kind, Mention, Place};
use wavelift_isa::{Category, Feature, Setting, Target, Traits, op};

/// Where a matrix instruction has the sum that it adds to.
pub const SUM: Place = Place::Source(2);

pub fn constrain(function: &mut Function, liveness: &Liveness, target: &Target) {
    for block in function.blocks.keys() {
        for (gap, at) in (liveness.first_gap(block)..).zip(function.blocks[block].instructions.range()) {
            let instruction = &function.instructions[at];
            let tie = spent_sum(function, liveness, instruction, gap).map(Constraint::Tied);
            if let Some(constraint) = tie.or(clobbers_early(instruction, target).then_some(Constraint::EarlyClobber)) {
                let is_free = |it: &&mut Mention| it.place == Place::Destination(0) && it.constraint == Constraint::Any;
                let results = &mut function.mentions[instruction.definitions.range()];
                results.iter_mut().filter(is_free).for_each(|mention| mention.constraint = constraint);
            }
        }
    }
}

fn clobbers_early(instruction: &Instruction, target: &Target) -> bool {
    let (op, info) = (instruction.inst.op, instruction.inst.op.info());
    // A scalar load that is replayed after a fault may have written some of its results already.
    let is_replayed =
        info.category == Category::Smem && instruction.definitions.len() > 1 && target.xnack() != Setting::Off;
    let forwards_wrongly =
        matches!(op, op::V_MAD_U64_U32 | op::V_MAD_I64_I32) && target.has(Feature::MadIntraForwardBug);
    instruction.kind == Kind::Real && (is_replayed || forwards_wrongly || info.traits.contains(Traits::EARLY_CLOBBER))
}

/// The position of a matrix instruction's sum, if the result may as well take its registers.
fn spent_sum(function: &Function, liveness: &Liveness, instruction: &Instruction, gap: Gap) -> Option<u8> {
    if instruction.inst.op.info().category != Category::Matrix {
        return None;
    }
    let uses = function.uses(instruction);
    let (position, sum) = operands(uses).find(|(_, operand)| operand[0].place == SUM)?;
    let needs_gathering = sum[0].vreg == sum[sum.len() - 1].vreg;
    let is_spent = needs_gathering || sum.iter().any(|it| !liveness.is_live(it.vreg, gap + 1));
    let is_a_factor_too = uses.iter().any(|other| other.place != SUM && sum.iter().any(|it| it.vreg == other.vreg));
    (is_spent && !is_a_factor_too && sum.len() == instruction.definitions.len()).then_some(position as u8)
}
