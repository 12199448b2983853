//! The names of one assembly, and the expressions that wait for them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::expression::{Expression, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub(crate) u32);

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Definition {
    Undefined,
    Constant(i64),
}

pub(crate) struct Symbol {
    pub definition: Definition,
}

/// The symbol table. Expressions are read through it: see [`Symbols::operand`].
#[derive(Default)]
pub struct Symbols {
    pub(crate) symbols: Vec<Symbol>,
    by_name: FxHashMap<Rc<str>, SymbolId>,
    /// The steps of all deferred expressions, each a range of this list.
    pub(crate) steps: Vec<Step>,
}

impl Symbols {
    pub(crate) fn intern(&mut self, name: &str) -> SymbolId {
        if let Some(&id) = self.by_name.get(name) {
            return id;
        }
        let id = SymbolId(self.symbols.len() as u32);
        self.symbols.push(Symbol { definition: Definition::Undefined });
        self.by_name.insert(name.into(), id);
        id
    }

    /// Gives `name` a constant value.
    pub fn define_constant(&mut self, name: &str, value: i64) {
        let id = self.intern(name);
        self.symbols[id.0 as usize].definition = Definition::Constant(value);
    }

    pub fn steps(&self, expression: Expression) -> &[Step] {
        &self.steps[expression.start as usize..expression.end as usize]
    }
}
