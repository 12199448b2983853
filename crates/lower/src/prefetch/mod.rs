//! Software pipelining of loads: each trip of a loop starts the loads of the next, and those of the first go before the
//! loop.
//!
//! An address must be a function of the loop's counters, and so must a load's guard and the test at the loop's end.
//! Loads return in order, so one that stayed in its trip would wait for all the others. A loop gets all or none.

mod pressure;
mod rewrite;
mod trip;

use crate::occupancy_bounds;
use crate::structure::structure;
use pressure::Pressure;
use trip::Trip;
use wavelift_ir::CallingConvention::Shader;
use wavelift_ir::Intrinsic::{StrictQuad, WholeQuad, WholeWave};
use wavelift_ir::memory::Stability;
use wavelift_ir::{Body, ColdBlocks, Function, Inst, Op, Outline, Stage, Uniformity};
use wavelift_isa::{RegFile, Target};

/// How many more instructions must cover the loads: at least, for each move that this adds to a trip, and for each guard.
const LEAST_GAIN: u32 = 48;
const GAIN_FOR_A_MOVE: u32 = 12;
const GAIN_FOR_A_GUARD: u32 = 40;
/// VGPRs for the values that only selection makes, and for the gaps between tuples.
const MARGIN: u32 = 10;

/// The blocks must be in the wave's order, and the accesses have their stability.
pub fn prefetch(function: &Function, body: &mut Body, outline: &mut Outline, target: &Target) {
    let mut trips = Vec::from_iter(outline.loops.all().filter_map(|id| Trip::new(body, outline, id)));
    // Lanes that run only for such a computation would have to load too.
    let widens = |inst: &Inst| matches!(inst.op, Op::Intrinsic(WholeWave | StrictQuad | WholeQuad));
    if trips.is_empty() || function.signature.convention == Shader(Stage::Pixel) || body.has_made(widens) {
        return;
    }
    keep_those_that_pay(function, body, outline, target, &mut trips);
    let blocks = body.blocks.len();
    trips.iter().for_each(|trip| rewrite::pipeline(body, trip));
    if body.blocks.len() != blocks {
        *outline = structure(body, function.signature.result);
    }
}

#[inline(never)]
fn keep_those_that_pay(function: &Function, body: &Body, outline: &Outline, target: &Target, trips: &mut Vec<Trip>) {
    let (uniformity, cold) = (Uniformity::new(function, body), ColdBlocks::new(body, outline));
    trips.retain_mut(|trip| {
        // The scalar unit serves the others, and has no counted waits.
        trip.loads.retain(|it| uniformity.is_divergent(it.value) || body.stability(it.value) == Stability::Changing);
        // A counter that differed between lanes could no longer be a scalar operand.
        let keeps_banks = !uniformity.is_divergent(trip.condition)
            || trip.counters(body).into_iter().all(|counter| uniformity.is_divergent(counter));
        let guards = trip.loads.chunk_by(|one, other| one.guard == other.guard).filter(|it| it[0].guard.is_some());
        let moves = if trip.reads_loads_late(body) { trip.dwords(body) } else { 0 };
        let least = LEAST_GAIN.max(GAIN_FOR_A_MOVE * moves + GAIN_FOR_A_GUARD * guards.count() as u32);
        !trip.loads.is_empty() && keeps_banks && !cold.contains(trip.header) && trip.gain(body) >= least
    });
    if trips.is_empty() {
        return;
    }
    let (pressure, free) = (Pressure::new(body, outline, &uniformity), free_vgprs(function, target));
    trips.retain(|trip| {
        let live = pressure.peak(trip.header..=trip.latch) + trip.dwords(body);
        live + live / 8 + MARGIN <= free
    });
}

/// Those that cost no occupancy.
fn free_vgprs(function: &Function, target: &Target) -> u32 {
    let attributes = &function.attributes;
    let (_, waves) = occupancy_bounds(attributes, attributes.max_workgroup_size(), target);
    let named = u32::from(target.file_size(RegFile::Vector));
    target.vgprs_for_waves(waves).min(named).min(attributes.max_vgprs.unwrap_or(named))
}
