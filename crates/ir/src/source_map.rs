//! What ties origins to the program that the IR was made from, through all inlining.
//!
//! Inlining that was done before is in the debug information: a [`Place`] names the place of its call. Our own inliner
//! gives each copy of an instruction a new origin past the input's end, which stands for the old one and its [`Frame`].

use crate::{FunctionId, Origin};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// The path of a file, or the name of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(u32);
entity_impl!(Name, "name");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PlaceId(u32);
entity_impl!(PlaceId, "place");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FrameId(u32);
entity_impl!(FrameId, "frame");

/// Lines and columns count from 1, and 0 is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Name,
    pub line: u32,
    pub column: u32,
    /// The function that it was written in.
    pub function: Option<Name>,
    /// An earlier place, where that function was called.
    pub inlined_at: Option<PlaceId>,
}

/// A call that our inliner has replaced.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// An offset in the input.
    pub call: Origin,
    pub callee: FunctionId,
    /// An earlier frame, of which the call was part.
    pub caller: Option<FrameId>,
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    pub names: PrimaryMap<Name, String>,
    numbers: FxHashMap<String, Name>,
    pub places: PrimaryMap<PlaceId, Place>,
    /// The place of each instruction of the input that has one. They are in order once the module is read.
    pub lines: Vec<(Origin, PlaceId)>,
    pub frames: PrimaryMap<FrameId, Frame>,
    /// The origin of the first copy. Without one, copies keep the origins of their originals.
    first_copy: Option<u32>,
    copies: Vec<(Origin, FrameId)>,
}

impl SourceMap {
    pub fn name(&mut self, text: &str) -> Name {
        if let Some(&known) = self.numbers.get(text) {
            return known;
        }
        let name = self.names.push(text.to_owned());
        self.numbers.insert(text.to_owned(), name);
        name
    }

    /// Adds the lines of another part of the input, whose own origins count from `base`.
    pub fn append(&mut self, other: &SourceMap, base: u32) {
        let names: Vec<Name> = other.names.values().map(|text| self.name(text)).collect();
        let first = self.places.len();
        let moved = |old: PlaceId| PlaceId::new(first + old.index());
        for old in other.places.values() {
            let (file, function) = (names[old.file.index()], old.function.map(|name| names[name.index()]));
            self.places.push(Place { file, function, inlined_at: old.inlined_at.map(moved), ..*old });
        }
        self.lines.extend(other.lines.iter().map(|&(origin, place)| (Origin(origin.0 + base), moved(place))));
    }

    pub fn sort(&mut self) {
        if !self.lines.is_sorted_by_key(|&(origin, _)| origin) {
            self.lines.sort_by_key(|&(origin, _)| origin);
        }
    }

    /// A place, and then the calls that it was inlined at, from the innermost on.
    pub fn with_calls(&self, place: PlaceId) -> impl Iterator<Item = &Place> {
        std::iter::successors(Some(&self.places[place]), |inner| inner.inlined_at.map(|call| &self.places[call]))
    }

    /// From now on the inliner keeps its copies apart.
    pub fn follow_inlining(&mut self, input_end: usize) {
        self.first_copy = u32::try_from(input_end).ok();
    }

    /// The offset in the input that an origin stands for, and the innermost frame that it was copied into.
    #[inline]
    pub fn original(&self, origin: Origin) -> (Origin, Option<FrameId>) {
        match self.first_copy.and_then(|first| self.copies.get(origin.0.checked_sub(first)? as usize)) {
            Some(&(original, frame)) => (original, Some(frame)),
            None => (origin, None),
        }
    }

    /// A frame and those around it, from the innermost on.
    pub fn with_callers(&self, frame: Option<FrameId>) -> impl Iterator<Item = &Frame> {
        std::iter::successors(frame.map(|id| &self.frames[id]), |inner| inner.caller.map(|id| &self.frames[id]))
    }

    /// What gives new origins to the instructions of `callee`, for the copy that replaces `call`.
    pub fn inline(&mut self, call: Origin, callee: FunctionId) -> Option<Inlining<'_>> {
        let ((call, caller), first_copy) = (self.original(call), self.first_copy?);
        let frame = self.frames.push(Frame { call, callee, caller });
        Some(Inlining { map: self, first_copy, frame, inner_frames: FxHashMap::default() })
    }
}

pub struct Inlining<'a> {
    map: &'a mut SourceMap,
    first_copy: u32,
    frame: FrameId,
    /// The copy of each frame that the callee has taken in.
    inner_frames: FxHashMap<FrameId, FrameId>,
}

impl Inlining<'_> {
    /// Once the origins are used up, a copy keeps the one that it has.
    pub fn copy(&mut self, origin: Origin) -> Origin {
        let Some(new) = self.first_copy.checked_add(self.map.copies.len() as u32) else { return origin };
        let (original, frame) = self.map.original(origin);
        let frame = self.copy_frame(frame);
        self.map.copies.push((original, frame));
        Origin(new)
    }

    /// The inliner offers no callee that has taken in more than a few levels, which bounds the recursion.
    fn copy_frame(&mut self, frame: Option<FrameId>) -> FrameId {
        let Some(old) = frame else { return self.frame };
        if let Some(&new) = self.inner_frames.get(&old) {
            return new;
        }
        let caller = Some(self.copy_frame(self.map.frames[old].caller));
        let new = self.map.frames.push(Frame { caller, ..self.map.frames[old] });
        self.inner_frames.insert(old, new);
        new
    }
}
