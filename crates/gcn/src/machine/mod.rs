//! Machine IR: real instructions over virtual registers, in SSA form.
//!
//! **Every virtual register is one dword.** A wide operand lists its dwords, and the allocator brings them side by
//! side. So building, splitting and casting vectors costs no instruction, and liveness is exact for each dword.
//!
//! **There are two control-flow graphs over one list of blocks.** A lane follows the *logical* graph, which is the
//! source's. The wave follows the *linear* graph, which visits both sides of a divergent branch. Vector registers are
//! live, and have their phis, along logical edges; scalar registers along linear ones. Blocks stand in layout order,
//! which is topological for both graphs but for the one back edge of each loop, and a loop's blocks are contiguous.
//!
//! EXEC, SCC and M0 are never allocated: instructions name them physically. SCC and M0 die within their block.

mod block;
mod instruction;
mod print;

pub use block::{Block, BlockId, Condition, Exit, Graph, Incoming, Phi};
pub use instruction::{
    Async, Constraint, Hint, Instruction, Kind, Mention, Mentions, Packed, Place, Pseudo, WaveRole, Widening,
};

use cranelift_entity::{PrimaryMap, entity_impl};
use std::ops::Range;
use wavelift_ir::CallingConvention;
use wavelift_ir::memory::Descriptor;
use wavelift_isa::{Reg, SideTable};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Vreg(u32);
entity_impl!(Vreg, "%");

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AccessId(u32);
entity_impl!(AccessId, "access");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Scalar,
    Vector,
    Accumulator,
    /// Where a spilled scalar is kept. Only the allocator makes slots.
    ScalarSlot,
    /// Where a spilled vector or accumulation register is kept.
    VectorSlot,
}

impl Bank {
    /// The banks that are register files, in the order of their numbers.
    pub const FILES: [Bank; 3] = [Bank::Scalar, Bank::Vector, Bank::Accumulator];

    pub const fn is_slot(self) -> bool {
        matches!(self, Bank::ScalarSlot | Bank::VectorSlot)
    }

    /// The graph along which the bank's values are live.
    pub const fn graph(self) -> Graph {
        if matches!(self, Bank::Scalar | Bank::ScalarSlot) { Graph::Linear } else { Graph::Logical }
    }
}

/// A run of entries in one of a function's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// What selection has settled about the stack. It grows upwards, and sizes count the bytes of one lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    /// The register that holds the frame's start. In a kernel there is none, and the frame starts at zero; a function
    /// that leaves the stack pointer alone uses that, and any other the frame pointer.
    pub base: Option<Reg>,
    /// The stack arguments that came in, and then the stack slots. Spills go after them.
    pub fixed_size: u32,
    /// Calls or dynamic allocations use the stack pointer, so the prologue must move it past the frame.
    pub uses_stack_pointer: bool,
}

/// An instruction that is to go into a block, before the one with this index in the pool.
#[derive(Clone, Copy, Debug)]
pub struct Insertion {
    pub block: BlockId,
    pub before: usize,
    pub instruction: Instruction,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Or a shader: nothing calls it.
    pub is_kernel: bool,
    /// Whether its caller counts on the callee-saved registers.
    pub saves_registers: bool,
    /// It tells which those are.
    pub convention: CallingConvention,
    pub frame: Frame,
    /// Whether any mention is [`Place::Clobbered`].
    pub has_clobbers: bool,
    /// Whether any instruction does.
    pub writes_inactive_lanes: bool,
    /// The values that an instruction may read in lanes which had them, but wait elsewhere by then.
    pub read_in_waiting_lanes: Vec<Vreg>,
    /// Empty unless some computation is to run for inactive lanes too.
    pub wave_roles: Vec<(Vreg, WaveRole)>,
    pub blocks: PrimaryMap<BlockId, Block>,
    pub banks: PrimaryMap<Vreg, Bank>,
    pub instructions: Vec<Instruction>,
    pub side_table: SideTable,
    pub mentions: Vec<Mention>,
    pub accesses: PrimaryMap<AccessId, Descriptor>,
    pub phis: Vec<Phi>,
    pub incoming: Vec<Incoming>,
}

impl Function {
    pub fn definitions(&self, instruction: &Instruction) -> &[Mention] {
        &self.mentions[instruction.definitions.range()]
    }

    pub fn uses(&self, instruction: &Instruction) -> &[Mention] {
        &self.mentions[instruction.uses.range()]
    }

    pub fn instructions_of(&self, block: BlockId) -> &[Instruction] {
        &self.instructions[self.blocks[block].instructions.range()]
    }

    pub fn phis_of(&self, block: BlockId) -> &[Phi] {
        &self.phis[self.blocks[block].phis.range()]
    }

    pub fn incoming_of(&self, phi: &Phi) -> &[Incoming] {
        &self.incoming[phi.incoming.range()]
    }

    /// The registers that come into a phi of `block`, each with the block that it comes from.
    #[inline]
    pub fn incoming_registers(&self, block: &Block, phi: &Phi) -> impl Iterator<Item = (Vreg, BlockId)> {
        let edges = self.incoming_of(phi).iter().zip(block.predecessors(self.banks[phi.result].graph()));
        edges.filter_map(
            |(incoming, &from)| if let Incoming::Register(vreg) = *incoming { Some((vreg, from)) } else { None },
        )
    }

    /// Takes them in the order in which they are to stand. The others move apart where they are, since a second pool
    /// would be the peak of a large function's memory.
    pub fn insert(&mut self, insertions: &[Insertion]) {
        let mut end = self.instructions.len();
        self.instructions.reserve_exact(insertions.len());
        self.instructions.extend(insertions.iter().map(|it| it.instruction));
        for (earlier, insertion) in insertions.iter().enumerate().rev() {
            self.instructions.copy_within(insertion.before..end, insertion.before + earlier + 1);
            self.instructions[insertion.before + earlier] = insertion.instruction;
            end = insertion.before;
        }
        let mut passed = 0;
        for (id, block) in self.blocks.iter_mut() {
            block.instructions.start += passed as u32;
            passed += insertions[passed..].iter().take_while(|it| it.block == id).count();
            block.instructions.end += passed as u32;
        }
    }

    pub fn has_cold_blocks(&self) -> bool {
        self.blocks.values().any(|block| block.is_cold)
    }

    /// Makes those blocks cold too that only steer the wave to, between or from cold ones.
    #[cold]
    pub fn spread_coldness(&mut self) {
        for id in self.blocks.keys().skip(1) {
            let mut forward = self.blocks[id].linear_predecessors.iter().filter(|&&from| from < id);
            let is_arm = self.instructions_of(id).len() <= 1
                && matches!(self.blocks[id].exit, Exit::Jump(to) if to > id && self.blocks[to].is_cold);
            let is_cold = is_arm || forward.all(|&from| self.blocks[from].is_cold);
            self.blocks[id].is_cold |= is_cold;
        }
    }

    /// Whether a pass should give its memory back for the next to use, rather than keep it for the next function.
    pub fn is_large(&self) -> bool {
        self.instructions.len() > 256
    }

    /// Empties the function and keeps its buffers.
    pub fn clear(&mut self) {
        (self.has_clobbers, self.writes_inactive_lanes) = (false, false);
        self.read_in_waiting_lanes.clear();
        self.wave_roles.clear();
        self.blocks.clear();
        self.banks.clear();
        self.instructions.clear();
        self.side_table.clear();
        self.mentions.clear();
        self.accesses.clear();
        self.phis.clear();
        self.incoming.clear();
    }
}
