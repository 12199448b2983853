//! What the timing model and the hazard table say about an instruction, in the form that a node keeps.

use crate::assembly::{Assembly, Slot};
use crate::machine::{Function, Instruction, Kind, Place, Pseudo};
use wavelift_isa::pipeline::{Class, rules};
use wavelift_isa::{Category, Implicit, Op, Spelling, Target, Timing, Unit, op};

/// Any load is given the time of so many instructions, for bank conflicts and other waves' accesses.
const SHORTEST_COVER: u16 = 64;
/// Beside products a load from memory is given at most so many cycles, with no queue of other SIMDs before it. All the
/// work that covers more is missing beside the later products.
const LONGEST_COVER: u16 = 500;

/// The wait states that a dependence needs, as cycles. They pass for free if other work lies between.
#[derive(Clone, Copy, Default)]
struct Gaps {
    after_scalar_result: u8,
    after_transcendental: u8,
    before_matrix: u8,
    before_dpp: u8,
}

#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub target: &'a Target,
    assembly: &'a [Assembly],
    /// The time between two instructions of a wave.
    pub slot: u8,
    gaps: Gaps,
}

impl<'a> Costs<'a> {
    pub fn new(target: &'a Target, assembly: &'a [Assembly]) -> Self {
        let slot = target.timing(op::S_MOV_B32).issue;
        let mut gaps = Gaps::default();
        for rule in rules() {
            let gap = if rule.is_between(Class::VALU_WRITES_SCALAR, Class::VALU) {
                &mut gaps.after_scalar_result
            } else if rule.is_between(Class::TRANSCENDENTAL, Class::VALU) {
                &mut gaps.after_transcendental
            } else if rule.is_between(Class::VALU, Class::MATRIX) {
                &mut gaps.before_matrix
            } else if rule.is_between(Class::VALU, Class::DPP) {
                &mut gaps.before_dpp
            } else {
                continue;
            };
            if (rule.applies)(target) {
                *gap = (*gap).max(slot * rule.most_wait_states());
            }
        }
        Self { target, assembly, slot, gaps }
    }

    /// That of inline assembly is known if its text is one vector operation on nothing but its operands.
    #[inline]
    pub fn operation(&self, function: &Function, instruction: &Instruction) -> Option<Op> {
        match instruction.kind {
            Kind::Pseudo(Pseudo::InlineAsm(index)) => {
                let mut mentions = function.definitions(instruction).iter().chain(function.uses(instruction));
                let names_registers = mentions.any(|it| it.place == Place::Clobbered || it.fixed().is_some());
                plain_operation(self.assembly.get(index.0 as usize)?).filter(|_| !names_registers)
            }
            _ => Some(instruction.inst.op),
        }
    }

    /// The latency is the time that other work should fill: other waves cover that of plain arithmetic, unless the
    /// region `fills_pipeline`. With it comes how long before the use of its result the instruction is due.
    #[inline(always)]
    pub fn timing(
        &self,
        function: &Function,
        instruction: &Instruction,
        has_scalar_result: bool,
        beside_products: bool,
        fills_pipeline: bool,
    ) -> (Timing, u16) {
        let mut timing = match instruction.kind {
            Kind::Real => self.target.timing_of(&instruction.inst, &function.side_table),
            _ => self.timing_of_special(function, instruction),
        };
        let gap = u16::from(match timing.unit {
            Unit::Vector | Unit::Transcendental if fills_pipeline => return (timing, timing.issue.into()),
            Unit::Vector if has_scalar_result => self.gaps.after_scalar_result,
            Unit::Transcendental => self.gaps.after_transcendental,
            Unit::Scalar | Unit::Control | Unit::Vector | Unit::Packed => 0,
            _ => return self.with_margins(timing, beside_products),
        });
        timing.latency = u16::from(timing.issue) + gap;
        (timing, timing.latency + gap)
    }

    /// The model's latencies are typical ones. To start a load too early costs only registers, and so does to use it
    /// too late, unless that keeps the matrix unit waiting.
    #[inline(never)]
    fn with_margins(&self, mut timing: Timing, beside_products: bool) -> (Timing, u16) {
        let shortest = SHORTEST_COVER * u16::from(self.slot);
        let lead = match timing.unit {
            // A wait for one is a wait for all, so they go together.
            Unit::ScalarMemory => 8 * shortest,
            Unit::Lds if beside_products => 4 * timing.latency,
            Unit::Lds | Unit::VectorMemory => shortest.max(timing.latency + timing.latency / 2),
            _ => return (timing, timing.latency),
        };
        if !beside_products {
            timing.latency = timing.latency.max(shortest);
        } else if timing.unit == Unit::VectorMemory {
            (timing.latency, timing.cycles) = (timing.latency.min(LONGEST_COVER), timing.cycles / 4);
        }
        (timing, lead)
    }

    #[inline(never)]
    fn timing_of_special(&self, function: &Function, instruction: &Instruction) -> Timing {
        let mut timing = Timing::IDLE;
        match (instruction.kind, self.operation(function, instruction)) {
            (Kind::Pseudo(_) | Kind::SoftWait, Some(op)) => timing = self.target.timing(op),
            _ => timing.issue = 0,
        }
        timing
    }

    /// How much earlier than others the instruction needs its operands.
    #[inline]
    pub fn head_start(&self, instruction: &Instruction, timing: Timing) -> u8 {
        match () {
            () if timing.unit.is_matrix() => self.gaps.before_matrix,
            () if instruction.inst.form.is_dpp() => self.gaps.before_dpp,
            () => 0,
        }
    }

    /// Whether a wave can issue other vector work while it waits for a plain result.
    pub fn has_deep_pipeline(&self) -> bool {
        let sum = self.target.timing(op::V_ADD_F32);
        sum.latency > 2 * u16::from(sum.issue)
    }

    /// Whether comparisons and transcendentals need wait states before their results are used.
    pub fn has_short_hazards(&self) -> bool {
        self.gaps.after_scalar_result > 0
    }
}

fn plain_operation(assembly: &Assembly) -> Option<Op> {
    let (mnemonic, operands) = assembly.template.trim().split_once([' ', '\t'])?;
    let op = Spelling::find(mnemonic).next()?.op;
    let info = op.info();
    let is_plain = matches!(info.category, Category::Valu | Category::Transcendental)
        && ((info.implicit_reads - Implicit::EXEC) | info.implicit_writes).is_empty()
        && !info.class.intersects(Class::LANE_ACCESS | Class::PERMLANE | Class::INDEXED)
        && operands.bytes().all(|it| it.is_ascii_digit() || b"$, \t-|".contains(&it))
        && assembly.slots.iter().all(|slot| !matches!(slot, Slot::Registers(_) | Slot::Special(_)));
    is_plain.then_some(op)
}
