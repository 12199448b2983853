//! LLVM's text, and the selected instructions, which are printed much like it. A name is defined by standing before `=`.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Lexicon;
use crate::model::{Binding, Entity, File, Kind, Layer, Lookup, Number, Occurrence, Role};

const LEXICON: Lexicon = Lexicon {
    name_characters: b"-$.",
    line_comments: &[";"],
    has_block_comments: true,
    quotes: b"\"",
    has_escaped_quotes: false,
};

struct Reader<'a> {
    file: &'a File,
    found: Vec<Occurrence>,
    /// The open function's name, and where its occurrences start.
    function: Option<(Option<Number>, usize)>,
    /// How many brackets are open in the line of a `define` or a `declare`.
    depth: usize,
}

pub fn read(file: &mut File) {
    let tokens: Vec<_> = LEXICON.tokens(&file.text).collect();
    let mut reader = Reader { file, found: Vec::new(), function: None, depth: 0 };
    tokens.chunk_by(|left, right| !file.text[left.end..right.start].contains('\n')).for_each(|line| reader.line(line));
    reader.close_function();
    file.occurrences = reader.found;
}

impl<'a> Reader<'a> {
    fn word(&self, token: Option<&Range<usize>>) -> &'a str {
        token.map_or("", |token| &self.file.text[token.clone()])
    }

    fn line(&mut self, tokens: &[Range<usize>]) {
        let first = self.word(tokens.first());
        if matches!(first, "define" | "declare" | "}") {
            self.close_function();
        }
        let equals = tokens.iter().position(|token| self.word(Some(token)) == "=").unwrap_or(0);
        let has_word =
            |words: &[&str]| tokens[equals..].iter().take(3).any(|token| words.contains(&self.word(Some(token))));
        let (is_internal, is_external) = (has_word(&["internal", "private"]), has_word(&["external", "extern_weak"]));
        let mut is_signature = matches!(first, "define" | "declare");
        self.depth = 0;
        for (at, token) in tokens.iter().enumerate() {
            let (word, next) = (self.word(Some(token)), tokens.get(at + 1));
            let named =
                next.filter(|next| next.start == token.end).map(|next| (token.start..next.end, self.word(Some(next))));
            let entity = || Binding::Entity(Box::new(Entity { is_internal, ..Entity::default() }));
            match (word, named) {
                ("@", Some((span, name))) if std::mem::take(&mut is_signature) => {
                    let role = if first == "define" { Role::Definition } else { Role::Declaration };
                    self.add(span, name, role, Kind::Function, entity());
                    self.function =
                        Some((Some(self.found.len() as Number - 1), self.found.len())).filter(|_| first == "define");
                }
                ("@", Some((span, name))) if at == 0 && equals == 2 => {
                    self.add(
                        span,
                        name,
                        if is_external { Role::Declaration } else { Role::Definition },
                        Kind::Global,
                        entity(),
                    );
                }
                ("@", Some((span, name))) => {
                    self.add(span, name, Role::Reference, Kind::Unknown, Binding::Lookup(Lookup::default()))
                }
                ("%", Some((span, name))) => {
                    let ends_parameter =
                        first == "define" && self.depth == 1 && matches!(self.word(tokens.get(at + 2)), "," | ")");
                    let is_result = at < equals && (at == 0 || self.file.layer == Layer::Selected);
                    self.local_or_type(
                        span,
                        name,
                        ends_parameter.then_some(Kind::Argument).or(is_result.then_some(Kind::Value)),
                    );
                }
                ("(" | "{" | "[" | "<", _) => self.depth += 1,
                (")" | "}" | "]" | ">", _) => self.depth = self.depth.saturating_sub(1),
                _ if self.function.is_none() => {}
                _ if at == 0 && self.word(next) == ":" => self.local_or_type(token.clone(), word, Some(Kind::Block)),
                _ if self.file.layer == Layer::Selected && word.starts_with("block") => {
                    self.local_or_type(token.clone(), word, None)
                }
                _ => {}
            }
        }
    }

    /// Outside a function, only types have such names.
    fn local_or_type(&mut self, span: Range<usize>, name: &str, defined: Option<Kind>) {
        let (role, kind, binding) = match defined {
            Some(_) if self.function.is_none() => (
                Role::Definition,
                Kind::Type,
                Binding::Entity(Box::new(Entity { is_internal: true, ..Entity::default() })),
            ),
            Some(kind) => (Role::Definition, kind, Binding::NONE),
            None => (Role::Reference, Kind::Value, Binding::Lookup(Lookup::default())),
        };
        self.add(span, name, role, kind, binding);
    }

    fn add(&mut self, span: Range<usize>, name: &str, role: Role, kind: Kind, binding: Binding) {
        let function = self.function.and_then(|(name, _)| name);
        self.found.push(Occurrence { binding, function, ..Occurrence::new(span, name.trim_matches('"'), role, kind) });
    }

    /// A value may be used before the line that defines it, so references are settled at the end.
    fn close_function(&mut self) {
        let Some((_, first)) = self.function.take() else { return };
        let own = self.found[first..].iter().zip(first as Number..);
        let defined = own.filter(|(it, _)| it.role == Role::Definition).map(|(it, number)| (it.name.clone(), number));
        let defined: FxHashMap<_, Number> = defined.collect();
        for used in self.found[first..].iter_mut().filter(|it| (it.role, it.kind) == (Role::Reference, Kind::Value)) {
            if let Some(&number) = defined.get(&used.name) {
                used.binding = Binding::to(number);
            }
        }
    }
}
