//! Call frame information: where a function keeps its caller's registers, as DWARF's `.debug_frame`.
//!
//! The numbers of registers and address spaces are those of AMDGPUUsage. The frame's address lies in the wave's whole
//! scratch, where the lanes of each dword stand side by side, so a saved VGPR is one stretch of bytes there.

use std::ops::Range;

use gimli::write::{
    CallFrameInstruction, CommonInformationEntry, DebugFrame, Expression, FrameDescriptionEntry, FrameTable,
};
use gimli::{DwOp, Encoding, Format, Register};
use wavelift_isa::Reg;

use super::{ADDRESS_SIZE, INFALLIBLE, Writer, address};
use crate::{Object, SectionId};

const PROGRAM_COUNTER: Register = Register(16);
/// `DW_OP_LLVM_user`, and its `DW_OP_LLVM_form_aspace_address`.
const FORM_ADDRESS: [DwOp; 2] = [DwOp(0xe9), DwOp(0x02)];
const PRIVATE_WAVE: u64 = 6;
/// Distances in code and offsets in the frame both count dwords.
const FACTOR: u8 = 4;

/// Where a dword of the caller's is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Register(Reg),
    Lane(Reg, u8),
    /// So many of a lane's bytes past the frame's start.
    Stack(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The frame starts where this SGPR points.
    Frame(Reg),
    /// A kernel's frame starts at the bottom of its scratch.
    FirstFrame,
    /// Its two halves. Without them, there is no way back.
    ReturnAddress(Option<[Home; 2]>),
    Saved(Reg, Option<Home>),
}

pub struct Procedure<'a> {
    /// In the section of code.
    pub offsets: Range<u32>,
    /// Each holds from its offset in the procedure on.
    pub rules: &'a [(u32, Rule)],
    /// Whether its stack pointer counts the bytes of one lane, and not those of the wave.
    pub counts_lane_bytes: bool,
}

struct Numbering {
    wave_size: u32,
}

impl Numbering {
    fn register(&self, reg: Reg) -> Register {
        let (index, is_wave32) = (reg.index(), self.wave_size == 32);
        Register(match index {
            ..64 if reg.is_scalar() => 32 + index,
            _ if reg.is_scalar() => 1024 + index,
            _ if reg.is_agpr() => index + if is_wave32 { 2048 } else { 3072 },
            ..512 => index + if is_wave32 { 1536 } else { 2560 },
            _ => 3584 + (index - 512),
        })
    }

    /// A value that is made of some dwords. No SGPR is kept on the stack itself.
    fn pieces(&self, homes: &[Home]) -> Option<Expression> {
        let mut expression = Expression::new();
        for &home in homes {
            let (Home::Register(reg) | Home::Lane(reg, _)) = home else { return None };
            expression.op_reg(self.register(reg));
            match home {
                Home::Lane(_, lane) => expression.op_bit_piece(32, 32 * u64::from(lane)),
                _ => expression.op_piece(4),
            }
        }
        Some(expression)
    }

    fn frame(&self, pointer: Option<Reg>, counts_lane_bytes: bool) -> CallFrameInstruction {
        let mut expression = Expression::new();
        match pointer {
            Some(pointer) => {
                expression.op_reg(self.register(pointer));
                expression.op_deref_size(4);
            }
            None => expression.op_constu(0),
        }
        if pointer.is_some() && counts_lane_bytes {
            expression.op_constu(self.wave_size.into());
            expression.op(gimli::DW_OP_mul);
        }
        expression.op_constu(PRIVATE_WAVE);
        FORM_ADDRESS.into_iter().for_each(|byte| expression.op(byte));
        CallFrameInstruction::CfaExpression(expression)
    }

    fn instruction(&self, rule: Rule, counts_lane_bytes: bool) -> CallFrameInstruction {
        let in_pieces = |register, homes: Option<&[Home]>| match homes.and_then(|homes| self.pieces(homes)) {
            Some(pieces) => CallFrameInstruction::Expression(register, pieces),
            None => CallFrameInstruction::Undefined(register),
        };
        match rule {
            Rule::Frame(pointer) => self.frame(Some(pointer), counts_lane_bytes),
            Rule::FirstFrame => self.frame(None, counts_lane_bytes),
            Rule::ReturnAddress(homes) => in_pieces(PROGRAM_COUNTER, homes.as_ref().map(|homes| &homes[..])),
            Rule::Saved(reg, home) => match (self.register(reg), home) {
                (saved, Some(Home::Register(own))) if own == reg => CallFrameInstruction::SameValue(saved),
                (saved, Some(Home::Register(other))) => CallFrameInstruction::Register(saved, self.register(other)),
                (saved, Some(Home::Stack(offset))) => {
                    CallFrameInstruction::Offset(saved, offset.wrapping_mul(self.wave_size as i32))
                }
                (saved, home) => in_pieces(saved, home.as_ref().map(std::slice::from_ref)),
            },
        }
    }
}

impl Object {
    pub fn add_call_frames<'a>(&mut self, code: SectionId, procedures: impl Iterator<Item = Procedure<'a>>) {
        let (mut table, numbering) = (FrameTable::default(), Numbering { wave_size: self.target.wave_size() });
        let encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: ADDRESS_SIZE };
        let common = table.add_cie(CommonInformationEntry::new(encoding, FACTOR, FACTOR as i8, PROGRAM_COUNTER));
        for Procedure { offsets, rules, counts_lane_bytes } in procedures {
            let mut entry = FrameDescriptionEntry::new(address(code, offsets.start.into()), offsets.len() as u32);
            for &(offset, rule) in rules {
                entry.add_instruction(offset, numbering.instruction(rule, counts_lane_bytes));
            }
            table.add_fde(common, entry);
        }
        let mut out = DebugFrame(Writer::new());
        table.write_debug_frame(&mut out).expect(INFALLIBLE);
        let section = self.section_named(".debug_frame");
        self[section].align(ADDRESS_SIZE.into());
        self.append_debug_section(section, &out.0);
    }
}
