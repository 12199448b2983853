//! What a driver other than HSA's gets in place of a descriptor: the hardware's registers and their values, in pairs.

use super::EntryPoint;
use super::resources::scratch_field;
use crate::abi::Scratch;
use wavelift_ir::{CallingConvention, Stage};
use wavelift_isa::{Feature, Generation, Inst, Operand, op};

const COMPUTE_PGM_RSRC1: u32 = 0xb848;
const COMPUTE_PGM_RSRC2: u32 = 0xb84c;
const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
const SPI_SHADER_PGM_RSRC1_PS: u32 = 0xb028;
const SPI_SHADER_PGM_RSRC2_PS: u32 = 0xb02c;
const SPI_SHADER_PGM_RSRC1_VS: u32 = 0xb128;
const SPI_TMPRING_SIZE: u32 = 0x2_86e8;
const SPI_PS_INPUT_ENA: u32 = 0x2_86cc;
const SPI_PS_INPUT_ADDR: u32 = 0x2_86d0;
/// These two are no registers, but LLVM's way to report spills.
const SPILLED_SGPRS: u32 = 4;
const SPILLED_VGPRS: u32 = 8;

/// Where a descriptor holds `COMPUTE_PGM_RSRC1`, in dwords. `COMPUTE_PGM_RSRC2` follows it.
const RSRC1_DWORD: usize = 12;
/// The counts of VGPRs and SGPRs in it.
const REGISTER_COUNTS: u32 = 0x3ff;

/// The symbols that the driver replaces with the first two dwords of the scratch resource.
pub const SCRATCH_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

impl EntryPoint<'_> {
    pub fn register_pairs(&self) -> Vec<[u32; 2]> {
        let Self { target, function, compiled, resources, .. } = *self;
        let descriptor = self.descriptor();
        let [rsrc1, rsrc2] =
            [0, 1].map(|index| u32::from_le_bytes(descriptor.as_bytes().as_chunks().0[RSRC1_DWORD + index]));
        let scratch =
            ((resources.stack * u64::from(target.wave_size())).div_ceil(scratch_field(target).1) as u32) << 12;
        let lds_granule = match target.processor().lds_bytes {
            ..=0x8000 => 256,
            0x8001..=0x1_0000 => 512,
            _ => 1280,
        };
        let (lds, pixel) = (function.attributes.static_lds_bytes.div_ceil(lds_granule), compiled.abi.setup.pixel);
        let mut pairs = match function.signature.convention {
            CallingConvention::Shader(Stage::Vertex) => {
                vec![[SPI_SHADER_PGM_RSRC1_VS, rsrc1 & REGISTER_COUNTS], [SPI_TMPRING_SIZE, scratch]]
            }
            CallingConvention::Shader(Stage::Pixel) => vec![
                [SPI_SHADER_PGM_RSRC1_PS, rsrc1 & REGISTER_COUNTS],
                [SPI_TMPRING_SIZE, scratch],
                [
                    SPI_SHADER_PGM_RSRC2_PS,
                    lds.div_ceil(if target.has(Feature::InterpolationInRegisters) { 2 } else { 1 }) << 8,
                ],
                [SPI_PS_INPUT_ENA, pixel.enabled],
                [SPI_PS_INPUT_ADDR, pixel.placed],
            ],
            _ => vec![
                [COMPUTE_PGM_RSRC1, rsrc1],
                [COMPUTE_PGM_RSRC2, rsrc2 | lds << 15],
                [COMPUTE_TMPRING_SIZE, scratch],
            ],
        };
        pairs.extend([[SPILLED_SGPRS, compiled.usage.spilled_sgprs], [SPILLED_VGPRS, compiled.usage.spilled_vgprs]]);
        pairs
    }

    /// The moves that make the scratch resource, if the hardware needs one. The first two have a literal that waits for
    /// one of [`SCRATCH_SYMBOLS`].
    pub fn scratch_resource_moves(&self) -> Vec<Inst> {
        let Scratch::Buffer { resource } = self.compiled.abi.scratch else { return Vec::new() };
        const ADD_LANE_ID: u32 = 1 << 23;
        let index_stride = if self.target.wave_size() == 64 { 3 << 21 } else { 2 << 21 };
        let format = match self.target.generation() {
            // Elements of four bytes, and before GFX8 a data format that is not zero.
            Generation::Gfx6 | Generation::Gfx7 => 1 << 19 | 0xf000,
            Generation::Gfx8 => 1 << 19,
            Generation::Gfx9 => 0,
            // No range check, the resource level that must be set, and 32-bit floats.
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 3 << 28 | 1 << 24 | 22 << 12,
        };
        let dwords = [
            Operand::Literal(0),
            Operand::Literal(0),
            Operand::integer(-1),
            Operand::Literal(ADD_LANE_ID | index_stride | format),
        ];
        let moves = dwords.into_iter().zip(0..).filter(|_| self.resources.has_scratch());
        moves
            .map(|(dword, index)| {
                Inst::with_operands(op::S_MOV_B32, &[Operand::reg(resource.plus(index), 1)], &[dword])
            })
            .collect()
    }
}
