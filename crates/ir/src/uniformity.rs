//! Which values are the same in every active lane of a wave, and where lanes wait for each other.
//!
//! The wave visits the blocks in their order. Lanes that branch past the block which runs next *wait* at their target,
//! and the wave always goes on to the earliest block that may have lanes. One walk follows both the values and the
//! sets of blocks where lanes may wait: a parameter diverges when an edge reaches its block while other lanes may be
//! waiting there, and a loop diverges when lanes can leave it while others stay.
//!
//! The body must be *structured*: its blocks are numbered in topological order but for back edges, each loop and each
//! dominator's subtree is contiguous, and each loop ends with its only latch.

use crate::intrinsic::Variation;
use crate::{AddressSpace, Block, Body, Callee, EntityRef, Exit, Function, Op, Passing, Type, Value};
use smallvec::SmallVec;

/// A chain of parameters that feed each other takes one walk of the loop for each link. Past this many, all the
/// header's parameters are taken to diverge, which keeps the analysis linear.
const MAX_LOOP_WALKS: u8 = 16;

#[derive(Clone, Debug, Default)]
struct BlockFacts {
    /// The later blocks where lanes may wait while this one runs, latest first.
    waiting: SmallVec<[Block; 4]>,
    may_be_waited_at: bool,
    is_join: bool,
    branch_diverges: bool,
    /// The header of the innermost loop around the block, which for a header is the block itself.
    header: Option<Block>,
    heads: Option<LoopFacts>,
}

#[derive(Clone, Copy, Debug)]
struct LoopFacts {
    latch: Block,
    outer: Option<Block>,
    diverges: bool,
    walks: u8,
}

#[derive(Clone, Debug, Default)]
pub struct Uniformity {
    divergent: Vec<bool>,
    /// Where each value is defined; the entry for constants and arguments.
    home: Vec<Block>,
    blocks: Vec<BlockFacts>,
}

impl Uniformity {
    pub fn new(function: &Function, body: &Body) -> Self {
        let mut analysis = Self {
            divergent: vec![false; body.value_count()],
            home: vec![Body::ENTRY; body.value_count()],
            blocks: vec![BlockFacts::default(); body.blocks.len()],
        };
        analysis.mark_arguments(function, body);
        analysis.find_loops(body);
        let mut at = 0;
        while at < body.blocks.len() {
            at = analysis.visit(body, Block::new(at)).map_or(at + 1, Block::index);
        }
        analysis
    }

    /// Whether lanes that compute `value` together may get different results.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.divergent[value.index()]
    }

    /// The block that defines `value`; the entry for a constant or an argument.
    pub fn home(&self, value: Value) -> Block {
        self.home[value.index()]
    }

    /// Whether lanes in `block` may hold `value` from different iterations of a loop that they have left.
    pub fn outlives_divergent_loop(&self, value: Value, block: Block) -> bool {
        self.leaves_divergent_loop(self.home(value), block)
    }

    /// Whether going from `from` to the later block `to` leaves a loop that diverges.
    pub fn leaves_divergent_loop(&self, from: Block, to: Block) -> bool {
        self.loops_around(from).take_while(|(_, facts)| facts.latch < to).any(|(_, facts)| facts.diverges)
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
    pub fn first_waiting(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].waiting.last().copied()
    }

    /// The latch of the loop that `block` heads.
    pub fn latch(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].heads.map(|facts| facts.latch)
    }

    /// The header of the innermost loop around `block`.
    pub fn loop_header(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].header
    }

    pub fn loop_depth(&self, block: Block) -> u32 {
        self.loops_around(block).count() as u32
    }

    /// Whether `block` heads a loop that lanes may leave while others stay.
    pub fn loop_diverges(&self, block: Block) -> bool {
        self.blocks[block.index()].heads.is_some_and(|facts| facts.diverges)
    }

    /// Takes note of a value that was made after the analysis.
    pub fn add(&mut self, value: Value, home: Block, divergent: bool) {
        let count = self.home.len().max(value.index() + 1);
        self.divergent.resize(count, false);
        self.home.resize(count, Body::ENTRY);
        self.divergent[value.index()] = divergent;
        self.home[value.index()] = home;
    }

    fn loops_around(&self, block: Block) -> impl Iterator<Item = (Block, LoopFacts)> {
        let with_facts = |header: Option<Block>| header.and_then(|at| Some((at, self.blocks[at.index()].heads?)));
        std::iter::successors(with_facts(self.loop_header(block)), move |(_, facts)| with_facts(facts.outer))
    }

    fn mark_arguments(&mut self, function: &Function, body: &Body) {
        if function.is_kernel() {
            return;
        }
        for value in (0..body.value_count()).map(Value::new) {
            if let Op::Argument(index) = body[value].op {
                let parameter = function.signature.parameters.get(index as usize);
                self.divergent[value.index()] = parameter.is_none_or(|it| it.passing != Passing::InRegister);
            }
        }
    }

    fn find_loops(&mut self, body: &Body) {
        for latch in body.blocks.keys() {
            for header in body.successors(latch).filter(|&target| target <= latch) {
                self.blocks[header.index()].heads = Some(LoopFacts { latch, outer: None, diverges: false, walks: 0 });
            }
        }
        let mut current = None;
        for (block, data) in body.blocks.iter() {
            if let Some(facts) = &mut self.blocks[block.index()].heads {
                facts.outer = current.replace(block);
            }
            self.blocks[block.index()].header = current;
            if let Some((_, facts)) = self.loops_around(block).next().filter(|(_, facts)| facts.latch == block) {
                current = facts.outer;
            }
            data.parameters.iter().chain(&data.insts).for_each(|value| self.home[value.index()] = block);
        }
    }

    fn diverges_in(&self, value: Value, block: Block) -> bool {
        self.is_divergent(value) || (self.home(value) != block && self.outlives_divergent_loop(value, block))
    }

    /// Gives the header of a loop that has to be walked again.
    fn visit(&mut self, body: &Body, block: Block) -> Option<Block> {
        let data = &body.blocks[block];
        for &value in &data.insts {
            self.divergent[value.index()] = match variation(body, value) {
                Variation::Uniform => served_in_turn(body, value).any(|operand| self.diverges_in(operand, block)),
                Variation::Divergent => true,
                Variation::AsOperands => body.operands(value).iter().any(|&operand| self.diverges_in(operand, block)),
            };
        }
        let diverges = matches!(data.terminator.exit, Exit::Branch(condition) if self.diverges_in(condition, block));
        self.blocks[block.index()].branch_diverges = diverges;
        self.follow_edges(body, block, diverges);

        let mut header = None;
        for edge in &data.terminator.edges {
            let back = edge.target <= block;
            let facts = &mut self.blocks[edge.target.index()];
            let all = facts.is_join || facts.heads.is_some_and(|facts| facts.walks >= MAX_LOOP_WALKS);
            for (&parameter, &argument) in body.blocks[edge.target].parameters.iter().zip(&edge.arguments) {
                if !self.is_divergent(parameter) && (all || self.diverges_in(argument, block)) {
                    self.divergent[parameter.index()] = true;
                    header = header.or(back.then_some(edge.target));
                }
            }
            if back && self.admit_waiting_exits(body, edge.target, block) {
                header = Some(edge.target);
            }
        }
        let facts = self.blocks[header?.index()].heads.as_mut()?;
        facts.walks = facts.walks.saturating_add(1);
        header
    }

    /// Passes the set of waiting blocks on to wherever the wave can go next.
    fn follow_edges(&mut self, body: &Body, block: Block, diverges: bool) {
        let waiting = self.blocks[block.index()].waiting.clone();
        // The wave skips the block when no lane has come.
        self.pass_on(&waiting);
        let mut together = waiting.clone();
        for target in body.successors(block).filter(|&target| target > block) {
            self.blocks[target.index()].is_join |= waiting.contains(&target);
            let earliest_other = body.successors(block).filter(|_| diverges).chain(waiting.last().copied()).min();
            if let Some(other) = earliest_other.filter(|&other| other < target) {
                self.blocks[target.index()].may_be_waited_at = true;
                self.mark_loops_left(block, target, other);
            }
            if !diverges {
                together.clone_from(&waiting);
            }
            insert(&mut together, target);
            if !diverges {
                self.pass_on(&together);
            }
        }
        if diverges {
            self.pass_on(&together);
        }
    }

    /// Lanes go from `block` to `target` while others are yet to run `other`: the loops between them diverge.
    fn mark_loops_left(&mut self, block: Block, target: Block, other: Block) {
        let mut header = self.loop_header(block);
        while let Some(facts) = header.and_then(|header| self.blocks[header.index()].heads.as_mut())
            && facts.latch < target
        {
            facts.diverges |= other <= facts.latch;
            header = facts.outer;
        }
    }

    /// The wave goes to the earliest block of `set`, and the others go on waiting.
    fn pass_on(&mut self, set: &[Block]) {
        let Some((next, rest)) = set.split_last() else { return };
        let waiting = &mut self.blocks[next.index()].waiting;
        if waiting.is_empty() {
            waiting.extend_from_slice(rest);
        } else if waiting[..] != *rest {
            rest.iter().for_each(|&block| _ = insert(waiting, block));
        }
    }

    /// From its second iteration on, a divergent loop runs with lanes waiting at its exits. Tells whether that is news.
    fn admit_waiting_exits(&mut self, body: &Body, header: Block, latch: Block) -> bool {
        if !self.loop_diverges(header) {
            return false;
        }
        let mut news = false;
        for exit in body.loop_exits(header, latch) {
            self.blocks[exit.index()].may_be_waited_at = true;
            news |= insert(&mut self.blocks[header.index()].waiting, exit);
        }
        news
    }
}

impl Body {
    /// The target of each edge that leaves a loop of a structured body.
    pub fn loop_exits(&self, header: Block, latch: Block) -> impl Iterator<Item = Block> {
        let inside = (header.index()..=latch.index()).map(Block::new);
        inside.flat_map(|block| self.successors(block)).filter(move |&target| target > latch)
    }
}

/// Adds to a set that is sorted latest first, and tells whether the block is new to it.
fn insert(set: &mut SmallVec<[Block; 4]>, block: Block) -> bool {
    set.binary_search_by(|member| block.cmp(member)).map_err(|at| set.insert(at, block)).is_err()
}

/// The scalar inputs of inline assembly. Lanes that differ in one run the statement in turn, and get their own outputs.
fn served_in_turn(body: &Body, value: Value) -> impl Iterator<Item = Value> {
    let asm = match body[value].op {
        Op::Call(call) if let Callee::Asm(asm) = &body.calls[call].callee => Some(asm),
        _ => None,
    };
    let inputs = asm.into_iter().flat_map(|asm| asm.scalar_inputs());
    inputs.filter_map(move |place| body.operands(value).get(place).copied()).filter(|&input| body[input].ty != Type::I1)
}

fn variation(body: &Body, value: Value) -> Variation {
    match body[value].op {
        Op::Intrinsic(intrinsic) => intrinsic.variation(),
        Op::Native(native) => native.variation(),
        // One private address names other bytes in each lane.
        Op::Load(access) if matches!(access.space, AddressSpace::Private | AddressSpace::Flat) => Variation::Divergent,
        Op::Atomic(..) | Op::CompareSwap(_) | Op::LaneCopy => Variation::Divergent,
        Op::DynamicAlloca { .. } | Op::StackSave => Variation::Uniform,
        Op::Call(call) => match &body.calls[call].callee {
            // A boolean in scalar registers has a bit for each lane.
            Callee::Asm(_) if body[value].ty == Type::I1 => Variation::Divergent,
            Callee::Asm(asm) if asm.has_only_scalar_outputs() => Variation::Uniform,
            _ => Variation::Divergent,
        },
        _ => Variation::AsOperands,
    }
}
