//! Writes a relocatable file, with the symbols and relocations that LLVM's assembler would choose.

use object::elf;
use rustc_hash::FxHashMap;

use super::file::{self, FileSection, RELA_SIZE};
use super::header;
use crate::{
    Binding, Group, Object, Place, Relocation, Section, SectionFlags, SectionId, Symbol, SymbolKind, metadata,
};

/// What a relocation names in the file.
#[derive(Clone, Copy)]
enum Anchor {
    Symbol(usize),
    Section(usize),
}

/// The index in the file's symbol table of each symbol and of each section's start. 0 if it has none.
struct SymbolIndices {
    symbols: Vec<u32>,
    sections: Vec<u32>,
}

impl SymbolIndices {
    fn of(&mut self, anchor: Anchor) -> &mut u32 {
        match anchor {
            Anchor::Symbol(index) => &mut self.symbols[index],
            Anchor::Section(index) => &mut self.sections[index],
        }
    }
}

impl Object {
    /// The bytes of a relocatable ELF file.
    pub fn to_relocatable(&self) -> Vec<u8> {
        let (symbols, mut indices) = self.symbol_table();
        let groups = self.groups();
        // The file holds groups, then the object's sections, then their relocations, then the metadata.
        let index_of = |section: SectionId| groups.len() as u32 + 1 + section.0;
        let relocated: Vec<_> = self.sections().filter(|(_, section)| !section.relocations.is_empty()).collect();
        let first_table = index_of(SectionId(self.sections.len() as u32));
        let symbol_table = first_table + relocated.len() as u32 + u32::from(self.metadata.is_some());

        let mut sections = Vec::new();
        for (group, members) in &groups {
            let mut data = Vec::new();
            let tables = members.iter().filter_map(|id| relocated.binary_search_by_key(id, |entry| entry.0).ok());
            file::append_words(&mut data, [if group.comdat { elf::GRP_COMDAT } else { 0 }]);
            file::append_words(&mut data, members.iter().map(|&id| index_of(id)));
            file::append_words(&mut data, tables.map(|table| first_table + table as u32));
            let (link, info) = (symbol_table, indices.symbols[group.signature.0 as usize]);
            let header =
                FileSection { kind: elf::SHT_GROUP, link, info, alignment: 4, entry_size: 4, ..FileSection::default() };
            sections.push(FileSection { name: ".group".into(), ..header }.with_data(data));
        }
        sections.extend(self.sections.iter().map(|section| self.file_section(section)));
        for &(id, section) in &relocated {
            let table = self.relocation_table(section, &mut indices);
            sections.push(FileSection { link: symbol_table, info: index_of(id), ..table });
        }
        sections.extend(self.metadata.iter().map(|metadata| {
            let header = FileSection { kind: elf::SHT_NOTE, alignment: 4, ..FileSection::default() };
            FileSection { name: ".note".into(), flags: self.abi.note_flags().bits(), ..header }
                .with_data(metadata::note(metadata))
        }));

        let starts: Vec<_> =
            (0..self.sections.len() as u32).map(|index| Symbol::section_start(SectionId(index))).collect();
        let entry = |anchor: &Anchor| {
            let symbol = match *anchor {
                Anchor::Symbol(index) => &self.symbols[index],
                Anchor::Section(index) => &starts[index],
            };
            (symbol.name.as_str(), file::symbol_entry(symbol, |section| (index_of(section), 0)))
        };
        file::write(&header::encode(self, elf::ET_REL), &[], &sections, symbols.iter().map(entry).collect())
    }

    /// A local symbol gives way to its section, unless the linker must know the symbol itself: for an entry in the
    /// global offset table, or to tell which element of a mergeable section is meant.
    fn anchor(&self, relocation: &Relocation) -> (Anchor, i64) {
        let symbol = &self[relocation.symbol];
        if let (Binding::Local, Place::Section(section, offset)) = (symbol.binding, symbol.place) {
            let merged = self[section].flags.contains(SectionFlags::MERGE) && relocation.addend != 0;
            if symbol.kind == SymbolKind::Section || !(merged || relocation.kind.uses_got()) {
                return (Anchor::Section(section.0 as usize), relocation.addend.wrapping_add(offset as i64));
            }
        }
        (Anchor::Symbol(relocation.symbol.0 as usize), relocation.addend)
    }

    /// What the symbol table holds, in order, and the inverse of that.
    fn symbol_table(&self) -> (Vec<Anchor>, SymbolIndices) {
        let symbols = self.symbols.iter().map(|symbol| u32::from(!symbol.is_temporary())).collect();
        let mut indices = SymbolIndices { symbols, sections: vec![0; self.sections.len()] };
        for section in &self.sections {
            section.relocations.iter().for_each(|relocation| *indices.of(self.anchor(relocation).0) = 1);
            section.group.iter().for_each(|group| indices.symbols[group.signature.0 as usize] = 1);
        }
        let mut table: Vec<_> = (0..self.sections.len()).map(Anchor::Section).collect();
        table.extend((0..self.symbols.len()).map(Anchor::Symbol));
        table.retain(|&anchor| *indices.of(anchor) != 0);
        table.sort_by_key(|anchor| match *anchor {
            Anchor::Section(_) => (false, true),
            Anchor::Symbol(index) => {
                (self.symbols[index].binding != Binding::Local, self.symbols[index].kind != SymbolKind::File)
            }
        });
        (1..).zip(&table).for_each(|(index, &anchor)| *indices.of(anchor) = index);
        (table, indices)
    }

    fn groups(&self) -> Vec<(Group, Vec<SectionId>)> {
        let (mut groups, mut index_of) = (Vec::new(), FxHashMap::default());
        for (id, group) in self.sections().filter_map(|(id, section)| Some((id, section.group?))) {
            let index = *index_of.entry(group).or_insert_with(|| {
                groups.push((group, Vec::new()));
                groups.len() - 1
            });
            groups[index].1.push(id);
        }
        groups
    }

    fn file_section<'a>(&self, section: &'a Section) -> FileSection<'a> {
        let mut file_section = FileSection::of(section);
        file_section.flags |= section.group.map_or(0, |_| elf::SHF_GROUP);
        if !self.abi.has_explicit_addends() {
            for relocation in &section.relocations {
                relocation.store(file_section.data.to_mut(), self.anchor(relocation).1 as u64);
            }
        }
        file_section
    }

    fn relocation_table(&self, section: &Section, indices: &mut SymbolIndices) -> FileSection<'static> {
        let explicit = self.abi.has_explicit_addends();
        let (prefix, kind, entry_size) =
            if explicit { (".rela", elf::SHT_RELA, RELA_SIZE) } else { (".rel", elf::SHT_REL, 16) };
        let mut data = Vec::with_capacity(section.relocations.len() * entry_size as usize);
        for relocation in &section.relocations {
            let (anchor, addend) = self.anchor(relocation);
            let (kind, symbol) = (relocation.kind as u32, *indices.of(anchor));
            file::append_relocation(&mut data, relocation.offset, kind, symbol, explicit.then_some(addend));
        }
        let name = [prefix, &section.name].concat().into();
        let flags = section.group.map_or(elf::SHF_INFO_LINK, |_| elf::SHF_GROUP);
        FileSection { name, kind, flags, alignment: 8, entry_size, ..FileSection::default() }.with_data(data)
    }
}
