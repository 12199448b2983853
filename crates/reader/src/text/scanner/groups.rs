//! Leaps over what stands in brackets, without reading it.

use super::Scanner;
use crate::{Result, fail};

impl Scanner<'_> {
    /// Steps over the bracket that stands here, all that it holds, and its partner.
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, open) = (self.origin(), self.peek());
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'{' => b'}',
            b'<' => b'>',
            _ => return self.expected("a bracket"),
        };
        if let Some(length) = self.window(1).and_then(|window| length_of_plain_group(window, open, close)) {
            self.advance(1 + length);
            return Ok(());
        }
        let mut depth = 1;
        self.at += 1;
        while let Some(stop) = memchr::memchr3(open, close, b'"', self.rest()) {
            // Comments are many and these bytes are few, so each of the bytes looks back for a comment on its line.
            let passed = &self.rest()[..stop];
            if let Some(comment) = memchr::memrchr3(b';', b'\n', b'\r', passed).filter(|&at| passed[at] == b';') {
                self.advance(comment);
                continue;
            }
            self.at += stop as u32;
            if self.peek() == b'"' {
                let Some(length) = memchr::memchr(b'"', &self.rest()[1..]) else {
                    return fail(self.origin(), "this string does not end");
                };
                self.at += length as u32 + 2;
                continue;
            }
            depth += if self.peek() == open { 1 } else { -1 };
            self.advance(1);
            if depth == 0 {
                return Ok(());
            }
        }
        fail(start, format!("this `{}` is never closed", char::from(open)))
    }

    /// Steps over a word's arguments, if it has any.
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.peek() == b'(' { self.skip_group() } else { Ok(()) }
    }
}

/// Up to and including `close`, if no string, comment or other group comes before: a short cut for most metadata.
#[inline]
fn length_of_plain_group(window: &[u8; 128], open: u8, close: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    for (index, chunk) in window.as_chunks().0.iter().enumerate() {
        // The lowest bit of these is in the first byte that is equal.
        let equal = |byte: u8| {
            let word = u64::from_le_bytes(*chunk) ^ (ONES * u64::from(byte));
            word.wrapping_sub(ONES) & !word
        };
        let stops = (equal(close) | equal(open) | equal(b'"') | equal(b';')) & (ONES * 0x80);
        if stops != 0 {
            let at = 8 * index + stops.trailing_zeros() as usize / 8;
            return (window[at] == close).then_some(at + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_comments_and_strings_do_not_count() {
        let mut scanner = Scanner::new(b"{ a ; } \" ; {\n { \"}; \" } ; b\r} rest");
        scanner.skip_group().unwrap();
        assert_eq!(scanner.rest(), b"rest");
    }

    #[test]
    fn the_short_cut_ends_where_the_long_way_does() {
        for inside in ["", "line: 3, scope: !7", "a (b) c", "name: \")\"", "a ; )\n b", &"x".repeat(200)] {
            for padding in [0, 200] {
                let text = format!("({inside}) rest{:padding$}", "");
                let mut scanner = Scanner::new(text.as_bytes());
                scanner.skip_group().unwrap();
                assert_eq!(scanner.rest().trim_ascii_end(), b"rest", "{inside}");
            }
        }
    }
}
