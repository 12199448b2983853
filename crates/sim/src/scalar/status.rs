//! Hardware registers, and the mode in which M0 indexes vector registers.

use wavelift_isa::Generation::*;
use wavelift_isa::{Feature, Operand, Reg, Target, VgprMsb, op};

use crate::action::{Action, Parsed, in_registers};
use crate::bits::{field, ones};
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::mode::Mode;
use crate::wave::{Uniform, Wave};

#[derive(Clone, Copy)]
enum Register {
    Mode,
    /// Where MODE has the high bits of VGPR numbers.
    ModeWithMsb,
    /// `IB_STS2`.
    Cluster,
    Status,
    /// It keeps what is written to it, but arithmetic adds nothing.
    Exceptions,
    Apertures,
    FlatScratch(Reg),
    /// Simulated time is the count of instructions.
    Cycles,
    /// The wave's place in the machine, and the like. They read as zero and ignore writes.
    Other,
}

impl Register {
    fn numbered(number: u16, target: &Target) -> Self {
        let is_rdna = match target.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => false,
            Gfx10 | Gfx11 | Gfx12 => true,
        };
        match number {
            1 if target.has(Feature::VgprMsb) => Self::ModeWithMsb,
            1 => Self::Mode,
            28 if target.has(Feature::Clusters) => Self::Cluster,
            2 => Self::Status,
            3 if !target.has(Feature::ExceptionRegisters) => Self::Exceptions,
            18 if target.has(Feature::ExceptionRegisters) => Self::Exceptions,
            15 if target.has(Feature::ApertureRegisters) => Self::Apertures,
            20 | 21 if is_rdna => Self::FlatScratch(Reg::FLAT_SCRATCH.plus(number - 20)),
            29 if is_rdna => Self::Cycles,
            _ => Self::Other,
        }
    }

    fn read(self, wave: &Wave) -> u64 {
        match self {
            Self::Mode => wave.mode.0.into(),
            Self::ModeWithMsb => (wave.mode.0 | VgprMsb::exactly(wave.vgpr_msb).mode_register_bits()).into(),
            // Any cluster id but zero says that there is one.
            Self::Cluster => wave.cluster_rank.map_or(0, |rank| 1 << 6 | u64::from(rank) << 21),
            Self::Status => u64::from(wave.scc) | u64::from(wave.exec() == 0) << 9 | u64::from(wave.vcc() == 0) << 10,
            Self::Exceptions => wave.exceptions.into(),
            Self::Apertures => PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 32,
            Self::FlatScratch(half) => wave.scalar(half).into(),
            Self::Cycles => wave.steps,
            Self::Other => 0,
        }
    }

    fn write(self, wave: &mut Wave, value: u64) {
        match self {
            Self::Mode => wave.mode = Mode(value as u32),
            Self::ModeWithMsb => {
                (wave.mode, wave.vgpr_msb) = (Mode(value as u32 & !VgprMsb::MODE_MASK), msb_in(value));
            }
            Self::Exceptions => wave.exceptions = value as u32,
            Self::FlatScratch(half) => wave.set_scalar(Operand::reg(half, 1), value),
            _ => {}
        }
    }
}

fn msb_in(mode: u64) -> u8 {
    VgprMsb::in_mode_register(mode as u32).bits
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
    let register = Register::numbered(field(immediate, 0, 6) as u16, &parsed.target);
    let place = (field(immediate, 6, 5) as u32, field(immediate, 11, 5) as u32 + 1);
    let get = |register: Register, (start, count)| {
        let destination = parsed.inst.dst[0];
        in_registers(move |wave| wave.set_scalar(destination, field(register.read(wave), start, count)))
    };
    let set = |register: Register, place, source: Uniform| {
        in_registers(move |wave| register.write(wave, replace(register.read(wave), place, source.read(wave))))
    };
    match parsed.inst.op {
        op::S_GETREG_B32 => get(register, place),
        // The erratum takes those bits from the constant, whichever field the instruction names.
        op::S_SETREG_IMM32_B32
            if matches!(register, Register::ModeWithMsb) && parsed.target.has(Feature::SetregMsbBug) =>
        {
            in_registers(move |wave| {
                register.write(wave, replace(register.read(wave), place, source.read(wave)));
                wave.vgpr_msb = msb_in(source.read(wave));
            })
        }
        op::S_SET_VGPR_MSB => in_registers(move |wave| wave.vgpr_msb = immediate as u8),
        op::S_SETREG_B32 | op::S_SETREG_IMM32_B32 => set(register, place, source),
        op::S_ROUND_MODE => set(Register::Mode, (Mode::ROUNDING, 4), Uniform::Constant(immediate)),
        op::S_DENORM_MODE => set(Register::Mode, (Mode::DENORMALS, 4), Uniform::Constant(immediate)),
        op::S_SET_GPR_IDX_ON => in_registers(move |wave| {
            set_in_m0(wave, INDEX, source.read(wave));
            set_in_m0(wave, INDEXED_OPERANDS, immediate);
            wave.indexing = true;
        }),
        op::S_SET_GPR_IDX_OFF => in_registers(|wave| wave.indexing = false),
        op::S_SET_GPR_IDX_IDX => in_registers(move |wave| set_in_m0(wave, INDEX, source.read(wave))),
        op::S_SET_GPR_IDX_MODE => in_registers(move |wave| set_in_m0(wave, INDEXED_OPERANDS, immediate)),
        _ => None,
    }
}
