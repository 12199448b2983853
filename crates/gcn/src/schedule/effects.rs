//! What an instruction does besides reading and writing its values, as far as its place in the order depends on it.

use crate::machine::{Async, Hint, Instruction, Kind, Pseudo};
use wavelift_isa::pipeline::{Class, Counter, Wait};
use wavelift_isa::{Category, Implicit, Reg, RegRange, SideTable, Target, op};

/// Whether nothing may be moved across the instruction.
#[inline]
pub fn is_boundary(instruction: &Instruction) -> bool {
    match instruction.kind {
        Kind::Real => {
            matches!(
                instruction.inst.op,
                op::S_DENORM_MODE | op::S_ROUND_MODE | op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 | op::S_NOP
            ) || instruction.inst.op == op::S_GETREG_B32 && instruction.pinned
                || instruction.inst.op.info().category == Category::Branch
        }
        Kind::Entry | Kind::LanesLeave | Kind::Call | Kind::Return | Kind::Pseudo(Pseudo::InlineAsm(_)) => true,
        Kind::Hint(Hint::Barrier { passing }) => passing == 0,
        _ => false,
    }
}

/// Whether the instruction only orders waves, as a barrier or a fence does, and so means nothing to bytes that none has
/// written.
pub fn only_synchronises(instruction: &Instruction, table: &SideTable, target: &Target) -> bool {
    let info = instruction.inst.op.info();
    match instruction.kind {
        Kind::SoftWait | Kind::Async(Async::Release) | Kind::Undefined => true,
        // A program that waits for vector memory by itself counts its loads.
        Kind::Real if info.class.contains(Class::COUNTER_WAIT) => {
            Wait::of(&instruction.inst, table, target).count(Counter::Load).is_none()
        }
        Kind::Real => {
            let is_invalidation = info.category.is_vmem() && info.access.is_none() && instruction.uses.is_empty();
            let is_barrier = matches!(instruction.inst.op, op::S_BARRIER | op::S_BARRIER_SIGNAL | op::S_BARRIER_WAIT);
            is_invalidation || is_barrier || instruction.inst.op == op::S_SETPRIO
        }
        _ => false,
    }
}

/// Whether the instruction waits for all accesses to LDS, and for all to vector memory.
pub fn drains(instruction: &Instruction, table: &SideTable, target: &Target) -> [bool; 2] {
    if !instruction.inst.op.info().class.contains(Class::COUNTER_WAIT) {
        return [false; 2];
    }
    let wait = Wait::of(&instruction.inst, table, target);
    [Counter::Lds, Counter::Load].map(|counter| wait.count(counter) == Some(0))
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
