//! The two calling conventions of callable functions, over legal signatures: one `i32` for each register.
//!
//! The result's dwords come back in `v0` upwards. The stack grows upwards, and the stack pointer is a multiple of
//! [`STACK_ALIGN`] at each call, where it points at the first stack argument. `amdgpu_gfx` differs in its SGPRs, and in
//! that arguments take the place of the implicit inputs.

use super::Scratch;
use wavelift_ir::{CallingConvention, Layout, Passing, Signature};
use wavelift_isa::{Feature, Reg, Target};

/// The first of a pair.
pub const RETURN_ADDRESS: Reg = Reg::sgpr(30);
pub const STACK_POINTER: Reg = Reg::sgpr(32);
pub const FRAME_POINTER: Reg = Reg::sgpr(33);
pub const STACK_ALIGN: u32 = 16;

/// `v31` is kept for the work-item ids.
const ARGUMENT_VGPRS: u16 = 31;

/// Whether a value in this register outlasts a call. The three registers above have rules of their own, and are not
/// among these. Saved and unsaved registers alternate in runs of eight, so that any budget holds some of each.
pub const fn is_callee_saved(reg: Reg) -> bool {
    let (index, odd_run) = (reg.index(), reg.index() / 8 % 2 == 1);
    match () {
        () if reg.is_sgpr() => index >= 34 && (!odd_run || index >= 96),
        () if reg.is_vgpr() => index >= 40 && index < 256 && odd_run,
        () => reg.is_agpr() && index >= 32,
    }
}

/// The same for an SGPR in a call to an `amdgpu_gfx` function, which even keeps those of its arguments.
pub const fn is_saved_in_graphics(sgpr: u16) -> bool {
    matches!(sgpr, 4..30 | 64..)
}

/// Whether any accumulation register outlasts a call. Where none does, [`is_callee_saved`] does not hold for them.
pub fn saves_agprs(target: &Target) -> bool {
    target.has(Feature::Gfx90aInsts)
}

/// Where `inreg` arguments go: around the inputs, and around the scratch resource if there is one.
pub fn argument_sgprs(convention: CallingConvention, target: &Target) -> impl Iterator<Item = Reg> {
    let before_inputs = match Scratch::of(target) {
        _ if convention == CallingConvention::Graphics => 4..16,
        Scratch::Instructions => 0..4,
        Scratch::Buffer { .. } => 0..0,
    };
    before_inputs.chain(16..RETURN_ADDRESS.0).map(Reg::sgpr)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An `inreg` argument goes to a VGPR once the SGPRs have run out, but to the stack in `amdgpu_gfx`.
    Register(Reg),
    /// A dword this far past the stack pointer.
    Stack(u32),
    /// `byval`: the caller copies the bytes there, and the callee's argument is their address.
    Copied { offset: u32, layout: Layout },
    /// An input of a pixel shader that nothing reads, and that the hardware leaves out.
    Absent,
}

#[derive(Clone, Debug, Default)]
pub struct Assignment {
    pub arguments: Vec<Argument>,
    pub stack_bytes: u32,
}

impl Assignment {
    pub fn of(signature: &Signature, target: &Target) -> Self {
        let is_graphics = signature.convention == CallingConvention::Graphics;
        let mut sgprs = argument_sgprs(signature.convention, target);
        let mut vgprs = (0..ARGUMENT_VGPRS + u16::from(is_graphics)).map(Reg::vgpr);
        let mut end = 0u64;
        let mut stack = |layout: Layout| {
            let offset = end.next_multiple_of(layout.align.max(4).into());
            end = offset + layout.size.max(4).next_multiple_of(4);
            offset as u32
        };
        let arguments = signature.parameters.iter().map(|parameter| {
            let register = match parameter.passing {
                Passing::ByValue(layout) => return Argument::Copied { offset: stack(layout), layout },
                Passing::OnStack => None,
                Passing::InRegister if is_graphics => sgprs.next(),
                Passing::InRegister => sgprs.next().or_else(|| vgprs.next()),
                Passing::Direct | Passing::ByReference(_) => vgprs.next(),
            };
            register.map_or_else(|| Argument::Stack(stack(Layout { size: 4, align: 4 })), Argument::Register)
        });
        Self { arguments: arguments.collect(), stack_bytes: u32::try_from(end).unwrap_or(u32::MAX) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lists are those of the registers that `llc-22` saves in a function that overwrites them all.
    #[test]
    fn saved_registers_are_llvms() {
        let saved =
            |make: fn(u16) -> Reg, count| (0..count).filter(|&index| is_callee_saved(make(index))).collect::<Vec<_>>();
        assert_eq!(
            saved(Reg::sgpr, 106),
            [34..40, 48..56, 64..72, 80..88, 96..106].into_iter().flatten().collect::<Vec<_>>()
        );
        assert_eq!(saved(Reg::vgpr, 80), [40..48, 56..64, 72..80].into_iter().flatten().collect::<Vec<_>>());
        assert!(!is_callee_saved(Reg::VCC));
    }
}
