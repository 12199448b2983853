//! A function's start and end: the registers that it is given, and those that it returns.

use super::Selector;
use super::address::StackAddress;
use super::emit::Draft;
use super::source::{Part, Parts, Source};
use crate::abi::call::{Argument, RETURN_ADDRESS};
use crate::abi::{Input, Location};
use crate::machine::{Bank, Constraint, Kind, Place};
use smallvec::SmallVec;
use wavelift_ir::{EntityRef, Error, Op, Value};
use wavelift_isa::{Feature, Reg, RegRange, op, slot};

/// What the function found in fixed registers.
#[derive(Default)]
pub(super) struct Inputs(SmallVec<[(Reg, Source); 8]>);

pub(super) fn bank_of(reg: Reg) -> Bank {
    match reg {
        _ if reg.is_scalar() => Bank::Scalar,
        _ if reg.is_vgpr() => Bank::Vector,
        _ => Bank::Accumulator,
    }
}

/// The registers that a location names.
pub(super) fn registers_at(location: Location) -> Option<RegRange> {
    match location {
        Location::Registers(range) | Location::PastKernarg { pointer: range, .. } => Some(range),
        Location::Field { reg, .. } => Some(RegRange::new(reg, 1)),
        Location::Constant(_) => None,
    }
}

impl Selector<'_> {
    pub(super) fn enter_function(&mut self) -> Result<(), Error> {
        let is_kernel = self.out.is_kernel;
        let assignment = &self.abi.assignment;
        self.lay_out_frame(assignment.stack_bytes)?;

        let mut entry = Draft::marker(Kind::Entry).pinned();
        let implicit = self.abi.inputs.iter().filter_map(|input| registers_at(self.abi.location(input)));
        let explicit = assignment.arguments.iter().filter_map(|argument| match *argument {
            Argument::Register(reg) => Some(RegRange::new(reg, 1)),
            _ => None,
        });
        let preloaded = self.abi.setup.preloaded.into_iter().flat_map(RegRange::regs).map(|reg| RegRange::new(reg, 1));
        let implicit = implicit.chain(preloaded);
        for RegRange { first, dwords } in
            implicit.chain(explicit).chain((!is_kernel).then_some(RegRange::new(RETURN_ADDRESS, 2)))
        {
            if !first.is_ttmp() && self.inputs.0.iter().all(|&(known, _)| known != first) {
                let vreg = self.write(&mut entry, Place::Hidden, bank_of(first), dwords, Constraint::Fixed(first));
                self.inputs.0.push((first, Source::registers(vreg, dwords)));
            }
        }
        self.emit(entry);

        for value in (0..if assignment.arguments.is_empty() { 0 } else { self.body.value_count() }).map(Value::new) {
            let Op::Argument(index) = self.body[value].op else { continue };
            let source = match assignment.arguments.get(index as usize).filter(|_| self.usage.is_used(value)) {
                Some(&Argument::Register(reg)) => self.given(reg),
                Some(&Argument::Stack(offset)) => {
                    let address = StackAddress { in_frame: true, variable: Source::ZERO, offset: offset.into() };
                    self.load_from_stack(address, self.out.frame.base, 4)
                }
                Some(&Argument::Copied { offset, .. }) => self.frame_address(offset),
                Some(Argument::Absent) | None => continue,
            };
            self.define(value, source);
        }
        Ok(())
    }

    /// What was in the register or the pair when the function started.
    pub(super) fn given(&mut self, reg: Reg) -> Source {
        let known = self.inputs.0.iter().find(|&&(known, _)| known == reg).map(|&(_, source)| source);
        known.unwrap_or_else(|| self.read_physical(Source::physical(reg, 1)))
    }

    pub(super) fn input(&mut self, input: Input) -> Source {
        let is_wide =
            !(Input::WORKITEM.contains(&input) || Input::WORKGROUP.contains(&input) || input == Input::LdsKernelId);
        match self.abi.location(input) {
            Location::Registers(range) => self.given(range.first),
            Location::Field { reg, shift, bits } => {
                let whole = self.given(reg);
                self.bit_field(whole, shift.into(), bits.into(), false)
            }
            Location::Constant(bits) => Source::wide_constant(bits.into(), 1 + u8::from(is_wide)),
            Location::PastKernarg { pointer, offset } => {
                let pointer = self.given(pointer.first);
                if offset == 0 { pointer } else { self.add64(pointer, Source::wide_constant(offset.into(), 2)) }
            }
        }
    }

    /// The dwords from `address + extra` on, as far as they are kernel arguments that have arrived in SGPRs.
    pub(super) fn preloaded_arguments(&mut self, address: Value, extra: i64, dwords: usize) -> Parts {
        let Some(preloaded) = self.abi.setup.preloaded else { return Parts::new() };
        let (base, offset, _) = self.split_constant(address);
        let is_argument = self.body[base].op == Op::Intrinsic(wavelift_ir::Intrinsic::KernargSegmentPtr);
        let first =
            usize::try_from(offset + extra).ok().filter(|_| is_argument).map_or(usize::MAX, |offset| offset / 4);
        preloaded.regs().skip(first).take(dwords).map(|reg| self.given(reg).part()).collect()
    }

    /// The pointer that the hidden arguments count from, and their offset, if `value` is their address.
    pub(super) fn hidden_arguments_base(&mut self, value: Value) -> Option<(Source, i64)> {
        let Location::PastKernarg { pointer, offset } = self.abi.location(Input::ImplicitArgPtr) else { return None };
        let is_hidden = self.body[value].op == Op::Intrinsic(wavelift_ir::Intrinsic::ImplicitArgPtr);
        is_hidden.then(|| (self.given(pointer.first), offset.into()))
    }

    /// Loads from behind the pointer that [`crate::abi::Apertures`] names.
    fn runtime_field(&mut self, offset: u32, dwords: usize) -> Source {
        let mut draft = Draft::new(if dwords == 1 { op::S_LOAD_B32 } else { op::S_LOAD_B64 });
        let pointer = self.input(self.abi.apertures.behind);
        let pointer = self.registers(pointer.parts(), Bank::Scalar);
        draft.read_slot(slot::BASE, &pointer);
        draft.inst.mods.offset = offset as i32;
        Source::from_parts(&self.finish_scalar_load(draft, dwords))
    }

    /// The upper half of the flat addresses that start at `base`.
    pub(super) fn aperture(&mut self, base: Reg) -> Source {
        if self.target.has(Feature::ApertureRegisters) {
            // Read as 32 bits, these registers give the lower half.
            return self.read_physical(Source::physical(base, 2)).high();
        }
        let apertures = self.abi.apertures;
        self.runtime_field(if base == Reg::SHARED_BASE { apertures.shared } else { apertures.private }, 1)
    }

    pub(super) fn queue_address(&mut self) -> Source {
        match self.abi.apertures.queue {
            Some(offset) => self.runtime_field(offset, 2),
            None => self.input(Input::QueuePtr),
        }
    }

    pub(super) fn return_from_function(&mut self, value: Option<Value>) -> Result<(), Error> {
        if self.out.is_kernel && value.is_none() {
            self.emit(Draft::new(op::S_ENDPGM).pinned());
            return Ok(());
        }
        let mut draft = Draft::new(op::S_SETPC_B64).pinned();
        draft.kind = Kind::Return;
        // A shader that has results runs on into whatever the driver has put after it.
        if !self.out.is_kernel {
            let address = self.given(RETURN_ADDRESS);
            let address = self.registers(address.parts(), Bank::Scalar);
            draft.read(Place::Source(0), &address, Constraint::Fixed(RETURN_ADDRESS));
        }
        let result = value.map(|value| self.parts(value)).unwrap_or_default();
        for (&reg, part) in self.abi.results.iter().zip(result) {
            self.pass_in(&mut draft, reg, part);
        }
        self.emit(draft);
        Ok(())
    }

    /// Makes `draft` want `part` in `reg`.
    pub(super) fn pass_in(&mut self, draft: &mut Draft, reg: Reg, part: Part) {
        if part != Part::Undefined {
            let vreg = self.own_register(part, bank_of(reg));
            draft.read(Place::Hidden, &[vreg], Constraint::Fixed(reg));
        }
    }
}
