//! Internal to wavelift, with no stable interface: the reader of LLVM IR.
//!
//! `text` knows how LLVM spells things, and `translate` what they mean. Every difference between LLVM's versions ends
//! here, and what comes out passes the verifier.

mod text;
mod translate;

use wavelift_ir::{Error, Module, Origin};

/// Errors are boxed so that the results on the hot path fit in registers.
type Result<T> = std::result::Result<T, Box<Error>>;

/// How deep types and constants may nest.
const MAX_DEPTH: u32 = 128;

#[cold]
fn fail<T>(origin: Origin, message: impl Into<String>) -> Result<T> {
    Err(Box::new(Error::new(origin, message)))
}

/// Reads a module. The origins in it, and in an error, are offsets into `input`.
pub fn read(input: &[u8]) -> std::result::Result<Module, Error> {
    if u32::try_from(input.len()).is_err() {
        return Err(Error::new(Origin::default(), "the input is larger than 4 GiB"));
    }
    text::read(input).map_err(|error| *error)
}
