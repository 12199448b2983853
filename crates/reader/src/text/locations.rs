//! Source locations: `!dbg`, and of the debug information behind it only the names of files.

use super::Parser;
use crate::Result;
use crate::translate::Node;
use rustc_hash::FxHashMap;
use wavelift_ir::{Origin, SourceLine};

#[derive(Default)]
pub struct Known {
    locations: FxHashMap<Node, Option<SourceLine>>,
    /// The file of each scope.
    files: FxHashMap<Node, Option<u32>>,
}

impl Parser<'_> {
    /// Gives the current instruction the location in `node`.
    pub fn locate(&mut self, node: Node) -> Result<()> {
        let location = match self.locations.locations.get(&node) {
            Some(&known) => known,
            None => {
                let read = self.location(node)?;
                self.locations.locations.insert(node, read);
                read
            }
        };
        location.into_iter().for_each(|line| self.out.add_source_line(self.out.origin, line));
        Ok(())
    }

    fn location(&mut self, node: Node) -> Result<Option<SourceLine>> {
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
        if let Some(&known) = self.locations.files.get(&scope) {
            return Ok(known);
        }
        let (mut directory, mut file) = (String::new(), None);
        self.fields(scope, |parser, name| {
            if name != b"file" || parser.scanner.peek() != b'!' {
                return Ok(());
            }
            let node = parser.node()?;
            parser.fields(node, |parser, name| {
                match name {
                    b"filename" => file = Some(parser.scanner.text()?),
                    b"directory" => directory = parser.scanner.text()?,
                    _ => {}
                }
                Ok(())
            })
        })?;
        let file = file.map(|name| self.out.source_file(&directory, &name));
        self.locations.files.insert(scope, file);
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
