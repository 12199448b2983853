//! Runs one wave for a while, with the checks around every instruction.

use crate::dispatch::Trace;
use crate::fault::{Problem, Result};
use crate::memory::Memory;
use crate::program::{Program, Step};
use crate::wave::{State, Wave};
use crate::{relative, trace};

/// Runs the wave until it leaves the running state, or for `most_steps` instructions.
pub fn run(
    program: &Program,
    wave: &mut Wave,
    memory: &mut Memory,
    most_steps: u64,
    counts: bool,
    trace: Option<&Trace>,
) -> Result<()> {
    let (end, is_watched) = (wave.steps + most_steps, counts || trace.is_some());
    while wave.state == State::Running && wave.steps < end {
        let step = program.step(wave.pc).inspect_err(|problem| blame_fetch(wave, problem))?;
        if step.is_relative || wave.indexing || is_watched {
            perform_with_care(program, step, wave, memory, trace)?;
        } else {
            perform(program, step, wave, memory)?;
        }
    }
    Ok(())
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
        let verdict = wave.pending.judge(&step.inst, &step.obligations, &program.target);
        verdict.or_else(|problem| memory.findings.tolerate(problem, wave, None))?;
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
