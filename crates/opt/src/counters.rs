//! Runs the counters of a loop that start at constants, to see how often it goes round, or that one never changes.

use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Cfg, EdgeRef, Exit, FloatMode, Scalar, Value, evaluate};

const MAX_SIMULATED_TRIPS: usize = 4096;
const MAX_EXPRESSION_DEPTH: u32 = 4;

/// How often the header runs if no other exit is taken, found by running the counters that start at constants.
pub(crate) fn count_trips(body: &Body, header: Block, entry: EdgeRef, back_edge: EdgeRef) -> Option<usize> {
    let Exit::Branch(condition) = body.blocks[back_edge.source].terminator.exit else { return None };
    let parameters = &body.blocks[header].parameters;
    let mut counters: SmallVec<[(usize, Value, u128); 4]> = (parameters.iter().enumerate())
        .filter(|&(_, &parameter)| body[parameter].ty.is_int())
        .filter_map(|(at, &parameter)| Some((at, parameter, body.constant_bits(body.edge(entry).arguments[at])?)))
        .collect();
    for trips in 1..=MAX_SIMULATED_TRIPS {
        let now = |value| value_of(body, value, &counters, MAX_EXPRESSION_DEPTH);
        if (now(condition)? == 0) == (back_edge.index == 0) {
            return Some(trips);
        }
        let next = |&(at, parameter, _): &(usize, Value, u128)| {
            Some((at, parameter, now(body.edge(back_edge).arguments[at])?))
        };
        counters = counters.iter().filter_map(next).collect();
    }
    None
}

/// The constant that a parameter starts at, if it gets that again whenever it has it. The index into a ring of one
/// buffer is such a counter.
pub(crate) fn standing_value(body: &Body, cfg: &Cfg, block: Block, at: usize) -> Option<Value> {
    let mut arguments = cfg.incoming(block).iter().map(|&edge| body.edge(edge).arguments[at]);
    let start = arguments.next().filter(|&start| body[start].ty.is_scalar_int())?;
    let counters = [(at, body.blocks[block].parameters[at], body.constant_bits(start)?)];
    arguments.all(|next| value_of(body, next, &counters, MAX_EXPRESSION_DEPTH) == Some(counters[0].2)).then_some(start)
}

fn value_of(body: &Body, value: Value, counters: &[(usize, Value, u128)], depth: u32) -> Option<u128> {
    let inst = &body[value];
    if inst.op.is_floating() {
        return body.constant_bits(value).or_else(|| Some(counters.iter().find(|counter| counter.1 == value)?.2));
    }
    let operand = |&operand: &Value| {
        let bits = value_of(body, operand, counters, depth.checked_sub(1)?).filter(|_| body[operand].ty.is_int())?;
        Some(Scalar::new(body[operand].ty, bits))
    };
    let operands: SmallVec<[Scalar; 3]> = body.operands(value).iter().map(operand).collect::<Option<_>>()?;
    evaluate(inst.op, inst.ty, &operands, FloatMode::default())
}
