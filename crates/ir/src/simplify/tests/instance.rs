//! The ways to fill in what a rule leaves open before any value is chosen: types, predicates, flags and the float mode.

use crate::{AddressSpace, Flags, FloatPredicate, IntPredicate, Op, Type};
use wavelift_rules::vocabulary::{Family, FlagSet, LICENCES, OPERATIONS, Operation, Signature, flag_constants};
use wavelift_rules::{Apply, Change, Class, Fixed, Kind, Predicate, Rule};

include!(concat!(env!("OUT_DIR"), "/vocabulary.rs"));

/// The types to choose from.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The width that stands for `i32`. Twice this stands for `i64`, and shifts of those two wrap.
    pub word: u32,
    pub widths: &'static [u32],
    pub floats: &'static [Type],
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub word: u32,
    /// For each class.
    pub types: Vec<Type>,
    pub predicates: Vec<usize>,
    /// The flags with `?` that are there.
    pub kept: FlagSet,
    pub flushes: bool,
}

pub fn flags(set: FlagSet) -> Flags {
    flag_constants(set).map(|name| Flags::from_name(name).expect("the vocabulary names a flag")).collect()
}

pub fn op(operation: &Operation) -> Op {
    OPS[OPERATIONS.iter().position(|it| it.name == operation.name).expect("the vocabulary has it")]
}

pub fn comparison(family: Family, index: usize) -> Op {
    match family {
        Family::Integers => Op::ICmp(INT_PREDICATES[index]),
        Family::Floats => Op::FCmp(FloatPredicate::from_bits_retain(index as u8)),
    }
}

/// Each list that has one item of each of `choices`.
pub fn product<T: Clone>(choices: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    let extend = |lists: Vec<Vec<T>>, items: Vec<T>| {
        lists
            .iter()
            .flat_map(|list| items.iter().map(|item| [&list[..], std::slice::from_ref(item)].concat()))
            .collect()
    };
    choices.fold(vec![Vec::new()], extend)
}

impl Scale {
    fn candidates(self, rule: &Rule, class: Class) -> Vec<Type> {
        let ints = self.widths.iter().map(|&width| Type::int(width));
        let has_flags = rule.applications(rule.pattern).any(|(_, apply)| !apply.flags.is_empty());
        match (class.fixed, class.kind) {
            (Some(Fixed::Truth), _) => vec![Type::I1],
            (Some(Fixed::Word), _) => vec![Type::int(self.word)],
            (Some(Fixed::DoubleWord), _) => vec![Type::int(2 * self.word)],
            (Some(Fixed::Count), _) => vec![Type::I32],
            (_, Kind::Float) => self.floats.to_vec(),
            (_, Kind::Pointer) if self.word == 32 => {
                [AddressSpace::Local, AddressSpace::Global].map(Type::pointer).into()
            }
            (_, Kind::Unknown) if has_flags => ints.chain(self.floats.first().copied()).collect(),
            _ => ints.collect(),
        }
    }

    /// The types with which the pattern is well-typed IR.
    pub fn types(self, rule: &Rule) -> Vec<Vec<Type>> {
        let mut all = product(rule.classes.iter().map(|&class| self.candidates(rule, class)));
        for (term, apply) in rule.applications(rule.pattern) {
            all.retain(|types| {
                let width = |term: usize| types[rule[term].class].bits();
                let (own, last) = (width(term), width(apply.operands[apply.operands.len() - 1]));
                match apply.operation.signature {
                    Signature::Narrow(_) => own < last,
                    Signature::Widen(_) => own > last,
                    Signature::Offset => own == last,
                    Signature::Shift => own == last || (own, last) == (2 * self.word, self.word),
                    _ => true,
                }
            });
        }
        all
    }

    /// All instances with these types.
    pub fn instances(self, rule: &Rule, types: &[Type]) -> Vec<Instance> {
        // Of other flags, a pattern without them has the least poison. No check can tell licences apart.
        let kept = rule.kept_flags() & !LICENCES;
        let has_floats = types.iter().any(|ty| ty.is_float());
        let is_relevant = |&flag: &FlagSet| has_floats || flags(flag).bits() < Flags::NO_NANS.bits();
        let members = (0..FlagSet::BITS).map(|bit| kept & 1 << bit).filter(|&flag| flag != 0).filter(is_relevant);
        let subsets = product(members.map(|flag| vec![0, flag]));
        let mut all = Vec::new();
        for predicates in product(rule.predicates.iter().map(|it| it.members.clone())) {
            for kept in subsets.iter().map(|members| members.iter().sum()) {
                for flushes in [false, true].into_iter().filter(|&flushes| has_floats || !flushes) {
                    all.push(Instance {
                        word: self.word,
                        types: types.into(),
                        predicates: predicates.clone(),
                        kept,
                        flushes,
                    });
                }
            }
        }
        all
    }
}

impl Instance {
    pub fn wraps(&self, ty: Type) -> bool {
        ty.bits() == self.word || ty.bits() == 2 * self.word
    }

    pub fn op(&self, apply: &Apply) -> Op {
        match (apply.operation.signature, &apply.predicate) {
            (Signature::Compare(family), Some(predicate)) => self.comparison(family, predicate),
            _ => op(apply.operation),
        }
    }

    fn comparison(&self, family: Family, predicate: &Predicate) -> Op {
        match predicate {
            Predicate::Fixed(index) => comparison(family, *index),
            Predicate::Variable(variable) => comparison(family, self.predicates[*variable]),
            Predicate::Changed(change, inner) => match (change, self.comparison(family, inner)) {
                (Change::Inverse, Op::ICmp(it)) => Op::ICmp(it.inverse()),
                (Change::Swapped, Op::ICmp(it)) => Op::ICmp(it.swapped()),
                (Change::Unsigned, Op::ICmp(it)) => Op::ICmp(it.unsigned()),
                (Change::Inverse, Op::FCmp(it)) => Op::FCmp(it.inverse()),
                (Change::Swapped, Op::FCmp(it)) => Op::FCmp(it.swapped()),
                (_, other) => other,
            },
        }
    }
}
