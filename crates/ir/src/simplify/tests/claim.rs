//! What an instance of a rule claims, as straight-line IR that each checker reads.
//!
//! For all inputs with which no condition is false: each obligation is true, and the target *refines* the source, which
//! is to say that it gives what the source may give unless that is poison. A condition that is poison counts as true,
//! since the matcher may then find anything.

use super::instance::{Instance, flags};
use crate::{Flags, FloatPredicate, IntPredicate, Op, Scalar, Type};
use wavelift_rules::vocabulary::{FlagSet, Signature};
use wavelift_rules::{Apply, Form, Mention, Query, Rule, TermId};

/// An input is an `Argument`, and poison is `Undefined`.
#[derive(Clone, Debug)]
pub struct Step {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: Vec<usize>,
    pub flushes: bool,
}

#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub step: usize,
    pub may_be_poison: bool,
}

#[derive(Clone, Default)]
pub struct Claim {
    pub steps: Vec<Step>,
    /// Constants come first.
    pub inputs: Vec<Input>,
    pub conditions: Vec<usize>,
    pub obligations: Vec<usize>,
    pub source: usize,
    pub target: usize,
}

impl Claim {
    /// How many low bits of a step are not left open by `AnyExt`.
    pub fn settled_bits(&self, step: usize) -> u32 {
        match &self.steps[step] {
            Step { op: Op::AnyExt | Op::Trunc, ty, operands, .. } => self.settled_bits(operands[0]).min(ty.bits()),
            step => step.ty.bits(),
        }
    }

    pub fn add_input(&mut self, name: &str, ty: Type, may_be_poison: bool) -> usize {
        let op = Op::Argument(self.inputs.len() as u32);
        self.inputs.push(Input { name: name.into(), step: self.steps.len(), may_be_poison });
        self.steps.push(Step { op, ty, flags: Flags::empty(), operands: Vec::new(), flushes: false });
        self.steps.len() - 1
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Pattern,
    Condition,
    Result,
}

pub struct Writer<'a> {
    rule: &'a Rule,
    instance: &'a Instance,
    pub claim: Claim,
    /// The step of each variable.
    variables: Vec<usize>,
    part: Part,
}

impl<'a> Writer<'a> {
    pub fn new(rule: &'a Rule, instance: &'a Instance) -> Self {
        let variables = vec![usize::MAX; rule.variables.len()];
        let mut writer = Self { rule, instance, claim: Claim::default(), variables, part: Part::Pattern };
        let mut inputs: Vec<_> =
            rule.variables.iter().enumerate().filter(|it| rule.apply(it.1.term).is_none()).collect();
        inputs.sort_by_key(|(_, variable)| !variable.is_constant());
        for (index, variable) in inputs {
            let says_settled = |&it: &TermId| matches!(rule[it].form, Form::Query(Query::Settled, of) if of == index);
            let may_be_poison = !variable.is_constant() && !rule.conditions.iter().any(says_settled);
            writer.variables[index] = writer.claim.add_input(&variable.name, writer.ty(variable.term), may_be_poison);
        }
        writer.claim.source = writer.term(rule.pattern);
        rule.conditions.iter().for_each(|&condition| writer.assume(condition));
        writer.part = Part::Result;
        writer.claim.target = writer.term(rule.result);
        if writer.claim.settled_bits(writer.claim.target) < writer.claim.settled_bits(writer.claim.source) {
            writer.oblige_false();
        }
        writer
    }

    pub fn assume(&mut self, condition: TermId) {
        self.part = Part::Condition;
        let step = self.term(condition);
        self.claim.conditions.push(step);
    }

    fn ty(&self, term: TermId) -> Type {
        self.instance.types[self.rule[term].class]
    }

    fn flagged(&mut self, op: Op, ty: Type, operands: &[usize], flags: Flags) -> usize {
        // The matcher works out its conditions with denormals kept.
        let flushes = self.instance.flushes && self.part != Part::Condition;
        self.claim.steps.push(Step { op, ty, flags, operands: operands.into(), flushes });
        self.claim.steps.len() - 1
    }

    fn step(&mut self, op: Op, ty: Type, operands: &[usize]) -> usize {
        self.flagged(op, ty, operands, Flags::empty())
    }

    fn constant(&mut self, ty: Type, bits: u128) -> usize {
        self.step(Op::Const((bits & ty.mask()) as u64), ty, &[])
    }

    fn oblige_false(&mut self) {
        let never = self.constant(Type::I1, 0);
        self.claim.obligations.push(never);
    }

    fn term(&mut self, term: TermId) -> usize {
        let (rule, ty) = (self.rule, self.ty(term));
        match rule[term].form {
            Form::Variable(variable) => self.variables[variable],
            Form::Integer(number) => self.constant(ty, number as u128),
            Form::Float(number) => self.constant(ty, Scalar::from_f64(ty, number).bits),
            Form::Width => self.constant(ty, ty.bits().into()),
            Form::Query(query, variable) => {
                let subject = self.ty(rule.variables[variable].term);
                let answer = match query {
                    Query::Width => subject.bits().into(),
                    Query::Wraps => self.instance.wraps(subject).into(),
                    Query::KeepsDenormals => (!self.instance.flushes).into(),
                    Query::Settled => 1,
                    Query::IsParameter => 0,
                    Query::HasClearSign => {
                        let one = self.constant(subject, Scalar::from_f64(subject, 1.0).bits);
                        let signed = self.step(Op::CopySign, subject, &[one, self.variables[variable]]);
                        return self.step(Op::FCmp(FloatPredicate::EQUAL), ty, &[signed, one]);
                    }
                };
                self.constant(ty, answer)
            }
            Form::Undefined(taken_as) => self.term(taken_as),
            Form::Simpler(operand, mask) => {
                let (operand, mask) = (self.term(operand), self.term(mask));
                let is_defined = self.step(Op::ICmp(IntPredicate::Eq), Type::I1, &[mask, mask]);
                self.claim.obligations.push(is_defined);
                let (others, ones) = (self.claim.add_input("other bits", ty, true), self.constant(ty, u128::MAX));
                let outside = self.step(Op::Xor, ty, &[mask, ones]);
                let difference = self.step(Op::And, ty, &[others, outside]);
                self.step(Op::Xor, ty, &[operand, difference])
            }
            Form::Apply(ref apply) => {
                let step = self.application(apply, ty);
                let is_used =
                    |&name: &usize| rule.terms.iter().any(|it| matches!(it.form, Form::Variable(it) if it == name));
                let Some(name) = rule.name_of(term).filter(is_used) else { return step };
                // It is used as it stands, with any flags that the pattern does not speak of.
                let (breaks, poison) =
                    (self.claim.add_input("a flag broken", Type::I1, false), self.step(Op::Undefined, ty, &[]));
                self.variables[name] = self.step(Op::Select, ty, &[breaks, poison, step]);
                self.variables[name]
            }
        }
    }

    fn application(&mut self, apply: &Apply, ty: Type) -> usize {
        let mut operands: Vec<_> = apply.operands.iter().map(|&operand| self.term(operand)).collect();
        let last = self.claim.steps[operands[operands.len() - 1]].ty;
        match apply.operation.signature {
            Signature::Field => return self.sign_extension(ty, operands[0], operands[1]),
            Signature::Shift if self.instance.wraps(ty) && !ty.shifts_wrap() => {
                let mask = self.constant(last, (ty.bits() - 1).into());
                operands[1] = self.step(Op::And, last, &[operands[1], mask]);
            }
            Signature::Narrow(_) | Signature::Widen(_) if last == ty => return operands[0],
            Signature::Narrow(_) if last.bits() <= ty.bits() && self.part == Part::Result => self.oblige_false(),
            Signature::Widen(_) if last.bits() >= ty.bits() && self.part == Part::Result => self.oblige_false(),
            _ => {}
        }
        self.with_flags(apply, ty, &operands, 0, 0)
    }

    /// The operation with the flags `set`, and with those that it mentions from the one at `next` on.
    fn with_flags(&mut self, apply: &Apply, ty: Type, operands: &[usize], set: FlagSet, next: usize) -> usize {
        let Some(flag) = apply.flags.get(next) else {
            return self.flagged(self.instance.op(apply), ty, operands, flags(set));
        };
        let members = match flag.mention {
            Mention::Has => flag.members,
            Mention::Kept => flag.members & self.instance.kept,
            Mention::Lacks => 0,
        };
        let with = self.with_flags(apply, ty, operands, set | members, next + 1);
        let Some(condition) = flag.condition.filter(|_| members != 0) else { return with };
        let choice = [self.term(condition), with, self.with_flags(apply, ty, operands, set, next + 1)];
        self.step(Op::Select, ty, &choice)
    }

    fn sign_extension(&mut self, ty: Type, value: usize, count: usize) -> usize {
        let width = self.constant(ty, ty.bits().into());
        let unused = self.step(Op::Sub, ty, &[width, count]);
        let is_in_range = self.step(Op::ICmp(IntPredicate::ULt), Type::I1, &[unused, width]);
        match self.part {
            Part::Pattern => self.claim.conditions.push(is_in_range),
            _ => self.claim.obligations.push(is_in_range),
        }
        let raised = self.step(Op::Shl, ty, &[value, unused]);
        self.step(Op::AShr, ty, &[raised, unused])
    }
}
