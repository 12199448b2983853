//! Global value numbering, by the dominator-based method of Briggs, Cooper and Simpson, "Value Numbering" (1997).
//!
//! The function is rebuilt with the simplifying builder, down the dominator tree, which also folds constants.
//! On the way, branches and selects whose condition is known are decided, parameters that always get one value go, and
//! loads are forwarded.

use crate::counters::standing_value;
use crate::forward_loads::Contents;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavelift_ir::memory::PointsTo;
use wavelift_ir::{
    Attributes, Block, Body, Builder, Cfg, Dominators, Effects, EntityRef, Exit, Intrinsic, Op, Signature, Terminator,
    Value,
};

/// For each value that is to go, what takes its place.
pub(crate) struct Replacements(Vec<Option<Value>>);

impl Replacements {
    pub fn new(body: &Body) -> Self {
        Self(vec![None; body.value_count()])
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old.index()] = (old != new).then_some(new);
    }

    /// What has been set for `value` itself, which may have been replaced in turn.
    pub fn step(&self, value: Value) -> Option<Value> {
        self.0.get(value.index()).copied().flatten()
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(next) = self.step(value) {
            value = next;
        }
        value
    }

    pub fn apply(&self, body: &mut Body) {
        body.blocks.keys().for_each(|block| body.replace_uses(block, |value| self.get(value)));
    }
}

/// Tells whether a loop's parameter has turned out constant, after which a second time may find more.
pub(crate) fn number_values(body: &mut Body, signature: &Signature, attributes: &Attributes) -> bool {
    let cfg = Cfg::new(body);
    let dominators = Dominators::new(&cfg);
    let (replacements, has_standing_counter) = find_copies(body, &cfg);
    let (count, size) = (body.blocks.len(), body.blocks.values().map(|data| data.insts.len()).sum());
    let mut sweep = Sweep {
        builder: Builder::optimising(body, attributes, size),
        cfg: &cfg,
        dominators: &dominators,
        replacements,
        states: vec![State::Ahead; count],
        pointers: PointsTo::new(signature),
        contents: vec![Contents::default(); count],
        arms: FxHashMap::default(),
        first_lanes: FxHashMap::default(),
    };
    for &block in dominators.preorder() {
        let Some(mut contents) = sweep.enter(block) else { continue };
        for value in std::mem::take(&mut sweep.builder.body.blocks[block].insts) {
            let new = sweep.instruction(value, &mut contents);
            sweep.replacements.set(value, new);
        }
        sweep.contents[block.index()] = contents;
        sweep.leave(block);
    }
    has_standing_counter
}

/// Finds the parameters that get one value besides themselves, also where they pass it round in a circle. Tells
/// whether any of them is a counter that stands still.
fn find_copies(body: &Body, cfg: &Cfg) -> (Replacements, bool) {
    /// Each round sees through one more level of loops.
    const ROUNDS: usize = 4;
    let (mut replacements, mut has_standing_counter) = (Replacements::new(body), false);
    for &block in cfg.order() {
        for (at, &parameter) in body.blocks[block].parameters.iter().enumerate() {
            if let Some(constant) = standing_value(body, cfg, block, at) {
                replacements.set(parameter, constant);
                has_standing_counter = true;
            }
        }
    }
    for _ in 0..ROUNDS {
        let mut changed = false;
        for &block in cfg.order() {
            for (at, &parameter) in body.blocks[block].parameters.iter().enumerate() {
                let arguments = cfg.incoming(block).iter().map(|&edge| replacements.get(body.edge(edge).arguments[at]));
                if replacements.get(parameter) == parameter
                    && let Some(only) = sole(arguments.filter(|&argument| argument != parameter))
                {
                    replacements.set(parameter, only);
                    changed = true;
                }
            }
        }
        if !changed {
            break;
        }
    }
    (replacements, has_standing_counter)
}

fn sole<T: Copy + Eq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|&first| items.all(|other| other == first))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Ahead,
    Done,
    Unreachable,
}

struct Sweep<'a> {
    builder: Builder<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    replacements: Replacements,
    states: Vec<State>,
    pointers: PointsTo,
    /// At the end of each block that is done.
    contents: Vec<Contents>,
    /// For the condition of a branch, the blocks from which on it is known to be true, and false.
    arms: FxHashMap<Value, [Option<Block>; 2]>,
    /// The `ReadFirstLane` of a value, for as long as the same lanes are certain to be active.
    first_lanes: FxHashMap<Value, Value>,
}

impl Sweep<'_> {
    /// Nothing if the block can no longer be reached. Otherwise what memory is known to hold there.
    fn enter(&mut self, block: Block) -> Option<Contents> {
        let (body, state) = (&*self.builder.body, |block: Block| self.states[block.index()]);
        let dominator = self.dominators.parent(block);
        // An edge that was not taken leads nowhere, and the one that was has become the first.
        let edges = || {
            self.cfg.incoming(block).iter().filter(|edge| state(edge.source) != State::Unreachable).filter_map(|edge| {
                let edges = &body.blocks[edge.source].terminator.edges;
                let now = if edges.len() == 1 { edges.first() } else { edges.get(edge.index as usize) };
                now.filter(|now| now.target == block).map(|now| (edge.source, now))
            })
        };
        let is_entered = edges().any(|(source, _)| !self.dominators.dominates(block, source));
        if block != Body::ENTRY && (!is_entered || state(dominator) == State::Unreachable) {
            self.states[block.index()] = State::Unreachable;
            return None;
        }
        let all_done = edges().all(|(source, _)| state(source) == State::Done);
        for (at, &parameter) in body.blocks[block].parameters.iter().enumerate().filter(|_| all_done) {
            if let Some(only) = sole(edges().map(|(_, edge)| edge.arguments[at])) {
                self.replacements.set(parameter, only);
            }
        }
        let sources: SmallVec<[Block; 2]> = edges().map(|(source, _)| source).filter(|_| all_done).collect();
        let mut contents = sources.first().map(|first| self.contents[first.index()].clone()).unwrap_or_default();
        sources.iter().skip(1).for_each(|source| contents.meet(&self.contents[source.index()]));
        self.builder.enter(block, dominator);
        if !self.first_lanes.is_empty() {
            self.first_lanes = FxHashMap::default();
        }
        Some(contents)
    }

    /// Gives what stands for `value` from now on.
    #[inline]
    fn instruction(&mut self, value: Value, contents: &mut Contents) -> Value {
        let body = &mut *self.builder.body;
        body.operands_mut(value).iter_mut().for_each(|operand| *operand = self.replacements.get(*operand));
        let found = match (body[value].op, body.operands(value)) {
            (Op::Select, &[condition, yes, no]) => self.side_taken(condition).map(|side| [yes, no][side]),
            (op, _) if op.is_arithmetic() => None,
            (Op::Intrinsic(Intrinsic::ReadFirstLane), &[source]) if body[source].op.is_constant() => Some(source),
            (Op::Intrinsic(Intrinsic::ReadFirstLane), &[source]) => {
                Some(*self.first_lanes.entry(source).or_insert(value)).filter(|&first| first != value)
            }
            (op, _) => {
                // Lanes may end here.
                if op.effects() == Effects::Writes && op.access().is_none() && !self.first_lanes.is_empty() {
                    self.first_lanes = FxHashMap::default();
                }
                Some(contents.pass(&mut self.builder, &mut self.pointers, value))
            }
        };
        found.unwrap_or_else(|| self.builder.improve(value))
    }

    /// The edge that an earlier branch on `condition` has taken on every way here.
    fn side_taken(&self, condition: Value) -> Option<usize> {
        let is_behind = |arm: &Option<Block>| arm.is_some_and(|arm| self.dominators.dominates(arm, self.builder.block));
        self.arms.get(&condition)?.iter().position(is_behind)
    }

    fn leave(&mut self, block: Block) {
        let mut terminator = std::mem::take(&mut self.builder.body.blocks[block].terminator);
        terminator.values_mut().for_each(|value| *value = self.replacements.get(*value));
        let body = &*self.builder.body;
        let decided = terminator.operand().and_then(|operand| match body[operand].op {
            Op::Undefined => Some(0),
            _ => body.constant_bits(operand),
        });
        let taken = match (&terminator.exit, decided) {
            (Exit::Branch(_), Some(bits)) => Some(usize::from(bits == 0)),
            (Exit::Switch(_, cases), Some(bits)) => {
                Some(cases.iter().position(|&case| case == bits).map_or(0, |at| at + 1))
            }
            (&Exit::Branch(condition), None) => self.side_taken(condition),
            _ => None,
        };
        if let Some(taken) = taken {
            terminator = Terminator::jump(terminator.edges.swap_remove(taken), terminator.origin);
        } else if let Exit::Branch(condition) = terminator.exit {
            let arm =
                |side: usize| Some(terminator.edges[side].target).filter(|&arm| self.cfg.incoming(arm).len() == 1);
            self.arms.insert(condition, [arm(0), arm(1)]);
        }
        self.builder.body.blocks[block].terminator = terminator;
        self.states[block.index()] = State::Done;
    }
}
