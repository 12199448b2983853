//! Gives each section its address and its place in the file, and writes the file.
//!
//! Sections with the same permissions form a segment. A segment starts on a new page in memory, but not in the file:
//! it only keeps the same offset within a page.

use object::elf;
use object::write::elf::ProgramHeader;

use super::dynamic::{Places, Table, Tables};
use super::relocate::GOT_NAME;
use crate::elf::file::{self, FileSection, HEADER_SIZE, PROGRAM_HEADER_SIZE, RELA_SIZE, SYMBOL_SIZE};
use crate::elf::header;
use crate::error::{Error, Result};
use crate::{Binding, MAX_SIZE, Object, Place, Section, SectionId, SectionKind, Symbol};

const PAGE_SIZE: u64 = 0x1000;

/// The segments, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Segment {
    ReadOnly,
    Code,
    WritableCode,
    /// Writable only until the loader has applied relocations.
    Relocated,
    Data,
    NotLoaded,
}

impl Segment {
    fn of(section: &Section) -> Segment {
        let is_list = matches!(section.kind, SectionKind::INIT_ARRAY | SectionKind::FINI_ARRAY);
        match (section.is_code(), section.is_writable()) {
            _ if !section.is_allocated() => Segment::NotLoaded,
            (false, false) => Segment::ReadOnly,
            (true, false) => Segment::Code,
            (true, true) => Segment::WritableCode,
            (false, true) if section.kind == SectionKind::ZEROS => Segment::Data,
            (false, true) if is_list || matches!(section.name.as_str(), ".data.rel.ro" | GOT_NAME) => {
                Segment::Relocated
            }
            (false, true) => Segment::Data,
        }
    }

    fn permissions(self) -> u32 {
        match self {
            Segment::ReadOnly | Segment::NotLoaded => elf::PF_R,
            Segment::Code => elf::PF_R | elf::PF_X,
            Segment::WritableCode => elf::PF_R | elf::PF_W | elf::PF_X,
            Segment::Relocated | Segment::Data => elf::PF_R | elf::PF_W,
        }
    }
}

/// The order within a segment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Note,
    LoaderTable,
    Ordinary,
    Dynamic,
    Got,
    Zeros,
}

#[derive(Clone, Copy, PartialEq)]
enum Contents {
    Section(SectionId),
    Table(Table),
    /// Zeros to the end of the page, so that all of [`Segment::Relocated`] can be made read-only.
    Padding,
}

#[derive(Clone, Copy)]
struct Part {
    contents: Contents,
    segment: Segment,
    rank: Rank,
    alignment: u64,
    size: u64,
    address: u64,
    offset: u64,
}

impl Part {
    fn new(contents: Contents, segment: Segment, rank: Rank, alignment: u64, size: u64) -> Part {
        Part { contents, segment, rank, alignment, size, address: 0, offset: 0 }
    }

    fn file_size(&self) -> u64 {
        if self.rank == Rank::Zeros { 0 } else { self.size }
    }
}

#[derive(Default)]
pub(super) struct Layout {
    /// In the order of the section headers, which count from 1.
    parts: Vec<Part>,
    section_indices: Vec<u32>,
}

impl Places for Layout {
    fn table_address(&self, table: Table) -> u64 {
        self.parts.iter().find(|part| part.contents == Contents::Table(table)).map_or(0, |part| part.address)
    }

    fn section_index(&self, section: SectionId) -> u32 {
        self.section_indices.get(section.0 as usize).copied().unwrap_or(0)
    }
}

impl Layout {
    /// Sets the address of each section of `object`.
    pub fn new(object: &mut Object, tables: &Tables) -> Result<Layout> {
        let mut layout = Layout { parts: parts(object, tables), section_indices: vec![0; object.sections.len()] };
        if layout.parts.len() >= usize::from(elf::SHN_LORESERVE) {
            return Err(Error::new(format!("a linked file cannot have {} sections", layout.parts.len())));
        }
        layout.assign_addresses();
        if layout.parts.iter().any(|part| part.offset + part.file_size() > MAX_SIZE) {
            return Err(Error::new(format!("the linked file would be larger than {MAX_SIZE} bytes")));
        }
        for (index, part) in (1..).zip(&layout.parts) {
            if let Contents::Section(id) = part.contents {
                (object[id].address, layout.section_indices[id.0 as usize]) = (part.address, index);
            }
        }
        Ok(layout)
    }

    fn assign_addresses(&mut self) {
        let mut offset = HEADER_SIZE + self.program_headers().len() as u64 * PROGRAM_HEADER_SIZE;
        let mut address = offset;
        for parts in self.parts.chunk_by_mut(|left, right| left.segment == right.segment) {
            if parts[0].segment == Segment::NotLoaded {
                break;
            }
            if parts[0].segment != Segment::ReadOnly {
                let page = segment_alignment(parts);
                address = (address.next_multiple_of(page) + address % page).next_multiple_of(parts[0].alignment);
                offset += address.wrapping_sub(offset) % page;
            }
            let distance = address - offset;
            for part in parts {
                part.address = address.next_multiple_of(part.alignment);
                part.offset = if part.rank == Rank::Zeros { offset } else { part.address - distance };
                if part.contents == Contents::Padding {
                    part.size = address.next_multiple_of(PAGE_SIZE) - address;
                }
                // The next segment continues within the page from where the padding began.
                address = part.address + if part.contents == Contents::Padding { 0 } else { part.size };
                offset = part.offset + part.file_size();
            }
        }
    }

    fn program_headers(&self) -> Vec<ProgramHeader> {
        let segments = || self.parts.chunk_by(|left, right| left.segment == right.segment);
        let mut headers = Vec::with_capacity(12);
        headers.push(cover(elf::PT_PHDR, elf::PF_R, 8, &[]));
        for parts in segments().filter(|parts| parts[0].segment != Segment::NotLoaded) {
            let mut load = cover(elf::PT_LOAD, parts[0].segment.permissions(), segment_alignment(parts), parts);
            if parts[0].segment == Segment::ReadOnly {
                // The first segment also holds the file's headers.
                (load.p_filesz, load.p_memsz) = (load.p_filesz + load.p_offset, load.p_memsz + load.p_vaddr);
                (load.p_offset, load.p_vaddr, load.p_paddr) = (0, 0, 0);
            }
            if parts.iter().any(|part| part.size != 0) {
                headers.push(load);
            }
        }
        let dynamic = self.parts.iter().filter(|part| part.rank == Rank::Dynamic);
        headers.extend(dynamic.map(|&part| cover(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, 8, &[part])));
        let relocated = segments().filter(|parts| parts[0].segment == Segment::Relocated);
        headers.extend(relocated.map(|parts| cover(elf::PT_GNU_RELRO, elf::PF_R, 1, parts)));
        headers.push(cover(elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, 0, &[]));
        let notes = self.parts.iter().filter(|part| part.rank == Rank::Note);
        headers.extend(notes.map(|&part| cover(elf::PT_NOTE, elf::PF_R, part.alignment, &[part])));

        let size = headers.len() as u64 * PROGRAM_HEADER_SIZE;
        let own = Part { address: HEADER_SIZE, offset: HEADER_SIZE, size, rank: Rank::Ordinary, ..self.parts[0] };
        headers[0] = cover(elf::PT_PHDR, elf::PF_R, 8, &[own]);
        headers
    }

    pub fn write(&self, object: &Object, tables: &Tables) -> Vec<u8> {
        let sections: Vec<_> = self.parts.iter().map(|part| self.file_section(part, object, tables)).collect();
        let kept =
            |symbol: &&Symbol| !symbol.is_temporary() && (symbol.is_exported() || symbol.place != Place::Undefined);
        let mut symbols: Vec<_> = object.symbols.iter().filter(kept).collect();
        symbols.sort_by_key(|symbol| symbol.is_exported());
        let entries = symbols.into_iter().map(|symbol| {
            let binding = if symbol.is_exported() { symbol.binding } else { Binding::Local };
            let locate = |section| (self.section_index(section), object[section].address);
            (symbol.name.as_str(), file::symbol_entry(&Symbol { name: String::new(), binding, ..*symbol }, locate))
        });
        file::write(&header::encode(object, elf::ET_DYN), &self.program_headers(), &sections, entries.collect())
    }

    fn file_section<'a>(&self, part: &Part, object: &'a Object, tables: &Tables) -> FileSection<'a> {
        let flags = if part.segment == Segment::Relocated { elf::SHF_ALLOC | elf::SHF_WRITE } else { elf::SHF_ALLOC };
        let base = FileSection {
            flags,
            address: part.address,
            alignment: part.alignment,
            size: part.size,
            ..FileSection::default()
        };
        let section = match part.contents {
            Contents::Section(id) => FileSection::of(&object[id]),
            Contents::Padding => FileSection { name: ".relro_padding".into(), kind: elf::SHT_NOBITS, ..base },
            Contents::Table(table) => {
                let (name, kind, entry_size, linked) = match table {
                    Table::Symbols => (".dynsym", elf::SHT_DYNSYM, SYMBOL_SIZE, Some(Table::Strings)),
                    Table::GnuHash => (".gnu.hash", elf::SHT_GNU_HASH, 0, Some(Table::Symbols)),
                    Table::Hash => (".hash", elf::SHT_HASH, 4, Some(Table::Symbols)),
                    Table::Strings => (".dynstr", elf::SHT_STRTAB, 0, None),
                    Table::Relocations => (".rela.dyn", elf::SHT_RELA, RELA_SIZE, Some(Table::Symbols)),
                    Table::Dynamic => (".dynamic", elf::SHT_DYNAMIC, 16, Some(Table::Strings)),
                };
                let position = |table| self.parts.iter().position(|part| part.contents == Contents::Table(table));
                let link = linked.and_then(position).map_or(0, |position| position as u32 + 1);
                // A symbol table says how many local symbols it has: only the null one.
                let info = u32::from(table == Table::Symbols);
                FileSection { name: name.into(), kind, entry_size, link, info, ..base }
                    .with_data(tables.contents(table, object, self))
            }
        };
        FileSection { offset: (part.segment != Segment::NotLoaded).then_some(part.offset), ..section }
    }
}

/// Everything that the file will hold, in order.
fn parts(object: &Object, tables: &Tables) -> Vec<Part> {
    let table = |table, segment, rank, alignment| {
        let size = tables.size(table, object, &Layout::default());
        Part::new(Contents::Table(table), segment, rank, alignment, size)
    };
    let loader_tables = [(Table::Symbols, 8), (Table::GnuHash, 8), (Table::Hash, 4), (Table::Strings, 1)];
    let loader_tables = loader_tables.into_iter().chain(tables.has_relocations().then_some((Table::Relocations, 8)));
    let mut parts: Vec<_> =
        loader_tables.map(|(kind, alignment)| table(kind, Segment::ReadOnly, Rank::LoaderTable, alignment)).collect();
    parts.push(table(Table::Dynamic, Segment::Relocated, Rank::Dynamic, 8));
    parts.push(Part::new(Contents::Padding, Segment::Relocated, Rank::Zeros, 1, 0));
    for (id, section) in object.sections() {
        let segment = Segment::of(section);
        let rank = match section.kind {
            SectionKind::NOTE if segment == Segment::ReadOnly => Rank::Note,
            SectionKind::ZEROS => Rank::Zeros,
            _ if section.name == GOT_NAME => Rank::Got,
            _ => Rank::Ordinary,
        };
        parts.push(Part::new(Contents::Section(id), segment, rank, section.alignment, section.size()));
    }
    parts.sort_by_key(|part| (part.segment, part.rank));
    parts
}

fn segment_alignment(parts: &[Part]) -> u64 {
    parts.iter().map(|part| part.alignment).fold(PAGE_SIZE, u64::max)
}

/// A program header that spans `parts`.
fn cover(p_type: u32, p_flags: u32, p_align: u64, parts: &[Part]) -> ProgramHeader {
    let (p_offset, p_vaddr) = parts.first().map_or((0, 0), |first| (first.offset, first.address));
    let p_filesz = parts.last().map_or(0, |last| last.offset + last.file_size() - p_offset);
    let p_memsz = parts.last().map_or(0, |last| last.address + last.size - p_vaddr);
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz, p_memsz, p_align }
}
