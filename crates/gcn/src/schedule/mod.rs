//! Orders the instructions of each block: first for few registers, which settles the occupancy, and then to hide
//! latency with the registers that this occupancy leaves.

mod builder;
mod costs;
mod effects;
mod graph;
mod groups;
mod hints;
mod list;
mod memory;
mod occupancy;
mod prefetches;
mod pressure;
mod profile;
mod queues;
mod regions;
mod successors;

pub use prefetches::free_prefetch_registers;

use crate::abi::Budget;
use crate::allocate::liveness::Liveness;
use crate::assembly::Assembly;
use crate::machine::{Function, Instruction, Span};
use builder::Builder;
use costs::Costs;
use graph::{Graph, Pressure, SCALAR, VECTOR};
use groups::follow_groups;
use list::ListScheduler;
use occupancy::Occupancy;
use pressure::{Heuristic, PressureScheduler, peak_of};
use regions::{Region, as_pressure, find_regions};
use wavelift_isa::Target;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Scheduler {
    builder: Builder,
    for_pressure: PressureScheduler,
    for_latency: ListScheduler,
    regions: Vec<Region>,
    order: Vec<u32>,
    other_order: Vec<u32>,
}

impl Scheduler {
    /// Keeps `liveness` up to date.
    pub fn run(
        &mut self,
        function: &mut Function,
        liveness: &mut Liveness,
        assembly: &[Assembly],
        target: &Target,
        budget: Budget,
    ) {
        let (mut regions, costs) = (std::mem::take(&mut self.regions), &Costs::new(target, assembly));
        find_regions(function, liveness, costs, &mut regions);
        self.builder.prepare(function);
        let mut occupancy = Occupancy::highest(target, budget);
        self.settle_occupancy(function, liveness, costs, &mut regions, &mut occupancy);

        // Loops come first, since the registers that they take the others may have too.
        let mut has_moved = false;
        for in_loop in [true, false] {
            for region in regions.iter_mut().filter(|region| region.is_in_loop == in_loop) {
                if !region.slow.is_empty() {
                    self.hide_latency(function, liveness, costs, region, &mut occupancy);
                }
                if let Some(moved) = region.moved {
                    let gap = region.gap + moved.start - region.instructions.start;
                    liveness.reorder(function, &function.instructions[moved.range()], gap);
                    has_moved = true;
                }
            }
        }
        if has_moved {
            liveness.find_peak();
        }
        self.regions = regions;
    }

    /// Orders the regions that have too many live values, or groups. The most crowded come first: what they cannot get
    /// below, no other needs to.
    fn settle_occupancy(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        costs: &Costs,
        regions: &mut [Region],
        occupancy: &mut Occupancy,
    ) {
        let is_crowded = exceeds(as_pressure(&liveness.peak()), occupancy.goal());
        let candidates = regions.iter_mut().filter(|region| is_crowded || region.has_groups);
        let mut candidates = Vec::from_iter(candidates.map(|region| (region.peak(liveness), region)));
        candidates.sort_by_key(|(peak, _)| -peak[VECTOR]);
        for (mut peak, region) in candidates {
            let goal = occupancy.goal();
            if !exceeds(peak, goal) && !region.has_groups {
                continue;
            }
            self.builder.build(function, liveness, region, costs);
            self.order.clear();
            self.order.extend(0..self.builder.graph.nodes.len() as u32);
            if exceeds(peak, goal) {
                peak = self.lower_pressure(peak, goal);
            }
            let (graph, mut links) = (&self.builder.graph, Vec::new());
            if region.has_groups {
                let grouped = follow_groups(function, graph, costs, &self.order);
                let grouped_peak = peak_of(graph, &grouped.0);
                // They are only hints, and not worth a spill.
                if !occupancy.spills(grouped_peak) || grouped_peak[VECTOR] <= peak[VECTOR] {
                    ((self.order, links), peak) = (grouped, grouped_peak);
                }
            }
            // In a loop the new order shows which values can take the registers of their phis, which gives further
            // edges.
            let keeps_graph = !region.slow.is_empty() && (!region.is_in_loop || region.has_groups);
            region.graph = keeps_graph.then(|| Box::new(graph.reordered(&self.order, &links)));
            apply_order(function, graph, &self.order, &mut self.other_order, &mut region.moved);
            *occupancy = occupancy.fitting(peak);
        }
    }

    /// Tries orders until one is within `goal`, keeps the best, and tells its peak.
    fn lower_pressure(&mut self, mut best: Pressure, goal: Pressure) -> Pressure {
        let graph = &self.builder.graph;
        self.for_pressure.prepare(graph);
        // A scalar is spilled to a lane, which costs far less than a vector register.
        let excess = |peak: Pressure| (peak[SCALAR] - goal[SCALAR]).max(0) + 8 * (peak[VECTOR] - goal[VECTOR]).max(0);
        let last = if graph.has_products { Heuristic::AccessOrder } else { Heuristic::DepthFirst };
        for heuristic in [Heuristic::SourceOrder, Heuristic::FewestLive, last] {
            if excess(best) == 0 {
                break;
            }
            let most = excess(best) - i32::from(heuristic != Heuristic::SourceOrder);
            let is_too_high = |peak| excess(peak) > most;
            if let Some(peak) = self.for_pressure.order(graph, heuristic, is_too_high, &mut self.other_order) {
                std::mem::swap(&mut self.order, &mut self.other_order);
                best = peak;
            }
        }
        best
    }

    fn hide_latency(
        &mut self,
        function: &mut Function,
        liveness: &Liveness,
        costs: &Costs,
        region: &mut Region,
        occupancy: &mut Occupancy,
    ) {
        let kept = region.graph.take();
        if kept.is_none() {
            region.narrow();
            self.builder.build(function, liveness, region, costs);
        }
        let graph = kept.as_deref().unwrap_or(&self.builder.graph);
        let mut outcome = self.for_latency.order(graph, costs, occupancy, &mut self.order);
        let (mut tried, mut is_crowded) = (*occupancy, outcome.is_crowded);
        while is_crowded && let Some((lower, share)) = tried.lower_for(region) {
            let roomier = self.for_latency.order(graph, costs, &lower, &mut self.other_order);
            (tried, is_crowded) = (lower, roomier.is_crowded);
            if roomier.cost() + outcome.cycles / share < outcome.cost() {
                std::mem::swap(&mut self.order, &mut self.other_order);
                (*occupancy, outcome) = (lower, roomier);
            } else if !region.has_products || !tried.has_waves_to_spare() {
                break;
            }
        }
        apply_order(function, graph, &self.order, &mut self.other_order, &mut region.moved);
    }
}

/// The order may end early, and the rest then stays as it is. `moved` grows to cover what changes places.
fn apply_order(
    function: &mut Function,
    graph: &Graph,
    order: &[u32],
    sources: &mut Vec<u32>,
    moved: &mut Option<Span>,
) {
    let has_moved = |(at, &node): (usize, &u32)| at != node as usize;
    let Some(first) = order.iter().enumerate().position(has_moved) else { return };
    let last = order.iter().enumerate().rposition(has_moved).unwrap_or(first);
    let changed = Span { start: graph.nodes[first].instructions.start, end: graph.nodes[last].instructions.end };
    sources.clear();
    sources.reserve(changed.len());
    for &node in &order[first..=last] {
        let Span { start, end } = graph.nodes[node as usize].instructions;
        (start..end).for_each(|at| sources.push(at - changed.start));
    }
    permute(&mut function.instructions[changed.range()], sources);
    let earlier = moved.unwrap_or(changed);
    *moved = Some(Span { start: changed.start.min(earlier.start), end: changed.end.max(earlier.end) });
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

fn exceeds(pressure: Pressure, goal: Pressure) -> bool {
    pressure[SCALAR] > goal[SCALAR] || pressure[VECTOR] > goal[VECTOR]
}
