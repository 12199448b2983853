//! The timing model: which unit runs an instruction, for how long, and what can issue beside it.
//!
//! The numbers stand in `tables/timing.txt`, and `docs/timing.md` gives their sources. The scheduler, the delay hints, the
//! hazard rules and the estimates all read them here. Every time is in clock cycles.

mod banks;
mod clock;
mod products;
#[cfg(test)]
mod tests;

pub use clock::Clock;

use crate::tables::Encoding;
use crate::{CompactInst, Feature, MatrixControl, NumberType, Op, SideTable, Target, Traits, op};

/// `cbsz` and `blgp` name the formats of the factors, and the first two have eight bits.
const EIGHT_BIT_FORMATS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    /// Branches, waits and messages.
    Control,
    Vector,
    /// Packed single precision and dot products, where they cannot run beside a matrix instruction.
    Packed,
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

impl Unit {
    pub const COUNT: usize = Unit::Export as usize + 1;

    #[inline]
    pub const fn is_matrix(self) -> bool {
        matches!(self, Unit::Matrix | Unit::SingleMatrix | Unit::DoubleMatrix)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub unit: Unit,
    /// How long it keeps its wave from issuing anything else.
    pub issue: u8,
    /// How long it keeps its unit. LDS and vector memory are units that several SIMDs share.
    pub cycles: u8,
    /// How long it keeps every wave of its SIMD from issuing to the vector ALU...
    pub holds_vector: u8,
    /// ...and to [`Unit::Packed`].
    pub holds_packed: u8,
    varies: Varies,
    /// From issue until its result can be used. For memory that is a typical figure, with nothing in the queue.
    /// A matrix instruction can take a product as its accumulator as soon as the unit is free.
    pub latency: u16,
}

/// What else than the row and the wave size decides a [`Timing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Varies {
    Nothing,
    /// The immediate of `s_nop`.
    Count,
    /// The formats of a product's factors.
    Formats,
    /// Those formats and the processor, on CDNA5.
    MatrixRate,
    DoubleRate,
    FusedRate,
}

impl Timing {
    /// That of an instruction which does nothing.
    pub const IDLE: Timing = Timing::new(Unit::Control, [1, 0, 0, 0, 1], Varies::Nothing);
    /// What a branch takes on top of its `issue` when it is taken.
    pub const TAKEN_BRANCH: u8 = 16;

    pub(crate) const fn new(unit: Unit, [issue, cycles, vector, packed, latency]: [u16; 5], varies: Varies) -> Timing {
        assert!(issue | cycles | vector | packed <= u8::MAX as u16);
        let (holds_vector, holds_packed) = (vector as u8, packed as u8);
        Timing { unit, issue: issue as u8, cycles: cycles as u8, holds_vector, holds_packed, varies, latency }
    }

    /// The same where every one of its times is `cycles`, as for the vector ALU of GCN.
    fn lasting(self, cycles: u8) -> Timing {
        Timing::new(self.unit, [cycles.into(); 5], self.varies)
    }

    /// With its unit kept for longer, and its result that much later.
    #[must_use]
    pub fn prolonged(self, extra: u8) -> Timing {
        Timing { cycles: self.cycles.saturating_add(extra), latency: self.latency + u16::from(extra), ..self }
    }
}

impl Target {
    /// What the operation's row says. [`Target::timing_of`] knows what an instruction and a processor add to that.
    #[inline]
    pub fn timing(&self, op: Op) -> Timing {
        Encoding::of(op, self.instruction_set()).map_or(Timing::IDLE, |encoding| encoding.timing)
    }

    /// It looks at no register, so it serves before allocation too.
    #[inline]
    pub fn timing_of(&self, inst: &CompactInst, table: &SideTable) -> Timing {
        let timing = self.timing(inst.op);
        let is_as_stated = timing.varies == Varies::Nothing && !self.issues_in_halves();
        if is_as_stated { timing } else { self.vary(timing, inst, table) }
    }

    /// RDNA's units are 32 lanes wide.
    #[inline]
    fn issues_in_halves(&self) -> bool {
        self.has(Feature::Wave32) && self.wave_size() == 64
    }

    #[inline(never)]
    fn vary(&self, timing: Timing, inst: &CompactInst, table: &SideTable) -> Timing {
        let formats = table.modifiers(inst).matrix;
        match timing.varies {
            Varies::Count => {
                let most = if self.has(Feature::LongNops) { 16 } else { 8 };
                Timing { issue: timing.issue * (inst.simm16 % most + 1) as u8, ..timing }
            }
            Varies::Formats if formats.cbsz.min(formats.blgp) < EIGHT_BIT_FORMATS => Timing {
                holds_vector: timing.holds_vector + timing.issue,
                holds_packed: timing.holds_packed + timing.cycles,
                ..timing.prolonged(timing.cycles)
            },
            Varies::MatrixRate => {
                timing.prolonged(self.product_cycles(inst.op, formats, self.has(Feature::SlowMatrices)) - timing.cycles)
            }
            Varies::DoubleRate => timing.lasting(timing.cycles / self.double_speed()),
            Varies::FusedRate if !self.has(Feature::FastFmaF32) => timing.lasting(4 * timing.cycles),
            _ if self.issues_in_halves() => self.for_both_halves(timing, inst.op),
            _ => timing,
        }
    }

    /// How long a product of narrow types keeps CDNA5's matrix unit, at the full rate or at gfx1251's.
    pub(crate) fn product_cycles(&self, op: Op, formats: MatrixControl, is_slow: bool) -> u8 {
        const FP4: u8 = 4;
        let (stated, semantics) = (self.timing(op).cycles, op.semantics());
        let widest =
            (semantics.types().next_back() == Some(NumberType::F8f6f4)).then(|| formats.cbsz.min(formats.blgp));
        let is_deep = semantics.shape[2] == 128 && !op.info().traits.contains(Traits::SPARSE);
        match widest {
            _ if is_slow && is_deep && widest != Some(FP4) => 4 * stated,
            _ if is_slow => 2 * stated,
            Some(..EIGHT_BIT_FORMATS) => 2 * stated,
            _ => stated,
        }
    }

    fn for_both_halves(&self, timing: Timing, op: Op) -> Timing {
        // What can be half of a pair has a second ALU, which takes the upper lanes.
        let can_pair = Encoding::of(op, self.instruction_set()).is_some_and(|encoding| encoding.dual_opcode.is_some());
        match timing.unit {
            Unit::Vector if can_pair || op == op::V_FMA_F32 && self.has(Feature::Vopd) => timing,
            Unit::Vector | Unit::Transcendental | Unit::Lds | Unit::VectorMemory => Timing {
                issue: 2 * timing.issue,
                holds_vector: 2 * timing.holds_vector,
                holds_packed: 2 * timing.holds_packed,
                ..timing.prolonged(timing.cycles)
            },
            _ => timing,
        }
    }
}
