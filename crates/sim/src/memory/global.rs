//! Global memory: a few regions with wide gaps between them, shared by all threads.
//!
//! The top bits of an address number its region, so a stray access still says which buffer it missed. Memory is held
//! in atomic words, which makes every aligned access of up to eight bytes indivisible, as on hardware.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use crate::fault::{Problem, Result};

const REGION_BITS: u32 = 36;
/// Slot 0 stays empty for null pointers, and the last slot below the hardware's 47 bits is kept for scratch.
pub const MAX_REGIONS: usize = (1 << (47 - REGION_BITS)) - 2;
pub const SCRATCH_BASE: u64 = (MAX_REGIONS as u64 + 1) << REGION_BITS | 1 << 32;
/// What the flat scratch offset of GFX7 and GFX8 counts from.
pub const HIDDEN_PRIVATE_BASE: u64 = SCRATCH_BASE - (1 << 16);
const SLOT_MIDDLE: u64 = 1 << (REGION_BITS - 1);
/// It starts in the middle of its slot.
const MAX_REGION_BYTES: u64 = SLOT_MIDDLE;
/// What the runtimes promise for a buffer.
pub const BUFFER_ALIGNMENT: u64 = 256;
pub const PAGE: u64 = 4096;

pub fn is_scratch(address: u64) -> bool {
    address >> REGION_BITS == SCRATCH_BASE >> REGION_BITS
}

/// The address of a new region, or why there is none.
type Mapped = std::result::Result<u64, String>;

pub struct Region {
    name: String,
    base: u64,
    size: u64,
    writable: Vec<std::ops::Range<u64>>,
    words: Box<[AtomicU64]>,
}

#[derive(Default)]
pub struct Global {
    regions: Vec<Region>,
}

impl Global {
    /// Where the next region will start. It lies one step of `alignment` below a multiple of 4 GiB, so that address
    /// arithmetic which drops a carry goes wrong.
    pub fn next_address(&self, alignment: u64) -> u64 {
        ((self.regions.len() as u64 + 1) << REGION_BITS) + SLOT_MIDDLE - alignment
    }

    /// Maps `bytes`, of which the ranges in `writable` may be stored to, and returns their address.
    pub fn map(&mut self, name: String, bytes: &[u8], alignment: u64, writable: Vec<std::ops::Range<u64>>) -> Mapped {
        if bytes.len() as u64 > MAX_REGION_BYTES {
            return Err(format!("{name} is larger than {} GiB", MAX_REGION_BYTES >> 30));
        }
        let base = self.next_address(alignment);
        let (whole, rest) = bytes.as_chunks();
        let mut last = [0; 8];
        last[..rest.len()].copy_from_slice(rest);
        let mut words = Vec::new();
        words.try_reserve_exact(whole.len() + 1).map_err(|_| format!("there is not enough memory for {name}"))?;
        words.extend(whole.iter().chain([&last]).map(|&word| AtomicU64::new(u64::from_le_bytes(word))));
        self.regions.push(Region { name, base, size: bytes.len() as u64, writable, words: words.into() });
        Ok(base)
    }

    pub fn map_writable(&mut self, name: String, bytes: &[u8]) -> Mapped {
        self.map(name, bytes, BUFFER_ALIGNMENT, std::iter::once(0..bytes.len() as u64).collect())
    }

    /// Copies out the region that `map` put at `address`.
    pub fn copy_out(&self, address: u64, bytes: &mut [u8]) {
        let words = self.region(address).into_iter().flat_map(|region| &region.words);
        for (chunk, word) in bytes.chunks_mut(8).zip(words) {
            chunk.copy_from_slice(&word.load(Acquire).to_le_bytes()[..chunk.len()]);
        }
    }

    fn region(&self, address: u64) -> Option<&Region> {
        self.regions.get(((address >> REGION_BITS) as usize).wrapping_sub(1))
    }

    /// Finds the first `size` bytes at `address`.
    #[inline]
    fn locate(&self, address: u64, size: usize) -> Result<(&Region, usize)> {
        match self.region(address) {
            Some(region) if address >= region.base && address - region.base + size as u64 <= region.size => {
                Ok((region, (address - region.base) as usize))
            }
            _ => Err(self.stray(address, size).into()),
        }
    }

    #[cold]
    fn stray(&self, address: u64, size: usize) -> Problem {
        let Some(region) = self.region(address) else { return Problem::Unmapped { address } };
        let offset = address.wrapping_sub(region.base) as i64;
        Problem::Outside { memory: region.name.clone(), offset, size, limit: region.size }
    }

    fn locate_writable(&self, address: u64, size: usize) -> Result<(&Region, usize)> {
        let (region, offset) = self.locate(address, size)?;
        if !region.writable.iter().any(|range| range.contains(&(offset as u64))) {
            return Err(Problem::ReadOnly { memory: region.name.clone(), offset }.into());
        }
        Ok((region, offset))
    }

    #[inline(always)]
    pub fn load(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let (region, offset) = self.locate(address, bytes.len())?;
        region.read(offset, bytes);
        Ok(())
    }

    /// Like `load`, but an aligned access may run past the end of its buffer. Compilers widen a uniform load that far,
    /// since it cannot reach another page.
    pub fn load_widened(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let aligned = address.is_multiple_of(bytes.len().next_power_of_two() as u64);
        let (region, offset) = self.locate(address, if aligned { 1 } else { bytes.len() })?;
        let present = bytes.len().min(region.size as usize - offset);
        region.read(offset, &mut bytes[..present]);
        bytes[present..].fill(crate::garbage::garbage(offset) as u8);
        Ok(())
    }

    #[inline]
    pub fn store(&self, address: u64, mut bytes: &[u8]) -> Result<()> {
        let (region, mut offset) = self.locate_writable(address, bytes.len())?;
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min(8 - offset % 8));
            match part.try_into() {
                Ok(whole) => region.words[offset / 8].store(u64::from_le_bytes(whole), Release),
                Err(_) => _ = region.update(offset, part.len(), |_| super::little_endian(part)),
            }
            (bytes, offset) = (rest, offset + part.len());
        }
        Ok(())
    }

    /// Changes an aligned value indivisibly and returns the old one.
    pub fn update(&self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Result<u64> {
        let (region, offset) = self.locate_writable(address, size)?;
        Ok(region.update(offset, size, change))
    }
}

impl Region {
    #[inline(always)]
    fn read(&self, offset: usize, bytes: &mut [u8]) {
        for (index, chunk) in bytes.chunks_mut(8).enumerate() {
            let (word, skip) = (offset / 8 + index, offset % 8);
            let mut value = self.words[word].load(Acquire) >> (skip * 8);
            if skip + chunk.len() > 8 {
                value |= self.words[word + 1].load(Acquire) << (64 - skip * 8);
            }
            chunk.copy_from_slice(&value.to_le_bytes()[..chunk.len()]);
        }
    }

    /// The `size` bytes must lie in one word.
    fn update(&self, offset: usize, size: usize, change: impl Fn(u64) -> u64) -> u64 {
        let (shift, mask) = (offset % 8 * 8, crate::bits::ones(size as u32 * 8));
        let replace = |word: u64| Some(word & !(mask << shift) | (change(word >> shift & mask) & mask) << shift);
        let (Ok(old) | Err(old)) = self.words[offset / 8].fetch_update(AcqRel, Acquire, replace);
        old >> shift & mask
    }
}
