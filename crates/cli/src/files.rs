//! Reading inputs and writing outputs, with `-` for the standard streams.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use wavelift::{Diagnostic, Result};

const STANDARD_STREAM: &str = "-";
const MAX_INPUT_BYTES: u64 = 4 << 30;

pub struct Input {
    /// What diagnostics call it.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        Input::read_up_to(path, MAX_INPUT_BYTES)
    }

    pub fn read_up_to(path: &Path, limit: u64) -> Result<Input> {
        let (name, bytes) = if path == STANDARD_STREAM {
            ("<stdin>".to_owned(), read_all(io::stdin(), 0, limit))
        } else {
            let read_file = |file: fs::File| read_all(&file, file.metadata()?.len(), limit);
            (path.display().to_string(), fs::File::open(path).and_then(read_file))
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
