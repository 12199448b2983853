//! From an instruction to its dwords.

use super::frame::Frame;
use super::layout::{Layout, extra_address_byte};
use super::pair::second_opcode;
use super::{Derived, Encoded, Fields, HIGH_HALF, LITERAL, LITERAL64, MAX_DWORDS, NO_BASE, Positions, VECTOR};
use crate::Generation::*;
use crate::tables::WIDE_SCALES;
use crate::{Feature, Flags, Form, Format, Inst, InstError, Operand, Place, Reg, Syntax, Target, op, slot};

/// The largest offset in the first dword of a scalar load of GFX6 and GFX7.
const MAX_SHORT_OFFSET: i32 = 255 * 4;

impl Inst {
    /// Validates the instruction and gives its dwords, of which a literal is the last.
    #[inline]
    pub fn encode(&self, target: &Target) -> Result<Encoded, InstError> {
        self.encode_as(&self.syntax(target)?, target)
    }

    /// As [`Inst::encode`], for a caller that has the syntax of this operation and form at hand.
    pub fn encode_as(&self, syntax: &Syntax, target: &Target) -> Result<Encoded, InstError> {
        self.encode_with_positions(syntax, target).map(|(encoded, _)| encoded)
    }

    pub(super) fn encode_with_positions(
        &self,
        syntax: &Syntax,
        target: &Target,
    ) -> Result<(Encoded, Positions), InstError> {
        let (mut dwords, mut positions) = ([0; MAX_DWORDS], Positions::default());
        let mut literal = self.literal();
        if syntax.format.is_pair() {
            let halves = self.validate_pair(syntax, target)?;
            for (index, (half, syntax)) in halves.iter().enumerate() {
                let fields = &mut half.fields(syntax, target);
                Layout::<true> { dwords: &mut dwords, fields, syntax, target }.half(index == 1);
            }
            dwords[0] |= u32::from(halves[1].1.opcode(target)) << second_opcode(syntax.format).0;
        } else {
            self.validate_single(syntax, target)?;
            let fields = &mut self.fields(syntax, target);
            literal = literal.or(self.place_specially(fields, syntax, target));
            Layout::<true> { dwords: &mut dwords, fields, syntax, target }.run(self.op, self.form);
            positions = fields.positions;
        }
        let (format, generation) = (syntax.format, target.generation());
        let frame = Frame::of(format, generation).expect("the tables give a generation only its own formats");
        let has_sampler_layout = format == Format::Mimg && syntax.has_sampler_layout();
        let mark = frame.mark(format, generation, syntax.opcode(target).into(), has_sampler_layout);
        let start = if format == Format::Vop3px { 2 } else { 0 };
        if format == Format::Vop3px {
            dwords[0] |= frame.mark(Format::Vop3p, generation, scale_loader(syntax, target).into(), false)[0];
        }
        dwords[start] |= mark[0];
        dwords[start + 1] |= mark[1];
        for (index, address) in self.extra_addresses.iter().enumerate() {
            let byte = extra_address_byte(index, generation);
            dwords[byte / 4] |= (u32::from(address.first.index()) % VECTOR) << (byte % 4 * 8);
        }
        let count = self.dwords(format, frame, target);
        if let Some(literal) = literal {
            dwords[count - 1] = literal;
        } else if let Some(literal) = self.literal64() {
            (dwords[count - 2], dwords[count - 1]) = (literal as u32, (literal >> 32) as u32);
        }
        Ok((Encoded { dwords, count: count as u8 }, positions))
    }

    /// The size of the encoding in bytes; zero if the target lacks the operation in this form.
    #[inline]
    pub fn size(&self, target: &Target) -> u32 {
        let framed = target
            .format(self.op, self.form)
            .and_then(|format| Some((format, Frame::of(format, target.generation())?)));
        framed.map_or(0, |(format, frame)| self.dwords(format, frame, target) as u32 * 4)
    }

    #[inline]
    fn dwords(&self, format: Format, frame: Frame, target: &Target) -> usize {
        let further = match format {
            Format::Vop3px => 2,
            Format::Mimg if !target.has(Feature::ImageAddressFields) => self.extra_addresses.len().div_ceil(4),
            Format::Smem => usize::from(self.has_literal_offset(target)),
            _ if target.has(Feature::Literal64) && self.literal64().is_some() => 2,
            _ => usize::from(self.form == Form::Sdwa || self.form.is_dpp() || self.literal().is_some()),
        };
        frame.dwords + further
    }

    #[inline]
    fn has_literal_offset(&self, target: &Target) -> bool {
        target.has(Feature::LiteralScalarOffset) && self.mods.offset > MAX_SHORT_OFFSET
    }

    #[inline]
    fn fields(&self, syntax: &Syntax, target: &Target) -> Fields {
        let mut fields = Fields { mods: self.explicit_modifiers(), ..Fields::default() };
        for item in syntax.items.iter() {
            let code = match self.operand(item.place) {
                Operand::None => continue,
                Operand::Reg(range) => target.register_code(range.first).unwrap_or_default(),
                Operand::Inline(inline) => inline.code().into(),
                Operand::Literal(_) => LITERAL,
                Operand::Literal64 => LITERAL64,
            };
            let is_high = syntax.format.is_short() && self.mods.op_sel & syntax.halves & item.place.bit() != 0;
            *fields.operand(item.place) = if is_high { code | HIGH_HALF } else { code };
        }
        fields
    }

    /// Fills the fields that do not simply hold an operand or a modifier. May give a literal.
    #[inline]
    fn place_specially(&self, fields: &mut Fields, syntax: &Syntax, target: &Target) -> Option<u32> {
        let code = |reg| target.register_code(reg);
        match syntax.format {
            Format::Vop3 | Format::Vopc if syntax.encoding.format == Format::Vopc => {
                let names_result = self.dst[0].is_some() && !self.dst[0].starts_at(Reg::VCC);
                *fields.derived(Derived::NamesResult) = names_result.into();
                if self.form == Form::Sdwa && !names_result {
                    *fields.operand(Place::RESULT) = 0;
                } else if syntax.items.item(Place::RESULT).is_none() {
                    *fields.operand(Place::RESULT) = code(Reg::EXEC)?;
                }
            }
            Format::Smem if syntax.items.item(Place::SOFFSET).is_some() => {
                return self.place_scalar_offset(fields, target);
            }
            Format::Flat | Format::Global | Format::Scratch
                if !syntax.items.is_empty() || target.has(Feature::CacheScopes) =>
            {
                let has_address = self.src[slot::ADDRESS].is_some();
                *fields.derived(Derived::HasAddress) = (syntax.format == Format::Scratch && has_address).into();
                if self.src[slot::BASE].is_none() {
                    *fields.operand(Place::BASE) = match target.generation() {
                        Gfx10 if syntax.format == Format::Scratch && !has_address => NO_BASE,
                        Gfx10 | Gfx11 | Gfx12 => code(Reg::NULL)?,
                        Gfx6 | Gfx7 | Gfx8 | Gfx9 if syntax.format == Format::Flat => 0,
                        Gfx6 | Gfx7 | Gfx8 | Gfx9 => NO_BASE,
                    };
                }
            }
            Format::Mimg => {
                *fields.derived(Derived::AddressDwords) = self.extra_addresses.len().div_ceil(4) as u32;
                if syntax.traces_rays() {
                    fields.mods.dmask = 0xf;
                    fields.mods.flags |= Flags::UNORM | Flags::R128;
                }
            }
            Format::Tensor if self.src[2].is_none() => {
                for group in [2, 3] {
                    *fields.operand(Place::Src(group)) = code(Reg::NULL)?;
                }
            }
            Format::Exp => {
                let enabled = |mask, (index, source): (_, &Operand)| mask | u32::from(source.is_some()) << index;
                *fields.derived(Derived::Enabled) = self.src.iter().enumerate().fold(0, enabled);
                if self.mods.flags.contains(Flags::COMPR) {
                    // Text names each of the two registers twice.
                    let [_, _, first, second, third, fourth, ..] = fields.operands;
                    fields.operands[2..6].copy_from_slice(&[first | second, third | fourth, 0, 0]);
                }
            }
            _ if syntax.sext != 0 && self.form != Form::Sdwa => fields.mods.neg |= self.mods.sdwa.sext,
            _ => {}
        }
        None
    }

    /// Before GFX10, a register offset that comes alone takes the field of the immediate.
    fn place_scalar_offset(&self, fields: &mut Fields, target: &Target) -> Option<u32> {
        let has_register = self.src[slot::SOFFSET].is_some();
        if target.has(Feature::NullRegister) {
            if !has_register {
                *fields.operand(Place::SOFFSET) = target.register_code(Reg::NULL)?;
            }
            return None;
        }
        let has_both = has_register && (self.mods.offset != 0 || self.mods.flags.contains(Flags::SOE));
        let is_long = self.has_literal_offset(target);
        *fields.derived(Derived::HasBothOffsets) = has_both.into();
        *fields.derived(Derived::HasImmediate) = (has_both || !has_register && !is_long).into();
        if has_register && !has_both {
            fields.mods.offset = std::mem::take(fields.operand(Place::SOFFSET)) as i32;
        } else if target.has(Feature::DwordScalarOffset) {
            fields.mods.offset = if is_long { LITERAL as i32 } else { self.mods.offset / 4 };
        }
        is_long.then_some(self.mods.offset as u32 / 4)
    }
}

/// The opcode of the instruction that a scaled product starts with.
fn scale_loader(syntax: &Syntax, target: &Target) -> u16 {
    let loader = match syntax.opcode(target) {
        _ if !target.has(Feature::Wmma) => op::V_MFMA_LD_SCALE_B32,
        WIDE_SCALES.. => op::V_WMMA_LD_SCALE16_PAIRED_B64,
        _ => op::V_WMMA_LD_SCALE_PAIRED_B32,
    };
    target.encoding(loader).expect("a processor with scaled products can load scales").opcode
}
