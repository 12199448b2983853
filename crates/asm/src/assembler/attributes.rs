//! Directives that define symbols, or say what they are.

use wavelift_object::{Binding, MAX_ZERO_SIZE, Place, SymbolKind};

use super::Assembler;
use super::directives::each;
use super::fixups::Field;
use crate::cursor::Cursor;
use crate::error::{Error, Result, Span};
use crate::spelling::SYMBOL_KINDS;
use crate::symbols::{Definition, Symbol, SymbolId};

impl Assembler<'_> {
    /// The symbol of this name, which is about to get its one definition.
    pub(super) fn fresh_symbol(&mut self, name: &str, span: Span) -> Result<SymbolId> {
        let id = self.symbols.intern(name);
        match self.symbols[id].definition {
            _ if matches!(name, "" | ".") => Err(Error::new(span, "this cannot name a symbol")),
            Definition::Undefined => Ok(id),
            _ => Err(Error::new(span, format!("`{name}` is already defined"))),
        }
    }

    /// Takes the name of a symbol that is about to get its one definition, and the comma after it.
    fn fresh_name(&mut self, cursor: &mut Cursor) -> Result<SymbolId> {
        let (span, name) = (cursor.token_span(), cursor.symbol_name()?);
        cursor.expect(b',')?;
        self.fresh_symbol(name, span)
    }

    /// `.set name, value`
    pub(super) fn set(&mut self, cursor: &mut Cursor, may_replace: bool) -> Result<()> {
        self.keyword = cursor.token_span();
        let name = cursor.symbol_name()?;
        if !may_replace {
            self.fresh_symbol(name, self.keyword)?;
        }
        cursor.expect(b',')?;
        self.assign(name, cursor)
    }

    pub(super) fn assign(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        if name == "." {
            return self.advance_to(cursor);
        }
        let expression = self.symbols.expression(cursor)?;
        let old = self.symbols.intern(name);
        if !matches!(self.symbols[old].definition, Definition::Constant(_) | Definition::Expression(_)) {
            self.fresh_symbol(name, self.keyword)?;
        }
        let constant = self.symbols.take_constant(expression);
        let id = self.symbols.assign(name, constant.map_or(Definition::Expression(expression), Definition::Constant));
        if constant.is_none() {
            self.assignments.push((id, self.locate(expression.span)));
        }
        self.register_counts.iter_mut().filter(|count| **count == old).for_each(|count| *count = id);
        Ok(())
    }

    pub(super) fn each_symbol(&mut self, cursor: &mut Cursor, change: fn(&mut Symbol)) -> Result<()> {
        each(cursor, |cursor| {
            let id = self.symbols.intern(cursor.symbol_name()?);
            change(&mut self.symbols[id]);
            Ok(())
        })
    }

    /// `.type name, @kind`
    pub(super) fn symbol_type(&mut self, cursor: &mut Cursor) -> Result<()> {
        let id = self.symbols.intern(cursor.symbol_name()?);
        cursor.eat(b',');
        _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
        let (before, name) = (*cursor, cursor.symbol_name().unwrap_or_default());
        let kind = SYMBOL_KINDS.iter().find(|row| row.0 == name).map(|row| row.1);
        self.symbols[id].kind = kind.ok_or_else(|| before.expected("`@function`, `@object` or `@notype`"))?;
        Ok(())
    }

    /// `.size name, bytes`
    pub(super) fn symbol_size(&mut self, cursor: &mut Cursor) -> Result<()> {
        let id = self.symbols.intern(cursor.symbol_name()?);
        cursor.expect(b',')?;
        let size = self.symbols.expression(cursor)?;
        self.add_fixup(0, Field::SizeOf(id), size);
        Ok(())
    }

    /// `.comm name, size, power of two`. A local one is placed in `.bss` at once.
    pub(super) fn common(&mut self, cursor: &mut Cursor, is_local: bool) -> Result<()> {
        let id = self.fresh_name(cursor)?;
        let size = self.bounded(cursor, 0..=MAX_ZERO_SIZE as i64, "the size")? as u64;
        let alignment = if cursor.eat(b',') { self.power_alignment(cursor)? } else { 1 };
        if !is_local && self.symbols[id].binding != Some(Binding::Local) {
            self.define_elsewhere(id, Place::Common { alignment }, size);
            return Ok(());
        }
        let bss = self.section_named(".bss");
        let offset = self.object[bss].align(alignment);
        self.symbols.define(id, Definition::Label((bss, offset)));
        (self.symbols[id].kind, self.symbols[id].size) = (SymbolKind::Data, size);
        let current = std::mem::replace(&mut self.section, bss);
        let result = self.emit_repeated(&[0], size);
        self.section = current;
        result
    }

    /// `.amdgpu_lds name, size, alignment`
    pub(super) fn lds_variable(&mut self, cursor: &mut Cursor) -> Result<()> {
        let id = self.fresh_name(cursor)?;
        let size = self.bounded(cursor, 0..=self.object.target.processor().lds_bytes.into(), "the size")?;
        let alignment = if cursor.eat(b',') { self.byte_alignment(cursor)? } else { 4 };
        self.define_elsewhere(id, Place::Lds { alignment }, size as u64);
        Ok(())
    }

    fn define_elsewhere(&mut self, id: SymbolId, place: Place, size: u64) {
        self.symbols.define(id, Definition::Elsewhere(place));
        let symbol = &mut self.symbols[id];
        (symbol.kind, symbol.size) = (SymbolKind::Data, size);
        symbol.binding.get_or_insert(Binding::Global);
    }
}
