//! Finds a workgroup's scalar loads that hardware may serve from a stale line, since vector stores pass the scalar cache by.
//!
//! One use of such a load is right: a compare-and-swap loop may start from any guess. So a load of bytes that only
//! atomics have changed is a fault only if the workgroup ends without an atomic of its own on them.

use rustc_hash::FxHashSet;

use super::global::{Global, Writer};
use crate::fault::{Problem, Result};
use crate::wave::Wave;

/// Further ones go unnoticed while so many are open.
const MOST_GUESSES: usize = 64;

pub struct Guess {
    pub wave: usize,
    pub instruction: u64,
    pub problem: Problem,
    address: u64,
}

#[derive(Default)]
pub struct ScalarCache {
    /// Once the workgroup has invalidated the cache, the addresses of the bytes that it has written since.
    written_since_invalidation: Option<FxHashSet<u64>>,
    guesses: Vec<Guess>,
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

    pub fn note_atomic(&mut self, address: u64, size: usize) {
        self.note_store(address, size);
        self.guesses.retain(|guess| guess.address.wrapping_sub(address) >= size as u64);
    }

    pub fn load(&mut self, global: &Global, wave: &Wave, address: u64, size: usize) -> Result<()> {
        let is_fresh =
            |byte: u64| self.written_since_invalidation.as_ref().is_some_and(|written| !written.contains(&byte));
        let mut stale = global.written_bytes(address, size).filter(|&(byte, _)| !is_fresh(byte));
        let Some((first, writer)) = stale.next() else { return Ok(()) };
        let problem = |byte| global.stale("the scalar cache", byte);
        if let Some((byte, _)) = [(first, writer)].into_iter().chain(stale).find(|&(_, writer)| writer == Writer::Store)
        {
            return Err(problem(byte).into());
        }
        if self.guesses.len() < MOST_GUESSES {
            self.guesses.push(Guess {
                wave: wave.index,
                instruction: wave.current,
                problem: problem(first),
                address: first,
            });
        }
        Ok(())
    }

    /// Ends the workgroup, and gives the first guess that no atomic has followed.
    pub fn finish(&mut self) -> Option<Guess> {
        std::mem::take(self).guesses.into_iter().next()
    }
}
