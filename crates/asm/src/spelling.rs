//! How assembly spells the attributes of sections and symbols, for reading and for writing.

use wavelift_object::{SectionFlags, SectionKind, SymbolKind};

pub const SECTION_FLAGS: [(char, SectionFlags); 7] = [
    ('a', SectionFlags::ALLOCATE),
    ('e', SectionFlags::EXCLUDE),
    ('x', SectionFlags::EXECUTE),
    ('w', SectionFlags::WRITE),
    ('M', SectionFlags::MERGE),
    ('S', SectionFlags::STRINGS),
    ('R', SectionFlags::RETAIN),
];

pub const SECTION_KINDS: [(&str, SectionKind); 5] = [
    ("progbits", SectionKind::BYTES),
    ("nobits", SectionKind::ZEROS),
    ("note", SectionKind::NOTE),
    ("init_array", SectionKind::INIT_ARRAY),
    ("fini_array", SectionKind::FINI_ARRAY),
];

pub const SYMBOL_KINDS: [(&str, SymbolKind); 6] = [
    ("function", SymbolKind::Function),
    ("object", SymbolKind::Data),
    ("notype", SymbolKind::Unknown),
    ("STT_FUNC", SymbolKind::Function),
    ("STT_OBJECT", SymbolKind::Data),
    ("STT_NOTYPE", SymbolKind::Unknown),
];
