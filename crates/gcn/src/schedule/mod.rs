//! Orders the instructions of each block: first for few registers, which settles the occupancy, and then to hide
//! latency with the registers that this occupancy leaves.

mod effects;
mod graph;
mod latency;
mod memory;
mod pressure;

use crate::abi::Budget;
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Function, Instruction, Span};
use effects::{is_boundary, is_load};
use graph::{Graph, Pressure, SCALAR, VECTOR};
use latency::LatencyScheduler;
use pressure::{Heuristic, PressureScheduler};
use wavelift_isa::{Category, Target};

/// SGPRs that are left to the allocator, for its spare pairs, the stack and the gaps between tuples.
const SCALAR_MARGIN: u32 = 16;
const SPILL_ALLOWANCE: i32 = 6;

/// A stretch of a block between instructions that nothing may cross.
#[derive(Clone, Copy)]
struct Region {
    instructions: Span,
    /// The one before it.
    gap: Gap,
    /// Whether it has a load or a matrix instruction.
    has_latency: bool,
    /// Covers the instructions that have changed places, if any have.
    moved: Option<Span>,
}

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Scheduler {
    graph: Graph,
    for_pressure: PressureScheduler,
    for_latency: LatencyScheduler,
    regions: Vec<Region>,
    order: Vec<u32>,
    other_order: Vec<u32>,
}

impl Scheduler {
    /// Keeps `liveness` up to date.
    pub fn run(&mut self, function: &mut Function, liveness: &mut Liveness, target: &Target, budget: Budget) {
        let mut regions = std::mem::take(&mut self.regions);
        find_regions(function, liveness, &mut regions);
        self.graph.prepare(function);
        let most = budget.vgprs + budget.agprs;
        let vgprs_for = |waves: u32| target.vgprs_for_waves(waves.min(budget.max_waves)).min(most);
        let scalar_limit = budget.sgprs.saturating_sub(SCALAR_MARGIN) as i32;

        let mut vgprs = vgprs_for(target.max_waves());
        for (peak, at) in crowded_regions(&regions, liveness, [scalar_limit, comfortable(vgprs)]) {
            let (region, goal) = (&mut regions[at], [scalar_limit, comfortable(vgprs)]);
            if exceeds(peak, goal) {
                self.graph.build(function, liveness, region.instructions, region.gap, target);
                let reached = self.lower_pressure(peak, goal)[VECTOR];
                self.apply_order(function, region);
                vgprs = vgprs.max(vgprs_for(target.waves_for_vgprs(with_margin(reached))));
            }
        }
        let limit = [scalar_limit, without_margin(vgprs)];
        // Where values are spilled anyway, a few more cost less than waiting for each load.
        let allowance = if vgprs == most { SPILL_ALLOWANCE } else { 0 };
        let mut has_moved = false;
        for region in &mut regions {
            if region.has_latency {
                self.graph.build(function, liveness, region.instructions, region.gap, target);
                self.for_latency.order(&self.graph, limit, allowance, &mut self.order);
                self.apply_order(function, region);
            }
            if let Some(moved) = region.moved {
                let gap = region.gap + (moved.start - region.instructions.start);
                liveness.reorder(function, &function.instructions[moved.range()], gap);
                has_moved = true;
            }
        }
        if has_moved {
            liveness.find_peak();
        }
        self.regions = regions;
    }

    /// Tries orders until one is within `goal`, keeps the best, and tells its peak.
    fn lower_pressure(&mut self, mut best: Pressure, goal: Pressure) -> Pressure {
        self.order.clear();
        self.for_pressure.prepare(&self.graph);
        // A scalar is spilled to a lane, which costs far less than a vector register.
        let excess = |peak: Pressure| (peak[SCALAR] - goal[SCALAR]).max(0) + 8 * (peak[VECTOR] - goal[VECTOR]).max(0);
        for heuristic in [Heuristic::SourceOrder, Heuristic::FewestLive, Heuristic::DepthFirst] {
            if excess(best) == 0 {
                break;
            }
            let most = excess(best) - i32::from(heuristic != Heuristic::SourceOrder);
            let is_too_high = |peak| excess(peak) > most;
            if let Some(peak) = self.for_pressure.order(&self.graph, heuristic, is_too_high, &mut self.other_order) {
                std::mem::swap(&mut self.order, &mut self.other_order);
                best = peak;
            }
        }
        best
    }

    /// The order may end early, and the rest then stays as it is.
    fn apply_order(&mut self, function: &mut Function, region: &mut Region) {
        let has_moved = |(at, &node): (usize, &u32)| at != node as usize;
        let Some(first) = self.order.iter().enumerate().position(has_moved) else { return };
        let last = self.order.iter().enumerate().rposition(has_moved).unwrap_or(first);
        let nodes = &self.graph.nodes;
        let moved = Span { start: nodes[first].instructions.start, end: nodes[last].instructions.end };
        let sources = &mut self.other_order;
        sources.clear();
        sources.reserve(moved.len());
        for &node in &self.order[first..=last] {
            let Span { start, end } = nodes[node as usize].instructions;
            (start..end).for_each(|at| sources.push(at - moved.start));
        }
        permute(&mut function.instructions[moved.range()], sources);
        let earlier = region.moved.unwrap_or(moved);
        region.moved = Some(Span { start: moved.start.min(earlier.start), end: moved.end.max(earlier.end) });
    }
}

/// Puts in each place the instruction from its source, one cycle after another.
fn permute(instructions: &mut [Instruction], sources: &mut [u32]) {
    for first in 0..sources.len() {
        if sources[first] as usize == first {
            continue;
        }
        let (saved, mut at) = (instructions[first], first);
        loop {
            let source = std::mem::replace(&mut sources[at], at as u32) as usize;
            if source == first {
                break;
            }
            instructions[at] = instructions[source];
            at = source;
        }
        instructions[at] = saved;
    }
}

fn find_regions(function: &Function, liveness: &Liveness, regions: &mut Vec<Region>) {
    regions.clear();
    for (id, block) in function.blocks.iter() {
        let (mut start, mut has_latency) = (block.instructions.start, false);
        let mut add = |start: u32, end: u32, has_latency| {
            if end > start + 1 {
                let gap = liveness.first_gap(id) + (start - block.instructions.start);
                regions.push(Region { instructions: Span { start, end }, gap, has_latency, moved: None });
            }
        };
        for (at, instruction) in (start..).zip(function.instructions_of(id)) {
            if is_boundary(instruction) {
                add(start, at, has_latency);
                (start, has_latency) = (at + 1, false);
            } else if !has_latency {
                has_latency = is_load(instruction) || instruction.inst.op.info().category == Category::Matrix;
            }
        }
        add(start, block.instructions.end, has_latency);
    }
}

/// The peaks and the places of the regions that are over `goal`. The most crowded come first: what they cannot get
/// below, no other needs to.
fn crowded_regions(regions: &[Region], liveness: &Liveness, goal: Pressure) -> Vec<(Pressure, usize)> {
    let as_pressure = |&[scalars, vectors, accumulators]: &[u32; 3]| [scalars as i32, (vectors + accumulators) as i32];
    if !exceeds(as_pressure(&liveness.peak()), goal) {
        return Vec::new();
    }
    let peaks = regions.iter().map(|region| {
        let gaps = liveness.pressure[region.gap as usize..][..=region.instructions.len()].iter().map(as_pressure);
        gaps.fold([0, 0], |peak, live| [peak[SCALAR].max(live[SCALAR]), peak[VECTOR].max(live[VECTOR])])
    });
    let mut crowded: Vec<_> = peaks.zip(0..).filter(|&(peak, _)| exceeds(peak, goal)).collect();
    crowded.sort_by_key(|&(peak, _)| -peak[VECTOR]);
    crowded
}

fn exceeds(pressure: Pressure, goal: Pressure) -> bool {
    pressure[SCALAR] > goal[SCALAR] || pressure[VECTOR] > goal[VECTOR]
}

/// The live values that fit in so many VGPRs, given that tuples leave gaps between them.
fn without_margin(vgprs: u32) -> i32 {
    (vgprs - vgprs / 64) as i32 - 2
}

/// The same, with room for some loads to go ahead.
fn comfortable(vgprs: u32) -> i32 {
    without_margin(vgprs) - (vgprs / 20) as i32 - 4
}

fn with_margin(live: i32) -> u32 {
    (live + live / 32 + 4) as u32
}
