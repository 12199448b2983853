//! Cuts text into entries and tokens, and does what is mere substitution of tokens: `for` and `let`.

use crate::Result;

/// A symbol comes before those that it begins with.
const SYMBOLS: &str = "=> <=u >=u <=s >=s >>u >>s << == != <u >u <s >s /u /s %u %s + - * & | ^ ~ ( ) [ ] , : @ ? ! =";

/// Each entry with the number of its first line. An indented line goes on with the one before.
pub fn entries(text: &str) -> Vec<(usize, String)> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let line = line.split_once('#').map_or(line, |(code, _)| code).trim_end();
        match entries.last_mut() {
            _ if line.is_empty() => {}
            Some((_, entry)) if line.starts_with(' ') => entry.push_str(line),
            _ => entries.push((number, line.into())),
        }
    }
    entries
}

pub fn split(text: &str) -> Result<Vec<String>> {
    let (mut rest, mut tokens) = (text.trim(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let length = match rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_' && it != '.') {
            Some(0) => SYMBOLS.split(' ').find(|it| rest.starts_with(it)).ok_or(format!("unexpected `{first}`"))?.len(),
            end => end.unwrap_or(rest.len()),
        };
        tokens.push(rest[..length].into());
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// How many brackets are open after each token.
fn depths(tokens: &[String]) -> impl Iterator<Item = i32> {
    tokens.iter().scan(0, |depth, token| {
        *depth += i32::from(token == "(" || token == "[") - i32::from(token == ")" || token == "]");
        Some(*depth)
    })
}

/// What stands between the commas that are in no brackets.
fn items(tokens: &[String]) -> Vec<&[String]> {
    let mut depths = depths(tokens);
    tokens.split(|token| depths.next() == Some(0) && token == ",").collect()
}

fn parenthesised(tokens: &[String]) -> Option<Vec<&[String]>> {
    match tokens {
        [open, inside @ .., close] if open == "(" && close == ")" => Some(items(inside)),
        _ => None,
    }
}

fn substitute(tokens: &[String], names: &[String], values: &[impl AsRef<[String]>]) -> Vec<String> {
    let replace = |token: &String| match names.iter().position(|name| name == token) {
        Some(index) => values[index].as_ref().to_vec(),
        None => vec![token.clone()],
    };
    tokens.iter().flat_map(replace).collect()
}

/// A rule's tokens, once for each combination of the values in its `for` clauses.
pub fn choices(tokens: &[String]) -> Result<Vec<Vec<String>>> {
    let mut clauses = tokens.split(|token| token == "for");
    let mut choices = vec![clauses.next().unwrap_or_default().to_vec()];
    for clause in clauses {
        let at = clause.iter().position(|token| token == "in").ok_or("`for` lacks its `in`")?;
        let (head, list) = (&clause[..at], items(&clause[at + 1..]));
        let (names, rows) = match parenthesised(head) {
            Some(names) => (names.concat(), list.into_iter().map(|it| parenthesised(it).unwrap_or_default()).collect()),
            None => (head.to_vec(), list.into_iter().map(|value| vec![value]).collect::<Vec<_>>()),
        };
        if rows.iter().any(|row| row.len() != names.len()) {
            return Err(format!("each choice of `for` needs {} values", names.len()));
        }
        choices = choices.iter().flat_map(|it| rows.iter().map(|row| substitute(it, &names, row))).collect();
    }
    Ok(choices)
}

struct Definition {
    name: String,
    parameters: Vec<String>,
    body: Vec<String>,
}

#[derive(Default)]
pub struct Definitions(Vec<Definition>);

impl Definitions {
    /// Takes what follows `let`.
    pub fn add(&mut self, tokens: &[String]) -> Result<()> {
        let at = tokens.iter().position(|token| token == "=").ok_or("`let` lacks its `=`")?;
        let (name, parameters) = tokens[..at].split_first().ok_or("`let` lacks a name")?;
        if self.0.iter().any(|known| known.name == *name) {
            return Err(format!("`{name}` is defined already"));
        }
        let parameters = match parameters {
            [] => Vec::new(),
            _ => parenthesised(parameters).ok_or("expected parameters in parentheses")?.concat(),
        };
        let body = self.operand(&tokens[at + 1..])?;
        self.0.push(Definition { name: name.clone(), parameters, body });
        Ok(())
    }

    pub fn expand(&self, mut tokens: &[String]) -> Result<Vec<String>> {
        let mut expanded = Vec::new();
        while let Some(token) = tokens.split_off_first() {
            let Some(Definition { name, parameters, body }) = self.0.iter().find(|it| it.name == *token) else {
                expanded.push(token.clone());
                continue;
            };
            let mut arguments = Vec::new();
            if !parameters.is_empty() {
                let list = depths(tokens).position(|depth| depth == 0).and_then(|end| tokens.split_off(..=end));
                let list = list.and_then(parenthesised).filter(|list| list.len() == parameters.len());
                for argument in list.ok_or(format!("`{name}` takes {} operands", parameters.len()))? {
                    arguments.push(self.operand(argument)?);
                }
            }
            expanded.extend(substitute(body, parameters, &arguments));
        }
        Ok(expanded)
    }

    /// Expands tokens into what stays one operand wherever it is put.
    fn operand(&self, tokens: &[String]) -> Result<Vec<String>> {
        let expanded = self.expand(tokens)?;
        Ok(if expanded.len() == 1 { expanded } else { [vec!["(".into()], expanded, vec![")".into()]].concat() })
    }
}
