//! Internal to wavelift, with no stable interface: definitions and references in source, IR and machine code.
//!
//! A reader for each layer turns a file into *occurrences* of names, and settles those that the file alone can settle.
//! The index settles the rest across files. [`search`] answers one query from that, and [`explore`] writes it all into a page.

mod gather;
mod index;
mod machine;
mod model;
mod page;
mod query;
mod read;
mod search;

pub use model::Kind;
pub use page::explore;
pub use query::{Position, Query};
pub use search::{Match, search};

use std::path::Path;

use wavelift::{Diagnostic, Severity, Target};

/// How machine code is made and read.
#[derive(Clone, Default)]
pub struct Options {
    /// For the files that name no processor themselves.
    pub target: Option<Target>,
    pub features: String,
    /// Is told of each file that [`explore`] reads, those that others include as well.
    pub on_read: Option<fn(&Path)>,
}

impl Options {
    fn note_read(&self, path: impl AsRef<Path>) {
        self.on_read.inspect(|on_read| on_read(path.as_ref()));
    }
}

/// An answer, with a warning for each file that had to be left out of it.
pub struct Answer<T> {
    pub found: T,
    pub warnings: Vec<Diagnostic>,
}

fn warning(file: &str, message: impl ToString) -> Diagnostic {
    Diagnostic::new(Severity::Warning, message).in_file(file)
}
