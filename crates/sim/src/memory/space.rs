//! The global memory that one launch sees: the device's, and regions of its own.
//!
//! Allocations and the host's ranges lie at their host addresses. All else lies in a zone where hosts put nothing: first
//! scratch, then the modules, then the launch's own regions. Those have wide gaps between them, so that even a wild access
//! says which one it missed.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::history::History;
use super::region::{Kind, Region};
use crate::device::Device;
use crate::fault::{Problem, Result};

const SCRATCH_ZONE: u64 = 0x2ff0 << 32;
pub const MODULE_ZONE: Range<u64> = 0x3000 << 32..0x3400 << 32;
const LAUNCH_ZONE: Range<u64> = MODULE_ZONE.end..0x5000 << 32;
pub const RESERVED_ZONE: Range<u64> = SCRATCH_ZONE..LAUNCH_ZONE.end;

pub const SCRATCH_BASE: u64 = SCRATCH_ZONE + (1 << 32);
/// What the flat scratch offset of GFX7 and GFX8 counts from.
pub const HIDDEN_PRIVATE_BASE: u64 = SCRATCH_BASE - (1 << 16);

/// What the runtimes promise for a buffer.
const BUFFER_ALIGNMENT: u64 = 256;
/// The gap before each of the first regions, and before those of a launch that has very many.
const WIDE_GAP: u64 = 1 << 36;
const NARROW_GAP: u64 = 1 << 32;
const MOST_WIDE_GAPS: usize = 128;

pub fn is_scratch(address: u64) -> bool {
    (SCRATCH_ZONE..MODULE_ZONE.start).contains(&address)
}

/// The address of a new region, or why there is none.
type Placed = std::result::Result<u64, String>;

/// A region that is made when a kernel first touches it. Most kernels that are given a service never use it.
struct Slot {
    name: String,
    addresses: Range<u64>,
    prepare: fn(&Region),
    region: OnceLock<std::result::Result<Arc<Region>, String>>,
}

impl Slot {
    fn region(&self) -> Result<&Arc<Region>> {
        let make = || {
            let Range { start, end } = self.addresses;
            Region::placed(self.name.clone(), Kind::Runtime, start, end - start).inspect(self.prepare).map(Arc::new)
        };
        self.region.get_or_init(make).as_ref().map_err(|cause| Problem::Service(cause.clone()).into())
    }
}

pub struct AddressSpace<'a> {
    pub device: &'a Device,
    pub history: History,
    /// The address at which the launch's GDS is kept.
    pub gds: u64,
    /// In ascending order.
    slots: Vec<Slot>,
}

impl<'a> AddressSpace<'a> {
    pub fn new(device: &'a Device) -> Self {
        Self { device, history: History::default(), gds: 0, slots: Vec::new() }
    }

    /// Each region starts just below a multiple of 4 GiB, so that address arithmetic which drops a carry goes wrong.
    fn next_address(&self, size: u64) -> Placed {
        let gap = if self.slots.len() < MOST_WIDE_GAPS { WIDE_GAP } else { NARROW_GAP };
        let taken = self.slots.last().map_or(LAUNCH_ZONE.start, |slot| slot.addresses.end);
        let base = (taken + gap).next_multiple_of(1 << 32) - BUFFER_ALIGNMENT;
        if base + size > LAUNCH_ZONE.end { Err("the launch has too many buffers".into()) } else { Ok(base) }
    }

    fn add_copy(&mut self, name: String, kind: Kind, bytes: &[u8]) -> Placed {
        let region = Region::placed(name, kind, self.next_address(bytes.len() as u64)?, bytes.len() as u64)?;
        region.copy_in(region.base, bytes);
        let addresses = region.base..region.end();
        let region = OnceLock::from(Ok(Arc::new(if kind == Kind::Buffer { region } else { region.read_only() })));
        self.slots.push(Slot { name: String::new(), addresses: addresses.clone(), prepare: |_| {}, region });
        Ok(addresses.start)
    }

    pub fn add_buffer(&mut self, name: String, bytes: &[u8]) -> Placed {
        self.add_copy(name, Kind::Buffer, bytes)
    }

    pub fn add_constant(&mut self, name: &str, bytes: &[u8]) -> Placed {
        self.add_copy(name.into(), Kind::Runtime, bytes)
    }

    /// Adds zeroed memory, which `prepare` fills in before its first use.
    pub fn add_on_demand(&mut self, name: &str, size: u64, prepare: fn(&Region)) -> Placed {
        let base = self.next_address(size)?;
        self.slots.push(Slot { name: name.into(), addresses: base..base + size, prepare, region: OnceLock::new() });
        Ok(base)
    }

    /// The slot that is nearest to an address in the launch's zone.
    fn slot(&self, address: u64) -> Option<&Slot> {
        let distance =
            |slot: &&Slot| slot.addresses.start.saturating_sub(address).max(address.saturating_sub(slot.addresses.end));
        let after = self.slots.partition_point(|slot| slot.addresses.start <= address);
        let neighbours = self.slots.iter().skip(after.saturating_sub(1)).take(2);
        neighbours.min_by_key(distance).filter(|slot| distance(slot) <= WIDE_GAP / 2)
    }

    /// The launch's own region at this address, if it has been made.
    pub fn own(&self, address: u64) -> Option<&Region> {
        self.slot(address)?.region.get()?.as_deref().ok()
    }

    pub fn find(&self, address: u64, size: u64) -> Result<Arc<Region>> {
        match self.slot(address).map(Slot::region).transpose()? {
            Some(region) if region.contains(address, size) => Ok(region.clone()),
            Some(region) => Err(Problem::outside(region, address, size).into()),
            None => self.device.find(address, size),
        }
    }
}
