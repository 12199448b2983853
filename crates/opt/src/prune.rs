//! Eliminates dead code, and with it the blocks that cannot be reached and the stack slots that are no longer named.

use rustc_hash::FxHashMap;
use wavelift_ir::{Body, Cfg, EntityRef, Op, Precision, PrimaryMap, SecondaryMap, SlotId, Value, eliminate_dead_code};

pub(crate) fn prune(body: &mut Body) {
    let cfg = Cfg::new(body);
    let demand = eliminate_dead_code(body, &cfg, Precision::Values);
    if cfg.order().len() < body.blocks.len() {
        body.reorder_blocks(cfg.order());
    }
    if body.slots.is_empty() {
        return;
    }
    let is_used_slot = |&value: &Value| matches!(body[value].op, Op::SlotAddress(_)) && demand.is_used(value);
    let mut addresses: Vec<Value> = body.interned().filter(is_used_slot).collect();
    if addresses.len() < body.slots.len() {
        addresses.sort_unstable();
        keep_slots(body, &addresses);
    }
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
    let mut groups = FxHashMap::default();
    for (id, slot) in &mut body.slots {
        slot.group = slot.group.map(|group| *groups.entry(group).or_insert(id.as_u32()));
    }
    if replacements != addresses {
        let mut renamed: Vec<Value> = (0..body.value_count()).map(Value::new).collect();
        addresses.iter().zip(replacements).for_each(|(old, new)| renamed[old.index()] = new);
        body.blocks.keys().for_each(|block| body.replace_uses(block, |value| renamed[value.index()]));
    }
}
