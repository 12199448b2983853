//! Reads one rule from its tokens, by recursive descent.
//!
//! Comparisons bind less tightly than other operators, and those have no precedence among them: they need parentheses.

use crate::vocabulary::{COMPARISONS, Family, OPERATIONS, Operation, Signature, flags_named};
use crate::{
    Apply, Change, Fixed, Flag, Form, Mention, Predicate, PredicateVariable, Query, Result, Rule, Term, TermId,
    Variable,
};

const QUERIES: [(&str, Query); 6] = [
    ("width", Query::Width),
    ("wraps", Query::Wraps),
    ("keeps_denormals", Query::KeepsDenormals),
    ("is_parameter", Query::IsParameter),
    ("settled", Query::Settled),
    ("has_clear_sign", Query::HasClearSign),
];

const CHANGES: [(&str, Change); 3] =
    [("inverse", Change::Inverse), ("swapped", Change::Swapped), ("unsigned", Change::Unsigned)];

struct Parser<'a> {
    tokens: &'a [String],
    rule: Rule,
    /// Only there do new names come in.
    is_in_pattern: bool,
}

pub fn rule(name: String, place: &str, tokens: &[String]) -> Result<Rule> {
    let mut parser =
        Parser { tokens, rule: Rule { name, place: place.into(), ..Rule::default() }, is_in_pattern: true };
    parser.rule.variables.push(Variable { name: "result".into(), term: TermId::MAX });
    let pattern = parser.term()?;
    (parser.rule.pattern, parser.rule.variables[0].term, parser.is_in_pattern) = (pattern, pattern, false);
    let Form::Apply(root) = &mut parser.rule.terms[pattern].form else {
        return Err("a pattern begins with an operation".into());
    };
    root.is_sum = false;
    parser.name_computed_constants(pattern);
    if parser.take("if") {
        let conditions = parser.list(Parser::term)?;
        parser.rule.conditions.extend(conditions);
    }
    if parser.take("only") {
        parser.rule.restrictions = parser.list(Parser::term)?;
    }
    parser.expect("=>")?;
    parser.rule.result = parser.term()?;
    match parser.tokens.first() {
        Some(token) => Err(format!("unexpected `{token}` after the result")),
        None => Ok(parser.rule),
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.first().map_or("", String::as_str)
    }

    fn next(&mut self) -> Result<&'a str> {
        self.tokens.split_off_first().map(String::as_str).ok_or("the rule ends too soon".into())
    }

    fn take(&mut self, token: &str) -> bool {
        self.peek() == token && self.next().is_ok()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        let found = self.next()?;
        if found == token { Ok(()) } else { Err(format!("expected `{token}`, found `{found}`")) }
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.take(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn add(&mut self, form: Form) -> TermId {
        self.rule.terms.push(Term { form, annotation: None, is_any: false, class: 0, given_type: None });
        self.rule.terms.len() - 1
    }

    fn plain(name: &str, operands: Vec<TermId>) -> Apply {
        let operation = Operation::named(name).expect("the vocabulary has it");
        Apply { operation, predicate: None, flags: Vec::new(), operands, is_sum: false, is_used_once: false }
    }

    fn comparison(&mut self, predicate: usize, operands: Vec<TermId>) -> TermId {
        self.add(Form::Apply(Apply { predicate: Some(Predicate::Fixed(predicate)), ..Self::plain("icmp", operands) }))
    }

    fn term(&mut self) -> Result<TermId> {
        let left = self.chain()?;
        let Some(predicate) = COMPARISONS.iter().position(|symbol| self.take(symbol)) else { return Ok(left) };
        let right = self.chain()?;
        Ok(self.comparison(predicate, vec![left, right]))
    }

    fn chain(&mut self) -> Result<TermId> {
        let (mut left, symbol) = (self.unary()?, self.peek());
        while let Some(operation) = OPERATIONS.iter().find(|it| !it.symbol.is_empty() && self.take(it.symbol)) {
            if operation.symbol != symbol {
                return Err(format!("`{symbol}` beside `{}` needs parentheses", operation.symbol));
            }
            let (flags, right) = (self.flags(operation)?, self.unary()?);
            let is_sum = self.is_in_pattern && symbol == "+";
            left = self.add(Form::Apply(Apply { flags, is_sum, ..Self::plain(operation.name, vec![left, right]) }));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<TermId> {
        let term = match self.next()? {
            "~" => {
                let operands = vec![self.unary()?, self.add(Form::Integer(-1))];
                self.add(Form::Apply(Self::plain("xor", operands)))
            }
            "-" if self.peek().starts_with(|it: char| it.is_ascii_digit()) => {
                let number = number(self.next()?, -1)?;
                self.add(number)
            }
            "-" => {
                let operands = vec![self.add(Form::Integer(0)), self.unary()?];
                self.add(Form::Apply(Self::plain("sub", operands)))
            }
            "(" => {
                let inner = self.term()?;
                self.expect(")").map(|()| inner)?
            }
            digits if digits.starts_with(|it: char| it.is_ascii_digit()) => self.add(number(digits, 1)?),
            name if name.starts_with(char::is_alphabetic) => self.named(name)?,
            other => return Err(format!("expected an operand, found `{other}`")),
        };
        if self.take(":") {
            match self.next()? {
                "any" => self.rule.terms[term].is_any = true,
                "i1" => self.rule.terms[term].annotation = Some(Fixed::Truth),
                "i32" => self.rule.terms[term].annotation = Some(Fixed::Word),
                "i64" => self.rule.terms[term].annotation = Some(Fixed::DoubleWord),
                other => return Err(format!("`{other}` is none of `i1`, `i32`, `i64` and `any`")),
            }
        }
        Ok(term)
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.rule.variables.iter().position(|it| it.name == name)
    }

    fn named(&mut self, name: &str) -> Result<TermId> {
        if matches!(self.peek(), "(" | "[") {
            return self.call(name);
        }
        if self.take("@") {
            let term = self.unary()?;
            let is_new = self.is_in_pattern && self.find(name).is_none() && name.starts_with(char::is_lowercase);
            if !is_new || self.rule.apply(term).is_none() || self.rule.is_constant(term) {
                return Err(format!("`{name} @` must give a new name, in lower case, to an operation of the pattern"));
            }
            self.rule.variables.push(Variable { name: name.into(), term });
            return Ok(term);
        }
        match self.find(name) {
            _ if name == "width" => Ok(self.add(Form::Width)),
            Some(0) => Err("`result` has only a type".into()),
            Some(variable) => Ok(self.add(Form::Variable(variable))),
            None if self.is_in_pattern => Ok(self.new_variable(name.into())),
            None => Err(format!("the pattern has no `{name}`")),
        }
    }

    fn new_variable(&mut self, name: String) -> TermId {
        let term = self.add(Form::Variable(self.rule.variables.len()));
        self.rule.variables.push(Variable { name, term });
        term
    }

    fn call(&mut self, name: &str) -> Result<TermId> {
        let operation = Operation::named(name);
        let flags = operation.map_or(Ok(Vec::new()), |operation| self.flags(operation))?;
        self.expect("(")?;
        if let Some(&(_, query)) = QUERIES.iter().find(|it| it.0 == name) {
            let subject = self.next()?;
            let variable = self.find(subject).ok_or(format!("the pattern has no `{subject}`"))?;
            return self.expect(")").map(|()| self.add(Form::Query(query, variable)));
        }
        let mut predicate = None;
        if let Some(&Operation { signature: Signature::Compare(family), .. }) = operation {
            predicate = Some(self.predicate(family)?);
            self.expect(",")?;
        }
        let operands = self.list(Self::term)?;
        self.expect(")")?;
        let form = match (name, &operands[..]) {
            ("once", &[term])
                if self.is_in_pattern
                    && let Form::Apply(apply) = &mut self.rule.terms[term].form =>
            {
                apply.is_used_once = true;
                return Ok(term);
            }
            ("undefined", &[taken_as]) if self.is_in_pattern => Form::Undefined(taken_as),
            ("simpler", &[operand, mask]) if self.is_in_pattern => Form::Simpler(operand, mask),
            _ => match operation.ok_or(format!("no checker knows this use of `{name}`"))?.operand_count() {
                count if count != operands.len() => return Err(format!("`{name}` takes {count} operands")),
                _ => Form::Apply(Apply { predicate, flags, ..Self::plain(name, operands) }),
            },
        };
        Ok(self.add(form))
    }

    fn flags(&mut self, operation: &Operation) -> Result<Vec<Flag>> {
        if !self.take("[") {
            return Ok(Vec::new());
        }
        let flags = self.list(|parser| {
            let (lacks, name) = (parser.is_in_pattern && parser.take("!"), parser.next()?);
            let members = flags_named(name).filter(|members| members & !operation.flags == 0);
            let members = members.ok_or(format!("`{}` has no flag `{name}`", operation.name))?;
            let mention = match lacks {
                true => Mention::Lacks,
                false if parser.take("?") => Mention::Kept,
                false => Mention::Has,
            };
            let condition = if !parser.is_in_pattern && parser.take("if") { Some(parser.term()?) } else { None };
            Ok(Flag { members, mention, condition })
        })?;
        self.expect("]").map(|()| flags)
    }

    fn predicate(&mut self, family: Family) -> Result<Predicate> {
        if let Some(&(_, change)) = CHANGES.iter().find(|it| self.take(it.0)) {
            if (change, family) == (Change::Unsigned, Family::Floats) || self.is_in_pattern {
                return Err("the predicate cannot be changed here".into());
            }
            self.expect("(")?;
            let inner = self.predicate(family)?;
            return self.expect(")").map(|()| Predicate::Changed(change, inner.into()));
        }
        let name = if family.find(self.peek()).is_some() { "" } else { self.next()? };
        let is_it = |it: &PredicateVariable| !name.is_empty() && it.name == name && it.family == family;
        if let Some(variable) = self.rule.predicates.iter().position(is_it) {
            return Ok(Predicate::Variable(variable));
        }
        let mut members: Vec<usize> = (0..family.predicates().len()).collect();
        if name.is_empty() || self.take("@") {
            members.clear();
            while members.is_empty() || self.take("|") {
                let member = self.next()?;
                members.push(family.find(member).ok_or(format!("`{member}` is no predicate"))?);
            }
        }
        match members[..] {
            [only] if name.is_empty() => Ok(Predicate::Fixed(only)),
            _ if !self.is_in_pattern => Err(format!("the pattern has no predicate `{name}`")),
            _ => {
                self.rule.predicates.push(PredicateVariable { name: name.into(), family, members });
                Ok(Predicate::Variable(self.rule.predicates.len() - 1))
            }
        }
    }

    /// Makes of each computed constant in the pattern a variable, and a condition that says what it is.
    fn name_computed_constants(&mut self, term: TermId) {
        for operand in self.rule.operands(term).to_vec() {
            let is_plain = matches!(self.rule[operand].form, Form::Variable(_) | Form::Integer(_) | Form::Float(_));
            if is_plain || !self.rule.is_constant(operand) {
                self.name_computed_constants(operand);
                continue;
            }
            let name = self.new_variable(format!("Computed{operand}"));
            let variable = self.rule[name].form.clone();
            let computed = std::mem::replace(&mut self.rule.terms[operand].form, variable);
            let operands = vec![name, self.add(computed)];
            let equality = self.comparison(0, operands);
            self.rule.conditions.push(equality);
        }
    }
}

fn number(digits: &str, sign: i8) -> Result<Form> {
    let form = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|it| Form::Integer(i128::from(it) * i128::from(sign))),
        None if digits.contains('.') => {
            // Such a number is exact and normal in every type.
            let is_short = |&it: &f64| it == 0.0 || it.to_bits() << 19 == 0 && (1.0 / 16384.0..65536.0).contains(&it);
            digits.parse().ok().filter(is_short).map(|it| Form::Float(it * f64::from(sign)))
        }
        None => digits.parse::<u64>().ok().map(|it| Form::Integer(i128::from(it) * i128::from(sign))),
    };
    form.ok_or(format!("`{digits}` is no integer, and no float that every type holds"))
}
