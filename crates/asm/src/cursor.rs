//! The lexer: a position in a text, from which tokens are taken on demand.
//!
//! A cursor always rests on the start of a token, since taking a token also skips the blanks and block comments
//! after it. Only [`Cursor::next_line`] passes the end of a statement. Copy a cursor to look ahead or to go back.

use std::borrow::Cow;

use crate::error::{Error, Result, Span};

/// A number as it is spelled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(u64),
    Float(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    position: u32,
    /// Where the token taken last ends.
    token_end: u32,
}

const NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        table[index] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..);
        index += 1;
    }
    table
};

/// Whether `byte` may stand inside a name.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[usize::from(byte)]
}

impl<'a> Cursor<'a> {
    /// A cursor on the first token of `text`, which must be shorter than 4 GiB.
    pub fn new(text: &'a str) -> Cursor<'a> {
        Cursor::at(text, 0)
    }

    /// A cursor on the first token at or after `position`.
    pub fn at(text: &'a str, position: u32) -> Cursor<'a> {
        let mut cursor = Cursor { text, position, token_end: position };
        cursor.skip_blanks();
        cursor
    }

    #[inline]
    pub fn position(&self) -> u32 {
        self.position
    }

    /// From `start` to the end of the token taken last.
    #[inline]
    pub fn span_from(&self, start: u32) -> Span {
        Span { start, end: self.token_end.max(start) }
    }

    pub fn slice(&self, span: Span) -> &'a str {
        &self.text[span.start as usize..span.end as usize]
    }

    /// Everything from the cursor to the end of the whole text.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position as usize..]
    }

    /// The next byte. The end of the text reads as a newline.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.as_bytes().get(self.position as usize + distance).copied().unwrap_or(b'\n')
    }

    /// Whether the statement is over: a newline, a line comment or the end of the text comes next.
    #[inline]
    pub fn at_end(&self) -> bool {
        match self.peek() {
            b'\n' | b';' => true,
            b'/' => self.peek_at(1) == b'/',
            _ => false,
        }
    }

    /// Takes `length` bytes as one token.
    #[inline]
    pub fn advance(&mut self, length: usize) {
        self.position += length as u32;
        self.token_end = self.position;
        self.skip_blanks();
    }

    #[inline]
    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' | b'\x0c' => self.position += 1,
                b'/' if self.peek_at(1) == b'*' && self.skip_block_comment() => {}
                _ => return,
            }
        }
    }

    /// A comment that never closes is left in place, where it is a syntax error.
    #[cold]
    fn skip_block_comment(&mut self) -> bool {
        let length = memchr::memmem::find(&self.rest()[2..], b"*/");
        length.inspect(|length| self.position += *length as u32 + 4).is_some()
    }

    /// Drops the rest of this line, and rests on the first token of the next.
    #[inline]
    pub fn next_line(&mut self) {
        let rest = self.rest();
        let length = match rest.first() {
            Some(b'\n') => 1,
            _ => memchr::memchr(b'\n', rest).map_or(rest.len(), |index| index + 1),
        };
        self.advance(length);
    }

    /// Takes whatever is left of the statement, and gives it as it is written.
    pub fn skip_statement(&mut self) -> &'a str {
        let start = self.position;
        while !self.at_end() {
            if self.peek() != b'"' || self.quoted().is_err() {
                self.advance(self.peek_word().len().max(1));
            }
        }
        self.slice(self.span_from(start))
    }

    /// Takes a punctuation mark if it comes next.
    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        let found = self.peek() == mark;
        if found {
            self.advance(1);
        }
        found
    }

    /// Takes punctuation of several bytes, such as `::`, if it comes next.
    #[inline]
    pub fn eat_marks(&mut self, marks: &str) -> bool {
        let found = self.rest().starts_with(marks.as_bytes());
        if found {
            self.advance(marks.len());
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(mark)))) }
    }

    #[inline]
    pub fn expect_end(&self) -> Result<()> {
        if self.at_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// The letters, digits, `_`, `.` and `$` that come next, such as `2D_ARRAY`. May be empty.
    #[inline]
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len());
        &self.text[self.position as usize..][..length]
    }

    /// The word that comes next, unless it is empty or starts like a number.
    #[inline]
    pub fn peek_name(&self) -> Option<&'a str> {
        (is_name_byte(self.peek()) && !self.at_number()).then(|| self.peek_word())
    }

    #[inline]
    pub fn name(&mut self) -> Option<&'a str> {
        self.peek_name().inspect(|name| self.advance(name.len()))
    }

    /// Takes `word` if it comes next, and is not just the start of a longer one.
    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        !is_name_byte(self.peek_at(word.len())) && self.eat_marks(word)
    }

    /// Takes a name, bare or in quotes.
    pub fn symbol_name(&mut self) -> Result<&'a str> {
        if self.peek() == b'"' { self.quoted() } else { self.name().ok_or_else(|| self.expected("a name")) }
    }

    /// Takes a string in double quotes, and gives what stands between them, with escapes as they are written.
    pub fn quoted(&mut self) -> Result<&'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string in quotes"));
        }
        let mut length = 1;
        loop {
            match self.peek_at(length) {
                b'"' => break,
                b'\n' => return Err(Error::new(self.token_span(), "this string has no closing quote")),
                0 => return Err(Error::new(self.token_span(), "this string holds a zero byte; write it as `\\0`")),
                b'\\' if !matches!(self.peek_at(length + 1), b'\n' | 0) => length += 2,
                _ => length += 1,
            }
        }
        let content = &self.text[self.position as usize..][1..length];
        self.advance(length + 1);
        Ok(content)
    }

    /// Takes a string in double quotes, and appends the bytes that it stands for.
    pub fn string(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        let start = self.position;
        let content = self.quoted()?;
        unescape(content, bytes).map_err(|cause| Error::new(self.span_from(start), cause))
    }

    /// As [`Cursor::string`], for names and messages.
    pub fn text_string(&mut self) -> Result<String> {
        let mut bytes = Vec::new();
        self.string(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Takes a character such as `'a'` or `'\n'`.
    pub fn character(&mut self) -> Result<u8> {
        let length = if self.peek_at(1) == b'\\' { 4 } else { 3 };
        let mut bytes = Vec::new();
        match self.text[self.position as usize..].get(..length).and_then(|text| text[1..].strip_suffix('\'')) {
            Some(content) if content != "\n" && unescape(content, &mut bytes).is_ok() && bytes.len() == 1 => {
                self.advance(length);
                Ok(bytes[0])
            }
            _ => Err(Error::new(self.token_span(), "expected one ASCII character in single quotes")),
        }
    }

    #[inline]
    pub fn at_number(&self) -> bool {
        match self.peek() {
            b'0'..=b'9' => true,
            // `.5` is a number, but `.2byte` is a name.
            b'.' => self.peek_at(1).is_ascii_digit() && self.float_length().is_some(),
            _ => false,
        }
    }

    /// Whether a floating-point number without a sign comes next.
    #[inline]
    pub fn at_float(&self) -> bool {
        self.at_number() && self.float_length().is_some()
    }

    fn float_length(&self) -> Option<usize> {
        let hexadecimal = self.peek() == b'0' && matches!(self.peek_at(1), b'x' | b'X');
        let (start, radix, exponent_mark) = if hexadecimal { (2, 16, b'p') } else { (0, 10, b'e') };
        let after_digits = |mut index, radix| {
            while char::from(self.peek_at(index)).is_digit(radix) {
                index += 1;
            }
            index
        };
        let whole = after_digits(start, radix);
        let mut length = if self.peek_at(whole) == b'.' { after_digits(whole + 1, radix) } else { whole };
        if self.peek_at(length).to_ascii_lowercase() == exponent_mark {
            let sign = usize::from(matches!(self.peek_at(length + 1), b'+' | b'-'));
            length = after_digits(length + 1 + sign, 10);
        }
        (length > whole && !is_name_byte(self.peek_at(length))).then_some(length)
    }

    /// Takes a number without a sign.
    pub fn number(&mut self) -> Result<Number> {
        if !self.at_number() {
            return Err(self.expected("a number"));
        }
        let (text, number) = match self.float_length() {
            Some(length) => {
                let text = &self.text[self.position as usize..][..length];
                (text, parse_float(text).map(Number::Float))
            }
            None => {
                let text = self.peek_word();
                (text, parse_integer(text).map(Number::Integer))
            }
        };
        let start = self.position;
        self.advance(text.len());
        number.ok_or_else(|| Error::new(self.span_from(start), format!("`{text}` is not a number of at most 64 bits")))
    }

    /// The span of the next token, for an error about it. It is empty at the end of a statement.
    pub fn token_span(&self) -> Span {
        let length = if self.at_end() { 0 } else { self.peek_word().len().max(1) };
        Span { start: self.position, end: self.position + length as u32 }
    }

    /// An error that underlines the next token and says what should stand there.
    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        let span = self.token_span();
        let message = match self.slice(span) {
            "" => format!("expected {what}, but the statement ends here"),
            "/" if self.peek_at(1) == b'*' => "this comment is never closed".to_owned(),
            found => format!("expected {what}, but found `{}`", found.escape_debug()),
        };
        Error::new(span, message)
    }
}

/// A name that was written in quotes, without its escapes. One that no file could hold stays as it is written.
pub(crate) fn unescape_name(name: &str) -> Cow<'_, str> {
    let mut bytes = Vec::new();
    let is_escaped = name.contains('\\') && unescape(name, &mut bytes).is_ok() && !bytes.contains(&0);
    String::from_utf8(bytes).ok().filter(|_| is_escaped).map_or(name.into(), Cow::Owned)
}

fn unescape(content: &str, bytes: &mut Vec<u8>) -> Result<(), &'static str> {
    if content.contains(char::REPLACEMENT_CHARACTER) {
        return Err("this string is not UTF-8; write such bytes as escapes like `\\xe9`");
    }
    let mut rest = content.as_bytes();
    while let [first, after @ ..] = rest {
        let digits = |text: &[u8], radix: u8, limit| {
            let digits = text.iter().take(limit).map_while(|&byte| char::from(byte).to_digit(radix.into()));
            digits.fold((0u8, 0), |(value, count), digit| {
                (value.wrapping_mul(radix).wrapping_add(digit as u8), count + 1)
            })
        };
        let (byte, length) = match (first, after) {
            (b'\\', [b'0'..=b'7', ..]) => digits(after, 8, 3),
            (b'\\', [b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
                let (value, count) = digits(&after[1..], 16, usize::MAX);
                (value, count + 1)
            }
            (b'\\', [b'b', ..]) => (8, 1),
            (b'\\', [b'f', ..]) => (12, 1),
            (b'\\', [b'n', ..]) => (b'\n', 1),
            (b'\\', [b'r', ..]) => (b'\r', 1),
            (b'\\', [b't', ..]) => (b'\t', 1),
            (b'\\', [itself @ (b'"' | b'\'' | b'\\'), ..]) => (*itself, 1),
            (b'\\', _) => return Err("this string has an unknown escape"),
            _ => (*first, 0),
        };
        bytes.push(byte);
        rest = &after[length..];
    }
    Ok(())
}

fn parse_integer(text: &str) -> Option<u64> {
    let text = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', _, ..] => (&text[1..], 8),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn parse_float(text: &str) -> Option<f64> {
    let Some(text) = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) else {
        return text.parse().ok();
    };
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
    // Two steps, so that neither factor overflows on the way to a subnormal.
    Some(significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_every_base() {
        let read = |text| Cursor::new(text).number().ok();
        for (text, value) in [("0", 0), ("42,", 42), ("0x1F", 31), ("0b101", 5), ("017", 15), ("7ull", 7)] {
            assert_eq!(read(text), Some(Number::Integer(value)), "{text}");
        }
        for (text, value) in [("1.5", 1.5), ("1.", 1.0), (".5", 0.5), ("25e-2", 0.25), ("0x1.8p1", 3.0)] {
            assert_eq!(read(text), Some(Number::Float(value)), "{text}");
        }
        for text in ["09", "0x", "18446744073709551616", ".2byte", "1.5x"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn comments_are_blanks_or_end_the_statement() {
        let mut cursor = Cursor::new(" a /* x\n y */ b // c\r\nd ; e");
        assert_eq!((cursor.name(), cursor.name(), cursor.at_end()), (Some("a"), Some("b"), true));
        cursor.next_line();
        assert_eq!((cursor.name(), cursor.at_end()), (Some("d"), true));
    }
}
