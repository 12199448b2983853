//! Sets of registers, and the rules for which registers a function's values may take.

use crate::abi::call::is_callee_saved;
use crate::machine::Bank;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Range, Shr, Sub};
use std::sync::LazyLock;
use wavelift_isa::{Feature, Reg, RegFile, Target};

/// The most registers of one file that values are given. Every set and table here takes its size from it.
pub const FILE_SIZE: usize = 256;
pub const VCC: usize = Reg::VCC.0 as usize;

/// The register with this number in the file of `bank`.
#[inline]
pub fn register(bank: Bank, number: usize) -> Reg {
    [Reg::sgpr(0), Reg::V0, Reg::A0][bank as usize].plus(number as u16)
}

#[inline]
pub fn number(reg: Reg) -> usize {
    place(reg) % FILE_SIZE
}

/// Its place in a table that has the three files one after another.
#[inline]
pub fn place(reg: Reg) -> usize {
    debug_assert!(usize::from(reg.index()) < FILE_SIZE);
    let among = |file: RegFile| file as usize * FILE_SIZE + usize::from(reg.0) - usize::from(file.first().0);
    match reg.file() {
        RegFile::Scalar => among(RegFile::Scalar),
        RegFile::Vector => among(RegFile::Vector),
        RegFile::Accumulator => among(RegFile::Accumulator),
    }
}

#[inline]
pub fn bank_of(reg: Reg) -> Bank {
    Bank::FILES[place(reg) / FILE_SIZE]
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
pub struct RegisterSet(pub(super) [u64; FILE_SIZE / 64]);

impl RegisterSet {
    pub const EMPTY: Self = Self([0; FILE_SIZE / 64]);

    pub fn range(numbers: Range<usize>) -> Self {
        let below = |end: usize, word: usize| !u64::MAX.unbounded_shl(end.saturating_sub(word * 64) as u32);
        Self(std::array::from_fn(|word| below(numbers.end, word) & !below(numbers.start, word)))
    }

    /// The numbers that leave `remainder` when divided by `modulus`, which is 1, 2 or 4.
    #[inline]
    pub fn congruent(remainder: usize, modulus: usize) -> Self {
        let multiples = [u64::MAX, 0x5555_5555_5555_5555, 0x1111_1111_1111_1111][modulus / 2];
        Self([multiples << remainder; FILE_SIZE / 64])
    }

    /// The registers that a call leaves as they are.
    pub fn callee_saved(bank: Bank) -> Self {
        static SETS: LazyLock<[RegisterSet; 3]> = LazyLock::new(|| {
            Bank::FILES.map(|bank| (0..FILE_SIZE).filter(|&number| is_callee_saved(register(bank, number))).collect())
        });
        SETS[bank as usize]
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
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word * 64 + self.0[word].trailing_zeros() as usize)
    }

    /// One more than the highest number.
    pub fn end(self) -> usize {
        let word = self.0.iter().rposition(|&word| word != 0);
        word.map_or(0, |word| word * 64 + 64 - self.0[word].leading_zeros() as usize)
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        let mut word = 0;
        std::iter::from_fn(move || {
            while *self.0.get(word)? == 0 {
                word += 1;
            }
            let bit = self.0[word].trailing_zeros() as usize;
            self.0[word] &= self.0[word] - 1;
            Some(word * 64 + bit)
        })
    }

    #[inline]
    pub fn retain(&mut self, mut keeps: impl FnMut(usize) -> bool) {
        for (at, word) in self.0.iter_mut().enumerate() {
            let mut rest = *word;
            while rest != 0 {
                let bit = rest.trailing_zeros() as usize;
                rest &= rest - 1;
                if !keeps(at * 64 + bit) {
                    *word ^= 1 << bit;
                }
            }
        }
    }

    /// Where a tuple can start that lies wholly in the set.
    pub fn windows(self, width: usize, alignment: usize) -> Self {
        let (mut starts, mut covered) = (self, 1);
        while covered < width {
            let step = covered.min(width - covered);
            (starts, covered) = (starts & starts >> step, covered + step);
        }
        starts & Self::congruent(0, alignment)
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

impl Not for RegisterSet {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

/// Lowers every number by less than 64.
impl Shr<usize> for RegisterSet {
    type Output = Self;

    #[inline]
    fn shr(self, by: usize) -> Self {
        let mut above = Self::EMPTY;
        above.0[..FILE_SIZE / 64 - 1].copy_from_slice(&self.0[1..]);
        self.zip(above, |word, above| word >> by | above << 1 << (63 - by))
    }
}

/// The registers of each file that values may take, beyond those that an operand names itself. VCC is not among them:
/// only lane masks that ask for it go there, so it counts in no demand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allowed(pub [RegisterSet; 3]);

impl Allowed {
    #[inline]
    pub fn of(&self, bank: Bank) -> RegisterSet {
        self.0[bank as usize]
    }

    pub fn across_calls(&self, bank: Bank) -> RegisterSet {
        self.of(bank) & RegisterSet::callee_saved(bank)
    }
}
