//! Value numbering: finds an equal instruction in a block that dominates the present one.

use crate::{Block, Body, EntityRef, Op, Type, Value};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

#[derive(Clone, Copy)]
struct Entry {
    value: Value,
    block: Block,
    hash: u32,
}

/// An instruction's identity, hashed once.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    op: Op,
    ty: Type,
    operands: &'a [Value],
    hash: u32,
}

impl<'a> Key<'a> {
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &'a [Value]) -> Self {
        // The first two operands count alike, so that exchanged ones meet.
        let (front, rest) = operands.split_at(operands.len().min(2));
        let front = front.iter().fold(0, |sum: u64, value| sum.wrapping_add(spread(value.as_u32())));
        let operand_hash = rest.iter().fold(front, |hash, value| hash.rotate_left(7) ^ spread(value.as_u32()));
        Self { op, ty, operands, hash: FxBuildHasher.hash_one((op.fingerprint(), ty, operand_hash)) as u32 }
    }

    fn matches(&self, body: &Body, value: Value) -> bool {
        let same_operands = match (body.operands(value), self.operands) {
            ([a, b, rest @ ..], [c, d, others @ ..]) if a == d && b == c && a != b => {
                self.op.is_commutative() && rest == others
            }
            (operands, others) => operands == others,
        };
        same_operands && body[value].op.is(self.op) && body[value].ty == self.ty
    }
}

/// Fills 64 bits from 32, not linearly: sums of these must differ where the sums of their sources agree.
fn spread(bits: u32) -> u64 {
    let product = u64::from(bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ product >> 32
}

pub(super) struct Numbering {
    table: HashTable<Entry>,
    /// The path down the dominator tree to the block last entered.
    path: Vec<Block>,
    on_path: Vec<bool>,
}

impl Numbering {
    pub fn new(capacity: usize) -> Self {
        Self { table: HashTable::with_capacity(capacity), path: Vec::new(), on_path: Vec::new() }
    }

    pub fn reserve(&mut self, values: usize) {
        self.table.reserve(values, |entry| spread(entry.hash));
    }

    pub fn enter(&mut self, block: Block, dominator: Block) {
        while let Some(left) = self.path.pop_if(|open| *open != dominator) {
            self.on_path[left.index()] = false;
        }
        if self.path.last() != Some(&block) {
            self.path.push(block);
        }
        if self.on_path.len() <= block.index() {
            self.on_path.resize(block.index() + 1, false);
        }
        self.on_path[block.index()] = true;
    }

    /// An equal instruction that is available at the end of `block`.
    #[inline]
    pub fn find(&mut self, body: &Body, block: Block, key: Key) -> Option<Value> {
        let equal = |entry: &Entry| entry.hash == key.hash && key.matches(body, entry.value);
        let found = self.table.find_entry(spread(key.hash), equal).ok()?;
        let entry = *found.get();
        let is_above = || self.path.last() == Some(&block) && self.on_path.get(entry.block.index()) == Some(&true);
        if entry.block == block || is_above() {
            return Some(entry.value);
        }
        found.remove();
        None
    }

    #[inline]
    pub fn record(&mut self, block: Block, key: Key, value: Value) {
        self.table.insert_unique(spread(key.hash), Entry { value, block, hash: key.hash }, |entry| spread(entry.hash));
    }
}
