//! Finds the loads and stores of a block that can become one access, and the loads that can become shorter.
//!
//! Accesses at constant distances from one base gather in a *group* for as long as nothing between them may touch the
//! same bytes. Each group is then cut into *runs*. A run's loads move up to its first, and its stores down to its last.

use crate::limits::Limits;
use rustc_hash::FxHashMap;
use std::ops::Range;
use wavelift_ir::memory::{Action, Aliasing, Descriptor, Extent, Relation, Stability};
use wavelift_ir::{
    Access, AccessFlags, AddressSpace, Block, Body, Demand, Flags, Intrinsic, Op, Type, Uniformity, Value,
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
    /// It is greater for a later access of the block.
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
    pub aliasing: Aliasing,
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
    /// The blocks with several accesses to LDS.
    pub lds_blocks: Vec<Block>,
    /// For each access in a run, one more than the indices of its cells. Only a load of three dwords can have two.
    cells_of: FxHashMap<Value, [u32; 2]>,
}

impl Merges {
    #[inline]
    pub fn cells_of(&self, value: Value) -> [Option<Cell>; 2] {
        let [first, second] = self.cells_of.get(&value).copied().unwrap_or_default();
        let cell = |index: u32| index.checked_sub(1).map(|index| self.cells[index as usize]);
        [cell(first), cell(second)]
    }
}

/// The bytes of `extent` that lie in the window with this number.
fn bytes_in(window: i64, extent: Extent) -> u128 {
    let below = |offset: i64| !u128::MAX.unbounded_shl((offset - window * WINDOW).clamp(0, WINDOW) as u32);
    below(extent.end()) & !below(extent.offset)
}

struct Group {
    id: u32,
    /// What its members have in common, with the extent of the first.
    members: Descriptor,
    base: Option<Value>,
    window: i64,
    flags: AccessFlags,
    /// For stores, the bytes that they write. For loads, those that have been written since the first.
    written: u128,
}

impl Group {
    /// Takes note of an access that follows, and tells whether the group stays open.
    fn survives(&mut self, later: &Descriptor) -> bool {
        let touched = || match self.members.relation(later) {
            _ if later.action == Action::Order => u128::MAX,
            Relation::Apart => 0,
            Relation::SameBase(_, extent) => bytes_in(self.window, extent),
            Relation::Unknown => u128::MAX,
        };
        if self.members.action == Action::Write {
            return later.aliasing.stability >= Stability::Unclobbered || self.written & touched() == 0;
        }
        if later.action == Action::Order
            || later.action == Action::Write && self.members.aliasing.stability == Stability::Changing
        {
            self.written |= touched();
        }
        self.written != u128::MAX
    }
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

/// `others` has the instructions that are no arithmetic, in order.
pub(super) fn plan(body: &Body, others: &[Value], demand: &Demand, uniformity: &Uniformity, limits: Limits) -> Merges {
    let (open, cells, merges) = (Vec::new(), Vec::new(), Merges::default());
    let mut planner = Planner { body, demand, uniformity, limits, open, next_group: 0, cells, merges };
    for of_block in others.chunk_by(|&first, &second| uniformity.home(first) == uniformity.home(second)) {
        let (block, first) = (uniformity.home(of_block[0]), planner.cells.len());
        of_block.iter().zip(0..).for_each(|(&value, order)| planner.visit(value, order));
        planner.open.clear();
        if planner.cells[first..].iter().filter(|cell| cell.access.space == AddressSpace::Local).nth(1).is_some() {
            planner.merges.lds_blocks.push(block);
        }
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

impl Planner<'_> {
    #[inline(never)]
    fn visit(&mut self, value: Value, order: u32) {
        let Some(descriptor) = Descriptor::of(self.body, value) else { return };
        // A load ends no group of loads.
        let is_harmless = |group: &Group| descriptor.action == Action::Read && group.members.action == Action::Read;
        if !self.open.iter().all(is_harmless) {
            self.open.retain_mut(|group| is_harmless(group) || group.survives(&descriptor));
        }
        if let (Some(access), Some(extent)) = (self.body[value].op.access(), descriptor.extent) {
            self.add_access(value, order, access, descriptor.without_scopes(), extent);
        }
    }

    fn add_access(&mut self, value: Value, order: u32, access: Access, members: Descriptor, place: Extent) {
        let (is_store, window) = (members.action == Action::Write, place.offset.div_euclid(WINDOW));
        let own = bytes_in(window, place);
        let is_alike = |group: &Group| {
            (group.base, group.window, group.flags) == (place.base, window, access.flags)
                && Descriptor { extent: members.extent, ..group.members } == members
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
                    self.open.push(Group {
                        id: self.next_group,
                        members,
                        base: place.base,
                        window,
                        flags: access.flags,
                        written,
                    });
                }
                self.next_group
            }
        };
        // The stores before this one may sink to here, so no later load of their bytes may rise above it.
        if let Some(sinking) = self.open.iter().find(|open| is_store && open.id == group).map(|open| open.written) {
            let loads = self.open.iter_mut().filter(|open| open.members.action == Action::Read);
            loads
                .filter(|open| (open.base, open.window) == (place.base, window))
                .for_each(|open| open.written |= sinking);
        }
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
                16.. if self.may_read_around(&whole) => self.cells.push(part(first, 4)),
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
            && self.body.stability(cell.value) >= Stability::Unclobbered
            && cell.access.align() >= 4
            && !self.uniformity.is_divergent(cell.value)
    }

    /// Whether the bytes beside those of a scalar load are never written either. `!invariant.load` does not say so.
    fn may_read_around(&self, cell: &Cell) -> bool {
        let is_marked = cell.access.flags.contains(AccessFlags::INVARIANT);
        cell.access.space.is_read_only() || !is_marked && self.body.stability(cell.value) == Stability::Invariant
    }

    /// Makes a run of as many of the first cells as it can, and gives their number.
    fn take_run(&mut self, cells: &[Cell]) -> usize {
        let (first, (base, _)) = (cells[0], self.body.base_and_offset(self.body.operands(cells[0].value)[0]));
        let is_scalar = self.is_scalar(&first);
        let may_have_gaps = is_scalar && self.may_read_around(&first);
        let is_argument = |base: Value| self.body[base].op == Op::Intrinsic(Intrinsic::KernargSegmentPtr);
        let in_segment = is_scalar && first.offset >= 0 && base.is_some_and(is_argument);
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
            if at % i64::from(step) != 0 || cell.end() - start > LONGEST_RUN || !may_have_gaps && cell.offset > end {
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
        if count > 1 || bytes != self.body.bytes_moved(first.value, first.access) {
            self.add_run(&cells[..count], Extent { base, offset, bytes }, access);
        }
        count
    }

    fn add_run(&mut self, cells: &[Cell], place: Extent, access: Access) {
        let (merges, address) = (&mut self.merges, self.body.operands(cells[0].value)[0]);
        let start = merges.cells.len();
        for cell in cells {
            merges.cells.push(Cell { run: merges.runs.len(), ..*cell });
            let indices = merges.cells_of.entry(cell.value).or_default();
            indices[usize::from(indices[0] != 0)] = merges.cells.len() as u32;
        }
        let cannot_wrap = place.base == Some(address) || self.body[address].flags.contains(Flags::NO_UNSIGNED_WRAP);
        merges.runs.push(Run {
            access: Access { narrow_bytes: (place.bytes % 4) as u8, ..access },
            aliasing: cells
                .iter()
                .map(|cell| self.body.aliasing(cell.value))
                .reduce(Aliasing::merged)
                .unwrap_or_default(),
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
