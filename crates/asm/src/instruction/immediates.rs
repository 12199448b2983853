//! The operands that have a syntax of their own, such as `vmcnt(0)` and `hwreg(HW_REG_MODE)`.

use wavelift_isa::names::{self, Names};
use wavelift_isa::{Feature, HwReg, Immediate, Waitcnt};

use super::{Reader, Statement, explain};
use crate::error::{Error, Result};
use crate::expression::Value;

impl Reader<'_, '_> {
    pub(super) fn immediate(&mut self, immediate: Immediate, statement: &mut Statement) -> Result<()> {
        let mods = &mut statement.mods;
        mods.simm16 = match immediate {
            Immediate::Branch => {
                let before = *self.cursor;
                if self.register()?.is_some() {
                    return Err(before.expected("a label"));
                }
                if let Value::Deferred(label) = self.symbols.operand(self.cursor)? {
                    statement.branch = Some(label);
                    return Ok(());
                }
                *self.cursor = before;
                self.sixteen_bits()?
            }
            Immediate::Waitcnt if self.is_at_call() => self.waitcnt()?,
            Immediate::Depctr if self.is_at_call() => self.dependency_counters()?,
            Immediate::Delay if self.is_at_call() => self.delay()?,
            Immediate::Message if self.opens("sendmsg") => self.message()?,
            Immediate::Hwreg if self.opens("hwreg") => self.hardware_register()?,
            Immediate::Hwreg if self.cursor.eat(b'{') => self.hardware_register_fields()?,
            Immediate::GprIdx if self.opens("gpr_idx") => self.indexed_operands()?,
            Immediate::Version if { *self.cursor }.skip_statement().contains("UC_VERSION_") => self.version()?,
            Immediate::Parameter => self.choice("", &names::PARAMETERS)? as u16,
            Immediate::Offset => {
                mods.offset = self.integer(i32::MIN.into()..=i32::MAX.into())? as i32;
                return Ok(());
            }
            Immediate::Attribute => {
                (mods.attribute, mods.channel) = self.attribute()?;
                return Ok(());
            }
            Immediate::Target => {
                mods.export_target = self.export_target()?;
                return Ok(());
            }
            Immediate::GprIdx => self.unsigned(0xf)? as u16,
            Immediate::Probe | Immediate::Length => self.unsigned(0x7f)? as u16,
            Immediate::Unsigned | Immediate::Status | Immediate::Message | Immediate::Hwreg => {
                self.unsigned(u16::MAX.into())? as u16
            }
            _ => self.sixteen_bits()?,
        };
        Ok(())
    }

    fn sixteen_bits(&mut self) -> Result<u16> {
        // LLVM prints some negative ones with 32 bits.
        let (start, negative) = (*self.cursor, 0xffff_8000..=0xffff_ffff);
        let value = self.integer(i16::MIN.into()..=u16::MAX.into()).or_else(|error| {
            *self.cursor = start;
            self.integer(negative).or(Err(error))
        });
        Ok(value? as u16)
    }

    /// Whether a name and a parenthesis come next.
    fn is_at_call(&self) -> bool {
        let mut ahead = *self.cursor;
        ahead.name().is_some() && ahead.peek() == b'('
    }

    /// Reads `name(...)` to the end of the statement. Blanks, commas or `separator` may stand between two.
    fn calls(&mut self, separator: u8, mut call: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            call(self)?;
            self.cursor.expect(b')')?;
            if self.cursor.at_end() {
                return Ok(());
            }
            let _ = self.cursor.eat(separator) || self.cursor.eat(b',');
        }
    }

    fn waitcnt(&mut self) -> Result<u16> {
        const COUNTERS: [&str; 6] = ["vmcnt", "expcnt", "lgkmcnt", "vmcnt_sat", "expcnt_sat", "lgkmcnt_sat"];
        let Waitcnt { vm, exp, lgkm } = Waitcnt::none(self.target);
        let (limits, mut counts) = ([vm, exp, lgkm], [vm, exp, lgkm]);
        self.calls(b'&', |reader| {
            let choice = reader.choice("", &COUNTERS)? as usize;
            let (counter, saturates) = (choice % 3, choice >= 3);
            reader.cursor.expect(b'(')?;
            let limit = u32::from(limits[counter]);
            counts[counter] = reader.unsigned(if saturates { u32::MAX } else { limit })?.min(limit) as u8;
            Ok(())
        })?;
        let [vm, exp, lgkm] = counts;
        Ok(Waitcnt { vm, exp, lgkm }.pack(self.target))
    }

    fn dependency_counters(&mut self) -> Result<u16> {
        let fields = names::dependency_counters(self.target);
        let mut value = fields.iter().fold(0, |all, (_, mask)| all | mask);
        let mut given = 0;
        self.calls(b'&', |reader| {
            let found = fields.iter().find(|(name, mask)| given & mask == 0 && reader.opens(name));
            let left = || fields.iter().filter(|(_, mask)| given & mask == 0).map(|field| field.0.to_owned());
            let &(_, mask) = found.ok_or_else(|| reader.cursor.expected(&explain::one_of(left())))?;
            let shift = mask.trailing_zeros();
            value = value & !mask | (reader.unsigned((mask >> shift).into())? as u16) << shift;
            given |= mask;
            Ok(())
        })?;
        Ok(value)
    }

    fn delay(&mut self) -> Result<u16> {
        let (mut value, mut given) = (0, 0);
        self.calls(b'|', |reader| {
            let field = reader.new_field(&names::DELAY_FIELDS.map(|field| field.0), &mut given)?;
            let (_, mask, choices) = names::DELAY_FIELDS[field as usize];
            reader.cursor.expect(b'(')?;
            value |= (reader.choice("", choices)? as u16) << mask.trailing_zeros();
            Ok(())
        })?;
        Ok(value)
    }

    /// The index of a field that has no bit in `given` yet, and gets one.
    fn new_field(&mut self, fields: &[&str], given: &mut u32) -> Result<u32> {
        let (span, field) = (self.cursor.token_span(), self.choice("", fields)?);
        if *given >> field & 1 != 0 {
            return Err(Error::new(span, "this field has been given already"));
        }
        *given |= 1 << field;
        Ok(field)
    }

    /// A name from a list, or an expression. Also gives whether it was a name.
    fn name_or_number(&mut self, names: Names, most: u32) -> Result<(u8, bool)> {
        let word = self.cursor.peek_word();
        if let Some(entry) = names.on(self.target).find(|entry| entry.name == word) {
            self.cursor.advance(word.len());
            return Ok((entry.value, true));
        }
        let (span, is_name) = (self.cursor.token_span(), self.cursor.peek_name().is_some());
        self.unsigned(most).map(|number| (number as u8, false)).map_err(|error| match is_name {
            true => explain::unknown_name(word, names, self.target).map_or(error, |message| Error::new(span, message)),
            false => error,
        })
    }

    /// A message that is given by name must have just the operation and stream that it takes.
    fn message(&mut self) -> Result<u16> {
        let (start, is_plain) = (self.cursor.position(), self.target.has(Feature::PlainMessages));
        let (id, is_named) = self.name_or_number(names::MESSAGES, if is_plain { 0xff } else { 0xf })?;
        let operations = names::message_operations(id, self.target);
        let known = operations.unwrap_or(Names(&[]));
        let operation = self.cursor.eat(b',').then(|| self.name_or_number(known, 7)).transpose()?.map(|found| found.0);
        let stream = self.cursor.eat(b',').then(|| self.unsigned(3)).transpose()?;
        let fault = match (operation, operations) {
            _ if !is_named => None,
            (None, Some(_)) => Some("this message needs an operation"),
            (Some(_), None) => Some("this message takes no operation"),
            (Some(operation), _) if known.name_of(operation, self.target).is_none() => {
                Some("this message has no such operation")
            }
            (Some(operation), _) if stream.is_some() && !names::takes_stream(id, operation, self.target) => {
                Some("this operation takes no stream")
            }
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::new(self.cursor.span_from(start), fault));
        }
        self.cursor.expect(b')')?;
        Ok((stream.unwrap_or(0) as u16) << 8 | u16::from(operation.unwrap_or(0)) << 4 | u16::from(id))
    }

    fn hardware_register(&mut self) -> Result<u16> {
        let mut bits = HwReg { id: self.name_or_number(names::HARDWARE_REGISTERS, 63)?.0, offset: 0, size: 32 };
        if self.cursor.eat(b',') {
            bits.offset = self.unsigned(31)? as u8;
            self.cursor.expect(b',')?;
            bits.size = self.integer(1..=32)? as u8;
        }
        self.cursor.expect(b')')?;
        Ok(bits.pack())
    }

    /// `{id: 1, offset: 2, size: 3}`
    fn hardware_register_fields(&mut self) -> Result<u16> {
        let mut bits = HwReg { id: 0, offset: 0, size: 32 };
        let mut given = 0;
        loop {
            let field = self.new_field(&["id", "offset", "size"], &mut given)?;
            self.cursor.expect(b':')?;
            match field {
                0 => bits.id = self.name_or_number(names::HARDWARE_REGISTERS, 63)?.0,
                1 => bits.offset = self.unsigned(31)? as u8,
                _ => bits.size = self.integer(1..=32)? as u8,
            }
            if !self.cursor.eat(b',') {
                self.cursor.expect(b'}')?;
                return Ok(bits.pack());
            }
        }
    }

    fn indexed_operands(&mut self) -> Result<u16> {
        let mut mode = 0;
        while !self.cursor.eat(b')') {
            if mode != 0 {
                self.cursor.expect(b',')?;
            }
            mode |= 1 << self.choice("", &names::INDEXED_OPERANDS)?;
        }
        Ok(mode)
    }

    /// Names and numbers with `|` between them, so that parentheses change nothing.
    fn version(&mut self) -> Result<u16> {
        let mut value = 0;
        loop {
            while self.cursor.eat(b'(') {}
            value |= match self.cursor.at_number() {
                true => self.version_number()?,
                false => names::VERSIONS[self.choice("", &names::VERSIONS.map(|entry| entry.0))? as usize].1,
            };
            while self.cursor.eat(b')') {}
            if !self.cursor.eat(b'|') {
                return Ok(value);
            }
        }
    }

    fn version_number(&mut self) -> Result<u16> {
        let before = *self.cursor;
        match self.symbols.primary_operand(self.cursor)? {
            Value::Integer(value @ 0..=0xffff) => Ok(value as u16),
            _ => Err(before.expected("a number of 16 bits")),
        }
    }

    fn attribute(&mut self) -> Result<(u8, u8)> {
        let word = self.cursor.peek_word();
        let parts = word.strip_prefix("attr").and_then(|rest| rest.split_once('.')).and_then(|(number, channel)| {
            let channel = names::CHANNELS.iter().position(|&known| known == channel)?;
            Some((number.parse().ok().filter(|&number| number <= names::LAST_ATTRIBUTE)?, channel as u8))
        });
        let parts = parts.ok_or_else(|| self.cursor.expected("an attribute from `attr0.x` to `attr32.w`"))?;
        self.cursor.advance(word.len());
        Ok(parts)
    }

    fn export_target(&mut self) -> Result<u8> {
        let word = self.cursor.peek_word();
        let code = names::export_targets(self.target).find_map(|(name, first, count)| {
            match (word.strip_prefix(name)?, count) {
                ("", None) => Some(first),
                (number, count) => {
                    number.parse::<u8>().ok().filter(|&number| Some(number) < count).map(|number| first + number)
                }
            }
        });
        let describe = |(name, _, count): (&str, u8, Option<u8>)| match count {
            Some(count) => format!("{name}0 to {name}{}", count - 1),
            None => name.into(),
        };
        let code = code
            .ok_or_else(|| self.cursor.expected(&explain::one_of(names::export_targets(self.target).map(describe))))?;
        self.cursor.advance(word.len());
        Ok(code)
    }
}
