//! Rounding to a whole number, where no instruction does it.

use super::{Expander, Request, two_to};
use wavelift_ir::{FloatPredicate, Op, Scalar, Type, Value};

/// Adds the float just below 1/2: a tie still rounds up to the next whole number, and nothing less does.
pub(super) fn ties_away(x: &mut Expander, request: Request) -> Value {
    let nearly_half = x.constant(request.ty, Scalar::from_f64(request.ty, 0.5).bits - 1);
    let outwards = x.binary(Op::CopySign, nearly_half, request.operands[0]);
    let moved = x.binary(Op::FAdd, request.operands[0], outwards);
    x.apply_unary(Op::FTrunc, moved)
}

/// For a `double` on GFX6. From 2^52 on there is no room for a fraction, so an addition of that much rounds.
pub(super) fn without_instruction(x: &mut Expander, request: Request) -> Value {
    let (number, whole) = (request.operands[0], two_to(52));
    let magnitude = x.unary(Op::FAbs, number);
    let raised = x.with_float(Op::FAdd, magnitude, whole);
    let nearest = x.with_float(Op::FSub, raised, whole);
    let rounded = match request.op {
        Op::RoundEven => nearest,
        Op::FTrunc => stepped_back(x, nearest, magnitude, FloatPredicate::GREATER, -1.0),
        op => {
            let nearest = x.binary(Op::CopySign, nearest, number);
            let (overshoots, step) =
                if op == Op::Floor { (FloatPredicate::GREATER, -1.0) } else { (FloatPredicate::LESS, 1.0) };
            stepped_back(x, nearest, number, overshoots, step)
        }
    };
    let rounded = x.binary(Op::CopySign, rounded, number);
    let is_whole = x.compare_with_float(FloatPredicate::GREATER | FloatPredicate::EQUAL, magnitude, whole);
    x.select(is_whole, number, rounded)
}

fn stepped_back(x: &mut Expander, nearest: Value, number: Value, overshoots: FloatPredicate, step: f64) -> Value {
    let overshot = x.compare_floats(overshoots, nearest, number);
    let step = x.select_floats(overshot, Type::F64, step, 0.0);
    x.binary(Op::FAdd, nearest, step)
}
