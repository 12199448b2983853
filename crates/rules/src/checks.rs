//! Decides which checker holds a rule, and refuses a rule that none can.

use crate::vocabulary::{LICENCES, Signature};
use crate::{Fixed, Form, Kind, Mention, Query, Result, Rule};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Check {
    /// All values at small widths, and a proof at 32 and 64 bits.
    #[default]
    Integers,
    /// Edge cases of each type, with and without denormals.
    Floats,
    /// Its flags let it round differently. So it must be an identity of rationals, and exact where nothing rounds.
    Rationals,
}

/// More would take too long to try in all combinations.
const MAX_INPUTS: usize = 6;
const ROUNDING: [&str; 5] = ["fadd", "fsub", "fmul", "fdiv", "fma"];

pub fn choose(rule: &Rule) -> Result<Check> {
    require_bound(rule)?;
    require_determinate(rule)?;
    require_typed(rule)?;
    if rule.variables.iter().filter(|it| matches!(rule[it.term].form, Form::Variable(_))).count() > MAX_INPUTS {
        return Err(format!("no checker takes more than {MAX_INPUTS} variables"));
    }
    let licences = rule.applications(rule.pattern).fold(0, |set, (_, it)| set | it.flags(Mention::Has) & LICENCES);
    if rule.applications(rule.result).any(|(_, it)| it.flags(Mention::Has) & LICENCES & !licences != 0) {
        return Err("the result allows rewrites that the pattern does not".into());
    }
    if licences == 0 {
        let has_floats = rule.classes.iter().any(|class| class.kind == Kind::Float);
        return Ok(if has_floats { Check::Floats } else { Check::Integers });
    }
    for (term, apply) in rule.applications(rule.pattern).chain(rule.applications(rule.result)) {
        let name = apply.operation.name;
        if !ROUNDING.contains(&name) && name != "fneg" {
            return Err(format!("no checker holds a rule that may round differently and has `{name}`"));
        }
        let is_licensed = apply.flags(Mention::Has) & licences == licences;
        if ROUNDING.contains(&name) && rule.tree(rule.pattern).contains(&term) && !is_licensed {
            return Err(format!("`{name}` lacks a flag that the rewrite needs on each operation"));
        }
    }
    Ok(Check::Rationals)
}

/// Whatever the rule speaks of must come from the matched instructions.
fn require_bound(rule: &Rule) -> Result<()> {
    let pattern = rule.tree(rule.pattern);
    for (index, variable) in rule.variables.iter().enumerate() {
        let is_it = |&term: &usize| match rule[term].form {
            Form::Variable(other) => other == index,
            _ => term == variable.term,
        };
        if !pattern.iter().any(is_it) {
            return Err(format!("`{}` is no operand in the pattern", variable.name));
        }
    }
    let offered = rule.applications(rule.pattern).fold(0, |set, (_, apply)| set | apply.flags(Mention::Kept));
    if offered != rule.kept_flags() {
        return Err("the pattern and the result differ in their flags with `?`".into());
    }
    let flags = rule.applications(rule.result).flat_map(|(_, apply)| &apply.flags).filter_map(|flag| flag.condition);
    let mut constants: Vec<_> = flags.collect();
    for (index, term) in rule.terms.iter().enumerate() {
        match term.form {
            Form::Apply(ref apply) if apply.operation.signature == Signature::Field => {
                constants.push(apply.operands[1])
            }
            Form::Simpler(operand, mask) => {
                if !rule
                    .variables
                    .iter()
                    .any(|it| it.term == operand && !it.is_constant() && rule.apply(operand).is_none())
                {
                    return Err("`simpler` takes a new variable first".into());
                }
                constants.push(mask);
            }
            Form::Query(Query::IsParameter, _)
                if !rule.restrictions.iter().any(|&it| rule.tree(it).contains(&index)) =>
            {
                return Err("no checker knows `is_parameter`, which belongs after `only`".into());
            }
            Form::Query(Query::Settled | Query::HasClearSign, _) if !rule.conditions.contains(&index) => {
                return Err("`settled` and `has_clear_sign` are conditions of their own".into());
            }
            _ => {}
        }
    }
    match constants.into_iter().all(|term| rule.is_constant(term)) {
        true => Ok(()),
        false => Err("a flag's condition, a count of `sext_low` and a mask of `simpler` are constants".into()),
    }
}

/// The checkers follow bits that are left open only through casts, and let a frozen value be chosen only once.
fn require_determinate(rule: &Rule) -> Result<()> {
    for (term, apply) in (0..rule.terms.len()).filter_map(|term| Some((term, rule.apply(term)?))) {
        let name = apply.operation.name;
        let has_open_bits = |&operand: &usize| rule.applications(operand).any(|(_, it)| it.operation.name == "anyext");
        if !matches!(name, "trunc" | "anyext") && apply.operands.iter().any(has_open_bits) {
            return Err(format!("no checker knows `{name}` of `anyext`"));
        }
        if name == "freeze" && term != rule.pattern {
            return Err("no checker knows `freeze` anywhere but at the head of a pattern".into());
        }
    }
    Ok(())
}

fn require_typed(rule: &Rule) -> Result<()> {
    let class = |term: usize| rule.classes[rule[term].class];
    let mut built = rule.applications(rule.result).filter(|&(term, _)| !rule.is_constant(term));
    if built.any(|(_, apply)| apply.operands.iter().any(|&operand| class(operand).fixed == Some(Fixed::Count))) {
        return Err("nothing tells the type of an operand in the result".into());
    }
    let is_lane_by_lane = |term: usize| match rule[term].form {
        Form::Integer(0) | Form::Undefined(_) | Form::Query(Query::Settled, _) => true,
        _ if rule.is_constant(term) => !class(term).is_any,
        Form::Apply(_) if !rule.tree(rule.pattern).contains(&term) => class(term).is_any,
        _ => class(term).is_any || class(term).fixed == Some(Fixed::Truth),
    };
    if rule.classes.iter().any(|class| class.is_any) && !(0..rule.terms.len()).all(is_lane_by_lane) {
        return Err("a rule for `any` type has no constant of it but zero, and makes values of no other type".into());
    }
    Ok(())
}
