//! The one error type of every stage that works on IR.

use crate::Origin;

/// Something wrong with, or unsupported in, the input, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub origin: Origin,
    pub message: String,
}

impl Error {
    pub fn new(origin: Origin, message: impl Into<String>) -> Self {
        Self { origin, message: message.into() }
    }
}
