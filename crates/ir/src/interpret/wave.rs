//! A wave's progress: its call stack, and which of its lanes run or wait where.

use super::arithmetic::Operand;
use super::order::Step;
use super::spread::{Mask, Register, Spread, has_lane, lanes_in, lanes_where};
use super::whole_wave::Widening;
use super::work_item::WorkItem;
use super::{Datum, Interpreter, Outcome, memory};
use crate::evaluate::evaluate_rounding;
use crate::intrinsic::Variation;
use crate::{
    AddressSpace, Block, Body, Call, Callee, Edge, Effects, EntityRef, Error, Exit, FloatMode, FunctionId, InlineAsm,
    Intrinsic, Native, Op, Passing, Rounding, Scalar, Type, Value,
};
use smallvec::SmallVec;
use std::rc::Rc;

const MAX_CALL_DEPTH: usize = 10_000;

pub(super) enum Stop {
    Barrier,
    Returned(Spread),
}

struct Frame<'a> {
    body: &'a Body,
    mode: FloatMode,
    arguments: Vec<Spread>,
    values: Vec<Register>,
    slice: Rc<[Widening]>,
    /// What the members of the slice were last in all their lanes. Lanes that wait keep their own in `values`.
    widened: Vec<Spread>,
    result: Register,
    slots: Vec<Spread>,
    /// How long each lane's stack was before the call.
    stack_marks: Spread,
    /// The lanes that made the call.
    entered: Mask,
    steps: Rc<[Step]>,
    next_step: usize,
    /// By block.
    waiting: Vec<Mask>,
    block: Block,
    active: Mask,
    /// How many of the block's instructions are done.
    done: usize,
    /// The active lanes that have yet to make the present call, since their callee is another.
    yet_to_call: Mask,
}

pub(super) struct Wave<'a> {
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    items: Vec<WorkItem>,
    /// As [`Intrinsic::RoundingBits`] gives them.
    rounding_bits: u128,
}

impl<'a> Frame<'a> {
    fn new(
        machine: &mut Interpreter<'a>,
        id: FunctionId,
        callers_mode: FloatMode,
        (items, lanes): (&mut [WorkItem], Mask),
    ) -> Outcome<Self> {
        let function = machine.module.functions.get(id).ok_or("the callee is no function")?;
        let body = function.body.as_ref().ok_or_else(|| format!("`{}` is not defined", function.name))?;
        let stack_marks = Spread::each(lanes, |lane| Datum::Bits(items[lane].stack.len() as u128));
        let slots = body.slots.values().map(|slot| Spread::try_each(lanes, |lane| items[lane].reserve(slot.layout)));
        let slice = machine.slice_of(id, body);
        Ok(Self {
            body,
            widened: vec![Spread::default(); slice.len()],
            slice,
            mode: function.attributes.float_mode.within(callers_mode.f32_denormals, callers_mode.other_denormals),
            arguments: Vec::new(),
            values: vec![Register::default(); body.value_count()],
            result: Register::default(),
            slots: slots.collect::<Outcome<_>>()?,
            stack_marks,
            entered: lanes,
            steps: machine.steps_of(id, body),
            next_step: 1,
            waiting: vec![0; body.blocks.len()],
            block: Body::ENTRY,
            active: lanes,
            done: 0,
            yet_to_call: 0,
        })
    }

    fn get(&self, machine: &mut Interpreter, value: Value) -> Spread {
        let ty = self.body[value].ty;
        let bits = match self.body[value].op {
            Op::Const(_) | Op::WideConst(_) => self.body.constant_bits(value).unwrap_or_default(),
            Op::Address(symbol) => machine.address(symbol).into(),
            Op::SlotAddress(slot) => return self.slots[slot.index()].clone(),
            Op::Undefined => return Spread::Same(machine.undefined(ty)),
            Op::Argument(index) => return self.arguments[index as usize].clone(),
            _ => return self.values[value.index()].value.clone(),
        };
        Spread::Same(Datum::filled(&machine.module.aggregates, ty, &mut |_| bits))
    }

    fn widening(&self, value: Value) -> Widening {
        self.slice.get(value.index()).copied().unwrap_or(Widening::None)
    }

    /// The same with the lanes that whole-wave mode adds, as far as it has them.
    fn get_widened(&self, machine: &mut Interpreter, value: Value) -> Spread {
        if self.widening(value) == Widening::None {
            self.get(machine, value)
        } else {
            self.widened[value.index()].clone()
        }
    }

    fn operands(&self, machine: &mut Interpreter, inst: Value) -> SmallVec<[Operand<Spread>; 4]> {
        let get = if self.widening(inst) == Widening::None { Self::get } else { Self::get_widened };
        let mut operands = self.body.operands(inst);
        if self.body[inst].op == Op::Intrinsic(Intrinsic::DivScaleFlag) {
            operands = self.body.operands(operands[0]);
        }
        operands.iter().map(|&value| Operand { ty: self.body[value].ty, datum: get(self, machine, value) }).collect()
    }

    fn follow_edge(&mut self, machine: &mut Interpreter, edge: &Edge, lanes: Mask) {
        let arguments: SmallVec<[Spread; 8]> = edge.arguments.iter().map(|&value| self.get(machine, value)).collect();
        let (parameters, is_first) =
            (&self.body.blocks[edge.target].parameters, self.waiting[edge.target.index()] == 0);
        let members = parameters.iter().zip(&edge.arguments).filter(|(it, _)| self.widening(**it) != Widening::None);
        let widened: Vec<_> =
            members.map(|(it, &argument)| (it.index(), self.get_widened(machine, argument))).collect();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            self.values[parameter.index()].write(lanes, argument);
        }
        // Where lanes come along different paths, only their own values mean anything.
        for (parameter, argument) in widened {
            self.widened[parameter] = if is_first { argument } else { self.values[parameter].value.clone() };
        }
        self.waiting[edge.target.index()] |= lanes;
    }

    /// Sends each active lane on its way.
    fn leave_block(&mut self, machine: &mut Interpreter) -> Outcome<()> {
        let terminator = &self.body.blocks[self.block].terminator;
        let operand = terminator.operand().map(|value| self.get(machine, value)).unwrap_or_default();
        let edge_of = |lane: usize| match (&terminator.exit, operand.lane(lane).bits()) {
            (Exit::Branch(_), bits) => usize::from(bits == 0),
            (Exit::Switch(_, cases), bits) => cases.iter().position(|&case| case == bits).map_or(0, |case| case + 1),
            _ => 0,
        };
        match terminator.exit {
            Exit::Unreachable => return Err("unreachable code is reached".to_owned()),
            Exit::Return(_) => self.result.write(self.active, operand),
            _ => {
                while let Some(edge) = lanes_in(self.active).next().map(edge_of) {
                    let lanes = lanes_where(self.active, |lane| edge_of(lane) == edge);
                    self.follow_edge(machine, &terminator.edges[edge], lanes);
                    self.active &= !lanes;
                }
            }
        }
        Ok(())
    }

    /// Goes on to the next block where lanes wait, or gives false if all have returned.
    fn enter_next_block(&mut self) -> bool {
        while let Some(&step) = self.steps.get(self.next_step) {
            self.next_step += 1;
            match step {
                Step::Run(block) if self.waiting[block.index()] != 0 => {
                    (self.block, self.active, self.done) = (block, std::mem::take(&mut self.waiting[block.index()]), 0);
                    return true;
                }
                Step::Repeat { header, start } if self.waiting[header.index()] != 0 => self.next_step = start,
                _ => {}
            }
        }
        false
    }

    /// Gives the present instruction its result in `lanes`.
    fn finish(&mut self, lanes: Mask, result: Spread) {
        self.values[self.body.blocks[self.block].insts[self.done].index()].write(lanes, result);
        self.done += usize::from(self.yet_to_call == 0);
    }
}

impl<'a> Wave<'a> {
    pub(super) fn new(
        machine: &mut Interpreter<'a>,
        function: FunctionId,
        arguments: &[Datum],
        mut items: Vec<WorkItem>,
    ) -> Result<Self, Error> {
        let lanes = Mask::MAX >> (Mask::BITS - items.len() as u32);
        let frame = Frame::new(machine, function, FloatMode::default(), (&mut items, lanes))
            .map_err(|message| Error::new(machine.module.functions[function].origin, message))?;
        let arguments = arguments.iter().cloned().map(Spread::Same).collect();
        Ok(Self { frame: Frame { arguments, ..frame }, callers: Vec::new(), items, rounding_bits: 0 })
    }

    pub(super) fn run(&mut self, machine: &mut Interpreter<'a>) -> Result<Stop, Error> {
        loop {
            let (body, block) = (self.frame.body, &self.frame.body.blocks[self.frame.block]);
            let inst = block.insts.get(self.frame.done).copied();
            let origin = inst.map_or(block.terminator.origin, |inst| body[inst].origin);
            machine.spend_steps(self.frame.active.count_ones(), origin)?;
            let outcome = match inst {
                Some(inst) => self.execute(machine, inst),
                None => self.frame.leave_block(machine).map(|()| self.go_on()),
            };
            if let Some(stop) = outcome.map_err(|message| Error::new(origin, message))? {
                return Ok(stop);
            }
        }
    }

    fn go_on(&mut self) -> Option<Stop> {
        if self.frame.enter_next_block() {
            return None;
        }
        let Some(caller) = self.callers.pop() else { return Some(Stop::Returned(self.frame.result.value.clone())) };
        let callee = std::mem::replace(&mut self.frame, caller);
        for lane in lanes_in(callee.entered) {
            self.items[lane].stack.truncate(callee.stack_marks.lane(lane).bits() as usize);
        }
        self.frame.finish(callee.entered, callee.result.value);
        None
    }

    fn execute(&mut self, machine: &mut Interpreter<'a>, inst: Value) -> Outcome<Option<Stop>> {
        let (body, active, operands) = (self.frame.body, self.frame.active, self.frame.operands(machine, inst));
        let (op, ty, widening) = (body[inst].op, body[inst].ty, self.frame.widening(inst));
        let lanes = widening.lanes(active, machine.wave_size);
        if widening != Widening::None {
            self.fill_up(machine.wave_size);
        }
        let result = match op {
            Op::Intrinsic(Intrinsic::WholeWave | Intrinsic::StrictQuad) => operands[0].datum.clone(),
            Op::Intrinsic(Intrinsic::SetInactive) => {
                Spread::each(lanes, |lane| operands[usize::from(!has_lane(active, lane))].datum.lane(lane).clone())
            }
            Op::Intrinsic(Intrinsic::Barrier | Intrinsic::BarrierWait) => {
                self.frame.done += 1;
                return Ok(Some(Stop::Barrier));
            }
            Op::Intrinsic(Intrinsic::RoundingBits) => Spread::bits(self.rounding_bits),
            Op::Intrinsic(Intrinsic::SetRoundingBits) => {
                self.rounding_bits = operands[0].datum.lane(active.trailing_zeros() as usize).bits() & 0xf;
                Spread::default()
            }
            Op::Intrinsic(Intrinsic::WaveReduce) => machine.reduce_wave(ty, &operands, lanes, self.frame.mode)?,
            _ if let Some(result) = self.rounded(op, ty, &operands, lanes) => result,
            Op::Call(call) => return self.call(machine, &body.calls[call], ty, &operands).map(|()| None),
            Op::Native(native @ Native::Matrix(_)) => machine.multiply(native, ty, &operands, active)?,
            Op::Intrinsic(it) if let Some(result) = machine.across_lanes(it, ty, &operands, lanes)? => result,
            _ => self.lane_by_lane(machine, op, ty, &operands, lanes)?,
        };
        if widening != Widening::None {
            self.frame.widened[inst.index()] = result.clone();
        }
        self.frame.finish(active, result);
        Ok(None)
    }

    /// Adds the lanes that no work-item has been launched in.
    fn fill_up(&mut self, wave_size: u32) {
        let first = self.items[0].position.index;
        for lane in self.items.len() as u32..wave_size {
            self.items.push(WorkItem::default());
            self.items[lane as usize].position.index = first + lane;
        }
    }

    /// The result of an operation that a mode other than the default governs.
    fn rounded(&self, op: Op, ty: Type, operands: &[Operand<Spread>], lanes: Mask) -> Option<Spread> {
        let rounding = Rounding::ALL[(self.rounding_bits >> Rounding::position(ty) & 3) as usize];
        if rounding == Rounding::Nearest || !ty.is_float() || !op.is_arithmetic() {
            return None;
        }
        let element = |lane: usize, index: usize| {
            let scalar = |it: &Operand<Spread>| Scalar { ty: it.ty.element(), bits: it.datum.lane(lane).lane(index) };
            let scalars: SmallVec<[Scalar; 4]> = operands.iter().map(scalar).collect();
            evaluate_rounding(op, ty.element(), &scalars, self.frame.mode, rounding).ok_or_else(String::new)
        };
        Spread::try_each(lanes, |lane| Datum::from_lanes(ty, |index| element(lane, index))).ok()
    }

    fn lane_by_lane(
        &mut self,
        machine: &mut Interpreter,
        op: Op,
        ty: Type,
        operands: &[Operand<Spread>],
        lanes: Mask,
    ) -> Outcome<Spread> {
        let (first, mode) = (lanes.trailing_zeros() as usize, self.frame.mode);
        let mut own: SmallVec<[Operand; 4]> =
            operands.iter().map(|it| Operand { ty: it.ty, datum: it.datum.lane(first).clone() }).collect();
        if once_will_do(op) && operands.iter().all(|operand| matches!(operand.datum, Spread::Same(_))) {
            return self.items[first].result(machine, op, ty, &own, mode).map(Spread::Same);
        }
        Spread::try_each(lanes, |lane| {
            for (own, all) in own.iter_mut().zip(operands).filter(|(_, all)| matches!(all.datum, Spread::Each(_))) {
                own.datum = all.datum.lane(lane).clone();
            }
            self.items[lane].result(machine, op, ty, &own, mode)
        })
    }

    /// Lanes with different callees make their calls one group after another.
    fn call(
        &mut self,
        machine: &mut Interpreter<'a>,
        call: &Call,
        ty: Type,
        operands: &[Operand<Spread>],
    ) -> Outcome<()> {
        let callers = if self.frame.yet_to_call == 0 { self.frame.active } else { self.frame.yet_to_call };
        let callee_of = |lane: usize| match &call.callee {
            Callee::Direct(callee) => Some(*callee),
            _ => operands.last().and_then(|address| memory::function_at(address.datum.lane(lane).bits() as u64)),
        };
        if let Callee::Asm(asm) = &call.callee {
            return self.assembly(machine, asm, ty, operands);
        }
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err("calls nest too deeply".to_owned());
        }
        let callee = callee_of(callers.trailing_zeros() as usize).ok_or("the callee is no function")?;
        let lanes = lanes_where(callers, |lane| callee_of(lane) == Some(callee));
        let mut frame = Frame::new(machine, callee, self.frame.mode, (&mut self.items, lanes))?;
        for (parameter, Operand { datum, .. }) in call.signature.parameters.iter().zip(operands) {
            frame.arguments.push(match parameter.passing {
                Passing::ByValue(layout) => {
                    Spread::try_each(lanes, |lane| self.items[lane].copy(machine, datum.lane(lane), layout))?
                }
                _ => datum.clone(),
            });
        }
        self.frame.yet_to_call = callers & !lanes;
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn assembly(
        &mut self,
        machine: &Interpreter,
        asm: &InlineAsm,
        ty: Type,
        inputs: &[Operand<Spread>],
    ) -> Outcome<()> {
        let meaning = (machine.meaning_of)(asm).ok_or("this inline assembly has been given no meaning")?;
        let result = Spread::each(self.frame.active, |lane| {
            let inputs: SmallVec<[u128; 8]> = inputs.iter().map(|input| input.datum.lane(lane).bits()).collect();
            let mut outputs = meaning(&inputs);
            if ty.is_vector() {
                // Legalisation has made one tuple of them.
                let split = |(&bits, &dwords): (&u128, &u8)| (0..dwords).map(move |dword| bits >> (32 * dword));
                outputs = outputs.iter().zip(&asm.output_dwords).flat_map(split).collect();
            }
            let mut outputs = outputs.into_iter();
            Datum::filled(&machine.module.aggregates, ty, &mut |_| outputs.next().unwrap_or_default())
        });
        self.frame.finish(self.frame.active, result);
        Ok(())
    }
}

/// Whether lanes with the same operands get the same result, and together do no more than one of them does.
fn once_will_do(op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Store(access) => !matches!(access.space, AddressSpace::Private | AddressSpace::Flat),
        Op::Intrinsic(intrinsic) => intrinsic.variation() != Variation::Divergent,
        _ => op.effects() == Effects::None,
    }
}
