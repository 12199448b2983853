//! What must come before what, within one *region*: a stretch of a block between instructions that nothing may cross.
//!
//! Instructions that pass SCC from one to the next are one node, so that scalar arithmetic moves as freely as any.

use super::memory::MemoryOrder;
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Bank, Function, Instruction, Kind, Pseudo, Span, Vreg};
use cranelift_entity::EntityRef;
use std::ops::Range;
use wavelift_isa::{Access, Category, Implicit, Reg, Target, op};

/// Counts of scalar and of vector registers. Accumulation registers count as the latter.
pub type Pressure = [i32; 2];
pub const SCALAR: usize = 0;
pub const VECTOR: usize = 1;

#[derive(Clone, Copy, Default)]
pub struct Node {
    /// In the function's pool.
    pub instructions: Span,
    pub predecessors: Span,
    /// The distinct values that it reads, in [`Graph::reads`], and those that it defines, in [`Graph::values`].
    pub reads: Span,
    pub results: Span,
    /// How long its results take.
    pub latency: u32,
    /// How long it keeps the matrix unit.
    pub matrix_time: u32,
    pub is_load: bool,
    pub is_pinned: bool,
}

#[derive(Clone, Copy)]
pub struct Value {
    pub vreg: Vreg,
    pub file: usize,
    pub producer: Option<u32>,
    pub readers: u32,
    pub outlives_region: bool,
}

impl Value {
    pub fn is_dead(&self) -> bool {
        self.readers == 0 && !self.outlives_region
    }
}

/// Something that nodes use besides their values. Those that only share it keep no order among themselves.
#[derive(Default)]
struct Resource {
    owner: Option<u32>,
    sharers: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Shared {
    Exec,
    M0,
    Scc,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub values: Vec<Value>,
    pub predecessors: Vec<u32>,
    pub reads: Vec<u32>,
    /// What is live when the region starts.
    pub initial: Pressure,
    /// Each virtual register's place among the values, if that holds it.
    numbers: Vec<u32>,
    /// The last node that read each value.
    last_readers: Vec<u32>,
    resources: [Resource; 3],
    memory: MemoryOrder,
    reads_scc_later: Vec<bool>,
}

/// Whether nothing may be moved across the instruction.
pub fn is_boundary(instruction: &Instruction) -> bool {
    match instruction.kind {
        Kind::Entry | Kind::LanesLeave | Kind::Call | Kind::Return | Kind::Pseudo(Pseudo::InlineAsm(_)) => true,
        Kind::Undefined => instruction.pinned,
        Kind::Real => {
            matches!(
                instruction.inst.op,
                op::S_DENORM_MODE
                    | op::S_ROUND_MODE
                    | op::S_SETREG_B32
                    | op::S_SETREG_IMM32_B32
                    | op::S_GETREG_B32
                    | op::S_SETPRIO
                    | op::S_NOP
            ) || instruction.inst.op.info().category == Category::Branch
        }
        _ => false,
    }
}

pub fn is_load(instruction: &Instruction) -> bool {
    instruction.inst.op.info().access.is_some_and(|access| access != Access::Store)
        && !instruction.definitions.is_empty()
        || instruction.inst.op.info().category == Category::Lds && !instruction.definitions.is_empty()
}

fn reads_scc(instruction: &Instruction) -> bool {
    let inst = &instruction.inst;
    inst.op.info().implicit_reads.contains(Implicit::SCC) || inst.src[..3].iter().any(|it| it.starts_at(Reg::SCC))
}

fn writes_scc(instruction: &Instruction) -> bool {
    instruction.inst.op.info().implicit_writes.contains(Implicit::SCC) || matches!(instruction.kind, Kind::Pseudo(_))
}

/// A stretch of the function's instructions, and the gap before it.
#[derive(Clone)]
pub struct Region {
    pub instructions: Range<usize>,
    pub gap: Gap,
}

impl Graph {
    /// `replaces` gives, for a loop's next value of a phi, the phi: it should not be made while that is still read.
    pub fn build(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        region: &Region,
        replaces: &[Option<Vreg>],
        target: &Target,
    ) {
        self.nodes.clear();
        self.values.clear();
        self.predecessors.clear();
        self.reads.clear();
        self.last_readers.clear();
        self.numbers.resize(function.banks.len(), 0);
        self.memory.clear();
        for resource in &mut self.resources {
            resource.owner = None;
            resource.sharers.clear();
        }
        let [scalars, vectors, accumulators] = liveness.pressure[region.gap as usize];
        self.initial = [scalars as i32, (vectors + accumulators) as i32];

        let instructions = &function.instructions[region.instructions.clone()];
        self.find_live_scc(instructions);
        let mut start = 0;
        while start < instructions.len() {
            let passes_on = |&at: &usize| self.reads_scc_later[at] && instructions.get(at + 1).is_some_and(reads_scc);
            let end = (start..).find(|at| !passes_on(at)).unwrap_or(start) + 1;
            let span = Span::new(region.instructions.start + start..region.instructions.start + end);
            let keeps_scc = reads_scc(&instructions[start]) || self.reads_scc_later[end - 1];
            self.add_node(function, span, keeps_scc, replaces, target);
            start = end;
        }
        let end = region.gap + instructions.len() as Gap;
        for value in &mut self.values {
            value.outlives_region = liveness.is_used(value.vreg) && liveness.is_live(value.vreg, end);
        }
    }

    /// Marks the instructions that touch SCC and leave it with a value that is read. After the region it may be.
    fn find_live_scc(&mut self, instructions: &[Instruction]) {
        self.reads_scc_later.clear();
        self.reads_scc_later.resize(instructions.len(), false);
        let mut is_live = true;
        for (instruction, mark) in instructions.iter().zip(&mut self.reads_scc_later).rev() {
            let (reads, writes) = (reads_scc(instruction), writes_scc(instruction));
            *mark = is_live && (reads || writes);
            is_live = reads || is_live && !writes;
        }
    }

    fn add_node(
        &mut self,
        function: &Function,
        span: Span,
        keeps_scc: bool,
        replaces: &[Option<Vreg>],
        target: &Target,
    ) {
        let id = self.nodes.len() as u32;
        let (first_predecessor, first_read) = (self.predecessors.len(), self.reads.len());
        let instructions = &function.instructions[span.range()];
        let is_inner = |vreg| {
            instructions.len() > 1
                && instructions.iter().any(|it| function.definitions(it).iter().any(|it| it.vreg == vreg))
        };
        for mention in instructions.iter().flat_map(|it| function.uses(it)).filter(|it| !is_inner(it.vreg)) {
            let number = self.number(mention.vreg).unwrap_or_else(|| self.add_value(function, mention.vreg, None));
            if std::mem::replace(&mut self.last_readers[number as usize], id) != id {
                let value = &mut self.values[number as usize];
                value.readers += 1;
                self.reads.push(number);
                if value.producer != self.predecessors[first_predecessor..].last().copied() {
                    self.predecessors.extend(value.producer);
                }
            }
        }
        let first_result = self.values.len();
        for mention in instructions.iter().flat_map(|it| function.definitions(it)) {
            self.add_value(function, mention.vreg, Some(id));
            let replaced = replaces[mention.vreg.index()].and_then(|phi| self.number(phi));
            self.predecessors.extend(replaced.map(|it| self.last_readers[it as usize]).filter(|&reader| reader < id));
        }
        let mut node = Node { instructions: span, latency: 1, ..Node::default() };
        for instruction in instructions {
            self.memory
                .add(function, instruction, id, |earlier| self.predecessors.extend((earlier != id).then_some(earlier)));
            self.add_effects(instruction, id, keeps_scc, target);
            let category = instruction.inst.op.info().category;
            node.is_pinned |= instruction.pinned;
            if is_load(instruction) {
                node.is_load = true;
                node.latency = target.timing(instruction.inst.op).latency.into();
            } else if category == Category::Matrix {
                let timing = target.timing(instruction.inst.op);
                (node.matrix_time, node.latency) = (timing.cycles.into(), timing.latency.into());
            }
        }
        node.predecessors = Span::new(first_predecessor..self.predecessors.len());
        (node.reads, node.results) =
            (Span::new(first_read..self.reads.len()), Span::new(first_result..self.values.len()));
        self.nodes.push(node);
    }

    fn number(&self, vreg: Vreg) -> Option<u32> {
        Some(self.numbers[vreg.index()])
            .filter(|&number| self.values.get(number as usize).is_some_and(|it| it.vreg == vreg))
    }

    fn add_value(&mut self, function: &Function, vreg: Vreg, producer: Option<u32>) -> u32 {
        let file = if function.banks[vreg] == Bank::Scalar { SCALAR } else { VECTOR };
        self.numbers[vreg.index()] = self.values.len() as u32;
        self.values.push(Value { vreg, file, producer, readers: 0, outlives_region: false });
        self.last_readers.push(u32::MAX);
        self.numbers[vreg.index()]
    }

    fn add_effects(&mut self, instruction: &Instruction, id: u32, keeps_scc: bool, target: &Target) {
        let (inst, info) = (&instruction.inst, instruction.inst.op.info());
        let implicit_reads = inst.implicit_reads(target);
        let is_scalar = matches!(info.category, Category::Salu | Category::Smem) && instruction.kind == Kind::Real;
        for (resource, flag, regs) in
            [(Shared::Exec, Implicit::EXEC, [Reg::EXEC, Reg::EXEC_HI]), (Shared::M0, Implicit::M0, [Reg::M0; 2])]
        {
            let is_named =
                |operand: &wavelift_isa::Operand| operand.range().is_some_and(|range| regs.contains(&range.first));
            let is_pseudo =
                matches!(instruction.kind, Kind::Pseudo(Pseudo::IndexedMove { .. })) && flag == Implicit::M0;
            if info.implicit_writes.contains(flag) || inst.dst.iter().any(is_named) || is_pseudo {
                self.touch(resource, id, true);
            } else if implicit_reads.contains(flag)
                || flag == Implicit::EXEC && !is_scalar
                || inst.src.iter().any(is_named)
            {
                self.touch(resource, id, false);
            }
        }
        if keeps_scc || writes_scc(instruction) {
            self.touch(Shared::Scc, id, keeps_scc);
        }
    }

    fn touch(&mut self, resource: Shared, id: u32, owns: bool) {
        let Resource { owner, sharers } = &mut self.resources[resource as usize];
        self.predecessors.extend(owner.filter(|&owner| owner != id));
        if owns {
            self.predecessors.extend(sharers.drain(..).filter(|&sharer| sharer != id));
            *owner = Some(id);
        } else {
            sharers.push(id);
        }
    }

    pub fn predecessors_of(&self, node: u32) -> &[u32] {
        &self.predecessors[self.nodes[node as usize].predecessors.range()]
    }

    pub fn reads_of(&self, node: u32) -> &[u32] {
        &self.reads[self.nodes[node as usize].reads.range()]
    }

    /// The registers that a node's results take, leaving out those that nothing reads.
    pub fn growth(&self, node: u32) -> Pressure {
        let mut growth = [0; 2];
        self.values[self.nodes[node as usize].results.range()]
            .iter()
            .filter(|it| !it.is_dead())
            .for_each(|it| growth[it.file] += 1);
        growth
    }

    /// Visits what is live after each node of `order`. `readers` is a buffer.
    pub fn profile(&self, order: &[u32], readers: &mut Vec<u32>, mut visit: impl FnMut(Pressure)) {
        readers.clear();
        readers.extend(self.values.iter().map(|value| value.readers + u32::from(value.outlives_region)));
        let mut live = self.initial;
        for &node in order {
            let growth = self.growth(node);
            live = [live[SCALAR] + growth[SCALAR], live[VECTOR] + growth[VECTOR]];
            for &read in self.reads_of(node) {
                readers[read as usize] -= 1;
                live[self.values[read as usize].file] -= i32::from(readers[read as usize] == 0);
            }
            visit(live);
        }
    }
}
