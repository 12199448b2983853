//! Gives the optimiser's builder instructions with random known bits, and checks that what it makes refines them.

use super::claim::{Claim, Step};
use super::instance::{self, comparison};
use super::search::{Run, mode, unrounded_floats};
use crate::simplify::improve::MAX_REWRITES;
use crate::{
    Aggregates, Attributes, Body, Builder, Flags, Known, Op, Origin, Scalar, Type, Value, check_types, low_bits,
};
use fastrand::Rng;
use std::cell::RefCell;
use wavelift_rules::Kind;
use wavelift_rules::vocabulary::{OPERATIONS, Signature};

thread_local! {
    static APPLIED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

pub(in crate::simplify) fn note_applied(rule: &'static str) {
    APPLIED.with_borrow_mut(|applied| applied.push(rule));
}

/// A value of the kind that conditions tend to ask for.
pub fn likely_bits(random: &mut Rng, ty: Type) -> u128 {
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

/// A body under construction, with a value for each argument.
pub struct Trial<'a> {
    pub builder: Builder<'a>,
    pub random: &'a mut Rng,
    /// Each argument with its bits, and those of them that the builder knows.
    arguments: Vec<(Value, u128, u128)>,
    flushes: bool,
}

impl Trial<'_> {
    pub fn argument(&mut self, ty: Type, bits: u128) -> Value {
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
    pub fn improve(&mut self, old: Value) -> Result<(Value, Vec<&'static str>), String> {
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

pub fn in_trial<T>(random: &mut Rng, flushes: bool, run: impl FnOnce(Trial) -> T) -> T {
    let (mut body, attributes) = (Body::default(), Attributes { float_mode: mode(flushes), ..Attributes::default() });
    body.add_block();
    run(Trial { builder: Builder::optimising(&mut body, &attributes, 16), random, arguments: Vec::new(), flushes })
}

/// Rules meet each other's results in long runs of operations on a few values.
fn check_random_code(seed: u64) -> Result<(), String> {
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
            let mut op = instance::op(operation);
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

#[test]
fn rules_work_together_on_random_code() {
    for seed in 0..1000 {
        assert_eq!(check_random_code(seed), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_wrong_rewrite_is_caught() {
    in_trial(&mut Rng::with_seed(1), false, |mut trial| {
        let (number, mask) = (trial.argument(Type::I32, 0x100), trial.builder.constant(Type::I32, 0xff));
        trial.builder.known_bits().unwrap().1.set(number, Known::at_most(32, 0xff));
        let old = trial.builder.body.make(Op::And, Type::I32, &[number, mask], Flags::empty(), Origin::default());
        assert!(trial.improve(old).unwrap_err().contains("i32 0 becomes i32 256"));
    });
}

/// Without its bound, a mask would look through all of a chain, and so each of its links would.
#[test]
fn one_instruction_takes_a_bounded_count_of_rewrites() {
    in_trial(&mut Rng::with_seed(1), false, |mut trial| {
        let builder = &mut trial.builder;
        let mut chain = builder.body.intern(Op::Argument(0), Type::I32);
        for index in 1..1000 {
            let term = builder.body.intern(Op::Argument(index), Type::I32);
            let raised = builder.shift(Op::Shl, term, 8);
            chain = builder.binary(Op::Xor, chain, raised);
        }
        APPLIED.take();
        builder.binary_with_constant(Op::And, chain, 0xff);
        assert_eq!(APPLIED.take().iter().filter(|&&rule| rule == "and-simpler").count(), MAX_REWRITES as usize + 1);
    });
}
