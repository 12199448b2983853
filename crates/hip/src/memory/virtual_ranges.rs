//! Virtual memory management: a program reserves addresses, and maps memory into them piece by piece.
//!
//! The host's own page tables do the work, with a file in memory for each piece. The simulator sees each run of adjacent pieces
//! as one range, since an access may cross from one to the next.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::Mutex;

use wavelift::{Access, Mapping};

use super::total_bytes;
use crate::device::SIMULATOR;
use crate::error::{Code, Error, Result};
use crate::ffi::{Address, In, Out};
use crate::handle::{Handle, Table, lock};
use crate::loader::memory_file;

/// A multiple of any host's page.
const GRANULARITY: u64 = 1 << 16;
const READ_WRITE: c_uint = 3;

struct Reservation {
    bytes: u64,
    /// What was taken from the host, with room for alignment.
    whole: (Address, u64),
    /// The end of each mapped piece, by its start.
    pieces: BTreeMap<Address, Address>,
    runs: Vec<Mapping>,
}

/// `hipMemAccessDesc`.
#[derive(Clone, Copy)]
#[repr(C)]
struct AccessDescription {
    location: [c_int; 2],
    flags: c_uint,
}

static RESERVATIONS: Mutex<BTreeMap<Address, Reservation>> = Mutex::new(BTreeMap::new());
static MEMORIES: Table<(File, u64)> = Table::new(Code::InvalidValue);

impl Reservation {
    fn show_to_kernels(&mut self) -> Result {
        let pieces: Vec<_> = self.pieces.iter().collect();
        let runs = pieces.chunk_by(|piece, next| piece.1 == next.0).map(|run| {
            let (start, end) = (*run[0].0, *run[run.len() - 1].1);
            // SAFETY: The pieces stay mapped until this is done again.
            unsafe { SIMULATOR.map("mapped virtual memory", start as _, (end - start) as _, Access::ReadWrite) }
        });
        self.runs = runs.collect::<wavelift::Result<_>>().map_err(Code::InvalidValue.citing())?;
        Ok(())
    }
}

fn whole_granules(bytes: u64) -> Result {
    Code::InvalidValue.unless(bytes != 0 && bytes.is_multiple_of(GRANULARITY))
}

/// Visits the reservation that holds all of a range.
fn within(start: Address, bytes: u64, visit: impl FnOnce(&mut Reservation) -> Result) -> Result {
    whole_granules(start).and(whole_granules(bytes))?;
    let mut all = lock(&RESERVATIONS);
    let (base, reservation) = all.range_mut(..=start).next_back().ok_or(Code::InvalidValue)?;
    Code::InvalidValue.unless(start.saturating_add(bytes) <= base + reservation.bytes)?;
    visit(reservation)
}

/// Maps a file from an offset, or else pages that nothing may touch. A `start` of zero leaves the place to the host.
///
/// # Safety
///
/// Any other `start` lies in a reservation, with all that follows it.
unsafe fn map_pages(start: Address, bytes: u64, file: Option<(&File, u64)>) -> Result<Address> {
    let (protection, sharing, descriptor, offset) = match file {
        Some((file, offset)) => (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED, file.as_raw_fd(), offset),
        None => (libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1, 0),
    };
    let flags = sharing | if start == 0 { 0 } else { libc::MAP_FIXED };
    // SAFETY: It replaces only pages of a reservation.
    let mapped = unsafe { libc::mmap(start as _, bytes as _, protection, flags, descriptor, offset as _) };
    Code::OutOfMemory.unless(mapped != libc::MAP_FAILED).map(|()| mapped as Address)
}

entry_points!(
    fn hipMemGetAllocationGranularity(granularity: Out<u64>, _properties: Address, _option: c_uint) {
        granularity.set(GRANULARITY)
    }

    fn hipMemAddressReserve(pointer: Out<Address>, bytes: u64, alignment: u64, _wish: Address, _flags: u64) {
        whole_granules(bytes)?;
        Code::InvalidValue.unless(alignment == 0 || alignment.is_power_of_two())?;
        let alignment = alignment.max(GRANULARITY);
        pointer.set_with(|| {
            let padded = bytes.saturating_add(alignment);
            // SAFETY: The host chooses the place.
            let whole = (unsafe { map_pages(0, padded, None) }?, padded);
            let start = whole.0.next_multiple_of(alignment);
            lock(&RESERVATIONS).insert(start, Reservation { bytes, whole, pieces: BTreeMap::new(), runs: Vec::new() });
            Ok(start)
        })
    }

    fn hipMemAddressFree(start: Address, bytes: u64) {
        let mut all = lock(&RESERVATIONS);
        let whole = all.get(&start).filter(|it| it.bytes == bytes).ok_or(Code::InvalidValue)?.whole;
        all.remove(&start);
        // SAFETY: These are the reservation's pages, and kernels no longer see them.
        unsafe { libc::munmap(whole.0 as _, whole.1 as _) };
        Ok(())
    }

    fn hipMemCreate(memory: Out<Handle>, bytes: u64, _properties: Address, _flags: u64) {
        whole_granules(bytes)?;
        Code::OutOfMemory.unless(bytes <= total_bytes())?;
        let file = memory_file(c"hipMemCreate").and_then(|file| file.set_len(bytes).map(|()| file));
        memory.set_with(|| Ok(MEMORIES.add((file.map_err(|cause| Code::OutOfMemory.because(cause))?, bytes))))
    }

    fn hipMemRelease(memory: Handle) {
        MEMORIES.remove(memory).map(drop)
    }

    fn hipMemMap(start: Address, bytes: u64, offset: u64, memory: Handle, _flags: u64) {
        within(start, bytes, |reservation| {
            let before_end = reservation.pieces.range(..start + bytes).next_back();
            Code::InvalidValue.unless(before_end.is_none_or(|(_, &end)| end <= start))?;
            MEMORIES.with(memory, |(file, size)| {
                Code::InvalidValue
                    .unless(offset.is_multiple_of(GRANULARITY) && offset.saturating_add(bytes) <= *size)?;
                // SAFETY: The range lies within the reservation.
                unsafe { map_pages(start, bytes, Some((file, offset))) }
            })??;
            reservation.pieces.insert(start, start + bytes);
            reservation.show_to_kernels()
        })
    }

    fn hipMemUnmap(start: Address, bytes: u64) {
        within(start, bytes, |reservation| {
            let last = reservation.pieces.range(start..start + bytes).next_back();
            let is_whole = reservation.pieces.contains_key(&start) && last.is_some_and(|it| *it.1 == start + bytes);
            Code::InvalidValue.unless(is_whole)?;
            reservation.pieces.retain(|piece, _| !(start..start + bytes).contains(piece));
            reservation.show_to_kernels()?;
            // SAFETY: The range lies within the reservation.
            unsafe { map_pages(start, bytes, None) }.map(drop)
        })
    }

    fn hipMemSetAccess(start: Address, bytes: u64, descriptions: In<AccessDescription>, count: usize) {
        if descriptions.slice(count)?.iter().any(|description| description.flags != READ_WRITE) {
            return Err(Error::Unsupported("for less than reading and writing"));
        }
        within(start, bytes, |_| Ok(()))
    }
);
