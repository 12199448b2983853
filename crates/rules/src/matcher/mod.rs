//! Compiles rules to Rust: for each operation one method of the builder, which is a decision tree.
//!
//! Each way to order the commutative operands of a rule is one *candidate*, a list of tests. The tree makes the first test
//! of the first candidate, for all candidates that have it at once. So a rule may overtake an earlier one, but never one
//! of whose shape it is a special case.

mod candidates;
mod expressions;
mod results;

use crate::vocabulary::{Family, OPERATIONS, Operation, Signature};
use crate::{Form, Result, Rule};
use candidates::{Candidate, Test};

/// `fn {set}_rules`, which gives what the first rule that matches makes of an instruction, and all that it calls.
pub fn rewriter(set: &str, rules: &[Rule], counts_uses: bool) -> Result<String> {
    let (mut arms, mut methods) = (String::new(), String::new());
    for operation in OPERATIONS {
        let mut all = Vec::new();
        for rule in rules.iter().filter(|rule| rule.operands_of(rule.pattern, operation.name).is_some()) {
            if !counts_uses && rule.applications(rule.pattern).any(|(_, apply)| apply.is_used_once) {
                return Err(rule.error("only the optimiser knows what is used `once`"));
            }
            let result = results::Maker::new(rule);
            all.extend(candidates::of(rule, |bindings| result.call(bindings))?);
            methods += &result.method();
        }
        let Some(first) = all.first() else { continue };
        // Float operations are common and their rules mostly need a flag, whose test saves the call.
        let is_guard = |test: &&Test| test.subject.starts_with("flags") && all.iter().all(|it| it.tests.contains(test));
        let guard = first.tests.iter().find(is_guard).map(|test| format!("if {}", test.subject)).unwrap_or_default();
        let (shape, operands) = candidates::shape(operation, "");
        let (names, parameters): (Vec<_>, Vec<_>) = parameters(operation, &operands).into_iter().unzip();
        let name = format!("{set}_{}", operation.name);
        arms += &format!("({shape}, &[{}]) {guard} => self.{name}({}),\n", operands.join(", "), names.join(", "));
        let tree = tree(all, Vec::new());
        methods += &format!("fn {name}(&mut self, {}) -> Option<Value> {{\n{tree}None\n}}\n", parameters.join(", "));
    }
    Ok(indented(&format!(
        "impl Builder<'_> {{\n#[inline(always)]\n\
         pub(crate) fn {set}_rules(&mut self, op: &Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Value> {{\n\
         match (*op, operands) {{\n{arms}_ => None,\n}}\n}}\n{methods}}}\n"
    )))
}

/// `fn simpler_within`, from rules of the form `operation & M => operand & M`.
pub fn finder(rules: &[Rule]) -> Result<String> {
    let (mut all, mut shapes) = (Vec::new(), Vec::new());
    for rule in rules {
        let variable = |term: usize| if let Form::Variable(it) = rule[term].form { Some(it) } else { None };
        let sides = rule.operands_of(rule.pattern, "and").zip(rule.operands_of(rule.result, "and"));
        let parts = sides.and_then(|(old, new)| {
            variable(old[1]).filter(|&mask| rule.is_constant(old[1]) && variable(new[1]) == Some(mask))?;
            Some((rule.apply(old[0])?, variable(new[0])?))
        });
        let (whole, operand) = parts.ok_or(rule.error("expected `operation & M => operand & M`"))?;
        shapes.push(format!("Op::{} {{ .. }}", whole.operation.variant));
        all.extend(candidates::of(rule, |bindings| bindings.variables[operand].clone())?);
    }
    // The mask is no value of the body.
    all.iter_mut().for_each(|candidate| candidate.tests.retain(|test| test.arm != "Op::Const(c1)"));
    Ok(indented(&format!(
        "impl Builder<'_> {{\n/// An operand of `value` that has the same bits within `mask`.\n#[inline]\n\
         pub fn simpler_within(&self, value: Value, mask: u64) -> Option<Value> {{\n\
         if matches!(self.body[value].op, {}) {{ self.operand_within(value, mask) }} else {{ None }}\n}}\n\
         #[inline(never)]\nfn operand_within(&self, v0: Value, c1: u64) -> Option<Value> {{\n\
         let ty = self.ty(v0);\n{}None\n}}\n}}\n",
        shapes.join(" | "),
        tree(all, Vec::new())
    )))
}

/// The `Op` of each operation in the vocabulary's order, and then the predicates of integers, for the checkers.
pub fn vocabulary() -> String {
    let op = |operation: &Operation| match operation.signature {
        Signature::Compare(family) => format!("Op::{}({}), ", operation.variant, family.rust(0)),
        Signature::Field => format!("Op::{}(1), ", operation.variant),
        _ => format!("Op::{}, ", operation.variant),
    };
    let predicates = (0..Family::Integers.predicates().len()).map(|index| Family::Integers.rust(index) + ", ");
    let (ops, predicates): (String, String) = (OPERATIONS.iter().map(op).collect(), predicates.collect());
    format!("const OPS: &[Op] = &[{ops}];\nconst INT_PREDICATES: &[IntPredicate] = &[{predicates}];\n")
}

/// The name and the declaration of each parameter of an operation's method.
fn parameters(operation: &Operation, operands: &[String]) -> Vec<(String, String)> {
    let detail = match operation.signature {
        Signature::Compare(family) => Some(("p", family.rust_type())),
        Signature::Field => Some(("n1", "u8")),
        _ => None,
    };
    let all = [("ty", "Type"), ("flags", "Flags")].into_iter().chain(detail);
    let all = all.chain(operands.iter().map(|name| (name.as_str(), "Value")));
    all.map(|(name, ty)| (name.into(), format!("{name}: {ty}"))).collect()
}

/// Statements that return the result of a candidate that matches. `declared` are the `let`s in scope.
fn tree(mut candidates: Vec<Candidate>, mut declared: Vec<String>) -> String {
    let mut code = String::new();
    while let Some(first) = candidates.first() {
        let Some(test) = first.tests.first().cloned() else { return code + &first.action };
        for declaration in &test.declarations {
            if !declared.contains(declaration) {
                code += declaration;
                declared.push(declaration.clone());
            }
        }
        let mut arms: Vec<(String, Vec<Candidate>)> = Vec::new();
        for mut candidate in std::mem::take(&mut candidates) {
            let must_wait = candidates.iter().any(|earlier| candidate.is_special_case_of(earlier));
            let Some(at) = candidate.tests.iter().position(|it| !must_wait && it.subject == test.subject) else {
                candidates.push(candidate);
                continue;
            };
            let arm = candidate.tests.remove(at).arm;
            match arms.iter_mut().find(|it| it.0 == arm) {
                Some((_, others)) => others.push(candidate),
                None => arms.push((arm, vec![candidate])),
            }
        }
        let mut arms = arms.into_iter().map(|(arm, candidates)| (arm, tree(candidates, declared.clone())));
        if test.arm.is_empty() {
            code.extend(arms.next().map(|(_, inner)| format!("if {} {{\n{inner}}}\n", test.subject)));
        } else {
            let arms: String = arms.map(|(arm, inner)| format!("{arm} => {{\n{inner}}}\n")).collect();
            code += &format!("match {} {{\n{arms}_ => {{}}\n}}\n", test.subject);
        }
    }
    code
}

fn indented(code: &str) -> String {
    let mut depth = 0;
    let indent = |line: &str| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    };
    code.lines().map(indent).collect()
}
