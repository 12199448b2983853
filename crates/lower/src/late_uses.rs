//! Lets a row of guarded loads run together.
//!
//! In `x = i < n ? p[i] : 0; sum += x; y = j < n ? p[j] : 0` each load has a block of its own, and the arithmetic between
//! them would wait for one before the next could start. It moves down here, past the later loads.

use crate::early_loads::fork_before;
use smallvec::SmallVec;
use wavelift_ir::memory::{Action, Descriptor};
use wavelift_ir::{AddressSpace, Block, Body, Cfg, Value};

/// What the loads that run together may bring in, and how many instructions may wait for them. Both hold registers.
const MAX_BITS: u32 = 8 * 32;
const MAX_POSTPONED: usize = 32;
/// A longer block between two loads covers much of the first.
const LONGEST_BLOCK: usize = 96;

/// The parameters whose loads are under way at the start of a block, and their size.
#[derive(Default)]
struct Pending {
    parameters: SmallVec<[Value; 8]>,
    bits: u32,
}

pub fn postpone_uses(body: &mut Body, cfg: &Cfg) {
    let mut last: Option<(Block, Pending)> = None;
    for join in body.blocks.keys() {
        let Some((fork, arm)) = fork_before(body, cfg, join) else { continue };
        let Some(mut pending) = loads_of(body, arm, join) else { continue };
        if let Some((_, earlier)) =
            last.take().filter(|(block, it)| *block == fork && it.bits + pending.bits <= MAX_BITS)
            && let Some(postponed) = find_postponed(body, fork, arm, &earlier)
        {
            body.blocks[fork].insts.retain(|value| !postponed.contains(value));
            body.blocks[join].insts.splice(0..0, postponed);
            pending.parameters.extend(earlier.parameters);
            pending.bits += earlier.bits;
        }
        last = Some((join, pending));
    }
}

/// The parameters of `join` that `arm` loads from memory, and leaves as they come.
fn loads_of(body: &Body, arm: Block, join: Block) -> Option<Pending> {
    let (data, mut pending) = (&body.blocks[arm], Pending::default());
    for (&parameter, &argument) in body.blocks[join].parameters.iter().zip(&data.terminator.edges[0].arguments) {
        let renamed = |&it: &Value| body.operands(it).first().copied().filter(|_| body[it].op.renames_registers());
        let source = std::iter::successors(Some(argument), renamed).take(4).last().unwrap_or(argument);
        let is_load = |it: Descriptor| it.action == Action::Read && it.space.overlaps(AddressSpace::Global);
        if Descriptor::of(body, source).is_some_and(is_load) && data.insts.contains(&source) {
            pending.parameters.push(parameter);
            pending.bits += body[parameter].ty.bits().max(32);
        }
    }
    (pending.bits != 0).then_some(pending)
}

/// The instructions of `fork` that need the pending loads, unless something up to the end of `arm` must wait anyway.
fn find_postponed(body: &Body, fork: Block, arm: Block, pending: &Pending) -> Option<Vec<Value>> {
    let [fork, arm] = [fork, arm].map(|block| &body.blocks[block]);
    if fork.insts.len() + arm.insts.len() > LONGEST_BLOCK {
        return None;
    }
    let mut waiting = pending.parameters.to_vec();
    let waits = |waiting: &[Value], value: Value| body.operands(value).iter().any(|it| waiting.contains(it));
    for &value in &fork.insts {
        if waits(&waiting, value) {
            waiting.push(body[value].op.is_pure().then_some(value)?);
        }
    }
    let is_needed = arm.insts.iter().any(|&value| waits(&waiting, value))
        || fork.terminator.values().chain(arm.terminator.values()).any(|value| waiting.contains(&value));
    Some(waiting.split_off(pending.parameters.len())).filter(|postponed| !is_needed && postponed.len() <= MAX_POSTPONED)
}
