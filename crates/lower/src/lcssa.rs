//! Loop-closed SSA form, for divergent loops: lanes get their own copy of each value that they use after leaving one.
//!
//! A uniform value, and a boolean, lives in a scalar register that the next iteration overwrites for all lanes, those
//! that have left included. For a value that is in a vector register anyway the copy is free, since lanes that have
//! left are not written; it still keeps the selector from looking through to the value's scalar operands.

use wavelift_ir::{Block, Body, EntityRef, Flags, IntPredicate, Op, Type, Uniformity, Value};

pub fn copy_live_outs(body: &mut Body, uniformity: &mut Uniformity) {
    let divergent = body.blocks.keys().filter(|&block| uniformity.loop_diverges(block));
    let Some(first_latch) = divergent.filter_map(|header| uniformity.latch(header)).min() else { return };
    let mut closer = Closer { copies: vec![None; body.value_count()], body, uniformity };
    for block in closer.body.blocks.keys().filter(|&block| block > first_latch) {
        closer.use_copies(block);
    }
    for block in closer.body.blocks.keys() {
        if closer.uniformity.loop_header(block).is_some() {
            closer.place_copies(block);
        }
    }
}

struct Closer<'a> {
    body: &'a mut Body,
    uniformity: &'a mut Uniformity,
    copies: Vec<Option<Value>>,
}

impl Closer<'_> {
    fn use_copies(&mut self, block: Block) {
        let data = &self.body.blocks[block];
        let mut wanted = Vec::new();
        let mut note = |value| {
            if self.uniformity.outlives_divergent_loop(value, block) {
                wanted.push(value);
            }
        };
        data.insts.iter().for_each(|&inst| self.body.operands(inst).iter().copied().for_each(&mut note));
        data.terminator.values().for_each(note);
        if wanted.is_empty() {
            return;
        }
        wanted.sort_unstable();
        wanted.dedup();
        let mut tests = Vec::new();
        let stand_ins: Vec<Value> = wanted.iter().map(|&value| self.stand_in(value, block, &mut tests)).collect();
        self.body.replace_uses(block, |value| wanted.binary_search(&value).map_or(value, |at| stand_ins[at]));
        self.body.blocks[block].insts.splice(0..0, tests);
    }

    /// What `block` uses in place of `value`. A boolean is copied as an integer, and `tests` gets its comparison.
    fn stand_in(&mut self, value: Value, block: Block, tests: &mut Vec<Value>) -> Value {
        let is_boolean = self.body[value].ty == Type::I1;
        let copy = self.copies[value.index()].unwrap_or_else(|| {
            let home = self.uniformity.home(value);
            let copied = if is_boolean { self.make(Op::ZExt, Type::I32, &[value], home) } else { value };
            self.make(Op::LaneCopy, self.body[copied].ty, &[copied], home)
        });
        self.copies[value.index()] = Some(copy);
        if !is_boolean {
            return copy;
        }
        let zero = self.body.constant(Type::I32, 0);
        self.uniformity.add(zero, Body::ENTRY, false);
        let test = self.make(Op::ICmp(IntPredicate::Ne), Type::I1, &[copy, zero], block);
        tests.push(test);
        test
    }

    fn make(&mut self, op: Op, ty: Type, operands: &[Value], home: Block) -> Value {
        let value = self.body.make(op, ty, operands, Flags::empty(), self.body[operands[0]].origin);
        self.uniformity.add(value, home, true);
        value
    }

    /// Puts the copies of the block's values at its end.
    fn place_copies(&mut self, block: Block) {
        let data = &self.body.blocks[block];
        let mut added = Vec::new();
        for &value in data.parameters.iter().chain(&data.insts) {
            if let Some(&Some(copy)) = self.copies.get(value.index()) {
                added.extend(self.body.operands(copy).iter().filter(|&&copied| copied != value));
                added.push(copy);
            }
        }
        self.body.blocks[block].insts.extend(added);
    }
}
