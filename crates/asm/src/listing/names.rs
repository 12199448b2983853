//! How a listing calls symbols, and the places that have none.

use std::fmt::Write;

use rustc_hash::FxHashSet;
use wavelift_object::{Binding, Object, Place, Relocation, SectionFlags, SectionId, SymbolId, SymbolKind};

use super::data::quote;
use crate::cursor::Cursor;

pub(super) struct Names {
    /// Each symbol's spelling, and whether that is its own name. A linked file can have two local symbols of one name.
    spellings: Vec<(String, bool)>,
    /// What invented labels start with, and no symbol does.
    prefix: String,
    /// For each section, its local symbols by offset.
    locals: Vec<Vec<(u64, SymbolId)>>,
    /// For each section, whether a relocation has nothing but its start to count from.
    needs_start: Vec<bool>,
}

/// `name`, in quotes unless it can only be read as a name.
pub(super) fn spell(name: &str) -> String {
    let is_plain = name.is_ascii() && Cursor::new(name).peek_name() == Some(name) && !name.starts_with('$');
    if is_plain && !is_operand_word(name) { name.to_owned() } else { quote(name.as_bytes()) }
}

/// Whether an operand that starts with this word may be taken for a register or a modifier.
fn is_operand_word(name: &str) -> bool {
    const STEMS: [&str; 24] = [
        "v",
        "s",
        "a",
        "acc",
        "ttmp",
        "m",
        "vcc",
        "vccz",
        "exec",
        "execz",
        "scc",
        "null",
        "off",
        "tba",
        "tma",
        "flat_scratch",
        "xnack_mask",
        "lds_direct",
        "abs",
        "neg",
        "sext",
        "lit",
        "max",
        "or",
    ];
    let stem = name.trim_end_matches(".l").trim_end_matches(".h").trim_end_matches("_lo").trim_end_matches("_hi");
    let is_aperture = ["src_", "shared_", "private_", "pops_"].iter().any(|start| name.starts_with(start));
    is_aperture || STEMS.contains(&stem.trim_end_matches(|character: char| character.is_ascii_digit()))
}

impl Names {
    pub fn new(object: &Object) -> Names {
        let mut prefix = ".L_".to_owned();
        let underscores =
            |name: &str| name.strip_prefix(".L").map(|rest| rest.bytes().take_while(|&byte| byte == b'_').count());
        prefix.extend(std::iter::repeat_n(
            '_',
            object.symbols.iter().filter_map(|symbol| underscores(&symbol.name)).max().unwrap_or(0),
        ));

        let mut taken: FxHashSet<&str> =
            object.sections.iter().map(|section| section.name.as_str()).chain(["", "."]).collect();
        let mut spellings = vec![(String::new(), false); object.symbols.len()];
        let mut locals = vec![Vec::new(); object.sections.len()];
        let mut named: Vec<_> = object
            .symbols()
            .filter(|(_, symbol)| !matches!(symbol.kind, SymbolKind::Section | SymbolKind::File))
            .collect();
        named.sort_by_key(|(_, symbol)| symbol.binding == Binding::Local);
        for (id, symbol) in named {
            let is_own = taken.insert(&symbol.name);
            let name = if is_own { spell(&symbol.name) } else { spell(&format!("{}{prefix}{}", symbol.name, id.0)) };
            spellings[id.0 as usize] = (name, is_own);
            if let (Place::Section(section, offset), Binding::Local) = (symbol.place, symbol.binding) {
                locals[section.0 as usize].push((offset, id));
            }
        }
        locals.iter_mut().for_each(|locals| locals.sort_unstable());

        let mut names = Names { spellings, prefix, locals, needs_start: vec![false; object.sections.len()] };
        for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
            if let (Err(section), _) = names.base(object, relocation) {
                names.needs_start[section.0 as usize] |= !object[section].flags.contains(SectionFlags::MERGE);
            }
        }
        names
    }

    pub fn of(&self, symbol: SymbolId) -> &str {
        &self.spellings[symbol.0 as usize].0
    }

    pub fn is_own(&self, symbol: SymbolId) -> bool {
        self.spellings[symbol.0 as usize].1
    }

    pub fn start_label(&self, section: SectionId) -> Option<String> {
        self.needs_start[section.0 as usize].then(|| format!("{}section{}", self.prefix, section.0))
    }

    /// The last local symbol at or before `offset`.
    fn local_before(&self, section: SectionId, offset: u64) -> Option<(u64, SymbolId)> {
        let locals = &self.locals[section.0 as usize];
        locals[..locals.partition_point(|local| local.0 <= offset)].last().copied()
    }

    pub fn local_at(&self, section: SectionId, offset: u64) -> Option<&str> {
        self.local_before(section, offset).filter(|local| local.0 == offset).map(|local| self.of(local.1))
    }

    /// Appends the label for a place that has no symbol. It is named for its address.
    pub fn invent(&self, object: &Object, section: SectionId, offset: u64, out: &mut String) {
        out.push_str(&self.prefix);
        if object[section].address == 0 && section.0 != 0 {
            write!(out, "{}_", section.0).ok();
        }
        write!(out, "{:x}", object[section].address + offset).ok();
    }

    /// The symbol, or else the section, from which a listing counts, and how far.
    fn base(&self, object: &Object, relocation: &Relocation) -> (Result<SymbolId, SectionId>, i64) {
        let (symbol, addend) = (&object[relocation.symbol], relocation.addend);
        let (SymbolKind::Section, Place::Section(section, _)) = (symbol.kind, symbol.place) else {
            return (Ok(relocation.symbol), addend);
        };
        // An assembler turns a local symbol into its section again, except where the linker needs the symbol.
        let is_exact = !relocation.kind.uses_got() && !object[section].flags.contains(SectionFlags::MERGE);
        let local =
            u64::try_from(addend).ok().filter(|_| is_exact).and_then(|offset| self.local_before(section, offset));
        local.map_or((Err(section), addend), |(offset, local)| (Ok(local), addend - offset as i64))
    }

    /// The name and the addend that make up what `relocation` refers to.
    pub fn target(&self, object: &Object, relocation: &Relocation) -> (String, i64) {
        let (base, addend) = self.base(object, relocation);
        let name = match base {
            Ok(symbol) => self.of(symbol).to_owned(),
            Err(section) => self.start_label(section).unwrap_or_else(|| spell(&object[section].name)),
        };
        (name, addend)
    }
}
