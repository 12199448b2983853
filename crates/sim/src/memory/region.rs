//! A stretch of global memory, and the only code that touches its bytes.
//!
//! Kernels on several threads and the host itself share these bytes, so they are reached through raw pointers. A kernel's
//! accesses are atomic, which makes every aligned one of up to eight bytes indivisible, as on hardware.
#![expect(unsafe_code, reason = "the host's own memory is shared with kernels at its own address")]

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use memmap2::{MmapOptions, MmapRaw};
use wavelift_object::Image;

use super::PAGE;

/// The least and the most that stays empty on either side of an allocation. Between them, it is the allocation's size.
const GUARD_BYTES: Range<u64> = 1 << 20..1 << 30;
const HUGE_PAGE: u64 = 2 << 20;
const MAX_BYTES: u64 = 1 << 40;
/// Less than this comes from the heap, which is quicker than asking the system.
const FEWEST_PAGED_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Allocated,
    Mapped,
    Module,
    /// A launch's copy of a buffer.
    Buffer,
    /// What a launch gives its kernel besides the buffers. Nothing looks for races in it.
    Runtime,
}

enum Storage {
    Words { _owned: Box<[AtomicU64]> },
    Pages(MmapRaw),
    Foreign,
}

pub struct Region {
    pub name: String,
    pub kind: Kind,
    pub base: u64,
    pub size: u64,
    /// The addresses that kernels may store to.
    writable: Vec<Range<u64>>,
    /// A module's, for the names of its variables.
    image: Option<Arc<Image>>,
    /// Where the host has the first byte. It equals `base` modulo 8.
    host: usize,
    storage: Storage,
}

/// The region, or why there is none.
type Made = Result<Region, String>;

fn no_memory(name: &str, size: u64) -> String {
    format!("there is not enough memory for {name} ({})", crate::fault::bytes(size))
}

/// Zeroed pages, which cost nothing until they are touched.
fn pages(size: u64) -> Option<MmapRaw> {
    MmapOptions::new().len(size.try_into().ok()?).no_reserve_swap().map_anon().ok().map(MmapRaw::from)
}

impl Region {
    fn new(name: String, kind: Kind, (base, size): (u64, u64), host: usize, storage: Storage) -> Self {
        Self {
            name,
            kind,
            base,
            size,
            writable: std::iter::once(base..base + size).collect(),
            image: None,
            host,
            storage,
        }
    }

    /// Zeroed memory at its own host address. The device's `malloc` counts on large ones being aligned to 2 MiB.
    pub fn allocated(name: String, size: u64) -> Made {
        let (guard, alignment) = (guard(size), if size < HUGE_PAGE { PAGE } else { HUGE_PAGE });
        let pages = (size <= MAX_BYTES).then(|| pages(size + 2 * guard + alignment)).flatten();
        let pages = pages.ok_or_else(|| no_memory(&name, size))?;
        #[cfg(target_os = "linux")]
        if size < HUGE_PAGE {
            // A huge page would make the guards cost memory. A system without them refuses the advice.
            pages.advise(memmap2::Advice::NoHugePage).ok();
        }
        let base = (pages.as_mut_ptr().expose_provenance() as u64 + guard).next_multiple_of(alignment);
        Ok(Self::new(name, Kind::Allocated, (base, size), base as usize, Storage::Pages(pages)))
    }

    /// Zeroed memory that kernels see at `base`, a multiple of 8, and the host does not.
    pub fn placed(name: String, kind: Kind, base: u64, size: u64) -> Made {
        let (host, storage) = if size < FEWEST_PAGED_BYTES {
            let words: Box<[_]> = (0..size.div_ceil(8)).map(|_| AtomicU64::new(0)).collect();
            (words.as_ptr().expose_provenance(), Storage::Words { _owned: words })
        } else {
            let pages = pages(size.next_multiple_of(8)).ok_or_else(|| no_memory(&name, size))?;
            (pages.as_mut_ptr().expose_provenance(), Storage::Pages(pages))
        };
        Ok(Self::new(name, kind, (base, size), host, storage))
    }

    pub fn of_module(name: String, image: &Arc<Image>) -> Made {
        let region = Self::placed(name, Kind::Module, image.base, image.bytes.len() as u64)?;
        let pages = image.bytes.chunks(PAGE as usize).zip((image.base..).step_by(PAGE as usize));
        pages.filter(|(page, _)| *page != [0; PAGE as usize]).for_each(|(page, address)| region.copy_in(address, page));
        let writable = image.regions.iter().filter(|part| part.writable).map(|part| part.addresses.clone()).collect();
        Ok(Self { writable, image: Some(image.clone()), ..region })
    }

    /// # Safety
    ///
    /// The bytes stay valid for as long as anything reads or writes through the region, and are writable unless it is
    /// made [`read_only`](Self::read_only).
    pub unsafe fn foreign(name: String, start: *const u8, size: usize) -> Self {
        let host = start.expose_provenance();
        Self::new(name, Kind::Mapped, (host as u64, size as u64), host, Storage::Foreign)
    }

    pub fn read_only(self) -> Self {
        Self { writable: Vec::new(), ..self }
    }

    pub fn end(&self) -> u64 {
        self.base + self.size
    }

    #[inline]
    pub fn contains(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.base);
        offset <= self.size && size <= self.size - offset
    }

    /// The bytes must be among those that it [`contains`](Self::contains).
    #[inline]
    pub fn is_writable(&self, address: u64, size: u64) -> bool {
        self.writable.iter().any(|range| range.start <= address && address + size <= range.end)
    }

    /// How far an address lies outside.
    pub fn distance(&self, address: u64) -> u64 {
        self.base.saturating_sub(address).max(address.saturating_sub(self.end()))
    }

    /// Whether an address is so close that it was surely meant to be inside.
    pub fn is_near(&self, address: u64) -> bool {
        self.distance(address) <= guard(self.size) && address >= PAGE
    }

    /// Such as "byte 3 of `counter`".
    pub fn describe(&self, address: u64) -> String {
        let mut variables = self.image.iter().flat_map(|image| &image.variables);
        match variables.find(|variable| variable.addresses.contains(&address)) {
            Some(variable) => format!("byte {} of `{}`", address - variable.addresses.start, variable.name),
            None => format!("byte {} of {}", address - self.base, self.name),
        }
    }

    /// Gives an allocation's memory back to the system, but keeps others from getting its addresses.
    pub fn release(&self) {
        #[cfg(unix)]
        if let Storage::Pages(pages) = &self.storage {
            // SAFETY: no reference to these bytes outlasts one access, and they stay mapped.
            unsafe { pages.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) }.ok();
        }
    }

    /// Every access below is sound because of this check. The first and the last dword count as a whole: they lie in
    /// one page with the rest, and storage of our own is padded.
    #[inline(always)]
    fn pointer(&self, address: u64, size: usize) -> *mut u8 {
        assert!(address >= self.base & !3 && address + size as u64 <= self.end().next_multiple_of(4));
        std::ptr::with_exposed_provenance_mut(self.host.wrapping_add(address.wrapping_sub(self.base) as usize))
    }

    #[inline(always)]
    fn pointer_to_write(&self, address: u64, size: usize) -> *mut u8 {
        assert!(self.kind != Kind::Mapped || !self.writable.is_empty());
        self.pointer(address, size)
    }
}

fn guard(size: u64) -> u64 {
    size.clamp(GUARD_BYTES.start, GUARD_BYTES.end)
}

/// Expands `$with!(atomic, integer)` for the widest unit that both the address and the size are multiples of.
macro_rules! in_widest_units {
    ($address:expr, $size:expr, $with:ident) => {
        match ($address | $size as u64).trailing_zeros() {
            0 => $with!(AtomicU8, u8),
            1 => $with!(AtomicU16, u16),
            2 => $with!(AtomicU32, u32),
            _ => $with!(AtomicU64, u64),
        }
    };
}

/// A kernel's accesses. SAFETY: `pointer` checks the range, and each unit is aligned.
impl Region {
    #[inline]
    pub fn load(&self, address: u64, bytes: &mut [u8]) {
        let start = self.pointer(address, bytes.len());
        macro_rules! load {
            ($atomic:ty, $integer:ty) => {
                for (index, unit) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
                    *unit = unsafe { &*start.cast::<$atomic>().add(index) }.load(Acquire).to_ne_bytes();
                }
            };
        }
        in_widest_units!(address, bytes.len(), load)
    }

    #[inline]
    pub fn store(&self, address: u64, bytes: &[u8]) {
        let start = self.pointer_to_write(address, bytes.len());
        macro_rules! store {
            ($atomic:ty, $integer:ty) => {
                for (index, unit) in bytes.as_chunks().0.iter().enumerate() {
                    unsafe { &*start.cast::<$atomic>().add(index) }.store(<$integer>::from_ne_bytes(*unit), Release);
                }
            };
        }
        in_widest_units!(address, bytes.len(), store)
    }

    /// Changes an aligned value of four or eight bytes indivisibly, and returns the old one.
    pub fn update(&self, address: u64, size: usize, change: impl Fn(u64) -> u64) -> u64 {
        assert!(matches!(size, 4 | 8) && address.is_multiple_of(size as u64));
        let start = self.pointer_to_write(address, size);
        macro_rules! update {
            ($atomic:ty, $integer:ty) => {{
                let change = |old| Some((change(u64::from(<$integer>::from_le(old))) as $integer).to_le());
                let (Ok(old) | Err(old)) = unsafe { &*start.cast::<$atomic>() }.fetch_update(AcqRel, Acquire, change);
                u64::from(<$integer>::from_le(old))
            }};
        }
        if size == 4 { update!(AtomicU32, u32) } else { update!(AtomicU64, u64) }
    }
}

/// The host's accesses. SAFETY: `pointer` checks the range, and `copy` allows any overlap.
impl Region {
    pub fn copy_in(&self, address: u64, bytes: &[u8]) {
        unsafe { std::ptr::copy(bytes.as_ptr(), self.pointer_to_write(address, bytes.len()), bytes.len()) }
    }

    pub fn copy_out(&self, address: u64, bytes: &mut [u8]) {
        unsafe { std::ptr::copy(self.pointer(address, bytes.len()), bytes.as_mut_ptr(), bytes.len()) }
    }

    pub fn copy_from(&self, address: u64, source: &Region, from: u64, size: usize) {
        unsafe { std::ptr::copy(source.pointer(from, size), self.pointer_to_write(address, size), size) }
    }
}
