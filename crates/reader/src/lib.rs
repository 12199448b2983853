//! Internal to wavelift, with no stable interface: the reader of LLVM IR.
//!
//! `text` and `bitcode` know how LLVM writes things, and `translate` what they mean. Every difference between LLVM's
//! versions ends here, and what comes out passes the verifier. `link` makes one module of several.

mod bitcode;
mod link;
mod structors;
mod text;
mod translate;

pub use bitcode::is_bitcode;
pub use link::{Exports, File, Role, link};

use bitcode::Unit;
use translate::Translator;
use wavelift_ir::{Error, Module, Origin};

/// Errors are boxed so that the results on the hot path fit in registers.
type Result<T> = std::result::Result<T, Box<Error>>;

/// How deep types and constants may nest.
const MAX_DEPTH: u32 = 128;

#[cold]
fn fail<T>(origin: Origin, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Error::new(origin, message)))
}

/// The text in `bytes`, with a mark for what is not UTF-8.
fn lossy(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned)
}

/// Whether a target triple is that of R600 to Cayman.
pub fn is_r600(triple: &str) -> bool {
    triple.split('-').next() == Some("r600")
}

/// Reads a module from text or bitcode. The origins in it, and in an error, are offsets into `input`.
pub fn read(input: &[u8]) -> std::result::Result<Module, Error> {
    read_with_libraries(input, &[], false, 1)
}

/// The same, and takes what the module uses but does not define from the first bitcode library that has it.
///
/// Origins count on through the libraries, as if each followed the one before it after a gap of one byte.
/// With `is_r600` the module is read as if its triple were `r600`. Text is read on several threads.
pub fn read_with_libraries(
    input: &[u8],
    libraries: &[&[u8]],
    is_r600: bool,
    most_threads: usize,
) -> std::result::Result<Module, Error> {
    check_total_size(libraries.iter().copied().chain([input]))?;
    let linked = read_main(input, Translator::new(is_r600), most_threads)
        .and_then(|out| add_libraries(out, input.len() as u32, libraries));
    linked.and_then(Translator::finish).map_err(|error| *error)
}

fn check_total_size<'a>(files: impl Iterator<Item = &'a [u8]>) -> std::result::Result<(), Error> {
    match u32::try_from(files.map(|bytes| bytes.len() + 1).sum::<usize>()) {
        Ok(_) => Ok(()),
        Err(_) => Err(Error::new(Origin::default(), "the input is larger than 4 GiB")),
    }
}

fn read_main(input: &[u8], mut out: Translator, most_threads: usize) -> Result<Translator> {
    if !is_bitcode(input) {
        return text::read(input, out, most_threads);
    }
    let mut unit = Unit::open(input, 0, false, &mut out)?;
    out.module.functions.keys().try_for_each(|function| unit.define(function, &mut out))?;
    Ok(out)
}

fn add_libraries(mut out: Translator, mut end: u32, libraries: &[&[u8]]) -> Result<Translator> {
    if libraries.is_empty() {
        return Ok(out);
    }
    out.begin_linking();
    let mut units = Vec::new();
    for library in libraries {
        units.push(Unit::open(library, end + 1, true, &mut out)?);
        end += 1 + library.len() as u32;
    }
    while let Some(function) = out.named_functions.pop() {
        units.iter_mut().try_for_each(|unit| unit.define(function, &mut out))?;
    }
    Ok(out)
}
