//! Global memory as one workgroup sees it. Each access finds its region, and is entered in the launch's history.

use std::sync::Arc;

use super::history::{Footprint, Race, Writer};
use super::polling::Polling;
use super::region::{Kind, Region};
use super::space::AddressSpace;
use crate::bits::ones;
use crate::fault::{Problem, Result};

/// So many regions are found without asking the device.
const RECENT_REGIONS: usize = 16;

/// What the running instruction has to do with other workgroups.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Plain,
    /// A store that is meant for others to see, and so races with nothing.
    Publishing,
    /// A load or an atomic that may tell what others have done.
    Observing,
}

pub struct Global<'a> {
    pub space: &'a AddressSpace<'a>,
    pub order: Order,
    /// Whether the workgroup has observed others, after which its accesses may be ordered with theirs.
    pub is_synchronised: bool,
    pub polling: Polling,
    checks_races: bool,
    footprint: Footprint<'a>,
    recent: Vec<Arc<Region>>,
    /// The entry of `recent` that is replaced next.
    oldest: usize,
}

impl<'a> Global<'a> {
    pub fn new(space: &'a AddressSpace<'a>, checks_races: bool) -> Self {
        Self {
            space,
            order: Order::Plain,
            is_synchronised: false,
            polling: Polling::default(),
            checks_races,
            footprint: Footprint::new(&space.history),
            recent: Vec::new(),
            oldest: 0,
        }
    }

    /// Prepares for the next workgroup.
    pub fn reset(&mut self) {
        self.is_synchronised = false;
        self.polling.note_progress();
        self.footprint.clear();
    }

    /// The entry of `recent` that has these bytes.
    #[inline(always)]
    fn find(&mut self, address: u64, size: usize) -> Result<usize> {
        let found = self.recent.iter().position(|region| region.contains(address, size as u64));
        found.map_or_else(|| self.look_up(address, size), Ok)
    }

    #[inline(always)]
    pub fn find_writable(&mut self, address: u64, size: usize) -> Result<usize> {
        let allows =
            |region: &Region| region.contains(address, size as u64) && region.is_writable(address, size as u64);
        if let Some(index) = self.recent.iter().position(|region| allows(region)) {
            return Ok(index);
        }
        let index = self.look_up(address, size)?;
        let region = &self.recent[index];
        if allows(region) { Ok(index) } else { Err(Problem::ReadOnly { place: region.describe(address) }.into()) }
    }

    #[cold]
    fn look_up(&mut self, address: u64, size: usize) -> Result<usize> {
        let (region, index) = (self.space.find(address, size as u64)?, self.oldest);
        match self.recent.get_mut(index) {
            Some(entry) => *entry = region,
            None => self.recent.push(region),
        }
        self.oldest = (index + 1) % RECENT_REGIONS;
        Ok(index)
    }

    #[inline(always)]
    fn note_if_observing(&mut self, address: u64, size: usize) {
        if self.order == Order::Observing {
            self.is_synchronised = true;
            self.polling.note_address(address);
            if self.checks_races {
                self.footprint.note_observation(address, size);
            }
        }
    }

    /// Whether the running instruction's access to this region may be a race.
    #[inline(always)]
    fn may_race(&self, index: usize) -> bool {
        self.checks_races && !self.is_synchronised && self.order == Order::Plain && self.has_history(index)
    }

    fn has_history(&self, index: usize) -> bool {
        self.recent[index].kind != Kind::Runtime
    }

    #[cold]
    fn race(&self, index: usize, Race { address, kind }: Race) -> Box<Problem> {
        Problem::GlobalRace { address, place: self.recent[index].describe(address), kind }.into()
    }

    /// A load that is a race still gives the bytes.
    #[inline]
    pub fn load(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let index = self.find(address, bytes.len())?;
        self.recent[index].load(address, bytes);
        self.note_if_observing(address, bytes.len());
        if self.may_race(index) {
            self.footprint.load(address, bytes.len()).map_err(|race| self.race(index, race))?;
        }
        Ok(())
    }

    /// Like `load`, but an aligned access may run past the end of its buffer. Compilers widen a uniform load that far,
    /// since it cannot reach another page.
    pub fn load_widened(&mut self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let is_aligned = address.is_multiple_of(bytes.len().next_power_of_two() as u64);
        let index = match self.find(address, bytes.len()) {
            Err(problem) if is_aligned => self.find(address, 1).or(Err(problem))?,
            found => found?,
        };
        let region = &self.recent[index];
        let (present, absent) = bytes.split_at_mut(bytes.len().min((region.end() - address) as usize));
        absent.fill(crate::garbage::garbage((address - region.base) as usize) as u8);
        self.load(address, present)
    }

    /// For an aligned dword that lies partly in a region: that region, and the bits that kernels may store to.
    #[cold]
    fn edge(&mut self, address: u64, size: usize) -> Option<(Arc<Region>, u64)> {
        let bytes = (0..4).filter(|_| size == 4 && address.is_multiple_of(4));
        let inside = bytes.filter_map(|byte| {
            let index = self.find_writable(address + byte, 1).ok()?;
            Some((self.recent[index].clone(), 0xff << (8 * byte)))
        });
        inside.reduce(|(region, bits), (_, more)| (region, bits | more))
    }

    /// Loads such a dword, as a narrow atomic does first, with zero for the bytes outside. Says whether it is one.
    pub fn load_edge(&mut self, address: u64, bytes: &mut [u8]) -> bool {
        let Some((region, inside)) = self.edge(address, bytes.len()) else { return false };
        region.load(address, bytes);
        bytes.iter_mut().zip(inside.to_le_bytes()).for_each(|(byte, mask)| *byte &= mask);
        true
    }

    /// A store that is a race may be left undone.
    #[inline]
    pub fn store(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let index = self.find_writable(address, bytes.len())?;
        self.polling.note_progress();
        if self.may_race(index) {
            return self.footprint.store(&self.recent[index], address, bytes).map_err(|race| self.race(index, race));
        }
        if self.has_history(index) {
            self.footprint.note_store(&self.recent[index], address, bytes);
        }
        self.recent[index].store(address, bytes);
        Ok(())
    }

    /// Leaves no history, as befits a scalar store, which passes through the scalar cache.
    pub fn store_unrecorded(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        let index = self.find_writable(address, bytes.len())?;
        self.polling.note_progress();
        self.recent[index].store(address, bytes);
        Ok(())
    }

    /// Changes an aligned value indivisibly and returns the old one. An atomic that is a race is still made.
    pub fn update(&mut self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Result<u64> {
        let index = match self.find_writable(address, size) {
            Ok(index) => index,
            Err(problem) => return self.update_edge(address, size, change).ok_or(problem),
        };
        self.note_if_observing(address, size);
        let mut verdict = Ok(());
        // Before the change, which a store that comes between must not take for another store's.
        if self.may_race(index) {
            verdict = self.footprint.update(address, size, change(0) | !change(ones(8 * size as u32)));
        }
        let old = self.recent[index].update(address, size, &change);
        if self.has_history(index) {
            self.footprint.note_atomic(address, size, old ^ change(old));
        }
        if (old ^ change(old)) & ones(8 * size as u32) != 0 {
            self.polling.note_progress();
        }
        verdict.map(|()| old).map_err(|race| self.race(index, race))
    }

    /// An atomic on one or two bytes is made on their dword, which may reach outside. The bytes there count as zero, and
    /// must stay so.
    #[cold]
    fn update_edge(&mut self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Option<u64> {
        let (region, inside) = self.edge(address, size)?;
        self.note_if_observing(address, size);
        let contained = |old: u64| Some(change(old & inside) & ones(32)).filter(|new| new & !inside == 0);
        let old = region.update(address, size, |old| contained(old).map_or(old, |new| old & !inside | new)) & inside;
        self.footprint.note_atomic(address, size, old ^ contained(old)?);
        self.polling.note_progress();
        Some(old)
    }

    /// Those of the `size` bytes at `address` that the launch has written.
    pub fn written_bytes(&mut self, address: u64, size: usize) -> Vec<(u64, Writer)> {
        match self.find(address, 1) {
            Ok(index) if self.has_history(index) => {
                self.footprint.written_bytes(address, size.min((self.recent[index].end() - address) as usize))
            }
            _ => Vec::new(),
        }
    }

    /// The fault of reading such a byte through a cache that stores do not reach.
    #[cold]
    pub fn stale(&mut self, cache: &'static str, address: u64) -> Box<Problem> {
        match self.find(address, 1) {
            Ok(index) => Problem::Stale { cache, place: self.recent[index].describe(address) }.into(),
            Err(problem) => problem,
        }
    }
}
