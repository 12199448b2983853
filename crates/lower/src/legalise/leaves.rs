//! Flattens a type into its scalars and vectors.

use super::Outcome;
use rustc_hash::FxHashMap;
use std::ops::{Deref, Range};
use std::rc::Rc;
use wavelift_ir::{Aggregates, Type};

/// The most members, at any depth, and lanes that a value may have.
const MAX_PARTS: u64 = 1 << 16;

/// A scalar or a vector within a type.
#[derive(Clone, Copy)]
pub(super) struct Leaf {
    pub ty: Type,
    /// In bytes, as the type lies in memory.
    pub offset: u64,
    first_piece: usize,
}

impl Leaf {
    pub fn pieces(&self) -> Range<usize> {
        self.first_piece..self.first_piece + self.ty.lanes() as usize
    }
}

pub(super) enum LeafList {
    One([Leaf; 1]),
    Many(Rc<[Leaf]>),
}

impl Deref for LeafList {
    type Target = [Leaf];

    fn deref(&self) -> &[Leaf] {
        match self {
            Self::One(leaf) => leaf,
            Self::Many(leaves) => leaves,
        }
    }
}

pub(super) struct Leaves<'a> {
    pub aggregates: &'a Aggregates,
    flattened: FxHashMap<Type, Rc<[Leaf]>>,
}

impl<'a> Leaves<'a> {
    pub fn new(aggregates: &'a Aggregates) -> Self {
        Self { aggregates, flattened: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn of(&mut self, ty: Type) -> Outcome<LeafList> {
        if !ty.is_aggregate() && ty != Type::VOID {
            return Ok(LeafList::One([Leaf { ty, offset: 0, first_piece: 0 }]));
        }
        self.of_aggregate(ty)
    }

    fn of_aggregate(&mut self, ty: Type) -> Outcome<LeafList> {
        if !self.flattened.contains_key(&ty) {
            self.flattened.insert(ty, self.flatten(ty)?);
        }
        Ok(LeafList::Many(self.flattened[&ty].clone()))
    }

    /// The pieces of a vector's lane, or of an aggregate's member.
    #[inline(always)]
    pub fn part(&mut self, whole: Type, index: u32) -> Outcome<Range<usize>> {
        if whole.is_aggregate() { self.member(whole, index) } else { Ok(index as usize..index as usize + 1) }
    }

    fn member(&mut self, whole: Type, index: u32) -> Outcome<Range<usize>> {
        let (member, offset) = self.aggregates.member(whole, index.into()).ok_or("internal error: no such member")?;
        let length = self.of(member)?.last().map_or(0, |leaf| leaf.pieces().end);
        let leaves = self.of(whole)?;
        let before = &leaves[..leaves.partition_point(|leaf| leaf.offset < offset)];
        let start = before.last().map_or(0, |leaf| leaf.pieces().end);
        Ok(start..start + length)
    }

    fn flatten(&self, whole: Type) -> Outcome<Rc<[Leaf]>> {
        let (mut leaves, mut work) = (Vec::new(), vec![(whole, 0)]);
        let (mut first_piece, mut parts) = (0, 0);
        while let Some((ty, offset)) = work.pop() {
            let members = self.aggregates.member_count(ty);
            parts = members.saturating_add(parts + u64::from(ty.lanes()) - 1);
            if parts > MAX_PARTS {
                return Err(format!("a value may have at most {MAX_PARTS} members and lanes; keep this one in memory"));
            }
            let inner = (0..members).rev().filter_map(|index| self.aggregates.member(ty, index));
            work.extend(inner.map(|(member, place)| (member, offset + place)));
            if !ty.is_aggregate() && ty != Type::VOID {
                leaves.push(Leaf { ty, offset, first_piece });
                first_piece += ty.lanes() as usize;
            }
        }
        Ok(leaves.into())
    }
}
