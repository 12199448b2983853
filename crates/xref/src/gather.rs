//! Finds the files under some paths, and reads them as text.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{WalkBuilder, WalkState};
use wavelift::{CodeObject, Diagnostic, Result};

use crate::{Answer, warning};

const MAX_FILE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    C,
    OpenCl,
    Cpp,
    /// Source in a language that has no reader, such as Triton's Python.
    Other,
    Ir,
    Bitcode,
    Assembly,
    CodeObject,
}

impl Format {
    fn of(path: &Path) -> Option<Format> {
        Some(match path.extension()?.to_str()? {
            "c" => Format::C,
            "cl" => Format::OpenCl,
            "h" | "hh" | "hpp" | "hxx" | "cc" | "cpp" | "cxx" | "inc" | "inl" | "hip" | "cu" | "cuh" | "clcpp" => {
                Format::Cpp
            }
            "ll" | "llir" => Format::Ir,
            "bc" => Format::Bitcode,
            "s" | "S" | "asm" | "amdgcn" => Format::Assembly,
            "hsaco" | "co" | "o" => Format::CodeObject,
            _ => return None,
        })
    }
}

pub struct Input {
    pub name: String,
    pub format: Format,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Result<Input> {
        let name = path.display().to_string();
        let skip = |cause: &dyn std::fmt::Display| warning(&name, format!("skipped: {cause}"));
        if fs::metadata(path).is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            return Err(skip(&format!("it has more than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let bytes = fs::read(path).map_err(|cause| skip(&cause))?;
        let format =
            if CodeObject::recognises(&bytes) { Format::CodeObject } else { Format::of(path).unwrap_or(Format::Other) };
        if !matches!(format, Format::CodeObject | Format::Bitcode) && memchr::memchr(0, &bytes).is_some() {
            return Err(skip(&"it is not text"));
        }
        Ok(Input { name, format, bytes })
    }

    /// A carriage return on its own ends a line too, as it does for the assembler.
    pub fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        let text = text.trim_start_matches('\u{feff}');
        if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
    }

    /// Each code object in the file, as its listing.
    pub fn code_objects(self) -> Result<Vec<(CodeObject, String)>> {
        let with_listing = |code: CodeObject| code.disassembly().map(|listing| (code, listing));
        let all =
            CodeObject::read_all(&self.name, self.bytes).and_then(|all| all.into_iter().map(with_listing).collect());
        all.map_err(|error| warning(&self.name, format!("skipped: {}", error.message())))
    }
}

/// The files that `paths` name, and those in its folders that have a known ending and are not ignored, in order.
pub fn list(paths: &[PathBuf]) -> Result<Answer<Vec<PathBuf>>> {
    let (sender, receiver) = mpsc::channel();
    for path in paths {
        let name = path.display().to_string();
        let metadata =
            fs::metadata(path).map_err(|cause| Diagnostic::error(format!("cannot read it: {cause}")).in_file(&name))?;
        if !metadata.is_dir() {
            sender.send(Ok(path.clone())).ok();
            continue;
        }
        WalkBuilder::new(path).require_git(false).build_parallel().run(|| {
            Box::new(|entry| {
                let found = match entry {
                    // A link that leads nowhere gets its warning when it is read.
                    Ok(entry)
                        if Format::of(entry.path()).is_some() && (entry.path().is_file() || !entry.path().exists()) =>
                    {
                        Ok(entry.into_path())
                    }
                    Ok(_) => return WalkState::Continue,
                    Err(cause) => Err(warning(&name, format!("skipped: {cause}"))),
                };
                sender.send(found).ok();
                WalkState::Continue
            })
        });
    }
    let mut answer: Answer<Vec<PathBuf>> = receiver.try_iter().collect();
    answer.found.sort();
    answer.found.dedup();
    Ok(answer)
}

impl<T> FromIterator<Result<T>> for Answer<Vec<T>> {
    fn from_iter<All: IntoIterator<Item = Result<T>>>(all: All) -> Self {
        let mut answer = Answer { found: Vec::new(), warnings: Vec::new() };
        for each in all {
            match each {
                Ok(found) => answer.found.push(found),
                Err(warning) => answer.warnings.push(warning),
            }
        }
        answer
    }
}
