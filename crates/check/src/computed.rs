//! Follows the arithmetic between `s_getpc_b64` and a far branch or a call.

use wavelift_isa::pipeline::Step;
use wavelift_isa::{Inst, Operand, Reg, RegRange, op};

/// An address in a pair of SGPRs that comes from `s_getpc_b64` and constants.
#[derive(Clone, Copy, Debug)]
pub struct Computed {
    pub pair: Reg,
    pub address: u64,
    /// The SGPR that was last given a constant since. Tensile's offsets go through one.
    offset: Option<(Reg, u32)>,
}

impl Computed {
    /// What is known once this instruction has run. `next` is the address after it.
    pub fn after(before: Option<Computed>, inst: &Inst, step: Step, next: u64) -> Option<Computed> {
        if inst.op == op::S_GETPC_B64 {
            return Some(Computed { pair: inst.dst[0].range()?.first, address: next, offset: None });
        }
        let before = before?;
        if step.writes(RegRange::new(before.pair, 2)) {
            return Some(Computed { address: before.address_after(inst)?, ..before });
        }
        let kept = before.offset.filter(|&(register, _)| !step.writes(RegRange::new(register, 1)));
        Some(Computed { offset: before.constant_result(inst).or(kept), ..before })
    }

    fn address_after(self, inst: &Inst) -> Option<u64> {
        let (address, is_low) = (self.address, inst.dst[0].starts_at(self.pair));
        let constant = || self.value(inst.src[1]).map(u64::from);
        Some(match inst.op {
            _ if inst.dst[0] != inst.src[0] => return None,
            op::S_SEXT_I32_I16 if !is_low => address,
            op::S_ADD_NC_U64 if is_low => {
                address.wrapping_add(inst.literal64().or(constant().filter(|it| it >> 31 == 0))?)
            }
            op::S_ADD_U32 if is_low => address.wrapping_add(constant()?),
            op::S_SUB_U32 if is_low => address.wrapping_sub(constant()?),
            op::S_ADDC_U32 if !is_low => address.wrapping_add(constant()? << 32),
            op::S_SUBB_U32 if !is_low => address.wrapping_sub(constant()? << 32),
            _ => return None,
        })
    }

    fn constant_result(self, inst: &Inst) -> Option<(Reg, u32)> {
        let source = |slot: usize| self.value(inst.src[slot]);
        let value = match inst.op {
            op::S_MOV_B32 => source(0)?,
            op::S_ADD_I32 | op::S_ADD_U32 => source(0)?.wrapping_add(source(1)?),
            op::S_ABS_I32 => (source(0)? as i32).unsigned_abs(),
            _ => return None,
        };
        Some((inst.dst[0].range()?.first, value))
    }

    fn value(self, operand: Operand) -> Option<u32> {
        constant(operand).or(self.offset.filter(|&(register, _)| operand.starts_at(register)).map(|(_, value)| value))
    }
}

/// The value of an operand that is an integer of 32 bits.
pub fn constant(operand: Operand) -> Option<u32> {
    match operand {
        Operand::Literal(literal) => Some(literal),
        Operand::Inline(inline) => Some(inline.as_integer()? as u32),
        _ => None,
    }
}
