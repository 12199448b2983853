//! Internal to wavelift, with no stable interface: the language of rewrite rules, and its compiler.
//!
//! `docs/rules.md` describes the text. The build script of `wavelift-ir` turns each [`Rule`] into a matcher, and the tests
//! of that crate check the very same `Rule`.

mod checks;
pub mod matcher;
mod parse;
mod rule;
#[cfg(test)]
mod tests;
mod tokens;
mod types;
pub mod vocabulary;

pub use checks::Check;
pub use rule::{Apply, Change, Flag, Form, Mention, Predicate, PredicateVariable, Query, Rule, Term, TermId, Variable};
pub use types::{Class, Fixed, Kind};

use std::fs;
use std::path::{Path, PathBuf};
use tokens::Definitions;

pub type Result<T> = std::result::Result<T, String>;

/// The rules in a folder.
pub struct Library {
    /// Those that find an operand with the same bits within a mask, which patterns ask for with `simpler`.
    pub within: Vec<Rule>,
    /// Those that every simplifying builder applies.
    pub always: Vec<Rule>,
    /// Those that only the optimiser applies.
    pub optimiser: Vec<Rule>,
}

impl Library {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut reader = Reader::default();
        if let Some(rule) = reader.read_file(&folder.join("definitions.rules"))?.first() {
            return Err(rule.error("this file is for definitions alone"));
        }
        let within = reader.read_file(&folder.join("within.rules"))?;
        let always = reader.read_folder(&folder.join("always"))?;
        Ok(Self { within, always, optimiser: reader.read_folder(&folder.join("optimiser"))? })
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.within.iter().chain(&self.always).chain(&self.optimiser)
    }
}

/// Reads one text after another. Each may use the definitions of those before it.
#[derive(Default)]
pub struct Reader {
    definitions: Definitions,
    names: Vec<String>,
}

impl Reader {
    /// Gives one rule for each choice of each `for`.
    pub fn read(&mut self, file: &str, text: &str) -> Result<Vec<Rule>> {
        let mut rules = Vec::new();
        for (line, entry) in tokens::entries(text) {
            let place = format!("{file}:{line}");
            rules.extend(self.read_entry(&place, &entry).map_err(|error| format!("{place}: {error}"))?);
        }
        Ok(rules)
    }

    fn read_entry(&mut self, place: &str, entry: &str) -> Result<Vec<Rule>> {
        if let Some(definition) = entry.strip_prefix("let ") {
            return self.definitions.add(&tokens::split(definition)?).map(|()| Vec::new());
        }
        let is_name = |name: &str| {
            name.starts_with(char::is_lowercase) && name.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '-'))
        };
        let (name, text) = entry.split_once(':').filter(|it| is_name(it.0)).ok_or("expected `let`, or `a-name:`")?;
        if self.names.iter().any(|known| known == name) {
            return Err(format!("another rule is named `{name}`"));
        }
        self.names.push(name.into());
        let choices = tokens::choices(&tokens::split(text)?)?;
        let is_alone = choices.len() == 1;
        let read = |(index, tokens): (usize, &Vec<String>)| {
            let name = if is_alone { name.into() } else { format!("{name}.{}", index + 1) };
            let mut rule = parse::rule(name, place, &self.definitions.expand(tokens)?)?;
            types::infer(&mut rule)?;
            rule.check = checks::choose(&rule)?;
            Ok(rule)
        };
        choices.iter().enumerate().map(read).collect()
    }

    fn read_file(&mut self, path: &Path) -> Result<Vec<Rule>> {
        let file = path.display().to_string();
        self.read(&file, &fs::read_to_string(path).map_err(|error| format!("{file}: {error}"))?)
    }

    fn read_folder(&mut self, folder: &Path) -> Result<Vec<Rule>> {
        let listed: std::io::Result<Vec<PathBuf>> =
            fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths = listed.map_err(|error| format!("{}: {error}", folder.display()))?;
        paths.retain(|path| path.extension().is_some_and(|it| it == "rules"));
        paths.sort();
        let mut rules = Vec::new();
        for path in paths {
            rules.extend(self.read_file(&path)?);
        }
        Ok(rules)
    }
}
