//! The moves on each edge, and where they run.
//!
//! An edge that is alone at one of its ends has its moves there. Those of a critical edge run before the branch if they
//! harm nothing that the other edge needs. If they would, a scalar branch gets a block for them, and a divergent one
//! runs them with EXEC narrowed to the edge's lanes.

use super::shelter::Sheltered;
use super::{Inputs, Walker};
use crate::allocate::moves::{Location, Source, Step, sequence};
use crate::allocate::registers::{RegisterSet, bank_of, number};
use crate::machine::{BlockId, Condition, Exit, Graph, Incoming, Span, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use wavelift_isa::Reg;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// Where the lanes or the wave leave the source, whichever way they go.
    Source,
    /// There too, but for the edge's lanes alone.
    OwnLanes,
    OwnBlock,
    /// At the start of the target, for all lanes that arrive there. It is listed with the first of the target's edges.
    Target,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    pub graph: Graph,
    pub site: Site,
    pub steps: Span,
}

#[derive(Clone, Copy, Default)]
struct Registers([RegisterSet; 3]);

impl Registers {
    fn insert(&mut self, location: Location) {
        if let Location::Register(reg) = location {
            self.0[bank_of(reg) as usize].insert(number(reg));
        }
    }

    fn contains(&self, reg: Reg) -> bool {
        self.0[bank_of(reg) as usize].contains(number(reg))
    }
}

/// An edge's steps, and the registers that matter on it before and after them.
struct Passage {
    to: BlockId,
    steps: Span,
    before: Registers,
    after: Registers,
    writes_slot: bool,
    sheltered: Sheltered,
}

impl Walker<'_> {
    pub(super) fn connect_blocks(&mut self) {
        for from in self.inputs.function.blocks.keys() {
            Graph::BOTH.into_iter().for_each(|graph| self.connect(from, graph));
        }
    }

    fn connect(&mut self, from: BlockId, graph: Graph) {
        let Inputs { function, liveness, .. } = self.inputs;
        let blocks = &function.blocks;
        let successors = blocks[from].successors(graph);
        let is_plain = |&to: &BlockId| blocks[to].predecessors(graph).len() == 1 && blocks[to].phis.is_empty();
        if successors.iter().all(is_plain) && self.out.overwrites.is_empty() {
            return;
        }
        for at in self.scratch.exits[from.index()][graph as usize].range() {
            let (vreg, reg) = self.scratch.states[at];
            self.scratch.locations[vreg.index()] = reg;
        }
        let passages: SmallVec<[Passage; 2]> = successors.iter().map(|&to| self.passage(from, to, graph)).collect();
        let wave_follows =
            graph == Graph::Linear || matches!(blocks[from].exit, Exit::Branch { condition: Condition::Scc, .. });
        let first_edge = self.out.edges.len();
        for (index, passage) in passages.iter().enumerate().filter(|(_, passage)| !passage.steps.is_empty()) {
            let Passage { to, steps, .. } = *passage;
            let other_has_run = self.out.edges[first_edge..].iter().any(|edge| edge.site == Site::Source);
            // What waits for moves at the target could be overwritten before they run.
            let is_exposed =
                graph == Graph::Logical && self.out.overwrites.on_edge(function, liveness, from, to).next().is_some();
            let site = match passages.get(1 - index) {
                None => Site::Source,
                _ if blocks[to].predecessors(graph).len() == 1 && !is_exposed => Site::Target,
                _ if wave_follows
                    && (to.index() == from.index() + 1 || blocks[to].loop_depth < blocks[from].loop_depth) =>
                {
                    Site::OwnBlock
                }
                Some(other) if self.spares(passage, if other_has_run { &other.after } else { &other.before }) => {
                    Site::Source
                }
                _ if wave_follows => Site::OwnBlock,
                _ => Site::OwnLanes,
            };
            self.out.edges.push(Edge { from, to, graph, site, steps });
        }
        for Passage { to, sheltered, .. } in &passages {
            if !sheltered.is_empty() && blocks[*to].logical_predecessors[0] == from {
                let steps = self.leave_shelters(sheltered);
                self.out.edges.push(Edge { from, to: *to, graph, site: Site::Target, steps });
            }
        }
        self.out.edges[first_edge..].sort_by_key(|edge| edge.site != Site::Source);
    }

    fn spares(&self, passage: &Passage, needed: &Registers) -> bool {
        let harms = |step: &Step| match *step {
            Step::Copy { to: Location::Register(reg), .. } => needed.contains(reg),
            Step::Copy { .. } => false,
            Step::Swap(first, second) => needed.contains(first) || needed.contains(second),
        };
        !passage.writes_slot && !self.out.steps[passage.steps.range()].iter().any(harms)
    }

    /// The walker's locations must be those at the end of `from`.
    fn passage(&mut self, from: BlockId, to: BlockId, graph: Graph) -> Passage {
        let Inputs { function, liveness, slots, .. } = self.inputs;
        let (mut before, mut after, mut writes_slot) = (Registers::default(), Registers::default(), false);
        let sheltered = if graph == Graph::Logical { self.shelter(to) } else { Sheltered::new() };
        let locations = &self.scratch.locations;
        let location = |vreg: Vreg| slots.place(vreg).unwrap_or(Location::Register(locations[vreg.index()]));
        let mut pass = |to: Location, from: Source| {
            let shelter = sheltered.iter().find(|&&(reg, _)| to == Location::Register(reg));
            let to = shelter.map_or(to, |&(_, shelter)| shelter);
            after.insert(to);
            if let Source::At(from) = from {
                before.insert(from);
            }
            if from != Source::At(to) {
                self.scratch.moves.push((to, from));
            }
        };
        for &(vreg, reg) in &self.scratch.states[self.scratch.entries[to.index()][graph as usize].range()] {
            if liveness.defining_block(vreg) != to {
                pass(Location::Register(reg), Source::At(location(vreg)));
            }
        }
        let position = function.blocks[to].predecessors(graph).partition_point(|&other| other < from);
        for (at, phi) in function.blocks[to].phis.range().zip(function.phis_of(to)) {
            let is_wanted = function.banks[phi.result].graph() == graph && liveness.is_used(phi.result);
            let Some(result) = self.out.phi_locations[at].filter(|_| is_wanted) else { continue };
            let source = match function.incoming_of(phi)[position] {
                Incoming::Register(vreg) => Source::At(location(vreg)),
                Incoming::Constant(bits) => Source::Constant(bits),
                Incoming::Undefined => continue,
            };
            writes_slot |= function.banks[phi.result].is_slot() && source != Source::At(result);
            pass(result, source);
        }
        writes_slot |= sheltered.iter().any(|(_, shelter)| matches!(shelter, Location::Stack(_)));
        let start = self.out.steps.len();
        sequence(&mut self.scratch.moves, self.inputs.target, &mut self.out.steps);
        Passage { to, steps: Span::new(start..self.out.steps.len()), before, after, writes_slot, sheltered }
    }
}
