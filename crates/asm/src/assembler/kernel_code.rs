//! `.amd_kernel_code_t`: the 256 bytes before a kernel's code that Mesa's compute ABI has in place of a descriptor.

use wavelift_object::{KernelCode, SectionKind, SymbolKind};

use super::Assembler;
use super::directives::suggestion;
use super::fixups::Field;
use crate::cursor::Cursor;
use crate::error::{Error, Result};

impl Assembler<'_> {
    /// `.amdgpu_hsa_kernel name`
    pub(super) fn legacy_kernel(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.each_symbol(cursor, |symbol| symbol.kind = SymbolKind::KernelCode)
    }

    pub(super) fn kernel_code(&mut self, cursor: &mut Cursor) -> Result<()> {
        if self.object[self.section].kind == SectionKind::ZEROS {
            return Err(self.only_zeros());
        }
        let start = self.position().1;
        self.emit_repeated(KernelCode::new(&self.object.target).as_bytes(), 1)?;
        self.block(cursor, ".end_amd_kernel_code_t", |this, cursor| {
            let (span, name) = (cursor.token_span(), cursor.symbol_name()?);
            let known = || suggestion(name, KernelCode::names());
            let (offset, shift, width) =
                KernelCode::place(name).ok_or_else(|| Error::new(span, format!("unknown field{}", known())))?;
            cursor.expect(b'=')?;
            let value = this.symbols.expression(cursor)?;
            this.add_fixup(start + u64::from(offset), Field::Bits { shift, width }, value);
            Ok(())
        })
    }
}
