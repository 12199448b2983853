//! Metadata. A node is known by where it stands in the text, and is parsed only when its contents matter.

use super::Parser;
use crate::translate::{Attachment, Form, Item, Node, Nodes, Translator, describe_module};
use crate::{Result, fail};
use rustc_hash::FxHashMap;
use wavelift_ir::Origin;

#[derive(Default)]
pub struct Table {
    /// The nodes by number, as far as the numbers are small enough to be dense.
    dense: Vec<Option<Node>>,
    sparse: FxHashMap<u64, Node>,
    attachments: FxHashMap<(Attachment, Node), Attachment>,
}

impl Table {
    #[inline]
    fn get(&self, number: u64) -> Option<Node> {
        let dense = usize::try_from(number).ok().and_then(|at| *self.dense.get(at)?);
        dense.or_else(|| self.sparse.get(&number).copied())
    }
}

impl<'a> Parser<'a> {
    /// `!7 = ...`, or `!name = !{...}`, whose name and place it gives.
    pub fn metadata_definition(&mut self) -> Result<Option<(&'a [u8], Origin)>> {
        if self.scanner.digits(1).is_none() {
            let name = self.scanner.metadata_kind();
            self.scanner.expect(b'=')?;
            let origin = self.scanner.origin();
            return self.skip_node().map(|()| Some((name, origin)));
        }
        let number = self.scanner.number_after(1)?;
        self.scanner.expect(b'=')?;
        self.scanner.eat_word(b"distinct");
        let (node, table) = (Node(self.scanner.origin().0), &mut self.metadata);
        let earlier = if number < self.scanner.len() as u64 / 8 {
            if table.dense.len() <= number as usize {
                table.dense.resize(2 * number as usize + 64, None);
            }
            table.dense[number as usize].replace(node)
        } else {
            table.sparse.insert(number, node)
        };
        if earlier.is_some() {
            return self.out.fail(format!("`!{number}` is defined twice"));
        }
        self.skip_node().map(|()| None)
    }

    /// Steps over `!7`, `!{...}` or `!Kind(...)`.
    pub fn skip_node(&mut self) -> Result<()> {
        if self.scanner.peek() != b'!' {
            return self.scanner.expected("a metadata node");
        }
        let is_number = !self.scanner.eat_word(b"!DILocation")
            && self.scanner.metadata_kind().first().is_some_and(u8::is_ascii_digit);
        if is_number { Ok(()) } else { self.scanner.skip_group() }
    }

    #[inline]
    pub fn node(&mut self) -> Result<Node> {
        let origin = self.scanner.origin();
        let Some((number, count)) = self.scanner.digits(1).filter(|_| self.scanner.peek() == b'!') else {
            return self.skip_node().map(|()| Node(origin.0));
        };
        self.scanner.advance(1 + count);
        self.metadata.get(number).map_or_else(|| fail(origin, format!("`!{number}` is not defined")), Ok)
    }

    /// `, !kind !7` after an instruction, whose own instructions start at `position`.
    #[inline(always)]
    pub fn attachment(&mut self, position: usize) -> Result<()> {
        let start = self.scanner;
        if let Some(number) = self.scanner.number_behind(b", !dbg !") {
            if self.locate_again(number) {
                return Ok(());
            }
        } else if self.scanner.number_behind(b", !tbaa !").is_some_and(|number| self.metadata.get(number).is_some()) {
            return Ok(());
        }
        self.scanner = start;
        self.any_attachment(position)
    }

    #[inline(never)]
    fn any_attachment(&mut self, position: usize) -> Result<()> {
        self.scanner.advance(1);
        if self.scanner.peek() != b'!' {
            return self.scanner.expected("metadata");
        }
        let kind = self.scanner.metadata_kind();
        let number = self.scanner.digits(1).map(|(number, _)| number);
        let node = self.node()?;
        if kind == b"dbg" {
            return self.locate(node, number.filter(|&number| number < self.metadata.dense.len() as u64));
        }
        let Some(unread) = Attachment::of_kind(kind) else { return Ok(()) };
        let attachment = match self.metadata.attachments.get(&(unread, node)) {
            Some(&known) => known,
            None if matches!(unread, Attachment::MemberOf(_) | Attachment::ApartFrom(_)) => {
                unread.with_node(node, self)?
            }
            None => {
                let read = unread.with_node(node, self)?;
                self.metadata.attachments.insert((unread, node), read);
                read
            }
        };
        self.out.attach(self.out.emitted_since(position), attachment);
        Ok(())
    }

    pub fn describe_module(&mut self, lists: &[(&[u8], Origin)]) -> Result<()> {
        for &(name, origin) in lists {
            // This also shows up a file that was cut short within its metadata.
            let members = self.children(Node(origin.0))?;
            describe_module(self, name, &members)?;
        }
        Ok(())
    }

    fn item(&mut self) -> Result<Item> {
        match (self.scanner.peek(), self.scanner.peek_at(1)) {
            (b'!', b'"') => {
                self.scanner.advance(1);
                self.scanner.string().map(|bytes| Item::string(bytes.into_owned()))
            }
            (b'!', _) => self.node().map(Item::Node),
            _ if self.scanner.eat_word(b"null") => Ok(Item::Other),
            _ => {
                let constant = self.typed_constant()?;
                let constant = self.out.constant(constant);
                Ok(Item::Constant(constant.ty, if let Form::Bits(bits) = constant.form { bits } else { 0 }))
            }
        }
    }
}

impl Nodes for Parser<'_> {
    fn translator(&mut self) -> &mut Translator {
        &mut self.out
    }

    fn origin(&mut self, node: Node) -> Origin {
        Origin(node.0)
    }

    fn items(&mut self, node: Node) -> Result<Vec<Item>> {
        let mut items = Vec::with_capacity(8);
        self.revisit(Origin(node.0), |parser| {
            if !(parser.scanner.eat(b'!') && parser.scanner.eat(b'{')) {
                return Ok(());
            }
            parser.list(b'}', |parser| parser.item().map(|item| items.push(item)))
        })?;
        Ok(items)
    }
}
