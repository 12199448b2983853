//! Reductions and shuffles over the active lanes of a wave. None of them touches a lane that is not active.

use super::wave_atomics::{is_likely_one_lane, may_combine};
use super::{Expander, Request, Values, narrow_floats};
use crate::structure::structure;
use wavelift_ir::{Flags, Function, IntPredicate, Intrinsic, Native, Op, Type, Uniformity, Value, WaveReduction};
use wavelift_isa::Feature;

/// The strategy that asks for the loop alone.
const ITERATIVE: u128 = 1;
const ROW: u32 = 16;
/// The DPP controls that pair lanes, pairs, quads and halves of a row.
const BUTTERFLY: [i32; 4] = [0b10_11_00_01, 0b01_00_11_10, 0x141, 0x140];

/// Uniformity is found in structured control flow, which recipes must come before. So it is found in a copy.
#[cold]
pub(super) fn find_uniform_uses(function: &Function) -> Vec<(Value, Value)> {
    let (Some(mut body), mut uses) = (function.body.clone(), Vec::new()) else { return Vec::new() };
    let outline = structure(&mut body, function.signature.result);
    let uniformity = Uniformity::new(function, &body);
    for (block, data) in &body.blocks {
        let asks = |&&it: &&Value| match body[it].op {
            Op::Intrinsic(Intrinsic::WaveReduce | Intrinsic::WaveShuffle) => true,
            _ => {
                may_combine(function, &body, it)
                    && !function.attributes.ends_lanes
                    && !is_likely_one_lane(&body, &outline.dominators, &uniformity, block)
            }
        };
        let is_uniform = |&&it: &&Value| !uniformity.is_divergent(it) && !uniformity.outlives_divergent_loop(it, block);
        for &user in data.insts.iter().filter(asks) {
            uses.extend(body.operands(user).iter().filter(is_uniform).map(|&operand| (operand, user)));
        }
    }
    uses.sort_unstable();
    uses
}

impl Expander<'_> {
    pub(super) fn is_uniform(&self, operand: Value) -> bool {
        self.uniform_uses.binary_search(&(operand, self.site)).is_ok()
    }

    fn ballot(&mut self, condition: Value) -> Value {
        let ty = Type::int(self.target.wave_size());
        self.intrinsic(Intrinsic::Ballot, ty, &[condition])
    }

    pub(super) fn active_lanes(&mut self) -> Value {
        let always = self.constant(Type::I1, 1);
        self.ballot(always)
    }

    pub(super) fn lowest_lane(&mut self, lanes: Value) -> Value {
        let ty = self.ty(lanes);
        let lane = self.emit_with(Op::CountTrailingZeros, ty, &[lanes], Flags::NONZERO);
        self.resize(lane, Type::I32, false)
    }

    pub(super) fn without_lowest_lane(&mut self, lanes: Value) -> Value {
        let less = self.binary_with_constant(Op::Sub, lanes, 1);
        self.binary(Op::And, lanes, less)
    }

    pub(super) fn read_lane(&mut self, value: Value, lane: Value) -> Value {
        let ty = self.ty(value);
        self.intrinsic(Intrinsic::ReadLane, ty, &[value, lane])
    }
}

/// A full wave takes a tree of DPP steps, unless the order matters, as it does for a sum of floats.
pub(super) fn reduce(x: &mut Expander, request: Request) -> Value {
    let (ty, value) = (request.ty, request.operands[0]);
    let [strategy, kind] = [1, 2].map(|at| x.body.constant_bits(request.operands[at]));
    let reduction = &WaveReduction::ALL[kind.unwrap_or_default() as usize];
    let lanes = x.active_lanes();
    if x.is_uniform(value) {
        return of_equal_values(x, reduction, value, lanes);
    }
    let is_ordered = matches!(reduction.step, Op::FAdd | Op::FSub);
    if is_ordered || strategy == Some(ITERATIVE) || !x.target.has(Feature::Dpp) {
        return lane_after_lane(x, reduction, value, lanes);
    }
    let is_full = x.compare_with(IntPredicate::Eq, lanes, u128::MAX);
    x.either(is_full, |x, is_full| match reduction.step {
        _ if !is_full => [lane_after_lane(x, reduction, value, lanes)],
        Op::Sub => {
            let sum = as_tree(x, Op::Add, ty, value);
            [x.negate(sum)]
        }
        step => [as_tree(x, step, ty, value)],
    })[0]
}

fn of_equal_values(x: &mut Expander, reduction: &WaveReduction, value: Value, lanes: Value) -> Value {
    let (ty, count, none) = (x.ty(value), x.unary(Op::CountOnes, lanes), Flags::empty());
    let factor = match reduction.step {
        Op::Add | Op::FAdd => count,
        Op::Sub | Op::FSub => x.negate(count),
        Op::Xor => x.binary_with_constant(Op::And, count, 1),
        _ => return value,
    };
    if ty.is_int() {
        let factor = x.resize(factor, ty, true);
        return x.binary(Op::Mul, value, factor);
    }
    let factor = x.resize(factor, Type::I32, true);
    let factor = x.convert(Op::SiToFp, if ty == Type::F64 { ty } else { Type::F32 }, factor);
    let factor = narrow_floats::rounded_to(x, factor, ty, none);
    x.apply(Op::FMul, ty, &[value, factor], none)
}

fn lane_after_lane(x: &mut Expander, reduction: &WaveReduction, value: Value, lanes: Value) -> Value {
    let ty = x.ty(value);
    let identity = x.constant(ty, reduction.identity(ty));
    x.repeat([identity, lanes], |x, [total, lanes]| {
        let lane = x.lowest_lane(lanes);
        let term = x.read_lane(value, lane);
        let total = x.apply(reduction.step, ty, &[total, term], Flags::empty());
        let rest = x.without_lowest_lane(lanes);
        ([total, rest], x.compare_with(IntPredicate::Ne, rest, 0))
    })[0]
}

fn as_tree(x: &mut Expander, step: Op, ty: Type, value: Value) -> Value {
    let (all, yes) = (x.int(0xf), x.constant(Type::I1, 1));
    let rows = BUTTERFLY.into_iter().fold(value, |own, control| {
        let control = x.int(control);
        let partner = x.intrinsic(Intrinsic::UpdateDpp, ty, &[own, own, control, all, all, yes]);
        x.apply(step, ty, &[partner, own], Flags::empty())
    });
    let row = |x: &mut Expander, row: u32| {
        let lane = x.int((row * ROW) as i32);
        x.read_lane(rows, lane)
    };
    (1..x.target.wave_size() / ROW).fold(row(x, 0), |total, number| {
        let term = row(x, number);
        x.apply(step, ty, &[total, term], Flags::empty())
    })
}

/// Where no permute spans the wave, each trip of a loop serves all the lanes that ask for one source.
pub(super) fn shuffle(x: &mut Expander, request: Request) -> Value {
    let (ty, value, source) = (request.ty, request.operands[0], request.operands[1]);
    if x.is_uniform(value) {
        return value;
    }
    if x.is_uniform(source) {
        return x.read_lane(value, source);
    }
    let is_split = x.target.has(Feature::HalfWavePermute) && x.target.wave_size() == 64;
    // The permutes came with DPP.
    if x.target.has(Feature::Dpp) && !is_split && ty.bits() <= Type::MAX_INT_BITS {
        let (address, count) = (x.shift(Op::Shl, source, 2), ty.bits().div_ceil(32));
        let bits = x.bitcast(Type::int(ty.bits()), value);
        let bits = x.resize(bits, Type::int(32 * count), false);
        let dwords = x.bitcast(Type::dwords(count), bits);
        let fetch = |dword| {
            let dword = x.lane(dwords, dword);
            x.intrinsic(Intrinsic::DsBpermute, Type::I32, &[address, dword])
        };
        let fetched: Values = (0..count).map(fetch).collect();
        let dwords = x.with_lanes(Type::dwords(count), &fetched);
        let bits = x.bitcast(Type::int(32 * count), dwords);
        let bits = x.resize(bits, Type::int(ty.bits()), false);
        return x.bitcast(ty, bits);
    }
    let lanes = x.active_lanes();
    x.repeat([value, lanes], |x, [result, lanes]| {
        let asker = x.lowest_lane(lanes);
        let wanted = x.read_lane(source, asker);
        let (fetched, is_served) = (x.read_lane(value, wanted), x.compare(IntPredicate::Eq, source, wanted));
        let (result, served) = (x.select(is_served, fetched, result), x.ballot(is_served));
        let rest = x.binary(Op::Xor, lanes, served);
        ([result, rest], x.compare_with(IntPredicate::Ne, rest, 0))
    })[0]
}

/// A wave names one resource of the global wave sync unit, or one ordered counter.
pub(super) fn with_first_lanes_resource(x: &mut Expander, request: Request) -> Value {
    let mut operands = Values::from_slice(request.operands);
    let at = if request.ty == Type::VOID { operands.len() - 1 } else { 0 };
    operands[at] = x.hardware(Intrinsic::ReadFirstLane, operands[at]);
    x.emit(request.op, request.ty, &operands)
}

/// The cluster's barrier counts workgroups. So each meets at its own first, and the wave that came first speaks for it.
pub(super) fn cluster_barrier(x: &mut Expander, _: Request) -> Value {
    const WORKGROUP: i32 = -1;
    const CLUSTER: i32 = -3;
    let Some(signal) = Native::named("s.barrier.signal.isfirst").filter(|_| x.target.has(Feature::Clusters)) else {
        let message = format!("{} has no clusters, which `llvm.amdgcn.s.cluster.barrier` needs", x.target.name);
        return x.refuse(Type::I32, message);
    };
    let wait = |x: &mut Expander, barrier: i32| {
        let barrier = x.constant(Type::I16, barrier as u128);
        x.intrinsic(Intrinsic::BarrierWait, Type::VOID, &[barrier])
    };
    let [workgroup, cluster] = [WORKGROUP, CLUSTER].map(|barrier| x.int(barrier));
    let is_first = x.emit(Op::Native(signal), Type::I1, &[workgroup]);
    wait(x, WORKGROUP);
    x.either(is_first, |x, is_first| {
        if is_first {
            x.intrinsic(Intrinsic::BarrierSignal, Type::VOID, &[cluster]);
        }
        []
    });
    wait(x, CLUSTER)
}
