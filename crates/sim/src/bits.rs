//! Bit fields and lane masks.

/// A mask of the low `count` bits, for any `count`.
#[inline]
pub fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

#[inline]
pub fn field(value: u64, start: u32, count: u32) -> u64 {
    value >> start & ones(count)
}

#[inline]
pub fn bit(value: u64, index: usize) -> bool {
    value >> index & 1 != 0
}

/// The low `count` bits as a signed number. No bits are zero.
#[inline]
pub fn signed(value: u64, count: u32) -> i64 {
    let unused = 64u32.saturating_sub(count);
    if count == 0 { 0 } else { (value << unused) as i64 >> unused }
}

#[inline(always)]
pub fn extend(value: u32, signed: bool) -> i64 {
    i64::from(value as i32) & if signed { -1 } else { u32::MAX.into() }
}

#[inline(always)]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// The positions of the ones in `mask`, lowest first.
#[inline]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// The mask of the positions below `count` that pass `test`.
#[inline]
pub fn mask_of(count: usize, test: impl Fn(usize) -> bool) -> u64 {
    (0..count).fold(0, |mask, position| mask | u64::from(test(position)) << position)
}

/// The place of the highest one among `count` bits, counted from the top; all ones if there is none.
#[inline]
pub fn first_one_from_top(value: u64, count: u32) -> u64 {
    if value & ones(count) == 0 { u64::MAX } else { (value << (64 - count)).leading_zeros().into() }
}

#[inline]
pub fn first_one_from_bottom(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

/// The place of the highest bit that differs from the sign.
#[inline]
pub fn first_change_from_top(value: u64, count: u32) -> u64 {
    first_one_from_top(if signed(value, count) < 0 { !value } else { value }, count)
}
