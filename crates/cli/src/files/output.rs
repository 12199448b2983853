//! Outputs. A file gets new contents, and stays what it was in all else.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wavelift::{Diagnostic, Result};

use super::input::input_at;
use super::{STANDARD_STREAM, are_one};
use system::{duplicate, has_other_names, keep_owner};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// A name that may be written to.
pub struct Output<'a> {
    path: &'a Path,
    destination: Destination,
    /// Whether the same command would make it again, so that it need not outlast a power failure.
    is_derived: bool,
}

enum Destination {
    StandardOutput,
    /// A file that is open already under this number. It gets the bytes at its offset.
    Descriptor(i32),
    /// A device, a pipe, or a file that another process has open.
    Stream,
    /// Where all links lead, and what is there now.
    File(PathBuf, Option<Box<Metadata>>),
}

/// Where output goes without `-o`: next to the input with another ending, or to standard output for standard input.
pub fn default_output(input: &Path, extension: &str) -> PathBuf {
    if input == STANDARD_STREAM { input.to_owned() } else { input.with_extension(extension) }
}

/// Writes what has been derived from the inputs alone.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Output { is_derived: true, ..Output::new(path)? }.write(bytes)
}

impl<'a> Output<'a> {
    /// Refuses an input, and a file that is write-protected.
    pub fn new(path: &'a Path) -> Result<Self> {
        if path == STANDARD_STREAM {
            return Ok(Output { path, destination: Destination::StandardOutput, is_derived: false });
        }
        if let Some(input) = input_at(path) {
            return Err(Diagnostic::error("the output would replace it; name another file").in_file(&input));
        }
        Ok(Output { path, destination: resolve(path).map_err(|cause| refusal(path, cause))?, is_derived: false })
    }

    /// Whether writing both would lose one.
    pub fn collides_with(&self, other: &Output) -> bool {
        match (&self.destination, &other.destination) {
            (Destination::File(first, _), Destination::File(second, _)) if first == second => true,
            (Destination::File(..), _) | (_, Destination::File(..)) => are_one(self.path, other.path),
            _ => false,
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match &self.destination {
            Destination::StandardOutput => return print(bytes),
            Destination::Descriptor(number) => duplicate(*number).and_then(|mut file| file.write_all(bytes)),
            Destination::Stream => {
                OpenOptions::new().append(true).open(self.path).and_then(|mut it| it.write_all(bytes))
            }
            // A new file would leave the other names with the old one.
            Destination::File(path, Some(old)) if has_other_names(old) => fs::write(path, bytes),
            Destination::File(path, old) => replace(path, old.as_deref(), bytes, self.is_derived),
        }
        .map_err(|cause| refusal(self.path, cause))
    }
}

fn refusal(path: &Path, cause: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write it: {cause}")).in_file(&path.to_string_lossy())
}

/// Follows links one by one, since the last may lead to no file yet, and those of `/dev/fd` stand for open ones.
fn resolve(path: &Path) -> io::Result<Destination> {
    let mut path = Path::new(".").join(path);
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(Destination::Stream) };
        let folder = folder.canonicalize()?;
        let old = match fs::symlink_metadata(&path) {
            Ok(old) => old,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Ok(Destination::File(folder.join(name), None));
            }
            Err(cause) => return Err(cause),
        };
        let number = name.to_str().and_then(|name| name.parse().ok());
        match number.filter(|_| Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder)) {
            Some(1) => return Ok(Destination::StandardOutput),
            Some(number) => return Ok(Destination::Descriptor(number)),
            None if old.is_symlink() && !folder.starts_with("/proc") => path = folder.join(fs::read_link(&path)?),
            None if !old.is_file() => return Ok(Destination::Stream),
            // The mode alone decides first, since the superuser may open anything.
            None if old.permissions().readonly() => return Err(io::Error::other("it is write-protected")),
            None => {
                OpenOptions::new().write(true).open(&path)?;
                return Ok(Destination::File(folder.join(name), Some(Box::new(old))));
            }
        }
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// Writes a whole file or none of it: a failure leaves an older one as it was.
fn replace(path: &Path, old: Option<&Metadata>, bytes: &[u8], is_derived: bool) -> io::Result<()> {
    // Created like any other file, since a temporary one would be readable by its owner alone.
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
    if let Some(old) = old {
        keep_owner(file.as_file(), old);
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    // Dropping the temporary name then removes the old file.
    if !(is_derived && old.is_some() && exchange(file.path(), path)) {
        file.persist(path)?;
    }
    Ok(())
}

/// Swaps two files at once, if the system can. Renaming one over the other makes ext4 start to write it to disk, which takes
/// an eighth of a small compilation's time.
fn exchange(first: &Path, second: &Path) -> bool {
    cfg_select! {
        target_os = "linux" => {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            renameat_with(CWD, first, CWD, second, RenameFlags::EXCHANGE).is_ok()
        }
        _ => false,
    }
}

#[cfg(unix)]
mod system {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::fd::BorrowedFd;
    use std::os::unix::fs::{MetadataExt, fchown};

    pub fn has_other_names(file: &Metadata) -> bool {
        file.nlink() > 1
    }

    /// As far as this user may.
    pub fn keep_owner(file: &File, old: &Metadata) {
        fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid()))).ok();
    }

    #[expect(unsafe_code, reason = "opening the name again would give the file a second offset")]
    pub fn duplicate(descriptor: i32) -> io::Result<File> {
        // SAFETY: `/dev/fd` has listed it, and nothing here closes a descriptor that the process was given.
        unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned().map(File::from)
    }
}

#[cfg(not(unix))]
mod system {
    use std::fs::{File, Metadata};
    use std::io;

    pub fn has_other_names(_: &Metadata) -> bool {
        false
    }

    pub fn keep_owner(_: &File, _: &Metadata) {}

    pub fn duplicate(_: i32) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }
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
