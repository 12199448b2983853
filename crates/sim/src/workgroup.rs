//! Runs the waves of one workgroup in turn, with the checks around every instruction.
//!
//! A wave runs until it ends or meets a barrier, which is as unfair as hardware may be. It yields earlier only when it
//! sleeps or has had a long turn, so that waves which wait for each other through memory make progress.

use std::sync::atomic::Ordering::Relaxed;

use crate::dispatch::Trace;
use crate::fault::{Fault, Problem, Result};
use crate::grid::Grid;
use crate::memory::{Lds, Memory, Scratch};
use crate::program::{Program, Step};
use crate::statistics::Statistics;
use crate::wave::{State, Wave};
use crate::{relative, trace};

const LONGEST_TURN: u64 = 1 << 18;

pub struct Workgroup<'a> {
    grid: &'a Grid<'a>,
    id: [u32; 3],
    waves: Vec<Wave>,
    memory: Memory<'a>,
}

impl<'a> Workgroup<'a> {
    pub fn new(grid: &'a Grid<'a>) -> Self {
        let (environment, lanes) = (grid.environment, grid.program.target.wave_size() as usize);
        let wave = |index| Wave::new(index, lanes, Scratch::new(index, lanes, environment.scratch_bytes as usize));
        let waves: Vec<_> = (0..grid.starter.waves()).map(wave).collect();
        let lds = Lds::new(environment.lds_bytes as usize, grid.dispatch.check_races && waves.len() > 1);
        Self { grid, id: [0; 3], waves, memory: Memory::new(&environment.global, lds, grid.dispatch.statistics) }
    }

    pub fn into_statistics(self) -> Statistics {
        self.memory.statistics
    }

    pub fn run(&mut self, id: [u32; 3]) -> std::result::Result<(), Box<Fault>> {
        self.id = id;
        self.waves.iter_mut().for_each(|wave| self.grid.starter.start(wave, id));
        self.memory.lds.reset();
        self.memory.first_arrival = 0;
        let mut steps_left = self.grid.dispatch.max_steps;
        loop {
            for index in 0..self.waves.len() {
                if matches!(self.waves[index].state, State::Running | State::Sleeping) {
                    self.take_turn(index, &mut steps_left).map_err(|problem| self.fault(index, *problem))?;
                }
            }
            if self.waves.iter().all(|wave| wave.state == State::Ended) {
                self.memory.statistics.instructions += self.grid.dispatch.max_steps - steps_left;
                let Some(guess) = self.memory.scalar_cache.finish() else { return Ok(()) };
                self.waves[guess.wave].current = guess.instruction;
                return Err(self.fault(guess.wave, guess.problem));
            }
            // The order of turns means nothing once a wave has been cut short, so races across that go unnoticed.
            self.memory.lds.synchronise();
            if !self.open_barrier()? && self.grid.has_failed.load(Relaxed) {
                return Ok(());
            }
        }
    }

    /// Lets waves pass the barrier if all the living have arrived, and says whether any did.
    fn open_barrier(&mut self) -> std::result::Result<bool, Box<Fault>> {
        let living = self.waves.iter().filter(|wave| wave.state != State::Ended);
        let (completed, last) = living.map(|wave| (wave.arrivals, wave.index)).min().unwrap_or_default();
        let mut opened = false;
        for wave in self.waves.iter_mut().filter(|wave| wave.state == State::AtBarrier && wave.passages < completed) {
            (wave.state, wave.passages, opened) = (State::Running, wave.passages + 1, true);
        }
        if self.waves.iter().all(|wave| matches!(wave.state, State::AtBarrier | State::Ended)) {
            return Err(self.fault(self.first_at_barrier().unwrap_or(last), Problem::DeadBarrier { absent: last }));
        }
        Ok(opened)
    }

    fn first_at_barrier(&self) -> Option<usize> {
        self.waves.iter().position(|wave| wave.state == State::AtBarrier)
    }

    fn take_turn(&mut self, index: usize, steps_left: &mut u64) -> Result<()> {
        let (dispatch, program, wave) = (self.grid.dispatch, self.grid.program, &mut self.waves[index]);
        if *steps_left == 0 {
            return Err(Problem::TooManySteps { limit: dispatch.max_steps }.into());
        }
        let trace = dispatch.trace.as_ref().filter(|trace| (trace.workgroup, trace.wave) == (self.id, index));
        let is_watched = dispatch.statistics || trace.is_some();
        let (start, end) = (wave.steps, wave.steps + LONGEST_TURN.min(*steps_left));
        self.memory.lds.switch_to(index);
        wave.state = State::Running;
        while wave.state == State::Running && wave.steps < end {
            let step = program.step(wave.pc).inspect_err(|problem| blame_fetch(wave, problem))?;
            if step.is_relative || wave.indexing || is_watched {
                perform_with_care(program, step, wave, &mut self.memory, trace)?;
            } else {
                perform(program, step, wave, &mut self.memory)?;
            }
        }
        *steps_left -= wave.steps - start;
        Ok(())
    }

    #[cold]
    fn fault(&self, index: usize, problem: Problem) -> Box<Fault> {
        // A wave that runs on and on while another waits for it is better reported at the barrier.
        if let (Problem::TooManySteps { .. }, Some(stuck)) = (&problem, self.first_at_barrier())
            && self.waves[index].steps > 2 * self.waves[stuck].steps
        {
            return self.fault(stuck, Problem::DeadBarrier { absent: index });
        }
        let (wave, program) = (&self.waves[index], self.grid.program);
        let producer = if let Problem::NotWaitedFor { producer, .. } = problem { Some(producer) } else { None };
        let is_stray = matches!(problem, Problem::NoCode { .. } | Problem::Unmapped { .. });
        Box::new(Fault {
            unresolved: if is_stray { program.image.unresolved.clone() } else { Vec::new() },
            problem,
            site: program.site(wave.current),
            producer: producer.map(|address| program.site(address)),
            workgroup: self.id,
            wave: index,
            lane: wave.faulty_lane.and_then(|lane| Some((lane, self.grid.starter.work_item(wave, lane)?))),
        })
    }
}

/// A jump to nowhere is the fault of the jump. Anything else is that of the instruction that could not be fetched.
#[cold]
fn blame_fetch(wave: &mut Wave, problem: &Problem) {
    if !matches!(problem, Problem::NoCode { .. }) {
        wave.current = wave.pc;
    }
}

#[inline(always)]
fn perform(program: &Program, step: &Step, wave: &mut Wave, memory: &mut Memory) -> Result<()> {
    wave.current = wave.pc;
    if wave.pending.touches_held(&step.obligations) {
        wave.pending.judge(&step.inst, &step.obligations, &program.target)?;
    }
    wave.pc += step.size;
    wave.steps += 1;
    (step.action)(wave, memory)?;
    if step.obligations.moves_counters() {
        wave.pending.advance(&step.obligations, wave.current, std::mem::take(&mut wave.reached_lds));
        while let Some((_, bytes)) = wave.arriving.pop_front_if(|(ticket, _)| wave.pending.is_served(*ticket)) {
            memory.lds.arrive(bytes);
        }
    }
    Ok(())
}

/// For an instruction that is counted or traced, or whose registers M0 picks.
#[inline(never)]
fn perform_with_care(
    program: &Program,
    step: &Step,
    wave: &mut Wave,
    memory: &mut Memory,
    trace: Option<&Trace>,
) -> Result<()> {
    let (address, exec, category) = (wave.pc, wave.exec(), step.inst.op.info().category);
    wave.current = address;
    // With no lane active a vector instruction touches no register, so its index may be anything.
    let resolved =
        match if category.is_valu() { exec != 0 && (step.is_relative || wave.indexing) } else { step.is_relative } {
            true => Some(program.prepare(relative::resolve(&step.inst, wave)?, step.size)?),
            false => None,
        };
    let step = resolved.as_ref().unwrap_or(step);
    perform(program, step, wave, memory)?;
    memory.statistics.count(category, exec, wave.lanes);
    trace.inspect(|trace| (trace.sink)(&trace::line(program, address, &step.inst, wave, exec)));
    Ok(())
}
