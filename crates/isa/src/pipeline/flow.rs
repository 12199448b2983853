//! Forward dataflow over a list of machine instructions, around loops and across branches.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Where the wave may go after an instruction. A target is the index of an instruction; one past the last is the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Next,
    Branch(u32),
    Jump(u32),
    Stop,
}

/// The basic blocks of a list of instructions, in the list's order.
#[derive(Debug, Default)]
pub struct Graph {
    /// The first instruction of each block, and then the count of instructions.
    starts: Vec<u32>,
    /// For each block, the next one if it is reached, and the target of a branch.
    successors: Vec<[u32; 2]>,
    /// For each instruction that starts a block, that block.
    block_at: Vec<u32>,
}

const NO_BLOCK: u32 = u32::MAX;

impl Graph {
    pub fn rebuild(&mut self, count: usize, transfer: impl Fn(usize) -> Transfer) {
        self.block_at.clear();
        self.block_at.resize(count + 1, NO_BLOCK);
        self.block_at[0] = 0;
        for index in 0..count {
            match transfer(index) {
                Transfer::Next => continue,
                Transfer::Branch(target) | Transfer::Jump(target) => self.block_at[target as usize] = 0,
                Transfer::Stop => {}
            }
            self.block_at[index + 1] = 0;
        }
        self.block_at[count] = NO_BLOCK;

        self.starts.clear();
        for (index, block) in self.block_at.iter_mut().enumerate().filter(|(_, block)| **block != NO_BLOCK) {
            *block = self.starts.len() as u32;
            self.starts.push(index as u32);
        }
        self.starts.push(count as u32);

        self.successors.clear();
        self.successors.extend(self.starts[1..].iter().map(|&end| {
            let next = self.block_at[end as usize];
            match transfer(end as usize - 1) {
                Transfer::Next => [next, NO_BLOCK],
                Transfer::Branch(target) => [next, self.block_at[target as usize]],
                Transfer::Jump(target) => [NO_BLOCK, self.block_at[target as usize]],
                Transfer::Stop => [NO_BLOCK; 2],
            }
        }));
    }

    /// The instructions of each block.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator {
        self.starts.windows(2).map(|bounds| bounds[0] as usize..bounds[1] as usize)
    }

    /// The numbers of the blocks that can come next.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.successors[block]
            .into_iter()
            .filter(|&successor| successor != NO_BLOCK)
            .map(|successor| successor as usize)
    }

    fn instructions(&self, block: usize) -> Range<usize> {
        self.starts[block] as usize..self.starts[block + 1] as usize
    }
}

/// What may hold at a point of a program. Joining must reach a fixed point.
pub trait Join: Default {
    /// Becomes a copy of `other`, keeping its own buffers.
    fn assign(&mut self, other: &Self);

    /// Widens to cover `other` too, and says whether that changed anything.
    fn join(&mut self, other: &Self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Unreached,
    Queued,
    Settled,
}

/// Finds the state at the start of each block. Its buffers serve one function after another.
#[derive(Debug, Default)]
pub struct Solver<State> {
    entries: Vec<State>,
    progress: Vec<Progress>,
    /// The earliest block comes first, so that a loop settles before the code after it is looked at.
    queue: BinaryHeap<Reverse<u32>>,
    state: State,
}

impl<State: Join> Solver<State> {
    /// Calls `step` to carry a state over a block, until nothing changes.
    /// The last call for each reachable block has a state that covers every path to it.
    pub fn solve(&mut self, graph: &Graph, entry: &State, mut step: impl FnMut(Range<usize>, &mut State)) {
        let count = graph.successors.len();
        self.progress.clear();
        self.progress.resize(count, Progress::Unreached);
        if self.entries.len() < count {
            self.entries.resize_with(count, State::default);
        }
        if count > 0 {
            self.state.assign(entry);
            self.flow_into(0);
        }
        while let Some(Reverse(block)) = self.queue.pop() {
            let block = block as usize;
            self.progress[block] = Progress::Settled;
            self.state.assign(&self.entries[block]);
            step(graph.instructions(block), &mut self.state);
            graph.successors(block).for_each(|successor| self.flow_into(successor as u32));
        }
    }

    /// Calls `step` once more for each reachable block, with the state that [`Solver::solve`] found for it.
    pub fn replay(&mut self, graph: &Graph, mut step: impl FnMut(Range<usize>, &mut State)) {
        for (block, instructions) in graph.blocks().enumerate() {
            if self.progress[block] != Progress::Unreached {
                self.state.assign(&self.entries[block]);
                step(instructions, &mut self.state);
            }
        }
    }

    fn flow_into(&mut self, block: u32) {
        let (entry, progress) = (&mut self.entries[block as usize], &mut self.progress[block as usize]);
        if *progress == Progress::Unreached {
            entry.assign(&self.state);
        } else if !entry.join(&self.state) || *progress == Progress::Queued {
            return;
        }
        *progress = Progress::Queued;
        self.queue.push(Reverse(block));
    }
}
