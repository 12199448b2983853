//! How each generation keeps the promises of atomic, volatile and nontemporal accesses, and of fences.
//!
//! An access is coherent within its scope when its cache bits take it past every cache that the scope does not
//! share. A release waits for earlier accesses, after writing back a cache that may hold them. An acquire waits for
//! the access itself, and then invalidates the caches that may hold stale lines.

use crate::machine::{Async, Kind};
use wavelift_ir::{Access, AccessFlags, AddressSpace, Ordering, Scope};
use wavelift_isa::pipeline::{Counter, Wait};
use wavelift_isa::{Cache, Feature, Generation, Inst, Op, Operand, SideTable, Target, op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    /// A read-modify-write or a compare-and-swap. The bit that makes it return is the encoder's concern.
    Atomic {
        returns: bool,
    },
    Fence,
}

/// An instruction with no registers, which must be pinned. It may be a soft wait, or a note for the waits.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub kind: Kind,
    pub inst: Inst,
}

/// What an access needs besides its instruction. For a plain one it is empty, and nothing is allocated.
#[derive(Clone, Debug, Default)]
pub struct Protocol {
    pub before: Vec<Step>,
    /// Empty for LDS and GDS, whose instructions have no such bits.
    pub cache: Cache,
    pub after: Vec<Step>,
}

/// The protocol of a vector memory or LDS instruction, or of a fence.
#[inline]
pub fn protocol(target: &Target, access: Access, operation: Operation) -> Protocol {
    let mut protocol = Protocol::default();
    if access.ordering != Ordering::NotAtomic {
        Model::new(target, access, operation).order(access.ordering, &mut protocol);
    } else if access.flags.intersects(AccessFlags::VOLATILE | AccessFlags::NONTEMPORAL) {
        Model::new(target, access, operation).mark(access.flags, &mut protocol);
    }
    protocol
}

/// The protocol of a buffer or image intrinsic, or of a load into LDS, which names its own cache bits.
pub fn intrinsic_protocol(target: &Target, operation: Operation, cache: Cache, is_volatile: bool) -> Protocol {
    let (mut protocol, model) =
        (Protocol::default(), Model::new(target, Access::plain(AddressSpace::Global, 1), operation));
    match operation {
        Operation::Atomic { .. } => {
            protocol.cache = if is_volatile { model.coherent_bits() } else { Cache::empty() };
            finish_translations(&mut protocol.before, target);
        }
        _ if is_volatile => model.mark(AccessFlags::VOLATILE, &mut protocol),
        _ if cache.contains(model.scope_bits()) => model.wait_before_system_store(&mut protocol.before),
        _ => {}
    }
    protocol
}

/// The whole of a workgroup barrier. It orders no memory: fences do that.
pub fn barrier(target: &Target) -> Vec<Step> {
    const WORKGROUP_BARRIER: i32 = -1;
    let mut steps = Vec::new();
    if target.has_op(op::S_BARRIER_SIGNAL) {
        steps.push(real(Inst::with_operands(op::S_BARRIER_SIGNAL, &[], &[Operand::integer(WORKGROUP_BARRIER)])));
        steps.push(real(Inst::with_simm16(op::S_BARRIER_WAIT, WORKGROUP_BARRIER as u16)));
    } else {
        if !target.has(Feature::BackOffBarrier) {
            push_wait(&mut steps, Wait::drain(Counter::ALL, target), target);
        }
        steps.push(real(Inst::new(op::S_BARRIER)));
    }
    steps
}

/// A fault in an earlier access replays the later ones too, and some must not happen twice.
pub fn finish_translations(steps: &mut Vec<Step>, target: &Target) {
    if target.has(Feature::TranslationCounter) {
        push_wait(steps, Wait::NONE.with(Counter::Translation, 0), target);
    }
}

/// The generations that share a cache hierarchy and the bits that steer it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Caches {
    Gcn,
    Cdna2,
    Cdna3,
    Gfx10,
    Gfx11,
    Gfx12,
    /// It has the bits of GFX12, but several second-level caches, and two ways into the first.
    Cdna5,
}

impl Caches {
    fn of(target: &Target) -> Caches {
        match target.generation() {
            Generation::Gfx12 if target.has(Feature::Gfx1250Insts) => Caches::Cdna5,
            Generation::Gfx12 => Caches::Gfx12,
            Generation::Gfx11 => Caches::Gfx11,
            Generation::Gfx10 => Caches::Gfx10,
            Generation::Gfx9 if target.has(Feature::Gfx940Insts) => Caches::Cdna3,
            Generation::Gfx9 if target.has(Feature::Gfx90aInsts) => Caches::Cdna2,
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => Caches::Gcn,
        }
    }
}

bitflags::bitflags! {
    /// The memories that an access may reach or order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Memories: u8 {
        const GLOBAL = 1;
        const SCRATCH = 2;
        const LDS = 4;
        const GDS = 8;
    }
}

const LOADS: &[Counter] = &[Counter::Load];
const STORES: &[Counter] = &[Counter::Store];
const LOADS_AND_STORES: &[Counter] = &[Counter::Load, Counter::Store];
const ALL_LOADS: &[Counter] = &[Counter::Load, Counter::Sample, Counter::Bvh];
const ALL_ACCESSES: &[Counter] = &[Counter::Load, Counter::Sample, Counter::Bvh, Counter::Store];

/// GFX12's temporal hint for data that is used once.
const HINT_NONTEMPORAL: u8 = 1;

struct Model<'a> {
    target: &'a Target,
    caches: Caches,
    operation: Operation,
    scope: Scope,
    releases: bool,

    reached: Memories,
    ordered: Memories,
    /// LDS keeps the order of its own accesses, so it needs a wait only to be ordered with another memory.
    crosses_memories: bool,
}

impl<'a> Model<'a> {
    fn new(target: &'a Target, access: Access, operation: Operation) -> Self {
        let (reached, widest_scope) = match access.space {
            AddressSpace::Flat if operation == Operation::Fence => (Memories::all(), Scope::System),
            AddressSpace::Flat => (Memories::GLOBAL | Memories::SCRATCH | Memories::LDS, Scope::System),
            AddressSpace::Local => (Memories::LDS, Scope::Workgroup),
            AddressSpace::Region => (Memories::GDS, Scope::Agent),
            AddressSpace::Private if !target.has(Feature::GloballyAddressableScratch) => {
                (Memories::SCRATCH, Scope::SingleThread)
            }
            _ => (Memories::GLOBAL, Scope::System),
        };
        let crosses_memories = !access.flags.contains(AccessFlags::ONE_ADDRESS_SPACE);
        let ordered = if crosses_memories && operation != Operation::Fence { Memories::all() } else { reached };
        let is_agent = access.scope == Scope::Cluster && !target.has(Feature::Clusters);
        let scope = if is_agent { Scope::Agent } else { access.scope }.min(widest_scope);
        Model {
            target,
            caches: Caches::of(target),
            operation,
            scope,
            releases: access.ordering.releases(),
            reached,
            ordered,
            crosses_memories,
        }
    }

    /// Whether the threads of the scope may sit behind different first-level caches.
    fn spans_compute_units(&self) -> bool {
        self.scope > Scope::Workgroup
            || self.scope == Scope::Workgroup && (self.target.tgsplit() || !self.target.cumode())
    }

    fn has_cache_bits(&self) -> bool {
        self.reached.intersects(Memories::GLOBAL | Memories::SCRATCH)
    }

    fn order(&self, ordering: Ordering, protocol: &mut Protocol) {
        if ordering != Ordering::Unordered
            && self.reached.contains(Memories::GLOBAL)
            && self.operation != Operation::Fence
        {
            protocol.cache = self.coherent_bits();
        }
        let Protocol { before, after, .. } = protocol;
        match self.operation {
            Operation::Load if ordering.releases() => self.wait(before, self.ordered, ALL_ACCESSES),
            Operation::Fence if !ordering.releases() => self.wait(before, self.ordered, LOADS_AND_STORES),
            _ if ordering.releases() => {
                self.write_back(before);
                self.wait(before, self.ordered, ALL_ACCESSES);
            }
            _ => {}
        }
        if self.scope >= Scope::Workgroup && (ordering.releases() || self.operation == Operation::Fence) {
            self.finish_side_paths(before);
        }
        if self.has_cache_bits() && matches!(self.operation, Operation::Store | Operation::Atomic { .. }) {
            finish_translations(before, self.target);
        }
        if !ordering.acquires() {
            return;
        }
        match self.operation {
            Operation::Store => return,
            Operation::Load | Operation::Atomic { returns: true } => self.wait(after, self.reached, LOADS),
            Operation::Atomic { returns: false } => self.wait(after, self.reached, STORES),
            Operation::Fence => {}
        }
        self.invalidate(after);
    }

    /// The bits that make an atomic access coherent within the scope.
    fn coherent_bits(&self) -> Cache {
        match (self.caches, self.operation) {
            (Caches::Gfx12 | Caches::Cdna5, _) => self.scope_bits(),
            (Caches::Cdna3, Operation::Atomic { .. }) if self.scope == Scope::System => Cache::SC1,
            (Caches::Cdna3, Operation::Load | Operation::Store) => self.scope_bits(),
            (Caches::Gfx10, Operation::Load) if self.scope > Scope::Workgroup => Cache::GLC | Cache::DLC,
            (_, Operation::Load) if self.spans_compute_units() => Cache::GLC,
            _ => Cache::empty(),
        }
    }

    /// The scope, for the generations whose instructions name one.
    fn scope_bits(&self) -> Cache {
        match (self.caches, self.scope) {
            (Caches::Cdna3, Scope::System) => Cache::SC0 | Cache::SC1,
            (Caches::Cdna3, Scope::Agent) => Cache::SC1,
            (Caches::Cdna3, Scope::Workgroup) => Cache::SC0,
            (Caches::Gfx12 | Caches::Cdna5, Scope::System) => Cache::with_hint_and_scope(0, 3),
            (Caches::Gfx12 | Caches::Cdna5, Scope::Agent) => Cache::with_hint_and_scope(0, 2),
            (Caches::Gfx12 | Caches::Cdna5, _) if self.spans_compute_units() => Cache::with_hint_and_scope(0, 1),
            _ => Cache::empty(),
        }
    }

    /// Waits until the scope can see the accesses to these memories.
    fn wait(&self, steps: &mut Vec<Step>, memories: Memories, vector_counters: &[Counter]) {
        // RDNA lets a wave's accesses overtake each other on their way to a cache that its whole workgroup shares.
        let overtakes = (self.releases || self.caches == Caches::Cdna5)
            && self.scope == Scope::Workgroup
            && self.target.has(Feature::StoreCounter);
        let vector =
            memories.intersects(Memories::GLOBAL | Memories::SCRATCH) && (self.spans_compute_units() || overtakes);
        let lds = memories.contains(Memories::LDS) && self.scope >= Scope::Workgroup && !self.target.tgsplit();
        let gds = memories.contains(Memories::GDS)
            && (self.scope >= Scope::Agent || self.scope == Scope::Workgroup && self.target.tgsplit());
        let mut wait = if vector { Wait::drain(vector_counters.iter().copied(), self.target) } else { Wait::NONE };
        if self.crosses_memories && (lds || gds) {
            wait = wait.with(Counter::Lds, 0);
        }
        push_wait(steps, wait, self.target);
    }

    /// Loads into LDS write it on the way of vector loads. And a scalar load, which is on a way of its own, must have
    /// its bytes before another wave is told that it may overwrite them.
    fn finish_side_paths(&self, steps: &mut Vec<Step>) {
        if self.ordered.contains(Memories::GLOBAL) && self.releases {
            push_wait(steps, Wait::drain([Counter::Scalar], self.target), self.target);
        }
        if self.ordered.contains(Memories::LDS) {
            steps.push(Step { kind: Kind::Async(Async::Release), inst: Inst::new(op::S_NOP) });
        }
    }

    fn write_back(&self, steps: &mut Vec<Step>) {
        let op = match (self.caches, self.scope) {
            _ if !self.ordered.contains(Memories::GLOBAL) => return,
            (Caches::Cdna2, Scope::System) | (Caches::Cdna3, Scope::Agent | Scope::System) => op::BUFFER_WBL2,
            (Caches::Gfx12, Scope::System) => op::GLOBAL_WB,
            // It covers only what has arrived.
            (Caches::Cdna5, Scope::Agent | Scope::System) => {
                self.wait(steps, Memories::GLOBAL, LOADS_AND_STORES);
                op::GLOBAL_WB
            }
            _ => return,
        };
        steps.push(self.cache_operation(op));
    }

    fn invalidate(&self, steps: &mut Vec<Step>) {
        let ops: &[Op] = match (self.caches, self.scope) {
            _ if !self.ordered.contains(Memories::GLOBAL) || !self.spans_compute_units() => &[],
            (Caches::Gcn, _) if !self.target.has_op(op::BUFFER_WBINVL1_VOL) => &[op::BUFFER_WBINVL1],
            (Caches::Cdna2, Scope::System) => &[op::BUFFER_INVL2, op::BUFFER_WBINVL1_VOL],
            (Caches::Gcn | Caches::Cdna2, _) => &[op::BUFFER_WBINVL1_VOL],
            (Caches::Cdna3, _) => &[op::BUFFER_INV],
            (Caches::Gfx10 | Caches::Gfx11, Scope::Workgroup) => &[op::BUFFER_GL0_INV],
            // The outer cache goes first, or the inner one could refill from it with stale lines.
            (Caches::Gfx10 | Caches::Gfx11, _) => &[op::BUFFER_GL1_INV, op::BUFFER_GL0_INV],
            (Caches::Gfx12 | Caches::Cdna5, _) => &[op::GLOBAL_INV],
        };
        steps.extend(ops.iter().map(|&op| self.cache_operation(op)));
        // Later loads could overtake it.
        if self.caches == Caches::Cdna5 && self.scope >= Scope::Agent && !ops.is_empty() {
            self.wait(steps, Memories::GLOBAL, LOADS);
        }
    }

    fn cache_operation(&self, op: Op) -> Step {
        let mut inst = Inst::new(op);
        inst.mods.cache = self.scope_bits();
        real(inst)
    }

    /// A volatile access reaches the memory that the whole system sees, and ends before the next one starts.
    /// A nontemporal one asks the caches not to keep its line.
    fn mark(mut self, flags: AccessFlags, protocol: &mut Protocol) {
        let is_load = self.operation == Operation::Load;
        if !self.has_cache_bits() || !is_load && self.operation != Operation::Store {
            return;
        }
        let nontemporal = match self.caches {
            _ if !flags.contains(AccessFlags::NONTEMPORAL) => Cache::empty(),
            Caches::Cdna3 => Cache::NT,
            Caches::Gfx10 if is_load => Cache::SLC,
            Caches::Gcn | Caches::Cdna2 | Caches::Gfx10 => Cache::GLC | Cache::SLC,
            Caches::Gfx11 if is_load => Cache::SLC | Cache::DLC,
            Caches::Gfx11 => Cache::GLC | Cache::SLC | Cache::DLC,
            Caches::Gfx12 | Caches::Cdna5 => Cache::with_hint_and_scope(HINT_NONTEMPORAL, 0),
        };
        if !flags.contains(AccessFlags::VOLATILE) {
            protocol.cache = nontemporal;
            return;
        }
        (self.scope, self.crosses_memories) = (Scope::System, false);
        protocol.cache = match self.caches {
            Caches::Gfx11 => self.coherent_bits() | Cache::DLC,
            Caches::Gfx12 | Caches::Cdna5 => self.coherent_bits() | nontemporal,
            _ => self.coherent_bits(),
        };
        self.wait_before_system_store(&mut protocol.before);
        finish_translations(&mut protocol.before, self.target);
        self.wait(&mut protocol.after, self.reached, if is_load { ALL_LOADS } else { STORES });
    }

    /// On GFX12 a store to the whole system must not start while other accesses are under way.
    fn wait_before_system_store(&self, steps: &mut Vec<Step>) {
        if self.caches == Caches::Gfx12 && self.operation == Operation::Store {
            let counters = ALL_ACCESSES.iter().copied().chain([Counter::Scalar]);
            push_wait(steps, Wait::drain(counters, self.target), self.target);
        }
    }
}

fn real(inst: Inst) -> Step {
    Step { kind: Kind::Real, inst }
}

fn push_wait(steps: &mut Vec<Step>, wait: Wait, target: &Target) {
    wait.for_each_instruction(target, |inst| {
        steps.push(Step { kind: Kind::SoftWait, inst: SideTable::empty().expand(inst) })
    });
}
