//! Finds the dependences of a region.
//!
//! Instructions that pass SCC from one to the next are one node, so that scalar arithmetic moves as freely as any.

use super::costs::Costs;
use super::effects::{drains, reads_scc, special_reads, special_writes};
use super::graph::{Edge, Graph, NONE, Node, SCALAR, Value};
use super::hints::BarrierOrder;
use super::memory::MemoryOrder;
use super::regions::{Region, as_pressure};
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Bank, Function, Incoming, Instruction, Place, Span, Vreg};
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use wavelift_isa::{Category, Implicit, Unit};

/// Something that nodes use besides their values. Those that only share it keep no order among themselves.
#[derive(Default)]
struct Resource {
    owner: Option<u32>,
    sharers: Vec<u32>,
}

impl Resource {
    #[inline]
    fn touch(&mut self, node: u32, owns: bool, predecessors: &mut Vec<Edge>) {
        if let Some(owner) = self.owner.filter(|&owner| owner != node) {
            predecessors.push(Edge::new(owner, false));
        }
        if owns {
            predecessors.extend(self.sharers.drain(..).filter(|&sharer| sharer != node).map(|it| Edge::new(it, false)));
            self.owner = Some(node);
        } else {
            self.sharers.push(node);
        }
    }
}

#[derive(Clone, Copy)]
struct Effects {
    writes: Implicit,
    reads_scc: bool,
    /// It touches SCC, and leaves it with a value that is read. After the region it may be.
    leaves_scc: bool,
}

/// What is known of a virtual register.
#[derive(Clone, Copy, Default)]
struct Register {
    /// Values are numbered on from one graph to the next, so the numbers of earlier graphs need no clearing.
    number: u32,
    /// The phi whose next value it is in a loop. It should not be made while that is still read.
    replaces: PackedOption<Vreg>,
}

#[derive(Default)]
pub struct Builder {
    /// The latest.
    pub graph: Graph,
    /// Linked lists: a node, and the place of the next entry.
    earlier_readers: Vec<(u32, u32)>,
    registers: Vec<Register>,
    first_number: u32,
    effects: Vec<Effects>,
    exec: Resource,
    m0: Resource,
    scc: Resource,
    memory: MemoryOrder,
    barriers: BarrierOrder,
}

/// What stays the same while one graph is built.
struct Context<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    costs: &'a Costs<'a>,
    has_barriers: bool,
    fills_pipeline: bool,
    /// The gap after the region.
    end: Gap,
    /// The special registers that anything in it writes.
    written: Implicit,
}

impl Builder {
    /// Must come before the graphs of each function.
    pub fn prepare(&mut self, function: &Function) {
        self.graph.values.clear();
        self.first_number = 1;
        self.registers.clear();
        self.registers.resize(function.banks.len(), Register::default());
        for (id, block) in function.blocks.iter() {
            for phi in function.phis_of(id) {
                let is_header =
                    block.predecessors(function.banks[phi.result].graph()).last().is_some_and(|&last| last >= id);
                if let (true, Some(&Incoming::Register(next))) = (is_header, function.incoming_of(phi).last()) {
                    self.registers[next.index()].replaces = phi.result.into();
                }
            }
        }
    }

    pub fn build(&mut self, function: &Function, liveness: &Liveness, region: &Region, costs: &Costs) {
        self.graph.has_products = region.has_products;
        let Region { instructions: region, gap, has_barriers, fills_pipeline, .. } = *region;
        self.first_number += self.graph.values.len() as u32;
        self.graph.nodes.clear();
        self.graph.nodes.reserve(region.len());
        self.graph.values.clear();
        self.graph.predecessors.clear();
        self.graph.reads.clear();
        self.earlier_readers.clear();
        self.graph.values.reserve(2 * region.len());
        self.graph.predecessors.reserve(3 * region.len());
        self.graph.reads.reserve(3 * region.len());
        self.memory.clear();
        if has_barriers {
            self.barriers.clear();
        }
        for resource in [&mut self.exec, &mut self.m0, &mut self.scc] {
            resource.owner = None;
            resource.sharers.clear();
        }
        self.graph.initial = as_pressure(&liveness.pressure[gap as usize]);

        let instructions = &function.instructions[region.range()];
        let mut effects = std::mem::take(&mut self.effects);
        let written = find_effects(instructions, &mut effects);
        let end = gap + instructions.len() as Gap;
        let context = Context { function, liveness, costs, has_barriers, fills_pipeline, end, written };
        let mut start = region.start;
        for effects in effects.chunk_by(|earlier, later| earlier.leaves_scc && later.reads_scc) {
            let span = Span { start, end: start + effects.len() as u32 };
            match effects {
                // With the length known, the loops over the node's instructions fall away.
                [only] => {
                    let instruction = &function.instructions[start as usize];
                    self.add_node(&context, span, std::slice::from_ref(instruction), std::slice::from_ref(only));
                }
                _ => self.add_compound_node(&context, span, effects),
            }
            start = span.end;
        }
        self.effects = effects;
    }

    #[inline(never)]
    fn add_compound_node(&mut self, context: &Context, span: Span, effects: &[Effects]) {
        self.add_node(context, span, &context.function.instructions[span.range()], effects);
    }

    #[inline(always)]
    fn add_node(&mut self, context: &Context, span: Span, instructions: &[Instruction], effects: &[Effects]) {
        let (Context { function, costs, .. }, id) = (context, self.graph.nodes.len() as u32);
        let starts = [self.graph.predecessors.len(), self.graph.reads.len()];
        let last = &instructions[instructions.len() - 1];
        let category = last.inst.op.info().category;
        for instruction in instructions {
            let is_inner =
                |vreg| instructions.iter().any(|it| function.definitions(it).iter().any(|it| it.vreg == vreg));
            for mention in function.uses(instruction) {
                if instructions.len() == 1 || !is_inner(mention.vreg) {
                    // A product adds to another, and a load fills up another's register, without a wait.
                    let is_kept = category == Category::Matrix || mention.place == Place::Hidden;
                    self.add_read(context, mention.vreg, id, is_kept.then_some(category), starts[0]);
                }
            }
        }
        let mut growth = [0; 2];
        for instruction in instructions {
            for mention in function.definitions(instruction) {
                let file = self.add_value(context, mention.vreg, id, category);
                growth[file] += i32::from(context.liveness.is_used(mention.vreg));
                if let Some(phi) = self.registers[mention.vreg.index()].replaces.expand() {
                    self.follow_readers(phi, id);
                }
            }
        }
        let keeps_scc = effects[0].reads_scc || effects[effects.len() - 1].leaves_scc;
        for (instruction, effects) in instructions.iter().zip(effects) {
            let mut follows = |earlier| {
                if earlier != id {
                    self.graph.predecessors.push(Edge::new(earlier, false));
                }
            };
            self.memory.add(function, instruction, id, costs.target, &mut follows);
            if context.has_barriers {
                self.barriers.add(instruction, costs.operation(function, instruction), id, &mut follows);
            }
            if context.written.intersects(Implicit::EXEC | Implicit::M0) {
                self.add_exec_and_m0(context, instruction, effects.writes, id);
            }
            if keeps_scc || effects.writes.contains(Implicit::SCC) {
                self.scc.touch(id, keeps_scc, &mut self.graph.predecessors);
            }
        }
        let (mut timing, mut lead) =
            costs.timing(function, last, growth[SCALAR] > 0, self.graph.has_products, context.fills_pipeline);
        if instructions.len() > 1 {
            let earlier = usize::from(costs.slot) * (instructions.len() - 1);
            timing.issue = timing.issue.saturating_add(earlier.try_into().unwrap_or(u8::MAX));
            (timing.latency, lead) = (timing.latency.max(timing.issue.into()), lead.max(timing.issue.into()));
        }
        self.graph.nodes.push(Node {
            instructions: span,
            predecessors: Span::new(starts[0]..self.graph.predecessors.len()),
            reads: Span::new(starts[1]..self.graph.reads.len()),
            growth,
            timing,
            lead,
            head_start: costs.head_start(last, timing),
            is_load: is_memory(timing.unit) && !last.definitions.is_empty(),
            drains: if last.pinned { drains(last, &function.side_table, costs.target) } else { [false; 2] },
        });
    }

    /// Makes `node` follow those that have read `vreg` so far.
    #[inline]
    fn follow_readers(&mut self, vreg: Vreg, node: u32) {
        let Some(value) = self.graph.values.get(self.number(vreg) as usize) else { return };
        let earlier = |&(_, at): &(u32, u32)| self.earlier_readers.get(at as usize).copied();
        let readers = std::iter::successors(Some((value.last_reader, value.earlier_readers)), earlier);
        self.graph.predecessors.extend(readers.filter(|it| it.0 < node).map(|(reader, _)| Edge::new(reader, false)));
    }

    /// The register's place among the values, or a place past their end.
    #[inline]
    fn number(&self, vreg: Vreg) -> u32 {
        self.registers[vreg.index()].number.wrapping_sub(self.first_number)
    }

    #[inline(always)]
    fn add_read(
        &mut self,
        context: &Context,
        vreg: Vreg,
        node: u32,
        in_step_with: Option<Category>,
        first_predecessor: usize,
    ) {
        let mut number = self.number(vreg);
        if number as usize >= self.graph.values.len() {
            number = self.graph.values.len() as u32;
            self.add_value(context, vreg, NONE, Category::Control);
        }
        let value = &mut self.graph.values[number as usize];
        let earlier = std::mem::replace(&mut value.last_reader, node);
        if earlier == node {
            return;
        }
        value.readers += 1;
        self.graph.reads.push(number);
        if value.producer != NONE {
            let edge = Edge::new(value.producer, in_step_with != Some(value.category));
            if self.graph.predecessors.len() == first_predecessor || self.graph.predecessors.last() != Some(&edge) {
                self.graph.predecessors.push(edge);
            }
        } else if earlier != NONE {
            let next = std::mem::replace(&mut value.earlier_readers, self.earlier_readers.len() as u32);
            self.earlier_readers.push((earlier, next));
        }
    }

    /// Gives its file.
    #[inline(always)]
    fn add_value(&mut self, context: &Context, vreg: Vreg, producer: u32, category: Category) -> usize {
        let is_vector = context.function.banks[vreg] != Bank::Scalar;
        let outlives_region = context.liveness.is_live(vreg, context.end) && context.liveness.is_used(vreg);
        self.registers[vreg.index()].number = self.first_number + self.graph.values.len() as u32;
        self.graph.values.push(Value {
            producer,
            readers: 0,
            last_reader: NONE,
            earlier_readers: NONE,
            is_vector,
            category,
            outlives_region,
        });
        usize::from(is_vector)
    }

    #[inline(never)]
    fn add_exec_and_m0(&mut self, context: &Context, instruction: &Instruction, writes: Implicit, node: u32) {
        let touched = (writes | special_reads(instruction, context.costs.target)) & context.written;
        for (resource, flag) in [(&mut self.exec, Implicit::EXEC), (&mut self.m0, Implicit::M0)] {
            if touched.contains(flag) {
                resource.touch(node, writes.contains(flag), &mut self.graph.predecessors);
            }
        }
    }
}

fn is_memory(unit: Unit) -> bool {
    matches!(unit, Unit::ScalarMemory | Unit::Lds | Unit::VectorMemory)
}

/// Gives all the special registers that are written.
fn find_effects(instructions: &[Instruction], effects: &mut Vec<Effects>) -> Implicit {
    let (mut written, mut is_scc_live) = (Implicit::empty(), true);
    effects.clear();
    effects.extend(instructions.iter().rev().map(|instruction| {
        let (writes, reads_scc) = (special_writes(instruction), reads_scc(instruction));
        let leaves_scc = is_scc_live && (reads_scc || writes.contains(Implicit::SCC));
        is_scc_live = reads_scc || is_scc_live && !writes.contains(Implicit::SCC);
        written |= writes;
        Effects { writes, reads_scc, leaves_scc }
    }));
    effects.reverse();
    written
}
