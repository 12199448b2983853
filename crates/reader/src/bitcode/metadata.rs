//! Metadata. All is numbered, and only strings, constants, tuples, locations and their scopes are kept.

use super::Reader;
use super::codes::metadata::*;
use super::stream::{Bits, Record, text};
use crate::Result;
use crate::translate::locations::{DebugNodes, Location, Scope, source_file};
use crate::translate::{Form, Item, Node, Nodes, Translator};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub enum Entry<'a> {
    String(&'a [u8]),
    /// The number of a value.
    Value(u64),
    /// Here and below, an entry is named by its number plus one, and none by zero.
    Tuple(Box<[u64]>),
    Location(Location),
    Scope {
        file: u64,
        name: u64,
        parent: u64,
    },
    File {
        name: u64,
        directory: u64,
    },
    Other,
}

#[derive(Default)]
pub struct Table<'a> {
    pub entries: Vec<Entry<'a>>,
    pub kinds: FxHashMap<u64, String>,
    /// The module's named lists, whose members are named by their plain numbers.
    pub lists: Vec<(String, Vec<u64>)>,
    /// What is attached to variables and declarations: the number of the value, the kind and the node.
    pub attachments: Vec<[u64; 3]>,
}

impl<'a> Table<'a> {
    pub fn add(&mut self, record: &Record<'a>) -> Result<()> {
        let entry = match (record.code, &record.operands[..]) {
            (STRINGS, &[count, offset]) => {
                return self.add_strings(record.blob, count, offset).map_or_else(|| record.malformed(), Ok);
            }
            (KIND, [kind, name @ ..]) => {
                self.kinds.insert(*kind, text(name));
                return Ok(());
            }
            (NAME, name) => {
                self.lists.push((text(name), Vec::new()));
                return Ok(());
            }
            (NAMED_NODE, members) => {
                self.lists.last_mut().into_iter().for_each(|(_, list)| members.clone_into(list));
                return Ok(());
            }
            (GLOBAL_ATTACHMENT, [value, pairs @ ..]) => {
                self.attachments.extend(pairs.as_chunks().0.iter().map(|&[kind, node]| [*value, kind, node]));
                return Ok(());
            }
            (GLOBAL_ATTACHMENT | INDEX_OFFSET | INDEX, _) => return Ok(()),
            (VALUE, &[_, value]) => Entry::Value(value),
            (NODE | DISTINCT_NODE, members) => Entry::Tuple(members.into()),
            // Its scope cannot be absent, and so is named by its plain number.
            (LOCATION, &[_, line, column, scope, inlined_at, ..]) => {
                Entry::Location(location([line, column, scope.wrapping_add(1), inlined_at]))
            }
            (SUBPROGRAM, &[_, _, name, _, file, ..]) => Entry::Scope { file, name, parent: 0 },
            (LEXICAL_BLOCK | LEXICAL_BLOCK_FILE, &[_, parent, file, ..]) => Entry::Scope { file, name: 0, parent },
            (FILE, &[_, name, directory, ..]) => Entry::File { name, directory },
            _ => Entry::Other,
        };
        self.entries.push(entry);
        Ok(())
    }

    /// The blob holds their lengths, and from `offset` on their bytes.
    fn add_strings(&mut self, blob: &'a [u8], count: u64, offset: u64) -> Option<()> {
        let (lengths, mut rest) = blob.split_at_checked(usize::try_from(offset).ok()?)?;
        let mut lengths = Bits::new(lengths, 0);
        for _ in 0..count {
            let string;
            (lengths.remaining() > 0).then_some(())?;
            (string, rest) = rest.split_at_checked(usize::try_from(lengths.variable(6)).ok()?)?;
            self.entries.push(Entry::String(string));
        }
        Some(())
    }

    fn named(&self, name: u64) -> Option<&Entry<'a>> {
        self.entries.get(usize::try_from(name.checked_sub(1)?).ok()?)
    }

    fn string(&self, name: u64) -> Option<Cow<'a, str>> {
        if let &Entry::String(bytes) = self.named(name)? { Some(String::from_utf8_lossy(bytes)) } else { None }
    }
}

fn node(name: u64) -> Option<Node> {
    u32::try_from(name.checked_sub(1)?).ok().map(Node)
}

pub fn location([line, column, scope, inlined_at]: [u64; 4]) -> Location {
    Location { line: line as u32, column: column as u32, scope: node(scope), inlined_at: node(inlined_at) }
}

impl DebugNodes for Reader<'_, '_> {
    fn location(&mut self, node: Node) -> Result<Location> {
        let entry = self.unit.metadata.entries.get(node.0 as usize);
        Ok(if let Some(&Entry::Location(location)) = entry { location } else { Location::default() })
    }

    fn scope(&mut self, own: Node) -> Result<Scope> {
        let table = &self.unit.metadata;
        let Some(&Entry::Scope { file, name, parent }) = table.entries.get(own.0 as usize) else {
            return Ok(Scope::default());
        };
        let function = table.string(name).map(|name| self.out.module.source_map.name(&name));
        let path = match table.named(file) {
            Some(&Entry::File { name, directory }) => {
                Some([directory, name].map(|it| table.string(it).unwrap_or_default()))
            }
            _ => None,
        };
        let file = path.map(|[directory, name]| source_file(self, &directory, &name));
        Ok(Scope { file, function, parent: node(parent) })
    }
}

impl Nodes for Reader<'_, '_> {
    fn translator(&mut self) -> &mut Translator {
        self.out
    }

    fn items(&mut self, node: Node) -> Result<Vec<Item>> {
        let table = &self.unit.metadata;
        let Entry::Tuple(members) = self.lookup(&table.entries, node.0.into(), "metadata node")? else {
            return Ok(Vec::new());
        };
        let item = |&name: &u64| {
            Ok(match table.named(name) {
                Some(Entry::String(bytes)) => Item::string(bytes.to_vec()),
                Some(&Entry::Value(number)) => {
                    let constant = self.out.constant(self.constant(number)?);
                    Item::Constant(constant.ty, if let Form::Bits(bits) = constant.form { bits } else { 0 })
                }
                Some(Entry::Tuple(_)) => Item::Node(Node(name as u32 - 1)),
                _ => Item::Other,
            })
        };
        members.iter().map(item).collect()
    }
}
