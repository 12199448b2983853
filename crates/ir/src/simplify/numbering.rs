//! Finds an equal instruction in a block that dominates the present one.
//!
//! This is the scoped table of Briggs, Cooper and Simpson, "Value Numbering" (1997). Its entries form a stack, so leaving
//! a subtree of the dominator tree pops them, and whatever is found is available.

use crate::{Block, Body, Op, Type, Value};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Ends a bucket's chain. No entry has this index.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    value: Value,
    hash: u32,
    /// The next older entry of its bucket.
    older: u32,
}

#[inline(always)]
pub(super) fn hash(op: &Op, ty: Type, operands: &[Value]) -> u32 {
    // The first two operands count alike, so that exchanged ones meet.
    let pair = |first: Value, second: Value| {
        u64::from(first.min(second).as_u32()) * 0x85eb_ca6b + u64::from(first.max(second).as_u32())
    };
    let operands = match *operands {
        [first, second] => pair(first, second),
        [only] => only.as_u32().into(),
        [] => 0,
        [first, second, ref rest @ ..] => {
            rest.iter().fold(pair(first, second), |hash, &operand| FxBuildHasher.hash_one((hash, operand)))
        }
    };
    // The upper half of a product depends on all of its factor.
    ((operands ^ op.fingerprint() ^ u64::from(ty.element_bits()) << 24).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32)
        as u32
}

#[inline(always)]
fn is_equal(body: &Body, value: Value, op: &Op, ty: Type, operands: &[Value]) -> bool {
    let same_operands = match (body.operands(value), operands) {
        ([a], [b]) => a == b,
        ([a, b, rest @ ..], [c, d, others @ ..]) => {
            (a == c && b == d || a == d && b == c && op.is_commutative()) && rest.iter().eq(others)
        }
        (own, others) => own.is_empty() && others.is_empty(),
    };
    same_operands && body[value].ty == ty && body[value].op.is(*op)
}

pub(super) struct Numbering {
    /// The newest entry of each bucket. Their count is a power of two, and no less than that of the entries.
    buckets: Vec<u32>,
    entries: Vec<Entry>,
    /// The path down the dominator tree to the present block, with the count of entries before each.
    scopes: Vec<(Block, usize)>,
}

impl Numbering {
    /// A table at the entry block.
    pub fn new(capacity: usize) -> Self {
        let buckets = vec![NONE; capacity.next_power_of_two()];
        let mut scopes = Vec::with_capacity(16);
        scopes.push((Body::ENTRY, 0));
        Self { buckets, entries: Vec::with_capacity(capacity), scopes }
    }

    pub fn enter(&mut self, block: Block, dominator: Block) {
        let mask = self.buckets.len() - 1;
        while let Some((_, start)) = self.scopes.pop_if(|(open, _)| *open != dominator) {
            for entry in self.entries[start..].iter().rev() {
                self.buckets[entry.hash as usize & mask] = entry.older;
            }
            self.entries.truncate(start);
        }
        if block != dominator {
            self.scopes.push((block, self.entries.len()));
        }
    }

    #[inline(always)]
    pub fn find(&self, body: &Body, hash: u32, op: &Op, ty: Type, operands: &[Value]) -> Option<Value> {
        let mut next = self.buckets[hash as usize & (self.buckets.len() - 1)];
        loop {
            let entry = self.entries.get(next as usize)?;
            if entry.hash == hash && is_equal(body, entry.value, op, ty, operands) {
                return Some(entry.value);
            }
            next = entry.older;
        }
    }

    #[inline(always)]
    pub fn record(&mut self, hash: u32, value: Value) {
        let bucket = hash as usize & (self.buckets.len() - 1);
        let older = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { value, hash, older });
        if self.entries.len() > self.buckets.len() {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = vec![NONE; 4 * self.buckets.len()];
        let mask = self.buckets.len() - 1;
        for (entry, index) in self.entries.iter_mut().zip(0..) {
            entry.older = std::mem::replace(&mut self.buckets[entry.hash as usize & mask], index);
        }
    }
}
