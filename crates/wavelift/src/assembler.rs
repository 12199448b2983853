//! Assembly text to code objects.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use wavelift_asm::{Assembly, Level, Message, Options};
use wavelift_object::Abi;

use crate::{CodeObject, Diagnostic, Result, Severity, Target};

type Loader = dyn Fn(&str, &str) -> io::Result<(String, Vec<u8>)> + Send + Sync;

/// Assembles the language of `llvm-mc`.
///
/// ```
/// let source = "
///     .macro stop
///         s_endpgm
///     .endm
///     .globl nothing
/// nothing:
///     stop
/// ";
/// let code = wavelift::Assembler::new().target("gfx1100".parse()?).assemble("nothing.s", source)?;
/// assert!(code.is_linked());
/// assert!(code.listing()?.contains("s_endpgm"));
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Assembler {
    target: Option<Target>,
    features: String,
    triple: Option<String>,
    relocatable: bool,
    line_table: bool,
    definitions: Vec<(String, i64)>,
    loader: Option<Arc<Loader>>,
}

impl Assembler {
    /// An assembler that makes linked code objects for the target that a text names, and reads no other files.
    pub fn new() -> Assembler {
        Assembler::default()
    }

    /// Sets the target, which a text then need not name with `.amdgcn_target`.
    pub fn target(self, target: Target) -> Assembler {
        Assembler { target: Some(target), ..self }
    }

    /// Sets features, such as `+wavefrontsize64`, for the target that a text names.
    pub fn features(self, features: &str) -> Assembler {
        Assembler { features: features.to_owned(), ..self }
    }

    /// Sets the triple, such as `amdgcn-mesa-mesa3d`. Otherwise it is the one that a text names, or `amdgcn-amd-amdhsa`.
    pub fn triple(self, triple: &str) -> Assembler {
        Assembler { triple: Some(triple.to_owned()), ..self }
    }

    /// Chooses between relocatable objects, for [`CodeObject::link`] or `ld.lld`, and linked ones.
    pub fn relocatable(self, relocatable: bool) -> Assembler {
        Assembler { relocatable, ..self }
    }

    /// Chooses whether a text without `.loc` gets a line table of its own lines, for debuggers and for diagnostics
    /// about its instructions.
    pub fn line_table(self, line_table: bool) -> Assembler {
        Assembler { line_table, ..self }
    }

    /// Gives a name the value that it has when a text starts.
    pub fn define(mut self, name: &str, value: i64) -> Assembler {
        self.definitions.push((name.to_owned(), value));
        self
    }

    /// Allows `.include` and `.incbin`. The loader gets the name that is asked for and the name of the file that asks,
    /// and gives the name that diagnostics should use and the contents.
    pub fn loader(
        self,
        loader: impl Fn(&str, &str) -> io::Result<(String, Vec<u8>)> + Send + Sync + 'static,
    ) -> Assembler {
        Assembler { loader: Some(Arc::new(loader)), ..self }
    }

    /// Lets `.include` and `.incbin` read files, which they look for in these folders and then next to the file that asks.
    pub fn include_folders(self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Assembler {
        let folders: Vec<PathBuf> = folders.into_iter().map(Into::into).collect();
        self.loader(move |name, asking| {
            let folders = folders.iter().map(PathBuf::as_path).chain(Path::new(asking).parent());
            let path = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
            let path = path.ok_or_else(|| io::Error::other("no folder that is searched has this file"))?;
            wavelift_asm::load_file(&path)
        })
    }

    /// Tells `watcher` the name of each file that the loader so far gives, as a build system needs to know.
    pub fn on_include(self, watcher: impl Fn(&str) + Send + Sync + 'static) -> Assembler {
        let Some(loader) = self.loader.clone() else { return self };
        self.loader(move |name, asking| loader(name, asking).inspect(|(found, _)| watcher(found)))
    }

    /// Assembles `text`, which diagnostics call `name`. It goes on after a bad line: see [`Diagnostic::related`].
    pub fn assemble(&self, name: &str, text: impl Into<Vec<u8>>) -> Result<CodeObject> {
        let Assembly { object, messages, .. } = self.run(name, text.into(), false)?;
        let mut diagnostics = diagnostics(messages);
        let Some(object) = object else {
            diagnostics.sort_by_key(|diagnostic| diagnostic.severity() != Severity::Error);
            return Err(diagnostics.into_iter().reduce(Diagnostic::with_related).expect("a failure has an error"));
        };
        Ok(CodeObject::write(name, object, !self.relocatable)?.with_warnings(diagnostics))
    }

    /// A line such as `s_endpgm ; encoding: [0x00,0x00,0xb0,0xbf]` for each instruction of `text`, and the diagnostics
    /// for the lines that are wrong.
    pub fn encodings(&self, name: &str, text: impl Into<Vec<u8>>) -> (String, Vec<Diagnostic>) {
        match self.run(name, text.into(), true) {
            Ok(assembly) => (assembly.encodings, diagnostics(assembly.messages)),
            Err(diagnostic) => (String::new(), vec![diagnostic]),
        }
    }

    fn run(&self, name: &str, text: Vec<u8>, show_encodings: bool) -> Result<Assembly> {
        if CodeObject::recognises(&text) {
            return Err(Diagnostic::error("this is a code object, not assembly").in_file(name));
        }
        let declared = || match wavelift_asm::declared_target(&text) {
            Some((_, id)) => Target::new(&id, &self.features),
            None => Err(Diagnostic::error("no processor is given, and no `.amdgcn_target` names one")),
        };
        let target = self.target.map_or_else(declared, Ok).map_err(|diagnostic| diagnostic.in_file(name))?;
        let loader = self.loader.as_deref().map(|loader| loader as wavelift_asm::Loader);
        let abi = self.triple.as_deref().map(Abi::from_triple).transpose().map_err(Diagnostic::error)?;
        let Assembler { line_table, ref definitions, .. } = *self;
        let options =
            Options { target: target.gcn("assembling")?, abi, definitions, loader, show_encodings, line_table };
        Ok(wavelift_asm::assemble(name, text, &options))
    }
}

impl fmt::Debug for Assembler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembler").field("target", &self.target).finish_non_exhaustive()
    }
}

/// Each message as a diagnostic, with the steps that led to it as its notes.
fn diagnostics(messages: Vec<Message>) -> Vec<Diagnostic> {
    fn convert(message: Message) -> Diagnostic {
        let severity = match message.level {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Note => Severity::Note,
        };
        let diagnostic = Diagnostic::new(severity, message.text).in_file(&message.file);
        let diagnostic = diagnostic.at_line(message.line, message.line_text.as_bytes(), message.underlined);
        message.notes.into_iter().map(convert).fold(diagnostic, Diagnostic::with_related)
    }
    messages.into_iter().map(convert).collect()
}

impl Target {
    /// Reads lines of bytes such as `0x00 0x00 0xb0 0xbf`, and gives a line of assembly for each instruction in them.
    /// Diagnostics call the text `name`.
    pub fn disassemble_hex(&self, name: &str, text: impl AsRef<[u8]>) -> Result<String> {
        let text = text.as_ref();
        wavelift_asm::disassemble_hex(text, &self.gcn("reading bytes outside an object")?).map_err(|error| {
            let bytes = error.span.start as usize..error.span.end as usize;
            Diagnostic::error(error).in_file(name).at_bytes(text, bytes)
        })
    }
}
