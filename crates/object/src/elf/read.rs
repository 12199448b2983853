//! Reads a relocatable or linked file into an [`Object`].
//!
//! Everything that later code indexes or adds is checked here, so that a damaged file ends in an error with an offset.

use object::read::elf::{FileHeader as _, SectionHeader as _, SectionTable, Sym as _, SymbolTable};
use object::{LittleEndian, SectionIndex, SymbolIndex, elf};
use rustc_hash::FxHashMap;

use super::{BINDINGS, SHN_AMDGPU_LDS, SYMBOL_KINDS, VISIBILITIES, header, meaning};
use crate::error::{Error, Result};
use crate::relocation::LOAD_RELATIVE;
use crate::{Binding, Group, MAX_ALIGNMENT, MAX_ZERO_SIZE, Object, Place, Relocation, RelocationKind, Section};
use crate::{SectionFlags, SectionId, SectionKind, Symbol, SymbolId, SymbolKind, metadata};

type Header = elf::FileHeader64<LittleEndian>;
type SectionHeader = elf::SectionHeader64<LittleEndian>;
const LE: LittleEndian = LittleEndian;
const SECTION_HEADERS_FIELD: u64 = 0x28;
/// LLVM's list of symbols whose address matters, which holds indices into the file's own symbol table.
const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;

impl Object {
    /// Whether `bytes` start like an ELF file.
    pub fn is_elf(bytes: &[u8]) -> bool {
        bytes.starts_with(&elf::ELFMAG)
    }

    /// Reads a relocatable or a linked file. The target's wave size is that of the first kernel, if there is one.
    pub fn read(bytes: &[u8]) -> Result<Object> {
        let (header, object) = header::decode(bytes)?;
        let headers = header.sections(LE, bytes).map_err(|cause| Error::at(SECTION_HEADERS_FIELD, cause))?;
        if headers.is_empty() {
            return Err(Error::at(SECTION_HEADERS_FIELD, "the file has no section headers"));
        }
        let mut reader =
            Reader { bytes, headers, object, sections: Vec::new(), symbols: Vec::new(), unread: bytes.len() };
        for header in headers.iter() {
            let id = reader.section(header)?;
            reader.sections.push(id);
        }
        reader.symbols()?;
        for header in headers.iter() {
            match header.sh_type(LE) {
                elf::SHT_GROUP => reader.group(header)?,
                elf::SHT_RELA | elf::SHT_REL if !reader.object.linked => reader.relocations(header)?,
                elf::SHT_RELA if header.sh_info(LE) == 0 => reader.dynamic_relocations(header)?,
                elf::SHT_REL | elf::SHT_RELR | elf::SHT_CREL if header.sh_info(LE) == 0 || !reader.object.linked => {
                    return Err(reader.error(header, "this form of relocation table is not supported"));
                }
                _ => {}
            }
        }
        let mut object = reader.object;
        let first_kernel = object.kernel_descriptors().next().map(|found| found.descriptor);
        object.target = first_kernel.map_or(object.target, |descriptor| descriptor.target(&object.target));
        Ok(object)
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    headers: SectionTable<'a, Header>,
    object: Object,
    /// What each of the file's sections and symbols has become.
    sections: Vec<Option<SectionId>>,
    symbols: Vec<Option<SymbolId>>,
    /// Sections cannot hold more than the file does, unless they overlap.
    unread: usize,
}

impl<'a> Reader<'a> {
    /// The offset in the file of something that lies in its bytes.
    fn offset_of<T: ?Sized>(&self, part: &T) -> u64 {
        (std::ptr::from_ref(part).addr() - self.bytes.as_ptr().addr()) as u64
    }

    fn error<T>(&self, part: &T, message: impl ToString) -> Error {
        Error::at(self.offset_of(part), message)
    }

    fn alignment<T>(&self, part: &T, alignment: u64) -> Result<u64> {
        let valid = alignment.max(1).is_power_of_two() && alignment <= MAX_ALIGNMENT;
        let refusal =
            || self.error(part, format!("the alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}"));
        valid.then_some(alignment.max(1)).ok_or_else(refusal)
    }

    fn section(&mut self, header: &SectionHeader) -> Result<Option<SectionId>> {
        use elf::*;
        let name = self.headers.section_name(LE, header).map_err(|cause| self.error(header, cause))?;
        let kind = header.sh_type(LE);
        let is_table = matches!(
            kind,
            SHT_SYMTAB | SHT_SYMTAB_SHNDX | SHT_STRTAB | SHT_RELA | SHT_REL | SHT_GROUP | SHT_LLVM_ADDRSIG
        );
        let is_linkers =
            matches!(kind, SHT_DYNSYM | SHT_DYNAMIC | SHT_HASH | SHT_GNU_HASH) || name == b".relro_padding";
        if kind == SHT_NULL || is_table || is_linkers {
            return Ok(None);
        }
        let name = String::from_utf8_lossy(name).into_owned();
        if header.sh_flags(LE) & u64::from(SHF_COMPRESSED) != 0 {
            return Err(self.error(header, format!("section `{name}` is compressed, which is not supported")));
        }
        if header.sh_size(LE).max(header.sh_addr(LE)) > MAX_ZERO_SIZE {
            return Err(self.error(header, format!("section `{name}` has a size or address above {MAX_ZERO_SIZE}")));
        }
        let data = header
            .data(LE, self.bytes)
            .map_err(|_| self.error(header, format!("section `{name}` lies outside the file")))?;
        self.unread = self.unread.checked_sub(data.len()).ok_or_else(|| self.error(header, "sections overlap"))?;
        let section = Section {
            kind: SectionKind(kind),
            flags: SectionFlags::from_bits_truncate(header.sh_flags(LE) as u32),
            alignment: self.alignment(header, header.sh_addralign(LE))?,
            entry_size: header.sh_entsize(LE),
            address: if self.object.linked { header.sh_addr(LE) } else { 0 },
            data: if kind == SHT_NOTE { self.notes(header)? } else { data.to_vec() },
            zero_size: if kind == SHT_NOBITS { header.sh_size(LE) } else { 0 },
            ..Section::named(name)
        };
        let held_only_metadata = section.data.is_empty() && !data.is_empty();
        Ok((!held_only_metadata).then(|| self.object.add_section(section)))
    }

    /// Takes the metadata out of a note section, and gives the other notes.
    fn notes(&mut self, header: &SectionHeader) -> Result<Vec<u8>> {
        let damaged = |cause| Error::at(header.sh_offset(LE), cause);
        let mut others = Vec::new();
        for note in header.notes(LE, self.bytes).map_err(damaged)?.into_iter().flatten() {
            let note = note.map_err(damaged)?;
            if (note.name(), note.n_type(LE)) == (metadata::NOTE_OWNER, metadata::NOTE_TYPE) {
                let value = metadata::decode(note.desc(), header.sh_offset(LE))?;
                metadata::merge(&mut self.object.metadata, value);
            } else {
                metadata::append_note(&mut others, note.name(), note.n_type(LE), note.desc());
            }
        }
        Ok(others)
    }

    fn symbol_table(&self, kind: u32) -> Result<SymbolTable<'a, Header>> {
        let Some((index, header)) = self.headers.enumerate().find(|(_, header)| header.sh_type(LE) == kind) else {
            return Ok(SymbolTable::default());
        };
        SymbolTable::parse(LE, self.bytes, &self.headers, index, header).map_err(|cause| self.error(header, cause))
    }

    /// Reads the full symbol table, or in a stripped file the dynamic one.
    fn symbols(&mut self) -> Result<()> {
        let full = self.symbol_table(elf::SHT_SYMTAB)?;
        let table = if full.is_empty() { self.symbol_table(elf::SHT_DYNSYM)? } else { full };
        for (index, entry) in table.enumerate() {
            let symbol = if index.0 == 0 { None } else { self.symbol(&table, index, entry)? };
            self.symbols.push(symbol.map(|symbol| self.object.add_symbol(symbol)));
        }
        Ok(())
    }

    /// Gives `None` for a symbol in a section that was left out.
    fn symbol(
        &self,
        table: &SymbolTable<'a, Header>,
        index: SymbolIndex,
        entry: &elf::Sym64<LittleEndian>,
    ) -> Result<Option<Symbol>> {
        let name = table.symbol_name(LE, entry).map_err(|cause| self.error(entry, cause))?;
        let (name, value) = (String::from_utf8_lossy(name).into_owned(), entry.st_value(LE));
        let damaged = |what: &str| self.error(entry, format!("symbol `{name}` has {what}"));
        let place = match entry.st_shndx(LE) {
            elf::SHN_UNDEF => Place::Undefined,
            elf::SHN_ABS => Place::Absolute(value),
            elf::SHN_COMMON => Place::Common { alignment: self.alignment(entry, value)? },
            SHN_AMDGPU_LDS => Place::Lds { alignment: self.alignment(entry, value)? },
            _ => {
                let section = table.symbol_section(LE, entry, index).ok().flatten();
                let section = section.and_then(|index| self.sections.get(index.0));
                let Some(section) = *section.ok_or_else(|| damaged("a section that does not exist"))? else {
                    return Ok(None);
                };
                Place::Section(section, value.wrapping_sub(self.object[section].address))
            }
        };
        if entry.st_size(LE) > MAX_ZERO_SIZE {
            return Err(damaged("an impossible size"));
        }
        Ok(Some(Symbol {
            binding: meaning(&BINDINGS, entry.st_bind()).ok_or_else(|| damaged("an unknown binding"))?,
            kind: meaning(&SYMBOL_KINDS, entry.st_type()).unwrap_or(SymbolKind::Unknown),
            visibility: meaning(&VISIBILITIES, entry.st_visibility()).unwrap_or_default(),
            size: entry.st_size(LE),
            place,
            name,
        }))
    }

    fn symbol_at<T>(&self, part: &T, index: u32) -> Result<SymbolId> {
        let symbol = self.symbols.get(index as usize).copied().flatten();
        symbol.ok_or_else(|| self.error(part, format!("there is no symbol {index} to refer to")))
    }

    fn group(&mut self, header: &SectionHeader) -> Result<()> {
        let (flags, members) =
            header.group(LE, self.bytes).map_err(|cause| self.error(header, cause))?.unwrap_or_default();
        let group =
            Group { signature: self.symbol_at(header, header.sh_info(LE))?, comdat: flags & elf::GRP_COMDAT != 0 };
        for member in members {
            if let Some(&Some(section)) = self.sections.get(member.get(LE) as usize) {
                self.object[section].group = Some(group);
            }
        }
        Ok(())
    }

    fn entries<T: object::Pod>(&self, header: &SectionHeader) -> Result<&'a [T]> {
        header.data_as_array(LE, self.bytes).map_err(|cause| self.error(header, cause))
    }

    fn relocations(&mut self, header: &SectionHeader) -> Result<()> {
        let section = self.sections.get(header.sh_info(LE) as usize).copied().flatten();
        let section = section.ok_or_else(|| self.error(header, "these relocations apply to no section"))?;
        if header.sh_type(LE) == elf::SHT_RELA {
            for entry in self.entries::<elf::Rela64<_>>(header)?.iter().filter(|entry| entry.r_type(LE, false) != 0) {
                let symbol = self.symbol_at(entry, entry.r_sym(LE, false))?;
                let added =
                    self.add_relocation(entry, section, entry.r_offset.get(LE), entry.r_type(LE, false), symbol)?;
                added.addend = entry.r_addend.get(LE);
            }
            return Ok(());
        }
        for entry in self.entries::<elf::Rel64<_>>(header)?.iter().filter(|entry| entry.r_type(LE) != 0) {
            let symbol = self.symbol_at(entry, entry.r_sym(LE))?;
            self.add_relocation(entry, section, entry.r_offset.get(LE), entry.r_type(LE), symbol)?;
            let Section { data, relocations, .. } = &mut self.object[section];
            relocations.last_mut().into_iter().for_each(|added| take_implicit_addend(added, data));
        }
        Ok(())
    }

    /// Each becomes an absolute relocation in the section where it applies.
    fn dynamic_relocations(&mut self, header: &SectionHeader) -> Result<()> {
        let table = self.headers.symbol_table_by_index(LE, self.bytes, SectionIndex(header.sh_link(LE) as usize));
        let table = table.map_err(|cause| self.error(header, cause))?;
        let exported = self.object.symbols().filter(|(_, symbol)| symbol.binding != Binding::Local);
        let by_name: FxHashMap<_, _> = exported.map(|(id, symbol)| (symbol.name.as_bytes(), id)).collect();
        let by_index: Vec<_> =
            table.iter().map(|entry| by_name.get(table.symbol_name(LE, entry).ok()?).copied()).collect();
        let mut starts = FxHashMap::default();
        for entry in self.entries::<elf::Rela64<_>>(header)?.iter().filter(|entry| entry.r_type(LE, false) != 0) {
            let locate = |address| {
                self.object.locate(address).ok_or_else(|| self.error(entry, "this relocation lies in no section"))
            };
            let (section, offset) = locate(entry.r_offset.get(LE))?;
            let (kind, symbol, addend) = if entry.r_type(LE, false) == LOAD_RELATIVE {
                let (target, offset) = locate(entry.r_addend.get(LE) as u64)?;
                let start =
                    *starts.entry(target).or_insert_with(|| self.object.add_symbol(Symbol::section_start(target)));
                (RelocationKind::Absolute64 as u32, start, offset as i64)
            } else {
                let symbol = by_index.get(entry.r_sym(LE, false) as usize).copied().flatten();
                let symbol = symbol.ok_or_else(|| self.error(entry, "this relocation's symbol does not exist"))?;
                (entry.r_type(LE, false), symbol, entry.r_addend.get(LE))
            };
            self.add_relocation(entry, section, offset, kind, symbol)?.addend = addend;
        }
        Ok(())
    }

    fn add_relocation<T>(
        &mut self,
        entry: &T,
        section: SectionId,
        offset: u64,
        kind: u32,
        symbol: SymbolId,
    ) -> Result<&mut Relocation> {
        let kind = RelocationKind::from_number(kind)
            .ok_or_else(|| self.error(entry, format!("unknown relocation type {kind}")))?;
        if offset.saturating_add(kind.width() as u64) > self.object[section].data.len() as u64 {
            return Err(self.error(entry, format!("this relocation lies outside `{}`", self.object[section].name)));
        }
        Ok(self.object[section].relocations.push_mut(Relocation { offset, kind, symbol, addend: 0 }))
    }
}

/// Moves an addend out of the field itself. Only a distance can be negative.
fn take_implicit_addend(relocation: &mut Relocation, section_data: &mut [u8]) {
    let (mut bytes, width) = ([0; 8], relocation.kind.width());
    bytes[8 - width..].copy_from_slice(&section_data[relocation.offset as usize..][..width]);
    let (field, unused) = (u64::from_le_bytes(bytes), 64 - 8 * width);
    relocation.addend = if relocation.kind.is_absolute() { (field >> unused) as i64 } else { field as i64 >> unused };
    relocation.store(section_data, 0);
}
