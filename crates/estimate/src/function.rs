//! The cycles of a function's loops and the stalls of its instructions, from its code alone.

use std::ops::Range;

use wavelift_isa::pipeline::{Graph, Transfer};
use wavelift_isa::{Inst, SideTable, Target};

use crate::nest::{self, Nest};
use crate::operation::{Executed, Operation, work};
use crate::replay::{Issued, Replay};
use crate::tally::{Cause, Cycles, Tally};

/// How many trips are timed: of a wave that is alone, and of all waves together. A pipelined loop may repeat itself only
/// after several trips, so these have many divisors.
const TRIPS: [u32; 2] = [12, 48];

pub struct Function {
    target: Target,
    operations: Vec<Operation>,
    transfers: Vec<Transfer>,
}

/// Who else runs on the SIMD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sharing {
    pub waves: u32,
    /// How many of them belong to one workgroup, and so meet at its barriers.
    pub of_one_workgroup: u32,
}

impl Sharing {
    pub const ALONE: Sharing = Sharing { waves: 1, of_one_workgroup: 1 };
}

/// Cycles are those of one trip of one wave.
#[derive(Clone, Debug)]
pub struct Loop {
    /// The numbers of the first and the last instruction of a trip.
    pub header: usize,
    pub latch: usize,
    pub depth: u8,
    pub instructions: u32,
    pub products: u32,
    /// With the SIMD's time divided among this many waves.
    pub waves: u32,
    pub cycles: u32,
    pub bound: Cause,
    /// How long each unit works, the busiest first.
    pub busy: Vec<(Cause, u32)>,
    /// For a wave that has the SIMD to itself, and what it then loses time to.
    pub cycles_alone: u32,
    pub stalled: Vec<(Cause, u32)>,
    stalls: Vec<(usize, Option<Stall>)>,
}

/// What a wave that has its SIMD to itself loses at an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stall {
    pub cycles: u32,
    pub cause: Cause,
}

/// The steady state of a loop.
struct Pace {
    cycles: u64,
    trips: u32,
    tally: Tally,
}

impl Function {
    pub fn new<'a>(target: &Target, code: impl Iterator<Item = (&'a Inst, Transfer)>) -> Function {
        let mut table = SideTable::default();
        let (operations, transfers) = code.map(|(inst, to)| (Operation::new(inst, target, &mut table), to)).unzip();
        Function { target: *target, operations, transfers }
    }

    /// In the order of their headers.
    pub fn loops(&self, sharing: Sharing) -> Vec<Loop> {
        let mut graph = Graph::default();
        graph.rebuild(self.transfers.len(), self.transfers.iter().copied().enumerate());
        let blocks = Vec::from_iter(graph.blocks());
        let cost = |block: &Range<usize>| self.operations[block.clone()].iter().map(|it| work(it.timing)).sum();
        let time = |Nest { trip, depth }| {
            let order = Vec::from_iter(trip.into_iter().flat_map(|block: usize| blocks[block].clone()));
            self.time_loop(&order, depth, sharing)
        };
        let work = Vec::from_iter(blocks.iter().map(cost));
        let mut ends = 0;
        let sections = Vec::from_iter(blocks.iter().map(|block| {
            let section = ends;
            ends += u32::from(self.transfers[block.end - 1] == Transfer::Stop);
            section
        }));
        let mut loops = Vec::from_iter(nest::find(&graph, &work, &sections).into_iter().map(time));
        loops.sort_by_key(|it| it.header);
        loops
    }

    /// For each instruction. One on a trip of one of `loops` has the stall of the innermost such. For the others, the wave
    /// is taken to run straight through the function.
    pub fn stalls(&self, loops: &[Loop]) -> Vec<Option<Stall>> {
        let straight = |number| Executed { operation: number as u32, ..Executed::default() };
        let traces = [Vec::from_iter((0..self.operations.len()).map(straight))];
        let mut replay = Replay::endless(&self.target, &self.operations, &traces, 1);
        let stall = |issued: Issued| (issued.stall != 0).then_some(Stall { cycles: issued.stall, cause: issued.cause });
        let mut stalls = Vec::from_iter(self.operations.iter().map(|_| replay.step().and_then(stall)));
        let mut loops = Vec::from_iter(loops);
        loops.sort_by_key(|it| it.depth);
        loops.iter().flat_map(|it| &it.stalls).for_each(|&(number, stall)| stalls[number] = stall);
        stalls
    }

    fn time_loop(&self, order: &[usize], depth: u8, sharing: Sharing) -> Loop {
        let executed = |(&number, &next): (&usize, &usize)| Executed {
            operation: number as u32,
            jumps: next != number + 1 || matches!(self.transfers[number], Transfer::Jump(_)),
            ..Executed::default()
        };
        let trace = Vec::from_iter(order.iter().zip(order.iter().cycle().skip(1)).map(executed));
        let mut lost = vec![Stall { cycles: 0, cause: Cause::Issue }; order.len()];
        let alone = self.pace(&trace, 1, 1, |issued| {
            if issued.stall != 0 {
                let stall = &mut lost[issued.position];
                *stall = Stall { cycles: stall.cycles + issued.stall, cause: issued.cause };
            }
        });
        let together = sharing.of_one_workgroup.max(1);
        let workgroups = (sharing.waves / together).max(1);
        let shared = (workgroups * together > 1).then(|| self.pace(&trace, together, workgroups, |_| {}));
        let shared = shared.as_ref().unwrap_or(&alone);
        let average = |stall: Stall| Stall { cycles: alone.per_trip(stall.cycles.into()), ..stall };
        let stalls = lost.into_iter().map(|stall| Some(average(stall)).filter(|stall| stall.cycles != 0));
        Loop {
            header: order[0],
            latch: order[order.len() - 1],
            depth,
            instructions: order.len() as u32,
            products: order.iter().filter(|&&number| self.operations[number].timing.unit.is_matrix()).count() as u32,
            waves: workgroups * together,
            // A few trips of many waves may have had more than their share of some unit.
            cycles: shared.per_trip(shared.cycles).max(alone.per_trip(alone.tally.least())),
            bound: shared.tally.bound(shared.cycles),
            busy: alone.each_per_trip(&alone.tally.busy),
            cycles_alone: alone.per_trip(alone.cycles.max(alone.tally.least())),
            stalled: alone.each_per_trip(&alone.tally.stalled),
            stalls: order.iter().copied().zip(stalls).collect(),
        }
    }

    /// Runs some trips to fill the queues, and times the next ones. `watch` sees their instructions.
    fn pace(&self, trace: &[Executed], together: u32, workgroups: u32, mut watch: impl FnMut(&Issued)) -> Pace {
        let (traces, waves) = (vec![trace.to_vec(); together as usize], together * workgroups);
        let mut replay = Replay::endless(&self.target, &self.operations, &traces, workgroups as usize);
        let trips = TRIPS[usize::from(waves > 1)].next_multiple_of(waves);
        // Short trips take longest to fill a queue.
        let first_trips = (2 * waves + 2).max(256 / trace.len() as u32);
        let start = run(&mut replay, trace.len(), first_trips, &mut |_| {});
        replay.tally = Tally::default();
        let end = run(&mut replay, trace.len(), trips, &mut watch);
        Pace { cycles: end.saturating_sub(start).into(), trips, tally: replay.tally }
    }
}

/// Says when the last of so many trips ends.
fn run(replay: &mut Replay, length: usize, trips: u32, watch: &mut impl FnMut(&Issued)) -> u32 {
    let ends = std::iter::from_fn(|| replay.step()).inspect(watch).filter(|issued| issued.position + 1 == length);
    ends.take(trips as usize).last().map_or(0, |issued| issued.start)
}

impl Pace {
    fn per_trip(&self, cycles: u64) -> u32 {
        ((cycles + u64::from(self.trips / 2)) / u64::from(self.trips)) as u32
    }

    fn each_per_trip(&self, cycles: &Cycles) -> Vec<(Cause, u32)> {
        let each = cycles.ranked().into_iter().map(|(cause, cycles)| (cause, self.per_trip(cycles)));
        each.filter(|&(_, cycles)| cycles != 0).collect()
    }
}
