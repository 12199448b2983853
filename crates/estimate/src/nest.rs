//! Finds the loops of a function, however its blocks are laid out, and the longest trip through each.
//!
//! An edge to an ancestor in the depth-first tree is a back edge. The loop of a header is those of its descendants that
//! reach a back edge to it, as in Havlak, "Nesting of reducible and irreducible loops" (1997).
//!
//! Compilers put the blocks that hardly ever run behind the function's end. A trip passes as few of those as it can.

use std::cmp::Reverse;

use wavelift_isa::pipeline::Graph;

/// Only so many levels of a nest are found, from the innermost on. Each takes a walk over all the levels within it.
pub const MOST_LEVELS: u8 = 16;

pub struct Nest {
    /// The blocks of its longest trip, from its header on. That passes each inner loop at most once.
    pub trip: Vec<usize>,
    /// One for an outermost loop.
    pub depth: u8,
}

#[derive(Clone, Default)]
struct Block {
    /// When the search entered it and left it. Both are zero if it cannot be reached.
    entered: usize,
    left: usize,
    predecessors: Vec<usize>,
    /// The header whose loop it was last looked at for, how often that has happened, and how many loops it lies in.
    owner: Option<usize>,
    visits: u8,
    depth: u8,
    /// From that header up to its end.
    longest: Path,
}

/// The greater is the one that a trip takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Path {
    cold_blocks: Reverse<u32>,
    work: u64,
    last_but_one: Option<usize>,
}

impl Block {
    fn is_ancestor_of(&self, other: &Block) -> bool {
        self.entered <= other.entered && other.left <= self.left
    }
}

/// Inner loops come before those around them. `work` has the cost of each block, and `sections` how many of the
/// function's ends lie before it.
pub fn find(graph: &Graph, work: &[u64], sections: &[u32]) -> Vec<Nest> {
    let mut blocks = vec![Block::default(); work.len()];
    let mut trips = Vec::new();
    for header in search(graph, &mut blocks).into_iter().rev() {
        let latches = blocks[header].predecessors.iter().filter(|&&it| blocks[header].is_ancestor_of(&blocks[it]));
        let latches = Vec::from_iter(latches.copied());
        if let Some(body) = (!latches.is_empty()).then(|| body(header, &latches, &mut blocks)).flatten() {
            trips.push(longest_trip(body, &latches, work, sections, &mut blocks));
        }
    }
    trips.into_iter().map(|trip| Nest { depth: blocks[trip[0]].depth, trip }).collect()
}

/// Gives the blocks that can be reached, in preorder.
fn search(graph: &Graph, blocks: &mut [Block]) -> Vec<usize> {
    let (mut preorder, mut stack, mut time) = (Vec::new(), Vec::new(), 0);
    let mut next = (!blocks.is_empty()).then_some(0);
    loop {
        time += 1;
        if let Some(block) = next.filter(|&block| blocks[block].entered == 0) {
            blocks[block].entered = time;
            preorder.push(block);
            stack.push((block, graph.successors(block)));
        }
        let Some((block, successors)) = stack.last_mut() else { return preorder };
        next = successors.next();
        if let Some(successor) = next {
            blocks[successor].predecessors.push(*block);
        } else {
            blocks[*block].left = time;
            stack.pop();
        }
    }
}

/// Nothing if the loop has too many levels within it.
fn body(header: usize, latches: &[usize], blocks: &mut [Block]) -> Option<Vec<usize>> {
    let (mut body, mut unvisited) = (vec![header], latches.to_vec());
    blocks[header].owner = Some(header);
    blocks[header].visits += 1;
    while let Some(number) = unvisited.pop() {
        if blocks[number].owner == Some(header) || !blocks[header].is_ancestor_of(&blocks[number]) {
            continue;
        }
        let block = &mut blocks[number];
        if block.visits == MOST_LEVELS {
            return None;
        }
        (block.owner, block.visits) = (Some(header), block.visits + 1);
        unvisited.extend(&block.predecessors);
        body.push(number);
    }
    body.iter().for_each(|&block| blocks[block].depth += 1);
    Some(body)
}

fn longest_trip(
    mut body: Vec<usize>,
    latches: &[usize],
    work: &[u64],
    sections: &[u32],
    blocks: &mut [Block],
) -> Vec<usize> {
    let (owner, section) = (Some(body[0]), sections[body[0]]);
    body.sort_unstable_by_key(|&block| Reverse(blocks[block].left));
    for number in body {
        let is_forward = |&&from: &&usize| blocks[from].owner == owner && blocks[from].left > blocks[number].left;
        let from = blocks[number].predecessors.iter().filter(is_forward).copied().max_by_key(|&it| blocks[it].longest);
        let before = from.map_or(Path::default(), |from| blocks[from].longest);
        let cold_blocks = Reverse(before.cold_blocks.0 + u32::from(sections[number] > section));
        blocks[number].longest = Path { cold_blocks, work: before.work + work[number], last_but_one: from };
    }
    let last = latches.iter().copied().max_by_key(|&latch| blocks[latch].longest);
    let mut trip = Vec::from_iter(std::iter::successors(last, |&block| blocks[block].longest.last_but_one));
    trip.reverse();
    trip
}
