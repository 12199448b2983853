//! Unrolls innermost loops whose trips can be counted: fully if the result is small, and otherwise by a factor of the
//! count, so that no trips are left over.

use crate::copy::{Copy, Template, route_through_slots};
use crate::counters::count_trips;
use crate::nest::{Nest, cost, object};
use wavelift_ir::{AddressSpace, Block, Body, EdgeRef, EntityRef, Loop, Op, Terminator, Unroll, Value};

/// What a loop may cost once it is fully unrolled.
const FULL_BUDGET: usize = 600;
/// More, where constant indices would become the offsets of LDS accesses.
const LDS_BUDGET: usize = 1000;
/// Still more, where they would let a private array live in registers.
const PRIVATE_BUDGET: usize = 2700;
/// When the source asks.
const REQUESTED_BUDGET: usize = 16384;
const PARTIAL_BUDGET: usize = 150;
/// What all the loops of a function may add in one round.
const TOTAL_BUDGET: usize = 65536;

struct Plan {
    id: Loop,
    back_edge: EdgeRef,
    copies: usize,
    is_full: bool,
}

pub(crate) fn unroll(body: &mut Body) -> bool {
    let nest = Nest::new(body);
    let mut has_inner = vec![false; nest.loops.all().len()];
    nest.loops.all().filter_map(|id| nest.loops.parent(id)).for_each(|parent| has_inner[parent.index()] = true);
    let mut budget = TOTAL_BUDGET;
    let innermost = nest.loops.all().filter(|id| !has_inner[id.index()]);
    let plans: Vec<_> = innermost.filter_map(|id| plan(body, &nest, id, &mut budget)).collect();
    if plans.is_empty() {
        return false;
    }
    let mut regions = vec![None; body.blocks.len()];
    for (plan, number) in plans.iter().zip(0..) {
        nest.own_blocks[plan.id].iter().for_each(|block| regions[block.index()] = Some(number));
    }
    route_through_slots(body, &regions);
    plans.iter().for_each(|plan| carry_out(body, &nest, plan));
    true
}

fn plan(body: &Body, nest: &Nest, id: Loop, total_budget: &mut usize) -> Option<Plan> {
    let (header, blocks) = (nest.loops.header(id), &nest.own_blocks[id]);
    let (entries, back_edges) = nest.entries_and_back_edges(id);
    let (&[entry], &[back_edge], wish) = (&entries[..], &back_edges[..], body.blocks[header].unroll) else {
        return None;
    };
    let stays = |target| nest.loops.contains(id, target);
    if wish == Unroll::Never || body.successors(back_edge.source).all(stays) {
        return None;
    }
    let trips = count_trips(body, header, entry, back_edge)?;
    let insts = || blocks.iter().flat_map(|&block| &body.blocks[block].insts).copied();
    // A step from the counter by a constant is folded, or becomes the offset of an access.
    let is_folded =
        |value: Value| [Op::Add, Op::Shl, Op::Mul].iter().any(|&op| body.with_constant(value, op).is_some());
    let size = insts().filter(|&value| !is_folded(value)).map(|value| cost(body, value)).sum::<usize>() + blocks.len();
    let budget = match wish {
        Unroll::Fully => REQUESTED_BUDGET,
        Unroll::By(factor) => REQUESTED_BUDGET.min(size * usize::from(factor)),
        _ => insts().map(|value| budget_for(body, value)).max().unwrap_or(FULL_BUDGET),
    };
    // The test and the branch go.
    let is_full = trips * size.saturating_sub(if wish == Unroll::IfWorthwhile { 2 } else { 0 }).max(1) <= budget;
    let most = if let Unroll::By(_) = wish { budget } else { PARTIAL_BUDGET } / size;
    let copies = if is_full { trips } else { (2..=most).rfind(|factor| trips.is_multiple_of(*factor))? };
    *total_budget = total_budget.checked_sub(copies * (insts().count() + blocks.len()))?;
    Some(Plan { id, back_edge, copies, is_full })
}

fn budget_for(body: &Body, value: Value) -> usize {
    if body[value].op != Op::PtrAdd || body.constant_bits(body.operands(value)[1]).is_some() {
        return FULL_BUDGET;
    }
    match (body[object(body, value)].op, body[value].ty.address_space()) {
        (Op::SlotAddress(slot), _) if body.slots[slot].layout.size <= crate::sroa::MAX_SLOT_BYTES => PRIVATE_BUDGET,
        (_, Some(AddressSpace::Local)) => LDS_BUDGET,
        _ => FULL_BUDGET,
    }
}

/// Chains the copies behind the original. Only the last keeps its test, and in a full unrolling not even that.
fn carry_out(body: &mut Body, nest: &Nest, plan: &Plan) {
    let (header, round) = (nest.loops.header(plan.id), plan.back_edge.index as usize);
    let (template, mut latch) = (Template::new(body, &nest.own_blocks[plan.id]), plan.back_edge.source);
    let take = |body: &mut Body, latch: Block, edge: usize| {
        let terminator = &mut body.blocks[latch].terminator;
        *terminator = Terminator::jump(terminator.edges.swap_remove(edge), terminator.origin);
    };
    let mut copy = Copy::default();
    for _ in 1..plan.copies {
        copy.make(body, &template, None);
        body.blocks[copy.blocks[&header]].unroll = Unroll::default();
        body.blocks[latch].terminator.edges[round].target = copy.blocks[&header];
        take(body, latch, round);
        latch = copy.blocks[&plan.back_edge.source];
    }
    body.blocks[latch].terminator.edges[round].target = header;
    body.blocks[header].unroll = if plan.is_full { Unroll::default() } else { Unroll::Never };
    if plan.is_full {
        take(body, latch, 1 - round);
    }
}
