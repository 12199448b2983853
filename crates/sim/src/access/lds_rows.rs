//! Loads and stores in LDS, half a wave at a time. At the first sign of a fault, the rest is left to be done lane by lane.

use pulp::bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};
use wavelift_isa::Reg;

use super::transfer::{Kind, Transfer, collect, deliver};
use crate::memory::Memory;
use crate::simd::{active_halves, each_lane, select_lanes, vectorized};
use crate::wave::{HALF, Half, RESULT_ROWS, Wave};

/// Takes the register of the addresses and their offset, and returns the lanes that are left to do.
pub type InRows = fn(&Kind, &mut Wave, &mut Memory, Reg, u32) -> u64;

pub fn of(transfer: &Transfer) -> Option<InRows> {
    Some(match (transfer.kind, transfer.size) {
        (Kind::Load { .. }, 1) => load::<1>,
        (Kind::Load { .. }, 2) => load::<2>,
        (Kind::Load { .. }, 4) => load_dwords::<1>,
        (Kind::Load { .. }, 8) => load_dwords::<2>,
        (Kind::Load { .. }, 12) => load::<12>,
        (Kind::Load { .. }, 16) => load_dwords::<4>,
        (Kind::Store { .. }, 1) => store::<1>,
        (Kind::Store { .. }, 2) => store::<2>,
        (Kind::Store { .. }, 4) => store::<4>,
        (Kind::Store { .. }, 8) => store::<8>,
        (Kind::Store { .. }, 12) => store::<12>,
        (Kind::Store { .. }, 16) => store::<16>,
        _ => return None,
    })
}

/// An idle lane gets the address of an active one, which changes no verdict.
#[inline(always)]
fn addresses(wave: &mut Wave, (bases, offset): (Reg, u32), (half, lanes): (usize, u32)) -> Half {
    #[inline(never)]
    fn fill_idle_lanes(wave: &mut Wave, bases: Reg, half: usize, lanes: u32) -> Reg {
        let bases = wave.half(bases, half);
        *wave.half_mut(RESULT_ROWS, half) = select_lanes(lanes, bases, &[bases[lanes.trailing_zeros() as usize]; HALF]);
        RESULT_ROWS
    }
    let bases = if lanes == u32::MAX { bases } else { fill_idle_lanes(wave, bases, half, lanes) };
    let bases = wave.half(bases, half);
    // Seen through, the sums are taken apart again lane by lane for the checks that follow.
    std::hint::black_box(each_lane!(|lane| bases[lane].wrapping_add(offset)))
}

/// The active lanes from this half on.
fn rest(wave: &Wave, half: usize) -> u64 {
    wave.exec() >> (half * HALF) << (half * HALF)
}

fn store<const SIZE: usize>(kind: &Kind, wave: &mut Wave, memory: &mut Memory, bases: Reg, offset: u32) -> u64 {
    let Kind::Store { from, shift } = *kind else { return wave.exec() };
    vectorized!({
        for (half, lanes) in active_halves(wave.exec()) {
            let mut values = [[0; SIZE]; HALF];
            collect(wave, half, (from, shift), &mut values);
            let left = memory.lds.store_lanes(&addresses(wave, (bases, offset), (half, lanes)), lanes, &values);
            memory.statistics.lds.stored += u64::from((lanes & !left).count_ones()) * SIZE as u64;
            if left != 0 {
                return rest(wave, half) & !(u64::from(lanes & !left) << (half * HALF));
            }
        }
        0
    })
}

/// Gives the addresses to `read` once their loads are admitted.
#[inline(always)]
fn admitted(
    (wave, memory): (&mut Wave, &mut Memory),
    (bases, offset, size): (Reg, u32, usize),
    read: impl Fn(&mut Wave, &[u8], (usize, u32), &Half),
) -> u64 {
    for (half, lanes) in active_halves(wave.exec()) {
        let addresses = addresses(wave, (bases, offset), (half, lanes));
        if !memory.lds.admit_loads(&addresses, size) {
            return rest(wave, half);
        }
        memory.statistics.lds.loaded += u64::from(lanes.count_ones()) * size as u64;
        read(wave, memory.lds.bytes(), (half, lanes), &addresses);
    }
    0
}

fn load<const SIZE: usize>(kind: &Kind, wave: &mut Wave, memory: &mut Memory, bases: Reg, offset: u32) -> u64 {
    let Kind::Load { to, number, placement } = *kind else { return wave.exec() };
    vectorized!(admitted(
        (wave, memory),
        (bases, offset, SIZE),
        #[inline(always)]
        |wave, bytes, lanes, addresses| {
            let mut values = [[0; SIZE]; HALF];
            for (value, &address) in values.iter_mut().zip(addresses) {
                value.copy_from_slice(&bytes[address as usize..address as usize + SIZE]);
            }
            deliver(wave, lanes, &values, (to, number, placement));
        }
    ))
}

fn load_dwords<const DWORDS: usize>(kind: &Kind, wave: &mut Wave, memory: &mut Memory, bases: Reg, offset: u32) -> u64 {
    let Kind::Load { to, .. } = *kind else { return wave.exec() };
    Arch::new().dispatch(LoadDwords::<DWORDS> { wave, memory, bases, offset, to })
}

/// The loads of matrix kernels. They transpose with the host's shuffles, which the optimiser does not find by itself.
struct LoadDwords<'a, 'b, const DWORDS: usize> {
    wave: &'a mut Wave,
    memory: &'a mut Memory<'b>,
    bases: Reg,
    offset: u32,
    to: Reg,
}

impl<const DWORDS: usize> WithSimd for LoadDwords<'_, '_, DWORDS> {
    type Output = u64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> u64 {
        let Self { wave, memory, bases, offset, to } = self;
        admitted(
            (wave, memory),
            (bases, offset, 4 * DWORDS),
            #[inline(always)]
            |wave, bytes, (half, lanes), addresses| {
                let rows = wave.rows_mut(if lanes == u32::MAX { to } else { RESULT_ROWS }, DWORDS);
                for (group, addresses) in addresses.chunks_exact(S::U32_LANES).enumerate() {
                    for (row, vector) in rows.iter_mut().zip(gather::<S, DWORDS>(simd, bytes, addresses)) {
                        let first = half % 2 * HALF + group * S::U32_LANES;
                        row[first..][..S::U32_LANES].copy_from_slice(cast_slice(&[vector]));
                    }
                }
                for dword in 0..if lanes == u32::MAX { 0 } else { DWORDS as u16 } {
                    wave.set_half_bits(to.plus(dword), half, 0, 32, (RESULT_ROWS.plus(dword), half), lanes);
                }
            },
        )
    }
}

/// A vector for each of one, two or four dwords, with what lies at each address in its lane.
#[inline(always)]
fn gather<S: Simd, const DWORDS: usize>(simd: S, bytes: &[u8], addresses: &[u32]) -> [S::f32s; 4] {
    macro_rules! shuffled {
        ($shuffle:ident, $vectors:ident) => {
            match (DWORDS, $vectors) {
                (1, all) => all,
                (2, [a, b, c, d]) => pulp::bytemuck::cast([simd.$shuffle([a, b]), [c, d]]),
                (_, all) => simd.$shuffle(all),
            }
        };
    }
    // The shuffle wants the lanes in an order of its own. Its inverse shows which.
    let mut vectors = [simd.splat_f32s(0.0); 4];
    for (index, lane) in cast_slice_mut::<_, u32>(&mut vectors).iter_mut().enumerate() {
        *lane = (index % S::U32_LANES) as u32;
    }
    vectors = shuffled!(interleave_shfl_f32s, vectors);
    for place in cast_slice_mut::<_, u32>(&mut vectors[..DWORDS]).as_chunks_mut::<DWORDS>().0 {
        let address = addresses[place[0] as usize] as usize;
        for (dword, &bytes) in place.iter_mut().zip(bytes[address..address + 4 * DWORDS].as_chunks().0) {
            *dword = u32::from_le_bytes(bytes);
        }
    }
    shuffled!(deinterleave_shfl_f32s, vectors)
}
