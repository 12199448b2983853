//! Removes the instructions, block parameters and stack slots that nothing with an effect depends on.

use wavelift_ir::{Block, Body, Cfg, Effects, EntityRef, Op, PrimaryMap, SecondaryMap, SlotId, Value};

pub(crate) fn remove(body: &mut Body) {
    let cfg = Cfg::new(body);
    let (live, used_slots) = mark(body, &cfg);
    for &block in cfg.order() {
        let mut terminator = std::mem::take(&mut body.blocks[block].terminator);
        for edge in &mut terminator.edges {
            let mut parameters = body.blocks[edge.target].parameters.iter();
            edge.arguments.retain(|_| parameters.next().is_some_and(|parameter| live[parameter.index()]));
        }
        body.blocks[block].terminator = terminator;
    }
    for data in body.blocks.values_mut() {
        data.parameters.retain(|parameter| live[parameter.index()]);
        data.insts.retain(|value| live[value.index()]);
    }
    if cfg.order().len() < body.blocks.len() {
        body.reorder_blocks(cfg.order());
    }
    if used_slots.len() < body.slots.len() {
        keep_slots(body, &used_slots);
    }
}

/// Whether each value is live, and the addresses of the slots that are.
fn mark(body: &Body, cfg: &Cfg) -> (Vec<bool>, Vec<Value>) {
    let mut homes = vec![(Body::ENTRY, 0u32); body.value_count()];
    let mut work = Vec::new();
    for &block in cfg.order() {
        let data = &body.blocks[block];
        data.parameters.iter().zip(0..).for_each(|(parameter, at)| homes[parameter.index()] = (block, at));
        work.extend(data.insts.iter().filter(|&&value| body[value].op.effects() == Effects::Writes));
        work.extend(data.terminator.operand());
    }
    let (mut live, mut slots) = (vec![false; body.value_count()], Vec::new());
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        match body[value].op {
            Op::Parameter => {
                let (block, at): (Block, u32) = homes[value.index()];
                work.extend(cfg.incoming(block).iter().map(|&edge| body.edge(edge).arguments[at as usize]));
            }
            Op::SlotAddress(_) => slots.push(value),
            _ => work.extend(body.operands(value).iter().filter(|operand| !live[operand.index()])),
        }
    }
    slots.sort_unstable();
    (live, slots)
}

fn keep_slots(body: &mut Body, addresses: &[Value]) {
    let old = std::mem::replace(&mut body.slots, PrimaryMap::new());
    let mut renumbered = SecondaryMap::<SlotId, Option<SlotId>>::new();
    let mut replacements = Vec::new();
    for &address in addresses {
        if let Op::SlotAddress(slot) = body[address].op {
            let new = *renumbered[slot].get_or_insert_with(|| body.slots.push(old[slot]));
            replacements.push(body.intern(Op::SlotAddress(new), body[address].ty));
        }
    }
    if !addresses.is_empty() {
        for block in body.blocks.keys() {
            body.replace_uses(block, |value| addresses.binary_search(&value).map_or(value, |at| replacements[at]));
        }
    }
}
