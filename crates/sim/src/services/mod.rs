//! What the runtime does for a running kernel: `printf`, `assert`, `malloc` and grid synchronisation.
//!
//! The layouts are those that ROCm 6's device libraries and its runtime, CLR, agree on.

mod format;
mod hostcall;
mod printf;
mod wave_sync;

pub use wave_sync::WaveSync;

use crate::dispatch::Dispatch;
use crate::fault::Result;
use crate::memory::{AddressSpace, Region};
use hostcall::Hostcall;

/// The address that a hidden argument is to hold, or why there is none.
type Offered = std::result::Result<u64, String>;

#[derive(Default)]
pub struct Services {
    hostcall: Option<Hostcall>,
    printf_buffer: Option<u64>,
    barriers: wave_sync::Barriers,
}

impl Services {
    pub fn offer_hostcall(&mut self, space: &mut AddressSpace, waves: u64) -> Offered {
        Ok(self.hostcall.insert(Hostcall::new(space, waves)?).address)
    }

    pub fn offer_printf(&mut self, space: &mut AddressSpace) -> Offered {
        Ok(*self.printf_buffer.insert(printf::add_buffer(space)?))
    }

    /// For the processors on which the libraries synchronise a grid through a counter in memory.
    pub fn offer_grid_sync(space: &mut AddressSpace, workgroups: u32) -> Offered {
        const WORKGROUPS_AT: usize = 40;
        let mut state = [0; 48];
        state[WORKGROUPS_AT..][..4].copy_from_slice(&workgroups.to_le_bytes());
        space.add_buffer("the state of grid synchronisation".into(), &state)
    }

    pub fn wave_sync(&self, dispatch: &Dispatch) -> WaveSync<'_> {
        WaveSync::new(dispatch.is_cooperative.then_some(&self.barriers))
    }

    /// Answers the hostcalls that waves have made, and says whether there were any.
    pub fn answer(&self, space: &AddressSpace, dispatch: &Dispatch) -> Result<bool> {
        self.hostcall.as_ref().map_or(Ok(false), |hostcall| hostcall.answer(space, dispatch))
    }

    /// Prints what the kernel has left in the buffer of `printf`.
    pub fn print_buffer(&self, space: &AddressSpace, formats: &[String], dispatch: &Dispatch) {
        if let Some(buffer) = self.printf_buffer.and_then(|address| space.own(address)) {
            printf::print_buffer(buffer, formats, dispatch);
        }
    }
}

/// The number in the `size` bytes at an offset.
fn read(region: &Region, offset: u64, size: usize) -> u64 {
    let mut bytes = [0; 8];
    region.load(region.base + offset, &mut bytes[..size]);
    u64::from_le_bytes(bytes)
}

fn write(region: &Region, offset: u64, size: usize, value: u64) {
    region.store(region.base + offset, &value.to_le_bytes()[..size]);
}
