//! Holds the generated matchers, and the known bits that they ask for, against `evaluate_with_poison`.
//!
//! Each rule's pattern is built as IR, with values that meet its conditions or narrowly miss them. Whatever the builder
//! makes of that must refine it, and the rule must be seen to match.

use super::claim::{Claim, Input, Writer};
use super::instance::{Instance, Scale, comparison, flags};
use super::search::Run;
use super::trial::{Trial, in_trial, likely_bits};
use crate::{Flags, Op, Origin, Scalar, Type, Value};
use fastrand::Rng;
use wavelift_rules::vocabulary::Signature;
use wavelift_rules::{Form, Mention, Query, Rule, Term, TermId};

const SCALE: Scale = Scale { word: 32, widths: &[1, 3, 8, 16, 32, 64], floats: &[Type::F16, Type::F32, Type::F64] };
const MIN_MATCHES: usize = 3;
const MIN_TRIALS: usize = 12;
const MAX_TRIALS: usize = 3000;

/// Values of the inputs that meet the conditions.
fn solve(claim: &Claim, random: &mut Rng) -> Option<Vec<u128>> {
    let mut run = Run::new(claim)?;
    let pick = |(index, input): (usize, &Input)| {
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
                    let asks = |it: &Term| matches!(it.form, Form::Query(Query::HasClearSign, of) if of == variable);
                    let value =
                        if rule.terms.iter().any(asks) { self.signed(ty, 2) } else { self.trial.argument(ty, bits) };
                    *self.named[variable].insert(value)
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

    /// A float whose sign may or may not be plain to see.
    fn signed(&mut self, ty: Type, depth: u32) -> Value {
        let bits = likely_bits(self.trial.random, ty);
        let (op, operands) = match self.trial.random.u8(..4) {
            0 if depth < 2 => return self.trial.builder.constant(ty, bits),
            1 | 2 if depth > 0 => {
                let condition = self.trial.argument(Type::I1, 0);
                (Op::Select, vec![condition, self.signed(ty, depth - 1), self.signed(ty, depth - 1)])
            }
            _ => (if self.slips() { Op::FNeg } else { Op::FAbs }, vec![self.trial.argument(ty, bits)]),
        };
        let flags = if self.slips() { Flags::NO_SIGNED_ZEROS } else { Flags::empty() };
        self.trial.builder.list(&op, ty, &operands, flags, None.into(), true)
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
        if let Some(exchanged) = op.exchanged().filter(|_| last.is_none() && self.trial.random.bool()) {
            op = exchanged;
            operands.swap(0, 1);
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
