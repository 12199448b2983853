//! The barriers of the global wave sync unit, through which older processors synchronise a grid.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::fault::{Problem, Result};
use crate::lock;

const RESOURCES: u64 = 64;

#[derive(Default)]
pub struct Barrier {
    arrived: u32,
    openings: u64,
}

/// By their numbers.
pub type Barriers = Mutex<FxHashMap<u64, Barrier>>;

/// One workgroup's part in the barriers.
pub struct WaveSync<'a> {
    /// Only a cooperative launch has them.
    barriers: Option<&'a Barriers>,
    /// For each wave that waits, how often its barrier had opened when it arrived.
    waiting: FxHashMap<usize, u64>,
}

impl<'a> WaveSync<'a> {
    pub fn new(barriers: Option<&'a Barriers>) -> Self {
        Self { barriers, waiting: FxHashMap::default() }
    }

    /// Whether the wave may pass a barrier at which it meets so many `others`. If not, it must ask again.
    pub fn pass(&mut self, wave: usize, resource: u64, others: u32, on_arrival: impl FnOnce()) -> Result<bool> {
        let barriers = self.barriers.ok_or(Problem::BrokenRule("grid synchronisation needs a cooperative launch"))?;
        let mut barriers = lock(barriers);
        let barrier = barriers.entry(resource % RESOURCES).or_default();
        let arrived_at = *self.waiting.entry(wave).or_insert_with(|| {
            on_arrival();
            barrier.arrived += 1;
            barrier.openings
        });
        if barrier.arrived > others {
            (barrier.arrived, barrier.openings) = (0, barrier.openings + 1);
        }
        Ok(barrier.openings != arrived_at && self.waiting.remove(&wave).is_some())
    }
}
