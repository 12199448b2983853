//! Writes the headers, sections and symbol table that both kinds of file have.

use std::borrow::Cow;

use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::{BINDINGS, SHN_AMDGPU_LDS, SYMBOL_KINDS, VISIBILITIES};
use crate::{Place, Section, SectionId, SectionKind, Symbol};

pub(crate) const HEADER_SIZE: u64 = 64;
pub(crate) const PROGRAM_HEADER_SIZE: u64 = 56;
pub(crate) const SYMBOL_SIZE: u64 = 24;
pub(crate) const RELA_SIZE: u64 = 24;
/// Nothing maps an unplaced section from the file, so more alignment than this would only waste space.
const MAX_FILE_ALIGNMENT: u64 = 256;

/// A section as the file has it.
#[derive(Default)]
pub(crate) struct FileSection<'a> {
    pub name: Cow<'a, str>,
    pub kind: u32,
    pub flags: u32,
    pub address: u64,
    /// Where it must stand in the file. With `None`, it follows the section before it.
    pub offset: Option<u64>,
    pub size: u64,
    pub link: u32,
    pub info: u32,
    pub alignment: u64,
    pub entry_size: u64,
    pub data: Cow<'a, [u8]>,
}

impl<'a> FileSection<'a> {
    pub fn of(section: &'a Section) -> FileSection<'a> {
        FileSection {
            name: Cow::Borrowed(&section.name),
            kind: section.kind.0,
            flags: section.flags.bits(),
            address: section.address,
            size: section.size(),
            alignment: section.alignment,
            entry_size: section.entry_size,
            data: Cow::Borrowed(&section.data),
            ..FileSection::default()
        }
    }

    pub fn with_data(self, data: Vec<u8>) -> FileSection<'a> {
        FileSection { size: data.len() as u64, data: Cow::Owned(data), ..self }
    }
}

/// The symbol table's entry for `symbol`, less its name. `locate` gives a section's index and address in the file.
pub(crate) fn symbol_entry(symbol: &Symbol, locate: impl Fn(SectionId) -> (u32, u64)) -> Sym {
    let (section, st_shndx, st_value) = match symbol.place {
        Place::Undefined => (None, elf::SHN_UNDEF, 0),
        Place::Absolute(value) => (None, elf::SHN_ABS, value),
        Place::Common { alignment } => (None, elf::SHN_COMMON, alignment),
        Place::Lds { alignment } => (None, SHN_AMDGPU_LDS, alignment),
        Place::Section(section, offset) => {
            let (index, address) = locate(section);
            (Some(SectionIndex(index)), index as u16, address.wrapping_add(offset))
        }
    };
    let st_info = BINDINGS[symbol.binding as usize].1 << 4 | SYMBOL_KINDS[symbol.kind as usize].1;
    let st_other = VISIBILITIES[symbol.visibility as usize].1;
    Sym { name: None, section, st_info, st_other, st_shndx, st_value, st_size: symbol.size }
}

pub(crate) fn append_words(out: &mut Vec<u8>, words: impl IntoIterator<Item = u32>) {
    words.into_iter().for_each(|word| out.extend_from_slice(&word.to_le_bytes()));
}

/// Appends an `Elf64_Rela`, or without an addend an `Elf64_Rel`.
pub(crate) fn append_relocation(out: &mut Vec<u8>, offset: u64, kind: u32, symbol: u32, addend: Option<i64>) {
    out.extend_from_slice(&offset.to_le_bytes());
    append_words(out, [kind, symbol]);
    out.extend(addend.into_iter().flat_map(i64::to_le_bytes));
}

/// `sections` get the indices from 1 on, and the symbol table the next. `symbols` start with the local ones.
pub(crate) fn write(
    header: &FileHeader,
    segments: &[ProgramHeader],
    sections: &[FileSection],
    symbols: Vec<(&str, Sym)>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_program_headers(segments.len() as u32);
    let headers: Vec<_> = sections.iter().map(|section| reserve_section(&mut writer, section)).collect();
    writer.reserve_null_symbol_index();
    let name_symbol = |(name, entry): (_, Sym)| {
        writer.reserve_symbol_index(entry.section);
        Sym { name: (!str::is_empty(name)).then(|| writer.add_string(str::as_bytes(name))), ..entry }
    };
    let symbols: Vec<_> = symbols.into_iter().map(name_symbol).collect();
    reserve_tables(&mut writer);

    writer.write_file_header(header).expect("a vector can grow");
    segments.iter().for_each(|segment| writer.write_program_header(segment));
    for (section, header) in sections.iter().zip(&headers).filter(|(section, _)| !section.data.is_empty()) {
        writer.pad_until(header.sh_offset as usize);
        writer.write(&section.data);
    }
    writer.pad_until(headers.iter().map(end_in_file).fold(writer.len(), usize::max));
    writer.write_null_symbol();
    symbols.iter().for_each(|symbol| writer.write_symbol(symbol));
    writer.write_symtab_shndx();
    writer.write_shstrtab();
    writer.write_strtab();

    writer.write_null_section_header();
    headers.iter().for_each(|header| writer.write_section_header(header));
    let locals = symbols.iter().take_while(|symbol| symbol.st_info >> 4 == elf::STB_LOCAL).count();
    writer.write_symtab_section_header(locals as u32 + 1);
    writer.write_symtab_shndx_section_header();
    writer.write_shstrtab_section_header();
    writer.write_strtab_section_header();
    bytes
}

fn end_in_file(header: &SectionHeader) -> usize {
    (header.sh_offset + if header.sh_type == SectionKind::ZEROS.0 { 0 } else { header.sh_size }) as usize
}

fn reserve_section<'a>(writer: &mut Writer<'a>, section: &'a FileSection) -> SectionHeader {
    writer.reserve_section_index();
    let following = (writer.reserved_len() as u64).next_multiple_of(section.alignment.min(MAX_FILE_ALIGNMENT));
    let header = SectionHeader {
        name: Some(writer.add_section_name(section.name.as_bytes())),
        sh_type: section.kind,
        sh_flags: section.flags.into(),
        sh_addr: section.address,
        sh_offset: section.offset.unwrap_or(following),
        sh_size: section.size,
        sh_link: section.link,
        sh_info: section.info,
        sh_addralign: section.alignment,
        sh_entsize: section.entry_size,
    };
    writer.reserve_until(end_in_file(&header));
    header
}

fn reserve_tables(writer: &mut Writer) {
    writer.reserve_symtab_section_index();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_shstrtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_symtab();
    writer.reserve_symtab_shndx();
    writer.reserve_shstrtab();
    writer.reserve_strtab();
    writer.reserve_section_headers();
}
