//! Makes each packed operation where the later of its two members stood.
//!
//! The earlier one *waits* until then, and so does the arithmetic that depends on it. If it is needed sooner, the two
//! stay apart. That also settles the pairs of which one member depends on the other.

use super::mates::{Mates, operand_pairs};
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Builder, Effects, EntityRef, Op, Value};

struct Scheduler<'a> {
    new: Builder<'a>,
    mates: &'a Mates,
    is_packed: Vec<bool>,
    waits: Vec<bool>,
    /// In their order, among others that wait no longer.
    waiting: Vec<Value>,
    path: Vec<Value>,
}

pub(super) fn emit(body: &mut Body, mates: &Mates, is_packed: Vec<bool>) {
    let (waits, blocks) = (vec![false; body.value_count()], body.blocks.keys());
    let new = Builder::new(body, Body::ENTRY);
    let mut scheduler = Scheduler { new, mates, is_packed, waits, waiting: Vec::new(), path: Vec::new() };
    for block in blocks {
        if scheduler.new.body.blocks[block].insts.iter().any(|inst| scheduler.is_packed[inst.index()]) {
            scheduler.block(block);
        }
    }
}

impl Scheduler<'_> {
    fn block(&mut self, block: Block) {
        self.new.block = block;
        for inst in std::mem::take(&mut self.new.body.blocks[block].insts) {
            let op = self.new.body[inst].op;
            match self.mates.mate(inst).filter(|_| self.is_packed[inst.index()]) {
                Some(earlier) if self.waits[earlier.index()] => self.complete(earlier, inst),
                Some(_) => self.postpone(inst),
                None if op.is_pure() && self.awaited_by(inst).is_some() => self.postpone(inst),
                None => {
                    // Nothing passes a barrier, a hint to the scheduler or a change of the mode.
                    if op.effects() == Effects::Writes && op.access().is_none() {
                        self.flush();
                    }
                    self.list_operands(inst);
                    self.list(inst);
                }
            }
        }
        self.flush();
    }

    fn postpone(&mut self, inst: Value) {
        self.waits[inst.index()] = true;
        self.waiting.push(inst);
    }

    fn flush(&mut self) {
        for inst in std::mem::take(&mut self.waiting) {
            if self.waits[inst.index()] {
                self.list(inst);
            }
        }
    }

    fn awaited_by(&self, inst: Value) -> Option<Value> {
        self.new.body.operands(inst).iter().copied().find(|operand| self.waits[operand.index()])
    }

    /// Lists it by itself.
    fn list(&mut self, inst: Value) {
        self.waits[inst.index()] = false;
        self.mates.mate(inst).into_iter().for_each(|mate| self.is_packed[mate.index()] = false);
        self.new.body.blocks[self.new.block].insts.push(inst);
    }

    /// Lists all that `inst` waits for.
    fn list_operands(&mut self, inst: Value) {
        let mut present = inst;
        loop {
            if let Some(operand) = self.awaited_by(present) {
                self.path.push(std::mem::replace(&mut present, operand));
            } else if let Some(user) = self.path.pop() {
                self.list(std::mem::replace(&mut present, user));
            } else {
                return;
            }
        }
    }

    fn complete(&mut self, earlier: Value, later: Value) {
        self.list_operands(later);
        let Some(pair) = self.mates.pair_of(later).filter(|_| self.waits[earlier.index()]) else {
            return self.list(later);
        };
        self.list_operands(earlier);
        let [low, high] = pair.map(|member| self.new.body[member]);
        self.new.origin = low.origin;
        let lanes: SmallVec<[[Value; 2]; 3]> = operand_pairs(self.new.body, pair).collect();
        let operands: SmallVec<[Value; 3]> = lanes.into_iter().map(|lanes| self.vector(lanes)).collect();
        let packed = self.new.emit_with(low.op, low.ty.vector(2), &operands, low.flags & high.flags);
        for (member, lane) in pair.into_iter().zip(0..) {
            (self.new.body[member].op, self.new.body[member].flags) = (Op::Extract(lane), Default::default());
            self.new.body.set_operands(member, &[packed]);
            self.list(member);
        }
    }

    fn vector(&mut self, lanes: [Value; 2]) -> Value {
        let (body, ty) = (&*self.new.body, self.new.ty(lanes[0]).vector(2));
        match [0, 1].map(|lane| body.operands_of(lanes[lane as usize], Op::Extract(lane))) {
            [Some([whole]), Some([same])] if whole == same && body[whole].ty == ty => whole,
            _ => self.new.emit(Op::Build, ty, &lanes),
        }
    }
}
