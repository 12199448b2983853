//! The instructions that cure violations.

use super::{Cure, Violation};
use crate::pipeline::{AluWait, Counter, Wait};
use crate::{Inst, Operand, Reg, Target, op};

/// The most wait states that one `s_nop` makes on every generation.
const LONGEST_NOP: u8 = 8;

/// All that must go before one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Remedy {
    pub wait_states: u8,
    pub alu_wait: AluWait,
    vector_nop: bool,
    vector_move: bool,
    scalar_move: bool,
    store_wait: bool,
}

impl Remedy {
    #[inline]
    pub fn is_none(self) -> bool {
        self == Remedy::default()
    }

    pub fn add(&mut self, violation: Violation) {
        match violation.rule.cure {
            Cure::WaitStates => self.wait_states = self.wait_states.max(violation.missing),
            Cure::AluWait(wait) => self.alu_wait |= wait,
            Cure::VectorNop => self.vector_nop = true,
            Cure::VectorMove => self.vector_move = true,
            Cure::ScalarMove => self.scalar_move = true,
            Cure::StoreWait => self.store_wait = true,
        }
    }

    pub fn for_each_instruction(self, before: &Inst, target: &Target, mut visit: impl FnMut(&Inst)) {
        if !self.alu_wait.is_empty() {
            visit(&self.alu_wait.instruction(target));
        }
        if self.store_wait {
            Wait::drain([Counter::Store], target).for_each_instruction(target, &mut visit);
        }
        if self.scalar_move {
            visit(&Inst::with_operands(op::S_MOV_B32, &[Operand::reg(Reg::NULL, 1)], &[Operand::integer(0)]));
        }
        if self.vector_move {
            visit(&Inst::with_operands(op::V_MOV_B32, &before.src[..1], &before.src[..1]));
        }
        if self.vector_nop {
            visit(&Inst::new(op::V_NOP));
        }
        for done in (0..self.wait_states).step_by(LONGEST_NOP.into()) {
            visit(&Inst::with_simm16(op::S_NOP, u16::from(LONGEST_NOP.min(self.wait_states - done)) - 1));
        }
    }
}
