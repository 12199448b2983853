//! Makes HIP and OpenCL C look like what a C++ grammar knows, without moving any byte.

use std::ops::Range;

use crate::gather::Format;
use crate::read::Lexicon;

pub const LEXICON: Lexicon = Lexicon {
    name_characters: b"$",
    line_comments: &["//"],
    has_block_comments: true,
    quotes: b"\"'",
    has_escaped_quotes: true,
};

const HIP_WORDS: [&str; 8] = ["global", "device", "host", "shared", "constant", "managed", "forceinline", "noinline"];
const OPENCL_WORDS: [&str; 9] =
    ["kernel", "global", "local", "constant", "private", "generic", "read_only", "write_only", "read_write"];
/// These have arguments in parentheses.
const ANNOTATIONS: [&str; 3] = ["__attribute__", "__launch_bounds__", "__align__"];
/// A macro before one of these can only stand for a qualifier.
const TYPE_STARTS: [&str; 16] = [
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "unsigned",
    "const",
    "volatile",
    "static",
    "inline",
    "struct",
    "constexpr",
    "auto",
];

/// Gives the text for the grammar, and the names that have been blanked in it though they may be macros.
pub fn translate(text: &str, format: Format) -> (Vec<u8>, Vec<Range<usize>>) {
    let (mut plain, mut hidden) = (text.as_bytes().to_vec(), Vec::new());
    let tokens: Vec<_> = LEXICON.tokens(text).collect();
    let word = |at: usize| tokens.get(at).map_or("", |token| &text[token.clone()]);
    let (mut at, mut is_in_launch) = (0, false);
    while let Some(token) = tokens.get(at) {
        let (own, rest, mut last) = (word(at), &text[token.start..], at);
        let is_qualifier = match own.strip_prefix("__") {
            Some(rest) => {
                rest.strip_suffix("__").map_or(OPENCL_WORDS.contains(&rest), |rest| HIP_WORDS.contains(&rest))
            }
            None => format == Format::OpenCl && OPENCL_WORDS.contains(&own),
        };
        if own == "#" {
            // A directive keeps its words.
            let ends = |&at: &usize| text[tokens[at - 1].end..tokens[at].start].contains('\n') && word(at - 1) != "\\";
            last = (at + 1..tokens.len()).find(ends).unwrap_or(tokens.len()) - 1;
        } else if rest.starts_with("<<<") || is_in_launch && rest.starts_with(">>>") {
            is_in_launch = own == "<";
            plain[token.start..token.start + 3].copy_from_slice(if is_in_launch { b"[  " } else { b"  ]" });
            last = at + 2;
        } else if is_qualifier || ANNOTATIONS.contains(&own) || decorates(own, [1, 2, 3].map(|ahead| word(at + ahead)))
        {
            let mut depth = 0;
            while ANNOTATIONS.contains(&own)
                && last + 1 < tokens.len()
                && (depth > 0 || last == at && word(at + 1) == "(")
            {
                last += 1;
                depth += i32::from(word(last) == "(") - i32::from(word(last) == ")");
            }
            plain[token.start..tokens[last].end]
                .iter_mut()
                .filter(|byte| **byte != b'\n')
                .for_each(|byte| *byte = b' ');
            hidden.extend((at..=last).filter(|&at| is_in_capitals(word(at))).map(|at| tokens[at].clone()));
        }
        at = last + 1;
    }
    (plain, hidden)
}

fn is_in_capitals(word: &str) -> bool {
    word.len() > 2 && LEXICON.is_name(word) && !word.contains(char::is_lowercase)
}

/// Whether `word` is a macro such as `INLINE`, with a whole type and a name after it.
fn decorates(word: &str, [first, second, third]: [&str; 3]) -> bool {
    let is_qualified_type =
        first == "const" && (!LEXICON.is_name(second) || !LEXICON.is_name(third) && !matches!(third, "*" | "&"));
    let has_type_and_name =
        LEXICON.is_name(first) && (LEXICON.is_name(second) || second == "*" && LEXICON.is_name(third));
    is_in_capitals(word) && !is_qualified_type && (TYPE_STARTS.contains(&first) || has_type_and_name)
}
