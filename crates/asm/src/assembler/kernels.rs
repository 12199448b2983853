//! Kernel descriptors and metadata.

use std::mem::take;
use std::rc::Rc;

use wavelift_isa::Target;
use wavelift_object::descriptor::Directive;
use wavelift_object::{Abi, Field, KernelDescriptor, RelocationKind, SectionKind, SymbolKind, Visibility, metadata};

use super::Assembler;
use super::directives::suggestion;
use crate::cursor::Cursor;
use crate::error::{Error, Result, Span};
use crate::expression::Expression;
use crate::source::{Level, Location};
use crate::symbols::{Definition, Position};
use crate::yaml;

/// An `.amdhsa_kernel` block. Its values may depend on symbols that are set later.
pub(super) struct Descriptor {
    kernel: Rc<str>,
    start: Location,
    position: Position,
    lines: Vec<(Directive, Expression)>,
}

impl Assembler<'_> {
    /// Calls `line` for each statement of the block that ends with `closer`, and goes on after a bad one.
    pub(super) fn block(
        &mut self,
        cursor: &mut Cursor,
        closer: &str,
        mut line: impl FnMut(&mut Self, &mut Cursor) -> Result<()>,
    ) -> Result<()> {
        let body = self.body(cursor, (&[], &[closer]))?;
        let mut cursor = Cursor::at(&body.source.text[..body.span.end as usize], body.span.start);
        while !cursor.rest().is_empty() {
            if !cursor.at_end()
                && let Err(error) = line(self, &mut cursor).and_then(|()| cursor.expect_end())
            {
                self.report(Level::Error, &body.source, error);
                cursor.skip_statement();
            }
            cursor.next_line();
        }
        Ok(())
    }

    pub(super) fn kernel_descriptor(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (mut header, mut lines) = (*cursor, Vec::new());
        self.block(cursor, ".end_amdhsa_kernel", |this, cursor| {
            let (span, directive) = (cursor.token_span(), descriptor_line(cursor, &this.object.target)?);
            if lines.iter().any(|&(earlier, _)| earlier == directive) {
                return Err(Error::new(span, "this is given twice"));
            }
            lines.push((directive, this.symbols.expression(cursor)?));
            Ok(())
        })?;
        let (span, name) = (header.token_span(), header.symbol_name()?);
        header.expect_end()?;
        let position = self.position();
        if self.object[self.section].kind == SectionKind::ZEROS {
            return Err(self.only_zeros());
        }
        if !position.1.is_multiple_of(KernelDescriptor::SIZE as u64) {
            self.warn(self.error("a descriptor must be aligned to 64 bytes: put `.p2align 6` before it"));
        }

        // The descriptor's symbol is like the kernel's, which is then protected so that the linker can fix their distance.
        let (kernel, descriptor) = (self.symbols.intern(name), self.fresh_symbol(&format!("{name}.kd"), span)?);
        let (binding, visibility) = (self.symbols[kernel].binding, self.symbols[kernel].visibility);
        self.symbols[kernel].visibility = visibility.max(Visibility::Protected);
        self.symbols.define(descriptor, Definition::Label(position));
        let symbol = &mut self.symbols[descriptor];
        (symbol.binding, symbol.visibility) = (binding.or(symbol.binding), visibility);
        (symbol.kind, symbol.size) = (SymbolKind::Data, KernelDescriptor::SIZE as u64);

        let field = KernelDescriptor::ENTRY_FIELD as u64;
        let entry = self.symbols.relocated(kernel, RelocationKind::Relative64, field as i64, span);
        self.add_fixup(position.1 + field, super::fixups::Field::Data(8), entry);
        self.object[self.section].append_zeros(KernelDescriptor::SIZE as u64);
        let kernel = self.symbols[kernel].name.clone();
        self.descriptors.push(Descriptor { kernel, start: self.locate(self.keyword), position, lines });
        Ok(())
    }

    pub(super) fn fill_descriptors(&mut self) {
        for descriptor in take(&mut self.descriptors) {
            if let Err(error) = self.fill_descriptor(&descriptor) {
                self.report(Level::Error, &descriptor.start.source, error);
            }
        }
    }

    fn fill_descriptor(
        &mut self,
        Descriptor { start, position: (section, offset), lines, .. }: &Descriptor,
    ) -> Result<()> {
        let values = lines.iter().map(|&(directive, value)| Ok((directive, self.symbols.evaluate_constant(value)?)));
        let values = values.collect::<Result<Vec<_>>>()?;
        let descriptor = KernelDescriptor::from_directives(&self.object.target, &values).map_err(|error| {
            let line = lines.iter().find(|line| line.0 == error.directive);
            Error::new(line.map_or(start.span, |line| line.1.span), error.message)
        })?;
        self.object[*section].data[*offset as usize..][..KernelDescriptor::SIZE].copy_from_slice(descriptor.as_bytes());
        Ok(())
    }

    /// Lane masks are spelled differently in each wave size, and a descriptor comes after the code that it describes.
    /// So if there are errors, the kernels that ask for the other size get another pass in that one.
    pub(super) fn reconsider_wave_sizes(&mut self) {
        let mut kernels = Vec::new();
        for Descriptor { kernel, lines, .. } in &self.descriptors {
            let line = lines.iter().find(|line| line.0 == Directive::Field(Field::Wave32));
            let mut target = self.options.target;
            if let Some(Ok(wave32)) = line.map(|line| self.symbols.evaluate_constant(line.1)) {
                target.set("wavefrontsize64", wave32 == 0).ok();
            }
            kernels.push((kernel.clone(), target));
        }
        if kernels.iter().any(|kernel| kernel.1 != self.options.target)
            && self.hints.kernels.is_empty()
            && self.has_errors()
        {
            self.hints.first_target = Some(kernels[0].1);
            self.hints.kernels = kernels.into_iter().collect();
        }
    }

    /// The old form of PAL's metadata: a register, its value, and so on.
    pub(super) fn register_pairs(&mut self, cursor: &mut Cursor) -> Result<()> {
        let mut numbers = Vec::new();
        while numbers.is_empty() || numbers.len() % 2 == 1 || !cursor.at_end() {
            if !numbers.is_empty() {
                cursor.expect(b',')?;
            }
            numbers.push(self.bounded(cursor, 0..=u32::MAX.into(), "a register or its value")? as u32);
        }
        let notes = self.notes()?;
        metadata::pal::append_old_note(&mut self.object[notes].data, numbers);
        Ok(())
    }

    pub(super) fn metadata(&mut self, cursor: &mut Cursor, closer: &str) -> Result<()> {
        let header = *cursor;
        cursor.skip_statement();
        let (text, start) = (self.source.clone(), cursor.position());
        // The block is not assembly, so only its lines are looked at.
        let is_closer =
            |&index: &usize| text.text[..start as usize + index].trim_end_matches([' ', '\t']).ends_with('\n');
        let length = memchr::memmem::find_iter(cursor.rest(), closer).find(is_closer);
        cursor.advance(length.map_or(cursor.rest().len(), |length| length + closer.len()));
        let length = length.ok_or_else(|| self.error(format!("this has no `{closer}`")))?;
        header.expect_end()?;

        let value = yaml::read(&text.text[start as usize..][..length]).map_err(|Error { span, message }| {
            Error::new(Span { start: start + span.start, end: start + span.end }, message)
        })?;
        if matches!(self.object.abi, Abi::Hsa(_)) {
            metadata::verify(&value).map_err(|error| self.error(error.message))?;
        }
        metadata::merge(&mut self.object.metadata, value);
        Ok(())
    }
}

/// Takes the first word of a line of an `.amdhsa_kernel` block.
fn descriptor_line(cursor: &mut Cursor, target: &Target) -> Result<Directive> {
    let (span, word) = (cursor.token_span(), cursor.peek_word());
    let name =
        word.strip_prefix(Directive::PREFIX).ok_or_else(|| cursor.expected("a line that starts with `.amdhsa_`"))?;
    cursor.advance(word.len());
    match Directive::all().find(|directive| directive.name(target) == name) {
        Some(directive) if directive.exists_on(target) => Ok(directive),
        Some(_) => Err(Error::new(span, format!("{} has no `{word}`", target.processor().name))),
        None => {
            let known = Directive::all().filter(|directive| directive.exists_on(target));
            let known: Vec<_> = known.map(|directive| [Directive::PREFIX, directive.name(target)].concat()).collect();
            let suggestion = suggestion(word, known.iter().map(String::as_str));
            Err(Error::new(span, format!("{} has no `{word}`{suggestion}", target.processor().name)))
        }
    }
}
