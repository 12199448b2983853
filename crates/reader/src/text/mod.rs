//! LLVM's textual IR, from version 15 to 24.
//!
//! Anything at the top level may be named before it is defined. So the top level is read first, leaping over bodies,
//! attribute groups and metadata at the speed of a byte search and noting where they stand. Each body is then parsed
//! once with all names known, and a group or a node only if something asks for it.

mod attributes;
mod body;
mod calls;
mod constants;
mod floats;
mod instructions;
mod locations;
mod metadata;
mod outline;
mod scanner;
mod types;

use crate::translate::{SymbolId, Translator};
use crate::{MAX_DEPTH, Result, fail};
use rustc_hash::FxHashMap;
use scanner::{Name, Scanner};
use wavelift_ir::Origin;

pub fn read(text: &[u8], out: Translator) -> Result<Translator> {
    let mut parser = Parser {
        scanner: Scanner::new(text),
        out,
        depth: 0,
        symbols: FxHashMap::default(),
        types: FxHashMap::default(),
        groups: FxHashMap::default(),
        metadata: metadata::Table::default(),
        locations: locations::Known::default(),
        locals: body::Locals::default(),
    };
    let outline = parser.outline()?;
    parser.out.finish_symbols()?;
    parser.describe_module(&outline.named_metadata)?;
    outline.definitions.into_iter().try_for_each(|definition| parser.define(definition))?;
    Ok(parser.out)
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    out: Translator,
    /// How many types and constants enclose the current one.
    depth: u32,
    symbols: FxHashMap<Name<'a>, SymbolId>,
    types: FxHashMap<Name<'a>, types::Named>,
    /// Where each attribute group stands.
    groups: FxHashMap<u64, Origin>,
    metadata: metadata::Table,
    locations: locations::Known,
    locals: body::Locals<'a>,
}

impl Parser<'_> {
    /// Parses something within something of its own kind.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return fail(self.scanner.origin(), format!("types and constants cannot nest more than {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let parsed = parse(self)?;
        self.depth -= 1;
        Ok(parsed)
    }

    /// Parses something that was leapt over, and comes back.
    fn revisit<T>(&mut self, origin: Origin, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = self.scanner;
        self.scanner = here.moved_to(origin);
        let parsed = parse(self)?;
        self.scanner = here;
        Ok(parsed)
    }

    /// Parses items with commas between, up to and including `close`.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.scanner.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.scanner.eat(b',') {
                return self.scanner.expect(close);
            }
        }
    }

    /// Blames `origin` in place of the whole instruction if `check` fails.
    #[inline]
    fn blaming<T>(&mut self, origin: Origin, check: impl FnOnce(&mut Translator) -> Result<T>) -> Result<T> {
        check(&mut self.out).map_err(|mut error| {
            error.origin = origin;
            error
        })
    }

    /// `@name`
    fn symbol(&mut self) -> Result<SymbolId> {
        let origin = self.scanner.origin();
        if self.scanner.peek() != b'@' {
            return self.scanner.expected("a global name");
        }
        let name = self.scanner.name(1)?;
        Ok(*self.symbols.entry(name).or_insert_with_key(|name| {
            let spelled = match name {
                Name::Number(number) => Err(*number),
                Name::Text(text) => Ok(&**text),
            };
            self.out.add_symbol(spelled, origin)
        }))
    }
}
