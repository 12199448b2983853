//! A code object in memory.

use std::ops::{Index, IndexMut};

use wavelift_isa::Target;

use crate::metadata::Value;
use crate::{Abi, Binding, KernelDescriptor, Place, Relocation, RelocationKind, Section, SectionId};
use crate::{Symbol, SymbolId, SymbolKind, Visibility};

/// Sections, symbols and metadata, without the tables that a file needs to hold them.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub target: Target,
    pub abi: Abi,
    /// Whether it was read from a linked file. Its sections then have addresses, and its only relocations are the
    /// absolute ones that are left to the loader.
    pub linked: bool,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// What the file holds as a MessagePack note.
    pub metadata: Option<Value>,
}

/// A kernel descriptor found in an object.
#[derive(Clone, Copy, Debug)]
pub struct FoundDescriptor<'a> {
    /// The kernel's name: that of `symbol` without `.kd`.
    pub name: &'a str,
    pub symbol: SymbolId,
    pub section: SectionId,
    pub offset: u64,
    pub descriptor: KernelDescriptor,
}

impl Object {
    pub fn new(target: Target, abi: Abi) -> Object {
        Object { target, abi, linked: false, sections: Vec::new(), symbols: Vec::new(), metadata: None }
    }

    pub fn add_section(&mut self, section: Section) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    /// The first section of this name, added as by [`Section::named`] if there is none.
    pub fn section_named(&mut self, name: &str) -> SectionId {
        self.find_section(name).unwrap_or_else(|| self.add_section(Section::named(name)))
    }

    pub fn find_section(&self, name: &str) -> Option<SectionId> {
        self.sections().find(|(_, section)| section.name == name).map(|(id, _)| id)
    }

    pub fn add_symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn sections(&self) -> impl Iterator<Item = (SectionId, &Section)> {
        (0..).map(SectionId).zip(&self.sections)
    }

    pub fn symbols(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        (0..).map(SymbolId).zip(&self.symbols)
    }

    /// The symbol's value in a file: its section's address plus its offset. `None` if it has no place yet.
    pub fn address_of(&self, symbol: SymbolId) -> Option<u64> {
        match self[symbol].place {
            Place::Section(section, offset) => Some(self[section].address.wrapping_add(offset)),
            Place::Absolute(value) => Some(value),
            Place::Undefined | Place::Common { .. } | Place::Lds { .. } => None,
        }
    }

    /// The loaded section of a linked object that starts last at or before `address`, and the offset into it.
    pub fn locate(&self, address: u64) -> Option<(SectionId, u64)> {
        let before = self.sections().filter(|(_, section)| section.is_allocated() && section.address <= address);
        let (id, section) = before.max_by_key(|(_, section)| (section.address, section.size()))?;
        Some((id, address - section.address))
    }

    /// Appends `descriptor` to `section` (usually `.rodata`) under the symbol `NAME.kd`, and points it at `kernel`.
    pub fn add_kernel_descriptor(&mut self, section: SectionId, kernel: SymbolId, descriptor: &KernelDescriptor) {
        let offset = self[section].align(KernelDescriptor::SIZE as u64);
        self[section].data.extend_from_slice(descriptor.as_bytes());
        self[section].relocations.push(Relocation::kernel_entry(offset, kernel));
        let symbol = self[kernel].descriptor_symbol(Place::Section(section, offset));
        self.add_symbol(symbol);
    }

    /// Every data symbol of 64 bytes whose name ends in `.kd`.
    pub fn kernel_descriptors(&self) -> impl Iterator<Item = FoundDescriptor<'_>> {
        self.symbols().filter_map(|(id, symbol)| {
            let name = symbol.name.strip_suffix(".kd").filter(|_| symbol.kind == SymbolKind::Data)?;
            let Place::Section(section, offset) = symbol.place else { return None };
            let bytes = self[section].data.get(usize::try_from(offset).ok()?..)?.first_chunk()?;
            Some(FoundDescriptor {
                name,
                symbol: id,
                section,
                offset,
                descriptor: KernelDescriptor::from_bytes(*bytes),
            })
        })
    }
}

impl Symbol {
    /// The symbol for this kernel's descriptor, which inherits its binding and visibility. The kernel itself becomes
    /// protected, so that the linker can fix the distance between the two.
    pub fn descriptor_symbol(&mut self, place: Place) -> Symbol {
        let name = [&self.name, ".kd"].concat();
        let size = KernelDescriptor::SIZE as u64;
        let symbol = Symbol { name, place, size, kind: SymbolKind::Data, ..*self };
        self.visibility = self.visibility.max(Visibility::Protected);
        symbol
    }

    /// Whether other code objects can see it once it is linked.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.visibility <= Visibility::Protected
    }
}

impl Relocation {
    /// Makes the descriptor at `descriptor_offset` point at `kernel`.
    pub fn kernel_entry(descriptor_offset: u64, kernel: SymbolId) -> Relocation {
        let field = KernelDescriptor::ENTRY_FIELD as u64;
        Relocation {
            offset: descriptor_offset + field,
            kind: RelocationKind::Relative64,
            symbol: kernel,
            addend: field as i64,
        }
    }
}

impl Index<SectionId> for Object {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.sections[id.0 as usize]
    }
}

impl IndexMut<SectionId> for Object {
    fn index_mut(&mut self, id: SectionId) -> &mut Section {
        &mut self.sections[id.0 as usize]
    }
}

impl Index<SymbolId> for Object {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Object {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.0 as usize]
    }
}
