//! What a work-item does by itself: its stack, its memory accesses, and what it asks about its place.

use super::arithmetic::Operand;
use super::dispatch::{Position, Segments};
use super::memory::UNWRITTEN;
use super::{Datum, Interpreter, Outcome};
use crate::{Access, AddressSpace, AtomicOp, FloatMode, Intrinsic, Layout, Op, Type};

const MAX_STACK_BYTES: u64 = 1 << 21;

#[derive(Default)]
pub(super) struct WorkItem {
    pub stack: Vec<u8>,
    pub position: Position,
    pub segments: Segments,
}

impl WorkItem {
    pub(super) fn lane(&self, machine: &Interpreter) -> u32 {
        self.position.index % machine.wave_size
    }

    /// The address of new room on the stack.
    pub(super) fn reserve(&mut self, layout: Layout) -> Outcome<Datum> {
        let start = (self.stack.len() as u64).next_multiple_of(layout.align.into());
        let end = start.saturating_add(layout.size);
        if end > MAX_STACK_BYTES {
            return Err("the stack overflows".to_owned());
        }
        self.stack.resize(end as usize, UNWRITTEN);
        Ok(Datum::Bits(start.into()))
    }

    /// The address of a new copy of what lies on the stack at `original`.
    pub(super) fn copy(&mut self, machine: &mut Interpreter, original: &Datum, layout: Layout) -> Outcome<Datum> {
        let (original, copy) = (original.bits() as u64, self.reserve(layout)?);
        let bytes = machine.memory.bytes(&mut self.stack, AddressSpace::Private, original, layout.size)?.to_vec();
        self.stack[copy.bits() as usize..].copy_from_slice(&bytes);
        Ok(copy)
    }

    pub(super) fn result(
        &mut self,
        machine: &mut Interpreter,
        op: Op,
        ty: Type,
        operands: &[Operand],
        mode: FloatMode,
    ) -> Outcome<Datum> {
        let number = |at: usize| operands[at].datum.bits() as u64;
        match op {
            Op::Load(access) => return self.load(machine, access, number(0), ty),
            Op::Store(access) => self.store(machine, access, number(0), &operands[1])?,
            Op::Atomic(operation, access) => {
                let old = Operand { ty, datum: self.load(machine, access, number(0), ty)? };
                let datum = updated(machine, operation, &old, &operands[1], mode)?;
                self.store(machine, access, number(0), &Operand { ty, datum })?;
                return Ok(old.datum);
            }
            Op::CompareSwap(access) => {
                let old = self.load(machine, access, number(0), ty)?;
                if old == operands[1].datum {
                    self.store(machine, access, number(0), &operands[2])?;
                }
                return Ok(old);
            }
            Op::MemCopy { .. } | Op::MemSet(_) if number(2) == 0 => {}
            Op::MemCopy { to, from, .. } => {
                let bytes = self.bytes(machine, from, number(1), number(2))?.to_vec();
                self.bytes(machine, to, number(0), number(2))?.copy_from_slice(&bytes);
            }
            Op::MemSet(access) => self.bytes(machine, access, number(0), number(2))?.fill(number(1) as u8),
            Op::DynamicAlloca { align_log2 } => {
                return self.reserve(Layout { size: number(0), align: 1 << align_log2 });
            }
            Op::StackSave => return Ok(Datum::Bits(self.stack.len() as u128)),
            Op::StackRestore => self.stack.truncate(number(0) as usize),
            Op::Fence(_) => {}
            Op::Intrinsic(intrinsic) => return self.intrinsic(machine, intrinsic, ty, operands, mode),
            Op::Native(native) => return self.native(machine, native, ty, operands, mode),
            _ => return machine.compute(op, ty, operands, mode),
        }
        Ok(Datum::default())
    }

    fn intrinsic(
        &self,
        machine: &mut Interpreter,
        intrinsic: Intrinsic,
        ty: Type,
        operands: &[Operand],
        mode: FloatMode,
    ) -> Outcome<Datum> {
        use Intrinsic::*;
        match intrinsic {
            Trap => Err("the kernel traps".to_owned()),
            BarrierSignal | WaveBarrier | SchedBarrier | SchedGroup | Interleave | Waitcnt | Sleep | SetPriority
            | DebugTrap => Ok(Datum::default()),
            AsyncLoad | AsyncMark | WaitAsyncMark | Prefetch => Ok(Datum::default()),
            MbcntLo | MbcntHi => {
                let lower_lanes = (1u64 << self.lane(machine)) - 1;
                let half = if intrinsic == MbcntHi { lower_lanes >> 32 } else { lower_lanes } as u32;
                let [mask, start] = [0, 1].map(|at| operands[at].datum.bits() as u32);
                Ok(Datum::Bits(start.wrapping_add((mask & half).count_ones()).into()))
            }
            _ => match machine.launch_value(intrinsic, self.position, self.segments) {
                Some(bits) => Ok(Datum::Bits(bits.into())),
                None => machine.compute(Op::Intrinsic(intrinsic), ty, operands, mode),
            },
        }
    }

    pub(super) fn bytes<'m>(
        &'m mut self,
        machine: &'m mut Interpreter,
        access: Access,
        address: u64,
        length: u64,
    ) -> Outcome<&'m mut [u8]> {
        if !address.is_multiple_of(access.align()) {
            return Err(format!("{address:#x} lacks the alignment of {} that the access states", access.align()));
        }
        machine.memory.bytes(&mut self.stack, access.space, address, length)
    }

    fn load(&mut self, machine: &mut Interpreter, access: Access, address: u64, ty: Type) -> Outcome<Datum> {
        let (aggregates, ty) = (&machine.module.aggregates, type_in_memory(access, ty));
        let size = aggregates.store_size(ty);
        let bytes = self.bytes(machine, access, address, size + gap(access, size))?;
        if access.spacing() == 1 {
            return Ok(Datum::read(aggregates, ty, bytes));
        }
        let half = size as usize / 2;
        Ok(Datum::read(aggregates, ty, &[&bytes[..half], &bytes[bytes.len() - half..]].concat()))
    }

    fn store(&mut self, machine: &mut Interpreter, access: Access, address: u64, data: &Operand) -> Outcome<()> {
        let (aggregates, ty) = (&machine.module.aggregates, type_in_memory(access, data.ty));
        let size = aggregates.store_size(ty);
        let bytes = self.bytes(machine, access, address, size + gap(access, size))?;
        // The gap makes way while the halves are written side by side.
        let (half, gap) = (size as usize / 2, gap(access, size) as usize);
        bytes[half..].rotate_left(gap);
        data.datum.write(aggregates, ty, &mut bytes[..size as usize]);
        bytes[half..].rotate_right(gap);
        Ok(())
    }
}

/// The bytes between the halves of an access of `size`.
fn gap(access: Access, size: u64) -> u64 {
    (access.spacing() - 1) * size / 2
}

fn type_in_memory(access: Access, ty: Type) -> Type {
    if access.narrow_bytes == 0 { ty } else { Type::int(8 * u32::from(access.narrow_bytes)) }
}

/// What an atomic operation leaves in memory.
fn updated(
    machine: &mut Interpreter,
    operation: AtomicOp,
    old: &Operand,
    data: &Operand,
    mode: FloatMode,
) -> Outcome<Datum> {
    if let Some(op) = operation.arithmetic() {
        return machine.compute(op, old.ty, &[old.clone(), data.clone()], mode);
    }
    let (before, operand) = (old.datum.bits(), data.datum.bits());
    let bits = match operation {
        AtomicOp::Nand => !(before & operand) & old.ty.mask(),
        AtomicOp::IncrementWrap if before >= operand => 0,
        AtomicOp::IncrementWrap => before + 1,
        AtomicOp::DecrementWrap => before.checked_sub(1).filter(|&less| less < operand).unwrap_or(operand),
        AtomicOp::SubConditional => before.checked_sub(operand).unwrap_or(before),
        _ => return Ok(data.datum.clone()),
    };
    Ok(Datum::Bits(bits))
}
