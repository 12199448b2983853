//! Joins modules into one, by LLVM's rules of linkage.
//!
//! Each file is first read by itself, and bitcode without its bodies. The names then decide which members of archives
//! take part and whose definition holds. Only what the kernels and the exported symbols lead to is read in full and
//! moved into the result, so a second copy of an inline function costs next to nothing.

mod agree;
mod lowered_lds;
mod members;
mod merge;
mod part;
mod reach;
mod relink;
mod resolve;

use crate::{Result, check_total_size};
use part::Part;
use wavelift_ir::{Error, Module};

#[derive(Clone, Copy)]
pub struct File<'a> {
    /// For messages that involve two files.
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Module,
    /// It takes part only if it defines something that is missing.
    ArchiveMember,
    /// It gives an internal copy of each thing that no module defines, and nothing else.
    Library,
}

/// Which definitions anything outside the result may name. The others become internal, and go if they are unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exports {
    All,
    NotHidden,
    /// Entry points, and the variables that are not hidden.
    ForRuntime,
}

/// Origins count on through the files, as if each followed the one before it after a gap of one byte.
pub fn link(
    files: &[File],
    exports: Exports,
    is_r600: bool,
    most_threads: usize,
) -> std::result::Result<Module, Error> {
    check_total_size(files.iter().map(|file| file.bytes))?;
    join(files, exports, is_r600, most_threads).map_err(|error| *error)
}

fn join(files: &[File], exports: Exports, is_r600: bool, most_threads: usize) -> Result<Module> {
    let (mut parts, mut base) = (Vec::new(), 0u32);
    for &file in files {
        parts.push(Part::open(file, base, is_r600, most_threads)?);
        base = base.wrapping_add(file.bytes.len() as u32).wrapping_add(1);
    }
    let mut parts = members::choose(parts);
    let header = agree::header(&parts)?;
    let names = resolve::resolve(&parts, exports)?;
    let reached = reach::read_what_is_used(&mut parts, &names)?;
    lowered_lds::check(&parts, &reached)?;
    merge::merge(header, parts, &names, &reached)
}
