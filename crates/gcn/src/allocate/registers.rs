//! Sets of registers, and the rules for which registers a function's values may take.
//!
//! A set has room for any file that a [`Reg`] can number. Which of those registers exist is for the target to say, and
//! the tables and walks of the other steps go no further than that.

use crate::abi::call::{is_callee_saved, is_saved_in_graphics};
use crate::machine::Bank;
use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};
use wavelift_ir::CallingConvention;
use wavelift_isa::{Feature, Reg, RegFile, Target};

const WORDS: usize = RegFile::Vector.capacity() as usize / 64;
/// How many VGPRs an instruction can name without the mode.
pub const LOW_VGPRS: usize = 256;
pub const VCC: usize = Reg::VCC.0 as usize;

#[inline]
pub const fn file_of(bank: Bank) -> RegFile {
    RegFile::ALL[bank as usize]
}

/// One more than the highest number that an operand of `bank` can have. The special registers count as scalars.
pub fn file_size(bank: Bank, target: &Target) -> usize {
    if bank == Bank::Scalar { RegFile::Scalar.capacity() } else { target.file_size(file_of(bank)) }.into()
}

/// The register with this number in the file of `bank`.
#[inline]
pub const fn register(bank: Bank, number: usize) -> Reg {
    [Reg::sgpr(0), Reg::V0, Reg::A0][bank as usize].plus(number as u16)
}

#[inline]
pub fn number(reg: Reg) -> usize {
    reg.index().into()
}

#[inline]
pub fn bank_of(reg: Reg) -> Bank {
    Bank::FILES[reg.file() as usize]
}

/// A bit for each of 64 numbers that leaves `remainder` when divided by `modulus`, which is 1, 2 or 4.
#[inline]
pub fn congruent(remainder: usize, modulus: usize) -> u64 {
    [u64::MAX, 0x5555_5555_5555_5555, 0x1111_1111_1111_1111][modulus / 2] << remainder
}

/// The places of a word's set bits, counted from `first`.
#[inline]
pub fn set_bits(mut word: u64, first: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(first + bit)
    })
}

/// What the number of a tuple's first register must be a multiple of.
#[inline]
pub fn alignment(bank: Bank, width: usize, target: &Target) -> usize {
    match (bank, width) {
        (_, 1) | (Bank::ScalarSlot | Bank::VectorSlot, _) => 1,
        (Bank::Scalar, 2) => 2,
        (Bank::Scalar, _) => 4,
        _ => 1 + usize::from(target.has(Feature::AlignedVgprs)),
    }
}

/// Registers of one file, by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(pub(super) [u64; WORDS]);

impl RegisterSet {
    pub const EMPTY: Self = Self([0; WORDS]);

    pub fn range(numbers: Range<usize>) -> Self {
        let mut set = Self::EMPTY;
        set.insert_range(numbers);
        set
    }

    /// The registers that a function of this convention leaves as they are.
    pub fn saved_by(convention: CallingConvention, bank: Bank) -> Self {
        match (convention, bank) {
            (CallingConvention::Graphics, Bank::Scalar) => {
                (0..VCC).filter(|&it| is_saved_in_graphics(it as u16)).collect()
            }
            _ => Self::callee_saved(bank),
        }
    }

    /// The same for the usual convention. The other differs only in its SGPRs.
    pub fn callee_saved(bank: Bank) -> Self {
        const fn saved(bank: Bank) -> RegisterSet {
            let (mut set, mut number) = (RegisterSet::EMPTY, 0);
            while number < file_of(bank).capacity() as usize {
                set.0[number / 64] |= (is_callee_saved(register(bank, number)) as u64) << (number % 64);
                number += 1;
            }
            set
        }
        static SETS: [RegisterSet; 3] = [saved(Bank::Scalar), saved(Bank::Vector), saved(Bank::Accumulator)];
        SETS[bank as usize]
    }

    #[inline]
    pub fn insert_range(&mut self, numbers: Range<usize>) {
        let below = |end: usize, word: usize| !u64::MAX.unbounded_shl(end.saturating_sub(word * 64) as u32);
        for word in numbers.start / 64..numbers.end.div_ceil(64) {
            self.0[word] |= below(numbers.end, word) & !below(numbers.start, word);
        }
    }

    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.0[number / 64] >> (number % 64) & 1 != 0
    }

    #[inline]
    pub fn insert(&mut self, number: usize) {
        self.0[number / 64] |= 1 << (number % 64);
    }

    #[inline]
    pub fn remove(&mut self, number: usize) {
        self.0[number / 64] &= !(1 << (number % 64));
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn len(self) -> usize {
        self.0[..self.word_count()].iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word * 64 + self.0[word].trailing_zeros() as usize)
    }

    /// One more than the highest number.
    pub fn end(self) -> usize {
        self.word_count().checked_sub(1).map_or(0, |last| last * 64 + 64 - self.0[last].leading_zeros() as usize)
    }

    /// How many words hold all of it. Most files end early, so the rest is passed over in one step.
    #[inline]
    fn word_count(&self) -> usize {
        let is_low = self.0[WORDS / 4..].iter().fold(0, |any, word| any | word) == 0;
        self.0[..if is_low { WORDS / 4 } else { WORDS }].iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..self.word_count()).flat_map(move |word| set_bits(self.0[word], word * 64))
    }

    /// Where a tuple can start that lies wholly in the set.
    pub fn windows(mut self, width: usize, alignment: usize) -> Self {
        let mut above = 0;
        for word in (0..self.word_count()).rev() {
            let (mut starts, mut covered) = (u128::from(above) << 64 | u128::from(self.0[word]), 1);
            while covered < width {
                let step = covered.min(width - covered);
                (starts, covered) = (starts & starts >> step, covered + step);
            }
            above = std::mem::replace(&mut self.0[word], starts as u64 & congruent(0, alignment));
        }
        self
    }

    /// With every number lowered by less than 64.
    #[inline]
    pub fn lowered(self, by: usize) -> Self {
        let mut above = Self::EMPTY;
        above.0[..WORDS - 1].copy_from_slice(&self.0[1..]);
        self.zip(above, |word, above| word >> by | above << 1 << (63 - by))
    }

    #[inline]
    fn zip(mut self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(word, other)| *word = combine(*word, other));
        self
    }
}

impl FromIterator<usize> for RegisterSet {
    fn from_iter<Numbers: IntoIterator<Item = usize>>(numbers: Numbers) -> Self {
        let mut set = Self::EMPTY;
        numbers.into_iter().for_each(|number| set.insert(number));
        set
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.zip(other, |left, right| left | right)
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.zip(other, |left, right| left & right)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |left, right| left & !right)
    }
}

/// Some registers of each file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Files(pub [RegisterSet; 3]);

impl Files {
    #[inline]
    pub fn of(&self, bank: Bank) -> RegisterSet {
        self.0[bank as usize]
    }
}
