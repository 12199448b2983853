//! Sets of registers, for asking whether an instruction has anything in common with several others.

use super::Step;
use crate::compact::Span;
use crate::{Reg, RegRange};

/// A set that is exact for SGPRs, VCC, M0, EXEC, VGPRs and AGPRs. All other sources, such as SCC, share one bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet {
    scalars: u128,
    /// All the words of `vectors` in one, as a footprint has them.
    folded: u64,
    /// The last word is for what runs over the end of a file.
    vectors: [u64; VECTOR_WORDS + 1],
}

const VECTOR_WORDS: usize = (Reg::COUNT - Reg::V0.0 as usize) / 64;

/// No instruction reads or writes NULL, so its bit is free.
const OTHER_SOURCES: u16 = Reg::NULL.0;

impl RegSet {
    #[inline]
    pub fn add_reads(&mut self, step: Step) {
        self.scalars |= step.scalar_reads;
        self.folded |= step.folded_reads;
        step.any_read(|span| self.add_vectors(span));
    }

    #[inline]
    pub fn add_writes(&mut self, step: Step) {
        self.scalars |= step.scalar_writes;
        self.folded |= step.folded_writes;
        step.any_written(|span| self.add_vectors(span));
    }

    /// Gives false, so that a search goes on.
    #[inline]
    fn add_vectors(&mut self, span: Span) -> bool {
        if let Some((word, low, high)) = locate(span) {
            self.vectors[word] |= low;
            self.vectors[word + 1] |= high;
        }
        false
    }

    #[inline]
    fn has_vectors(&self, span: Span) -> bool {
        locate(span).is_some_and(|(word, low, high)| self.vectors[word] & low | self.vectors[word + 1] & high != 0)
    }

    #[inline]
    pub fn touches(&self, range: RegRange) -> bool {
        if range.first.is_scalar() {
            self.scalars & scalar_bits(range.into()) != 0
        } else {
            self.has_vectors(range.into())
        }
    }

    #[inline]
    pub fn is_read_by(&self, step: Step) -> bool {
        self.scalars & step.scalar_reads != 0
            || self.folded & step.folded_reads != 0 && step.any_read(|span| self.has_vectors(span))
    }

    #[inline]
    pub fn is_written_by(&self, step: Step) -> bool {
        self.scalars & step.scalar_writes != 0
            || self.folded & step.folded_writes != 0 && step.any_written(|span| self.has_vectors(span))
    }
}

/// The word where a span of vector registers starts, and its bits in that word and in the next.
#[inline]
fn locate(span: Span) -> Option<(usize, u64, u64)> {
    let (word, shift) = (usize::from(span.start.wrapping_sub(Reg::V0.0) / 64), span.start % 64);
    (word < VECTOR_WORDS).then(|| (word, ones(span) << shift, ones(span) >> 1 >> (63 - shift)))
}

#[inline]
fn ones(span: Span) -> u64 {
    (1 << ((span.end - span.start) % 64)) - 1
}

/// A bit for each register, at its number modulo 64.
#[inline]
pub(super) fn fold(span: Span) -> u64 {
    ones(span).rotate_left(span.start.into())
}

/// The mask of some scalar registers.
#[inline]
pub(super) fn scalar_bits(span: Span) -> u128 {
    if span.start <= Reg::EXEC_HI.0 { u128::from(ones(span)) << span.start } else { scalar_mask::OTHERS }
}

/// Masks of scalar registers, in which bit `i` stands for the register with the number `i`.
pub mod scalar_mask {
    use crate::Reg;

    pub const SGPRS: u128 = (1 << Reg::VCC.0) - 1;
    pub const VCC: u128 = 0b11 << Reg::VCC.0;
    pub const M0: u128 = 1 << Reg::M0.0;
    /// SCC and the other special registers.
    pub const OTHERS: u128 = 1 << super::OTHER_SOURCES;
    pub const EXEC: u128 = 0b11 << Reg::EXEC.0;
}
