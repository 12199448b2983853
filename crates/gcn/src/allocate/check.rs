//! Proves an allocation right, by running it with the names of values in place of their bits.
//!
//! Each location holds the name that was last put there, and where paths meet only what all of them agree on is kept.
//! Every use must then find its own name, in registers that meet its constraint. The checker trusts liveness only to
//! forget what is dead, so a fault there shows as a missing value. Lanes that wait at the end of an edge lose each
//! register that is written in inactive lanes meanwhile.

use super::assign::{Assignment, Site};
use super::demand::{earlier_twin, operands};
use super::liveness::Liveness;
use super::moves::{Location, Source, Step};
use super::registers::{Files, alignment, bank_of, number};
use super::slots::Slots;
use crate::machine::{Bank, BlockId, Constraint, Function, Graph, Incoming, Instruction, Kind, Vreg};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use wavelift_ir::{Error, Origin};
use wavelift_isa::{Reg, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Value(Vreg),
    Constant(u32),
}

type State = FxHashMap<Location, Content>;

pub struct Checker<'a> {
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    pub assignment: &'a Assignment,
    pub slots: &'a Slots,
    pub preserved: &'a Files,
    pub target: &'a Target,
}

impl Checker<'_> {
    pub fn check(&self) -> Result<(), Error> {
        Graph::BOTH.into_iter().try_for_each(|graph| self.check_graph(graph))
    }

    fn check_graph(&self, graph: Graph) -> Result<(), Error> {
        let mut entries: Vec<Option<State>> = vec![None; self.function.blocks.len()];
        entries[0] = Some(State::default());
        let mut at = 0;
        while at < entries.len() {
            let block = BlockId::new(at);
            at += 1;
            let Some(mut state) = entries[block.index()].clone() else { continue };
            self.run_block(block, graph, &mut state)?;
            for to in self.function.blocks[block].successors(graph) {
                let arriving = self.cross(block, to, graph, state.clone())?;
                let Some(known) = &mut entries[to.index()] else {
                    entries[to.index()] = Some(arriving);
                    continue;
                };
                let count = known.len();
                known.retain(|location, content| arriving.get(location) == Some(content));
                if known.len() < count && to <= block {
                    at = to.index();
                }
            }
        }
        Ok(())
    }

    fn run_block(&self, block: BlockId, graph: Graph, state: &mut State) -> Result<(), Error> {
        let function = self.function;
        let mentions = |span: crate::machine::Mentions| {
            span.range().map(|at| (at, function.mentions[at].vreg)).filter(|it| function.banks[it.1].graph() == graph)
        };
        for (gap, instruction) in (self.liveness.first_gap(block)..).zip(function.instructions_of(block)) {
            let fault = |message: String| self.fault(instruction.origin, block, &message);
            run(self.assignment.steps_at(gap), state);
            self.check_operands(instruction).map_err(|message| fault(message.into()))?;
            // The steps of a copy have put each source where the result belongs.
            let places = if instruction.kind == Kind::Copy { instruction.definitions } else { instruction.uses };
            for ((_, vreg), (place, _)) in mentions(instruction.uses).zip(mentions(places)) {
                self.expect(state, self.location(place), Content::Value(vreg)).map_err(fault)?;
            }
            if instruction.kind == Kind::Call {
                state.retain(|location, _| match *location {
                    Location::Register(reg) => self.preserved.of(bank_of(reg)).contains(number(reg)),
                    _ => true,
                });
            }
            state.extend(mentions(instruction.definitions).map(|(at, vreg)| (self.location(at), Content::Value(vreg))));
        }
        Ok(())
    }

    /// What arrives at `to`, once the edge's steps have run and its phis have named their results.
    fn cross(&self, from: BlockId, to: BlockId, graph: Graph, mut state: State) -> Result<State, Error> {
        let function = self.function;
        for edge in self.assignment.edges_from(from).iter().filter(|edge| edge.graph == graph) {
            if edge.site == Site::Source || edge.to == to && edge.site != Site::Target {
                run(&self.assignment.steps[edge.steps.range()], &mut state);
            }
        }
        for reg in self.assignment.overwrites.on_edge(function, self.liveness, from, to) {
            state.remove(&Location::Register(reg));
        }
        let origin = function.instructions_of(from).last().map(|last| last.origin).unwrap_or_default();
        let position = function.blocks[to].predecessors(graph).binary_search(&from);
        let position =
            position.map_err(|_| self.fault(origin, to, &format!("{from} is missing among the predecessors")))?;
        for edge in self.assignment.edges_from(function.blocks[to].predecessors(graph)[0]) {
            if (edge.graph, edge.to, edge.site) == (graph, to, Site::Target) {
                run(&self.assignment.steps[edge.steps.range()], &mut state);
            }
        }
        let mut results = Vec::new();
        for (at, phi) in function.blocks[to].phis.range().zip(function.phis_of(to)) {
            let is_wanted = function.banks[phi.result].graph() == graph && self.liveness.is_used(phi.result);
            let Some(location) = self.assignment.phi_locations[at].filter(|_| is_wanted) else { continue };
            let found = match function.incoming_of(phi)[position] {
                Incoming::Register(vreg) => self.expect(&state, location, Content::Value(vreg)),
                Incoming::Constant(bits) => self.expect(&state, location, Content::Constant(bits)),
                Incoming::Undefined => Ok(()),
            };
            found.map_err(|message| self.fault(origin, to, &format!("coming from {from}, {message}")))?;
            results.push((location, Content::Value(phi.result)));
        }
        let is_passed_on =
            |vreg| self.liveness.defining_block(vreg) != to && self.liveness.is_live(vreg, self.liveness.first_gap(to));
        state.retain(|_, content| matches!(*content, Content::Value(vreg) if is_passed_on(vreg)));
        state.extend(results);
        Ok(state)
    }

    fn check_operands(&self, instruction: &Instruction) -> Result<(), &'static str> {
        let registers = &self.assignment.registers;
        let is_in_register = |&at: &usize| !self.function.banks[self.function.mentions[at].vreg].is_slot();
        let readers =
            |reg: Reg| instruction.uses.range().filter(is_in_register).filter(move |&at| registers[at] == reg);
        let is_movable = |at: usize| self.function.mentions[at].fixed().is_none();
        for span in [instruction.uses, instruction.definitions] {
            for (position, operand) in operands(&self.function.mentions[span.range()]) {
                let (bank, regs) = (
                    self.function.banks[operand[0].vreg],
                    &registers[span.start as usize + position..][..operand.len()],
                );
                let is_met = match operand[0].constraint {
                    _ if bank.is_slot() => continue,
                    Constraint::Any | Constraint::PreferVcc => true,
                    Constraint::Fixed(reg) => regs[0] == reg,
                    Constraint::Tied(tied) => regs[0] == registers[instruction.uses.start as usize + usize::from(tied)],
                    Constraint::EarlyClobber => {
                        regs.iter().all(|&reg| readers(reg).count() == usize::from(span == instruction.uses))
                    }
                    Constraint::EarlyFixed(reg) => {
                        regs[0] == reg && !regs.iter().any(|&reg| readers(reg).any(is_movable))
                    }
                };
                let is_fixed = operand[0].fixed().is_some();
                let is_aligned = is_fixed || number(regs[0]).is_multiple_of(alignment(bank, regs.len(), self.target));
                let is_in_bank = |bank: Bank| {
                    operand
                        .iter()
                        .zip(regs)
                        .all(|(it, &reg)| self.function.banks[it.vreg] == bank && bank_of(reg) == bank)
                };
                if !is_met {
                    return Err("an operand's constraint is not met");
                }
                if !is_aligned || !is_in_bank(bank) || regs.windows(2).any(|pair| pair[0].plus(1) != pair[1]) {
                    return Err("an operand is not an aligned tuple of its bank");
                }
            }
        }
        if instruction.writes_inactive_lanes() && !self.function.writes_inactive_lanes {
            return Err("a write to inactive lanes has not been announced");
        }
        let uses = self.function.uses(instruction);
        let is_plain =
            self.function.definitions(instruction).iter().all(|it| !matches!(it.constraint, Constraint::Tied(_)));
        let is_fixed = uses.iter().any(|it| it.fixed().is_some());
        let register_at = |position: usize| registers[instruction.uses.start as usize + position];
        let stands_apart =
            |(position, _)| earlier_twin(uses, position).is_some_and(|twin| register_at(twin) != register_at(position));
        if is_plain && !is_fixed && operands(uses).any(stands_apart) {
            return Err("equal operands have different registers");
        }
        let mut written: Vec<Reg> =
            instruction.definitions.range().filter(is_in_register).map(|at| registers[at]).collect();
        written.sort_unstable();
        if written.windows(2).any(|pair| pair[0] == pair[1]) { Err("two results share a register") } else { Ok(()) }
    }

    fn location(&self, mention: usize) -> Location {
        let in_register = Location::Register(self.assignment.registers[mention]);
        self.slots.place(self.function.mentions[mention].vreg).unwrap_or(in_register)
    }

    fn expect(&self, state: &State, location: Location, wanted: Content) -> Result<(), String> {
        let describe = |content: Option<&Content>| match content {
            Some(&Content::Value(vreg)) => self.function.name_of(vreg),
            Some(Content::Constant(bits)) => format!("{bits:#x}"),
            None => "nothing certain".into(),
        };
        match state.get(&location) {
            Some(&found) if found == wanted => Ok(()),
            found => Err(format!("{location:?} holds {} in place of {}", describe(found), describe(Some(&wanted)))),
        }
    }

    fn fault(&self, origin: Origin, block: BlockId, message: &str) -> Error {
        Error::new(origin, format!("internal error: wrong register allocation in {block}: {message}"))
    }
}

fn run(steps: &[Step], state: &mut State) {
    let put = |state: &mut State, location, content: Option<Content>| match content {
        Some(content) => state.insert(location, content),
        None => state.remove(&location),
    };
    for &step in steps {
        match step {
            Step::Copy { to, from: Source::Constant(bits) } => put(state, to, Some(Content::Constant(bits))),
            Step::Copy { to, from: Source::At(from) } => put(state, to, state.get(&from).copied()),
            Step::Swap(first, second) => {
                let [first, second] = [first, second].map(Location::Register);
                let displaced = put(state, first, state.get(&second).copied());
                put(state, second, displaced)
            }
        };
    }
}
