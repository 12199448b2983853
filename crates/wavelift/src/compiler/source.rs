//! The files of one compilation, and the place in them that an origin stands for.

use std::sync::Arc;

use wavelift_ir::{Error, Module, Origin};

use crate::Diagnostic;

#[derive(Clone, Debug)]
pub struct Library {
    pub name: String,
    pub bytes: Arc<[u8]>,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub libraries: &'a [Library],
}

impl Source<'_> {
    pub fn read(self, is_r600: bool, most_threads: usize) -> Result<Module, Error> {
        let libraries: Vec<_> = self.libraries.iter().map(|library| &*library.bytes).collect();
        wavelift_reader::read_with_libraries(self.bytes, &libraries, is_r600, most_threads)
    }

    pub fn diagnostic(self, error: Error) -> Diagnostic {
        self.place(Diagnostic::error(error.message), error.origin)
    }

    /// Underlines the word at `origin`, or in bitcode gives its offset.
    pub fn place(self, diagnostic: Diagnostic, origin: Origin) -> Diagnostic {
        let (mut name, mut length, mut start) = (self.name, self.bytes.len(), origin.0 as usize);
        if start <= length && !wavelift_reader::is_bitcode(self.bytes) {
            let rest = self.bytes.iter().skip(start + 1);
            let word = 1 + rest.take_while(|byte| byte.is_ascii_alphanumeric() || b"._-$".contains(byte)).count();
            return diagnostic.in_file(name).at_bytes(self.bytes, start..start + word);
        }
        for library in self.libraries {
            let Some(within) = start.checked_sub(length + 1) else { break };
            (name, length, start) = (&library.name, library.bytes.len(), within);
        }
        diagnostic.in_file(name).at_offset(start as u64)
    }
}
