//! Which unit runs an operation, and for how long. The numbers stand in the tables, and every pass reads them here.

use crate::tables::Encoding;
use crate::{Op, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    /// Branches, waits and messages.
    Control,
    Vector,
    Transcendental,
    /// The manuals' XDL. Before CDNA3 it also takes single precision.
    Matrix,
    SingleMatrix,
    DoubleMatrix,
    ScalarMemory,
    Lds,
    VectorMemory,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub unit: Unit,
    /// How long it keeps its unit from the next operation. Only those of matrices are told apart from one.
    pub cycles: u8,
    /// The cycles from issue until its result can be used. For memory that is a typical figure.
    pub latency: u16,
}

impl Target {
    /// For an operation that the target lacks, that of an instruction which does nothing.
    #[inline]
    pub fn timing(&self, op: Op) -> Timing {
        const IDLE: Timing = Timing { unit: Unit::Control, cycles: 1, latency: 1 };
        Encoding::of(op, self.instruction_set()).map_or(IDLE, |encoding| encoding.timing)
    }
}
