//! Line tables: which place in a source each instruction comes from, as DWARF's `.debug_line`.

use gimli::write::{self, Address, EndianVec, LineProgram, LineString, RelocateWriter, RelocationTarget};
use gimli::{ColumnType, EndianSlice, LittleEndian, Section as _};

use crate::{Object, Relocation, RelocationKind, SectionId, Symbol, SymbolId};

const SECTION: &str = ".debug_line";
const ENCODING: gimli::Encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 };

/// The place of the code from `offset` up to the next row. Lines and columns count from 1, and 0 is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub section: SectionId,
    pub offset: u64,
    /// An index into the list of file names.
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePlace {
    pub file: String,
    pub line: u32,
    /// 0 if it is unknown.
    pub column: u32,
}

struct Output {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Output {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        if let RelocationTarget::Symbol(symbol) = relocation.target {
            let (offset, symbol) = (relocation.offset as u64, SymbolId(symbol as u32));
            self.relocations.push(Relocation { offset, kind: RelocationKind::Absolute64, symbol, addend: 0 });
        }
    }
}

impl Object {
    /// Gives a relocatable object a line table, unless it has one.
    pub fn add_lines(&mut self, files: &[&str], mut rows: Vec<Row>) {
        if rows.is_empty() || self.find_section(SECTION).is_some() {
            return;
        }
        // DWARF ends a name with a zero, and a list with an empty name.
        let name =
            |file: &str| LineString::String(if file.is_empty() { "-".into() } else { file.replace('\0', "?") }.into());
        let mut program =
            LineProgram::new(ENCODING, gimli::LineEncoding::default(), name("."), None, name(files[0]), None);
        let directory = program.default_directory();
        let files: Vec<_> = files.iter().map(|file| program.add_file(name(file), directory, None)).collect();
        rows.sort_by_key(|row| (row.section, row.offset));
        for rows in rows.chunk_by(|a, b| a.section == b.section) {
            let start = self.add_symbol(Symbol::section_start(rows[0].section));
            program.begin_sequence(Some(Address::Symbol { symbol: start.0 as usize, addend: 0 }));
            for row in rows {
                let next = program.row();
                (next.address_offset, next.file) = (row.offset, files[row.file]);
                (next.line, next.column) = (row.line.into(), row.column.into());
                program.generate_row();
            }
            program.end_sequence(self[rows[0].section].size());
        }
        let mut output = write::DebugLine(Output { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
        let (mut line_strings, mut strings) = Default::default();
        program.write(&mut output, ENCODING, &mut line_strings, &mut strings).expect("version 4 holds any row");
        let section = self.section_named(SECTION);
        (self[section].data, self[section].relocations) = (output.0.bytes.into_vec(), output.0.relocations);
    }

    /// Where the code at `address` of a linked object comes from. A damaged table is as good as none.
    pub fn source_of(&self, address: u64) -> Option<SourcePlace> {
        let contents = |id: gimli::SectionId| {
            let bytes = self.find_section(id.name()).map_or(&[][..], |section| &self[section].data);
            gimli::Result::Ok(EndianSlice::new(bytes, LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(contents).ok()?;
        let mut offset = 0;
        while offset < dwarf.debug_line.reader().len() {
            let program =
                dwarf.debug_line.program(gimli::DebugLineOffset(offset), ENCODING.address_size, None, None).ok()?;
            offset += program.header().unit_length() + usize::from(program.header().format().initial_length_size());
            let (mut rows, mut previous) = (program.rows(), None::<gimli::LineRow>);
            while let Some((header, &row)) = rows.next_row().ok()? {
                if let Some(found) = previous.filter(|previous| (previous.address()..row.address()).contains(&address))
                {
                    let file = dwarf.attr_line_string(found.file(header)?.path_name()).ok()?.to_string_lossy().into();
                    let column = if let ColumnType::Column(column) = found.column() { column.get() as u32 } else { 0 };
                    return Some(SourcePlace { file, line: found.line()?.get() as u32, column });
                }
                previous = (!row.end_sequence()).then_some(row);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use wavelift_isa::Target;

    use super::*;
    use crate::Abi;

    #[test]
    fn places_survive_linking() {
        let mut object = Object::new(Target::parse("gfx900", "").unwrap(), Abi::DEFAULT);
        let section = object.section_named(".text");
        object[section].data = vec![0; 16];
        let row = |offset, file, line| Row { section, offset, file, line, column: 5 };
        object.add_lines(&["a.s", "b.inc"], vec![row(8, 1, 3), row(4, 0, 70), row(12, 0, 0)]);
        let linked = Object::read(&object.link().unwrap()).unwrap();
        let start = linked[linked.find_section(".text").unwrap()].address;
        let place = |file: &str, line| Some(SourcePlace { file: file.into(), line, column: 5 });
        let found = [0, 4, 8, 10, 12, 16].map(|offset| linked.source_of(start + offset));
        assert_eq!(found, [None, place("a.s", 70), place("b.inc", 3), place("b.inc", 3), None, None]);
    }
}
