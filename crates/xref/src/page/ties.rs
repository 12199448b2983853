//! Which line each line was made from, and which calls it was inlined at.

use std::path::Path;

use rustc_hash::FxHashMap;
use wavelift_ir::Origin;
use wavelift_ir::source_map::{PlaceId, SourceMap};
use wavelift_object::Object;

use crate::model::{File, Layer};

/// Of more calls than this that a line was inlined at, the innermost are kept.
const MOST_CALLS: usize = 64;

/// A file and a line of it, from zero.
pub type Line = (usize, usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    MadeFrom,
    InlinedAt,
}

impl Tie {
    /// Those of a line and then of its calls.
    fn chain() -> impl Iterator<Item = Tie> {
        [Tie::MadeFrom].into_iter().chain([Tie::InlinedAt; MOST_CALLS])
    }
}

#[derive(Default)]
pub struct Ties {
    to_ir: Vec<(Line, Tie, Line)>,
    /// To a line of the source that debug information calls by the name with this number.
    to_source: Vec<(Line, Tie, Line)>,
    source_names: FxHashMap<String, usize>,
}

impl Ties {
    /// `line` counts from 1, and 0 is unknown.
    pub fn add_source(&mut self, own: Line, tie: Tie, name: &str, line: u32) {
        if !self.source_names.contains_key(name) {
            self.source_names.insert(name.to_owned(), self.source_names.len());
        }
        let line = (line as usize).checked_sub(1);
        self.to_source.extend(line.map(|line| (own, tie, (self.source_names[name], line))));
    }

    /// Ties a line to a place and its calls. With `is_call`, the place is a call too.
    pub fn add_place(&mut self, own: Line, map: &SourceMap, place: PlaceId, is_call: bool) {
        for (tie, place) in Tie::chain().skip(is_call.into()).zip(map.with_calls(place)) {
            self.add_source(own, tie, &map.names[place.file], place.line);
        }
    }

    /// Ties a line to the IR that it was compiled from, or to the source if that IR is not shown.
    pub fn add_origin(&mut self, own: Line, map: &SourceMap, origin: Origin, ir: Option<(usize, &File)>) {
        let (original, frame) = map.original(origin);
        let origins = [original].into_iter().chain(map.with_callers(frame).map(|frame| frame.call));
        for (tie, origin) in Tie::chain().zip(origins).filter(|&(_, origin)| origin != Origin::default()) {
            if let Some((number, file)) = ir {
                self.to_ir.push((own, tie, (number, file.line_of(origin.0))));
            } else if let Ok(at) = map.lines.binary_search_by_key(&origin, |row| row.0) {
                self.add_place(own, map, map.lines[at].1, tie == Tie::InlinedAt);
            }
        }
    }

    /// Ties instructions, by their offsets in `.text`, to what the object's own DWARF says of them.
    pub fn add_object(&mut self, bytes: &[u8], instructions: &[(u64, Line)], wants_own_lines: bool) {
        let linked = Object::read(bytes).and_then(|it| if it.linked { Ok(it) } else { Object::read(&it.link()?) });
        let Some((object, text)) = linked.ok().and_then(|it| it.find_section(".text").map(|text| (it, text))) else {
            return;
        };
        let addresses = instructions.iter().map(|(offset, _)| object[text].address + offset);
        let mut rows = object.sources(|addresses| wants_own_lines && !addresses.is_empty());
        rows.sort_by_key(|(addresses, _)| addresses.start);
        for ((address, &(_, own)), calls) in addresses.clone().zip(instructions).zip(object.call_sites(addresses)) {
            let row = rows[..rows.partition_point(|(addresses, _)| addresses.start <= address)].last();
            if let Some((_, place)) = row.filter(|(addresses, _)| addresses.contains(&address)) {
                self.add_source(own, Tie::MadeFrom, &place.file, place.line);
            }
            calls.iter().take(MOST_CALLS).for_each(|call| self.add_source(own, Tie::InlinedAt, &call.file, call.line));
        }
    }

    /// Those that lead to a line that is shown.
    pub fn among(&self, files: &[File]) -> impl Iterator<Item = (Line, Tie, Line)> {
        let mut sources = vec![None; self.source_names.len()];
        self.source_names.iter().for_each(|(name, &number)| sources[number] = find_source(files, name));
        let to_source = self.to_source.iter().filter_map(move |&(own, tie, (name, line))| {
            sources[name].filter(|&file| line < files[file].line_count()).map(|file| (own, tie, (file, line)))
        });
        self.to_ir.iter().copied().chain(to_source)
    }
}

/// The source whose path ends most like `name`. Only the files that the user has given go into the page.
fn find_source(files: &[File], name: &str) -> Option<usize> {
    let likeness = |file: &File| {
        Path::new(&file.name).iter().rev().zip(Path::new(name).iter().rev()).take_while(|(a, b)| a == b).count()
    };
    let sources = (0..files.len()).filter(|&at| files[at].layer == Layer::Source && likeness(&files[at]) > 0);
    sources.max_by_key(|&at| likeness(&files[at]))
}
