//! `.file` and `.loc`, which make a DWARF line table.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavelift_object::SectionKind;
use wavelift_object::debug::lines::{self, Entry, File, LineTable, Row, RowFlags};

use super::Assembler;
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::source::Location;

const NUMBER: std::ops::RangeInclusive<i64> = 0..=u32::MAX as i64;

#[derive(Default)]
pub(super) struct Lines {
    /// By their numbers, each with the directive that gave it.
    files: BTreeMap<u32, (File, Location)>,
    entries: Vec<Entry>,
    /// What the last `.loc` said, until some code takes it.
    pending: Option<Entry>,
    /// Unlike the other flags, that one holds until a `.loc` changes it.
    within_statement: bool,
}

impl Assembler<'_> {
    /// `.file number "directory" "name" md5 digest source "text"`. With a name alone it has no effect.
    pub(super) fn file(&mut self, cursor: &mut Cursor) -> Result<()> {
        if cursor.peek() == b'"' {
            return cursor.quoted().map(drop);
        }
        let number = self.bounded(cursor, NUMBER, "the file's number")? as u32;
        let mut file = File { directory: String::new(), name: path(cursor)?, md5: None };
        if cursor.peek() == b'"' {
            file.directory = std::mem::replace(&mut file.name, path(cursor)?);
        }
        if cursor.eat_word("md5") {
            let digest = cursor.peek_word().strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
            file.md5 = Some(digest.ok_or_else(|| cursor.expected("a digest of 32 hexadecimal digits"))?.to_be_bytes());
            cursor.advance(cursor.peek_word().len());
        }
        if cursor.eat_word("source") {
            cursor.quoted()?;
            self.warn(self.error("the embedded source is left out"));
        }
        let location = self.locate(self.keyword);
        if self.lines.files.entry(number).or_insert((file.clone(), location)).0 != file {
            return Err(self.error(format!("another file has the number {number} already")));
        }
        Ok(())
    }

    /// `.loc file line column options`
    pub(super) fn source_line(&mut self, cursor: &mut Cursor) -> Result<()> {
        // Two in a row each get an entry.
        self.attach_line();
        let (span, file) = (cursor.token_span(), plain_number(cursor)?);
        if !self.lines.files.contains_key(&file) {
            return Err(Error::new(span, format!("no `.file` has the number {file}")));
        }
        let mut optional = || if cursor.at_number() { plain_number(cursor) } else { Ok(0) };
        let (line, column) = (optional()?, optional()?);
        let row = Row { section: self.section, offset: 0, file: file as usize, line, column };
        let mut entry = Entry { row, discriminator: 0, flags: RowFlags::empty() };
        while let Some(option) = cursor.peek_name() {
            let before = *cursor;
            cursor.advance(option.len());
            match option {
                "basic_block" => entry.flags |= RowFlags::BASIC_BLOCK,
                "prologue_end" => entry.flags |= RowFlags::PROLOGUE_END,
                "epilogue_begin" => entry.flags |= RowFlags::EPILOGUE_BEGIN,
                "is_stmt" => self.lines.within_statement = self.bounded(cursor, 0..=1, "`is_stmt`")? == 0,
                "discriminator" => entry.discriminator = self.bounded(cursor, NUMBER, "the discriminator")? as u32,
                "isa" => _ = self.bounded(cursor, 0..=0, "`isa`")?,
                _ => return Err(before.expected("an option such as `is_stmt` or `prologue_end`")),
            }
        }
        entry.flags.set(RowFlags::STATEMENT, !self.lines.within_statement);
        self.lines.pending = Some(entry);
        Ok(())
    }

    /// Gives what comes next the line of the last `.loc`.
    #[inline]
    pub(super) fn attach_line(&mut self) {
        if let Some(mut entry) = self.lines.pending.take() {
            (entry.row.section, entry.row.offset) = self.position();
            self.lines.entries.push(entry);
        }
    }

    pub(super) fn write_line_table(&mut self) {
        let Lines { mut files, entries, .. } = std::mem::take(&mut self.lines);
        let Some((_, (_, first))) = files.first_key_value() else { return };
        let first = first.clone();
        let mut table = LineTable { primary: files.remove(&0).map(|(file, _)| file), files: Vec::new(), entries };
        for (expected, (number, (file, location))) in (1..).zip(files) {
            if number != expected {
                return self.fail(&location, format!("no `.file` has the number {expected}, which comes before this"));
            }
            table.files.push(file);
        }
        let section = self.section_named(lines::SECTION);
        if self.object[section].kind == SectionKind::ZEROS {
            return self.fail(&first, "section `.debug_line` can hold only zeros");
        }
        self.object.add_line_table(section, &table);
    }

    /// Makes a line table for the assembly text itself, if it has brought none of its own.
    pub(super) fn write_own_lines(&mut self) {
        let (mut files, mut indices) = (Vec::new(), FxHashMap::default());
        let rows = self.origins.iter().map(|((section, offset), location, _)| {
            let (name, line, column) = location.file_position();
            let file = *indices.entry(name).or_insert_with(|| {
                files.push(name);
                files.len() - 1
            });
            Row { section: *section, offset: *offset, file, line, column }
        });
        let rows = rows.collect();
        self.object.add_lines(&files, rows);
    }
}

/// The numbers of `.loc` have only blanks between them, so they cannot be expressions.
fn plain_number(cursor: &mut Cursor) -> Result<u32> {
    let number = cursor.peek_word().parse().map_err(|_| cursor.expected("a decimal number of at most 32 bits"))?;
    cursor.advance(cursor.peek_word().len());
    Ok(number)
}

fn path(cursor: &mut Cursor) -> Result<String> {
    let (start, path) = (cursor.position(), cursor.text_string()?);
    if path.contains('\0') {
        Err(Error::new(cursor.span_from(start), "a path cannot hold a zero byte"))
    } else {
        Ok(path)
    }
}
