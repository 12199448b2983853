//! The instructions that cure violations.

use super::{Cure, Violation};
use crate::pipeline::{AluWait, Counter, Wait};
use crate::{CompactInst, Feature, Form, Operand, Reg, Slot, Target, op};

/// The most wait states that one `s_nop` makes on every generation.
const LONGEST_NOP: u8 = 8;

/// All that must go before one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Remedy {
    pub wait_states: u8,
    others: OtherCures,
    pub alu_wait: AluWait,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    struct OtherCures: u8 {
        /// Their count.
        const VECTOR_NOPS = 0x1f;
        const VECTOR_MOVE = 0x20;
        const SCALAR_MOVE = 0x40;
        const STORE_WAIT = 0x80;
    }
}

impl Remedy {
    #[inline]
    pub fn is_none(self) -> bool {
        let [low, high] = self.alu_wait.bits().to_le_bytes();
        u32::from_le_bytes([self.wait_states, self.others.bits(), low, high]) == 0
    }

    #[inline]
    fn vector_nops(self) -> u8 {
        (self.others & OtherCures::VECTOR_NOPS).bits()
    }

    pub fn add(&mut self, violation: Violation) {
        match violation.rule.cure {
            Cure::WaitStates => self.wait_states = self.wait_states.max(violation.missing),
            Cure::AluWait(wait) => self.alu_wait |= wait,
            Cure::VectorNop => {
                let count = OtherCures::from_bits_retain(self.vector_nops().max(violation.missing));
                self.others = self.others.difference(OtherCures::VECTOR_NOPS) | count;
            }
            Cure::VectorMove => self.others |= OtherCures::VECTOR_MOVE,
            Cure::ScalarMove => self.others |= OtherCures::SCALAR_MOVE,
            Cure::StoreWait => self.others |= OtherCures::STORE_WAIT,
        }
    }

    pub fn for_each_instruction(self, before: &CompactInst, target: &Target, mut visit: impl FnMut(&CompactInst)) {
        if !self.alu_wait.is_empty() {
            visit(&self.alu_wait.instruction(target));
        }
        if self.others.contains(OtherCures::STORE_WAIT) {
            Wait::drain([Counter::Store], target).for_each_instruction(target, &mut visit);
        }
        if self.others.contains(OtherCures::SCALAR_MOVE) {
            visit(&CompactInst::with_slots(
                op::S_MOV_B32,
                &[Slot::reg(Reg::NULL, 1)],
                &[Slot::of(Operand::integer(0))],
            ));
        }
        if self.others.contains(OtherCures::VECTOR_MOVE) && target.has(Feature::VgprMsb) {
            // The mode may give a move's source and result different high bits. This names no VGPR.
            let (nowhere, zero) = (Slot::reg(Reg::NULL, 1), Slot::of(Operand::integer(0)));
            visit(&CompactInst {
                form: Form::Vop3,
                ..CompactInst::with_slots(op::V_CMP_EQ_U32, &[nowhere], &[zero; 2])
            });
        } else if self.others.contains(OtherCures::VECTOR_MOVE) {
            visit(&CompactInst::with_slots(op::V_MOV_B32, &before.src[..1], &before.src[..1]));
        }
        for _ in 0..self.vector_nops() {
            visit(&CompactInst::new(op::V_NOP));
        }
        for done in (0..self.wait_states).step_by(LONGEST_NOP.into()) {
            visit(&CompactInst::with_simm16(op::S_NOP, u16::from(LONGEST_NOP.min(self.wait_states - done)) - 1));
        }
    }
}
