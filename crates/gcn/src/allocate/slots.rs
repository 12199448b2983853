//! Finds a place for each spill slot: a lane of a VGPR for a scalar, and an idle accumulation register or a dword of
//! the stack for a vector. The first places are booked like registers, so slots that are never live at once share them.

use super::coalesce::Groups;
use super::liveness::{Gap, Liveness, Segments};
use super::moves::Location;
use super::registers::{FILE_SIZE, RegisterSet, register};
use super::timeline::Timeline;
use crate::machine::{Bank, Function, Vreg};
use cranelift_entity::EntityRef;
use std::cmp::Reverse;

/// How many files' worth of places are shared. A slot that finds none of them free gets places of its own.
const SHARED_PAGES: usize = 4;

#[derive(Default)]
pub struct Slots {
    places: Vec<Option<Location>>,
    pub lanes: u32,
    pub stack_dwords: u32,
}

/// Numbered places in memory.
struct Memory {
    pages: Vec<Timeline>,
    gaps: Gap,
    count: usize,
}

/// Books the lowest neighbours among `places` that are free for `columns`.
fn book(timeline: &mut Timeline, columns: &[Segments], places: RegisterSet) -> Option<usize> {
    let free = columns.iter().enumerate().map(|(offset, column)| (places - timeline.booked(column)) >> offset);
    let first = free.fold(places, |starts, free| starts & free).first()?;
    (first..).zip(columns).for_each(|(place, column)| timeline.book(column, place));
    Some(first)
}

impl Memory {
    fn book(&mut self, columns: &[Segments]) -> usize {
        let shared = (0..SHARED_PAGES).find_map(|page| {
            if page == self.pages.len() {
                self.pages.push(Timeline::new(self.gaps));
            }
            Some(page * FILE_SIZE + book(&mut self.pages[page], columns, !RegisterSet::EMPTY)?)
        });
        let first = shared.unwrap_or(self.count.max(SHARED_PAGES * FILE_SIZE));
        self.count = self.count.max(first + columns.len());
        first
    }
}

impl Slots {
    pub fn clear(&mut self) {
        self.places.clear();
        (self.lanes, self.stack_dwords) = (0, 0);
    }

    #[inline]
    pub fn place(&self, slot: Vreg) -> Option<Location> {
        self.places.get(slot.index()).copied().flatten()
    }

    /// Places the slots of `bank`. Those that live through no call may have the accumulation registers in `idle`.
    pub fn assign(&mut self, function: &Function, liveness: &Liveness, groups: &Groups, bank: Bank, idle: RegisterSet) {
        let slots = || function.banks.keys().filter(|&vreg| function.banks[vreg] == bank);
        // A group goes by its number, and a slot that is in none by its own after all those.
        let id_of = |slot: Vreg| groups.groups.len() + slot.index();
        let grouped = groups.groups.iter().enumerate().filter(|(_, group)| group.bank == bank);
        let alone = slots().filter(|&slot| groups.seat(slot).is_none());
        let alone = alone.map(|slot| (id_of(slot), std::slice::from_ref(liveness.segments(slot))));
        let mut units: Vec<_> = grouped.map(|(id, group)| (id, &group.columns[..])).chain(alone).collect();
        units.retain(|(_, columns)| columns.iter().any(|column| !column.is_empty()));
        units.sort_by_key(|(_, columns)| (Reverse(columns.len()), columns[0].first().map(|segment| segment.from)));

        let mut registers = (!idle.is_empty()).then(|| Timeline::new(liveness.gap_count()));
        let mut memory = Memory { pages: Vec::new(), gaps: liveness.gap_count(), count: 0 };
        let mut bookings = vec![None; groups.groups.len() + function.banks.len()];
        for (id, columns) in units {
            let registers = registers.as_mut().filter(|_| !columns.iter().any(|column| liveness.crosses_call(column)));
            let in_registers = registers.and_then(|timeline| book(timeline, columns, idle));
            bookings[id] = Some((in_registers.unwrap_or_else(|| memory.book(columns)), in_registers.is_some()));
        }
        self.places.resize(function.banks.len(), None);
        for slot in slots() {
            let (id, column) = match groups.seat(slot) {
                Some(seat) => (seat.group as usize, (seat.offset - groups.groups[seat.group as usize].low) as usize),
                None => (id_of(slot), 0),
            };
            self.places[slot.index()] = bookings[id].map(|(first, is_register)| match (is_register, bank) {
                (true, _) => Location::Register(register(Bank::Accumulator, first + column)),
                (false, Bank::ScalarSlot) => Location::Lane((first + column) as u32),
                (false, _) => Location::Stack((first + column) as u32),
            });
        }
        *if bank == Bank::ScalarSlot { &mut self.lanes } else { &mut self.stack_dwords } = memory.count as u32;
    }
}
