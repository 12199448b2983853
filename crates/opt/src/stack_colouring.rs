//! Stack colouring: makes one slot of those that are never in use at once, which the reader has put in one group. Later
//! passes then know that their accesses may meet.

use rustc_hash::FxHashMap;
use wavelift_ir::{Body, EntityRef, Op, Slot, SlotId, Value};

/// Tells whether any slot has lost its uses.
pub(crate) fn share(body: &mut Body) -> bool {
    let mut hosts = FxHashMap::<u32, SlotId>::default();
    let host_of = |(id, slot): (SlotId, &Slot)| slot.group.map_or(id, |it| *hosts.entry(it).or_insert(id));
    let hosts: Vec<SlotId> = body.slots.iter().map(host_of).collect();
    let guests: Vec<SlotId> = body.slots.keys().filter(|&slot| hosts[slot.index()] != slot).collect();
    if guests.is_empty() {
        return false;
    }
    for guest in guests {
        let needed = body.slots[guest].layout;
        let layout = &mut body.slots[hosts[guest.index()]].layout;
        (layout.size, layout.align) = (layout.size.max(needed.size), layout.align.max(needed.align));
    }
    let count = body.value_count();
    let replacement = |value: Value| match body[value].op {
        Op::SlotAddress(slot) if let Some(&host) = hosts.get(slot.index()) => {
            body.intern(Op::SlotAddress(host), body[value].ty)
        }
        _ => value,
    };
    let replacements: Vec<Value> = (0..count).map(Value::new).map(replacement).collect();
    for block in body.blocks.keys() {
        body.replace_uses(block, |value| replacements[value.index()]);
    }
    true
}
