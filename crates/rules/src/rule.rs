//! A rule as it has been read. Its pattern, conditions and result are all terms over the operations of the IR.

use crate::vocabulary::{Family, FlagSet, Operation, Signature};
use crate::{Check, Class, Fixed};
use std::ops::Index;

pub type TermId = usize;

#[derive(Debug, Default)]
pub struct Rule {
    /// With the number of its choice, if it has a `for`.
    pub name: String,
    /// Its file and line.
    pub place: String,
    pub pattern: TermId,
    /// What makes it right: the `if` clause.
    pub conditions: Vec<TermId>,
    /// What makes it worth while: the `only` clause. The checkers ignore these, and so prove more.
    pub restrictions: Vec<TermId>,
    pub result: TermId,
    pub terms: Vec<Term>,
    pub variables: Vec<Variable>,
    pub predicates: Vec<PredicateVariable>,
    pub classes: Vec<Class>,
    pub check: Check,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub form: Form,
    pub annotation: Option<Fixed>,
    /// Whether its type may be any at all, vectors included.
    pub is_any: bool,
    /// The index of its type among the rule's classes.
    pub class: usize,
    /// Terms of the pattern that share this have one type in all well-typed IR. `None` for a sure truth value.
    pub given_type: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Form {
    Variable(usize),
    Integer(i128),
    Float(f64),
    /// The width of the term's own type.
    Width,
    /// Something about the type or the origin of a variable.
    Query(Query, usize),
    /// An undefined value, which the rule takes to be this term.
    Undefined(TermId),
    /// A value with an operand, the first term, that has the same bits within the second.
    Simpler(TermId, TermId),
    Apply(Apply),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Width,
    /// Whether shifts of its type take their amount modulo the width.
    Wraps,
    KeepsDenormals,
    /// Whether it is sure not to be poison.
    Settled,
    /// Whether a float is sure not to have its sign bit set.
    HasClearSign,
    /// Whether it is a block's parameter, as a loop's counter is.
    IsParameter,
}

#[derive(Clone, Debug)]
pub struct Apply {
    pub operation: &'static Operation,
    pub predicate: Option<Predicate>,
    pub flags: Vec<Flag>,
    pub operands: Vec<TermId>,
    /// Whether it also matches a disjoint `or`, which is a sum that does not wrap.
    pub is_sum: bool,
    /// Whether it matches only a value with one user.
    pub is_used_once: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Flag {
    pub members: FlagSet,
    pub mention: Mention,
    /// In a result, what else must hold for it to be set.
    pub condition: Option<TermId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mention {
    Has,
    Lacks,
    /// The result has it if all those operations of the pattern do that mention it in this way.
    Kept,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Predicate {
    /// An index into [`Family::predicates`].
    Fixed(usize),
    Variable(usize),
    Changed(Change, Box<Predicate>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Inverse,
    Swapped,
    Unsigned,
}

#[derive(Clone, Debug)]
pub struct PredicateVariable {
    pub name: String,
    pub family: Family,
    /// The predicates that it may be.
    pub members: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// Where it first stands, or the operation that it names.
    pub term: TermId,
}

impl Variable {
    pub fn is_constant(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }
}

impl Apply {
    pub fn flags(&self, mention: Mention) -> FlagSet {
        self.flags.iter().filter(|flag| flag.mention == mention).fold(0, |set, flag| set | flag.members)
    }
}

impl Index<TermId> for Rule {
    type Output = Term;

    fn index(&self, term: TermId) -> &Term {
        &self.terms[term]
    }
}

impl Rule {
    pub fn error(&self, message: &str) -> String {
        format!("{}: `{}`: {message}", self.place, self.name)
    }

    pub fn apply(&self, term: TermId) -> Option<&Apply> {
        if let Form::Apply(apply) = &self[term].form { Some(apply) } else { None }
    }

    /// The operands of `term`, if it is the operation `name`.
    pub fn operands_of(&self, term: TermId, name: &str) -> Option<&[TermId]> {
        self.apply(term).filter(|apply| apply.operation.name == name).map(|apply| &apply.operands[..])
    }

    /// The terms under `term` that stand for values of the IR, if it does.
    pub fn operands(&self, term: TermId) -> &[TermId] {
        match &self[term].form {
            Form::Apply(apply) => &apply.operands,
            Form::Simpler(operand, _) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    /// `term` and all its operands at any depth, each before its own.
    pub fn tree(&self, term: TermId) -> Vec<TermId> {
        std::iter::once(term).chain(self.operands(term).iter().flat_map(|&operand| self.tree(operand))).collect()
    }

    pub fn applications(&self, term: TermId) -> impl Iterator<Item = (TermId, &Apply)> {
        self.tree(term).into_iter().filter_map(|term| Some((term, self.apply(term)?)))
    }

    /// Whether the matcher can work it out.
    pub fn is_constant(&self, term: TermId) -> bool {
        match &self[term].form {
            Form::Variable(variable) => self.variables[*variable].is_constant(),
            Form::Integer(_) | Form::Float(_) | Form::Width | Form::Query(..) => true,
            Form::Undefined(_) | Form::Simpler(..) => false,
            Form::Apply(apply) => apply.operands.iter().all(|&operand| self.is_constant(operand)),
        }
    }

    /// Whether it is a constant that counts bits. It has the type of what is shifted, though the IR may hold it in less.
    pub fn is_count(&self, apply: &Apply, position: usize) -> bool {
        matches!(apply.operation.signature, Signature::Shift | Signature::Field)
            && position == 1
            && self.is_constant(apply.operands[1])
    }

    /// The variable that names the operation `term`.
    pub fn name_of(&self, term: TermId) -> Option<usize> {
        self.variables.iter().position(|it| it.term == term).filter(|_| !matches!(self[term].form, Form::Variable(_)))
    }

    /// The flags that the result may keep from the pattern.
    pub fn kept_flags(&self) -> FlagSet {
        self.applications(self.result).fold(0, |set, (_, apply)| set | apply.flags(Mention::Kept))
    }
}
