//! Atomic operations that no instruction performs, or none that can be trusted with the memory in question.
//!
//! They become loops around a compare-and-swap of a whole dword or two. Private memory belongs to one lane, so there
//! a load and a store do.

use super::{Expander, Request, Values, address_spaces, wave_atomics};
use crate::Abilities;
use wavelift_ir::{Access, AccessFlags, AddressSpace, AtomicOp, Flags, IntPredicate, Op, Scope, Type, Value};
use wavelift_isa::{Feature, op};

fn has_float_instruction(operation: AtomicOp, ty: Type, space: AddressSpace, target: &Abilities) -> bool {
    let (is_lds, cdna2) = (space == AddressSpace::Local, target.has(Feature::Gfx90aInsts));
    let global_on_cdna2 = space == AddressSpace::Global && cdna2;
    match (operation, ty) {
        (AtomicOp::FAdd, Type::F32) if is_lds => target.has(Feature::LdsFloatAdd),
        (AtomicOp::FAdd, Type::F32) => global_on_cdna2 || target.has(Feature::GlobalFloatAdd),
        (AtomicOp::FAdd, Type::F64) => target.has_op(op::DS_ADD_F64),
        (AtomicOp::FAdd, _) if ty == Type::F16.vector(2) => global_on_cdna2 || target.has(Feature::PackedFloatAdd),
        (AtomicOp::FAdd, _) => ty == Type::BF16.vector(2) && target.has(Feature::PackedFloatAdd),
        (AtomicOp::FMin | AtomicOp::FMax, Type::F32) => is_lds || target.has(Feature::GlobalFloatExtremes),
        (AtomicOp::FMin | AtomicOp::FMax, Type::F64) => is_lds || target.has(Feature::GlobalDoubleExtremes),
        _ => false,
    }
}

/// PCI Express carries only addition, exchange and compare-and-swap, and most float instructions do nothing at all on
/// fine-grained memory. The program says by metadata where it has neither.
fn is_native(x: &Expander, operation: AtomicOp, ty: Type, access: Access) -> bool {
    use AtomicOp::*;
    let has = |flag| access.flags.contains(flag);
    let is_on_chip = matches!(access.space, AddressSpace::Local | AddressSpace::Region);
    let stays_on_device = access.scope < Scope::System || has(AccessFlags::NO_REMOTE_MEMORY);
    let is_reliable = is_on_chip
        || has(AccessFlags::NO_FINE_GRAINED_MEMORY)
        || x.target.has(Feature::FineGrainedRemoteAtomics) && stays_on_device
        || x.target.has(Feature::EmulatedSystemAtomics);
    match operation {
        _ if ty.bits() < 32 => false,
        Exchange | Add => true,
        Nand => false,
        SubConditional | SubSaturate if ty != Type::I32 || !x.target.has(Feature::LimitedSubtractions) => false,
        _ if x.target.is_terascale() => ty.is_int(),
        _ if ty.is_int() => is_reliable || has(AccessFlags::NO_REMOTE_MEMORY),
        _ => {
            let is_cdna2 = x.target.has(Feature::Gfx90aInsts) && !x.target.has(Feature::Gfx940Insts);
            let flushes = operation == FAdd && ty == Type::F32 && is_cdna2 && !is_on_chip;
            let may_flush = has(AccessFlags::IGNORE_DENORMAL_MODE) || x.denormals(ty).flushes();
            is_reliable && has_float_instruction(operation, ty, access.space, x.target) && (!flushes || may_flush)
        }
    }
}

/// What `operation` leaves in memory.
fn combine(x: &mut Expander, operation: AtomicOp, old: Value, data: Value) -> Value {
    let ty = x.ty(old);
    let zero = x.constant(ty, 0);
    match operation {
        _ if let Some(op) = operation.arithmetic() => x.apply(op, ty, &[old, data], Flags::empty()),
        AtomicOp::Nand => {
            let both = x.binary(Op::And, old, data);
            x.not(both)
        }
        AtomicOp::IncrementWrap => {
            let (wraps, more) = (x.compare(IntPredicate::UGe, old, data), x.binary_with_constant(Op::Add, old, 1));
            x.select(wraps, zero, more)
        }
        // Zero wraps to the largest number, and so to the limit.
        AtomicOp::DecrementWrap => {
            let less = x.binary_with_constant(Op::Sub, old, 1);
            x.binary(Op::UMin, less, data)
        }
        AtomicOp::SubConditional => {
            let less = x.binary(Op::Sub, old, data);
            x.binary(Op::UMin, old, less)
        }
        _ => data,
    }
}

/// Where a value lies within the aligned word that atomic instructions work on.
#[derive(Clone, Copy)]
struct Field {
    ty: Type,
    word: Type,
    address: Value,
    access: Access,
    /// For a value of less than a dword, its lowest bit.
    shift: Option<Value>,
}

impl Field {
    fn new(x: &mut Expander, ty: Type, address: Value, access: Access) -> Self {
        let whole = Self { ty, word: Type::int(ty.bits()), address, access, shift: None };
        if ty.bits() >= 32 {
            return whole;
        }
        if access.align() >= 4 {
            return Self { word: Type::I32, shift: Some(x.int(0)), ..whole };
        }
        let bits = x.bitcast(Type::int(access.space.pointer_bits()), address);
        let low = x.resize(bits, Type::I32, false);
        let byte = x.binary_with_constant(Op::And, low, 3);
        let (shift, back) = (x.shift(Op::Shl, byte, 3), x.negate(byte));
        let back = x.resize(back, Type::int(access.space.offset_bits()), true);
        let address = x.binary(Op::PtrAdd, address, back);
        Self { ty, word: Type::I32, address, access: Access { align_log2: 2, ..access }, shift: Some(shift) }
    }

    fn read(self, x: &mut Expander, word: Value) -> Value {
        let bits = self.shift.map_or(word, |shift| x.binary(Op::LShr, word, shift));
        let bits = x.resize(bits, Type::int(self.ty.bits()), false);
        x.bitcast(self.ty, bits)
    }

    /// The bits of `word` that belong to its neighbours.
    fn others(self, x: &mut Expander, word: Value) -> Value {
        let Some(shift) = self.shift else { return x.constant(self.word, 0) };
        let ones = x.constant(Type::I32, Type::int(self.ty.bits()).mask());
        let own = x.binary(Op::Shl, ones, shift);
        let mask = x.not(own);
        x.binary(Op::And, word, mask)
    }

    fn placed(self, x: &mut Expander, value: Value, others: Value) -> Value {
        let bits = x.bitcast(Type::int(self.ty.bits()), value);
        let Some(shift) = self.shift else { return bits };
        let bits = x.resize(bits, Type::I32, false);
        let bits = x.binary(Op::Shl, bits, shift);
        x.binary(Op::Or, others, bits)
    }

    /// A first guess at the word. If it is stale, that costs one more trip.
    fn guess(self, x: &mut Expander) -> Value {
        x.emit(Op::Load(Access::plain(self.access.space, self.access.align() as u32)), self.word, &[self.address])
    }

    fn swap(self, x: &mut Expander, expected: Value, new: Value) -> Value {
        x.emit(Op::CompareSwap(self.access), self.word, &[self.address, expected, new])
    }
}

/// Runs `shared` on memory that other lanes can see. On private memory it stores what `new` makes of the old value.
fn by_space(
    x: &mut Expander,
    request: Request,
    access: Access,
    new: impl Fn(&mut Expander, Value) -> Value,
    shared: impl Fn(&mut Expander) -> Value,
) -> Value {
    let (ty, address) = (request.ty, request.operands[0]);
    let unshared = |x: &mut Expander, address| {
        let plain = Access {
            flags: access.flags & AccessFlags::VOLATILE,
            ..Access::plain(AddressSpace::Private, access.align() as u32)
        };
        let old = x.emit(Op::Load(plain), ty, &[address]);
        let new = new(x, old);
        x.emit(Op::Store(plain), Type::VOID, &[address, new]);
        old
    };
    let may_be_private =
        access.space == AddressSpace::Flat && x.has_stack && !access.flags.contains(AccessFlags::NOT_PRIVATE);
    match access.space {
        AddressSpace::Private if x.target.has(Feature::GloballyAddressableScratch) && ty.bits() <= 32 => {
            let (mut operands, flat) =
                (Values::from_slice(request.operands), Access { space: AddressSpace::Flat, ..access });
            operands[0] = x.apply(Op::AddressSpaceCast, Type::pointer(flat.space), &[address], Flags::empty());
            let op = if let Op::Atomic(operation, _) = request.op {
                Op::Atomic(operation, flat)
            } else {
                Op::CompareSwap(flat)
            };
            x.apply(op, ty, &operands, request.flags)
        }
        AddressSpace::Private => unshared(x, address),
        _ if !matches!(ty.bits(), 8 | 16 | 32 | 64) => x.refuse(
            ty,
            format!("an atomic operation on {} bits is not supported: it takes 8, 16, 32 or 64", ty.bits()),
        ),
        _ if access.align() * 8 < ty.bits().into() => {
            x.refuse(ty, format!("an atomic operation on {} bytes must be aligned to as many", ty.bits() / 8))
        }
        // The hardware drops a flat atomic operation of 64 bits that lands in private memory.
        _ if may_be_private && ty.bits() == 64 => {
            let is_private = address_spaces::points_into(x, address, AddressSpace::Private);
            let low = x.halves(address)[0];
            let low = address_spaces::within_stack(x, low);
            let private = x.bitcast(Type::pointer(AddressSpace::Private), low);
            x.either(is_private, |x, is_private| [if is_private { unshared(x, private) } else { shared(x) }])[0]
        }
        _ => shared(x),
    }
}

pub(super) fn update(x: &mut Expander, request: Request) -> Value {
    let (Op::Atomic(operation, access), &[address, data]) = (request.op, request.operands) else {
        return x.undefined(request.ty);
    };
    let ty = request.ty;
    let with_data = |x: &mut Expander, data: Value| {
        let (operation, data) = match operation {
            _ if is_native(x, operation, ty, access) => (operation, data),
            AtomicOp::Sub if is_native(x, AtomicOp::Add, ty, access) => (AtomicOp::Add, x.negate(data)),
            AtomicOp::FSub if is_native(x, AtomicOp::FAdd, ty, access) => {
                (AtomicOp::FAdd, x.apply_unary(Op::FNeg, data))
            }
            _ => {
                let field = Field::new(x, ty, address, access);
                return update_field(x, operation, field, data);
            }
        };
        x.emit(Op::Atomic(operation, access), ty, &[address, data])
    };
    let shared = |x: &mut Expander| match operation.arithmetic().filter(|_| x.is_uniform(address)) {
        Some(step) => wave_atomics::once_for_wave(x, step, data, with_data),
        None => with_data(x, data),
    };
    by_space(x, request, access, |x, old| combine(x, operation, old, data), shared)
}

fn update_field(x: &mut Expander, operation: AtomicOp, field: Field, data: Value) -> Value {
    let is_bitwise = matches!(operation, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor);
    if is_bitwise && is_native(x, operation, field.word, field.access) {
        let neutral = x.int(if operation == AtomicOp::And { -1 } else { 0 });
        let others = field.others(x, neutral);
        let data = field.placed(x, data, others);
        let old = x.emit(Op::Atomic(operation, field.access), field.word, &[field.address, data]);
        return field.read(x, old);
    }
    let guess = field.guess(x);
    let [seen] = x.repeat([guess], |x, [expected]| {
        let (old, others) = (field.read(x, expected), field.others(x, expected));
        let new = combine(x, operation, old, data);
        let new = field.placed(x, new, others);
        let seen = field.swap(x, expected, new);
        ([seen], x.compare(IntPredicate::Ne, seen, expected))
    });
    field.read(x, seen)
}

pub(super) fn compare_swap(x: &mut Expander, request: Request) -> Value {
    let (Op::CompareSwap(access), &[address, expected, new]) = (request.op, request.operands) else {
        return x.undefined(request.ty);
    };
    let unshared = |x: &mut Expander, old| {
        let matches = x.compare(IntPredicate::Eq, old, expected);
        x.select(matches, new, old)
    };
    by_space(x, request, access, unshared, |x| {
        if request.ty.bits() >= 32 {
            return x.emit(request.op, request.ty, request.operands);
        }
        // It has failed only if the neighbours were guessed right.
        let field = Field::new(x, request.ty, address, access);
        let guess = field.guess(x);
        let [seen] = x.repeat([guess], |x, [guess]| {
            let others = field.others(x, guess);
            let [expected, new] = [expected, new].map(|value| field.placed(x, value, others));
            let seen = field.swap(x, expected, new);
            let others_seen = field.others(x, seen);
            ([seen], x.compare(IntPredicate::Ne, others_seen, others))
        });
        field.read(x, seen)
    })
}
