//! The labels, symbols and macros of assembly text. Its registers are left to [`crate::machine`].

use std::ops::Range;

use compact_str::CompactString;
use rustc_hash::{FxHashMap, FxHashSet};
use wavelift_isa::{Reg, RegRange, names};

use super::Lexicon;
use crate::model::{Binding, Entity, File, Kind, Lookup, Number, Occurrence, Role};

pub const LEXICON: Lexicon = Lexicon {
    name_characters: b"$.",
    line_comments: &[";", "//", "#"],
    has_block_comments: true,
    quotes: b"\"",
    has_escaped_quotes: true,
};

/// The directives whose operands are words of their own, and no symbols.
const WITHOUT_SYMBOLS: [&str; 7] = [".section", ".pushsection", ".loc", ".file", ".ident", ".addrsig", ".cfi_sections"];

/// The registers that a text such as `v3`, `s[4:7]` or `vcc` names.
pub fn registers(text: &str) -> Option<RegRange> {
    let text = text.strip_suffix(".l").or(text.strip_suffix(".h")).unwrap_or(text);
    let files = [
        ("ttmp", Reg::TTMP0, 16),
        ("acc", Reg::A0, 256),
        ("v", Reg::V0, 1024),
        ("s", Reg::sgpr(0), 106),
        ("a", Reg::A0, 256),
    ];
    let numbered = |(letters, base, count): (&str, Reg, u16)| {
        let numbers = text.strip_prefix(letters)?;
        let numbers = numbers.strip_prefix('[').map_or(Some(numbers), |inside| inside.strip_suffix(']'))?;
        let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
        let (first, last): (u16, u16) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        let dwords = u8::try_from(last.checked_sub(first)? + 1).ok().filter(|_| last < count)?;
        Some(RegRange::new(base.plus(first), dwords))
    };
    files.into_iter().find_map(numbered).or_else(|| names::register(text))
}

struct Reader<'a> {
    text: &'a str,
    found: Vec<Occurrence>,
    /// The latest label that is not a local one, and the macro that is being defined.
    function: Option<Number>,
    open_macro: Option<Number>,
    /// The parameters of the open macro and repetitions.
    parameters: FxHashMap<&'a str, Number>,
    is_in_metadata: bool,
}

pub fn read(file: &mut File) {
    let (text, tokens): (&str, Vec<_>) = (&file.text, LEXICON.tokens(&file.text).collect());
    let (function, open_macro, parameters) = Default::default();
    let mut reader = Reader { text, found: Vec::new(), function, open_macro, parameters, is_in_metadata: false };
    tokens.chunk_by(|left, right| !text[left.end..right.start].contains('\n')).for_each(|line| reader.line(line));
    file.occurrences = reader.settle();
}

impl<'a> Reader<'a> {
    fn word(&self, token: Option<&Range<usize>>) -> &'a str {
        token.map_or("", |token| &self.text[token.clone()])
    }

    fn line(&mut self, mut tokens: &[Range<usize>]) {
        let first = self.word(tokens.first());
        self.is_in_metadata = first == ".amdgpu_metadata" || self.is_in_metadata && first != ".end_amdgpu_metadata";
        while self.word(tokens.get(1)) == ":" && self.word(tokens.get(2)) != ":" && !self.is_in_metadata {
            let label = self.word(tokens.first());
            if LEXICON.is_name(label) && !label.starts_with(['.', '$']) && self.open_macro.is_none() {
                self.function = None;
                self.function = Some(self.define(&tokens[0], Kind::Label));
            } else {
                self.define(&tokens[0], Kind::Label);
            }
            tokens = &tokens[2..];
        }
        let rest = match (self.word(tokens.first()), tokens) {
            _ if self.is_in_metadata => return,
            (directive, _) if WITHOUT_SYMBOLS.contains(&directive) => return,
            (".endm" | ".endmacro", _) => return self.open_macro = None,
            (".macro", [_, name, parameters @ ..]) => {
                self.parameters.clear();
                self.open_macro = Some(self.define(name, Kind::Macro));
                for (at, parameter) in parameters.iter().enumerate() {
                    if LEXICON.is_name(self.word(Some(parameter)))
                        && !matches!(self.word(tokens.get(at + 1)), "=" | ":")
                    {
                        self.define_parameter(parameter);
                    }
                }
                return;
            }
            (".irp" | ".irpc", [_, name, rest @ ..]) => {
                self.define_parameter(name);
                rest
            }
            (".set" | ".equ" | ".equiv" | ".comm" | ".lcomm" | ".amdgpu_lds", [_, name, rest @ ..]) => {
                self.define(name, Kind::Symbol);
                rest
            }
            (_, [name, equals, rest @ ..]) if self.word(Some(equals)) == "=" => {
                self.define(name, Kind::Symbol);
                rest
            }
            _ => tokens,
        };
        rest.iter().for_each(|token| self.refer(token));
    }

    fn add(&mut self, token: &Range<usize>, role: Role, kind: Kind, binding: Binding) -> Number {
        let (name, function) = (self.word(Some(token)).trim_matches('"'), self.open_macro.or(self.function));
        self.found.push(Occurrence { binding, function, ..Occurrence::new(token.clone(), name, role, kind) });
        self.found.len() as Number - 1
    }

    fn define(&mut self, token: &Range<usize>, kind: Kind) -> Number {
        let is_internal = self.word(Some(token)).starts_with(|first: char| first == '.' || first.is_ascii_digit());
        self.add(token, Role::Definition, kind, Binding::Entity(Box::new(Entity { is_internal, ..Entity::default() })))
    }

    fn define_parameter(&mut self, token: &Range<usize>) {
        let number = self.add(token, Role::Definition, Kind::Argument, Binding::NONE);
        self.parameters.insert(self.word(Some(token)), number);
    }

    fn refer(&mut self, token: &Range<usize>) {
        let (word, before) = (self.word(Some(token)), self.text[..token.start].chars().next_back());
        let is_numeric_label = word.strip_suffix(['b', 'f']).is_some_and(|digits| digits.parse::<u32>().is_ok());
        match self.parameters.get(word) {
            Some(&parameter) if before == Some('\\') => {
                self.add(token, Role::Reference, Kind::Argument, Binding::to(parameter));
            }
            _ if is_numeric_label => _ = self.add(token, Role::Reference, Kind::Label, Binding::NONE),
            _ if LEXICON.is_name(word) && before != Some('@') && registers(word).is_none() => {
                self.add(token, Role::Reference, Kind::Unknown, Binding::Lookup(Lookup::default()));
            }
            _ => {}
        }
    }

    /// Points `1b` and `1f` at their labels, and the use of a symbol at the latest `.set` before it.
    fn settle(mut self) -> Vec<Occurrence> {
        let mut defined = FxHashMap::<CompactString, Vec<Number>>::default();
        for (it, number) in self.found.iter().zip(0..).filter(|(it, _)| it.entity().is_some()) {
            defined.entry(it.name.clone()).or_default().push(number);
        }
        let is_symbol = |numbers: &[Number]| self.found[numbers[0] as usize].kind == Kind::Symbol;
        let symbols: FxHashSet<&CompactString> =
            defined.iter().filter(|(_, all)| is_symbol(all)).map(|(name, _)| name).collect();
        let lines: Vec<usize> =
            self.found.iter().map(|it| self.text[..it.span.start as usize].rfind('\n').unwrap_or(0)).collect();
        for (used, number) in self.found.iter_mut().zip(0..).filter(|(it, _)| it.role == Role::Reference) {
            let looks_ahead = used.kind == Kind::Label && used.name.ends_with('f');
            if used.kind == Kind::Label {
                used.name = used.name[..used.name.len() - 1].into();
            } else if used.kind == Kind::Argument || !symbols.contains(&used.name) {
                continue;
            }
            let Some(all) = defined.get(&used.name) else { continue };
            // In `n = n + 1`, the use comes first.
            let is_earlier = |&other: &Number| {
                other < number && (used.kind == Kind::Label || lines[other as usize] != lines[number as usize])
            };
            let next = all.partition_point(is_earlier);
            let chosen = if looks_ahead { all.get(next) } else { all.get(next.saturating_sub(1)) };
            used.binding = Binding::Local(chosen.into_iter().copied().collect());
        }
        self.found
    }
}
