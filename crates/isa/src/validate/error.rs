//! Why an instruction is invalid. Nothing here allocates until it is shown, since the assembler tries forms in turn.

use std::fmt;

use crate::{Class, Modifier, Op, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstError {
    pub op: Op,
    pub culprit: Culprit,
    pub fault: Fault,
}

/// The part of an instruction that is at fault. The second half of a VOPD pair has the places that the pair keeps it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    Whole,
    Operand(Place),
    Modifier(Modifier),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0} does not have this instruction in this form")]
    Unavailable(&'static str),
    #[error("expected {}", .0.description())]
    Expected(Class),
    #[error("{0} does not have this register or constant")]
    NoSuchOperand(&'static str),
    #[error("this tuple must start at a multiple of {0}")]
    Misaligned(u16),
    #[error(
        "this is one scalar source too many: the constant bus carries {0}, counting literals and implicit registers"
    )]
    ConstantBus(u32),
    #[error("this form of the instruction does not take `{}`{}", .0.name(), if *.1 { " with this value" } else { "" })]
    Unwanted(Modifier, bool),
    #[error("expected an offset from {0} to {1}")]
    Offset(i32, i32),
    #[error("{0}")]
    Rule(&'static str),
}

impl fmt::Display for InstError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.culprit {
            Culprit::Operand(Place::Dst(index)) => write!(f, "result {index} of {:?}: {}", self.op, self.fault),
            Culprit::Operand(Place::Src(index)) => write!(f, "source {index} of {:?}: {}", self.op, self.fault),
            _ => write!(f, "{:?}: {}", self.op, self.fault),
        }
    }
}

impl std::error::Error for InstError {}

impl From<Place> for Culprit {
    fn from(place: Place) -> Culprit {
        Culprit::Operand(place)
    }
}

impl From<Modifier> for Culprit {
    fn from(modifier: Modifier) -> Culprit {
        Culprit::Modifier(modifier)
    }
}
