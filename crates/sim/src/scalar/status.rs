//! Hardware registers, and the mode in which M0 indexes vector registers.

use wavelift_isa::{Generation, Operand, Reg};

use crate::action::{Action, Parsed, in_registers};
use crate::bits::{field, ones};
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::mode::Mode;
use crate::wave::{Uniform, Wave};

#[derive(Clone, Copy)]
enum Register {
    Mode,
    Status,
    Apertures,
    FlatScratch(Reg),
    /// Simulated time is the count of instructions.
    Cycles,
    /// The wave's place in the machine, its exceptions and the like. They read as zero and ignore writes.
    Other,
}

impl Register {
    fn numbered(number: u16, generation: Generation) -> Self {
        match number {
            1 => Self::Mode,
            2 => Self::Status,
            15 if generation >= Generation::Gfx9 => Self::Apertures,
            20 | 21 if generation >= Generation::Gfx10 => Self::FlatScratch(Reg::FLAT_SCRATCH.plus(number - 20)),
            29 if generation >= Generation::Gfx10 => Self::Cycles,
            _ => Self::Other,
        }
    }

    fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Mode => wave.mode.0.into(),
            Self::Status => u64::from(wave.scc) | u64::from(wave.exec() == 0) << 9 | u64::from(wave.vcc() == 0) << 10,
            Self::Apertures => PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 32,
            Self::FlatScratch(half) => wave.scalar(half).into(),
            Self::Cycles => wave.steps,
            Self::Other => 0,
        }
    }

    fn write(self, wave: &mut Wave, value: u64) {
        match self {
            Self::Mode => wave.mode = Mode(value as u32),
            Self::FlatScratch(half) => wave.set_scalar(Operand::reg(half, 1), value),
            _ => {}
        }
    }
}

/// Where M0 keeps the index, and the mask of the operands that it applies to.
const INDEX: (u32, u32) = (0, 8);
const INDEXED_OPERANDS: (u32, u32) = (12, 4);

fn replace(value: u64, (start, count): (u32, u32), bits: u64) -> u64 {
    value & !(ones(count) << start) | (bits & ones(count)) << start
}

fn set_in_m0(wave: &mut Wave, place: (u32, u32), bits: u64) {
    wave.set_scalar(Operand::reg(Reg::M0, 1), replace(wave.scalar(Reg::M0).into(), place, bits));
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (immediate, source) = (u64::from(parsed.inst.mods.simm16), parsed.uniform(0));
    let register = Register::numbered(field(immediate, 0, 6) as u16, parsed.generation());
    let place = (field(immediate, 6, 5) as u32, field(immediate, 11, 5) as u32 + 1);
    let get = |register: Register, (start, count)| {
        let destination = parsed.inst.dst[0];
        in_registers(move |wave| wave.set_scalar(destination, field(register.read(wave), start, count)))
    };
    let set = |register: Register, place, source: Uniform| {
        in_registers(move |wave| register.write(wave, replace(register.read(wave), place, source.read(wave))))
    };
    match parsed.name.stem {
        "getreg" => get(register, place),
        "setreg" | "setreg_imm32" => set(register, place, source),
        "round_mode" => set(Register::Mode, (Mode::ROUNDING, 4), Uniform::Constant(immediate)),
        "denorm_mode" => set(Register::Mode, (Mode::DENORMALS, 4), Uniform::Constant(immediate)),
        "set_gpr_idx_on" => in_registers(move |wave| {
            set_in_m0(wave, INDEX, source.read(wave));
            set_in_m0(wave, INDEXED_OPERANDS, immediate);
            wave.indexing = true;
        }),
        "set_gpr_idx_off" => in_registers(|wave| wave.indexing = false),
        "set_gpr_idx_idx" => in_registers(move |wave| set_in_m0(wave, INDEX, source.read(wave))),
        "set_gpr_idx_mode" => in_registers(move |wave| set_in_m0(wave, INDEXED_OPERANDS, immediate)),
        _ => None,
    }
}
