//! Moves index arithmetic that only the code after a loop needs down past that loop, through which each result would
//! otherwise hold a register. This is the late schedule of Click, "Global Code Motion / Global Value Numbering" (1995).
//!
//! Only what is worked out from ids and arguments moves. Those are few, so it keeps little alive in its place.

use wavelift_ir::{Block, Body, EntityRef, Op, Outline, Type, Value};

/// How far up the dominator tree a place is sought.
const MAX_STEPS: usize = 32;

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Whether it depends on memory, or on a parameter.
    is_data: bool,
    /// Saturates.
    uses: u8,
    /// A block that dominates the users that have been seen.
    needed_in: Option<Block>,
}

pub(crate) fn sink(body: &mut Body, outline: &Outline) {
    let Outline { cfg, dominators, loops } = outline;
    let (mut entries, mut loops_before, mut count) =
        (vec![Entry::default(); body.value_count()], vec![0; body.blocks.len()], 0);
    for &block in cfg.order() {
        count += u32::from(loops.innermost(block).is_some_and(|id| loops.header(id) == block));
        loops_before[block.index()] = count;
        note_definitions(body, block, &mut entries);
    }
    let upwards = |block| std::iter::successors(Some(block), |&it| Some(dominators.parent(it))).take(MAX_STEPS);
    let need = |entry: &mut Entry, user: Block| {
        let common = |other| upwards(user).find(|&it| dominators.dominates(it, other)).unwrap_or(Body::ENTRY);
        entry.needed_in = Some(entry.needed_in.map_or(user, common));
    };
    // For each block, last first.
    let mut arrivals = vec![Vec::new(); body.blocks.len()];
    for &block in cfg.order().iter().rev() {
        body.blocks[block].terminator.values().for_each(|value| need(&mut entries[value.index()], block));
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.reverse();
        insts.retain(|&inst| {
            let Entry { is_data, needed_in, .. } = entries[inst.index()];
            let home = needed_in
                .filter(|it| !is_data && loops_before[it.index()] > loops_before[block.index()])
                .and_then(|needed| upwards(needed).find(|&it| loops.innermost(it) == loops.innermost(block)))
                .filter(|it| loops_before[it.index()] > loops_before[block.index()] && gains(body, inst, &entries));
            // What is read in inactive lanes must be made by all the lanes that make it now.
            let is_pinned = body.may_read_inactive_lanes(inst)
                || needed_in == Some(Body::ENTRY) && body[inst].op.renames_registers();
            let user = if is_pinned { Body::ENTRY } else { home.unwrap_or(block) };
            for operand in body.operands(inst).iter().filter(|&&it| !body[it].op.is_floating()) {
                need(&mut entries[operand.index()], user);
            }
            home.map(|home| arrivals[home.index()].push(inst)).is_none()
        });
        insts.reverse();
        body.blocks[block].insts = insts;
    }
    for (data, arriving) in body.blocks.values_mut().zip(arrivals) {
        data.insts.splice(..0, arriving.into_iter().rev());
    }
}

fn note_definitions(body: &Body, block: Block, entries: &mut [Entry]) {
    body.blocks[block].parameters.iter().for_each(|parameter| entries[parameter.index()].is_data = true);
    for &inst in &body.blocks[block].insts {
        let mut is_data = false;
        for operand in body.operands(inst) {
            let entry = &mut entries[operand.index()];
            (is_data, entry.uses) = (is_data || entry.is_data, entry.uses.saturating_add(1));
        }
        entries[inst.index()].is_data =
            is_data || body[inst].op.access().is_some() || matches!(body[inst].op, Op::Native(_) | Op::Call(_));
    }
}

/// A mask is cheaper to keep than the numbers that it was made from, unless those can follow it.
fn gains(body: &Body, inst: Value, entries: &[Entry]) -> bool {
    let follows = |&operand: &Value| body[operand].op.is_floating() || entries[operand.index()].uses == 1;
    let is_comparison = body[inst].ty == Type::I1 && body.operands(inst).iter().any(|&it| body[it].ty != Type::I1);
    body[inst].op.is_arithmetic() && (!is_comparison || body.operands(inst).iter().all(follows))
}
