//! What instructions ask of a wave's lanes, beyond each working on its own values.

use crate::native::Native;
use crate::{Body, Callee, InlineAsm, Intrinsic, Op, Value};
use wavelift_isa::op;

impl Body {
    /// Whether `inst` may read its operands in lanes that are not active.
    #[inline]
    pub fn may_read_inactive_lanes(&self, inst: Value) -> bool {
        match self[inst].op {
            ref op if op.is_arithmetic() => false,
            Op::Intrinsic(Intrinsic::ReadLane | Intrinsic::Permlane64) => true,
            Op::Intrinsic(Intrinsic::Permlane16 | Intrinsic::PermlaneX16) => {
                self.constant_bits(self.operands(inst)[4]) != Some(0)
            }
            Op::Native(native @ Native::Row(_)) => matches!(
                native.operations(),
                [op::V_PERMLANE16_VAR_B32
                    | op::V_PERMLANEX16_VAR_B32
                    | op::V_PERMLANE16_SWAP_B32
                    | op::V_PERMLANE32_SWAP_B32
                    | op::V_PERMLANE_BCAST_B32
                    | op::V_PERMLANE_UP_B32
                    | op::V_PERMLANE_DOWN_B32
                    | op::V_PERMLANE_XOR_B32
                    | op::DS_BPERMUTE_FI_B32]
            ),
            Op::Call(call) => matches!(self.calls[call].callee, Callee::Asm(_)),
            _ => false,
        }
    }
}

impl Op {
    /// Whether its result can stay in the registers of its operands, and so has what they have in inactive lanes.
    pub fn renames_registers(self) -> bool {
        matches!(self, Op::Bitcast | Op::Freeze | Op::Build | Op::Extract(_) | Op::Trunc | Op::AnyExt)
    }
}

impl InlineAsm {
    pub fn has_only_scalar_outputs(&self) -> bool {
        self.outputs().all(is_scalar_output)
    }

    /// Whether this dword of a legal result of several outputs is in a scalar register.
    pub fn is_scalar_dword(&self, dword: usize) -> bool {
        let sized = self.outputs().zip(&self.output_dwords);
        let mut owners = sized.flat_map(|(output, &dwords)| std::iter::repeat_n(output, dwords.into()));
        self.output_dwords.len() > 1 && owners.nth(dword).is_some_and(is_scalar_output)
    }

    /// The places of the operands that must be in scalar registers.
    pub fn scalar_inputs(&self) -> impl Iterator<Item = usize> {
        let inputs = self.constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with(['=', '~']));
        let is_scalar = |input: &str| match input.parse() {
            Ok(tied) => self.outputs().nth(tied).is_some_and(is_scalar_output),
            Err(_) => names_scalar(input),
        };
        inputs.enumerate().filter(move |(_, input)| is_scalar(input)).map(|(place, _)| place)
    }

    /// The constraint of each output, without its `=` and `&`.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.constraints.split(',').filter_map(|text| Some(text.strip_prefix('=')?.trim_start_matches('&')))
    }
}

fn names_scalar(constraint: &str) -> bool {
    match constraint.as_bytes() {
        [b'{', b'v' | b'a' | b'V' | b'A', b'0'..=b'9' | b'[', ..] => false,
        spelled => matches!(spelled, [b's'] | [b'{', ..]),
    }
}

/// As an input, `r` takes a vector register where it must.
fn is_scalar_output(constraint: &str) -> bool {
    constraint == "r" || names_scalar(constraint)
}
