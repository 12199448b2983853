//! Makes legal IR cheaper, in a second forward pass through the simplifying builder.
//!
//! By now it is known which bits of each value matter, which values diverge and what a block's parameters can be. With
//! that, masks go, 64-bit arithmetic narrows, bytes are gathered at once, and neighbouring accesses become one.

mod accesses;
mod bytes;
mod floats;
mod halves;
mod masks;
mod neighbours;
mod progressions;

use crate::Abilities;
use crate::demand::Demand;
use crate::limits::Limits;
use crate::outline::Outline;
use neighbours::Merges;
use progressions::Progression;
use wavelift_ir::memory::Stability;
use wavelift_ir::{Block, Body, Builder, EntityRef, Function, Intrinsic, Op, Type, Uniformity, Value};
use wavelift_isa::Feature;

struct Refiner<'a> {
    new: Builder<'a>,
    target: &'a Abilities,
    demand: Demand,
    uniformity: Uniformity,
    /// How many values [`Self::uniformity`] covers.
    analysed: usize,
    /// Whether each value that has been passed comes from the vector unit, uniform or not.
    from_vector_unit: Vec<bool>,
    merges: Merges,
    progressions: Vec<Progression>,
    /// What stands for each value that the body had.
    replacements: Vec<Value>,
}

pub fn refine(
    function: &Function,
    body: &mut Body,
    outline: &Outline,
    demand: Demand,
    target: &Abilities,
    limits: Limits,
) {
    let uniformity = Uniformity::new(function, body);
    let mut refiner = Refiner {
        merges: neighbours::plan(body, &demand, &uniformity, limits),
        replacements: (0..body.value_count()).map(Value::new).collect(),
        analysed: body.value_count(),
        progressions: Vec::new(),
        from_vector_unit: vec![false; body.value_count()],
        new: Builder::simplifying(body, &function.attributes),
        target,
        demand,
        uniformity,
    };
    refiner.new.reserve(refiner.analysed / 4);
    let mut insts = Vec::new();
    for block in refiner.new.body.blocks.keys() {
        refiner.new.enter(block, outline.supplier(block));
        refiner.parameters(block, outline);
        insts.append(&mut refiner.new.body.blocks[block].insts);
        insts.drain(..).for_each(|value| refiner.instruction(value));
        for value in refiner.new.body.blocks[block].terminator.values_mut() {
            *value = refiner.replacements[value.index()];
        }
    }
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
                self.replacements[parameter.index()] = first;
            } else if body[parameter].ty.is_int() {
                // The other bits may yet change on their way round a loop.
                let facts = known.infer_parameter(body, &outline.cfg, block, index).only(self.demand.of(parameter));
                known.set(parameter, facts);
            }
        }
    }

    fn replacement(&self, old: Value) -> Value {
        self.replacements[old.index()]
    }

    fn instruction(&mut self, value: Value) {
        let inst = &self.new.body[value];
        let is_integer_term = matches!(inst.op, Op::Add | Op::Mul) && !inst.ty.is_vector();
        let terms = is_integer_term.then(|| self.new.body.operands_of(value, inst.op)).flatten();
        for operand in self.new.body.operands_mut(value) {
            *operand = self.replacements[operand.index()];
        }
        self.new.origin = self.new.body[value].origin;
        self.from_vector_unit[value.index()] = self.needs_vector_unit(value);
        let first_new = self.new.body.value_count();
        let stepped = terms.and_then(|terms| self.continue_progression(value, terms));
        let replacement = stepped.or_else(|| self.rewrite(value)).unwrap_or_else(|| self.new.keep(value));
        self.replacements[value.index()] = replacement;
        if replacement.index() >= first_new {
            self.demand.inherit_uses(replacement, value);
        }
        self.analyse_new_values(self.uniformity.is_divergent(value));
    }

    /// A cheaper value that agrees with `value` in the bits that matter.
    #[inline]
    fn rewrite(&mut self, value: Value) -> Option<Value> {
        let inst = &self.new.body[value];
        match (inst.op, inst.ty) {
            (Op::Load(_), _) => self.merged_load(value),
            (Op::Store(_), _) => self.merged_store(value),
            (Op::FAdd | Op::FSub | Op::FMul | Op::Fma, _) => self.refine_float(value),
            (Op::ICmp(predicate), _) => self.narrow_comparison(value, predicate),
            (_, Type::I64) => self.narrow(value),
            (_, Type::I32) => self.trim(value),
            _ => None,
        }
    }

    /// What was made for a uniform value is uniform, and anything else is as its operands are.
    fn analyse_new_values(&mut self, may_diverge: bool) {
        for value in (self.analysed..self.new.body.value_count()).map(Value::new) {
            let is_load = matches!(self.new.body[value].op, Op::Load(_));
            let inherits = self.new.body.operands(value).iter().any(|&it| self.uniformity.is_divergent(it));
            self.uniformity.add(value, self.new.block, may_diverge && (is_load || inherits));
            self.from_vector_unit.push(self.needs_vector_unit(value));
        }
        self.analysed = self.new.body.value_count();
    }

    #[inline]
    fn needs_vector_unit(&self, value: Value) -> bool {
        let inst = &self.new.body[value];
        match inst.op {
            Op::Load(access) => {
                self.new.body.stability(value) == Stability::Changing || access.align() < 4 || access.narrow_bytes != 0
            }
            Op::ICmp(_) | Op::FCmp(_) | Op::Intrinsic(Intrinsic::ReadFirstLane | Intrinsic::ReadLane) => false,
            Op::FpTrunc | Op::FpExt | Op::UiToFp | Op::SiToFp | Op::FAdd | Op::FSub | Op::FMul | Op::Fma
                if !self.target.has(Feature::SaluFloat) =>
            {
                true
            }
            // This starts an integer division, which goes on in scalar registers.
            Op::FpToUiSat => false,
            _ => self.new.body.operands(value).iter().any(|operand| self.from_vector_unit[operand.index()]),
        }
    }

    fn is_in_vector(&mut self, value: Value) -> bool {
        self.diverges(value) || self.from_vector_unit[value.index()]
    }

    /// A guess, which only decides between forms that are both right.
    fn diverges(&mut self, value: Value) -> bool {
        self.analyse_new_values(true);
        self.uniformity.is_divergent(value)
    }
}
