//! The fields that are packed into 16-bit immediates.

use crate::{Generation, Target};

/// The counts that `s_waitcnt` waits for. A count at its maximum waits for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// Every count at its maximum.
    pub fn none(target: &Target) -> Waitcnt {
        Waitcnt::unpack(u16::MAX, target)
    }

    /// Counts above their maximum are taken as the maximum.
    pub fn pack(self, target: &Target) -> u16 {
        let most = Waitcnt::none(target);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(u16::from);
        match target.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10 => {
                vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 0xf
            }
            Generation::Gfx11 | Generation::Gfx12 => vm << 10 | lgkm << 4 | exp,
        }
    }

    pub fn unpack(simm16: u16, target: &Target) -> Waitcnt {
        let field = |first: u32, bits: u32| (simm16 >> first & ((1 << bits) - 1)) as u8;
        let (vm, exp, lgkm) = match target.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => (field(0, 4), field(4, 3), field(8, 4)),
            Generation::Gfx9 => (field(14, 2) << 4 | field(0, 4), field(4, 3), field(8, 4)),
            Generation::Gfx10 => (field(14, 2) << 4 | field(0, 4), field(4, 3), field(8, 6)),
            Generation::Gfx11 | Generation::Gfx12 => (field(10, 6), field(0, 3), field(4, 6)),
        };
        Waitcnt { vm, exp, lgkm }
    }
}

/// The bits of a hardware register that `s_getreg` and `s_setreg` reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HwReg {
    pub id: u8,
    pub offset: u8,
    /// From 1 to 32.
    pub size: u8,
}

impl HwReg {
    /// The id of the register with the floating-point modes.
    pub const MODE: u8 = 1;
    /// The bit of that register which lets CDNA5 have several groups of accesses under way that may be replayed.
    pub const REPLAY_MODE_BIT: u8 = 25;

    pub const fn pack(self) -> u16 {
        (self.size as u16 - 1) << 11 | (self.offset as u16) << 6 | self.id as u16
    }

    pub const fn unpack(simm16: u16) -> HwReg {
        HwReg { id: simm16 as u8 & 0x3f, offset: (simm16 >> 6) as u8 & 0x1f, size: (simm16 >> 11) as u8 + 1 }
    }
}
