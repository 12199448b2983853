//! What a value has become: a list of dwords, each a register or a constant.

use crate::machine::{Incoming, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use wavelift_isa::Reg;

/// One dword of a value. A 16-bit value sits in the low half, and the high half is unspecified.
pub(super) type Part = Incoming;
pub(super) type Parts = SmallVec<[Part; 4]>;

bitflags::bitflags! {
    /// What an instruction does to an operand as it reads it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Reading: u8 {
        const NEGATE = 1;
        const ABSOLUTE = 2;
        /// Negates the second lane of a packed operand.
        const NEGATE_HIGH = 4;
        /// The value, or the first lane, comes from the high half.
        const HIGH = 8;
        /// The second lane of a packed operand comes from the low half.
        const SECOND_FROM_LOW = 16;
        /// A mixed-precision instruction reads a `half`.
        const NARROW = 32;
    }
}

/// An operand or a result of an ALU instruction: one or two dwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Source {
    parts: [Part; 2],
    dwords: u8,
    /// A register that is not allocated, such as EXEC. It stands in place of the parts.
    pub physical: Option<Reg>,
    pub reading: Reading,
}

impl Source {
    pub const UNDEFINED: Self = Self::single(Part::Undefined);
    pub const ZERO: Self = Self::constant(0);

    pub const fn single(part: Part) -> Self {
        Self { parts: [part, Part::Undefined], dwords: 1, physical: None, reading: Reading::empty() }
    }

    pub const fn constant(bits: u32) -> Self {
        Self::single(Part::Constant(bits))
    }

    /// The low `dwords` of `bits`.
    pub fn wide_constant(bits: u64, dwords: u8) -> Self {
        let low = Self::constant(bits as u32);
        if dwords == 1 { low } else { Self::pair(low, Self::constant((bits >> 32) as u32)) }
    }

    /// Joins the low dwords of two sources.
    pub const fn pair(low: Self, high: Self) -> Self {
        Self { parts: [low.parts[0], high.parts[0]], dwords: 2, ..Self::UNDEFINED }
    }

    pub fn from_parts(parts: &[Part]) -> Self {
        let low = Self::single(parts[0]);
        parts.get(1).map_or(low, |&high| Self::pair(low, Self::single(high)))
    }

    /// Registers with consecutive numbers.
    pub fn registers(first: Vreg, dwords: u8) -> Self {
        let register = |index: usize| Self::single(Part::Register(Vreg::new(first.index() + index)));
        if dwords == 1 { register(0) } else { Self::pair(register(0), register(1)) }
    }

    pub fn physical(reg: Reg, dwords: u8) -> Self {
        Self { physical: Some(reg), dwords, ..Self::UNDEFINED }
    }

    pub fn dwords(self) -> u8 {
        self.dwords
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts[..self.dwords.into()]
    }

    pub fn part(self) -> Part {
        self.parts[0]
    }

    pub fn low(self) -> Self {
        Self::single(self.parts[0])
    }

    pub fn high(self) -> Self {
        Self::single(self.parts[1])
    }

    pub fn register(self) -> Option<Vreg> {
        if let Part::Register(vreg) = self.parts[0] { Some(vreg) } else { None }
    }

    /// Its register, if it is just that one, read as it is.
    #[inline(always)]
    pub fn plain_dword(&self) -> Option<Vreg> {
        self.register().filter(|_| self.dwords == 1 && self.reading.is_empty())
    }

    /// Its bits, if no part is a register. An undefined part counts as zero.
    pub fn bits(self) -> Option<u64> {
        let dword = |part| match part {
            Part::Constant(bits) => Some(u64::from(bits)),
            Part::Undefined => Some(0),
            Part::Register(_) => None,
        };
        if self.physical.is_some() { None } else { Some(dword(self.parts[0])? | dword(self.parts[1])? << 32) }
    }

    pub fn is_zero(self) -> bool {
        self.bits() == Some(0)
    }

    pub fn is_all_ones(self) -> bool {
        self.bits() == Some(u64::MAX >> (64 - 32 * u32::from(self.dwords)))
    }

    pub fn with(self, reading: Reading) -> Self {
        Self { reading: self.reading | reading, ..self }
    }

    /// The operand as it lies in its registers.
    pub fn plain(self) -> Self {
        Self { reading: Reading::empty(), ..self }
    }

    pub fn negated(self) -> Self {
        Self { reading: self.reading ^ Reading::NEGATE, ..self }
    }
}

/// The parts of `dwords` registers with consecutive numbers.
pub(super) fn consecutive(first: Vreg, dwords: usize) -> impl Iterator<Item = Part> {
    (first.index()..first.index() + dwords).map(|index| Part::Register(Vreg::new(index)))
}
