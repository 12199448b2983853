//! Square roots, rounded correctly unless flags allow less.

use super::{Expander, Request, two_to, without_fma};
use wavelift_ir::{Flags, FloatPredicate, Intrinsic, Op, Type, Value};

pub(super) fn square_root(x: &mut Expander, request: Request) -> Value {
    let (square, flags) = (request.operands[0], request.flags);
    let estimate = |x: &mut Expander, square| x.hardware(Intrinsic::Sqrt, square);
    match request.ty {
        Type::F64 if flags.contains(Flags::APPROXIMATE) => by_reciprocal_root(x, square, false),
        Type::F64 => scaled_if_below(x, square, -767, 256, |x, square| by_reciprocal_root(x, square, true)),
        Type::F16 => estimate(x, square),
        _ if flags.contains(Flags::APPROXIMATE) => estimate(x, square),
        _ if flags.contains(Flags::ULP_1) && x.denormals(Type::F32).flushes() => estimate(x, square),
        _ if flags.contains(Flags::ULP_1) => scaled_if_below(x, square, -126, 32, estimate),
        _ if !x.target.has_fma() => without_fma::square_root(x, square),
        _ => scaled_if_below(x, square, -64, 96, by_neighbours),
    }
}

/// Takes `root` of a square that has been raised by `places`, if it was below two to the `least`: the estimates take
/// no denormal `float`, and residuals must not become denormal.
fn scaled_if_below(
    x: &mut Expander,
    square: Value,
    least: i32,
    places: i32,
    root: fn(&mut Expander, Value) -> Value,
) -> Value {
    let is_tiny = x.compare_with_float(FloatPredicate::LESS, square, two_to(least));
    let raised = x.scale_where(is_tiny, square, places);
    let root = root(x, raised);
    x.scale_where(is_tiny, root, -places / 2)
}

/// The estimate or one of its neighbours is right. The product of two neighbours is so near the square of their
/// midpoint that no float lies between, so it tells on which side the root lies. For zeros and infinities each test
/// meets a NaN or a zero, and fails.
fn by_neighbours(x: &mut Expander, square: Value) -> Value {
    let estimate = x.hardware(Intrinsic::Sqrt, square);
    let bits = x.bitcast(Type::I32, estimate);
    let at_most = FloatPredicate::LESS | FloatPredicate::EQUAL;
    [(Op::Sub, at_most), (Op::Add, FloatPredicate::GREATER)].into_iter().fold(estimate, |root, (step, is_nearer)| {
        let neighbour = x.binary_with_constant(step, bits, 1);
        let neighbour = x.bitcast(Type::F32, neighbour);
        let excess = x.residual(square, neighbour, estimate);
        let is_nearer = x.compare_with_float(is_nearer, excess, 0.0);
        x.select(is_nearer, neighbour, root)
    })
}

/// Goldschmidt's iteration improves the root and half its reciprocal together; then the residual corrects the root. That
/// leaves in doubt only a root that lies next to a midpoint. So for a rounded one the correction aims a little high, and
/// the test of neighbours takes back what is too much.
fn by_reciprocal_root(x: &mut Expander, square: Value, is_rounded: bool) -> Value {
    const ZERO_OR_PLUS_INFINITY: u16 = 1 << 5 | 1 << 6 | 1 << 9;
    let (estimate, half) = (x.hardware(Intrinsic::Rsq, square), x.float(Type::F64, 0.5));
    let [root, slope] = [square, half].map(|factor| x.binary(Op::FMul, estimate, factor));
    let error = x.residual(half, slope, root);
    let [root, slope] = [root, slope].map(|value| x.fma(value, error, value));
    let residual = x.residual(square, root, root);
    let root = if is_rounded {
        let [bias, under_a_unit] = [two_to(-80), two_to(-53)].map(|factor| x.float(Type::F64, factor));
        let residual = x.fma(square, bias, residual);
        let high = x.fma(residual, slope, root);
        let below = x.residual(high, high, under_a_unit);
        let excess = x.residual(square, below, high);
        let is_nearer = x.compare_with_float(FloatPredicate::LESS | FloatPredicate::EQUAL, excess, 0.0);
        x.select(is_nearer, below, high)
    } else {
        x.fma(residual, slope, root)
    };
    let is_own_root = x.convert(Op::IsClass(ZERO_OR_PLUS_INFINITY), Type::I1, square);
    x.select(is_own_root, square, root)
}
