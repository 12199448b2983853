//! The three memories, behind one way to load, store and update.

mod copies;
mod global;
mod history;
mod lds;
mod polling;
mod region;
mod scalar_cache;
mod scratch;
mod space;
mod table;

pub use copies::{Copying, Engine, MOST_COPIES, after_arrivals};
pub use global::{Global, Order};
pub use history::History;
pub use lds::Lds;
pub use region::{Kind, Region};
pub use scratch::{Scratch, flat_scratch_base, locate_flat_scratch};
pub use space::{AddressSpace, HIDDEN_PRIVATE_BASE, MODULE_ZONE, RESERVED_ZONE, SCRATCH_BASE, is_scratch};
pub use table::Table;

use std::ops::Range;

use copies::Copies;
use history::Writer;
use scalar_cache::ScalarCache;

use crate::dispatch::Dispatch;
use crate::fault::{Problem, Result};
use crate::findings::{Finding, Findings};
use crate::matrix::Workspace;
use crate::relative::Resolved;
use crate::scalar::Barriers;
use crate::services::WaveSync;
use crate::statistics::Statistics;
use crate::wave::Wave;

pub const PAGE: u64 = 4096;

/// Flat addresses with one of these in their high half lead to LDS or to scratch.
pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// Where one lane's access goes.
#[derive(Clone, Copy)]
pub enum Location {
    Global(u64),
    Lds(u64),
    /// The wave's scratch base, and the lane's own offset.
    Private(u64, i64),
    /// The scratch of any lane in the workgroup.
    AnyPrivate {
        wave: u8,
        lane: u8,
        offset: i64,
    },
    /// Out of a buffer's range: loads give zero, and nothing is stored.
    Nowhere,
}

impl Location {
    /// So many bytes further on in global memory.
    fn plus(self, bytes: usize) -> Self {
        if let Self::Global(address) = self { Self::Global(address.wrapping_add(bytes as u64)) } else { self }
    }

    pub fn is_private(self) -> bool {
        matches!(self, Self::Private(..) | Self::AnyPrivate { .. })
    }
}

/// What the waves of a workgroup work on, besides their registers.
pub struct Memory<'a> {
    pub global: Global<'a>,
    pub lds: Lds,
    copies: Copies,
    /// That of the waves which are not running, if flat addresses can reach it.
    pub other_scratch: Vec<Scratch>,
    /// What matrix instructions, and those whose registers M0 picks, keep from one execution to the next.
    pub matrices: Option<Box<Workspace>>,
    pub resolved: Resolved,
    pub barriers: Barriers,
    pub scalar_cache: ScalarCache,
    pub wave_sync: WaveSync<'a>,
    pub findings: Findings,
    pub statistics: Statistics,
    /// Whether the costlier statistics are wanted.
    pub is_profiled: bool,
    pub recorder: wavelift_estimate::Recorder,
}

impl<'a> Memory<'a> {
    pub fn new(global: Global<'a>, lds: Lds, wave_sync: WaveSync<'a>, dispatch: &Dispatch) -> Self {
        Self {
            global,
            lds,
            copies: Copies::new(),
            other_scratch: Vec::new(),
            matrices: None,
            resolved: Resolved::default(),
            barriers: Barriers::default(),
            scalar_cache: ScalarCache::default(),
            wave_sync,
            findings: Findings::new(dispatch.warn.is_some()),
            statistics: Statistics::default(),
            is_profiled: dispatch.statistics,
            recorder: Default::default(),
        }
    }

    /// Prepares for the next workgroup.
    pub fn reset(&mut self, waves: usize) {
        self.global.reset();
        self.lds.reset();
        self.barriers.reset(waves);
        self.scalar_cache = ScalarCache::default();
    }

    #[inline(always)]
    pub fn load(&mut self, wave: &mut Wave, lane: usize, location: Location, bytes: &mut [u8]) -> Result<()> {
        let size = bytes.len();
        let outcome = match location {
            Location::Global(address) => {
                self.statistics.global.loaded += size as u64;
                self.global.load(address, bytes)
            }
            Location::Lds(address) => {
                self.statistics.lds.loaded += size as u64;
                self.lds.load(address, bytes)
            }
            Location::Private(base, offset) => {
                self.statistics.scratch.loaded += size as u64;
                wave.scratch.pieces((base, offset), lane, size, |piece, at| bytes[at].copy_from_slice(piece))
            }
            Location::AnyPrivate { wave: owner, lane, offset } => {
                self.statistics.scratch.loaded += size as u64;
                self.in_any_scratch(wave, (owner, lane, offset), size, &mut |piece, at| {
                    bytes[at].copy_from_slice(piece)
                })
            }
            Location::Nowhere => {
                bytes.fill(0);
                Ok(())
            }
        };
        outcome.or_else(|problem| self.recover_load(problem, wave, Some(lane), location, bytes))
    }

    #[inline(never)]
    fn in_any_scratch(
        &mut self,
        wave: &mut Wave,
        (owner, lane, offset): (u8, u8, i64),
        size: usize,
        visit: &mut dyn FnMut(&mut [u8], Range<usize>),
    ) -> Result<()> {
        let scratch = if usize::from(owner) == wave.index {
            Some(&mut wave.scratch)
        } else {
            self.other_scratch.get_mut(usize::from(owner))
        };
        let scratch = scratch.ok_or(Problem::BrokenRule("this address lies in the scratch of no wave"))?;
        scratch.pieces((scratch.base(), offset), lane.into(), size, visit)
    }

    /// `is_cached` says whether it goes through the scalar cache.
    pub fn load_scalar(&mut self, wave: &Wave, address: u64, bytes: &mut [u8], is_cached: bool) -> Result<()> {
        self.statistics.global.loaded += bytes.len() as u64;
        if let Err(problem) = self.global.load_widened(address, bytes) {
            return self.recover_load(problem, wave, None, Location::Global(address), bytes);
        }
        let stale = is_cached.then(|| self.scalar_cache.stale_byte(&mut self.global, address, bytes.len()));
        let Some((byte, writer)) = stale.flatten() else { return Ok(()) };
        let problem = self.global.stale("the scalar cache", byte);
        if writer == Writer::Store {
            return self.findings.tolerate(problem, wave, None);
        }
        self.findings.guess(byte, Finding::new(*problem, wave, None));
        Ok(())
    }

    /// Bytes outside give zero. After any other problem that can be passed over, `bytes` are in place.
    #[cold]
    fn recover_load(
        &mut self,
        problem: Box<Problem>,
        wave: &Wave,
        lane: Option<usize>,
        location: Location,
        bytes: &mut [u8],
    ) -> Result<()> {
        if let Location::Lds(address) = location
            && self.deliver_arrivals(&problem)?
        {
            return self
                .lds
                .load(address, bytes)
                .or_else(|problem| self.recover_load(problem, wave, lane, location, bytes));
        }
        if !matches!(*problem, Problem::Outside { .. }) {
            return self.findings.tolerate(problem, wave, lane);
        }
        if let Location::Global(address) = location
            && self.global.load_edge(address, bytes)
        {
            self.findings.guess(address, Finding::new(*problem, wave, lane));
            return Ok(());
        }
        self.findings.tolerate(problem, wave, lane)?;
        bytes.fill(0);
        for (skip, byte) in (0..).zip(bytes.chunks_mut(1)) {
            _ = match location {
                Location::Global(address) => self.global.load(address.wrapping_add(skip), byte),
                Location::Lds(address) => self.lds.load(address + skip, byte),
                _ => break,
            };
        }
        Ok(())
    }

    #[inline(always)]
    pub fn store(&mut self, wave: &mut Wave, lane: usize, location: Location, bytes: &[u8]) -> Result<()> {
        let size = bytes.len();
        let outcome = match location {
            Location::Global(address) => {
                self.statistics.global.stored += size as u64;
                self.scalar_cache.note_store(address, size);
                self.global.store(address, bytes)
            }
            Location::Lds(address) => {
                self.statistics.lds.stored += size as u64;
                self.lds.store(address, bytes)
            }
            Location::Private(base, offset) => {
                self.statistics.scratch.stored += size as u64;
                wave.scratch.pieces((base, offset), lane, size, |piece, at| piece.copy_from_slice(&bytes[at]))
            }
            Location::AnyPrivate { wave: owner, lane, offset } => {
                self.statistics.scratch.stored += size as u64;
                self.in_any_scratch(wave, (owner, lane, offset), size, &mut |piece, at| {
                    piece.copy_from_slice(&bytes[at])
                })
            }
            Location::Nowhere => Ok(()),
        };
        outcome.or_else(|problem| self.recover_store(problem, wave, lane, location, bytes))
    }

    /// Only the bytes outside are dropped.
    #[cold]
    fn recover_store(
        &mut self,
        problem: Box<Problem>,
        wave: &Wave,
        lane: usize,
        location: Location,
        bytes: &[u8],
    ) -> Result<()> {
        let piece = if matches!(*problem, Problem::Outside { .. }) { 1 } else { bytes.len() };
        self.findings.tolerate(problem, wave, Some(lane))?;
        for (skip, piece) in (0..).zip(bytes.chunks(piece)) {
            _ = match location {
                Location::Global(address) => self.global.store_unrecorded(address.wrapping_add(skip), piece),
                Location::Lds(address) => self.lds.write(address + skip, piece),
                _ => break,
            };
        }
        Ok(())
    }

    /// Changes a dword of a lane's scratch, and returns the old value.
    pub fn update_private(
        &mut self,
        wave: &mut Wave,
        lane: usize,
        location: Location,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64> {
        let mut bytes = [0; 4];
        self.load(wave, lane, location, &mut bytes)?;
        let old = u32::from_le_bytes(bytes).into();
        self.store(wave, lane, location, &(change(old) as u32).to_le_bytes())?;
        Ok(old)
    }

    /// Changes four or eight bytes indivisibly, and returns the old value.
    pub fn update(
        &mut self,
        (wave, lane): (&Wave, Option<usize>),
        location: Location,
        size: usize,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64> {
        let (traffic, outcome) = match location {
            Location::Global(address) => {
                require_alignment(address, size as u64)?;
                self.scalar_cache.note_store(address, size);
                self.findings.note_atomic(address, size);
                (&mut self.statistics.global, self.global.update(address, size, change))
            }
            Location::Lds(address) => {
                require_alignment(address, size as u64)?;
                (&mut self.statistics.lds, self.lds.update(address, size, change))
            }
            Location::Private(..) | Location::AnyPrivate { .. } => return Err(Problem::AtomicInScratch.into()),
            Location::Nowhere => return Ok(0),
        };
        traffic.loaded += size as u64;
        traffic.stored += size as u64;
        // An atomic that is a race returns nothing.
        outcome.or_else(|problem| self.findings.tolerate(problem, wave, lane).map(|()| 0))
    }
}

/// `alignment` must be a power of two.
#[inline]
pub fn require_alignment(address: u64, alignment: u64) -> Result<()> {
    if address & (alignment - 1) == 0 { Ok(()) } else { Err(Problem::Misaligned { address, alignment }.into()) }
}

/// The number in up to eight bytes.
#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    let mut whole = [0; 8];
    whole[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(whole)
}
