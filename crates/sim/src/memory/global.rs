//! Global memory: a few regions with wide gaps between them, shared by all threads.
//!
//! The top bits of an address number its region, so a stray access still says which buffer it missed. Memory is held
//! in atomic words, which makes every aligned access of up to eight bytes indivisible, as on hardware. A bit for
//! each byte tells whether the dispatch has written it, after which a cache that stores do not reach may be stale.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU16, AtomicU64};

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

/// By where its bits start among those of a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Store = 0,
    Atomic = 8,
}

pub struct Region {
    name: String,
    base: u64,
    size: u64,
    writable: Vec<std::ops::Range<u64>>,
    words: Box<[AtomicU64]>,
    /// For each word, a bit for each of its bytes and each [`Writer`].
    written: Box<[AtomicU16]>,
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
        let (mut words, mut written, count) = (Vec::new(), Vec::new(), whole.len() + 1);
        let reserved = words.try_reserve_exact(count).and_then(|()| written.try_reserve_exact(count));
        reserved.map_err(|_| format!("there is not enough memory for {name}"))?;
        written.resize_with(count, AtomicU16::default);
        words.extend(whole.iter().chain([&last]).map(|&word| AtomicU64::new(u64::from_le_bytes(word))));
        self.regions.push(Region {
            name,
            base,
            size: bytes.len() as u64,
            writable,
            words: words.into(),
            written: written.into(),
        });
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

    /// Those of the `size` bytes at `address` that the dispatch has written.
    pub fn written_bytes(&self, address: u64, size: usize) -> impl Iterator<Item = (u64, Writer)> {
        let touched = self.locate(address, 1).ok().filter(|&(region, start)| {
            region.written[start / 8..].iter().take((start % 8 + size).div_ceil(8)).any(|bits| bits.load(Relaxed) != 0)
        });
        touched.into_iter().flat_map(move |(region, start)| {
            (start..(start + size).min(region.size as usize)).filter_map(|offset| {
                let bits = region.written[offset / 8].load(Relaxed) >> (offset % 8);
                let writer = [Writer::Store, Writer::Atomic].into_iter().find(|&it| bits >> it as u8 & 1 != 0)?;
                Some((region.base + offset as u64, writer))
            })
        })
    }

    /// The fault of reading such a byte through a cache that stores do not reach.
    #[cold]
    pub fn stale(&self, cache: &'static str, address: u64) -> Problem {
        match self.locate(address, 1) {
            Ok((region, offset)) => Problem::Stale { cache, memory: region.name.clone(), offset },
            Err(problem) => *problem,
        }
    }

    #[inline]
    pub fn store(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.write::<true>(address, bytes)
    }

    /// A scalar store passes through the scalar cache, and leaves nothing stale there.
    pub fn store_through_cache(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.write::<false>(address, bytes)
    }

    #[inline]
    fn write<const MARKS: bool>(&self, address: u64, mut bytes: &[u8]) -> Result<()> {
        let (region, mut offset) = self.locate_writable(address, bytes.len())?;
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min(8 - offset % 8));
            if MARKS {
                region.mark(Writer::Store, offset, u8::MAX >> (8 - part.len()));
            }
            match part.try_into() {
                Ok(whole) => region.words[offset / 8].store(u64::from_le_bytes(whole), Release),
                Err(_) => _ = region.update(offset, part.len(), |_| super::little_endian(part)),
            }
            (bytes, offset) = (rest, offset + part.len());
        }
        Ok(())
    }

    /// Changes an aligned value indivisibly and returns the old one. The bytes that stay as they are do not count as
    /// written, since that is how narrower atomics are made.
    pub fn update(&self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> Result<u64> {
        let (region, offset) = self.locate_writable(address, size)?;
        let old = region.update(offset, size, &change);
        let changes = (old ^ change(old)).to_le_bytes();
        region.mark(
            Writer::Atomic,
            offset,
            changes[..size].iter().rev().fold(0, |bits, &byte| bits << 1 | u8::from(byte != 0)),
        );
        Ok(old)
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

    /// Notes that the bytes from `offset` on whose bits are set have been written. They must lie in one word.
    #[inline]
    fn mark(&self, writer: Writer, offset: usize, bytes: u8) {
        let (marks, bits) = (&self.written[offset / 8], u16::from(bytes) << (offset % 8) << writer as u8);
        if marks.load(Relaxed) & bits != bits {
            marks.fetch_or(bits, Relaxed);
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
