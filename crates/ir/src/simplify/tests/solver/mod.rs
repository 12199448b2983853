//! Proves claims about integers at full width, by asking Z3 for a counterexample.
//!
//! Each step is a value `v` and a truth value `p` that tells whether it is poison.

mod bits;
mod cases;
mod numbers;

use super::claim::{Claim, Step, Writer};
use super::instance::Scale;
use crate::Op;
use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use wavelift_rules::{Fixed, Rule};

/// For one question. No answer is a failure.
pub const MILLISECONDS: u32 = 60_000;
/// Each question has a fixed cost, and a large one is harder than its parts.
const CASES_AT_ONCE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Theory {
    Bits,
    Numbers,
}

impl Theory {
    fn constant(self, bits: u128, width: u32) -> String {
        if self == Self::Bits { bits::number(bits, width) } else { bits.to_string() }
    }

    /// A step's value, and when it is poison though its operands are not.
    fn meaning(self, claim: &Claim, step: &Step) -> Option<(String, Vec<String>)> {
        if self == Self::Bits { Some(bits::meaning(claim, step)) } else { numbers::meaning(claim, step) }
    }

    /// When poison in its operands makes a step poison.
    fn inherited_poison(self, step: &Step) -> String {
        let any: String = step.operands.iter().map(|operand| format!(" p{operand}")).collect();
        let is = |step: &usize, truth: bool| format!("(= v{step} {})", self.constant(truth.into(), 1));
        match (step.op, &step.operands[..]) {
            (Op::Freeze, _) => String::new(),
            (Op::Select, [condition, yes, no]) => format!("p{condition} (ite {} p{yes} p{no})", is(condition, true)),
            (Op::And | Op::Or, [a, b]) if step.ty.bits() == 1 && step.flags.is_empty() => {
                format!(
                    "(and (or{any}) (or p{a} {}) (or p{b} {}))",
                    is(a, step.op == Op::And),
                    is(b, step.op == Op::And)
                )
            }
            _ => any,
        }
    }

    /// That the conditions hold, and `formula` about `roots`. `None` if the theory lacks an operation.
    fn assuming(self, claim: &Claim, formula: &str, roots: &[usize]) -> Option<String> {
        let one = self.constant(1, 1);
        let conditions: String = claim.conditions.iter().map(|it| format!(" (or p{it} (= v{it} {one}))")).collect();
        let (mut lets, mut is_live) = (Vec::new(), vec![false; claim.steps.len()]);
        roots.iter().chain(&claim.conditions).for_each(|&root| is_live[root] = true);
        for (index, step) in claim.steps.iter().enumerate().rev() {
            let (value, poison) = match step.op {
                _ if !is_live[index] => continue,
                Op::Argument(_) => continue,
                Op::Const(bits) => (self.constant(bits.into(), step.ty.bits()), "false".into()),
                Op::Undefined => (self.constant(0, step.ty.bits()), "true".into()),
                _ => {
                    let (value, poison) = self.meaning(claim, step)?;
                    (value, format!("(or false {} {})", self.inherited_poison(step), poison.join(" ")))
                }
            };
            step.operands.iter().for_each(|&operand| is_live[operand] = true);
            lets.push(format!("(let ((v{index} {value}) (p{index} {poison}))\n"));
        }
        lets.reverse();
        Some(format!("{}(and{conditions} {formula}){}\n", lets.concat(), ")".repeat(lets.len())))
    }

    /// That the inputs are a counterexample.
    pub fn refutation(self, claim: &Claim) -> Option<String> {
        let &Claim { source, target, .. } = claim;
        let (width, settled) = (claim.steps[source].ty.bits(), claim.settled_bits(source));
        let [old, new] = [source, target].map(|step| match width == settled {
            true => format!("v{step}"),
            false => bits::resized(&format!("v{step}"), width, settled, "zero"),
        });
        let unmet: String =
            claim.obligations.iter().map(|it| format!(" p{it} (= v{it} {})", self.constant(0, 1))).collect();
        let formula = format!("(or (and (not p{source}) (or p{target} (distinct {old} {new}))){unmet})");
        self.assuming(claim, &formula, &[&claim.obligations[..], &[source, target]].concat())
    }

    /// Succeeds if no inputs of `claim` satisfy `formula`.
    pub fn rule_out(self, claim: &Claim, formula: &str, milliseconds: u32) -> Result<(), String> {
        let mut script = String::from("(push)\n(declare-fun disjoint (Int Int) Bool)\n");
        for input in &claim.inputs {
            let (step, ty) = (input.step, claim.steps[input.step].ty);
            script += &match self {
                Self::Bits => format!("(declare-const v{step} (_ BitVec {}))\n", ty.bits()),
                Self::Numbers => format!("(declare-const v{step} Int) (assert (<= 0 v{step} {}))\n", ty.mask()),
            };
            script += &match input.may_be_poison {
                true => format!("(declare-const p{step} Bool)\n"),
                false => format!("(define-fun p{step} () Bool false)\n"),
            };
        }
        let tactic = match self {
            Self::Bits => "(then (using-params simplify :som true) bit-blast sat)",
            Self::Numbers => "(then simplify (using-params smt :arith.solver 2))",
        };
        script += &format!("(assert {formula})\n(check-sat-using (try-for {tactic} {milliseconds}))\n(pop)\n");
        match &SOLVER.with_borrow_mut(|solver| solver.ask(&script)).map_err(|error| format!("z3: {error}"))?[..] {
            "unsat\n" => Ok(()),
            "sat\n" => Err("there is a counterexample".into()),
            answer => Err(format!("there is no proof: z3 says {answer:?}")),
        }
    }
}

/// A process of Z3, which takes longer to start than to answer most questions.
struct Solver {
    process: Child,
    answers: BufReader<ChildStdout>,
}

thread_local! {
    static SOLVER: RefCell<Solver> = {
        let started = Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.expect("z3 is installed");
        RefCell::new(Solver { answers: BufReader::new(process.stdout.take().expect("it is piped")), process })
    };
}

impl Solver {
    fn ask(&mut self, script: &str) -> std::io::Result<String> {
        writeln!(self.process.stdin.as_ref().expect("it is piped"), "{script}(echo \"done\")")?;
        let mut answer = String::new();
        while self.answers.read_line(&mut answer)? != 0 && !answer.ends_with("done\n") {}
        Ok(answer.trim_end_matches("done\n").into())
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // This closes its input, at whose end it stops.
        self.process.wait().ok();
    }
}

fn prove(claim: &Claim, milliseconds: u32) -> Result<(), String> {
    let is_confined = |step: usize, values: &[u128]| {
        let width = claim.steps[step].ty.bits();
        let others: String =
            values.iter().map(|&it| format!(" (distinct v{step} {})", bits::number(it, width))).collect();
        let escapes = Theory::Bits.assuming(claim, &others, &[]).expect("bits have all operations");
        Theory::Bits.rule_out(claim, &escapes, milliseconds).is_ok()
    };
    let mut circuits = Vec::new();
    for case in cases::split(claim, is_confined) {
        let carries = case.steps.iter().any(|step| matches!(step.op, Op::Add | Op::Sub));
        match carries.then(|| Theory::Numbers.refutation(&case)).flatten() {
            Some(formula) => Theory::Numbers.rule_out(claim, &formula, milliseconds)?,
            None => circuits.push(Theory::Bits.refutation(&case).expect("bits have all operations")),
        }
    }
    circuits
        .chunks(CASES_AT_ONCE)
        .try_for_each(|it| Theory::Bits.rule_out(claim, &format!("(or {})", it.concat()), milliseconds))
}

pub fn check(rule: &Rule, milliseconds: u32) -> Result<(), String> {
    let scale = Scale { word: 32, widths: &[1, 16, 32, 64], floats: &[] };
    let mut types = scale.types(rule);
    let open: Vec<_> = (0..rule.classes.len())
        .filter(|&it| !matches!(rule.classes[it].fixed, Some(Fixed::Truth | Fixed::Count)))
        .collect();
    types.retain(|types| open.is_empty() || open.iter().any(|&class| types[class].bits() >= 32));
    if types.is_empty() {
        return Err("it has no instance at 32 or 64 bits".into());
    }
    for instance in types.iter().flat_map(|types| scale.instances(rule, types)) {
        prove(&Writer::new(rule, &instance).claim, milliseconds)
            .map_err(|fault| format!("{fault}, in {instance:?}"))?;
    }
    Ok(())
}
