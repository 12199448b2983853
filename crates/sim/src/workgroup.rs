//! Runs the waves of one workgroup in turn.
//!
//! A wave runs until it ends or meets a barrier, which is as unfair as hardware may be. It yields earlier only when it
//! sleeps, polls or has had a long turn, so that waves which wait for each other through memory make progress.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use wavelift_isa::Feature;

use crate::fault::{Fault, Problem, Result};
use crate::findings::{Finding, Findings};
use crate::grid::Grid;
use crate::memory::{Global, Lds, Memory, Scratch};
use crate::scalar::Barriers;
use crate::start::Position;
use crate::statistics::Statistics;
use crate::wave::{State, Wave};
use crate::{lock, turn};

const LONGEST_TURN: u64 = 1 << 18;
/// A workgroup that has observed others lets them run after so many instructions.
const LONGEST_SLICE: u64 = 1 << 20;
/// Where grid synchronisation goes when its pointer is null.
const GRID_SYNC_FIELDS: Range<u64> = 32..44;

/// Why a workgroup has stopped running.
#[derive(Clone, Copy)]
pub enum Pause {
    Ended,
    /// The launch has failed elsewhere, or is interrupted.
    Abandoned,
    /// It has changed global memory, and now waits for others.
    Waiting,
    /// It has done nothing but wait. These instructions do not count against its limit.
    StillWaiting {
        steps: u64,
    },
    Preempted,
    /// No wave can go on before the cluster's barrier opens.
    AtClusterBarrier,
}

impl Pause {
    /// That of two workgroups together, neither of which has ended.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::AtClusterBarrier, pause) | (pause, Self::AtClusterBarrier) => pause,
            (Self::StillWaiting { steps }, Self::StillWaiting { steps: more }) => {
                Self::StillWaiting { steps: steps + more }
            }
            (Self::Preempted, _) | (_, Self::Preempted) => Self::Preempted,
            _ => Self::Waiting,
        }
    }
}

pub struct Workgroup<'a> {
    grid: &'a Grid<'a>,
    number: u64,
    id: [u32; 3],
    waves: Vec<Wave>,
    memory: Memory<'a>,
    steps_left: u64,
}

impl<'a> Workgroup<'a> {
    pub fn new(grid: &'a Grid<'a>) -> Self {
        let (environment, dispatch, lanes) =
            (grid.environment, grid.dispatch, grid.program.target.wave_size() as usize);
        let scratch = |index| Scratch::new(index, lanes, environment.scratch_bytes as usize);
        let waves = (0..grid.starter.waves()).map(|index| environment.space.device.wave(index, lanes, scratch(index)));
        let waves: Vec<_> = waves.collect();
        let global = Global::new(&environment.space, dispatch.check_global_races && environment.workgroups() > 1);
        let lds = Lds::new(environment.lds_bytes as usize, dispatch.check_lds_races && waves.len() > 1);
        let mut memory = Memory::new(global, lds, environment.services.wave_sync(dispatch), dispatch);
        memory.barriers = Barriers::new(grid.starter.named_barriers());
        Self { grid, number: 0, id: [0; 3], waves, memory, steps_left: 0 }
    }

    /// Gives its waves back to the device, and returns what it has counted.
    pub fn dissolve(self) -> Statistics {
        self.grid.environment.space.device.keep_waves(self.waves);
        self.memory.statistics
    }

    pub fn barriers(&mut self) -> &mut Barriers {
        &mut self.memory.barriers
    }

    pub fn start(&mut self, position: Position) {
        let ([across, down, _], [x, y, z]) =
            (self.grid.environment.grid.map(u64::from), position.workgroup().map(u64::from));
        (self.number, self.id) = (x + across * (y + down * z), position.workgroup());
        self.waves.iter_mut().for_each(|wave| self.grid.starter.start(wave, position, self.number));
        self.memory.reset(self.waves.len());
        if self.memory.is_profiled {
            self.memory.recorder.start(self.waves.len());
        }
        self.steps_left = self.grid.dispatch.max_steps;
    }

    pub fn resume(&mut self, after_turn: &mut dyn FnMut(u64)) -> std::result::Result<Pause, Box<Fault>> {
        let allowance = self.steps_left;
        loop {
            for index in 0..self.waves.len() {
                if matches!(self.waves[index].state, State::Running | State::Sleeping) {
                    self.exchange_scratch(index);
                    let outcome = self.take_turn(index);
                    self.exchange_scratch(index);
                    self.hand_in_findings();
                    after_turn(outcome.map_err(|problem| self.fault(index, *problem))?);
                    if self.grid.is_interrupted.load(Relaxed) {
                        return Ok(Pause::Abandoned);
                    }
                }
            }
            if self.waves.iter().all(|wave| wave.state == State::Ended) {
                if self.memory.is_profiled {
                    lock(&self.grid.profile).add(self.number, &self.memory.recorder);
                }
                let guess = self.memory.findings.finish();
                self.hand_in_findings();
                return guess.map_or(Ok(Pause::Ended), |finding| Err(self.explain(finding)));
            }
            // The order of turns means nothing once a wave has been cut short, so races across that go unnoticed.
            self.memory.lds.synchronise();
            if !self.open_barrier()? && self.grid.has_failed.load(Relaxed) {
                return Ok(Pause::Abandoned);
            }
            if self.stands_still() {
                return Ok(Pause::AtClusterBarrier);
            }
            let (global, steps) = (&mut self.memory.global, allowance - self.steps_left);
            if global.polling.is_waiting() {
                if global.polling.take_progress() {
                    return Ok(Pause::Waiting);
                }
                self.steps_left = allowance;
                return Ok(Pause::StillWaiting { steps });
            }
            if global.is_synchronised && steps >= LONGEST_SLICE {
                return Ok(Pause::Preempted);
            }
        }
    }

    /// Lets waves pass the barrier if all the living have arrived, and says whether any did.
    fn open_barrier(&mut self) -> std::result::Result<bool, Box<Fault>> {
        let living = self.waves.iter().filter(|wave| wave.state != State::Ended);
        let (completed, last) = living.map(|wave| (wave.arrivals, wave.index)).min().unwrap_or_default();
        let mut opened = false;
        for wave in self.waves.iter_mut().filter(|wave| wave.state == State::AtBarrier) {
            let is_cluster_wide = self.memory.barriers.awaits_cluster(wave);
            if self.memory.barriers.lets_pass(wave, completed) {
                self.memory.global.is_synchronised |= is_cluster_wide;
                (wave.state, opened) = (State::Running, true);
            }
        }
        if self.stands_still() && !self.awaits_cluster() {
            return Err(self.fault(self.first_at_barrier().unwrap_or(last), Problem::DeadBarrier { absent: last }));
        }
        Ok(opened)
    }

    fn stands_still(&self) -> bool {
        self.waves.iter().all(|wave| matches!(wave.state, State::AtBarrier | State::Ended))
    }

    fn first_at_cluster_barrier(&self) -> Option<usize> {
        self.waves.iter().position(|wave| self.memory.barriers.awaits_cluster(wave))
    }

    pub fn awaits_cluster(&self) -> bool {
        self.first_at_cluster_barrier().is_some()
    }

    pub fn dead_cluster_barrier(&self, signals: u64, workgroups: usize) -> Box<Fault> {
        self.fault(self.first_at_cluster_barrier().unwrap_or(0), Problem::DeadClusterBarrier { signals, workgroups })
    }

    /// Where flat addresses reach the scratch of other waves, that lies in `memory` during a turn. A second call gives it back.
    fn exchange_scratch(&mut self, running: usize) {
        if self.grid.environment.scratch_bytes != 0 && self.grid.program.target.has(Feature::GloballyAddressableScratch)
        {
            self.memory.other_scratch.resize_with(self.waves.len(), || Scratch::new(0, 0, 0));
            let others =
                self.waves.iter_mut().zip(&mut self.memory.other_scratch).filter(|(wave, _)| wave.index != running);
            others.for_each(|(wave, lent)| std::mem::swap(&mut wave.scratch, lent));
        }
    }

    fn first_at_barrier(&self) -> Option<usize> {
        self.waves.iter().position(|wave| wave.state == State::AtBarrier)
    }

    /// Returns how many instructions ran. A wave that sleeps for the host's answer gets it at once, and goes on.
    fn take_turn(&mut self, index: usize) -> Result<u64> {
        let (Grid { dispatch, program, environment, .. }, wave) = (self.grid, &mut self.waves[index]);
        if self.steps_left == 0 {
            return Err(Problem::TooManySteps { limit: dispatch.max_steps }.into());
        }
        let trace = dispatch.trace.as_ref().filter(|trace| (trace.workgroup, trace.wave) == (self.id, index));
        let (start, end) = (wave.steps, wave.steps + LONGEST_TURN.min(self.steps_left));
        self.memory.lds.switch_to(index);
        loop {
            wave.state = State::Running;
            turn::run(program, wave, &mut self.memory, end.saturating_sub(wave.steps), dispatch.statistics, trace)?;
            if wave.state != State::Sleeping || !environment.services.answer(&environment.space, dispatch)? {
                break;
            }
        }
        self.memory.barriers.end_turn(wave);
        if wave.state == State::Ended {
            self.memory.finish_copies(index)?;
        }
        let steps = wave.steps - start;
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.memory.statistics.instructions += steps;
        Ok(steps)
    }

    fn hand_in_findings(&mut self) {
        let Findings { warnings, suspicions, .. } = &mut self.memory.findings;
        let ([warnings, suspicions], grid) = ([warnings, suspicions].map(std::mem::take), self.grid);
        warnings.into_iter().for_each(|finding| grid.module.warn(grid.dispatch, *self.explain(finding)));
        if !suspicions.is_empty() {
            let explained = suspicions.into_iter().map(|finding| *self.explain(finding));
            lock(&grid.suspicions).add(&grid.environment.space.history, explained);
        }
    }

    /// The fault of a workgroup that waits for what never comes.
    pub fn endless_wait(&self) -> Box<Fault> {
        let living = self.waves.iter().filter(|wave| wave.state != State::Ended);
        let busiest =
            living.max_by_key(|wave| (wave.state != State::AtBarrier, wave.steps)).map_or(0, |wave| wave.index);
        let problem = Problem::TooManySteps { limit: self.grid.dispatch.max_steps };
        if self.grid.environment.workgroups() == 1 {
            return self.fault(busiest, problem);
        }
        let mut fault = self.explain(Finding::new(problem, &self.waves[busiest], None));
        fault.notes.push("every workgroup that is under way waits for another".into());
        fault
    }

    #[cold]
    fn fault(&self, index: usize, problem: Problem) -> Box<Fault> {
        // A wave that runs on and on while another waits for it is better reported at the barrier.
        if let (Problem::TooManySteps { .. }, Some(stuck)) = (&problem, self.first_at_barrier())
            && self.waves[index].steps > 2 * self.waves[stuck].steps
        {
            return self.fault(stuck, Problem::DeadBarrier { absent: index });
        }
        let wave = &self.waves[index];
        self.explain(Finding::new(problem, wave, wave.faulty_lane))
    }

    fn explain(&self, Finding { problem, wave, instruction, lane }: Finding) -> Box<Fault> {
        let Grid { program, starter, .. } = self.grid;
        let producer = if let Problem::NotWaitedFor { producer, .. } = problem { Some(producer) } else { None };
        Box::new(Fault {
            notes: self.notes(&problem),
            problem,
            site: program.site(instruction),
            producer: producer.map(|address| program.site(address)),
            workgroup: self.id,
            wave,
            lane: lane.and_then(|lane| Some((lane, starter.work_item(&self.waves[wave], lane)?))),
        })
    }

    fn notes(&self, problem: &Problem) -> Vec<String> {
        let (mut notes, unresolved) = (Vec::new(), &self.grid.program.image.unresolved);
        if matches!(problem, Problem::NoCode { .. } | Problem::Unmapped { .. }) && !unresolved.is_empty() {
            notes.push(format!("nothing defines `{}`, so pointers to that are null", unresolved.join("`, `")));
        }
        if let Problem::Unmapped { address } = *problem {
            notes.extend(self.grid.environment.nearest_argument(address));
            if GRID_SYNC_FIELDS.contains(&address) && !self.grid.dispatch.is_cooperative {
                notes.push("if the kernel synchronises its grid, it needs a cooperative launch".into());
            }
        }
        notes
    }
}
