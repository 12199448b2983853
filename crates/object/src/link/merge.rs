//! Joins objects into one: like sections end to end, one symbol for each global name, and one tree of metadata.

use std::collections::hash_map::Entry;
use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::elf::header;
use crate::error::{Error, Result};
use crate::section::family;
use crate::{Binding, MAX_SIZE, MAX_ZERO_SIZE, Object, Place, Relocation, Section, SectionFlags, SectionId};
use crate::{SectionKind, Symbol, SymbolId, Visibility, metadata};

/// Where each section of one input went: an output section and an offset. `None` if it was dropped.
type Placements = Vec<Option<(SectionId, u64)>>;

/// LLVM puts this empty section in every object that it compiles.
pub(super) const STACK_NOTE: &str = ".note.GNU-stack";

/// The symbols that bound the constructor and destructor lists, for the kernels that walk them.
const BOUNDS: [(&str, &str, bool); 4] = [
    ("__init_array_start", ".init_array", false),
    ("__init_array_end", ".init_array", true),
    ("__fini_array_start", ".fini_array", false),
    ("__fini_array_end", ".fini_array", true),
];

/// Where a section of one input starts in the output.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub section: SectionId,
    pub start: u64,
    pub input: usize,
}

pub(super) fn merge(inputs: Vec<(&str, Object)>) -> Result<(Object, Vec<Part>)> {
    let (names, mut objects): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
    let mut merger = Merger { output: common_header(&names, &objects)?, names, globals: FxHashMap::default() };
    let placements = merger.join_sections(&mut objects)?;
    let mut parts = Vec::new();
    for (input, (object, placements)) in objects.iter_mut().zip(&placements).enumerate() {
        let mut symbols = Vec::with_capacity(object.symbols.len());
        for symbol in take(&mut object.symbols) {
            symbols.push(merger.add_symbol(input, symbol, placements)?);
        }
        for (section, &placement) in object.sections.iter().zip(placements) {
            let Some((output, start)) = placement else { continue };
            parts.push(Part { section: output, start, input });
            let moved = |old: &Relocation| Relocation {
                offset: start + old.offset,
                symbol: symbols[old.symbol.0 as usize],
                ..*old
            };
            merger.output[output].relocations.extend(section.relocations.iter().map(moved));
        }
    }
    for (input, object) in objects.into_iter().enumerate() {
        let Some(mut tree) = object.metadata else { continue };
        let holds = |symbol: &str| merger.globals.get(symbol).is_none_or(|global| global.input == input);
        if let Some(kernels) = metadata::kernel_list(&mut tree) {
            kernels.retain(|kernel| kernel[".symbol"].as_str().is_none_or(holds));
        }
        metadata::merge(&mut merger.output.metadata, tree);
    }
    merger.allocate_commons()?;
    merger.define_bounds();
    Ok((merger.output, parts))
}

/// An empty object for the target and ABI that all inputs agree on.
fn common_header(names: &[&str], objects: &[Object]) -> Result<Object> {
    let first = objects.first().ok_or_else(|| Error::new("there is nothing to link"))?;
    let mut target = first.target;
    for (input, object) in objects.iter().enumerate() {
        let differs =
            |this: String, that: String| Error::in_input(input, format!("this is {this}, but {} is {that}", names[0]));
        if object.linked {
            return Err(Error::in_input(input, "this is linked already; only relocatable objects can be linked"));
        }
        if object.abi != first.abi {
            return Err(differs(object.abi.to_string(), first.abi.to_string()));
        }
        let common = header::common_target(&target, &object.target);
        target = common.ok_or_else(|| differs(format!("for {}", object.target), format!("linked for {target}")))?;
    }
    Ok(Object::new(target, first.abi))
}

/// A global name, and the input whose definition holds.
struct Global {
    symbol: SymbolId,
    input: usize,
}

struct Merger<'a> {
    output: Object,
    names: Vec<&'a str>,
    globals: FxHashMap<String, Global>,
}

impl Merger<'_> {
    fn join_sections(&mut self, objects: &mut [Object]) -> Result<Vec<Placements>> {
        let mut placements: Vec<Placements> = objects.iter().map(|object| vec![None; object.sections.len()]).collect();
        let mut kept = kept_sections(objects);
        kept.sort_by_key(|&(input, id)| priority(&objects[input][id]));
        let mut outputs: FxHashMap<String, SectionId> = FxHashMap::default();
        for (input, id) in kept {
            let section = &mut objects[input][id];
            let name = family(&section.name);
            let output = outputs.get(name).copied().unwrap_or_else(|| {
                let Section { kind, flags, entry_size, .. } = *section;
                let output = self.output.add_section(Section { kind, flags, entry_size, ..Section::named(name) });
                *outputs.entry(name.to_owned()).or_insert(output)
            });
            let start =
                append(&mut self.output[output], section).map_err(|error| Error { input: Some(input), ..error })?;
            placements[input][id.0 as usize] = Some((output, start));
        }
        Ok(placements)
    }

    fn add_symbol(&mut self, input: usize, mut symbol: Symbol, placements: &Placements) -> Result<SymbolId> {
        if let Place::Section(section, offset) = symbol.place {
            let moved = |(output, start): (_, u64)| Place::Section(output, start.wrapping_add(offset));
            symbol.place = placements[section.0 as usize].map_or(Place::Undefined, moved);
        }
        if symbol.binding == Binding::Local {
            return Ok(self.output.add_symbol(symbol));
        }
        let global = match self.globals.entry(symbol.name.clone()) {
            Entry::Vacant(entry) => {
                return Ok(entry.insert(Global { symbol: self.output.add_symbol(symbol), input }).symbol);
            }
            Entry::Occupied(entry) => entry.into_mut(),
        };
        let held = &mut self.output[global.symbol];
        let visibility = held.visibility.max(symbol.visibility);
        match (held.place, symbol.place) {
            (Place::Common { alignment: first }, Place::Common { alignment: second }) => {
                (held.place, held.size) = (Place::Common { alignment: first.max(second) }, held.size.max(symbol.size));
            }
            _ if strength(held) == Strength::Strong && strength(&symbol) == Strength::Strong => {
                let message = format!("`{}` is already defined in {}", symbol.name, self.names[global.input]);
                return Err(Error::in_input(input, message));
            }
            _ if strength(&symbol) > strength(held) => (*held, global.input) = (symbol, input),
            _ => {}
        }
        held.visibility = visibility;
        Ok(global.symbol)
    }

    fn allocate_commons(&mut self) -> Result<()> {
        for index in 0..self.output.symbols.len() {
            let Symbol { place: Place::Common { alignment }, size, .. } = self.output.symbols[index] else { continue };
            let bss = self.output.section_named(".bss");
            let offset =
                append(&mut self.output[bss], &mut Section { alignment, zero_size: size, ..Section::named(".bss") })?;
            self.output.symbols[index].place = Place::Section(bss, offset);
        }
        Ok(())
    }

    fn define_bounds(&mut self) {
        for (name, section, is_end) in BOUNDS {
            let Some(&Global { symbol, .. }) = self.globals.get(name) else { continue };
            if self.output[symbol].place == Place::Undefined {
                let section = self.output.section_named(section);
                self.output[symbol].place =
                    Place::Section(section, if is_end { self.output[section].size() } else { 0 });
                self.output[symbol].visibility = Visibility::Hidden;
            }
        }
    }
}

pub(super) fn add_metadata_note(object: &mut Object) {
    let Some(metadata) = object.metadata.take() else { return };
    let mut encoded = Vec::new();
    metadata::encode(&metadata, &mut encoded);
    object.add_metadata_note(&encoded);
}

/// Every section but markers for the linker, and the later copies of a comdat group.
fn kept_sections(objects: &[Object]) -> Vec<(usize, SectionId)> {
    let (mut kept, mut taken) = (Vec::new(), FxHashSet::default());
    for (input, object) in objects.iter().enumerate() {
        let signature = |section: &Section| {
            let symbol = &object[section.group.filter(|group| group.comdat)?.signature];
            match symbol.place {
                Place::Section(section, _) if symbol.name.is_empty() => Some(object[section].name.as_str()),
                _ => Some(symbol.name.as_str()),
            }
        };
        for (id, section) in object.sections() {
            let is_marker = section.flags.contains(SectionFlags::EXCLUDE) || section.name == STACK_NOTE;
            if !is_marker && signature(section).is_none_or(|name| !taken.contains(name)) {
                kept.push((input, id));
            }
        }
        taken.extend(object.sections.iter().filter_map(signature));
    }
    kept
}

/// Constructors in `.init_array.N` run in the order of N, and before those without a number.
fn priority(section: &Section) -> u32 {
    let ordered = matches!(section.kind, SectionKind::INIT_ARRAY | SectionKind::FINI_ARRAY);
    section.name.rsplit('.').next().filter(|_| ordered).and_then(|number| number.parse().ok()).unwrap_or(u32::MAX)
}

/// Moves the contents of `input` to the end of `output`, and gives where they start.
fn append(output: &mut Section, input: &mut Section) -> Result<u64> {
    let all_zeros = output.kind == SectionKind::ZEROS && input.kind == SectionKind::ZEROS;
    let limit = if all_zeros { MAX_ZERO_SIZE } else { MAX_SIZE };
    if output.size().next_multiple_of(input.alignment) + input.size() > limit {
        return Err(Error::new(format!("section `{}` grows beyond {limit} bytes", output.name)));
    }
    if output.kind == SectionKind::ZEROS && !all_zeros {
        output.kind = input.kind;
        output.data.resize(take(&mut output.zero_size) as usize, 0);
    }
    output.flags |= input.flags;
    if output.entry_size != input.entry_size {
        output.entry_size = 0;
    }
    let start = output.align(input.alignment);
    if start == 0 {
        output.data = take(&mut input.data);
    } else {
        output.data.append(&mut input.data);
    }
    output.append_zeros(input.zero_size);
    Ok(start)
}

/// Of two symbols with one name, the stronger holds.
#[derive(PartialEq, PartialOrd)]
enum Strength {
    WeakReference,
    Reference,
    Weak,
    Common,
    Strong,
}

fn strength(symbol: &Symbol) -> Strength {
    match (symbol.place, symbol.binding) {
        (Place::Undefined, Binding::Weak) => Strength::WeakReference,
        (Place::Undefined, _) => Strength::Reference,
        (Place::Common { .. } | Place::Lds { .. }, _) => Strength::Common,
        (_, Binding::Weak) => Strength::Weak,
        _ => Strength::Strong,
    }
}
