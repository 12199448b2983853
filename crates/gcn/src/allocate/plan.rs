//! Gives each group, and each value outside the groups, a *home*: registers that are its own for as long as it lives.
//!
//! Those that an instruction wants in certain registers choose first, then lane masks try VCC, and the rest take the
//! lowest registers that are free, the hardest to fit first. A plan may leave some without a home. It is advice:
//! [`super::assign`] follows it where it can, and is right without it.

use super::coalesce::{Groups, Parity, Seat};
use super::liveness::{Gap, Liveness, Segment, Segments};
use super::registers::{Allowed, FILE_SIZE, RegisterSet, VCC, bank_of, number};
use super::timeline::Timeline;
use crate::machine::{Bank, Constraint, Function, Vreg};
use cranelift_entity::EntityRef;
use std::cmp::Reverse;

/// What is placed as one: the groups by their numbers, and after them the registers by theirs.
type UnitId = u32;

struct Unit<'a> {
    bank: Bank,
    columns: &'a [Segments],
    parity: Parity,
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
    queue: Vec<(Reverse<u64>, UnitId)>,
    /// The registers of each file that are anyone's home.
    pub used: [RegisterSet; 3],
}

struct Planner<'a> {
    plan: &'a mut Plan,
    function: &'a Function,
    liveness: &'a Liveness,
    groups: &'a Groups,
    allowed: &'a Allowed,
}

impl Plan {
    pub fn make(&mut self, function: &Function, liveness: &Liveness, groups: &Groups, allowed: &Allowed) {
        let column_of = |seat: Seat| (seat.group, (seat.offset - groups.groups[seat.group as usize].low) as u8);
        let alone = |vreg: Vreg| ((groups.groups.len() + vreg.index()) as UnitId, 0);
        self.columns.clear();
        self.columns.extend(function.banks.keys().map(|vreg| groups.seat(vreg).map_or_else(|| alone(vreg), column_of)));
        self.windows.clear();
        for &(mention, seat) in &groups.gathered {
            let (unit, column) = column_of(groups.follow(seat));
            self.windows.push((mention, unit, column));
        }
        self.windows.sort_unstable();
        self.bases.clear();
        self.bases.resize(groups.groups.len() + function.banks.len(), None);
        self.used = Default::default();
        for (timeline, peak) in self.timelines.iter_mut().zip(liveness.peak()) {
            timeline.reset(if peak > 0 { liveness.gap_count() } else { 0 });
        }

        let mut planner = Planner { plan: self, function, liveness, groups, allowed };
        planner.grant_wishes();
        planner.place_the_rest();
    }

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
    fn unit(&self, id: UnitId) -> Unit<'a> {
        match self.groups.groups.get(id as usize) {
            Some(group) => {
                Unit { bank: group.bank, columns: &group.columns, parity: group.origin_parity.plus(group.low) }
            }
            None => {
                let vreg = Vreg::new(id as usize - self.groups.groups.len());
                let columns = std::slice::from_ref(self.liveness.segments(vreg));
                Unit { bank: self.function.banks[vreg], columns, parity: Parity { remainder: 0, modulus: 1 } }
            }
        }
    }

    fn grant_wishes(&mut self) {
        let mut masks = std::mem::take(&mut self.plan.queue);
        masks.clear();
        let function = self.function;
        for instruction in function.blocks.keys().flat_map(|block| function.instructions_of(block)) {
            for mention in function.uses(instruction).iter().chain(function.definitions(instruction)) {
                let (unit, column) = self.plan.columns[mention.vreg.index()];
                match mention.constraint {
                    Constraint::Fixed(reg) if bank_of(reg) == function.banks[mention.vreg] => {
                        if let Some(base) = (number(reg) + usize::from(mention.index)).checked_sub(column.into()) {
                            self.try_at(unit, base);
                        }
                    }
                    Constraint::PreferVcc if mention.index == 0 && column == 0 => {
                        masks.push((Reverse(u64::MAX - length(self.unit(unit).columns)), unit));
                    }
                    _ => {}
                }
            }
        }
        masks.sort_unstable();
        masks.dedup();
        masks.iter().for_each(|&(_, unit)| self.try_at(unit, VCC));
        self.plan.queue = masks;
    }

    fn try_at(&mut self, id: UnitId, base: usize) {
        let unit = self.unit(id);
        if self.plan.bases[id as usize].is_some() || base >= FILE_SIZE {
            return;
        }
        let is_vcc = unit.bank == Bank::Scalar && base >= VCC;
        let allowed = if is_vcc { RegisterSet::range(VCC..VCC + 2) } else { self.allowed.of(unit.bank) };
        if self.fitting_bases(&unit, allowed).contains(base) {
            self.settle(id, &unit, base);
        }
    }

    fn place_the_rest(&mut self) {
        let mut queue = std::mem::take(&mut self.plan.queue);
        queue.clear();
        let loners =
            self.plan.columns.iter().map(|&(unit, _)| unit).filter(|&unit| unit as usize >= self.groups.groups.len());
        for id in (0..self.groups.groups.len() as UnitId).chain(loners) {
            let unit = self.unit(id);
            let Some(start) = unit.columns.iter().filter_map(|column| column.first()).map(|it| it.from).min() else {
                continue;
            };
            if !unit.bank.is_slot() && self.plan.bases[id as usize].is_none() {
                let crosses_call = unit.columns.iter().any(|column| self.liveness.crosses_call(column));
                let width = unit.columns.len() as u64;
                queue.push((Reverse(u64::from(crosses_call) << 40 | width << 32 | u64::from(!start)), id));
            }
        }
        queue.sort_unstable();
        for &(_, id) in &queue {
            let unit = self.unit(id);
            let bases = self.fitting_bases(&unit, self.allowed.of(unit.bank));
            // A function pays for each register that it must save for its caller.
            let free_of_charge = match self.function.is_kernel {
                true => None,
                false => {
                    let unsaved = !RegisterSet::callee_saved(unit.bank) | self.plan.used[unit.bank as usize];
                    (bases & unsaved.windows(unit.columns.len(), 1)).first()
                }
            };
            if let Some(base) = free_of_charge.or(bases.first()) {
                self.settle(id, &unit, base);
            }
        }
        self.plan.queue = queue;
    }

    fn fitting_bases(&self, unit: &Unit, allowed: RegisterSet) -> RegisterSet {
        let mut bases = RegisterSet::congruent(unit.parity.remainder as usize, unit.parity.modulus as usize);
        for (offset, column) in unit.columns.iter().enumerate() {
            let mut free = allowed - self.plan.timelines[unit.bank as usize].booked(column);
            if self.liveness.crosses_call(column) {
                free = free & RegisterSet::callee_saved(unit.bank);
            }
            bases = bases & free >> offset;
        }
        bases
    }

    fn settle(&mut self, id: UnitId, unit: &Unit, base: usize) {
        self.plan.bases[id as usize] = Some(base as u8);
        for (number, column) in (base..).zip(unit.columns) {
            self.plan.timelines[unit.bank as usize].book(column, number);
            self.plan.used[unit.bank as usize].insert(number);
        }
    }
}

fn length(columns: &[Segments]) -> u64 {
    columns.iter().flatten().map(|segment| u64::from(segment.to - segment.from)).sum()
}
