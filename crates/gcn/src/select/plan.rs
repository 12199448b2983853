//! Decides how each block gets its lanes into EXEC, and whether the wave tests for having none.
//!
//! The wave visits the blocks in order. Lanes that branch past the next block wait at their target, and that block's
//! *guard* gathers them. Most guards need no bookkeeping, because the lanes are those of an earlier block or of one
//! side of an earlier branch.

use super::usage::Usage;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, ColdBlocks, EdgeRef, Effects, EntityRef, Exit, Op, Outline, Uniformity, Value};

/// A block with no more instructions than this runs with no lanes sooner than pay for a branch around it.
const CHEAP_BLOCK: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Gather {
    /// Its lanes are in EXEC when the wave arrives.
    #[default]
    Direct,
    /// Its lanes are those that ran this block, its anchor.
    Restore(Block),
    /// Its lanes are one side of a divergent branch.
    Derive,
    /// Each edge adds its lanes to a mask. If `carried`, lanes that come from the block just before stay in EXEC
    /// instead, and the wave has EXEC empty when it comes from anywhere else.
    Accumulate { carried: bool },
    /// A kernel's end, where the lanes do not matter.
    Never,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockPlan {
    pub gather: Gather,
    /// Where the wave goes instead if the guard finds no lane.
    pub skip_to: Option<Block>,
    pub may_run_empty: bool,
    pub is_anchor: bool,
    /// The wave hardly ever runs it.
    pub is_cold: bool,
    /// The same for blocks that are known to run with the same lanes.
    pub lanes: u32,
}

impl BlockPlan {
    pub fn has_guard(self) -> bool {
        self.skip_to.is_some() || !matches!(self.gather, Gather::Direct | Gather::Never)
    }

    /// Whether the wave carries scalars for the lanes that wait at `block`.
    pub fn has_variables(self, body: &Body, block: Block, usage: &Usage) -> bool {
        match self.gather {
            Gather::Direct | Gather::Never => false,
            Gather::Accumulate { .. } => true,
            Gather::Restore(_) | Gather::Derive => body.blocks[block].parameters.iter().any(|&it| !usage.is_vector(it)),
        }
    }
}

pub(super) fn plan_blocks(body: &Body, outline: &Outline, uniformity: &Uniformity, is_kernel: bool) -> Vec<BlockPlan> {
    let (mut plans, cfg) = (vec![BlockPlan::default(); body.blocks.len()], &outline.cfg);
    let cold = ColdBlocks::new(body, outline);
    // The edges seen so far that may still pass over a block, as source and target, the latest source last.
    let mut passing: Vec<(Block, Block)> = Vec::new();
    for (block, data) in body.blocks.iter() {
        while passing.pop_if(|&mut (_, target)| target <= block).is_some() {}
        let incoming = cfg.incoming(block);
        let gather = if !uniformity.may_be_waited_at(block) {
            Gather::Direct
        } else if is_kernel && data.insts.is_empty() && data.terminator.exit == Exit::Return(None) {
            Gather::Never
        } else {
            let anchor = outline.supplier(block);
            match *incoming {
                _ if passing.last().is_none_or(|&(source, _)| source < anchor) => Gather::Restore(anchor),
                [only] if uniformity.branch_diverges(only.source) && only.source == anchor => Gather::Derive,
                _ => Gather::Accumulate { carried: incoming.iter().any(|&edge| keeps_lanes(body, uniformity, edge)) },
            }
        };
        let may_be_empty = match gather {
            Gather::Direct => incoming
                .iter()
                .filter(|edge| edge.source < block)
                .any(|edge| uniformity.branch_diverges(edge.source) || plans[edge.source.index()].may_run_empty),
            Gather::Restore(anchor) => {
                plans[anchor.index()].is_anchor = true;
                plans[anchor.index()].may_run_empty
            }
            Gather::Derive | Gather::Accumulate { .. } | Gather::Never => true,
        };
        // When no lane can be waiting anywhere else, they are all here.
        let elsewhere = uniformity.first_waiting(block).filter(|_| may_be_empty);
        let may_run_empty = elsewhere.is_some() && is_cheap(body, uniformity, block);
        let skip_to = elsewhere.filter(|_| !may_run_empty);
        let lanes_from = |source: Block| (!uniformity.branch_diverges(source)).then(|| plans[source.index()].lanes);
        let lanes = match gather {
            Gather::Restore(anchor) => Some(plans[anchor.index()].lanes),
            Gather::Direct if !uniformity.loop_diverges(block) => {
                let forward = cfg.predecessors(block).filter(|&source| source < block);
                forward.map(lanes_from).reduce(|first, second| first.filter(|_| first == second)).flatten()
            }
            _ => None,
        };
        let lanes = lanes.unwrap_or(block.index() as u32 + 1);
        let is_cold = cold.contains(block) && !may_run_empty;
        plans[block.index()] = BlockPlan { gather, skip_to, may_run_empty, is_anchor: false, is_cold, lanes };
        passing.extend(body.successors(block).map(|target| (block, target)));
    }
    plans
}

/// By its header, the wanted blocks to which edges leave each divergent loop, in order.
pub(super) type LoopExits = FxHashMap<Block, Exits>;
type Exits = SmallVec<[Block; 4]>;

/// Each loop hands on to the one around it those exits that leave both, so that a nest is walked only once.
pub(super) fn find_loop_exits(body: &Body, uniformity: &Uniformity, is_wanted: impl Fn(Block) -> bool) -> LoopExits {
    let (mut found, mut open) = (LoopExits::default(), Vec::<(Block, Block, Exits)>::new());
    for block in body.blocks.keys() {
        if let Some(latch) = uniformity.latch(block) {
            open.push((block, latch, Exits::new()));
        }
        let Some((_, latch, exits)) = open.last_mut() else { continue };
        exits.extend(body.successors(block).filter(|&target| target > *latch && is_wanted(target)));
        while let Some((header, _, mut exits)) = open.pop_if(|(_, latch, _)| *latch == block) {
            exits.sort_unstable();
            exits.dedup();
            if let Some((_, latch, outer)) = open.last_mut() {
                outer.extend(exits.iter().copied().filter(|target| target > latch));
            }
            if uniformity.loop_diverges(header) {
                found.insert(header, exits);
            }
        }
    }
    found
}

/// Whether the lanes that take `edge` stay in EXEC, because the wave goes along with them.
pub(super) fn keeps_lanes(body: &Body, uniformity: &Uniformity, edge: EdgeRef) -> bool {
    let target = body.edge(edge).target;
    let rivals = body.successors(edge.source).filter(|_| uniformity.branch_diverges(edge.source));
    rivals.chain(uniformity.first_waiting(edge.source)).all(|rival| target <= rival)
}

/// Whether the block is short, and harmless when no lane is active.
fn is_cheap(body: &Body, uniformity: &Uniformity, block: Block) -> bool {
    let data = &body.blocks[block];
    // A scalar load would run all the same, at an address that no lane has vouched for.
    let is_harmless = |inst: Value| match body[inst].op {
        Op::Load(access) | Op::Store(access) => access.is_simple() && uniformity.is_divergent(body.operands(inst)[0]),
        op => op.effects() == Effects::None || op == Op::LaneCopy,
    };
    let accesses = data.insts.iter().filter(|&&inst| body[inst].op.access().is_some());
    let enters_loop = body.successors(block).any(|target| target > block && uniformity.latch(target).is_some());
    let branches_as_one = matches!(data.terminator.exit, Exit::Branch(_)) && !uniformity.branch_diverges(block);
    data.insts.len() <= CHEAP_BLOCK
        && data.insts.iter().all(|&inst| is_harmless(inst))
        && accesses.count() <= 1
        && !enters_loop
        && !branches_as_one
}
