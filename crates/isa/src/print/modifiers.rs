//! The modifiers that follow the operands.

use super::Printer;
use crate::Generation::*;
use crate::Modifier::{self, *};
use crate::tables::Rules;
use crate::{Feature, Flags, names, slot};

impl Printer<'_> {
    /// Prints nothing for a modifier that has the value that it has when it is left out.
    #[inline]
    pub(super) fn modifier(&mut self, modifier: Modifier) {
        let mut value = modifier.get(&self.mods);
        if modifier == OpSel && self.syntax.has(Rules::BYTE_SEL) {
            value &= self.syntax.mask(modifier);
        }
        let is_shown = match modifier {
            Format => value != names::DEFAULT_FORMAT.into(),
            ScalarOffset => {
                let is_wanted = match self.target.generation() {
                    Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => value != 0 || self.mods.flags.contains(Flags::SOE),
                    Gfx12 => true,
                };
                is_wanted && self.inst.src[slot::SOFFSET].is_some() && !self.syntax.lists_offset()
            }
            OpSelHi => {
                let neutral = modifier.get(&self.inst.op.neutral_modifiers());
                (value ^ neutral) & self.syntax.mask(modifier) != 0 || self.syntax.format == crate::Format::Vop3px
            }
            Dim | WaitExp | WaitVdst | WaitVaVdst | WaitVmVsrc => true,
            DstSel | DstUnused | Src0Sel | Src1Sel | DppControl | Dpp8 | RowMask | BankMask => true,
            _ => value != 0,
        };
        if is_shown {
            self.put(" ").shown_modifier(modifier, value);
        }
    }

    fn shown_modifier(&mut self, modifier: Modifier, value: u32) -> &mut Self {
        let index = value as usize;
        match modifier {
            Omod => return self.put(["", "mul:2", "mul:4", "div:2"][index]),
            DppControl => return self.dpp_control(value),
            _ if modifier.is_switch() => return self.put(modifier.name()),
            _ => self.put(modifier.name()).put(":"),
        };
        match modifier {
            Format => self.buffer_format(value as u8),
            Swizzle => self.swizzle(value),
            ScalarOffset => self.hex(value as i32),
            Dmask | RowMask | BankMask => self.hex(value),
            TruthTable if value > 10 => self.hex(value),
            Dim => self.put(names::DIMENSION_PREFIX).put(names::DIMENSIONS[index % 8]),
            Th => match names::temporal_hint(value as u8, self.mods.cache.scope(), self.inst.op.info().access) {
                Some((prefix, name)) => self.put(prefix).put(name),
                None => self.hex(value),
            },
            Scope => self.put(names::SCOPES[index]),
            OpSel | InterpOpSel | OpSelHi | NegLo | NegHi | MatrixNeg => {
                let listed = if modifier == MatrixNeg { 0b111 } else { self.syntax.listed };
                self.list((0..4).filter(|bit| listed >> bit & 1 != 0).map(|bit| value >> bit & 1))
            }
            // The two bits of this field are encoded the other way round.
            SourceByte => self.decimal(value >> 1 | (value & 1) << 1),
            DstSel | Src0Sel | Src1Sel => self.put(names::SDWA_SELECTS[index]),
            DstUnused => self.put(names::SDWA_UNUSED[index]),
            Dpp8 => self.list((0..8).map(|lane| value >> (3 * lane) & 7)),
            _ if let Some((prefix, names)) = modifier.matrix_choices()
                && let Some(name) = names.get(index) =>
            {
                self.put(prefix).put(name)
            }
            _ => self.decimal(value as i32),
        }
    }

    fn list(&mut self, entries: impl Iterator<Item = u32>) -> &mut Self {
        self.put("[").joined(entries, ",", Self::decimal).put("]")
    }

    fn dpp_control(&mut self, code: u32) -> &mut Self {
        if code < names::DppControl::FIRST {
            return self.put("quad_perm:").list((0..4).map(|lane| code >> (2 * lane) & 3));
        }
        match names::dpp_control(code, self.target).map(|control| (control.name, control.value(code))) {
            Some((name, Some(value))) => self.put(name).put(":").decimal(value),
            Some((name, None)) => self.put(name),
            None => self.put("dpp_ctrl:").hex(code),
        }
    }

    fn buffer_format(&mut self, format: u8) -> &mut Self {
        let number_formats = names::number_formats(self.target);
        let names =
            |(data, number): (u8, u8)| (names::DATA_FORMATS[usize::from(data)], number_formats[usize::from(number)]);
        if !self.target.has(Feature::UnifiedFormats) {
            let (data, number) = (format % 16, format / 16 % 8);
            let (data_name, number_name) = names((data, number));
            let parts = [(data != 1, "BUF_DATA_FORMAT_", data_name), (number != 0, "BUF_NUM_FORMAT_", number_name)];
            let shown = parts.into_iter().filter(|part| part.0);
            return self
                .put("[")
                .joined(shown, ",", |printer, (_, prefix, name)| printer.put(prefix).put(name))
                .put("]");
        }
        match format.checked_sub(1).map(|index| names::unified_formats(self.target).nth(index.into()).map(names)) {
            None => self.put("[BUF_FMT_INVALID]"),
            Some(Some((data, number))) => self.put("[BUF_FMT_").put(data).put("_").put(number).put("]"),
            Some(None) => self.decimal(format),
        }
    }

    fn swizzle(&mut self, value: u32) -> &mut Self {
        let has_new_modes = self.target.has(Feature::SwizzleRotation);
        let (and, or, xor) = (value & 0x1f, value >> 5 & 0x1f, value >> 10 & 0x1f);
        let group = 32 - and;
        let (mode, arguments): (_, &[u32]) = match value {
            0xe000..=0xe01f if has_new_modes => ("FFT", &[and]),
            0xc000..=0xc7ff if has_new_modes && and == 0 => ("ROTATE", &[xor & 1, or]),
            0x8000..=0x80ff => ("QUAD_PERM", &[0, 2, 4, 6].map(|shift| value >> shift & 3)),
            0x8100.. => return self.decimal(value),
            _ if (and, or) == (0x1f, 0) && xor.is_power_of_two() => ("SWAP", &[xor]),
            _ if (and, or) == (0x1f, 0) && xor > 0 && (xor + 1).is_power_of_two() => ("REVERSE", &[xor + 1]),
            _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => ("BROADCAST", &[group, or]),
            // The letters cannot say that a bit is forced and also kept or flipped.
            _ if or & (and | xor) != 0 || xor & !and != 0 => return self.decimal(value),
            _ => {
                let letter = |bit: u32| ["0", "1", "p", "i"][((and >> bit & 1) * 2 + ((or | xor) >> bit & 1)) as usize];
                return self.put("swizzle(BITMASK_PERM,\"").joined((0..5).rev().map(letter), "", Self::put).put("\")");
            }
        };
        self.put("swizzle(").put(mode).put(",").joined(arguments.iter().copied(), ",", Self::decimal).put(")")
    }
}
