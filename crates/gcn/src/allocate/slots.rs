//! Finds a place for each spill slot: a lane of a VGPR for a scalar, and an idle accumulation register or a dword of
//! the stack for a vector. Places are used again once their slots are dead.

use super::coalesce::Groups;
use super::liveness::{Gap, Liveness, Segments};
use super::moves::Location;
use super::registers::{RegisterSet, register};
use crate::machine::{Bank, Function, Vreg};
use cranelift_entity::EntityRef;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// How many runs of free places are tried for a wide slot before it is put at the end.
const SEARCH_LIMIT: usize = 64;

#[derive(Default)]
pub struct Slots {
    places: Vec<Option<Location>>,
    pub lanes: u32,
    pub stack_dwords: u32,
}

/// The slots of one group, or one slot alone.
struct Tenant<'a> {
    from: Gap,
    columns: &'a [Segments],
    /// The group's number, or the slot's after all those.
    id: usize,
}

/// Numbered places that are let for a time.
#[derive(Default)]
struct Lodgings {
    free: BTreeSet<u32>,
    leases: BinaryHeap<Reverse<(Gap, u32)>>,
    count: u32,
}

impl Lodgings {
    /// The first of as many neighbouring places as the tenant has columns, if they lie below `limit`.
    fn lease(&mut self, tenant: &Tenant, limit: u32) -> Option<u32> {
        while let Some(&Reverse((_, place))) = self.leases.peek().filter(|lease| lease.0.0 <= tenant.from) {
            self.leases.pop();
            self.free.insert(place);
        }
        let width = tenant.columns.len() as u32;
        let fits = |&first: &u32| (first..first + width).all(|place| place >= self.count || self.free.contains(&place));
        let first = self.free.iter().copied().take(SEARCH_LIMIT).find(fits).unwrap_or(self.count);
        if first + width > limit {
            return None;
        }
        for (place, column) in (first..).zip(tenant.columns) {
            self.free.remove(&place);
            self.leases.push(Reverse((column.last().map_or(0, |segment| segment.to), place)));
        }
        self.count = self.count.max(first + width);
        Some(first)
    }
}

impl Slots {
    pub fn clear(&mut self) {
        self.places.clear();
        (self.lanes, self.stack_dwords) = (0, 0);
    }

    pub fn place(&self, slot: Vreg) -> Option<Location> {
        self.places.get(slot.index()).copied().flatten()
    }

    /// Places the slots of `bank`. Those that live through no call may have the accumulation registers in `idle`.
    pub fn assign(&mut self, function: &Function, liveness: &Liveness, groups: &Groups, bank: Bank, idle: RegisterSet) {
        let slots = || function.banks.keys().filter(|&vreg| function.banks[vreg] == bank);
        let grouped = groups.groups.iter().enumerate().filter(|(_, group)| group.bank == bank);
        let alone = slots().filter(|&slot| groups.seat(slot).is_none());
        let alone =
            alone.map(|slot| (groups.groups.len() + slot.index(), std::slice::from_ref(liveness.segments(slot))));
        let mut tenants: Vec<Tenant> = (grouped.map(|(id, group)| (id, &group.columns[..])).chain(alone))
            .filter_map(|(id, columns)| {
                let from = columns.iter().filter_map(|column| column.first()).map(|segment| segment.from).min()?;
                Some(Tenant { from, columns, id })
            })
            .collect();
        tenants.sort_unstable_by_key(|tenant| (tenant.from, tenant.id));

        let idle: Vec<usize> = idle.iter().collect();
        let (mut registers, mut memory) = (Lodgings::default(), Lodgings::default());
        let mut leases = vec![None; groups.groups.len() + function.banks.len()];
        for tenant in &tenants {
            let is_safe = !tenant.columns.iter().any(|column| liveness.crosses_call(column));
            let in_registers = is_safe.then(|| registers.lease(tenant, idle.len() as u32)).flatten();
            leases[tenant.id] =
                in_registers.map(|first| (first, true)).or_else(|| Some((memory.lease(tenant, u32::MAX)?, false)));
        }
        self.places.resize(function.banks.len(), None);
        for slot in slots() {
            let (id, column) = match groups.seat(slot) {
                Some(seat) => (seat.group as usize, (seat.offset - groups.groups[seat.group as usize].low) as u32),
                None => (groups.groups.len() + slot.index(), 0),
            };
            self.places[slot.index()] = leases[id].map(|(first, is_register)| match (is_register, bank) {
                (true, _) => Location::Register(register(Bank::Accumulator, idle[(first + column) as usize])),
                (false, Bank::ScalarSlot) => Location::Lane(first + column),
                (false, _) => Location::Stack(first + column),
            });
        }
        *if bank == Bank::ScalarSlot { &mut self.lanes } else { &mut self.stack_dwords } = memory.count;
    }
}
