//! A workgroup's problems that do not stop it at once.
//!
//! Those that hardware lets pass become warnings if the launch is to keep going.
//!
//! A loop around a compare-and-swap starts with a plain load of the whole dword, whose value may be anything. So a load
//! that is stale or reaches outside may be a *guess*: a fault only if the workgroup ends without an atomic of its own there.
//!
//! That load may also meet a store, and most processors spell an atomic store like a plain one. So a race between
//! workgroups is a *suspicion*: a fault only if the launch ends with no atomic or coherent load having observed that byte.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashSet;

use crate::fault::{Fault, Problem, Result};
use crate::memory::History;
use crate::wave::Wave;

/// Further ones go unnoticed while so many are open.
const MOST_GUESSES: usize = 64;
const MOST_SUSPICIONS: usize = 256;

pub struct Finding {
    pub problem: Problem,
    pub wave: usize,
    pub instruction: u64,
    pub lane: Option<usize>,
}

impl Finding {
    pub fn new(problem: Problem, wave: &Wave, lane: Option<usize>) -> Self {
        Self { problem, wave: wave.index, instruction: wave.current, lane }
    }
}

pub struct Findings {
    keeps_going: bool,
    /// Not yet reported.
    pub warnings: Vec<Finding>,
    pub suspicions: Vec<Finding>,
    seen: FxHashSet<(Discriminant<Problem>, u64)>,
    /// Each with the address that an atomic must cover.
    guesses: Vec<(u64, Finding)>,
}

impl Findings {
    pub fn new(keeps_going: bool) -> Self {
        Self {
            keeps_going,
            warnings: Vec::new(),
            suspicions: Vec::new(),
            seen: FxHashSet::default(),
            guesses: Vec::new(),
        }
    }

    /// Makes a warning or a suspicion of the running instruction's problem, or gives it back.
    #[cold]
    pub fn tolerate(&mut self, problem: Box<Problem>, wave: &Wave, lane: Option<usize>) -> Result<()> {
        if let Problem::GlobalRace { .. } = *problem {
            if self.suspicions.len() < MOST_SUSPICIONS {
                self.suspicions.push(Finding::new(*problem, wave, lane));
            }
            return Ok(());
        }
        if !self.keeps_going || !problem.passes_on_hardware() {
            return Err(problem);
        }
        if self.seen.insert((discriminant(&*problem), wave.current)) {
            self.warnings.push(Finding::new(*problem, wave, lane));
        }
        Ok(())
    }

    pub fn guess(&mut self, address: u64, finding: Finding) {
        if self.guesses.len() < MOST_GUESSES && self.guesses.iter().all(|(known, _)| *known != address) {
            self.guesses.push((address, finding));
        }
    }

    pub fn note_atomic(&mut self, address: u64, size: usize) {
        self.guesses.retain(|(guessed, _)| guessed.wrapping_sub(address) >= size as u64);
    }

    /// Ends the workgroup. The guesses that no atomic has followed become warnings, or the first is given back.
    pub fn finish(&mut self) -> Option<Finding> {
        let mut open = self.guesses.drain(..).map(|(_, finding)| finding);
        if self.keeps_going {
            self.warnings.extend(open.by_ref());
        }
        open.next()
    }
}

/// Those of a whole launch.
#[derive(Default)]
pub struct Suspicions(Vec<Fault>);

impl Suspicions {
    pub fn add(&mut self, history: &History, more: impl Iterator<Item = Fault>) {
        // Nothing is gained by looking at all of them again while the oldest stands.
        if self.0.len() == MOST_SUSPICIONS && is_cleared(history, &self.0[0]) {
            self.0.retain(|fault| !is_cleared(history, fault));
        }
        self.0.extend(more.take(MOST_SUSPICIONS - self.0.len()));
    }

    /// Once the launch has ended: the races, in the order of their workgroups.
    pub fn confirm(&mut self, history: &History) -> Vec<Fault> {
        self.0.retain(|fault| !is_cleared(history, fault));
        self.0.sort_by_key(|Fault { workgroup: [x, y, z], .. }| [*z, *y, *x]);
        std::mem::take(&mut self.0)
    }
}

fn is_cleared(history: &History, fault: &Fault) -> bool {
    matches!(fault.problem, Problem::GlobalRace { address, .. } if history.is_observed(address))
}
