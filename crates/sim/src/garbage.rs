//! What registers, LDS and scratch hold before they are written: noise that is the same in every run.

use crate::wave::{MAX_LANES, Row};

pub const fn garbage(position: usize) -> u32 {
    let mixed = (position as u32).wrapping_add(1).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15) | 0x0100_0101
}

/// Their count is prime, so that registers and addresses a round distance apart still differ.
pub static GARBAGE_ROWS: [Row; 31] = {
    let (mut rows, mut position) = ([[0; MAX_LANES]; 31], 0);
    while position < rows.len() * MAX_LANES {
        rows[position / MAX_LANES][position % MAX_LANES] = garbage(position + 256);
        position += 1;
    }
    rows
};

/// `bytes` must be a whole number of dwords.
pub fn fill_with_garbage(bytes: &mut [u8]) {
    let noise = GARBAGE_ROWS.as_flattened();
    for chunk in bytes.as_chunks_mut().0.chunks_mut(noise.len()) {
        chunk.iter_mut().zip(noise).for_each(|(dword, noise)| *dword = noise.to_le_bytes());
    }
}
