//! Divides a function's budget between its values and what moves and spills need, and spills until the values fit.

use super::Allocator;
use super::coalesce::Coalescer;
use super::demand::Demand;
use super::emit::Reserves;
use super::liveness::Liveness;
use super::registers::{Allowed, FILE_SIZE, RegisterSet, bank_of, number};
use super::spill::{Limit, spill};
use crate::abi::call::{FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, saves_agprs};
use crate::abi::{Abi, Budget, Scratch};
use crate::machine::{Bank, Function, Mention, Place};
use smallvec::SmallVec;
use wavelift_isa::{Feature, Reg, RegFile, Target};

/// Registers that are added to the needs of the hungriest instruction, where a budget is too small even for that.
const HEADROOM: u32 = 8;
/// At most one VGPR in so many holds spilled scalars.
const VGPRS_PER_ROW: u32 = 8;

const SCALAR: usize = Bank::Scalar as usize;
const VECTOR: usize = Bank::Vector as usize;
const ACCUMULATOR: usize = Bank::Accumulator as usize;

fn first_registers(count: u32) -> RegisterSet {
    RegisterSet::range(0..FILE_SIZE.min(count as usize))
}

fn tuple(first: Reg, dwords: usize) -> RegisterSet {
    RegisterSet::range(number(first)..number(first) + dwords)
}

impl Allocator {
    pub(super) fn fit_to_budget(
        &mut self,
        function: &mut Function,
        clobbered: [RegisterSet; 3],
        target: &Target,
        abi: &Abi,
    ) -> (Allowed, Reserves) {
        let (budget, named) = (abi.budget, named_registers(function, |_| true));
        let has_calls = !self.liveness.calls.is_empty();
        let demands = Bank::FILES.map(|bank| {
            let count = [budget.sgprs, budget.vgprs, budget.agprs][bank as usize];
            let sure = count.saturating_sub(2 * HEADROOM + count / VGPRS_PER_ROW);
            Demand::measure(function, &self.liveness, bank, sure, target)
        });
        let mut allowed = raise_to_floors(budget, &demands, &clobbered, has_calls, target);
        let frame = frame_registers(function, abi.scratch);
        allowed.0[SCALAR] = allowed.0[SCALAR] - frame;
        let clobbered_frame = if function.has_clobbers { frame & named[SCALAR] } else { RegisterSet::EMPTY };
        let vgprs = allowed.0[VECTOR].len() as u32;
        let most_rows = if has_calls { HEADROOM / 2 } else { vgprs / VGPRS_PER_ROW };
        let most_rows = most_rows.min(vgprs.saturating_sub(demands[VECTOR].floor + 2)).max(1);
        let mut spare_scalars = first_registers(target.addressable_sgprs()) - frame;
        let mut saved_scalars = clobbered_frame.len() as u32;
        if !function.is_kernel {
            spare_scalars = spare_scalars - RegisterSet::callee_saved(Bank::Scalar) - tuple(RETURN_ADDRESS, 2);
            saved_scalars += RegisterSet::callee_saved(Bank::Scalar).len() as u32 + 1;
        }
        // The lowest are taken, so one beyond the budget only where inline assembly names all within it.
        let mut reserves = Reserves {
            scalars: spare_scalars - named[SCALAR],
            rows: if has_calls { RegisterSet::callee_saved(Bank::Vector) } else { !RegisterSet::EMPTY } - named[VECTOR],
            staging: !named[VECTOR],
            most_rows,
            clobbered,
            clobbered_frame,
            ..Reserves::default()
        };

        // Slots leave gaps between them, so the lanes may run out well before the live values say so.
        let rows_may_run_out = 4 * demands[SCALAR].peak + saved_scalars > most_rows * target.wave_size();
        // Accumulation registers and backups may need the stack and the staging register with no value spilled.
        let may_stage = demands[ACCUMULATOR].peak > 0 || function.writes_inactive_lanes;
        let may_use_stack = !function.is_kernel || has_calls || may_stage || demands[VECTOR].peak + most_rows >= vgprs;
        let pairs = if rows_may_run_out { 3 } else { 1 + usize::from(may_use_stack) };
        // A spare pair holds nothing across an instruction, so as a last resort it may be one that is clobbered.
        if reserves.scalars.windows(2, 2).len() < pairs {
            let operands = named_registers(function, |it| it.place != Place::Clobbered)[SCALAR];
            let starts = (spare_scalars - operands).windows(2, 2).iter().take(pairs);
            reserves.scalars = starts.flat_map(|first| [first, first + 1]).collect();
            reserves.are_scalars_clobbered = true;
        }
        for _ in 0..pairs {
            let end = (reserves.scalars & allowed.0[SCALAR]).windows(2, 2).end();
            allowed.0[SCALAR] = allowed.0[SCALAR] - RegisterSet::range(end.saturating_sub(1)..end + 1);
        }
        if self.spill_if_needed(function, &allowed, Bank::Scalar, demands[SCALAR], target) {
            Coalescer::new(&mut self.coalescing, function, &self.liveness, target).coalesce_slots(Bank::ScalarSlot);
            self.slots.assign(function, &self.liveness, &self.coalescing.groups, Bank::ScalarSlot, RegisterSet::EMPTY);
            reserves.lanes = self.slots.lanes;
        }

        let set_aside =
            |vgprs: &mut RegisterSet, among: RegisterSet| vgprs.remove((among & *vgprs).end().saturating_sub(1));
        let rows = (reserves.lanes + saved_scalars).div_ceil(target.wave_size());
        (0..rows.min(most_rows)).for_each(|_| set_aside(&mut allowed.0[VECTOR], reserves.rows));
        if rows > most_rows || may_stage || !fits(demands[VECTOR], limit(&allowed, Bank::Vector, target)) {
            set_aside(&mut allowed.0[VECTOR], reserves.staging);
        }
        for bank in [Bank::Accumulator, Bank::Vector] {
            self.spill_if_needed(function, &allowed, bank, demands[bank as usize], target);
        }
        (allowed, reserves)
    }

    fn spill_if_needed(
        &mut self,
        function: &mut Function,
        allowed: &Allowed,
        bank: Bank,
        demand: Demand,
        target: &Target,
    ) -> bool {
        let mut limit = limit(allowed, bank, target);
        if fits(demand, limit) {
            return false;
        }
        if demand.peak > limit.anywhere {
            // Filling a file to the brim costs more in moves than it saves in spills, and most of all with wide tuples.
            let has_wide_tuples = bank == Bank::Scalar || function.mentions.iter().any(|it| it.width >= 8);
            let slack = limit.anywhere / if has_wide_tuples { 21 } else { 64 };
            limit.anywhere -= slack.min(limit.anywhere.saturating_sub(demand.floor));
        }
        spill(function, &self.liveness, bank, limit, target);
        self.liveness.recompute(function);
        true
    }

    /// Slots may have the accumulation registers that values can do without.
    pub(super) fn place_vector_slots(
        &mut self,
        function: &Function,
        target: &Target,
        allowed: &mut Allowed,
        reserves: &mut Reserves,
    ) {
        let mut idle = allowed.0[ACCUMULATOR] - named_registers(function, |_| true)[ACCUMULATOR];
        if self.liveness.peak()[ACCUMULATOR] > 0 {
            let demand = Demand::measure(function, &self.liveness, Bank::Accumulator, 0, target);
            let saved = allowed.across_calls(Bank::Accumulator).iter().take(demand.across_calls as usize);
            let taken = self.colouring.used[ACCUMULATOR] | saved.collect();
            idle = idle - first_registers(demand.peak.max(demand.floor + HEADROOM).max(taken.end() as u32));
        }
        if !function.is_kernel {
            idle = idle - RegisterSet::callee_saved(Bank::Accumulator);
        }
        self.slots.assign(function, &self.liveness, &self.coalescing.groups, Bank::VectorSlot, idle);
        reserves.stack_dwords = self.slots.stack_dwords;
        reserves.slot_registers = self.slots.registers;
        allowed.0[ACCUMULATOR] = allowed.0[ACCUMULATOR] - reserves.slot_registers;
    }
}

/// The budget's registers, or more where one instruction, or a value across a call, could not do with those.
fn raise_to_floors(
    budget: Budget,
    [scalar, vector, accumulator]: &[Demand; 3],
    clobbered: &[RegisterSet; 3],
    has_calls: bool,
    target: &Target,
) -> Allowed {
    let first_saved = RegisterSet::callee_saved(Bank::Vector).first().unwrap_or_default() as u32;
    let least_agprs = if accumulator.peak > 0 { accumulator.floor + HEADROOM } else { 0 };
    // In a shared file, what the AGPRs take beyond their budget comes out of that of the VGPRs.
    let excess = least_agprs.max(clobbered[ACCUMULATOR].end() as u32).next_multiple_of(4).saturating_sub(budget.agprs);
    let vgprs = budget.vgprs.saturating_sub(excess).max(budget.beside_assembly(target)[VECTOR]);
    let counts = [budget.sgprs, vgprs.max(if has_calls { first_saved + HEADROOM } else { 0 }), budget.agprs];
    let floors = [scalar.floor + 3 * HEADROOM, vector.floor + HEADROOM / 2, least_agprs];
    let vgpr_file = target.file_size(RegFile::Vector).into();
    let sizes = [target.addressable_sgprs(), vgpr_file, RegFile::Accumulator.capacity().into()];
    Allowed([SCALAR, VECTOR, ACCUMULATOR].map(|file| {
        let usable = first_registers(sizes[file]) - clobbered[file];
        let budgeted = usable & first_registers(counts[file]);
        if budgeted.len() >= floors[file] as usize {
            budgeted
        } else {
            usable.iter().take(floors[file] as usize).collect()
        }
    }))
}

/// The VGPRs of the best occupancy that the live values allow, those of the next, and all.
pub fn vector_tiers(
    liveness: &Liveness,
    allowed: RegisterSet,
    lanes: u32,
    budget: Budget,
    target: &Target,
) -> SmallVec<[RegisterSet; 3]> {
    let ([_, vectors, accumulators], rows) = (liveness.peak(), lanes.div_ceil(target.wave_size()));
    let beside = rows + if target.has(Feature::Gfx90aInsts) { accumulators.next_multiple_of(4) } else { 0 };
    let tier = |least: u32| {
        target.vgprs_for_waves(target.waves_for_vgprs(least + beside).min(budget.max_waves)).saturating_sub(beside)
    };
    let best = tier(vectors + 1);
    let tiers = [best, tier(best + 1)].map(|count| allowed & first_registers(count));
    let is_worth_trying = |tier: &RegisterSet| *tier != allowed && liveness.calls.is_empty();
    tiers.into_iter().filter(is_worth_trying).chain([allowed]).collect()
}

fn limit(allowed: &Allowed, bank: Bank, target: &Target) -> Limit {
    let is_saved = bank != Bank::Accumulator || saves_agprs(target);
    let across_calls = if is_saved { allowed.across_calls(bank).len() as u32 } else { 0 };
    Limit { anywhere: allowed.of(bank).len() as u32, across_calls }
}

fn fits(demand: Demand, limit: Limit) -> bool {
    demand.peak <= limit.anywhere && demand.across_calls <= limit.across_calls
}

/// The SGPRs that lead to the stack.
pub(super) fn frame_registers(function: &Function, scratch: Scratch) -> RegisterSet {
    let mut registers =
        if let Scratch::Buffer { resource } = scratch { tuple(resource, 4) } else { RegisterSet::EMPTY };
    if !function.is_kernel || function.frame.uses_stack_pointer {
        registers |= tuple(STACK_POINTER, 1) | tuple(FRAME_POINTER, 1);
    }
    registers
}

/// The registers of each file that some mention which `counts` must have.
fn named_registers(function: &Function, counts: impl Fn(&&Mention) -> bool) -> [RegisterSet; 3] {
    let mut named = [RegisterSet::EMPTY; 3];
    // Few are fixed, and a run with none is passed over without a branch for each.
    let (runs, rest) = function.mentions.as_chunks::<8>();
    let has_fixed = |run: &&[Mention; 8]| run.iter().fold(false, |any, it| any | it.constraint.fixed().is_some());
    for reg in runs.iter().filter(has_fixed).flatten().chain(rest).filter(counts).filter_map(Mention::fixed) {
        named[bank_of(reg) as usize].insert(number(reg));
    }
    named
}
