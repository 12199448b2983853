//! Register allocation: spill on SSA, plan a home for each value, and then follow the plan as far as it goes.
//!
//! Since every value is one dword and may move at any time, only the count of live values decides whether a function
//! fits. So [`spill`] settles that first, and nothing after it can fail or spill again. [`coalesce`] and [`plan`] look
//! at whole lives to make moves needless, and [`assign`] adds the few that remain.

mod accumulators;
mod assign;
mod check;
mod coalesce;
mod constrain;
mod demand;
mod emit;
pub(crate) mod liveness;
mod moves;
mod pairs;
mod plan;
mod registers;
mod slots;
mod spill;
#[cfg(test)]
mod tests;
mod timeline;

pub use pairs::loosen_pairs;

use crate::abi::call::{FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, saves_agprs};
use crate::abi::{Abi, Budget, Scratch};
use crate::finish::Code;
use crate::machine::{Bank, Constraint, Function, Instruction, Kind, Mention, Place, Span, Vreg};
use assign::{Assignment, Inputs};
use coalesce::Groups;
use demand::Demand;
use emit::Reserves;
use liveness::Liveness;
use moves::Location;
use plan::{Plan, Planner};
use registers::{Allowed, FILE_SIZE, RegisterSet, bank_of, number};
use slots::Slots;
use smallvec::SmallVec;
use spill::Room;
use wavelift_ir::{Error, Origin, Watch};
use wavelift_isa::{Feature, Inst, RegRange, Target, op};

/// Registers that are added to the needs of the hungriest instruction, where a budget is too small even for that.
const ELBOW_ROOM: u32 = 8;
/// At most one VGPR in so many holds spilled scalars.
const VGPRS_PER_ROW: u32 = 8;

/// Adds the instructions of a [`Kind::Pseudo`] to the code. It gets the `inst` with its slots filled, and the registers
/// of every operand: the definitions first, and then the uses.
pub type SpellOut<'a> = dyn FnMut(&Instruction, Inst, &[RegRange], &mut Code) -> Result<(), Error> + 'a;

/// What a function takes. A count of registers is one more than the highest number that values or spills have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub uses_vcc: bool,
    pub spilled_sgprs: u32,
    pub spilled_vgprs: u32,
    /// In bytes of one lane.
    pub frame_size: u32,
}

/// Keeps its buffers from one function to the next.
#[derive(Default)]
pub struct Allocator {
    liveness: Liveness,
    groups: Groups,
    plan: Plan,
    slots: Slots,
    scratch: assign::Scratch,
    assignment: Assignment,
}

impl Allocator {
    pub fn run(
        &mut self,
        function: &mut Function,
        target: &Target,
        abi: &Abi,
        watch: &mut Watch,
        spell_out: &mut SpellOut,
        code: &mut Code,
    ) -> Result<Usage, Error> {
        self.slots.clear();
        self.liveness.compute(function);
        if accumulators::choose_accumulators(function, &self.liveness, abi.budget, target) {
            self.liveness.compute(function);
        }
        constrain::constrain(function, &self.liveness, target);
        let (allowed, mut reserves) = self.make_room(function, target, abi);
        watch.after_text("spill", || function.print(target));

        self.groups.build(function, &self.liveness, target);
        watch.after("coalesce");
        let mut planner = Planner::new(&mut self.plan, function, &self.liveness, &self.groups);
        let tiers = vector_tiers(&self.liveness, allowed.of(Bank::Vector), reserves.lanes, abi.budget, target);
        let mut preferred = Allowed(Bank::FILES.map(|bank| match bank {
            Bank::Vector => planner.house(bank, &tiers),
            _ => planner.house(bank, &[allowed.of(bank)]),
        }));
        watch.after("plan");
        let mut allowed = allowed;
        if function.banks.values().any(|&bank| bank == Bank::VectorSlot) {
            self.place_vector_slots(function, target, &mut allowed, &mut reserves);
            preferred.0[Bank::Accumulator as usize] = allowed.of(Bank::Accumulator);
        }
        let (liveness, slots) = (&self.liveness, &self.slots);
        let inputs = Inputs { function, target, liveness, plan: &self.plan, slots, allowed, preferred };
        assign::assign(inputs, &mut self.scratch, &mut self.assignment)?;
        watch.after("assign");
        if watch.verifies() {
            check::Checker { function, liveness, assignment: &self.assignment, slots, target }.check()?;
        }
        let usage = emit::emit(function, (liveness, &self.assignment, &reserves), (target, abi), spell_out, code);
        watch.after("write-out");
        usage
    }

    /// Sets aside the registers that moves and spills need, and spills until the values fit in the rest.
    fn make_room(&mut self, function: &mut Function, target: &Target, abi: &Abi) -> (Allowed, Reserves) {
        let budget = abi.budget;
        let named = named_registers(function);
        let has_calls = !self.liveness.calls.is_empty();
        let measure = |allocator: &Self, function: &Function, bank, limit: u32| {
            Demand::measure(
                function,
                &allocator.liveness,
                bank,
                limit.saturating_sub(2 * ELBOW_ROOM + limit / VGPRS_PER_ROW),
                target,
            )
        };
        let scalar = measure(self, function, Bank::Scalar, budget.sgprs);
        let vector = measure(self, function, Bank::Vector, budget.vgprs);
        let has_accumulators = self.liveness.peak()[Bank::Accumulator as usize] > 0;
        let accumulator =
            if has_accumulators { measure(self, function, Bank::Accumulator, budget.agprs) } else { Demand::default() };

        let first_saved = RegisterSet::callee_saved(Bank::Vector).first().unwrap_or_default() as u32;
        let least_vgprs = (vector.floor + ELBOW_ROOM / 2).max(if has_calls { first_saved + ELBOW_ROOM } else { 0 });
        let vgprs = budget.vgprs.max(least_vgprs).min(FILE_SIZE as u32);
        let most_rows = (vgprs / VGPRS_PER_ROW).clamp(1, vgprs - vector.floor.min(vgprs - 3) - 2);
        let most_rows = if has_calls { most_rows.min(ELBOW_ROOM / 2) } else { most_rows };
        let may_overflow = function.banks.len() as u32 + FILE_SIZE as u32 / 2 > most_rows * target.wave_size();
        let may_use_stack = !function.is_kernel || has_calls || has_accumulators || vector.peak + most_rows + 1 > vgprs;
        let pair_count = if may_overflow && scalar.peak + 2 * ELBOW_ROOM > most_rows * target.wave_size() / 4 {
            3
        } else {
            1 + usize::from(may_use_stack)
        };

        let sgprs = budget.sgprs.max(scalar.floor + 3 * ELBOW_ROOM).min(target.addressable_sgprs());
        let mut scalars = RegisterSet::range(0..sgprs as usize) - frame_registers(function, abi.scratch);
        let mut reserves = Reserves { scalars: scalars - named[0], most_rows, ..Reserves::default() };
        if !function.is_kernel {
            let return_address = RegisterSet::range(number(RETURN_ADDRESS)..number(RETURN_ADDRESS) + 2);
            reserves.scalars = reserves.scalars - RegisterSet::callee_saved(Bank::Scalar) - return_address;
        }
        for _ in 0..pair_count {
            let end = (reserves.scalars & scalars).windows(2, 2).end();
            scalars = scalars - RegisterSet::range(end.saturating_sub(1)..end + 1);
        }
        let agprs = if has_accumulators { budget.agprs.max(accumulator.floor + ELBOW_ROOM) } else { budget.agprs };
        let mut allowed = Allowed([
            scalars,
            RegisterSet::range(0..vgprs as usize),
            RegisterSet::range(0..FILE_SIZE.min(agprs as usize)),
        ]);

        if self.spill_if_needed(function, &allowed, Bank::Scalar, scalar, target) {
            self.groups.build(function, &self.liveness, target);
            self.slots.assign(function, &self.liveness, &self.groups, Bank::ScalarSlot, RegisterSet::EMPTY);
            reserves.lanes = self.slots.lanes;
        }
        let saved_scalars =
            if function.is_kernel { 0 } else { RegisterSet::callee_saved(Bank::Scalar).len() as u32 + 1 };
        let rows = (reserves.lanes + saved_scalars).div_ceil(target.wave_size());
        reserves.rows =
            if has_calls { allowed.across_calls(Bank::Vector) } else { allowed.of(Bank::Vector) } - named[1];
        reserves.staging = allowed.of(Bank::Vector) - named[1];
        let set_aside = |allowed: &mut Allowed, among: RegisterSet| {
            allowed.0[Bank::Vector as usize].remove((among & allowed.of(Bank::Vector)).end().saturating_sub(1));
        };
        (0..rows.min(most_rows)).for_each(|_| set_aside(&mut allowed, reserves.rows));
        if rows > most_rows || has_accumulators || !fits(vector, room(&allowed, Bank::Vector, target)) {
            set_aside(&mut allowed, reserves.staging);
        }
        self.spill_if_needed(function, &allowed, Bank::Accumulator, accumulator, target);
        self.spill_if_needed(function, &allowed, Bank::Vector, vector, target);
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
        let is_needed = !fits(demand, room(allowed, bank, target));
        if is_needed {
            let mut room = room(allowed, bank, target);
            // Filling a file to the brim costs more in moves than it saves in spills, and most of all with wide tuples.
            let has_wide_tuples = bank == Bank::Scalar || function.mentions.iter().any(|it| it.width >= 8);
            let slack = room.anywhere / if has_wide_tuples { 21 } else { 64 };
            if demand.peak > room.anywhere {
                room.anywhere = (room.anywhere - slack).max(demand.floor).min(room.anywhere);
            }
            spill::spill(function, &self.liveness, bank, room, target);
            self.liveness.compute(function);
        }
        is_needed
    }

    /// Slots may have the accumulation registers that values can do without.
    fn place_vector_slots(
        &mut self,
        function: &Function,
        target: &Target,
        allowed: &mut Allowed,
        reserves: &mut Reserves,
    ) {
        let bank = Bank::Accumulator;
        let needed = match self.plan.used[bank as usize].end() {
            0 if self.liveness.peak()[bank as usize] == 0 => 0,
            planned => {
                let demand = Demand::measure(function, &self.liveness, bank, 0, target);
                let across_calls = allowed.across_calls(bank).iter().take(demand.across_calls as usize).last();
                let least = demand.peak.max(demand.floor + ELBOW_ROOM) as usize;
                planned.max(least).max(across_calls.map_or(0, |last| last + 1))
            }
        };
        let mut idle = allowed.of(bank) - RegisterSet::range(0..needed) - named_registers(function)[bank as usize];
        if !function.is_kernel {
            idle = idle - RegisterSet::callee_saved(bank);
        }
        self.slots.assign(function, &self.liveness, &self.groups, Bank::VectorSlot, idle);
        reserves.stack_dwords = self.slots.stack_dwords;
        for slot in function.banks.keys() {
            if let Some(Location::Register(reg)) = self.slots.place(slot) {
                reserves.slot_registers.insert(number(reg));
            }
        }
        allowed.0[bank as usize] = allowed.of(bank) - reserves.slot_registers;
    }
}

/// The VGPRs of the best occupancy that the live values allow, those of the next, and all.
fn vector_tiers(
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
    let tiers = [best, tier(best + 1)].map(|count| allowed & RegisterSet::range(0..count as usize));
    let is_worth_trying = |tier: &RegisterSet| *tier != allowed && liveness.calls.is_empty();
    tiers.into_iter().filter(is_worth_trying).chain([allowed]).collect()
}

fn room(allowed: &Allowed, bank: Bank, target: &Target) -> Room {
    let is_saved = bank != Bank::Accumulator || saves_agprs(target);
    Room {
        anywhere: allowed.of(bank).len() as u32,
        across_calls: if is_saved { allowed.across_calls(bank).len() as u32 } else { 0 },
    }
}

fn fits(demand: Demand, room: Room) -> bool {
    demand.peak <= room.anywhere && demand.across_calls <= room.across_calls
}

/// The SGPRs that lead to the stack.
fn frame_registers(function: &Function, scratch: Scratch) -> RegisterSet {
    let mut registers = match scratch {
        Scratch::Buffer { resource } => RegisterSet::range(number(resource)..number(resource) + 4),
        Scratch::Instructions => RegisterSet::EMPTY,
    };
    if !function.is_kernel || function.frame.uses_stack_pointer {
        registers |= [STACK_POINTER, FRAME_POINTER].into_iter().map(number).collect();
    }
    registers
}

/// The registers of each file that some operand must have.
fn named_registers(function: &Function) -> [RegisterSet; 3] {
    let mut named = [RegisterSet::EMPTY; 3];
    for mention in &function.mentions {
        if let Constraint::Fixed(first) = mention.constraint {
            named[bank_of(first) as usize].insert(number(first.plus(mention.index.into())));
        }
    }
    named
}

fn add_mentions(function: &mut Function, mentions: impl Iterator<Item = Mention>) -> Span {
    let start = function.mentions.len();
    function.mentions.extend(mentions);
    Span::new(start..function.mentions.len())
}

/// A [`Kind::Copy`] of each pair's second to its first. The results are one operand, so they stay side by side.
fn copy_instruction(function: &mut Function, pairs: &[(Vreg, Vreg)], origin: Origin) -> Instruction {
    let mention =
        |vreg, index, width| Mention { vreg, index, width, place: Place::Hidden, constraint: Constraint::Any };
    let uses = add_mentions(function, pairs.iter().map(|&(_, from)| mention(from, 0, 1)));
    let definitions =
        add_mentions(function, (0..).zip(pairs).map(|(index, &(to, _))| mention(to, index, pairs.len() as u8)));
    Instruction {
        kind: Kind::Copy,
        inst: Inst::new(op::S_NOP),
        definitions,
        uses,
        pinned: false,
        constant_memory: false,
        origin,
    }
}

/// An instruction that reads no virtual register.
fn plain_instruction(function: &mut Function, inst: Inst, result: Vreg, origin: Origin) -> Instruction {
    let mention =
        Mention { vreg: result, index: 0, width: 1, place: Place::Destination(0), constraint: Constraint::Any };
    let definitions = add_mentions(function, [mention].into_iter());
    Instruction {
        kind: Kind::Real,
        inst,
        definitions,
        uses: Span::default(),
        pinned: false,
        constant_memory: false,
        origin,
    }
}
