//! Gives each group, and each value outside the groups, a *home*: registers that are its own for as long as it lives.
//!
//! Those that an instruction wants in certain registers choose first, then lane masks try VCC, and the rest take the
//! lowest registers that are free. If they do not all fit in the registers that the best occupancy leaves, other
//! orders are tried, and then more registers. A plan may leave some without a home. It is advice: [`super::assign`]
//! follows it where it can, and is right without it.

use super::coalesce::{Groups, Parity, Seat};
use super::liveness::{Gap, Liveness, Segment, Segments};
use super::registers::{FILE_SIZE, RegisterSet, VCC, bank_of, number};
use super::timeline::Timeline;
use crate::machine::{Bank, Constraint, Function, Vreg};
use cranelift_entity::EntityRef;

/// The most callee-saved registers that stand side by side. A wider tuple steps aside for each call.
const SAVED_RUN: usize = 8;
/// How many moves a better occupancy is worth.
const GAPS_PER_TOLERATED_MOVE: u32 = 200;

/// What is placed as one: the groups by their numbers, and after them the registers by theirs.
type UnitId = u32;

struct Unit<'a> {
    columns: &'a [Segments],
    parity: Parity,
}

/// What decides when a unit gets its turn.
#[derive(Clone, Copy)]
struct Candidate {
    id: UnitId,
    rank: u64,
    start: Gap,
    length: u32,
    width: u8,
    crosses_call: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Widest,
    Earliest,
    /// By rough length, and then by width.
    Longest,
}

impl Candidate {
    fn rank_in(&self, order: Order) -> u64 {
        let first = match order {
            Order::Widest => u32::from(!self.width),
            Order::Earliest => 0,
            Order::Longest => {
                let magnitude = (self.length / u32::from(self.width) / 64).checked_ilog2().map_or(0, |log| log / 2 + 1);
                (32 - magnitude) << 8 | u32::from(!self.width)
            }
        };
        u64::from(!self.crosses_call) << 63 | u64::from(first) << 32 | u64::from(self.start)
    }
}

#[derive(Default)]
pub struct Plan {
    timelines: [Timeline; 3],
    /// The register of each unit's first column.
    bases: Vec<Option<u8>>,
    /// Each register's unit, and its column there.
    columns: Vec<(UnitId, u8)>,
    /// The first mentions of the operands that need copies, in order, with the unit and column where they start.
    windows: Vec<(u32, UnitId, u8)>,
    candidates: [Vec<Candidate>; 3],
    /// Units, and where they would like to start.
    wishes: [Vec<(UnitId, usize)>; 3],
    /// The registers of each file that are anyone's home.
    pub used: [RegisterSet; 3],
}

pub struct Planner<'a> {
    plan: &'a mut Plan,
    function: &'a Function,
    liveness: &'a Liveness,
    groups: &'a Groups,
}

impl Plan {
    #[inline]
    pub fn home(&self, vreg: Vreg) -> Option<usize> {
        let (unit, column) = self.columns[vreg.index()];
        self.bases[unit as usize].map(|base| usize::from(base) + usize::from(column))
    }

    /// The unit of a register, and its column there.
    pub fn column(&self, vreg: Vreg) -> (usize, usize) {
        let (unit, column) = self.columns[vreg.index()];
        (unit as usize, column.into())
    }

    pub fn unit_count(&self) -> usize {
        self.bases.len()
    }

    /// Where room is kept to gather the operand with this first mention.
    pub fn window(&self, mention: usize) -> Option<usize> {
        let (_, unit, column) = self.windows[self.windows.binary_search_by_key(&(mention as u32), |it| it.0).ok()?];
        self.bases[unit as usize].map(|base| usize::from(base) + usize::from(column))
    }

    /// The registers that are someone's home at any time from `from` up to `to`.
    pub fn booked(&self, bank: Bank, from: Gap, to: Gap) -> RegisterSet {
        self.timelines[bank as usize].booked(&[Segment { from, to }])
    }
}

impl<'a> Planner<'a> {
    /// Starts a plan in which nothing has a home.
    pub fn new(plan: &'a mut Plan, function: &'a Function, liveness: &'a Liveness, groups: &'a Groups) -> Self {
        let column_of = |seat: Seat| (seat.group, (seat.offset - groups.groups[seat.group as usize].low) as u8);
        let alone = |vreg: Vreg| ((groups.groups.len() + vreg.index()) as UnitId, 0);
        plan.columns.clear();
        plan.columns.extend(function.banks.keys().map(|vreg| groups.seat(vreg).map_or_else(|| alone(vreg), column_of)));
        plan.windows.clear();
        for &(mention, seat) in &groups.gathered {
            let (unit, column) = column_of(groups.follow(seat));
            plan.windows.push((mention, unit, column));
        }
        plan.windows.sort_unstable();
        plan.bases.clear();
        plan.bases.resize(groups.groups.len() + function.banks.len(), None);
        plan.used = Default::default();
        let mut planner = Self { plan, function, liveness, groups };
        planner.list_candidates();
        planner.list_wishes();
        planner
    }

    fn unit(&self, id: UnitId) -> Unit<'a> {
        match self.groups.groups.get(id as usize) {
            Some(group) => Unit { columns: &group.columns, parity: group.origin_parity.plus(group.low) },
            None => {
                let columns =
                    std::slice::from_ref(self.liveness.segments(Vreg::new(id as usize - self.groups.groups.len())));
                Unit { columns, parity: Parity { remainder: 0, modulus: 1 } }
            }
        }
    }

    fn list_candidates(&mut self) {
        self.plan.candidates.iter_mut().for_each(Vec::clear);
        let (function, groups) = (self.function, &self.groups.groups);
        let banks = groups.iter().map(|group| group.bank).chain(function.banks.values().copied());
        for (id, bank) in (0..).zip(banks).filter(|(_, bank)| !bank.is_slot()) {
            let is_in_a_group =
                (id as usize).checked_sub(groups.len()).is_some_and(|vreg| self.plan.columns[vreg].0 != id);
            if is_in_a_group {
                continue;
            }
            let columns = self.unit(id).columns;
            let Some(start) = columns.iter().filter_map(|column| column.first()).map(|it| it.from).min() else {
                continue;
            };
            let crosses_call = columns.iter().any(|column| self.liveness.crosses_call(column));
            self.plan.candidates[bank as usize].push(Candidate {
                rank: 0,
                id,
                start,
                length: length(columns),
                width: columns.len() as u8,
                crosses_call,
            });
        }
    }

    fn list_wishes(&mut self) {
        self.plan.wishes.iter_mut().for_each(Vec::clear);
        let (function, mut masks) = (self.function, Vec::new());
        for instruction in function.blocks.keys().flat_map(|block| function.instructions_of(block)) {
            for mentions in [function.uses(instruction), function.definitions(instruction)] {
                for mention in mentions.iter().filter(|mention| mention.constraint != Constraint::Any) {
                    let (unit, column) = self.plan.columns[mention.vreg.index()];
                    match mention.constraint {
                        Constraint::Fixed(reg) | Constraint::EarlyFixed(reg) => {
                            let base = (number(reg) + usize::from(mention.index)).checked_sub(column.into());
                            self.plan.wishes[bank_of(reg) as usize].extend(base.map(|base| (unit, base)));
                        }
                        Constraint::PreferVcc if mention.index == 0 && column == 0 => {
                            masks.push((length(self.unit(unit).columns), unit));
                        }
                        _ => {}
                    }
                }
            }
        }
        masks.sort_unstable();
        masks.dedup();
        self.plan.wishes[Bank::Scalar as usize].extend(masks.into_iter().map(|(_, unit)| (unit, VCC)));
    }

    /// Finds homes in the first of some ever larger sets of registers that will do, or else in the last, and gives it.
    pub fn house(&mut self, bank: Bank, sets: &[RegisterSet]) -> RegisterSet {
        if self.plan.candidates[bank as usize].is_empty() {
            return sets[0];
        }
        let tolerance = self.liveness.gap_count() / GAPS_PER_TOLERATED_MOVE;
        for (at, &allowed) in sets.iter().enumerate() {
            let is_last = at + 1 == sets.len();
            let (mut least, mut best, mut is_current) = (if is_last { u32::MAX } else { tolerance + 1 }, None, false);
            for order in [Order::Widest, Order::Earliest, Order::Longest] {
                let homeless = self.attempt(bank, allowed, order, least);
                is_current = homeless < least;
                if is_current {
                    (least, best) = (homeless, Some(order));
                }
                if homeless == 0 {
                    break;
                }
            }
            if let Some(order) = best {
                if !is_current {
                    self.attempt(bank, allowed, order, u32::MAX);
                }
                return allowed;
            }
        }
        sets[0]
    }

    /// Gives a guess at the moves that the homeless will cost, and stops once that reaches `limit`.
    fn attempt(&mut self, bank: Bank, allowed: RegisterSet, order: Order, limit: u32) -> u32 {
        let mut candidates = std::mem::take(&mut self.plan.candidates[bank as usize]);
        candidates.iter().for_each(|candidate| self.plan.bases[candidate.id as usize] = None);
        self.plan.timelines[bank as usize].reset(self.liveness.gap_count());
        self.plan.used[bank as usize] = RegisterSet::EMPTY;
        for at in 0..self.plan.wishes[bank as usize].len() {
            let (id, base) = self.plan.wishes[bank as usize][at];
            let allowed = if bank == Bank::Scalar && base >= VCC { RegisterSet::range(VCC..VCC + 2) } else { allowed };
            if self.plan.bases[id as usize].is_none()
                && base < FILE_SIZE
                && self.fitting_bases(id, bank, allowed).contains(base)
            {
                self.settle(id, bank, base);
            }
        }
        candidates.iter_mut().for_each(|candidate| candidate.rank = candidate.rank_in(order));
        candidates.sort_unstable_by_key(|candidate| (candidate.rank, candidate.id));
        let mut cost = 0;
        for &Candidate { id, width, length, .. } in &candidates {
            if cost >= limit || self.plan.bases[id as usize].is_some() {
                continue;
            }
            let bases = self.fitting_bases(id, bank, allowed);
            // A function pays for each register that it must save for its caller.
            let free_of_charge =
                || (!RegisterSet::callee_saved(bank) | self.plan.used[bank as usize]).windows(width.into(), 1);
            let cheapest = if self.function.saves_registers { (bases & free_of_charge()).first() } else { None };
            match cheapest.or(bases.first()) {
                Some(base) => self.settle(id, bank, base),
                None => cost += u32::from(width) + length / 256,
            }
        }
        self.plan.candidates[bank as usize] = candidates;
        cost
    }

    fn fitting_bases(&self, id: UnitId, bank: Bank, allowed: RegisterSet) -> RegisterSet {
        let unit = self.unit(id);
        let mut bases = RegisterSet::congruent(unit.parity.remainder as usize, unit.parity.modulus as usize);
        for (offset, column) in unit.columns.iter().enumerate() {
            let mut free = allowed - self.plan.timelines[bank as usize].booked(column);
            if unit.columns.len() <= SAVED_RUN && self.liveness.crosses_call(column) {
                free = free & RegisterSet::callee_saved(bank);
            }
            bases = bases & free >> offset;
        }
        bases
    }

    fn settle(&mut self, id: UnitId, bank: Bank, base: usize) {
        self.plan.bases[id as usize] = Some(base as u8);
        for (number, column) in (base..).zip(self.unit(id).columns) {
            self.plan.timelines[bank as usize].book(column, number);
            self.plan.used[bank as usize].insert(number);
        }
    }
}

fn length(columns: &[Segments]) -> u32 {
    columns.iter().flatten().fold(0, |sum, segment| sum.saturating_add(segment.to - segment.from))
}
