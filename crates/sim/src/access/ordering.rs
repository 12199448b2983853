//! The instructions through which workgroups learn of one another.
//!
//! An atomic load is an ordinary one whose cache policy makes it coherent across the device, as the memory model in
//! AMDGPUUsage lays down. A volatile one looks the same.

use wavelift_isa::{Access, Cache, Category, Feature, Operand, Reg, Verb, op};

use crate::action::{Action, Parsed, action};
use crate::bits::field;
use crate::memory::Order;
use crate::wave::State;

/// GFX12's scope of the whole device.
const DEVICE_SCOPE: Cache = Cache::with_hint_and_scope(0, 2);

/// Whether the cache policy reaches other workgroups. `None` where it has no scope.
fn has_device_scope(parsed: &Parsed) -> Option<bool> {
    let (cache, is_vector) = (parsed.inst.mods.cache, parsed.inst.op.info().category != Category::Smem);
    match () {
        // The scope of a shader engine takes in a cluster.
        () if parsed.target.has(Feature::Clusters) => Some(cache.intersects(Cache::SCOPE)),
        () if parsed.target.has(Feature::CacheScopes) => Some(cache.contains(DEVICE_SCOPE)),
        () if parsed.target.has(Feature::Gfx940Insts) && is_vector => Some(cache.contains(Cache::SC1)),
        () => None,
    }
}

/// Adds to an access of global memory what it means for other workgroups.
pub fn with_order(parsed: &Parsed, access: Action) -> Option<Action> {
    if parsed.is_cache_control() {
        let invalidates = parsed.verb() == Verb::Invalidate && parsed.inst.op != op::BUFFER_GL0_INV;
        if !invalidates || has_device_scope(parsed) == Some(false) {
            return Some(access);
        }
        return action(move |wave, memory| {
            memory.global.is_synchronised = true;
            access.perform(wave, memory)
        });
    }
    let is_coherent = has_device_scope(parsed).unwrap_or(parsed.inst.mods.cache.contains(Cache::GLC));
    let order = match parsed.inst.op.info().access {
        Some(Access::Atomic) if parsed.inst.dst[0] != Operand::None => Order::Observing,
        Some(Access::Load) if is_coherent => Order::Observing,
        Some(Access::Store) if is_coherent => Order::Publishing,
        _ => return Some(access),
    };
    action(move |wave, memory| {
        memory.global.order = order;
        let outcome = access.perform(wave, memory);
        memory.global.order = Order::Plain;
        if memory.global.polling.is_fruitless(wave.index) {
            wave.state = State::Sleeping;
        }
        outcome
    })
}

/// The global wave sync unit. The operand of a barrier is one less than the number of waves that meet.
pub fn wave_sync(parsed: &Parsed) -> Option<Action> {
    let data = (0..parsed.inst.src.len()).find_map(|slot| parsed.vector_source(slot));
    let (op, offset) = (parsed.inst.op, parsed.inst.mods.offset as u64);
    action(move |wave, memory| {
        let count = data.map_or(1, |data| wave.row(data)[wave.exec().trailing_zeros() as usize % wave.lanes]);
        let resource = field(wave.scalar(Reg::M0).into(), 16, 6).wrapping_add(offset);
        let (unit, polling) = (&mut memory.wave_sync, &mut memory.global.polling);
        let goes_on = match op {
            op::DS_GWS_INIT => {
                unit.initialise(resource, count);
                return Ok(());
            }
            op::DS_GWS_BARRIER => unit.pass(wave.index, resource, count, || polling.note_progress())?,
            op::DS_GWS_SEMA_P => unit.acquire(wave.index, resource)?,
            _ => {
                unit.release(resource, (op != op::DS_GWS_SEMA_RELEASE_ALL).then_some(count))?;
                true
            }
        };
        memory.global.is_synchronised = true;
        if !goes_on {
            polling.wait();
            (wave.pc, wave.state) = (wave.current, State::Sleeping);
        } else if op != op::DS_GWS_BARRIER {
            // Its turn ends, so that what the waves do in LDS on either side counts as ordered.
            polling.note_progress();
            wave.state = State::Sleeping;
        }
        Ok(())
    })
}
