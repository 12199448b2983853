//! Checks the checkers: each must catch a broken rule, and what they take for granted must be true.

use super::claim::{Claim, Step, Writer};
use super::instance::{Scale, comparison, flags, op};
use super::solver::{self, MILLISECONDS, Theory};
use super::trial::likely_bits;
use super::{rationals, search};
use crate::{Flags, FloatMode, Op, Scalar, Type, evaluate_with_poison};
use wavelift_rules::vocabulary::{Family, OPERATIONS, Signature};
use wavelift_rules::{Kind, Reader, Rule};

fn rule(text: &str) -> Rule {
    Reader::default().read("test", &format!("tried: {text}")).unwrap().remove(0)
}

#[track_caller]
fn assert_caught(check: impl Fn(&Rule) -> Result<(), String>, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let fault = check(&rule(text)).expect_err(text);
        assert!(fault.contains(expected), "{text}: {fault}");
    }
}

#[test]
fn small_widths_catch_broken_rules() {
    let cases = [
        ("(x | y) & x => y", "i1 0 becomes i1 1, where x = i1 0, y = i1 1"),
        ("(x + y) - (x + z) => z - y", "becomes i2"),
        // The sum of the constants may wrap, though neither addition did.
        ("(x +[nsw?] A) +[nsw?] B => x +[nsw?] (A + B)", "becomes poison"),
        ("x -[nuw?] C => x +[nuw?] -C", "becomes poison"),
        ("x >>u N => x >>u[exact] N", "becomes poison"),
        ("x + y => x |[disjoint] y", "becomes poison"),
        ("zext(x) => zext[nneg](x)", "becomes poison"),
        ("x * C => x << cttz(C)", "becomes poison"),
        ("(x << A) << B => x << (A + B)", "becomes"),
        ("x << (n & M) if M == width(x) - 1 => x << n", "becomes"),
        ("select(c, x, 0) => sext(c) & x", "becomes poison, where c = i1 0, x = poison"),
        ("freeze(x) => x", "becomes poison"),
        ("x | undefined(0) => 0", "becomes"),
        ("zext(trunc(x)) => anyext(trunc(x): i1)", "out of its range"),
        ("trunc(zext(x)) => zext(x)", "out of its range"),
        ("x & C if C <u 0 => x", "no case"),
    ];
    assert_caught(search::check, &cases);
}

#[test]
fn edge_cases_catch_broken_float_rules() {
    let cases = [
        ("fadd(x, 0.0) if keeps_denormals(x) => x", "0.0 (0x0) becomes f16 -0.0"),
        ("fmul(x, 1.0) => x", "flushes: true"),
        ("fmul[nsz](x, 0.0) => 0.0", "NaN"),
        ("fsub(x, x) => 0.0", "NaN"),
        ("fadd(x, y) => fadd[ninf](x, y)", "becomes poison"),
        ("fabs(t @ fmul(x, x)) => t", "NaN"),
        ("fadd(fadd(x, A), B) => fadd(x, fadd(A, B))", "becomes"),
        ("select(fcmp(olt, x, y), x, y) => minnum(x, y)", "becomes"),
        ("fptrunc(t @ uitofp(x)) if width(t) == 64, width(result) == 32 => uitofp(x)", "becomes"),
        // It is an identity of rationals, but not where `y` is infinite.
        ("fsub[reassoc, nsz](fadd[reassoc](x, y), y) => x", "NaN"),
    ];
    assert_caught(search::check, &cases);
}

#[test]
fn rationals_catch_broken_rules() {
    let cases = [
        ("fmul[reassoc](fadd[reassoc](x, A), B) => fadd(fmul(x, B), A)", "changes"),
        ("fdiv[arcp](x, fdiv[arcp](y, z)) => fmul(x, fdiv(y, z))", "changes"),
        ("fsub[contract](z, fmul[contract](x, y)) => fma(x, y, fneg(z))", "changes"),
    ];
    assert_caught(rationals::check, &cases);
    assert_eq!(rationals::check(&rule("fsub[contract](z, fmul[contract](x, y)) => fma(fneg(x), y, z)")), Ok(()));
}

#[test]
#[ignore = "needs z3"]
fn the_solver_catches_rules_that_break_only_when_wide() {
    let broken = [
        "x + C if C == 0x100000000 => x",
        "(x >>u A) >>u B if umax(A, B) <u width, A + B <u width => x >>u umin(A + B, 62)",
        "x << N => x << (N & 31)",
        "x /u C if C != 0, C & (C - 1) == 0 => x >>u (cttz(C) & 31)",
    ];
    for text in broken {
        assert_eq!(search::check(&rule(text)), Ok(()), "{text}");
    }
    assert_caught(|rule| solver::check(rule, MILLISECONDS), &broken.map(|text| (text, "there is a counterexample")));
}

#[test]
#[ignore = "needs z3"]
fn running_out_of_time_is_no_proof() {
    let true_but_hard = rule("((x /u y) * y) + (x %u y) => x");
    assert!(solver::check(&true_but_hard, 50).unwrap_err().contains("there is no proof"));
}

/// The matchers try more forms than a rule spells out.
#[test]
fn the_forms_that_a_pattern_stands_for_are_right() {
    assert_eq!(search::check(&rule("x |[disjoint] y => x +[nw] y")), Ok(()));
    for operation in OPERATIONS {
        assert_eq!(operation.commutes, op(operation).is_commutative(), "{}", operation.name);
    }
    for (name, family) in [("icmp", Family::Integers), ("fcmp", Family::Floats)] {
        assert_eq!(search::check(&rule(&format!("{name}(p, x, y) => {name}(swapped(p), y, x)"))), Ok(()));
        for index in 0..family.predicates().len() {
            assert_eq!(comparison(family, index).exchanged(), Some(comparison(family, family.swapped(index))));
        }
    }
}

/// The claim that an operation on these operands gives what `evaluate_with_poison` says.
fn sample(step: &Step, operands: &[(Type, Option<u128>)]) -> [Claim; 2] {
    let constant = |&(ty, bits): &(Type, Option<u128>)| {
        let op = bits.map_or(Op::Undefined, |bits| Op::Const(bits as u64));
        Step { op, ty, flags: Flags::empty(), operands: Vec::new(), flushes: false }
    };
    let values: Vec<_> = operands.iter().map(|&(ty, bits)| Some(Scalar { ty, bits: bits? })).collect();
    let expected = evaluate_with_poison(step.op, step.ty, step.flags, &values, FloatMode::default());
    let mut steps: Vec<_> = operands.iter().map(constant).collect();
    steps.push(Step { operands: (0..operands.len()).collect(), ..step.clone() });
    steps.push(constant(&(step.ty, expected.map(|it| it.bits))));
    // Each refines the other.
    let sides = [(operands.len(), operands.len() + 1), (operands.len() + 1, operands.len())];
    sides.map(|(source, target)| Claim { steps: steps.clone(), source, target, ..Claim::default() })
}

#[test]
#[ignore = "needs z3"]
fn the_solver_and_evaluate_mean_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    let scale = Scale { word: 32, widths: &[1, 16, 32, 64], floats: &[] };
    for operation in OPERATIONS.iter().filter(|it| it.signature != Signature::Field && it.name != "anyext") {
        let predicate = if matches!(operation.signature, Signature::Compare(_)) { "p, " } else { "" };
        let operands = ["x", "y", "z"][..operation.operand_count()].join(", ");
        let alone = rule(&format!("{}({predicate}{operands}) => 0", operation.name));
        if alone.classes.iter().any(|class| class.kind == Kind::Float) {
            continue;
        }
        let instances: Vec<_> = scale.types(&alone).iter().flat_map(|types| scale.instances(&alone, types)).collect();
        let claims = std::iter::repeat_with(|| {
            let claim = Writer::new(&alone, random.choice(&instances).unwrap()).claim;
            let step = Step { flags: flags(operation.flags & random.u16(..)), ..claim.steps[claim.source].clone() };
            let types = step.operands.iter().map(|&operand| claim.steps[operand].ty);
            let operands: Vec<_> =
                types.map(|ty| (ty, (random.u8(..8) != 0).then(|| likely_bits(&mut random, ty)))).collect();
            sample(&step, &operands)
        });
        let claims: Vec<_> = claims.take(120).flatten().collect();
        for theory in [Theory::Bits, Theory::Numbers] {
            // The numbers leave open what is disjoint.
            let is_exact =
                |claim: &&Claim| theory == Theory::Bits || claim.steps.iter().all(|it| it.flags != Flags::DISJOINT);
            let refutations: String =
                claims.iter().filter(is_exact).filter_map(|claim| theory.refutation(claim)).collect();
            let verdict = theory.rule_out(&claims[0], &format!("(or false {refutations})"), MILLISECONDS);
            assert_eq!(verdict, Ok(()), "{} in {theory:?}", operation.name);
        }
    }
}
