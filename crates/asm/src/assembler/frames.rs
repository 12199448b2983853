//! The `.cfi_` directives, which make DWARF's tables for unwinding the stack.
//!
//! Most of them stand for one instruction of such a table. `.cfi_escape` gives raw bytes, which is how compilers for
//! these GPUs say where lanes are saved, so the tables are kept as bytes throughout.

use wavelift_object::{Relocation, RelocationKind, Section, SectionFlags, SectionId, SectionKind, Symbol};

use super::Assembler;
use super::data::leb128;
use super::directives::each;
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::source::Location;
use crate::symbols::Position;

/// Distances in code and offsets in the frame both count dwords.
const FACTOR: u8 = 4;
const RETURN_ADDRESS_REGISTER: u8 = 16;

/// The `DW_CFA_` opcodes. The first three hold a small operand in their low six bits.
const ADVANCE_LOC: u8 = 0x40;
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;
const ADVANCE_LOC1: u8 = 0x02;
const OFFSET_EXTENDED: u8 = 0x05;
const RESTORE_EXTENDED: u8 = 0x06;
const UNDEFINED: u8 = 0x07;
const SAME_VALUE: u8 = 0x08;
const REGISTER: u8 = 0x09;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEF_CFA: u8 = 0x0c;
const DEF_CFA_REGISTER: u8 = 0x0d;
const DEF_CFA_OFFSET: u8 = 0x0e;
const OFFSET_EXTENDED_SF: u8 = 0x11;
const LLVM_DEF_ASPACE_CFA: u8 = 0x30;
/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`
const RELATIVE_POINTERS: u8 = 0x1b;

#[derive(Default)]
pub(super) struct Frames {
    /// Whether `.eh_frame` and `.debug_frame` are wanted, if `.cfi_sections` has said.
    sections: Option<[bool; 2]>,
    open: Option<Procedure>,
    closed: Vec<Procedure>,
}

struct Procedure {
    start: Position,
    location: Location,
    /// The offset that `program` has advanced to, and at last the procedure's end.
    reached: u64,
    frame_offset: i64,
    program: Vec<u8>,
}

impl Procedure {
    fn push(&mut self, opcode: u8, operands: &[i64]) {
        self.program.push(opcode);
        operands.iter().for_each(|&operand| self.program.extend(leb128(operand, false, 1)));
    }

    fn advance_to(&mut self, offset: u64) {
        let distance = (offset - self.reached) / u64::from(FACTOR);
        self.reached += distance * u64::from(FACTOR);
        match distance {
            0 => {}
            1..0x40 => self.program.push(ADVANCE_LOC | distance as u8),
            _ => {
                // The next opcodes take one, two and four bytes.
                let power = u8::from(distance > 0xff) + u8::from(distance > 0xffff);
                self.program.push(ADVANCE_LOC1 + power);
                self.program.extend(&distance.to_le_bytes()[..1 << power]);
            }
        }
    }

    fn save(&mut self, register: i64, offset: i64) {
        match (register, offset / i64::from(FACTOR)) {
            (_, factored @ ..0) => {
                self.push(OFFSET_EXTENDED_SF, &[register]);
                self.program.extend(leb128(factored, true, 1));
            }
            (..0x40, factored) => self.push(OFFSET | register as u8, &[factored]),
            (_, factored) => self.push(OFFSET_EXTENDED, &[register, factored]),
        }
    }

    /// Whether there is such a directive with so many operands.
    fn add(&mut self, directive: &str, operands: &[i64]) -> bool {
        match (directive, operands) {
            ("def_cfa", &[_, offset]) | ("llvm_def_aspace_cfa", &[_, offset, _]) | ("def_cfa_offset", &[offset]) => {
                self.frame_offset = offset;
                self.push([DEF_CFA_OFFSET, DEF_CFA, LLVM_DEF_ASPACE_CFA][operands.len() - 1], operands);
            }
            ("adjust_cfa_offset", &[change]) => {
                return self.add("def_cfa_offset", &[self.frame_offset.wrapping_add(change)]);
            }
            ("def_cfa_register", [_]) => self.push(DEF_CFA_REGISTER, operands),
            ("offset", &[register @ (0..), offset]) => self.save(register, offset),
            ("rel_offset", &[register @ (0..), offset]) => self.save(register, offset.wrapping_sub(self.frame_offset)),
            ("register", [_, _]) => self.push(REGISTER, operands),
            ("restore", &[register @ 0..0x40]) => self.push(RESTORE | register as u8, &[]),
            ("restore", [_]) => self.push(RESTORE_EXTENDED, operands),
            ("undefined", [_]) => self.push(UNDEFINED, operands),
            ("same_value", [_]) => self.push(SAME_VALUE, operands),
            ("remember_state", []) => self.push(REMEMBER_STATE, operands),
            ("restore_state", []) => self.push(RESTORE_STATE, operands),
            ("escape", _) => self.program.extend(operands.iter().map(|&byte| byte as u8)),
            _ => return false,
        }
        true
    }
}

impl Assembler<'_> {
    /// `name` is what follows `.cfi_`.
    pub(super) fn frame_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        let (position, keyword) = (self.position(), self.keyword);
        if name == "sections" {
            let sections = self.frames.sections.insert([false; 2]);
            return each(cursor, |cursor| {
                let index = [".eh_frame", ".debug_frame"].iter().position(|name| cursor.eat_word(name));
                sections[index.ok_or_else(|| cursor.expected("`.eh_frame` or `.debug_frame`"))?] = true;
                Ok(())
            });
        }
        if name == "startproc" {
            cursor.eat_word("simple");
            let location = self.locate(keyword);
            let procedure =
                Procedure { start: position, location, reached: position.1, frame_offset: 0, program: Vec::new() };
            return self
                .frames
                .open
                .replace(procedure)
                .map_or(Ok(()), |_| Err(self.error("the last one has no `.cfi_endproc`")));
        }
        let mut operands = Vec::new();
        each(cursor, |cursor| self.symbols.integer(cursor).map(|operand| operands.push(operand)))?;
        let procedure = self.frames.open.as_mut().filter(|procedure| procedure.start.0 == position.0);
        let procedure = procedure.ok_or_else(|| Error::new(keyword, "this has no `.cfi_startproc` in its section"))?;
        if name == "endproc" {
            procedure.reached = position.1;
            self.frames.closed.extend(self.frames.open.take());
            return Ok(());
        }
        procedure.advance_to(position.1);
        let known = procedure.add(name, &operands);
        if known {
            Ok(())
        } else {
            Err(self.error(format!("there is no `.cfi_{name}` with {} operands", operands.len())))
        }
    }

    pub(super) fn write_frame_tables(&mut self) {
        let Frames { sections, open, closed } = std::mem::take(&mut self.frames);
        if let Some(open) = open {
            self.fail(&open.location, "this has no `.cfi_endproc`");
        }
        let Some(first) = closed.first() else { return };
        let tables = [(".eh_frame", SectionFlags::ALLOCATE), (".debug_frame", SectionFlags::empty())];
        for ((name, flags), _) in tables.into_iter().zip(sections.unwrap_or([true, false])).filter(|pair| pair.1) {
            let section = self.find_or_add_section(Section { flags, ..Section::named(name) }, None, None);
            if self.object[section].kind == SectionKind::ZEROS {
                return self.fail(&first.location, format!("section `{name}` can hold only zeros"));
            }
            self.write_frame_table(section, &closed, !flags.is_empty());
        }
    }

    /// One common entry, and one for each procedure. A table that is loaded has relative pointers of 32 bits.
    fn write_frame_table(&mut self, id: SectionId, procedures: &[Procedure], is_loaded: bool) {
        let common = self.object[id].align(8);
        let (header, pointer_kind): (&[u8], _) = match is_loaded {
            true => (&[0, 0, 0, 0, 1, b'z', b'R', 0], RelocationKind::Relative32),
            false => (&[0xff, 0xff, 0xff, 0xff, 4, 0, 8, 0], RelocationKind::Absolute64),
        };
        let (augmentation, own_augmentation): (&[u8], &[u8]) =
            if is_loaded { (&[1, RELATIVE_POINTERS], &[0]) } else { (&[], &[]) };
        let (width, table) = (pointer_kind.width(), self.object.add_symbol(Symbol::section_start(id)));
        append_entry(
            &mut self.object[id].data,
            &[header, &[FACTOR, FACTOR, RETURN_ADDRESS_REGISTER], augmentation],
            width,
        );
        for (index, Procedure { start, reached, program, .. }) in procedures.iter().enumerate() {
            let code = self.object.add_symbol(Symbol::section_start(start.0));
            let section = &mut self.object[id];
            let entry = section.size();
            if !is_loaded {
                let kind = RelocationKind::Absolute32;
                section.relocations.push(Relocation { offset: entry + 4, kind, symbol: table, addend: common as i64 });
            }
            section.relocations.push(Relocation {
                offset: entry + 8,
                kind: pointer_kind,
                symbol: code,
                addend: start.1 as i64,
            });
            let to_common = if is_loaded { (entry + 4 - common) as u32 } else { 0 }.to_le_bytes();
            let size = (reached - start.1).to_le_bytes();
            let parts = [&to_common, &[0; 8][..width], &size[..width], own_augmentation, program];
            append_entry(&mut section.data, &parts, if index + 1 == procedures.len() { 8 } else { width });
        }
    }
}

/// Appends `parts` after their length, with padding up to `alignment`.
fn append_entry(table: &mut Vec<u8>, parts: &[&[u8]], alignment: usize) {
    let (start, contents) = (table.len() + 4, parts.concat());
    let end = (start + contents.len()).next_multiple_of(alignment);
    table.extend(((end - start) as u32).to_le_bytes().into_iter().chain(contents));
    table.resize(end, 0);
}
