//! One model for every layer: a file is its text, and the occurrences of names in it.

use std::ops::Range;

use compact_str::CompactString;
use smallvec::SmallVec;
use wavelift_isa::RegRange;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layer {
    Source,
    Ir,
    /// Machine instructions over virtual registers.
    Selected,
    Assembly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Definition,
    Declaration,
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Function,
    Class,
    Member,
    Enumerator,
    Macro,
    Argument,
    Local,
    Variable,
    Type,
    Namespace,
    Label,
    Value,
    Block,
    Global,
    Symbol,
    Register,
    /// A name whose definition is not among the files.
    Unknown,
}

impl Kind {
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The index of an occurrence in its file.
pub type Number = u32;
pub type Numbers = SmallVec<[Number; 4]>;

#[derive(Clone, Debug)]
pub struct Occurrence {
    /// Empty for a register that an instruction uses without naming it.
    pub span: Range<u32>,
    /// Without a sigil or quotes.
    pub name: CompactString,
    pub role: Role,
    /// A reference has that of its definition instead, if there is one.
    pub kind: Kind,
    /// The name of the function that it stands in.
    pub function: Option<Number>,
    pub registers: Option<RegRange>,
    pub binding: Binding,
}

impl Occurrence {
    /// An occurrence that means nothing else in its file.
    pub fn new(span: Range<usize>, name: &str, role: Role, kind: Kind) -> Occurrence {
        let (span, binding) = (span.start as u32..span.end as u32, Binding::NONE);
        Occurrence { span, name: name.into(), role, kind, function: None, registers: None, binding }
    }

    pub fn entity(&self) -> Option<&Entity> {
        if let Binding::Entity(entity) = &self.binding { Some(entity) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum Binding {
    /// The file has settled it: these are its definitions, or it is one itself.
    Local(Numbers),
    /// It defines or declares the argument with this index of its function.
    Argument(usize),
    /// It defines or declares something that others look up by name.
    Entity(Box<Entity>),
    Lookup(Lookup),
}

impl Binding {
    pub const NONE: Binding = Binding::Local(Numbers::new_const());

    pub fn to(definition: Number) -> Binding {
        Binding::Local(Numbers::from_slice(&[definition]))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Entity {
    /// The class or the namespace that it belongs to.
    pub owner: Option<Box<str>>,
    pub is_member: bool,
    /// Other files cannot name it, unless they include this one.
    pub is_internal: bool,
    pub is_virtual: bool,
    /// The bases of a class, or what a type stands for.
    pub bases: Vec<Box<str>>,
    pub parameters: Option<Parameters>,
}

#[derive(Clone, Debug)]
pub struct Parameters {
    pub required: usize,
    pub most: usize,
    /// Their text without names and blanks.
    pub types: String,
}

#[derive(Clone, Debug, Default)]
pub struct Lookup {
    pub path: Path,
    /// How many a call passes.
    pub arguments: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub enum Path {
    #[default]
    Anywhere,
    /// A bare name, within these classes and namespaces, the innermost first.
    Within(std::sync::Arc<[Box<str>]>),
    /// After `scope::`.
    Qualified(Box<str>),
    /// After `.` or `->`, with the class of what stands before that if it is known.
    Member(Option<Box<str>>),
}

pub struct File {
    pub name: String,
    pub layer: Layer,
    pub text: String,
    pub occurrences: Vec<Occurrence>,
    line_starts: Vec<u32>,
}

impl File {
    pub fn new(name: String, layer: Layer, text: String) -> File {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline as u32 + 1);
        let line_starts = [0].into_iter().chain(later).collect();
        File { name, layer, text, occurrences: Vec::new(), line_starts }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len() - usize::from(self.text.ends_with('\n'))
    }

    /// Lines count from zero here.
    pub fn line_of(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    pub fn line_start(&self, line: usize) -> usize {
        self.line_starts[line] as usize
    }

    /// Without its ending.
    pub fn line(&self, line: usize) -> &str {
        let end = self.line_starts.get(line + 1).map_or(self.text.len(), |&next| next as usize);
        self.text[self.line_start(line)..end].trim_end_matches(['\n', '\r'])
    }

    pub fn function_of(&self, occurrence: &Occurrence) -> Option<&str> {
        occurrence.function.map(|number| &*self.occurrences[number as usize].name)
    }
}
