//! Registers and constants, with the modifiers that are written around them.

use wavelift_isa::{ExtraAddresses, Feature, Reg, RegFile, RegRange, Target, names};

use super::{Reader, Statement};
use crate::cursor::is_name_byte;
use crate::error::{Error, Result, Span};
use crate::expression::Value;

#[derive(Clone, Copy)]
pub(super) enum Content {
    /// Of no width if it is one like `null`, which has any.
    Registers(RegRange),
    Value(Value),
    Off,
    /// Has a syntax of its own, and has been read into the statement's modifiers.
    Immediate,
}

#[derive(Clone, Copy)]
pub(super) struct WrittenOperand {
    pub content: Content,
    pub span: Span,
    /// Whether `.h` follows, if that or `.l` does.
    pub is_high: Option<bool>,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
    pub lit: Option<Literal>,
}

/// `lit(x)` or `lit64(x)`: a literal of that length, even if something shorter would do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Literal {
    Dword,
    TwoDwords,
}

impl WrittenOperand {
    #[inline]
    pub fn plain(content: Content, span: Span) -> WrittenOperand {
        WrittenOperand { content, span, is_high: None, neg: false, abs: false, sext: false, lit: None }
    }
}

const MAX_TUPLE: u16 = 32;
/// How many registers a field can name.
const FIELD_SIZE: u16 = 256;

/// The length of a register file's name at the start of `text`, its first register, and how many it has.
#[inline]
fn register_file(text: &[u8], target: &Target) -> Option<(usize, Reg, u16)> {
    match text {
        [b'v', ..] => Some((1, Reg::V0, target.file_size(RegFile::Vector))),
        [b's', ..] => Some((1, Reg::sgpr(0), Reg::VCC.0)),
        [b'a', b'c', b'c', ..] => Some((3, Reg::A0, RegFile::Accumulator.capacity())),
        [b'a', ..] => Some((1, Reg::A0, RegFile::Accumulator.capacity())),
        [b't', b't', b'm', b'p', ..] => Some((4, Reg::TTMP0, 16)),
        _ => None,
    }
}

impl Reader<'_, '_> {
    /// Takes a register or a tuple, if one comes next.
    #[inline]
    pub(super) fn register(&mut self) -> Result<Option<WrittenOperand>> {
        let (start, text) = (self.cursor.position(), self.cursor.rest());
        let Some((length, file, count)) = register_file(text, self.target) else { return Ok(self.special_register()) };
        let digits = text[length..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (is_high, end) = match text[length + digits..] {
            [b'.', half @ (b'l' | b'h'), ..] if file == Reg::V0 => (Some(half == b'h'), length + digits + 2),
            _ => (None, length + digits),
        };
        if is_name_byte(self.cursor.peek_at(end)) {
            return Ok(self.special_register());
        }
        let (first, last, is_high) = if digits > 0 {
            let add_digit = |number: u16, digit: &u8| number.saturating_mul(10).saturating_add((digit - b'0').into());
            let index = text[length..][..digits].iter().fold(0, add_digit);
            self.cursor.advance(end);
            (index, index, is_high)
        } else {
            let mut ahead = *self.cursor;
            ahead.advance(length);
            if !ahead.eat(b'[') {
                return Ok(None);
            }
            *self.cursor = ahead;
            let first = self.index(count)?;
            let last = if self.cursor.eat(b':') { self.index(count)? } else { first };
            self.cursor.expect(b']')?;
            let half = [".l", ".h"].iter().position(|half| file == Reg::V0 && self.cursor.eat_word(half));
            (first, last, half.map(|half| half == 1))
        };
        let span = self.cursor.span_from(start);
        if last >= count || first > last || last - first >= MAX_TUPLE || first >= FIELD_SIZE {
            return Err(bad_range(span, first, last, count));
        }
        let range = RegRange::new(file.plus(first), (last - first + 1) as u8);
        Ok(Some(WrittenOperand { is_high, ..WrittenOperand::plain(Content::Registers(range), span) }))
    }

    /// Most are one to three digits, which are worth a shortcut.
    #[inline]
    fn index(&mut self, count: u16) -> Result<u16> {
        let digit = |byte: u8| u16::from(byte - b'0');
        let (length, index) = match *self.cursor.rest() {
            [ones @ b'0'..=b'9', b':' | b']', ..] => (1, digit(ones)),
            [tens @ b'1'..=b'9', ones @ b'0'..=b'9', b':' | b']', ..] => (2, digit(tens) * 10 + digit(ones)),
            _ => return Ok(self.unsigned(count.max(RegFile::Scalar.capacity()) as u32 - 1)? as u16),
        };
        self.cursor.advance(length);
        Ok(index)
    }

    fn special_register(&mut self) -> Option<WrittenOperand> {
        let word = self.cursor.peek().is_ascii_lowercase().then(|| self.cursor.peek_word())?;
        let content = match word {
            "off" => Content::Off,
            _ => Content::Registers(names::register(word)?),
        };
        let is_cache_bit = word == "scc" && self.scc_is_cache_bit;
        let span = Span { start: self.cursor.position(), end: self.cursor.position() + word.len() as u32 };
        (!is_cache_bit).then(|| {
            self.cursor.advance(word.len());
            WrittenOperand::plain(content, span)
        })
    }

    /// Anything but a bare register.
    pub(super) fn operand(&mut self) -> Result<WrittenOperand> {
        let start = self.cursor.position();
        if self.cursor.peek().is_ascii_digit() {
            let value = self.symbols.operand(self.cursor)?;
            return Ok(WrittenOperand::plain(Content::Value(value), self.cursor.span_from(start)));
        }
        if self.cursor.rest().starts_with(b"--") {
            return Err(Error::new(self.cursor.token_span(), "two signs are ambiguous; write `neg(-x)`"));
        }
        let sext = self.opens("sext");
        let minus = !sext && self.negates()?;
        let neg = !sext && !minus && self.opens("neg");
        let abs = !sext && self.opens("abs");
        let lit = self.literal_opens()?;
        let bars = !sext && !abs && self.cursor.eat(b'|');
        let lit_inside = if bars && lit.is_none() { self.literal_opens()? } else { None };
        let mut operand = match self.register()? {
            Some(operand) => operand,
            None if self.cursor.peek() == b'[' => self.consecutive_registers()?,
            None => {
                let read = if bars && lit_inside.is_none() {
                    crate::symbols::Symbols::primary_operand
                } else {
                    crate::symbols::Symbols::operand
                };
                WrittenOperand::plain(Content::Value(read(self.symbols, self.cursor)?), Span::default())
            }
        };
        for (is_open, mark) in
            [(lit_inside.is_some(), b')'), (bars, b'|'), (lit.is_some(), b')'), (abs, b')'), (neg, b')'), (sext, b')')]
        {
            if is_open {
                self.cursor.expect(mark)?;
            }
        }
        operand.span = self.cursor.span_from(start);
        Ok(WrittenOperand { neg: minus || neg, abs: abs || bars, sext, lit: lit.or(lit_inside), ..operand })
    }

    fn literal_opens(&mut self) -> Result<Option<Literal>> {
        let start = self.cursor.position();
        match () {
            () if self.opens("lit") => Ok(Some(Literal::Dword)),
            () if !self.opens("lit64") => Ok(None),
            () if self.target.has(Feature::Literal64) => Ok(Some(Literal::TwoDwords)),
            () => {
                let message = format!("{} has no literals of 64 bits", self.target.processor().name);
                Err(Error::new(self.cursor.span_from(start), message))
            }
        }
    }

    /// Takes a minus if it is a modifier: before a register or an absolute value. Before a number it is part of that.
    fn negates(&mut self) -> Result<bool> {
        let before = *self.cursor;
        if !self.cursor.eat(b'-') {
            return Ok(false);
        }
        let after = *self.cursor;
        let negates = self.cursor.peek() == b'|' || self.opens("abs") || self.register()?.is_some();
        *self.cursor = if negates { after } else { before };
        Ok(negates)
    }

    /// Registers in brackets, separated by commas.
    fn register_list(&mut self, mut visit: impl FnMut(RegRange) -> Result<(), &'static str>) -> Result<Span> {
        let start = self.cursor.position();
        self.cursor.expect(b'[')?;
        loop {
            match self.register()? {
                Some(WrittenOperand { content: Content::Registers(range), span, is_high: None, .. }) => {
                    visit(range).map_err(|message| Error::new(span, message))?;
                }
                Some(other) => return Err(Error::new(other.span, "expected whole registers")),
                None => return Err(self.cursor.expected("a register")),
            }
            if !self.cursor.eat(b',') {
                self.cursor.expect(b']')?;
                return Ok(self.cursor.span_from(start));
            }
        }
    }

    /// `[s0, s1]` is another way to write `s[0:1]`.
    fn consecutive_registers(&mut self) -> Result<WrittenOperand> {
        let (mut whole, target) = (RegRange::new(Reg::V0, 0), self.target);
        let span = self.register_list(|next| {
            let follows = whole.dwords == 0 || next.first.0 == whole.end() && u16::from(whole.dwords) < MAX_TUPLE;
            whole = RegRange::new(if whole.dwords == 0 { next.first } else { whole.first }, whole.dwords + 1);
            let is_sound = follows && next.dwords == 1 && whole.stays_in_its_file(target);
            if is_sound { Ok(()) } else { Err("a list takes single registers of one kind, one after the other") }
        })?;
        Ok(WrittenOperand::plain(Content::Registers(whole), span))
    }

    /// The address of an image instruction, in parts.
    pub(super) fn addresses(&mut self, statement: &mut Statement) -> Result<()> {
        if !self.target.has(Feature::ImageDim) {
            statement.operands.push(self.consecutive_registers()?);
            return Ok(());
        }
        let mut first = None;
        let span = self.register_list(|address| {
            match first {
                _ if !address.first.is_vgpr() || address.dwords > 15 => return Err("expected at most 15 VGPRs"),
                None => first = Some(address),
                _ if statement.extra_addresses.len() < ExtraAddresses::CAPACITY => {
                    statement.extra_addresses.push(address)
                }
                _ => return Err("no image instruction takes this many addresses"),
            }
            Ok(())
        })?;
        statement.operands.extend(first.map(|first| WrittenOperand::plain(Content::Registers(first), span)));
        Ok(())
    }
}

#[cold]
fn bad_range(span: Span, first: u16, last: u16, count: u16) -> Error {
    match () {
        _ if last >= count => {
            Error::new(span, format!("there is no such register; the last has the number {}", count - 1))
        }
        _ if first > last => Error::new(span, "the first register of a tuple must not come after the last"),
        _ if first >= FIELD_SIZE => {
            let (low, high) = (first % FIELD_SIZE, first / FIELD_SIZE);
            Error::new(
                span,
                format!("write v{low} for v{first}, and give the operand the high bits {high} with `s_set_vgpr_msb`"),
            )
        }
        _ => Error::new(span, format!("a tuple has at most {MAX_TUPLE} registers")),
    }
}
