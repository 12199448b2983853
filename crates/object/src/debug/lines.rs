//! Line tables: which place in a source each instruction comes from, as DWARF's `.debug_line`.

use bitflags::bitflags;
use gimli::write::{self, FileInfo, LineProgram, LineString};
use gimli::{Encoding, Format, LineEncoding};

use super::{ADDRESS_SIZE, Writer, address};
use crate::{Object, SectionId};

pub const SECTION: &str = ".debug_line";

#[derive(Clone, Debug, Default)]
pub struct LineTable {
    /// File 0, which only DWARF 5 has. Without one, the table is of version 4.
    pub primary: Option<File>,
    /// The files with the numbers from 1 on.
    pub files: Vec<File>,
    /// In ascending order within each section.
    pub entries: Vec<Entry>,
}

/// Neither path holds a zero byte.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub directory: String,
    pub name: String,
    pub md5: Option<[u8; 16]>,
}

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

/// A row with all that `.loc` can say about it. Its file is a number of the table.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub row: Row,
    pub discriminator: u32,
    pub flags: RowFlags,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct RowFlags: u8 {
        /// A good place for a breakpoint.
        const STATEMENT = 1;
        const BASIC_BLOCK = 2;
        const PROLOGUE_END = 4;
        const EPILOGUE_BEGIN = 8;
    }
}

impl Object {
    /// Gives a relocatable object a line table, unless it has one.
    pub fn add_lines(&mut self, files: &[&str], mut rows: Vec<Row>) {
        if rows.is_empty() || self.find_section(SECTION).is_some() {
            return;
        }
        if !rows.is_sorted_by_key(|row| (row.section, row.offset)) {
            rows.sort_by_key(|row| (row.section, row.offset));
        }
        let file = |name: &&str| File { directory: String::new(), name: name.replace('\0', "?"), md5: None };
        let entry =
            |row: Row| Entry { row: Row { file: row.file + 1, ..row }, discriminator: 0, flags: RowFlags::STATEMENT };
        let (files, section) = (files.iter().map(file).collect::<Vec<_>>(), self.section_named(SECTION));
        self.add_line_program(section, &self.line_program(None, &files, rows.into_iter().map(entry)));
    }

    /// Appends `table` to `section`, which is usually `.debug_line`.
    pub fn add_line_table(&mut self, section: SectionId, table: &LineTable) {
        let mut entries = table.entries.clone();
        entries.sort_by_key(|entry| entry.row.section);
        self.add_line_program(section, &self.line_program(table.primary.as_ref(), &table.files, entries.into_iter()));
    }

    fn add_line_program(&mut self, section: SectionId, program: &LineProgram) {
        let mut out = write::DebugLine(Writer::new());
        let written = program.write(&mut out, program.encoding(), &mut Default::default(), &mut Default::default());
        written.expect("a line table with inline strings can always be written");
        self.append_debug_section(section, &out.0);
    }

    /// The `entries` of each section stand together.
    fn line_program(
        &self,
        primary: Option<&File>,
        files: &[File],
        entries: impl Iterator<Item = Entry>,
    ) -> LineProgram {
        let text = |text: &str| LineString::String(if text.is_empty() { "<unknown>" } else { text }.into());
        let info = |file: &File| FileInfo { md5: file.md5.unwrap_or_default(), ..FileInfo::default() };
        let encoding =
            Encoding { format: Format::Dwarf32, version: 4 + u16::from(primary.is_some()), address_size: ADDRESS_SIZE };
        let unnamed = File { directory: String::new(), name: String::new(), md5: None };
        let primary = primary.unwrap_or(&unnamed);
        let directory = LineString::String(primary.directory.as_str().into());
        let mut program = LineProgram::new(
            encoding,
            LineEncoding::default(),
            directory,
            None,
            text(&primary.name),
            Some(info(primary)),
        );
        program.file_has_md5 = files.iter().chain([primary]).all(|file| file.md5.is_some());

        let mut ids = vec![program.files().next().map(|file| file.0)];
        let mut taken: rustc_hash::FxHashSet<_> = ids.iter().flatten().copied().collect();
        for file in files {
            // Other sections refer to files by number, but the writer would merge two that are spelled alike.
            let mut directory = file.directory.clone();
            ids.push(loop {
                let directory_id = if directory.is_empty() {
                    program.default_directory()
                } else {
                    program.add_directory(text(&directory))
                };
                let id = program.add_file(text(&file.name), directory_id, Some(info(file)));
                if taken.insert(id) {
                    break Some(id);
                }
                directory += if directory.is_empty() { "." } else { "/." };
            });
        }

        let mut entries = entries.peekable();
        while let Some(&Entry { row: Row { section, offset: start, .. }, .. }) = entries.peek() {
            program.begin_sequence(Some(address(section, start)));
            while let Some(Entry { row, discriminator, flags }) = entries.next_if(|entry| entry.row.section == section)
            {
                let entry = program.row();
                entry.address_offset = row.offset - start;
                entry.file = ids.get(row.file).copied().flatten().unwrap_or(entry.file);
                (entry.line, entry.column, entry.discriminator) =
                    (row.line.into(), row.column.into(), discriminator.into());
                entry.is_statement = flags.contains(RowFlags::STATEMENT);
                entry.basic_block = flags.contains(RowFlags::BASIC_BLOCK);
                entry.prologue_end = flags.contains(RowFlags::PROLOGUE_END);
                entry.epilogue_begin = flags.contains(RowFlags::EPILOGUE_BEGIN);
                program.generate_row();
            }
            program.end_sequence(self[section].size() - start);
        }
        program
    }
}

#[cfg(test)]
mod tests {
    use wavelift_isa::Target;

    use super::*;
    use crate::Abi;
    use crate::debug::SourcePlace;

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
