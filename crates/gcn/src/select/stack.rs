//! The frame: where the stack slots lie, their addresses, and space that is taken at run time.
//!
//! Where buffer instructions reach the stack, the stack and frame pointers count the bytes of the whole wave.

use super::Selector;
use super::source::Source;
use crate::abi::call::{FRAME_POINTER, STACK_ALIGN, STACK_POINTER};
use crate::machine::{Bank, Frame};
use wavelift_ir::{Callee, EntityRef, Error, Op, SlotId, Value};
use wavelift_isa::{Operand, Reg, op};

#[derive(Default)]
pub(super) struct Stack {
    /// For each slot, where its space starts within the frame.
    slots: Vec<u32>,
}

impl Selector<'_> {
    /// Places the slots after the `argument_bytes` that came on the stack.
    pub(super) fn lay_out_frame(&mut self, argument_bytes: u32) -> Result<(), Error> {
        let mut end = u64::from(argument_bytes);
        for (id, slot) in self.body.slots.iter() {
            let (align, size) = (u64::from(slot.layout.align.max(4)), slot.layout.size);
            let start = end.next_multiple_of(if self.is_over_aligned(id) { STACK_ALIGN.into() } else { align });
            self.stack.slots.push(start as u32);
            end = start + size + if self.is_over_aligned(id) { align - u64::from(STACK_ALIGN) } else { 0 };
        }
        let too_large = || Error::new(self.origin, format!("`{}` needs {end} bytes of stack", self.function.name));
        let fixed_size = i32::try_from(end.next_multiple_of(4)).map_err(|_| too_large())? as u32;
        let uses_stack_pointer =
            self.body.blocks.values().flat_map(|block| &block.insts).any(|&inst| match self.body[inst].op {
                Op::Call(call) => !matches!(self.body.calls[call].callee, Callee::Asm(_)),
                op => matches!(op, Op::DynamicAlloca { .. } | Op::StackSave | Op::StackRestore),
            });
        let is_taken = |reg: &Reg| reg.is_sgpr() && *reg >= STACK_POINTER;
        if uses_stack_pointer
            && (self.abi.setup.initial_sgprs > STACK_POINTER.index() || self.abi.results.iter().any(is_taken))
        {
            let message =
                format!("`{}` needs the stack pointer, so it can take and return only 32 SGPRs", self.function.name);
            return Err(Error::new(self.origin, message));
        }
        let base = if uses_stack_pointer { FRAME_POINTER } else { STACK_POINTER };
        self.out.frame = Frame { base: (!self.out.is_kernel).then_some(base), fixed_size, uses_stack_pointer };
        Ok(())
    }

    /// Whether the slot wants more alignment than the frame has, and so finds its place at run time.
    fn is_over_aligned(&self, slot: SlotId) -> bool {
        !self.out.is_kernel && self.body.slots[slot].layout.align > STACK_ALIGN
    }

    /// The offset in the frame of the slot that `value` is the address of.
    pub(super) fn place_in_frame(&self, value: Value) -> Option<i64> {
        let Op::SlotAddress(slot) = self.body[value].op else { return None };
        (!self.is_over_aligned(slot)).then(|| self.stack.slots[slot.index()].into())
    }

    pub(super) fn slot_address(&mut self, slot: SlotId) -> Source {
        let address = self.frame_address(self.stack.slots[slot.index()]);
        if self.is_over_aligned(slot) { self.align_up(address, self.body.slots[slot].layout.align) } else { address }
    }

    pub(super) fn frame_address(&mut self, offset: u32) -> Source {
        let base = self.out.frame.base.map_or(Source::ZERO, |base| self.lane_address(base));
        self.compute_with(Op::Add, base, offset)
    }

    fn align_up(&mut self, address: Source, align: u32) -> Source {
        let past = self.compute_with(Op::Add, address, align - 1);
        self.compute_with(Op::And, past, align.wrapping_neg())
    }

    /// How far the stack and frame pointers are shifted against a lane's addresses.
    fn pointer_shift(&self) -> u32 {
        self.abi.scratch.pointer_scale(self.target).ilog2()
    }

    fn lane_address(&mut self, pointer: Reg) -> Source {
        self.compute_with(Op::LShr, Source::physical(pointer, 1), self.pointer_shift())
    }

    fn stack_top(&mut self) -> Source {
        let mut draft = self.scalar_draft(op::S_MOV_B32, &[Source::physical(STACK_POINTER, 1)]);
        draft.pinned = true;
        let pointer = self.emit_result(draft, Bank::Scalar, 1);
        self.compute_with(Op::LShr, pointer, self.pointer_shift())
    }

    fn set_stack_top(&mut self, address: Source) {
        let pointer = self.compute_with(Op::Shl, address, self.pointer_shift());
        let mut draft = self.scalar_draft(op::S_MOV_B32, &[pointer]).pinned();
        draft.inst.dst[0] = Operand::reg(STACK_POINTER, 1);
        self.emit(draft);
    }

    pub(super) fn stack_operation(&mut self, value: Value) {
        match self.body[value].op {
            Op::DynamicAlloca { align_log2 } => {
                let ([size], top) = (self.operands(value), self.stack_top());
                let start = if 1 << align_log2 > STACK_ALIGN { self.align_up(top, 1 << align_log2) } else { top };
                let size = self.largest_in_wave(size);
                let size = self.align_up(size, STACK_ALIGN);
                let end = self.compute(Op::Add, start, size);
                self.set_stack_top(end);
                self.define(value, start);
            }
            Op::StackRestore => {
                let [top] = self.sources(value);
                self.set_stack_top(top);
            }
            _ => {
                let top = self.stack_top();
                self.define(value, top);
            }
        }
    }

    /// A uniform size that no active lane's exceeds, and that is less than twice the largest: the union of their bits.
    fn largest_in_wave(&mut self, size: Value) -> Source {
        let source = self.source(size).low();
        if !self.uniformity.is_divergent(size) {
            return self.in_bank(source, Bank::Scalar);
        }
        // No lane has a stack of 2^21 bytes.
        let bits = (self.known(size).width() - self.known(size).leading_zeros()).min(21);
        (self.known(size).trailing_zeros()..bits).fold(Source::ZERO, |union, bit| {
            let masked = self.compute_with(Op::And, source, 1 << bit);
            let lanes = self.vector(op::V_CMP_NE_U32, &[masked, Source::ZERO]);
            self.scalar(self.for_masks([op::S_AND_B32, op::S_AND_B64]), &[lanes, self.exec()]);
            let found = self.scalar(op::S_CSELECT_B32, &[Source::constant(1 << bit), Source::ZERO]);
            self.compute(Op::Or, union, found)
        })
    }
}
