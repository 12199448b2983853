//! Why a launch did not reach its end.

use std::fmt;

use wavelift_sim::{Error, Fault, Problem};

use crate::code_object::object_error;
use crate::{CodeObject, Diagnostic, Severity};

/// Why a launch did not reach its end. It displays as its diagnostic does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// For callers that treat some failures differently.
    pub kind: FailureKind,
    /// The cause and its place. The launch's warnings so far are among the related ones.
    pub diagnostic: Diagnostic,
    /// The address of an access that was far from all of the device's memory.
    pub stray_address: Option<u64>,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// The launch does not fit the kernel, and nothing ran.
    Refused,
    /// The kernel did something wrong.
    Fault,
    /// The kernel trapped, as after a failed `assert`.
    Trap,
    /// The caller [asked for it](crate::Launch::interrupt_when).
    Interrupted,
}

impl Failure {
    pub(crate) fn new(code: &CodeObject, error: Error) -> Failure {
        let failure = |kind, diagnostic: Diagnostic| Failure { kind, diagnostic, stray_address: None };
        match error {
            Error::Load(error) => failure(FailureKind::Refused, object_error(code.name(), error)),
            Error::Launch(message) => failure(FailureKind::Refused, Diagnostic::error(message).in_file(code.name())),
            Error::Interrupted => failure(FailureKind::Interrupted, Diagnostic::error(error).in_file(code.name())),
            Error::Fault(fault) => Failure {
                kind: if fault.problem == Problem::Trap { FailureKind::Trap } else { FailureKind::Fault },
                diagnostic: describe(code, &fault, Severity::Error),
                stray_address: if let Problem::Unmapped { address } = fault.problem { Some(address) } else { None },
            },
        }
    }
}

pub fn describe(code: &CodeObject, fault: &Fault, severity: Severity) -> Diagnostic {
    let notes = fault.notes.iter().map(|note| Diagnostic::new(Severity::Note, note).in_file(code.name()));
    let producer = fault.producer.iter().map(|site| {
        code.place(Diagnostic::new(Severity::Note, format!("this is still under way\n  at {site}")), site.address)
    });
    notes
        .chain(producer)
        .fold(code.place(Diagnostic::new(severity, fault), fault.site.address), Diagnostic::with_related)
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Diagnostic {
        failure.diagnostic
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Failure {}
