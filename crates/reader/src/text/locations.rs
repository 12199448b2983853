//! Source locations: `!dbg`, and of the debug information behind it only the names of files.

use super::Parser;
use crate::Result;
use crate::translate::Node;
use rustc_hash::FxHashMap;
use wavelift_ir::{Origin, SourceLine};

#[derive(Default)]
pub struct Known {
    /// By the number of their node, as far as they have been read.
    numbered: Vec<Option<SourceLine>>,
    /// Those of the other nodes.
    others: FxHashMap<Node, Option<SourceLine>>,
    /// The file of each scope.
    scopes: FxHashMap<Node, Option<u32>>,
    files: FxHashMap<Node, Option<u32>>,
}

impl Parser<'_> {
    /// Gives the current instruction the location in `node`, which may have a small `number`.
    pub fn locate(&mut self, node: Node, number: Option<u64>) -> Result<()> {
        let known = self.locations.others.get(&node).copied();
        let location = known.map_or_else(|| self.location(node), Ok)?;
        let Known { numbered, others, .. } = &mut self.locations;
        match number.filter(|_| location.is_some()) {
            Some(number) => {
                numbered.resize(numbered.len().max(number as usize + 1), None);
                numbered[number as usize] = location;
            }
            None => drop(others.insert(node, location)),
        }
        location.into_iter().for_each(|line| self.out.add_source_line(self.out.origin, line));
        Ok(())
    }

    /// The same for a node that has been read before. Tells whether it has.
    #[inline]
    pub fn locate_again(&mut self, number: u64) -> bool {
        let known = usize::try_from(number).ok().and_then(|at| *self.locations.numbered.get(at)?);
        known.map(|line| self.out.add_source_line(self.out.origin, line)).is_some()
    }

    /// The line, the column and the scope of a location, as LLVM prints most.
    fn plain_location(&mut self) -> Result<Option<(u32, u32, Node)>> {
        let scanner = &mut self.scanner;
        let (line, column) = (scanner.number_behind(b"!DILocation(line: "), scanner.number_behind(b", column: "));
        let (Some(line), Some(column)) = (line, column) else { return Ok(None) };
        if !(scanner.eat(b',') && scanner.eat_word(b"scope") && scanner.eat(b':')) {
            return Ok(None);
        }
        let scope = self.node()?;
        self.scanner.number_behind(b", inlinedAt: !");
        Ok((self.scanner.peek() == b')').then_some((line as u32, column as u32, scope)))
    }

    fn location(&mut self, node: Node) -> Result<Option<SourceLine>> {
        if let Some((line, column, scope)) = self.revisit(Origin(node.0), Self::plain_location)? {
            return Ok(self.file_of(scope)?.map(|file| SourceLine { file, line, column }));
        }
        let (mut line, mut column, mut file) = (0, 0, None);
        self.fields(node, |parser, name| {
            match name {
                b"line" => line = parser.scanner.number()? as u32,
                b"column" => column = parser.scanner.number()? as u32,
                b"scope" => file = parser.node().and_then(|scope| parser.file_of(scope))?,
                _ => {}
            }
            Ok(())
        })?;
        Ok(file.map(|file| SourceLine { file, line, column }))
    }

    fn file_of(&mut self, scope: Node) -> Result<Option<u32>> {
        if let Some(&known) = self.locations.scopes.get(&scope) {
            return Ok(known);
        }
        let mut file = None;
        self.fields(scope, |parser, name| {
            if name == b"file" && parser.scanner.peek() == b'!' {
                file = parser.node().and_then(|node| parser.file(node))?;
            }
            Ok(())
        })?;
        self.locations.scopes.insert(scope, file);
        Ok(file)
    }

    fn file(&mut self, node: Node) -> Result<Option<u32>> {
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
        let file = file.map(|name| self.out.source_file(&directory, &name));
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
