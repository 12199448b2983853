//! Gives each access its objects, and finds the loads from global memory that no wave can have clobbered.
//!
//! A store can come before a load in two ways. It may lie on the wave's own path to the load. Or another wave, on any
//! path, may have made it and then handed it over: at a barrier or fence, or through a flag that one writes and the
//! other reads with an atomic or volatile access. Any other store to the same bytes is a race. One race is
//! common and harmless, and so is allowed for: the load that looks at a place before an atomic operation on it.
//! Where all waves take one path, a barrier hands over only what lies on it.

use super::one_path::has_one_path;
use super::{Action, Aliasing, Objects, PointsTo, Stability, native_access};
use crate::native::{BufferAction, Reach};
use crate::{
    AddressSpace, Body, Callee, Cfg, Effects, EntityRef, Function, Intrinsic, Loops, Native, Op, Scope, Value,
};
use rustc_hash::FxHashSet;

bitflags::bitflags! {
    /// The ways in which waves hand stores over.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Channels: u8 {
        const BARRIER = 1;
        const FLAG = 2;
    }
}

/// What may have happened on the way to some place.
#[derive(Clone, Copy)]
struct Past {
    written: Objects,
    acquired: Channels,
}

impl Past {
    const NOTHING: Self = Self { written: Objects::NONE, acquired: Channels::empty() };

    fn add(&mut self, other: Self) {
        self.written |= other.written;
        self.acquired |= other.acquired;
    }
}

/// An instruction that touches or orders memory.
struct Event {
    value: Value,
    block: usize,
    objects: Objects,
    /// Whether it is a plain load that may read global memory.
    is_load: bool,
    adds: Past,
    releases: Channels,
}

/// `body` must be structured: its blocks stand in topological order, but for the back edges of `loops`.
pub fn analyse(function: &Function, body: &mut Body, cfg: &Cfg, loops: &Loops) {
    let (mut acting, mut choices) = (Vec::new(), Vec::new());
    for (block, data) in &body.blocks {
        for (at, &parameter) in data.parameters.iter().enumerate().filter(|(_, it)| body[**it].ty.is_pointer()) {
            choices.extend(cfg.incoming(block).iter().map(|&edge| (parameter, body.edge(edge).arguments[at])));
        }
        for &value in &data.insts {
            let inst = &body[value];
            if !inst.op.is_pure() {
                acting.push((value, block));
            } else if matches!(inst.op, Op::Select) && inst.ty.is_pointer() {
                choices.extend(body.operands(value)[1..].iter().map(|&source| (value, source)));
            }
        }
    }
    let mut pointers = PointsTo::new(&function.signature);
    pointers.follow_choices(body, &choices);
    let mut events = Vec::with_capacity(acting.len());
    events.extend(acting.into_iter().filter_map(|(value, block)| Event::of(body, value, block.index(), &mut pointers)));
    let mut pasts = pasts_on_entry(body, loops, &events);
    let (mut ever, mut released) = (Past::NOTHING, [Past::NOTHING; 2]);
    let befores: Vec<Past> = events
        .iter()
        .map(|event| {
            let before = pasts[event.block];
            pasts[event.block].add(event.adds);
            ever.add(event.adds);
            event.releases.iter().for_each(|channel| released[number(channel)].add(pasts[event.block]));
            before
        })
        .collect();

    let is_atomic = |event: &&Event| matches!(body[event.value].op, Op::Atomic(..) | Op::CompareSwap(_));
    let contended: FxHashSet<Value> = events.iter().filter(is_atomic).map(|it| body.operands(it.value)[0]).collect();

    let has_flags = events.iter().any(|event| event.releases.contains(Channels::FLAG));
    let by_barriers = &mut released[number(Channels::BARRIER)];
    if by_barriers.written != Objects::NONE && !has_flags && has_one_path(function, body, cfg) {
        *by_barriers = Past::NOTHING;
    }

    for (event, mut before) in events.iter().zip(befores) {
        if event.is_load && !before.acquired.is_empty() {
            // Twice, since a wave hands on through one channel what it has got through the other.
            for _ in 0..2 {
                before.acquired.iter().for_each(|channel| before.add(released[number(channel)]));
            }
        }
        let is_in = |past: Past| event.objects.intersects(past.written - pointers.read_only);
        let stability = match () {
            // What a function's callers have written is not known.
            _ if !event.is_load || !function.is_entry_point() || is_in(before) => Stability::Changing,
            _ if contended.contains(&body.operands(event.value)[0]) => Stability::Changing,
            _ if is_in(ever) => Stability::Unclobbered,
            _ => Stability::Invariant,
        };
        body.set_aliasing(event.value, Aliasing { objects: event.objects, stability, ..body.aliasing(event.value) });
    }
}

fn number(channel: Channels) -> usize {
    channel.bits().trailing_zeros() as usize
}

fn pasts_on_entry(body: &Body, loops: &Loops, events: &[Event]) -> Vec<Past> {
    let mut within = vec![Past::NOTHING; body.blocks.len()];
    events.iter().for_each(|event| within[event.block].add(event.adds));
    let mut on_entry = vec![Past::NOTHING; within.len()];
    // What happens anywhere in a loop has happened when its next trip starts.
    for block in body.blocks.keys() {
        if let Some(id) = loops.innermost(block) {
            on_entry[loops.header(id).index()].add(within[block.index()]);
        }
    }
    for (id, outer) in loops.all().filter_map(|id| Some((id, loops.parent(id)?))) {
        let inner = on_entry[loops.header(id).index()];
        on_entry[loops.header(outer).index()].add(inner);
    }
    for block in body.blocks.keys() {
        let mut on_exit = on_entry[block.index()];
        on_exit.add(within[block.index()]);
        body.successors(block).for_each(|target| on_entry[target.index()].add(on_exit));
    }
    on_entry
}

impl Event {
    fn of(body: &Body, value: Value, block: usize, pointers: &mut PointsTo) -> Option<Self> {
        let (op, objects) = (body[value].op, pointers.reached_by(body, value));
        let mut event =
            Self { value, block, objects, is_load: false, adds: Past::NOTHING, releases: Channels::empty() };
        match op {
            Op::Load(access) if access.is_simple() => event.plain(Action::Read, access.space),
            Op::Store(access) if access.is_simple() => event.plain(Action::Write, access.space),
            Op::Native(native) if let Some((action, space)) = native_access(native) => event.plain(action, space),
            _ if op.effects() != Effects::Writes => return None,
            _ if let Some(access) = op.access() => {
                event.flag(!matches!(op, Op::Store(_)), !matches!(op, Op::Load(_)), access.space);
                event.meet_outsiders(access.scope, access.ordering.acquires() || access.ordering.releases());
            }
            Op::Fence(access) => {
                event.barrier();
                event.meet_outsiders(access.scope, true);
            }
            Op::Native(native) if native.reach() == Reach::Lds => {}
            Op::Native(native) if native.reach() == Reach::FromLds => event.plain(Action::Write, AddressSpace::Global),
            Op::Native(Native::Buffer(buffer)) => {
                let (is_load, is_store) = (buffer.action == BufferAction::Load, buffer.action == BufferAction::Store);
                event.flag(!is_store, !is_load, AddressSpace::Global);
            }
            Op::Intrinsic(intrinsic) if is_barrier(intrinsic) => event.barrier(),
            Op::Intrinsic(intrinsic) if leaves_memory_alone(intrinsic) => {}
            Op::Call(call) if matches!(&body.calls[call].callee, Callee::Asm(asm) if asm.template.is_empty()) => {}
            Op::StackRestore => {}
            _ => {
                event.adds = Past { written: Objects::ALL, acquired: Channels::all() };
                event.releases = Channels::all();
            }
        }
        Some(event)
    }

    fn plain(&mut self, action: Action, space: AddressSpace) {
        match action {
            _ if !space.overlaps(AddressSpace::Global) => {}
            // A flat load may read LDS or the stack, whose stores are not followed.
            Action::Read => self.is_load = space != AddressSpace::Flat,
            _ => self.adds.written = self.objects,
        }
    }

    fn flag(&mut self, reads: bool, writes: bool, space: AddressSpace) {
        let is_shared = space != AddressSpace::Private;
        self.adds.acquired.set(Channels::FLAG, reads && is_shared);
        self.releases.set(Channels::FLAG, writes && is_shared);
        if writes {
            self.plain(Action::Write, space);
        }
    }

    fn barrier(&mut self) {
        (self.adds.acquired, self.releases) = (Channels::BARRIER, Channels::BARRIER);
    }

    /// The host and other dispatches may write anything, once the kernel synchronises with them.
    fn meet_outsiders(&mut self, scope: Scope, synchronises: bool) {
        if synchronises && scope > Scope::Workgroup {
            self.adds.written = Objects::ALL;
        }
    }
}

fn is_barrier(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Barrier | BarrierSignal | BarrierWait | WaveBarrier)
}

fn leaves_memory_alone(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, SchedBarrier | Prefetch | Sleep | SetPriority | Waitcnt | AsyncLoad | AsyncMark | WaitAsyncMark)
        || matches!(intrinsic, SchedGroup | Interleave)
        || matches!(intrinsic, CycleCounter | SteadyCounter | Trap | DebugTrap)
        || matches!(intrinsic, StrictAnchor | SetRoundingBits | SetFloatMode | SetExceptions | EndProgram)
        || matches!(intrinsic, ExitingWaveId | InitExec | InitExecFromInput)
        || matches!(intrinsic, Kill | Demote | IsLive | KillIfNegative | Export)
}
