//! What LLVM says about linking and our IR has no place for. It is written down only for a module that joins others.

use super::{Item, Meaning, SymbolId, Translator};
use crate::lossy;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_ir::Symbol;

#[derive(Default)]
pub struct Notes {
    /// These two go by the symbol's name.
    pub nuances: FxHashMap<String, Nuance>,
    pub comdats: FxHashMap<String, String>,
    /// The comdats of the kind `nodeduplicate`, which never yield.
    pub unshared_comdats: FxHashSet<String>,
    pub flags: Vec<ModuleFlag>,
}

/// A linkage that differs from the IR's nearest one only in how it meets another definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nuance {
    AvailableExternally,
    Common,
    WeakOdr,
}

/// A flag on which modules must agree.
pub struct ModuleFlag {
    pub key: String,
    pub value: String,
    /// Whether it holds against those that do not have this set.
    pub overrides: bool,
}

impl Translator {
    pub fn note_nuance(&mut self, id: SymbolId, nuance: Option<Nuance>) {
        if let (Some(notes), Some(nuance)) = (&mut self.notes, nuance) {
            notes.nuances.insert(self.symbols[id].name.clone(), nuance);
        }
    }

    /// A comdat with no name has that of its member.
    pub fn note_comdat(&mut self, id: SymbolId, comdat: Option<&[u8]>) {
        if let Some(notes) = &mut self.notes {
            let name = &self.symbols[id].name;
            notes.comdats.insert(name.clone(), comdat.map_or_else(|| name.clone(), lossy));
        }
    }

    pub fn note_unshared_comdat(&mut self, comdat: &[u8]) {
        if let Some(notes) = &mut self.notes {
            notes.unshared_comdats.insert(lossy(comdat));
        }
    }

    /// The other behaviours merge their values, and no such flag changes the code.
    pub(super) fn note_flag(&mut self, flag: &[Item]) {
        const ERROR: u128 = 1;
        const OVERRIDE: u128 = 4;
        let (Some(notes), [Item::Constant(_, behaviour @ (ERROR | OVERRIDE)), Item::String(key), value]) =
            (&mut self.notes, flag)
        else {
            return;
        };
        let value = match value {
            Item::Constant(_, bits) => bits.to_string(),
            Item::String(text) => format!("{text:?}"),
            Item::Bytes(bytes) => format!("\"{}\"", bytes.escape_ascii()),
            Item::Node(_) | Item::Other => return,
        };
        notes.flags.push(ModuleFlag { key: key.clone(), value, overrides: *behaviour == OVERRIDE });
    }

    /// What any alias stands for, an internal one too.
    pub fn aliasees(&self) -> impl Iterator<Item = Symbol> {
        self.symbols.values().filter_map(|entry| match entry.meaning {
            Meaning::Alias { target, .. } => self.fold_whole(target).ok()?.0,
            _ => None,
        })
    }
}
