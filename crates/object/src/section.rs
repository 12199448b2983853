//! Sections: named runs of bytes, with the relocations that apply to them.

use bitflags::bitflags;
use object::elf;

use crate::{Relocation, SymbolId};

/// The most bytes that a section, a linked file or a loaded image may hold.
pub const MAX_SIZE: u64 = 1 << 30;
/// The most zeros that a section such as `.bss` may stand for.
pub const MAX_ZERO_SIZE: u64 = 1 << 40;
pub const MAX_ALIGNMENT: u64 = 1 << 21;

/// What the compiler writes into `.comment`.
pub(crate) const PRODUCER: &str = concat!("wavelift ", env!("CARGO_PKG_VERSION"), "\0");

/// An index into [`Object::sections`](crate::Object::sections).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SectionId(pub u32);

/// ELF's `sh_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SectionKind(pub u32);

impl SectionKind {
    pub const BYTES: SectionKind = SectionKind(elf::SHT_PROGBITS);
    pub const ZEROS: SectionKind = SectionKind(elf::SHT_NOBITS);
    pub const NOTE: SectionKind = SectionKind(elf::SHT_NOTE);
    pub const INIT_ARRAY: SectionKind = SectionKind(elf::SHT_INIT_ARRAY);
    pub const FINI_ARRAY: SectionKind = SectionKind(elf::SHT_FINI_ARRAY);
}

bitflags! {
    /// ELF's `sh_flags`, less those that follow from other fields of a [`Section`].
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SectionFlags: u32 {
        const ALLOCATE = elf::SHF_ALLOC;
        const WRITE = elf::SHF_WRITE;
        const EXECUTE = elf::SHF_EXECINSTR;
        const MERGE = elf::SHF_MERGE;
        const STRINGS = elf::SHF_STRINGS;
        const RETAIN = elf::SHF_GNU_RETAIN;
        const EXCLUDE = elf::SHF_EXCLUDE;
    }
}

/// Sections with the same group are kept or dropped together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub signature: SymbolId,
    /// Whether the linker keeps only the first group of this name.
    pub comdat: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub flags: SectionFlags,
    /// In bytes, and a power of two.
    pub alignment: u64,
    /// The size of one element of a mergeable section, otherwise 0.
    pub entry_size: u64,
    pub group: Option<Group>,
    /// Where the linker put it. Always 0 in a relocatable object.
    pub address: u64,
    /// Empty for [`SectionKind::ZEROS`].
    pub data: Vec<u8>,
    /// The size of a [`SectionKind::ZEROS`] section, otherwise 0.
    pub zero_size: u64,
    pub relocations: Vec<Relocation>,
}

impl Section {
    /// An empty section with the kind and flags that its name implies, as `.text.f` or `.bss` do.
    pub fn named(name: impl Into<String>) -> Section {
        let name = name.into();
        let readable = SectionFlags::ALLOCATE;
        let writable = readable | SectionFlags::WRITE;
        let (kind, flags) = match family(&name) {
            ".text" => (SectionKind::BYTES, readable | SectionFlags::EXECUTE),
            ".rodata" => (SectionKind::BYTES, readable),
            ".data" | ".data.rel.ro" => (SectionKind::BYTES, writable),
            ".bss" => (SectionKind::ZEROS, writable),
            ".init_array" => (SectionKind::INIT_ARRAY, writable),
            ".fini_array" => (SectionKind::FINI_ARRAY, writable),
            other if other.starts_with(".note") => (SectionKind::NOTE, SectionFlags::empty()),
            _ => (SectionKind::BYTES, SectionFlags::empty()),
        };
        Section {
            name,
            kind,
            flags,
            alignment: 1,
            entry_size: 0,
            group: None,
            address: 0,
            data: Vec::new(),
            zero_size: 0,
            relocations: Vec::new(),
        }
    }

    /// A `.comment` that holds the empty string, with which every one starts.
    pub fn comment() -> Section {
        let flags = SectionFlags::MERGE | SectionFlags::STRINGS;
        Section { flags, entry_size: 1, data: vec![0], ..Section::named(".comment") }
    }

    /// A `.comment` that names wavelift and its version.
    pub fn producer() -> Section {
        let mut comment = Section::comment();
        comment.data.extend_from_slice(PRODUCER.as_bytes());
        comment
    }

    pub fn size(&self) -> u64 {
        self.data.len() as u64 + self.zero_size
    }

    pub fn is_allocated(&self) -> bool {
        self.flags.contains(SectionFlags::ALLOCATE)
    }

    pub fn is_code(&self) -> bool {
        self.flags.contains(SectionFlags::EXECUTE) && self.kind != SectionKind::ZEROS
    }

    pub fn is_writable(&self) -> bool {
        self.flags.contains(SectionFlags::WRITE)
    }

    pub fn append_zeros(&mut self, count: u64) {
        if self.kind == SectionKind::ZEROS {
            self.zero_size += count;
        } else {
            self.data.resize(self.data.len() + count as usize, 0);
        }
    }

    /// Pads with zeros to a multiple of `alignment`, makes the section at least that aligned, and gives its new size.
    pub fn align(&mut self, alignment: u64) -> u64 {
        self.alignment = self.alignment.max(alignment);
        self.append_zeros(self.size().next_multiple_of(alignment) - self.size());
        self.size()
    }
}

/// The section into which the linker gathers one of this name: `.text` for `.text.f`.
pub(crate) fn family(name: &str) -> &str {
    const FAMILIES: [&str; 7] = [".text", ".rodata", ".data.rel.ro", ".data", ".bss", ".init_array", ".fini_array"];
    let includes =
        |family: &&str| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    FAMILIES.into_iter().find(includes).unwrap_or(name)
}
