//! What marks an instruction as being of a format, and where its opcode lies.

use crate::Format::{self, *};
use crate::Generation::{self, *};

#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// The highest bits of the first dword.
    prefix: u32,
    prefix_bits: u32,
    opcode_first: u32,
    opcode_bits: u32,
    /// Without a literal or other extension.
    pub dwords: usize,
}

/// On GFX12 the typed buffer operations are the upper half of the buffer opcodes.
const TYPED: u32 = 1 << 21;

impl Frame {
    #[inline]
    pub const fn of(format: Format, generation: Generation) -> Option<Frame> {
        let (prefix, prefix_bits, opcode_first, opcode_bits, dwords) = match (format, generation) {
            (Sop2, _) => (0b10, 2, 23, 7, 1),
            (Sopk, _) => (0b1011, 4, 23, 5, 1),
            (Sop1, _) => (0b1_0111_1101, 9, 8, 8, 1),
            (Sopc, _) => (0b1_0111_1110, 9, 16, 7, 1),
            (Sopp, _) => (0b1_0111_1111, 9, 16, 7, 1),
            (Smem, Gfx6 | Gfx7) => (0b1_1000, 5, 22, 5, 1),
            (Smem, Gfx8 | Gfx9) => (0b11_0000, 6, 18, 8, 2),
            (Smem, Gfx10 | Gfx11) => (0b11_1101, 6, 18, 8, 2),
            (Smem, Gfx12) => (0b11_1101, 6, 13, 6, 2),
            (Vop2, _) => (0b0, 1, 25, 6, 1),
            (Vop1, _) => (0b011_1111, 7, 9, 8, 1),
            (Vopc, _) => (0b011_1110, 7, 17, 8, 1),
            (Vop3, Gfx6 | Gfx7) => (0b11_0100, 6, 17, 9, 2),
            (Vop3, Gfx8 | Gfx9) => (0b11_0100, 6, 16, 10, 2),
            (Vop3, Gfx10 | Gfx11 | Gfx12) => (0b11_0101, 6, 16, 10, 2),
            (Vop3p | Vop3px, Gfx9) => (0b1_1010_0111, 9, 16, 7, 2),
            (Vop3p, Gfx10 | Gfx11) => (0b1100_1100, 8, 16, 7, 2),
            (Vop3p | Vop3px, Gfx12) => (0b1100_1100, 8, 16, 8, 2),
            (Vopd3, Gfx12) => (0b1100_1111, 8, 18, 6, 3),
            (Vopd, Gfx11 | Gfx12) => (0b11_0010, 6, 22, 4, 2),
            (Vintrp, Gfx6 | Gfx7 | Gfx10) => (0b11_0010, 6, 16, 2, 1),
            (Vintrp, Gfx8 | Gfx9) => (0b11_0101, 6, 16, 2, 1),
            (Vinterp, Gfx11 | Gfx12) => (0b1100_1101, 8, 16, 7, 2),
            (LdsDir, Gfx11 | Gfx12) => (0b1100_1110, 8, 20, 2, 1),
            (Ds, Gfx8 | Gfx9) => (0b11_0110, 6, 17, 8, 2),
            (Ds, Gfx6 | Gfx7 | Gfx10 | Gfx11 | Gfx12) => (0b11_0110, 6, 18, 8, 2),
            (Mubuf | Mtbuf, Gfx12) => (0b11_0001, 6, 14, 7, 3),
            (Mubuf, Gfx10 | Gfx11) => (0b11_1000, 6, 18, 8, 2),
            (Mubuf, Gfx6 | Gfx7 | Gfx8 | Gfx9) => (0b11_1000, 6, 18, 7, 2),
            (Mtbuf, Gfx6 | Gfx7 | Gfx10) => (0b11_1010, 6, 16, 3, 2),
            (Mtbuf, Gfx8 | Gfx9 | Gfx11) => (0b11_1010, 6, 15, 4, 2),
            (Mimg | Tensor, Gfx12) => (0b11_0100, 6, 14, 8, 3),
            (Mimg, Gfx11) => (0b11_1100, 6, 18, 8, 2),
            (Mimg, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10) => (0b11_1100, 6, 18, 7, 2),
            (Flat | Global | Scratch, Gfx12) => (0b11_1011, 6, 14, 8, 3),
            (Flat | Global | Scratch, Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11) => (0b11_0111, 6, 18, 7, 2),
            (Exp, Gfx8 | Gfx9) => (0b11_0001, 6, 0, 0, 2),
            (Exp, Gfx6 | Gfx7 | Gfx10 | Gfx11 | Gfx12) => (0b11_1110, 6, 0, 0, 2),
            (Vop3p | Vop3px | Vopd | Vinterp | LdsDir, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10)
            | (Vopd3 | Tensor, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11)
            | (Vop3px | Vintrp, Gfx11)
            | (Vintrp, Gfx12)
            | (Flat | Global | Scratch, Gfx6) => return None,
        };
        Some(Frame { prefix, prefix_bits, opcode_first, opcode_bits, dwords })
    }

    /// The first two dwords of an instruction, with nothing in them but what tells its operation.
    #[inline]
    pub fn mark(self, format: Format, generation: Generation, opcode: u32, has_sampler_layout: bool) -> [u32; 2] {
        let prefix =
            if has_sampler_layout && has_long_memory_formats(generation) { SAMPLE_PREFIX } else { self.prefix };
        let first = prefix << (32 - self.prefix_bits) | (opcode % (1 << self.opcode_bits)) << self.opcode_first;
        let high_bit = opcode >> self.opcode_bits;
        match format {
            Mtbuf if has_long_memory_formats(generation) => [first | TYPED, 0],
            Mtbuf => [first, high_bit << 21],
            Vop3px => [first, 0],
            Scratch => [first | 1 << segment_field(generation), 0],
            Global => [first | 2 << segment_field(generation), 0],
            _ => [first | high_bit, 0],
        }
    }

    /// The format and opcode of the instruction that starts with these dwords.
    #[inline]
    pub fn identify([first, second]: [u32; 2], generation: Generation) -> Option<(Format, Frame, u16)> {
        let format = match FORMAT_BY_PREFIX[generation as usize][first as usize >> 23] {
            None if has_long_memory_formats(generation) && first >> 26 == SAMPLE_PREFIX => Mimg,
            Some(Mubuf) if has_long_memory_formats(generation) && first & TYPED != 0 => Mtbuf,
            Some(Flat) => *[Flat, Scratch, Global].get(first as usize >> segment_field(generation) & 3)?,
            format => format?,
        };
        let frame = Frame::of(format, generation)?;
        let high_bit = match (format, generation) {
            (Mtbuf, Gfx10) => second >> 21 & 1,
            (Mimg, Gfx10) => first & 1,
            (_, Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12) => 0,
        };
        let opcode = ((first >> frame.opcode_first) % (1 << frame.opcode_bits)) | (high_bit << frame.opcode_bits);
        Some((format, frame, opcode as u16))
    }
}

/// VSAMPLE, the second image format of GFX12.
const SAMPLE_PREFIX: u32 = 0b11_1001;

/// Whether vector memory has the formats of three dwords: VBUFFER, VFLAT, VIMAGE and VSAMPLE.
#[inline]
pub(super) const fn has_long_memory_formats(generation: Generation) -> bool {
    match generation {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => false,
        Gfx12 => true,
    }
}

const fn segment_field(generation: Generation) -> u32 {
    match generation {
        Gfx12 => 24,
        Gfx11 => 16,
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => 14,
    }
}

/// For each value of the top nine bits, the first format among those with the longest prefix that matches.
static FORMAT_BY_PREFIX: [[Option<Format>; 512]; Generation::ALL.len()] = {
    let mut table = [[None; 512]; Generation::ALL.len()];
    let mut lengths = [[0; 512]; Generation::ALL.len()];
    let mut pair = 0;
    while pair < Generation::ALL.len() * Format::ALL.len() {
        let (generation, format) = (pair / Format::ALL.len(), Format::ALL[pair % Format::ALL.len()]);
        if let Some(Frame { prefix, prefix_bits, .. }) = Frame::of(format, Generation::ALL[generation]) {
            let mut top = (prefix as usize) << (9 - prefix_bits);
            while top >> (9 - prefix_bits) == prefix as usize {
                if prefix_bits > lengths[generation][top] {
                    (table[generation][top], lengths[generation][top]) = (Some(format), prefix_bits);
                }
                top += 1;
            }
        }
        pair += 1;
    }
    table
};
