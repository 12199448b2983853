//! Rust for the terms that the matcher works out: constants, predicates, and conditions on known bits.
//!
//! A constant is a `u64` whose bits above its width are zero. The functions that this text calls lie beside the matcher.

use super::candidates::Test;
use crate::vocabulary::{COMPARISONS, Family, FlagSet, Signature, flag_constants};
use crate::{Apply, Change, Fixed, Form, Predicate, Query, Result, Rule, TermId};

/// The Rust for each thing that a rule names.
pub struct Names<'a> {
    pub rule: &'a Rule,
    /// A `Value`, or a constant's bits.
    pub variables: Vec<String>,
    /// The `Value` of each constant that has one of its own type.
    pub constant_values: Vec<Option<String>>,
    pub predicates: Vec<String>,
    pub types: Vec<String>,
    pub kept_flags: String,
}

pub fn fixed_type(fixed: Fixed) -> String {
    match fixed {
        Fixed::Truth => "Type::I1",
        Fixed::Word | Fixed::Count => "Type::I32",
        Fixed::DoubleWord => "Type::I64",
    }
    .into()
}

pub fn flag_set(set: FlagSet) -> String {
    let members: String = flag_constants(set).map(|name| format!(".union(Flags::{name})")).collect();
    format!("(const {{ Flags::empty(){members} }})")
}

pub fn swapped(predicate: &str) -> String {
    predicate.strip_suffix(".swapped()").map_or(format!("{predicate}.swapped()"), String::from)
}

impl<'a> Names<'a> {
    /// With names for only the fixed types.
    pub fn unbound(rule: &'a Rule) -> Self {
        Self {
            rule,
            variables: vec![String::new(); rule.variables.len()],
            constant_values: vec![None; rule.variables.len()],
            predicates: vec![String::new(); rule.predicates.len()],
            types: rule.classes.iter().map(|class| class.fixed.map(fixed_type).unwrap_or_default()).collect(),
            kept_flags: flag_set(rule.kept_flags()),
        }
    }

    pub fn ty(&self, term: TermId) -> &str {
        &self.types[self.rule[term].class]
    }

    pub fn predicate(&self, predicate: &Predicate, family: Family) -> String {
        match predicate {
            Predicate::Fixed(index) => family.rust(*index),
            Predicate::Variable(variable) => self.predicates[*variable].clone(),
            Predicate::Changed(Change::Swapped, inner) => swapped(&self.predicate(inner, family)),
            Predicate::Changed(Change::Inverse, inner) => self.predicate(inner, family) + ".inverse()",
            Predicate::Changed(Change::Unsigned, inner) => self.predicate(inner, family) + ".unsigned()",
        }
    }

    pub fn op(&self, apply: &Apply) -> String {
        let detail = match (apply.operation.signature, &apply.predicate) {
            (Signature::Compare(family), Some(predicate)) => format!("({})", self.predicate(predicate, family)),
            (Signature::Field, _) => format!("({} as u8)", self.constant(apply.operands[1])),
            _ => String::new(),
        };
        format!("Op::{}{detail}", apply.operation.variant)
    }

    pub fn literal(&self, term: TermId, ty: &str) -> String {
        match self.rule[term].form {
            Form::Integer(number @ (0 | 1)) => format!("{number}u64"),
            Form::Integer(number) => format!("({:#x}u64 & mask({ty}))", number as u64),
            Form::Float(number) => format!("float_bits({ty}, {number:?})"),
            _ => unreachable!("the parser names all other constants of a pattern"),
        }
    }

    pub fn constant(&self, term: TermId) -> String {
        let (rule, ty) = (self.rule, self.ty(term));
        let type_of = |variable: usize| self.ty(rule.variables[variable].term);
        match rule[term].form {
            Form::Variable(variable) => self.variables[variable].clone(),
            Form::Width => format!("width({ty})"),
            Form::Query(Query::Width, variable) => format!("(width({}) & mask({ty}))", type_of(variable)),
            Form::Query(Query::Wraps, variable) => format!("u64::from({}.shifts_wrap())", type_of(variable)),
            Form::Query(Query::KeepsDenormals, it) => format!("u64::from(self.keeps_denormals({}))", type_of(it)),
            Form::Query(Query::Settled, variable) => {
                format!("u64::from(self.is_settled({}))", self.variables[variable])
            }
            Form::Query(Query::HasClearSign, it) => format!("u64::from(self.has_clear_sign({}))", self.variables[it]),
            Form::Query(Query::IsParameter, it) => {
                format!("u64::from(self.body[{}].op.is(Op::Parameter))", self.variables[it])
            }
            Form::Apply(ref apply) => self.computed(apply, ty),
            _ => self.literal(term, ty),
        }
    }

    fn computed(&self, apply: &Apply, ty: &str) -> String {
        let mut operands: Vec<_> = apply.operands.iter().map(|&operand| self.constant(operand)).collect();
        if apply.operation.commutes {
            operands[..2].sort();
        }
        let template = match (apply.operation.signature, &apply.predicate) {
            (Signature::Compare(Family::Integers), &Some(Predicate::Fixed(index))) => match COMPARISONS[index] {
                signed if let Some(symbol) = signed.strip_suffix('s') => {
                    format!("u64::from(signed({{t}}, {{0}}) {symbol} signed({{t}}, {{1}}))")
                }
                other => format!("u64::from({{0}} {} {{1}})", other.trim_end_matches('u')),
            },
            (Signature::Field, _) => "signed(Type::int({1}.clamp(1, 64) as u32), {0}) as u64 & {m}".into(),
            _ => apply.operation.on_constants.into(),
        };
        let first_type = self.ty(apply.operands[0]);
        if template.is_empty() {
            return format!("fold({}, {ty}, {first_type}, &[{}])", self.op(apply), operands.join(", "));
        }
        let typed = format!("({template})").replace("{t}", first_type).replace("{m}", &format!("mask({ty})"));
        operands.iter().enumerate().fold(typed, |text, (index, operand)| text.replace(&format!("{{{index}}}"), operand))
    }

    /// The test that known bits show a condition on values to hold.
    pub fn by_known_bits(&self, condition: TermId) -> Result<Test> {
        let mut declarations = Vec::new();
        let subject = self.shown(condition, &mut declarations).ok_or("known bits cannot show such a condition")?;
        Ok(Test { declarations, ..Test::that(subject) })
    }

    fn shown(&self, condition: TermId, declarations: &mut Vec<String>) -> Option<String> {
        let rule = self.rule;
        let &[left, right] = rule.operands_of(condition, "icmp")? else { return None };
        let predicate = rule.apply(condition)?.predicate.as_ref()?;
        let symbol = if let Predicate::Fixed(index) = *predicate { COMPARISONS[index] } else { "" };
        match (symbol, &rule[right].form) {
            ("==", Form::Integer(0)) => {
                Some(format!("{} & mask({}) == 0", self.may_be(true, left, declarations)?, self.ty(left)))
            }
            (">=s", Form::Integer(0)) => Some(self.known(left, declarations)? + ".is_non_negative()"),
            ("==", _) if let Some(&[whole, count]) = rule.operands_of(left, "sext_low") => {
                let (known, count) = (self.known(whole, declarations)?, self.constant(count));
                (known == self.known(right, declarations)?)
                    .then(|| format!("{known}.fits_signed({count} as u8 as u32)"))
            }
            _ => {
                let (predicate, outcome) = match predicate {
                    Predicate::Changed(Change::Inverse, inner) => (&**inner, false),
                    _ => (predicate, true),
                };
                let mut predicate = self.predicate(predicate, Family::Integers);
                let mut sides = [self.known(left, declarations)?, self.known(right, declarations)?];
                if sides[0] > sides[1] {
                    (predicate, sides) = (swapped(&predicate), [sides[1].clone(), sides[0].clone()]);
                }
                let call = format!("decide({predicate}, {})", sides.join(", "));
                let name = call.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
                if !rule.is_constant(left) && !rule.is_constant(right) {
                    declarations.push(format!("let {name} = {call};\n"));
                    return Some(format!("{name} == Some({outcome})"));
                }
                Some(format!("{call} == Some({outcome})"))
            }
        }
    }

    /// A `Known` of a variable or a constant.
    fn known(&self, term: TermId, declarations: &mut Vec<String>) -> Option<String> {
        if self.rule.is_constant(term) {
            return Some(format!("Known::exactly({}.bits(), {})", self.ty(term), self.constant(term)));
        }
        let Form::Variable(variable) = self.rule[term].form else { return None };
        let value = &self.variables[variable];
        // Only the operands of the root `&` and `|` are asked about so often that the query is worth inlining.
        let is_logic = ["and", "or"].iter().any(|name| self.rule.operands_of(self.rule.pattern, name).is_some());
        let query = if is_logic && matches!(&value[..], "v0" | "v1") { "known" } else { "known_by_call" };
        declarations.push(format!("let known_{value} = self.{query}({value});\n"));
        Some(format!("known_{value}"))
    }

    /// The bits of a term of `&`, `|` and `~` that may be `set`, or else that may be clear.
    fn may_be(&self, set: bool, term: TermId, declarations: &mut Vec<String>) -> Option<String> {
        let rule = self.rule;
        if rule.is_constant(term) {
            return Some(format!("{}{}", if set { "" } else { "!" }, self.constant(term)));
        }
        let Some(apply) = rule.apply(term) else {
            return Some(format!("!{}.{}", self.known(term, declarations)?, if set { "zeros" } else { "ones" }));
        };
        match (apply.operation.name, &apply.operands[..]) {
            ("xor", &[inner, ones]) if matches!(rule[ones].form, Form::Integer(-1)) => {
                self.may_be(!set, inner, declarations)
            }
            (name @ ("and" | "or"), &[left, right]) => {
                let mut sides = [self.may_be(set, left, declarations)?, self.may_be(set, right, declarations)?];
                sides.sort();
                declarations.sort();
                Some(format!("({})", sides.join(if (name == "and") == set { " & " } else { " | " })))
            }
            _ => None,
        }
    }
}
