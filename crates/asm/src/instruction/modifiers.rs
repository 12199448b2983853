//! The modifiers that follow the operands, such as `clamp` and `offset:16`.

use wavelift_isa::Generation::*;
use wavelift_isa::Modifier::{self, *};
use wavelift_isa::names::{self, DppControl as Control};
use wavelift_isa::{Access, Category, Feature, Op};

use super::{Reader, Statement, explain};
use crate::error::{Error, Result, Span};

#[derive(Clone, Copy)]
pub(super) struct WrittenModifier {
    /// The first with the name. Which of its namesakes is meant depends on the form.
    pub modifier: Modifier,
    /// As it is encoded; of a list, one bit for each entry.
    pub value: u32,
    pub span: Span,
    /// Two spellings that say more than their value does: `offset:swizzle(...)` and `th:TH_LOAD_BYPASS`.
    pub is_swizzle: bool,
    pub bypasses: bool,
}

impl Reader<'_, '_> {
    /// Takes a modifier, if one comes next. Where an operand is due, a bare name is a symbol's.
    pub(super) fn modifier(&mut self, statement: &mut Statement, wants_operand: bool) -> Result<bool> {
        let Some(name) = self.cursor.peek_name() else { return Ok(false) };
        let (start, mut ahead) = (self.cursor.position(), *self.cursor);
        ahead.advance(name.len());
        let has_value = ahead.peek() == b':' && ahead.peek_at(1) != b':';
        let mut written =
            WrittenModifier { modifier: Clamp, value: 0, span: Span::default(), is_swizzle: false, bypasses: false };
        if has_value {
            let span = self.cursor.token_span();
            ahead.advance(1);
            *self.cursor = ahead;
            written.is_swizzle = name == "offset" && self.opens("swizzle");
            written.bypasses = name == "th" && self.cursor.peek_word().ends_with(names::BYPASS);
            (written.modifier, written.value) = match Modifier::named(name).filter(|modifier| modifier.has_own_name()) {
                _ if written.is_swizzle => (Offset, self.swizzle()?),
                Some(modifier) => (modifier, self.value(modifier, statement.op)?),
                None => self.other_spelling(name, span, statement)?,
            };
        } else if let Some(switch) = self.switch(name).filter(|_| !wants_operand) {
            *self.cursor = ahead;
            (written.modifier, written.value) = switch;
        } else {
            return Ok(false);
        }
        written.span = self.cursor.span_from(start);
        if statement.modifier(written.modifier).is_some() {
            return Err(Error::new(written.span, "this modifier has been given already"));
        }
        statement.modifiers.push(written);
        Ok(true)
    }

    fn switch(&self, name: &str) -> Option<(Modifier, u32)> {
        let switch = |name| Modifier::named(name).filter(|modifier| modifier.is_switch());
        let control = || names::DPP_CONTROLS.iter().find(|control| control.name == name && control.values.is_none());
        (switch(name).map(|modifier| (modifier, 1)))
            .or_else(|| switch(name.strip_prefix("no")?).map(|modifier| (modifier, 0)))
            .or_else(|| control().map(|control| (DppControl, control.code)))
    }

    fn value(&mut self, modifier: Modifier, op: Op) -> Result<u32> {
        match modifier {
            Offset => Ok(self.integer(i32::MIN.into()..=i32::MAX.into())? as u32),
            Format => self.buffer_format(),
            Dim => {
                let is_long = self.cursor.peek_word().starts_with(names::DIMENSION_PREFIX);
                self.choice(if is_long { names::DIMENSION_PREFIX } else { "" }, &names::DIMENSIONS)
            }
            Th => self.temporal_hint(op),
            Scope => self.choice("", &names::SCOPES),
            OpSel | OpSelHi | NegLo | NegHi | MatrixNeg => self.list(1, 1..=4),
            DstSel | Src0Sel | Src1Sel if self.cursor.at_number() => {
                self.unsigned(names::SDWA_SELECTS.len() as u32 - 1)
            }
            DstUnused if self.cursor.at_number() => self.unsigned(names::SDWA_UNUSED.len() as u32 - 1),
            DstSel | Src0Sel | Src1Sel => self.choice("", &names::SDWA_SELECTS),
            DstUnused => self.choice("", &names::SDWA_UNUSED),
            Dpp8 => self.list(3, 8..=8),
            // Up to GFX10, older code writes 0 for the bit being set, and newer code 1.
            BoundCtrl => match self.target.generation() {
                Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => self.unsigned(1).map(|_| 1),
                Gfx11 | Gfx12 => self.unsigned(u32::MAX),
            },
            _ if let Some((prefix, names)) = modifier.matrix_choices() => {
                match self.cursor.peek_word().starts_with(prefix) {
                    true => self.choice(prefix, names),
                    false => self.unsigned(names.len() as u32 - 1),
                }
            }
            _ => self.unsigned(u32::MAX),
        }
    }

    /// The modifiers that are not written by their own name.
    fn other_spelling(&mut self, name: &str, span: Span, statement: &mut Statement) -> Result<(Modifier, u32)> {
        let start = self.cursor.position();
        Ok(match name {
            "inst_offset"
                if matches!(statement.op.info().category, Category::Flat | Category::Global | Category::Scratch) =>
            {
                (Offset, self.value(Offset, statement.op)?)
            }
            "quad_perm" => (DppControl, self.list(2, 4..=4)?),
            "mul" | "div" => match (name, self.symbols.integer(self.cursor)?) {
                (_, 1) => (Omod, 0),
                ("mul", 2) => (Omod, 1),
                ("mul", 4) => (Omod, 2),
                ("div", 2) => (Omod, 3),
                _ => return Err(Error::new(span.to(self.cursor.span_from(start)), "expected mul:2, mul:4 or div:2")),
            },
            "dfmt" | "nfmt" if !self.target.has(Feature::UnifiedFormats) => {
                let earlier = statement.modifiers.iter().position(|written| written.modifier == Format);
                let other =
                    earlier.map_or(names::DEFAULT_FORMAT.into(), |index| statement.modifiers.remove(index).value);
                (
                    Format,
                    if name == "dfmt" {
                        other & 0x70 | self.unsigned(15)?
                    } else {
                        other & 0xf | self.unsigned(7)? << 4
                    },
                )
            }
            _ if names::DPP_CONTROLS.iter().any(|control| control.name == name) => {
                let value = self.unsigned(31)?;
                let has_value =
                    |control: &&Control| control.values.as_ref().is_some_and(|values| values.contains(&value));
                let control = Control::on(self.target).filter(|control| control.name == name).find(has_value);
                let message = || format!("{} has no DPP control `{name}:{value}`", self.target.processor().name);
                let control = control.ok_or_else(|| Error::new(span.to(self.cursor.span_from(start)), message()))?;
                (DppControl, control.code + value - control.values.as_ref().map_or(0, |values| *values.start()))
            }
            _ => return Err(Error::new(span, explain::unknown_modifier(name))),
        })
    }

    /// Numbers of `bits` bits each in brackets, packed with the first lowest.
    fn list(&mut self, bits: u32, lengths: std::ops::RangeInclusive<u32>) -> Result<u32> {
        self.cursor.expect(b'[')?;
        let (mut packed, mut length) = (0, 0);
        loop {
            // Nearly all entries are one digit.
            let entry = match *self.cursor.rest() {
                [digit @ b'0'..=b'7', b',' | b']', ..] if u32::from(digit - b'0') >> bits == 0 => {
                    self.cursor.advance(1);
                    u32::from(digit - b'0')
                }
                _ => self.unsigned((1 << bits) - 1)?,
            };
            packed |= entry << (bits * length);
            length += 1;
            if length == *lengths.end() || lengths.contains(&length) && self.cursor.peek() != b',' {
                self.cursor.expect(b']')?;
                return Ok(packed);
            }
            self.cursor.expect(b',')?;
        }
    }

    fn temporal_hint(&mut self, op: Op) -> Result<u32> {
        if self.cursor.at_number() {
            return self.unsigned(7);
        }
        let word = self.cursor.peek_word();
        let named = |hint, scope| Some((hint, names::temporal_hint(hint, scope, op.info().access)?));
        let hints = || (0..8).filter_map(|hint| named(hint, 2)).chain(named(3, 3));
        let found = hints().find(|(_, (prefix, name))| word.strip_prefix(prefix) == Some(name)).map(|entry| entry.0);
        let alias = match word {
            "TH_DEFAULT" => Some(0),
            "TH_ATOMIC_RT_RETURN" if op.info().access == Some(Access::Atomic) => Some(1),
            _ => None,
        };
        let Some(hint) = found.or(alias) else {
            return Err(self
                .cursor
                .expected(&explain::one_of(hints().map(|(_, (prefix, name))| [prefix, name].concat()))));
        };
        self.cursor.advance(word.len());
        Ok(hint.into())
    }

    /// A number, or in brackets a data format, a number format or both, or from GFX10 on the name of such a pair.
    fn buffer_format(&mut self) -> Result<u32> {
        let start = self.cursor.position();
        if !self.cursor.eat(b'[') {
            return self.unsigned(127);
        }
        let number_formats = names::number_formats(self.target);
        let is_unified = self.target.has(Feature::UnifiedFormats);
        let (mut data, mut number) = (None, None);
        let word = self.cursor.peek_word();
        if let Some(name) = word.strip_prefix("BUF_FMT_").filter(|_| is_unified) {
            let (data_name, number_name) = name.rsplit_once('_').unwrap_or((name, "UNORM"));
            data = names::DATA_FORMATS.iter().position(|&known| known == data_name).map(|index| index as u32);
            number = number_formats.iter().position(|&known| known == number_name).map(|index| index as u32);
            if data.is_none() || number.is_none() {
                return Err(self.cursor.expected("a format such as `BUF_FMT_32_FLOAT`"));
            }
            self.cursor.advance(word.len());
        } else {
            while data.is_none() && number.is_none() || (data.is_none() || number.is_none()) && self.cursor.eat(b',') {
                if number.is_none() && (data.is_some() || self.cursor.peek_word().starts_with("BUF_NUM")) {
                    number = Some(self.choice("BUF_NUM_FORMAT_", &number_formats)?);
                } else {
                    data = Some(self.choice("BUF_DATA_FORMAT_", &names::DATA_FORMATS)?);
                }
            }
        }
        self.cursor.expect(b']')?;
        let (data, number) = (data.unwrap_or(1), number.unwrap_or(0));
        if !is_unified || (data, number) == (0, 0) {
            return Ok(number << 4 | data);
        }
        let index = names::unified_formats(self.target).position(|pair| pair == (data as u8, number as u8));
        let message = || format!("{} does not have this format", self.target.processor().name);
        Ok(index.ok_or_else(|| Error::new(self.cursor.span_from(start), message()))? as u32 + 1)
    }
}
