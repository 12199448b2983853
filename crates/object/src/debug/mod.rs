//! DWARF, as far as a debugger or a profiler needs it to tell where a wave is: lines, inlined calls and stack frames.

pub mod frames;
pub mod lines;
mod read;
pub mod unit;

pub use read::SourcePlace;

use gimli::LittleEndian;
use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget};

use crate::{Object, Relocation, RelocationKind, SectionId, Symbol};

const ADDRESS_SIZE: u8 = 8;
const INFALLIBLE: &str = "writing to a vector cannot fail";

/// The bytes of a debug section, with the places in them that refer to other sections.
#[derive(Clone)]
struct Writer {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl Writer {
    fn new() -> Writer {
        Writer { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

/// An address as the writer knows it: each of its symbols is the start of the section with that index.
fn address(section: SectionId, offset: u64) -> Address {
    Address::Symbol { symbol: section.0 as usize, addend: offset as i64 }
}

impl Object {
    fn append_debug_section(&mut self, id: SectionId, written: &Writer) {
        let start = self[id].size();
        self[id].data.extend_from_slice(written.bytes.slice());
        for &write::Relocation { offset, size, target, addend, .. } in &written.relocations {
            let section = match target {
                RelocationTarget::Symbol(index) => SectionId(index as u32),
                RelocationTarget::Section(section) => self.section_named(section.name()),
            };
            let kind = if size == 8 { RelocationKind::Absolute64 } else { RelocationKind::Absolute32 };
            let symbol = self.add_symbol(Symbol::section_start(section));
            self[id].relocations.push(Relocation { offset: start + offset as u64, kind, symbol, addend });
        }
    }
}
