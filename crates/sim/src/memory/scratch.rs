//! A wave's private memory, laid out as on hardware: the lanes take turns, four bytes each.
//!
//! Code reaches it through addresses that it derives from the scratch resource or the flat scratch base, so a mistake
//! in setting those up shows as an access outside this wave's share.

use super::global::SCRATCH_BASE;
use crate::fault::{Problem, Result};
use crate::garbage::garbage;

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

    pub fn reset(&mut self) {
        self.bytes.clear();
    }

    /// The address of byte `offset` of `lane`, for a wave whose scratch starts at `base`.
    pub fn swizzle(&self, base: u64, lane: usize, offset: u64) -> u64 {
        base.wrapping_add((offset & !3).wrapping_mul(self.lanes as u64)).wrapping_add(lane as u64 * 4 + offset % 4)
    }

    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8]> {
        let start = address.wrapping_sub(SCRATCH_BASE + u64::from(self.wave_offset)) as i64;
        let offset = start.div_euclid(self.lanes as i64 * 4) * 4 + start.rem_euclid(4);
        if start < 0 || offset as usize + size > self.bytes_per_lane {
            return Err(self.stray(offset, size));
        }
        let range = start as usize..start as usize + size;
        if range.end > self.bytes.len() {
            let fresh = self.bytes.len()..range.end.next_multiple_of(self.lanes * 4);
            self.bytes.extend(fresh.map(|index| (garbage(index) >> 16) as u8));
        }
        Ok(&mut self.bytes[range])
    }

    #[cold]
    pub fn stray(&self, offset: i64, size: usize) -> Box<Problem> {
        Problem::Outside { memory: "scratch".into(), offset, size, limit: self.bytes_per_lane as u64 }.into()
    }
}
