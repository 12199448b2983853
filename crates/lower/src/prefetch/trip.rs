//! What one trip of a loop loads from memory, whether that can be done a trip ahead, and where.

use super::LEAST_GAIN;
use crate::early_loads::is_barrier;
use rustc_hash::FxHashSet;
use wavelift_ir::memory::{Action, Descriptor, Stability};
use wavelift_ir::{AddressSpace, Block, Body, EdgeRef, EntityRef, Exit, Loop, Native, Op, Outline, Value};

/// Longer loops are left alone, which also bounds the time for a deep nest.
const LONGEST_LOOP: usize = 1024;
const MAX_LOADS: usize = 48;
/// How many operations may lie between a counter and an address or the test.
const MAX_DEPTH: u32 = 10;
/// A guess at the trips of an inner loop.
const INNER_TRIPS: u32 = 8;

pub struct Trip {
    pub header: Block,
    pub latch: Block,
    pub entry: EdgeRef,
    pub back: EdgeRef,
    /// What the latch tests.
    pub condition: Value,
    pub loads: Vec<Load>,
    /// The start of the longest stretch with no barrier, which might wait for the loads. It does not end before them.
    pub place: (Block, usize),
    stretch: Stretch,
    /// The parameters and instructions.
    members: FxHashSet<Value>,
}

pub struct Load {
    pub value: Value,
    pub guard: Option<Guard>,
}

/// A trip makes a load only if this condition comes out so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Guard {
    pub condition: Value,
    pub is_true: bool,
}

#[derive(Clone, Copy, Default)]
struct Stretch {
    /// None if not all lanes pass there once on each trip.
    start: Option<(Block, usize)>,
    work: u32,
}

/// Roughly how many instructions a value takes.
fn work(body: &Body, value: Value) -> u32 {
    match body[value].op {
        op if op.renames_registers() => 0,
        Op::PtrAdd | Op::Insert(_) | Op::FNeg | Op::FAbs => 0,
        op if op.is_arithmetic() => body[value].ty.bits().div_ceil(32),
        _ => 1,
    }
}

impl Trip {
    pub fn new(body: &Body, Outline { cfg, dominators, loops }: &Outline, id: Loop) -> Option<Self> {
        let header = loops.header(id);
        let &[entry, back] = cfg.incoming(header) else { return None };
        let (entry, back) = if entry.source < back.source { (entry, back) } else { (back, entry) };
        let latch = back.source;
        let Exit::Branch(condition) = body.blocks[latch].terminator.exit else { return None };
        let blocks = (header.index()..=latch.index()).map(Block::new);
        let runs_once = |block| loops.innermost(block) == Some(id) && dominators.dominates(block, latch);

        let (mut loads, mut length, mut has_inner_loop) = (Vec::new(), 0, false);
        let (mut stretch, mut longest) = (Stretch { start: Some((header, 0)), work: 0 }, Stretch::default());
        for block in blocks.clone() {
            let (insts, is_inner) = (&body.blocks[block].insts, loops.innermost(block) != Some(id));
            length += insts.len() + 1;
            has_inner_loop |= is_inner;
            if length > LONGEST_LOOP || block != latch && body.successors(block).any(|target| target > latch) {
                return None;
            }
            for (at, &value) in insts.iter().enumerate() {
                stretch.work += work(body, value) * if is_inner { INNER_TRIPS } else { 1 };
                let Some(access) = Descriptor::of(body, value) else { continue };
                if is_barrier(body, value) || matches!(body[value].op, Op::Fence(_)) {
                    longest = longest.or_longer(stretch);
                    stretch = Stretch { start: runs_once(block).then_some((block, at + 1)), work: 0 };
                } else if access.action == Action::Order {
                    // It may not return, or may count the loads by itself.
                    return None;
                } else if access.action == Action::Read && access.space != AddressSpace::Local {
                    // Nor need an inner loop end.
                    (!has_inner_loop && loads.len() < MAX_LOADS && suits(body, value, access)).then_some(())?;
                    let guard = match *cfg.incoming(block) {
                        _ if runs_once(block) => None,
                        [only] if runs_once(only.source) => Some(Guard::of(body, only)?),
                        _ => return None,
                    };
                    loads.push(Load { value, guard });
                    longest = Stretch::default();
                }
            }
        }
        let stretch = longest.or_longer(stretch);
        let place = stretch.start.filter(|_| stretch.work >= LEAST_GAIN && !loads.is_empty())?;
        let members =
            blocks.clone().flat_map(|block| body.blocks[block].parameters.iter().chain(&body.blocks[block].insts));
        let mut trip =
            Self { header, latch, entry, back, condition, loads, place, stretch, members: FxHashSet::default() };
        trip.members.reserve(length);
        trip.members.extend(members);
        (trip.is_predictable(body) && trip.is_unwritten(body)).then_some(trip)
    }

    pub fn defines(&self, value: Value) -> bool {
        self.members.contains(&value)
    }

    fn instructions<'a>(&self, body: &'a Body) -> impl Iterator<Item = Value> + use<'a> {
        (self.header.index()..=self.latch.index()).flat_map(|at| body.blocks[Block::new(at)].insts.iter().copied())
    }

    /// The header's parameters that `roots` depend on, if those are pure functions of them and of invariants.
    fn sources(&self, body: &Body, roots: impl Iterator<Item = Value>) -> Option<Vec<Value>> {
        let (mut sources, mut seen) = (Vec::new(), FxHashSet::default());
        let mut unvisited = Vec::from_iter(roots.map(|root| (root, 0)));
        while let Some((value, depth)) = unvisited.pop() {
            if !self.defines(value) || !seen.insert(value) {
                continue;
            }
            match body[value].op {
                Op::Parameter => sources.push(body.blocks[self.header].parameters.contains(&value).then_some(value)?),
                op if op.is_pure() && depth < MAX_DEPTH => {
                    unvisited.extend(body.operands(value).iter().map(|&operand| (operand, depth + 1)));
                }
                _ => return None,
            }
        }
        Some(sources)
    }

    fn address_sources(&self, body: &Body) -> Option<Vec<Value>> {
        let inputs = |load: &Load| body.operands(load.value).iter().copied().chain(load.guard.map(|it| it.condition));
        self.sources(body, self.loads.iter().flat_map(inputs))
    }

    /// The parameters that the addresses and the guards depend on.
    pub fn counters(&self, body: &Body) -> Vec<Value> {
        self.address_sources(body).unwrap_or_default()
    }

    /// Whether the start of a trip tells if there will be a next one, and its addresses.
    fn is_predictable(&self, body: &Body) -> bool {
        self.address_sources(body).is_some_and(|counters| {
            let passed = body.blocks[self.header].parameters.iter().zip(&body.edge(self.back).arguments);
            let nexts = passed.filter(|(parameter, _)| counters.contains(parameter)).map(|(_, &next)| next);
            counters.iter().all(|&counter| !body[counter].ty.is_aggregate())
                && self.sources(body, nexts.chain([self.condition])).is_some()
        })
    }

    /// Whether nothing in the loop can change what the loads read, on any trip.
    fn is_unwritten(&self, body: &Body) -> bool {
        let on_any_trip = |value| Some(Descriptor { extent: None, ..Descriptor::of(body, value)?.without_scopes() });
        let mut changing = self.loaded().filter(|&load| body.stability(load) == Stability::Changing);
        changing.all(|load| {
            let load = on_any_trip(load);
            self.instructions(body).filter_map(on_any_trip).all(|it| load.is_some_and(|load| !it.must_precede(&load)))
        })
    }

    fn loaded(&self) -> impl Iterator<Item = Value> {
        self.loads.iter().map(|load| load.value)
    }

    pub fn dwords(&self, body: &Body) -> u32 {
        self.loaded().map(|load| body[load].ty.bits().div_ceil(32)).sum()
    }

    /// Whether what is loaded is still needed when the next loads start.
    pub fn reads_loads_late(&self, body: &Body) -> bool {
        let (block, at) = self.place;
        let (mut names, mut is_late) = (FxHashSet::from_iter(self.loaded()), false);
        self.instructions(body).any(|value| {
            is_late |= body.blocks[block].insts.get(at).is_some_and(|&first| first == value);
            let reads = body.operands(value).iter().any(|it| names.contains(it));
            names.extend((reads && body[value].op.renames_registers()).then_some(value));
            reads && is_late
        }) || self.place == (self.header, 0)
    }

    /// How much more work would lie between the loads and their uses.
    pub fn gain(&self, body: &Body) -> u32 {
        // What needs no load and has no effect can cover them as it is.
        let (mut late, mut cover) = (FxHashSet::from_iter(self.loaded()), 0);
        for &value in body.blocks[self.header].insts.iter().filter(|_| self.place == (self.header, 0)) {
            if body.operands(value).iter().any(|it| late.contains(it)) {
                late.insert(value);
            } else if body[value].op.is_pure() {
                cover += work(body, value);
            }
        }
        // The program may prefetch by itself.
        let mut edges =
            (self.header.index()..=self.latch.index()).flat_map(|at| &body.blocks[Block::new(at)].terminator.edges);
        let mut names = FxHashSet::from_iter(self.loaded());
        let is_passed_on = edges.any(|edge| {
            let passed = body.blocks[edge.target].parameters.iter().zip(&edge.arguments);
            let parameters =
                Vec::from_iter(passed.filter(|(_, it)| names.contains(it)).map(|(&parameter, _)| parameter));
            names.extend(&parameters);
            edge.target == self.header && !parameters.is_empty()
        });
        if is_passed_on { 0 } else { self.stretch.work.saturating_sub(cover) }
    }
}

impl Guard {
    fn of(body: &Body, edge: EdgeRef) -> Option<Self> {
        let Exit::Branch(condition) = body.blocks[edge.source].terminator.exit else { return None };
        Some(Self { condition, is_true: edge.index == 0 })
    }
}

impl Stretch {
    fn or_longer(self, other: Self) -> Self {
        if other.start.is_some() && other.work > self.work { other } else { self }
    }
}

/// Whether it reads global memory, and a parameter can hold its result as it comes.
fn suits(body: &Body, load: Value, access: Descriptor) -> bool {
    let ty = body[load].ty;
    matches!(body[load].op, Op::Load(_) | Op::Native(Native::Buffer(_)))
        && matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
        && !ty.is_aggregate()
        && if ty.is_vector() { ty.element_bits() >= 16 && ty.bits().is_multiple_of(32) } else { ty.bits() >= 8 }
}
