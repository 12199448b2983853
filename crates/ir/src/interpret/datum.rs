//! Values at run time, and how they lie in memory.

use crate::{Aggregates, Type};
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A scalar of any kind, extended with zeros.
    Bits(u128),
    /// The lanes of a vector, or the members of an aggregate.
    Parts(Rc<[Datum]>),
}

impl Default for Datum {
    fn default() -> Self {
        Self::Bits(0)
    }
}

impl FromIterator<Datum> for Datum {
    fn from_iter<Parts: IntoIterator<Item = Datum>>(parts: Parts) -> Self {
        Self::Parts(parts.into_iter().collect())
    }
}

impl Datum {
    /// A scalar's bits, or those of the first scalar within.
    pub fn bits(&self) -> u128 {
        match self {
            Self::Bits(bits) => *bits,
            Self::Parts(parts) => parts.first().map_or(0, Self::bits),
        }
    }

    /// A scalar is its own only part.
    pub fn parts(&self) -> &[Datum] {
        match self {
            Self::Bits(_) => std::slice::from_ref(self),
            Self::Parts(parts) => parts,
        }
    }

    /// A scalar stands for itself in every lane.
    pub(super) fn lane(&self, index: usize) -> u128 {
        match self {
            Self::Bits(bits) => *bits,
            Self::Parts(lanes) => lanes[index].bits(),
        }
    }

    /// A scalar or a vector of type `ty`, lane by lane.
    pub(super) fn from_lanes<E>(ty: Type, mut lane: impl FnMut(usize) -> Result<u128, E>) -> Result<Self, E> {
        let mask = ty.mask();
        let mut cut = |index| lane(index).map(|bits| Self::Bits(bits & mask));
        if ty.is_vector() { (0..ty.lanes() as usize).map(cut).collect() } else { cut(0) }
    }

    /// The value of type `ty` whose every scalar has the low bits of a number from `source`.
    pub fn filled(aggregates: &Aggregates, ty: Type, source: &mut dyn FnMut(Type) -> u128) -> Self {
        if ty.is_aggregate() {
            members(aggregates, ty).map(|(member, _)| Self::filled(aggregates, member, source)).collect()
        } else if ty.is_vector() {
            (0..ty.lanes()).map(|_| Self::filled(aggregates, ty.element(), source)).collect()
        } else {
            Self::Bits(source(ty) & ty.mask())
        }
    }

    /// Lanes lie packed bit by bit, the first lowest.
    pub fn read(aggregates: &Aggregates, ty: Type, bytes: &[u8]) -> Self {
        if ty.is_aggregate() {
            let read = |(member, offset): (Type, usize)| Self::read(aggregates, member, &bytes[offset..]);
            return members(aggregates, ty).map(read).collect();
        }
        let (width, mut start) = (ty.element_bits() as usize, 0);
        Self::filled(aggregates, ty, &mut |_| {
            start += width;
            let pieces = pieces(start - width, width);
            pieces.fold(0, |bits, piece| bits | u128::from(bytes[piece.byte] >> piece.shift).unbounded_shl(piece.from))
        })
    }

    /// The same bits as another type.
    pub(super) fn cast(&self, aggregates: &Aggregates, from: Type, to: Type) -> Self {
        let mut bytes = SmallVec::<[u8; 64]>::from_elem(0, aggregates.store_size(to) as usize);
        self.write(aggregates, from, &mut bytes);
        Self::read(aggregates, to, &bytes)
    }

    /// Padding keeps its contents.
    pub fn write(&self, aggregates: &Aggregates, ty: Type, bytes: &mut [u8]) {
        if ty.is_aggregate() {
            let parts = members(aggregates, ty).zip(self.parts());
            return parts.for_each(|((member, offset), part)| part.write(aggregates, member, &mut bytes[offset..]));
        }
        let width = ty.element_bits() as usize;
        bytes[..aggregates.store_size(ty) as usize].fill(0);
        for (index, lane) in self.parts().iter().enumerate() {
            for piece in pieces(index * width, width) {
                bytes[piece.byte] |= (lane.bits().unbounded_shr(piece.from) as u8) << piece.shift;
            }
        }
    }
}

/// The part of a lane that falls into one byte: from bit `from` of the lane, at bit `shift` of the byte.
struct Piece {
    byte: usize,
    shift: u32,
    from: u32,
}

fn pieces(start: usize, width: usize) -> impl Iterator<Item = Piece> {
    (start / 8..(start + width).div_ceil(8)).map(move |byte| Piece {
        byte,
        shift: start.saturating_sub(byte * 8) as u32,
        from: (byte * 8).saturating_sub(start) as u32,
    })
}

fn members(aggregates: &Aggregates, ty: Type) -> impl Iterator<Item = (Type, usize)> {
    (0..).map_while(move |index| aggregates.member(ty, index)).map(|(member, offset)| (member, offset as usize))
}
