//! Inputs, which are remembered so that no output replaces one.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use same_file::Handle;
use wavelift::{Diagnostic, Result};

use super::{STANDARD_STREAM, identity};

static PROTECTED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// From now on, the file is refused as an output under any name.
pub fn protect(path: &Path) {
    PROTECTED.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
}

/// The name of the input that `output` is too.
pub(super) fn input_at(output: &Path) -> Option<String> {
    let output = identity(output)?;
    let identify = |path: &Path| if path == STANDARD_STREAM { Handle::stdin().ok() } else { identity(path) };
    let inputs = PROTECTED.lock().unwrap_or_else(PoisonError::into_inner);
    inputs.iter().find(|input| identify(input).as_ref() == Some(&output)).map(|input| name_of(input))
}

fn name_of(path: &Path) -> String {
    if path == STANDARD_STREAM { "<stdin>".to_owned() } else { path.display().to_string() }
}

const MAX_INPUT_BYTES: u64 = 4 << 30;

pub struct Input {
    /// What diagnostics call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        protect(path);
        Input::read_unprotected(path, MAX_INPUT_BYTES)
    }

    pub fn as_ir(&self) -> wavelift::Input<'_> {
        wavelift::Input::new(&self.name, &self.bytes)
    }

    pub fn read_unprotected(path: &Path, limit: u64) -> Result<Input> {
        let (name, read_file) = (name_of(path), |file: fs::File| read_all(&file, file.metadata()?.len(), limit));
        let bytes = if path == STANDARD_STREAM {
            read_all(io::stdin(), 0, limit)
        } else {
            fs::File::open(path).and_then(read_file)
        };
        let bytes = bytes.map_err(|cause| Diagnostic::error(format!("cannot read it: {cause}")).in_file(&name))?;
        Ok(Input { name, bytes })
    }
}

/// A pipe or a device has no `stated` size, and may never end.
fn read_all(source: impl Read, stated: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stated <= limit {
        bytes.try_reserve_exact(stated as usize)?;
        source.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if stated.max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!("it is larger than {} GiB", limit >> 30)));
    }
    Ok(bytes)
}
