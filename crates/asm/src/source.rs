//! The texts that an assembly reads, and messages about places in them.

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::error::Span;

/// A file, or what a macro or a loop has expanded to.
pub(crate) struct Source {
    pub text: String,
    pub origin: Origin,
    /// The statement that brought it in.
    pub caller: Option<Location>,
    /// Where each line starts. Only messages need that.
    lines: OnceCell<Vec<u32>>,
}

pub(crate) enum Origin {
    File(String),
    /// With the body that it was made from, which has the same lines.
    Expansion(Location),
}

#[derive(Clone)]
pub(crate) struct Location {
    pub source: Rc<Source>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub level: Level,
    pub text: String,
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// That line as it was assembled, with a macro's arguments in place, and the bytes in it to underline.
    pub line_text: String,
    pub underlined: Range<usize>,
    /// The macro calls and the includes that led there, from the innermost out.
    pub notes: Vec<Message>,
}

/// A message is followed by at most this many notes on how its place was reached.
const MAX_NOTES: usize = 8;
/// Of a longer line, a message keeps only what is this near to its place.
const MAX_LINE_REST: usize = 1000;

impl Source {
    pub fn new(text: String, origin: Origin, caller: Option<Location>) -> Rc<Source> {
        Rc::new(Source { text, origin, caller, lines: OnceCell::new() })
    }

    /// The contents of a file as text. A carriage return on its own ends a line too.
    pub fn decode(mut bytes: Vec<u8>) -> String {
        let alone = memchr::memchr_iter(b'\r', &bytes).filter(|&index| bytes.get(index + 1) != Some(&b'\n'));
        alone.collect::<Vec<_>>().into_iter().for_each(|index| bytes[index] = b'\n');
        let mut text =
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        text
    }

    /// The name of the file in which its text, or the body that it was made from, is written.
    pub fn file(&self) -> &str {
        self.written_at(0).0
    }

    /// How many lines come before `offset`, and where its own starts.
    fn line(&self, offset: u32) -> (u32, usize) {
        let starts = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline as u32 + 1);
        let lines = self.lines.get_or_init(|| [0].into_iter().chain(starts).collect());
        let index = lines.partition_point(|&start| start <= offset) - 1;
        (index as u32, lines[index] as usize)
    }

    fn written_at(&self, mut offset: u32) -> (&str, u32) {
        let (mut source, mut line) = (self, 1);
        loop {
            line += if offset == 0 { 0 } else { source.line(offset).0 };
            match &source.origin {
                Origin::File(name) => return (name, line),
                Origin::Expansion(body) => (source, offset) = (&body.source, body.span.start),
            }
        }
    }
}

impl Location {
    pub fn text(&self) -> &str {
        &self.source.text[self.span.start as usize..self.span.end as usize]
    }

    /// The statements that led here, from the innermost out.
    fn callers(&self) -> impl Iterator<Item = (&Origin, &Location)> {
        let sources = std::iter::successors(Some(&self.source), |source| Some(&source.caller.as_ref()?.source));
        sources.filter_map(|source| Some((&source.origin, source.caller.as_ref()?)))
    }

    /// The place in the main text that this comes from.
    pub fn outermost(&self) -> Span {
        self.callers().last().map_or(self, |(_, caller)| caller).span
    }

    /// The file, line and column at which it is written.
    pub fn file_position(&self) -> (&str, u32, u32) {
        let (file, line) = self.source.written_at(self.span.start);
        (file, line, self.span.start + 1 - self.source.line(self.span.start).1 as u32)
    }

    /// A message about this place, with notes on the statements that led to it.
    pub fn message(&self, level: Level, text: String) -> Message {
        let last = self.callers().count().saturating_sub(1);
        let shown = self.callers().enumerate().filter(move |&(index, _)| index + 1 < MAX_NOTES || index == last);
        let notes = shown.map(|(_, (origin, caller))| {
            let text = match origin {
                Origin::File(_) => "in the file that is included here".to_owned(),
                Origin::Expansion(_) => format!("in this expansion of `{}`", caller.text()),
            };
            caller.bare_message(Level::Note, text)
        });
        Message { notes: notes.collect(), ..self.bare_message(level, text) }
    }

    fn bare_message(&self, level: Level, text: String) -> Message {
        let (whole, Span { start, end }) = (&self.source.text, self.span);
        let ((file, line), (_, line_start)) = (self.source.written_at(start), self.source.line(start));
        let kept = &whole[line_start..whole.floor_char_boundary(start as usize + MAX_LINE_REST)];
        let line_text = kept.lines().next().unwrap_or_default().to_owned();
        let underlined = start as usize - line_start..end as usize - line_start;
        Message { level, text, file: file.to_owned(), line, line_text, underlined, notes: Vec::new() }
    }
}
