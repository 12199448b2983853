//! Global value numbering, by the dominator-based method of Briggs, Cooper and Simpson, "Value Numbering" (1997).
//!
//! The function is rebuilt with the simplifying builder, down the dominator tree, which also folds constants.
//! On the way, branches on constants become jumps, parameters that always get one value go, and loads are forwarded.

use crate::forward_loads::Contents;
use wavelift_ir::memory::PointsTo;
use wavelift_ir::{
    Attributes, Block, Body, Builder, Cfg, Dominators, EntityRef, Exit, Op, Signature, Terminator, Value,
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

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value.index()) {
            value = next;
        }
        value
    }
}

pub(crate) fn number_values(body: &mut Body, signature: &Signature, attributes: &Attributes) {
    let cfg = Cfg::new(body);
    let dominators = Dominators::new(&cfg);
    let replacements = find_copies(body, &cfg);
    let (count, size) = (body.blocks.len(), body.blocks.values().map(|data| data.insts.len()).sum());
    let builder = Builder::optimising(body, attributes, size);
    let mut sweep =
        Sweep { builder, cfg: &cfg, dominators: &dominators, replacements, states: vec![State::Ahead; count] };
    let (mut contents, mut pointers) = (vec![Contents::default(); count], PointsTo::new(signature));
    for &block in dominators.preorder() {
        let Some(sole_source) = sweep.enter(block) else { continue };
        let mut known = sole_source.map(|source| contents[source.index()].clone()).unwrap_or_default();
        for value in std::mem::take(&mut sweep.builder.body.blocks[block].insts) {
            let (builder, replacements) = (&mut sweep.builder, &mut sweep.replacements);
            builder.body.operands_mut(value).iter_mut().for_each(|operand| *operand = replacements.get(*operand));
            let new = known.forward(builder, value).unwrap_or_else(|| builder.improve(value));
            if new == value {
                known.note(builder.body, &mut pointers, value);
            }
            replacements.set(value, new);
        }
        contents[block.index()] = known;
        sweep.leave(block);
    }
}

/// Finds the parameters that get one value besides themselves, also where they pass it round in a circle.
fn find_copies(body: &Body, cfg: &Cfg) -> Replacements {
    /// Each round sees through one more level of loops.
    const ROUNDS: usize = 4;
    let mut replacements = Replacements::new(body);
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
    replacements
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
}

impl Sweep<'_> {
    /// Nothing if the block can no longer be reached. Otherwise its only predecessor, if it has just one.
    fn enter(&mut self, block: Block) -> Option<Option<Block>> {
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
        let sole_source = sole(edges().map(|(source, _)| source)).filter(|_| all_done);
        self.builder.enter(block, dominator);
        Some(sole_source)
    }

    fn leave(&mut self, block: Block) {
        let body = &mut *self.builder.body;
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        terminator.values_mut().for_each(|value| *value = self.replacements.get(*value));
        let decided = terminator.operand().and_then(|operand| match body[operand].op {
            Op::Undefined => Some(0),
            _ => body.constant_bits(operand),
        });
        let taken = match (&terminator.exit, decided) {
            (Exit::Branch(_), Some(bits)) => Some(usize::from(bits == 0)),
            (Exit::Switch(_, cases), Some(bits)) => {
                Some(cases.iter().position(|&case| case == bits).map_or(0, |at| at + 1))
            }
            _ => None,
        };
        if let Some(taken) = taken {
            terminator = Terminator::jump(terminator.edges.swap_remove(taken), terminator.origin);
        }
        body.blocks[block].terminator = terminator;
        self.states[block.index()] = State::Done;
    }
}
