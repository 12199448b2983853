//! Aggressive coalescing: joins virtual registers into *groups* whose members keep fixed distances, so that moves
//! between them vanish. Two values interfere where their live intervals overlap.
//!
//! A group is a row of *columns*, one for each register that it will take. Values share a column if a phi or a tied
//! operand links them and they are never live at once, and the dwords of a tuple stand in neighbouring columns. Where a
//! dword cannot stand in its column, the column is kept free at that instruction for a copy. Inner loops choose first.

mod groups;
mod loads;

pub use groups::{Groups, Position, Unit};

use super::demand::{earlier_twin, operands, tied_definition};
use super::inactive_lanes::end_for_waiting_lanes;
use super::liveness::{Gap, Liveness};
use super::registers::alignment;
use crate::machine::{Bank, Block, Constraint, Function, Instruction, Kind, Mention, Place, Vreg};
use cranelift_entity::packed_option::PackedOption;
use loads::Clause;
use std::cmp::Reverse;
use wavelift_isa::{Op, Setting, Target, op};

#[derive(Clone, Copy)]
enum Affinity {
    Same(Vreg, Vreg),
    /// A used operand that is wide or tied, by its first mention, and the first register of what is tied to it.
    Operand {
        mention: u32,
        gap: Gap,
        tied: PackedOption<Vreg>,
    },
}

/// What coalescing finds.
#[derive(Default)]
pub struct Coalescing {
    pub groups: Groups,
    /// Where the operands that need copies are gathered, by their first mentions, in order.
    pub windows: Vec<(u32, Position)>,
    /// The mentions that ask for a certain register.
    pub hints: Vec<Mention>,
    /// Each with its weight.
    affinities: Vec<(u32, Affinity)>,
    /// Sums and their addends, which only gain a shorter encoding from one register.
    sums: Vec<(Vreg, Vreg)>,
    clause: Clause,
    positions: Vec<Position>,
    runs: Vec<(usize, usize)>,
}

/// The operation that does the same with its third source in its destination, and has a short form.
#[inline]
pub fn accumulating_form(instruction: &Instruction, target: &Target) -> Option<Op> {
    let short = match instruction.inst.op {
        op::V_FMA_F32 => op::V_FMAC_F32,
        op::V_MAD_F32 => op::V_MAC_F32,
        _ => return None,
    };
    let is_plain = instruction.inst.is_plain() && !instruction.inst.form.is_dpp();
    (instruction.kind == Kind::Real && is_plain && target.has_op(short)).then_some(short)
}

pub struct Coalescer<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    target: &'a Target,
    out: &'a mut Coalescing,
}

impl<'a> Coalescer<'a> {
    pub fn new(out: &'a mut Coalescing, function: &'a Function, liveness: &'a Liveness, target: &'a Target) -> Self {
        out.groups.reset(function, liveness);
        out.windows.clear();
        out.hints.clear();
        Self { function, liveness, target, out }
    }

    pub fn coalesce_all(mut self) {
        let (function, liveness) = (self.function, self.liveness);
        let replays = self.target.xnack() != Setting::Off;
        self.out.affinities.reserve(function.incoming.len() + function.instructions.len() / 4);
        for (id, block) in function.blocks.iter() {
            self.collect_phis(block, |_| true);
            self.out.clause.end();
            for (gap, instruction) in (liveness.first_gap(id)..).zip(function.instructions_of(id)) {
                self.collect_operands(instruction, gap, block.heat());
                if replays {
                    self.extend_clause(instruction, gap);
                }
                if accumulating_form(instruction, self.target).is_some()
                    && let ([result], [.., addend]) = (function.definitions(instruction), function.uses(instruction))
                    && addend.place == Place::Source(2)
                    && function.banks[addend.vreg] == Bank::Vector
                    && !liveness.is_live(addend.vreg, gap + 1)
                {
                    self.out.sums.push((addend.vreg, result.vreg));
                }
            }
        }
        for &vreg in &function.read_in_waiting_lanes {
            if let Some(end) = end_for_waiting_lanes(function, liveness, vreg) {
                let position = self.position(vreg);
                self.out.groups.reserve_until(position, end);
            }
        }
        self.join_all();
        self.shelter_pending_loads();
    }

    /// Looks only at the spill slots of `bank`.
    pub fn coalesce_slots(mut self, bank: Bank) {
        let function = self.function;
        for (id, block) in function.blocks.iter() {
            self.collect_phis(block, |it| it == bank);
            for (gap, instruction) in (self.liveness.first_gap(id)..).zip(function.instructions_of(id)) {
                if matches!(instruction.kind, Kind::Copy) {
                    self.collect_operands(instruction, gap, block.heat());
                }
            }
        }
        self.join_all();
    }

    fn collect_phis(&mut self, block: &Block, is_wanted: impl Fn(Bank) -> bool) {
        let function = self.function;
        for phi in function.phis[block.phis.range()].iter().filter(|phi| is_wanted(function.banks[phi.result])) {
            let bank = function.banks[phi.result];
            for (vreg, from) in function.incoming_registers(block, phi) {
                if function.banks[vreg] == bank {
                    let weight = block.heat().min(function.blocks[from].heat());
                    self.out.affinities.push((weight, Affinity::Same(phi.result, vreg)));
                }
            }
        }
    }

    #[inline]
    fn collect_operands(&mut self, instruction: &Instruction, gap: Gap, weight: u32) {
        let (uses, definitions) = (self.function.uses(instruction), self.function.definitions(instruction));
        if !(uses.iter().all(is_unconstrained) && definitions.iter().all(is_unconstrained)) {
            self.collect_constraints(instruction, gap, weight);
        }
    }

    /// Makes a group of each wide result, and lists what else should be joined.
    #[inline(never)]
    fn collect_constraints(&mut self, instruction: &Instruction, gap: Gap, weight: u32) {
        let (uses, definitions) = (self.function.uses(instruction), self.function.definitions(instruction));
        let has_ties = definitions.iter().any(|it| matches!(it.constraint, Constraint::Tied(_)));
        for (position, operand) in operands(uses) {
            self.note_hint(operand);
            let tied = if has_ties { tied_definition(definitions, position) } else { None };
            if (tied.is_some() || operand.len() > 1 && earlier_twin(uses, position).is_none())
                && operand[0].constraint.fixed().is_none()
            {
                let (mention, tied) = (instruction.uses.start + position as u32, tied.map(|at| definitions[at].vreg));
                self.out.affinities.push((weight, Affinity::Operand { mention, gap, tied: tied.into() }));
            }
        }
        for (_, result) in operands(definitions) {
            self.note_hint(result);
            let early = result[0].constraint.is_early().then_some(gap);
            if result.len() > 1 || early.is_some() {
                let bank = self.function.banks[result[0].vreg];
                let shape = (bank, alignment(bank, result.len(), self.target));
                self.out.groups.add_tuple(self.liveness, shape, result.iter().map(|it| it.vreg), early);
            }
        }
    }

    #[inline]
    fn note_hint(&mut self, operand: &[Mention]) {
        match operand[0].constraint {
            Constraint::Fixed(_) | Constraint::EarlyFixed(_) => self.out.hints.extend_from_slice(operand),
            Constraint::PreferVcc => self.out.hints.push(operand[0]),
            _ => {}
        }
    }

    fn join_all(&mut self) {
        let (affinities, sums) = (std::mem::take(&mut self.out.affinities), std::mem::take(&mut self.out.sums));
        // They come in long runs of one weight, and only those are sorted.
        let mut runs: Vec<_> = affinities.chunk_by(|left, right| left.0 == right.0).collect();
        runs.sort_by_key(|run| Reverse(run[0].0));
        for &(_, affinity) in runs.into_iter().flatten() {
            match affinity {
                Affinity::Same(first, second) => self.join(first, second),
                Affinity::Operand { mention, gap, tied } => self.gather(mention, gap, tied.expand()),
            }
        }
        sums.into_iter().for_each(|(addend, sum)| self.join(addend, sum));
        self.out.windows.sort_unstable_by_key(|&(mention, _)| mention);
    }

    #[inline]
    fn position(&mut self, vreg: Vreg) -> Position {
        self.out.groups.position(self.liveness, self.function.banks[vreg], vreg)
    }

    fn join(&mut self, first: Vreg, second: Vreg) {
        let first = self.position(first);
        if !self.out.groups.absorb(self.liveness, first, second) {
            let second = self.position(second);
            self.out.groups.join(first, second, |_| true);
        }
    }

    /// Brings the dwords of the operand that starts at mention `first` side by side.
    fn gather(&mut self, first: u32, gap: Gap, tied: Option<Vreg>) {
        let (function, liveness) = (self.function, self.liveness);
        let Coalescing { groups, positions, runs, windows, .. } = &mut *self.out;
        let operand = &function.mentions[first as usize..][..function.mentions[first as usize].width.into()];
        let bank = function.banks[operand[0].vreg];
        let alignment = alignment(bank, operand.len(), self.target);
        // Most operands are results that were made together.
        let whole = groups.position_of_tuple(operand.iter().map(|it| it.vreg));
        if tied.is_none() && whole.is_some_and(|first| groups.align(first, alignment)) {
            return;
        }
        // Of the others, most have dwords that nothing else has asked for.
        let is_loose = |(at, mention): (usize, &Mention)| {
            !groups.is_member(mention.vreg) && operand[..at].iter().all(|earlier| earlier.vreg != mention.vreg)
        };
        if tied.is_none() && operand.iter().enumerate().all(is_loose) {
            groups.add_tuple(liveness, (bank, alignment), operand.iter().map(|it| it.vreg), None);
            return;
        }
        positions.clear();
        runs.clear();
        for (at, mention) in operand.iter().enumerate() {
            let position = match whole {
                Some(first) => first.plus(at as i32),
                None => groups.position(liveness, bank, mention.vreg),
            };
            match (runs.last_mut(), positions.last()) {
                (Some((_, length)), Some(previous)) if previous.plus(1) == position => *length += 1,
                _ => runs.push((at, 1)),
            }
            positions.push(position);
        }
        let is_whole = runs.len() == 1;
        let window = match tied {
            Some(result) => groups.position(liveness, function.banks[result], result),
            None if is_whole && groups.align(positions[0], alignment) => return,
            None => groups.add_window(bank, operand.len(), alignment),
        };
        if runs.len() < operand.len() {
            runs.sort_by_key(|&(_, length)| Reverse(length));
        }
        for &(start, _) in runs.iter() {
            let (from, into) = (groups.find(positions[start]), groups.find(window).plus(start as i32));
            // What the group brings into the window at this instruction must be what belongs there.
            let brings_no_stranger = |groups: &Groups| {
                let brought = (0..).map(|at| from.plus(at - start as i32));
                is_whole
                    || (positions.iter().zip(brought))
                        .all(|(&wanted, brought)| groups.find(wanted) == brought || !groups.is_needed(brought, gap))
            };
            groups.join(from, into, brings_no_stranger);
        }
        let window = groups.find(window);
        if is_whole && groups.find(positions[0]) == window {
            return;
        }
        let mut needs_copies = false;
        for (at, &position) in (0..).zip(positions.iter()) {
            if groups.find(position) != window.plus(at) {
                needs_copies = true;
                groups.reserve(window.plus(at), gap);
            }
        }
        if needs_copies {
            windows.push((first, window));
        }
    }
}

#[inline]
fn is_unconstrained(mention: &Mention) -> bool {
    mention.width == 1 && matches!(mention.constraint, Constraint::Any)
}
