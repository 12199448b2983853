//! Proves claims about integers at full width, by asking Z3 for a counterexample in SMT-LIB's theory of bit vectors.
//!
//! Each step is a bit vector `v` and a truth value `p` that tells whether it is poison.

use super::claim::{Claim, Step, Writer};
use super::instance::Scale;
use crate::{Flags, IntPredicate, Op};
use std::io::Write;
use std::process::{Command, Stdio};
use wavelift_rules::Rule;

/// For one question. No answer is a failure.
const MILLISECONDS: u32 = 20_000;
const TACTIC: &str = "(then simplify propagate-values solve-eqs (using-params simplify :som true :flat true :mul2concat true) bit-blast aig sat)";

fn number(bits: u128, width: u32) -> String {
    format!("(_ bv{bits} {width})")
}

fn resized(value: &str, from: u32, to: u32, extension: &str) -> String {
    match to.checked_sub(from) {
        Some(more) => format!("((_ {extension}_extend {more}) {value})"),
        None => format!("((_ extract {} 0) {value})", to - 1),
    }
}

fn relation(predicate: IntPredicate) -> String {
    match predicate {
        IntPredicate::Eq => "=".into(),
        IntPredicate::Ne => "distinct".into(),
        _ => format!("bv{predicate:?}").to_lowercase(),
    }
}

/// A step's value, and when it is poison though its operands are not.
fn meaning(claim: &Claim, step: &Step) -> (String, Vec<String>) {
    let (width, op) = (step.ty.bits(), step.op);
    let operand = |position: usize| step.operands.get(position).map(|it| format!("v{it}")).unwrap_or_default();
    let operand_width = |position: usize| claim.steps[step.operands[position]].ty.bits();
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let [zero, ones, sign] = [0, step.ty.mask(), 1 << (width - 1)].map(|bits| number(bits, width));
    let mut poison = Vec::new();
    let mut unless =
        |flag: Flags, holds: String| poison.extend(step.flags.contains(flag).then(|| format!("(not {holds})")));
    let always = Flags::empty();
    let is_negative = |value: &str| format!("(bvslt {value} {zero})");
    let value = match op {
        Op::Const(bits) => number(bits.into(), width),
        Op::Undefined => {
            unless(always, "false".into());
            zero
        }
        Op::Add | Op::PtrAdd | Op::Sub | Op::Mul => {
            let name = if op == Op::PtrAdd { "bvadd".into() } else { format!("bv{op:?}").to_lowercase() };
            let (value, wide) = (format!("({name} {a} {b})"), if op == Op::Mul { 2 * width } else { width + 1 });
            for (flag, extension) in [(Flags::NO_UNSIGNED_WRAP, "zero"), (Flags::NO_SIGNED_WRAP, "sign")] {
                let [a, b, value] = [&a, &b, &value].map(|it| resized(it, width, wide, extension));
                unless(flag, format!("(= {value} ({name} {a} {b}))"));
            }
            value
        }
        Op::UDiv | Op::URem => {
            unless(always, format!("(distinct {b} {zero})"));
            unless(Flags::EXACT, format!("(= (bvurem {a} {b}) {zero})"));
            format!("({} {a} {b})", format!("bv{op:?}").to_lowercase())
        }
        Op::SDiv | Op::SRem => {
            unless(always, format!("(and (distinct {b} {zero}) (or (distinct {a} {sign}) (distinct {b} {ones})))"));
            // By cases, so that a signed and an unsigned division of the same operands share their circuit.
            let by_cases = |name: &str, heeds_divisor: bool| {
                let case = |left: bool, right: bool| {
                    let negated = |value: &str, is: bool| if is { format!("(bvneg {value})") } else { value.into() };
                    negated(
                        &format!("({name} {} {})", negated(&a, left), negated(&b, right)),
                        left != (right && heeds_divisor),
                    )
                };
                let [plus, minus] =
                    [false, true].map(|it| format!("(ite {} {} {})", is_negative(&b), case(it, true), case(it, false)));
                format!("(ite {} {minus} {plus})", is_negative(&a))
            };
            unless(Flags::EXACT, format!("(= {} {zero})", by_cases("bvurem", false)));
            if op == Op::SDiv { by_cases("bvudiv", true) } else { by_cases("bvurem", false) }
        }
        Op::And | Op::Or | Op::Xor => {
            unless(Flags::DISJOINT, format!("(= (bvand {a} {b}) {zero})"));
            format!("({} {a} {b})", format!("bv{op:?}").to_lowercase())
        }
        Op::Shl | Op::LShr | Op::AShr => {
            let mut amount = resized(&b, operand_width(1), width, "zero");
            match step.ty.shifts_wrap() {
                true => amount = resized(&resized(&amount, width, width.ilog2(), "zero"), width.ilog2(), width, "zero"),
                false => unless(always, format!("(bvule {amount} {})", number((width - 1).into(), width))),
            }
            let value = format!("({} {a} {amount})", format!("bv{op:?}").to_lowercase());
            for (flag, back) in
                [(Flags::NO_UNSIGNED_WRAP, "bvlshr"), (Flags::NO_SIGNED_WRAP, "bvashr"), (Flags::EXACT, "bvshl")]
            {
                unless(flag, format!("(= {a} ({back} {value} {amount}))"));
            }
            value
        }
        Op::SMin => format!("(ite (bvslt {a} {b}) {a} {b})"),
        Op::SMax => format!("(ite (bvslt {a} {b}) {b} {a})"),
        Op::UMin => format!("(ite (bvult {a} {b}) {a} {b})"),
        Op::UMax => format!("(ite (bvult {a} {b}) {b} {a})"),
        Op::Abs => format!("(ite {} (bvneg {a}) {a})", is_negative(&a)),
        Op::UAddSat => format!("(ite (bvult (bvadd {a} {b}) {a}) {ones} (bvadd {a} {b}))"),
        Op::USubSat => format!("(ite (bvult {a} {b}) {zero} (bvsub {a} {b}))"),
        Op::FunnelShl | Op::FunnelShr => {
            let amount = resized(&format!("(bvurem {c} {})", number(width.into(), width)), width, 2 * width, "zero");
            let (name, low) = if op == Op::FunnelShl { ("bvshl", width) } else { ("bvlshr", 0) };
            format!("((_ extract {} {low}) ({name} (concat {a} {b}) {amount}))", low + width - 1)
        }
        Op::CountLeadingZeros | Op::CountTrailingZeros => {
            (0..width).rfold(number(width.into(), width), |rest, count| {
                let bit = if op == Op::CountTrailingZeros { count } else { width - 1 - count };
                format!("(ite (= ((_ extract {bit} {bit}) {a}) #b1) {} {rest})", number(count.into(), width))
            })
        }
        Op::ICmp(predicate) => format!("(ite ({} {a} {b}) #b1 #b0)", relation(predicate)),
        Op::Trunc | Op::ZExt | Op::AnyExt => {
            unless(Flags::NON_NEGATIVE, format!("(bvsge {a} {})", number(0, operand_width(0))));
            resized(&a, operand_width(0), width, "zero")
        }
        Op::SExt => resized(&a, operand_width(0), width, "sign"),
        Op::Select => format!("(ite (= {a} #b1) {b} {c})"),
        Op::Freeze => format!("(ite p{} {zero} {a})", step.operands[0]),
        _ => panic!("the solver has no meaning for `{op}`"),
    };
    (value, poison)
}

/// When poison in its operands makes a step poison.
fn inherited_poison(step: &Step) -> String {
    let any: String = step.operands.iter().map(|operand| format!(" p{operand}")).collect();
    match (step.op, &step.operands[..]) {
        (Op::Freeze, _) => "false".into(),
        (Op::Select, [condition, yes, no]) => format!("(or p{condition} (ite (= v{condition} #b1) p{yes} p{no}))"),
        (Op::And | Op::Or, [a, b]) if step.ty.bits() == 1 && step.flags.is_empty() => {
            let idle = if step.op == Op::And { "#b1" } else { "#b0" };
            format!("(and (or{any}) (or p{a} (= v{a} {idle})) (or p{b} (= v{b} {idle})))")
        }
        _ => format!("(or false{any})"),
    }
}

/// `formula`, within the definitions of all steps but the inputs.
pub fn with_steps(claim: &Claim, formula: &str) -> String {
    let steps = claim.steps.iter().enumerate().filter(|(_, step)| !matches!(step.op, Op::Argument(_)));
    steps.rfold(formula.into(), |inner, (index, step)| {
        let (value, poison) = meaning(claim, step);
        format!("(let ((v{index} {value}) (p{index} (or {} {})))\n{inner})", inherited_poison(step), poison.join(" "))
    })
}

/// An input and some of its values, which are worth a look of their own since they make a product or a quotient a shift.
fn cases(claim: &Claim) -> Option<(usize, Vec<u128>)> {
    let is_hard = |step: &Step| matches!(step.op, Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem);
    claim.steps.iter().find(|step| is_hard(step))?;
    claim.steps.iter().find_map(|step| {
        let input = claim.inputs.iter().find(|it| !it.may_be_poison && step.operands.last() == Some(&it.step))?;
        let counts = 0..u128::from(step.ty.bits());
        match step.op {
            Op::CountTrailingZeros => Some((input.step, counts.map(|count| 1 << count).collect())),
            _ => None,
        }
    })
}

/// A script to which the answer is `unsat` if the claim holds.
fn question(claim: &Claim) -> String {
    let &Claim { source, target, .. } = claim;
    let mut script = String::new();
    for input in &claim.inputs {
        let (step, width) = (input.step, claim.steps[input.step].ty.bits());
        script += &format!("(declare-const v{step} (_ BitVec {width}))\n");
        script += &match input.may_be_poison {
            true => format!("(declare-const p{step} Bool)\n"),
            false => format!("(define-fun p{step} () Bool false)\n"),
        };
    }
    let conditions: String = claim.conditions.iter().map(|it| format!(" (or p{it} (= v{it} #b1))")).collect();
    let unmet: String = claim.obligations.iter().map(|it| format!(" p{it} (= v{it} #b0)")).collect();
    let low =
        |step: usize| resized(&format!("v{step}"), claim.steps[step].ty.bits(), claim.settled_bits(source), "zero");
    let differs = format!("(and (not p{source}) (or p{target} (distinct {} {})))", low(source), low(target));
    let fails = with_steps(claim, &format!("(and{conditions} (or {differs}{unmet}))"));
    let Some((step, values)) = cases(claim) else { return script + &format!("(assert {fails})\n") };
    let width = claim.steps[step].ty.bits();
    let values: Vec<_> = values.into_iter().map(|bits| number(bits, width)).collect();
    let each: String = values.iter().map(|value| format!(" (fails {value})")).collect();
    let others: String = values.iter().map(|value| format!(" (distinct v{step} {value})")).collect();
    // The conditions must leave no other value.
    let remains = with_steps(claim, &format!("(and{conditions}{others})"));
    script + &format!("(define-fun fails ((v{step} (_ BitVec {width}))) Bool {fails})\n(assert (or {remains}{each}))\n")
}

/// The solver's answer to each script, unless it has complained.
pub fn ask(scripts: &[String], milliseconds: u32) -> Result<Vec<String>, String> {
    let check = format!("(check-sat-using (try-for {TACTIC} {milliseconds}))");
    let text: String = scripts.iter().map(|script| format!("(push)\n{script}{check}\n(pop)\n")).collect();
    let started = Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut solver = started.map_err(|error| format!("z3: {error}"))?;
    let mut input = solver.stdin.take().expect("it is piped");
    let output = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(text.as_bytes()));
        solver.wait_with_output().map_err(|error| format!("z3: {error}"))
    })?;
    let answers: Vec<String> = String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect();
    if answers.len() == scripts.len() { Ok(answers) } else { Err(format!("z3 says {answers:?}")) }
}

pub fn check(rule: &Rule) -> Result<(), String> {
    check_within(rule, MILLISECONDS)
}

pub fn check_within(rule: &Rule, milliseconds: u32) -> Result<(), String> {
    let scale = Scale { word: 32, widths: &[1, 16, 32, 64], floats: &[] };
    let mut types = scale.types(rule);
    let is_free = |class: usize| rule.classes[class].fixed.is_none();
    types.retain(|types| {
        !(0..types.len()).any(is_free) || (0..types.len()).any(|it| is_free(it) && types[it].bits() >= 32)
    });
    let instances: Vec<_> = types.iter().flat_map(|types| scale.instances(rule, types)).collect();
    let scripts: Vec<_> = instances.iter().map(|instance| question(&Writer::new(rule, instance).claim)).collect();
    match ask(&scripts, milliseconds)?.iter().zip(&instances).find(|(answer, _)| *answer != "unsat") {
        Some((answer, instance)) if answer == "sat" => Err(format!("there is a counterexample in {instance:?}")),
        Some((answer, instance)) => Err(format!("there is no proof ({answer}) of {instance:?}")),
        None if instances.is_empty() => Err("it has no instance at 32 or 64 bits".into()),
        None => Ok(()),
    }
}
