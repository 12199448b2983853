//! Holds the generated matchers, and the known bits that they ask for, against `evaluate_with_poison`.
//!
//! Each rule's pattern is built as IR, with values that meet its conditions or narrowly miss them. Whatever the builder
//! makes of that must refine it, and the rule must be seen to match.

use super::claim::{Claim, Step, Writer};
use super::instance::{Instance, Scale, comparison, flags};
use super::search::{Run, mode, unrounded_floats};
use crate::simplify::improve::MAX_REWRITES;
use crate::{
    Aggregates, Attributes, Body, Builder, Flags, Known, Op, Origin, Scalar, Type, Value, check_types, low_bits,
};
use fastrand::Rng;
use std::cell::RefCell;
use wavelift_rules::vocabulary::{OPERATIONS, Signature};
use wavelift_rules::{Form, Kind, Mention, Rule, TermId};

const SCALE: Scale = Scale { word: 32, widths: &[1, 3, 8, 16, 32, 64], floats: &[Type::F16, Type::F32, Type::F64] };
const MIN_MATCHES: usize = 3;
const MIN_TRIALS: usize = 12;
const MAX_TRIALS: usize = 3000;

thread_local! {
    static APPLIED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

pub(in crate::simplify) fn note_applied(rule: &'static str) {
    APPLIED.with_borrow_mut(|applied| applied.push(rule));
}

/// A value of the kind that conditions tend to ask for.
fn likely_bits(random: &mut Rng, ty: Type) -> u128 {
    if ty.is_float() {
        return random.choice(unrounded_floats(ty)).expect("there are some");
    }
    let (count, mask) = (random.u32(..=ty.bits()), ty.mask());
    let bits = match random.u8(..8) {
        0 | 1 => count.into(),
        2 => 1 << count,
        3 => low_bits(count).into(),
        4 => random.u128(..) >> (128 - count.max(1)),
        5 => random.u128(..) << count,
        6 => random.u128(..4),
        _ => random.u128(..),
    };
    mask & if random.u8(..4) == 0 { !bits } else { bits }
}

/// Values of the inputs that meet the conditions.
fn solve(claim: &Claim, random: &mut Rng) -> Option<Vec<u128>> {
    let mut run = Run::new(claim)?;
    let pick = |(index, input): (usize, &super::claim::Input)| {
        let ty = claim.steps[input.step].ty;
        (0..40).find_map(|attempt| {
            // What a condition compares it with has been worked out by then.
            let compared = random.choice(&claim.conditions).and_then(|&it| random.choice(&claim.steps[it].operands));
            let seen = compared.and_then(|&it| *run.outcomes[it].first()?).filter(|it| attempt % 2 == 1 && it.ty == ty);
            let bits = seen.map_or_else(|| likely_bits(random, ty), |it| it.bits);
            run.assign(index, Some(Scalar { ty, bits })).then_some(bits)
        })
    };
    claim.inputs.iter().enumerate().map(pick).collect()
}

/// A body under construction, with a value for each argument.
struct Trial<'a> {
    builder: Builder<'a>,
    random: &'a mut Rng,
    /// Each argument with its bits, and those of them that the builder knows.
    arguments: Vec<(Value, u128, u128)>,
    flushes: bool,
}

impl Trial<'_> {
    fn argument(&mut self, ty: Type, bits: u128) -> Value {
        let value = self.builder.body.intern(Op::Argument(self.arguments.len() as u32), ty);
        let some = if ty.is_float() { 0 } else { likely_bits(self.random, ty) };
        let known = if ty.is_float() { 0 } else { [0, some, !some, bits, !bits, !1, !0][self.random.usize(..7)] };
        if let Some((_, table)) = self.builder.known_bits().filter(|_| known != 0) {
            table.set(value, Known::new(ty.bits(), (known & !bits) as u64, (known & bits) as u64));
        }
        self.arguments.push((value, bits, known));
        value
    }

    /// Lets the builder improve the instruction, and gives the rules that it has applied.
    fn improve(&mut self, old: Value) -> Result<(Value, Vec<&'static str>), String> {
        APPLIED.take();
        let new = self.builder.improve(old);
        let applied = APPLIED.take();
        let blame = |fault: String| format!("{applied:?} on {}: {fault}", self.show(old));
        if applied.len() >= MAX_REWRITES as usize / 2 {
            return Err(blame("rewriting goes in circles".into()));
        }
        if new == old {
            return Ok((new, applied));
        }
        let (mut claim, mut steps) = (Claim::default(), vec![None; self.builder.body.value_count()]);
        for &(value, ..) in &self.arguments {
            steps[value.as_u32() as usize] = Some(claim.add_input(&value.to_string(), self.builder.ty(value), false));
        }
        claim.source = self.step(&mut claim, &mut steps, old).map_err(blame)?;
        claim.target = self.step(&mut claim, &mut steps, new).map_err(blame)?;
        if self.builder.ty(old) != self.builder.ty(new) {
            return Err(blame("the type changes".into()));
        }
        let (mut run, mut random) = (Run::new(&claim).expect("it has no conditions"), self.random.clone());
        for round in 0..4 {
            for (index, &(value, bits, known)) in self.arguments.iter().enumerate() {
                let ty = self.builder.ty(value);
                let other = if round == 0 { bits } else { likely_bits(&mut random, ty) };
                run.assign(index, Some(Scalar::new(ty, bits & known | other & !known)));
            }
            run.verdict().map_err(blame)?;
        }
        Ok((new, applied))
    }

    fn step(&self, claim: &mut Claim, steps: &mut [Option<usize>], value: Value) -> Result<usize, String> {
        if let Some(step) = steps[value.as_u32() as usize] {
            return Ok(step);
        }
        let (body, mut operands) = (&*self.builder.body, Vec::new());
        for &operand in body.operands(value) {
            operands.push(self.step(claim, steps, operand)?);
        }
        if !operands.is_empty() {
            check_types(&Aggregates::default(), body, value)?;
        }
        let (op, ty, flags) = (body[value].op, body[value].ty, body[value].flags);
        claim.steps.push(Step { op, ty, flags, operands, flushes: self.flushes });
        Ok(*steps[value.as_u32() as usize].insert(claim.steps.len() - 1))
    }

    fn show(&self, value: Value) -> String {
        let body = &*self.builder.body;
        let operands: Vec<_> = body.operands(value).iter().map(|&operand| self.show(operand)).collect();
        format!("{:?}:{}[{:#x}]({})", body[value].op, body[value].ty.bits(), body[value].flags, operands.join(", "))
    }
}

fn in_trial<T>(random: &mut Rng, flushes: bool, run: impl FnOnce(Trial) -> T) -> T {
    let (mut body, attributes) = (Body::default(), Attributes { float_mode: mode(flushes), ..Attributes::default() });
    body.add_block();
    run(Trial { builder: Builder::optimising(&mut body, &attributes, 16), random, arguments: Vec::new(), flushes })
}

/// Builds a rule's pattern.
struct Replica<'a, 'b> {
    trial: Trial<'a>,
    rule: &'b Rule,
    instance: &'b Instance,
    /// The bits of the variables, by name.
    inputs: Vec<(&'b str, u128)>,
    named: Vec<Option<Value>>,
    /// Whether a detail may be off here and there.
    is_sloppy: bool,
}

impl Replica<'_, '_> {
    fn slips(&mut self) -> bool {
        self.is_sloppy && self.trial.random.u8(..5) == 0
    }

    fn term(&mut self, term: TermId) -> Value {
        let (rule, ty) = (self.rule, self.instance.types[self.rule[term].class]);
        let value = match rule[term].form {
            _ if rule.is_constant(term) => {
                let bits = self.constant(term, ty);
                self.trial.builder.constant(ty, bits)
            }
            Form::Variable(variable) => match self.named[variable].filter(|_| !self.slips()) {
                Some(value) => value,
                None => {
                    let bits = self.constant(term, ty);
                    *self.named[variable].insert(self.trial.argument(ty, bits))
                }
            },
            Form::Simpler(operand, _) => {
                let (operand, bits) = (self.term(operand), likely_bits(self.trial.random, ty));
                let other = self.trial.argument(ty, bits);
                let op = [Op::And, Op::Or, Op::Xor][self.trial.random.usize(..3)];
                self.trial.builder.list(&op, ty, &[operand, other], Flags::empty(), None.into(), true)
            }
            Form::Apply(_) => self.application(term, ty),
            _ => self.trial.builder.undefined(ty),
        };
        rule.name_of(term).into_iter().for_each(|name| self.named[name] = Some(value));
        value
    }

    fn constant(&mut self, term: TermId, ty: Type) -> u128 {
        let bits = match self.rule[term].form {
            Form::Integer(number) => Some(number as u128),
            Form::Float(number) => Some(Scalar::from_f64(ty, number).bits),
            Form::Variable(it) => {
                self.inputs.iter().find(|input| input.0 == self.rule.variables[it].name).map(|it| it.1)
            }
            _ => None,
        };
        let is_off = self.slips();
        ty.mask()
            & match bits {
                Some(bits) if !is_off => bits,
                Some(bits) if !ty.is_float() && self.trial.random.bool() => {
                    bits.wrapping_add(self.trial.random.u128(..3)).wrapping_sub(1)
                }
                _ => likely_bits(self.trial.random, ty),
            }
    }

    fn application(&mut self, term: TermId, ty: Type) -> Value {
        let apply = self.rule.apply(term).expect("it is an operation");
        let (mut op, mut operands) = (self.instance.op(apply), Vec::new());
        apply.operands.iter().for_each(|&operand| operands.push(self.term(operand)));
        let required = if self.slips() { 0 } else { apply.flags(Mention::Has) };
        let mut set = flags(required | apply.operation.flags & self.trial.random.u16(..) & self.trial.random.u16(..));
        let last = self.trial.builder.body.constant_bits(operands[operands.len() - 1]);
        match (apply.operation.signature, last) {
            (Signature::Field, Some(count)) => {
                op = Op::SignExtendLow(count.clamp(1, ty.bits().into()) as u8);
                operands.pop();
            }
            (Signature::Shift, Some(count)) if self.trial.random.bool() => {
                operands[1] = self.trial.builder.constant(ty.shift_amount(), count);
            }
            (Signature::Compare(family), _) if self.slips() => {
                op = comparison(family, self.trial.random.usize(..family.predicates().len()));
            }
            _ if apply.is_sum && self.trial.random.u8(..4) == 0 => {
                (op, set) = (Op::Or, if self.slips() { Flags::empty() } else { Flags::DISJOINT });
            }
            _ => {}
        }
        if last.is_none() && self.trial.random.bool() {
            let exchanged = match op {
                Op::ICmp(predicate) => Some(Op::ICmp(predicate.swapped())),
                Op::FCmp(predicate) => Some(Op::FCmp(predicate.swapped())),
                _ => op.is_commutative().then_some(op),
            };
            exchanged.inspect(|_| operands.swap(0, 1)).into_iter().for_each(|it| op = it);
        }
        match term == self.rule.pattern {
            true => self.trial.builder.body.make(op, ty, &operands, set, Origin::default()),
            false => self.trial.builder.list(&op, ty, &operands, set, None.into(), true),
        }
    }
}

pub fn check(rule: &Rule) -> Result<(), String> {
    let (mut random, mut matches) = (Rng::with_seed(1), 0);
    let instances: Vec<_> = SCALE.types(rule).iter().flat_map(|types| SCALE.instances(rule, types)).collect();
    for round in 0..MAX_TRIALS {
        let instance = random.choice(&instances).ok_or("no types fit it")?;
        let mut writer = Writer::new(rule, instance);
        rule.restrictions.iter().for_each(|&restriction| writer.assume(restriction));
        let Some(values) = solve(&writer.claim, &mut random) else { continue };
        let inputs = writer.claim.inputs.iter().map(|input| &input.name[..]).zip(values).collect();
        let (_, applied) = in_trial(&mut random, instance.flushes, |trial| {
            let named = vec![None; rule.variables.len()];
            let mut replica = Replica { trial, rule, instance, inputs, named, is_sloppy: round % 2 == 1 };
            let root = replica.term(rule.pattern);
            replica.trial.improve(root)
        })?;
        matches += usize::from(applied.contains(&&rule.name[..]));
        if matches >= MIN_MATCHES && round >= MIN_TRIALS {
            return Ok(());
        }
    }
    if matches == 0 {
        Err("it never matches: another rule comes first, or known bits cannot show its condition".into())
    } else {
        Ok(())
    }
}

/// Rules meet each other's results in long runs of operations on a few values.
pub fn check_random_code(seed: u64) -> Result<(), String> {
    let mut random = Rng::with_seed(seed);
    let types = [Type::I1, [Type::I8, Type::I32][random.usize(..2)], Type::I64];
    let is_whole = |name: &str| !matches!(name, "anyext" | "freeze" | "sext_low");
    let operations: Vec<_> = OPERATIONS.iter().filter(|it| is_whole(it.name)).collect();
    in_trial(&mut random, false, |mut trial| {
        let mut pools = types.map(|ty| {
            let bits = [(); 2].map(|()| likely_bits(trial.random, ty));
            bits.map(|bits| trial.argument(ty, bits)).to_vec()
        });
        for _ in 0..60 {
            let operation = operations[trial.random.usize(..operations.len())];
            let (own, other) = ([1, 1, 1, 0, 2][trial.random.usize(..5)], trial.random.usize(..3));
            let mut op = super::instance::op(operation);
            let (result, operands) = match operation.signature {
                Signature::Alike(Kind::Int, count) => (own, vec![own; count]),
                Signature::Shift => (own, vec![own; 2]),
                Signature::Select => (own, vec![0, own, own]),
                Signature::Narrow(Kind::Int) if other > own => (own, vec![other]),
                Signature::Widen(Kind::Int) if other < own => (own, vec![other]),
                Signature::Compare(family) if matches!(op, Op::ICmp(_)) => {
                    op = comparison(family, trial.random.usize(..family.predicates().len()));
                    (0, vec![own; 2])
                }
                _ => continue,
            };
            let mut pick = |pool: usize| match trial.random.usize(..5) {
                0 => trial.builder.constant(types[pool], likely_bits(trial.random, types[pool])),
                back => pools[pool][pools[pool].len().saturating_sub(back)],
            };
            let operands: Vec<_> = operands.into_iter().map(&mut pick).collect();
            let old = trial.builder.body.make(op, types[result], &operands, Flags::empty(), Origin::default());
            let (new, _) = trial.improve(old)?;
            pools[result].extend(Some(new).filter(|&it| !trial.builder.body[it].op.is_constant()));
        }
        Ok(())
    })
}
