//! Blocks, their phis, and the two kinds of edge between them.

use super::{Span, Vreg};
use cranelift_entity::entity_impl;
use smallvec::SmallVec;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

/// A block that lanes pass through starts with EXEC set to those lanes, and holds one
/// [`Kind::LanesLeave`](super::Kind::LanesLeave) if it has logical successors. Any other block holds only the scalar
/// code that steers the wave, and its EXEC may be zero.
///
/// Edges may be critical. No two edges of one kind join the same two blocks.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Span,
    pub instructions: Span,
    pub exit: Exit,
    /// In layout order, so a back edge comes last. A loop's header has one other predecessor, in either graph.
    pub linear_predecessors: SmallVec<[BlockId; 4]>,
    pub logical_predecessors: SmallVec<[BlockId; 4]>,
    /// If there are two, the one that is taken on a true condition comes first.
    pub logical_successors: SmallVec<[BlockId; 2]>,
    pub loop_depth: u32,
    /// The wave hardly ever runs it. If a loop's header is cold, so is all of the loop.
    pub is_cold: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graph {
    Linear,
    Logical,
}

impl Graph {
    pub const BOTH: [Graph; 2] = [Graph::Linear, Graph::Logical];
}

impl Block {
    /// The depth of the loops in which a block that is not cold runs as often.
    #[inline]
    pub fn heat(&self) -> u32 {
        self.loop_depth.saturating_sub(2 * u32::from(self.is_cold))
    }

    /// A guess at how often it runs.
    pub fn frequency(&self) -> u64 {
        8u64.pow(self.heat().min(6))
    }

    pub fn predecessors(&self, graph: Graph) -> &[BlockId] {
        match graph {
            Graph::Linear => &self.linear_predecessors,
            Graph::Logical => &self.logical_predecessors,
        }
    }

    pub fn successors(&self, graph: Graph) -> SmallVec<[BlockId; 2]> {
        match graph {
            Graph::Linear => self.exit.targets().collect(),
            Graph::Logical => SmallVec::from_slice(&self.logical_successors),
        }
    }
}

/// Where the wave goes after a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exit {
    /// Nowhere: the last instruction ends the program or returns.
    #[default]
    End,
    Jump(BlockId),
    Branch {
        condition: Condition,
        if_true: BlockId,
        if_false: BlockId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// SCC is set. Both edges are logical edges as well, and EXEC does not change along them.
    Scc,
    /// EXEC is not zero.
    AnyLane,
}

impl Exit {
    pub fn targets(self) -> impl Iterator<Item = BlockId> {
        let targets = match self {
            Exit::End => [None, None],
            Exit::Jump(target) => [Some(target), None],
            Exit::Branch { if_true, if_false, .. } => [Some(if_true), Some(if_false)],
        };
        targets.into_iter().flatten()
    }
}

/// A phi of one dword. The dwords of a wide value have consecutive phis, which are best kept side by side.
#[derive(Clone, Copy, Debug)]
pub struct Phi {
    pub result: Vreg,
    /// One for each predecessor: the linear ones for a scalar result, the logical ones for a vector result.
    pub incoming: Span,
    /// Which dword of the wide value this is, and how many that has.
    pub index: u8,
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incoming {
    /// Of the result's bank.
    Register(Vreg),
    Constant(u32),
    Undefined,
}
