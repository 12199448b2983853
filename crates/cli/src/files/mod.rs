//! Reading inputs and writing outputs, with `-` for the standard streams.

mod input;
mod output;

pub use input::{Input, protect};
pub use output::{Output, default_output, print, write};

use std::path::Path;

use same_file::Handle;

const STANDARD_STREAM: &str = "-";

/// What every name of one regular file has in common. Nothing else is opened, since a pipe could block.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// A pipe cannot. Nor need a name such as `/dev/stdin` open its file at the start again.
pub fn can_be_read_again(path: &Path) -> bool {
    path != STANDARD_STREAM && !path.starts_with("/dev") && path.is_file()
}

pub fn are_one(first: &Path, second: &Path) -> bool {
    identity(first).is_some_and(|first| identity(second) == Some(first))
}
