//! Marks a kernel's loads from global memory that nothing can have written to since its launch.
//!
//! Memory is divided into *regions*: one for each `noalias` argument, and one for all the rest. A walk over the
//! structured body gathers the regions that may have been written on the way to each load.

use crate::outline::Outline;
use wavelift_ir::{AccessFlags, AddressSpace, Body, Callee, Effects, EntityRef, Function, Intrinsic, Op, Scope, Value};

/// A bit for each region.
type Regions = u64;

const SHARED: Regions = 1;
const ANYWHERE: Regions = Regions::MAX;

pub fn mark_unclobbered(function: &Function, body: &mut Body, outline: &Outline) {
    let is_candidate = |op: Op| match op {
        Op::Load(it) => {
            matches!(it.space, AddressSpace::Global | AddressSpace::Global32)
                && it.is_simple()
                && !it.flags.contains(AccessFlags::UNCLOBBERED)
        }
        _ => false,
    };
    let mut insts = body.blocks.values().flat_map(|block| &block.insts);
    if !function.is_kernel() || !insts.any(|&value| is_candidate(body[value].op)) {
        return;
    }
    let pointers = Pointers::new(function, body, outline);
    let mut written = written_on_entry(body, outline, &pointers);
    for block in body.blocks.keys() {
        for at in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[at];
            if is_candidate(body[value].op)
                && pointers.regions(body, body.operands(value)[0]) & written[block.index()] == 0
                && let Op::Load(access) = &mut body[value].op
            {
                access.flags |= AccessFlags::UNCLOBBERED;
            }
            written[block.index()] |= pointers.written_by(body, value);
        }
    }
}

fn written_on_entry(body: &Body, outline: &Outline, pointers: &Pointers) -> Vec<Regions> {
    let gather = |insts: &[Value]| insts.iter().fold(0, |all, &value| all | pointers.written_by(body, value));
    let within: Vec<Regions> = body.blocks.values().map(|block| gather(&block.insts)).collect();
    let (mut on_entry, loops) = (vec![0; within.len()], &outline.loops);
    // What a loop writes anywhere has been written when its next trip starts.
    for block in body.blocks.keys() {
        if let Some(id) = loops.innermost(block) {
            on_entry[loops.header(id).index()] |= within[block.index()];
        }
    }
    for (id, outer) in loops.all().filter_map(|id| Some((id, loops.parent(id)?))) {
        on_entry[loops.header(outer).index()] |= on_entry[loops.header(id).index()];
    }
    for block in body.blocks.keys() {
        let on_exit = on_entry[block.index()] | within[block.index()];
        body.successors(block).for_each(|target| on_entry[target.index()] |= on_exit);
    }
    on_entry
}

struct Pointers<'a> {
    function: &'a Function,
    /// For each pointer that is derived from others, the regions that it may point into; otherwise zero.
    derived: Vec<Regions>,
    /// The regions that nothing writes while the kernel runs.
    read_only: Regions,
}

impl<'a> Pointers<'a> {
    fn new(function: &'a Function, body: &Body, outline: &Outline) -> Self {
        let parameters = function.signature.parameters.iter().zip(1..Regions::BITS);
        let read_only = parameters.filter(|(it, _)| it.no_alias && it.read_only).map(|(_, bit)| 1 << bit).sum();
        let mut pointers = Self { function, derived: vec![0; body.value_count()], read_only };
        for (block, data) in &body.blocks {
            for (index, &parameter) in data.parameters.iter().enumerate().filter(|(_, it)| body[**it].ty.is_pointer()) {
                let arguments = outline.cfg.incoming(block).iter().map(|&edge| body.edge(edge).arguments[index]);
                let foreign = arguments.filter(|&argument| !steps_from(body, argument, parameter));
                pointers.derived[parameter.index()] = foreign.fold(0, |all, it| all | pointers.regions(body, it));
            }
            for &value in &data.insts {
                pointers.derived[value.index()] = match (body[value].op, body.operands(value)) {
                    (Op::PtrAdd, &[pointer, _]) => pointers.regions(body, pointer),
                    (Op::Select, &[_, yes, no]) => pointers.regions(body, yes) | pointers.regions(body, no),
                    _ => continue,
                };
            }
        }
        pointers
    }

    fn regions(&self, body: &Body, pointer: Value) -> Regions {
        match (body[pointer].op, self.derived[pointer.index()]) {
            (Op::Argument(index), _) if self.function.signature.parameters[index as usize].no_alias => {
                Regions::checked_shl(2, index).filter(|&region| region != 0).unwrap_or(SHARED)
            }
            (Op::Argument(_) | Op::Address(_), _) => SHARED,
            (_, 0) => ANYWHERE,
            (_, regions) => regions,
        }
    }

    fn written_by(&self, body: &Body, value: Value) -> Regions {
        let regions = match body[value].op {
            op if op.effects() != Effects::Writes => 0,
            // What acquires may make visible the stores of waves that took another way through the kernel.
            op if op.access().is_some_and(|access| access.ordering.acquires()) => ANYWHERE,
            Op::Fence(access) if access.ordering.acquires() && access.scope > Scope::Workgroup => ANYWHERE,
            Op::Load(_) | Op::Fence(_) | Op::StackRestore => 0,
            op if let Some(access) = op.access() => match access.space.overlaps(AddressSpace::Global) {
                true => self.regions(body, body.operands(value)[0]),
                false => 0,
            },
            Op::Intrinsic(intrinsic) if leaves_memory_alone(intrinsic) => 0,
            Op::Call(call) if matches!(&body.calls[call].callee, Callee::Asm(asm) if asm.template.is_empty()) => 0,
            _ => ANYWHERE,
        };
        regions & !self.read_only
    }
}

/// Whether `pointer` is `origin`, moved on a few times.
fn steps_from(body: &Body, pointer: Value, origin: Value) -> bool {
    const MAX_STEPS: usize = 8;
    let earlier = |&pointer: &Value| body.operands_of(pointer, Op::PtrAdd).map(|[earlier, _]| earlier);
    std::iter::successors(Some(pointer), earlier).take(MAX_STEPS).any(|pointer| pointer == origin)
}

fn leaves_memory_alone(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Barrier | BarrierSignal | BarrierWait | WaveBarrier | SchedBarrier | Sleep | SetPriority)
        || matches!(intrinsic, Waitcnt | AsyncLoad | AsyncMark | WaitAsyncMark)
}
