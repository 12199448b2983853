//! Errors and warnings, with the place that they are about.

use std::fmt::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// The work failed.
    Error,
    /// The work goes on, but something is suspect.
    Warning,
    /// More about the diagnostic before it.
    Note,
}

/// What is wrong, and where.
///
/// It displays as one line, such as `add.s:3:5: error: unknown instruction`. [`Diagnostic::report`] gives all of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    severity: Severity,
    message: String,
    file: Option<String>,
    place: Place,
    related: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    Nowhere,
    Offset(u64),
    /// The number and text of a line, and the bytes in it to underline.
    Line(u32, String, Range<usize>),
    /// A line and a column of a text that is not at hand.
    Position(u32, u32),
}

impl Diagnostic {
    /// A diagnostic that has no place yet.
    pub fn new(severity: Severity, message: impl ToString) -> Diagnostic {
        let message = message.to_string();
        Diagnostic(Box::new(Details { severity, message, file: None, place: Place::Nowhere, related: Vec::new() }))
    }

    /// An error that has no place yet.
    pub fn error(message: impl ToString) -> Diagnostic {
        Diagnostic::new(Severity::Error, message)
    }

    /// Names the file that it is about, unless it names one already.
    pub fn in_file(mut self, name: &str) -> Diagnostic {
        self.0.file.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Places it in a binary file.
    pub(crate) fn at_offset(mut self, offset: u64) -> Diagnostic {
        self.0.place = Place::Offset(offset);
        self
    }

    /// Places it in a text that is not at hand.
    pub(crate) fn at_position(mut self, line: u32, column: u32) -> Diagnostic {
        self.0.place = Place::Position(line, column);
        self
    }

    /// Places it at some bytes of a text. They are underlined up to the end of their first line.
    pub(crate) fn at_bytes(self, text: &[u8], bytes: Range<usize>) -> Diagnostic {
        let before = &text[..bytes.start.min(text.len())];
        let number = before.iter().filter(|&&byte| byte == b'\n').count() as u32 + 1;
        let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let line = text[start..].split(|&byte| byte == b'\n').next().unwrap_or_default();
        self.at_line(number, line, before.len() - start..bytes.end.saturating_sub(start))
    }

    /// Places it at some bytes of the line with this number.
    pub(crate) fn at_line(mut self, number: u32, line: &[u8], bytes: Range<usize>) -> Diagnostic {
        let shown = |bytes| String::from_utf8_lossy(bytes).replace(['\u{feff}', '\r'], "");
        let text = shown(line);
        let position = |index: usize| text.floor_char_boundary(shown(&line[..index.min(line.len())]).len());
        let underlined = position(bytes.start)..position(bytes.end.max(bytes.start));
        self.0.place = Place::Line(number, text, underlined);
        self
    }

    /// Adds a note, or a later error of the same piece of work.
    pub(crate) fn with_related(mut self, related: Diagnostic) -> Diagnostic {
        self.0.related.push(related);
        self
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The name of the input that it is about.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line in a text, counted from 1.
    pub fn line(&self) -> Option<u32> {
        if let Place::Line(number, ..) | Place::Position(number, _) = self.0.place { Some(number) } else { None }
    }

    /// The character within that line, counted from 1.
    pub fn column(&self) -> Option<u32> {
        match &self.0.place {
            Place::Line(_, text, bytes) => Some(text[..bytes.start].chars().count() as u32 + 1),
            Place::Position(_, column) => Some(*column),
            Place::Nowhere | Place::Offset(_) => None,
        }
    }

    /// The offset in a binary file.
    pub fn offset(&self) -> Option<u64> {
        if let Place::Offset(offset) = self.0.place { Some(offset) } else { None }
    }

    /// Its notes, and then any later errors of the same piece of work.
    pub fn related(&self) -> &[Diagnostic] {
        &self.0.related
    }

    /// The whole story in lines for a person: each message, and under it the source line with the place underlined.
    pub fn report(&self) -> String {
        let mut report = format!("{self}\n");
        if let Place::Line(number, text, bytes) = &self.0.place {
            let underline = AnnotationKind::Primary.span(bytes.clone());
            let snippet = Snippet::source(text).line_start(*number as usize).annotation(underline);
            report += &Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
            report.push('\n');
        }
        report.extend(self.related().iter().map(Diagnostic::report));
        report
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file().unwrap_or("<input>");
        let place = match self.0.place {
            Place::Line(line, ..) | Place::Position(line, _) => {
                format!("{file}:{line}:{}: ", self.column().unwrap_or(1))
            }
            Place::Offset(offset) => format!("{file}: offset {offset:#x}: "),
            Place::Nowhere => self.file().map(|file| format!("{file}: ")).unwrap_or_default(),
        };
        let severity = match self.severity() {
            Severity::Error => "error: ",
            Severity::Warning => "warning: ",
            Severity::Note => "note: ",
        };
        // Messages quote the input, which must not be able to steer a terminal.
        [&place, severity, self.message()].into_iter().flat_map(str::chars).try_for_each(|character| match character {
            _ if character.is_control() && character != '\n' => write!(f, "{}", character.escape_default()),
            _ => f.write_char(character),
        })
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn underlines_in_text_as_people_save_it() {
        let text = "\u{feff}é bad\r\nnext".as_bytes();
        let report = Diagnostic::error("no \x1b good").in_file("a.s").at_bytes(text, 6..99).report();
        assert_eq!(report, "a.s:1:3: error: no \\u{1b} good\n  |\n1 | é bad\n  |   ^^^\n");
    }

    #[test]
    fn any_range_of_any_bytes_has_a_report() {
        let text = b"a\xe2\x82\xac\xff\n\n\tb";
        for start in 0..12 {
            for end in 0..12 {
                assert!(Diagnostic::error("x").at_bytes(text, start..end).report().contains('^'), "{start}..{end}");
            }
        }
    }
}
