//! Finds the source line of each instruction, and the tree of inlined calls that it lies in.

use rustc_hash::FxHashMap;
use wavelift_ir::source_map::{FrameId, Name, PlaceId, SourceMap};
use wavelift_ir::{EntityRef, Module, Origin, SecondaryMap};
use wavelift_object::debug::unit::{Scope, ScopeKind};

/// Narrows the search for an origin's line to those of one stretch of the input.
struct LineIndex<'a> {
    lines: &'a [(Origin, PlaceId)],
    /// The first line of each stretch, and one more.
    starts: Vec<u32>,
}

impl<'a> LineIndex<'a> {
    const STRETCH: usize = 128;

    fn new(lines: &'a [(Origin, PlaceId)]) -> Self {
        let mut starts =
            Vec::with_capacity(lines.last().map_or(0, |(origin, _)| origin.0 as usize / Self::STRETCH) + 2);
        for (at, (origin, _)) in (0..).zip(lines) {
            while starts.len() <= origin.0 as usize / Self::STRETCH {
                starts.push(at);
            }
        }
        starts.push(lines.len() as u32);
        Self { lines, starts }
    }

    fn get(&self, origin: Origin) -> Option<PlaceId> {
        let &[start, end] = self.starts.get(origin.0 as usize / Self::STRETCH..)?.first_chunk()?;
        self.lines[start as usize..end as usize].iter().rfind(|(own, _)| *own == origin).map(|&(_, place)| place)
    }
}

/// A place, and the index of the scope that it is in.
pub type Site = (PlaceId, usize);

/// What is known of a call that our inliner has replaced.
#[derive(Clone, Copy)]
struct Call {
    site: Option<Site>,
    inside: usize,
}

pub struct Scopes<'a> {
    module: &'a Module,
    map: &'a SourceMap,
    lines: LineIndex<'a>,
    pub all: Vec<Scope<'a>>,
    /// For each scope, the one around it and how many there are.
    parents: Vec<(usize, u32)>,
    /// The scope of the function at hand, and the innermost one that is open.
    function: usize,
    innermost: usize,
    /// In the order of their first use, which does not depend on how the input was read.
    pub files: Vec<&'a str>,
    file_numbers: Vec<Option<usize>>,
    /// Copies that share a parent, a name and the place of their call are one scope.
    by_call: FxHashMap<(usize, &'a str, Name, u32, u32), usize>,
    by_place: FxHashMap<Site, usize>,
    calls: SecondaryMap<FrameId, Option<Call>>,
}

impl<'a> Scopes<'a> {
    pub fn new(module: &'a Module) -> Self {
        let map = &module.source_map;
        let (all, parents, files, by_call, by_place, calls) = Default::default();
        let (lines, file_numbers) = (LineIndex::new(&map.lines), vec![None; map.names.len()]);
        Self {
            module,
            map,
            lines,
            all,
            parents,
            function: 0,
            innermost: 0,
            files,
            file_numbers,
            by_call,
            by_place,
            calls,
        }
    }

    pub fn file_number(&mut self, file: Name) -> usize {
        *self.file_numbers[file.index()].get_or_insert_with(|| {
            self.files.push(&self.map.names[file]);
            self.files.len() - 1
        })
    }

    pub fn open_function(&mut self, symbol: &'a str, start: u32) {
        self.function = self.add(symbol, ScopeKind::Function { symbol }, (0, 0));
        self.innermost = self.function;
        self.all[self.function].ranges.push(start..start);
    }

    /// Calls the function at hand as its source does, given any place in it.
    pub fn name_function(&mut self, place: PlaceId) {
        if let Some(name) = self.map.with_calls(place).last().and_then(|outermost| outermost.function) {
            self.all[self.function].name = &self.map.names[name];
        }
    }

    /// The file, line and column in the function at hand that a site is at, or was inlined at.
    pub fn outermost_position(&mut self, (place, mut scope): Site) -> (usize, u32, u32) {
        while self.parents[scope].1 > 1 {
            scope = self.parents[scope].0;
        }
        let place = self.map.places[place];
        match self.all[scope].kind {
            ScopeKind::Inlined { file, line, column } => (file, line, column),
            ScopeKind::Function { .. } => (self.file_number(place.file), place.line, place.column),
        }
    }

    pub fn close_function(&mut self, end: u32) {
        self.go_to(self.function, end);
        self.all[self.function].ranges[0].end = end;
    }

    /// The code from `offset` on lies in `scope`.
    pub fn go_to(&mut self, scope: usize, offset: u32) {
        let (mut left, mut entered) = (std::mem::replace(&mut self.innermost, scope), scope);
        while left != entered {
            if self.parents[left].1 >= self.parents[entered].1 {
                self.all[left].ranges.last_mut().expect("an open scope has a range").end = offset;
                left = self.parents[left].0;
            } else {
                self.all[entered].ranges.push(offset..offset);
                entered = self.parents[entered].0;
            }
        }
    }

    /// An inlined instruction with no place of its own, as those of a library are, has that of its call.
    pub fn site_of(&mut self, origin: Origin) -> Option<Site> {
        let (original, frame) = self.map.original(origin);
        let call = self.call(frame);
        self.site_within(call, original)
    }

    fn site_within(&mut self, call: Call, original: Origin) -> Option<Site> {
        self.lines.get(original).map(|place| (place, self.scope_of(place, call.inside))).or(call.site)
    }

    fn call(&mut self, mut frame: Option<FrameId>) -> Call {
        let mut unknown = Vec::new();
        while let Some(id) = frame.filter(|&id| self.calls[id].is_none()) {
            frame = self.map.frames[id].caller;
            unknown.push(id);
        }
        let mut call = frame.and_then(|id| self.calls[id]).unwrap_or(Call { site: None, inside: self.function });
        for id in unknown.into_iter().rev() {
            let frame = self.map.frames[id];
            let (site, name) = (self.site_within(call, frame.call), &self.module.functions[frame.callee].name);
            call = Call { site, inside: site.map_or(call.inside, |site| self.inlined(name, site)) };
            self.calls[id] = Some(call);
        }
        call
    }

    /// Follows the calls that were inlined before the module came to us, from `outermost` inwards.
    fn scope_of(&mut self, mut place: PlaceId, outermost: usize) -> usize {
        let (mut unknown, mut scope) = (Vec::new(), outermost);
        while let Some(call) = self.map.places[place].inlined_at {
            if let Some(&known) = self.by_place.get(&(place, outermost)) {
                scope = known;
                break;
            }
            unknown.push((place, call));
            place = call;
        }
        for (place, call) in unknown.into_iter().rev() {
            let name = self.map.places[place].function.map_or("", |name| &self.map.names[name]);
            scope = self.inlined(name, (call, scope));
            self.by_place.insert((place, outermost), scope);
        }
        scope
    }

    fn inlined(&mut self, name: &'a str, (call, parent): Site) -> usize {
        let call = self.map.places[call];
        let key = (parent, name, call.file, call.line, call.column);
        if let Some(&known) = self.by_call.get(&key) {
            return known;
        }
        let kind = ScopeKind::Inlined { file: self.file_number(call.file), line: call.line, column: call.column };
        let scope = self.add(name, kind, (parent, self.parents[parent].1 + 1));
        self.all[parent].children.push(scope);
        self.by_call.insert(key, scope);
        scope
    }

    fn add(&mut self, name: &'a str, kind: ScopeKind<'a>, parent: (usize, u32)) -> usize {
        self.all.push(Scope { name, kind, ranges: Vec::new(), children: Vec::new() });
        self.parents.push(parent);
        self.all.len() - 1
    }
}
