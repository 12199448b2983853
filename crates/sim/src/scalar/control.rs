//! Branches, calls and the end of a wave.

use wavelift_isa::{Feature, Operand, Verb, op};

use crate::action::{Action, Parsed, action, in_registers, no_effect};
use crate::fault::Problem;
use crate::memory::{Engine, MOST_COPIES};
use crate::wave::{State, Wave};

/// The trap that `llvm.debugtrap` raises, which does nothing without a debugger.
const DEBUG_TRAP: u16 = 3;
const MESSAGE_DEALLOCATE_VGPRS: u16 = 3;
const MESSAGE_GET_REAL_TIME: u16 = 131;

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (immediate, destination, source) = (parsed.inst.mods.simm16, parsed.inst.dst[0], parsed.uniform(0));
    let distance = i64::from(immediate as i16) * 4;
    let branch = |taken: fn(&Wave) -> bool| {
        in_registers(move |wave| wave.pc = wave.pc.wrapping_add_signed(if taken(wave) { distance } else { 0 }))
    };
    match parsed.inst.op {
        op::S_BRANCH => branch(|_| true),
        op::S_CBRANCH_SCC0 => branch(|wave| !wave.scc),
        op::S_CBRANCH_SCC1 => branch(|wave| wave.scc),
        op::S_CBRANCH_VCCZ => branch(|wave| wave.vcc() == 0),
        op::S_CBRANCH_VCCNZ => branch(|wave| wave.vcc() != 0),
        op::S_CBRANCH_EXECZ => branch(|wave| wave.exec() == 0),
        op::S_CBRANCH_EXECNZ => branch(|wave| wave.exec() != 0),
        // No debugger is attached.
        op::S_CBRANCH_CDBGSYS | op::S_CBRANCH_CDBGUSER => no_effect(),
        op::S_CBRANCH_CDBGSYS_OR_USER | op::S_CBRANCH_CDBGSYS_AND_USER => no_effect(),
        op::S_GETPC_B64 => in_registers(move |wave| wave.set_scalar(destination, wave.pc)),
        op::S_SETPC_B64 | op::S_SWAPPC_B64 => in_registers(move |wave| call(wave, source.read(wave), destination)),
        op::S_ADD_PC_I64 => in_registers(move |wave| wave.pc = wave.pc.wrapping_add(source.read(wave))),
        op::S_CALL_B64 => in_registers(move |wave| call(wave, wave.pc.wrapping_add_signed(distance), destination)),
        op::S_ENDPGM | op::S_ENDPGM_SAVED | op::S_ENDPGM_ORDERED_PS_DONE => {
            in_registers(|wave| wave.state = State::Ended)
        }
        op::S_SLEEP | op::S_SLEEP_VAR | op::S_MONITOR_SLEEP => in_registers(|wave| wave.state = State::Sleeping),
        op::S_TRAP if immediate == DEBUG_TRAP => no_effect(),
        op::S_SETHALT | op::S_SETKILL if immediate & 1 == 0 => no_effect(),
        op::S_TRAP | op::S_SETHALT | op::S_SETKILL | op::S_SENDMSGHALT | op::S_CODE_END => {
            action(|_, _| Err(Problem::Trap.into()))
        }
        op::S_SENDMSG if immediate == MESSAGE_DEALLOCATE_VGPRS && parsed.target.has(Feature::VgprDeallocation) => {
            no_effect()
        }
        op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64 if immediate == MESSAGE_GET_REAL_TIME => {
            in_registers(move |wave| wave.set_scalar(destination, wave.steps))
        }
        op::S_GET_SHADER_CYCLES_U64 => in_registers(move |wave| wave.set_scalar(destination, wave.steps)),
        op::S_SETPRIO_INC_WG | op::S_WAKEUP_BARRIER => no_effect(),
        op::S_WAIT_ASYNCCNT => await_copies([Engine::AsyncLoads, Engine::AsyncStores], immediate),
        op::S_WAIT_TENSORCNT => await_copies([Engine::Tensors], immediate),
        op::S_WAIT_IDLE => await_copies(Engine::ALL, 0),
        _ if parsed.verb() == Verb::Barrier => super::barrier::translate(parsed),
        op::S_NOP
        | op::S_CLAUSE
        | op::S_DELAY_ALU
        | op::S_SETPRIO
        | op::S_WAKEUP
        | op::S_VERSION
        | op::S_ICACHE_INV => no_effect(),
        op::S_INCPERFLEVEL | op::S_DECPERFLEVEL | op::S_TTRACEDATA | op::S_TTRACEDATA_IMM => no_effect(),
        op::S_SET_INST_PREFETCH_DISTANCE => no_effect(),
        // What a wait retires is part of the checks around every instruction.
        _ if parsed.verb() == Verb::Wait => no_effect(),
        _ => None,
    }
}

fn await_copies<const N: usize>(engines: [Engine; N], immediate: u16) -> Option<Action> {
    let left = usize::from(immediate) & MOST_COPIES;
    action(move |wave, memory| engines.iter().try_for_each(|&engine| memory.await_copies(wave.index, engine, left)))
}

fn call(wave: &mut Wave, target: u64, return_address: Operand) {
    wave.set_scalar(return_address, wave.pc);
    wave.pc = target;
}
