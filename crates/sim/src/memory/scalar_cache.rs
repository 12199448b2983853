//! Finds a workgroup's scalar loads that hardware may serve from a stale line, since vector stores pass the scalar cache by.

use rustc_hash::FxHashSet;

use super::global::Global;
use super::history::Writer;

#[derive(Default)]
pub struct ScalarCache {
    /// Once the workgroup has invalidated the cache, the addresses of the bytes that it has written since.
    written_since_invalidation: Option<FxHashSet<u64>>,
}

impl ScalarCache {
    pub fn invalidate(&mut self) {
        self.written_since_invalidation.get_or_insert_default().clear();
    }

    #[inline(always)]
    pub fn note_store(&mut self, address: u64, size: usize) {
        if let Some(written) = &mut self.written_since_invalidation {
            written.extend(address..address.saturating_add(size as u64));
        }
    }

    /// The first of these bytes that may be stale, with those that a store has written before those of atomics.
    pub fn stale_byte(&self, global: &mut Global, address: u64, size: usize) -> Option<(u64, Writer)> {
        let is_fresh =
            |byte: u64| self.written_since_invalidation.as_ref().is_some_and(|written| !written.contains(&byte));
        let stale = global.written_bytes(address, size).into_iter().filter(|&(byte, _)| !is_fresh(byte));
        stale.min_by_key(|&(_, writer)| writer != Writer::Store)
    }
}
