//! The ELF file that holds kernels.

use std::collections::BTreeSet;
use std::ops::Range;

use wavelift_asm::ListingStyle;
use wavelift_object::debug::SourcePlace;
use wavelift_object::{Binding, Object, Place, bundle, r600};

use crate::target::Family;
use crate::{Diagnostic, Result, Severity, Target};

/// Every processor has this feature.
const WAVE64: &str = "wavefrontsize64";

/// An ELF file with code for one processor: either relocatable, or linked and ready for a runtime to load.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeObject {
    name: String,
    bytes: Vec<u8>,
    target: Target,
    linked: bool,
    warnings: Vec<Diagnostic>,
}

impl CodeObject {
    /// Takes the contents of a file, whoever made it. Diagnostics call it `name`.
    pub fn read(name: &str, bytes: Vec<u8>) -> Result<CodeObject> {
        let header = match r600::Object::recognises(&bytes) {
            true => r600::Object::read(&bytes).map(|object| (Family::R600(object.chip), false)),
            false => Object::read(&bytes).map(|object| (Family::Gcn(object.target), object.linked)),
        };
        let (family, linked) = header.map_err(|error| object_error(name, error))?;
        Ok(CodeObject { name: name.to_owned(), bytes, target: Target(family), linked, warnings: Vec::new() })
    }

    /// Takes a code object, or all those in a clang offload bundle or in a HIP program.
    pub fn read_all(name: &str, bytes: Vec<u8>) -> Result<Vec<CodeObject>> {
        if r600::Object::recognises(&bytes) || !bundle::recognises(&bytes) {
            return Ok(vec![CodeObject::read(name, bytes)?]);
        }
        let entries = bundle::entries(&bytes).map_err(|error| object_error(name, error))?;
        entries.into_iter().map(|entry| CodeObject::read(&format!("{name}({})", entry.id), entry.bytes)).collect()
    }

    /// Whether a file with these contents is meant for [`CodeObject::read_all`], rather than being IR or assembly.
    pub fn recognises(bytes: &[u8]) -> bool {
        Object::is_elf(bytes) || bundle::recognises(bytes)
    }

    /// Writes what the compiler or the assembler has made of the source called `name`.
    pub(crate) fn write(name: &str, object: Object, linked: bool) -> Result<CodeObject> {
        let target = Target(Family::Gcn(object.target));
        let bytes = if linked { object.link() } else { Ok(object.to_relocatable()) };
        Ok(CodeObject {
            name: name.to_owned(),
            bytes: bytes.map_err(|error| object_error(name, error))?,
            target,
            linked,
            warnings: Vec::new(),
        })
    }

    pub(crate) fn with_warnings(self, warnings: Vec<Diagnostic>) -> CodeObject {
        CodeObject { warnings, ..self }
    }

    /// Links relocatable objects into a loadable one.
    pub fn link(inputs: &[CodeObject]) -> Result<CodeObject> {
        let objects = inputs.iter().map(|input| Ok((input.name(), input.object()?))).collect::<Result<_>>()?;
        let bytes = wavelift_object::link(objects).map_err(|error| match error.input {
            Some(input) => object_error(inputs[input].name(), error),
            None if inputs.len() == 1 => object_error(inputs[0].name(), error),
            None => Diagnostic::error(error),
        })?;
        CodeObject::read("the linked object", bytes)
    }

    /// What diagnostics call it: the name of the file or of the source that it came from.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The processor that it is for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether a runtime can load it. Otherwise it is relocatable.
    pub fn is_linked(&self) -> bool {
        self.linked
    }

    /// The symbols that a linker or the loader must still find a definition for. Weak ones need none.
    pub fn undefined_symbols(&self) -> Result<Vec<String>> {
        let symbols = self.object()?.symbols.into_iter();
        Ok(symbols
            .filter(|it| it.place == Place::Undefined && it.binding == Binding::Global)
            .map(|it| it.name)
            .collect())
    }

    /// What the assembler had to say about its source.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Its code, data, descriptors and metadata as assembly that gives the same code again.
    pub fn listing(&self) -> Result<String> {
        self.list(ListingStyle::Plain)
    }

    /// The [listing](CodeObject::listing), with each instruction's address and encoding in a comment.
    pub fn disassembly(&self) -> Result<String> {
        self.list(ListingStyle::Annotated)
    }

    /// Says that code without a descriptor runs in waves of 64 lanes, which a file does not record. Listings spell
    /// lane masks accordingly.
    #[must_use]
    pub fn with_wave64(mut self) -> CodeObject {
        if let Family::Gcn(target) = &mut self.target.0 {
            target.set(WAVE64, true).ok();
        }
        self
    }

    fn list(&self, style: ListingStyle) -> Result<String> {
        if let Some(object) = self.r600_object()? {
            return wavelift_asm::r600::listing(&object, style)
                .map_err(|cause| Diagnostic::error(cause).in_file(&self.name));
        }
        let mut object = self.object()?;
        if self.target.wave_size() == 64 {
            object.target.set(WAVE64, true).ok();
        }
        Ok(wavelift_asm::listing(&object, style))
    }

    /// The contents of its file.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The contents of its file.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Places a diagnostic at the source of the instruction that has this address once linked, if a line table gives it,
    /// and adds a note for each call that it was inlined at.
    pub(crate) fn place(&self, diagnostic: Diagnostic, address: u64) -> Diagnostic {
        let Some(object) = self.linked_object() else { return self.place_at(diagnostic, None) };
        let calls = object.call_sites([address]).into_iter().flatten();
        calls
            .map(|call| self.place_at(Diagnostic::new(Severity::Note, "called from here"), Some(&call)))
            .fold(self.place_at(diagnostic, object.source_of(address).as_ref()), Diagnostic::with_related)
    }

    /// The source of the instruction at each of these addresses.
    pub(crate) fn places_of(&self, addresses: Vec<u64>) -> Vec<Option<SourcePlace>> {
        let wanted = BTreeSet::from_iter(addresses.iter().copied());
        let is_wanted = |row: &Range<u64>| wanted.range(row.start..).next().is_some_and(|&next| next < row.end);
        let object = addresses.first().and_then(|_| self.linked_object());
        let mut rows = object.map(|object| object.sources(is_wanted)).unwrap_or_default();
        rows.sort_by_key(|row| row.0.end);
        let place = |address| {
            let row = rows.get(rows.partition_point(|row| row.0.end <= address));
            row.filter(|row| row.0.contains(&address)).map(|row| row.1.clone())
        };
        addresses.into_iter().map(place).collect()
    }

    fn linked_object(&self) -> Option<Object> {
        Object::read(&self.bytes).and_then(Object::into_loadable).ok()
    }

    pub(crate) fn place_at(&self, diagnostic: Diagnostic, source: Option<&SourcePlace>) -> Diagnostic {
        match source {
            Some(source) => diagnostic.in_file(&source.file).at_position(source.line, source.column.max(1)),
            None => diagnostic.in_file(&self.name),
        }
    }

    pub(crate) fn r600_object(&self) -> Result<Option<r600::Object>> {
        let object = matches!(self.target.0, Family::R600(_)).then(|| r600::Object::read(&self.bytes));
        object.transpose().map_err(|error| object_error(&self.name, error))
    }

    fn object(&self) -> Result<Object> {
        self.target.gcn("linking")?;
        Object::read(&self.bytes).map_err(|error| object_error(&self.name, error))
    }
}

/// The diagnostic for a fault in the code object called `name`.
pub(crate) fn object_error(name: &str, error: wavelift_object::Error) -> Diagnostic {
    let diagnostic = Diagnostic::error(error.message).in_file(name);
    match error.offset {
        Some(offset) => diagnostic.at_offset(offset),
        None => diagnostic,
    }
}
