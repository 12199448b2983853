//! One statement: its labels, and then an assignment, a macro call, a directive or an instruction.

use std::fmt::Write;

use wavelift_isa::{Feature, Inst};
use wavelift_object::SectionKind;

use super::Assembler;
use super::fixups::Field;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::instruction::{Fixup, Matcher, Parsed};
use crate::symbols::Definition;

impl Assembler<'_> {
    pub(super) fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        // A line that starts with `#` is a comment, such as the C preprocessor leaves behind.
        while !cursor.at_end() && cursor.peek() != b'#' {
            if self.is_skipping() {
                return self.skipped_statement(cursor);
            }
            let start = cursor.position();
            let word = match cursor.peek_word() {
                "" if cursor.peek() == b'"' => cursor.quoted()?,
                "" => return Err(cursor.expected("a label, an instruction or a directive")),
                word => {
                    cursor.advance(word.len());
                    word
                }
            };
            self.keyword = cursor.span_from(start);
            self.symbols.here = Some(self.position());
            if cursor.eat(b':') {
                self.label(word)?;
                continue;
            }
            if cursor.peek() == b'=' && cursor.peek_at(1) != b'=' {
                cursor.advance(1);
                self.assign(word, cursor)?;
            } else if let Some(definition) = self.macros.find(word) {
                self.call_macro(&definition, cursor)?;
            } else if word.starts_with('.') {
                self.directive(word, cursor)?;
            } else {
                self.instruction(word, cursor)?;
            }
            return cursor.expect_end();
        }
        Ok(())
    }

    fn label(&mut self, name: &str) -> Result<()> {
        let position = self.position();
        let is_quoted = self.keyword.end - self.keyword.start > name.len() as u32;
        if let (Ok(number), false) = (name.parse(), is_quoted) {
            self.symbols.define_numbered(number, position);
            return Ok(());
        }
        let id = self.fresh_symbol(name, self.keyword)?;
        self.symbols.define(id, Definition::Label(position));
        if let Some(target) = self.hints.kernels.get(name) {
            self.matcher = Matcher::new(target);
        }
        Ok(())
    }

    fn instruction(&mut self, mnemonic: &str, cursor: &mut Cursor) -> Result<()> {
        let Parsed { inst, encoded, fixup } = self.matcher.parse(mnemonic, self.keyword, cursor, &mut self.symbols)?;
        if self.object[self.section].kind == SectionKind::ZEROS {
            return Err(self.only_zeros());
        }
        self.count_registers(&inst);
        self.attach_line();
        if self.options.line_table {
            self.origins.push((self.position(), self.locate(self.keyword), self.matcher.target()));
        }
        let start = self.position().1;
        encoded.append_to(&mut self.object[self.section].data);
        if self.options.show_encodings {
            self.show_encoding(&inst, start, fixup.as_ref(), cursor);
        }
        match fixup {
            None => {}
            Some(Fixup::Literal(value)) => {
                let width = literal_bytes(&inst);
                self.add_fixup(self.position().1 - u64::from(width), Field::Literal(width), value);
            }
            Some(Fixup::Branch(label)) => {
                let padded = self.object.target.has(Feature::Offset3fBug) && self.growth() != 0;
                self.add_fixup(start, Field::Branch, label);
                if padded {
                    self.emit(&super::nop(&self.object.target))?;
                }
            }
        }
        Ok(())
    }

    /// Keeps `.amdgcn.next_free_vgpr` and `.amdgcn.next_free_sgpr` beyond the registers that instructions name.
    fn count_registers(&mut self, inst: &Inst) {
        let mut ends = [0; 2];
        let named = inst.dst.iter().chain(&inst.src).filter_map(|operand| operand.range());
        for range in named.chain(inst.extra_addresses.iter()) {
            if range.first.is_vgpr() || range.first.is_sgpr() {
                let end = &mut ends[usize::from(range.first.is_sgpr())];
                *end = (range.first.index() + u16::from(range.dwords)).max(*end);
            }
        }
        for (id, end) in self.register_counts.into_iter().zip(ends) {
            if let Definition::Constant(count) = &mut self.symbols[id].definition {
                *count = (*count).max(end.into());
            }
        }
    }

    /// Bytes that wait for a fixup show as `A`.
    fn show_encoding(&mut self, inst: &Inst, start: u64, fixup: Option<&Fixup>, cursor: &Cursor) {
        let (out, bytes) = (&mut self.encodings, &self.object[self.section].data[start as usize..]);
        let (pending, value) = match fixup {
            None => (0..0, None),
            Some(Fixup::Literal(value)) => (bytes.len() - usize::from(literal_bytes(inst))..bytes.len(), Some(value)),
            Some(Fixup::Branch(label)) => (0..2, Some(label)),
        };
        out.push('\t');
        match value {
            Some(value) => inst.print_symbolic(&self.object.target, out, cursor.slice(value.span)),
            None => inst.print(&self.object.target, out),
        }
        out.push_str(" ; encoding: ");
        for (index, byte) in bytes.iter().enumerate() {
            out.push(if index == 0 { '[' } else { ',' });
            if pending.contains(&index) {
                out.push('A');
            } else {
                write!(out, "{byte:#04x}").ok();
            }
        }
        out.push_str("]\n");
    }
}

fn literal_bytes(inst: &Inst) -> u8 {
    if inst.literal64().is_some() { 8 } else { 4 }
}
