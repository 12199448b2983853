//! How many registers an instruction needs at worst, so that its operands can always be arranged.

use super::liveness::{Gap, Liveness};
use super::registers::alignment;
use crate::machine::{Bank, Constraint, Function, Instruction, Kind, Mention, Vreg};
use wavelift_isa::{Reg, Target};

/// The operands that some mentions make up, each with the position of its first mention among them.
#[inline]
pub fn operands(mentions: &[Mention]) -> impl Iterator<Item = (usize, &[Mention])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        next += usize::from(mentions.get(start)?.width);
        Some((start, &mentions[start..next]))
    })
}

/// The definition that is tied to the used operand at `position`, by its own position.
pub fn tied_definition(definitions: &[Mention], position: usize) -> Option<usize> {
    let is_tied = |it: &Mention| matches!(it.constraint, Constraint::Tied(tied) if usize::from(tied) == position);
    operands(definitions).find(|(_, result)| is_tied(&result[0])).map(|(at, _)| at)
}

/// An earlier operand that has the same values as the one at `position`, and may be anywhere too.
#[inline]
pub fn earlier_twin(uses: &[Mention], position: usize) -> Option<usize> {
    let values = |at: usize| uses[at..][..uses[at].width.into()].iter().map(|mention| mention.vreg);
    let is_free = |at: usize| matches!(uses[at].constraint, Constraint::Any | Constraint::PreferVcc);
    let mut alike = operands(&uses[..position]).filter(|(_, it)| it[0].vreg == uses[position].vreg).map(|(at, _)| at);
    alike.find(|&at| is_free(at) && is_free(position) && values(at).eq(values(position)))
}

fn is_in_vcc(mention: &Mention) -> bool {
    matches!(mention.constraint.fixed(), Some(Reg::VCC | Reg::VCC_HI))
}

/// [`operand_demand`] is never more than this, since alignment at most doubles an operand.
#[inline]
pub fn demand_bound(instruction: &Instruction) -> u32 {
    2 * (instruction.uses.len() + instruction.definitions.len()) as u32
}

/// The registers of `bank` that the instruction needs besides one for each value that lives through it.
pub fn operand_demand(
    function: &Function,
    instruction: &Instruction,
    bank: Bank,
    target: &Target,
    survives: impl Fn(Vreg) -> bool,
) -> u32 {
    let (uses, definitions) = (function.uses(instruction), function.definitions(instruction));
    let counts = |operand: &[Mention]| function.banks[operand[0].vreg] == bank && !is_in_vcc(&operand[0]);
    let padded = |operand: &[Mention]| operand.len().next_multiple_of(alignment(bank, operand.len(), target));
    let is_call = instruction.kind == Kind::Call;

    // Results may lie over the operands that die. All else needs registers of its own.
    let (mut apart, mut dying, mut results) = (0, 0, 0);
    for (position, operand) in operands(uses).filter(|(_, operand)| counts(operand)) {
        if is_call {
            dying += padded(operand);
        } else if operand[0].fixed().is_some() || tied_definition(definitions, position).is_some() {
            apart += padded(operand);
        } else if earlier_twin(uses, position).is_some_and(|twin| tied_definition(definitions, twin).is_none()) {
            // It shares the earlier operand's registers.
        } else if !operand.iter().any(|mention| survives(mention.vreg)) {
            dying += padded(operand);
        } else if operand.len() > 1 {
            let is_first = |at: usize| !uses[..at].iter().any(|it| it.width > 1 && it.vreg == uses[at].vreg);
            let staying = (position..position + operand.len()).filter(|&at| survives(uses[at].vreg) && is_first(at));
            apart += padded(operand) - staying.count();
        }
    }
    for (_, operand) in operands(definitions).filter(|(_, operand)| counts(operand)) {
        match operand[0].constraint {
            Constraint::Tied(_) => {}
            Constraint::EarlyClobber | Constraint::Fixed(_) | Constraint::EarlyFixed(_) if !is_call => {
                apart += padded(operand)
            }
            _ => results += padded(operand),
        }
    }
    (apart + dying.max(results)) as u32
}

/// The values of `bank` that are live both before and after the instruction at `gap`.
pub fn living_through(
    function: &Function,
    liveness: &Liveness,
    instruction: &Instruction,
    gap: Gap,
    bank: Bank,
) -> u32 {
    let results = function.definitions(instruction).iter().filter(|it| function.banks[it.vreg] == bank).count();
    liveness.pressure[gap as usize + 1][bank as usize] - results as u32
}

/// The fewest registers in which an instruction fits by itself. Windows may not fit between fixed operands.
fn least_limit(function: &Function, instruction: &Instruction, bank: Bank, target: &Target) -> u32 {
    let mentions = function.uses(instruction).iter().chain(function.definitions(instruction));
    let (mut fixed_end, mut has_window) = (0, false);
    for mention in mentions.filter(|mention| function.banks[mention.vreg] == bank) {
        match mention.fixed() {
            _ if is_in_vcc(mention) => {}
            Some(reg) => fixed_end = fixed_end.max(u32::from(reg.index()) + 1),
            None => has_window |= mention.width > 1,
        }
    }
    operand_demand(function, instruction, bank, target, |_| false) + if has_window { fixed_end } else { 0 }
}

/// What a whole function asks of one file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// Enough for it to need no spill, calls aside.
    pub peak: u32,
    pub across_calls: u32,
    /// Enough for any one instruction. It is known only where `peak` is over the limit.
    pub floor: u32,
}

impl Demand {
    /// Looks closely only at the instructions that might need more than `limit`.
    pub fn measure(function: &Function, liveness: &Liveness, bank: Bank, limit: u32, target: &Target) -> Self {
        let mut demand = Demand::default();
        let pressure = liveness.peak()[bank as usize];
        if pressure == 0 || pressure + liveness.highest_demand_bound <= limit && liveness.calls.is_empty() {
            return Demand { peak: pressure, ..demand };
        }
        // Only a scalar may be live and yet count in no demand, by being in VCC.
        if bank != Bank::Scalar {
            demand.peak = pressure;
        }
        for block in function.blocks.keys() {
            demand.peak = demand.peak.max(liveness.pressure[liveness.first_gap(block) as usize][bank as usize]);
            for (gap, instruction) in (liveness.first_gap(block)..).zip(function.instructions_of(block)) {
                let after = liveness.pressure[gap as usize + 1][bank as usize];
                let most = demand_bound(instruction);
                let is_free = |mentions: &[Mention]| mentions.iter().all(|it| it.constraint.fixed().is_none());
                let sets_no_record = || {
                    after + most <= demand.peak
                        && most <= demand.floor
                        && is_free(function.uses(instruction))
                        && is_free(function.definitions(instruction))
                };
                if (after + most <= limit || sets_no_record()) && !matches!(instruction.kind, Kind::Call) {
                    demand.peak = demand.peak.max(after);
                    continue;
                }
                let through = living_through(function, liveness, instruction, gap, bank);
                let own = operand_demand(function, instruction, bank, target, |vreg| liveness.is_live(vreg, gap + 1));
                demand.peak = demand.peak.max(through + own);
                if instruction.kind == Kind::Call {
                    demand.across_calls = demand.across_calls.max(through);
                }
                if through + own > limit {
                    demand.floor = demand.floor.max(least_limit(function, instruction, bank, target));
                }
            }
        }
        demand
    }
}
