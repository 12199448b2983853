//! `memcpy`, `memmove` and `memset`: straight code for a few bytes, and otherwise loops.

use super::{Expander, Request};
use smallvec::SmallVec;
use wavelift_ir::{Access, AddressSpace, Flags, IntPredicate, Op, Type, Value};

/// The widest access.
const CHUNK: u64 = 16;
/// So many bytes are loaded before the first of them is stored.
const BATCH: u64 = 128;
const LONGEST_STRAIGHT: u64 = 256;

#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    access: Access,
}

#[derive(Clone, Copy)]
enum Source {
    Memory(Place),
    /// An `i32` of four like bytes.
    Pattern(Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Source,
}

impl Place {
    /// The place `offset` bytes on, which is a multiple of `granule`.
    fn advanced(self, x: &mut Expander, offset: Value, granule: u64) -> Self {
        let offset = x.resize(offset, Type::int(self.access.space.offset_bits()), false);
        let ty = x.ty(self.pointer);
        let pointer = x.emit_with(Op::PtrAdd, ty, &[self.pointer, offset], Flags::NO_WRAP);
        Self { pointer, access: self.access.at_offset(granule) }
    }
}

impl Transfer {
    fn advanced(self, x: &mut Expander, offset: Value, granule: u64) -> Self {
        let from = match self.from {
            Source::Memory(place) => Source::Memory(place.advanced(x, offset, granule)),
            pattern => pattern,
        };
        Self { to: self.to.advanced(x, offset, granule), from }
    }

    fn fetch(self, x: &mut Expander, bytes: u64) -> Value {
        let ty = if bytes < 4 { Type::int(8 * bytes as u32) } else { Type::dwords(bytes as u32 / 4) };
        match self.from {
            Source::Memory(place) => x.emit(Op::Load(place.access), ty, &[place.pointer]),
            Source::Pattern(dword) if ty.is_vector() => x.emit(Op::Build, ty, &[dword; 4][..ty.lanes() as usize]),
            Source::Pattern(dword) => x.resize(dword, ty, false),
        }
    }

    fn straight(self, x: &mut Expander, length: u64) {
        let mut offset = 0;
        while offset < length {
            let (end, mut fetched) = (length.min(offset + BATCH), SmallVec::<[_; 8]>::new());
            while offset < end {
                let left = end - offset;
                let bytes = if left < 4 { left.min(2) } else { CHUNK.min(left & !3) };
                let step = x.constant(Type::I64, offset.into());
                let piece = self.advanced(x, step, offset);
                fetched.push((piece.to, piece.fetch(x, bytes)));
                offset += bytes;
            }
            for (place, data) in fetched {
                x.emit(Op::Store(place.access), Type::VOID, &[place.pointer, data]);
            }
        }
    }

    /// Moves the bytes from `start` to `end`, `step` at a time; from the top down where `downwards` holds.
    fn looped(self, x: &mut Expander, [start, end]: [Value; 2], step: u64, downwards: Option<(Value, Value)>) {
        let run = |x: &mut Expander| {
            x.repeat([start], |x, [done]| {
                let next = x.binary_with_constant(Op::Add, done, step.into());
                let piece = match downwards {
                    None => self.advanced(x, done, step),
                    Some((condition, length)) => {
                        let mirrored = x.binary(Op::Sub, length, next);
                        let offset = x.select(condition, mirrored, done);
                        self.advanced(x, offset, x.body.constant_bits(length).unwrap_or(1) as u64 | step)
                    }
                };
                piece.straight(x, step);
                ([next], x.compare(IntPredicate::ULt, next, end))
            });
        };
        match [start, end].map(|bound| x.body.constant_bits(bound)) {
            [Some(start), Some(end)] if start == end => {}
            [Some(_), Some(_)] => run(x),
            _ => {
                let has_work = x.compare(IntPredicate::ULt, start, end);
                x.either(has_work, |x, has_work| {
                    if has_work {
                        run(x);
                    }
                    []
                });
            }
        }
    }
}

/// Whether the destination lies above the source, so that a copy upwards would overwrite what it has yet to read.
fn lies_above(x: &mut Expander, to: Place, from: Place) -> Value {
    let flat = Type::pointer(AddressSpace::Flat);
    let [above, below] = [to, from].map(|place| match place.access.space {
        space if space == AddressSpace::Flat || to.access.space == from.access.space => place.pointer,
        _ => x.apply(Op::AddressSpaceCast, flat, &[place.pointer], Flags::empty()),
    });
    x.compare(IntPredicate::UGt, above, below)
}

pub(super) fn fill_or_copy(x: &mut Expander, request: Request) -> Value {
    let (nothing, place) =
        (x.undefined(Type::VOID), |at: usize, access| Place { pointer: request.operands[at], access });
    let (to, from, may_overlap) = match request.op {
        Op::MemCopy { to, from, may_overlap } => {
            (place(0, to), Source::Memory(place(1, from)), may_overlap && to.space.overlaps(from.space))
        }
        Op::MemSet(access) => {
            let byte = x.resize(request.operands[1], Type::I32, false);
            (place(0, access), Source::Pattern(x.binary_with_constant(Op::Mul, byte, 0x0101_0101)), false)
        }
        _ => return nothing,
    };
    let (transfer, length) = (Transfer { to, from }, request.operands[2]);
    let fixed = x.body.constant_bits(length).map(|bits| bits as u64);
    if let Some(length) = fixed.filter(|&length| length <= if may_overlap { BATCH } else { LONGEST_STRAIGHT }) {
        transfer.straight(x, length);
        return nothing;
    }
    let is_short = to.access.space.offset_bits() == 32 || fixed.is_some_and(|length| length >> 32 == 0);
    let counter = if is_short || x.ty(length).bits() <= 32 { Type::I32 } else { Type::I64 };
    let (zero, length) = (x.constant(counter, 0), x.resize(length, counter, false));
    let chunks_end = match fixed {
        Some(length) => x.constant(counter, (length - length % CHUNK).into()),
        None => x.binary_with_constant(Op::And, length, !u128::from(CHUNK - 1)),
    };
    let downwards = match from {
        Source::Memory(from) if may_overlap => Some((lies_above(x, to, from), length)),
        _ => None,
    };
    transfer.looped(x, [zero, chunks_end], CHUNK, downwards);
    match fixed {
        Some(length) if !may_overlap => transfer.advanced(x, chunks_end, CHUNK).straight(x, length % CHUNK),
        _ => transfer.looped(x, [chunks_end, length], 1, downwards),
    }
    nothing
}
