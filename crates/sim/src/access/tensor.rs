//! The tensor data mover, which copies a tile of up to five dimensions between global memory and LDS.
//!
//! A tile is a list of rows. In LDS they follow one another. In global memory each has an address of its own, and may lie outside
//! the tensor, wholly or from some element on. What lies outside is loaded as zero, and is not stored.

use std::ops::Range;

use wavelift_isa::op;

use super::asynchronous::check_multicast;
use super::resource::Descriptor;
use crate::action::{Action, Parsed, action};
use crate::fault::{Problem, Result};
use crate::memory::{Copying, Engine, Location, Memory};
use crate::wave::Wave;

const RANK: usize = 5;
/// Far more bytes than any LDS has. A descriptor that moves so many is garbage, and could take hours.
const MOST_BYTES: u64 = 1 << 24;

/// Sizes, strides and steps count elements, and the innermost dimension comes first.
struct Tile {
    global: u64,
    lds: u64,
    element_bytes: u64,
    /// How much of the tensor lies from the tile's first element on.
    bounds: [u64; RANK],
    extents: [u64; RANK],
    strides: [u64; RANK],
    /// The rows of a gather or a scatter.
    indices: Option<Vec<u64>>,
    /// How often the tile is moved, and how far apart in global memory and in LDS.
    repeats: u64,
    steps: [u64; 2],
    /// After so many bytes of a load, so many of LDS are left out.
    padding: Option<(u64, u64)>,
}

struct Row {
    /// In elements from the start.
    global: u64,
    lds: u64,
    /// How many of its elements lie in the tensor.
    inside: u64,
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let is_load = match parsed.inst.op {
        op::TENSOR_LOAD_TO_LDS => true,
        op::TENSOR_STORE_FROM_LDS => false,
        _ => return None,
    };
    let sources = [0, 1, 2, 3].map(|slot| parsed.inst.src[slot].range().filter(|range| range.dwords > 2));
    action(move |wave, memory| {
        let groups = sources
            .map(|range| range.map_or(Descriptor::ZERO, |range| Descriptor::read(wave, range.first, range.dwords)));
        let (mut copying, [first, second, ..]) = (Copying::default(), &groups);
        // A descriptor that counts no tensor does nothing, but is waited for like any other.
        if first.field(0, 2) != 0 {
            let mask = if is_load { second.field(0, 16) } else { 0 };
            if mask != 0 && wave.cluster_rank.is_none() {
                return Err(
                    Problem::BrokenRule("the descriptor has a multicast mask, and the launch has no clusters").into()
                );
            }
            check_multicast(wave, mask)?;
            Tile::new(&groups, is_load)?.copy(wave, memory, &mut copying, is_load)?;
            if second.field(18, 1) != 0 {
                copying.arrive_at(memory, 8 * second.field(32, 16))?;
            }
        }
        memory.begin_copy(wave.index, Engine::Tensors, copying)
    })
}

impl Tile {
    fn new([first, second, third, fourth]: &[Descriptor; 4], is_load: bool) -> Result<Self> {
        let mut tile = Self {
            global: first.field(64, 57),
            lds: first.field(32, 32),
            element_bytes: 1 << second.field(16, 2),
            bounds: [
                second.field(48, 32),
                second.field(80, 32),
                third.field(0, 32),
                third.field(32, 32),
                fourth.field(48, 32),
            ],
            extents: [
                second.field(112, 16),
                second.field(128, 16),
                second.field(144, 16),
                third.field(112, 16),
                fourth.field(80, 16),
            ],
            strides: [1, second.field(160, 48), second.field(208, 48), third.field(64, 48), fourth.field(0, 48)],
            indices: None,
            repeats: 1,
            steps: [0; 2],
            padding: (is_load && second.field(20, 1) != 0)
                .then(|| (8 << second.field(22, 3), 4 * (second.field(25, 7) + 1))),
        };
        if first.field(31, 1) != 0 {
            let bits = 16 << first.field(30, 1);
            let all = [third, fourth]
                .into_iter()
                .flat_map(|group| (0..128 / bits).map(move |place| group.field(place * bits, bits)));
            let indices: Vec<_> = all.take(tile.extents[1] as usize).collect();
            if indices.len() as u64 != tile.extents[1] {
                return Err(Problem::BrokenRule("the descriptor counts more rows than it has indices for").into());
            }
            tile.indices = Some(indices);
            tile.extents[2..].fill(0);
        } else if second.field(19, 1) != 0 {
            // These take the place of the fourth dimension.
            (tile.repeats, tile.steps) = (tile.extents[3] + 1, [tile.strides[3], tile.bounds[3]]);
            tile.extents[3..].fill(0);
        }
        // An outer dimension with no extent is not in use.
        for axis in (1 + usize::from(tile.indices.is_some())..RANK).rev() {
            if tile.extents[axis] != 0 {
                break;
            }
            (tile.extents[axis], tile.bounds[axis], tile.strides[axis]) = (1, 1, 0);
        }
        let bytes = tile
            .extents
            .iter()
            .fold(tile.element_bytes * tile.repeats, |product, &extent| product.saturating_mul(extent));
        if bytes > MOST_BYTES {
            return Err(Problem::BrokenRule("the descriptor's tile is far larger than LDS").into());
        }
        Ok(tile)
    }

    /// Where a repeat starts in the tensor. The descriptor has only its distance, which the strides take apart.
    fn origin(&self, mut distance: u64) -> [u64; RANK] {
        let mut origin = [0; RANK];
        for axis in (0..RANK).rev().filter(|&axis| self.strides[axis] != 0) {
            (origin[axis], distance) = (distance / self.strides[axis], distance % self.strides[axis]);
        }
        origin
    }

    fn row(&self, repeat: u64, number: u64) -> Row {
        let mut global = repeat * self.steps[0];
        let (origin, mut rest) = (self.origin(global), number);
        let mut inside = self.bounds[0].saturating_sub(origin[0]).min(self.extents[0]);
        for (axis, start) in origin.into_iter().enumerate().skip(1) {
            let place = match &self.indices {
                Some(indices) if axis == 1 => indices[number as usize],
                _ => rest % self.extents[axis],
            };
            rest /= self.extents[axis];
            global = global.wrapping_add(place.wrapping_mul(self.strides[axis]));
            if start.saturating_add(place) >= self.bounds[axis] {
                inside = 0;
            }
        }
        Row { global, lds: repeat * self.steps[1] + number * self.extents[0], inside }
    }

    /// Cuts some bytes of the tile at the padding. Gives the pieces in LDS, each with its distance from the first.
    fn in_lds(&self, bytes: Range<u64>) -> impl Iterator<Item = (u64, Range<usize>)> {
        let ((interval, gap), mut next) = (self.padding.unwrap_or((u64::MAX, 0)), bytes.start);
        std::iter::from_fn(move || {
            let (skipped, length) = (next - bytes.start, (bytes.end - next).min(interval - next % interval));
            let start = (self.lds + next + next / interval * gap) as usize;
            next += length;
            (length != 0).then_some((skipped, start..start + length as usize))
        })
    }

    fn copy(&self, wave: &mut Wave, memory: &mut Memory, copying: &mut Copying, is_load: bool) -> Result<()> {
        if self.extents.contains(&0) {
            return Ok(());
        }
        let (rows, size) = (self.extents[1..].iter().product(), self.element_bytes);
        for row in (0..self.repeats).flat_map(|repeat| (0..rows).map(move |number| self.row(repeat, number))) {
            let [start, edge, end] = [0, row.inside, self.extents[0]].map(|element| (row.lds + element) * size);
            let address = self.global.wrapping_add(row.global.wrapping_mul(size));
            let inside = self
                .in_lds(start..edge)
                .map(|(skipped, bytes)| (Location::Global(address.wrapping_add(skipped)), bytes));
            let outside =
                self.in_lds(edge..if is_load { end } else { edge }).map(|(_, bytes)| (Location::Nowhere, bytes));
            for (global, bytes) in inside.chain(outside) {
                memory.follow_tensors(wave.index, &bytes, is_load)?;
                match is_load {
                    true => copying.fill(wave, memory, 0, global, bytes)?,
                    false => copying.drain(wave, memory, 0, bytes, global)?,
                }
            }
        }
        Ok(())
    }
}
