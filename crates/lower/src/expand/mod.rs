//! Spells out the operations that the hardware lacks, in terms of those that it has.
//!
//! [`rules`] says which operations those are. Types are not legal yet, so a recipe may use integers of any width. It
//! need not fold constants or share work with its neighbours either: legalisation does both, which is how a quotient
//! and a remainder come to cost one division.

mod address_spaces;
mod atomics;
mod bulk_memory;
mod conversions;
mod directed;
mod divide_by_constant;
mod divide_floats;
mod divide_integers;
mod elementary;
mod extremes;
mod inactive_lanes;
mod narrow_floats;
mod resources;
mod roots;
mod rounding;
mod rules;
#[cfg(test)]
mod tests;
mod vocabulary;
mod wave_atomics;
mod waves;
mod without_fma;

use crate::Abilities;
use rules::Rule;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Deref, DerefMut};
use wavelift_ir::{
    Aggregates, Attributes, Block, Body, Builder, Cfg, Error, Flags, Function, Intrinsic, Known, KnownBits,
    LazyKnownBits, Op, Type, Value,
};

pub use wave_atomics::is_likely_one_lane;

type Values = SmallVec<[Value; 4]>;

/// One instruction to be spelled out, or one lane of it.
#[derive(Clone, Copy)]
struct Request<'a> {
    op: Op,
    ty: Type,
    operands: &'a [Value],
    flags: Flags,
}

/// An instruction that has a rule, and its place.
struct Site {
    block: Block,
    at: usize,
    value: Value,
    rule: Rule,
}

struct Expander<'a> {
    builder: Builder<'a>,
    aggregates: &'a Aggregates,
    attributes: &'a Attributes,
    target: &'a Abilities,
    /// Present if some recipe in the function asks for it.
    known: Option<KnownBits>,
    /// Whether a value may be a signalling NaN, for those that some recipe in the function may ask about.
    signalling: Vec<Option<bool>>,
    /// The operand of each square root that has been spelled out.
    squares: FxHashMap<Value, Value>,
    /// Whether a flat pointer can lead to private memory.
    has_stack: bool,
    /// Whether the rounding mode may be another than the default.
    minds_rounding: bool,
    /// The operands of reductions, shuffles and float atomics that are the same in all lanes, each with its user.
    uniform_uses: Vec<(Value, Value)>,
    /// The instruction that is being spelled out.
    site: Value,
    error: Option<Error>,
}

/// Tells whether the function takes stack space at run time, which the search for work sees on its way.
pub fn expand(function: &mut Function, aggregates: &Aggregates, target: &Abilities) -> Result<bool, Error> {
    let is_kernel = function.is_entry_point();
    let (Some(body), attributes) = (&function.body, &function.attributes) else { return Ok(false) };
    let (mut sites, mut wants_bits, mut wants_nans, mut has_dynamic_stack) = (Vec::new(), false, false, false);
    let (mut crosses_lanes, mut ends_lanes) = (false, false);
    for (block, data) in &body.blocks {
        for (at, &value) in data.insts.iter().enumerate() {
            let inst = &body[value];
            if rules::has_none(&inst.op, inst.ty) {
                continue;
            }
            let first = body.operands(value).first().map(|&first| body[first].ty);
            has_dynamic_stack |= matches!(inst.op, Op::DynamicAlloca { .. });
            ends_lanes |= matches!(inst.op, Op::Intrinsic(Intrinsic::Kill | Intrinsic::Demote));
            if let Some(rule) = rules::find(inst.op, inst.ty, first, target) {
                wants_bits |= rules::uses_known_bits(inst.op);
                wants_nans |= extremes::quiets_operands(inst.op, inst.flags, attributes, target);
                crosses_lanes |= matches!(rule, Rule::Wave(_))
                    || matches!(inst.op, Op::Atomic(..))
                        && !target.is_terascale()
                        && wave_atomics::may_combine(function, body, value);
                sites.push(Site { block, at, value, rule });
            }
        }
    }
    function.attributes.ends_lanes = ends_lanes;
    let Some(&Site { block: first, value: site, .. }) = sites.first() else { return Ok(has_dynamic_stack) };

    let uniform_uses = if crosses_lanes { waves::find_uniform_uses(function) } else { Vec::new() };
    let (Some(body), attributes) = (&mut function.body, &function.attributes) else { return Ok(false) };
    let minds_rounding = attributes.strict_floats && directed::mode_may_differ(body, is_kernel, target);
    let has_stack = has_dynamic_stack || !is_kernel || !body.slots.is_empty() || !body.calls.is_empty();
    let known = wants_bits.then(|| known_bits_for(body, attributes, &sites));
    let signalling =
        if wants_nans { extremes::find_signalling(body, sites.iter().map(|site| site.value)) } else { Vec::new() };
    let first_added = body.blocks.len();
    let builder = Builder::new(body, first);
    let mut expander = Expander {
        builder,
        aggregates,
        attributes,
        target,
        known,
        signalling,
        squares: FxHashMap::default(),
        has_stack,
        minds_rounding,
        uniform_uses,
        site,
        error: None,
    };
    sites.chunk_by(|one, other| one.block == other.block).for_each(|sites| expander.expand_block(sites));
    expander.error.map_or(Ok(()), Err)?;
    if body.blocks.len() > first_added {
        inactive_lanes::refuse_added_branches(body, first_added)?;
    }
    Ok(has_dynamic_stack)
}

/// What is known of the operands that recipes will ask about, and of their lanes.
fn known_bits_for(body: &Body, attributes: &Attributes, sites: &[Site]) -> KnownBits {
    let cfg = Cfg::new(body);
    let mut known = LazyKnownBits::new(body, &cfg, attributes);
    for site in sites.iter().filter(|site| rules::uses_known_bits(body[site.value].op)) {
        for &operand in body.operands(site.value) {
            let lanes = if matches!(body[operand].op, Op::Build) { body.operands(operand) } else { &[] };
            lanes.iter().for_each(|&lane| _ = known.get(lane));
            known.get(operand);
        }
    }
    known.into_table()
}

impl Expander<'_> {
    /// `sites` are all those of one block.
    fn expand_block(&mut self, sites: &[Site]) {
        self.block = sites[0].block;
        let data = &mut self.builder.body.blocks[sites[0].block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        data.insts.reserve(insts.len() + 2 * sites.len());
        let mut done = 0;
        for &Site { at, value, rule, .. } in sites {
            self.builder.body.blocks[self.builder.block].insts.extend_from_slice(&insts[done..at]);
            let (inst, operands) = (self.body[value], Values::from_slice(self.body.operands(value)));
            (self.origin, self.site) = (inst.origin, value);
            let first_new = self.body.value_count();
            let request = Request { op: inst.op, ty: inst.ty, operands: &operands, flags: inst.flags };
            let result =
                if self.minds_rounding { directed::follow(self, rule, request) } else { self.follow(rule, request) };
            if inst.ty == Type::VOID {
                done = at + 1;
                continue;
            }
            if matches!(inst.op, Op::Sqrt) {
                self.squares.insert(value, operands[0]);
            }
            self.stand_in(value, result, first_new);
            done = at;
        }
        let data = &mut self.builder.body.blocks[self.builder.block];
        data.insts.extend_from_slice(&insts[done..]);
        data.terminator = terminator;
    }

    /// Makes `old` mean `result`, so that its users need no change.
    fn stand_in(&mut self, old: Value, result: Value, first_new: usize) {
        let block = self.block;
        if result.as_u32() < first_new as u32 || self.body.blocks[block].insts.last() != Some(&result) {
            self.unary(Op::Bitcast, result);
        }
        if let Some(last) = self.body.blocks[block].insts.pop() {
            self.body[old] = self.body[last];
        }
    }

    fn rule(&self, op: Op, ty: Type, operands: &[Value]) -> Option<Rule> {
        rules::find(op, ty, operands.first().map(|&first| self.ty(first)), self.target)
    }

    fn follow(&mut self, rule: Rule, request: Request) -> Value {
        match rule {
            Rule::EachLane(recipe) if request.ty.is_vector() => {
                let lanes: Values = (0..request.ty.lanes())
                    .map(|lane| {
                        let operands = self.lanes_of(request.operands, lane);
                        recipe(self, Request { ty: request.ty.element(), operands: &operands, ..request })
                    })
                    .collect();
                self.emit(Op::Build, request.ty, &lanes)
            }
            Rule::EachLane(recipe) | Rule::Whole(recipe) | Rule::Wave(recipe) => recipe(self, request),
        }
    }

    /// The same lane of each operand.
    fn lanes_of(&mut self, operands: &[Value], lane: u32) -> Values {
        operands.iter().map(|&whole| self.lane(whole, lane)).collect()
    }

    /// The value of `ty` that has these lanes. A scalar is its only lane.
    fn with_lanes(&mut self, ty: Type, lanes: &[Value]) -> Value {
        if ty.is_vector() { self.emit(Op::Build, ty, lanes) } else { lanes[0] }
    }

    /// Emits an operation that may itself need spelling out.
    fn apply(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        match self.rule(op, ty, operands) {
            Some(rule) => self.follow(rule, Request { op, ty, operands, flags }),
            None => self.emit_with(op, ty, operands, flags),
        }
    }

    fn apply_unary(&mut self, op: Op, operand: Value) -> Value {
        self.apply(op, self.ty(operand), &[operand], Flags::empty())
    }

    /// Records the first error, and gives a value that lets the pass go on.
    fn refuse(&mut self, ty: Type, message: String) -> Value {
        let origin = self.origin;
        self.error.get_or_insert(Error::new(origin, message));
        self.undefined(ty)
    }

    /// A scalar stands for itself in every lane.
    fn lane(&mut self, whole: Value, lane: u32) -> Value {
        let ty = self.ty(whole);
        match self.body[whole].op {
            _ if !ty.is_vector() => whole,
            Op::Build => self.body.operands(whole)[lane as usize],
            Op::Const(_) => self.constant(ty.element(), 0),
            _ => {
                let part = self.extract(whole, lane);
                if let Some(known) = &mut self.known {
                    known.learn(self.builder.body, part);
                }
                part
            }
        }
    }

    fn bits_of(&self, value: Value) -> Known {
        self.known.as_ref().map_or(Known::nothing(self.ty(value).bits()), |known| known.get(self.body, value))
    }

    /// How many low bits of an integer tell its value, the sign among them if it is `signed`.
    fn significant_bits(&self, value: Value, signed: bool) -> u32 {
        let (width, known) = (self.ty(value).bits(), self.bits_of(value));
        match signed {
            _ if width > Known::MAX_WIDTH => width,
            true => width + 1 - known.sign_bits(),
            false => width - known.leading_zeros(),
        }
    }
}

impl<'a> Deref for Expander<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Self::Target {
        &self.builder
    }
}

impl DerefMut for Expander<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

/// `i32`, `i64` or `i128`: the narrowest with so many bits.
fn word_holding(bits: u32) -> Type {
    Type::int(bits.next_power_of_two().max(32))
}

fn two_to(power: i32) -> f64 {
    f64::from_bits(((1023 + power) as u64) << 52)
}
