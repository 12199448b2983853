//! Joins virtual registers into *groups* whose members keep fixed distances, so that moves between them vanish.
//!
//! A group is a row of *columns*, one for each register that it will take. Values share a column if a phi or a tied
//! operand links them and they are never live at once, and the dwords of a tuple stand in neighbouring columns. Where a
//! dword cannot stand in its column, the column is kept free at that instruction for a copy. Inner loops choose first.

use super::demand::{earlier_twin, operands, tied_definition};
use super::inactive_lanes::end_for_waiting_lanes;
use super::liveness::{Gap, Liveness, Segment, Segments, covers, segment_after};
use super::registers::alignment;
use crate::machine::{Bank, Function, Incoming, Instruction, Kind, Mention, Place, Vreg};
use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;
use wavelift_isa::{Access, Category, Op, Setting, Target, op};

/// Tuples that overlap in part would otherwise chain into groups that fit nowhere.
const WIDEST_CHAIN: usize = 4;
const LONGEST_CLAUSE: usize = 15;

/// A column, by its distance from its group's origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seat {
    pub group: u32,
    pub offset: i32,
}

impl Seat {
    fn plus(self, distance: i32) -> Self {
        Self { offset: self.offset + distance, ..self }
    }
}

/// The numbers of the registers that something may start at: those with this remainder.
#[derive(Clone, Copy, Debug)]
pub struct Parity {
    pub remainder: i32,
    pub modulus: i32,
}

impl Parity {
    fn multiple_of(modulus: usize) -> Self {
        Self { remainder: 0, modulus: modulus as i32 }
    }

    /// The same demand, put on the register that lies `distance` further up.
    pub fn plus(self, distance: i32) -> Self {
        Self { remainder: (self.remainder + distance).rem_euclid(self.modulus), ..self }
    }

    fn and(self, other: Self) -> Option<Self> {
        let (fine, coarse) = if self.modulus < other.modulus { (self, other) } else { (other, self) };
        (coarse.remainder % fine.modulus == fine.remainder).then_some(coarse)
    }
}

pub struct Group {
    pub bank: Bank,
    /// Empty once the group has joined another.
    pub columns: SmallVec<[Segments; 2]>,
    /// The offset of the first column.
    pub low: i32,
    pub origin_parity: Parity,
    /// Where the origin went.
    joined: Option<Seat>,
}

impl Group {
    fn column(&self, offset: i32) -> Option<&Segments> {
        self.columns.get(usize::try_from(offset - self.low).ok()?)
    }

    fn offsets(&self) -> std::ops::Range<i32> {
        self.low..self.low + self.columns.len() as i32
    }
}

#[derive(Clone, Copy)]
enum Affinity {
    Same(Vreg, Vreg),
    /// A used operand that is wide or tied, by its first mention, and the first register of what is tied to it.
    Operand {
        mention: u32,
        gap: Gap,
        tied: Option<Vreg>,
    },
}

#[derive(Default)]
pub struct Groups {
    pub groups: Vec<Group>,
    /// None for a register that is linked to no other.
    seats: Vec<Option<Seat>>,
    /// Where the operands that need copies are gathered, by their first mentions.
    pub gathered: Vec<(u32, Seat)>,
    /// Each with its weight.
    affinities: Vec<(u32, Affinity)>,
}

/// The operation that does the same with its third source in its destination, and has a short form.
pub fn accumulating_form(instruction: &Instruction, target: &Target) -> Option<Op> {
    let short = match instruction.inst.op {
        op::V_FMA_F32 => op::V_FMAC_F32,
        op::V_MAD_F32 => op::V_MAC_F32,
        _ => return None,
    };
    let is_plain = instruction.inst.mods == instruction.inst.op.neutral_modifiers() && !instruction.inst.form.is_dpp();
    (instruction.kind == Kind::Real && is_plain && target.has_op(short)).then_some(short)
}

impl Groups {
    pub fn build(&mut self, function: &Function, liveness: &Liveness, target: &Target) {
        self.groups.clear();
        self.gathered.clear();
        self.seats.clear();
        self.seats.resize(function.banks.len(), None);
        let mut affinities = std::mem::take(&mut self.affinities);
        self.collect(function, liveness, target, &mut affinities);
        for &vreg in &function.read_in_waiting_lanes {
            if let Some(end) = end_for_waiting_lanes(function, liveness, vreg) {
                let seat = self.seat_or_new(function, liveness, vreg);
                let column = &mut self.groups[seat.group as usize].columns[seat.offset as usize];
                *column = smallvec![Segment { from: column[0].from, to: end.max(column[column.len() - 1].to) }];
            }
        }
        affinities.sort_by_key(|&(weight, _)| Reverse(weight));
        for (_, affinity) in affinities.drain(..) {
            match affinity {
                Affinity::Same(first, second) => {
                    let seats = [first, second].map(|vreg| self.seat_or_new(function, liveness, vreg));
                    self.join(seats[0], seats[1], |_, _| true);
                }
                Affinity::Operand { mention, gap, tied } => self.gather(function, liveness, target, mention, gap, tied),
            }
        }
        self.affinities = affinities;
    }

    /// Makes a group of each wide result, and lists what else should be joined.
    fn collect(&mut self, function: &Function, liveness: &Liveness, target: &Target, found: &mut Vec<(u32, Affinity)>) {
        for (id, block) in function.blocks.iter() {
            let (weight, mut clause) = (block.loop_depth + 1, 0);
            for phi in function.phis_of(id) {
                let predecessors = block.predecessors(function.banks[phi.result].graph());
                for (&from, &incoming) in predecessors.iter().zip(function.incoming_of(phi)) {
                    if let Incoming::Register(vreg) = incoming
                        && function.banks[vreg] == function.banks[phi.result]
                    {
                        let weight = weight.min(function.blocks[from].loop_depth + 1);
                        found.push((weight, Affinity::Same(phi.result, vreg)));
                    }
                }
            }
            for (gap, instruction) in (liveness.first_gap(id)..).zip(function.instructions_of(id)) {
                let (uses, definitions) = (function.uses(instruction), function.definitions(instruction));
                for (_, result) in operands(definitions) {
                    if result.len() > 1 || result[0].constraint.is_early() {
                        self.add_result(function, liveness, target, result, gap);
                    }
                }
                for (position, operand) in operands(uses).filter(|it| it.1[0].fixed().is_none()) {
                    let tied = tied_definition(definitions, position).map(|at| definitions[at].vreg);
                    if operand.len() > 1 && earlier_twin(uses, position).is_none() || tied.is_some() {
                        let mention = instruction.uses.start + position as u32;
                        found.push((weight, Affinity::Operand { mention, gap, tied }));
                    }
                }
                if target.xnack() != Setting::Off {
                    clause = self.extend_clause(
                        function,
                        liveness,
                        clause,
                        &function.instructions_of(id)[..=(gap - liveness.first_gap(id)) as usize],
                        gap,
                    );
                }
                if let (Some(_), [result], [.., addend]) = (accumulating_form(instruction, target), definitions, uses)
                    && addend.place == Place::Source(2)
                    && function.banks[addend.vreg] == Bank::Vector
                    && !liveness.is_live(addend.vreg, gap + 1)
                {
                    found.push((0, Affinity::Same(addend.vreg, result.vreg)));
                }
            }
        }
    }

    /// Loads in a row form a clause, which is replayed from its start after a fault, and must be broken up if one of
    /// them overwrites a source of an earlier one. So sources keep their columns a little longer, where that adds
    /// nothing to the peak. Gives the length of the clause that ends `so_far`, from that before its last instruction.
    fn extend_clause(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        length: usize,
        so_far: &[Instruction],
        gap: Gap,
    ) -> usize {
        let unit = |load: &Instruction| {
            let info = load.inst.op.info();
            (info.access == Some(Access::Load) && info.category != Category::Lds).then_some(info.category.is_vmem())
        };
        let Some(last) = so_far.last().and_then(unit) else { return 0 };
        if !(1..LONGEST_CLAUSE).contains(&length) || unit(&so_far[so_far.len() - 2]) != Some(last) {
            return 1;
        }
        let bank = if last { Bank::Vector } else { Bank::Scalar };
        let sources = so_far[so_far.len() - 1 - length..].iter().flat_map(|load| function.uses(load)).map(|it| it.vreg);
        let spent: SmallVec<[Vreg; 16]> =
            sources.filter(|&it| function.banks[it] == bank && !liveness.is_live(it, gap + 1)).collect();
        if last
            && liveness.pressure[gap as usize + 1][bank as usize] + spent.len() as u32 > liveness.peak()[bank as usize]
        {
            return 1;
        }
        for vreg in spent {
            let seat = self.seat_or_new(function, liveness, vreg);
            let column = &mut self.groups[seat.group as usize].columns[seat.offset as usize];
            for gap in (gap..=gap + 1).filter(|&gap| !covers(column, gap)).collect::<SmallVec<[Gap; 2]>>() {
                insert(column, Segment::at(gap));
            }
        }
        length + 1
    }

    fn add_result(&mut self, function: &Function, liveness: &Liveness, target: &Target, result: &[Mention], gap: Gap) {
        let bank = function.banks[result[0].vreg];
        let mut columns: SmallVec<[Segments; 2]> =
            result.iter().map(|it| Segments::from_slice(liveness.segments(it.vreg))).collect();
        if result[0].constraint.is_early() {
            columns.iter_mut().for_each(|column| column[0].from = gap);
        }
        let seat = self.add_group(bank, columns, alignment(bank, result.len(), target));
        for mention in result {
            self.seats[mention.vreg.index()] = Some(seat.plus(mention.index.into()));
        }
    }

    fn add_group(&mut self, bank: Bank, columns: SmallVec<[Segments; 2]>, alignment: usize) -> Seat {
        self.groups.push(Group { bank, columns, low: 0, origin_parity: Parity::multiple_of(alignment), joined: None });
        Seat { group: self.groups.len() as u32 - 1, offset: 0 }
    }

    fn seat_or_new(&mut self, function: &Function, liveness: &Liveness, vreg: Vreg) -> Seat {
        let seat = self.seat(vreg);
        let seat = seat.unwrap_or_else(|| {
            self.add_group(function.banks[vreg], smallvec![Segments::from_slice(liveness.segments(vreg))], 1)
        });
        *self.seats[vreg.index()].insert(seat)
    }

    pub fn seat(&self, vreg: Vreg) -> Option<Seat> {
        self.seats[vreg.index()].map(|seat| self.follow(seat))
    }

    /// The seat as it is known after all joins. The smaller group always moves, so the way is short.
    pub fn follow(&self, mut seat: Seat) -> Seat {
        while let Some(origin) = self.groups[seat.group as usize].joined {
            seat = origin.plus(seat.offset);
        }
        seat
    }

    fn gather(
        &mut self,
        function: &Function,
        liveness: &Liveness,
        target: &Target,
        first: u32,
        gap: Gap,
        tied: Option<Vreg>,
    ) {
        let operand = &function.mentions[first as usize..][..function.mentions[first as usize].width.into()];
        let bank = function.banks[operand[0].vreg];
        let seats: SmallVec<[Seat; 8]> =
            operand.iter().map(|it| self.seat_or_new(function, liveness, it.vreg)).collect();
        let mut runs: SmallVec<[(usize, usize); 8]> = SmallVec::new();
        for run in seats.chunk_by(|left, right| left.plus(1) == *right) {
            runs.push((runs.last().map_or(0, |&(start, length)| start + length), run.len()));
        }
        let alignment = alignment(bank, operand.len(), target);
        if runs.len() == 1 && tied.is_none() {
            let parity = &mut self.groups[seats[0].group as usize].origin_parity;
            if let Some(both) = parity.and(Parity::multiple_of(alignment).plus(-seats[0].offset)) {
                *parity = both;
                return;
            }
        }

        let window = match tied {
            Some(result) => self.seat_or_new(function, liveness, result),
            None => self.add_group(bank, operand.iter().map(|_| Segments::new()).collect(), alignment),
        };
        runs.sort_by_key(|&(_, length)| Reverse(length));
        for (start, _) in runs {
            let (from, into) = (self.follow(seats[start]), self.follow(window).plus(start as i32));
            // What the group brings into the window at this instruction must be what belongs there.
            let brings_no_stranger = |groups: &Self, source: &Group| {
                (0..operand.len()).all(|at| {
                    let seat = from.plus(at as i32 - start as i32);
                    groups.follow(seats[at]) == seat || !source.column(seat.offset).is_some_and(|it| covers(it, gap))
                })
            };
            self.join(from, into, brings_no_stranger);
        }
        let window = self.follow(window);
        let mut needs_copies = false;
        for (at, &seat) in (0..).zip(&seats) {
            if self.follow(seat) != window.plus(at) {
                needs_copies = true;
                let group = &mut self.groups[window.group as usize];
                let column = &mut group.columns[(window.offset + at - group.low) as usize];
                if !covers(column, gap) {
                    insert(column, Segment::at(gap));
                }
            }
        }
        if needs_copies {
            self.gathered.push((first, window));
        }
    }

    /// Makes two seats one, if their groups can be laid over each other so and `approves` of the first's group.
    fn join(&mut self, first: Seat, second: Seat, approves: impl FnOnce(&Self, &Group) -> bool) {
        let (first, second) = (self.follow(first), self.follow(second));
        let size = |seat: Seat| self.groups[seat.group as usize].columns.iter().map(|it| it.len()).sum::<usize>();
        let (small, large) = if size(first) < size(second) { (first, second) } else { (second, first) };
        let (source, sink) = (&self.groups[small.group as usize], &self.groups[large.group as usize]);
        let shift = large.offset - small.offset;
        let Some(parity) = sink.origin_parity.and(source.origin_parity.plus(-shift)) else { return };
        let (low, end) = (sink.low.min(source.low + shift), sink.offsets().end.max(source.offsets().end + shift));
        let widest = WIDEST_CHAIN.max(source.columns.len()).max(sink.columns.len());
        let collides =
            |(offset, column): (i32, &Segments)| sink.column(offset + shift).is_some_and(|it| overlap(column, it));
        if small.group == large.group
            || (end - low) as usize > widest
            || source.offsets().zip(&source.columns).any(collides)
            || !approves(self, &self.groups[first.group as usize])
        {
            return;
        }

        let source = &mut self.groups[small.group as usize];
        source.joined = Some(Seat { group: large.group, offset: shift });
        let (columns, first_offset) = (std::mem::take(&mut source.columns), source.low + shift);
        let sink = &mut self.groups[large.group as usize];
        (low..sink.low).for_each(|_| sink.columns.insert(0, Segments::new()));
        sink.columns.resize_with((end - low) as usize, Segments::new);
        (sink.low, sink.origin_parity) = (low, parity);
        for (column, into) in columns.into_iter().zip(&mut sink.columns[(first_offset - low) as usize..]) {
            column.into_iter().for_each(|segment| insert(into, segment));
        }
    }
}

fn overlap(few: &[Segment], many: &[Segment]) -> bool {
    few.iter().any(|segment| segment_after(many, segment.from).is_some_and(|other| other.from < segment.to))
}

fn insert(column: &mut Segments, segment: Segment) {
    column.insert(column.partition_point(|other| other.from < segment.from), segment);
}
