//! Loads, stores and fences.

use super::Selector;
use super::address::{Path, Row, StackAddress};
use super::emit::Draft;
use super::source::{Part, Parts, Reading, Source};
use crate::machine::{Bank, Constraint};
use crate::memory_model::{self, Operation, Step};
use wavelift_ir::memory::{Action, Descriptor, Stability};
use wavelift_ir::{Access, AddressSpace, Error, Op, Value};
use wavelift_isa::{Flags, Op as Machine, Reg, op::*, slot};

/// By dwords, from one to four.
pub(super) const LOADS: [Row; 4] = [
    [FLAT_LOAD_B32, GLOBAL_LOAD_B32, BUFFER_LOAD_B32, DS_LOAD_B32, SCRATCH_LOAD_B32],
    [FLAT_LOAD_B64, GLOBAL_LOAD_B64, BUFFER_LOAD_B64, DS_LOAD_B64, SCRATCH_LOAD_B64],
    [FLAT_LOAD_B96, GLOBAL_LOAD_B96, BUFFER_LOAD_B96, DS_LOAD_B96, SCRATCH_LOAD_B96],
    [FLAT_LOAD_B128, GLOBAL_LOAD_B128, BUFFER_LOAD_B128, DS_LOAD_B128, SCRATCH_LOAD_B128],
];
pub(super) const STORES: [Row; 4] = [
    [FLAT_STORE_B32, GLOBAL_STORE_B32, BUFFER_STORE_B32, DS_STORE_B32, SCRATCH_STORE_B32],
    [FLAT_STORE_B64, GLOBAL_STORE_B64, BUFFER_STORE_B64, DS_STORE_B64, SCRATCH_STORE_B64],
    [FLAT_STORE_B96, GLOBAL_STORE_B96, BUFFER_STORE_B96, DS_STORE_B96, SCRATCH_STORE_B96],
    [FLAT_STORE_B128, GLOBAL_STORE_B128, BUFFER_STORE_B128, DS_STORE_B128, SCRATCH_STORE_B128],
];
/// By bytes, one or two; extended with zeros, and with the sign.
pub(super) const NARROW_LOADS: [[Row; 2]; 2] = [
    [
        [FLAT_LOAD_U8, GLOBAL_LOAD_U8, BUFFER_LOAD_U8, DS_LOAD_U8, SCRATCH_LOAD_U8],
        [FLAT_LOAD_I8, GLOBAL_LOAD_I8, BUFFER_LOAD_I8, DS_LOAD_I8, SCRATCH_LOAD_I8],
    ],
    [
        [FLAT_LOAD_U16, GLOBAL_LOAD_U16, BUFFER_LOAD_U16, DS_LOAD_U16, SCRATCH_LOAD_U16],
        [FLAT_LOAD_I16, GLOBAL_LOAD_I16, BUFFER_LOAD_I16, DS_LOAD_I16, SCRATCH_LOAD_I16],
    ],
];
/// By bytes, one or two; from the low half, and from the high half.
#[rustfmt::skip]
pub(super) const NARROW_STORES: [[Row; 2]; 2] = [
    [
        [FLAT_STORE_B8, GLOBAL_STORE_B8, BUFFER_STORE_B8, DS_STORE_B8, SCRATCH_STORE_B8],
        [FLAT_STORE_D16_HI_B8, GLOBAL_STORE_D16_HI_B8, BUFFER_STORE_D16_HI_B8, DS_STORE_B8_D16_HI, SCRATCH_STORE_D16_HI_B8],
    ],
    [
        [FLAT_STORE_B16, GLOBAL_STORE_B16, BUFFER_STORE_B16, DS_STORE_B16, SCRATCH_STORE_B16],
        [FLAT_STORE_D16_HI_B16, GLOBAL_STORE_D16_HI_B16, BUFFER_STORE_D16_HI_B16, DS_STORE_B16_D16_HI, SCRATCH_STORE_D16_HI_B16],
    ],
];
const SCALAR_LOADS: [(usize, Machine); 6] =
    [(16, S_LOAD_B512), (8, S_LOAD_B256), (4, S_LOAD_B128), (3, S_LOAD_B96), (2, S_LOAD_B64), (1, S_LOAD_B32)];

/// Of dwords and of pairs; with offsets in elements and in steps of 64 elements.
const PAIRED_LOADS: [[Machine; 2]; 2] =
    [[DS_LOAD_2ADDR_B32, DS_LOAD_2ADDR_STRIDE64_B32], [DS_LOAD_2ADDR_B64, DS_LOAD_2ADDR_STRIDE64_B64]];
const PAIRED_STORES: [[Machine; 2]; 2] =
    [[DS_STORE_2ADDR_B32, DS_STORE_2ADDR_STRIDE64_B32], [DS_STORE_2ADDR_B64, DS_STORE_2ADDR_STRIDE64_B64]];

impl Selector<'_> {
    /// Whether `value` is a narrow load that extends with the sign for its only user.
    pub(super) fn is_signed_load(&self, value: Value) -> bool {
        let Op::Load(Access { narrow_bytes: bytes @ 1.., .. }) = self.body[value].op else { return false };
        self.usage.sole_user(value).is_some_and(|user| self.body[user].op == Op::SignExtendLow(8 * bytes))
    }

    pub(super) fn load(&mut self, value: Value, access: Access) {
        let dwords = self.dwords(self.body[value].ty);
        if access.narrow_bytes != 0 && self.load_half(value, access).is_some() {
            return;
        }
        let mut parts = Parts::new();
        let is_scalar = self.suits_scalar_unit(value, access, dwords);
        while parts.len() < dwords {
            let (extra, rest) = (4 * parts.len() as i64, dwords - parts.len());
            let loaded = match is_scalar {
                true => self.scalar_load(value, extra, rest),
                false => self.vector_load(value, access, extra, rest.min(LOADS.len())),
            };
            if loaded.len() == dwords {
                return self.define_parts(value, &loaded);
            }
            parts.extend_from_slice(&loaded);
        }
        self.define_parts(value, &parts);
    }

    /// The scalar cache does not see what vector instructions write, so it serves only bytes that nothing has written.
    fn suits_scalar_unit(&mut self, value: Value, access: Access, dwords: usize) -> bool {
        let [address] = self.operands(value);
        let is_possible = self.body.stability(value) >= Stability::Unclobbered
            && (access.space == AddressSpace::Global || access.space.is_read_only())
            && access.align() >= 4
            && access.narrow_bytes == 0
            && !self.uniformity.is_divergent(address);
        is_possible && {
            let base = if self.is_postponed(address) { self.split_constant(address).0 } else { address };
            !self.is_per_lane(base) || dwords > LOADS.len()
        }
    }

    /// Loads as many of `dwords` as one instruction can.
    fn scalar_load(&mut self, value: Value, extra: i64, dwords: usize) -> Parts {
        let [address] = self.operands(value);
        let preloaded = self.preloaded_arguments(address, extra, dwords);
        if !preloaded.is_empty() {
            return preloaded;
        }
        let fitting = SCALAR_LOADS.into_iter().find(|&(size, op)| size <= dwords && self.target.has_op(op));
        let (dwords, op) = fitting.unwrap_or((1, S_LOAD_B32));
        let mut draft = Draft::new(op);
        self.scalar_load_address(&mut draft, address, extra);
        self.describe(&mut draft, Descriptor::of(self.body, value));
        self.emit_tuple(draft, Bank::Scalar, dwords, Constraint::Any)
    }

    fn describe(&mut self, draft: &mut Draft, descriptor: Option<Descriptor>) {
        draft.pinned |= descriptor.is_some_and(|it| it.action == Action::Order);
        draft.access = descriptor.map(|it| self.out.accesses.push(it));
    }

    /// For a load of bytes that nothing writes.
    pub(super) fn finish_scalar_load(&mut self, mut draft: Draft, dwords: usize) -> Parts {
        self.describe(&mut draft, Some(Descriptor::anywhere(Action::Read, AddressSpace::Constant)));
        self.emit_tuple(draft, Bank::Scalar, dwords, Constraint::Any)
    }

    fn vector_load(&mut self, value: Value, access: Access, extra: i64, dwords: usize) -> Parts {
        let ([address], path) = (self.operands(value), self.path(access.space));
        let row = match access.narrow_bytes {
            0 => &LOADS[dwords - 1],
            bytes => &NARROW_LOADS[usize::from(bytes - 1)][usize::from(self.is_signed_load(value))],
        };
        let draft = match paired_size(path, access, dwords) {
            Some(size) => self.paired_lds_draft(&PAIRED_LOADS, address, size, access.spacing() as i64),
            None => {
                let mut draft = Draft::new(row[path as usize]);
                self.address(&mut draft, access.space, address, extra);
                draft
            }
        };
        self.emit_access(draft, value, Operation::Load, dwords, Constraint::Any)
    }

    pub(super) fn store_to_memory(&mut self, value: Value, access: Access) -> Result<(), Error> {
        let ([address, data], path) = (self.operands(value), self.path(access.space));
        let dwords = self.dwords(self.body[data].ty);
        let (row, parts) = match access.narrow_bytes {
            0 => (STORES.get(dwords - 1).ok_or_else(|| self.illegal("so wide a store"))?, self.parts(data)),
            bytes => self.narrow_store(data, bytes.into(), path),
        };
        let data = self.registers(if access.narrow_bytes == 0 { &parts } else { &parts[..1] }, Bank::Vector);
        let draft = match paired_size(path, access, dwords) {
            Some(size) => {
                let mut draft = self.paired_lds_draft(&PAIRED_STORES, address, size, access.spacing() as i64);
                draft.read_slot(slot::DATA, &data[..dwords / 2]);
                draft.read_slot(slot::DATA2, &data[dwords / 2..]);
                draft
            }
            None => {
                let mut draft = Draft::new(row[path as usize]);
                self.address(&mut draft, access.space, address, 0);
                draft.read_slot(slot::DATA, &data);
                draft
            }
        };
        self.emit_access(draft, value, Operation::Store, 0, Constraint::Any);
        Ok(())
    }

    /// The instructions that store the low `bytes` of `data`, and the register in one of whose halves they find it.
    pub(super) fn narrow_store(&mut self, data: Value, bytes: usize, path: Path) -> (&'static Row, Parts) {
        let [low, high] = &NARROW_STORES[bytes - 1];
        let half = self.target.has_op(high[path as usize]).then(|| self.low_16_bits(data));
        match half.filter(|half| half.reading.contains(Reading::HIGH)) {
            Some(half) => (high, Parts::from_slice(half.parts())),
            None => (low, self.parts(data)),
        }
    }

    /// Emits a vector memory instruction for `value`, with what the memory model wants around it, and gives its result.
    pub(super) fn emit_access(
        &mut self,
        mut draft: Draft,
        value: Value,
        operation: Operation,
        result_dwords: usize,
        constraint: Constraint,
    ) -> Parts {
        let protocol = match self.body[value].op.access() {
            Some(access) => {
                if access.space == AddressSpace::Region {
                    draft.inst.mods.flags |= Flags::GDS;
                    // M0 holds the start of a window, and below that its size.
                    self.set_m0(Source::constant(if self.module.gds_bytes == 0 {
                        0xffff
                    } else {
                        self.module.gds_bytes
                    }));
                    self.first_gds_access.get_or_insert(self.origin);
                }
                memory_model::protocol(self.target, access, operation)
            }
            None => {
                memory_model::intrinsic_protocol(self.target, operation, draft.inst.mods.cache, self.is_volatile(value))
            }
        };
        draft.inst.mods.cache |= protocol.cache;
        self.describe(&mut draft, Descriptor::of(self.body, value));
        self.emit_steps(&protocol.before);
        let result = self.emit_tuple(draft, Bank::Vector, result_dwords, constraint);
        self.emit_steps(&protocol.after);
        result
    }

    /// The same for an intrinsic, whose instruction tells what it does.
    pub(super) fn emit_intrinsic_access(
        &mut self,
        draft: Draft,
        value: Value,
        result_dwords: usize,
        constraint: Constraint,
    ) -> Parts {
        let operation = match draft.inst.op.info().access {
            Some(wavelift_isa::Access::Store) => Operation::Store,
            Some(wavelift_isa::Access::Atomic) => Operation::Atomic { returns: result_dwords != 0 },
            Some(wavelift_isa::Access::Load) | None => Operation::Load,
        };
        self.emit_access(draft, value, operation, result_dwords, constraint)
    }

    pub(super) fn is_volatile(&self, value: Value) -> bool {
        matches!(self.body[value].op, Op::Native(native) if native.is_volatile(self.body, value))
    }

    pub(super) fn emit_steps(&mut self, steps: &[Step]) {
        for step in steps {
            let mut draft = Draft::of(step.inst).pinned();
            draft.kind = step.kind;
            self.emit(draft);
        }
    }

    pub(super) fn fence(&mut self, access: Access) {
        let protocol = memory_model::protocol(self.target, access, Operation::Fence);
        self.emit_steps(&protocol.before);
        self.emit_steps(&protocol.after);
        if protocol.before.is_empty() && protocol.after.is_empty() {
            self.keep_memory_order();
        }
    }

    /// Loads `bytes`, which is 1, 2 or 4, from the stack.
    pub(super) fn load_from_stack(&mut self, address: StackAddress, frame: Option<Reg>, bytes: u64) -> Source {
        let row = if bytes == 4 { &LOADS[0] } else { &NARROW_LOADS[bytes as usize - 1][0] };
        let mut draft = Draft::new(row[self.path(AddressSpace::Private) as usize]);
        self.stack_address(&mut draft, address, frame);
        self.describe(&mut draft, Some(Descriptor::anywhere(Action::Read, AddressSpace::Private)));
        self.emit_result(draft, Bank::Vector, 1)
    }

    pub(super) fn store_to_stack(&mut self, address: StackAddress, frame: Option<Reg>, bytes: u64, data: Part) {
        let row = if bytes == 4 { &STORES[0] } else { &NARROW_STORES[bytes as usize - 1][0] };
        let mut draft = Draft::new(row[self.path(AddressSpace::Private) as usize]);
        let data = self.register(data, Bank::Vector);
        self.stack_address(&mut draft, address, frame);
        draft.read_slot(slot::DATA, &[data]);
        self.describe(&mut draft, Some(Descriptor::anywhere(Action::Write, AddressSpace::Private)));
        self.emit(draft);
    }
}

/// The size of each half of an LDS access that is aligned for its halves but not as a whole.
fn paired_size(path: Path, access: Access, dwords: usize) -> Option<i64> {
    let size = 2 * dwords as u64;
    (path == Path::Lds && matches!(dwords, 2 | 4) && access.align() == size).then_some(size as i64)
}
