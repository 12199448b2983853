//! Metadata. All is numbered, and only strings, constants, tuples and the files of scopes are kept.

use super::Reader;
use super::codes::metadata::*;
use super::stream::{Bits, Record, text};
use crate::Result;
use crate::translate::{Form, Item, Node, Nodes, Translator};
use rustc_hash::FxHashMap;

pub enum Entry<'a> {
    String(&'a [u8]),
    /// The number of a value.
    Value(u64),
    /// Here and below, an entry is named by its number plus one, and none by zero.
    Tuple(Box<[u64]>),
    Scope {
        file: u64,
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
            (SUBPROGRAM, &[_, _, _, _, file, ..]) | (LEXICAL_BLOCK | LEXICAL_BLOCK_FILE, &[_, _, file, ..]) => {
                Entry::Scope { file }
            }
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

    /// The directory and the name of the file that a scope is in.
    pub fn file_of(&self, scope: u64) -> Option<[String; 2]> {
        let &Entry::Scope { file } = self.named(scope)? else { return None };
        let &Entry::File { name, directory } = self.named(file)? else { return None };
        let string = |name| {
            if let Some(Entry::String(bytes)) = self.named(name) {
                String::from_utf8_lossy(bytes).into()
            } else {
                String::new()
            }
        };
        Some([directory, name].map(string))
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
                Some(Entry::String(bytes)) => Item::String(String::from_utf8_lossy(bytes).into()),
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
