//! The names of one assembly, and the expressions that wait for them.
//!
//! A name can be assigned again and again, while an expression that is evaluated later must see the value that held
//! where it was written. So expressions refer to a [`SymbolId`], and a name that has been used gets a new one.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavelift_isa::Target;
use wavelift_object::{Binding, Place, SectionId, SymbolKind, Visibility};

use crate::cursor::unescape_name;
use crate::expression::{Evaluations, Expression, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub(crate) u32);

/// An offset in a section.
pub(crate) type Position = (SectionId, u64);

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Definition {
    Undefined,
    Constant(i64),
    Label(Position),
    Expression(Expression),
    /// Memory that the linker or the driver allocates.
    Elsewhere(Place),
}

#[derive(Clone)]
pub struct Symbol {
    pub name: Rc<str>,
    pub definition: Definition,
    /// `None` until a directive says.
    pub binding: Option<Binding>,
    pub kind: SymbolKind,
    pub visibility: Visibility,
    pub size: u64,
    /// Whether an expression holds its id.
    pub referenced: bool,
    /// Whether the object leaves it out: it is predefined, has no name of its own, or has been replaced.
    pub unlisted: bool,
}

/// The two labels that `1b` and `1f` mean.
#[derive(Default)]
struct Numbered {
    backward: Option<SymbolId>,
    forward: Option<SymbolId>,
}

/// The symbol table. Expressions are read through it: see [`Symbols::operand`].
#[derive(Default)]
pub struct Symbols {
    pub(crate) symbols: Vec<Symbol>,
    by_name: FxHashMap<Rc<str>, SymbolId>,
    numbered: FxHashMap<u64, Numbered>,
    /// The steps of all deferred expressions, each a range of this list.
    pub(crate) steps: Vec<Step>,
    pub(crate) evaluations: Evaluations,
    /// What `.` means.
    pub(crate) here: Option<Position>,
    /// For the functions that count registers.
    pub(crate) target: Option<Target>,
    /// Whether the text has named its target, as a compiler's output does. Newer compilers name the halves of registers
    /// wherever the processor has them, and nothing in their text says so.
    pub(crate) has_declared_target: bool,
}

impl Symbols {
    pub(crate) fn find(&self, name: &str) -> Option<SymbolId> {
        self.by_name.get(name).or_else(|| self.by_name.get(&*unescape_name(name))).copied()
    }

    pub(crate) fn intern(&mut self, name: &str) -> SymbolId {
        self.find(name).unwrap_or_else(|| {
            let id = self.add(unescape_name(name).into(), false);
            self.by_name.insert(self[id].name.clone(), id);
            id
        })
    }

    fn add(&mut self, name: Rc<str>, unlisted: bool) -> SymbolId {
        self.symbols.push(Symbol {
            name,
            definition: Definition::Undefined,
            binding: None,
            kind: SymbolKind::Unknown,
            visibility: Visibility::Default,
            size: 0,
            referenced: false,
            unlisted,
        });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub(crate) fn define(&mut self, id: SymbolId, definition: Definition) {
        self[id].definition = definition;
        if self[id].referenced {
            self.evaluations.outdate();
        }
    }

    /// Gives `name` a value, which may replace an earlier one.
    pub(crate) fn assign(&mut self, name: &str, definition: Definition) -> SymbolId {
        let mut id = self.intern(name);
        if self[id].referenced && self[id].definition != Definition::Undefined {
            let successor = Symbol { referenced: false, ..self[id].clone() };
            (self[id].unlisted, self[id].binding) = (true, None);
            id = SymbolId(self.symbols.len() as u32);
            self.by_name.insert(successor.name.clone(), id);
            self.symbols.push(successor);
        }
        self.define(id, definition);
        id
    }

    /// Gives `name` a constant value that the object does not list.
    pub fn define_constant(&mut self, name: &str, value: i64) -> SymbolId {
        let id = self.assign(name, Definition::Constant(value));
        self[id].unlisted = true;
        id
    }

    /// A label at `position` that no name leads to.
    pub(crate) fn anonymous_label(&mut self, position: Position) -> SymbolId {
        let id = self.add(".".into(), true);
        self[id].definition = Definition::Label(position);
        id
    }

    pub(crate) fn define_numbered(&mut self, number: u64, position: Position) {
        let id = self.next_numbered(number);
        self.numbered.insert(number, Numbered { backward: Some(id), forward: None });
        self.define(id, Definition::Label(position));
    }

    pub(crate) fn previous_numbered(&self, number: u64) -> Option<SymbolId> {
        self.numbered.get(&number)?.backward
    }

    pub(crate) fn next_numbered(&mut self, number: u64) -> SymbolId {
        let known = self.numbered.get(&number).and_then(|labels| labels.forward);
        let id = known.unwrap_or_else(|| self.add(format!("{number}f").into(), true));
        *self.numbered.entry(number).or_default().forward.insert(id)
    }

    pub fn steps(&self, expression: Expression) -> &[Step] {
        &self.steps[expression.start as usize..expression.end as usize]
    }
}

impl Symbol {
    /// Whether it is the file's own affair, so that nothing else can define it.
    pub fn is_temporary(&self) -> bool {
        self.unlisted || self.binding.is_none_or(|binding| binding == Binding::Local) && self.name.starts_with(".L")
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id.0 as usize]
    }
}
