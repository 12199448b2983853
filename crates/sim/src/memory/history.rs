//! What a launch has done to each byte of global memory, from which races between workgroups follow.
//!
//! Nothing orders a workgroup after another until it has learnt something through an atomic, a coherent load or a fence.
//! Only the accesses before that are entered here. Any two of them, by different workgroups, may come in either order, so
//! each rule below gives the same verdict for both orders:
//!
//! - Two workgroups store to a byte, and not all the values are equal.
//! - One loads a byte that it has not stored itself, and another stores a value that the byte did not start with.
//! - One stores to a byte that an atomic of another may change.
//!
//! Bytes through which workgroups synchronise are excused afterwards: see [`crate::findings`].
//!
//! The history has sets of bytes rather than owners: those that one workgroup has touched, and those that several have.
//! With the workgroup's own set, that tells what the others have done.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::PAGE;
use super::region::Region;
use crate::bits::ones;
use crate::fault::RaceKind::{self, *};
use crate::lock;

const LINE: usize = 64;
const LINES: usize = PAGE as usize / LINE;
/// The table of pages has this many locks.
const SHARDS: usize = 16;

/// Some bytes of a page. Whole lines, which is what most kernels touch, take one bit.
#[derive(Default)]
struct Bytes {
    whole_lines: u64,
    partial_lines: Option<Box<[u64; LINES]>>,
}

impl Bytes {
    #[inline]
    fn line(&self, line: usize) -> u64 {
        if self.whole_lines >> line & 1 != 0 {
            u64::MAX
        } else {
            self.partial_lines.as_ref().map_or(0, |all| all[line])
        }
    }

    #[inline]
    fn add(&mut self, line: usize, bytes: u64) {
        if bytes == 0 {
            return;
        }
        match self.line(line) | bytes {
            u64::MAX => self.whole_lines |= 1 << line,
            all => self.partial_lines.get_or_insert_with(|| Box::new([0; LINES]))[line] = all,
        }
        if self.whole_lines == u64::MAX {
            self.partial_lines = None;
        }
    }
}

/// The bytes that workgroups have touched in one way.
#[derive(Default)]
struct Touched {
    by_any: Bytes,
    by_several: Bytes,
}

impl Touched {
    #[inline]
    fn by_others(&self, own: &Bytes, line: usize) -> u64 {
        self.by_several.line(line) | self.by_any.line(line) & !own.line(line)
    }

    #[inline]
    fn add(&mut self, own: &mut Bytes, line: usize, bytes: u64) {
        let new = bytes & !own.line(line);
        self.by_several.add(line, new & self.by_any.line(line));
        self.by_any.add(line, new);
        own.add(line, new);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Store,
    Atomic,
}

#[derive(Default)]
struct Page {
    /// For each [`Writer`], synchronised or not. A cache that stores do not reach may be stale for these.
    written: [Bytes; 2],
    /// The bytes that an atomic or a coherent load has returned.
    observed: Bytes,
    loaded: Touched,
    stored: Touched,
    updated: Touched,
    /// The bytes that a store has changed, and those that stores have given more than one value.
    changed: Bytes,
    rewritten: Bytes,
}

#[derive(Default)]
pub struct History {
    pages: [Mutex<FxHashMap<u64, Arc<Mutex<Page>>>>; SHARDS],
}

/// One workgroup's part in a page.
struct Visit {
    page: Arc<Mutex<Page>>,
    loaded: Bytes,
    stored: Bytes,
    updated: Bytes,
}

pub struct Race {
    pub address: u64,
    pub kind: RaceKind,
}

/// The part of an access that lies in one line.
struct Piece {
    line: usize,
    mask: u64,
    address: u64,
    /// Counted from the start of the access.
    bytes: Range<usize>,
}

impl Piece {
    #[inline]
    fn forbid(&self, bytes: u64, kind: RaceKind) -> Result<(), Race> {
        match self.mask & bytes {
            0 => Ok(()),
            contested => Err(Race { address: self.line_address() + u64::from(contested.trailing_zeros()), kind }),
        }
    }

    fn line_address(&self) -> u64 {
        self.address & !(LINE as u64 - 1)
    }

    /// Moves a mask that starts at this piece to its place in the line.
    fn in_line(&self, mask: u64) -> u64 {
        mask << self.mask.trailing_zeros()
    }

    /// The bytes of the line that a store of `bytes` is about to change.
    #[inline(always)]
    fn changed_by(&self, region: &Region, bytes: &[u8]) -> u64 {
        let (mut old, mut new) = ([0; LINE], [0; LINE]);
        region.load(self.address, &mut old[..self.bytes.len()]);
        new[..self.bytes.len()].copy_from_slice(&bytes[self.bytes.clone()]);
        self.in_line(differences(&old, &new))
    }
}

/// One workgroup's access to the history. An access that is a race leaves its line as it was.
pub struct Footprint<'a> {
    history: &'a History,
    visits: FxHashMap<u64, Visit>,
}

/// What [`Footprint::for_each_line`] gives of a [`Visit`].
struct Own<'a> {
    loaded: &'a mut Bytes,
    stored: &'a mut Bytes,
    updated: &'a mut Bytes,
}

impl<'a> Footprint<'a> {
    pub fn new(history: &'a History) -> Self {
        Self { history, visits: FxHashMap::default() }
    }

    pub fn clear(&mut self) {
        self.visits.clear();
    }

    /// The page stays locked meanwhile.
    #[inline(always)]
    fn for_each_line(
        &mut self,
        (start, size): (u64, usize),
        mut work: impl FnMut(&mut Page, &mut Own, Piece) -> Result<(), Race>,
    ) -> Result<(), Race> {
        let (mut address, end) = (start, start + size as u64);
        while address < end {
            let number = address / PAGE;
            let Visit { page, loaded, stored, updated } = match self.visits.entry(number) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.history.visit(number)),
            };
            let (mut page, mut own) = (lock(page), Own { loaded, stored, updated });
            while address < end.min((number + 1) * PAGE) {
                let (skip, done) = (address as usize % LINE, (address - start) as usize);
                let count = (LINE - skip).min(size - done);
                let (line, mask) = (address as usize / LINE % LINES, ones(count as u32) << skip);
                work(&mut page, &mut own, Piece { line, mask, address, bytes: done..done + count })?;
                address += count as u64;
            }
        }
        Ok(())
    }

    pub fn load(&mut self, address: u64, size: usize) -> Result<(), Race> {
        self.for_each_line((address, size), |page, own, piece| {
            let foreign = piece.mask & !own.stored.line(piece.line);
            piece.forbid(foreign & page.changed.line(piece.line), LoadAfterStore)?;
            page.loaded.add(own.loaded, piece.line, foreign);
            Ok(())
        })
    }

    /// Performs the store too, so that no other comes between it and the comparison with the old bytes.
    pub fn store(&mut self, region: &Region, address: u64, bytes: &[u8]) -> Result<(), Race> {
        self.for_each_line((address, bytes.len()), |page, own, piece| {
            let (line, differing) = (piece.line, piece.changed_by(region, bytes));
            let [rewritten, changed] = [&page.rewritten, &page.changed].map(|earlier| differing | earlier.line(line));
            piece.forbid(rewritten & page.stored.by_others(own.stored, line), StoreAfterStore)?;
            piece.forbid(changed & page.loaded.by_others(own.loaded, line), StoreAfterLoad)?;
            piece.forbid(page.updated.by_others(own.updated, line), StoreAfterAtomic)?;
            page.rewritten.add(line, differing & page.stored.by_any.line(line));
            page.changed.add(line, differing);
            page.stored.add(own.stored, line, piece.mask);
            page.written[Writer::Store as usize].add(line, differing);
            region.store(piece.address, &bytes[piece.bytes]);
            Ok(())
        })
    }

    /// For an aligned atomic, which may change the bits in `changeable`.
    pub fn update(&mut self, address: u64, size: usize, changeable: u64) -> Result<(), Race> {
        self.for_each_line((address, size), |page, own, piece| {
            let bytes = piece.in_line(nonzero_bytes(changeable)) & piece.mask;
            piece.forbid(bytes & page.stored.by_others(own.stored, piece.line), AtomicAfterStore)?;
            page.updated.add(own.updated, piece.line, bytes);
            Ok(())
        })
    }

    pub fn note_observation(&mut self, address: u64, size: usize) {
        _ = self.for_each_line((address, size), |page, _, piece| {
            page.observed.add(piece.line, piece.mask);
            Ok(())
        });
    }

    /// Comes before the store. No cache can be stale for a byte that keeps its value.
    pub fn note_store(&mut self, region: &Region, address: u64, bytes: &[u8]) {
        _ = self.for_each_line((address, bytes.len()), |page, _, piece| {
            page.written[Writer::Store as usize].add(piece.line, piece.changed_by(region, bytes));
            Ok(())
        });
    }

    /// The bytes that an atomic leaves as they are do not count as written, since that is how narrower atomics are made.
    pub fn note_atomic(&mut self, address: u64, size: usize, changed: u64) {
        _ = self.for_each_line((address, size), |page, _, piece| {
            page.written[Writer::Atomic as usize].add(piece.line, piece.in_line(nonzero_bytes(changed)) & piece.mask);
            Ok(())
        });
    }

    /// Those of the `size` bytes at `address` that the launch has written.
    pub fn written_bytes(&mut self, address: u64, size: usize) -> Vec<(u64, Writer)> {
        let mut found = Vec::new();
        _ = self.for_each_line((address, size), |page, _, piece| {
            let [stored, updated] = page.written.each_ref().map(|bytes| bytes.line(piece.line) & piece.mask);
            found.extend(crate::bits::set_bits(stored | updated).map(|byte| {
                (
                    piece.line_address() + byte as u64,
                    if stored >> byte & 1 != 0 { Writer::Store } else { Writer::Atomic },
                )
            }));
            Ok(())
        });
        found
    }
}

impl History {
    /// Whether an atomic or a coherent load has returned this byte.
    pub fn is_observed(&self, address: u64) -> bool {
        let line = lock(&self.visit(address / PAGE).page).observed.line(address as usize / LINE % LINES);
        crate::bits::bit(line, address as usize % LINE)
    }

    fn visit(&self, number: u64) -> Visit {
        let page = lock(&self.pages[number as usize % SHARDS]).entry(number).or_default().clone();
        Visit { page, loaded: Bytes::default(), stored: Bytes::default(), updated: Bytes::default() }
    }
}

/// A bit for each byte of the word that is not zero.
#[inline]
fn nonzero_bytes(word: u64) -> u64 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    /// Multiplying by this gathers the top bit of every byte in the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    ((((word & LOW_BITS) + LOW_BITS) | word) & !LOW_BITS).wrapping_mul(GATHER) >> 56
}

#[inline]
fn differences(old: &[u8; LINE], new: &[u8; LINE]) -> u64 {
    let words = old.as_chunks().0.iter().zip(new.as_chunks().0).rev();
    words.fold(0, |mask, (old, new)| mask << 8 | nonzero_bytes(u64::from_le_bytes(*old) ^ u64::from_le_bytes(*new)))
}
