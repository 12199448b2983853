//! Holds each row function against the lane function beside it.

use fastrand::Rng;
use wavelift_isa::{Category, Op, op};

use super::half_pairs::HalfPairs;
use super::part::{Compute, Part};
use super::plan::{Plan, RESULTS};
use super::small_float::Conversion;
use crate::float::estimate;
use crate::float::{Format, cosine_of_turns, sine_of_turns};
use crate::testing::{assert_alike, awkward, instruction, rounds, twins};

#[test]
fn quick_paths_give_the_bits_of_exact_ones() {
    let (mut random, mut compared) = (Rng::with_seed(1), 0);
    let ops = Op::all().filter(|op| matches!(op.info().category, Category::Valu | Category::Transcendental));
    for op in ops.flat_map(|op| std::iter::repeat_n(op, rounds(4))) {
        let Some(parsed) = instruction(&mut random, op).filter(|parsed| parsed.inst.src[0].is_some()) else { continue };
        let conversion = Conversion::new(&parsed);
        let mut parts = if conversion.is_some() { None } else { super::parts(&parsed) }.unwrap_or_default();
        parts.retain(|part| part.compute.quick.is_some() && part.compute.exact.is_some());
        if parts.is_empty() && conversion.is_none() {
            continue;
        }
        let wide_formats =
            parsed.numbers.iter().filter_map(|number| number.format()).filter(|format| format.bits() > 8);
        let formats: Vec<_> = wide_formats.flat_map(|format| [format; 4]).chain([Format::F16, Format::F32]).collect();
        let mut waves =
            twins(&mut random, &parsed, |random, _| match (random.u8(..10), *random.choice(&formats).unwrap()) {
                (0, _) => (32, random.i64(-300..300) as u64),
                (1, format) => (format.bits(), random.u64(..)),
                (2, format) => (format.bits(), random.u64(..) & format.sign()),
                (_, format) => (format.bits(), awkward(random, format)),
            });
        let (active, [quick, exact]) = (waves[0].exec(), &mut waves);
        if let Some(conversion) = conversion {
            conversion.perform(quick, active);
            conversion.fetch_block_scales(exact);
            conversion.perform_exactly(exact, active);
        }
        for part in parts {
            Plan::new(part.clone()).perform(quick, active);
            Plan::new(Part { compute: Compute { quick: None, ..part.compute }, ..part }).perform(exact, active);
        }
        assert_alike(&parsed.inst, &parsed.target, &waves);
        compared += 1;
    }
    assert!(compared > 1000, "only {compared} were compared");
}

#[test]
fn pairs_of_halves_give_the_bits_of_their_exact_parts() {
    let (mut random, mut written) = (Rng::with_seed(3), 0);
    for op in [op::V_PK_ADD_F16, op::V_PK_MUL_F16, op::V_PK_FMA_F16, op::V_PK_FMAC_F16].repeat(rounds(200)) {
        let Some(parsed) = instruction(&mut random, op) else { continue };
        let parts = super::parts(&parsed).unwrap();
        let Some(pairs) = HalfPairs::new(parsed.verb(), &parts) else { continue };
        let mut waves = twins(&mut random, &parsed, |random, _| (16, awkward(random, Format::F16)));
        let [quick, exact] = &mut waves;
        let sure = quick.exec() & !pairs.perform(quick, exact.exec());
        let plans = parts.into_iter().map(|part| Part { compute: Compute { quick: None, ..part.compute }, ..part });
        let plans: Vec<_> = plans.map(Plan::new).zip(&RESULTS).collect();
        plans.iter().for_each(|(plan, results)| plan.evaluate(exact, results, sure));
        plans.iter().for_each(|(plan, results)| plan.part.destination.write(exact, results, sure));
        assert_alike(&parsed.inst, &parsed.target, &waves);
        written += sure.count_ones();
    }
    assert!(written > 1000, "only {written} lanes were compared");
}

/// Random operands almost never come near a tie, so the bound on the error is tested by itself.
#[test]
fn estimates_are_good_to_forty_bits_and_doubt_near_ties() {
    let mut random = Rng::with_seed(2);
    for _ in 0..rounds(50) * 100 {
        let x = (random.f32() - 0.5) * 2f32.powi(random.i32(-20..8));
        let positive = if random.bool() { x.abs() } else { (1.0 + x).abs() }.max(f32::MIN_POSITIVE);
        let pairs = [
            (estimate::exp2(x), libm::exp2(x.into())),
            (estimate::log2(positive), libm::log2(positive.into())),
            (estimate::tanh(x), libm::tanh(x.into())),
            (estimate::sine(x), sine_of_turns(x.into())),
            (estimate::cosine(x), cosine_of_turns(x.into())),
        ];
        assert!(
            pairs.iter().all(|(ours, exact)| (ours - exact).abs() <= exact.abs() / 2f64.powi(40)),
            "{x}: {pairs:?}"
        );
    }
    let beside_tie = |power| estimate::round(2.0 - 2f64.powi(-24) - 2f64.powi(power));
    assert!(beside_tie(-39).is_nan() && beside_tie(-36) == 2f32.next_down());
}
