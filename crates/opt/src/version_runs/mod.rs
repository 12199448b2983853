//! Gives one address to a run of accesses whose 32-bit index might wrap.
//!
//! An unrolled loop leaves `p[x]`, `p[x + c]`, `p[x + 2c]` and so on, and LLVM's reassociation often drops the promise that
//! those sums do not wrap. Each is then extended and scaled on its own, since the constant cannot move into the
//! instruction's offset. So the run gets two versions. One test tells that no lane's index wraps, and the accesses are then
//! at constant distances from the first. Otherwise a short loop makes them one by one, with the data in a vector.

mod find;

use find::Run;
pub(crate) use find::{SHORTEST_RUN, extends_wrapping_sum};
use wavelift_ir::memory::PointsTo;
use wavelift_ir::{Block, Body, Builder, Edge, IntPredicate, Intrinsic, Op, Signature, Type, Value};

pub(crate) fn version(body: &mut Body, signature: &Signature) {
    let mut pointers = PointsTo::new(signature);
    for block in body.blocks.keys() {
        let mut runs = find::runs(body, block, &mut pointers);
        if runs.is_empty() {
            continue;
        }
        runs.sort_unstable_by_key(Run::place);
        let mut members: Vec<usize> = runs.iter().flat_map(|run| &run.members).map(|member| member.at).collect();
        members.sort_unstable();
        let data = &mut body.blocks[block];
        let (insts, terminator) = (std::mem::take(&mut data.insts), std::mem::take(&mut data.terminator));
        let (mut builder, mut runs) = (Builder::new(body, block), runs.iter().peekable());
        for (at, &value) in insts.iter().enumerate() {
            if let Some(run) = runs.next_if(|run| run.place() == at) {
                make_versions(&mut builder, run);
            } else if members.binary_search(&at).is_err() {
                builder.body.blocks[builder.block].insts.push(value);
            }
        }
        builder.body.blocks[builder.block].terminator = terminator;
    }
}

/// Leaves the builder in the block where the two meet.
fn make_versions(builder: &mut Builder, run: &Run) {
    let first = run.members[0].value;
    let (stored, origin) = (run.stored(builder.body), builder.body[first].origin);
    let ty = builder.ty(stored.first().copied().unwrap_or(first)).vector(run.members.len() as u32);
    builder.origin = origin;
    let [slow, each, fast, rest] = [(); 4].map(|()| builder.body.add_block());
    let wraps = wraps_in_any_lane(builder, run);
    builder.branch(wraps, Edge { is_unlikely: true, ..Edge::new(slow, &[]) }, Edge::new(fast, &[]));

    builder.block = slow;
    let data = if stored.is_empty() { builder.undefined(ty) } else { builder.emit(Op::Build, ty, &stored) };
    one_by_one(builder, run, data, [each, rest]);

    builder.block = fast;
    let start = builder.body.operands(first)[0];
    let access = |number: usize| {
        let distance = builder.constant(Type::I64, (number as i64 * run.step * run.family.scale) as u128);
        let address = builder.binary(Op::PtrAdd, start, distance);
        access_like(builder, run.members[number].value, address, stored.get(number).copied())
    };
    let accesses: Vec<Value> = (0..run.members.len()).map(access).collect();
    let loaded = stored.is_empty().then(|| builder.emit(Op::Build, ty, &accesses));
    builder.jump(rest, loaded.as_slice());

    builder.block = rest;
    if stored.is_empty() {
        // Each load becomes its lane, so that its users need no change.
        let loaded = builder.body.add_parameter(rest, ty, origin);
        for (member, lane) in run.members.iter().zip(0..) {
            builder.body[member.value].op = Op::Extract(lane);
            builder.body.set_operands(member.value, &[loaded]);
            builder.body.blocks[rest].insts.push(member.value);
        }
    }
}

/// The indices go one way, so none wraps unless the last does.
fn wraps_in_any_lane(builder: &mut Builder, run: &Run) -> Value {
    use IntPredicate::*;
    let span = run.step * (run.members.len() as i64 - 1);
    let (predicate, end) = match (run.family.is_signed, span > 0) {
        (true, true) => (SGt, i32::MAX.into()),
        (true, false) => (SLt, i32::MIN.into()),
        (false, true) => (UGt, u32::MAX.into()),
        (false, false) => (ULt, 0i64),
    };
    let limit = builder.constant(Type::I32, (end - span) as u128);
    let wraps = builder.compare(predicate, run.first_index, limit);
    let (lanes, none) = (builder.intrinsic(Intrinsic::Ballot, Type::I64, &[wraps]), builder.constant(Type::I64, 0));
    builder.compare(Ne, lanes, none)
}

/// A loop in the block `each`. For loads it fills `data`, and passes that to `rest`.
fn one_by_one(builder: &mut Builder, run: &Run, data: Value, [each, rest]: [Block; 2]) {
    let (first, origin, ty) = (run.members[0].value, builder.origin, builder.ty(data));
    let is_load = matches!(builder.body[first].op, Op::Load(_));
    let with_data = |number: Value, data: Value| if is_load { vec![number, data] } else { vec![number] };
    let zero = builder.constant(Type::I32, 0);
    builder.jump(each, &with_data(zero, data));

    builder.block = each;
    let number = builder.body.add_parameter(each, Type::I32, origin);
    let distance = builder.binary_with_constant(Op::Mul, number, run.step as u128);
    let index = builder.binary(Op::Add, run.first_index, distance);
    let index = builder.convert(if run.family.is_signed { Op::SExt } else { Op::ZExt }, Type::I64, index);
    let offset = builder.binary_with_constant(Op::Mul, index, run.family.scale as u128);
    let address = builder.binary(Op::PtrAdd, run.family.base, offset);
    let stored = (!is_load).then(|| builder.emit(Op::ExtractDynamic, ty.element(), &[data, number]));
    let accessed = access_like(builder, first, address, stored);
    let filled = is_load.then(|| {
        let so_far = builder.body.add_parameter(each, ty, origin);
        builder.emit(Op::InsertDynamic, ty, &[so_far, accessed, number])
    });
    let (next, count) =
        (builder.binary_with_constant(Op::Add, number, 1), builder.constant(Type::I32, ty.lanes().into()));
    let goes_on = builder.compare(IntPredicate::ULt, next, count);
    builder.branch(
        goes_on,
        Edge::new(each, &with_data(next, filled.unwrap_or(data))),
        Edge::new(rest, filled.as_slice()),
    );
}

fn access_like(builder: &mut Builder, member: Value, address: Value, data: Option<Value>) -> Value {
    let inst = builder.body[member];
    builder.origin = inst.origin;
    let operands: Vec<Value> = [address].into_iter().chain(data).collect();
    builder.emit(inst.op, inst.ty, &operands)
}
