//! Copying blocks, within a function or from another one.
//!
//! A value that is copied has several definitions afterwards, and its users beyond the copied blocks need whichever
//! ran last. So it first goes through a stack slot, which promotion later turns into block parameters.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::{
    Access, AddressSpace, Block, BlockData, Body, EntityRef, Flags, Inst, Layout, Op, Origin, Slot, Type, Value,
};

/// What stands in a copy for the values and blocks of the original.
#[derive(Default)]
pub(crate) struct Copy {
    pub values: FxHashMap<Value, Value>,
    pub blocks: FxHashMap<Block, Block>,
}

/// Blocks as they were before any copy of them was linked in. Each stands after its dominators.
pub(crate) struct Template(Vec<(Block, BlockData)>);

impl Template {
    pub fn new(body: &Body, blocks: &[Block]) -> Self {
        Self(blocks.iter().map(|&block| (block, body.blocks[block].clone())).collect())
    }
}

impl Copy {
    /// Adds a copy of `template` to `body`. Its instructions are those of `source`, or without one of `body`. What the
    /// maps do not hold stays as it is.
    pub fn make(&mut self, body: &mut Body, template: &Template, source: Option<&Body>) {
        if source.is_none() {
            body.forget_aliasing();
        }
        self.blocks.extend(template.0.iter().map(|&(block, _)| (block, body.add_block())));
        for (block, original) in &template.0 {
            let parameters = original.parameters.iter().map(|&value| self.value(body, source, value)).collect();
            let insts = original.insts.iter().map(|&value| self.value(body, source, value)).collect();
            let mut terminator = original.terminator.clone();
            terminator.values_mut().for_each(|value| *value = self.get(*value));
            for edge in &mut terminator.edges {
                edge.target = self.blocks.get(&edge.target).copied().unwrap_or(edge.target);
            }
            body.blocks[self.blocks[block]] = BlockData { parameters, insts, terminator, unroll: original.unroll };
        }
    }

    fn get(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn value(&mut self, body: &mut Body, source: Option<&Body>, value: Value) -> Value {
        let from = source.unwrap_or(body);
        let Inst { mut op, ty, flags, origin, .. } = from[value];
        let operands: SmallVec<[Value; 4]> = from.operands(value).iter().map(|&operand| self.get(operand)).collect();
        if let Op::Call(call) = op {
            let mut call = from.calls[call].clone();
            call.tail &= source.is_none();
            op = Op::Call(body.calls.push(call));
        }
        let copy = body.make(op, ty, &operands, flags, origin);
        self.values.insert(value, copy);
        copy
    }
}

/// `regions` numbers groups of blocks. Each value that is used outside the group that defines it is stored to a new
/// slot, and loaded where it is used.
pub(crate) fn route_through_slots(body: &mut Body, regions: &[Option<u32>]) {
    let mut homes = vec![None; body.value_count()];
    for (block, data) in &body.blocks {
        data.parameters.iter().chain(&data.insts).for_each(|value| homes[value.index()] = regions[block.index()]);
    }
    let access = Access::plain(AddressSpace::Private, 1);
    let mut slots: Vec<Option<Value>> = vec![None; body.value_count()];
    for block in body.blocks.keys() {
        let mut insts = Vec::with_capacity(body.blocks[block].insts.len());
        let mut reach = |body: &mut Body, insts: &mut Vec<Value>, value: Value, origin: Origin| {
            if homes[value.index()].is_none_or(|home| Some(home) == regions[block.index()]) {
                return value;
            }
            let address = *slots[value.index()].get_or_insert_with(|| {
                // Promotion never asks how large a slot is that only whole values pass through.
                let slot = body.slots.push(Slot::new(Layout { size: u32::MAX.into(), align: 1 }));
                body.intern(Op::SlotAddress(slot), Type::pointer(AddressSpace::Private))
            });
            let load = body.make(Op::Load(access), body[value].ty, &[address], Flags::empty(), origin);
            insts.push(load);
            load
        };
        for user in std::mem::take(&mut body.blocks[block].insts) {
            for at in 0..body.operands(user).len() {
                body.operands_mut(user)[at] = reach(body, &mut insts, body.operands(user)[at], body[user].origin);
            }
            insts.push(user);
        }
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        let origin = terminator.origin;
        terminator.values_mut().for_each(|value| *value = reach(body, &mut insts, *value, origin));
        (body.blocks[block].insts, body.blocks[block].terminator) = (insts, terminator);
    }
    for block in body.blocks.keys().filter(|block| regions[block.index()].is_some()) {
        let defined = body.blocks[block].parameters.iter().chain(&body.blocks[block].insts);
        let routed: Vec<_> = defined.filter_map(|&value| Some((value, (*slots.get(value.index())?)?))).collect();
        for (value, address) in routed {
            let store = body.make(Op::Store(access), Type::VOID, &[address, value], Flags::empty(), body[value].origin);
            body.blocks[block].insts.push(store);
        }
    }
}
