//! Moves pure instructions to where they run least often: out of the loops that they do not depend on, and into the
//! arm of a branch that alone needs them. The two walks are those of Click, "Global Code Motion / Global Value
//! Numbering" (1995), but an instruction stays where it is unless moving it gains something.

use wavelift_ir::{
    AddressSpace, Block, Body, ColdBlocks, Dominators, Effects, EntityRef, Op, Outline, Type, Value, hoist_invariants,
};

/// Each hoisted value holds a register throughout its loop, and a boolean holds scarce scalar ones.
const MAX_HOISTED_BOOLEANS: u32 = 8;
/// How far up the dominator tree a place for an instruction is sought.
const MAX_STEPS: usize = 16;

pub fn move_code(body: &mut Body, outline: &Outline) {
    if body.blocks.len() == 1 {
        return;
    }
    let mut booleans = vec![0; outline.loops.all().len()];
    let cold = ColdBlocks::new(body, outline);
    hoist_invariants(body, outline, body.blocks.keys(), |body, value, block, invariant_in| {
        // What hardly ever runs is not worth a register throughout a hot loop.
        let gains = |&&id: &&_| !cold.contains(block) || cold.contains(outline.loops.header(id));
        let &outermost = invariant_in.iter().find(gains).filter(|_| body[value].op.is_pure())?;
        let is_boolean = body[value].ty == Type::I1;
        booleans[outermost.index()] += u32::from(is_boolean);
        (!is_boolean || booleans[outermost.index()] <= MAX_HOISTED_BOOLEANS).then_some(outermost)
    });
    sink(body, outline);
}

/// For each block, the nearest that dominates it and is entered only from one side of a branch.
fn nearest_arms(body: &Body, outline: &Outline) -> Vec<Block> {
    let mut arms = vec![Body::ENTRY; body.blocks.len()];
    for block in body.blocks.keys().skip(1) {
        let parent = outline.dominators.parent(block);
        let is_arm = outline.cfg.incoming(block).len() == 1
            && body.successors(parent).count() == 2
            && outline.loops.innermost(parent) == outline.loops.innermost(block);
        arms[block.index()] = if is_arm { block } else { arms[parent.index()] };
    }
    arms
}

fn sink(body: &mut Body, outline: &Outline) {
    let arms = nearest_arms(body, outline);
    // For each loop, and last for the function, the latest arm. Nothing that stands after it can move.
    let level = |block| outline.loops.innermost(block).map_or(outline.loops.all().len(), |id| id.index());
    let mut last_arms = vec![Body::ENTRY; outline.loops.all().len() + 1];
    body.blocks.keys().filter(|&block| arms[block.index()] == block).for_each(|arm| last_arms[level(arm)] = arm);
    if last_arms.iter().all(|&arm| arm == Body::ENTRY) {
        return;
    }
    let dominators = &outline.dominators;
    let mut uses = vec![Uses::NONE; body.value_count()];
    // The instructions that arrive at the start of a block, last first.
    let mut arrivals: Vec<(Block, Value)> = Vec::new();
    for block in body.blocks.keys().rev() {
        let (data, count, may_sink) = (&body.blocks[block], arrivals.len(), last_arms[level(block)] > block);
        let (here, mut is_overwritten) = (dominators.number(block), false);
        data.terminator.values().for_each(|value| uses[value.index()].add(here));
        for &value in data.insts.iter().rev() {
            let (own, mut user) = (uses[value.index()], here);
            if own.first != here || !body[value].op.is_arithmetic() {
                if may_sink
                    && (here + 1..=own.last).contains(&own.first)
                    && let is_load = (!is_overwritten && reads_lds(body, value))
                    && (is_load || is_worth_sinking(body, value))
                    && let needed = own.above_all(dominators)
                    && let Some(home) = match is_load {
                        true => body
                            .successors(block)
                            .find(|&arm| arms[arm.index()] == arm && dominators.dominates(arm, needed)),
                        false => arm_between(outline, &arms, block, needed).or_else(|| {
                            (needed > block && level(needed) == level(block) && masks_load(body, value))
                                .then_some(needed)
                        }),
                    }
                {
                    arrivals.push((home, value));
                    user = dominators.number(home);
                }
                is_overwritten = is_overwritten || body[value].op.effects() == Effects::Writes;
                // What is read in inactive lanes must be made by all the lanes that make it now.
                if body.may_read_inactive_lanes(value) || own.first == IN_ENTRY && body[value].op.renames_registers() {
                    user = IN_ENTRY;
                }
            }
            body.operands(value).iter().for_each(|operand| uses[operand.index()].add(user));
        }
        if arrivals.len() > count {
            let mut leaving = arrivals[count..].iter().rev().map(|&(_, value)| value).peekable();
            body.blocks[block].insts.retain(|value| leaving.next_if_eq(value).is_none());
        }
    }
    arrivals.sort_by_key(|&(block, _)| block);
    for arriving in arrivals.chunk_by(|first, second| first.0 == second.0) {
        body.blocks[arriving[0].0].insts.splice(0..0, arriving.iter().rev().map(|&(_, value)| value));
    }
}

/// The first and the last block that use a value, by their numbers in the dominator tree.
#[derive(Clone, Copy)]
struct Uses {
    first: u32,
    last: u32,
}

const IN_ENTRY: u32 = 0;

impl Uses {
    const NONE: Self = Self { first: u32::MAX, last: 0 };

    #[inline(always)]
    fn add(&mut self, number: u32) {
        *self = Self { first: self.first.min(number), last: self.last.max(number) };
    }

    /// A block that dominates them all: the lowest, unless that takes long to find.
    fn above_all(self, dominators: &Dominators) -> Block {
        let [first, last] = [self.first, self.last].map(|number| dominators.preorder()[number as usize]);
        let upwards = std::iter::successors(Some(first), |&block| Some(dominators.parent(block)));
        upwards.take(MAX_STEPS).find(|&block| dominators.dominates(block, last)).unwrap_or(Body::ENTRY)
    }
}

/// What a launch provides is in a register from the start, wherever it is named.
fn is_worth_sinking(body: &Body, value: Value) -> bool {
    body[value].op.is_pure() && !matches!(body[value].op, Op::Intrinsic(_) if body.operands(value).is_empty())
}

/// Such a load is soon answered, so it gains little from standing early, and would hold its registers across the branch.
fn reads_lds(body: &Body, value: Value) -> bool {
    matches!(body[value].op, Op::Load(access) if access.is_simple() && access.space == AddressSpace::Local)
}

/// Whether it chooses between a loaded value and a constant. Made later, it takes no more vector registers and gives
/// the load time.
fn masks_load(body: &Body, value: Value) -> bool {
    let is_loaded = |choice: Value| {
        let renamed = |&it: &Value| body.operands(it).first().copied().filter(|_| body[it].op.renames_registers());
        std::iter::successors(Some(choice), renamed).take(3).any(|it| body[it].op.effects() == Effects::Reads)
    };
    let choices = || &body.operands(value)[1..];
    matches!(body[value].op, Op::Select)
        && choices().iter().any(|&it| is_loaded(it))
        && choices().iter().any(|&it| body.operands(it).is_empty() && body[it].op.is_pure())
}

/// The last arm on the way from `home` to `needed` that is in the same loop as `home`.
fn arm_between(outline: &Outline, arms: &[Block], home: Block, needed: Block) -> Option<Block> {
    let above = |&arm: &Block| Some(arms[outline.dominators.parent(arm).index()]);
    let candidates = std::iter::successors(Some(arms[needed.index()]), above).take_while(|&arm| arm > home);
    candidates.take(MAX_STEPS).find(|&arm| outline.loops.innermost(arm) == outline.loops.innermost(home))
}
