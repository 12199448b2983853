//! `!dbg`, and the nodes that it leads to.

use super::Parser;
use crate::Result;
use crate::translate::Node;
use crate::translate::locations::{DebugNodes, Location, Locations, Scope, source_file};
use rustc_hash::FxHashMap;
use wavelift_ir::Origin;
use wavelift_ir::source_map::{Name, PlaceId};

#[derive(Default)]
pub struct Known {
    /// By the number of their node, as far as they have been read.
    numbered: Vec<Option<PlaceId>>,
    all: Locations,
    files: FxHashMap<Node, Option<Name>>,
}

impl DebugNodes for Parser<'_> {
    fn location(&mut self, node: Node) -> Result<Location> {
        if let Some(location) = self.revisit(Origin(node.0), Self::plain_location)? {
            return Ok(location);
        }
        let mut location = Location::default();
        self.fields(node, |parser, name| {
            match name {
                b"line" => location.line = parser.scanner.number()? as u32,
                b"column" => location.column = parser.scanner.number()? as u32,
                b"scope" => location.scope = Some(parser.node()?),
                b"inlinedAt" => location.inlined_at = parser.node_or_null()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(location)
    }

    fn scope(&mut self, node: Node) -> Result<Scope> {
        let mut scope = Scope::default();
        self.fields(node, |parser, name| {
            match name {
                b"file" if let Some(file) = parser.node_or_null()? => scope.file = parser.file(file)?,
                b"name" => scope.function = Some(parser.out.module.source_map.name(&parser.scanner.text()?)),
                b"scope" => scope.parent = parser.node_or_null()?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(scope)
    }
}

impl Parser<'_> {
    /// Gives the current instruction the location in `node`, which may have a small `number`.
    pub fn locate(&mut self, node: Node, number: Option<u64>) -> Result<()> {
        let mut all = std::mem::take(&mut self.locations.all);
        let place = all.place_of(self, node);
        self.locations.all = all;
        let Some(place) = place? else { return Ok(()) };
        if let Some(number) = number {
            let numbered = &mut self.locations.numbered;
            numbered.resize(numbered.len().max(number as usize + 1), None);
            numbered[number as usize] = Some(place);
        }
        self.out.add_source_line(self.out.origin, place);
        Ok(())
    }

    /// The same for a node that has been read before. Tells whether it has.
    #[inline]
    pub fn locate_again(&mut self, number: u64) -> bool {
        let known = usize::try_from(number).ok().and_then(|at| *self.locations.numbered.get(at)?);
        known.map(|place| self.out.add_source_line(self.out.origin, place)).is_some()
    }

    /// A location as LLVM prints most.
    fn plain_location(&mut self) -> Result<Option<Location>> {
        let scanner = &mut self.scanner;
        let (line, column) = (scanner.number_behind(b"!DILocation(line: "), scanner.number_behind(b", column: "));
        let (Some(line), Some(column)) = (line, column) else { return Ok(None) };
        let (scope, inlined_at) = (self.node_field(b"scope")?, self.node_field(b"inlinedAt")?);
        let location = Location { line: line as u32, column: column as u32, scope, inlined_at };
        Ok((self.scanner.peek() == b')').then_some(location))
    }

    fn node_field<const N: usize>(&mut self, name: &[u8; N]) -> Result<Option<Node>> {
        let is_there = self.scanner.eat(b',') && self.scanner.eat_word(name) && self.scanner.eat(b':');
        if is_there { self.node_or_null() } else { Ok(None) }
    }

    fn node_or_null(&mut self) -> Result<Option<Node>> {
        (self.scanner.peek() == b'!').then(|| self.node()).transpose()
    }

    fn file(&mut self, node: Node) -> Result<Option<Name>> {
        if let Some(&known) = self.locations.files.get(&node) {
            return Ok(known);
        }
        let (mut directory, mut file) = (String::new(), None);
        self.fields(node, |parser, name| {
            match name {
                b"filename" => file = Some(parser.scanner.text()?),
                b"directory" => directory = parser.scanner.text()?,
                _ => {}
            }
            Ok(())
        })?;
        let file = file.map(|name| source_file(self, &directory, &name));
        self.locations.files.insert(node, file);
        Ok(file)
    }

    /// Offers each `name: value` of a node such as `!DIFile(...)` to `read`, which may take the value or leave it.
    fn fields(&mut self, node: Node, mut read: impl FnMut(&mut Self, &[u8]) -> Result<()>) -> Result<()> {
        self.revisit(Origin(node.0), |parser| {
            parser.scanner.metadata_kind();
            if !parser.scanner.eat(b'(') {
                return Ok(());
            }
            parser.list(b')', |parser| {
                let name = parser.scanner.peek_word();
                parser.scanner.advance(name.len());
                if parser.scanner.eat(b':') {
                    read(parser, name)?;
                }
                parser.skip_field()
            })
        })
    }

    fn skip_field(&mut self) -> Result<()> {
        loop {
            match self.scanner.peek() {
                b',' | b')' | 0 => return Ok(()),
                b'"' => drop(self.scanner.string()?),
                b'(' | b'{' => self.scanner.skip_group()?,
                _ => self.scanner.advance(self.scanner.peek_word().len().max(1)),
            }
        }
    }
}
