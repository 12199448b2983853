//! Lets libraries define what a module only declares. What they give is internal, so it is gone if it goes unused.

use super::symbols::{Pending, Spelling};
use super::{Meaning, SymbolId, Translator, Variable};
use crate::Result;
use wavelift_ir::{Function, FunctionId, Initialiser, Linkage, Symbol, Visibility};

impl Translator {
    /// Makes the module's names known to the libraries that follow.
    pub fn begin_linking(&mut self) {
        for (id, entry) in &self.symbols {
            let linkage = match entry.meaning {
                Meaning::Symbol(Symbol::Function(function)) => self.module.functions[function].linkage,
                Meaning::Symbol(Symbol::Global(global)) => self.module.globals[global].linkage,
                Meaning::Alias { linkage, .. } => linkage,
                _ => continue,
            };
            if !matches!(linkage, Linkage::Internal | Linkage::Private) {
                self.shared_names.insert(entry.name.clone(), id);
            }
        }
    }

    pub fn add_library_symbol(&mut self, name: Spelling, is_local: bool) -> SymbolId {
        let shared = name.ok().and_then(|name| self.shared_names.get(str::from_utf8(name).ok()?));
        if let Some(&id) = shared.filter(|_| !is_local) {
            return id;
        }
        let id = self.add_symbol(name, self.origin);
        if is_local {
            // A listing could not tell it from a namesake in another file.
            self.symbols[id].name += &format!(".{}", id.as_u32());
        } else {
            self.shared_names.insert(self.symbols[id].name.clone(), id);
        }
        id
    }

    /// The function that the library's body is for, unless that has one already.
    pub fn offer_function(
        &mut self,
        id: SymbolId,
        mut function: Function,
        has_body: bool,
    ) -> Result<Option<FunctionId>> {
        if has_body {
            (function.linkage, function.visibility) = (Linkage::Internal, Visibility::Default);
        }
        match self.meaning(id) {
            Meaning::Undefined => self.define_function(id, function).map(Some),
            Meaning::Symbol(Symbol::Function(declared)) if has_body => {
                let known = &mut self.module.functions[declared];
                if known.body.is_some() || known.linkage == Linkage::Internal {
                    return Ok(None);
                }
                if !passes_alike(known, &function) {
                    return crate::fail(
                        known.origin,
                        format!("a library defines `@{}` with another signature", known.name),
                    );
                }
                *known = function;
                Ok(Some(declared))
            }
            _ => Ok(None),
        }
    }

    pub fn offer_variable(&mut self, id: SymbolId, mut variable: Variable) -> Result<()> {
        if variable.initialiser.is_some() {
            (variable.linkage, variable.visibility) = (Linkage::Internal, Visibility::Default);
        }
        match (self.meaning(id), variable.initialiser) {
            (Meaning::Undefined, _) => self.define_variable(id, variable)?,
            (Meaning::Symbol(Symbol::Global(declared)), Some(contents))
                if self.module.globals[declared].initialiser.is_none() =>
            {
                let known = &mut self.module.globals[declared];
                if known.space != variable.space {
                    return crate::fail(
                        known.origin,
                        format!("a library defines `@{}` in another address space", known.name),
                    );
                }
                known.layout = self.module.aggregates.layout(variable.ty);
                known.layout.align = variable.align.unwrap_or(known.layout.align);
                (known.linkage, known.visibility, known.constant) =
                    (variable.linkage, variable.visibility, variable.constant);
                known.section = variable.placed_section();
                known.initialiser = Some(Initialiser::default());
                self.uninitialised.push(Pending::Contents(declared, contents));
            }
            _ => {}
        }
        Ok(())
    }
}

/// Calls that are already made follow the declaration.
fn passes_alike(declared: &Function, defined: &Function) -> bool {
    let [declared, defined] = [declared, defined].map(|function| {
        let parameters = function.signature.parameters.iter().map(|parameter| (parameter.ty, parameter.passing));
        (function.signature.convention, function.signature.result, parameters.collect::<Vec<_>>())
    });
    declared == defined
}
