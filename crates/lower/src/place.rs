//! Moves pure instructions to where they run least often: out of the loops that they do not depend on, and into the
//! arm of a branch that alone needs them.

use crate::outline::Outline;
use wavelift_ir::{Block, Body, Effects, EntityRef, Op, Type, Value};

/// Each hoisted value holds a register throughout its loop, and a boolean holds scarce scalar ones.
const MAX_HOISTED_BOOLEANS: u32 = 8;

pub fn place_instructions(body: &mut Body, outline: &Outline) {
    if body.blocks.len() == 1 {
        return;
    }
    if outline.loops.all().len() != 0 {
        hoist(body, outline);
    }
    sink(body, outline);
}

fn is_movable(body: &Body, value: Value) -> bool {
    body[value].op.effects() == Effects::None
}

fn hoist(body: &mut Body, outline: &Outline) {
    // Blocks are numbered in topological order, so a value is invariant in each loop whose header follows its home.
    let mut homes = vec![Body::ENTRY; body.value_count()];
    let mut booleans = vec![0; body.blocks.len()];
    for block in body.blocks.keys() {
        body.blocks[block].parameters.iter().for_each(|parameter| homes[parameter.index()] = block);
        let headers = || outline.loops.enclosing(block).map(|id| outline.loops.header(id));
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| {
            let latest = body.operands(value).iter().map(|operand| homes[operand.index()]).max();
            let outermost = headers().take_while(|&header| Some(header) > latest).last();
            let has_room = |header: &Block| {
                booleans[header.index()] += u32::from(body[value].ty == Type::I1);
                body[value].ty != Type::I1 || booleans[header.index()] <= MAX_HOISTED_BOOLEANS
            };
            let left = outermost.filter(|_| is_movable(body, value)).filter(has_room);
            let home = left.map_or(block, |header| outline.dominators.parent(header));
            homes[value.index()] = home;
            if home != block {
                body.blocks[home].insts.push(value);
            }
            home == block
        });
        body.blocks[block].insts = insts;
    }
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
    // The lowest block that dominates each value's uses so far.
    let mut needed_in: Vec<Option<Block>> = vec![None; body.value_count()];
    let note_use = |needed_in: &mut [Option<Block>], value: Value, block: Block| {
        let needed = &mut needed_in[value.index()];
        *needed = Some(needed.map_or(block, |other| above_both(outline, block, other)));
    };
    // The instructions that arrive at the start of a block, last first.
    let mut arrivals: Vec<(Block, Value)> = Vec::new();
    for block in body.blocks.keys().rev() {
        body.blocks[block].terminator.values().for_each(|value| note_use(&mut needed_in, value, block));
        let (mut insts, count) = (std::mem::take(&mut body.blocks[block].insts), arrivals.len());
        for &value in insts.iter().rev() {
            let needed = needed_in[value.index()].filter(|&needed| needed != block && is_worth_sinking(body, value));
            let home = needed.and_then(|needed| arm_between(outline, &arms, block, needed));
            arrivals.extend(home.map(|home| (home, value)));
            // What is read in inactive lanes must be made by all the lanes that make it now.
            let holds_back = body.may_read_inactive_lanes(value)
                || needed_in[value.index()] == Some(Body::ENTRY) && body[value].op.renames_registers();
            let user = if holds_back { Body::ENTRY } else { home.unwrap_or(block) };
            let operands = body.operands(value).iter().filter(|&&operand| !body[operand].op.is_floating());
            operands.for_each(|&operand| note_use(&mut needed_in, operand, user));
        }
        let mut leaving = arrivals[count..].iter().rev().map(|&(_, value)| value).peekable();
        insts.retain(|value| leaving.next_if_eq(value).is_none());
        body.blocks[block].insts = insts;
    }
    arrivals.sort_by_key(|&(block, _)| block);
    for arriving in arrivals.chunk_by(|first, second| first.0 == second.0) {
        body.blocks[arriving[0].0].insts.splice(0..0, arriving.iter().rev().map(|&(_, value)| value));
    }
}

/// A block that dominates both: the lowest, unless that takes long to find.
fn above_both(outline: &Outline, first: Block, second: Block) -> Block {
    const MAX_STEPS: usize = 16;
    let dominators = &outline.dominators;
    let upwards = std::iter::successors(Some(first.min(second)), |&block| Some(dominators.parent(block)));
    upwards.take(MAX_STEPS).find(|&block| dominators.dominates(block, first.max(second))).unwrap_or(Body::ENTRY)
}

/// What a launch provides is in a register from the start, wherever it is named.
fn is_worth_sinking(body: &Body, value: Value) -> bool {
    is_movable(body, value) && !matches!(body[value].op, Op::Intrinsic(_) if body.operands(value).is_empty())
}

/// The last arm on the way from `home` to `needed` that is in the same loop as `home`.
fn arm_between(outline: &Outline, arms: &[Block], home: Block, needed: Block) -> Option<Block> {
    let above = |&arm: &Block| Some(arms[outline.dominators.parent(arm).index()]);
    let mut candidates = std::iter::successors(Some(arms[needed.index()]), above).take_while(|&arm| arm > home);
    candidates.find(|&arm| outline.loops.innermost(arm) == outline.loops.innermost(home))
}
