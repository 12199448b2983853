//! Finds a place for each spill slot: a lane of a VGPR for a scalar, and a dword of the stack for a vector. The first
//! places are booked like registers, so slots that are never live at once share them.

use super::coalesce::{Groups, Unit};
use super::colour::Colouring;
use super::interference::Interference;
use super::liveness::Liveness;
use super::moves::Location;
use super::registers::RegisterSet;
use crate::machine::{Bank, Function, Instruction, Kind, Vreg};
use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;

/// How many places are shared. A slot that finds none of them free gets places of its own.
const SHARED_PLACES: usize = 1024;

/// The most dwords that one instruction loads.
const WIDEST_LOAD: usize = 4;

/// Units that are to lie side by side.
type Row = SmallVec<[Unit; WIDEST_LOAD]>;

#[derive(Default)]
pub struct Slots {
    /// Slots are made late, so the table starts at the first of them.
    first: usize,
    places: Vec<Option<Location>>,
    pub lanes: u32,
    pub stack_dwords: u32,
}

impl Slots {
    pub fn clear(&mut self) {
        self.places.clear();
        (self.lanes, self.stack_dwords) = (0, 0);
    }

    #[inline]
    pub fn place(&self, slot: Vreg) -> Option<Location> {
        self.places.get(slot.index().wrapping_sub(self.first)).copied().flatten()
    }

    /// Places the slots of `bank`, some of which stand in `rows`.
    pub fn assign(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        groups: &Groups,
        bank: Bank,
        mut rows: Vec<Row>,
    ) {
        let mut is_in_row = vec![false; groups.unit_count()];
        rows.iter().flatten().for_each(|&unit| is_in_row[unit as usize] = true);
        let others = groups.slot_units(function, liveness, bank).into_iter().filter(|&unit| !is_in_row[unit as usize]);
        rows.extend(others.map(|unit| smallvec![unit]));
        let columns_of =
            |row: &Row| SmallVec::<[_; 8]>::from_iter(row.iter().flat_map(|&it| groups.columns(liveness, it)));
        rows.sort_by_cached_key(|row| {
            let columns = columns_of(row);
            (Reverse(columns.len()), columns[0].first().map(|segment| segment.from))
        });

        let (mut shared, mut count) = (Interference::new(SHARED_PLACES, liveness.gap_count()), 0);
        let mut bookings = vec![None; groups.unit_count()];
        for row in rows {
            let columns = columns_of(&row);
            let starts = RegisterSet::range(0..SHARED_PLACES + 1 - columns.len());
            let first = shared.first_free_tuple(columns.iter().copied(), &starts, u64::MAX);
            first.inspect(|&first| shared.book_tuple(columns.iter().copied(), first));
            let first = first.unwrap_or(count.max(SHARED_PLACES));
            count = count.max(first + columns.len());
            (first..).zip(row).for_each(|(place, unit)| bookings[unit as usize] = Some(place as u32));
        }
        let slots = || function.banks.keys().filter(|&vreg| function.banks[vreg] == bank);
        if self.places.is_empty() {
            self.first = slots().next().map_or(function.banks.len(), Vreg::index);
        }
        self.places.resize(function.banks.len() - self.first, None);
        let location = if bank == Bank::ScalarSlot { Location::Lane } else { Location::Stack };
        for slot in slots() {
            let (unit, column) = groups.unit_of(slot);
            self.places[slot.index() - self.first] =
                bookings[unit as usize].map(|first| location(first + column as u32));
        }
        *if bank == Bank::ScalarSlot { &mut self.lanes } else { &mut self.stack_dwords } = count as u32;
    }
}

/// The lone slots that are reloaded one after another into neighbouring registers, so that one load can do for all.
/// Inner loops choose first.
pub fn reloaded_together(function: &Function, groups: &Groups, colouring: &Colouring) -> Vec<Row> {
    let as_reload = |instruction: &Instruction| match (function.uses(instruction), function.definitions(instruction)) {
        ([slot], [result]) if instruction.kind == Kind::Copy && function.banks[slot.vreg] == Bank::VectorSlot => {
            Some((groups.unit_of(slot.vreg).0, colouring.colour(result.vreg)?))
                .filter(|&(unit, _)| groups.width(unit) == 1)
        }
        _ => None,
    };
    let mut blocks: Vec<_> = function.blocks.keys().collect();
    blocks.sort_by_key(|&block| Reverse(function.blocks[block].heat()));
    let (mut rows, mut is_in_row) = (Vec::new(), vec![false; groups.unit_count()]);
    for block in blocks {
        let follows = |first: &Instruction, second: &Instruction| {
            as_reload(first).is_some_and(|(_, reg)| as_reload(second).is_some_and(|(_, next)| next == reg.plus(1)))
        };
        for run in function
            .instructions_of(block)
            .chunk_by(follows)
            .flat_map(|run| run.chunks(WIDEST_LOAD))
            .filter(|it| it.len() > 1)
        {
            let mut row: Row = run.iter().filter_map(as_reload).map(|(unit, _)| unit).collect();
            row.retain(|unit| !std::mem::replace(&mut is_in_row[*unit as usize], true));
            rows.extend((!row.is_empty()).then_some(row));
        }
    }
    rows
}
