//! Where the next statement comes from: a stack of files, expansions and repeated bodies, and the limits on it.

use std::mem::take;
use std::rc::Rc;

use super::Assembler;
use crate::cursor::Cursor;
use crate::error::{Error, Result, Span};
use crate::source::{Level, Location, Origin, Source};

/// How deep macros, loops and included files may nest.
const MAX_DEPTH: u32 = 256;
/// How much text they may come to in all.
const MAX_EXPANDED: u64 = 64 << 20;
/// What an expansion counts for besides its text, and what opening a file does.
const EXPANSION_COST: u64 = 32;
const FILE_COST: u64 = 4096;

struct Frame {
    text: Location,
    position: u32,
    /// How many more times the text is read.
    repeats: u64,
    /// The rounds of an `.irp` are frames of the same depth.
    depth: u32,
    /// Whether `.exitm` leaves it.
    is_body: bool,
    /// How many conditions were open before it.
    conditions: usize,
}

/// How a statement changes what is read next.
enum Transfer {
    /// The frames to read, the first one last.
    Enter(Vec<Frame>),
    Exit,
    End,
}

pub(super) struct Input {
    frames: Vec<Frame>,
    transfer: Option<Transfer>,
    expanded: u64,
    abandoned: bool,
}

impl Frame {
    fn new(text: Location, depth: u32, conditions: usize) -> Frame {
        Frame { position: text.span.start, text, repeats: 0, depth, is_body: true, conditions }
    }
}

fn whole(source: Rc<Source>) -> Location {
    Location { span: Span { start: 0, end: source.text.len() as u32 }, source }
}

impl Input {
    pub fn new(main: &Rc<Source>) -> Input {
        let frame = Frame { is_body: false, ..Frame::new(whole(main.clone()), 0, 0) };
        Input { frames: vec![frame], transfer: None, expanded: 0, abandoned: false }
    }

    /// Stops reading, after an error from which there is no sense in going on.
    pub fn abandon(&mut self) {
        (self.abandoned, self.transfer) = (true, Some(Transfer::End));
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned
    }

    pub fn is_repeating(&self) -> bool {
        self.frames.len() > 1
    }

    /// How much more text expansions may come to.
    pub fn room(&self) -> usize {
        MAX_EXPANDED.saturating_sub(self.expanded) as usize
    }
}

impl Assembler<'_> {
    pub(super) fn read_all(&mut self) {
        while let Some(frame) = self.input.frames.last() {
            let source = frame.text.source.clone();
            let mut cursor = Cursor::at(&source.text[..frame.text.span.end as usize], frame.position);
            self.source = source.clone();
            while !cursor.rest().is_empty() && self.input.transfer.is_none() {
                if let Err(error) = self.statement(&mut cursor) {
                    self.report(Level::Error, &source, error);
                    cursor.skip_statement();
                }
                cursor.next_line();
            }
            self.transfer(cursor.position());
        }
        if !self.input.abandoned {
            for condition in take(&mut self.conditions) {
                self.fail(&condition.start, "this has no `.endif`");
            }
        }
    }

    fn transfer(&mut self, position: u32) {
        let frames = &mut self.input.frames;
        let Some(frame) = frames.last_mut() else { return };
        frame.position = position;
        match self.input.transfer.take() {
            None if frame.repeats > 0 => (frame.repeats, frame.position) = (frame.repeats - 1, frame.text.span.start),
            None => drop(frames.pop()),
            Some(Transfer::Enter(entered)) => frames.extend(entered),
            Some(Transfer::Exit) => {
                let depth = frame.depth;
                self.conditions.truncate(frame.conditions);
                while frames.pop_if(|frame| frame.depth == depth).is_some() {}
            }
            Some(Transfer::End) => {
                frames.clear();
                self.conditions.clear();
            }
        }
    }

    /// Counts `bytes` against the limit on expansions.
    pub(super) fn charge(&mut self, bytes: u64) -> Result<()> {
        self.input.expanded = self.input.expanded.saturating_add(bytes);
        if self.input.expanded > MAX_EXPANDED {
            self.input.abandon();
            let limit = MAX_EXPANDED >> 20;
            return Err(self.error(format!("macros, loops and included files come to more than {limit} MiB of text")));
        }
        Ok(())
    }

    fn enter(&mut self, texts: impl DoubleEndedIterator<Item = Location>, repeats: u64, is_body: bool) -> Result<()> {
        let depth = self.input.frames.last().map_or(0, |frame| frame.depth + 1);
        if depth > MAX_DEPTH {
            self.input.abandon();
            return Err(self.error(format!("macros, loops and included files nest deeper than {MAX_DEPTH} levels")));
        }
        let frames =
            texts.rev().map(|text| Frame { repeats, is_body, ..Frame::new(text, depth, self.conditions.len()) });
        self.input.transfer = Some(Transfer::Enter(frames.collect()));
        Ok(())
    }

    /// Makes a text of what `body` has expanded to.
    pub(super) fn expansion(&mut self, text: String, body: &Location) -> Result<Location> {
        self.charge(text.len() as u64 + EXPANSION_COST)?;
        Ok(whole(Source::new(text, Origin::Expansion(body.clone()), Some(self.locate(self.keyword)))))
    }

    /// Reads `expansions` after this statement.
    pub(super) fn enter_expansions(&mut self, expansions: impl DoubleEndedIterator<Item = Location>) -> Result<()> {
        self.enter(expansions, 0, true)
    }

    /// Reads `body` where it stands, `count` times.
    pub(super) fn enter_repeated(&mut self, body: Location, count: u64) -> Result<()> {
        self.charge(count.saturating_mul(body.text().len() as u64 + 4))?;
        count.checked_sub(1).map_or(Ok(()), |repeats| self.enter([body].into_iter(), repeats, true))
    }

    /// `.exitm`
    pub(super) fn exit_body(&mut self) -> Result<()> {
        if !self.input.frames.last().is_some_and(|frame| frame.is_body) {
            return Err(self.error("this stands in no macro or loop"));
        }
        self.input.transfer = Some(Transfer::Exit);
        Ok(())
    }

    /// `.end`
    pub(super) fn end(&mut self) -> Result<()> {
        self.input.transfer = Some(Transfer::End);
        Ok(())
    }

    pub(super) fn include(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (name, bytes) = self.load(cursor)?;
        self.charge(bytes.len() as u64)?;
        let source = Source::new(Source::decode(bytes), Origin::File(name), Some(self.locate(self.keyword)));
        self.enter([whole(source)].into_iter(), 0, false)
    }

    /// Takes a file's name, and gives the file.
    pub(super) fn load(&mut self, cursor: &mut Cursor) -> Result<(String, Vec<u8>)> {
        let start = cursor.position();
        let name = cursor.text_string()?;
        self.charge(FILE_COST)?;
        let refusal = |cause: &dyn ToString| {
            Error::new(cursor.span_from(start), format!("cannot read `{name}`: {}", cause.to_string()))
        };
        let loader = self.options.loader.ok_or_else(|| refusal(&"this text may not include files"))?;
        loader(&name, self.source.file()).map_err(|cause| refusal(&cause))
    }
}
