//! Orders the instructions of each block: first for few registers, which settles the occupancy, and then to hide
//! latency with the registers that this occupancy leaves.

mod graph;
mod hide;
mod memory;
mod relieve;

use crate::abi::Budget;
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Function, Incoming, Instruction, Vreg};
use cranelift_entity::EntityRef;
use graph::{Graph, Pressure, Region, SCALAR, VECTOR, is_boundary, is_load};
use hide::Hider;
use relieve::{Reliever, Tactic};
use wavelift_isa::{Category, Target};

/// SGPRs that are left to the allocator, for its spare pairs, the stack and the gaps between tuples.
const SCALAR_MARGIN: u32 = 16;
const SPILL_ALLOWANCE: i32 = 6;

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Scheduler {
    liveness: Liveness,
    graph: Graph,
    reliever: Reliever,
    hider: Hider,
    regions: Vec<Region>,
    /// For the value that a loop's phi takes next, the phi.
    replaces: Vec<Option<Vreg>>,
    order: Vec<u32>,
    other_order: Vec<u32>,
    readers: Vec<u32>,
    instructions: Vec<Instruction>,
}

impl Scheduler {
    pub fn run(&mut self, function: &mut Function, target: &Target, budget: Budget) {
        self.liveness.compute(function);
        self.find_regions(function);
        self.find_replacements(function);
        let most = budget.vgprs + budget.agprs;
        let vgprs_for = |waves: u32| target.vgprs_for_waves(waves.min(budget.max_waves)).min(most);
        let scalar_limit = budget.sgprs.saturating_sub(SCALAR_MARGIN) as i32;

        // The most crowded regions come first. What they cannot get below, no other needs to.
        let mut regions = std::mem::take(&mut self.regions);
        regions.sort_by_cached_key(|region| -self.peak(region)[VECTOR]);
        let mut vgprs = vgprs_for(target.max_waves());
        for region in &regions {
            let (peak, goal) = (self.peak(region), [scalar_limit, comfortable(vgprs)]);
            if peak[SCALAR] > goal[SCALAR] || peak[VECTOR] > goal[VECTOR] {
                let reached = self.relieve(function, region, goal, target)[VECTOR];
                vgprs = vgprs.max(vgprs_for(target.waves_for_vgprs(with_margin(reached))));
            }
        }
        let is_slow = |it: &Instruction| is_load(it) || it.inst.op.info().category == Category::Matrix;
        for region in &regions {
            if function.instructions[region.instructions.clone()].iter().any(is_slow) {
                self.build_graph(function, region, target);
                let limit = [scalar_limit, without_margin(vgprs)];
                // Where values are spilled anyway, a few more cost less than waiting for each load.
                let allowance = if vgprs == most { SPILL_ALLOWANCE } else { 0 };
                self.hider.reorder(&self.graph, &self.order, limit, allowance, &mut self.other_order);
                std::mem::swap(&mut self.order, &mut self.other_order);
                self.apply_order(function, region);
            }
        }
        self.regions = regions;
    }

    fn find_regions(&mut self, function: &Function) {
        self.regions.clear();
        for (id, block) in function.blocks.iter() {
            let mut start = block.instructions.start as usize;
            for stretch in function.instructions_of(id).split(is_boundary) {
                if stretch.len() > 1 {
                    let gap = self.liveness.first_gap(id) + (start as Gap - block.instructions.start);
                    self.regions.push(Region { instructions: start..start + stretch.len(), gap });
                }
                start += stretch.len() + 1;
            }
        }
    }

    fn find_replacements(&mut self, function: &Function) {
        self.replaces.clear();
        self.replaces.resize(function.banks.len(), None);
        for (id, block) in function.blocks.iter() {
            for phi in function.phis_of(id) {
                let is_header =
                    block.predecessors(function.banks[phi.result].graph()).last().is_some_and(|&last| last >= id);
                if let (true, Some(&Incoming::Register(next))) = (is_header, function.incoming_of(phi).last()) {
                    self.replaces[next.index()] = Some(phi.result);
                }
            }
        }
    }

    /// In the order that the region had at first.
    fn peak(&self, region: &Region) -> Pressure {
        let gaps = &self.liveness.pressure[region.gap as usize..=region.gap as usize + region.instructions.len()];
        let peak =
            gaps.iter().fold([0, 0], |peak, live| [peak[SCALAR].max(live[0]), peak[VECTOR].max(live[1] + live[2])]);
        peak.map(|count| count as i32)
    }

    fn build_graph(&mut self, function: &Function, region: &Region, target: &Target) {
        self.graph.build(function, &self.liveness, region, &self.replaces, target);
        self.order.clear();
        self.order.extend(0..self.graph.nodes.len() as u32);
    }

    /// Tries orders until one is within `goal`, takes the best, and tells its peak.
    fn relieve(&mut self, function: &mut Function, region: &Region, goal: Pressure, target: &Target) -> Pressure {
        self.build_graph(function, region, target);
        self.reliever.study(&self.graph);
        // A scalar is spilled to a lane, which costs far less than a vector register.
        let excess = |peak: Pressure| (peak[SCALAR] - goal[SCALAR]).max(0) + 8 * (peak[VECTOR] - goal[VECTOR]).max(0);
        let mut best = self.peak(region);
        for tactic in [Tactic::KeepShape, Tactic::Thrifty, Tactic::DepthFirst] {
            if excess(best) == 0 {
                break;
            }
            self.reliever.order(&self.graph, tactic, &mut self.other_order);
            let mut peak = self.graph.initial;
            self.graph.profile(&self.other_order, &mut self.readers, |live| {
                peak = [0, 1].map(|file| peak[file].max(live[file]))
            });
            if excess(peak) < excess(best) || tactic == Tactic::KeepShape && excess(peak) == excess(best) {
                std::mem::swap(&mut self.order, &mut self.other_order);
                best = peak;
            }
        }
        self.apply_order(function, region);
        best
    }

    fn apply_order(&mut self, function: &mut Function, region: &Region) {
        if self.order.is_sorted() {
            return;
        }
        self.instructions.clear();
        self.instructions.reserve_exact(region.instructions.len());
        for &node in &self.order {
            self.instructions
                .extend_from_slice(&function.instructions[self.graph.nodes[node as usize].instructions.range()]);
        }
        function.instructions[region.instructions.clone()].copy_from_slice(&self.instructions);
    }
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
