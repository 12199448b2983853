//! Directives that choose the section.

use rustc_hash::FxHashMap;
use wavelift_object::{Section, SectionFlags, SectionId, SectionKind, SymbolKind};

use super::Assembler;
use crate::cursor::{Cursor, Number, unescape_name};
use crate::error::{Error, Result};
use crate::spelling::{SECTION_FLAGS, SECTION_KINDS};
use crate::symbols::{Definition, SymbolId};

/// What tells sections apart: the name, the group and the number after `unique`.
type Key = (String, Option<SymbolId>, Option<i64>);

#[derive(Default)]
pub(super) struct Sections {
    by_key: FxHashMap<Key, SectionId>,
    previous: Option<SectionId>,
    /// The current and the previous section at each `.pushsection`.
    stack: Vec<(SectionId, Option<SectionId>)>,
    /// The sections that belong to a group, with its signature and whether it is a comdat.
    pub grouped: Vec<(SectionId, SymbolId, bool)>,
}

impl Assembler<'_> {
    pub(super) fn start_in_text(&mut self) {
        self.section = self.find_or_add_section(Section { alignment: 4, ..Section::named(".text") }, None, None);
    }

    /// The section of this name outside any group, with the usual attributes if it is new.
    pub(super) fn section_named(&mut self, name: &str) -> SectionId {
        self.find_or_add_section(Section::named(name), None, None)
    }

    pub(super) fn find_or_add_section(
        &mut self,
        section: Section,
        group: Option<(SymbolId, bool)>,
        unique: Option<i64>,
    ) -> SectionId {
        let key = (section.name.clone(), group.map(|group| group.0), unique);
        *self.sections.by_key.entry(key).or_insert_with(|| {
            // A section's name stands for its start.
            let symbol = self.symbols.intern(&section.name);
            let id = self.object.add_section(section);
            if self.symbols[symbol].definition == Definition::Undefined {
                self.symbols.define(symbol, Definition::Label((id, 0)));
                (self.symbols[symbol].kind, self.symbols[symbol].unlisted) = (SymbolKind::Section, true);
            }
            self.sections.grouped.extend(group.map(|(signature, comdat)| (id, signature, comdat)));
            id
        })
    }

    fn switch_to(&mut self, section: SectionId) -> Result<()> {
        self.sections.previous = Some(std::mem::replace(&mut self.section, section));
        Ok(())
    }

    pub(super) fn standard_section(&mut self, name: &str) -> Result<()> {
        let section = self.section_named(name);
        self.switch_to(section)
    }

    /// `.section name, "flags", @kind, entry size, group, comdat, unique, number`, or `.section name, #flag, #flag`
    pub(super) fn section(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut section = Section::named(section_name(cursor)?);
        let (mut group, mut unique, states_flags) = (None, None, cursor.eat(b','));
        if states_flags && cursor.peek() == b'#' {
            section.flags |= flag_words(cursor)?;
        } else if states_flags {
            let (flags, is_grouped) = section_flags(cursor)?;
            section.flags |= flags;
            if cursor.peek() == b',' && !at_unique(cursor) {
                cursor.advance(1);
                section.kind = section_kind(cursor)?;
            }
            if flags.contains(SectionFlags::MERGE) {
                cursor.expect(b',')?;
                section.entry_size = self.bounded(cursor, 1..=u32::MAX.into(), "the size of an entry")? as u64;
            }
            if is_grouped {
                cursor.expect(b',')?;
                let signature = self.symbols.intern(cursor.symbol_name()?);
                group = Some((signature, !at_unique(cursor) && cursor.eat(b',') && cursor.eat_word("comdat")));
            }
            if at_unique(cursor) && cursor.eat(b',') && cursor.eat_word("unique") {
                cursor.expect(b',')?;
                unique = Some(self.symbols.integer(cursor)?);
            }
        }
        let attributes = |section: &Section| (section.kind, section.flags, section.entry_size);
        let stated = attributes(&section);
        let id = self.find_or_add_section(section, group, unique);
        self.switch_to(id)?;
        if states_flags && !stated.1.is_empty() && stated != attributes(&self.object[id]) {
            return Err(
                self.error(format!("section `{}` had other flags or another kind before", self.object[id].name))
            );
        }
        Ok(())
    }

    pub(super) fn push_section(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.sections.stack.push((self.section, self.sections.previous));
        self.section(cursor)
    }

    pub(super) fn pop_section(&mut self) -> Result<()> {
        let saved = self.sections.stack.pop().ok_or_else(|| self.error("this has no `.pushsection`"))?;
        (self.section, self.sections.previous) = saved;
        Ok(())
    }

    pub(super) fn previous_section(&mut self) -> Result<()> {
        self.switch_to(self.sections.previous.ok_or_else(|| self.error("no section came before this one"))?)
    }

    pub(super) fn ident(&mut self, cursor: &mut Cursor) -> Result<()> {
        let comment = self.find_or_add_section(Section::comment(), None, None);
        let current = std::mem::replace(&mut self.section, comment);
        let result = self.strings(cursor, &[0]);
        self.section = current;
        result
    }
}

/// Without quotes, a name runs up to a comma or a blank.
fn section_name(cursor: &mut Cursor) -> Result<String> {
    let start = cursor.position();
    let name = if cursor.peek() == b'"' {
        cursor.quoted()?
    } else {
        while !cursor.at_end() && cursor.peek() != b',' && cursor.span_from(start).end == cursor.position() {
            cursor.advance(cursor.peek_word().len().max(1));
        }
        cursor.slice(cursor.span_from(start))
    };
    if name.is_empty() || name.contains('\0') {
        return Err(Error::new(cursor.span_from(start), "expected a section's name"));
    }
    Ok(unescape_name(name).into_owned())
}

fn at_unique(cursor: &Cursor) -> bool {
    let mut ahead = *cursor;
    ahead.eat(b',') && ahead.eat_word("unique")
}

/// The flags, and whether `G` is among them.
fn section_flags(cursor: &mut Cursor) -> Result<(SectionFlags, bool)> {
    let start = cursor.position();
    let letters = cursor.quoted()?;
    let flag = |letter| {
        let known = SECTION_FLAGS.iter().find(|row| row.0 == letter).map(|row| row.1);
        known.ok_or_else(|| Error::new(cursor.span_from(start), format!("section flag `{letter}` is not supported")))
    };
    Ok((letters.chars().filter(|&letter| letter != 'G').map(flag).collect::<Result<_>>()?, letters.contains('G')))
}

/// The flags as Sun's assembler spells them, and Tensile with it.
fn flag_words(cursor: &mut Cursor) -> Result<SectionFlags> {
    const WORDS: [(&str, SectionFlags); 3] =
        [("alloc", SectionFlags::ALLOCATE), ("write", SectionFlags::WRITE), ("execinstr", SectionFlags::EXECUTE)];
    let mut flags = SectionFlags::empty();
    loop {
        cursor.expect(b'#')?;
        let known = WORDS.iter().find(|row| cursor.eat_word(row.0));
        flags |= known.ok_or_else(|| cursor.expected("`alloc`, `write` or `execinstr`"))?.1;
        if !cursor.eat(b',') {
            return Ok(flags);
        }
    }
}

fn section_kind(cursor: &mut Cursor) -> Result<SectionKind> {
    _ = cursor.eat(b'@') || cursor.eat(b'%');
    let mut after = *cursor;
    let kind = match after.number() {
        Ok(Number::Integer(number)) => u32::try_from(number).ok().map(SectionKind),
        _ => after.symbol_name().ok().and_then(|name| SECTION_KINDS.iter().find(|row| row.0 == name)).map(|row| row.1),
    };
    let kind = kind.ok_or_else(|| cursor.expected("a kind of section, such as `@progbits` or `@nobits`"))?;
    *cursor = after;
    Ok(kind)
}
