//! ELF files: reading either kind, and writing relocatable ones. The linker writes through [`file`] too.

pub(crate) mod file;
pub(crate) mod header;
mod read;
mod relocatable;

use object::elf;

use crate::{Binding, SymbolKind, Visibility};

/// The section index of a symbol in the local data share.
const SHN_AMDGPU_LDS: u16 = 0xff00;
const STT_AMDGPU_HSA_KERNEL: u8 = 10;

const SYMBOL_KINDS: [(SymbolKind, u8); 6] = [
    (SymbolKind::Unknown, elf::STT_NOTYPE),
    (SymbolKind::Data, elf::STT_OBJECT),
    (SymbolKind::Function, elf::STT_FUNC),
    (SymbolKind::Section, elf::STT_SECTION),
    (SymbolKind::File, elf::STT_FILE),
    (SymbolKind::KernelCode, STT_AMDGPU_HSA_KERNEL),
];

const BINDINGS: [(Binding, u8); 3] =
    [(Binding::Local, elf::STB_LOCAL), (Binding::Global, elf::STB_GLOBAL), (Binding::Weak, elf::STB_WEAK)];

const VISIBILITIES: [(Visibility, u8); 4] = [
    (Visibility::Default, elf::STV_DEFAULT),
    (Visibility::Protected, elf::STV_PROTECTED),
    (Visibility::Hidden, elf::STV_HIDDEN),
    (Visibility::Internal, elf::STV_INTERNAL),
];

/// The meaning of `number` in one of the tables above, whose rows stand in the order of their enumeration.
fn meaning<T: Copy>(table: &[(T, u8)], number: u8) -> Option<T> {
    table.iter().find(|row| row.1 == number).map(|row| row.0)
}
