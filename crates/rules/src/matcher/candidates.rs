//! Turns a rule into lists of tests, one for each order of its commutative operands.
//!
//! Rust names what it finds by its *place*, the path of operands from the root: `v01` is the second operand of the first,
//! and `c01` its bits if it is a constant. So equal tests of different rules are equal text.

use super::expressions::{Names, fixed_type, flag_set, swapped};
use crate::vocabulary::{Family, Operation, Signature};
use crate::{Apply, Fixed, Form, Kind, Mention, Predicate, Result, Rule, TermId};
use std::collections::VecDeque;

#[derive(Clone, PartialEq)]
pub struct Test {
    /// A condition, or what is matched.
    pub subject: String,
    /// Empty for a condition.
    pub arm: String,
    /// The `let`s that the subject needs.
    pub declarations: Vec<String>,
}

impl Test {
    pub fn that(subject: String) -> Self {
        Self::matching(subject, String::new())
    }

    fn matching(subject: String, arm: String) -> Self {
        Self { subject, arm, declarations: Vec::new() }
    }
}

pub struct Candidate {
    /// Each needs only names that those before it bind.
    pub tests: Vec<Test>,
    pub action: String,
}

impl Candidate {
    pub fn is_special_case_of(&self, other: &Self) -> bool {
        let is_shape = |test: &&Test| !test.arm.is_empty() && test.subject.starts_with("self.body");
        other.tests.iter().filter(is_shape).all(|test| self.tests.contains(test))
    }
}

/// The pattern of an `Op` at `place`, and the names of its operands.
pub fn shape(operation: &Operation, place: &str) -> (String, Vec<String>) {
    let (detail, count) = match operation.signature {
        Signature::Compare(_) => (format!("(p{place})"), 2),
        Signature::Field => (format!("(n{place}1)"), 1),
        _ => (String::new(), operation.operand_count()),
    };
    (format!("Op::{}{detail}", operation.variant), (0..count).map(|index| format!("v{place}{index}")).collect())
}

/// `result` gives the Rust for the value that a match leads to.
pub fn of(rule: &Rule, result: impl Fn(&Names) -> String) -> Result<Vec<Candidate>> {
    let commutes = |apply: &Apply| apply.operation.commutes || apply.predicate.is_some();
    let commuting: Vec<_> = rule.applications(rule.pattern).filter(|it| commutes(it.1)).map(|it| it.0).collect();
    let mut candidates: Vec<Candidate> = Vec::new();
    for order in 0..1 << commuting.len() {
        let exchanged = commuting.iter().enumerate().filter(|it| order >> it.0 & 1 != 0).map(|it| *it.1).collect();
        let mut walk = Walk { exchanged, ..Walk::new(rule) };
        if commuting.iter().any(|&term| walk.has_constant_first(term)) {
            continue;
        }
        let tests = walk.tests().map_err(|error| rule.error(&error))?;
        if !candidates.iter().any(|earlier| earlier.tests.iter().all(|test| tests.contains(test))) {
            let action = format!("applied!({:?});\nreturn Some({});\n", rule.name, result(&walk.names));
            candidates.push(Candidate { tests, action });
        }
    }
    if candidates.is_empty() { Err(rule.error("constants alone are folded without a rule")) } else { Ok(candidates) }
}

struct Walk<'a> {
    rule: &'a Rule,
    /// The operations whose first two operands are taken the other way round.
    exchanged: Vec<TermId>,
    names: Names<'a>,
    /// The terms that are values of the body, from the root down.
    places: Vec<(TermId, String)>,
    shapes: Vec<Test>,
    /// Tests that cost more, or that need all names.
    uses: Vec<Test>,
}

impl<'a> Walk<'a> {
    fn new(rule: &'a Rule) -> Self {
        let names = Names::unbound(rule);
        Self { rule, exchanged: Vec::new(), names, places: Vec::new(), shapes: Vec::new(), uses: Vec::new() }
    }

    fn operands(&self, term: TermId) -> Vec<TermId> {
        let mut operands = self.rule.operands(term).to_vec();
        if self.exchanged.contains(&term) {
            operands.swap(0, 1);
        }
        operands
    }

    /// The builder has moved such a constant to the right.
    fn has_constant_first(&self, term: TermId) -> bool {
        let operands = self.operands(term);
        operands.len() == 2 && self.rule.operands_of(term, "fcmp").is_none() && self.rule.is_constant(operands[0])
    }

    fn tests(&mut self) -> Result<Vec<Test>> {
        let rule = self.rule;
        // Right operands come first, since a constant there is the cheapest thing to rule out.
        let mut queue = VecDeque::from([(rule.pattern, String::new(), false)]);
        while let Some((term, place, is_count)) = queue.pop_front() {
            self.visit(term, &place, is_count);
            for (position, &operand) in self.operands(term).iter().enumerate().rev() {
                let is_count = rule.apply(term).is_some_and(|apply| rule.is_count(apply, position));
                queue.push_back((operand, format!("{place}{position}"), is_count));
            }
        }
        let (of_root, of_operands) = self.type_tests();
        let mut tests = Vec::new();
        if let Some(Signature::Alike(Kind::Int, _) | Signature::Shift | Signature::Field) =
            rule.apply(rule.pattern).map(|root| root.operation.signature)
        {
            tests.push(Test::that("is_integer(ty)".into()));
        }
        let (of_flags, shapes) = self.shapes.drain(..).partition(|test| test.subject.starts_with("flags"));
        let (mut of_constants, mut of_known_bits) = (Vec::new(), Vec::new());
        for &condition in rule.conditions.iter().chain(&rule.restrictions) {
            match rule.is_constant(condition) {
                true => of_constants.push(Test::that(format!("{} != 0", self.names.constant(condition)))),
                false => of_known_bits.push(self.names.by_known_bits(condition)?),
            }
        }
        let mut searches = Vec::new();
        for (term, place) in &self.places {
            if let Form::Simpler(_, mask) = rule[*term].form {
                let subject = format!("self.simpler_within(v{place}, {})", self.names.constant(mask));
                searches.push(Test::matching(subject, format!("Some(v{place}0)")));
            }
        }
        let uses = std::mem::take(&mut self.uses);
        for test in [of_flags, of_root, shapes, of_operands, of_constants, searches, uses, of_known_bits].concat() {
            if !tests.contains(&test) {
                tests.push(test);
            }
        }
        Ok(tests)
    }

    fn visit(&mut self, term: TermId, place: &str, is_count: bool) {
        let (rule, value) = (self.rule, format!("v{place}"));
        let of_op = |arm: String| Test::matching(format!("self.body[{value}].op"), arm);
        if !is_count {
            self.places.push((term, place.into()));
        }
        if let Some(variable) = rule.name_of(term) {
            self.bind(variable, value.clone());
        }
        if rule.is_constant(term) {
            let is_field = rule
                .applications(rule.pattern)
                .any(|(_, apply)| apply.operation.signature == Signature::Field && apply.operands[1] == term);
            let bits = if is_field { format!("u64::from(n{place})") } else { format!("c{place}") };
            self.shapes.extend((!is_field).then(|| of_op(format!("Op::Const({bits})"))));
            let Form::Variable(variable) = rule[term].form else {
                // A count has the type of what is shifted.
                let typed = if is_count { &place[..place.len() - 1] } else { place };
                let ty = if rule[term].given_type.is_none() && !is_count {
                    fixed_type(Fixed::Truth)
                } else {
                    type_at(typed)
                };
                return self.shapes.push(Test::that(format!("{bits} == {}", self.names.literal(term, &ty))));
            };
            if !is_count {
                self.names.constant_values[variable].get_or_insert(value);
            }
            return self.bind(variable, bits);
        }
        match &rule[term].form {
            Form::Variable(variable) => self.bind(*variable, value),
            Form::Undefined(_) => self.shapes.push(of_op("Op::Undefined".into())),
            Form::Apply(apply) => {
                let (shape, operands) = shape(apply.operation, place);
                let operands = operands.join(", ");
                let flags = if place.is_empty() {
                    "flags".into()
                } else if apply.is_sum {
                    let arm = format!("Some(([{operands}], f{place}))");
                    self.shapes.push(Test::matching(format!("self.body.as_sum({value})"), arm));
                    format!("f{place}")
                } else {
                    self.shapes.push(of_op(format!("{shape} if let &[{operands}] = self.body.operands({value})")));
                    format!("self.body[{value}].flags")
                };
                self.visit_flags(apply, &flags);
                if let (Some(predicate), Signature::Compare(family)) = (&apply.predicate, apply.operation.signature) {
                    self.visit_predicate(predicate, family, place, self.exchanged.contains(&term));
                }
                if apply.is_used_once && !place.is_empty() {
                    self.uses.push(Test::that(format!("self.is_used_once({value})")));
                }
            }
            _ => {}
        }
    }

    fn bind(&mut self, variable: usize, name: String) {
        match &mut self.names.variables[variable] {
            first if first.is_empty() => *first = name,
            first => self.shapes.push(Test::that(format!("{first} == {name}"))),
        }
    }

    fn visit_flags(&mut self, apply: &Apply, flags: &str) {
        let [has, lacks, kept] = [Mention::Has, Mention::Lacks, Mention::Kept].map(|mention| apply.flags(mention));
        if has != 0 {
            self.shapes.push(Test::that(format!("{flags}.contains({})", flag_set(has))));
        }
        if lacks != 0 {
            self.shapes.push(Test::that(format!("!{flags}.intersects({})", flag_set(lacks))));
        }
        if kept != 0 {
            self.names.kept_flags += &format!(" & ({flags} | {})", flag_set(self.rule.kept_flags() & !kept));
        }
    }

    fn visit_predicate(&mut self, predicate: &Predicate, family: Family, place: &str, is_exchanged: bool) {
        let found = if is_exchanged { swapped(&format!("p{place}")) } else { format!("p{place}") };
        let members = match *predicate {
            Predicate::Fixed(only) => vec![only],
            Predicate::Variable(variable) if self.names.predicates[variable].is_empty() => {
                self.names.predicates[variable] = found;
                self.rule.predicates[variable].members.clone()
            }
            _ => {
                return self.shapes.push(Test::that(format!("{found} == {}", self.names.predicate(predicate, family))));
            }
        };
        let bit = |&member: &usize| 1 << if is_exchanged { family.swapped(member) } else { member };
        let set: u32 = members.iter().map(bit).fold(0, |set, bit| set | bit);
        if members.len() < family.predicates().len() {
            let index = if family == Family::Floats { format!("p{place}.bits()") } else { format!("p{place} as u8") };
            self.shapes.push(Test::that(format!("{set:#x}u32 >> ({index}) & 1 != 0")));
        }
    }

    /// Names each class, and gives the tests of the root's type and of all others.
    fn type_tests(&mut self) -> (Vec<Test>, Vec<Test>) {
        let (rule, mut tests, mut seen) = (self.rule, (Vec::new(), Vec::new()), Vec::new());
        // These are no wider than an integer whose type is tested.
        let narrow = |(_, apply): (TermId, &Apply)| match apply.operation.signature {
            Signature::Widen(Kind::Int) => Some(rule[apply.operands[0]].given_type),
            Signature::Shift if !rule.is_constant(apply.operands[1]) => Some(rule[apply.operands[1]].given_type),
            _ => None,
        };
        let narrow: Vec<_> = rule.applications(rule.pattern).filter_map(narrow).collect();
        for (term, place) in &self.places {
            let (given, class, found) = (rule[*term].given_type, rule.classes[rule[*term].class], type_at(place));
            if given.is_none() || seen.contains(&given) {
                continue;
            }
            seen.push(given);
            let name = &mut self.names.types[rule[*term].class];
            let test = if name.is_empty() {
                name.clone_from(&found);
                match class.kind {
                    _ if class.is_any || !place.is_empty() && narrow.contains(&given) => continue,
                    Kind::Pointer => continue,
                    Kind::Int => format!("is_integer({found})"),
                    Kind::Float => format!("is_float({found})"),
                    Kind::Unknown | Kind::Comparable => format!("is_scalar({found})"),
                }
            } else {
                format!("{found} == {name}")
            };
            if place.is_empty() { &mut tests.0 } else { &mut tests.1 }.push(Test::that(test));
        }
        tests
    }
}

fn type_at(place: &str) -> String {
    if place.is_empty() { "ty".into() } else { format!("self.ty(v{place})") }
}
