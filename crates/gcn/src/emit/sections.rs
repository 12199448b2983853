//! Places code and variables in sections, with their symbols and relocations.
//!
//! A variable that no other object can see is placed only if something here names it.

use super::{Compiled, Output};
use crate::Options;
use crate::finish::FixupKind;
use rustc_hash::FxHashMap;
use wavelift_ir::{
    AddressSpace, Alias, Error, FunctionId, Global, GlobalId, Linkage, Module, Origin, SecondaryMap, Symbol, Visibility,
};
use wavelift_isa::{Feature, Generation, Inst, Target};
use wavelift_object::{self as elf, Binding, KernelCode, KernelDescriptor, Place, Relocation, RelocationKind};
use wavelift_object::{SectionId, SymbolId, SymbolKind};

const KERNEL_ALIGN: usize = 256;
const MOST_END_PADDING: usize = 17 * 64;
const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;

/// What comes before a function's own code.
#[derive(Default)]
pub struct Preamble {
    bytes: Vec<u8>,
    /// The offsets of literals that the driver fills in, and the symbols that it knows them by.
    blanks: Vec<(usize, &'static str)>,
    is_header: bool,
}

impl Preamble {
    pub fn header(code: &KernelCode) -> Self {
        Self { bytes: code.as_bytes().into(), blanks: Vec::new(), is_header: true }
    }

    /// The first instructions each have a literal for one of `symbols`.
    pub fn encode(insts: &[Inst], symbols: &[&'static str], target: &Target) -> Self {
        let mut preamble = Self::default();
        for (index, inst) in insts.iter().enumerate() {
            inst.encode(target).expect("a preamble has only what its target has").append_to(&mut preamble.bytes);
            preamble.blanks.extend(symbols.get(index).map(|&symbol| (preamble.bytes.len() - 4, symbol)));
        }
        preamble
    }

    /// Fills it up to `size` bytes with instructions that never run.
    pub fn padded_to(mut self, size: usize) -> Self {
        fill(&mut self.bytes, size, S_NOP);
        self
    }
}

/// Appends as many dwords of `filler` as fit into `size` bytes.
fn fill(code: &mut Vec<u8>, size: usize, filler: u32) {
    let start = code.len();
    code.resize(start + (size - start) / 4 * 4, 0);
    code[start..].as_chunks_mut().0.fill(filler.to_le_bytes());
}

pub struct Sections<'a> {
    module: &'a Module,
    options: &'a Options,
    output: Output,
    functions: SecondaryMap<FunctionId, Option<SymbolId>>,
    globals: SecondaryMap<GlobalId, Option<SymbolId>>,
    /// The variables that have been named, in that order.
    named: Vec<GlobalId>,
    /// The symbols that the assembly outside all functions defines or names.
    assembled: FxHashMap<String, SymbolId>,
}

impl<'a> Sections<'a> {
    pub fn new(mut object: elf::Object, module: &'a Module, options: &'a Options, compiled: &[Compiled]) -> Self {
        let assembled = object.symbols().map(|(id, symbol)| (symbol.name.clone(), id)).collect();
        let text = object.section_named(".text");
        object[text].align(4);
        // Beside its own code, a function may take a preamble and padding.
        let (bytes, origins) =
            compiled.iter().fold((MOST_END_PADDING, 0), |(bytes, origins), Compiled { code, .. }| {
                (bytes + code.bytes.len() + 2 * KERNEL_ALIGN, origins + code.origins.len())
            });
        object[text].data.reserve(bytes);
        let (origins, second_origins, functions) = (Vec::with_capacity(origins), Vec::new(), Vec::new());
        let output = Output { object, text, origins, second_origins, functions };
        Self {
            assembled,
            module,
            options,
            output,
            functions: SecondaryMap::new(),
            globals: SecondaryMap::new(),
            named: Vec::new(),
        }
    }

    /// The symbol, which stays undefined until something gives it a place.
    fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        let (known, linkage, visibility) = match symbol {
            Symbol::Function(id) => {
                (&mut self.functions[id], self.module.functions[id].linkage, self.module.functions[id].visibility)
            }
            Symbol::Global(id) => {
                (&mut self.globals[id], self.module.globals[id].linkage, self.module.globals[id].visibility)
            }
        };
        *known.get_or_insert_with(|| {
            if let Symbol::Global(id) = symbol {
                self.named.push(id);
            }
            let (object, name) = (&mut self.output.object, self.module.name(symbol));
            let own = undefined(name, linkage, visibility);
            let Some(&id) = self.assembled.get(name) else { return object.add_symbol(own) };
            if object[id].place == Place::Undefined {
                object[id] = own;
            }
            id
        })
    }

    /// The symbol for something that is named at `origin`.
    fn reference(&mut self, symbol: Symbol, origin: impl FnOnce() -> Origin) -> Result<SymbolId, Error> {
        let (is_missing, linkage) = match symbol {
            Symbol::Function(id) => (self.module.functions[id].body.is_none(), self.module.functions[id].linkage),
            Symbol::Global(id) if self.module.globals[id].is_placed_by_driver => (false, Linkage::External),
            Symbol::Global(id) if !holds_data(&self.module.globals[id]) => {
                let message = format!("`{}` is in GDS, so only code can hold its address", self.module.name(symbol));
                return Err(Error::new(origin(), message));
            }
            // A loader can provide a variable that is visible to it.
            Symbol::Global(id) => {
                let variable = &self.module.globals[id];
                (variable.initialiser.is_none() && variable.visibility != Visibility::Default, variable.linkage)
            }
        };
        let id = self.symbol(symbol);
        let is_missing = is_missing && self.output.object[id].place == Place::Undefined;
        if is_missing && linkage != Linkage::Weak && self.options.stands_alone {
            let name = self.module.name(symbol);
            let message =
                format!("`{name}` is declared but not defined; to link it in later, make a relocatable object");
            return Err(Error::new(origin(), message));
        }
        Ok(id)
    }

    fn define(
        &mut self,
        symbol: Symbol,
        section: SectionId,
        offset: u64,
        size: u64,
        origin: Origin,
    ) -> Result<(), Error> {
        let id = self.symbol(symbol);
        let defined = &mut self.output.object[id];
        if defined.place != Place::Undefined {
            return Err(Error::new(origin, format!("the module's assembly defines `{}` too", defined.name)));
        }
        defined.kind = if matches!(symbol, Symbol::Function(_)) { SymbolKind::Function } else { SymbolKind::Data };
        (defined.place, defined.size) = (Place::Section(section, offset), size);
        Ok(())
    }

    /// Fills the code up to a multiple of `align`, and then for `extra` bytes.
    fn pad_code(&mut self, align: usize, extra: usize, filler: u32) {
        let text = &mut self.output.object[self.output.text];
        text.alignment = text.alignment.max(align as u64);
        let size = text.data.len().next_multiple_of(align) + extra;
        fill(&mut text.data, size, filler);
    }

    pub fn add_code(&mut self, compiled: &Compiled, preamble: &Preamble) -> Result<(), Error> {
        let (function, code, text) = (&self.module.functions[compiled.id], &compiled.code, self.output.text);
        let align = function.attributes.code_align;
        if u64::from(align) > elf::MAX_ALIGNMENT {
            let message = format!("`{}` cannot be aligned to more than {} bytes", function.name, elf::MAX_ALIGNMENT);
            return Err(Error::new(function.origin, message));
        }
        self.pad_code(if function.is_entry_point() { KERNEL_ALIGN } else { 4 }.max(align as usize), 0, S_NOP);
        let entry = self.output.object[text].size();
        for &(offset, name) in &preamble.blanks {
            let object = &mut self.output.object;
            let known = object.symbols().find(|(_, symbol)| symbol.name == name).map(|(id, _)| id);
            let symbol = known.unwrap_or_else(|| object.add_symbol(elf::Symbol::undefined(name)));
            let (offset, kind) = (entry + offset as u64, RelocationKind::Absolute32Low);
            object[text].relocations.push(Relocation { offset, kind, symbol, addend: 0 });
        }
        self.output.object[text].data.extend_from_slice(&preamble.bytes);
        let start = self.output.object[text].size();
        self.output.object[text].data.extend_from_slice(&code.bytes);
        let moved = |&(offset, origin): &(u32, Origin)| (start as u32 + offset, origin);
        self.output.origins.extend(code.origins.iter().map(moved));
        self.output.second_origins.extend(code.second_origins.iter().map(moved));
        let offsets = entry as u32..start as u32 + code.bytes.len() as u32;
        self.output.functions.push(super::Placed { id: compiled.id, offsets, unwinding: code.unwinding.clone() });
        self.define(
            Symbol::Function(compiled.id),
            text,
            entry,
            (preamble.bytes.len() + code.bytes.len()) as u64,
            function.origin,
        )?;
        if preamble.is_header {
            let symbol = self.symbol(Symbol::Function(compiled.id));
            self.output.object[symbol].kind = SymbolKind::KernelCode;
        }
        for fixup in &code.fixups {
            let origin = || {
                code.origins
                    .iter()
                    .rfind(|(offset, _)| *offset <= fixup.offset)
                    .map_or(function.origin, |found| found.1)
            };
            let symbol = self.reference(fixup.symbol, origin)?;
            let kind = match fixup.kind {
                FixupKind::RelativeLow => RelocationKind::Relative32Low,
                FixupKind::RelativeHigh => RelocationKind::Relative32High,
                FixupKind::TableLow => RelocationKind::Got32Low,
                FixupKind::TableHigh => RelocationKind::Got32High,
                FixupKind::AbsoluteLow => RelocationKind::Absolute32Low,
                FixupKind::AbsoluteHigh => RelocationKind::Absolute32High,
            };
            let (offset, addend) = (start + u64::from(fixup.offset), fixup.addend.into());
            self.output.object[text].relocations.push(Relocation { offset, kind, symbol, addend });
        }
        Ok(())
    }

    /// The instruction prefetcher reads some cache lines past the last instruction, and must not run off the mapping.
    fn end_code(&mut self) {
        let target = &self.options.target;
        let (line, lines, filler) = match target.generation() {
            Generation::Gfx11 | Generation::Gfx12 => (128, 3, S_CODE_END),
            Generation::Gfx10 => (64, 3, S_CODE_END),
            Generation::Gfx9 if target.has(Feature::Gfx90aInsts) => (64, 16, S_NOP),
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => return,
        };
        self.pad_code(line, lines * line, filler);
    }

    pub fn add_descriptor(&mut self, kernel: FunctionId, descriptor: &KernelDescriptor) {
        let (symbol, section) = (self.symbol(Symbol::Function(kernel)), self.output.object.section_named(".rodata"));
        self.output.object.add_kernel_descriptor(section, symbol, descriptor);
    }

    pub fn add_kernel_alias(&mut self, alias: &Alias, descriptor: &KernelDescriptor) -> Result<(), Error> {
        if alias.offset != 0 {
            return Err(Error::new(alias.origin, format!("`{}` points into the middle of a kernel", alias.name)));
        }
        let (symbol, section) = (self.add_alias(alias)?, self.output.object.section_named(".rodata"));
        self.output.object.add_kernel_descriptor(section, symbol, descriptor);
        Ok(())
    }

    fn add_alias(&mut self, alias: &Alias) -> Result<SymbolId, Error> {
        let original = self.symbol(alias.symbol);
        let elf::Symbol { place: Place::Section(section, offset), kind, size, .. } = self.output.object[original]
        else {
            return Err(Error::new(
                alias.origin,
                format!("`{}` stands for something that is not defined here", alias.name),
            ));
        };
        let (place, size) =
            (Place::Section(section, offset.wrapping_add(alias.offset)), size.saturating_sub(alias.offset));
        let symbol = elf::Symbol { place, kind, size, ..undefined(&alias.name, alias.linkage, alias.visibility) };
        Ok(self.output.object.add_symbol(symbol))
    }

    pub fn add_register_pairs(&mut self, pairs: &[[u32; 2]]) {
        let section = self.output.object.section_named(".AMDGPU.config");
        self.output.object[section].data.extend(pairs.iter().flatten().flat_map(|dword| dword.to_le_bytes()));
    }

    /// Adds the variables and the aliases.
    pub fn finish(mut self) -> Result<Output, Error> {
        // Mesa puts code of its own right after a shader's.
        let is_hsa = matches!(self.options.runtime, elf::Abi::Hsa(_));
        if is_hsa || self.options.runtime == elf::Abi::Pal {
            self.end_code();
        }
        let module = self.module;
        let is_exported = |variable: &Global| {
            variable.initialiser.is_some() && matches!(variable.linkage, Linkage::External | Linkage::Weak)
        };
        let exported =
            module.globals.iter().filter(|(_, variable)| is_exported(variable)).map(|(id, _)| Symbol::Global(id));
        for symbol in exported.chain(module.kept.iter().copied()).chain(module.aliases.iter().map(|alias| alias.symbol))
        {
            if matches!(symbol, Symbol::Global(id) if holds_data(&module.globals[id])) {
                self.symbol(symbol);
            }
        }
        // A section of the source's choice may be walked as a list, so it gets all its variables, and in their order.
        for (id, _) in module.globals.iter().filter(|(_, variable)| variable.section.is_some() && holds_data(variable))
        {
            self.add_variable(id)?;
        }
        let mut placed = 0;
        while let Some(&id) = self.named.get(placed) {
            if module.globals[id].section.is_none() {
                self.add_variable(id)?;
            }
            placed += 1;
        }
        for alias in &module.aliases {
            match alias.symbol {
                Symbol::Function(id) if is_hsa && module.functions[id].is_kernel() => {}
                // No object knows the variables in another's LDS.
                Symbol::Global(id) if !holds_data(&module.globals[id]) => {}
                _ => drop(self.add_alias(alias)?),
            }
        }
        Ok(self.output)
    }

    fn add_variable(&mut self, id: GlobalId) -> Result<(), Error> {
        let variable = &self.module.globals[id];
        if variable.is_placed_by_driver {
            let symbol = self.symbol(Symbol::Global(id));
            let symbol = &mut self.output.object[symbol];
            symbol.place = Place::Lds { alignment: variable.layout.align.into() };
            (symbol.kind, symbol.size) = (SymbolKind::Data, variable.layout.size);
            return Ok(());
        }
        let Some(contents) = &variable.initialiser else { return Ok(()) };
        let is_zero = contents.addresses.is_empty() && contents.bytes.iter().all(|&byte| byte == 0);
        let name = match (variable.constant, contents.addresses.is_empty()) {
            _ if let Some(name) = &variable.section => name,
            (false, _) if is_zero => ".bss",
            (true, true) => ".rodata",
            (true, false) => ".data.rel.ro",
            (false, _) => ".data",
        };
        let section = self.output.object.section_named(name);
        let (size, align, bytes) =
            (variable.layout.size, u64::from(variable.layout.align), &mut self.output.object[section]);
        let takes_no_room = bytes.kind == elf::SectionKind::ZEROS;
        if takes_no_room && !is_zero || bytes.is_code() || bytes.kind == elf::SectionKind::NOTE {
            return Err(Error::new(variable.origin, format!("the section `{name}` cannot hold `{}`", variable.name)));
        }
        bytes.flags |= elf::SectionFlags::ALLOCATE;
        if !variable.constant || !contents.addresses.is_empty() {
            bytes.flags |= elf::SectionFlags::WRITE;
        }
        let limit = if takes_no_room { elf::MAX_ZERO_SIZE } else { elf::MAX_SIZE };
        if align > elf::MAX_ALIGNMENT || bytes.size() + size > limit {
            let message = format!(
                "`{}` does not fit: `{name}` holds {limit} bytes, aligned to at most {}",
                variable.name,
                elf::MAX_ALIGNMENT
            );
            return Err(Error::new(variable.origin, message));
        }
        let start = bytes.align(align);
        if !is_zero {
            bytes.data.extend_from_slice(&contents.bytes);
        }
        bytes.append_zeros((start + size).saturating_sub(bytes.size()));
        self.define(Symbol::Global(id), section, start, size, variable.origin)?;
        for address in &contents.addresses {
            let symbol = self.reference(address.symbol, || variable.origin)?;
            let kind = if address.bytes == 8 { RelocationKind::Absolute64 } else { RelocationKind::Absolute32 };
            let relocation = Relocation { offset: start + address.offset, kind, symbol, addend: address.addend };
            self.output.object[section].relocations.push(relocation);
        }
        Ok(())
    }
}

fn holds_data(variable: &Global) -> bool {
    !matches!(variable.space, AddressSpace::Local | AddressSpace::Region)
}

fn undefined(name: &str, linkage: Linkage, visibility: Visibility) -> elf::Symbol {
    let binding = match linkage {
        Linkage::External => Binding::Global,
        Linkage::Weak | Linkage::LinkOnce => Binding::Weak,
        Linkage::Internal | Linkage::Private => Binding::Local,
    };
    let visibility = match visibility {
        Visibility::Default => elf::Visibility::Default,
        Visibility::Hidden => elf::Visibility::Hidden,
        Visibility::Protected => elf::Visibility::Protected,
    };
    let name = if linkage == Linkage::Private { format!(".L{name}") } else { name.to_owned() };
    elf::Symbol { binding, visibility, ..elf::Symbol::new(name, Place::Undefined) }
}
