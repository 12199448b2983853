//! The operand of `s_waitcnt_depctr`, which GFX12 calls `s_wait_alu`.

use crate::{CompactInst, Feature, Target, op};

bitflags::bitflags! {
    /// The counters of unfinished ALU work that must fall to zero. Each value is its field of the immediate.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct AluWait: u16 {
        /// Scalar ALU writes of SGPRs.
        const SA_SDST = 0x0001;
        /// Vector ALU writes of VCC.
        const VA_VCC = 0x0002;
        /// Memory instructions that have yet to read their registers.
        const VM_VSRC = 0x001c;
        /// All else that the instruction can wait for.
        const REST = 0x0180;
        /// Vector ALU writes of SGPRs.
        const VA_SDST = 0x0e00;
        /// Vector ALU writes of VGPRs.
        const VA_VDST = 0xf000;
    }
}

/// The bits of the immediate that hold counts. RDNA2 added one.
const COUNT_BITS: u16 = 0xff1f;
const HOLD_COUNT_BIT: u16 = 0x0080;

impl AluWait {
    pub fn from_immediate(immediate: u16) -> AluWait {
        AluWait::all().iter().filter(|field| immediate & field.bits() == 0).collect()
    }

    pub fn instruction(self, target: &Target) -> CompactInst {
        let holds = target.has(Feature::Gfx10_3Insts);
        let nothing = if holds { COUNT_BITS | HOLD_COUNT_BIT } else { COUNT_BITS };
        CompactInst::with_simm16(op::S_WAITCNT_DEPCTR, nothing & !self.bits())
    }
}
