//! Global memory, constant buffers and LDS.

use smallvec::smallvec;
use wavelift_ir::memory::Stability;
use wavelift_ir::{Access, AddressSpace, AtomicOp, EntityRef, Flags, Intrinsic, Op, Value};
use wavelift_isa::r600::{self as isa, AluOp, Export, Family, Fetch, Flow, FlowOp, RatOp, Vertex, buffer};

use super::{Dwords, Selector, dword_count};
use crate::machine::{Action, Alu, Input, Inst, Output, Tie, Touch, Tuple};

const CONSTANT_BUFFER_BYTES: u32 = 64 << 10;
const WAVE_SLOTS_PER_ENGINE: u32 = 256;

pub(super) fn writes_global(op: Op) -> bool {
    op == Op::Intrinsic(Intrinsic::StoreTyped)
        || !matches!(op, Op::Load(_)) && op.access().is_some_and(|it| it.space == AddressSpace::Global32)
}

/// For global memory, for LDS, and for LDS with a result.
fn atomic_operations(op: Op) -> Option<(RatOp, [AluOp; 2])> {
    use AluOp::*;
    let Op::Atomic(operation, _) = op else { return Some((RatOp::CompareSwap, [LdsCompareStore, LdsCompareSwap])) };
    Some(match operation {
        AtomicOp::Exchange => (RatOp::StoreRaw, [LdsWrite, LdsExchange]),
        AtomicOp::Add => (RatOp::Add, [LdsAdd, LdsAddReturn]),
        AtomicOp::Sub => (RatOp::Sub, [LdsSub, LdsSubReturn]),
        AtomicOp::And => (RatOp::And, [LdsAnd, LdsAndReturn]),
        AtomicOp::Or => (RatOp::Or, [LdsOr, LdsOrReturn]),
        AtomicOp::Xor => (RatOp::Xor, [LdsXor, LdsXorReturn]),
        AtomicOp::SMin => (RatOp::MinInt, [LdsMinInt, LdsMinIntReturn]),
        AtomicOp::SMax => (RatOp::MaxInt, [LdsMaxInt, LdsMaxIntReturn]),
        AtomicOp::UMin => (RatOp::MinUint, [LdsMinUint, LdsMinUintReturn]),
        AtomicOp::UMax => (RatOp::MaxUint, [LdsMaxUint, LdsMaxUintReturn]),
        AtomicOp::IncrementWrap => (RatOp::Increment, [LdsIncrement, LdsIncrementReturn]),
        AtomicOp::DecrementWrap => (RatOp::Decrement, [LdsDecrement, LdsDecrementReturn]),
        _ => return None,
    })
}

fn special(input: isa::Input) -> Input {
    Input::Special(input.select().unwrap_or_default())
}

impl Selector<'_> {
    pub(super) fn access(&mut self, value: Value, access: Access) -> Dwords {
        use AddressSpace::{Constant32, Global32, Local, Private};
        let (op, operands) = (self.body[value].op, self.body.operands(value));
        let (address, data, size) =
            (self.get(operands[0]), self.get(operands[operands.len() - 1]), usize::from(access.narrow_bytes));
        if access.ordering.releases() {
            self.fence();
        }
        let result =
            match (op, access.space) {
                (Op::Load(_), Private) => smallvec![self.load_private(access, address)],
                (Op::Load(_), Local) => {
                    smallvec![self.use_lds([AluOp::LdsRead, AluOp::LdsReadByte, AluOp::LdsReadShort][size], &[address])]
                }
                // Fetches go through a cache that stores do not reach. The first two families have no stores.
                (Op::Load(_), Global32)
                    if self.body.stability(value) == Stability::Changing
                        && self.context.chip.family >= Family::Evergreen =>
                {
                    self.load_past_cache(value, access, address)
                }
                (Op::Load(_), Global32) => self.fetch_bytes(value, access, buffer::GLOBAL),
                (Op::Load(_), Constant32) => {
                    match self.buffers.get(operands[0].index()).copied().unwrap_or(Some(buffer::GLOBAL)) {
                        Some(buffer) => self.fetch_bytes(value, access, buffer),
                        None => smallvec![self.lacks(
                            "a pointer of which it cannot be told whether it leads to one of the module's tables"
                        )],
                    }
                }
                (Op::Load(_), space) if let Some(number) = space.buffer() => self.load_constants(value, access, number),
                (Op::Store(_), Private) => {
                    self.store_private(access, address, data);
                    Dwords::new()
                }
                (_, Global32) if self.context.chip.family < Family::Evergreen => {
                    smallvec![self.lacks("stores to global memory")]
                }
                (Op::Store(_), Local) => smallvec![
                    self.use_lds([AluOp::LdsWrite, AluOp::LdsWriteByte, AluOp::LdsWriteShort][size], &[address, data])
                ],
                (Op::Store(_), Global32) => {
                    self.store_global(access, address, operands[1]);
                    Dwords::new()
                }
                (_, Local | Global32) => smallvec![self.atomic(value, access)],
                _ => smallvec![self.lacks("such an access to this address space")],
            };
        if access.ordering.acquires() {
            self.fence();
        }
        result
    }

    /// How far up in its dword a narrow access lies, and its bits there.
    pub(super) fn place_in_dword(&mut self, access: Access, address: Input) -> (Input, Input) {
        let shift = if access.align() >= 4 { Input::ZERO } else { self.with(AluOp::Shl, address, 3) };
        (shift, self.shift(AluOp::Shl, Input::Constant((1 << (8 * access.narrow_bytes)) - 1), shift))
    }

    /// What an access reads of the dword around it.
    pub(super) fn bytes_of(&mut self, dword: Input, access: Access, address: Input) -> Input {
        if access.narrow_bytes == 0 {
            return dword;
        }
        let (shift, _) = self.place_in_dword(access, address);
        self.field(dword, shift, 8 * u32::from(access.narrow_bytes), false)
    }

    fn fetch(&mut self, vertex: Option<Vertex>, address: Input, count: usize, touch: Touch) -> Dwords {
        let Some(vertex) = vertex else { return smallvec![self.refuse("internal error: no fetch has this size")] };
        let (sources, results) = ([Some(self.in_register(address)), None, None, None], self.results(count));
        self.out.insts.push(Inst { action: Action::Fetch { fetch: Fetch::Vertex(vertex), sources, results }, touch });
        results.into_iter().flatten().map(Input::Virtual).collect()
    }

    fn fetch_bytes(&mut self, value: Value, access: Access, buffer: u8) -> Dwords {
        let address = self.body.operands(value)[0];
        let sum = self.body.as_sum(address).filter(|(_, flags)| flags.contains(Flags::NO_UNSIGNED_WRAP));
        let folded =
            sum.and_then(|([base, offset], _)| Some((base, u16::try_from(self.body.constant_bits(offset)?).ok()?)));
        let (base, offset) = folded.unwrap_or((address, 0));
        let (vertex, base) = (
            Vertex::raw(buffer, self.body.bytes_moved(value, access) as u8, offset, self.context.chip.family),
            self.get(base),
        );
        let touch = if self.body.stability(value) == Stability::Invariant {
            Touch::Nothing
        } else if access.is_simple() {
            Touch::ReadsGlobal
        } else {
            Touch::WritesGlobal
        };
        self.fetch(vertex, base, dword_count(self.body[value].ty), touch)
    }

    /// Reads each dword with an atomic operation that leaves it as it is.
    fn load_past_cache(&mut self, value: Value, access: Access, address: Input) -> Dwords {
        self.wait_for_stores();
        let count = dword_count(self.body[value].ty) as u32;
        let load = |at: u32| {
            let place = if at == 0 { address } else { self.with(AluOp::AddInt, address, 4 * at) };
            let dword = self.update_global(RatOp::Or, place, [Some(Input::ZERO), None, None, None], true);
            self.bytes_of(dword, access, address)
        };
        (0..count).map(load).collect()
    }

    /// At a constant address, instructions read the buffer themselves.
    fn load_constants(&mut self, value: Value, access: Access, number: u8) -> Dwords {
        let (address, count) = (self.get(self.body.operands(value)[0]), dword_count(self.body[value].ty) as u32);
        let dwords: Dwords = match address.constant() {
            Some(start) if start >= CONSTANT_BUFFER_BYTES - 4 * (count - 1) => {
                return smallvec![self.refuse("a constant buffer has 64 KiB")];
            }
            Some(start) => (0..count).map(|at| Input::Buffer { number, dword: (start / 4 + at) as u16 }).collect(),
            None if self.source.is_kernel() && number == 0 => {
                return self.fetch_bytes(value, access, buffer::PARAMETERS);
            }
            None if self.source.is_kernel() => {
                return smallvec![self.lacks("a kernel that indexes this constant buffer at run time")];
            }
            None if access.align() >= 16 => self.fetch_vector(number, address),
            None => (0..count).map(|at| self.fetch_dword(number, address, 4 * at)).collect(),
        };
        dwords.into_iter().map(|dword| self.bytes_of(dword, access, address)).collect()
    }

    /// A shader's constant buffers have a stride of one vector.
    fn fetch_vector(&mut self, number: u8, address: Input) -> Dwords {
        let index = self.with(AluOp::LShr, address, 4);
        self.fetch(Vertex::raw(number, 16, 0, self.context.chip.family), index, 4, Touch::Nothing)
    }

    fn fetch_dword(&mut self, number: u8, start: Input, offset: u32) -> Input {
        let address = self.with(AluOp::AddInt, start, offset);
        let (vector, [odd, upper]) =
            (self.fetch_vector(number, address), [4, 8].map(|bit| self.with(AluOp::And, address, bit)));
        let [low, high] = [0, 2].map(|at| self.alu(AluOp::IfZeroInt, [odd, vector[at], vector[at + 1]]));
        self.alu(AluOp::IfZeroInt, [upper, low, high])
    }

    pub(super) fn export(&mut self, op: FlowOp, export: Export, data: Tuple, index: Tuple) {
        self.out.insts.push(Inst {
            action: Action::Export { flow: Flow { export, ..Flow::new(op) }, data, index },
            touch: Touch::WritesGlobal,
        });
        self.has_pending_store |= export.is_marked;
    }

    fn write_global(&mut self, op: FlowOp, export: Export, address: Input, data: [Option<Input>; 4]) {
        let (data, index) = (self.tuple(data), self.with(AluOp::LShr, address, 2));
        let index = [Some(self.in_channel(index, 0)), None, None, None];
        self.export(op, export, data, index);
    }

    fn store_global(&mut self, access: Access, address: Input, data: Value) {
        let dwords = self.dwords(data);
        if access.narrow_bytes == 0 {
            let op = if self.context.chip.family == Family::Cayman { RatOp::StoreDword } else { RatOp::StoreRaw };
            let export = Export::to_rat(0, op, false, (1 << dwords.len()) - 1);
            return self.write_global(
                FlowOp::RatCacheless,
                export,
                address,
                std::array::from_fn(|at| dwords.get(at).copied()),
            );
        }
        let (width, (shift, mask)) = (8 * u32::from(access.narrow_bytes), self.place_in_dword(access, address));
        let bits = if self.known.get(self.body, data).fits_unsigned(width) {
            dwords[0]
        } else {
            self.with(AluOp::And, dwords[0], (1 << width) - 1)
        };
        let moved = self.shift(AluOp::Shl, bits, shift);
        self.update_global(RatOp::MaskedOr, address, [Some(moved), None, None, Some(mask)], false);
    }

    /// The old value comes back through a buffer in which each lane of each wave slot has a place.
    fn update_global(&mut self, op: RatOp, address: Input, mut data: [Option<Input>; 4], returns: bool) -> Input {
        if returns {
            let all = [Input::Constant(u32::MAX), Input::ZERO];
            let [lane, _] = self.gang([(AluOp::LanesBelowLow, all), (AluOp::LanesBelowHigh, all)]);
            let wave = self.alu(
                AluOp::MulAddUint24,
                [
                    special(isa::Input::ShaderEngine),
                    Input::Constant(WAVE_SLOTS_PER_ENGINE),
                    special(isa::Input::WaveSlot),
                ],
            );
            data[1] = Some(self.alu(AluOp::MulAddUint24, [wave, Input::Constant(64), lane]));
        }
        let op = if op == RatOp::StoreRaw && !returns { RatOp::StoreTyped } else { op };
        self.write_global(FlowOp::Rat, Export::to_rat(0, op, returns, 0xf), address, data);
        let Some(place) = data[1] else { return Input::ZERO };
        self.wait_for_stores();
        self.fetch(Vertex::raw(buffer::RETURNED, 4, 0, self.context.chip.family), place, 1, Touch::ReadsGlobal)[0]
    }

    fn atomic(&mut self, value: Value, access: Access) -> Input {
        let (inst, returns) = (&self.body[value], self.is_used[value.index()]);
        let Some((global, local)) = atomic_operations(inst.op).filter(|_| inst.ty.bits() == 32) else {
            return self.lacks("atomic operations on 64 bits");
        };
        let sources: Dwords = self.body.operands(value).iter().map(|&operand| self.get(operand)).collect();
        if access.space == AddressSpace::Local {
            return self.use_lds(local[usize::from(returns)], &sources);
        }
        let mut data = [sources.last().copied(), None, None, None];
        data[RatOp::compared_channel(self.context.chip.family)] = (global == RatOp::CompareSwap).then(|| sources[1]);
        self.update_global(global, sources[0], data, returns)
    }

    fn use_lds(&mut self, op: AluOp, sources: &[Input]) -> Input {
        let tie = if op.fills_queue() { Tie::NextBundle } else { Tie::None };
        self.push(Alu { tie, ..Alu::new(op, Output::None(Some(0)), sources) }, Touch::Lds);
        if !op.fills_queue() {
            return Input::ZERO;
        }
        let result = self.register(None);
        Input::Virtual(self.copy(result, special(isa::Input::Queue)))
    }

    fn wait_for_stores(&mut self) {
        if std::mem::take(&mut self.has_pending_store) {
            self.export(FlowOp::WaitForStores, Export::default(), [None; 4], [None; 4]);
        }
    }

    pub(super) fn fence(&mut self) {
        if self.context.chip.family >= Family::Evergreen {
            self.has_pending_store = true;
            self.wait_for_stores();
            self.out.insts.last_mut().into_iter().for_each(|wait| wait.touch = Touch::Shared);
        }
    }

    pub(super) fn barrier(&mut self) {
        self.wait_for_stores();
        self.push(Alu::new(AluOp::Barrier, Output::None(Some(0)), &[Input::ZERO; 0]), Touch::Shared);
    }
}
