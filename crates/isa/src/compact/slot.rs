//! An operand in 16 bits.

use crate::{Inline, Operand, Reg, RegRange};

/// Eleven bits of code, and above them five for the count of registers less one.
///
/// A register's code is its number, and the constants come after the registers. The low byte of the code is
/// what a field of the encoding holds, unless the register is a special one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub(crate) u16);

/// The codes that a slot covers. Those of a constant or of an empty slot are no register's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub start: u16,
    pub end: u16,
}

impl Span {
    #[inline]
    pub fn overlaps(self, other: Span) -> bool {
        self.start < other.end && other.start < self.end
    }
}

impl From<RegRange> for Span {
    #[inline]
    fn from(range: RegRange) -> Span {
        Span { start: range.first.0, end: range.first.0 + u16::from(range.dwords) }
    }
}

impl Slot {
    pub(crate) const CODE_BITS: u32 = 11;
    const MOST_DWORDS: u8 = 32;
    const FIRST_CONSTANT: u16 = Reg::COUNT as u16;

    pub const NONE: Slot = Slot(u16::MAX);
    /// Its value is the instruction's immediate.
    pub const LITERAL: Slot = Slot(0x7ff);
    /// Its value is among the modifiers.
    pub const LITERAL64: Slot = Slot(0x7fe);
    /// Stands for registers that do not fit a slot. No processor has it, so it cannot be encoded.
    const NO_SUCH_REGISTER: Slot = Slot(Reg::SHARED_BASE.0 - 1);

    #[inline]
    pub const fn reg(first: Reg, dwords: u8) -> Slot {
        let further = dwords.wrapping_sub(1);
        if further < Slot::MOST_DWORDS && (first.0 as usize) < Reg::COUNT {
            Slot(first.0 | (further as u16) << Slot::CODE_BITS)
        } else {
            Slot::NO_SUCH_REGISTER
        }
    }

    /// The value of a literal is left behind.
    #[inline]
    pub const fn of(operand: Operand) -> Slot {
        match operand {
            Operand::None => Slot::NONE,
            Operand::Reg(range) => Slot::reg(range.first, range.dwords),
            Operand::Inline(inline) => Slot(Slot::FIRST_CONSTANT | inline.code() as u16),
            Operand::Literal(_) => Slot::LITERAL,
            Operand::Literal64 => Slot::LITERAL64,
        }
    }

    #[inline]
    pub const fn operand(self, literal: u32) -> Operand {
        match (self, self.range()) {
            (Slot::NONE, _) => Operand::None,
            (_, Some(range)) => Operand::Reg(range),
            (Slot::LITERAL, _) => Operand::Literal(literal),
            (Slot::LITERAL64, _) => Operand::Literal64,
            _ => Operand::Inline(Inline(self.0 as u8)),
        }
    }

    #[inline]
    pub(crate) const fn code(self) -> u16 {
        self.0 % (1 << Slot::CODE_BITS)
    }

    #[inline]
    pub(crate) const fn dwords(self) -> u8 {
        (self.0 >> Slot::CODE_BITS) as u8 + 1
    }

    #[inline]
    pub(crate) const fn span(self) -> Span {
        Span { start: self.code(), end: self.code() + self.dwords() as u16 }
    }

    #[inline]
    pub const fn range(self) -> Option<RegRange> {
        if self.code() < Slot::FIRST_CONSTANT { Some(RegRange::new(Reg(self.code()), self.dwords())) } else { None }
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == Slot::NONE.0
    }

    #[inline]
    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    #[inline]
    pub const fn is_vgpr(self) -> bool {
        Reg(self.code()).is_vgpr()
    }

    /// The commonest operand, told by one comparison.
    #[inline]
    pub(crate) const fn single_vgpr(self) -> Option<Reg> {
        if Reg(self.0).is_vgpr() { Some(Reg(self.0)) } else { None }
    }

    #[inline]
    pub const fn is_agpr(self) -> bool {
        self.is_vector() && !self.is_vgpr()
    }

    /// VGPRs or AGPRs.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.code() >= Reg::V0.0 && self.code() < Slot::FIRST_CONSTANT
    }

    /// An SGPR or a special register.
    #[inline]
    pub const fn is_scalar_reg(self) -> bool {
        Reg(self.code()).is_scalar()
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        self.code() >= Slot::FIRST_CONSTANT && self.is_some()
    }

    /// Whether this is a register operand that starts at `reg`.
    #[inline]
    pub const fn starts_at(self, reg: Reg) -> bool {
        self.code() == reg.0
    }
}

impl From<RegRange> for Slot {
    #[inline]
    fn from(range: RegRange) -> Slot {
        Slot::reg(range.first, range.dwords)
    }
}
