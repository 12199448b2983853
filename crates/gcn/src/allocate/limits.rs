//! Divides a function's budget between its values and what moves and spills need, and spills until the values fit.

use super::Allocator;
use super::coalesce::Coalescer;
use super::demand::Demand;
use super::emit::Reserves;
use super::liveness::Liveness;
use super::registers::{Files, RegisterSet, bank_of, file_size, number};
use super::spill::{Limit, move_slots_to_accumulators, rematerialise, spill};
use super::whole_wave::allocate_whole_wave;
use crate::abi::call::{FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, saves_agprs};
use crate::abi::{Abi, Budget, Scratch};
use crate::machine::{Bank, Function, Kind, Mention, Place};
use smallvec::SmallVec;
use wavelift_ir::{CallingConvention, Error};
use wavelift_isa::{Feature, Reg, Target};

/// Registers that are added to the needs of the hungriest instruction, where a budget is too small even for that.
const HEADROOM: u32 = 8;
/// At most one VGPR in so many holds spilled scalars.
const VGPRS_PER_ROW: u32 = 8;
/// How many VGPRs a function may store and load for its caller, to gain a step of occupancy.
const MOST_SAVES: u32 = 16;

const SCALAR: usize = Bank::Scalar as usize;
const VECTOR: usize = Bank::Vector as usize;
const ACCUMULATOR: usize = Bank::Accumulator as usize;

fn first_registers(count: u32) -> RegisterSet {
    RegisterSet::range(0..count as usize)
}

fn tuple(first: Reg, dwords: usize) -> RegisterSet {
    RegisterSet::range(number(first)..number(first) + dwords)
}

impl Allocator {
    /// Whole-wave values are never spilled. They may have half of the VGPRs that the occupancy leaves and nothing else
    /// names, even where the source asks for fewer.
    pub(super) fn take_whole_wave_registers(
        &mut self,
        function: &mut Function,
        clobbered: &[RegisterSet; 3],
        target: &Target,
        abi: &Abi,
    ) -> Result<RegisterSet, Error> {
        let vgprs = target.vgprs_for_waves(abi.budget.min_waves).min(file_sizes(target)[VECTOR]);
        let open = first_registers(vgprs) - named_registers(function, |_| true)[VECTOR] - clobbered[VECTOR];
        let allowed = open.iter().take(open.len() / 2).collect();
        // Few outlast a call. Other values can wait on the stack, so only the rows of spilled scalars need any of those.
        let kept = open & self.preserved.of(Bank::Vector);
        let most = kept.len().saturating_sub(HEADROOM as usize / 2).min(open.len() / 2).max(kept.len() / 2);
        let across_calls = kept.iter().take(most).collect();
        let taken = allocate_whole_wave(function, &self.liveness, (allowed, across_calls), target)?;
        self.liveness.recompute(function);
        Ok(taken)
    }

    pub(super) fn fit_to_budget(
        &mut self,
        function: &mut Function,
        (clobbered, whole_wave): (&[RegisterSet; 3], &RegisterSet),
        target: &Target,
        abi: &Abi,
    ) -> (Files, Reserves) {
        let (budget, named) = (abi.budget, named_registers(function, |_| true));
        let has_calls = !self.liveness.calls.is_empty();
        let mut demands = Bank::FILES.map(|bank| {
            let count =
                [budget.sgprs, budget.vgprs.saturating_sub(whole_wave.len() as u32), budget.agprs][bank as usize];
            let sure = count.saturating_sub(2 * HEADROOM + count / VGPRS_PER_ROW);
            Demand::measure(function, &self.liveness, bank, sure, target)
        });
        let barred = [clobbered[SCALAR], clobbered[VECTOR] | *whole_wave, clobbered[ACCUMULATOR]];
        let mut allowed = raise_to_floors(budget, &demands, &barred, has_calls, target);
        let frame = frame_registers(function, abi.scratch);
        allowed.0[SCALAR] = allowed.0[SCALAR] - frame;
        let clobbered_frame = if function.has_clobbers { frame & named[SCALAR] } else { RegisterSet::EMPTY };
        let vgprs = allowed.0[VECTOR].len() as u32;
        let most_rows = if has_calls { HEADROOM / 2 } else { vgprs / VGPRS_PER_ROW };
        let most_rows = most_rows.min(vgprs.saturating_sub(demands[VECTOR].floor + 2)).max(1);
        let mut spare_scalars = first_registers(target.addressable_sgprs()) - frame;
        let mut saved_scalars = clobbered_frame.len() as u32;
        let mut lost_in_calls = RegisterSet::EMPTY;
        if !function.is_kernel {
            let saved = RegisterSet::saved_by(function.convention, Bank::Scalar);
            if has_calls {
                lost_in_calls = (saved & spare_scalars) - self.preserved.of(Bank::Scalar);
            }
            spare_scalars = spare_scalars - saved - tuple(RETURN_ADDRESS, 2);
            saved_scalars += saved.len() as u32 + 1;
        }
        // The lowest are taken, so one beyond the budget only where inline assembly names all within it.
        let spare_vgprs = RegisterSet::range(0..file_size(Bank::Vector, target)) - named[VECTOR];
        let mut reserves = Reserves {
            scalars: spare_scalars - named[SCALAR],
            rows: if has_calls { spare_vgprs & self.preserved.of(Bank::Vector) } else { spare_vgprs },
            staging: spare_vgprs,
            most_rows,
            clobbered: *clobbered,
            whole_wave: *whole_wave,
            clobbered_frame,
            lost_in_calls,
            ..Reserves::default()
        };

        // Slots leave gaps between them, so the lanes may run out well before the live values say so.
        let rows_may_run_out = 4 * demands[SCALAR].peak + saved_scalars > most_rows * target.wave_size();
        // Accumulation registers and backups may need the stack and the staging register with no value spilled.
        let may_stage = demands[ACCUMULATOR].peak > 0 || function.writes_inactive_lanes;
        let may_use_stack = !function.is_kernel || has_calls || may_stage || demands[VECTOR].peak + most_rows >= vgprs;
        let pairs =
            if rows_may_run_out { 3 } else { 1 + usize::from(may_use_stack || !function.wave_roles.is_empty()) };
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
            self.slots.assign(function, &self.liveness, &self.coalescing.groups, Bank::ScalarSlot, Vec::new());
            reserves.lanes = self.slots.lanes;
        }

        let set_aside =
            |vgprs: &mut RegisterSet, among: RegisterSet| vgprs.remove((among & *vgprs).end().saturating_sub(1));
        let rows = (reserves.lanes + saved_scalars).div_ceil(target.wave_size());
        (0..rows.min(most_rows)).for_each(|_| set_aside(&mut allowed.0[VECTOR], reserves.rows));
        let limit = self.limit(&allowed, Bank::Vector);
        if demands[VECTOR].peak > limit.anywhere {
            // What is computed again takes a register too, for a moment.
            let goal = with_slack(function, Bank::Vector, limit.anywhere, demands[VECTOR]).saturating_sub(2);
            if rematerialise(function, &self.liveness, goal) {
                self.liveness.recompute(function);
                demands[VECTOR] = Demand::measure(function, &self.liveness, Bank::Vector, goal, target);
            }
        }
        if rows > most_rows || may_stage || !fits(demands[VECTOR], limit) {
            set_aside(&mut allowed.0[VECTOR], reserves.staging);
        }
        self.spill_if_needed(function, &allowed, Bank::Accumulator, demands[ACCUMULATOR], target);
        let first_slot = function.banks.len();
        if self.spill_if_needed(function, &allowed, Bank::Vector, demands[VECTOR], target) {
            self.spill_to_accumulators(function, &allowed, first_slot, target);
        }
        (allowed, reserves)
    }

    fn limit(&self, allowed: &Files, bank: Bank) -> Limit {
        let has_calls = !self.liveness.calls.is_empty();
        let across_calls = if has_calls { (allowed.of(bank) & self.preserved.of(bank)).len() } else { 0 };
        Limit { anywhere: allowed.of(bank).len() as u32, across_calls: across_calls as u32 }
    }

    fn spill_if_needed(
        &mut self,
        function: &mut Function,
        allowed: &Files,
        bank: Bank,
        demand: Demand,
        target: &Target,
    ) -> bool {
        if demand.peak == 0 {
            return false;
        }
        let mut limit = self.limit(allowed, bank);
        if fits(demand, limit) {
            return false;
        }
        if demand.peak > limit.anywhere {
            limit.anywhere = with_slack(function, bank, limit.anywhere, demand);
        }
        spill(function, &self.liveness, bank, limit, target);
        self.liveness.recompute(function);
        true
    }

    fn spill_to_accumulators(&mut self, function: &mut Function, allowed: &Files, first_slot: usize, target: &Target) {
        let mut limit = self.limit(allowed, Bank::Accumulator);
        if function.saves_registers && saves_agprs(target) {
            // One more that it must save for its caller is a slot on the stack all the same.
            let unsaved = (allowed.of(Bank::Accumulator) - RegisterSet::callee_saved(Bank::Accumulator)).len() as u32;
            limit.anywhere = unsaved.max(self.liveness.peak()[ACCUMULATOR]);
            limit.across_calls = limit.across_calls.min(limit.anywhere - unsaved);
        }
        if limit.anywhere == 0 {
            return;
        }
        Coalescer::new(&mut self.coalescing, function, &self.liveness, target).coalesce_slots(Bank::VectorSlot);
        if move_slots_to_accumulators(function, (&self.liveness, &self.coalescing.groups), first_slot, limit, target) {
            self.liveness.recompute(function);
        }
    }
}

/// Filling a file to the brim costs more in moves than it saves in spills, and most of all with wide tuples.
fn with_slack(function: &Function, bank: Bank, limit: u32, demand: Demand) -> u32 {
    let is_wide = |it: &Mention| it.width >= 8 && function.banks[it.vreg] == bank;
    let slack = limit / if bank == Bank::Scalar || function.mentions.iter().any(is_wide) { 21 } else { 64 };
    limit - slack.min(limit.saturating_sub(demand.floor))
}

/// The registers that outlast each of the function's calls: those that any callee saves, and those that none of these
/// callees reaches.
pub fn preserved_by_calls(function: &Function, abi: &Abi, target: &Target) -> Files {
    let mut preserved =
        Bank::FILES.map(|bank| RegisterSet::callee_saved(bank) & RegisterSet::range(0..file_size(bank, target)));
    if !saves_agprs(target) {
        preserved[ACCUMULATOR] = RegisterSet::EMPTY;
    }
    let calls = function.instructions.iter().filter(|it| it.kind == Kind::Call);
    let passed =
        calls.flat_map(|it| function.uses(it).iter().chain(function.definitions(it))).filter_map(Mention::fixed);
    if abi.callees.graphics {
        let saved = RegisterSet::saved_by(CallingConvention::Graphics, Bank::Scalar);
        preserved[SCALAR] = if abi.callees.plain { preserved[SCALAR] & saved } else { saved };
        // Scalar arguments and a large result travel in registers that are otherwise saved.
        passed.clone().for_each(|reg| preserved[bank_of(reg) as usize].remove(number(reg)));
    }
    if let Some(mut reached) = abi.callee_registers {
        for reg in passed {
            reached[bank_of(reg) as usize] = reached[bank_of(reg) as usize].max(number(reg) + 1);
        }
        (0..3).for_each(|file| preserved[file].insert_range(reached[file]..file_sizes(target)[file] as usize));
    }
    Files(preserved)
}

/// How many registers of each file values can have at most.
fn file_sizes(target: &Target) -> [u32; 3] {
    let vectors = |bank| file_size(bank, target) as u32;
    [target.addressable_sgprs(), vectors(Bank::Vector), vectors(Bank::Accumulator)]
}

/// The budget's registers, or more where one instruction, or a value across a call, could not do with those.
fn raise_to_floors(
    budget: Budget,
    [scalar, vector, accumulator]: &[Demand; 3],
    clobbered: &[RegisterSet; 3],
    has_calls: bool,
    target: &Target,
) -> Files {
    let first_saved = RegisterSet::callee_saved(Bank::Vector).first().unwrap_or_default() as u32;
    let is_short = accumulator.peak > 0 && budget.agprs < accumulator.floor.max(1);
    let least_agprs = if is_short { accumulator.floor + HEADROOM } else { accumulator.floor };
    // In a shared file, what the AGPRs take beyond their budget comes out of that of the VGPRs.
    let excess = least_agprs.max(clobbered[ACCUMULATOR].end() as u32).next_multiple_of(4).saturating_sub(budget.agprs);
    let vgprs = budget.vgprs.saturating_sub(excess).max(budget.beside_assembly(target)[VECTOR]);
    let counts = [budget.sgprs, vgprs.max(if has_calls { first_saved + HEADROOM } else { 0 }), budget.agprs];
    let floors = [scalar.floor + 3 * HEADROOM, vector.floor + HEADROOM / 2, least_agprs];
    let sizes = file_sizes(target);
    Files([SCALAR, VECTOR, ACCUMULATOR].map(|file| {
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
    (function, liveness): (&Function, &Liveness),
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
    let saves_few =
        |tier: RegisterSet| (tier - RegisterSet::callee_saved(Bank::Vector)).len() as u32 + MOST_SAVES >= vectors;
    let is_worth_trying = |&tier: &RegisterSet| {
        tier != allowed && liveness.calls.is_empty() && (!function.saves_registers || saves_few(tier))
    };
    tiers.into_iter().filter(is_worth_trying).chain([allowed]).collect()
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
