//! Sets of registers, for asking in a few machine instructions whether two instructions have anything in common.

use std::ops::BitOrAssign;

use crate::{Reg, RegRange};

/// A set that is exact for SGPRs, VCC, M0, EXEC, VGPRs and AGPRs. All other sources, such as SCC, share one bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet([u64; 10]);

/// No instruction reads or writes NULL, so its bit is free.
const OTHER_SOURCES: u16 = Reg::NULL.0;
const SCALAR_BITS: u16 = 128;

impl RegSet {
    #[inline]
    pub fn insert(&mut self, range: RegRange) {
        let (word, low, high) = locate(range);
        self.0[word] |= low;
        if high != 0
            && let Some(next) = self.0.get_mut(word + 1)
        {
            *next |= high;
        }
    }

    #[inline]
    pub fn touches(&self, range: RegRange) -> bool {
        let (word, low, high) = locate(range);
        self.0[word] & low != 0 || high != 0 && self.0.get(word + 1).is_some_and(|next| next & high != 0)
    }

    #[inline]
    pub fn intersects(&self, other: &RegSet) -> bool {
        any_common(&self.0, &other.0)
    }

    /// Whether a VGPR or an AGPR is in both.
    #[inline]
    pub fn shares_vectors(&self, other: &RegSet) -> bool {
        any_common(&self.0[2..], &other.0[2..])
    }

    /// Bit `i` stands for the scalar register with the number `i`.
    #[inline]
    pub fn scalars(&self) -> u128 {
        self.scalars_and_others() & !scalar_mask::OTHERS
    }

    /// As [`RegSet::scalars`], with [`scalar_mask::OTHERS`] too.
    #[inline]
    pub fn scalars_and_others(&self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }

    /// One more than the index of the highest SGPR.
    pub fn sgpr_count(&self) -> u16 {
        (u128::BITS - (self.scalars() & scalar_mask::SGPRS).leading_zeros()) as u16
    }

    /// One more than the highest index in the file of vector registers that starts at `first`.
    pub fn vector_count(&self, first: Reg) -> u16 {
        let start = usize::from((first.0 - SCALAR_BITS) / 64);
        let words = &self.0[start..start + 4];
        words
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |at| (at as u16 + 1) * 64 - words[at].leading_zeros() as u16)
    }
}

#[inline]
fn any_common(ours: &[u64], theirs: &[u64]) -> bool {
    ours.iter().zip(theirs).fold(0, |common, (ours, theirs)| common | ours & theirs) != 0
}

/// The word where a range starts, and its bits in that word and in the next.
#[inline]
fn locate(range: RegRange) -> (usize, u64, u64) {
    let (bit, count) = match range.first {
        first if first.0 < SCALAR_BITS => (first.0, range.dwords),
        first if first.is_scalar() => (OTHER_SOURCES, 1),
        first => (first.0 - SCALAR_BITS, range.dwords),
    };
    let (ones, shift) = ((1u64 << (count % 64)) - 1, bit % 64);
    (usize::from(bit / 64), ones << shift, ones >> 1 >> (63 - shift))
}

impl BitOrAssign<&RegSet> for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: &RegSet) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

/// Masks over [`RegSet::scalars`].
pub mod scalar_mask {
    use crate::Reg;

    pub const SGPRS: u128 = (1 << Reg::VCC.0) - 1;
    pub const VCC: u128 = 0b11 << Reg::VCC.0;
    pub const M0: u128 = 1 << Reg::M0.0;
    /// SCC and the other special registers.
    pub const OTHERS: u128 = 1 << super::OTHER_SOURCES;
    pub const EXEC: u128 = 0b11 << Reg::EXEC.0;
}
