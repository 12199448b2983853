//! Rust that makes a rule's result. It is one method, named after the rule, which all the rule's candidates call.

use super::expressions::{Names, flag_set};
use crate::vocabulary::Signature;
use crate::{Apply, Form, Kind, Mention, Rule, TermId};

pub struct Maker<'a> {
    /// The names of the method's parameters.
    names: Names<'a>,
    statements: String,
}

impl<'a> Maker<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        let mut names = Names::unbound(rule);
        names.variables = rule.variables.iter().map(|it| format!("the_{}_", it.name)).collect();
        for (_, apply) in rule.applications(rule.pattern) {
            for (position, &operand) in apply.operands.iter().enumerate() {
                if let Form::Variable(variable) = rule[operand].form
                    && rule.is_constant(operand)
                    && !rule.is_count(apply, position)
                {
                    names.constant_values[variable] = Some(format!("value_of_{}_", rule.variables[variable].name));
                }
            }
        }
        names.predicates = (0..rule.predicates.len()).map(|index| format!("predicate_{index}_")).collect();
        for (index, name) in names.types.iter_mut().enumerate().filter(|it| it.1.is_empty()) {
            *name = format!("type_{index}_");
        }
        names.kept_flags = "kept_flags".into();
        let mut maker = Self { names, statements: String::new() };
        let result = maker.value(rule.result, false);
        maker.statements += &result;
        maker
    }

    /// The variable that is the whole result.
    fn sole_variable(&self) -> Option<usize> {
        let rule = self.names.rule;
        if let Form::Variable(it) = rule[rule.result].form {
            Some(it).filter(|_| !rule.is_constant(rule.result))
        } else {
            None
        }
    }

    fn name(&self) -> String {
        format!("rule_{}", self.names.rule.name.replace(['-', '.'], "_"))
    }

    /// The type of each parameter that the method uses, and what `names` has for it.
    fn parameters(&self, names: &Names) -> Vec<(String, &'static str)> {
        let rule = self.names.rule;
        let list = |names: &Names| {
            let variables = rule.variables.iter().map(|it| if it.is_constant() { "u64" } else { "Value" });
            let families = rule.predicates.iter().map(|it| it.family.rust_type());
            let mut all: Vec<_> = names.variables.iter().cloned().zip(variables).collect();
            all.extend(names.constant_values.iter().flatten().map(|name| (name.clone(), "Value")));
            all.extend(names.predicates.iter().cloned().zip(families));
            all.extend(
                names
                    .types
                    .iter()
                    .zip(&rule.classes)
                    .filter(|it| it.1.fixed.is_none())
                    .map(|it| (it.0.clone(), "Type")),
            );
            all.push((names.kept_flags.clone(), "Flags"));
            all
        };
        let is_used =
            |name: &str| self.statements.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == name);
        list(&self.names).into_iter().zip(list(names)).filter(|(own, _)| is_used(&own.0)).map(|it| it.1).collect()
    }

    pub fn call(&self, names: &Names) -> String {
        if let Some(variable) = self.sole_variable() {
            return names.variables[variable].clone();
        }
        let arguments: Vec<_> = self.parameters(names).into_iter().map(|it| it.0).collect();
        format!("self.{}({})", self.name(), arguments.join(", "))
    }

    pub fn method(&self) -> String {
        if self.sole_variable().is_some() {
            return String::new();
        }
        let parameters: String =
            self.parameters(&self.names).iter().map(|(name, ty)| format!(", {name}: {ty}")).collect();
        format!("#[inline(never)]\nfn {}(&mut self{parameters}) -> Value {{\n{}\n}}\n", self.name(), self.statements)
    }

    /// Adds the statements that make `term`, and gives the name of its `Value`.
    fn value(&mut self, term: TermId, is_count: bool) -> String {
        let (rule, ty) = (self.names.rule, self.names.ty(term).to_owned());
        // The builder folds floats, since it knows the function's mode.
        let is_float = |term: TermId| rule.classes[rule[term].class].kind == Kind::Float;
        let is_computed = rule.is_constant(term) && !rule.tree(term).into_iter().any(is_float);
        let made = match &rule[term].form {
            Form::Variable(variable) if !rule.is_constant(term) => return self.names.variables[*variable].clone(),
            Form::Variable(it) if !is_count && let Some(value) = &self.names.constant_values[*it] => {
                return value.clone();
            }
            Form::Apply(apply) if !is_computed => {
                let count = if apply.operation.signature == Signature::Field { 1 } else { apply.operands.len() };
                let operand = |position: usize| self.value(apply.operands[position], rule.is_count(apply, position));
                let operands = (0..count).map(operand).collect::<Vec<_>>().join(", ");
                format!("self.emit_improved({}, {ty}, &[{operands}], {})", self.names.op(apply), self.flags(apply))
            }
            _ if is_count => format!("self.literal({ty}.shift_amount(), {})", self.names.constant(term)),
            _ => format!("self.literal({ty}, {})", self.names.constant(term)),
        };
        self.statements += &format!("let made_{term} = {made};\n");
        format!("made_{term}")
    }

    fn flags(&self, apply: &Apply) -> String {
        let mut flags = flag_set(0);
        for flag in &apply.flags {
            let kept =
                if flag.mention == Mention::Kept { format!(" & {}", self.names.kept_flags) } else { String::new() };
            let members = flag_set(flag.members) + &kept;
            flags += &match flag.condition.map(|condition| self.names.constant(condition)) {
                Some(condition) => format!(" | if {condition} != 0 {{ {members} }} else {{ Flags::empty() }}"),
                None => format!(" | {members}"),
            };
        }
        flags
    }
}
