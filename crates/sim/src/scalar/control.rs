//! Branches, calls, barriers and the end of a wave.

use wavelift_isa::{Generation, Operand};

use crate::action::{Action, Parsed, action, in_registers, no_effect};
use crate::fault::Problem;
use crate::wave::{State, Uniform, Wave};

/// The trap that `llvm.debugtrap` raises, which does nothing without a debugger.
const DEBUG_TRAP: u16 = 3;
const WORKGROUP_BARRIER: u32 = -1i32 as u32;
const MESSAGE_DEALLOCATE_VGPRS: u16 = 3;
const MESSAGE_GET_REAL_TIME: u16 = 131;

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (immediate, destination, source) = (parsed.inst.mods.simm16, parsed.inst.dst[0], parsed.uniform(0));
    let distance = i64::from(immediate as i16) * 4;
    let branch = |taken: fn(&Wave) -> bool| {
        in_registers(move |wave| wave.pc = wave.pc.wrapping_add_signed(if taken(wave) { distance } else { 0 }))
    };
    match parsed.name.stem {
        "branch" => branch(|_| true),
        "cbranch_scc0" => branch(|wave| !wave.scc),
        "cbranch_scc1" => branch(|wave| wave.scc),
        "cbranch_vccz" => branch(|wave| wave.vcc() == 0),
        "cbranch_vccnz" => branch(|wave| wave.vcc() != 0),
        "cbranch_execz" => branch(|wave| wave.exec() == 0),
        "cbranch_execnz" => branch(|wave| wave.exec() != 0),
        // No debugger is attached.
        stem if stem.starts_with("cbranch_cdbg") => no_effect(),
        "getpc" => in_registers(move |wave| wave.set_scalar(destination, wave.pc)),
        "setpc" | "swappc" => in_registers(move |wave| call(wave, source.read(wave), destination)),
        "call" => in_registers(move |wave| call(wave, wave.pc.wrapping_add_signed(distance), destination)),
        "endpgm" | "endpgm_saved" | "endpgm_ordered_ps_done" => in_registers(|wave| wave.state = State::Ended),
        "sleep" | "sleep_var" => in_registers(|wave| wave.state = State::Sleeping),
        "trap" if immediate == DEBUG_TRAP => no_effect(),
        "sethalt" | "setkill" if immediate & 1 == 0 => no_effect(),
        "trap" | "sethalt" | "setkill" | "sendmsghalt" | "code_end" => action(|_, _| Err(Problem::Trap.into())),
        "sendmsg" if immediate == MESSAGE_DEALLOCATE_VGPRS && parsed.generation() >= Generation::Gfx11 => no_effect(),
        "sendmsg_rtn" if immediate == MESSAGE_GET_REAL_TIME => {
            in_registers(move |wave| wave.set_scalar(destination, wave.steps))
        }
        "barrier" | "barrier_signal" | "barrier_signal_isfirst" | "barrier_wait" => barrier(parsed, source),
        "nop" | "clause" | "delay_alu" | "setprio" | "wakeup" | "version" | "icache_inv" => no_effect(),
        "incperflevel" | "decperflevel" | "ttracedata" | "ttracedata_imm" => no_effect(),
        "set_inst_prefetch_distance" => no_effect(),
        // What a wait retires is part of the checks around every instruction.
        stem if stem.starts_with("wait") => no_effect(),
        _ => None,
    }
}

fn call(wave: &mut Wave, target: u64, return_address: Operand) {
    wave.set_scalar(return_address, wave.pc);
    wave.pc = target;
}

/// A wave only counts its arrivals. The workgroup lets it pass once every living wave has arrived as often.
fn barrier(parsed: &Parsed, number: Uniform) -> Option<Action> {
    let on_workgroup = matches!(number, Uniform::Constant(number) if number as u32 == WORKGROUP_BARRIER);
    match parsed.name.stem {
        "barrier" => in_registers(|wave| {
            wave.arrivals += 1;
            wave.state = State::AtBarrier;
        }),
        "barrier_wait" if parsed.inst.mods.simm16 == WORKGROUP_BARRIER as u16 => {
            in_registers(|wave| wave.state = State::AtBarrier)
        }
        "barrier_signal" if on_workgroup => in_registers(|wave| wave.arrivals += 1),
        "barrier_signal_isfirst" if on_workgroup => action(|wave, memory| {
            wave.arrivals += 1;
            wave.scc = std::mem::replace(&mut memory.first_arrival, wave.arrivals) < wave.arrivals;
            Ok(())
        }),
        _ => None,
    }
}
