//! Loads and stores between global memory and LDS in which each lane has an address in both, and their arrival at a barrier.

use wavelift_isa::{Access, Qualifiers, Reg, slot};

use super::flat::Addressing;
use crate::action::{Action, Parsed, action};
use crate::bits::{bit, ones};
use crate::fault::{Problem, Result};
use crate::memory::{Copying, Engine, Location};
use crate::wave::Wave;

pub fn copy(parsed: &Parsed, addressing: Addressing) -> Option<Action> {
    let (in_lds, size) = (parsed.vector_source(slot::DATA)?, parsed.moved()?.bits() as usize / 8);
    let (offset, is_multicast) = (parsed.inst.mods.offset, parsed.is(Qualifiers::MULTICAST));
    let is_load = parsed.inst.op.info().access == Some(Access::Load);
    action(move |wave, memory| {
        let (addresses, mut copying) = (addressing.addresses(wave), Copying::default());
        if memory.is_profiled {
            memory.note_global_access(wave.exec(), &addresses, size);
        }
        wave.in_lanes(wave.exec(), |wave, lane| {
            let start = wave.row(in_lds)[lane].wrapping_add_signed(offset) as usize;
            let (bytes, global) = (start..start + size, Location::Global(addresses[lane]));
            if is_multicast {
                check_multicast(wave, wave.scalar(Reg::M0).into())?;
            }
            match is_load {
                // Kernels turn lanes off by sending them out of range.
                true if bytes.end > memory.lds.size() => Ok(()),
                true => copying.fill(wave, memory, lane, global, bytes),
                false => copying.drain(wave, memory, lane, bytes, global),
            }
        })?;
        memory.begin_copy(wave.index, if is_load { Engine::AsyncLoads } else { Engine::AsyncStores }, copying)
    })
}

/// Each lane arrives once the loads before it have ended.
pub fn arrive(parsed: &Parsed) -> Option<Action> {
    let (address, offset) = (parsed.vector_source(slot::ADDRESS)?, parsed.inst.mods.offset as u32);
    action(move |wave, memory| {
        let mut copying = Copying::default();
        wave.in_lanes(wave.exec(), |wave, lane| {
            copying.arrive_at(memory, wave.row(address)[lane].wrapping_add(offset).into())
        })?;
        memory.begin_copy(wave.index, Engine::AsyncLoads, copying)
    })
}

/// Hardware merges the requests of the workgroups in a mask, and answers only those that have asked. So a multicast load is an
/// ordinary one, unless the mask leaves out the workgroup that asks.
pub fn check_multicast(wave: &Wave, mask: u64) -> Result<()> {
    match wave.cluster_rank {
        Some(rank) if mask & ones(16) != 0 && !bit(mask, rank.into()) => {
            Err(Problem::BrokenRule("the mask of this multicast load leaves out its own workgroup").into())
        }
        _ => Ok(()),
    }
}
