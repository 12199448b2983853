//! Decides which slots are promoted, and where each is cut.

use super::Indexing;
use super::uses::{Use, Uses};
use std::ops::Range;
use wavelift_ir::{Body, SecondaryMap, SlotId, Type};

const MAX_PIECES: usize = 512;
/// An index that is not constant costs a comparison and a select for each element.
const MAX_INDEXED_ELEMENTS: u64 = 16;
const MAX_SELECTS: u64 = 256;

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub offset: u64,
    pub bytes: u64,
    pub ty: Type,
}

#[derive(Default)]
pub(super) struct Pieces {
    pub all: Vec<Piece>,
    /// Empty for a slot that stays in memory.
    pub of_slot: SecondaryMap<SlotId, Range<usize>>,
}

impl Pieces {
    /// The pieces that an access covers, or with an unknown offset may cover.
    pub fn covered(&self, slot: SlotId, offset: Option<i64>, bytes: u64) -> Range<usize> {
        let range = self.of_slot[slot].clone();
        let Some(offset) = offset else { return range };
        let index = |bound| range.start + self.all[range.clone()].partition_point(|piece| piece.offset < bound);
        index(offset as u64)..index(offset as u64 + bytes)
    }
}

pub(super) fn cut(body: &Body, uses: &Uses, indexing: Indexing) -> Pieces {
    let mut pieces = Pieces::default();
    for (slot, found) in uses.slots.iter().filter(|(_, found)| !found.escapes) {
        let (size, accesses) = (body.slots[slot].layout.size, &found.accesses[..]);
        let is_inside =
            |access: &Use| u64::try_from(access.offset.unwrap_or(0)).is_ok_and(|start| start + access.bytes <= size);
        let cut = match accesses.iter().any(|access| access.offset.is_none()) {
            _ if !accesses.iter().all(is_inside) => None,
            true if indexing == Indexing::Any => into_elements(size, accesses),
            true => None,
            false => at_boundaries(accesses),
        };
        let start = pieces.all.len();
        pieces.all.extend(cut.into_iter().flatten());
        pieces.of_slot[slot] = start..pieces.all.len();
    }
    pieces
}

/// Whether a value of this type is nothing but its bytes, so that it can be cut and cast.
fn is_plain(ty: Type) -> bool {
    !ty.is_aggregate() && ty.element_bits().is_multiple_of(8) && ty.element_bits() <= Type::MAX_INT_BITS
}

fn at_boundaries(accesses: &[Use]) -> Option<Vec<Piece>> {
    let span = |access: &Use| [access.offset.unwrap_or(0) as u64, access.offset.unwrap_or(0) as u64 + access.bytes];
    // A value that is only ever moved whole needs no cut, whatever its type.
    if let [first @ Use { ty: Some(ty), .. }, ..] = accesses
        && accesses.iter().all(|access| access.ty == first.ty && access.offset == first.offset)
    {
        return Some(vec![Piece { offset: span(first)[0], bytes: first.bytes.max(1), ty: *ty }]);
    }
    let mut bounds: Vec<u64> = accesses.iter().flat_map(span).collect();
    bounds.sort_unstable();
    bounds.dedup();
    if bounds.len() > MAX_PIECES {
        return None;
    }
    let mut types: Vec<Option<Type>> = vec![None; bounds.len()];
    let mut is_covered = vec![false; bounds.len()];
    for access in accesses {
        let [first, end] = span(access).map(|bound| bounds.partition_point(|&other| other < bound));
        is_covered[first..end].fill(true);
        if end == first + 1 {
            types[first] = types[first].or(access.ty);
        }
    }
    let is_served = |access: &Use| {
        let [first, end] = span(access).map(|bound| bounds.partition_point(|&other| other < bound));
        let is_exact = end == first + 1 && access.ty == types[first];
        is_exact || access.ty.is_none_or(is_plain) && types[first..end].iter().all(|ty| ty.is_none_or(is_plain))
    };
    let pieces =
        bounds.windows(2).zip(&types).zip(is_covered).filter(|(_, is_covered)| *is_covered).map(|((pair, ty), _)| {
            let bytes = pair[1] - pair[0];
            Piece { offset: pair[0], bytes, ty: ty.unwrap_or_else(|| bytes_as_type(bytes, 4)) }
        });
    let is_small = |access: &Use| access.bytes <= super::MAX_SLOT_BYTES;
    accesses.iter().all(|access| is_small(access) && is_served(access)).then(|| pieces.collect())
}

/// An integer, or a vector of them, of `bytes` in all. Its lanes are as wide as fits, up to `widest` bytes.
pub(super) fn bytes_as_type(bytes: u64, widest: u64) -> Type {
    let lane = 1 << (bytes | widest).trailing_zeros();
    let ty = Type::int(8 * lane as u32);
    if bytes == lane { ty } else { ty.vector((bytes / lane) as u32) }
}

fn into_elements(size: u64, accesses: &[Use]) -> Option<Vec<Piece>> {
    let granules =
        accesses.iter().map(|access| access.bytes | access.offset.map_or(access.align, |offset| offset as u64));
    let bytes = 1 << granules.fold(size | 8, |all, granule| all | granule).trailing_zeros();
    let (count, indexed) = (size / bytes, accesses.iter().filter(|access| access.offset.is_none()));
    let selects = count * indexed.map(|access| access.bytes / bytes).sum::<u64>();
    if !(2..=MAX_INDEXED_ELEMENTS).contains(&count)
        || selects > MAX_SELECTS
        || !accesses.iter().all(|access| access.ty.is_none_or(is_plain))
    {
        return None;
    }
    let whole = accesses.iter().find_map(|access| access.ty.filter(|ty| access.bytes == bytes && !ty.is_vector()));
    let ty = whole.unwrap_or(Type::int(8 * bytes as u32));
    Some((0..count).map(|index| Piece { offset: index * bytes, bytes, ty }).collect())
}
