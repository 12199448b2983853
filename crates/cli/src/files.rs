//! Reading inputs and writing outputs, with `-` for the standard streams.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use wavelift::{Diagnostic, Result};

const STANDARD_STREAM: &str = "-";

pub struct Input {
    /// What diagnostics call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let (name, bytes) = if path == STANDARD_STREAM {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes = bytes.map_err(|cause| Diagnostic::error(format!("cannot read it: {cause}")).in_file(&name))?;
        Ok(Input { name, bytes })
    }
}

/// Where output goes without `-o`: next to the input with another ending, or to standard output for standard input.
pub fn default_output(input: &Path, extension: &str) -> Result<PathBuf> {
    let output = if input == STANDARD_STREAM { return Ok(input.to_owned()) } else { input.with_extension(extension) };
    let clash =
        || Diagnostic::error("the output would replace it; name another with -o").in_file(&input.to_string_lossy());
    if output == input { Err(clash()) } else { Ok(output) }
}

/// Writes a whole file or none of it: a failure leaves an older one as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path == STANDARD_STREAM {
        return print(bytes);
    }
    let refusal = |cause| Diagnostic::error(format!("cannot write it: {cause}")).in_file(&path.to_string_lossy());
    match fs::metadata(path) {
        // A device or a pipe must stay what it is.
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        Ok(_) if path.is_symlink() => path.canonicalize().and_then(|target| replace(&target, bytes)),
        _ => replace(path, bytes),
    }
    .map_err(refusal)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Created like any other file, since a temporary one would be readable by its owner alone.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}
