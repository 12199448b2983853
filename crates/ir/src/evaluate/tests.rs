use super::*;
use crate::{Intrinsic, Overflow};

fn result(op: Op, ty: Type, operands: &[Scalar]) -> u128 {
    evaluate(op, ty, operands, FloatMode::default()).unwrap()
}

#[test]
fn integers_agree_with_the_hosts_at_eight_bits() {
    type Reference = fn(u8, u8) -> u8;
    let table: [(Op, Reference); 7] = [
        (Op::SAddSat, |a, b| (a as i8).saturating_add(b as i8) as u8),
        (Op::SSubSat, |a, b| (a as i8).saturating_sub(b as i8) as u8),
        (Op::UAddSat, u8::saturating_add),
        (Op::SMulHigh, |a, b| ((i16::from(a as i8) * i16::from(b as i8)) >> 8) as u8),
        (Op::UMulHigh, |a, b| ((u16::from(a) * u16::from(b)) >> 8) as u8),
        (Op::SShlSat, |a, b| (i32::from(a as i8) << (b % 8)).clamp(-128, 127) as u8),
        (Op::UShlSat, |a, b| (u32::from(a) << (b % 8)).min(255) as u8),
    ];
    for (a, b) in (0..=u8::MAX).flat_map(|a| (0..=u8::MAX).step_by(3).map(move |b| (a, b))) {
        let operands = [a, b].map(|byte| Scalar::new(Type::I8, byte.into()));
        for (op, reference) in table {
            assert_eq!(result(op, Type::I8, &operands), reference(a, b).into(), "{op:?} {a} {b}");
        }
        assert_eq!(with_overflow(Overflow::SMul, operands[0], operands[1]).1, (a as i8).overflowing_mul(b as i8).1);
    }
}

#[test]
fn floats_agree_with_the_hosts() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let [a, b, c] = [(); 3].map(|()| f32::from_bits(random.u32(..) & 0xc1ff_ffff));
        let operands = [a, b, c].map(|number| Scalar::new(Type::F32, number.to_bits().into()));
        for (op, count, expected) in [
            (Op::FAdd, 2, a + b),
            (Op::FDiv, 2, a / b),
            (Op::FRem, 2, a % b),
            (Op::Fma, 3, a.mul_add(b, c)),
            (Op::Round, 1, a.round()),
        ] {
            assert_eq!(result(op, Type::F32, &operands[..count]), expected.to_bits().into(), "{op:?} {a} {b} {c}");
        }
        let wide = random.u128(..) >> random.u32(..128);
        assert_eq!(result(Op::UiToFp, Type::F32, &[Scalar::new(Type::I128, wide)]), (wide as f32).to_bits().into());
        assert_eq!(result(Op::FpToSiSat, Type::int(3), &operands[..1]), (a as i32).clamp(-4, 3) as u128 & 7);
    }
}

#[test]
fn denormals_follow_the_mode() {
    let operands = [Scalar::new(Type::F32, 0x8000_0001), Scalar::from_f64(Type::F32, 2.0)];
    let under =
        |f32_denormals| evaluate(Op::FMul, Type::F32, &operands, FloatMode { f32_denormals, ..Default::default() });
    let kept = DenormalMode::default();
    assert_eq!(under(kept), Some(0x8000_0002));
    assert_eq!(under(DenormalMode { flush_inputs: true, ..kept }), Some(0x8000_0000));
    assert_eq!(under(DenormalMode { dynamic: true, ..kept }), None);
    assert_eq!(result(Op::Intrinsic(Intrinsic::Rcp), Type::F32, &operands[..1]), 0xff80_0000);
}

#[test]
fn division_by_zero_has_no_value() {
    let operands = [1, 0].map(|bits| Scalar::new(Type::I32, bits));
    for op in [Op::UDiv, Op::SDiv, Op::URem, Op::SRem] {
        assert_eq!(evaluate(op, Type::I32, &operands, FloatMode::default()), None);
    }
}

#[test]
fn flags_and_ranges_make_poison() {
    use crate::Flags as F;
    let (nuw, nsw) = (F::NO_UNSIGNED_WRAP, F::NO_SIGNED_WRAP);
    let ints = |op, flags, width, operands: &[Option<i128>]| {
        let ty = Type::int(width);
        let operands: Vec<_> = operands.iter().map(|it| it.map(|it| Scalar::new(ty, it as u128))).collect();
        evaluate_with_poison(op, ty, flags, &operands, FloatMode::default()).map(Scalar::signed)
    };
    for (op, flags, width, [left, right], expected) in [
        (Op::Add, nsw, 8, [127, 1], None),
        (Op::Add, nuw, 8, [127, 1], Some(-128)),
        (Op::Sub, nuw, 8, [0, 1], None),
        (Op::Mul, nsw, 8, [-128, -1], None),
        (Op::Shl, nsw, 8, [64, 1], None),
        (Op::Shl, nuw, 8, [64, 1], Some(-128)),
        (Op::Shl, F::empty(), 8, [1, 8], None),
        (Op::Shl, F::empty(), 32, [1, 33], Some(2)),
        (Op::AShr, F::EXACT, 8, [-6, 2], None),
        (Op::AShr, F::EXACT, 8, [-6, 1], Some(-3)),
        (Op::SDiv, F::EXACT, 8, [7, 2], None),
        (Op::SRem, F::empty(), 8, [-128, -1], None),
        (Op::UDiv, F::empty(), 8, [1, 0], None),
        (Op::Or, F::DISJOINT, 8, [3, 6], None),
        (Op::Or, F::DISJOINT, 8, [1, 6], Some(7)),
    ] {
        assert_eq!(ints(op, flags, width, &[Some(left), Some(right)]), expected, "{op} {flags:?} {left} {right}");
    }
    assert_eq!(ints(Op::And, F::empty(), 8, &[Some(0), None]), None);
    assert_eq!(ints(Op::And, F::empty(), 1, &[Some(0), None]), Some(0));
    assert_eq!(ints(Op::Select, F::empty(), 1, &[Some(0), None, Some(0)]), Some(0));

    let is_poison = |op, ty, flags, operands: &[f64]| {
        let operands: Vec<_> = operands.iter().map(|&it| Some(Scalar::from_f64(Type::F16, it))).collect();
        evaluate_with_poison(op, ty, flags, &operands, FloatMode::default()).is_none()
    };
    assert!(is_poison(Op::FMul, Type::F16, F::NO_INFINITIES, &[300.0, 300.0]));
    assert!(!is_poison(Op::FMul, Type::F16, F::NO_NANS, &[300.0, 300.0]));
    assert!(is_poison(Op::MinNum, Type::F16, F::NO_NANS, &[f64::NAN, 1.0]));
    assert!(
        is_poison(Op::FpToSi, Type::I8, F::empty(), &[128.0]) && is_poison(Op::FpToUi, Type::I8, F::empty(), &[-1.0])
    );
    assert!(!is_poison(Op::FpToUi, Type::I8, F::empty(), &[-0.5]));
}
