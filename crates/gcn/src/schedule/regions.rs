//! Cuts blocks into *regions*: the stretches between instructions that nothing may cross.

use super::costs::Costs;
use super::effects::is_boundary;
use super::graph::{Graph, Pressure, SCALAR, VECTOR};
use super::hints::Kinds;
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Function, Hint, Instruction, Kind, Pseudo, Span};
use std::ops::Range;
use wavelift_isa::pipeline::Class;
use wavelift_isa::{Category, Traits};

/// Wait states are worth scheduling for where this many results need them, and outside loops one instruction in so many
/// has such a result.
const FEWEST_HAZARDS: u32 = 4;
const HAZARD_SHARE: u32 = 8;
/// So many instructions cover any latency.
const REACH: u32 = 320;
/// A shorter region has nothing to interleave, and for a longer one that takes too long.
const PIPELINED_LENGTHS: Range<usize> = 24..512;
/// Where one instruction in so many is a load from memory, the registers are better spent on those.
const LOAD_SHARE: u32 = 16;

#[derive(Default)]
pub struct Region {
    pub instructions: Span,
    /// The one before it.
    pub gap: Gap,
    pub is_in_loop: bool,
    /// Covers the instructions whose time other work could fill.
    pub slow: Span,
    pub has_products: bool,
    /// Whether the latency of plain arithmetic counts too.
    pub fills_pipeline: bool,
    /// Those that let some instructions pass.
    pub has_barriers: bool,
    pub has_groups: bool,
    /// How many of its results may need wait states.
    hazards: u32,
    vector_loads: u32,
    /// Covers the instructions that have changed places, if any have.
    pub moved: Option<Span>,
    /// From when it was ordered for its registers.
    pub graph: Option<Box<Graph>>,
}

impl Region {
    /// That of the order which it had at first.
    pub fn peak(&self, liveness: &Liveness) -> Pressure {
        let gaps = liveness.pressure[self.gap as usize..][..=self.instructions.len()].iter().map(as_pressure);
        gaps.fold([0, 0], |peak, live| [peak[SCALAR].max(live[SCALAR]), peak[VECTOR].max(live[VECTOR])])
    }

    /// Leaves out what is too far from any slow instruction to matter.
    pub fn narrow(&mut self) {
        // Then liveness is known only at its ends.
        if self.moved.is_some() {
            return;
        }
        let start = self.instructions.start.max(self.slow.start.saturating_sub(REACH));
        self.gap += start - self.instructions.start;
        self.instructions = Span { start, end: self.instructions.end.min(self.slow.end + REACH) };
    }

    #[inline]
    fn note(&mut self, instruction: &Instruction, at: u32) {
        let info = instruction.inst.op.info();
        self.hazards += u32::from(info.category == Category::Transcendental || info.traits.contains(Traits::COMPARE));
        if info.class.intersects(Class::MEMORY | Class::MATRIX) && !instruction.definitions.is_empty() {
            self.slow = Span { start: if self.slow.is_empty() { at } else { self.slow.start }, end: at + 1 };
            self.vector_loads += u32::from(info.category.is_vmem());
            self.has_products |= info.category == Category::Matrix;
        } else if instruction.pinned {
            self.has_barriers |= Kinds::passing(instruction).is_some();
            self.has_groups |= matches!(instruction.kind, Kind::Hint(Hint::Group { .. } | Hint::Interleave(_)));
        }
    }

    fn has_many_hazards(&self) -> bool {
        self.hazards >= FEWEST_HAZARDS
            && (self.is_in_loop || self.hazards * HAZARD_SHARE >= self.instructions.len() as u32)
    }
}

pub fn as_pressure(&[scalars, vectors, accumulators]: &[u32; 3]) -> Pressure {
    [scalars as i32, (vectors + accumulators) as i32]
}

pub fn find_regions(function: &Function, liveness: &Liveness, costs: &Costs, regions: &mut Vec<Region>) {
    regions.clear();
    for (id, block) in function.blocks.iter() {
        let (mut start, mut region) = (block.instructions.start, Region::default());
        let mut add = |instructions: Span, mut region: Region| {
            (region.instructions, region.is_in_loop) = (instructions, block.heat() > 0);
            region.fills_pipeline = (region.is_in_loop || region.has_many_hazards())
                && !region.has_products
                && region.vector_loads * LOAD_SHARE < instructions.len() as u32
                && costs.has_deep_pipeline()
                && PIPELINED_LENGTHS.contains(&instructions.len());
            if region.fills_pipeline || region.has_many_hazards() && costs.has_short_hazards() {
                region.slow = instructions;
            }
            if instructions.len() > 1 {
                region.gap = liveness.first_gap(id) + (instructions.start - block.instructions.start);
                regions.push(region);
            }
        };
        for (at, instruction) in (start..).zip(function.instructions_of(id)) {
            let is_assembly = || matches!(instruction.kind, Kind::Pseudo(Pseudo::InlineAsm(_)));
            if is_boundary(instruction) && !(is_assembly() && costs.operation(function, instruction).is_some()) {
                add(Span { start, end: at }, std::mem::take(&mut region));
                start = at + 1;
            } else {
                region.note(instruction, at);
            }
        }
        add(Span { start, end: block.instructions.end }, region);
    }
}
