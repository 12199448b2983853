//! What is asked, and which occurrences answer it by their names.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use memchr::memmem;
use wavelift_isa::RegRange;
use wildmatch::WildMatch;

use crate::model::Occurrence;
use crate::read::assembly;

#[derive(Clone, Debug)]
pub struct Query {
    /// Definitions and declarations alone, or every occurrence.
    pub wants_definitions: bool,
    /// It may have the wildcards `*` and `?`, and is empty if any name will do.
    pub name: String,
    pub owner: Option<String>,
    /// Patterns for the enclosing function and for the file.
    pub function: Option<String>,
    pub path: Option<String>,
    /// Only the symbol that is named there.
    pub at: Option<Position>,
    pub unreferenced: bool,
}

impl FromStr for Query {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Query, Self::Err> {
        let (verb, name) = text
            .split_once(':')
            .filter(|(verb, _)| matches!(*verb, "defs" | "refs"))
            .ok_or("expected defs:NAME or refs:NAME")?;
        let (owner, name) =
            name.rsplit_once("::").map_or((None, name), |(scopes, name)| (scopes.rsplit("::").next(), name));
        // A class is known without its template's arguments.
        let owner = owner.and_then(|owner| owner.split('<').next());
        let (name, owner) = (name.trim_start_matches(['%', '@']).to_owned(), owner.map(str::to_owned));
        Ok(Query {
            wants_definitions: verb == "defs",
            name,
            owner,
            function: None,
            path: None,
            at: None,
            unreferenced: false,
        })
    }
}

impl fmt::Display for Query {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner = self.owner.as_ref().map(|owner| format!("{owner}::")).unwrap_or_default();
        write!(out, "{}:{owner}{}", if self.wants_definitions { "defs" } else { "refs" }, self.name)?;
        if let Some(Position { file, line, column }) = &self.at {
            write!(out, " at {}:{line}:{column}", file.display())?;
        }
        out.write_str(if self.unreferenced { " unreferenced" } else { "" })
    }
}

/// A line and a column, both from 1. The column counts characters.
#[derive(Clone, Debug)]
pub struct Position {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
}

impl FromStr for Position {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Position, Self::Err> {
        let mut parts = text.rsplitn(3, ':');
        let mut number = || parts.next()?.parse().ok().filter(|&number| number > 0);
        let numbers = number().zip(number());
        let ((column, line), file) =
            numbers.zip(parts.next()).ok_or("expected FILE:LINE:COLUMN, with numbers from 1")?;
        Ok(Position { file: file.into(), line, column })
    }
}

pub struct Pattern {
    name: WildMatch,
    registers: Option<RegRange>,
    is_exact: bool,
    /// The longest run without a wildcard.
    literal: memmem::Finder<'static>,
}

impl Pattern {
    pub fn new(name: &str) -> Pattern {
        let name = if name.is_empty() { "*" } else { name };
        let literal =
            memmem::Finder::new(name.split(['*', '?']).max_by_key(|run| run.len()).unwrap_or_default()).into_owned();
        Pattern {
            name: WildMatch::new(name),
            registers: assembly::registers(name),
            is_exact: !name.contains(['*', '?']),
            literal,
        }
    }

    pub fn matches(&self, occurrence: &Occurrence) -> bool {
        self.name.matches(&occurrence.name)
            || self.registers.zip(occurrence.registers).is_some_and(|(own, theirs)| own.overlaps(theirs))
    }

    /// A register can be used where its name does not stand.
    pub fn may_be_register(&self) -> bool {
        self.registers.is_some() || !self.is_exact
    }

    /// Whether a text is worth parsing.
    pub fn may_occur_in(&self, text: &[u8]) -> bool {
        let is_in_word = |at: usize| text.get(at).is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_whole = |at: usize| !is_in_word(at.wrapping_sub(1)) && !is_in_word(at + self.literal.needle().len());
        self.literal.find_iter(text).any(|at| !self.is_exact || is_whole(at))
    }
}
