//! Which writes reach each read, and how many registers are live.
//!
//! One place is followed at a time, and only through the blocks where it is live.

use std::collections::BTreeMap;

use wavelift_check::Routine;
use wavelift_isa::pipeline::Transfer;
use wavelift_isa::{Reg, RegRange, op};

use super::{lanes, spills};

/// Of more writes than this that reach one read, the last in the code are kept.
const MOST_DEFINITIONS: usize = 256;

/// A register by its number, or after those a dword that values are spilled to.
pub type Place = u64;

/// An instruction's use of some places. Its reads come before its writes.
pub struct Access {
    pub instruction: usize,
    pub is_write: bool,
    /// Nothing for a spill slot.
    pub registers: Option<RegRange>,
    /// For a read, the accesses that may have written it last.
    pub definitions: Vec<usize>,
}

pub struct Flow {
    /// In the order of the instructions.
    pub accesses: Vec<Access>,
    pub pressure: Vec<[u16; 3]>,
}

struct Blocks {
    of_instruction: Vec<usize>,
    /// And then the count of instructions.
    starts: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Blocks {
    /// `jumps` has every edge but those to the next instruction, which exist where `falls_through`.
    fn new(count: usize, jumps: &[(usize, usize)], falls_through: impl Fn(usize) -> bool) -> Blocks {
        // For each instruction that starts a block, those that jump to it.
        let mut edges = BTreeMap::from([(0, Vec::new())]);
        for &(from, to) in jumps.iter().filter(|&&(_, to)| to < count) {
            edges.entry(to).or_default().push(from);
            edges.entry(from + 1).or_default();
        }
        (0..count).filter(|&index| !falls_through(index)).for_each(|index| _ = edges.entry(index + 1).or_default());
        edges.remove(&count);
        let starts: Vec<usize> = edges.keys().copied().chain([count]).collect();
        let of_instruction: Vec<usize> =
            starts.windows(2).zip(0..).flat_map(|(ends, block)| (ends[0]..ends[1]).map(move |_| block)).collect();
        let predecessors = |(start, jumping): (usize, Vec<usize>)| {
            let previous = start.checked_sub(1).filter(|&previous| falls_through(previous));
            jumping.into_iter().chain(previous).map(|from| of_instruction[from]).collect()
        };
        Blocks { predecessors: edges.into_iter().map(predecessors).collect(), starts, of_instruction }
    }
}

impl Flow {
    pub fn new(routine: &Routine) -> Flow {
        let (count, target) = (routine.code.len(), &routine.target);
        let mut flow = Flow { accesses: Vec::new(), pressure: vec![[0; 3]; count + 1] };
        let mut places = BTreeMap::<Place, Vec<usize>>::new();
        for (instruction, decoded) in routine.code.iter().enumerate() {
            let mut registers = Vec::new();
            decoded.inst.for_each_read(target, |range| registers.push((false, range)));
            decoded.inst.for_each_write(target, |range| registers.push((true, range)));
            let registers = registers.iter().enumerate().filter(|(at, it)| !registers[..*at].contains(it));
            let registers = registers
                .map(|(_, &(is_write, range))| (is_write, Some(range), range.first.0.into()..range.end().into()));
            let slots = spills::slots(&decoded.inst).map(|(is_write, slots)| (is_write, None, slots));
            for (is_write, registers, own) in registers.chain(slots) {
                own.for_each(|place| places.entry(place).or_default().push(flow.accesses.len()));
                flow.accesses.push(Access { instruction, is_write, registers, definitions: Vec::new() });
            }
        }

        let transfer = |index: usize| routine.code[index].transfer;
        let jump = |index: usize| match transfer(index) {
            Transfer::Branch(to) | Transfer::Jump(to) => Some((index, to as usize)),
            Transfer::Next | Transfer::Stop => None,
        };
        let goes_on = |index| matches!(transfer(index), Transfer::Next | Transfer::Branch(_));
        let mut jumps: Vec<_> = (0..count).filter_map(jump).collect();
        let is_scalar = |place: Place| place < Reg::V0.0.into() || spills::is_lane(place);
        let wave = Blocks::new(count, &jumps, goes_on);
        places
            .iter()
            .filter(|(place, _)| is_scalar(**place))
            .for_each(|(&place, accesses)| flow.follow(place, accesses, &wave));

        // No lane takes a branch on an empty EXEC, but lanes pass over whatever runs while they are off.
        let bypasses = lanes::bypasses(routine, &flow);
        let furthest: BTreeMap<usize, usize> = bypasses.iter().copied().collect();
        let is_bypassed =
            |from: usize, to: usize| furthest.range(..from).next_back().is_some_and(|(_, &end)| to <= end);
        jumps.retain(|&(from, to)| routine.code[from].inst.op != op::S_CBRANCH_EXECZ || !is_bypassed(from, to));
        jumps.extend(&bypasses);
        let lane = Blocks::new(count, &jumps, goes_on);
        places
            .iter()
            .filter(|(place, _)| !is_scalar(**place))
            .for_each(|(&place, accesses)| flow.follow(place, accesses, &lane));

        let mut live = [0u16; 3];
        for counts in &mut flow.pressure {
            live = std::array::from_fn(|file| live[file].wrapping_add(counts[file]));
            *counts = live;
        }
        flow
    }

    /// The accesses of one instruction.
    pub fn of(&self, instruction: usize) -> &[Access] {
        let later = &self.accesses[self.accesses.partition_point(|it| it.instruction < instruction)..];
        &later[..later.partition_point(|it| it.instruction == instruction)]
    }

    fn follow(&mut self, place: Place, accesses: &[usize], blocks: &Blocks) {
        // For each block that touches the place, its last access and its last write.
        let mut ends = BTreeMap::<usize, (usize, Option<usize>)>::new();
        let mut exposed = Vec::new();
        for &at in accesses {
            let Access { instruction, is_write, .. } = self.accesses[at];
            let block = blocks.of_instruction[instruction];
            let (since, written) =
                ends.get(&block).map_or((blocks.starts[block], None), |&(last, written)| (last + 1, written));
            if !is_write {
                self.count_live(place, since..instruction + 1);
                self.accesses[at].definitions.extend(written);
                exposed.extend(written.is_none().then_some((at, block)));
            }
            ends.insert(block, (instruction, if is_write { Some(at) } else { written }));
        }
        let written_in = |block: usize| ends.get(&block).and_then(|&(_, written)| written);

        let mut arriving: BTreeMap<usize, Vec<usize>> = exposed.iter().map(|&(_, block)| (block, Vec::new())).collect();
        let (mut work, mut is_left_live): (Vec<usize>, _) =
            (arriving.keys().copied().collect(), vec![false; blocks.starts.len()]);
        while let Some(block) = work.pop() {
            for &from in &blocks.predecessors[block] {
                if !std::mem::replace(&mut is_left_live[from], true) {
                    self.count_live(
                        place,
                        ends.get(&from).map_or(blocks.starts[from], |(last, _)| last + 1)..blocks.starts[from + 1],
                    );
                    work.extend(
                        (written_in(from).is_none() && arriving.insert(from, Vec::new()).is_none()).then_some(from),
                    );
                }
            }
        }

        let (order, mut has_changed): (Vec<usize>, _) = (arriving.keys().copied().collect(), true);
        while std::mem::take(&mut has_changed) {
            for block in &order {
                let mut all = Vec::new();
                for from in &blocks.predecessors[*block] {
                    match written_in(*from) {
                        Some(write) => all.push(write),
                        None => all.extend(&arriving[from]),
                    }
                }
                all.sort_unstable();
                all.dedup();
                all.drain(..all.len().saturating_sub(MOST_DEFINITIONS));
                has_changed |= arriving[block] != all;
                arriving.insert(*block, all);
            }
        }
        for (at, block) in exposed {
            self.accesses[at].definitions.extend(&arriving[&block]);
        }
    }

    /// Notes where the count rises and falls. [`Flow::new`] adds that up.
    fn count_live(&mut self, place: Place, instructions: std::ops::Range<usize>) {
        let is_counted = |reg: &Reg| usize::from(reg.0) < Reg::COUNT && (reg.is_sgpr() || !reg.is_scalar());
        let Some(reg) = u16::try_from(place).ok().map(Reg).filter(is_counted) else { return };
        for (at, change) in [(instructions.start, 1), (instructions.end, -1)] {
            let count = &mut self.pressure[at][reg.file() as usize];
            *count = count.wrapping_add_signed(change);
        }
    }
}
