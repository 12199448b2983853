//! Calls, and the addresses of functions and variables.

use super::Selector;
use super::address::StackAddress;
use super::emit::Draft;
use super::inputs::registers_at;
use super::source::{Part, Parts, Source};
use crate::abi::call::{Argument, Assignment, RETURN_ADDRESS, STACK_POINTER};
use crate::abi::{Input, Inputs, Location, Scratch, callable_location};
use crate::addresses::{is_absolute, needs_table};
use crate::machine::{Bank, Constraint, Kind, Place, Pseudo};
use wavelift_ir::{CallId, Callee, Error, Layout, Op, Symbol, Value};
use wavelift_isa::{Reg, op, slot};

/// How many loads of a `byval` copy go before their stores.
const COPY_BATCH: usize = 8;

impl Selector<'_> {
    pub(super) fn symbol_address(&mut self, symbol: Symbol, dwords: usize) -> Source {
        if let Symbol::Global(id) = symbol
            && let Some(address) = self.module.globals[id].fixed_address
        {
            return Source::constant(address);
        }
        let is_absolute = is_absolute(self.module, symbol, self.abi);
        let (through_table, width) =
            if is_absolute { (false, dwords.min(2) as u8) } else { (needs_table(self.module, symbol), 2) };
        // It stands for a sequence that writes SCC as this operation does.
        let mut draft = Draft::new(op::S_ADD_U32);
        draft.kind = Kind::Pseudo(Pseudo::address_of(symbol, through_table));
        let first = self.write(&mut draft, Place::Hidden, Bank::Scalar, width, Constraint::Any);
        self.emit(draft);
        let mut address = Source::registers(first, width);
        if through_table {
            let (mut load, entry) = (Draft::new(op::S_LOAD_B64), self.registers(address.parts(), Bank::Scalar));
            load.read_slot(slot::BASE, &entry);
            address = Source::from_parts(&self.finish_scalar_load(load, 2));
        }
        if dwords == 1 { address.low() } else { address }
    }

    pub(super) fn return_address(&mut self) -> Source {
        if self.out.is_kernel { Source::from_parts(&[Source::ZERO.part(); 2]) } else { self.given(RETURN_ADDRESS) }
    }

    pub(super) fn call(&mut self, value: Value, id: CallId) -> Result<(), Error> {
        let (call, operands) = (&self.body.calls[id], self.body.operands(value));
        let address = match &call.callee {
            Callee::Asm(asm) => return self.inline_assembly(value, asm),
            Callee::Direct(function) => self.callee_address(*function),
            Callee::Indirect => self.source(operands[operands.len() - 1]),
        };
        let mut draft = Draft::new(op::S_SWAPPC_B64).pinned();
        draft.kind = Kind::Call;
        let address = self.registers(address.parts(), Bank::Scalar);
        draft.read_slot(0, &address);
        self.pass_inputs(&mut draft, self.needs.of_call(call) & self.abi.inputs);
        self.pass_scratch_resource(&mut draft);
        for (argument, &operand) in Assignment::of(&call.signature, self.target).arguments.into_iter().zip(operands) {
            let part = self.source(operand).part();
            match argument {
                Argument::Register(reg) => self.pass_in(&mut draft, reg, part),
                Argument::Stack(offset) => self.store_to_stack(outgoing(offset.into()), Some(STACK_POINTER), 4, part),
                Argument::Absent => {}
                Argument::Copied { offset, layout } => self.copy_argument(operand, offset, layout),
            }
        }

        self.write(&mut draft, Place::Destination(0), Bank::Scalar, 2, Constraint::Fixed(RETURN_ADDRESS));
        let returned = (0..self.dwords(self.body[value].ty) as u16).map(Reg::vgpr);
        let define =
            |reg| Part::Register(self.write(&mut draft, Place::Hidden, Bank::Vector, 1, Constraint::Fixed(reg)));
        let result: Parts = returned.map(define).collect();
        self.emit(draft);
        self.forget_copies();
        self.define_parts(value, &result);
        Ok(())
    }

    /// An entry point may keep it elsewhere than a callee looks for it.
    fn pass_scratch_resource(&mut self, draft: &mut Draft) {
        if let (Scratch::Buffer { resource: own }, Scratch::Buffer { resource }) =
            (self.abi.scratch, Scratch::of(self.target))
            && own != resource
        {
            for half in [0, 2] {
                let copy = self.read_physical(Source::physical(own.plus(half), 2));
                let registers = self.registers(copy.parts(), Bank::Scalar);
                draft.read(Place::Hidden, &registers, Constraint::Fixed(resource.plus(half)));
            }
        }
    }

    fn pass_inputs(&mut self, draft: &mut Draft, inputs: Inputs) {
        for input in inputs.iter().filter(|input| !Input::WORKITEM.contains(input)) {
            let place = registers_at(callable_location(self.target, input)).filter(|range| !range.first.is_ttmp());
            if let Some(range) = place {
                let source = self.input(input);
                let registers = self.registers(source.parts(), Bank::Scalar);
                draft.read(Place::Hidden, &registers, Constraint::Fixed(range.first));
            }
        }
        let ids = Input::WORKITEM.into_iter().filter(|&id| inputs.contains(id));
        let mut packed = None;
        for id in ids {
            let Location::Field { reg, shift, .. } = callable_location(self.target, id) else { continue };
            let placed = match self.abi.location(id) {
                Location::Field { reg: own, shift: own_shift, .. } if own_shift == shift => self.given(own),
                _ => {
                    let id = self.input(id);
                    self.compute_with(Op::Shl, id, shift.into())
                }
            };
            packed = match packed {
                Some((_, others)) if others != placed => Some((reg, self.compute(Op::Or, others, placed))),
                _ => Some((reg, placed)),
            };
        }
        if let Some((reg, packed)) = packed {
            self.pass_in(draft, reg, packed.part());
        }
    }

    fn copy_argument(&mut self, pointer: Value, offset: u32, layout: Layout) {
        let (from, unit) = (self.split_private(pointer), u64::from(layout.align.min(4)));
        let whole = layout.size / unit * unit;
        let pieces =
            (0..whole).step_by(unit as usize).map(|at| (at, unit)).chain((whole..layout.size).map(|at| (at, 1)));
        for batch in pieces.collect::<Vec<_>>().chunks(COPY_BATCH) {
            let load = |&(at, bytes): &(u64, u64)| {
                let address = StackAddress { offset: from.offset + at as i64, ..from };
                self.load_from_stack(address, self.out.frame.base, bytes).part()
            };
            let loaded: Parts = batch.iter().map(load).collect();
            for (&(at, bytes), part) in batch.iter().zip(loaded) {
                self.store_to_stack(outgoing(u64::from(offset) + at), Some(STACK_POINTER), bytes, part);
            }
        }
    }
}

/// A place among the stack arguments of a call, which start at the stack pointer.
fn outgoing(offset: u64) -> StackAddress {
    StackAddress { in_frame: true, variable: Source::ZERO, offset: offset as i64 }
}
