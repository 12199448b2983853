//! A small reader for each layer.

pub mod assembly;
pub mod llvm;
pub mod source;

use std::ops::Range;

/// What a language's names, comments and strings look like. That is all that some readers need of its grammar.
pub struct Lexicon {
    /// Besides letters, digits and the underscore.
    pub name_characters: &'static [u8],
    pub line_comments: &'static [&'static str],
    pub has_block_comments: bool,
    /// Those of a string, which ends with its line at the latest.
    pub quotes: &'static [u8],
    pub has_escaped_quotes: bool,
}

impl Lexicon {
    /// The names, numbers, strings and single other characters of `text`, without blanks and comments.
    pub fn tokens<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut at = 0;
        std::iter::from_fn(move || {
            loop {
                let (start, rest) = (at, &text[at..]);
                let first = rest.bytes().next()?;
                let comment = match rest.strip_prefix("/*") {
                    Some(inside) if self.has_block_comments => {
                        Some(inside.find("*/").map_or(rest.len(), |end| end + 4))
                    }
                    _ if first.is_ascii_whitespace() => Some(1),
                    _ if self.line_comments.iter().any(|mark| rest.starts_with(mark)) => {
                        rest.find('\n').or(Some(rest.len()))
                    }
                    _ => None,
                };
                at += comment.unwrap_or_else(|| self.token_length(rest.as_bytes()));
                if comment.is_none() {
                    return Some(start..at);
                }
            }
        })
    }

    pub fn is_in_name(&self, byte: u8) -> bool {
        byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii() || self.name_characters.contains(&byte)
    }

    /// Whether a token is a name, rather than a number or anything else.
    pub fn is_name(&self, token: &str) -> bool {
        token.bytes().next().is_some_and(|first| self.is_in_name(first) && !first.is_ascii_digit())
    }

    fn token_length(&self, rest: &[u8]) -> usize {
        if !self.quotes.contains(&rest[0]) {
            return rest.iter().take_while(|&&byte| self.is_in_name(byte)).count().max(1);
        }
        let mut is_escaped = false;
        let ends = |&byte: &u8| {
            let was_escaped = std::mem::replace(&mut is_escaped, false);
            is_escaped = self.has_escaped_quotes && byte == b'\\' && !was_escaped;
            byte == b'\n' || byte == rest[0] && !was_escaped
        };
        rest[1..].iter().position(ends).map_or(rest.len(), |end| end + 1 + usize::from(rest[end + 1] != b'\n'))
    }
}
