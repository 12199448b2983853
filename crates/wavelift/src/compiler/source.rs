//! The files of one compilation, and the place in them that an origin stands for.

use std::borrow::Cow;
use std::sync::Arc;

use wavelift_ir::{Error, Module, Origin};
use wavelift_reader::{Exports, Role};

use crate::Diagnostic;

#[derive(Clone, Debug)]
pub struct Library {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

pub struct File<'a> {
    pub name: Cow<'a, str>,
    pub bytes: &'a [u8],
    pub role: Role,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// What the whole is called.
    pub name: &'a str,
    /// The libraries come last.
    pub files: &'a [File<'a>],
}

impl<'a> Source<'a> {
    /// A lone module is taken as it is, unless its functions are to become internal.
    pub fn read(self, exports: Exports, is_r600: bool, most_threads: usize) -> Result<Module, Error> {
        if let [File { bytes, role: Role::Module, .. }, libraries @ ..] = self.files
            && libraries.iter().all(|file| file.role == Role::Library)
            && exports != Exports::ForRuntime
        {
            let libraries: Vec<_> = libraries.iter().map(|library| library.bytes).collect();
            return wavelift_reader::read_with_libraries(bytes, &libraries, is_r600, most_threads);
        }
        let files =
            self.files.iter().map(|&File { ref name, bytes, role }| wavelift_reader::File { name, bytes, role });
        wavelift_reader::link(&files.collect::<Vec<_>>(), exports, is_r600, most_threads)
    }

    /// Each file, with the origin of its first byte.
    pub fn spans(self) -> impl Iterator<Item = (usize, &'a File<'a>)> {
        self.files.iter().scan(0, |next, file| Some((std::mem::replace(next, *next + file.bytes.len() + 1), file)))
    }

    pub fn diagnostic(self, error: Error) -> Diagnostic {
        self.place(Diagnostic::error(error.message), error.origin)
    }

    /// Underlines the word at `origin`, or in bitcode gives its offset.
    pub fn place(self, diagnostic: Diagnostic, origin: Origin) -> Diagnostic {
        let Some((base, file)) = self.spans().take_while(|&(base, _)| base <= origin.0 as usize).last() else {
            return diagnostic.in_file(self.name);
        };
        let (diagnostic, start) = (diagnostic.in_file(&file.name), origin.0 as usize - base);
        if wavelift_reader::is_bitcode(file.bytes) || file.role == Role::Library {
            return diagnostic.at_offset(start as u64);
        }
        let rest = file.bytes.iter().skip(start + 1);
        let word = 1 + rest.take_while(|byte| byte.is_ascii_alphanumeric() || b"._-$".contains(byte)).count();
        diagnostic.at_bytes(file.bytes, start..start + word)
    }
}
