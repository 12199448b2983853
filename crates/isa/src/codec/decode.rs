//! From bytes to an instruction.
//!
//! Fields that an operation does not use are ignored, and the result need not be valid: it may read too many scalars,
//! say. To know that an instruction says all that its bytes do, encode it again and compare.

use super::frame::Frame;
use super::layout::{Layout, extra_address_byte, flat_offset_bits, scalar_offset_bits};
use super::pair::second_opcode;
use super::{ACCUMULATION, DPP8, DPP8_FETCHING_INACTIVE, DPP16, HIGH_HALF, LITERAL, NO_BASE, SDWA, VECTOR};
use super::{Derived, Fields, LITERAL64, MAX_DWORDS};
use crate::tables::{WIDE_SCALES, op_with_opcode};
use crate::{
    Access, Cache, Feature, Flags, Form, Format, Inline, Inst, Item, Kinds, Op, Operand, Place, Reg, RegRange,
};
use crate::{Category, Syntax, Target, ValueType, op, slot};

struct Decoder<'a> {
    dwords: [u32; MAX_DWORDS],
    /// The dwords before a literal.
    length: usize,
    literal_dwords: usize,
    target: &'a Target,
}

impl Inst {
    /// The instruction that `bytes` start with, and its size in bytes.
    pub fn decode(bytes: &[u8], target: &Target) -> Option<(Inst, usize)> {
        let mut dwords = [0; MAX_DWORDS];
        for (dword, &bytes) in dwords.iter_mut().zip(bytes.as_chunks().0) {
            *dword = u32::from_le_bytes(bytes);
        }
        let (format, frame, opcode) = Frame::identify([dwords[0], dwords[1]], target.generation())?;
        let format = if format == Format::Mimg && target.has(Feature::AsyncCounters) { Format::Tensor } else { format };
        let mut decoder = Decoder { dwords, length: frame.dwords, literal_dwords: 0, target };
        let op = op_with_opcode(target.instruction_set(), format, opcode)?;
        let inst = if format.is_pair() { decoder.pair(op, format) } else { decoder.single(op, format) }?;
        let size = (decoder.length + decoder.literal_dwords) * 4;
        (size <= bytes.len()).then_some((inst, size))
    }
}

impl Decoder<'_> {
    fn single(&mut self, op: Op, format: Format) -> Option<Inst> {
        let target = self.target;
        let op = self.scaled_product(op).unwrap_or(op);
        let mut inst = Inst { form: self.form(op, format), ..Inst::new(op) };
        let syntax = &Syntax::of(op, inst.form, target)?;
        let mut fields = Fields { mods: inst.mods, ..Fields::default() };
        if inst.form.is_dpp8() {
            fields.mods.dpp.fetch_inactive = self.first_source(format) == DPP8_FETCHING_INACTIVE;
        }
        Layout::<false> { dwords: &mut self.dwords, fields: &mut fields, syntax, target }.run(op, inst.form);
        inst.mods = fields.mods;
        let absent = self.interpret_specially(&mut inst, &mut fields, syntax);
        // An address is as wide as the base leaves it to be, and the base comes last.
        for item in syntax.items.iter().rev().filter(|item| !absent.contains(&Some(item.place))) {
            self.read_operand(&mut inst, item, &mut fields, syntax)?;
        }
        if format == Format::Mimg {
            self.read_image_address(&mut inst, &mut fields, syntax)?;
        }
        inst.complete_tie(syntax.items.tie, target);
        Some(inst)
    }

    fn pair(&mut self, first: Op, format: Format) -> Option<Inst> {
        let (target, (position, bits)) = (self.target, second_opcode(format));
        let second =
            op_with_opcode(target.instruction_set(), format, (self.dwords[0] >> position) as u16 % (1 << bits))?;
        let mut halves = [Inst::new(first), Inst::new(second)];
        let mut low_bit = 0;
        for (index, half) in halves.iter_mut().enumerate() {
            let (syntax, fields) = (&Syntax::of_half_in(format, half.op, target)?, &mut Fields::default());
            Layout::<false> { dwords: &mut self.dwords, fields, syntax, target }.half(index == 1);
            *fields.operand(Place::RESULT) |= low_bit;
            low_bit = !*fields.operand(Place::RESULT) & u32::from(format == Format::Vopd);
            half.mods = fields.mods;
            syntax.items.iter().try_for_each(|item| self.read_operand(half, item, fields, syntax))?;
            half.complete_half(syntax, target);
        }
        let join = if format == Format::Vopd { Inst::pair } else { Inst::long_pair };
        Some(join(&halves[0], &halves[1])).filter(|pair| target.has_form(pair.op, pair.form))
    }

    /// The product that `loader` is only the start of, if it loads scales for one.
    #[inline]
    fn scaled_product(&mut self, loader: Op) -> Option<Op> {
        let [_, _, first, second, _] = self.dwords;
        let base = match loader {
            op::V_MFMA_LD_SCALE_B32 if first & 1 << 11 != 0 => 0,
            op::V_WMMA_LD_SCALE_PAIRED_B32 => 0,
            op::V_WMMA_LD_SCALE16_PAIRED_B64 => WIDE_SCALES,
            _ => return None,
        };
        let (Format::Vop3p, _, opcode) = Frame::identify([first, second], self.target.generation())? else {
            return None;
        };
        let op = op_with_opcode(self.target.instruction_set(), Format::Vop3px, base + opcode)?;
        self.length += 2;
        Some(op)
    }

    fn first_source(&self, format: Format) -> u32 {
        self.dwords[usize::from(!format.is_short())] & 0x1ff
    }

    #[inline]
    fn form(&mut self, op: Op, format: Format) -> Form {
        let is_long = format == Format::Vop3 && self.target.has_short_form(op);
        let plain = if is_long { Form::Vop3 } else { Form::Native };
        let can_extend = matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc)
            || matches!(format, Format::Vop3 | Format::Vop3p) && self.target.has(Feature::Vop3Dpp);
        let form = match (self.first_source(format), is_long) {
            _ if !can_extend => return plain,
            (SDWA, false) => Form::Sdwa,
            (DPP16, false) => Form::Dpp16,
            (DPP16, true) => Form::Vop3Dpp16,
            (DPP8 | DPP8_FETCHING_INACTIVE, false) => Form::Dpp8,
            (DPP8 | DPP8_FETCHING_INACTIVE, true) => Form::Vop3Dpp8,
            _ => return plain,
        };
        self.length += 1;
        form
    }

    /// Reads the fields that do not simply hold an operand or a modifier, and gives the operands that are absent.
    #[inline]
    fn interpret_specially(&mut self, inst: &mut Inst, fields: &mut Fields, syntax: &Syntax) -> [Option<Place>; 4] {
        let target = self.target;
        let mut absent = [None; 4];
        match syntax.format {
            Format::Vopc if inst.form == Form::Sdwa && *fields.derived(Derived::NamesResult) == 0 => {
                *fields.operand(Place::RESULT) = Reg::VCC.0.into();
            }
            Format::Smem if syntax.items.item(Place::SOFFSET).is_some() => {
                absent[0] = (!self.read_scalar_offset(inst, fields)).then_some(Place::SOFFSET);
            }
            Format::Flat | Format::Global | Format::Scratch => {
                let base = *fields.operand(Place::BASE);
                let has_base = base != NO_BASE && Some(base) != target.register_code(Reg::NULL);
                let has_address = match syntax.format {
                    Format::Scratch if target.has(Feature::ScratchAddressBit) => {
                        *fields.derived(Derived::HasAddress) != 0
                    }
                    Format::Scratch if target.has(Feature::NullRegister) => !has_base && base != NO_BASE,
                    Format::Scratch => !has_base,
                    _ => true,
                };
                let returns = inst.op.info().access != Some(Access::Atomic) || inst.mods.cache.contains(Cache::GLC);
                absent[0] = (!has_base && inst.op.info().category != Category::Tensor).then_some(Place::BASE);
                absent[1] = (!has_address).then_some(Place::ADDRESS);
                absent[2] = (!returns).then_some(Place::RESULT);
                self.extend_offset(inst, flat_offset_bits(target.generation()));
            }
            Format::Mimg if syntax.traces_rays() => {
                inst.mods.dmask = 0;
                inst.mods.flags -= Flags::UNORM | Flags::R128;
            }
            Format::Tensor if Some(*fields.operand(Place::Src(2))) == target.register_code(Reg::NULL) => {
                absent[..2].copy_from_slice(&[Some(Place::Src(2)), Some(Place::Src(3))]);
            }
            Format::Exp => {
                if inst.mods.flags.contains(Flags::COMPR) {
                    let [_, _, first, second, ..] = fields.operands;
                    fields.operands[2..6].copy_from_slice(&[first, first, second, second]);
                }
                let enabled = *fields.derived(Derived::Enabled);
                absent = [0, 1, 2, 3].map(|index| (enabled >> index & 1 == 0).then_some(Place::Src(index)));
            }
            _ if syntax.sext != 0 && inst.form != Form::Sdwa => {
                inst.mods.sdwa.sext = inst.mods.neg & syntax.sext;
                inst.mods.neg &= !syntax.sext;
            }
            _ => {}
        }
        absent
    }

    fn extend_offset(&self, inst: &mut Inst, bits: u32) {
        if *self.target.offset_range(inst.op).start() < 0 {
            inst.mods.offset = inst.mods.offset << (32 - bits) >> (32 - bits);
        }
    }

    /// Whether there is a register offset.
    fn read_scalar_offset(&mut self, inst: &mut Inst, fields: &mut Fields) -> bool {
        let (target, bits) = (self.target, scalar_offset_bits(self.target.generation()));
        let has_both = target.has(Feature::ScalarLoadTwoOffsets) && *fields.derived(Derived::HasBothOffsets) != 0;
        if target.has(Feature::NullRegister) {
            self.extend_offset(inst, bits);
            Some(*fields.operand(Place::SOFFSET)) != self.target.register_code(Reg::NULL)
        } else if *fields.derived(Derived::HasImmediate) != 0 {
            inst.mods.offset *= if target.has(Feature::DwordScalarOffset) { 4 } else { 1 };
            self.extend_offset(inst, bits);
            inst.mods.flags.set(Flags::SOE, has_both && inst.mods.offset == 0);
            has_both
        } else if target.has(Feature::LiteralScalarOffset) && inst.mods.offset == LITERAL as i32 {
            inst.mods.offset = self.literal().wrapping_mul(4) as i32;
            false
        } else {
            let code = std::mem::take(&mut inst.mods.offset) as u32 % 128;
            if !has_both {
                *fields.operand(Place::SOFFSET) = code;
            }
            true
        }
    }

    #[inline]
    fn literal(&mut self) -> u32 {
        self.literal_dwords = self.literal_dwords.max(1);
        self.dwords[self.length]
    }

    #[inline]
    fn read_operand(&mut self, inst: &mut Inst, item: &Item, fields: &mut Fields, syntax: &Syntax) -> Option<()> {
        if matches!(item.place, Place::Immediate(_)) {
            return Some(());
        }
        let dwords = syntax.dwords(item, inst, self.target);
        let mut code = match item.kinds - Kinds::OFF {
            _ if dwords == 0 => return Some(()),
            Kinds::LITERAL if item.ty == ValueType::F64 => LITERAL64,
            Kinds::LITERAL => LITERAL,
            Kinds::VCC => Reg::VCC.0.into(),
            Kinds::AGPR => *fields.operand(item.place) | VECTOR | ACCUMULATION,
            // A field of eight bits holds the number of a vector register alone.
            Kinds::VGPR => *fields.operand(item.place) & !ACCUMULATION | VECTOR,
            Kinds::VECTOR => *fields.operand(item.place) | VECTOR,
            _ => *fields.operand(item.place),
        };
        if code & VECTOR != 0 && !item.kinds.contains(Kinds::VGPR) {
            code |= ACCUMULATION;
        }
        if code & (VECTOR | HIGH_HALF) == VECTOR | HIGH_HALF && syntax.splits_register(item, self.target) {
            code -= HIGH_HALF;
            inst.mods.op_sel |= item.place.bit();
        }
        let index = code as u16 % 256;
        let operand = match code {
            _ if code & VECTOR != 0 => {
                Operand::reg(if code & ACCUMULATION != 0 { Reg::agpr(index) } else { Reg::vgpr(index) }, dwords)
            }
            LITERAL => Operand::Literal(self.literal()),
            LITERAL64 if self.target.has(Feature::Literal64) => {
                let [low, high] = [self.dwords[1], self.dwords[2]].map(u64::from);
                inst.mods.set_literal64(high << 32 | low);
                self.literal_dwords = 2;
                (self.length == 1).then_some(Operand::Literal64)?
            }
            _ => match Inline::from_code(index.into(), self.target) {
                Some(inline) => Operand::Inline(inline),
                None => Operand::reg(self.target.scalar_register(index)?, dwords),
            },
        };
        let fits = operand.range().is_none_or(|range| range.stays_in_its_file(self.target));
        inst.set_operand(item.place, operand);
        (fits && item.kinds.contains(Kinds::of(operand))).then_some(())
    }

    fn read_image_address(&mut self, inst: &mut Inst, fields: &mut Fields, syntax: &Syntax) -> Option<()> {
        let generation = self.target.generation();
        let mut parts = syntax.image_address(inst, self.target);
        let further = *fields.derived(Derived::AddressDwords) as usize;
        let first = Reg::vgpr(*fields.operand(Place::ADDRESS) as u16 % 256);
        self.length += further;
        let dwords = if further == 0 && !self.target.has(Feature::ImageAddressFields) {
            let dwords: u8 = parts.sum();
            // No tuple has 13 to 15 registers.
            if dwords > 12 { 16 } else { dwords }
        } else {
            let dwords = parts.next()?;
            for (index, dwords) in parts.enumerate() {
                let byte = extra_address_byte(index, generation);
                let number = (byte < self.length * 4).then(|| self.dwords[byte / 4].to_le_bytes()[byte % 4])?;
                let address = RegRange::new(Reg::vgpr(number.into()), dwords);
                address.stays_in_its_file(self.target).then(|| inst.extra_addresses.push(address))?;
            }
            dwords
        };
        let address = RegRange::new(first, dwords);
        inst.src[slot::ADDRESS] = address.into();
        address.stays_in_its_file(self.target).then_some(())
    }
}

impl Inst {
    /// Fills in what one half of a pair leaves unsaid: its accumulator, or the mask that it selects by.
    pub fn complete_half(&mut self, syntax: &Syntax, target: &Target) {
        self.complete_tie(syntax.items.tie, target);
        if syntax.format == Format::Vopd && self.op.info().src[2] == Some(ValueType::Mask) {
            self.src[2] = Operand::vcc(target);
        }
    }
}
