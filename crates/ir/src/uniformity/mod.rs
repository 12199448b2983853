//! Which values are the same in every active lane of a wave, and where lanes wait for each other.
//!
//! The wave visits the blocks in their order. Lanes that branch past the block which runs next *wait* at their target,
//! and the wave always goes on to the earliest block that may have lanes. One walk follows both the values and the
//! sets of blocks where lanes may wait: a parameter diverges when an edge reaches its block while other lanes may be
//! waiting there, and a loop diverges when lanes can leave it while others stay.
//!
//! Coutinho and others, "Divergence Analysis and Optimizations" (2011), state the problem. A fixed order of blocks lets the
//! sets of waiting blocks take the place of their sync dependence.
//!
//! The body must be *structured*: its blocks are numbered in topological order but for back edges, in the preorder
//! of the dominator tree but that each loop is contiguous, and each loop ends with its only latch.

mod sets;
mod values;
mod walk;

use crate::{Block, Body, EntityRef, Function, Value};
use cranelift_entity::packed_option::PackedOption;
use walk::Walk;

/// Later than any block.
const NO_LATCH: u32 = u32::MAX;

bitflags::bitflags! {
    /// Why a value diverges.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Divergence: u8 {
        const CERTAIN = 1;
        /// It depends on a loop's parameter that diverged in an earlier analysis.
        const ASSUMED = 2;
    }
}

impl Divergence {
    #[inline]
    fn certain_if(diverges: bool) -> Self {
        Self::from_bits_retain(diverges.into())
    }
}

#[derive(Clone, Debug)]
struct BlockFacts {
    first_waiting: PackedOption<Block>,
    /// The header of the innermost loop around the block, which for a header is the block itself.
    header: PackedOption<Block>,
    /// For a header, that of its loop.
    latch: PackedOption<Block>,
    /// The number of the latch of the innermost divergent loop around the block.
    divergent_latch: u32,
    depth: u32,
    may_be_waited_at: bool,
    is_join: bool,
    branch_diverges: bool,
    loop_diverges: bool,
}

impl BlockFacts {
    /// Whether the way to the later block `to` leaves a divergent loop.
    #[inline]
    fn is_left_for(&self, to: Block) -> bool {
        self.divergent_latch < to.as_u32()
    }
}

impl Default for BlockFacts {
    fn default() -> Self {
        Self {
            first_waiting: None.into(),
            header: None.into(),
            latch: None.into(),
            divergent_latch: NO_LATCH,
            depth: 0,
            may_be_waited_at: false,
            is_join: false,
            branch_diverges: false,
            loop_diverges: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Uniformity {
    divergent: Vec<Divergence>,
    /// Where each value is defined; the entry for constants and arguments.
    home: Vec<Block>,
    blocks: Vec<BlockFacts>,
}

impl Uniformity {
    pub fn new(function: &Function, body: &Body) -> Self {
        Self::with_others(function, body).0
    }

    /// Also lists the instructions that are no arithmetic, in order, which spares a search for accesses its own walk.
    pub fn with_others(function: &Function, body: &Body) -> (Self, Vec<Value>) {
        let mut walk = Walk::new(body);
        walk.facts.mark_arguments(function, body);
        walk.run();
        (walk.facts, walk.others)
    }

    /// For a body whose instructions have changed since, but whose edges have not. The analysis runs again only if a
    /// branch or a parameter turns out otherwise than before.
    pub fn updated(mut self, function: &Function, body: &Body) -> Self {
        if self.holds_for(function, body) { self } else { Self::new(function, body) }
    }

    /// Whether all that diverges by `other` does so here too.
    pub fn covers(&self, other: &Self) -> bool {
        self.divergent.iter().zip(&other.divergent).all(|(own, theirs)| !own.is_empty() || theirs.is_empty())
    }

    /// Whether lanes that compute `value` together may get different results.
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()] != Divergence::empty()
    }

    /// The block that defines `value`; the entry for a constant or an argument.
    #[inline]
    pub fn home(&self, value: Value) -> Block {
        self.home[value.index()]
    }

    /// [`Self::home`] of each value.
    pub fn homes(&self) -> &[Block] {
        &self.home
    }

    /// Whether lanes in `block` may hold `value` from different iterations of a loop that they have left.
    #[inline]
    pub fn outlives_divergent_loop(&self, value: Value, block: Block) -> bool {
        self.leaves_divergent_loop(self.home(value), block)
    }

    /// Whether going from `from` to the later block `to` leaves a loop that diverges.
    #[inline]
    pub fn leaves_divergent_loop(&self, from: Block, to: Block) -> bool {
        self.blocks[from.index()].is_left_for(to)
    }

    pub fn branch_diverges(&self, block: Block) -> bool {
        self.blocks[block.index()].branch_diverges
    }

    /// Whether lanes that run `block` together may have come by different edges, or at different times.
    pub fn is_join(&self, block: Block) -> bool {
        self.blocks[block.index()].is_join
    }

    /// Whether lanes may have to wait at `block` while the wave runs others.
    pub fn may_be_waited_at(&self, block: Block) -> bool {
        self.blocks[block.index()].may_be_waited_at
    }

    /// The earliest block where lanes may wait while `block` runs.
    #[inline]
    pub fn first_waiting(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].first_waiting.expand()
    }

    /// The latch of the loop that `block` heads.
    #[inline]
    pub fn latch(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].latch.expand()
    }

    /// The header of the innermost loop around `block`.
    #[inline]
    pub fn loop_header(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].header.expand()
    }

    pub fn loop_depth(&self, block: Block) -> u32 {
        self.blocks[block.index()].depth
    }

    /// Whether `block` heads a loop that lanes may leave while others stay.
    pub fn loop_diverges(&self, block: Block) -> bool {
        self.blocks[block.index()].loop_diverges
    }

    /// Follows [`Body::compact`], which has given `kept`.
    pub fn renumber(&mut self, kept: &[Value]) {
        self.divergent = kept.iter().map(|old| self.divergent[old.index()]).collect();
        self.home = kept.iter().map(|old| self.home[old.index()]).collect();
    }

    /// Takes note of a value that was made after the analysis.
    #[inline]
    pub fn add(&mut self, value: Value, home: Block, divergent: bool) {
        if self.home.len() <= value.index() {
            self.divergent.resize(value.index() + 64, Divergence::empty());
            self.home.resize(value.index() + 64, Body::ENTRY);
        }
        self.divergent[value.index()] = Divergence::certain_if(divergent);
        self.home[value.index()] = home;
    }
}
