//! An object as assembly that gives the same bytes and relocations again, here and under `llvm-mc`.
//!
//! Code is decoded from its bytes, so one writer serves the compiler and the disassembler. Whatever has no exact
//! spelling as an instruction or a directive is written as data.

mod code;
mod data;
mod hex;
mod names;
mod unlink;

use std::fmt::Write;

pub(crate) use code::branch_target;
pub use hex::disassemble_hex;
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_isa::pipeline::MsbFlow;
use wavelift_isa::{Feature, Syntax, Target};
use wavelift_object::descriptor::Directive;
use wavelift_object::{
    Abi, Binding, KernelCode, KernelDescriptor, Object, Place, Relocation, RelocationKind, SectionFlags,
};
use wavelift_object::{FoundDescriptor, SectionId, SymbolId, SymbolKind, Visibility, metadata};

use crate::spelling::{SECTION_FLAGS, SECTION_KINDS, SYMBOL_KINDS};
use crate::symbols::Symbols;
use crate::yaml;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListingStyle {
    Plain,
    /// With each instruction's address and encoding in a comment.
    Annotated,
}

const KERNEL_ALIGNMENT: u64 = 256;

pub fn listing(object: &Object, style: ListingStyle) -> String {
    let unlinked = object.linked.then(|| unlink::unlink(object.clone()));
    let mut writer =
        Writer::new(unlinked.as_ref().unwrap_or(object), (style == ListingStyle::Annotated).then_some(object));
    writer.header();
    writer.sections();
    writer.metadata();
    writer.out
}

/// Writes a line. That cannot fail on a string.
macro_rules! put {
    ($out:expr, $($argument:tt)*) => { _ = writeln!($out, $($argument)*) };
}
use put;

/// A descriptor that can be written as an `.amdhsa_kernel` block.
struct Block {
    kernel: SymbolId,
    lines: Vec<(Directive, i64)>,
}

/// Where a symbol's extent ends or starts. At one offset, ends come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    End(SymbolId),
    Start(SymbolId),
}

/// One section on its way into the listing.
struct Walk {
    id: SectionId,
    position: u64,
    /// Those that are still to come, the next one last.
    relocations: Vec<Relocation>,
    /// Up to where there is no padding, since a function covers it or it has been looked at.
    code_end: u64,
    /// In a section of code, where the data that a symbol covers ends.
    data_end: u64,
    /// Each line of code: its offset in the section and in the listing.
    lines: Vec<(u64, usize)>,
    /// The offsets that branches lead to and that have no symbol.
    targets: Vec<u64>,
    modes: MsbFlow,
}

struct Writer<'a> {
    object: &'a Object,
    /// The object as it came, if its addresses and encodings are to be shown.
    annotated: Option<&'a Object>,
    names: Names,
    /// By the descriptor's symbol.
    blocks: FxHashMap<SymbolId, Block>,
    /// For each kernel, the target of its code, and its descriptor's symbol if that is written as a block.
    kernels: FxHashMap<SymbolId, (Target, Option<SymbolId>)>,
    /// The target of the code at hand.
    target: Target,
    /// For reading instructions back. It stays empty.
    symbols: Symbols,
    /// The shapes of instruction that have been read back.
    readable: FxHashMap<code::Shape, Syntax>,
    out: String,
}

impl<'a> Writer<'a> {
    fn new(object: &'a Object, annotated: Option<&'a Object>) -> Writer<'a> {
        let size: usize = object.sections.iter().map(|section| section.data.len()).sum();
        let out = String::with_capacity(size * if annotated.is_none() { 8 } else { 16 });
        let (blocks, kernels, symbols, readable) = Default::default();
        let mut writer = Writer {
            object,
            annotated,
            names: Names::new(object),
            blocks,
            kernels,
            target: object.target,
            symbols,
            readable,
            out,
        };
        writer.symbols.has_declared_target = true;
        writer.find_kernels();
        writer
    }

    fn find_kernels(&mut self) {
        let object = self.object;
        let described = object.metadata.iter().flat_map(metadata::kernels).flatten();
        let counts: FxHashMap<_, _> =
            described.map(|kernel| (kernel.symbol, (kernel.vgpr_count, kernel.sgpr_count))).collect();
        let relocations =
            object.sections().flat_map(|(id, section)| section.relocations.iter().map(move |entry| (id, entry)));
        let relocations: FxHashMap<_, _> = relocations.map(|(id, entry)| ((id, entry.offset), entry)).collect();
        let functions = object
            .symbols()
            .filter(|(_, symbol)| matches!(symbol.place, Place::Section(id, _) if object[id].is_code()));
        let functions: FxHashMap<_, _> = functions.map(|(id, symbol)| (symbol.name.as_str(), id)).collect();
        for FoundDescriptor { name, symbol, section, offset, descriptor } in object.kernel_descriptors() {
            let Some(&kernel) = functions.get(name) else { continue };
            // The directive derives the descriptor's symbol and its one relocation from the kernel.
            let mut found =
                (offset..offset + KernelDescriptor::SIZE as u64).filter_map(|at| relocations.get(&(section, at)));
            let expected = Relocation::kernel_entry(offset, kernel);
            let is_derived = found.next().is_some_and(|entry| self.is_same(entry, &expected))
                && found.next().is_none()
                && object[kernel].binding == object[symbol].binding
                && object[kernel].visibility == object[symbol].visibility.max(Visibility::Protected)
                && object[symbol].size == KernelDescriptor::SIZE as u64
                && self.names.is_own(kernel)
                && self.names.is_own(symbol);
            let is_possible = is_derived && matches!(object.abi, Abi::Hsa(_)) && !object[section].is_code();
            let lines = descriptor
                .to_directives(&object.target, counts.get(&object[symbol].name).copied())
                .filter(|_| is_possible);
            self.kernels.insert(kernel, (descriptor.target(&object.target), lines.as_ref().map(|_| symbol)));
            self.blocks.extend(lines.map(|lines| (symbol, Block { kernel, lines })));
        }
    }

    /// Whether two relocations do the same, by whichever symbols.
    fn is_same(&self, left: &Relocation, right: &Relocation) -> bool {
        let effect = |entry: &Relocation| match self.object[entry.symbol].place {
            Place::Section(section, offset) => {
                Some((entry.offset, entry.kind, section, offset.wrapping_add_signed(entry.addend)))
            }
            _ => None,
        };
        effect(left) == effect(right)
    }

    fn header(&mut self) {
        let Object { target, abi, .. } = self.object;
        if let Abi::Hsa(version) = abi {
            put!(self.out, "\t.amdgcn_target \"{}--{target}\"\n\t.amdhsa_code_object_version {version}", abi.triple());
        } else {
            // For these, `llvm-mc` takes no settings in a target ID.
            put!(self.out, "\t.amdgcn_target \"{}--{}\"", abi.triple(), target.processor().name);
            for name in target.to_string().split(':').filter_map(|setting| setting.strip_suffix('-')) {
                put!(self.out, "\t; It was made without {name}: -mattr=-{name}");
            }
        }
        if target.wave_size() != Target::new(target.processor()).wave_size() {
            put!(self.out, "\t; Waves have {0} lanes: -mattr=+wavefrontsize{0}", target.wave_size());
        }
        for (id, symbol) in self.object.symbols() {
            let (name, size) = (self.names.of(id).to_owned(), symbol.size);
            match symbol.place {
                _ if symbol.kind == SymbolKind::File => {}
                Place::Section(..) => {}
                Place::Undefined => self.attributes(id),
                Place::Absolute(value) => {
                    self.attributes(id);
                    put!(self.out, "\t.set {name}, {}", value as i64);
                }
                Place::Common { alignment } => {
                    self.attributes(id);
                    put!(self.out, "\t.comm {name}, {size}, {}", alignment.ilog2());
                }
                Place::Lds { alignment } => {
                    self.attributes(id);
                    put!(self.out, "\t.amdgpu_lds {name}, {size}, {alignment}");
                }
            }
        }
    }

    fn attributes(&mut self, id: SymbolId) {
        let (symbol, name) = (&self.object[id], self.names.of(id));
        match symbol.binding {
            Binding::Local => {}
            Binding::Global => put!(self.out, "\t.globl {name}"),
            Binding::Weak => put!(self.out, "\t.weak {name}"),
        }
        match self.object[self.kernels.get(&id).and_then(|kernel| kernel.1).unwrap_or(id)].visibility {
            Visibility::Default => {}
            Visibility::Protected => put!(self.out, "\t.protected {name}"),
            Visibility::Hidden => put!(self.out, "\t.hidden {name}"),
            Visibility::Internal => put!(self.out, "\t.internal {name}"),
        }
        match SYMBOL_KINDS.iter().find(|row| row.1 == symbol.kind) {
            _ if symbol.kind == SymbolKind::KernelCode => put!(self.out, "\t.amdgpu_hsa_kernel {name}"),
            Some((kind, _)) if symbol.kind != SymbolKind::Unknown => put!(self.out, "\t.type {name},@{kind}"),
            _ => {}
        }
    }

    /// Code comes first, since a descriptor takes after its kernel's symbol.
    fn sections(&mut self) {
        let mut marks = vec![Vec::new(); self.object.sections.len()];
        for (id, symbol) in self.object.symbols().filter(|(_, symbol)| symbol.kind != SymbolKind::Section) {
            let Place::Section(section, offset) = symbol.place else { continue };
            marks[section.0 as usize].push((offset, Mark::Start(id)));
            if symbol.size != 0 && !self.blocks.contains_key(&id) {
                marks[section.0 as usize].push((offset.saturating_add(symbol.size), Mark::End(id)));
            }
        }
        let mut order: Vec<_> = self.object.sections().zip(marks).collect();
        order.sort_by_key(|((_, section), _)| !section.is_code());
        let mut seen = FxHashSet::default();
        for ((id, section), mut marks) in order {
            if section.name != unlink::GOT || section.size() != 0 {
                self.section_directive(id, !seen.insert((&section.name, section.group)));
                marks.sort_unstable();
                self.section(id, &marks);
            }
        }
    }

    fn section_directive(&mut self, id: SectionId, needs_number: bool) {
        let (section, out) = (&self.object[id], &mut self.out);
        let flags = SECTION_FLAGS.iter().filter(|row| section.flags.contains(row.1)).map(|row| row.0);
        let flags: String = flags.chain(section.group.map(|_| 'G')).collect();
        let kind = SECTION_KINDS.iter().find(|row| row.1 == section.kind);
        let kind = kind.map_or_else(|| format!("{:#x}", section.kind.0), |row| row.0.to_owned());
        let mut parts = vec![names::spell(&section.name), format!("\"{flags}\""), format!("@{kind}")];
        parts.extend(section.flags.contains(SectionFlags::MERGE).then(|| section.entry_size.max(1).to_string()));
        if let Some(group) = section.group {
            let is_section = self.object[group.signature].kind == SymbolKind::Section;
            parts.push(if is_section { parts[0].clone() } else { self.names.of(group.signature).to_owned() });
            parts.extend(group.comdat.then(|| "comdat".to_owned()));
        }
        parts.extend(needs_number.then(|| format!("unique,{}", id.0)));
        match parts.join(",").as_str() {
            ".text,\"ax\",@progbits" => put!(out, "\n\t.text"),
            arguments => put!(out, "\n\t.section {arguments}"),
        }
        if section.alignment > 1 {
            put!(out, "\t.p2align {}", section.alignment.ilog2());
        }
        self.names.start_label(id).inspect(|label| put!(out, "{label}:"));
    }

    fn section(&mut self, id: SectionId, marks: &[(u64, Mark)]) {
        let section = &self.object[id];
        let mut relocations = section.relocations.clone();
        relocations.sort_by_key(|relocation| std::cmp::Reverse(relocation.offset));
        let modes = MsbFlow::of_bytes(if section.is_code() { &section.data } else { &[] }, &self.object.target);
        let (lines, targets) = Default::default();
        let mut walk = Walk { id, position: 0, relocations, code_end: 0, data_end: 0, lines, targets, modes };
        for &(offset, mark) in marks {
            self.contents(&mut walk, offset.min(section.size()));
            match mark {
                Mark::Start(symbol) => self.start_symbol(&mut walk, symbol, offset),
                Mark::End(symbol) => {
                    let (name, size) = (self.names.of(symbol), self.object[symbol].size);
                    match offset == walk.position {
                        true => put!(self.out, "\t.size {name}, .-{name}"),
                        false => put!(self.out, "\t.size {name}, {size}"),
                    }
                }
            }
        }
        self.contents(&mut walk, section.size());
        self.insert_labels(&mut walk);
    }

    fn contents(&mut self, walk: &mut Walk, end: u64) {
        if self.object[walk.id].is_code() {
            self.data(walk, end.min(walk.data_end));
            self.code(walk, end);
        } else {
            self.data(walk, end);
        }
    }

    fn start_symbol(&mut self, walk: &mut Walk, id: SymbolId, offset: u64) {
        let symbol = &self.object[id];
        if symbol.kind != SymbolKind::Unknown && walk.position != 0 {
            self.out.push('\n');
        }
        if self.blocks.contains_key(&id) && offset == walk.position {
            return self.descriptor(walk, id);
        }
        self.attributes(id);
        match walk.position.wrapping_sub(offset) as i64 {
            0 => put!(self.out, "{}:", self.names.of(id)),
            passed => put!(self.out, "\t.set {}, .-({passed})", self.names.of(id)),
        }
        self.target = self.kernels.get(&id).map_or(self.target, |kernel| kernel.0);
        match symbol.kind {
            SymbolKind::Function => walk.code_end = walk.code_end.max(offset.saturating_add(symbol.size)),
            SymbolKind::Data => walk.data_end = walk.data_end.max(offset.saturating_add(symbol.size)),
            SymbolKind::KernelCode => self.kernel_code(walk, offset, symbol.size),
            _ => {}
        }
    }

    /// Lists the fields that differ from their defaults, as a comment before its bytes unless they give just those.
    fn kernel_code(&mut self, walk: &mut Walk, offset: u64, size: u64) {
        walk.data_end = offset.saturating_add(KernelCode::SIZE as u64);
        walk.code_end = walk.code_end.max(offset.saturating_add(size));
        let is_plain = offset == walk.position && walk.relocations.last().is_none_or(|it| it.offset >= walk.data_end);
        let bytes = self.object[walk.id].data.get(offset as usize..).filter(|_| is_plain);
        let Some(code) = bytes.and_then(KernelCode::read) else { return };
        let mut rebuilt = KernelCode::new(&self.object.target);
        let changed: Vec<_> = KernelCode::names().filter(|name| code.get(name) != rebuilt.get(name)).collect();
        changed.iter().for_each(|name| rebuilt.set(name, code.get(name)));
        // From GFX10 on, `llvm-mc` 22 starts such a block with all bits of its second register set.
        let is_block = rebuilt == code && !self.object.target.has(Feature::Wave32);
        let start = if is_block { "\t" } else { "\t; " };
        put!(self.out, "{start}.amd_kernel_code_t");
        changed.iter().for_each(|name| put!(self.out, "{start}\t{name} = {}", code.get(name) as i64));
        put!(self.out, "{start}.end_amd_kernel_code_t");
        if is_block {
            walk.position = walk.data_end;
        }
    }

    fn descriptor(&mut self, walk: &mut Walk, symbol: SymbolId) {
        let Block { kernel, lines } = &self.blocks[&symbol];
        put!(self.out, "\t.amdhsa_kernel {}", self.names.of(*kernel));
        for (directive, value) in lines {
            put!(self.out, "\t\t{}{} {value}", Directive::PREFIX, directive.name(&self.object.target));
        }
        put!(self.out, "\t.end_amdhsa_kernel");
        walk.relocations.pop_if(|relocation| relocation.kind == RelocationKind::Relative64);
        walk.position += KernelDescriptor::SIZE as u64;
    }

    fn metadata(&mut self) {
        let Some(metadata) = &self.object.metadata else { return };
        let directive = if self.object.abi == Abi::Pal { "amdgpu_pal_metadata" } else { "amdgpu_metadata" };
        put!(self.out, "\n\t.{directive}");
        yaml::write(metadata, &mut self.out);
        put!(self.out, "\t.end_{directive}");
    }
}
