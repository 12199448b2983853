//! Casts between address spaces. LDS and private memory each appear in the flat space behind an *aperture*: a value
//! of an address's upper half. Their null pointer is all ones, and must become, and come from, the flat null.
//!
//! Where lanes can reach each other's private memory, its aperture is only the upper six bits, and each lane's starts
//! somewhere behind that.

use super::{Expander, Request};
use wavelift_ir::{AddressSpace, IntPredicate, Intrinsic, Op, Type, Value};
use wavelift_isa::Feature;

const BITS_BEHIND_WIDE_APERTURE: u32 = 26;

fn aperture(x: &mut Expander, space: AddressSpace) -> Value {
    let which = if space == AddressSpace::Local { Intrinsic::SharedAperture } else { Intrinsic::PrivateAperture };
    x.intrinsic(which, Type::I32, &[])
}

fn is_wide(x: &Expander, space: AddressSpace) -> bool {
    space == AddressSpace::Private && x.target.has(Feature::GloballyAddressableScratch)
}

/// The private address that a flat one with this lower half stands for.
pub(super) fn within_stack(x: &mut Expander, low: Value) -> Value {
    if !is_wide(x, AddressSpace::Private) {
        return low;
    }
    let start = x.intrinsic(Intrinsic::StackStartLow, Type::I32, &[]);
    x.binary(Op::Sub, low, start)
}

/// Whether a pointer is the address of something, or a few steps from one.
fn is_never_null(x: &Expander, pointer: Value) -> bool {
    let bases = std::iter::successors(Some(pointer), |&at| x.body.operands_of(at, Op::PtrAdd).map(|[base, _]| base));
    bases.take(8).any(|base| matches!(x.body[base].op, Op::SlotAddress(_) | Op::DynamicAlloca { .. }))
}

pub(super) fn cast(x: &mut Expander, request: Request) -> Value {
    use AddressSpace::{Constant, Constant32, Flat, Global, Global32, Local, Private};
    let (pointer, ty) = (request.operands[0], request.ty);
    let [from, to] = [x.ty(pointer), ty].map(|ty| ty.address_space().unwrap_or(Flat));
    let address = x.bitcast(Type::int(from.pointer_bits()), pointer);
    let converted = match (from, to) {
        (Flat | Global | Constant | Constant32, Flat | Global | Constant | Constant32) => {
            let address = x.resize(address, Type::int(to.pointer_bits()), false);
            return x.bitcast(ty, address);
        }
        (Global32, Constant32) | (Constant32, Global32) => return x.bitcast(ty, address),
        (Private, Flat) if is_wide(x, from) => {
            let [low, high] =
                [Intrinsic::StackStartLow, Intrinsic::StackStartHigh].map(|half| x.intrinsic(half, Type::I32, &[]));
            let (start, offset) = (x.pair(low, high), x.resize(address, Type::I64, false));
            x.binary(Op::Add, start, offset)
        }
        (Local | Private, Flat) => {
            let high = aperture(x, from);
            x.pair(address, high)
        }
        (Flat, Local | Private) => {
            let low = x.resize(address, Type::I32, false);
            if to == Private { within_stack(x, low) } else { low }
        }
        _ => {
            return x.refuse(ty, format!("a pointer cannot be cast from address space {} to {}", from as u8, to as u8));
        }
    };
    if is_never_null(x, pointer) {
        return x.bitcast(ty, converted);
    }
    let is_null = x.compare_with(IntPredicate::Eq, address, from.null().into());
    let null = x.constant(Type::int(to.pointer_bits()), to.null().into());
    let converted = x.select(is_null, null, converted);
    x.bitcast(ty, converted)
}

pub(super) fn points_into(x: &mut Expander, pointer: Value, space: AddressSpace) -> Value {
    let (high, aperture) = (x.halves(pointer)[1], aperture(x, space));
    if is_wide(x, space) {
        let differing = x.binary(Op::Xor, high, aperture);
        return x.compare_with(IntPredicate::ULt, differing, 1 << BITS_BEHIND_WIDE_APERTURE);
    }
    x.compare(IntPredicate::Eq, high, aperture)
}

pub(super) fn test(x: &mut Expander, request: Request) -> Value {
    let is_shared = request.op == Op::Intrinsic(Intrinsic::IsShared);
    points_into(x, request.operands[0], if is_shared { AddressSpace::Local } else { AddressSpace::Private })
}
