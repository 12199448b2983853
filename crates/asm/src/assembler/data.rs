//! Directives that add bytes: numbers, strings, fills and alignment.

use std::ops::RangeInclusive;

use wavelift_isa::{Inst, Target, op};
use wavelift_object::{MAX_ALIGNMENT, MAX_SIZE, MAX_ZERO_SIZE, SectionKind};

use super::Assembler;
use super::directives::each;
use super::fixups::{Field, fits};
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::expression::Value;

impl Assembler<'_> {
    /// Takes an expression whose value is known now, and lies in `range`.
    pub(super) fn bounded(&mut self, cursor: &mut Cursor, range: RangeInclusive<i64>, what: &str) -> Result<i64> {
        let (start, value) = (cursor.position(), self.symbols.integer(cursor)?);
        let problem = match range.into_inner() {
            (least, _) if value < least => format!("at least {least}"),
            (_, most) if value > most => format!("at most {most}"),
            _ => return Ok(value),
        };
        Err(Error::new(cursor.span_from(start), format!("{what} must be {problem}, but is {value}")))
    }

    /// Takes the next of a directive's optional values, which may be left out between its commas.
    pub(super) fn optional(
        &mut self,
        cursor: &mut Cursor,
        range: RangeInclusive<i64>,
        what: &str,
    ) -> Result<Option<i64>> {
        (cursor.eat(b',') && cursor.peek() != b',').then(|| self.bounded(cursor, range, what)).transpose()
    }

    pub(super) fn only_zeros(&self) -> Error {
        self.error(format!("section `{}` can hold only zeros", self.object[self.section].name))
    }

    pub(super) fn emit(&mut self, bytes: &[u8]) -> Result<()> {
        if self.object[self.section].kind == SectionKind::ZEROS {
            return self.emit_repeated(bytes, 1);
        }
        self.object[self.section].data.extend_from_slice(bytes);
        Ok(())
    }

    pub(super) fn emit_repeated(&mut self, pattern: &[u8], count: u64) -> Result<()> {
        let (size, is_virtual) =
            (count.saturating_mul(pattern.len() as u64), self.object[self.section].kind == SectionKind::ZEROS);
        let (used, limit) = if is_virtual { (self.position().1, MAX_ZERO_SIZE) } else { (self.filled, MAX_SIZE) };
        if used.saturating_add(size) > limit {
            self.input.abandon();
            return Err(self.error(format!("this makes the object larger than {limit} bytes")));
        }
        if pattern.iter().all(|&byte| byte == 0) {
            self.object[self.section].append_zeros(size);
        } else if is_virtual {
            return Err(self.only_zeros());
        } else {
            self.object[self.section].data.append(&mut pattern.repeat(count as usize));
        }
        self.filled += if is_virtual { 0 } else { size };
        Ok(())
    }

    pub(super) fn integers(&mut self, cursor: &mut Cursor, width: u8) -> Result<()> {
        self.attach_line();
        each(cursor, |cursor| {
            self.symbols.here = Some(self.position());
            let expression = self.symbols.expression(cursor)?;
            match self.symbols.take_constant(expression) {
                Some(value) => self.emit(&fits(value, width * 8, expression.span)?.to_le_bytes()[..width.into()]),
                None => self.emit_pending(Field::Data(width), width, expression),
            }
        })
    }

    pub(super) fn leb128(&mut self, cursor: &mut Cursor, signed: bool) -> Result<()> {
        each(cursor, |cursor| {
            let (expression, size) = (self.symbols.expression(cursor)?, 1 + self.growth());
            match self.symbols.take_constant(expression) {
                Some(value) => self.emit(&leb128(value, signed, 1)),
                None => self.emit_pending(Field::Leb128 { signed, size }, size, expression),
            }
        })
    }

    pub(super) fn floats(&mut self, cursor: &mut Cursor, width: u8) -> Result<()> {
        each(cursor, |cursor| {
            let negative = !cursor.eat(b'+') && cursor.eat(b'-');
            let (start, word) = (cursor.position(), cursor.peek_word());
            let magnitude = match word.parse::<f64>() {
                Ok(special) if !cursor.at_number() => cursor.name().map(|_| special),
                _ => match self.symbols.primary_operand(cursor)? {
                    Value::Float(value) => Some(value),
                    Value::Integer(value) => Some(value as f64),
                    Value::Deferred(_) => None,
                },
            };
            let span = cursor.span_from(start);
            let magnitude = magnitude.ok_or_else(|| Error::new(span, "expected a number"))?;
            // Read again from the text, since rounding twice can miss the nearest value.
            let single = cursor.slice(span).parse().unwrap_or(magnitude as f32);
            let bits = match width {
                _ if magnitude.is_nan() => u64::MAX >> (65 - 8 * width),
                4 => single.to_bits().into(),
                _ => magnitude.to_bits(),
            };
            self.emit(&(bits ^ u64::from(negative) << (8 * width - 1)).to_le_bytes()[..width.into()])
        })
    }

    pub(super) fn strings(&mut self, cursor: &mut Cursor, terminator: &[u8]) -> Result<()> {
        each(cursor, |cursor| {
            let mut bytes = Vec::new();
            cursor.string(&mut bytes)?;
            while cursor.peek() == b'"' {
                cursor.string(&mut bytes)?;
            }
            bytes.extend_from_slice(terminator);
            self.emit(&bytes)
        })
    }

    /// `.space size, byte`
    pub(super) fn space(&mut self, cursor: &mut Cursor) -> Result<()> {
        let size = self.bounded(cursor, 0..=i64::MAX, "the size")?;
        self.pad(cursor, size as u64)
    }

    /// `.org offset, byte`
    pub(super) fn advance_to(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (expression, (section, offset)) = (self.symbols.expression(cursor)?, self.position());
        let goal = match self.symbols.evaluate(expression)?.as_position() {
            Some((other, goal)) if other == section => goal as i64,
            _ => self.symbols.evaluate_constant(expression)?,
        };
        let backward = || Error::new(expression.span, format!("offset {goal} lies before the current one, {offset}"));
        self.pad(cursor, u64::try_from(goal.saturating_sub_unsigned(offset)).map_err(|_| backward())?)
    }

    fn pad(&mut self, cursor: &mut Cursor, size: u64) -> Result<()> {
        let byte = self.optional(cursor, -128..=255, "the byte")?.unwrap_or(0);
        self.emit_repeated(&[byte as u8], size)
    }

    /// `.fill count, width, value`
    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result<()> {
        let count = self.bounded(cursor, 0..=i64::MAX, "the count")?;
        let width = self.optional(cursor, 0..=8, "the width")?.unwrap_or(1);
        let range = if width > 4 { 0..=u32::MAX.into() } else { i64::MIN..=i64::MAX };
        let value = self.optional(cursor, range, "the value")?.unwrap_or(0);
        self.emit_repeated(&value.to_le_bytes()[..width as usize], count as u64)
    }

    /// `.incbin "file", skip, count`
    pub(super) fn include_binary(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (_, bytes) = self.load(cursor)?;
        let skip = self.optional(cursor, 0..=bytes.len() as i64, "the offset")?.unwrap_or(0) as usize;
        let count = self.optional(cursor, 0..=i64::MAX, "the size")?.unwrap_or(i64::MAX) as usize;
        let taken = &bytes[skip..][..count.min(bytes.len() - skip)];
        self.charge((bytes.len() - taken.len()) as u64 / 16)?;
        self.emit_repeated(taken, 1)
    }

    /// `.p2align power, value, most bytes` and its kin, with values of `width` bytes.
    pub(super) fn align(&mut self, cursor: &mut Cursor, is_power: bool, width: usize) -> Result<()> {
        let alignment = if is_power { self.power_alignment(cursor)? } else { self.byte_alignment(cursor)? };
        let value = self.optional(cursor, i64::MIN..=i64::MAX, "the value")?;
        let most = self.optional(cursor, 1..=i64::MAX, "the most to add")?.map_or(u64::MAX, |most| most as u64);
        let section = &mut self.object[self.section];
        section.alignment = section.alignment.max(alignment);
        let (gap, is_code) = (section.size().next_multiple_of(alignment) - section.size(), section.is_code());
        let pattern = match value {
            _ if gap > most => return Ok(()),
            None if is_code => &nop(&self.object.target)[..],
            _ if gap % width as u64 != 0 => {
                return Err(self.error(format!("a gap of {gap} bytes cannot be filled with values of {width}")));
            }
            _ => &value.unwrap_or(0).to_le_bytes()[..width],
        };
        self.emit_repeated(&[0], gap % pattern.len() as u64)?;
        self.emit_repeated(pattern, gap / pattern.len() as u64)
    }

    pub(super) fn power_alignment(&mut self, cursor: &mut Cursor) -> Result<u64> {
        Ok(1 << self.bounded(cursor, 0..=MAX_ALIGNMENT.ilog2().into(), "the power of two")?)
    }

    pub(super) fn byte_alignment(&mut self, cursor: &mut Cursor) -> Result<u64> {
        let start = cursor.position();
        let alignment = self.bounded(cursor, 0..=MAX_ALIGNMENT as i64, "the alignment")?.max(1) as u64;
        let refusal = || Error::new(cursor.span_from(start), format!("{alignment} is not a power of two"));
        alignment.is_power_of_two().then_some(alignment).ok_or_else(refusal)
    }
}

/// What gaps in code are filled with.
pub(crate) fn nop(target: &Target) -> [u8; 4] {
    Inst::new(op::S_NOP).encode(target).expect("every processor has s_nop")[0].to_le_bytes()
}

/// `value` in LEB128, stretched to at least `size` bytes.
pub(super) fn leb128(value: i64, signed: bool, size: u8) -> Vec<u8> {
    let mut rest = if signed { i128::from(value) } else { i128::from(value as u64) };
    let mut bytes = Vec::new();
    loop {
        let is_last = if signed { (-64..64).contains(&rest) } else { rest < 128 } && bytes.len() + 1 >= size.into();
        bytes.push(rest as u8 & 0x7f | if is_last { 0 } else { 0x80 });
        rest >>= 7;
        if is_last {
            return bytes;
        }
    }
}
