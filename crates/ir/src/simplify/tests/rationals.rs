//! Holds a rule that may round differently to be an identity of rational numbers.
//!
//! Both sides are quotients of polynomials of low degree, so agreement on a grid of points is agreement everywhere.

use super::claim::{Claim, Writer};
use super::instance::{Scale, product};
use crate::{Op, Scalar, Type};
use wavelift_rules::Rule;

/// A numerator and a denominator, in any terms.
type Ratio = (i128, i128);

const GRID: [Ratio; 6] = [(-3, 1), (-2, 7), (1, 3), (5, 4), (2, 1), (11, 1)];

/// `None` after a division by zero.
fn value(claim: &Claim, step: usize, inputs: &[Ratio]) -> Option<Ratio> {
    let step = &claim.steps[step];
    let operands: Option<Vec<_>> = step.operands.iter().map(|&operand| value(claim, operand, inputs)).collect();
    let sum = |(a, b): Ratio, (c, d): Ratio| (a * d + c * b, b * d);
    Some(match (step.op, &operands?[..]) {
        (Op::Argument(input), _) => inputs[input as usize],
        (Op::Const(bits), _) => {
            let number = Scalar::new(step.ty, bits.into()).to_f64();
            let denominator = (0..).map(|power| 1 << power).find(|&it| (number * f64::from(it)).fract() == 0.0)?;
            ((number * f64::from(denominator)) as i128, denominator.into())
        }
        (Op::FNeg, &[(a, b)]) => (-a, b),
        (Op::FAdd, &[left, right]) => sum(left, right),
        (Op::FSub, &[left, (c, d)]) => sum(left, (-c, d)),
        (Op::FMul, &[(a, b), (c, d)]) => (a * c, b * d),
        (Op::FDiv, &[(a, b), (c, d)]) => (c != 0).then_some((a * d, b * c))?,
        (Op::Fma, &[(a, b), (c, d), addend]) => sum((a * c, b * d), addend),
        (op, _) => panic!("`{op}` has no meaning for rationals"),
    })
}

pub fn check(rule: &Rule) -> Result<(), String> {
    let scale = Scale { word: 32, widths: &[], floats: &[Type::F64] };
    let claim = Writer::new(rule, &scale.instances(rule, &scale.types(rule)[0])[0]).claim;
    let mut is_witnessed = false;
    for inputs in product(claim.inputs.iter().map(|_| GRID.into())) {
        let Some((a, b)) = value(&claim, claim.source, &inputs) else { continue };
        is_witnessed = true;
        if value(&claim, claim.target, &inputs).is_none_or(|(c, d)| a * d != c * b) {
            return Err(format!("{a}/{b} changes, where the inputs are the ratios {inputs:?}"));
        }
    }
    if is_witnessed { Ok(()) } else { Err("it always divides by zero".into()) }
}
