//! What registers, LDS and scratch hold before they are written: noise that is the same in every run.

pub fn garbage(position: usize) -> u32 {
    let mixed = (position as u32).wrapping_add(1).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15) | 0x0100_0101
}
