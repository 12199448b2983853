//! Makes one atomic operation on floats of a whole wave's, where all its lanes have the same address.
//!
//! The selector does that for integers. Floats often need a loop around a compare-and-swap, which the lanes would each go
//! round once for every other lane, so theirs are combined before that is spelled out.

use super::Expander;
use wavelift_ir::{
    AccessFlags, AddressSpace, AtomicOp, Block, Body, CallingConvention, Dominators, Exit, Flags, Function,
    IntPredicate, Intrinsic, Op, Stage, Type, Uniformity, Value,
};

/// How many values an address is followed back through.
const MOST_STEPS: usize = 32;
/// How many branches above an atomic are looked at for one that lets a single lane through.
const MOST_GUARDS: usize = 4;

/// Whether it is worth finding out if `inst` is such an operation. Most addresses soon lead to a work-item's id.
pub(super) fn may_combine(function: &Function, body: &Body, inst: Value) -> bool {
    let Op::Atomic(AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMin | AtomicOp::FMax, access) = body[inst].op else {
        return false;
    };
    let mut pending = Vec::new();
    let mut step = |value: Value| {
        pending.extend(body.operands(value));
        pending.pop()
    };
    let varies = |value: Value| matches!(body[value].op, Op::Parameter | Op::Intrinsic(Intrinsic::WorkitemIdX));
    let sources = std::iter::successors(Some(body.operands(inst)[0]), |&value| step(value));
    matches!(body[inst].ty, Type::F32 | Type::F64)
        && matches!(access.space, AddressSpace::Global | AddressSpace::Local)
        && !access.flags.contains(AccessFlags::VOLATILE)
        && !function.attributes.strict_floats
        // The first lane might be a helper.
        && function.signature.convention != CallingConvention::Shader(Stage::Pixel)
        && !sources.take(MOST_STEPS).any(varies)
}

/// Programs that combine by hand leave the access to the lane whose number equals something.
pub fn is_likely_one_lane(body: &Body, dominators: &Dominators, uniformity: &Uniformity, block: Block) -> bool {
    let upwards = std::iter::successors(Some(block), |&block| Some(dominators.parent(block)));
    upwards.take_while(|&block| block != Body::ENTRY).take(MOST_GUARDS).any(|block| {
        let branch = &body.blocks[dominators.parent(block)].terminator;
        let Exit::Branch(condition) = branch.exit else { return false };
        let is_equality = |condition: Value, predicate| {
            body[condition].op == Op::ICmp(predicate) && uniformity.is_divergent(condition)
        };
        let has_part = |op, predicate| {
            let parts = body.operands_of::<2>(condition, op).unwrap_or([condition; 2]);
            parts.into_iter().any(|part| is_equality(part, predicate))
        };
        let is_arm = |side: usize| branch.edges[side].target == block && !uniformity.is_join(block);
        is_arm(0) && has_part(Op::And, IntPredicate::Eq) || is_arm(1) && has_part(Op::Or, IntPredicate::Ne)
    })
}

/// The first lane makes the `access` with all the lanes' `data`. Each then gets what it would have found in its turn.
#[cold]
pub(super) fn once_for_wave(
    x: &mut Expander,
    operation: Op,
    data: Value,
    access: impl Fn(&mut Expander, Value) -> Value,
) -> Value {
    let (ty, none, lanes) = (x.ty(data), Flags::empty(), x.active_lanes());
    let (step, rank) = (if operation == Op::FSub { Op::FAdd } else { operation }, rank_among(x, lanes));
    let [total, before] = match step {
        _ if !x.is_uniform(data) => scan(x, step, data, lanes, rank),
        Op::FAdd => {
            let count = x.unary(Op::CountOnes, lanes);
            [x.resize(count, Type::I32, false), rank].map(|times| {
                let times = x.convert(Op::SiToFp, ty, times);
                x.apply(Op::FMul, ty, &[data, times], none)
            })
        }
        _ => [data; 2],
    };
    let is_first = x.compare_with(IntPredicate::Eq, rank, 0);
    let [found] = x.either(is_first, |x, is_first| [if is_first { access(x, total) } else { x.constant(ty, 0) }]);
    let found = x.hardware(Intrinsic::ReadFirstLane, found);
    let later = x.apply(operation, ty, &[found, before], none);
    x.select(is_first, found, later)
}

/// How many of `lanes` come before each lane.
fn rank_among(x: &mut Expander, lanes: Value) -> Value {
    let halves = if x.ty(lanes) == Type::I32 { vec![lanes] } else { x.halves(lanes).into() };
    let counts = halves.into_iter().zip([Intrinsic::MbcntLo, Intrinsic::MbcntHi]);
    counts.fold(x.int(0), |rank, (half, count)| x.intrinsic(count, Type::I32, &[half, rank]))
}

/// All lanes' `data` combined, and for each lane but the first, that of the lanes before it.
fn scan(x: &mut Expander, step: Op, data: Value, lanes: Value, rank: Value) -> [Value; 2] {
    let ty = x.ty(data);
    // A NaN loses to any number.
    let (neutral, zero) = (x.float(ty, if step == Op::FAdd { -0.0 } else { f64::NAN }), x.int(0));
    let [total, before, ..] = x.repeat([neutral, neutral, lanes, zero], |x, [total, before, lanes, turn]| {
        let (lane, is_own_turn) = (x.lowest_lane(lanes), x.compare(IntPredicate::Eq, rank, turn));
        let (term, before) = (x.read_lane(data, lane), x.select(is_own_turn, total, before));
        let (total, rest) = (x.apply(step, ty, &[total, term], Flags::empty()), x.without_lowest_lane(lanes));
        ([total, before, rest, x.binary_with_constant(Op::Add, turn, 1)], x.compare_with(IntPredicate::Ne, rest, 0))
    });
    [total, before]
}
