//! Greedy colouring of live intervals: gives each group, and each value outside the groups, registers that are its own
//! for as long as it lives.
//!
//! Those that an instruction wants in certain registers choose first, then lane masks try VCC, and the rest take the
//! lowest registers that are free. For single dwords in the order of their definitions that is optimal: Hack, Grund and
//! Goos, "Register allocation for programs in SSA-form" (2006). With tuples it is not, so if they do not all fit in the
//! registers that the best occupancy leaves, other orders are tried, and then more registers.
//!
//! Some may stay without a colour. The colouring is advice: [`super::assign`] follows it where it can.

use super::coalesce::{Coalescing, Groups, Unit};
use super::dual_issue::Rivals;
use super::interference::Interference;
use super::liveness::{Gap, Liveness, Segment};
use super::registers::{Files, LOW_VGPRS, RegisterSet, VCC, bank_of, congruent, file_size, number, register};
use super::stale_sgprs::UnreadSgprs;
use crate::machine::{Bank, Function, Graph, Vreg};
use cranelift_entity::EntityRef;
use wavelift_isa::{Reg, Target};

/// How many moves a better occupancy is worth.
const GAPS_PER_TOLERATED_MOVE: u32 = 200;
/// What a move in a loop counts for, where the choice is between moves alone.
const LOOP_WEIGHT: u32 = 8;
const NONE: Unit = Unit::MAX;

#[derive(Clone, Copy)]
struct Candidate {
    unit: Unit,
    width: u8,
    crosses_call: bool,
    /// Some instruction needs it in the first 256 VGPRs.
    is_low: bool,
    /// In the order that is being tried.
    has_priority: bool,
}

/// In each, what lives across a call comes first, then what must lie low, and equals come in the order in which they start.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Widest,
    Earliest,
    /// By rough length, and then by width.
    Longest,
    /// The tuples, and then the single dwords by rough length, with no regard for VOPD pairs. It is the last resort.
    Tightest,
}

#[derive(Default)]
pub struct Colouring {
    interference: [Interference; 3],
    /// The register of each unit's first column. In the end each member of a group has its own as well.
    colours: Vec<Option<Reg>>,
    /// In the order in which they start.
    candidates: [Vec<Candidate>; 3],
    /// Units, and where they would like to start.
    hints: [Vec<(Unit, usize)>; 3],
    /// Priorities over places among the candidates, or lengths over units.
    keys: Vec<u64>,
}

impl Colouring {
    #[inline]
    pub fn colour(&self, vreg: Vreg) -> Option<Reg> {
        self.colours[vreg.index()]
    }

    /// The number of the register that is kept to gather the operand with this first mention.
    pub fn window(&self, coalescing: &Coalescing, mention: usize) -> Option<usize> {
        let at = coalescing.windows.binary_search_by_key(&(mention as u32), |it| it.0).ok()?;
        let (unit, column) = coalescing.groups.unit_at(coalescing.windows[at].1);
        self.colours[unit as usize].map(|first| number(first) + column)
    }

    /// Those of `among` that are no one's colour at any time from `from` up to `to`.
    pub fn free(&self, bank: Bank, from: Gap, to: Gap, among: RegisterSet) -> RegisterSet {
        self.interference[bank as usize].free(&[Segment { from, to }], among)
    }
}

pub struct Colourer<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    groups: &'a Groups,
    target: &'a Target,
    /// What outlasts each of the function's calls.
    preserved: &'a Files,
    rivals: Rivals,
    /// Those of the attempt at hand.
    heeds_rivals: bool,
    loop_weight: u32,
    /// In a function that saves registers for its caller, those that are anyone's colour.
    used: RegisterSet,
    /// Where a tuple of the latest width may start.
    starts: (u8, RegisterSet),
    out: &'a mut Colouring,
}

impl<'a> Colourer<'a> {
    /// Starts with no colours.
    pub fn new(
        out: &'a mut Colouring,
        (function, liveness): (&'a Function, &'a Liveness),
        from: &'a Coalescing,
        preserved: &'a Files,
        target: &'a Target,
    ) -> Self {
        out.colours.clear();
        out.colours.resize(from.groups.unit_count(), None);
        let (groups, (used, starts)) = (&from.groups, Default::default());
        let rivals = Rivals::find(function, groups, target);
        let (heeds_rivals, loop_weight) = (true, 1);
        let mut colourer = Self {
            function,
            liveness,
            groups,
            target,
            preserved,
            rivals,
            heeds_rivals,
            loop_weight,
            used,
            starts,
            out,
        };
        colourer.list_candidates();
        colourer.list_hints(from);
        colourer
    }

    /// Passes the colours of the groups on to their members.
    pub fn finish(self) {
        self.out.candidates = Default::default();
        for &vreg in self.groups.members() {
            let (unit, column) = self.groups.unit_of(vreg);
            self.out.colours[vreg.index()] = self.out.colours[unit as usize].map(|first| first.plus(column as u16));
        }
    }

    fn list_candidates(&mut self) {
        let (liveness, groups, candidates) = (self.liveness, self.groups, &mut self.out.candidates);
        // A bucket sort: the first unit that starts at each gap, and the next of each unit.
        let (mut buckets, mut next) = (vec![NONE; liveness.gap_count() as usize], vec![NONE; groups.unit_count()]);
        let mut add = |unit: Unit, start: Gap| {
            next[unit as usize] = std::mem::replace(&mut buckets[start as usize], unit);
        };
        for (vreg, &bank) in self.function.banks.iter().rev() {
            let Segment { from, to } = liveness.first_segment(vreg);
            if to > 0 && !groups.is_member(vreg) && !bank.is_slot() {
                add(vreg.index() as Unit, from);
            }
        }
        for (unit, _) in groups.roots().rev().filter(|(_, bank)| !bank.is_slot()) {
            let start = groups
                .columns(liveness, unit)
                .fold(Gap::MAX, |start, column| column.first().map_or(start, |segment| segment.from.min(start)));
            if start != Gap::MAX {
                add(unit, start);
            }
        }
        candidates.iter_mut().for_each(Vec::clear);
        candidates[Bank::Vector as usize].reserve(buckets.len() / 2);
        let has_calls = !liveness.calls.is_empty();
        for mut unit in buckets.iter().copied() {
            while let Some(&following) = next.get(unit as usize) {
                let (bank, width) = (groups.bank(self.function, unit), groups.width(unit) as u8);
                let crosses_call = has_calls && groups.columns(liveness, unit).any(|it| liveness.crosses_call(it));
                candidates[bank as usize].push(Candidate {
                    unit,
                    width,
                    crosses_call,
                    is_low: false,
                    has_priority: false,
                });
                unit = following;
            }
        }
    }

    /// The shortest lane masks get the first chance of VCC.
    fn list_hints(&mut self, coalescing: &Coalescing) {
        self.out.hints.iter_mut().for_each(Vec::clear);
        self.out.keys.clear();
        for mention in &coalescing.hints {
            let (unit, column) = self.groups.unit_of(mention.vreg);
            match mention.fixed() {
                Some(reg) => {
                    self.out.hints[bank_of(reg) as usize].extend(number(reg).checked_sub(column).map(|it| (unit, it)))
                }
                None if column == 0 => {
                    let key = u64::from(self.length(unit)) << 32 | u64::from(unit);
                    if self.out.keys.last() != Some(&key) {
                        self.out.keys.push(key);
                    }
                }
                None => {}
            }
        }
        self.out.keys.sort_unstable();
        self.out.keys.dedup();
        self.out.hints[Bank::Scalar as usize].extend(self.out.keys.iter().map(|&key| (key as Unit, VCC)));
    }

    /// Colours with the first of some ever larger sets of registers that will do, or else with the last, and gives it.
    pub fn colour(&mut self, bank: Bank, sets: &[RegisterSet]) -> RegisterSet {
        if self.out.candidates[bank as usize].is_empty() {
            self.out.interference[bank as usize].reset(0, 0);
            return sets[0];
        }
        if sets.iter().any(|set| set.end() > LOW_VGPRS) {
            self.find_low_candidates();
        }
        let tolerance = self.liveness.gap_count() / GAPS_PER_TOLERATED_MOVE;
        for (at, &allowed) in sets.iter().enumerate() {
            let is_last = at + 1 == sets.len();
            let (mut least, mut best) = (if is_last { u32::MAX } else { tolerance + 1 }, None);
            let orders = &[Order::Widest, Order::Earliest, Order::Longest, Order::Tightest][..3 + usize::from(is_last)];
            self.loop_weight = if is_last { LOOP_WEIGHT } else { 1 };
            for &order in orders {
                let cost = self.attempt(bank, allowed, order, least);
                if cost < least {
                    if cost == 0 || Some(&order) == orders.last() {
                        return allowed;
                    }
                    let candidates = self.out.candidates[bank as usize].iter();
                    let colours: Vec<_> = candidates.map(|it| self.out.colours[it.unit as usize]).collect();
                    (least, best) = (cost, Some(colours));
                }
            }
            if let Some(colours) = best {
                self.return_to(bank, colours);
                return allowed;
            }
        }
        sets[0]
    }

    #[cold]
    fn find_low_candidates(&mut self) {
        let (function, mut is_low) = (self.function, vec![false; self.groups.unit_count()]);
        for instruction in function.blocks.keys().flat_map(|block| function.instructions_of(block)) {
            let mentions = function.uses(instruction).iter().chain(function.definitions(instruction));
            for mention in mentions.filter(|mention| instruction.wants_low_vgprs(mention)) {
                is_low[self.groups.unit_of(mention.vreg).0 as usize] = true;
            }
        }
        self.out.candidates[Bank::Vector as usize].iter_mut().for_each(|it| it.is_low = is_low[it.unit as usize]);
    }

    /// Gives the candidates the colours that an earlier attempt found.
    fn return_to(&mut self, bank: Bank, colours: Vec<Option<Reg>>) {
        self.free_all(bank);
        for (at, colour) in colours.into_iter().enumerate() {
            let unit = self.out.candidates[bank as usize][at].unit;
            self.out.colours[unit as usize] = None;
            colour.into_iter().for_each(|first| self.book(unit, bank, number(first)));
        }
    }

    fn free_all(&mut self, bank: Bank) {
        self.out.interference[bank as usize].reset(file_size(bank, self.target), self.liveness.gap_count());
        self.starts.0 = 0;
        self.used = RegisterSet::EMPTY;
    }

    /// Gives a guess at the moves that the units without a colour will cost, and stops once that reaches `limit`.
    fn attempt(&mut self, bank: Bank, allowed: RegisterSet, order: Order, limit: u32) -> u32 {
        let (mut candidates, mut keys) =
            (std::mem::take(&mut self.out.candidates[bank as usize]), std::mem::take(&mut self.out.keys));
        keys.clear();
        for (at, candidate) in (0..).zip(&mut candidates) {
            self.out.colours[candidate.unit as usize] = None;
            let priority = self.priority(candidate, order);
            candidate.has_priority = priority > 0;
            if candidate.has_priority {
                keys.push(u64::from(!priority) << 32 | at);
            }
        }
        keys.sort_unstable();
        self.free_all(bank);
        self.heeds_rivals = order != Order::Tightest;
        self.follow_hints(bank, &allowed);
        if bank == Bank::Scalar
            && let Some(unread) = UnreadSgprs::find(self.function, self.liveness, self.groups, self.target)
        {
            let apart = candidates.iter().copied().filter(|it| it.width <= 2 && unread.suits(it.unit as usize));
            self.colour_each(apart, bank, &unread.among(allowed), u32::MAX);
            self.starts.0 = 0;
        }

        let mut cost = self.colour_each(keys.iter().map(|&key| candidates[key as u32 as usize]), bank, &allowed, limit);
        if cost < limit {
            let others = candidates.iter().copied().filter(|it| !it.has_priority);
            cost += self.colour_each(others, bank, &allowed, limit - cost);
        }
        (self.out.candidates[bank as usize], self.out.keys) = (candidates, keys);
        cost
    }

    /// Most have none, and need no sorting.
    #[inline]
    fn priority(&self, candidate: &Candidate, order: Order) -> u32 {
        let width = u32::from(candidate.width);
        let magnitude =
            |unit: u32| (self.length(candidate.unit) / width / unit).checked_ilog2().map_or(0, |log| log / 2 + 1);
        let size = match order {
            Order::Widest => width - 1,
            Order::Earliest => 0,
            Order::Longest => magnitude(64) << 8 | (width - 1),
            Order::Tightest => (width - 1) << 8 | if width == 1 { magnitude(16) } else { 0 },
        };
        u32::from(candidate.crosses_call) << 31 | u32::from(candidate.is_low) << 30 | size
    }

    fn length(&self, unit: Unit) -> u32 {
        let add = |sum: u32, segment: &Segment| sum.saturating_add(segment.to - segment.from);
        self.groups.columns(self.liveness, unit).fold(0, |sum, column| column.iter().fold(sum, add))
    }

    /// Whether it is live in any loop.
    fn is_in_loop(&self, unit: Unit) -> bool {
        let (liveness, flow) = (self.liveness, self.liveness.flow(Graph::Linear));
        self.groups.first_column(liveness, unit).iter().any(|segment| {
            let block = liveness.block_at(segment.from);
            let next = flow.loops().get(flow.loops().partition_point(|it| it.header < block));
            flow.innermost_loop(block).is_some() || next.is_some_and(|it| liveness.first_gap(it.header) < segment.to)
        })
    }

    fn follow_hints(&mut self, bank: Bank, allowed: &RegisterSet) {
        let vcc = RegisterSet::range(VCC..VCC + 2);
        for at in 0..self.out.hints[bank as usize].len() {
            let (unit, first) = self.out.hints[bank as usize][at];
            if self.out.colours[unit as usize].is_some() || !self.groups.parity(unit).admits(first) {
                continue;
            }
            let allowed = if bank == Bank::Scalar && first >= VCC { &vcc } else { allowed };
            let columns = self.groups.columns(self.liveness, unit);
            let fits = |(number, column)| {
                number < file_size(bank, self.target)
                    && allowed.contains(number)
                    && self.out.interference[bank as usize].is_free(column, number)
                    && (!self.liveness.crosses_call(column)
                        || self.preserved.of(bank).contains(number)
                        || !self.can_outlast_calls(bank, self.groups.width(unit)))
            };
            if (first..).zip(columns).all(fits) {
                self.book(unit, bank, first);
            }
        }
    }

    /// A tuple that is wider than any run of preserved registers steps aside for each call.
    fn can_outlast_calls(&self, bank: Bank, width: usize) -> bool {
        !self.preserved.of(bank).windows(width, 1).is_empty()
    }

    fn colour_each(
        &mut self,
        candidates: impl Iterator<Item = Candidate>,
        bank: Bank,
        allowed: &RegisterSet,
        limit: u32,
    ) -> u32 {
        let mut cost = 0;
        for candidate in candidates {
            let has_colour = self.out.colours[candidate.unit as usize].is_some()
                || match candidate.width == 1 && !candidate.crosses_call && !self.function.saves_registers {
                    true => self.colour_dword(candidate.unit, bank, allowed),
                    false => self.colour_unit(candidate, bank, allowed),
                };
            if !has_colour {
                let weight = if self.loop_weight > 1 && self.is_in_loop(candidate.unit) { self.loop_weight } else { 1 };
                cost += weight * (u32::from(candidate.width) + self.length(candidate.unit) / 256);
                if cost >= limit {
                    break;
                }
            }
        }
        cost
    }

    /// The common case of [`Self::colour_unit`].
    #[inline(never)]
    fn colour_dword(&mut self, unit: Unit, bank: Bank, allowed: &RegisterSet) -> bool {
        let segments = self.groups.first_column(self.liveness, unit);
        let interference = &mut self.out.interference[bank as usize];
        let mut avoided = if self.heeds_rivals { self.rivals.avoided(unit, &self.out.colours) } else { 0 };
        let number = loop {
            match interference.book_first_free(segments, allowed, !avoided) {
                Some(number) => break number,
                None if avoided == 0 => return false,
                None => avoided = 0,
            }
        };
        self.out.colours[unit as usize] = Some(register(bank, number));
        true
    }

    /// Tells whether there was room.
    #[inline(never)]
    fn colour_unit(&mut self, candidate: Candidate, bank: Bank, allowed: &RegisterSet) -> bool {
        let Candidate { unit, width, crosses_call, .. } = candidate;
        let (columns, parity) = (self.groups.columns(self.liveness, unit), self.groups.parity(unit));
        if self.starts.0 != width {
            self.starts = (width, allowed.windows(width.into(), 1));
        }
        let (mut starts, mut across_calls) = (&self.starts.1, None);
        if crosses_call && self.can_outlast_calls(bank, width.into()) {
            let crossing = columns.clone().enumerate().filter(|(_, column)| self.liveness.crosses_call(column));
            starts = across_calls
                .insert(crossing.fold(*starts, |starts, (at, _)| starts & self.preserved.of(bank).lowered(at)));
        }
        let pattern = congruent(parity.remainder.into(), parity.modulus.into());
        let first_of =
            |starts: &_| self.out.interference[bank as usize].first_free_tuple(columns.clone(), starts, pattern);
        // A function pays for each register that it must save for its caller.
        let charged = || RegisterSet::saved_by(self.function.convention, bank) - self.used;
        let free_of_charge = || *starts & (*allowed - charged()).windows(width.into(), 1);
        let cheapest = if self.function.saves_registers { first_of(&free_of_charge()) } else { None };
        cheapest.or_else(|| first_of(starts)).map(|first| self.book(unit, bank, first)).is_some()
    }

    fn book(&mut self, unit: Unit, bank: Bank, first: usize) {
        let columns = self.groups.columns(self.liveness, unit);
        self.out.colours[unit as usize] = Some(register(bank, first));
        if self.function.saves_registers {
            self.used.insert_range(first..first + columns.len());
        }
        self.out.interference[bank as usize].book_tuple(columns, first);
    }
}
