//! The meaning of sums, comparisons and choices in SMT-LIB's theory of integers. Each value is its unsigned number.
//!
//! Sums and their overflows take seconds as circuits of 64 bits, and no time as inequalities.

use crate::simplify::tests::claim::{Claim, Step};
use crate::{Flags, IntPredicate, Op};

/// `None` for any other step.
pub fn meaning(claim: &Claim, step: &Step) -> Option<(String, Vec<String>)> {
    let operand = |position: usize| step.operands.get(position).map(|it| format!("v{it}")).unwrap_or_default();
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let constant = |position: usize| match claim.steps[*step.operands.get(position)?].op {
        Op::Const(bits) => Some(u128::from(bits)),
        _ => None,
    };
    let (width, size) = (step.ty.bits(), step.ty.mask() + 1);
    let operand_size = step.operands.first().map_or(size, |&it| claim.steps[it].ty.mask() + 1);
    let signed = |value: &str| format!("(ite (< {value} {}) {value} (- {value} {operand_size}))", operand_size / 2);
    let (signed_a, signed_b) = (signed(&a), signed(&b));
    // For a number that is off by less than one turn.
    let wrapped = |it: String| format!("(let ((n {it})) (ite (< n 0) (+ n {size}) (ite (< n {size}) n (- n {size}))))");
    let mut poison = Vec::new();
    let mut unless =
        |flag: Flags, holds: String| poison.extend(step.flags.contains(flag).then(|| format!("(not {holds})")));
    let fits = |it: &str| format!("(< (- 1) {it} {size})");
    let fits_signed = |it: &str| format!("(< (- {}) {it} {})", size / 2 + 1, size / 2);
    let value = match (step.op, constant(1)) {
        (Op::Add | Op::PtrAdd | Op::Sub, _) => {
            let name = if step.op == Op::Sub { "-" } else { "+" };
            unless(Flags::NO_UNSIGNED_WRAP, fits(&format!("({name} {a} {b})")));
            unless(Flags::NO_SIGNED_WRAP, fits_signed(&format!("({name} {signed_a} {signed_b})")));
            wrapped(format!("({name} {a} {b})"))
        }
        // Whether the bits overlap is left open, but if they do not then nothing carries.
        (Op::Or, _) if step.flags == Flags::DISJOINT => {
            let (sum, signed_sum) = (format!("(+ {a} {b})"), format!("(+ {signed_a} {signed_b})"));
            unless(Flags::DISJOINT, format!("(and (disjoint {a} {b}) {} {})", fits(&sum), fits_signed(&signed_sum)));
            wrapped(sum)
        }
        (Op::Xor, Some(ones)) if ones == size - 1 => format!("(- {ones} {a})"),
        (Op::And | Op::Or | Op::Xor, _) if width == 1 => {
            let name = format!("{:?}", step.op).to_lowercase();
            format!("(ite ({name} (= {a} 1) (= {b} 1)) 1 0)")
        }
        (Op::SMin, _) => format!("(ite (< {signed_a} {signed_b}) {a} {b})"),
        (Op::SMax, _) => format!("(ite (< {signed_a} {signed_b}) {b} {a})"),
        (Op::UMin, _) => format!("(ite (< {a} {b}) {a} {b})"),
        (Op::UMax, _) => format!("(ite (< {a} {b}) {b} {a})"),
        (Op::ICmp(predicate), _) => {
            use IntPredicate::*;
            let name = match predicate {
                Eq => "=",
                Ne => "distinct",
                ULt | SLt => "<",
                ULe | SLe => "<=",
                UGt | SGt => ">",
                UGe | SGe => ">=",
            };
            let (a, b) = if predicate.is_signed() { (signed_a, signed_b) } else { (a, b) };
            format!("(ite ({name} {a} {b}) 1 0)")
        }
        (Op::Select, _) => format!("(ite (= {a} 1) {b} {c})"),
        _ => return None,
    };
    Some((value, poison))
}
