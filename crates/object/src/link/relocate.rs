//! Settles each relocation: now, through the global offset table, or at load time.

use std::mem::take;

use crate::error::{Error, Result};
use crate::{
    Binding, Object, Place, Relocation, RelocationKind, Section, SectionFlags, SectionId, Symbol, SymbolId, Visibility,
};

pub(super) const GOT_NAME: &str = ".got";
const POINTER_SIZE: u64 = 8;

/// The global offset table: its section, and the symbols whose addresses it holds, in ascending order.
pub(super) struct Got {
    section: Option<SectionId>,
    symbols: Vec<SymbolId>,
}

/// Adds the table as a section of pointers, which are then relocated like any others.
pub(super) fn build_got(object: &mut Object) -> Got {
    let relocations = object.sections.iter().flat_map(|section| &section.relocations);
    let mut symbols: Vec<_> = relocations.filter(|entry| entry.kind.uses_got()).map(|entry| entry.symbol).collect();
    symbols.sort_unstable();
    symbols.dedup();
    let pointer = |(index, &symbol)| Relocation {
        offset: index * POINTER_SIZE,
        kind: RelocationKind::Absolute64,
        symbol,
        addend: 0,
    };
    let section = (!symbols.is_empty()).then(|| {
        object.add_section(Section {
            flags: SectionFlags::ALLOCATE | SectionFlags::WRITE,
            alignment: POINTER_SIZE,
            data: vec![0; symbols.len() * POINTER_SIZE as usize],
            relocations: (0..).zip(&symbols).map(pointer).collect(),
            ..Section::named(GOT_NAME)
        })
    });
    Got { section, symbols }
}

/// Whether the loader looks the symbol up by name, so that another code object may define it.
pub(super) fn is_preemptible(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && symbol.visibility == Visibility::Default
}

/// Removes the relocations that only the loader can apply, and refuses those that nobody can.
pub(super) fn take_load_time_relocations(object: &mut Object) -> Result<Vec<(SectionId, Relocation)>> {
    let mut load_time = Vec::new();
    for id in (0..object.sections.len() as u32).map(SectionId) {
        if !object[id].is_allocated() {
            continue;
        }
        let mut remaining = Vec::new();
        for relocation in take(&mut object[id].relocations) {
            match waits_for_loader(&object[id], &relocation, &object[relocation.symbol]) {
                Ok(true) => load_time.push((id, relocation)),
                Ok(false) => remaining.push(relocation),
                Err(problem) => return Err(refusal(object, id, &relocation, problem)),
            }
        }
        object[id].relocations = remaining;
    }
    Ok(load_time)
}

fn waits_for_loader(section: &Section, relocation: &Relocation, symbol: &Symbol) -> Result<bool, &'static str> {
    let is_pointer = relocation.kind == RelocationKind::Absolute64 && section.is_writable();
    match symbol.place {
        Place::Lds { .. } => Err("is in the local data share, which only a graphics driver's linker allocates"),
        _ if relocation.kind.uses_got() => Ok(false),
        _ if is_pointer && is_preemptible(symbol) => Ok(true),
        Place::Undefined if symbol.binding == Binding::Weak => Ok(false),
        Place::Undefined => Err("is not defined"),
        Place::Absolute(_) if relocation.kind.is_absolute() => Ok(false),
        Place::Absolute(_) => Err("is a constant, so that its distance depends on where the code is loaded"),
        _ if is_pointer => Ok(true),
        _ if relocation.kind.is_absolute() => {
            Err("has no fixed address: refer to it with `@rel32`, or keep a 64-bit pointer in a writable section")
        }
        _ => Ok(false),
    }
}

/// Writes the remaining relocations into their sections, which have addresses by now.
pub(super) fn apply(object: &mut Object, got: &Got) -> Result<()> {
    let got_address = got.section.map_or(0, |section| object[section].address);
    for id in (0..object.sections.len() as u32).map(SectionId) {
        for relocation in take(&mut object[id].relocations) {
            let address = match got.symbols.binary_search(&relocation.symbol) {
                Ok(index) if relocation.kind.uses_got() => Some(got_address + index as u64 * POINTER_SIZE),
                _ => object.address_of(relocation.symbol),
            };
            let target = address
                .map_or_else(|| tombstone(&object[id]), |address| address.wrapping_add_signed(relocation.addend));
            let value = relocation.kind.value(target, object[id].address + relocation.offset);
            let value = value.ok_or_else(|| refusal(object, id, &relocation, "is out of its reach"))?;
            relocation.store(&mut object[id].data, value);
        }
    }
    Ok(())
}

/// What stands for the address of something that is not there. In DWARF 4's lists, zeros would end the list.
fn tombstone(section: &Section) -> u64 {
    u64::from(matches!(section.name.as_str(), ".debug_ranges" | ".debug_loc"))
}

fn refusal(object: &Object, section: SectionId, relocation: &Relocation, problem: &str) -> Error {
    let symbol = &object[relocation.symbol];
    let name = match symbol.place {
        Place::Section(section, _) if symbol.name.is_empty() => &object[section].name,
        _ => &symbol.name,
    };
    let contains = |other: &&Symbol| matches!(other.place, Place::Section(id, start) if id == section && relocation.offset.wrapping_sub(start) < other.size);
    let user = object.symbols.iter().find(contains).map(|user| format!("`{}`", user.name));
    let user = user.unwrap_or_else(|| format!("{}+{:#x}", object[section].name, relocation.offset));
    Error::new(format!("{user} refers to `{name}`, which {problem}"))
}
