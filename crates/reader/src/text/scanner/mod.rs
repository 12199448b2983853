//! The bytes of the text, taken a token at a time. There is no token type: the grammar always knows what it wants.

mod groups;

use crate::{Result, fail};
use std::borrow::Cow;
use wavelift_ir::Origin;

/// Always stands at the start of a token, or at the end.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a [u8],
    /// Narrow, so that adding to it cannot overflow and each look ahead takes one test of the bounds.
    at: u32,
}

/// What follows `%` or `@`, or comes before a label's colon.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Name::Number(number) => number.fmt(out),
            Name::Text(text) => String::from_utf8_lossy(text).escape_debug().fmt(out),
        }
    }
}

const IN_WORD: u8 = 1;
const STARTS_SPACE: u8 = 2;

static CLASSES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 128u8 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' => IN_WORD,
            b';' | b'/' | b' ' | b'\t' | b'\n' | b'\r' | 0xc => STARTS_SPACE,
            _ => 0,
        };
        byte += 1;
    }
    table
};

#[inline]
fn in_word(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == IN_WORD
}

/// Whether white space or a comment may start with this byte.
#[inline]
fn starts_space(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == STARTS_SPACE
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut scanner = Self { text, at: 0 };
        scanner.advance(if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        scanner
    }

    /// A scanner for a token whose place an earlier one has found.
    pub fn moved_to(self, origin: Origin) -> Self {
        Self { at: origin.0, ..self }
    }

    #[inline]
    pub fn origin(&self) -> Origin {
        Origin(self.at)
    }

    /// The text from `origin` up to here.
    pub fn since(&self, origin: Origin) -> &'a [u8] {
        &self.text[origin.0 as usize..self.at as usize]
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn at_end(&self) -> bool {
        self.rest().is_empty()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at as usize..]
    }

    /// The `N` bytes from `ahead` on, unless the text ends before.
    #[inline(always)]
    pub fn window<const N: usize>(&self, ahead: usize) -> Option<&'a [u8; N]> {
        let start = self.at as usize + ahead as u32 as usize;
        self.text.get(start..start + N)?.try_into().ok()
    }

    /// Zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.peek_at(0)
    }

    #[inline]
    pub fn peek_at(&self, ahead: usize) -> u8 {
        self.text.get(self.at as usize + ahead).copied().unwrap_or(0)
    }

    /// Steps over a token of this length, and the space after it.
    #[inline(always)]
    pub fn advance(&mut self, length: usize) {
        // Within a line, tokens stand one space apart or touch.
        self.at += length as u32;
        match self.window(0) {
            Some(&[b' ', next]) if !starts_space(next) => self.at += 1,
            Some(&[next, _]) if !starts_space(next) => {}
            _ => self.skip_space(),
        }
    }

    #[inline(never)]
    fn skip_space(&mut self) {
        match self.window(0) {
            Some(&[b'\n', b' ', b' ', next]) if !starts_space(next) => self.at += 3,
            Some(&[b'\n', next, ..]) if !starts_space(next) => self.at += 1,
            _ => self.skip_any_space(),
        }
    }

    #[inline(never)]
    fn skip_any_space(&mut self) {
        loop {
            // LLVM sets the comment after a label far to the right.
            while self.window(0) == Some(&[b' '; 8]) {
                self.at += 8;
            }
            self.at += self.rest().iter().take_while(|byte| byte.is_ascii_whitespace()).count() as u32;
            if !matches!(self.peek(), b';' | b'/') || !self.skip_comment() {
                return;
            }
        }
    }

    fn skip_comment(&mut self) -> bool {
        let length = match self.rest() {
            rest @ [b';', ..] => Some(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())),
            [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|end| end + 4),
            _ => None,
        };
        self.at += length.unwrap_or(0) as u32;
        length.is_some()
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    /// Takes `before` and a number, if they are spelled just so: a short cut through what LLVM prints most.
    #[inline(always)]
    pub fn number_behind<const N: usize>(&mut self, before: &[u8; N]) -> Option<u64> {
        let (number, count) = self.window(0).filter(|&found| found == before).and_then(|_| self.digits(N))?;
        self.advance(N + count);
        Some(number)
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { self.expected(format_args!("`{}`", char::from(byte))) }
    }

    #[cold]
    pub fn expected<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        let rest = self.rest();
        let length = rest.iter().skip(1).take(40).take_while(|&&byte| in_word(byte)).count() + 1;
        let found = match rest.first() {
            None => "the end of the file".into(),
            Some(&first) if in_word(first) || b"%@!#".contains(&first) => {
                format!("`{}`", rest[..length].escape_ascii())
            }
            Some(b'"') => "a string".into(),
            Some(first) => format!("`{}`", first.escape_ascii()),
        };
        fail(self.origin(), format!("expected {what}, found {found}"))
    }

    #[inline]
    fn word_at(&self, ahead: usize) -> &'a [u8] {
        let rest = self.text.get(self.at as usize + ahead..).unwrap_or_default();
        &rest[..rest.iter().position(|&byte| !in_word(byte)).unwrap_or(rest.len())]
    }

    /// The keyword or number that stands here, which may be empty.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        self.word_at(0)
    }

    #[inline(always)]
    pub fn eat_word<const N: usize>(&mut self, word: &[u8; N]) -> bool {
        let found = self.window(0) == Some(word) && !in_word(self.peek_at(N));
        if found {
            self.advance(N);
        }
        found
    }

    /// Takes a single digit between `before` and `after`, which is how LLVM prints an address space.
    #[inline(always)]
    pub fn digit_between<const N: usize>(&mut self, before: &[u8; N], after: u8) -> Option<u64> {
        let &[digit @ b'0'..=b'9', end] = self.window(N)? else { return None };
        (self.window(0) == Some(before) && end == after).then(|| {
            self.advance(N + 2);
            u64::from(digit - b'0')
        })
    }

    #[inline]
    pub fn expect_word<const N: usize>(&mut self, word: &[u8; N]) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(format_args!("`{}`", word.escape_ascii())) }
    }

    /// Takes the next word if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = meaning(word)?;
        self.advance(word.len());
        Some(found)
    }

    #[inline]
    pub fn expect_keyword<T>(&mut self, what: &str, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Result<T> {
        self.keyword(meaning).map_or_else(|| self.expected(what), Ok)
    }

    /// The value and the count of the digits from `ahead` on, if there are 1 to 19 and no letter follows.
    #[inline(always)]
    pub fn digits(&self, ahead: usize) -> Option<(u64, usize)> {
        match self.short_number(ahead) {
            Some((number, count, next)) if !in_word(next) => Some((number.into(), count)),
            None if !self.peek_at(ahead).is_ascii_digit() => None,
            _ => self.many_digits(ahead),
        }
    }

    /// The value and the count of up to four digits from `ahead` on, and the byte after them.
    #[inline(always)]
    pub fn short_number(&self, ahead: usize) -> Option<(u32, usize, u8)> {
        const ONES: u32 = u32::MAX / 0xff;
        let window @ &[a, b, c, d, _] = self.window(ahead)?;
        // All at once: a digit becomes its value, and any other byte something above nine.
        let values = u32::from_le_bytes([a, b, c, d]) ^ (ONES * u32::from(b'0'));
        let count = ((((values & (ONES * 0x7f)) + ONES * 0x76) | values) & (ONES * 0x80)).trailing_zeros() as usize / 8;
        let pairs = values.checked_shl(32 - 8 * count as u32)?.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff;
        Some((pairs.wrapping_mul(100 << 16 | 1) >> 16, count, window[count]))
    }

    /// Steps over a word of this length if it ends there, where `next` stands.
    #[inline(always)]
    pub fn end_word(&mut self, length: usize, next: u8) -> bool {
        match CLASSES[usize::from(next)] {
            IN_WORD => return false,
            STARTS_SPACE => self.advance(length),
            _ => self.at += length as u32,
        }
        true
    }

    #[inline(never)]
    fn many_digits(&self, ahead: usize) -> Option<(u64, usize)> {
        let (mut value, mut count) = (0u64, 0);
        while let digit @ ..10 = self.peek_at(ahead + count).wrapping_sub(b'0') {
            (value, count) = (value.wrapping_mul(10).wrapping_add(digit.into()), count + 1);
        }
        ((1..20).contains(&count) && !in_word(self.peek_at(ahead + count))).then_some((value, count))
    }

    /// A number after `prefix` bytes, such as the `#` of `#3`.
    #[inline]
    pub fn number_after(&mut self, prefix: usize) -> Result<u64> {
        let Some((value, count)) = self.digits(prefix) else { return self.expected("a number") };
        self.advance(prefix + count);
        Ok(value)
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        self.number_after(0)
    }

    pub fn number_in_parentheses(&mut self) -> Result<u64> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')').map(|()| number)
    }

    /// A name after `prefix` bytes, such as the `%` of `%x`.
    #[inline(always)]
    pub fn name(&mut self, prefix: usize) -> Result<Name<'a>> {
        match self.digits(prefix) {
            Some((number @ ..=0xffff_ffff, count)) => {
                self.advance(prefix + count);
                Ok(Name::Number(number as u32))
            }
            _ => self.spelled_name(prefix).map(Name::Text),
        }
    }

    fn spelled_name(&mut self, prefix: usize) -> Result<Cow<'a, [u8]>> {
        if self.peek_at(prefix) == b'"' {
            self.at += prefix as u32;
            return self.string();
        }
        // Inlining makes long names, so they are passed eight bytes at a time.
        let is_all_word =
            |bytes: &[u8; 8]| bytes.iter().fold(IN_WORD, |all, &byte| all & CLASSES[usize::from(byte)]) != 0;
        let rest = self.rest().get(prefix..).unwrap_or_default();
        let passed = 8 * rest.as_chunks().0.iter().take_while(|bytes| is_all_word(bytes)).count();
        let word = &rest[..passed + self.word_at(prefix + passed).len()];
        if word.is_empty() {
            return self.expected("a name");
        }
        self.advance(prefix + word.len());
        Ok(word.into())
    }

    /// The word after a `!`.
    #[inline]
    pub fn metadata_kind(&mut self) -> &'a [u8] {
        let kind = self.word_at(1);
        self.advance(1 + kind.len());
        kind
    }

    /// Takes a label and its colon, if one stands here.
    pub fn label(&mut self) -> Result<Option<Name<'a>>> {
        if self.peek() != b'"' && self.peek_at(self.peek_word().len()) != b':' {
            return Ok(None);
        }
        let name = self.name(0)?;
        self.expect(b':').map(|()| Some(name))
    }

    /// The bytes between quotes, with `\\` and `\7F` resolved.
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return self.expected("a string");
        }
        let rest = &self.rest()[1..];
        if let Some(end) = memchr::memchr2(b'"', b'\\', rest).filter(|&end| rest[end] == b'"') {
            self.advance(end + 2);
            return Ok(rest[..end].into());
        }
        let Some(end) = memchr::memchr(b'"', rest) else { return fail(self.origin(), "this string does not end") };
        self.advance(end + 2);
        let mut raw = &rest[..end];
        let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
        let mut bytes = Vec::with_capacity(raw.len());
        loop {
            let (byte, length) = match *raw {
                [] => return Ok(bytes.into()),
                [b'\\', b'\\', ..] => (b'\\', 2),
                [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                    (digit(high) << 4 | digit(low), 3)
                }
                [byte, ..] => (byte, 1),
            };
            bytes.push(byte);
            raw = &raw[length..];
        }
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(crate::lossy(&self.string()?))
    }

    /// A floating-point literal, whose sign and exponent may hold a `+`.
    pub fn peek_float(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !in_word(byte) && byte != b'+').unwrap_or(rest.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_any_length_have_their_value() {
        for number in (0..19).flat_map(|length| {
            [9_876_543_210_987_654_321, 9_999_999_999_999_999_999].map(|all: u64| all / 10u64.pow(length))
        }) {
            for (rest, is_number) in [("", true), (":        ", true), ("é       ", true), ("x        ", false)] {
                let expected = is_number.then_some((number, number.to_string().len()));
                assert_eq!(Scanner::new(format!("{number}{rest}").as_bytes()).digits(0), expected);
            }
        }
    }
}
