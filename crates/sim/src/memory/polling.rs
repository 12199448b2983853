//! Tells when a workgroup waits for another: its waves look again and again at the same addresses, and change nothing.

use rustc_hash::FxHashSet;

/// So many second looks make a wait.
const PATIENCE: u32 = 8;
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub struct Polling {
    /// Where the running instruction has looked.
    address: Option<u64>,
    /// The waves, and where they have looked since the last change.
    seen: FxHashSet<(usize, u64)>,
    repeats: u32,
    has_progressed: bool,
}

impl Polling {
    #[inline]
    pub fn note_address(&mut self, address: u64) {
        self.address = Some(address);
    }

    /// The workgroup has changed global memory.
    #[inline]
    pub fn note_progress(&mut self) {
        (self.address, self.repeats, self.has_progressed) = (None, 0, true);
        if !self.seen.is_empty() {
            self.seen = FxHashSet::default();
        }
    }

    /// Ends an instruction that observes others, and says whether its wave should let them run.
    pub fn is_fruitless(&mut self, wave: usize) -> bool {
        if self.seen.len() == MOST_REMEMBERED {
            self.seen.clear();
        }
        let is_repeat = self.address.take().is_some_and(|address| !self.seen.insert((wave, address)));
        self.repeats += u32::from(is_repeat);
        is_repeat && self.is_waiting()
    }

    /// For an instruction that waits by itself.
    pub fn wait(&mut self) {
        self.repeats = PATIENCE;
    }

    pub fn is_waiting(&self) -> bool {
        self.repeats >= PATIENCE
    }

    /// Starts to count anew, and says whether the workgroup has changed anything since the last time.
    pub fn take_progress(&mut self) -> bool {
        self.repeats = 0;
        std::mem::take(&mut self.has_progressed)
    }
}
