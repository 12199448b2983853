//! Holds the arithmetic against `rustc_apfloat` and the host.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{FloatConvert, Round};

use super::*;
use crate::testing::awkward;

const ROUNDINGS: [(Rounding, Round); 4] = [
    (Rounding::NearestEven, Round::NearestTiesToEven),
    (Rounding::Up, Round::TowardPositive),
    (Rounding::Down, Round::TowardNegative),
    (Rounding::TowardZero, Round::TowardZero),
];

#[track_caller]
fn assert_same(format: Format, ours: u64, theirs: u64, operands: &[u64]) {
    let same = ours == theirs || format.is_nan(ours) && format.is_nan(theirs);
    assert!(same, "{format:?} on {operands:x?}: {ours:x}, expected {theirs:x}");
}

fn arithmetic_matches<F: rustc_apfloat::Float>(format: Format) {
    let mut random = fastrand::Rng::with_seed(1);
    for (rounding, round) in ROUNDINGS {
        let float = Float::ieee(format).rounded(rounding);
        for _ in 0..5000 {
            let operands = [(); 3].map(|()| awkward(&mut random, format));
            let [a, b, c] = operands.map(|bits| float.read(bits));
            let [x, y, z] = operands.map(|bits| F::from_bits(bits.into()));
            let power = random.i32(-2 * format.bias()..2 * format.bias());
            let check = |ours, theirs: F| assert_same(format, ours, theirs.to_bits() as u64, &operands);
            check(float.add(a, b), x.add_r(y, round).value);
            check(float.multiply(a, b), x.mul_r(y, round).value);
            check(float.fma(a, b, c), x.mul_add_r(y, z, round).value);
            check(float.scaled_fma(a, b, c, 0), x.mul_add_r(y, z, round).value);
            check(float.scale(a, power), x.scalbn_r(power, round));
        }
    }
}

#[test]
fn arithmetic_rounds_as_apfloat_does() {
    arithmetic_matches::<Half>(Format::F16);
    arithmetic_matches::<BFloat>(Format::BF16);
    arithmetic_matches::<Single>(Format::F32);
    arithmetic_matches::<Double>(Format::F64);
}

fn narrowing_matches<F: rustc_apfloat::Float>(format: Format, roundings: &[(Rounding, Round)])
where
    Single: FloatConvert<F>,
{
    let mut random = fastrand::Rng::with_seed(2);
    for &(rounding, round) in roundings {
        for _ in 0..5000 {
            let bits = awkward(&mut random, Format::F32);
            let theirs = <Single as rustc_apfloat::Float>::from_bits(bits.into()).convert_r(round, &mut false).value;
            let ours = Float::ieee(format).rounded(rounding).write(Format::F32.decode(bits));
            assert_same(format, ours, theirs.to_bits() as u64, &[bits]);
        }
    }
}

#[test]
fn narrowing_rounds_as_apfloat_does() {
    narrowing_matches::<Half>(Format::F16, &ROUNDINGS);
    narrowing_matches::<BFloat>(Format::BF16, &ROUNDINGS);
    narrowing_matches::<Float8E5M2>(Format::BF8, &ROUNDINGS);
    // Rounding toward zero can give apfloat a NaN here. The hardware only rounds this format to nearest.
    narrowing_matches::<Float8E4M3FN>(Format::FP8, &ROUNDINGS[..1]);
}

#[test]
fn small_formats_have_their_published_ranges_and_round_trip() {
    let ranges = [(Format::FP8_FNUZ, 240.0), (Format::BF8_FNUZ, 57344.0), (Format::FP6, 7.5), (Format::BF6, 28.0)];
    for (format, largest) in ranges.into_iter().chain([(Format::FP4, 6.0), (Format::FP8, 448.0)]) {
        assert_eq!(format.decode(format.largest()), largest);
        for bits in 0..1 << format.bits() {
            assert_same(format, Float::ieee(format).write(format.decode(bits)), bits, &[bits]);
        }
    }
}

#[test]
fn the_two_denormal_controls_are_independent() {
    let ieee = Float::ieee(Format::F32);
    let (denormal, smallest_normal) = (0x8040_0000, 0x8080_0000);
    let times = |float: Float, bits, factor| float.multiply(float.read(bits), factor);
    let inputs = Float { flush_inputs: true, ..ieee };
    let results = Float { flush_results: true, ..ieee };
    assert_eq!([times(inputs, denormal, 2.0), times(inputs, smallest_normal, 0.5)], [0x8000_0000, denormal]);
    assert_eq!([times(results, denormal, 2.0), times(results, smallest_normal, 0.5)], [smallest_normal, 0x8000_0000]);
}

#[test]
fn each_nan_rule_picks_its_winner() {
    let (one, quiet, signalling) = (0x3f80_0000, 0x7fc0_0001, 0x7f80_0002);
    let least = |rule, a, b| Float::ieee(Format::F32).extreme(Extreme::Least, rule, a, b);
    let rules = [NanRule::None, NanRule::Signalling, NanRule::All];
    assert_eq!(rules.map(|rule| least(rule, one, quiet)), [one, one, quiet]);
    assert_eq!(rules.map(|rule| least(rule, signalling, one)), [one, 0x7fc0_0002, 0x7fc0_0002]);
    assert_eq!(least(NanRule::None, 0, 0x8000_0000), 0x8000_0000);
}

/// The instruction sequence with which compilers divide.
fn divide(float: Float, numerator: u64, denominator: u64) -> u64 {
    let negated = |bits| bits ^ float.format.sign();
    let fma = |a, b, c| float.fma(float.read(a), float.read(b), float.read(c));
    let (below, _) = float.div_scale(denominator, denominator, numerator);
    let (above, moved) = float.div_scale(numerator, denominator, numerator);
    let refined = |reciprocal| fma(fma(negated(below), reciprocal, float.format.one()), reciprocal, reciprocal);
    let mut reciprocal = refined(float.approximate(below, f64::recip));
    if float.format == Format::F64 {
        reciprocal = refined(reciprocal);
    }
    let mut quotient = float.multiply(float.read(above), float.read(reciprocal));
    if float.format == Format::F32 {
        quotient = fma(fma(negated(below), quotient, above), reciprocal, quotient);
    }
    let quotient = float.div_fmas(fma(negated(below), quotient, above), reciprocal, quotient, moved);
    float.div_fixup(float.read(quotient), float.read(denominator), float.read(numerator))
}

#[test]
fn the_division_sequence_rounds_correctly() {
    let mut random = fastrand::Rng::with_seed(3);
    for format in [Format::F32, Format::F64] {
        let float = Float::ieee(format);
        for _ in 0..20_000 {
            let operands @ [a, b] = [(); 2].map(|()| awkward(&mut random, format));
            assert_same(format, divide(float, a, b), float.write(float.read(a) / float.read(b)), &operands);
        }
    }
}

#[test]
fn segments_add_up_to_two_over_pi() {
    let float = Float::ieee(Format::F64);
    let segment = |index| float.read(float.two_over_pi_segment(1f64.to_bits(), index));
    assert_eq!(segment(0) + segment(1), std::f64::consts::FRAC_2_PI);
}

#[test]
fn sine_and_cosine_are_exact_at_quarter_turns() {
    assert_eq!([0.0, 0.25, 0.5, -0.25, 1e30].map(sine_of_turns), [0.0, 1.0, 0.0, -1.0, 0.0]);
    assert_eq!([0.0, 0.25, 0.5, -0.25, 1e30].map(cosine_of_turns), [1.0, 0.0, -1.0, 0.0, 1.0]);
}
