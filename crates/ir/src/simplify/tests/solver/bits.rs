//! The meaning of each integer operation in SMT-LIB's theory of bit vectors.

use crate::simplify::tests::claim::{Claim, Step};
use crate::{Flags, IntPredicate, Op};

pub fn number(bits: u128, width: u32) -> String {
    format!("(_ bv{bits} {width})")
}

pub fn resized(value: &str, from: u32, to: u32, extension: &str) -> String {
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

pub fn meaning(claim: &Claim, step: &Step) -> (String, Vec<String>) {
    let (width, op) = (step.ty.bits(), step.op);
    let operand = |position: usize| step.operands.get(position).map(|it| format!("v{it}")).unwrap_or_default();
    let operand_width = |position: usize| claim.steps[step.operands[position]].ty.bits();
    let (a, b, c) = (operand(0), operand(1), operand(2));
    let [zero, ones, sign] = [0, step.ty.mask(), 1 << (width - 1)].map(|bits| number(bits, width));
    let name = format!("bv{:?}", if op == Op::PtrAdd { Op::Add } else { op }).to_lowercase();
    let mut poison = Vec::new();
    let mut unless =
        |flag: Flags, holds: String| poison.extend(step.flags.contains(flag).then(|| format!("(not {holds})")));
    let always = Flags::empty();
    let power = step.operands.get(1).and_then(|&it| match claim.steps[it].op {
        Op::Const(bits) if bits.is_power_of_two() && bits.ilog2() < width - 1 => Some(bits.ilog2()),
        _ => None,
    });
    let is_negative = |value: &str| format!("(bvslt {value} {zero})");
    let value = match op {
        Op::Add | Op::PtrAdd | Op::Sub | Op::Mul => {
            let (value, wide) = (format!("({name} {a} {b})"), if op == Op::Mul { 2 * width } else { width + 1 });
            for (flag, extension) in [(Flags::NO_UNSIGNED_WRAP, "zero"), (Flags::NO_SIGNED_WRAP, "sign")] {
                let [a, b, value] = [&a, &b, &value].map(|it| resized(it, width, wide, extension));
                unless(flag, format!("(= {value} ({name} {a} {b}))"));
            }
            value
        }
        // Z3 would build a whole divider.
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem if let Some(power) = power => {
            let [count, low] = [power.into(), (1 << power) - 1].map(|bits| number(bits, width));
            let (dropped, one) = (format!("(bvand {a} {low})"), number(1, width));
            let rounds_up = format!("(and {} (distinct {dropped} {zero}))", is_negative(&a));
            unless(Flags::EXACT, format!("(= {dropped} {zero})"));
            match op {
                Op::UDiv => format!("(bvlshr {a} {count})"),
                Op::SDiv => format!("(bvadd (bvashr {a} {count}) (ite {rounds_up} {one} {zero}))"),
                Op::SRem => format!("(ite {rounds_up} (bvor {a} (bvnot {low})) {dropped})"),
                _ => dropped,
            }
        }
        Op::UDiv | Op::URem => {
            unless(always, format!("(distinct {b} {zero})"));
            unless(Flags::EXACT, format!("(= (bvurem {a} {b}) {zero})"));
            format!("({name} {a} {b})")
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
            format!("({name} {a} {b})")
        }
        Op::Shl | Op::LShr | Op::AShr => {
            let mut amount = resized(&b, operand_width(1), width, "zero");
            match step.ty.shifts_wrap() {
                true => amount = resized(&resized(&amount, width, width.ilog2(), "zero"), width.ilog2(), width, "zero"),
                false => unless(always, format!("(bvule {amount} {})", number((width - 1).into(), width))),
            }
            // Beside a product, algebra then proves what circuits would take too long for.
            let value = match op == Op::Shl && claim.steps.iter().any(|step| step.op == Op::Mul) {
                true => format!("(bvmul {a} (bvshl {} {amount}))", number(1, width)),
                false => format!("({name} {a} {amount})"),
            };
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
        Op::FunnelShr => {
            let amount = resized(&format!("(bvurem {c} {})", number(width.into(), width)), width, 2 * width, "zero");
            resized(&format!("(bvlshr (concat {a} {b}) {amount})"), 2 * width, width, "zero")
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
