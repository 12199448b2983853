//! LLVM's textual IR, from version 15 to 24.
//!
//! Anything at the top level may be named before it is defined. So the top level is read first, leaping over bodies,
//! attribute groups and metadata at the speed of a byte search and noting where they stand. Each body is then parsed
//! once with all names known, and a group or a node only if something asks for it. A long module's bodies are shared
//! out among threads, and what those have numbered on their own, types and source files, is numbered anew afterwards.

mod attributes;
mod body;
mod calls;
mod constants;
mod floats;
mod heads;
mod instructions;
mod keywords;
mod locations;
mod metadata;
mod outline;
mod phrases;
mod scanner;
mod types;

use crate::translate::{SymbolId, Translator, absolute_address};
use crate::{MAX_DEPTH, Result, fail};
use outline::Definition;
use rustc_hash::FxHashMap;
use scanner::{Name, Scanner};
use std::ops::Range;
use wavelift_ir::{Attributes, Origin, Type, workers};

pub fn read<'a>(text: &'a [u8], out: Translator, most_threads: usize) -> Result<Translator> {
    let (is_r600, is_joined) = (out.is_r600, out.notes.is_some());
    let mut parser = Parser::new(text, out);
    let outline = parser.outline()?;
    parser.out.finish_symbols()?;
    parser.describe_module(&outline.named_metadata)?;
    for &(variable, origin) in &outline.fixed_variables {
        let node = parser.revisit(origin, Parser::node)?;
        let address = absolute_address(&mut parser, node)?;
        parser.out.fix_address(variable, address)?;
    }

    // Each further share of the bodies has a parser of its own, which reads the outline again. So none waits for another.
    let mut first = Some(parser);
    let shares = share_out(&outline.definitions, most_threads).map(|(size, share)| (size, (first.take(), share)));
    let read_share = |(): &mut (), (parser, share): (Option<Parser<'a>>, Range<usize>)| {
        let mut parser = match parser {
            Some(parser) => parser,
            None => {
                let mut parser = Parser::new(text, Translator::new(is_r600));
                parser.outline().map_err(|error| *error)?;
                parser.out.notes = is_joined.then(Box::default);
                parser
            }
        };
        outline.definitions[share]
            .iter()
            .try_for_each(|definition| parser.define(definition))
            .map_err(|error| *error)?;
        Ok(parser.out)
    };
    let mut parts = workers::run(most_threads, shares.collect(), read_share)?.into_iter();
    let mut whole = parts.next().expect("there is always a share");
    parts.try_for_each(|part| whole.absorb(part))?;
    Ok(whole)
}

/// Runs of definitions with about as much text each, one for each thread, and about how many values they make.
fn share_out(definitions: &[Definition], most_threads: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    /// Reading is about this part of the work on a value.
    const SHARE_OF_WORK: usize = 8;
    let span = definitions.first().zip(definitions.last()).map(|(first, last)| first.body.start.0..last.body.end.0);
    let (start, length) = span.map_or((0, 0), |span| (span.start as usize, span.len()));
    let size = length / body::BYTES_PER_VALUE / SHARE_OF_WORK;
    let count = workers::count(most_threads, definitions.len(), size).max(1);
    let boundary = move |share: usize| {
        let middle = |it: &Definition| it.body.start.0.midpoint(it.body.end.0) as usize;
        definitions.partition_point(|it| middle(it) < start + length * share / count)
    };
    (0..count).map(move |share| (size / count + 1, boundary(share)..boundary(share + 1)))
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
    /// A group that is defined again gains those attributes too.
    earlier_groups: Vec<(u64, Origin)>,
    metadata: metadata::Table,
    locations: locations::Known,
    locals: body::Locals<'a>,
    heads: phrases::Phrases<'a, heads::Head>,
    /// The lanes of each shuffle's mask so far, by its text.
    masks: FxHashMap<&'a [u8], Box<[Option<u32>]>>,
    latest_struct: Option<(&'a [u8], Type)>,
    /// The bits of each floating-point literal so far.
    floats: FxHashMap<(&'a [u8], Type), u128>,
    /// What each list of a function's attributes has meant, by its text and by whether IEEE mode is on at first.
    attributes: FxHashMap<(&'a [u8], bool), Attributes>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8], out: Translator) -> Self {
        Parser {
            scanner: Scanner::new(text),
            out,
            depth: 0,
            symbols: FxHashMap::with_capacity_and_hasher(56, Default::default()),
            types: FxHashMap::default(),
            groups: FxHashMap::default(),
            earlier_groups: Vec::new(),
            metadata: metadata::Table::default(),
            locations: locations::Known::default(),
            locals: body::Locals::default(),
            heads: phrases::Phrases::new(),
            masks: FxHashMap::default(),
            latest_struct: None,
            floats: FxHashMap::default(),
            attributes: FxHashMap::default(),
        }
    }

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
