//! Loop-invariant code motion, in one walk: each instruction goes straight to its final place, much as in the early
//! schedule of Click, "Global Code Motion / Global Value Numbering" (1995). How far it may go is the caller's choice.

use crate::{Block, Body, EntityRef, Loop, Outline, Value};

/// `order` has the reachable blocks, each after its dominators. `choose` gets an instruction, its block, and the loops
/// around it that define none of its operands, outermost first. It gives the one to leave, if any: the instruction
/// then goes to the end of that header's immediate dominator.
pub fn hoist_invariants(
    body: &mut Body,
    outline: &Outline,
    order: impl Iterator<Item = Block>,
    mut choose: impl FnMut(&Body, Value, Block, &[Loop]) -> Option<Loop>,
) {
    let Outline { dominators, loops, .. } = outline;
    if loops.all().len() == 0 {
        return;
    }
    // Definitions and headers both dominate a use, so their numbers in the dominator tree tell which comes first. What
    // lies in no loop comes before all that are around its uses, and keeps the entry's number.
    let mut homes = vec![0; body.value_count()];
    let mut nest: Vec<Loop> = Vec::new();
    for block in order {
        let Some(innermost) = loops.innermost(block) else { continue };
        let depth = loops.depth(block) as usize;
        let kept = nest.len().min(depth);
        nest.resize(depth, innermost);
        for (level, id) in (0..depth).rev().zip(loops.enclosing(block)) {
            if std::mem::replace(&mut nest[level], id) == id && level < kept {
                break;
            }
        }
        let start = |id: Loop| dominators.number(loops.header(id));
        let (here, innermost_start) = (dominators.number(block), start(innermost));
        body.blocks[block].parameters.iter().for_each(|parameter| homes[parameter.index()] = here);

        let (mut insts, mut staying) = (std::mem::take(&mut body.blocks[block].insts), 0);
        for at in 0..insts.len() {
            let (value, operands) = (insts[at], body.operands(insts[at]));
            if operands.iter().all(|operand| homes[operand.index()] < innermost_start) {
                let latest = operands.iter().map(|operand| homes[operand.index()]).max().unwrap_or(0);
                if let Some(left) = choose(body, value, block, &nest[nest.partition_point(|&id| start(id) <= latest)..])
                {
                    let home = dominators.parent(loops.header(left));
                    homes[value.index()] = dominators.number(home);
                    body.blocks[home].insts.push(value);
                    continue;
                }
            }
            (homes[value.index()], insts[staying]) = (here, value);
            staying += 1;
        }
        insts.truncate(staying);
        body.blocks[block].insts = insts;
    }
}
