//! Runs one wave for a while, with the checks around every instruction.

use crate::dispatch::Trace;
use crate::fault::{Problem, Result};
use crate::memory::Memory;
use crate::mode::Mode;
use crate::program::{Joined, Program, Step};
use crate::trace;
use crate::wave::{State, Wave};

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
        let block = program.block(wave.pc, wave.vgpr_msb).inspect_err(|problem| blame_fetch(wave, problem))?;
        let block = &block[..(end - wave.steps).min(block.len() as u64) as usize];
        if is_watched || wave.indexing || block[0].is_relative {
            for step in block {
                if !perform_with_care(program, step, wave, memory, counts, trace)? {
                    break;
                }
            }
            continue;
        }
        perform_block(program, block, wave, memory)?;
    }
    Ok(())
}

#[inline(never)]
fn perform_block(program: &Program, mut block: &[Step], wave: &mut Wave, memory: &mut Memory) -> Result<()> {
    while let [step, rest @ ..] = block {
        if let Some(Joined { streak, size, registers }) = step.streak.as_deref()
            && let Some((members, rest)) = block.split_at_checked(streak.len())
            && streak.suits(wave)
            && !wave.pending.touches_held(registers)
        {
            streak.perform(wave, move |index| members[index].action.plan().expect("a streak is made of plans"));
            (wave.pc, wave.steps, block) = (wave.pc + size, wave.steps + members.len() as u64, rest);
            wave.current = wave.pc - members.last().map_or(0, |last| u64::from(last.size));
        } else {
            block = if perform(program, step, wave, memory)? { rest } else { &[] };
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

/// Says whether the wave simply goes on with the next instruction.
#[inline(always)]
fn perform(program: &Program, step: &Step, wave: &mut Wave, memory: &mut Memory) -> Result<bool> {
    let next = wave.pc + u64::from(step.size);
    wave.current = wave.pc;
    if wave.pending.touches_held(&step.details.obligations.registers) {
        let verdict = wave.pending.judge(&step.details.inst, &step.details.obligations, &program.target);
        verdict.or_else(|problem| memory.findings.tolerate(problem, wave, None))?;
    }
    (wave.pc, wave.steps) = (next, wave.steps + 1);
    step.action.perform(wave, memory)?;
    if step.action.plan().is_some() {
        return Ok(true);
    }
    if step.details.obligations.moves_counters() {
        wave.pending.advance(&step.details.obligations, wave.current, std::mem::take(&mut wave.reached_lds));
        if step.details.obligations.concerns_translation() {
            wave.pending.follow_translation(&step.details.obligations, wave.current, wave.mode.has(Mode::REPLAY));
        }
        while let Some((_, bytes)) = wave.arriving.pop_front_if(|(ticket, _)| wave.pending.is_served(*ticket)) {
            memory.lds.arrive(bytes);
        }
    }
    Ok(wave.state == State::Running && wave.pc == next && !wave.indexing)
}

/// For an instruction that is counted or traced, or whose registers M0 picks.
#[inline(never)]
fn perform_with_care(
    program: &Program,
    step: &Step,
    wave: &mut Wave,
    memory: &mut Memory,
    counts: bool,
    trace: Option<&Trace>,
) -> Result<bool> {
    let (address, exec, category) = (wave.pc, wave.exec(), step.details.inst.op.info().category);
    wave.current = address;
    // With no lane active a vector instruction touches no register, so its index may be anything.
    let is_indexed =
        if category.is_valu() { exec != 0 && (step.is_relative || wave.indexing) } else { step.is_relative };
    let resolved = if is_indexed { Some(memory.resolved.find(program, step, wave)?) } else { None };
    let step = resolved.as_deref().unwrap_or(step);
    let goes_on = perform(program, step, wave, memory)?;
    if counts {
        memory.statistics.count(category, exec, wave.lanes);
        memory.note_step(program, address, step, wave);
    }
    trace.inspect(|trace| (trace.sink)(&trace::line(program, address, &step.details.inst, wave, exec)));
    Ok(goes_on)
}
