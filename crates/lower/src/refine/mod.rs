//! Makes legal IR cheaper, in a second forward pass through the simplifying builder.
//!
//! By now it is known which bits of each value matter, which values diverge and what a block's parameters can be. With
//! that, masks go, 64-bit arithmetic narrows, bytes are gathered at once, and neighbouring accesses become one.
//!
//! The builder's own rules have seen every instruction once, so they look again only near what has changed.

mod accesses;
mod bounds;
mod bytes;
mod floats;
mod halves;
mod masks;
mod neighbours;
mod pairs;
mod progressions;

use crate::Abilities;
use crate::limits::Limits;
use crate::waterfall::may_need_scalars;
use neighbours::Merges;
use progressions::Progression;
use wavelift_ir::{
    Block, Body, Builder, Demand, EntityRef, Findings, Function, KnownBits, Op, Outline, Type, Uniformity, Value,
};

/// How many levels of operands the builder's rules look through.
const RULE_DEPTH: u8 = 2;

#[derive(Clone, Copy)]
struct State {
    replacement: Value,
    /// Once it has been passed, whether it comes from the vector unit, uniform or not.
    from_vector_unit: bool,
    /// How many levels of its users are to be simplified again. Until it is passed, it counts as one of them itself.
    unsettles: u8,
}

struct Refiner<'a> {
    new: Builder<'a>,
    target: &'a Abilities,
    demand: Demand,
    uniformity: Uniformity,
    /// For each value that [`Self::uniformity`] covers.
    states: Vec<State>,
    merges: Merges,
    progressions: Vec<Progression>,
    with_scalar_operands: Vec<Value>,
}

/// What the walk has seen on its way, which saves later passes a walk of their own.
pub struct Refined {
    /// What diverged before, with a guess for each new value.
    pub uniformity: Uniformity,
    pub known: KnownBits,
    /// The instructions that [`may_need_scalars`], of which some may be dead.
    pub with_scalar_operands: Vec<Value>,
}

pub fn refine(
    function: &Function,
    body: &mut Body,
    outline: &Outline,
    (findings, demand): (Findings, Demand),
    target: &Abilities,
    limits: Limits,
) -> Refined {
    let (uniformity, others) = Uniformity::with_others(function, body);
    let size = body.blocks.values().map(|data| data.insts.len()).sum::<usize>() * 9 / 8;
    let mut states = Vec::with_capacity(body.value_count() * 5 / 4);
    let unchanged = |replacement| State { replacement, from_vector_unit: false, unsettles: 0 };
    states.extend((0..body.value_count()).map(Value::new).map(unchanged));
    demand.weakened.iter().for_each(|value| states[value.index()].unsettles = RULE_DEPTH);
    let mut refiner = Refiner {
        merges: neighbours::plan(body, &others, &demand, &uniformity, limits),
        states,
        progressions: Vec::new(),
        with_scalar_operands: Vec::new(),
        new: Builder::revisiting(body, &function.attributes, size, findings),
        target,
        demand,
        uniformity,
    };
    refiner.note_revised();
    let mut insts = Vec::new();
    for block in refiner.new.body.blocks.keys() {
        refiner.new.enter(block, outline.supplier(block));
        refiner.parameters(block, outline);
        insts.append(&mut refiner.new.body.blocks[block].insts);
        refiner.instructions(&insts);
        insts.clear();
        for value in refiner.new.body.blocks[block].terminator.values_mut() {
            *value = refiner.states[value.index()].replacement;
        }
    }
    pairs::pair_lds_accesses(refiner.new.body, &refiner.merges.lds_blocks, target);
    let Refiner { new, uniformity, with_scalar_operands, .. } = refiner;
    Refined { uniformity, known: new.into_findings().expect("the builder simplifies").known, with_scalar_operands }
}

impl Refiner<'_> {
    fn parameters(&mut self, block: Block, outline: &Outline) {
        for index in 0..self.new.body.blocks[block].parameters.len() {
            let Some((body, known)) = self.new.known_bits() else { return };
            let parameter = body.blocks[block].parameters[index];
            let edges = outline.cfg.incoming(block).iter();
            let mut arguments = edges.map(|&edge| body.edge(edge).arguments[index]).filter(|&it| it != parameter);
            // The first edge comes from an earlier block, so its arguments have been replaced.
            if let Some(first) = arguments.next()
                && arguments.all(|other| other == first)
            {
                self.states[parameter.index()].replacement = first;
            } else if body[parameter].ty.is_int() {
                // The other bits may yet change on their way round a loop.
                known.learn_parameter(body, &outline.cfg, block, index, self.demand.of(parameter));
            }
            if self.replacement(parameter) != parameter || !self.new.knows_as_before(parameter) {
                self.states[parameter.index()].unsettles = RULE_DEPTH;
            }
        }
    }

    fn replacement(&self, old: Value) -> Value {
        self.states[old.index()].replacement
    }

    #[inline(always)]
    fn note_revised(&mut self) {
        while let Some(value) = self.new.take_revised() {
            if let Some(state) = self.states.get_mut(value.index()) {
                state.unsettles = RULE_DEPTH;
            }
        }
    }

    #[inline(never)]
    fn instructions(&mut self, insts: &[Value]) {
        for &value in insts {
            self.instruction(value);
        }
    }

    #[inline(always)]
    fn instruction(&mut self, value: Value) {
        let operands = self.new.body.operands_mut(value);
        let (originals, mut has_vector_operand) = (<[Value; 2]>::try_from(&*operands).ok(), false);
        let mut unsettled = self.states[value.index()].unsettles;
        for operand in operands {
            let mut state = &self.states[operand.index()];
            // Whatever has been replaced unsettles its users.
            if state.unsettles != 0 {
                (unsettled, *operand) = (unsettled.max(state.unsettles), state.replacement);
                state = &self.states[operand.index()];
            }
            has_vector_operand |= state.from_vector_unit;
        }
        let first_new = self.new.body.value_count();
        self.new.origin = self.new.body[value].origin;
        self.states[value.index()].from_vector_unit = self.needs_vector_unit(value).unwrap_or(has_vector_operand);
        let replacement = match self.rewrite(value, originals) {
            Some(cheaper) => cheaper,
            None if unsettled == 0 => self.new.keep_unchanged(value),
            None => self.new.keep(value),
        };
        if replacement != value || unsettled != 0 {
            let is_same = replacement == value && self.new.knows_as_before(value);
            let state = &mut self.states[value.index()];
            (state.replacement, state.unsettles) = (replacement, if is_same { unsettled - 1 } else { RULE_DEPTH });
        }
        self.note_revised();
        if self.new.body.value_count() > first_new {
            if replacement.index() >= first_new {
                self.demand.inherit_uses(replacement, value);
            }
            self.analyse_new_values(self.uniformity.is_divergent(value));
        }
    }

    /// A cheaper value that agrees with `value` in the bits that matter. `originals` were its operands, if it has two.
    #[inline(always)]
    fn rewrite(&mut self, value: Value, originals: Option<[Value; 2]>) -> Option<Value> {
        use Op::*;
        let inst = &self.new.body[value];
        match (inst.op, inst.ty) {
            (Load(_), _) => self.merged_load(value),
            (Store(_), _) => self.merged_store(value),
            (FAdd | FSub, _) if !inst.flags.is_empty() => self.contract(value),
            (ICmp(predicate), _) => {
                self.narrow_comparison(value, predicate).or_else(|| self.share_bound(value, predicate))
            }
            (Select, Type::I32) => self.select_before_shift(value),
            (Add | Mul, ty @ (Type::I32 | Type::I64)) => {
                let stepped = self.continue_progression(value, originals?);
                stepped.or_else(|| if ty == Type::I64 { self.narrow(value) } else { self.trim(value) })
            }
            (And | Or | Xor | Select | Shl | LShr | AShr | Sub, Type::I64) => self.narrow(value),
            (And | Or | Xor | LShr | AShr | SignExtendLow(_), Type::I32) => self.trim(value),
            (op, _) if may_need_scalars(&op) => {
                self.with_scalar_operands.push(value);
                None
            }
            _ => None,
        }
    }

    /// What was made for a uniform value is uniform, and anything else is as its operands are.
    #[inline(never)]
    fn analyse_new_values(&mut self, may_diverge: bool) {
        for value in (self.states.len()..self.new.body.value_count()).map(Value::new) {
            self.with_scalar_operands.extend(may_need_scalars(&self.new.body[value].op).then_some(value));
            let is_load = matches!(self.new.body[value].op, Op::Load(_));
            let inherits = self.new.body.operands(value).iter().any(|&it| self.uniformity.is_divergent(it));
            self.uniformity.add(value, self.new.block, may_diverge && (is_load || inherits));
            let has_vector_operand =
                || self.new.body.operands(value).iter().any(|it| self.states[it.index()].from_vector_unit);
            let from_vector_unit = self.needs_vector_unit(value).unwrap_or_else(has_vector_operand);
            self.states.push(State { replacement: value, from_vector_unit, unsettles: RULE_DEPTH });
        }
    }

    /// `None` if that depends on the operands.
    #[inline(always)]
    fn needs_vector_unit(&self, value: Value) -> Option<bool> {
        crate::needs_vector_unit(self.new.body, value, &self.target.features)
    }

    fn is_in_vector(&mut self, value: Value) -> bool {
        self.diverges(value) || self.states[value.index()].from_vector_unit
    }

    /// A guess, which only decides between forms that are both right.
    fn diverges(&mut self, value: Value) -> bool {
        if self.states.len() < self.new.body.value_count() {
            self.analyse_new_values(true);
        }
        self.uniformity.is_divergent(value)
    }
}
