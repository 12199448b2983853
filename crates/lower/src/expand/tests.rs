//! Each recipe is run on the interpreter against the operation that it replaces, on edge cases and seeded random
//! operands, with estimates that err either way. `WAVELIFT_SAMPLES` sets how many operands are tried.

use super::{expand, rules};
use crate::Abilities;
use fastrand::Rng;
use wavelift_ir::*;
use wavelift_isa::Target;
use wavelift_isa::r600::Chip;

const FLOATS: [Type; 4] = [Type::F16, Type::BF16, Type::F32, Type::F64];
const WIDTHS: [u32; 9] = [8, 16, 21, 24, 32, 33, 45, 64, 128];
const FLUSH: DenormalMode = DenormalMode { flush_inputs: true, flush_outputs: true, dynamic: false };

fn samples() -> usize {
    std::env::var("WAVELIFT_SAMPLES").map_or(200, |count| count.parse().unwrap())
}

fn random_integer(rng: &mut Rng, ty: Type) -> u128 {
    let (width, near) = (ty.bits(), rng.i128(-2..=2) as u128);
    let bits = match rng.u8(..6) {
        0 => near,
        1 => (1u128 << rng.u32(..width)).wrapping_add(near),
        2 => (1u128 << rng.u32(..width) | 1 << rng.u32(..width)).wrapping_add(near),
        3 => rng.u128(..),
        _ => (rng.u128(..) & ty.mask()) >> rng.u32(..width),
    };
    (if rng.u8(..4) == 0 { bits.wrapping_neg() } else { bits }) & ty.mask()
}

fn random_scalar(rng: &mut Rng, ty: Type) -> u128 {
    if !ty.is_float() {
        return random_integer(rng, ty);
    }
    let [one, two, infinity] = [1.0, 2.0, f64::INFINITY].map(|number| Scalar::from_f64(ty, number).bits);
    let (unit, sign) = (two - one, u128::from(rng.bool()) << (ty.bits() - 1));
    let exponent = match rng.u8(..8) {
        0 => [0, unit, infinity - unit, infinity][rng.usize(..4)],
        1 | 2 => rng.u128(..=infinity / unit) * unit,
        3 => (one + rng.u128(..130) * unit).min(infinity),
        _ => one - 4 * unit + rng.u128(..12) * unit,
    };
    let fraction = random_integer(rng, Type::int(unit.ilog2()));
    sign | exponent | if rng.bool() { fraction } else { fraction.reverse_bits() >> (128 - unit.ilog2()) }
}

/// A function before and after expansion.
struct Pair {
    module: Module,
    title: String,
}

impl Pair {
    const BEFORE: usize = 0;
    const AFTER: usize = 1;

    fn new(
        cpu: &str,
        denormals: DenormalMode,
        types: &[Type],
        build: impl Fn(&mut Builder, &[Value]) -> Value,
    ) -> Self {
        let mut body = Body::default();
        let entry = body.add_block();
        let arguments: Vec<_> = types.iter().zip(0..).map(|(&ty, at)| body.intern(Op::Argument(at), ty)).collect();
        let result = build(&mut Builder::new(&mut body, entry), &arguments);
        body.blocks[entry].terminator.exit = Exit::Return((body[result].ty != Type::VOID).then_some(result));
        let signature = Signature {
            convention: CallingConvention::Callable,
            parameters: types.iter().map(|&ty| Parameter::new(ty)).collect(),
            result: body[result].ty,
            result_extension: Extension::None,
        };
        let mut module = Module::default();
        let title = format!(
            "{cpu} {denormals:?}\n{}",
            print_function("f", &module.aggregates, &signature, &body, &SymbolNames::default())
        );
        let float_mode = FloatMode { f32_denormals: denormals, ..FloatMode::default() };
        let mut function = Function {
            name: "f".into(),
            origin: Origin::default(),
            linkage: Linkage::External,
            visibility: Visibility::Default,
            signature,
            attributes: Attributes { float_mode, ..Attributes::default() },
            body: Some(body),
        };
        module.functions.push(function.clone());
        let target =
            Chip::named(cpu).map_or_else(|| Abilities::from(&Target::parse(cpu, "").unwrap()), Abilities::from);
        expand(&mut function, &module.aggregates, &target).unwrap();
        let body = function.body.as_ref().unwrap();
        verify(&module.aggregates, &function.signature, body).unwrap_or_else(|error| panic!("{error}: {title}"));
        for &value in body.blocks.values().flat_map(|block| &block.insts) {
            let (inst, first) = (body[value], body.operands(value).first().map(|&first| body[first].ty));
            let may_stay = matches!(inst.op, Op::MinNum | Op::MaxNum | Op::Ldexp | Op::Atomic(..) | Op::CompareSwap(_))
                || (inst.op, inst.ty, first) == (Op::FpToUiSat, Type::I32, Some(Type::F32));
            assert!(
                may_stay || rules::find(inst.op, inst.ty, first, &target).is_none(),
                "{} is left: {title}",
                inst.op
            );
        }
        module.functions.push(function);
        Self { module, title }
    }

    fn of(cpu: &str, denormals: DenormalMode, op: Op, ty: Type, types: &[Type], flags: Flags) -> Self {
        Self::new(cpu, denormals, types, |builder, arguments| builder.emit_with(op, ty, arguments, flags))
    }

    /// `prepare` may change the operands, or reject them.
    fn check_where(&self, ulps: u128, mut prepare: impl FnMut(&mut [u128]) -> bool) {
        let (mut rng, signature) = (Rng::with_seed(7), &self.module.functions[FunctionId::new(Self::BEFORE)].signature);
        let (mut interpreter, ty) = (Interpreter::new(&self.module), signature.result);
        for round in 0..samples() {
            let mut bits: Vec<_> = signature.parameters.iter().map(|it| random_scalar(&mut rng, it.ty)).collect();
            if !prepare(&mut bits) {
                continue;
            }
            interpreter.estimates = [Estimates::Nearest, Estimates::Low, Estimates::High][round % 3];
            let arguments: Vec<_> = bits.iter().copied().map(Datum::Bits).collect();
            let [wanted, got] =
                [Self::BEFORE, Self::AFTER].map(|id| interpreter.call(FunctionId::new(id), &arguments).unwrap().bits());
            let is_nan = |bits| ty.is_float() && Scalar::new(ty, bits).to_f64().is_nan();
            let agree = if is_nan(wanted) || is_nan(got) {
                is_nan(wanted) == is_nan(got)
            } else {
                wanted.abs_diff(got) <= ulps
            };
            assert!(agree, "{bits:x?} gives {got:x}, not {wanted:x}, with {:?}: {}", interpreter.estimates, self.title);
        }
    }

    fn check(&self, ulps: u128) {
        self.check_where(ulps, |_| true);
    }
}

fn plain(op: Op, ty: Type, types: &[Type]) -> Pair {
    Pair::of("gfx1100", DenormalMode::default(), op, ty, types, Flags::empty())
}

const DIVISIONS: [Op; 4] = [Op::UDiv, Op::SDiv, Op::URem, Op::SRem];

#[test]
fn integers_divide() {
    let mut rng = Rng::with_seed(1);
    for (ty, op) in WIDTHS.map(Type::int).into_iter().flat_map(|ty| DIVISIONS.map(|op| (ty, op))) {
        plain(op, ty, &[ty, ty]).check_where(0, |bits| {
            // Next to a multiple of the divisor, an estimate most easily falls on the wrong side.
            if bits[1] != 0 && rng.bool() {
                bits[0] = (bits[0] - bits[0] % bits[1]).wrapping_sub(rng.u128(..2)) & ty.mask();
            }
            bits[1] != 0
        });
    }
}

#[test]
fn known_bits_narrow_a_division() {
    for (narrow, op) in [21, 32].map(Type::int).into_iter().flat_map(|ty| DIVISIONS.map(|op| (ty, op))) {
        for (extension, divisor) in [(Op::ZExt, narrow), (Op::SExt, narrow), (Op::SExt, Type::int(63))] {
            let pair = Pair::new("gfx700", DenormalMode::default(), &[narrow, divisor], |builder, arguments| {
                let [left, right] = [0, 1].map(|at| builder.convert(extension, Type::I64, arguments[at]));
                builder.binary(op, left, right)
            });
            pair.check_where(0, |bits| bits[1] != 0);
        }
    }
}

#[test]
fn integers_divide_by_constants() {
    let mut rng = Rng::with_seed(2);
    for ty in [8, 16, 24, 32, 45, 64].map(Type::int) {
        let divisors = (0..samples().isqrt()).map(|_| random_integer(&mut rng, ty)).chain([3, 7, 14]);
        for (divisor, op) in divisors.filter(|&bits| bits != 0).flat_map(|bits| DIVISIONS.map(|op| (bits, op))) {
            let by = |flags| {
                Pair::new("gfx942", DenormalMode::default(), &[ty], |builder, arguments| {
                    let divisor = builder.constant(ty, divisor);
                    builder.emit_with(op, ty, &[arguments[0], divisor], flags)
                })
            };
            by(Flags::empty()).check(0);
            if op == Op::SDiv {
                by(Flags::EXACT).check_where(0, |bits| {
                    bits[0] = (ty.signed(bits[0]) / ty.signed(divisor) * ty.signed(divisor)) as u128 & ty.mask();
                    true
                });
            }
        }
    }
}

#[test]
fn floats_are_rounded_correctly() {
    use Op::*;
    let inputs_only = DenormalMode { flush_inputs: true, ..DenormalMode::default() };
    for (cpu, denormals) in [
        ("gfx1100", DenormalMode::default()),
        ("gfx600", DenormalMode::default()),
        ("gfx803", FLUSH),
        ("gfx900", inputs_only),
    ] {
        let types = if denormals.flush_inputs { &[Type::F32][..] } else { &FLOATS };
        for &ty in types {
            for op in [FDiv, FRem, FAdd, Minimum, MaxNum] {
                let passes_denormals = op == FRem && denormals.flush_inputs;
                let pair = Pair::of(cpu, denormals, op, ty, &[ty, ty], Flags::empty());
                pair.check_where(0, |bits| !passes_denormals || (bits[0] as u32) << 1 >> 24 != 0);
            }
            for op in [Sqrt, Round, Floor, Ceil, FTrunc, RoundEven] {
                Pair::of(cpu, denormals, op, ty, &[ty], Flags::empty()).check(0);
            }
            Pair::of(cpu, denormals, Ldexp, ty, &[ty, Type::I64], Flags::empty()).check(0);
        }
    }
    Pair::of("cedar", FLUSH, FDiv, Type::F32, &[Type::F32; 2], Flags::empty()).check(0);
    Pair::of("cedar", FLUSH, Sqrt, Type::F32, &[Type::F32], Flags::empty()).check(0);
    Pair::of("gfx700", DenormalMode::default(), Fma, Type::F16, &[Type::F16; 3], Flags::empty()).check(0);
    for mask in [0b01_0101_0101, 0b11_0011_0010] {
        Pair::of("gfx700", DenormalMode::default(), IsClass(mask), Type::I1, &[Type::F16], Flags::empty()).check(0);
    }
}

/// The bits of the float that is `digits` times two to the `power`.
fn scaled(ty: Type, digits: u128, power: i32) -> u128 {
    Scalar::from_f64(ty, digits as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)).bits
}

#[test]
fn the_hardest_quotients_are_rounded_correctly() {
    let mut rng = Rng::with_seed(5);
    for (cpu, ty, digits, least, denormals) in [
        ("gfx90a", Type::F32, 24, -149, DenormalMode::default()),
        ("gfx90a", Type::F32, 24, -120, FLUSH),
        ("cedar", Type::F32, 24, -120, FLUSH),
        ("gfx90a", Type::F64, 53, -1074, DenormalMode::default()),
    ] {
        let pair = Pair::of(cpu, denormals, Op::FDiv, ty, &[ty, ty], Flags::empty());
        // Quotients as near to a midpoint as any can be, often for a divisor of nearly all ones.
        pair.check_where(0, |bits| {
            let (modulus, zeros) = (2u128 << digits, if rng.bool() { rng.u32(..8) } else { digits - 2 });
            let divisor = (1 << digits) - 1 - 2 * rng.u128(..1 << zeros);
            let inverse = (0..6).fold(divisor, |it, _| it * (modulus + 2 - it * divisor % modulus) % modulus);
            let midpoint = if rng.bool() { inverse } else { modulus - inverse } % (modulus / 2) + modulus / 2;
            let numerator = (midpoint * divisor + modulus / 4) / (modulus / 2);
            bits.copy_from_slice(&[scaled(ty, numerator, 0), scaled(ty, divisor, 0)]);
            true
        });
        // Quotients exactly between two denormals.
        pair.check_where(0, |bits| {
            let (divisor, halves) = (rng.u128(1..200), 2 * rng.u128(..200) + 1);
            bits.copy_from_slice(&[scaled(ty, divisor * halves, least), scaled(ty, divisor, 1)]);
            true
        });
    }
}

#[test]
fn the_hardest_roots_are_rounded_correctly() {
    let mut rng = Rng::with_seed(6);
    for (cpu, ty, digits) in [("gfx90a", Type::F32, 24), ("cedar", Type::F32, 24), ("gfx90a", Type::F64, 53)] {
        // The square of a midpoint that is only `excess` units of its last place away from a float.
        Pair::of(cpu, FLUSH, Op::Sqrt, ty, &[ty], Flags::empty()).check_where(0, |bits| {
            let (excess, places) = ((8 * rng.i128(-8..8) + 1) as u128, digits + rng.u32(1..=2));
            let lift = |root: u128, bit: u32| {
                if (root * root).wrapping_sub(excess) >> bit & 1 == 0 { root } else { root + (1 << (bit - 1)) }
            };
            let root = (3..places).fold(1, lift);
            let midpoint = if rng.bool() { root } else { root.wrapping_neg() } % (1 << digits) + (1 << digits);
            bits[0] = scaled(ty, (midpoint * midpoint + (1 << (places - 1))) >> places, places as i32);
            true
        });
    }
}

#[test]
fn a_fused_multiply_add_is_rounded_once() {
    let (ty, mut rng) = (Type::BF16, Rng::with_seed(8));
    let pair = plain(Op::Fma, ty, &[ty; 3]);
    pair.check(0);
    // Short factors often have their product on a midpoint, and the least addend then decides.
    pair.check_where(0, |bits| {
        bits[..2].fill_with(|| scaled(ty, rng.u128(16..32), 0));
        true
    });
}

#[test]
fn approximations_keep_infinities_and_zeros() {
    use Op::*;
    let specials = [0.0, -0.0, 1.0, -2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    for (ty, op) in FLOATS.into_iter().flat_map(|ty| [FDiv, FRem, Sqrt, Exp, Log].map(|op| (ty, op))) {
        let (count, mut rng) = (if matches!(op, FDiv | FRem) { 2 } else { 1 }, Rng::with_seed(9));
        if ty != Type::F64 || !matches!(op, Exp | Log) {
            let pair = Pair::of("gfx90a", DenormalMode::default(), op, ty, &[ty; 2][..count], Flags::APPROXIMATE);
            pair.check_where(8, |bits| {
                let numbers = [(); 2].map(|()| specials[rng.usize(..specials.len())]);
                bits.iter_mut().zip(numbers).for_each(|(bits, number)| *bits = Scalar::from_f64(ty, number).bits);
                // An approximate remainder of zero has no certain sign.
                op != FRem || !numbers.iter().all(|number| number.is_finite())
            });
        }
    }
}

#[test]
fn estimates_stay_within_their_bounds() {
    use Op::*;
    let (ty, allowed) = (Type::F32, Flags::ULP_1 | Flags::ULP_2 | Flags::ULP_2_5);
    plain(Pow, ty, &[ty, ty]).check(200);
    for (op, operands, ulps) in
        [(FDiv, 2, 2), (Sqrt, 1, 1), (Exp, 1, 2), (Exp2, 1, 1), (Exp10, 1, 2), (Log, 1, 3), (Log2, 1, 1), (Log10, 1, 3)]
    {
        for denormals in [DenormalMode::default(), FLUSH] {
            Pair::of("gfx942", denormals, op, ty, &[ty; 2][..operands], allowed).check(ulps);
        }
    }
    plain(PowInt, Type::F64, &[Type::F64, Type::int(4)])
        .check_where(8, |bits| (1e-9..1e9).contains(&f64::from_bits(bits[0] as u64).abs()));
}

#[test]
fn conversions_round_and_saturate() {
    for (float, integer) in
        FLOATS.into_iter().flat_map(|float| [1, 8, 32, 45, 64, 128].map(|bits| (float, Type::int(bits))))
    {
        [Op::UiToFp, Op::SiToFp].into_iter().for_each(|op| plain(op, float, &[integer]).check(0));
        [Op::FpToUiSat, Op::FpToSiSat].into_iter().for_each(|op| plain(op, integer, &[float]).check(0));
    }
    Pair::of("gfx950", DenormalMode::default(), Op::FpTrunc, Type::BF16, &[Type::F32], Flags::empty()).check(0);
    for (narrow, wide) in [(Type::F16, Type::F64), (Type::BF16, Type::F64), (Type::BF16, Type::F32)] {
        plain(Op::FpExt, wide, &[narrow]).check(0);
        let mut rng = Rng::with_seed(3);
        plain(Op::FpTrunc, narrow, &[wide]).check_where(0, |bits| {
            let below = random_scalar(&mut rng, narrow);
            let tie = [below, below + 1].map(|bits| Scalar::new(narrow, bits).to_f64() / 2.0).iter().sum();
            bits[0] = if rng.bool() { bits[0] } else { Scalar::from_f64(wide, tie).bits + rng.u128(..3) - 1 };
            true
        });
    }
}

/// Runs both functions on equal buffers, whose address is the first argument.
fn check_memory(pair: &Pair, mut arguments: impl FnMut(&mut Rng) -> (u64, Vec<u128>)) {
    let mut rng = Rng::with_seed(4);
    for _ in 0..samples() / 10 {
        let (contents, (offset, others)) =
            ((0..1024).map(|_| rng.u8(..3) * 60).collect::<Vec<_>>(), arguments(&mut rng));
        let [wanted, got] = [Pair::BEFORE, Pair::AFTER].map(|id| {
            let mut interpreter = Interpreter::new(&pair.module);
            let buffer = interpreter.allocate(&contents);
            let arguments: Vec<_> =
                [(buffer + offset).into()].into_iter().chain(others.clone()).map(Datum::Bits).collect();
            (interpreter.call(FunctionId::new(id), &arguments).unwrap(), interpreter.buffer(buffer).to_vec())
        });
        assert!(wanted == got, "at {offset} with {others:x?}: {}", pair.title);
    }
}

#[test]
fn atomics_become_loops() {
    use AtomicOp::*;
    let integers = [Exchange, Add, Sub, And, Nand, Xor, SMax, UMin, IncrementWrap, DecrementWrap, SubConditional];
    for ty in [Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64] {
        let (bytes, pointer) = (ty.bits() / 8, Type::pointer(AddressSpace::Flat));
        for flags in [AccessFlags::empty(), AccessFlags::NO_FINE_GRAINED_MEMORY] {
            let access = Access { ordering: Ordering::Monotonic, flags, ..Access::plain(AddressSpace::Flat, bytes) };
            let operations = if ty.is_float() { &[FAdd, FSub, FMax][..] } else { &integers };
            let ops = operations.iter().map(|&operation| (Op::Atomic(operation, access), 1));
            for (op, count) in ops.chain(ty.is_int().then_some((Op::CompareSwap(access), 2))) {
                check_memory(&plain(op, ty, &[pointer, ty, ty][..=count]), |rng| {
                    (rng.u64(..8) * u64::from(bytes), (0..count).map(|_| rng.u128(..3) * 60).collect())
                });
            }
        }
    }
}

#[test]
fn bytes_are_copied_and_filled() {
    let (access, pointer) = (Access::plain(AddressSpace::Global, 1), Type::pointer(AddressSpace::Global));
    let copy = |may_overlap| Op::MemCopy { to: access, from: access, may_overlap };
    for op in [copy(false), copy(true), Op::MemSet(access)] {
        for length in [None, Some(0), Some(31), Some(128), Some(250), Some(304), Some(311)] {
            let pair =
                Pair::new("gfx942", DenormalMode::default(), &[pointer, Type::I64, Type::I64], |builder, arguments| {
                    let source = match op {
                        Op::MemSet(_) => builder.convert(Op::Trunc, Type::I8, arguments[1]),
                        _ => builder.binary(Op::PtrAdd, arguments[0], arguments[1]),
                    };
                    let length = length.map_or(arguments[2], |length| builder.constant(Type::I64, length));
                    builder.emit(op, Type::VOID, &[arguments[0], source, length])
                });
            check_memory(&pair, |rng| {
                let distance = if op == copy(false) { 320 } else { rng.i64(-20..20) };
                (rng.u64(20..40), vec![(distance as u64).into(), rng.u128(..60)])
            });
        }
    }
}

#[test]
fn null_stays_null_across_address_spaces() {
    let [flat, local] = [AddressSpace::Flat, AddressSpace::Local].map(Type::pointer);
    plain(Op::AddressSpaceCast, flat, &[local]).check(0);
    plain(Op::AddressSpaceCast, local, &[flat]).check(0);
}
