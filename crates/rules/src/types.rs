//! Infers the types in a rule, by unification in two rounds.
//!
//! The first finds which types are equal in any IR that has the pattern's shape. The second adds what the annotations,
//! the conditions and the result need. The matcher tests the difference.

use crate::vocabulary::{Family, Signature};
use crate::{Form, Query, Result, Rule, TermId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Unknown,
    /// An integer or a pointer.
    Comparable,
    Int,
    Pointer,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixed {
    Truth,
    Word,
    DoubleWord,
    /// Of numbers that meet no value of the pattern, such as widths.
    Count,
}

/// A type that some of a rule's terms share. It is a scalar of at most 64 bits, unless it [`Self::is_any`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Class {
    pub kind: Kind,
    pub fixed: Option<Fixed>,
    pub is_any: bool,
}

/// A disjoint-set forest over the terms, and after them the fixed types.
struct Unifier<'a> {
    rule: &'a Rule,
    parents: Vec<usize>,
    kinds: Vec<(TermId, Kind)>,
}

const ANNOTATIONS: [Fixed; 3] = [Fixed::Truth, Fixed::Word, Fixed::DoubleWord];

impl Unifier<'_> {
    fn find(&self, term: usize) -> usize {
        if self.parents[term] == term { term } else { self.find(self.parents[term]) }
    }

    fn join(&mut self, first: usize, second: usize) {
        let (first, second) = (self.find(first), self.find(second));
        self.parents[first] = second;
    }

    fn node(&self, fixed: Fixed) -> usize {
        self.rule.terms.len() + fixed as usize
    }

    fn fix(&mut self, term: TermId, fixed: Fixed) {
        self.join(term, self.node(fixed));
        self.kinds.push((term, Kind::Int));
    }

    fn constrain(&mut self, term: TermId) {
        let rule = self.rule;
        match rule[term].form {
            Form::Variable(variable) => self.join(term, rule.variables[variable].term),
            Form::Integer(0) => {}
            Form::Integer(_) | Form::Width | Form::Query(Query::Width, _) => self.kinds.push((term, Kind::Int)),
            Form::Query(Query::HasClearSign, variable) => {
                self.kinds.push((rule.variables[variable].term, Kind::Float));
                self.fix(term, Fixed::Truth);
            }
            Form::Query(..) => self.fix(term, Fixed::Truth),
            Form::Float(_) => self.kinds.push((term, Kind::Float)),
            Form::Undefined(taken_as) => self.join(term, taken_as),
            Form::Simpler(operand, mask) => {
                self.join(term, operand);
                self.join(term, mask);
                self.kinds.push((term, Kind::Int));
            }
            Form::Apply(ref apply) => self.constrain_operation(term, apply.operation.signature, &apply.operands),
        }
    }

    fn constrain_operation(&mut self, term: TermId, signature: Signature, operands: &[TermId]) {
        let (alike, kind, first_kind) = match signature {
            Signature::Alike(kind, _) => (operands, kind, kind),
            Signature::Shift | Signature::Field if self.rule.is_constant(operands[1]) => {
                (operands, Kind::Int, Kind::Int)
            }
            Signature::Shift | Signature::Field => (&operands[..1], Kind::Int, Kind::Int),
            Signature::Offset => (&operands[..1], Kind::Pointer, Kind::Pointer),
            Signature::Select => (&operands[1..], Kind::Unknown, Kind::Int),
            Signature::Compare(Family::Integers) => (&[][..], Kind::Int, Kind::Comparable),
            Signature::Compare(Family::Floats) | Signature::Classify => (&[][..], Kind::Int, Kind::Float),
            Signature::Narrow(kind) | Signature::Widen(kind) => (&[][..], kind, kind),
            Signature::Convert(from, to) => (&[][..], to, from),
        };
        alike.iter().for_each(|&operand| self.join(term, operand));
        self.kinds.extend([(term, kind), (operands[0], first_kind)]);
        match signature {
            Signature::Shift | Signature::Offset => self.kinds.push((operands[1], Kind::Int)),
            Signature::Select => self.fix(operands[0], Fixed::Truth),
            Signature::Compare(_) | Signature::Classify => {
                self.join(operands[0], operands[operands.len() - 1]);
                self.fix(term, Fixed::Truth);
            }
            _ => {}
        }
    }

    /// The type of what each shift under `root` shifts, and that of its amount.
    fn shifts(&self, root: TermId) -> Vec<(usize, usize)> {
        let shifts = self.rule.applications(root).filter(|(_, it)| it.operation.signature == Signature::Shift);
        shifts.map(|(term, apply)| (self.find(term), self.find(apply.operands[1]))).collect()
    }

    fn class(&self, root: usize, is_in_pattern: bool) -> Result<Class> {
        let mut class = Class::default();
        for &(_, kind) in self.kinds.iter().filter(|it| self.find(it.0) == root) {
            class.kind = match (class.kind, kind) {
                (Kind::Unknown, kind) | (kind, Kind::Unknown) => kind,
                (Kind::Comparable, kind) | (kind, Kind::Comparable) if kind != Kind::Float => kind,
                (known, kind) if known == kind => kind,
                (known, kind) => return Err(format!("one type would be both {known:?} and {kind:?}")),
            };
        }
        let mut fixed = ANNOTATIONS.into_iter().filter(|&fixed| self.find(self.node(fixed)) == root);
        class.fixed = fixed.next().or((!is_in_pattern).then_some(Fixed::Count));
        class.is_any = self.rule.terms.iter().enumerate().any(|(term, it)| it.is_any && self.find(term) == root);
        match (fixed.next(), class.fixed, class.kind) {
            (Some(_), ..) => Err("one type would have two widths".into()),
            (_, Some(Fixed::Count), Kind::Float | Kind::Pointer) => Err("nothing tells the type of a term".into()),
            _ => Ok(class),
        }
    }
}

pub fn infer(rule: &mut Rule) -> Result<()> {
    let count = rule.terms.len();
    let mut unifier = Unifier { rule, parents: (0..count + ANNOTATIONS.len()).collect(), kinds: Vec::new() };
    let pattern = rule.tree(rule.pattern);
    // Constants count as equal if their bits are, so they tell nothing about each other's types.
    pattern.iter().filter(|&&term| !rule.is_constant(term)).for_each(|&term| unifier.constrain(term));
    let truth = unifier.find(unifier.node(Fixed::Truth));
    let given: Vec<_> = (0..count).map(|term| Some(unifier.find(term)).filter(|&root| root != truth)).collect();

    for term in 0..count {
        unifier.constrain(term);
        rule[term].annotation.into_iter().for_each(|fixed| unifier.fix(term, fixed));
    }
    let flags = rule.applications(rule.result).flat_map(|(_, apply)| &apply.flags).filter_map(|flag| flag.condition);
    for condition in flags.chain(rule.conditions.iter().chain(&rule.restrictions).copied()) {
        unifier.fix(condition, Fixed::Truth);
    }
    unifier.join(rule.pattern, rule.result);
    for (shifted, amount) in unifier.shifts(rule.result) {
        if !unifier.shifts(rule.pattern).contains(&(unifier.find(shifted), unifier.find(amount))) {
            unifier.join(shifted, amount);
        }
    }

    let (mut roots, mut classes, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    for root in (0..count).map(|term| unifier.find(term)) {
        if !roots.contains(&root) {
            classes.push(unifier.class(root, pattern.iter().any(|&term| unifier.find(term) == root))?);
            roots.push(root);
        }
        indices.extend(roots.iter().position(|&known| known == root));
    }
    rule.classes = classes;
    for (term, (class, given)) in rule.terms.iter_mut().zip(indices.into_iter().zip(given)) {
        (term.class, term.given_type) = (class, given);
    }
    Ok(())
}
