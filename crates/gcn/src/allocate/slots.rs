//! Finds a place for each spill slot: a lane of a VGPR for a scalar, and an idle accumulation register or a dword of
//! the stack for a vector. The first places are booked like registers, so slots that are never live at once share them.

use super::coalesce::{Groups, Unit};
use super::interference::Interference;
use super::liveness::{Liveness, Segment};
use super::moves::Location;
use super::registers::{FILE_SIZE, RegisterSet, bank_of, number, register};
use crate::machine::{Bank, Function, Vreg};
use cranelift_entity::EntityRef;
use std::cmp::Reverse;
use wavelift_isa::Reg;

/// How many files' worth of places are shared. A slot that finds none of them free gets places of its own.
const SHARED_PAGES: usize = 4;

#[derive(Default)]
pub struct Slots {
    /// Slots are made late, so the table starts at the first of them.
    first: usize,
    places: Vec<Option<Location>>,
    /// The accumulation registers among them.
    pub registers: RegisterSet,
    pub lanes: u32,
    pub stack_dwords: u32,
}

/// Numbered places in memory.
struct Memory {
    pages: [Interference; SHARED_PAGES],
    count: usize,
}

/// Books the lowest neighbours among `places` that are free for `columns`.
fn book<'a>(
    page: &mut Interference,
    columns: impl ExactSizeIterator<Item = &'a [Segment]> + Clone,
    places: RegisterSet,
) -> Option<usize> {
    let first = page.first_free_tuple(columns.clone(), places.windows(columns.len(), 1))?;
    page.book_tuple(columns, first);
    Some(first)
}

impl Memory {
    fn book<'a>(&mut self, columns: impl ExactSizeIterator<Item = &'a [Segment]> + Clone) -> usize {
        let mut pages = self.pages.iter_mut().enumerate();
        let shared =
            pages.find_map(|(at, page)| Some(at * FILE_SIZE + book(page, columns.clone(), !RegisterSet::EMPTY)?));
        let first = shared.unwrap_or(self.count.max(SHARED_PAGES * FILE_SIZE));
        self.count = self.count.max(first + columns.len());
        first
    }
}

impl Slots {
    pub fn clear(&mut self) {
        self.places.clear();
        (self.registers, self.lanes, self.stack_dwords) = (RegisterSet::EMPTY, 0, 0);
    }

    #[inline]
    pub fn place(&self, slot: Vreg) -> Option<Location> {
        self.places.get(slot.index().wrapping_sub(self.first)).copied().flatten()
    }

    pub fn has_register(&self, reg: Reg) -> bool {
        bank_of(reg) == Bank::Accumulator && self.registers.contains(number(reg))
    }

    /// Places the slots of `bank`. Those that live through no call may have the accumulation registers in `idle`.
    pub fn assign(&mut self, function: &Function, liveness: &Liveness, groups: &Groups, bank: Bank, idle: RegisterSet) {
        let slots = || function.banks.keys().filter(|&vreg| function.banks[vreg] == bank);
        let grouped = groups.roots().filter(|&(_, of)| of == bank).map(|(unit, _)| unit);
        let alone = slots().filter(|&slot| !groups.is_member(slot)).map(|slot| slot.index() as Unit);
        let columns_of = |unit| groups.columns(liveness, unit);
        let mut units: Vec<Unit> = grouped.chain(alone).filter(|&it| columns_of(it).any(|it| !it.is_empty())).collect();
        units.sort_by_cached_key(|&unit| {
            (Reverse(groups.width(unit)), columns_of(unit).next().and_then(|column| Some(column.first()?.from)))
        });

        let mut registers = (!idle.is_empty()).then(|| Interference::new(liveness.gap_count()));
        let mut memory = Memory { pages: std::array::from_fn(|_| Interference::new(liveness.gap_count())), count: 0 };
        let mut bookings = vec![None; groups.unit_count()];
        for unit in units {
            let registers = registers.as_mut().filter(|_| !columns_of(unit).any(|it| liveness.crosses_call(it)));
            let in_registers = registers.and_then(|registers| book(registers, columns_of(unit), idle));
            let first = in_registers.unwrap_or_else(|| memory.book(columns_of(unit)));
            bookings[unit as usize] = Some((first as u32, in_registers.is_some()));
        }
        if self.places.is_empty() {
            self.first = slots().next().map_or(function.banks.len(), Vreg::index);
        }
        self.places.resize(function.banks.len() - self.first, None);
        for slot in slots() {
            let (unit, column) = groups.unit_of(slot);
            let booking = bookings[unit as usize].map(|(first, is_register)| (first + column as u32, is_register));
            if let Some((number, true)) = booking {
                self.registers.insert(number as usize);
            }
            self.places[slot.index() - self.first] = booking.map(|(place, is_register)| match (is_register, bank) {
                (true, _) => Location::Register(register(Bank::Accumulator, place as usize)),
                (false, Bank::ScalarSlot) => Location::Lane(place),
                (false, _) => Location::Stack(place),
            });
        }
        *if bank == Bank::ScalarSlot { &mut self.lanes } else { &mut self.stack_dwords } = memory.count as u32;
    }
}
