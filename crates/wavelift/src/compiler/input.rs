//! The inputs of a compilation, and the modules that they hold.

use std::borrow::Cow;

use wavelift_object::{Object, archive};
use wavelift_reader::Role;

use super::source::{File, Library, Source};
use crate::code_object::object_error;
use crate::{Diagnostic, Result};

/// A file for [`Compiler::compile_all`](crate::Compiler::compile_all): a module as text or as bitcode, or an archive of
/// modules.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Input<'a> {
    name: &'a str,
    bytes: &'a [u8],
    whole_archive: bool,
}

impl<'a> Input<'a> {
    /// Diagnostics call it `name`.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Input<'a> {
        Input { name, bytes, whole_archive: false }
    }

    /// Whether all members of an archive take part. At first, only those do that define something that is missing.
    pub fn whole_archive(self, whole_archive: bool) -> Input<'a> {
        Input { whole_archive, ..self }
    }

    /// Whether it is LLVM's bitcode, or an archive that holds some.
    pub fn has_bitcode(&self) -> bool {
        let is_bitcode = |(_, bytes): &(String, &[u8])| wavelift_reader::is_bitcode(bytes);
        wavelift_reader::is_bitcode(self.bytes)
            || archive::members(self.bytes).is_ok_and(|it| it.iter().any(is_bitcode))
    }
}

#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Held(&'a [Input<'a>]),
    /// One file, which is in memory only while it is needed.
    Loaded {
        name: &'a str,
        load: &'a dyn Fn() -> Result<Vec<u8>>,
    },
}

impl<'a> Inputs<'a> {
    /// What the whole is called.
    pub fn name(self) -> Result<&'a str> {
        match self {
            Inputs::Held([]) => Err(Diagnostic::error("there is nothing to compile")),
            Inputs::Held(&[Input { name, .. }, ..]) | Inputs::Loaded { name, .. } => Ok(name),
        }
    }

    /// Lets `work` see the modules, and the libraries after them.
    pub fn open<T>(self, libraries: &[Library], work: impl FnOnce(Source) -> T) -> Result<T> {
        let loaded;
        let mut files = match self {
            Inputs::Held(inputs) => modules(inputs)?,
            Inputs::Loaded { name, load } => {
                loaded = load()?;
                modules(&[Input::new(name, &loaded)])?
            }
        };
        files.extend(libraries.iter().map(|it| File {
            name: (&it.name).into(),
            bytes: &it.bytes,
            role: Role::Library,
        }));
        Ok(work(Source { name: self.name()?, files: &files }))
    }
}

/// Archives with nothing beside them are taken whole, since nothing could ask for a member.
fn modules<'a>(inputs: &[Input<'a>]) -> Result<Vec<File<'a>>> {
    let is_lazy = |input: &Input| archive::recognises(input.bytes) && !input.whole_archive;
    let are_all_lazy = inputs.iter().all(is_lazy);
    let mut files = Vec::new();
    for input @ &Input { name, bytes, .. } in inputs {
        if !archive::recognises(bytes) {
            files.push(File { name: name.into(), bytes, role: Role::Module });
            continue;
        }
        let role = if is_lazy(input) && !are_all_lazy { Role::ArchiveMember } else { Role::Module };
        for (member, bytes) in archive::members(bytes).map_err(|error| object_error(name, error))? {
            // An archive may hold the host's code too.
            if role == Role::Module || !Object::is_elf(bytes) {
                files.push(File { name: Cow::Owned(format!("{name}({member})")), bytes, role });
            }
        }
    }
    match files.iter().find(|file| Object::is_elf(file.bytes)) {
        Some(file) => Err(Diagnostic::error("this is an ELF file, not LLVM IR").in_file(&file.name)),
        None => Ok(files),
    }
}
