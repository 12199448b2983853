//! Registers: a file and an index, packed into one number that is the same on every generation.
//!
//! Each file has a run of numbers with room for the largest that any processor has. How many of those a processor has
//! is for [`Target::file_size`] to say, and the validator refuses the rest.

use crate::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegFile {
    /// The SGPRs, and after them the special registers.
    Scalar,
    Vector,
    Accumulator,
}

impl RegFile {
    pub const ALL: [RegFile; 3] = [RegFile::Scalar, RegFile::Vector, RegFile::Accumulator];

    /// How many numbers are set aside for it.
    #[inline]
    pub const fn capacity(self) -> u16 {
        match self {
            RegFile::Scalar | RegFile::Accumulator => 256,
            RegFile::Vector => 1024,
        }
    }

    #[inline]
    pub const fn first(self) -> Reg {
        match self {
            RegFile::Scalar => Reg(0),
            RegFile::Vector => Reg::V0,
            RegFile::Accumulator => Reg::A0,
        }
    }
}

/// One 32-bit register, or a read-only source such as SCC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub const VCC: Reg = Reg(106);
    pub const VCC_HI: Reg = Reg(107);
    pub const TTMP0: Reg = Reg(108);
    pub const M0: Reg = Reg(124);
    pub const NULL: Reg = Reg(125);
    pub const EXEC: Reg = Reg(126);
    pub const EXEC_HI: Reg = Reg(127);
    /// The first of a pair, as are the next three.
    pub const FLAT_SCRATCH: Reg = Reg(128);
    pub const XNACK_MASK: Reg = Reg(130);
    pub const TBA: Reg = Reg(132);
    pub const TMA: Reg = Reg(134);
    /// This and the sources after it keep one number at any width.
    pub const SHARED_BASE: Reg = Reg(235);
    pub const SHARED_LIMIT: Reg = Reg(236);
    pub const PRIVATE_BASE: Reg = Reg(237);
    pub const PRIVATE_LIMIT: Reg = Reg(238);
    pub const POPS_EXITING_WAVE_ID: Reg = Reg(239);
    /// Where flat addresses of the stack start: all of it, or its low half.
    pub const FLAT_SCRATCH_BASE: Reg = Reg(240);
    pub const FLAT_SCRATCH_BASE_HI: Reg = Reg(241);
    pub const VCCZ: Reg = Reg(251);
    pub const EXECZ: Reg = Reg(252);
    pub const SCC: Reg = Reg(253);
    pub const LDS_DIRECT: Reg = Reg(254);
    pub const V0: Reg = Reg(RegFile::Scalar.capacity());
    pub const A0: Reg = Reg::V0.plus(RegFile::Vector.capacity());
    /// One more than the highest number.
    pub const COUNT: usize = (Reg::A0.0 + RegFile::Accumulator.capacity()) as usize;

    #[inline]
    pub const fn new(file: RegFile, index: u16) -> Reg {
        debug_assert!(index < file.capacity());
        file.first().plus(index)
    }

    pub const fn sgpr(index: u16) -> Reg {
        Reg::new(RegFile::Scalar, index)
    }

    pub const fn vgpr(index: u16) -> Reg {
        Reg::new(RegFile::Vector, index)
    }

    pub const fn agpr(index: u16) -> Reg {
        Reg::new(RegFile::Accumulator, index)
    }

    pub const fn ttmp(index: u16) -> Reg {
        Reg(Reg::TTMP0.0 + index)
    }

    /// One of `s0` to `s105`.
    pub const fn is_sgpr(self) -> bool {
        self.0 < Reg::VCC.0
    }

    pub const fn is_ttmp(self) -> bool {
        self.0 >= Reg::TTMP0.0 && self.0 < Reg::M0.0
    }

    /// An SGPR or any special register.
    pub const fn is_scalar(self) -> bool {
        self.0 < Reg::V0.0
    }

    pub const fn is_vgpr(self) -> bool {
        self.0 >= Reg::V0.0 && self.0 < Reg::A0.0
    }

    pub const fn is_agpr(self) -> bool {
        self.0 >= Reg::A0.0
    }

    /// Whether a wide operand that starts here goes on into the next numbers. NULL and the read-only sources do not.
    pub const fn has_neighbours(self) -> bool {
        self.0 != Reg::NULL.0 && (self.0 < Reg::SHARED_BASE.0 || self.0 >= Reg::V0.0)
    }

    #[inline]
    pub const fn file(self) -> RegFile {
        match self {
            _ if self.is_scalar() => RegFile::Scalar,
            _ if self.is_agpr() => RegFile::Accumulator,
            _ => RegFile::Vector,
        }
    }

    /// The number within its file: 5 for `s5`, `v5` and `a5`.
    #[inline]
    pub const fn index(self) -> u16 {
        self.0 - self.file().first().0
    }

    pub const fn plus(self, count: u16) -> Reg {
        Reg(self.0 + count)
    }
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegRange {
    pub first: Reg,
    pub dwords: u8,
}

impl RegRange {
    pub const fn new(first: Reg, dwords: u8) -> RegRange {
        RegRange { first, dwords }
    }

    /// One past the last register's number.
    pub const fn end(self) -> u16 {
        self.first.0 + if self.first.has_neighbours() { self.dwords as u16 } else { 1 }
    }

    pub fn regs(self) -> impl Iterator<Item = Reg> {
        (self.first.0..self.end()).map(Reg)
    }

    /// Whether all of it is of one kind: VGPRs, say, or trap temporaries, or the two halves of VCC.
    #[inline]
    pub fn stays_in_its_file(self, target: &Target) -> bool {
        let limit = match self.first {
            Reg::M0 | Reg::LDS_DIRECT => return self.dwords == 1,
            Reg::NULL => return true,
            first if !first.has_neighbours() => return self.dwords <= 2,
            first if first.is_sgpr() => Reg::VCC.0,
            first if first.is_ttmp() => Reg::M0.0,
            first if first.is_scalar() => (first.0 | 1) + 1,
            first if first.is_vgpr() => Reg::V0.0 + target.file_size(RegFile::Vector),
            _ => Reg::COUNT as u16,
        };
        self.end() <= limit
    }

    pub const fn contains(self, reg: Reg) -> bool {
        self.first.0 <= reg.0 && reg.0 < self.end()
    }

    pub const fn overlaps(self, other: RegRange) -> bool {
        self.first.0 < other.end() && other.first.0 < self.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Inst, Operand, Slot, op};

    #[test]
    fn a_register_keeps_its_file_and_its_index() {
        for file in RegFile::ALL {
            for index in 0..file.capacity() {
                let reg = Slot::reg(Reg::new(file, index), 1).range().unwrap().first;
                assert_eq!((reg.file(), reg.index()), (file, index));
            }
        }
    }

    #[test]
    fn a_register_beyond_the_targets_file_is_refused() {
        let target = Target::parse("gfx942", "").unwrap();
        let encodes = |first, dwords| {
            let op = if dwords == 1 { op::V_MOV_B32 } else { op::V_MOV_B64 };
            let source = Operand::reg(Reg::V0, dwords);
            Inst::with_operands(op, &[Operand::reg(Reg::vgpr(first), dwords)], &[source]).encode(&target).is_ok()
        };
        assert!(encodes(255, 1) && encodes(254, 2));
        assert!(!encodes(256, 1) && !encodes(256, 2) && !encodes(1023, 1));
    }
}
