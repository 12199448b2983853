//! What a driver other than HSA's gets in place of a descriptor: the hardware's registers and their values, in pairs.

use super::EntryPoint;
use super::resources::scratch_field;
use crate::abi::{ResourceSource, resource_format};
use wavelift_ir::{CallingConvention, Stage};
use wavelift_isa::{Feature, Inst, Operand, op};
use wavelift_object::metadata::pal::COMPUTE_PGM_RSRC1;
use wavelift_object::registers::lds_granule;

/// Registers are known here by their offsets in dwords.
const COMPUTE_TMPRING_SIZE: u32 = 0x2e18;
const SPI_TMPRING_SIZE: u32 = 0xa1ba;
pub const SPI_PS_INPUT_ENA: u32 = 0xa1b3;
pub const SPI_PS_INPUT_ADDR: u32 = 0xa1b4;
/// These two are no registers, but LLVM's way to report spills.
const SPILLED_SGPRS: u32 = 1;
const SPILLED_VGPRS: u32 = 2;

/// The bits of the first register of any stage that count blocks of VGPRs and of SGPRs.
pub const VGPR_BLOCKS: u32 = 0x3f;
pub const SGPR_BLOCKS: u32 = 0x3c0;

/// The symbols that the driver replaces with the first two dwords of the scratch resource.
pub const SCRATCH_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

/// The stage's `PGM_RSRC1`, which its `PGM_RSRC2` follows.
pub fn first_register(stage: Stage) -> u32 {
    match stage {
        Stage::Local => 0x2d4a,
        Stage::Hull => 0x2d0a,
        Stage::Export => 0x2cca,
        Stage::Geometry => 0x2c8a,
        Stage::Vertex => 0x2c4a,
        Stage::Pixel => 0x2c0a,
        Stage::Compute => COMPUTE_PGM_RSRC1,
    }
}

impl EntryPoint<'_> {
    pub fn stage(&self) -> Stage {
        if let CallingConvention::Shader(stage) = self.function.signature.convention { stage } else { Stage::Compute }
    }

    /// `COMPUTE_PGM_RSRC1` and `COMPUTE_PGM_RSRC2`.
    pub fn compute_registers(&self) -> [u32; 2] {
        self.descriptor().with_stated_lds(self.target).registers()
    }

    /// The LDS that a pixel shader takes beside its inputs: in the units of its register, and in bytes.
    pub fn extra_lds(&self) -> (u32, u32) {
        let unit = lds_granule(self.target) * if self.target.has(Feature::InterpolationInRegisters) { 2 } else { 1 };
        let blocks = self.function.attributes.static_lds_bytes.div_ceil(unit);
        (blocks, blocks * unit)
    }

    /// The pairs of `.AMDGPU.config`, where a register is known by its offset in bytes.
    pub fn register_pairs(&self) -> Vec<[u32; 2]> {
        let Self { target, function, compiled, resources, .. } = *self;
        let ([rsrc1, rsrc2], first) = (self.compute_registers(), first_register(self.stage()));
        let scratch =
            ((resources.stack * u64::from(target.wave_size())).div_ceil(scratch_field(target).1) as u32) << 12;
        let mut pairs = match function.signature.convention {
            CallingConvention::Kernel | CallingConvention::Shader(Stage::Compute) => {
                vec![[first, rsrc1], [first + 1, rsrc2], [COMPUTE_TMPRING_SIZE, scratch]]
            }
            _ => vec![[first, rsrc1 & (VGPR_BLOCKS | SGPR_BLOCKS)], [SPI_TMPRING_SIZE, scratch]],
        };
        if self.stage() == Stage::Pixel {
            let pixel = compiled.abi.setup.pixel;
            pairs.push([first + 1, self.extra_lds().0 << 8]);
            pairs.extend([[SPI_PS_INPUT_ENA, pixel.enabled], [SPI_PS_INPUT_ADDR, pixel.placed]]);
        }
        pairs.extend([[SPILLED_SGPRS, compiled.usage.spilled_sgprs], [SPILLED_VGPRS, compiled.usage.spilled_vgprs]]);
        pairs.into_iter().map(|[register, value]| [4 * register, value]).collect()
    }

    /// The moves that make the scratch resource, if it comes from relocations. The first two have a literal that waits
    /// for one of [`SCRATCH_SYMBOLS`].
    pub fn scratch_resource_moves(&self) -> Vec<Inst> {
        let setup = &self.compiled.abi.setup;
        let is_needed = setup.resource_source == ResourceSource::Relocations && self.resources.has_scratch();
        let Some(resource) = setup.scratch_resource.filter(|_| is_needed) else { return Vec::new() };
        let blank = |index| {
            Inst::with_operands(op::S_MOV_B32, &[Operand::reg(resource.plus(index), 1)], &[Operand::Literal(0)])
        };
        [[0, 1].map(blank), resource_format(resource, self.target)].concat()
    }
}
