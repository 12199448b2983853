//! Symbols.

use crate::SectionId;

/// An index into [`Object::symbols`](crate::Object::symbols).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Unknown,
    Data,
    Function,
    /// The nameless start of a section.
    Section,
    /// The name of a source file.
    File,
    /// A kernel of Mesa's compute ABI, which starts with a header of 256 bytes.
    KernelCode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

/// Ordered from the least restrictive to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    #[default]
    Default,
    Protected,
    Hidden,
    Internal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Undefined,
    /// An offset from the start of a section, in a linked object too.
    Section(SectionId, u64),
    Absolute(u64),
    /// Zeros that the linker allocates, shared with other common symbols of the name.
    Common {
        alignment: u64,
    },
    /// Local data share that the driver allocates.
    Lds {
        alignment: u64,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub place: Place,
    pub size: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
}

impl Symbol {
    /// A local symbol with no kind and no size.
    pub fn new(name: impl Into<String>, place: Place) -> Symbol {
        Symbol { name: name.into(), place, ..Symbol::default() }
    }

    /// A global symbol that something else defines.
    pub fn undefined(name: impl Into<String>) -> Symbol {
        Symbol { binding: Binding::Global, ..Symbol::new(name, Place::Undefined) }
    }

    pub fn section_start(section: SectionId) -> Symbol {
        Symbol { kind: SymbolKind::Section, ..Symbol::new("", Place::Section(section, 0)) }
    }

    /// Whether it serves relocations and listings only, and is left out of a file: a local name that starts with `.L`.
    pub fn is_temporary(&self) -> bool {
        self.binding == Binding::Local && (self.kind == SymbolKind::Section || self.name.starts_with(".L"))
    }
}
