//! Walks the function once, and settles the register of every mention and the moves that this takes.
//!
//! A value goes to the home that the plan gave it, and most instructions find their operands as they need them. Where
//! one does not, [`arrange`] moves values about, which always succeeds since spilling has left room. Where paths meet,
//! values return to their homes, and [`edges`] adds the moves for that and for the phis.

mod arrange;
mod edges;
mod shelter;

pub use edges::{Edge, Site};

use super::demand::operands;
use super::inactive_lanes::Overwrites;
use super::liveness::{Gap, Liveness, segment_after};
use super::moves::{Location, Source, Step, sequence};
use super::plan::Plan;
use super::registers::{Allowed, FILE_SIZE, RegisterSet, alignment, bank_of, number, register};
use super::slots::Slots;
use crate::machine::{Bank, BlockId, Constraint, Function, Graph, Instruction, Kind, Mention, Span, Vreg};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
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
    shelters: Vec<Location>,
}

impl Assignment {
    pub fn steps_at(&self, gap: Gap) -> &[Step] {
        &self.steps[self.step_starts[gap as usize] as usize..self.step_starts[gap as usize + 1] as usize]
    }

    /// The dwords of the stack that shelters take, after those of the slots.
    pub fn shelter_dwords(&self) -> u32 {
        self.shelters.iter().filter(|shelter| matches!(shelter, Location::Stack(_))).count() as u32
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
    pub plan: &'a Plan,
    pub slots: &'a Slots,
    pub allowed: Allowed,
    /// The part of that which costs no occupancy.
    pub preferred: Allowed,
}

/// Buffers that are kept from one function to the next.
#[derive(Default)]
pub struct Scratch {
    /// Where each value is, or last was.
    locations: Vec<Reg>,
    /// The register that each unit without a home last started at.
    adopted: Vec<Option<u8>>,
    /// The values in registers, at the start and at the end of each block, for each graph.
    states: Vec<(Vreg, Reg)>,
    entries: Vec<[Span; 2]>,
    exits: Vec<[Span; 2]>,
    moves: Vec<(Location, Source)>,
}

struct Walker<'a> {
    inputs: Inputs<'a>,
    scratch: &'a mut Scratch,
    out: &'a mut Assignment,
    /// What each register holds. One that is not taken may still hold a copy of a value from earlier in the block.
    contents: [PackedOption<Vreg>; Reg::COUNT],
    taken: [RegisterSet; 3],
}

fn files(graph: Graph) -> &'static [Bank] {
    if graph == Graph::Linear { &Bank::FILES[..1] } else { &Bank::FILES[1..] }
}

pub fn assign(inputs: Inputs, scratch: &mut Scratch, out: &mut Assignment) -> Result<(), Error> {
    let function = inputs.function;
    scratch.locations.resize(function.banks.len(), Reg(0));
    scratch.adopted.clear();
    scratch.adopted.resize(inputs.plan.unit_count(), None);
    scratch.states.clear();
    scratch.entries.clear();
    scratch.exits.clear();
    out.registers.resize(function.mentions.len(), Reg(0));
    out.steps.clear();
    out.step_starts.clear();
    out.edges.clear();
    out.shelters.clear();
    out.phi_locations.clear();
    out.phi_locations.resize(function.phis.len(), None);
    out.used = Default::default();

    let contents = [PackedOption::default(); Reg::COUNT];
    let mut walker = Walker { inputs, scratch, out, contents, taken: Default::default() };
    function.blocks.keys().try_for_each(|block| walker.walk(block))?;
    walker.out.step_starts.push(walker.out.steps.len() as u32);
    walker.out.overwrites = Overwrites::find(function, &walker.out.registers);
    walker.connect_blocks();
    Ok(())
}

impl Walker<'_> {
    fn walk(&mut self, block: BlockId) -> Result<(), Error> {
        let Inputs { function, liveness, .. } = self.inputs;
        for (file, used) in self.contents.chunks_mut(FILE_SIZE).zip(self.out.used) {
            file[..used.end()].fill(PackedOption::default());
        }
        self.taken = Default::default();
        Graph::BOTH.into_iter().for_each(|graph| self.enter(block, graph));
        let entry = Graph::BOTH.map(|graph| self.save(graph));
        self.scratch.entries.push(entry);
        for phi in function.phis_of(block).iter().filter(|phi| !liveness.is_used(phi.result)) {
            self.release(phi.result);
        }

        let mut strays: &[Mention] = &[];
        for (gap, instruction) in (liveness.first_gap(block)..).zip(function.instructions_of(block)) {
            self.out.step_starts.push(self.out.steps.len() as u32);
            self.send_home(strays, gap);
            if !self.fits(instruction, gap) {
                self.arrange(instruction, gap)?;
            }
            self.execute(instruction, gap);
            let has_fixed_results = matches!(instruction.kind, Kind::Entry | Kind::Call);
            strays = if has_fixed_results { function.definitions(instruction) } else { &[] };
        }
        self.out.step_starts.push(self.out.steps.len() as u32);
        let exit = Graph::BOTH.map(|graph| self.save(graph));
        self.scratch.exits.push(exit);
        Ok(())
    }

    /// Takes over the registers of the last predecessor so far. Where paths meet, all that has a home is put there.
    fn enter(&mut self, block: BlockId, graph: Graph) {
        let Inputs { function, liveness, plan, slots, .. } = self.inputs;
        let predecessors = function.blocks[block].predecessors(graph);
        let Some(&from) = predecessors.iter().rfind(|&&from| from < block) else { return };
        let gap = liveness.first_gap(block);
        let phis = function.blocks[block].phis.range();
        let phis = phis.map(|at| (at, function.phis[at].result)).filter(|it| function.banks[it.1].graph() == graph);
        let goes_home = predecessors.len() > 1 || phis.clone().next().is_some();

        let mut homeless: SmallVec<[(Vreg, Option<Reg>); 16]> = SmallVec::new();
        let mut arrive = |walker: &mut Self, vreg: Vreg, from: Option<Reg>| {
            let home = || plan.home(vreg).map(|home| register(function.banks[vreg], home));
            match if goes_home { home() } else { from } {
                Some(reg) => walker.occupy(vreg, reg),
                None => homeless.push((vreg, from)),
            }
        };
        for at in self.scratch.exits[from.index()][graph as usize].range() {
            let (vreg, reg) = self.scratch.states[at];
            self.scratch.locations[vreg.index()] = reg;
            if liveness.is_live(vreg, gap) {
                arrive(self, vreg, Some(reg));
            }
        }
        for (_, result) in phis.clone().filter(|it| !function.banks[it.1].is_slot()) {
            arrive(self, result, None);
        }
        homeless.retain(|&mut (vreg, from)| {
            let wish = from.or_else(|| self.wish(vreg).map(|number| register(function.banks[vreg], number)));
            let allowed = self.inputs.allowed.of(function.banks[vreg]);
            let granted = wish.filter(|&reg| !self.is_taken(reg) && (from.is_some() || allowed.contains(number(reg))));
            granted.map(|reg| self.occupy(vreg, reg)).is_none()
        });
        for (vreg, _) in homeless {
            let bank = function.banks[vreg];
            if let Some(number) = self.choose(vreg, gap, self.inputs.allowed.of(bank) - self.taken[bank as usize]) {
                self.occupy(vreg, register(bank, number));
                self.adopt(vreg, number);
            }
        }
        for (at, result) in phis {
            let in_register = Location::Register(self.scratch.locations[result.index()]);
            self.out.phi_locations[at] = slots.place(result).or(Some(in_register));
        }
    }

    fn save(&mut self, graph: Graph) -> Span {
        let start = self.scratch.states.len();
        for &bank in files(graph) {
            let regs = self.taken[bank as usize].iter().map(|number| register(bank, number));
            for reg in regs {
                self.scratch.states.extend(self.contents[usize::from(reg.0)].expand().map(|vreg| (vreg, reg)));
            }
        }
        Span::new(start..self.scratch.states.len())
    }

    /// Moves results from the registers where they had to arrive to their homes, as far as those are free.
    fn send_home(&mut self, results: &[Mention], gap: Gap) {
        if results.is_empty() {
            return;
        }
        let Inputs { function, liveness, plan, .. } = self.inputs;
        let away = |mention: &Mention| {
            let (vreg, from) = (mention.vreg, self.scratch.locations[mention.vreg.index()]);
            let home = register(function.banks[vreg], plan.home(vreg)?);
            (home != from && liveness.is_used(vreg) && liveness.is_live(vreg, gap)).then_some((vreg, from, home))
        };
        let mut travellers: SmallVec<[_; 8]> = results.iter().filter_map(away).collect();
        loop {
            let is_vacated = |reg: Reg| travellers.iter().any(|&(_, from, _)| from == reg);
            let Some(stuck) = travellers.iter().position(|&(.., home)| self.is_taken(home) && !is_vacated(home)) else {
                break;
            };
            travellers.remove(stuck);
        }
        travellers.iter().for_each(|&(vreg, ..)| self.release(vreg));
        for (vreg, from, home) in travellers {
            self.scratch.moves.push((Location::Register(home), Source::At(Location::Register(from))));
            self.occupy(vreg, home);
        }
        sequence(&mut self.scratch.moves, self.inputs.target, &mut self.out.steps);
    }

    /// Gives the mentions their registers if that takes no move, and tells whether it does.
    #[inline]
    fn fits(&mut self, instruction: &Instruction, gap: Gap) -> bool {
        let Inputs { function, liveness, plan, target, .. } = self.inputs;
        if instruction.kind == Kind::Call {
            return false;
        }
        let (uses, definitions) = (function.uses(instruction), function.definitions(instruction));
        let first_use = instruction.uses.start as usize;
        for (at, mention) in (first_use..).zip(uses) {
            let reg = self.scratch.locations[mention.vreg.index()];
            self.out.registers[at] = reg;
            let is_right = match (mention.index, mention.constraint) {
                (_, Constraint::EarlyClobber) if uses.iter().filter(|it| it.vreg == mention.vreg).count() > 1 => false,
                (0, Constraint::Fixed(fixed)) => reg == fixed,
                (0, _) => number(reg) & (alignment(bank_of(reg), mention.width.into(), target) - 1) == 0,
                _ => reg == self.out.registers[at - 1].plus(1),
            };
            if !is_right {
                return false;
            }
        }
        for (position, result) in operands(definitions) {
            let (vreg, constraint) = (result[0].vreg, result[0].constraint);
            let bank = function.banks[vreg];
            let first = match (constraint, plan.home(vreg)) {
                _ if bank.is_slot() => continue,
                (Constraint::Fixed(reg) | Constraint::EarlyFixed(reg), _) => reg,
                (Constraint::Tied(tied), _) => self.out.registers[first_use + usize::from(tied)],
                (_, Some(home)) => register(bank, home),
                (_, None) => return false,
            };
            let earlier = instruction.definitions.start as usize..instruction.definitions.start as usize + position;
            for (at, reg) in (earlier.end..).zip((0..result.len() as u16).map(|offset| first.plus(offset))) {
                let holder = self.contents[usize::from(reg.0)].expand().filter(|_| self.is_taken(reg));
                let is_needed = |holder| constraint.is_early() || liveness.is_live(holder, gap + 1);
                if holder.is_some_and(is_needed) || self.out.registers[earlier.clone()].contains(&reg) {
                    return false;
                }
                self.out.registers[at] = reg;
            }
        }
        true
    }

    /// Follows what the instruction does to the registers, once its mentions have theirs.
    #[inline]
    fn execute(&mut self, instruction: &Instruction, gap: Gap) {
        let Inputs { function, liveness, slots, .. } = self.inputs;
        if instruction.kind == Kind::Copy {
            let location = |at: usize| {
                slots.place(function.mentions[at].vreg).unwrap_or(Location::Register(self.out.registers[at]))
            };
            let pairs = instruction.definitions.range().zip(instruction.uses.range());
            self.scratch.moves.extend(pairs.map(|(to, from)| (location(to), Source::At(location(from)))));
            sequence(&mut self.scratch.moves, self.inputs.target, &mut self.out.steps);
        }
        for mention in function.uses(instruction).iter().filter(|it| !liveness.is_live(it.vreg, gap + 1)) {
            self.release(mention.vreg);
        }
        if instruction.kind == Kind::Call {
            for at in (0..Reg::COUNT).filter(|&at| !self.taken[at / FILE_SIZE].contains(at % FILE_SIZE)) {
                self.contents[at] = PackedOption::default();
            }
        }
        for (at, mention) in instruction.definitions.range().zip(function.definitions(instruction)) {
            if !function.banks[mention.vreg].is_slot() {
                self.occupy(mention.vreg, self.out.registers[at]);
                if !liveness.is_used(mention.vreg) {
                    self.release(mention.vreg);
                }
            }
        }
    }

    #[inline]
    fn is_taken(&self, reg: Reg) -> bool {
        self.taken[bank_of(reg) as usize].contains(number(reg))
    }

    #[inline]
    fn occupy(&mut self, vreg: Vreg, reg: Reg) {
        self.scratch.locations[vreg.index()] = reg;
        self.contents[usize::from(reg.0)] = vreg.into();
        self.taken[bank_of(reg) as usize].insert(number(reg));
        self.out.used[bank_of(reg) as usize].insert(number(reg));
    }

    #[inline]
    fn release(&mut self, vreg: Vreg) {
        let reg = self.scratch.locations[vreg.index()];
        if self.contents[usize::from(reg.0)] == vreg.into() {
            self.taken[bank_of(reg) as usize].remove(number(reg));
        }
    }

    /// The value's home, or else the register that keeps it in line with the rest of its group.
    fn wish(&self, vreg: Vreg) -> Option<usize> {
        let (unit, column) = self.inputs.plan.column(vreg);
        let adopted = || self.scratch.adopted[unit].map(|base| usize::from(base) + column).filter(|&it| it < FILE_SIZE);
        self.inputs.plan.home(vreg).or_else(adopted)
    }

    fn adopt(&mut self, vreg: Vreg, number: usize) {
        let (unit, column) = self.inputs.plan.column(vreg);
        self.scratch.adopted[unit] = number.checked_sub(column).map(|base| base as u8);
    }

    /// The one of `free` that a value should have from `gap` on: the one where it can stay longest.
    fn choose(&self, vreg: Vreg, gap: Gap, free: RegisterSet) -> Option<usize> {
        let bank = self.inputs.function.banks[vreg];
        let wish = self.wish(vreg).filter(|&wish| free.contains(wish));
        wish.or_else(|| self.longest_free(vreg, gap, free & self.inputs.preferred.of(bank), 1, 1)).or(free.first())
    }

    /// The window of `free` that the plan leaves alone for as much as possible of the life of `vreg`.
    fn longest_free(&self, vreg: Vreg, gap: Gap, free: RegisterSet, width: usize, alignment: usize) -> Option<usize> {
        let Inputs { function, liveness, plan, .. } = self.inputs;
        let (bank, segments) = (function.banks[vreg], liveness.segments(vreg));
        let saved = free & RegisterSet::callee_saved(bank);
        let prefers_saved = liveness.crosses_call(segments) && !saved.windows(width, alignment).is_empty();
        let free = if prefers_saved { saved } else { free };
        let mut span = segment_after(segments, gap).map_or(1, |segment| segment.to - gap);
        while span > 0 {
            if let Some(first) = (free - plan.booked(bank, gap, gap + span)).windows(width, alignment).first() {
                return Some(first);
            }
            span = span * 2 / 3;
        }
        free.windows(width, alignment).first()
    }
}
