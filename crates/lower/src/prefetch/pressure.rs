//! An estimate of the VGPRs that each block needs: the divergent values that are live at once, in the order of the IR.

use std::ops::RangeInclusive;
use wavelift_ir::{Block, Body, EntityRef, Outline, Type, Uniformity, Value};

pub struct Pressure {
    peaks: Vec<u32>,
}

impl Pressure {
    pub fn new(body: &Body, outline: &Outline, uniformity: &Uniformity) -> Self {
        // A block has a place for its parameters, one for each instruction, and one for its terminator.
        let mut starts = vec![0];
        body.blocks.values().for_each(|data| starts.push(starts[starts.len() - 1] + data.insts.len() + 2));
        let mut lives = vec![(0, 0); body.value_count()];
        for (block, data) in &body.blocks {
            let start = starts[block.index()];
            let read = |lives: &mut [(usize, usize)], value: Value, place: usize| {
                // What comes from outside a loop lives throughout it.
                let entered = outline.loops.outermost_left(block, uniformity.home(value));
                let latch = entered.and_then(|id| uniformity.latch(outline.loops.header(id)));
                let end = &mut lives[value.index()].1;
                *end = (*end).max(latch.map_or(place, |latch| starts[latch.index() + 1] - 1));
            };
            data.parameters.iter().for_each(|parameter| lives[parameter.index()] = (start, start));
            for (place, &value) in (start + 1..).zip(&data.insts) {
                body.operands(value).iter().for_each(|&operand| read(&mut lives, operand, place));
                lives[value.index()] = (place, place);
            }
            data.terminator.values().for_each(|value| read(&mut lives, value, start + data.insts.len() + 1));
        }

        let mut changes = vec![0i64; starts[body.blocks.len()]];
        for ((value, inst), &(from, to)) in body.made().zip(&lives) {
            // Most processors compute floats on the vector unit alone.
            let is_vector = uniformity.is_divergent(value)
                || inst.ty.is_float() && inst.op.is_arithmetic() && !inst.op.is_floating();
            if is_vector && inst.ty.element() != Type::I1 {
                let dwords = i64::from(inst.ty.bits().div_ceil(32).max(1));
                changes[from] += dwords;
                changes[to] -= dwords;
            }
        }
        let mut live = 0;
        let peak = |ends: &[usize]| {
            let counts = changes[ends[0]..ends[1]].iter().map(|change| {
                live += change;
                live as u32
            });
            counts.max().unwrap_or(0)
        };
        Self { peaks: starts.windows(2).map(peak).collect() }
    }

    pub fn peak(&self, blocks: RangeInclusive<Block>) -> u32 {
        self.peaks[blocks.start().index()..=blocks.end().index()].iter().copied().max().unwrap_or(0)
    }
}
