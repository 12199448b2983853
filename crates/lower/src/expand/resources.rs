//! What is made of a global pointer in each target's own way: a buffer resource, or a prefetch.

use super::{Expander, Request};
use wavelift_ir::{AddressSpace, Flags, Native, Op, ResourceLayout, Type, Value};
use wavelift_isa::Feature;

pub(super) fn make(x: &mut Expander, request: Request) -> Value {
    let fields = ResourceLayout::new(x.target.has(Feature::WideBufferRecords)).fields();
    let address = x.bitcast(Type::int(x.ty(request.operands[0]).bits()), request.operands[0]);
    let address = x.resize(address, Type::I64, false);
    let ([low, high], mut dwords) = (x.halves(address), [None; 4]);
    dwords[0] = Some(low);
    let rest =
        [(32..fields[0].end, high)].into_iter().chain(fields.into_iter().zip(request.operands.iter().copied()).skip(1));
    for (bits, operand) in rest {
        for dword in bits.start / 32..bits.end.div_ceil(32) {
            let (start, end) = (bits.start.max(32 * dword), bits.end.min(32 * dword + 32));
            let (from, length, to) = (start - bits.start, end - start, start % 32);
            let mut part = if from == 0 { operand } else { x.shift(Op::LShr, operand, from) };
            part = x.resize(part, Type::I32, false);
            if to + length < 32 && from + length < x.ty(operand).bits() {
                part = x.binary_with_constant(Op::And, part, (1 << length) - 1);
            }
            if to != 0 {
                part = x.shift(Op::Shl, part, to);
            }
            let joined =
                dwords[dword as usize].map(|others| x.emit_with(Op::Or, Type::I32, &[others, part], Flags::DISJOINT));
            dwords[dword as usize] = joined.or(Some(part));
        }
    }
    let dwords = x.emit(Op::Build, Type::dwords(4), &dwords.map(|dword| dword.unwrap_or(low)));
    x.bitcast(request.ty, dwords)
}

/// It goes no nearer than the second level of cache, where an address that is not valid does no harm.
pub(super) fn prefetch(x: &mut Expander, request: Request) -> Value {
    const SCOPES_BY_LOCALITY: [i32; 4] = [3, 2, 1, 1];
    let (address, locality) = (request.operands[0], x.body.constant_bits(request.operands[1]).unwrap_or(0));
    let name = if x.ty(address) == Type::pointer(AddressSpace::Flat) { "flat.prefetch" } else { "global.prefetch" };
    let Some(native) = Native::named(name).filter(|it| x.target.has_op(it.operations()[0])) else { return address };
    let policy = x.int(SCOPES_BY_LOCALITY[locality as usize] << 3);
    x.emit(Op::Native(native), Type::VOID, &[address, policy])
}
