//! Holds a claim against `evaluate_with_poison`, for all values of small integers and for edge cases of other types.

use super::claim::{Claim, Input, Step, Writer};
use super::instance::{Scale, product};
use crate::{DenormalMode, FloatMode, Op, Scalar, Type, evaluate_with_poison, has_open_sign};
use wavelift_rules::{Check, Fixed, Rule};

/// All widths up to this are tried. Wider ones are too, if their inputs have at most [`MAX_INPUT_BITS`] in all.
const ALWAYS_TRIED: u32 = 3;
const MAX_INPUT_BITS: u32 = 12;

/// `None` is poison.
pub type Outcome = Option<Scalar>;

pub fn mode(flushes: bool) -> FloatMode {
    let denormals = DenormalMode { flush_inputs: flushes, flush_outputs: flushes, dynamic: false };
    FloatMode { f32_denormals: denormals, other_denormals: denormals, ..FloatMode::default() }
}

/// The steps of a claim, as they are worked out from one input after another.
pub struct Run<'a> {
    pub claim: &'a Claim,
    /// All that each step may give.
    pub outcomes: Vec<Vec<Outcome>>,
    /// The steps and the conditions that the first so many inputs decide, and no fewer.
    levels: Vec<(Vec<usize>, Vec<usize>)>,
}

impl<'a> Run<'a> {
    /// `None` if a condition fails whatever the inputs.
    pub fn new(claim: &'a Claim) -> Option<Self> {
        let (mut levels, mut level_of) = (vec![(Vec::new(), Vec::new()); claim.inputs.len() + 1], Vec::new());
        for (index, step) in claim.steps.iter().enumerate() {
            if let Op::Argument(input) = step.op {
                level_of.push(input as usize + 1);
            } else {
                level_of.push(step.operands.iter().map(|&operand| level_of[operand]).max().unwrap_or(0));
                levels[level_of[index]].0.push(index);
            }
        }
        claim.conditions.iter().for_each(|&condition| levels[level_of[condition]].1.push(condition));
        let mut run = Self { claim, outcomes: vec![Vec::new(); claim.steps.len()], levels };
        run.advance(0).then_some(run)
    }

    /// Sets an input after all before it, and tells whether the conditions that this decides hold.
    pub fn assign(&mut self, input: usize, value: Outcome) -> bool {
        let outcomes = &mut self.outcomes[self.claim.inputs[input].step];
        outcomes.clear();
        outcomes.push(value);
        self.advance(input + 1)
    }

    fn advance(&mut self, level: usize) -> bool {
        let (steps, conditions) = &self.levels[level];
        for &index in steps {
            let (earlier, later) = self.outcomes.split_at_mut(index);
            work_out(&self.claim.steps[index], earlier, &mut later[0]);
        }
        conditions.iter().all(|&it| self.outcomes[it].iter().any(|outcome| outcome.is_none_or(|it| it.bits != 0)))
    }

    /// Whether the source has a value, or else a counterexample.
    pub fn verdict(&self) -> Result<bool, String> {
        let claim = self.claim;
        if claim.obligations.iter().any(|&it| self.outcomes[it] != [Some(Scalar::new(Type::I1, 1))]) {
            return Err(self.describe("a type, a count or a mask is out of its range"));
        }
        let (allowed, found) = (&self.outcomes[claim.source], &self.outcomes[claim.target]);
        if allowed.contains(&None) {
            return Ok(false);
        }
        let mask = Type::int(claim.settled_bits(claim.source)).mask();
        let is_allowed = |it: Scalar| allowed.iter().flatten().any(|other| (other.bits ^ it.bits) & mask == 0);
        match found.iter().find(|outcome| !outcome.is_some_and(is_allowed)) {
            Some(&wrong) => Err(self.describe(&format!("{} becomes {}", show(allowed[0]), show(wrong)))),
            None => Ok(true),
        }
    }

    fn describe(&self, fault: &str) -> String {
        let inputs = self.claim.inputs.iter().map(|it| format!("{} = {}", it.name, show(self.outcomes[it.step][0])));
        format!("{fault}, where {}", inputs.collect::<Vec<_>>().join(", "))
    }

    /// Tries all values of the inputs from `input` on. Tells whether the source had a value for any.
    fn search(&mut self, domains: &[Vec<Outcome>], input: usize) -> Result<bool, String> {
        let Some(domain) = domains.get(input) else { return self.verdict() };
        let mut is_witnessed = false;
        for &value in domain {
            is_witnessed |= self.assign(input, value) && self.search(domains, input + 1)?;
        }
        Ok(is_witnessed)
    }
}

fn show(outcome: Outcome) -> String {
    match outcome {
        None => "poison".into(),
        Some(it) if it.ty.is_float() => format!("f{} {:?} ({:#x})", it.ty.bits(), it.to_f64(), it.bits),
        Some(it) => format!("i{} {}", it.ty.bits(), it.bits),
    }
}

fn work_out(step: &Step, earlier: &[Vec<Outcome>], outcomes: &mut Vec<Outcome>) {
    let &Step { op, ty, flags, ref operands, flushes } = step;
    let evaluate = |operands: &[Outcome]| evaluate_with_poison(op, ty, flags, operands, mode(flushes));
    outcomes.clear();
    let (mut values, mut is_plain) = ([None; 3], !ty.is_float());
    for (position, &operand) in operands.iter().enumerate() {
        values[position] = earlier[operand][0];
        is_plain &= earlier[operand].len() == 1 && values[position].is_none_or(|it| it.ty.is_int());
    }
    match op {
        Op::Const(bits) => outcomes.push(Some(Scalar::new(ty, bits.into()))),
        Op::Undefined => outcomes.push(None),
        _ if is_plain => outcomes.push(evaluate(&values[..operands.len()])),
        _ => {
            let add = |all: &mut Vec<Outcome>, outcome: Outcome, is_result: bool| {
                let open = outcome.filter(|&it| has_open_sign(op, flags, it, is_result));
                let twin = open.map(|it| Some(Scalar { bits: it.bits ^ 1 << (it.ty.bits() - 1), ..it }));
                for outcome in [outcome].into_iter().chain(twin) {
                    all.extend((!all.contains(&outcome)).then_some(outcome));
                }
            };
            let readings = |&operand: &usize| {
                let mut all = Vec::new();
                earlier[operand].iter().for_each(|&outcome| add(&mut all, outcome, false));
                all
            };
            product(operands.iter().map(readings)).iter().for_each(|operands| add(outcomes, evaluate(operands), true));
        }
    }
}

/// Numbers whose sums and products of a few do not round.
pub fn unrounded_floats(ty: Type) -> Vec<u128> {
    let numbers = [0.0, -0.0, f64::INFINITY, f64::NAN, -1.0, 1.0, f64::NEG_INFINITY, 2.0, -0.5];
    numbers.map(|number| Scalar::from_f64(ty, number).bits).into()
}

/// The values to try for one of `count` inputs. With many inputs, each gets fewer floats.
fn domain(ty: Type, count: usize, check: Check) -> Vec<u128> {
    let sign = 1 << (ty.bits() - 1);
    if !ty.is_float() {
        let inexact = [(1 << 24) + 1, (1 << 53) + 1, (1 << 53) + (1 << 29) + 1];
        let edges = [0, 1, 2, 2049, sign - 1, sign, sign + 1, ty.mask()].into_iter().chain(inexact);
        return if ty.bits() <= 8 { (0..=ty.mask()).collect() } else { edges.collect() };
    }
    let [one, infinity, nan] = [1.0, f64::INFINITY, f64::NAN].map(|number| Scalar::from_f64(ty, number).bits);
    let least_normal = 1 << infinity.trailing_zeros();
    let mut all = unrounded_floats(ty);
    if count > 3 {
        all.truncate(6);
    }
    if check != Check::Rationals {
        let others =
            [1, one + 1, infinity - 1, (infinity - 1) | sign, (least_normal - 1) | sign, least_normal, nan | sign];
        all.extend(others.into_iter().take(if count > 3 { 3 } else { others.len() }));
    }
    all
}

pub fn check(rule: &Rule) -> Result<(), String> {
    let small = Scale { word: 2, widths: &[1, 2, 3, 4, 5, 6], floats: &[Type::F16] };
    let has_words = rule.classes.iter().any(|class| matches!(class.fixed, Some(Fixed::Word | Fixed::DoubleWord)));
    let has_few_inputs = rule.variables.len() <= 2 || rule.classes.iter().filter(|it| it.fixed.is_none()).count() > 1;
    let floats: &[Type] = if has_few_inputs { &[Type::F16, Type::BF16, Type::F32, Type::F64] } else { &[Type::F32] };
    let scales = match rule.check {
        Check::Integers if has_words => vec![small, Scale { word: 4, ..small }],
        Check::Integers => vec![small],
        Check::Floats | Check::Rationals => vec![Scale { word: 32, widths: &[1, 3, 16, 32, 64], floats }],
    };
    let mut is_witnessed = false;
    for scale in scales {
        for instance in scale.types(rule).iter().flat_map(|types| scale.instances(rule, types)) {
            let claim = Writer::new(rule, &instance).claim;
            let types = || claim.inputs.iter().map(|input| claim.steps[input.step].ty);
            let widths = || types().filter(|ty| !ty.is_float()).map(Type::bits);
            let is_affordable = widths().all(|it| it <= ALWAYS_TRIED) || widths().sum::<u32>() <= MAX_INPUT_BITS;
            let is_needed = rule.check != Check::Integers || has_words && scale.word == 2;
            let Some(mut run) = (is_affordable || is_needed).then(|| Run::new(&claim)).flatten() else { continue };
            let floats = types().filter(|ty| ty.is_float()).count();
            let values = |(input, ty): (&Input, Type)| {
                let values = domain(ty, floats, rule.check).into_iter().map(|bits| Some(Scalar::new(ty, bits)));
                values.chain(input.may_be_poison.then_some(None)).collect()
            };
            let domains: Vec<_> = claim.inputs.iter().zip(types()).map(values).collect();
            is_witnessed |= run.search(&domains, 0).map_err(|fault| format!("{fault}, in {instance:?}"))?;
        }
    }
    if is_witnessed { Ok(()) } else { Err("no case that was tried meets its conditions and has a value".into()) }
}
