//! Expressions, with the GNU assembler's operators and precedence.
//!
//! An expression is read into postfix steps, and constants fold as they are read. What is left is kept in the symbol
//! table until its labels are known.

mod evaluate;
mod function;
mod operator;
mod parse;

use wavelift_object::RelocationKind;

use crate::error::Span;
use crate::symbols::SymbolId;
pub(crate) use evaluate::{Anchor, Evaluations, Sum};
pub use function::Function;
pub use operator::{Binary, Unary};

/// What an operand turned out to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Integer(i64),
    Float(f64),
    /// Depends on a label, a name that is defined later or elsewhere, or a relocation such as `table@rel32@lo+4`.
    Deferred(Expression),
}

/// A deferred expression: a range of steps in the symbol table, and where it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Expression {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Constant(i64),
    Symbol(SymbolId),
    /// A symbol with a specifier, as in `table@rel32@lo`.
    Relocated(SymbolId, RelocationKind),
    Unary(Unary),
    Binary(Binary),
    /// With the number of its arguments.
    Call(Function, u32),
}
