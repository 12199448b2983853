//! Makes the loads of a loop's first trip before it, and those of each later one in the trip before.
//!
//! Where the test at the end of a trip will fail, the counters stay as they are. So the last trip loads its own bytes
//! again, and none that the program would not.

use super::trip::{Guard, Load, Trip};
use rustc_hash::FxHashMap;
use wavelift_ir::memory::{Aliasing, Scopes};
use wavelift_ir::{Block, Body, Builder, Edge, EdgeRef, Flags, Op, Value};

/// Copies instructions of a loop, with other values in place of some that they depend on.
struct Copier<'a> {
    builder: Builder<'a>,
    trip: &'a Trip,
    copies: FxHashMap<Value, Value>,
}

pub fn pipeline(body: &mut Body, trip: &Trip) {
    let counters = trip.counters(body);
    let [starts, nexts] = [trip.entry, trip.back].map(|edge| {
        let pairs = body.blocks[trip.header].parameters.iter().copied().zip(body.edge(edge).arguments.iter().copied());
        Vec::from_iter(pairs.filter(|(parameter, _)| counters.contains(parameter)))
    });
    let preheader_end = (trip.entry.source, body.blocks[trip.entry.source].insts.len());
    insert(body, trip, preheader_end, trip.entry, |copier| copier.loads(starts));
    insert(body, trip, trip.place, trip.back, |copier| {
        let condition = copier.copy(trip.condition);
        let clamp = |(counter, next): (Value, Value)| {
            let next = copier.copy(next);
            let [if_true, if_false] = if trip.back.index == 0 { [next, counter] } else { [counter, next] };
            (counter, copier.builder.select(condition, if_true, if_false))
        };
        let clamped = nexts.into_iter().map(clamp).collect();
        copier.loads(clamped)
    });
    // Each load becomes a copy of a parameter, so that its users need no change.
    for &Load { value, .. } in &trip.loads {
        let parameter = body.add_parameter(trip.header, body[value].ty, body[value].origin);
        (body[value].op, body[value].flags) = (Op::Bitcast, Flags::empty());
        body.set_operands(value, &[parameter]);
    }
}

/// Lets `load` add code, and even blocks, in the middle of a block. What it gives is passed along `edge`.
fn insert(
    body: &mut Body,
    trip: &Trip,
    (block, at): (Block, usize),
    edge: EdgeRef,
    load: impl FnOnce(&mut Copier) -> Vec<Value>,
) {
    let data = &mut body.blocks[block];
    let (rest, terminator) = (data.insts.split_off(at), std::mem::take(&mut data.terminator));
    let mut copier = Copier { builder: Builder::new(body, block), trip, copies: FxHashMap::default() };
    copier.builder.origin = terminator.origin;
    let (loaded, last) = (load(&mut copier), copier.builder.block);
    body.blocks[last].insts.extend(rest);
    body.blocks[last].terminator = terminator;
    let source = if edge.source == block { last } else { edge.source };
    body.edge_mut(EdgeRef { source, ..edge }).arguments.extend(loaded);
}

impl Copier<'_> {
    fn copy(&mut self, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        if self.builder.body[value].op.is_floating() || !self.trip.defines(value) {
            return value;
        }
        let (inst, operands) = (self.builder.body[value], self.copy_operands(value));
        let Builder { body, block, .. } = &mut self.builder;
        let copy = body.make(inst.op, inst.ty, &operands, inst.flags, inst.origin);
        if body.has_aliasing(value) {
            // Scopes say nothing about different trips.
            body.set_aliasing(copy, Aliasing { scopes: Scopes::default(), ..body.aliasing(value) });
        }
        body.blocks[*block].insts.push(copy);
        self.copies.insert(value, copy);
        copy
    }

    fn copy_operands(&mut self, value: Value) -> Vec<Value> {
        let operands = self.builder.body.operands(value).to_vec();
        operands.into_iter().map(|operand| self.copy(operand)).collect()
    }

    /// The loads of the trip in which the counters have these values.
    fn loads(&mut self, counters: Vec<(Value, Value)>) -> Vec<Value> {
        self.copies = counters.into_iter().collect();
        let mut loaded = Vec::new();
        for loads in self.trip.loads.chunk_by(|one, other| one.guard == other.guard) {
            match loads[0].guard {
                Some(guard) => loaded.extend(self.guarded(loads, guard)),
                None => loaded.extend(loads.iter().map(|load| self.copy(load.value))),
            }
        }
        loaded
    }

    /// Where the guard fails they are undefined, and nothing reads them.
    fn guarded(&mut self, loads: &[Load], Guard { condition, is_true }: Guard) -> Vec<Value> {
        // Later loads may share parts of the addresses, so those stay outside the arm.
        loads.iter().for_each(|load| drop(self.copy_operands(load.value)));
        let condition = self.copy(condition);
        let [arm, join] = [(); 2].map(|()| self.builder.body.add_block());
        let types = Vec::from_iter(loads.iter().map(|load| self.builder.ty(load.value)));
        let skip = Edge::new(join, &Vec::from_iter(types.iter().map(|&ty| self.builder.undefined(ty))));
        let (if_true, if_false) = if is_true { (Edge::new(arm, &[]), skip) } else { (skip, Edge::new(arm, &[])) };
        self.builder.branch(condition, if_true, if_false);

        self.builder.block = arm;
        let loaded = Vec::from_iter(loads.iter().map(|load| self.copy(load.value)));
        self.builder.jump(join, &loaded);
        self.builder.block = join;
        types.into_iter().map(|ty| self.builder.body.add_parameter(join, ty, self.builder.origin)).collect()
    }
}
