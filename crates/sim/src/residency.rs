//! Decides how many workgroups are under way at once.
//!
//! Each thread has one, drawn in ascending order. Only when all of them wait, and have done so since anything last changed,
//! can it be for one that has not started. Then their number may double.

use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::Duration;

use crate::lock;

/// How many instructions each workgroup must have waited before more start. A loop that looks like a wait may end by itself.
const PATIENCE: u64 = 1 << 12;
/// What a thread waits for may also come from the host or from another launch, which ring no bell.
const LONGEST_NAP: Duration = Duration::from_micros(200);

#[derive(Default)]
struct State {
    /// The first workgroup that has not started.
    next: u64,
    resident: u64,
    /// While fewer are resident, a thread may start one beside those that it has.
    allowed: u64,
    threads: usize,
    /// Counts the changes that a workgroup could be waiting for.
    epoch: u64,
    /// In this epoch: the threads whose workgroups have all waited in vain, and the instructions that were spent when all had.
    stuck_threads: usize,
    idle_steps: u64,
}

pub struct Residency {
    workgroups: u64,
    most_resident: u64,
    patience: u64,
    state: Mutex<State>,
    changed: Condvar,
}

impl Residency {
    /// The workgroups of a cooperative launch are known to wait for one another.
    pub fn new(workgroups: u64, most_resident: u64, is_cooperative: bool) -> Self {
        let patience = if is_cooperative { 0 } else { PATIENCE };
        Self { workgroups, most_resident, patience, state: Mutex::default(), changed: Condvar::new() }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = lock(&self.state);
        change(&mut state);
        self.next_epoch(&mut state);
    }

    fn next_epoch(&self, state: &mut MutexGuard<State>) {
        if state.stuck_threads != 0 {
            self.changed.notify_all();
        }
        (state.epoch, state.stuck_threads, state.idle_steps) = (state.epoch + 1, 0, 0);
    }

    pub fn join(&self) {
        self.change(|state| state.threads += 1);
    }

    pub fn leave(&self) {
        self.change(|state| state.threads -= 1);
    }

    /// The number of a workgroup to start, for a thread that has none or whose own all wait.
    pub fn admit(&self, has_none: bool) -> Option<u64> {
        let mut state = lock(&self.state);
        (state.next < self.workgroups && (has_none || state.resident < state.allowed)).then(|| {
            (state.next, state.resident) = (state.next + 1, state.resident + 1);
            state.next - 1
        })
    }

    pub fn retire(&self) {
        self.change(|state| state.resident -= 1);
    }

    pub fn note_progress(&self) {
        self.change(|_| {});
    }

    /// For a workgroup that has run very long, and may be waiting in a way that does not show.
    pub fn allow_one_more(&self) {
        self.change(|state| state.allowed = state.allowed.max(state.resident + 1).min(self.most_resident));
    }

    pub fn epoch(&self) -> u64 {
        lock(&self.state).epoch
    }

    /// A thread's workgroups have spent `steps` on waiting, in a round that began in `epoch`. `last` is the epoch of its
    /// previous such call. Returns for how many instructions the whole launch has stood still with no workgroup to add.
    pub fn note_wait(&self, epoch: u64, last: &mut Option<u64>, steps: u64) -> u64 {
        let mut state = lock(&self.state);
        if state.epoch != epoch {
            return 0;
        }
        state.stuck_threads += usize::from(last.replace(epoch) != Some(epoch));
        if state.stuck_threads < state.threads {
            drop(self.changed.wait_timeout(state, LONGEST_NAP));
            return 0;
        }
        state.idle_steps += steps;
        if state.next == self.workgroups || state.resident >= self.most_resident {
            return state.idle_steps;
        }
        if state.idle_steps >= self.patience * state.resident {
            state.allowed = (2 * state.resident).min(self.most_resident);
            self.next_epoch(&mut state);
        }
        0
    }
}
