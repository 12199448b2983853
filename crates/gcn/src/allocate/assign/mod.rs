//! Walks the function once, and settles the register of every mention and the moves that this takes. It is a tree scan
//! with repairing, after Colombet, Boissinot, Brisk, Hack and Rastello, "Graph-coloring and treescan register
//! allocation using repairing" (2011).
//!
//! A value goes to the register of its colour, and most instructions find their operands as they need them. Where one
//! does not, [`repair`] moves values about, which always succeeds since spilling has left room. Where paths meet,
//! values return to their colours, and [`edges`] adds the moves for that and for the phis.
//!
//! Only the *miscoloured* values are written down at the ends of a block, so one that merely passes through costs
//! little.

mod backups;
mod blocks;
mod edges;
mod file;
mod repair;

pub use edges::{Edge, Site};

use super::coalesce::Coalescing;
use super::colour::Colouring;
use super::demand::operands;
use super::inactive_lanes::Overwrites;
use super::liveness::{Gap, Liveness, segment_after};
use super::moves::{Location, Source, Step, sequence};
use super::registers::{Files, LOW_VGPRS, RegisterSet, alignment, bank_of, file_size, number};
use super::slots::Slots;
use crate::machine::{Bank, BlockId, Constraint, Function, Instruction, Kind, Mention, Vreg};
use blocks::Boundaries;
use cranelift_entity::EntityRef;
use file::RegisterFile;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::Error;
use wavelift_isa::{Reg, Target};

/// The outcome of allocation.
#[derive(Default)]
pub struct Assignment {
    /// For each mention of a register.
    pub registers: Vec<Reg>,
    pub steps: Vec<Step>,
    /// For each gap, where its steps start. Those of a [`Kind::Copy`] are the last of the gap before it.
    step_starts: Vec<u32>,
    /// Those that have steps, in the order of their sources and then in the order in which they are to be run.
    pub edges: Vec<Edge>,
    /// Where each phi's result arrives.
    pub phi_locations: Vec<Option<Location>>,
    pub used: [RegisterSet; 3],
    pub overwrites: Overwrites,
    /// Where the values of waiting lanes are kept from those.
    backups: Vec<Location>,
}

impl Assignment {
    #[inline]
    pub fn first_step(&self, gap: Gap) -> usize {
        self.step_starts[gap as usize] as usize
    }

    pub fn steps_at(&self, gap: Gap) -> &[Step] {
        &self.steps[self.first_step(gap)..self.first_step(gap + 1)]
    }

    /// The dwords of the stack that backups take, after those of the slots.
    pub fn backup_dwords(&self) -> u32 {
        self.backups.iter().filter(|backup| matches!(backup, Location::Stack(_))).count() as u32
    }

    pub fn edges_from(&self, block: BlockId) -> &[Edge] {
        let later = &self.edges[self.edges.partition_point(|edge| edge.from < block)..];
        &later[..later.iter().take_while(|edge| edge.from == block).count()]
    }
}

/// What the walk works from.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub function: &'a Function,
    pub target: &'a Target,
    pub liveness: &'a Liveness,
    pub coalescing: &'a Coalescing,
    pub colouring: &'a Colouring,
    pub slots: &'a Slots,
    /// What values may take, beyond the registers that an operand names itself. VCC is not among them: only lane masks
    /// that ask for it go there, so it counts in no demand.
    pub allowed: &'a Files,
    /// The part of that which costs no occupancy.
    pub preferred: &'a Files,
    /// What outlasts each of the function's calls.
    pub preserved: &'a Files,
}

/// Buffers that are kept from one function to the next.
#[derive(Default)]
pub struct Scratch {
    /// Where each value is, or last was.
    locations: Vec<Reg>,
    /// The values that have been in a register other than their colour.
    strays: Vec<Vreg>,
    /// The register that each unit without a colour last started at.
    adopted: FxHashMap<u32, u16>,
    boundaries: Boundaries,
    moves: Vec<(Location, Source)>,
    /// What each register that a repair has claimed for reading must hold.
    wanted: Vec<Vreg>,
}

struct Walker<'a> {
    inputs: Inputs<'a>,
    scratch: &'a mut Scratch,
    out: &'a mut Assignment,
    file: RegisterFile,
    /// Whether a free register may hold a copy of a live value.
    has_copies: bool,
    has_high_vgprs: bool,
}

pub fn assign(inputs: Inputs, scratch: &mut Scratch, out: &mut Assignment) -> Result<(), Error> {
    let Inputs { function, liveness, .. } = inputs;
    scratch.locations.resize(function.banks.len(), Reg(0));
    scratch.strays.clear();
    scratch.adopted.clear();
    scratch.boundaries.reset(function, liveness);
    out.registers.resize(function.mentions.len(), Reg(0));
    out.steps.clear();
    out.step_starts.clear();
    out.step_starts.reserve(liveness.gap_count() as usize + 1);
    out.edges.clear();
    out.backups.clear();
    out.phi_locations.clear();
    out.phi_locations.resize(function.phis.len(), None);

    let has_high_vgprs = inputs.allowed.of(Bank::Vector).end() > LOW_VGPRS;
    let mut walker =
        Walker { inputs, scratch, out, file: RegisterFile::new(inputs.target), has_copies: false, has_high_vgprs };
    function.blocks.keys().try_for_each(|block| walker.walk(block))?;
    walker.start_steps(liveness.gap_count());
    walker.out.used = Bank::FILES.map(|bank| walker.file.used.of(bank) | walker.file.taken.of(bank));
    walker.out.overwrites = Overwrites::find(function, &walker.out.registers);
    walker.connect_blocks();
    Ok(())
}

impl Walker<'_> {
    fn walk(&mut self, block: BlockId) -> Result<(), Error> {
        let Inputs { function, liveness, .. } = self.inputs;
        self.enter(block);
        let (mut gap, mut rest) = (liveness.first_gap(block), function.instructions_of(block));
        loop {
            let simple = self.assign_simple(rest, gap);
            let [instruction, later @ ..] = &rest[simple..] else { break };
            (gap, rest) = (gap + simple as Gap, later);
            if !self.fits(instruction, gap) || self.has_high_vgprs && self.is_out_of_reach(instruction) {
                self.start_steps(gap);
                self.repair(instruction, gap)?;
            }
            self.execute(instruction, gap);
            gap += 1;
            if matches!(instruction.kind, Kind::Entry | Kind::Call) && !rest.is_empty() {
                self.move_to_colours(function.definitions(instruction), gap);
            }
        }
        self.leave(block);
        Ok(())
    }

    /// Steps that are added from now on belong to `gap`.
    fn start_steps(&mut self, gap: Gap) {
        self.out.step_starts.resize(gap as usize + 1, self.out.steps.len() as u32);
    }

    /// The common case of [`Self::fits`] and [`Self::execute`] in one: the operands are in place, and there is at most
    /// one result, whose colour is free. Tells for how many of `instructions` that holds.
    #[inline(never)]
    fn assign_simple(&mut self, instructions: &[Instruction], gap: Gap) -> usize {
        let Inputs { function, liveness, colouring, target, .. } = self.inputs;
        let (locations, registers) = (&mut self.scratch.locations[..], &mut self.out.registers[..]);
        for (done, instruction) in instructions.iter().enumerate() {
            let (after, results) = (gap + done as Gap + 1, function.definitions(instruction));
            if matches!(instruction.kind, Kind::Entry | Kind::Call | Kind::Copy | Kind::Pseudo(_))
                || results.first().is_some_and(|it| usize::from(it.width) != results.len() || !is_free(it))
                || !place_uses(function.uses(instruction), locations, &mut registers[instruction.uses.range()], target)
            {
                return done;
            }
            let Some(first) = results.first() else { continue };
            let Some(first) = colouring.colour(first.vreg) else { return done };
            let mut define = |place: &mut Reg, vreg: Vreg, reg: Reg, file: &mut RegisterFile| {
                (*place, locations[vreg.index()]) = (reg, reg);
                file.occupy(reg, vreg, end_of_result(liveness, vreg));
            };
            if let [only] = results {
                if self.file.is_taken_at(first, after) {
                    return done;
                }
                define(&mut registers[instruction.definitions.start as usize], only.vreg, first, &mut self.file);
                continue;
            }
            if (0..results.len() as u16).any(|offset| self.file.is_taken_at(first.plus(offset), after)) {
                return done;
            }
            // The dwords of one result are in one group, so each gets its colour.
            for ((offset, result), place) in (0..).zip(results).zip(&mut registers[instruction.definitions.range()]) {
                define(place, result.vreg, first.plus(offset), &mut self.file);
            }
        }
        instructions.len()
    }

    /// Moves results from the registers where they had to arrive to their colours, as far as those are free.
    fn move_to_colours(&mut self, results: &[Mention], gap: Gap) {
        let Inputs { liveness, colouring, .. } = self.inputs;
        let as_move = |&Mention { vreg, .. }: &Mention| {
            let (from, to) = (self.scratch.locations[vreg.index()], colouring.colour(vreg)?);
            (from != to && liveness.is_used(vreg) && liveness.is_live(vreg, gap)).then_some((vreg, from, to))
        };
        let mut moves: SmallVec<[_; 8]> = results.iter().filter_map(as_move).collect();
        loop {
            let is_vacated = |reg: Reg| moves.iter().any(|&(_, from, _)| from == reg);
            let is_stuck = |&(.., to): &(_, _, Reg)| self.file.is_taken_at(to, gap) && !is_vacated(to);
            let Some(stuck) = moves.iter().position(is_stuck) else { break };
            moves.remove(stuck);
        }
        if moves.is_empty() {
            return;
        }
        moves.iter().for_each(|&(_, from, _)| self.file.release(from));
        for (vreg, from, to) in moves {
            self.scratch.moves.push((Location::Register(to), Source::At(Location::Register(from))));
            self.occupy(vreg, to, gap);
        }
        self.has_copies = true;
        self.start_steps(gap);
        sequence(&mut self.scratch.moves, self.inputs.target, &mut self.out.steps);
    }

    /// Gives the mentions their registers if that takes no move, and tells whether it does.
    fn fits(&mut self, instruction: &Instruction, gap: Gap) -> bool {
        let Inputs { function, colouring, target, .. } = self.inputs;
        let (uses, registers) = (instruction.uses.range(), &mut self.out.registers[..]);
        if matches!(instruction.kind, Kind::Call)
            || !place_uses(function.uses(instruction), &self.scratch.locations, &mut registers[uses.clone()], target)
        {
            return false;
        }
        for (position, result) in operands(function.definitions(instruction)) {
            let (vreg, constraint) = (result[0].vreg, result[0].constraint);
            let first = match (constraint, colouring.colour(vreg)) {
                _ if function.banks[vreg].is_slot() => continue,
                (Constraint::Fixed(reg) | Constraint::EarlyFixed(reg), _) => reg,
                (Constraint::Tied(tied), _) => registers[uses.start + usize::from(tied)],
                (_, Some(colour)) => colour,
                (_, None) => return false,
            };
            let (earlier, places) = registers[instruction.definitions.range()].split_at_mut(position);
            let written = if constraint.is_early() { gap } else { gap + 1 };
            for (offset, place) in (0..).zip(&mut places[..result.len()]) {
                *place = first.plus(offset);
                if self.file.is_taken_at(*place, written) || position > 0 && earlier.contains(place) {
                    return false;
                }
            }
        }
        true
    }

    /// Whether an operand that [`Self::fits`] has placed lies beyond the VGPRs that it can name.
    fn is_out_of_reach(&self, instruction: &Instruction) -> bool {
        instruction.uses.range().chain(instruction.definitions.range()).any(|at| {
            let (mention, reg) = (&self.inputs.function.mentions[at], self.out.registers[at]);
            reg.is_vgpr() && number(reg) >= LOW_VGPRS && instruction.wants_low_vgprs(mention)
        })
    }

    /// Follows what the instruction does to the registers, once its mentions have theirs.
    fn execute(&mut self, instruction: &Instruction, gap: Gap) {
        let Inputs { function, liveness, slots, .. } = self.inputs;
        match instruction.kind {
            Kind::Copy => {
                self.start_steps(gap);
                let location = |at: usize| {
                    slots.place(function.mentions[at].vreg).unwrap_or(Location::Register(self.out.registers[at]))
                };
                let pairs = instruction.definitions.range().zip(instruction.uses.range());
                self.scratch.moves.extend(pairs.map(|(to, from)| (location(to), Source::At(location(from)))));
                sequence(&mut self.scratch.moves, self.inputs.target, &mut self.out.steps);
            }
            // Repairing has freed the registers of the operands that die.
            Kind::Call => self.file.forget_copies(),
            _ => {}
        }
        for (at, &Mention { vreg, .. }) in instruction.definitions.range().zip(function.definitions(instruction)) {
            if !function.banks[vreg].is_slot() {
                self.occupy_until(vreg, self.out.registers[at], end_of_result(liveness, vreg));
            }
        }
    }

    /// For a value that is live at `gap`.
    fn occupy(&mut self, vreg: Vreg, reg: Reg, gap: Gap) {
        self.occupy_until(vreg, reg, segment_after(self.inputs.liveness.segments(vreg), gap).map_or(0, |it| it.to));
    }

    #[inline]
    fn occupy_until(&mut self, vreg: Vreg, reg: Reg, until: Gap) {
        self.scratch.locations[vreg.index()] = reg;
        self.file.occupy(reg, vreg, until);
        if self.inputs.colouring.colour(vreg) != Some(reg) {
            self.file.miscoloured.push(reg);
            self.scratch.strays.push(vreg);
        }
    }

    /// The value's colour, or else the register that keeps it in line with the rest of its group.
    fn preference(&self, vreg: Vreg) -> Option<usize> {
        self.inputs.colouring.colour(vreg).map(number).or_else(|| {
            let (unit, column) = self.inputs.coalescing.groups.unit_of(vreg);
            let number = usize::from(*self.scratch.adopted.get(&unit)?) + column;
            (number < file_size(self.inputs.function.banks[vreg], self.inputs.target)).then_some(number)
        })
    }

    fn adopt(&mut self, vreg: Vreg, number: usize) {
        if self.inputs.colouring.colour(vreg).is_none() {
            let (unit, column) = self.inputs.coalescing.groups.unit_of(vreg);
            match number.checked_sub(column) {
                Some(first) => self.scratch.adopted.insert(unit, first as u16),
                None => self.scratch.adopted.remove(&unit),
            };
        }
    }

    /// The one of `free` that a value should have from `gap` on: the one where it can stay longest.
    fn choose(&self, vreg: Vreg, gap: Gap, free: RegisterSet) -> Option<usize> {
        let bank = self.inputs.function.banks[vreg];
        let preference = self.preference(vreg).filter(|&it| free.contains(it));
        preference
            .or_else(|| self.longest_free(vreg, gap, free & self.inputs.preferred.of(bank), 1, 1))
            .or(free.first())
    }

    /// The window of `free` that the colouring leaves alone for as much as possible of the life of `vreg`.
    fn longest_free(&self, vreg: Vreg, gap: Gap, free: RegisterSet, width: usize, alignment: usize) -> Option<usize> {
        let Inputs { function, liveness, colouring, .. } = self.inputs;
        let (bank, segments) = (function.banks[vreg], liveness.segments(vreg));
        let saved = || free & self.inputs.preserved.of(bank);
        let prefers_saved = liveness.crosses_call(segments) && !saved().windows(width, alignment).is_empty();
        let free = if prefers_saved { saved() } else { free };
        let mut span = segment_after(segments, gap).map_or(1, |segment| segment.to - gap);
        while span > 0 {
            if let Some(first) = colouring.free(bank, gap, gap + span, free).windows(width, alignment).first() {
                return Some(first);
            }
            span = span * 2 / 3;
        }
        free.windows(width, alignment).first()
    }
}

#[inline]
fn is_free(mention: &Mention) -> bool {
    matches!(mention.constraint, Constraint::Any | Constraint::PreferVcc)
}

/// The gap from which a result needs its register no more. One that nothing uses needs it at none.
#[inline]
fn end_of_result(liveness: &Liveness, vreg: Vreg) -> Gap {
    if liveness.is_used(vreg) { liveness.first_segment(vreg).to } else { 0 }
}

/// Gives each use the register that its value is in, and tells whether the instruction can read them all there.
#[inline(always)]
fn place_uses(uses: &[Mention], locations: &[Reg], registers: &mut [Reg], target: &Target) -> bool {
    let mut previous = Reg(0);
    for (mention, place) in uses.iter().zip(registers) {
        let reg = locations[mention.vreg.index()];
        *place = reg;
        if mention.width == 1 && is_free(mention) {
            continue;
        }
        let is_right = match (mention.index, mention.constraint) {
            (_, Constraint::EarlyClobber) if is_repeated(uses, mention.vreg) => false,
            (1.., _) => reg == previous.plus(1),
            (0, Constraint::Fixed(fixed)) => reg == fixed,
            (0, _) => usize::from(reg.0) & (alignment(bank_of(reg), mention.width.into(), target) - 1) == 0,
        };
        if !is_right {
            return false;
        }
        previous = reg;
    }
    true
}

#[cold]
fn is_repeated(uses: &[Mention], vreg: Vreg) -> bool {
    uses.iter().filter(|it| it.vreg == vreg).count() > 1
}
