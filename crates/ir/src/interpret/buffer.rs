//! Accesses through a buffer resource, without formats or swizzling, and loads into LDS.
//!
//! What is out of range reads as zero and is not written, dword by dword. Where processors differ in what is out of
//! range, the access is an error.

use super::arithmetic::Operand;
use super::work_item::WorkItem;
use super::{Datum, Interpreter, Outcome};
use crate::native::{BufferAction, Conversion, Field, Role};
use crate::{Access, AddressSpace, FloatMode, Native, Op, ResourceLayout, Type};

const BYTES: Role = Role::Immediate(Field::Bytes);
const BYTE_OFFSET: Role = Role::Immediate(Field::ByteOffset);

impl WorkItem {
    pub(super) fn native(
        &mut self,
        machine: &mut Interpreter,
        native: Native,
        ty: Type,
        operands: &[Operand],
        mode: FloatMode,
    ) -> Outcome<Datum> {
        let (roles, aggregates) = (native.roles(), &machine.module.aggregates);
        let find = |role: Role| roles.iter().position(|&it| it == role).map(|at| &operands[at]);
        let number = |role: Role| find(role).map_or(0, |operand| operand.datum.bits() as u64);
        let (action, size, (address, in_range)) = match (native, find(Role::Resource)) {
            (Native::Buffer(buffer), Some(resource)) if buffer.conversion == Conversion::None && !ty.is_aggregate() => {
                let (mut bytes, size) = ([0; 16], number(BYTES).max(u64::from(buffer.data.bits() / 8)));
                resource.datum.write(aggregates, resource.ty, &mut bytes);
                let index = buffer.is_indexed.then(|| number(Role::Index));
                let offsets = [number(Role::Offset) + number(BYTE_OFFSET), number(Role::ScalarOffset)];
                (
                    buffer.action,
                    size,
                    locate(u128::from_le_bytes(bytes), machine.has_wide_records, index, offsets, size)?,
                )
            }
            (Native::Row(_), _) if find(BYTES).is_some() => {
                let address = number(Role::Address).wrapping_add_signed((number(BYTE_OFFSET) as i32).into());
                (BufferAction::LoadToLds, number(BYTES), (address, number(BYTES)))
            }
            _ => return Err(format!("the interpreter cannot run `{native}`")),
        };
        let global = Access::plain(AddressSpace::Global, 1);
        let atomic = match action {
            BufferAction::Atomic(operation) => Some(Op::Atomic(operation, global)),
            BufferAction::CompareSwap => Some(Op::CompareSwap(global)),
            _ => None,
        };
        if let Some(op) = atomic.filter(|_| in_range == size) {
            // The new value comes first here, and last in a plain compare-and-swap.
            let data = roles.iter().zip(operands).filter(|(role, _)| **role == Role::Data).map(|(_, it)| it.clone());
            let pointer = Operand { ty: Type::I64, datum: Datum::Bits(address.into()) };
            return self.result(machine, op, ty, &[pointer].into_iter().chain(data.rev()).collect::<Vec<_>>(), mode);
        }
        // A legal operand may be wider than what is moved.
        let mut moved = vec![0; size.next_multiple_of(4) as usize];
        let memory = if in_range == 0 || atomic.is_some() {
            &mut [][..]
        } else {
            self.bytes(machine, global, address, in_range)?
        };
        if action == BufferAction::Store {
            operands[0].datum.write(aggregates, operands[0].ty, &mut moved);
            memory.copy_from_slice(&moved[..memory.len()]);
            return Ok(Datum::default());
        }
        moved[..memory.len()].copy_from_slice(memory);
        if action != BufferAction::LoadToLds {
            return Ok(Datum::read(aggregates, ty, &moved));
        }
        let start = (number(Role::M0) as u32).wrapping_add(number(BYTE_OFFSET) as u32);
        let place = u64::from(start) + u64::from(self.lane(machine)) * if size > 4 { 16 } else { 4 };
        self.bytes(machine, Access::plain(AddressSpace::Local, 1), place, moved.len() as u64)?.copy_from_slice(&moved);
        Ok(Datum::default())
    }
}

/// The address of an access of `size` bytes, and how many of them are in range.
fn locate(
    resource: u128,
    is_wide: bool,
    index: Option<u64>,
    [offset, scalar_offset]: [u64; 2],
    size: u64,
) -> Outcome<(u64, u64)> {
    let fields = ResourceLayout::new(is_wide).fields().map(|bits| (resource >> bits.start) as u64 % (1 << bits.len()));
    let (base, stride, records) = (fields[0], fields[1] % (1 << 14), fields[2]);
    let (index, offset) = if is_wide { (None, stride * index.unwrap_or(0) + offset) } else { (index, offset) };
    let below = |offset: u64| records.saturating_sub(offset).min(size);
    let in_range = index.map_or(below(offset), |index| if index < records { size } else { 0 });
    if index.is_none() && (in_range != below(offset + scalar_offset) || in_range < size && !in_range.is_multiple_of(4))
    {
        return Err("processors differ in whether this access is in range".to_owned());
    }
    Ok((base + stride * index.unwrap_or(0) + offset + scalar_offset, in_range))
}
