//! The one compilation unit of `.debug_info`: the functions, and the calls that were inlined into them.
//! LLVM's tools find a line table in no other way.

use std::ops::Range;

use gimli::write::{Result, Writer as _};
use gimli::{DwAt, DwForm, DwTag, SectionId as DebugSection, constants::*};
use rustc_hash::FxHashMap;

use super::{ADDRESS_SIZE, INFALLIBLE, Writer, address};
use crate::{Object, SectionId};

const VERSION: u16 = 4;

/// A function, or a copy of one in place of a call.
pub struct Scope<'a> {
    pub name: &'a str,
    pub kind: ScopeKind<'a>,
    /// Its offsets in the code, with those of the scopes within it. A function has one range.
    pub ranges: Vec<Range<u32>>,
    /// The indices of the scopes within it.
    pub children: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum ScopeKind<'a> {
    Function {
        symbol: &'a str,
    },
    /// With the place of its call. The file is numbered as in the line table's rows.
    Inlined {
        file: usize,
        line: u32,
        column: u32,
    },
}

/// The kinds of entry. Each has two numbers in `.debug_abbrev`, of which the second is for an entry with children.
#[derive(Clone, Copy)]
enum Abbreviation {
    Unit,
    Function,
    Abstract,
    Inlined,
}

impl Abbreviation {
    const ALL: [Self; 4] = [Self::Unit, Self::Function, Self::Abstract, Self::Inlined];

    fn number(self, has_children: bool) -> u8 {
        1 + 2 * self as u8 + u8::from(has_children)
    }

    fn form(self) -> (DwTag, &'static [(DwAt, DwForm)]) {
        const NAME: (DwAt, DwForm) = (DW_AT_name, DW_FORM_string);
        const START: (DwAt, DwForm) = (DW_AT_low_pc, DW_FORM_addr);
        const SIZE: (DwAt, DwForm) = (DW_AT_high_pc, DW_FORM_data4);
        const CALL: [(DwAt, DwForm); 5] = [
            (DW_AT_abstract_origin, DW_FORM_ref4),
            (DW_AT_ranges, DW_FORM_sec_offset),
            (DW_AT_call_file, DW_FORM_udata),
            (DW_AT_call_line, DW_FORM_udata),
            (DW_AT_call_column, DW_FORM_udata),
        ];
        match self {
            Self::Unit => (DW_TAG_compile_unit, &[NAME, (DW_AT_stmt_list, DW_FORM_sec_offset), START, SIZE]),
            Self::Function => (DW_TAG_subprogram, &[NAME, (DW_AT_linkage_name, DW_FORM_string), START, SIZE]),
            Self::Abstract => (DW_TAG_subprogram, &[NAME, (DW_AT_inline, DW_FORM_data1)]),
            Self::Inlined => (DW_TAG_inlined_subroutine, &CALL),
        }
    }
}

struct Unit<'a> {
    code: SectionId,
    info: Writer,
    /// All of `.debug_ranges`.
    ranges: Vec<u8>,
    /// Where the abstract entry of each inlined function is.
    abstracts: FxHashMap<&'a str, u32>,
}

impl<'a> Unit<'a> {
    fn write(&mut self, name: &str, size: u32, scopes: &[Scope<'a>]) -> Result<()> {
        self.info.write_u32(0)?;
        self.info.write_u16(VERSION)?;
        self.info.write_offset(0, DebugSection::DebugAbbrev, 4)?;
        self.info.write_u8(ADDRESS_SIZE)?;
        self.open(Abbreviation::Unit.number(true), name)?;
        self.info.write_offset(0, DebugSection::DebugLine, 4)?;
        self.extent(&(0..size))?;

        let has_code = |index: &usize| !scopes[*index].ranges.is_empty();
        let (functions, inlined): (Vec<_>, Vec<_>) =
            (0..scopes.len()).filter(has_code).partition(|&at| matches!(scopes[at].kind, ScopeKind::Function { .. }));
        for name in inlined.into_iter().map(|index| scopes[index].name) {
            if !self.abstracts.contains_key(name) {
                self.abstracts.insert(name, self.info.len() as u32);
                self.open(Abbreviation::Abstract.number(false), name)?;
                self.info.write_u8(DW_INL_inlined.0)?;
            }
        }
        let mut path = vec![functions.iter()];
        while let Some(siblings) = path.last_mut() {
            if let Some(&index) = siblings.find(|index| has_code(index)) {
                let has_children = scopes[index].children.iter().any(has_code);
                self.scope(&scopes[index], has_children)?;
                path.extend(has_children.then(|| scopes[index].children.iter()));
            } else {
                self.info.write_u8(0)?;
                path.pop();
            }
        }
        self.info.write_u32_at(0, self.info.len() as u32 - 4)
    }

    fn scope(&mut self, scope: &Scope, has_children: bool) -> Result<()> {
        match scope.kind {
            ScopeKind::Function { symbol } => {
                self.open(Abbreviation::Function.number(has_children), scope.name)?;
                self.string(symbol)?;
                self.extent(&scope.ranges[0])
            }
            ScopeKind::Inlined { file, line, column } => {
                self.info.write_u8(Abbreviation::Inlined.number(has_children))?;
                self.info.write_u32(self.abstracts[scope.name])?;
                self.info.write_offset(self.ranges.len(), DebugSection::DebugRanges, 4)?;
                // They count from the unit's start, and so need no relocations. An empty one at 0 ends the list.
                for range in scope.ranges.iter().chain([&(0..0)]) {
                    let ends = [range.start, range.end].map(|offset| u64::from(offset).to_le_bytes());
                    self.ranges.extend_from_slice(ends.as_flattened());
                }
                [file as u64 + 1, line.into(), column.into()].into_iter().try_for_each(|it| self.info.write_uleb128(it))
            }
        }
    }

    fn open(&mut self, abbreviation: u8, name: &str) -> Result<()> {
        self.info.write_u8(abbreviation)?;
        self.string(name)
    }

    fn string(&mut self, text: &str) -> Result<()> {
        self.info.write(text.replace('\0', "?").as_bytes())?;
        self.info.write_u8(0)
    }

    fn extent(&mut self, offsets: &Range<u32>) -> Result<()> {
        self.info.write_address(address(self.code, offsets.start.into()), ADDRESS_SIZE)?;
        self.info.write_u32(offsets.end - offsets.start)
    }
}

impl Object {
    /// For an object that has a line table, and no other debug information.
    pub fn add_compilation_unit(&mut self, name: &str, code: SectionId, scopes: &[Scope]) {
        let abbreviations = self.section_named(".debug_abbrev");
        let data = &mut self[abbreviations].data;
        // Each of these numbers is below 128, and so its own LEB128.
        for (abbreviation, has_children) in Abbreviation::ALL.into_iter().flat_map(|it| [(it, false), (it, true)]) {
            let (tag, attributes) = abbreviation.form();
            data.extend([abbreviation.number(has_children), tag.0 as u8, has_children.into()]);
            data.extend(attributes.iter().flat_map(|(name, form)| [name.0 as u8, form.0 as u8]).chain([0; 2]));
        }
        data.push(0);

        let mut unit = Unit { code, info: Writer::new(), ranges: Vec::new(), abstracts: FxHashMap::default() };
        unit.write(name, self[code].size() as u32, scopes).expect(INFALLIBLE);
        let info = self.section_named(".debug_info");
        self.append_debug_section(info, &unit.info);
        if !unit.ranges.is_empty() {
            let ranges = self.section_named(DebugSection::DebugRanges.name());
            self[ranges].data = unit.ranges;
        }
    }
}
