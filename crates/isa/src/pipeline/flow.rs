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
    /// For each block, whether a branch goes back over it. The wave passes any other block at most once.
    may_repeat: Vec<bool>,
}

const NO_BLOCK: u32 = u32::MAX;

impl Graph {
    /// `transfers` come in order, with the indices of their instructions. Those that go on to the next may be left out.
    pub fn rebuild(&mut self, count: usize, transfers: impl Iterator<Item = (usize, Transfer)> + Clone) {
        let transfers = transfers.filter(|&(_, transfer)| transfer != Transfer::Next);
        self.starts.clear();
        self.starts.extend([0, count as u32]);
        for (index, transfer) in transfers.clone() {
            if let Transfer::Branch(target) | Transfer::Jump(target) = transfer {
                self.starts.push(target);
            }
            self.starts.push(index as u32 + 1);
        }
        self.starts.sort_unstable();
        self.starts.dedup();

        let (starts, ends) = (&self.starts[..self.starts.len() - 1], &self.starts[1..]);
        let block_at = |index: u32| starts.binary_search(&index).map_or(NO_BLOCK, |block| block as u32);
        let mut transfers = transfers.peekable();
        self.successors.clear();
        self.successors.extend((1..).zip(ends).map(|(next, &end)| {
            let next = if end as usize == count { NO_BLOCK } else { next };
            match transfers.next_if(|&(index, _)| index + 1 == end as usize).map(|(_, transfer)| transfer) {
                None | Some(Transfer::Next) => [next, NO_BLOCK],
                Some(Transfer::Branch(target)) => [next, block_at(target)],
                Some(Transfer::Jump(target)) => [NO_BLOCK, block_at(target)],
                Some(Transfer::Stop) => [NO_BLOCK; 2],
            }
        }));

        self.may_repeat.resize(self.successors.len(), false);
        let mut earliest_target = NO_BLOCK;
        for (block, &[_, target]) in self.successors.iter().enumerate().rev() {
            earliest_target = earliest_target.min(target);
            self.may_repeat[block] = earliest_target as usize <= block;
        }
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
    /// In the queue for the first time.
    Reached,
    Settled,
    /// In the queue again.
    Widened,
}

/// Finds the state at the start of each block. Its buffers serve one function after another.
#[derive(Debug, Default)]
pub struct Solver<State> {
    /// The states at the starts of blocks, the indices of those that no block has, and of those kept for a loop.
    entries: Vec<State>,
    unused: Vec<u32>,
    kept: Vec<u32>,
    /// For each block, how far it has come, and the index of its entry once it is reached.
    blocks: Vec<(Progress, u32)>,
    /// The earliest block comes first, so that a loop settles before the code after it is looked at.
    queue: BinaryHeap<Reverse<u32>>,
    state: State,
}

impl<State: Join> Solver<State> {
    /// Calls `step` to carry a state over a block, until nothing changes.
    /// The last call for each reachable block has a state that covers every path to it.
    pub fn solve(&mut self, graph: &Graph, entry: &State, step: impl FnMut(Range<usize>, &mut State)) {
        self.run(graph, entry, false, step);
    }

    /// The same, and it keeps the state of every block for [`Solver::replay`].
    pub fn solve_and_keep(&mut self, graph: &Graph, entry: &State, step: impl FnMut(Range<usize>, &mut State)) {
        self.run(graph, entry, true, step);
    }

    #[inline]
    fn run(&mut self, graph: &Graph, entry: &State, keeps_all: bool, mut step: impl FnMut(Range<usize>, &mut State)) {
        self.blocks.clear();
        self.blocks.resize(graph.successors.len(), (Progress::Unreached, 0));
        self.kept.clear();
        self.unused.clear();
        self.unused.extend(0..self.entries.len() as u32);
        let is_kept = |block: u32| keeps_all || graph.may_repeat[block as usize];
        self.state.assign(entry);
        let mut next = if self.blocks.is_empty() { NO_BLOCK } else { 0 };
        loop {
            // A block that runs once, and that only the last one leads to, takes the state as it stands.
            let is_next = |block| self.queue.peek().is_none_or(|&Reverse(queued)| queued > block);
            let block = if next != NO_BLOCK && !is_kept(next) && is_next(next) {
                next
            } else {
                self.flow_into(next);
                let Some(Reverse(block)) = self.queue.pop() else { return };
                self.enter(block, is_kept(block));
                block
            };
            if !is_kept(block) {
                self.unused.append(&mut self.kept);
            }
            step(graph.instructions(block as usize), &mut self.state);
            let target;
            [next, target] = graph.successors[block as usize];
            self.flow_into(target);
        }
    }

    fn enter(&mut self, block: u32, is_kept: bool) {
        let (progress, entry) = &mut self.blocks[block as usize];
        self.state.assign(&self.entries[*entry as usize]);
        if *progress == Progress::Reached {
            if is_kept { &mut self.kept } else { &mut self.unused }.push(*entry);
        }
        *progress = Progress::Settled;
    }

    /// Calls `step` once more for each reachable block, with the state that [`Solver::solve_and_keep`] found for it.
    pub fn replay(&mut self, graph: &Graph, mut step: impl FnMut(Range<usize>, &mut State)) {
        for (&(progress, entry), instructions) in self.blocks.iter().zip(graph.blocks()) {
            if progress != Progress::Unreached {
                self.state.assign(&self.entries[entry as usize]);
                step(instructions, &mut self.state);
            }
        }
    }

    fn flow_into(&mut self, block: u32) {
        let Some((progress, entry)) = self.blocks.get_mut(block as usize) else { return };
        if *progress == Progress::Unreached {
            *entry = self.unused.pop().unwrap_or_else(|| {
                self.entries.push(State::default());
                self.entries.len() as u32 - 1
            });
            self.entries[*entry as usize].assign(&self.state);
            *progress = Progress::Reached;
        } else if self.entries[*entry as usize].join(&self.state) && *progress == Progress::Settled {
            *progress = Progress::Widened;
        } else {
            return;
        }
        self.queue.push(Reverse(block));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A bit for each kind of block that may have run.
    #[derive(Debug, Default)]
    struct Seen(u8);

    impl Join for Seen {
        fn assign(&mut self, other: &Seen) {
            self.0 = other.0;
        }

        fn join(&mut self, other: &Seen) -> bool {
            let is_new = other.0 & !self.0 != 0;
            self.0 |= other.0;
            is_new
        }
    }

    /// Gives the count of visits, and of states. Each instruction is a block.
    fn solve(count: u32, transfer: impl Fn(u32) -> Transfer) -> (u32, usize) {
        let (mut graph, mut solver, mut visits) = (Graph::default(), Solver::<Seen>::default(), 0);
        graph.rebuild(count as usize, (0..count).map(|index| (index as usize, transfer(index))));
        solver.solve(&graph, &Seen(0), |block, seen| {
            seen.0 |= 1 << (block.start % 8);
            visits += 1;
        });
        (visits, solver.entries.len())
    }

    #[test]
    fn states_are_kept_only_while_they_are_needed() {
        let (visits, states) = solve(1000, |index| Transfer::Branch(1000.min(index + 2)));
        assert_eq!(visits, 1000);
        assert!(states <= 3, "{states} states for branches that go forward");
        let (_, states) = solve(1000, |index| Transfer::Branch(index + index % 2));
        assert!(states <= 4, "{states} states for loops in a row");
    }

    #[test]
    fn a_block_of_nested_loops_is_visited_only_as_often_as_its_state_can_grow() {
        let nest = |index| if index < 500 { Transfer::Branch(index + 1) } else { Transfer::Branch(999 - index) };
        let (visits, _) = solve(1000, nest);
        assert!((1000..=9 * 1000).contains(&visits), "{visits} visits");
    }
}
