//! What an instruction does besides reading and writing its values, as far as its place in the order depends on it.

use crate::machine::{Instruction, Kind, Pseudo};
use wavelift_isa::{Access, Category, Implicit, Reg, RegRange, Target, op};

/// Whether nothing may be moved across the instruction.
#[inline]
pub fn is_boundary(instruction: &Instruction) -> bool {
    match instruction.kind {
        Kind::Real => {
            matches!(
                instruction.inst.op,
                op::S_DENORM_MODE
                    | op::S_ROUND_MODE
                    | op::S_SETREG_B32
                    | op::S_SETREG_IMM32_B32
                    | op::S_GETREG_B32
                    | op::S_SETPRIO
                    | op::S_NOP
            ) || instruction.inst.op.info().category == Category::Branch
        }
        Kind::Entry | Kind::LanesLeave | Kind::Call | Kind::Return | Kind::Pseudo(Pseudo::InlineAsm(_)) => true,
        Kind::Undefined => instruction.pinned,
        _ => false,
    }
}

#[inline]
pub fn is_load(instruction: &Instruction) -> bool {
    let info = instruction.inst.op.info();
    (info.access.is_some_and(|access| access != Access::Store) || info.category == Category::Lds)
        && !instruction.definitions.is_empty()
}

#[inline]
pub fn reads_scc(instruction: &Instruction) -> bool {
    let inst = &instruction.inst;
    inst.op.info().implicit_reads.contains(Implicit::SCC) || inst.src[..3].iter().any(|it| it.starts_at(Reg::SCC))
}

/// Which of EXEC, M0 and SCC the instruction writes.
#[inline]
pub fn special_writes(instruction: &Instruction) -> Implicit {
    let by_kind = match instruction.kind {
        Kind::Pseudo(Pseudo::IndexedMove { .. }) => Implicit::SCC | Implicit::M0,
        Kind::Pseudo(_) => Implicit::SCC,
        _ => Implicit::empty(),
    };
    instruction.inst.op.info().implicit_writes
        | by_kind
        | named(instruction.inst.dst.iter().filter_map(|it| it.range()))
}

/// Which of EXEC and M0 it reads.
pub fn special_reads(instruction: &Instruction, target: &Target) -> Implicit {
    let inst = &instruction.inst;
    let is_scalar =
        matches!(inst.op.info().category, Category::Salu | Category::Smem) && instruction.kind == Kind::Real;
    let by_unit = if is_scalar { Implicit::empty() } else { Implicit::EXEC };
    inst.implicit_reads(target) | by_unit | named(inst.src.iter().filter_map(|it| it.range()))
}

#[inline]
fn named(operands: impl Iterator<Item = RegRange>) -> Implicit {
    operands.fold(Implicit::empty(), |named, range| match range.first {
        Reg::EXEC | Reg::EXEC_HI => named | Implicit::EXEC,
        Reg::M0 => named | Implicit::M0,
        _ => named,
    })
}
