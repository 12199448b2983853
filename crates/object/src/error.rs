//! Why a code object cannot be read, linked or loaded.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// Where in the file the damage is, if it has one place.
    pub offset: Option<u64>,
    /// Which of the linker's inputs is at fault, if one is.
    pub input: Option<usize>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), offset: None, input: None }
    }

    pub(crate) fn at(offset: u64, message: impl ToString) -> Error {
        Error { offset: Some(offset), ..Error::new(message.to_string()) }
    }

    pub(crate) fn in_input(input: usize, message: impl Into<String>) -> Error {
        Error { input: Some(input), ..Error::new(message) }
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
