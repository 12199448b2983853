//! Puts the assembly's symbols into the object.

use std::mem::take;

use wavelift_object::{self as object, Binding, Group, Place, SymbolKind};

use super::Assembler;
use crate::source::Level;
use crate::symbols::{Definition, SymbolId};

/// For each of the assembly's symbols, its place and its entry in the object, if it has one yet.
pub(super) struct Listed(Vec<(Option<Place>, Option<object::SymbolId>)>);

impl Assembler<'_> {
    /// Adds all that a file would list. Temporary labels are added when a relocation needs them.
    pub(super) fn list_symbols(&mut self) -> Listed {
        let place = |definition| match definition {
            Definition::Undefined => Some(Place::Undefined),
            Definition::Constant(value) => Some(Place::Absolute(value as u64)),
            Definition::Label((section, offset)) => Some(Place::Section(section, offset)),
            Definition::Elsewhere(place) => Some(place),
            Definition::Expression(_) => None,
        };
        let mut listed = Listed(self.symbols.symbols.iter().map(|symbol| (place(symbol.definition), None)).collect());
        for (id, location) in take(&mut self.assignments) {
            let definition = self.symbols[id].definition;
            listed.0[id.0 as usize].0 = match definition {
                Definition::Expression(expression) if expression.span == location.span => {
                    let sum = self.symbols.evaluate(expression);
                    let Ok(sum) = sum.map_err(|error| self.report(Level::Error, &location.source, error)) else {
                        continue;
                    };
                    // Another name for something that is defined elsewhere has no entry of its own.
                    place(
                        sum.as_position()
                            .map_or(sum.as_constant().map_or(definition, Definition::Constant), Definition::Label),
                    )
                }
                _ => place(definition),
            };
        }
        for id in (0..self.symbols.symbols.len() as u32).map(SymbolId) {
            if !self.symbols[id].is_temporary() {
                self.listed_symbol(&mut listed, id);
            }
        }
        for (section, signature, comdat) in take(&mut self.sections.grouped) {
            let signature = self.listed_symbol(&mut listed, signature);
            self.object[section].group = signature.map(|signature| Group { signature, comdat });
        }
        listed
    }

    /// The object's entry for `id`. `None` if it has no place that an entry could state.
    pub(super) fn listed_symbol(&mut self, listed: &mut Listed, id: SymbolId) -> Option<object::SymbolId> {
        let ((place, entry), symbol) = (&mut listed.0[id.0 as usize], &self.symbols[id]);
        let place = (*place)?;
        Some(*entry.get_or_insert_with(|| {
            let name = match symbol.unlisted {
                true if symbol.kind == SymbolKind::Section => String::new(),
                true => format!(".Ltmp{}", id.0),
                false => symbol.name.to_string(),
            };
            let binding = match symbol.binding {
                None | Some(Binding::Local) if place == Place::Undefined => Binding::Global,
                binding => binding.unwrap_or(Binding::Local),
            };
            let (size, kind, visibility) = (symbol.size, symbol.kind, symbol.visibility);
            self.object.add_symbol(object::Symbol { name, place, size, kind, binding, visibility })
        }))
    }
}
