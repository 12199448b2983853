//! The module's names. Each gets an id when it is first mentioned, and a meaning when it is defined.

use super::{Builtin, ConstantId, Form, Translator};
use crate::structors::List;
use crate::{Result, fail};
use cranelift_entity::entity_impl;
use rustc_hash::FxHashSet;
use std::cell::{Cell, OnceCell};
use wavelift_ir::{
    AddressSpace, Alias, Function, FunctionId, Global, GlobalId, Initialiser, Linkage, Origin, Symbol, Type, Visibility,
};

pub const IFUNC_REFUSAL: &str = "indirect functions are not supported: no loader would run their resolvers";
pub const COMDAT_REFUSAL: &str = "a comdat of this kind is not supported, only `any` and `nodeduplicate`";

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SymbolId(u32);
entity_impl!(SymbolId);

#[derive(Clone, Copy)]
pub enum Meaning {
    Undefined,
    Symbol(Symbol),
    Alias {
        target: ConstantId,
        linkage: Linkage,
        visibility: Visibility,
    },
    /// A name under `llvm.`, which needs no declaration.
    Builtin,
}

pub struct Entry {
    pub name: String,
    pub meaning: Meaning,
    /// Looked up at its first call, since libraries declare many that are never called. `None` if we do not know it.
    pub builtin: OnceCell<Option<Builtin>>,
    /// Whether it is an alias that has been replaced with what it stands for.
    pub is_resolved: Cell<bool>,
    /// Its definition, or else its first mention.
    origin: Origin,
}

/// A global variable as the input states it.
pub struct Variable {
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub space: AddressSpace,
    pub constant: bool,
    pub ty: Type,
    pub align: Option<u32>,
    pub initialiser: Option<ConstantId>,
    pub section: String,
}

const ANNOTATIONS: &str = "llvm.metadata";

impl Variable {
    /// The section that the object must have for it.
    pub(super) fn placed_section(&self) -> Option<String> {
        Some(self.section.clone()).filter(|section| !section.is_empty() && section != ANNOTATIONS)
    }
}

/// A symbol's name, or else its number among those without one.
pub type Spelling<'a> = std::result::Result<&'a [u8], u32>;

pub enum Pending {
    Contents(GlobalId, ConstantId),
    /// The list of `llvm.used`.
    Kept(Origin, ConstantId),
    Structors(Origin, List, ConstantId),
}

impl Translator {
    pub fn add_symbol(&mut self, name: Spelling, origin: Origin) -> SymbolId {
        let name = match name {
            // A leading byte of one asks that the name not be mangled, which it never is here.
            Ok(text) => crate::lossy(text.strip_prefix(b"\x01").unwrap_or(text)),
            Err(number) => format!("__unnamed_{}", u64::from(number) + 1),
        };
        let meaning = if name.starts_with("llvm.") { Meaning::Builtin } else { Meaning::Undefined };
        self.symbols.push(Entry { name, meaning, builtin: OnceCell::new(), is_resolved: Cell::new(false), origin })
    }

    pub fn symbol_name(&self, id: SymbolId) -> &str {
        &self.symbols[id].name
    }

    pub fn meaning(&self, id: SymbolId) -> Meaning {
        self.symbols[id].meaning
    }

    pub fn define_symbol(&mut self, id: SymbolId, meaning: Meaning) -> Result<()> {
        let entry = &mut self.symbols[id];
        match entry.meaning {
            Meaning::Undefined if entry.name.contains('\0') => fail(self.origin, "a name cannot hold a zero byte"),
            Meaning::Undefined => {
                (entry.meaning, entry.origin) = (meaning, self.origin);
                Ok(())
            }
            Meaning::Builtin => fail(self.origin, format!("`@{}` cannot be defined: the name is LLVM's", entry.name)),
            _ => fail(self.origin, format!("`@{}` is defined twice", entry.name)),
        }
    }

    pub fn define_function(&mut self, id: SymbolId, function: Function) -> Result<FunctionId> {
        if function.is_kernel() && function.signature.result != Type::VOID {
            return self.fail("a kernel must return void");
        }
        let function = self.module.functions.push(function);
        self.define_symbol(id, Meaning::Symbol(Symbol::Function(function)))?;
        Ok(function)
    }

    pub fn define_variable(&mut self, id: SymbolId, variable: Variable) -> Result<()> {
        let placed_section = variable.placed_section();
        let Variable { linkage, visibility, space, constant, ty, align, initialiser, section } = variable;
        let name = self.symbols[id].name.clone();
        let mut layout = self.module.aggregates.layout(ty);
        match (name.as_str(), initialiser) {
            ("llvm.used" | "llvm.compiler.used", Some(list)) => {
                self.uninitialised.push(Pending::Kept(self.origin, list));
                return Ok(());
            }
            ("llvm.global_ctors" | "llvm.global_dtors", Some(entries)) => {
                let list = if name == "llvm.global_ctors" { List::Init } else { List::Fini };
                self.uninitialised.push(Pending::Structors(self.origin, list, entries));
                return Ok(());
            }
            // LLVM gives such names to the variables and tables that it makes when it lays out LDS.
            _ if name.starts_with("llvm.amdgcn.") && matches!(self.meaning(id), Meaning::Builtin) => {
                self.symbols[id].meaning = Meaning::Undefined;
            }
            _ if matches!(self.meaning(id), Meaning::Builtin) => return Ok(()),
            _ => {}
        }
        let holds_data = matches!(
            space,
            AddressSpace::Flat
                | AddressSpace::Global
                | AddressSpace::Global32
                | AddressSpace::Constant
                | AddressSpace::Constant32
        );
        if !holds_data && !matches!(space, AddressSpace::Local | AddressSpace::Region) {
            return self.fail(format!("a global variable cannot stand in address space {}", space as u8));
        }
        if !holds_data && initialiser.is_some_and(|contents| !matches!(self.constant(contents).form, Form::Undefined)) {
            return self.fail(format!("`@{name}` is in LDS, which cannot have an initialiser other than `undef`"));
        }
        layout.align = align.unwrap_or(layout.align);
        // The strings of annotations are for LLVM's own passes.
        let linkage = if section == ANNOTATIONS { Linkage::Private } else { linkage };
        let (origin, contents) = (self.origin, initialiser.map(|_| Initialiser::default()));
        if section.contains('\0') {
            return self.fail("a name cannot hold a zero byte");
        }
        let global = Global {
            name,
            origin,
            linkage,
            visibility,
            space,
            layout,
            constant,
            fixed_address: None,
            is_barrier: space == AddressSpace::Local && self.holds_barriers(ty),
            is_placed_by_driver: false,
            section: placed_section,
            initialiser: contents,
        };
        let global = self.module.globals.push(global);
        self.uninitialised.extend(initialiser.map(|contents| Pending::Contents(global, contents)));
        self.define_symbol(id, Meaning::Symbol(Symbol::Global(global)))
    }

    /// Applies `!absolute_symbol`. `address` is `None` if the node allows more than one.
    pub fn fix_address(&mut self, id: SymbolId, address: Option<u32>) -> Result<()> {
        let Meaning::Symbol(Symbol::Global(global)) = self.meaning(id) else { return Ok(()) };
        let variable = &mut self.module.globals[global];
        match (variable.space, address) {
            (AddressSpace::Local, Some(_)) => variable.fixed_address = address,
            (AddressSpace::Local, None) => {
                return fail(variable.origin, "`!absolute_symbol` must give one address for a variable in LDS");
            }
            // It only describes what another object defines.
            _ if variable.initialiser.is_none() => {}
            _ => return fail(variable.origin, "`!absolute_symbol` can place a variable only in LDS"),
        }
        Ok(())
    }

    pub(super) fn note_resolved(&self, alias: SymbolId) {
        self.symbols[alias].is_resolved.set(true);
    }

    /// Code that has been given an alias's aliasee would not follow another definition. So such an alias does not
    /// yield to one, and a linker that meets both says so.
    pub(super) fn bind_named_aliases(&mut self) {
        if self.module.aliases.iter().any(|alias| alias.linkage == Linkage::Weak) {
            let resolved = self.symbols.values().filter(|entry| entry.is_resolved.get());
            let names: FxHashSet<_> = resolved.map(|entry| &entry.name).collect();
            for alias in &mut self.module.aliases {
                if alias.linkage == Linkage::Weak && names.contains(&alias.name) {
                    alias.linkage = Linkage::External;
                }
            }
        }
    }

    /// Settles initialisers and aliases, once every symbol is defined.
    pub fn finish_symbols(&mut self) -> Result<()> {
        for id in self.symbols.keys().skip(std::mem::replace(&mut self.settled_symbols, self.symbols.len())) {
            self.origin = self.symbols[id].origin;
            let name = &self.symbols[id].name;
            match self.symbols[id].meaning {
                Meaning::Undefined => return self.fail(format!("`@{name}` is not defined")),
                Meaning::Alias { target, linkage, visibility } => {
                    let (Some(symbol), offset) = self.fold_whole(target)? else {
                        return self.fail("an alias must stand for a function or a variable");
                    };
                    if !matches!(linkage, Linkage::Internal | Linkage::Private) {
                        let alias = Alias {
                            name: name.clone(),
                            origin: self.origin,
                            linkage,
                            visibility,
                            symbol,
                            offset: offset as u64,
                        };
                        self.module.aliases.push(alias);
                    }
                }
                Meaning::Symbol(_) | Meaning::Builtin => {}
            }
        }
        for pending in std::mem::take(&mut self.uninitialised) {
            match pending {
                Pending::Contents(global, contents) => {
                    self.origin = self.module.globals[global].origin;
                    let contents = self.initialiser(contents)?;
                    contents.addresses.iter().for_each(|address| self.note_named(address.symbol));
                    self.module.globals[global].initialiser = Some(contents);
                }
                Pending::Kept(origin, list) => {
                    self.origin = origin;
                    let Form::Members(members) = &self.constant(list).form else { continue };
                    let kept: Vec<_> = members.iter().filter_map(|&member| self.underlying_symbol(member)).collect();
                    self.module.kept.extend(kept);
                }
                Pending::Structors(origin, list, entries) => {
                    self.origin = origin;
                    self.add_structors(list, entries)?;
                }
            }
        }
        Ok(())
    }

    fn underlying_symbol(&self, constant: ConstantId) -> Option<Symbol> {
        let uncast = match self.constant(constant).form {
            Form::Cast(_, operand) => operand,
            _ => constant,
        };
        self.fold_whole(uncast).ok()?.0
    }

    pub(super) fn note_named(&mut self, symbol: Symbol) {
        if let Symbol::Function(function) = symbol {
            self.named_functions.push(function);
        }
    }

    /// The error for a name that has no address.
    #[cold]
    pub(super) fn no_address<T>(&self, id: SymbolId) -> Result<T> {
        let Entry { name, meaning, .. } = &self.symbols[id];
        match meaning {
            Meaning::Builtin => self.fail(format!("`@{name}` is an intrinsic, and has no address")),
            _ => self.fail(format!("`@{name}` is not defined")),
        }
    }

    /// Checks that `ty` is the type of a symbol's address.
    pub(super) fn check_address(&self, symbol: Symbol, ty: Type) -> Result<()> {
        let space = match symbol {
            Symbol::Function(_) => AddressSpace::Flat,
            Symbol::Global(global) => self.module.globals[global].space,
        };
        if ty == Type::pointer(space) {
            return Ok(());
        }
        let (name, actual) = (self.module.name(symbol), self.show(Type::pointer(space)));
        self.fail(format!("`@{name}` has type {actual}, not {}", self.show(ty)))
    }
}
