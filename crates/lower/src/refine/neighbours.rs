//! Finds the loads and stores of a block that can become one access, and the loads that can become shorter.
//!
//! Accesses at constant distances from one base gather in a *group* for as long as nothing between them may touch the
//! same bytes. Each group is then cut into *runs*. A run's loads move up to its first, and its stores down to its last.

use crate::demand::Demand;
use crate::limits::Limits;
use std::ops::Range;
use wavelift_ir::{
    Access, AccessFlags, AddressSpace, Body, Effects, EntityRef, Flags, Intrinsic, Op, Ordering, Type, Uniformity,
    Value,
};

/// A group lies within so many aligned bytes, so that a mask has a bit for each.
const WINDOW: i64 = 128;
const MAX_OPEN_GROUPS: usize = 12;
const LONGEST_RUN: i64 = 64;
/// The argument segment starts, and may be read up to, a multiple of this.
const ARGUMENT_GRANULE: u64 = 16;

/// An access, or the part of a load that is needed.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub value: Value,
    /// Which of the value's dwords it starts with.
    pub first_dword: u32,
    pub offset: i64,
    pub bytes: u32,
    pub run: usize,
    access: Access,
    group: u32,
    /// Its place in the block.
    order: u32,
}

impl Cell {
    fn end(&self) -> i64 {
        self.offset + i64::from(self.bytes)
    }
}

#[derive(Clone)]
pub(super) struct Run {
    pub access: Access,
    /// `None` if the address is a constant.
    pub base: Option<Value>,
    pub offset: i64,
    pub address_type: Type,
    pub address_flags: Flags,
    pub bytes: u32,
    pub cells: Range<usize>,
    /// The store in whose place all are made.
    pub last: Value,
    /// The merged load, once it is made.
    pub loaded: Option<Value>,
}

#[derive(Default)]
pub(super) struct Merges {
    pub runs: Vec<Run>,
    pub cells: Vec<Cell>,
    /// For each value, one more than the indices of its cells. Only a load of three dwords can have two.
    cells_of: Vec<[u32; 2]>,
}

impl Merges {
    pub fn cells_of(&self, value: Value) -> [Option<Cell>; 2] {
        let indices = self.cells_of.get(value.index()).copied().unwrap_or_default();
        indices.map(|index| index.checked_sub(1).map(|index| self.cells[index as usize]))
    }
}

/// Where an access goes.
#[derive(Clone, Copy)]
struct Place {
    space: AddressSpace,
    base: Option<Value>,
    offset: i64,
    bytes: u32,
}

impl Place {
    fn of(body: &Body, value: Value, access: Access) -> Self {
        let (base, offset) = body.base_and_offset(body.operands(value)[0]);
        Self { space: access.space, base, offset, bytes: body.bytes_moved(value, access) }
    }

    fn window(self) -> i64 {
        self.offset.div_euclid(WINDOW)
    }

    /// The bytes that this may touch in the window of `other`.
    fn bytes_near(self, other: Place, body: &Body) -> u128 {
        let object = |place: Place| place.base.filter(|&base| matches!(body[base].op, Op::SlotAddress(_)));
        if self.base == other.base && self.space == other.space {
            let below =
                |offset: i64| !u128::MAX.unbounded_shl((offset - other.window() * WINDOW).clamp(0, WINDOW) as u32);
            below(self.offset + i64::from(self.bytes)) & !below(self.offset)
        } else if !self.space.overlaps(other.space) || object(self).and(object(other)).is_some() {
            0
        } else {
            u128::MAX
        }
    }
}

struct Group {
    id: u32,
    /// That of its first member.
    place: Place,
    flags: AccessFlags,
    is_store: bool,
    /// For stores, the bytes that they write. For loads, those that have been written since the first.
    written: u128,
}

struct Planner<'a> {
    body: &'a Body,
    demand: &'a Demand,
    uniformity: &'a Uniformity,
    limits: Limits,
    open: Vec<Group>,
    next_group: u32,
    cells: Vec<Cell>,
    merges: Merges,
}

pub(super) fn plan(body: &Body, demand: &Demand, uniformity: &Uniformity, limits: Limits) -> Merges {
    let (open, cells, merges) = (Vec::new(), Vec::new(), Merges::default());
    let mut planner = Planner { body, demand, uniformity, limits, open, next_group: 0, cells, merges };
    for data in body.blocks.values() {
        data.insts.iter().zip(0..).for_each(|(&value, order)| planner.visit(value, order));
        planner.open.clear();
    }
    let mut cells = std::mem::take(&mut planner.cells);
    cells.sort_unstable_by_key(|cell| (cell.group, cell.offset, std::cmp::Reverse(cell.bytes), cell.order));
    for mut rest in cells.chunk_by(|first, second| first.group == second.group) {
        while !rest.is_empty() {
            rest = &rest[planner.take_run(rest)..];
        }
    }
    planner.merges
}

/// Whether no store before the load can have changed what it reads.
pub(super) fn is_settled(space: AddressSpace, flags: AccessFlags) -> bool {
    space.is_read_only() || flags.contains(AccessFlags::UNCLOBBERED)
}

impl Planner<'_> {
    #[inline]
    fn visit(&mut self, value: Value, order: u32) {
        match self.body[value].op {
            op @ (Op::Load(access) | Op::Store(access)) if access.ordering == Ordering::NotAtomic => {
                self.visit_access(value, order, access, matches!(op, Op::Store(_)));
            }
            // A stack restore frees what was stored to, and some intrinsics read memory.
            op if op.effects() == Effects::Writes => self.open.clear(),
            op @ (Op::Intrinsic(_) | Op::Native(_)) if op.effects() == Effects::Reads => {
                self.open.retain(|it| !it.is_store)
            }
            _ => {}
        }
    }

    fn visit_access(&mut self, value: Value, order: u32, access: Access, is_store: bool) {
        let (body, place) = (self.body, Place::of(self.body, value, access));
        if is_store || !is_settled(access.space, access.flags) || !access.is_simple() {
            self.open.retain_mut(|group| {
                let touched = place.bytes_near(group.place, body);
                if is_store && !group.is_store && !is_settled(group.place.space, group.flags) {
                    group.written |= touched;
                }
                if group.is_store { group.written & touched == 0 } else { group.written != u128::MAX }
            });
        }
        if !access.is_simple() {
            return;
        }
        let own = place.bytes_near(place, body);
        let is_alike = |group: &Group| {
            (group.place.base, group.place.space, group.place.window(), group.flags, group.is_store)
                == (place.base, place.space, place.window(), access.flags, is_store)
        };
        let is_inside = own.count_ones() == place.bytes;
        let group = match self.open.iter_mut().find(|group| is_inside && is_alike(group) && group.written & own == 0) {
            Some(group) => {
                group.written |= if is_store { own } else { 0 };
                group.id
            }
            None => {
                self.next_group += 1;
                if self.open.len() == MAX_OPEN_GROUPS {
                    self.open.remove(0);
                }
                if is_inside {
                    let written = if is_store { own } else { 0 };
                    self.open.push(Group { id: self.next_group, place, flags: access.flags, is_store, written });
                }
                self.next_group
            }
        };
        let cell =
            Cell { value, first_dword: 0, offset: place.offset, bytes: place.bytes, run: 0, access, group, order };
        if is_store || place.bytes <= 4 { self.cells.push(cell) } else { self.add_needed_dwords(cell) }
    }

    fn add_needed_dwords(&mut self, whole: Cell) {
        let needed = self.demand.dwords_of(whole.value, self.body[whole.value].ty);
        let part = |first_dword: u32, dwords: u32| Cell {
            first_dword,
            offset: whole.offset + i64::from(4 * first_dword),
            bytes: 4 * dwords,
            access: whole.access.at_offset((4 * first_dword).into()),
            ..whole
        };
        let (first, dwords) = (needed.trailing_zeros(), 64 - needed.leading_zeros() - needed.trailing_zeros());
        let trimmed = part(first, dwords);
        if self.is_scalar(&trimmed) && !self.limits.allows_scalar(dwords) {
            // What the alignment rounds up to lies in the same page.
            match trimmed.access.align() {
                16.. => self.cells.push(part(first, 4)),
                _ => self.cells.extend([part(first, 2), part(first + 2, 1)]),
            }
        } else {
            self.cells.push(if self.limits.allows(trimmed.access, trimmed.bytes) { trimmed } else { whole });
        }
    }

    /// Whether the scalar unit will make this access.
    fn is_scalar(&self, cell: &Cell) -> bool {
        matches!(self.body[cell.value].op, Op::Load(_))
            && !self.limits.is_terascale
            && is_settled(cell.access.space, cell.access.flags)
            && cell.access.align() >= 4
            && !self.uniformity.is_divergent(cell.value)
    }

    /// Makes a run of as many of the first cells as it can, and gives their number.
    fn take_run(&mut self, cells: &[Cell]) -> usize {
        let (first, place) = (cells[0], Place::of(self.body, cells[0].value, cells[0].access));
        let is_scalar = self.is_scalar(&first);
        let is_argument = |base: Value| self.body[base].op == Op::Intrinsic(Intrinsic::KernargSegmentPtr);
        let in_segment = is_scalar && first.offset >= 0 && place.base.is_some_and(is_argument);
        // Starting at an even dword leaves pointers in aligned pairs of registers.
        let start = if in_segment && cells.get(1).is_some_and(|next| next.bytes >= 8) {
            first.offset & !7
        } else {
            first.offset
        };
        let mut access = first.access.at_offset((first.offset - start) as u64);
        let (mut best, mut end, mut used) = ((1, first.offset, first.bytes, first.access), start, 0);
        for (cell, count) in cells.iter().zip(1..) {
            let at = cell.offset - start;
            let step = cell.bytes.next_power_of_two().min(if is_scalar { 16 } else { 8 });
            if at % i64::from(step) != 0 || cell.end() - start > LONGEST_RUN || !is_scalar && cell.offset > end {
                break;
            }
            used += (cell.end() - end.max(cell.offset)).max(0) as u32;
            end = end.max(cell.end());
            access.align_log2 = access.align_log2.max(cell.access.at_offset(at as u64).align_log2);
            let mut bytes = (end - start) as u32;
            let longer = bytes.next_power_of_two();
            if in_segment && start as u64 + u64::from(longer) <= (end as u64).next_multiple_of(ARGUMENT_GRANULE) {
                bytes = longer;
            }
            let fits = match is_scalar && bytes > 2 {
                true => bytes.is_multiple_of(4) && self.limits.allows_scalar(bytes / 4) && 2 * used > bytes.min(32) - 4,
                false => self.limits.allows(access, bytes) && (is_fast(access, bytes) || bytes == first.bytes),
            };
            if fits && count > 1 {
                best = (count, start, bytes, access);
            }
        }
        let (count, offset, bytes, access) = best;
        if count > 1 || bytes != place.bytes {
            self.add_run(&cells[..count], Place { offset, bytes, ..place }, access);
        }
        count
    }

    fn add_run(&mut self, cells: &[Cell], place: Place, access: Access) {
        let (merges, address) = (&mut self.merges, self.body.operands(cells[0].value)[0]);
        merges.cells_of.resize(self.body.value_count(), [0; 2]);
        let start = merges.cells.len();
        for cell in cells {
            merges.cells.push(Cell { run: merges.runs.len(), ..*cell });
            let indices = &mut merges.cells_of[cell.value.index()];
            indices[usize::from(indices[0] != 0)] = merges.cells.len() as u32;
        }
        let cannot_wrap = place.base == Some(address) || self.body[address].flags.contains(Flags::NO_UNSIGNED_WRAP);
        merges.runs.push(Run {
            access: Access { narrow_bytes: (place.bytes % 4) as u8, ..access },
            base: place.base,
            offset: place.offset,
            address_type: self.body[address].ty,
            address_flags: if cannot_wrap && place.offset >= 0 { Flags::NO_UNSIGNED_WRAP } else { Flags::empty() },
            bytes: place.bytes,
            cells: start..merges.cells.len(),
            last: cells.iter().max_by_key(|cell| cell.order).map_or(cells[0].value, |cell| cell.value),
            loaded: None,
        });
    }
}

/// LDS and the stack take a misaligned access apart again.
fn is_fast(access: Access, bytes: u32) -> bool {
    access.align() >= bytes.min(4).into() || matches!(access.space, AddressSpace::Global | AddressSpace::Constant)
}
