//! One look at a function, for the work that LLVM's optimiser leaves to a back end.

use crate::version_runs;
use wavelift_ir::{AddressSpace, Body, Op, Type, Value};

pub(crate) struct Needs {
    pub has_slots: bool,
    pub has_flat_pointers: bool,
    /// Enough sums that may wrap are extended to make a run of accesses.
    pub has_wrapping_indices: bool,
}

impl Needs {
    pub fn of(body: &Body) -> Self {
        let flat = Type::pointer(AddressSpace::Flat);
        let is_flat = |&value: &Value| match body[value].op {
            ref op if op.is_arithmetic() => body[value].ty == flat,
            Op::MemCopy { to, from, .. } => [to.space, from.space].contains(&AddressSpace::Flat),
            Op::MemSet(access) => access.space == AddressSpace::Flat,
            op => op.access().is_some_and(|access| access.space == AddressSpace::Flat) || body[value].ty == flat,
        };
        let (mut has_made_flat, mut wrapping) = (false, 0);
        for (value, inst) in body.made() {
            has_made_flat |= inst.ty == flat;
            if matches!(inst.op, Op::SExt | Op::ZExt) {
                wrapping += usize::from(version_runs::extends_wrapping_sum(body, value));
            }
        }
        let has_wrapping_indices = wrapping >= version_runs::SHORTEST_RUN - 1;
        let has_flat_pointers = has_made_flat && body.blocks.values().any(|data| data.insts.iter().any(is_flat));
        Self { has_slots: !body.slots.is_empty(), has_flat_pointers, has_wrapping_indices }
    }
}
