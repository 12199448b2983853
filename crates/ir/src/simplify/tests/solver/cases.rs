//! Splits a claim by the values of its shift counts and powers of two, with which its circuits become mere wiring.

use crate::simplify::tests::claim::{Claim, Step};
use crate::{FloatMode, Op, Scalar, Type, evaluate_with_poison};

/// The cases multiply.
const MAX_SPLITS: usize = 2;

/// Cases that together cover `claim`. `is_confined` proves that the conditions allow a step only these values.
pub fn split(claim: &Claim, mut is_confined: impl FnMut(usize, &[u128]) -> bool) -> Vec<Claim> {
    let is_shift = |step: &Step| matches!(step.op, Op::Shl | Op::LShr | Op::AShr);
    let multiplies = claim.steps.iter().any(|it| matches!(it.op, Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem));
    let is_hard = multiplies || claim.steps.iter().any(is_shift);
    let splits = claim.inputs.iter().filter(|_| is_hard).filter_map(|input| {
        let (at, ty) = (input.step, claim.steps[input.step].ty);
        let users = || claim.steps.iter().filter(|step| step.operands.contains(&at));
        let widest = users().map(|step| step.ty.bits()).max()?.max(ty.bits());
        let counts: Vec<u128> = (0..=widest.into()).collect();
        let powers: Vec<u128> = (0..ty.bits()).map(|count| 1 << count).collect();
        let values = if ty == Type::I1 {
            multiplies.then(|| vec![0, 1])?
        } else if at != claim.target && users().all(|step| is_shift(step) && step.operands[0] != at) {
            // A greater amount wraps to one of these, or is poison as the last is.
            counts
        } else {
            [counts, powers].into_iter().find(|values| !input.may_be_poison && is_confined(at, values))?
        };
        let values = values.into_iter().map(|bits| Op::Const(bits as u64));
        Some((at, values.chain(input.may_be_poison.then_some(Op::Undefined)).collect::<Vec<_>>()))
    });
    splits.take(MAX_SPLITS).fold(vec![claim.clone()], |cases, (at, values)| {
        cases.iter().flat_map(|case| values.iter().filter_map(|&value| pin(case, at, value))).collect()
    })
}

/// The claim with a constant for the input `at`, folded. `None` if a condition then fails.
fn pin(claim: &Claim, at: usize, value: Op) -> Option<Claim> {
    let mut claim = claim.clone();
    claim.steps[at].op = value;
    for index in 0..claim.steps.len() {
        let known = |&operand: &usize| match claim.steps[operand] {
            Step { op: Op::Const(bits), ty, .. } => Some(Some(Scalar::new(ty, bits.into()))),
            Step { op, .. } => (op == Op::Undefined).then_some(None),
        };
        let Step { op, ty, flags, ref operands, .. } = claim.steps[index];
        if !operands.is_empty()
            && let Some(operands) = operands.iter().map(known).collect::<Option<Vec<_>>>()
        {
            let outcome = evaluate_with_poison(op, ty, flags, &operands, FloatMode::default());
            claim.steps[index].op = outcome.map_or(Op::Undefined, |it| Op::Const(it.bits as u64));
            claim.steps[index].operands.clear();
        }
    }
    let is = |step: usize, bit: u64| claim.steps[step].op == Op::Const(bit);
    let fails = claim.conditions.iter().any(|&condition| is(condition, 0));
    let [conditions, obligations] =
        [&claim.conditions, &claim.obligations].map(|all| all.iter().copied().filter(|&it| !is(it, 1)).collect());
    (!fails).then_some(Claim { conditions, obligations, ..claim })
}
