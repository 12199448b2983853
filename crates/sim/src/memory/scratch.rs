//! A wave's private memory, laid out as on hardware: the lanes take turns, four bytes each.
//!
//! Code reaches it through addresses that it derives from the scratch resource or the flat scratch base, so a mistake
//! in setting those up shows as an access outside this wave's share.

use std::ops::Range;

use super::{Location, SCRATCH_BASE, is_scratch};
use crate::bits::field;
use crate::fault::{Problem, Result};
use crate::garbage::garbage;

/// Where scratch is globally addressable, flat addresses with these six high bits lead to it.
const FLAT_APERTURE: u64 = 0b1000 << 58;
/// Below the lane, such an address has the workgroup, the wave, and the offset from a base just under a multiple of 4 GiB.
const LANE_BIT: u32 = 52;
const WORKGROUP_BIT: u32 = 38;
const WAVE_BIT: u32 = 33;
const FIRST_OFFSET: u64 = (1 << 32) - 256;

/// What `src_flat_scratch_base` holds.
pub fn flat_scratch_base(workgroup: u64, wave: usize) -> u64 {
    FLAT_APERTURE
        | field(workgroup, 0, LANE_BIT - WORKGROUP_BIT) << WORKGROUP_BIT
        | (wave as u64) << WAVE_BIT
        | FIRST_OFFSET
}

/// Where a flat address leads, if that is to the scratch of any lane. `own_base` is that of the wave that uses it.
pub fn locate_flat_scratch(address: u64, own_base: u64) -> Option<Result<Location>> {
    let workgroup = |address| field(address, WORKGROUP_BIT, LANE_BIT - WORKGROUP_BIT);
    (address >> 58 == FLAT_APERTURE >> 58).then(|| match workgroup(address) == workgroup(own_base) {
        true => Ok(Location::AnyPrivate {
            wave: field(address, WAVE_BIT, WORKGROUP_BIT - WAVE_BIT) as u8,
            lane: field(address, LANE_BIT, 5) as u8,
            offset: field(address, 0, WAVE_BIT) as i64 - FIRST_OFFSET as i64,
        }),
        false => Err(Problem::NoSemantics("an access to the scratch of another workgroup").into()),
    })
}

pub struct Scratch {
    /// From the start of the queue's scratch. Never zero, so that code which ignores it fails.
    pub wave_offset: u32,
    lanes: usize,
    bytes_per_lane: usize,
    /// Grows on demand, since a dynamic stack is large and mostly unused.
    bytes: Vec<u8>,
}

impl Scratch {
    pub fn new(wave: usize, lanes: usize, bytes_per_lane: usize) -> Self {
        const GRANULE: usize = 1024;
        let share = (lanes * bytes_per_lane).next_multiple_of(GRANULE) + GRANULE;
        Self { wave_offset: ((wave + 1) * share) as u32, lanes, bytes_per_lane, bytes: Vec::new() }
    }

    pub fn base(&self) -> u64 {
        SCRATCH_BASE + u64::from(self.wave_offset)
    }

    pub fn reset(&mut self) {
        self.bytes.clear();
    }

    /// Where `size` bytes at `offset` of a lane start, which are then there. `base` is where the code believes the
    /// wave's scratch to start; moving it by a dword for every lane moves each lane by one dword.
    #[inline]
    fn locate(&mut self, (base, offset): (u64, i64), size: usize) -> Result<usize> {
        let row = self.lanes * 4;
        let moved = base.wrapping_sub(self.base()) as i64;
        let start = offset.wrapping_add(moved >> self.lanes.trailing_zeros());
        if !is_scratch(base) || !(moved as usize).is_multiple_of(row) {
            return Err(Problem::BadScratchBase { base }.into());
        }
        if start < 0 || start as usize + size > self.bytes_per_lane {
            return Err(self.stray(start, size));
        }
        let (start, needed) = (start as usize, (start as usize + size).div_ceil(4) * row);
        if needed > self.bytes.len() {
            self.grow(needed);
        }
        Ok(start)
    }

    /// The dwords of all lanes at one place, a row after the other. `None` unless that is aligned and inside.
    pub fn rows(&mut self, place: (u64, i64), dwords: usize) -> Option<&mut [[u8; 4]]> {
        let start = self.locate(place, 4 * dwords).ok().filter(|start| start.is_multiple_of(4))?;
        Some(&mut self.bytes.as_chunks_mut().0[start / 4 * self.lanes..][..dwords * self.lanes])
    }

    /// Visits the pieces of `size` bytes of a lane, each with its place in the access.
    #[inline]
    pub fn pieces(
        &mut self,
        place: (u64, i64),
        lane: usize,
        size: usize,
        mut visit: impl FnMut(&mut [u8], Range<usize>),
    ) -> Result<()> {
        let (start, row, mut done) = (self.locate(place, size)?, self.lanes * 4, 0);
        while done < size {
            let at = start + done;
            let count = (size - done).min(4 - at % 4);
            visit(&mut self.bytes[at / 4 * row + lane * 4 + at % 4..][..count], done..done + count);
            done += count;
        }
        Ok(())
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        let fresh = self.bytes.len() / 4..size / 4;
        self.bytes.extend(fresh.flat_map(|dword| garbage(dword).to_le_bytes()));
    }

    #[cold]
    fn stray(&self, offset: i64, size: usize) -> Box<Problem> {
        Problem::Outside { memory: "scratch".into(), offset, size, limit: self.bytes_per_lane as u64 }.into()
    }
}
