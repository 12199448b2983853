//! One work-item's progress: its call stack, control flow and memory accesses.

use super::arithmetic::Operand;
use super::dispatch::{Position, Segments};
use super::memory::{self, UNWRITTEN};
use super::{Datum, Interpreter};
use crate::{
    Access, AddressSpace, AtomicOp, Block, Body, Call, Callee, EntityRef, Error, Exit, FloatMode, FunctionId,
    Intrinsic, Layout, Op, Passing, Type, Value,
};
use smallvec::SmallVec;

const MAX_CALL_DEPTH: usize = 10_000;
const MAX_STACK_BYTES: u64 = 1 << 21;

type Outcome<T> = Result<T, String>;

pub(super) enum Stop {
    Barrier,
    Returned(Datum),
}

struct Frame<'a> {
    body: &'a Body,
    mode: FloatMode,
    arguments: Vec<Datum>,
    values: Vec<Datum>,
    slots: Vec<u64>,
    /// How long the stack was before the call.
    stack_mark: usize,
    block: Block,
    /// How many of the block's instructions have begun.
    next: usize,
}

pub(super) struct WorkItem<'a> {
    frame: Frame<'a>,
    callers: Vec<Frame<'a>>,
    stack: Vec<u8>,
    position: Position,
    segments: Segments,
}

fn grow(stack: &mut Vec<u8>, layout: Layout) -> Outcome<u64> {
    let start = (stack.len() as u64).next_multiple_of(layout.align.into());
    let end = start.saturating_add(layout.size);
    if end > MAX_STACK_BYTES {
        return Err("the stack overflows".to_owned());
    }
    stack.resize(end as usize, UNWRITTEN);
    Ok(start)
}

impl<'a> Frame<'a> {
    fn new(machine: &Interpreter<'a>, id: FunctionId, callers_mode: FloatMode, stack: &mut Vec<u8>) -> Outcome<Self> {
        let function = machine.module.functions.get(id).ok_or("the callee is no function")?;
        let body = function.body.as_ref().ok_or_else(|| format!("`{}` is not defined", function.name))?;
        Ok(Self {
            body,
            mode: function.attributes.float_mode.within(callers_mode.f32_denormals, callers_mode.other_denormals),
            arguments: Vec::new(),
            values: vec![Datum::default(); body.value_count()],
            stack_mark: stack.len(),
            slots: body.slots.values().map(|slot| grow(stack, slot.layout)).collect::<Outcome<_>>()?,
            block: Body::ENTRY,
            next: 0,
        })
    }

    fn get(&self, machine: &mut Interpreter, value: Value) -> Datum {
        let ty = self.body[value].ty;
        let bits = match self.body[value].op {
            Op::Const(_) | Op::WideConst(_) => self.body.constant_bits(value).unwrap_or_default(),
            Op::Address(symbol) => machine.address(symbol).into(),
            Op::SlotAddress(slot) => self.slots[slot.index()].into(),
            Op::Undefined => return machine.undefined(ty),
            Op::Argument(index) => return self.arguments[index as usize].clone(),
            _ => return self.values[value.index()].clone(),
        };
        Datum::filled(&machine.module.aggregates, ty, &mut |_| bits)
    }

    fn operands(&self, machine: &mut Interpreter, inst: Value) -> SmallVec<[Operand; 4]> {
        let mut operands = self.body.operands(inst);
        if self.body[inst].op == Op::Intrinsic(Intrinsic::DivScaleFlag) {
            operands = self.body.operands(operands[0]);
        }
        operands.iter().map(|&value| Operand { ty: self.body[value].ty, datum: self.get(machine, value) }).collect()
    }

    fn follow_edge(&mut self, machine: &mut Interpreter, index: usize) {
        let edge = &self.body.blocks[self.block].terminator.edges[index];
        let arguments: SmallVec<[Datum; 8]> = edge.arguments.iter().map(|&value| self.get(machine, value)).collect();
        for (parameter, argument) in self.body.blocks[edge.target].parameters.iter().zip(arguments) {
            self.values[parameter.index()] = argument;
        }
        (self.block, self.next) = (edge.target, 0);
    }

    /// Gives the instruction that began last its result.
    fn finish(&mut self, result: Datum) {
        self.values[self.body.blocks[self.block].insts[self.next - 1].index()] = result;
    }
}

impl<'a> WorkItem<'a> {
    pub(super) fn new(
        machine: &Interpreter<'a>,
        function: FunctionId,
        arguments: Vec<Datum>,
        position: Position,
        segments: Segments,
    ) -> Result<Self, Error> {
        let mut stack = Vec::new();
        let frame = Frame::new(machine, function, FloatMode::default(), &mut stack)
            .map_err(|message| Error::new(machine.module.functions[function].origin, message))?;
        Ok(Self { frame: Frame { arguments, ..frame }, callers: Vec::new(), stack, position, segments })
    }

    pub(super) fn run(&mut self, machine: &mut Interpreter<'a>) -> Result<Stop, Error> {
        loop {
            let (body, block) = (self.frame.body, &self.frame.body.blocks[self.frame.block]);
            let inst = block.insts.get(self.frame.next).copied();
            let origin = inst.map_or(block.terminator.origin, |inst| body[inst].origin);
            machine.spend_step(origin)?;
            let outcome = match inst {
                Some(inst) => self.execute(machine, inst),
                None => self.leave_block(machine, &block.terminator.exit),
            };
            if let Some(stop) = outcome.map_err(|message| Error::new(origin, message))? {
                return Ok(stop);
            }
        }
    }

    fn leave_block(&mut self, machine: &mut Interpreter, exit: &Exit) -> Outcome<Option<Stop>> {
        let edge = match exit {
            Exit::Unreachable => return Err("unreachable code is reached".to_owned()),
            Exit::Return(value) => {
                let result = value.map(|value| self.frame.get(machine, value)).unwrap_or_default();
                let Some(caller) = self.callers.pop() else { return Ok(Some(Stop::Returned(result))) };
                self.stack.truncate(self.frame.stack_mark);
                self.frame = caller;
                self.frame.finish(result);
                return Ok(None);
            }
            Exit::Jump => 0,
            Exit::Branch(condition) => usize::from(self.frame.get(machine, *condition).bits() == 0),
            Exit::Switch(value, cases) => {
                let bits = self.frame.get(machine, *value).bits();
                cases.iter().position(|&case| case == bits).map_or(0, |case| case + 1)
            }
        };
        self.frame.follow_edge(machine, edge);
        Ok(None)
    }

    fn execute(&mut self, machine: &mut Interpreter<'a>, inst: Value) -> Outcome<Option<Stop>> {
        let (body, operands) = (self.frame.body, self.frame.operands(machine, inst));
        self.frame.next += 1;
        match body[inst].op {
            Op::Intrinsic(Intrinsic::Barrier | Intrinsic::BarrierWait) => return Ok(Some(Stop::Barrier)),
            Op::Call(call) => self.call(machine, &body.calls[call], &operands)?,
            op => {
                let result = self.result(machine, op, body[inst].ty, &operands)?;
                self.frame.finish(result);
            }
        }
        Ok(None)
    }

    fn call(&mut self, machine: &mut Interpreter<'a>, call: &Call, operands: &[Operand]) -> Outcome<()> {
        let callee = match &call.callee {
            Callee::Direct(callee) => Some(*callee),
            Callee::Indirect => operands.last().and_then(|address| memory::function_at(address.datum.bits() as u64)),
            Callee::Asm(_) => return Err("the interpreter cannot run inline assembly".to_owned()),
        };
        if self.callers.len() == MAX_CALL_DEPTH {
            return Err("calls nest too deeply".to_owned());
        }
        let mut frame =
            Frame::new(machine, callee.ok_or("the callee is no function")?, self.frame.mode, &mut self.stack)?;
        for (parameter, operand) in call.signature.parameters.iter().zip(operands) {
            frame.arguments.push(match parameter.passing {
                Passing::ByValue(layout) => {
                    let (original, copy) = (operand.datum.bits() as u64, grow(&mut self.stack, layout)?);
                    let bytes =
                        machine.memory.bytes(&mut self.stack, AddressSpace::Private, original, layout.size)?.to_vec();
                    self.stack[copy as usize..].copy_from_slice(&bytes);
                    Datum::Bits(copy.into())
                }
                _ => operand.datum.clone(),
            });
        }
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn result(&mut self, machine: &mut Interpreter, op: Op, ty: Type, operands: &[Operand]) -> Outcome<Datum> {
        let number = |at: usize| operands[at].datum.bits() as u64;
        match op {
            Op::Load(access) => return self.load(machine, access, number(0), ty),
            Op::Store(access) => self.store(machine, access, number(0), &operands[1])?,
            Op::Atomic(operation, access) => {
                let old = Operand { ty, datum: self.load(machine, access, number(0), ty)? };
                let datum = updated(machine, operation, &old, &operands[1], self.frame.mode)?;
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
                return Ok(Datum::Bits(
                    grow(&mut self.stack, Layout { size: number(0), align: 1 << align_log2 })?.into(),
                ));
            }
            Op::StackSave => return Ok(Datum::Bits(self.stack.len() as u128)),
            Op::StackRestore => self.stack.truncate(number(0) as usize),
            Op::Fence(_) => {}
            Op::Intrinsic(intrinsic) => return self.intrinsic(machine, intrinsic, ty, operands),
            _ => return machine.compute(op, ty, operands, self.frame.mode),
        }
        Ok(Datum::default())
    }

    fn intrinsic(
        &self,
        machine: &mut Interpreter,
        intrinsic: Intrinsic,
        ty: Type,
        operands: &[Operand],
    ) -> Outcome<Datum> {
        use Intrinsic::*;
        match intrinsic {
            Trap => Err("the kernel traps".to_owned()),
            BarrierSignal | WaveBarrier | SchedBarrier | Waitcnt | Sleep | SetPriority | DebugTrap => {
                Ok(Datum::default())
            }
            ReadFirstLane => Ok(operands[0].datum.clone()),
            MbcntLo | MbcntHi => {
                let lower_lanes = (1u64 << (self.position.index % machine.wave_size)) - 1;
                let half = if intrinsic == MbcntHi { lower_lanes >> 32 } else { lower_lanes } as u32;
                let [mask, start] = [0, 1].map(|at| operands[at].datum.bits() as u32);
                Ok(Datum::Bits(start.wrapping_add((mask & half).count_ones()).into()))
            }
            _ => match machine.launch_value(intrinsic, self.position, self.segments) {
                Some(bits) => Ok(Datum::Bits(bits.into())),
                None => machine.compute(Op::Intrinsic(intrinsic), ty, operands, self.frame.mode),
            },
        }
    }

    fn bytes<'m>(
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
