//! What liveness needs to know about a control-flow graph: its loop nest, and its single-entry runs of blocks.

use crate::machine::{BlockId, Function, Graph};
use cranelift_entity::EntityRef;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: BlockId,
    pub latch: BlockId,
    /// One for an outermost loop.
    pub depth: u32,
    id: u32,
    outer: Option<u32>,
    /// A loop further out, so that any is reached in logarithmic time: Myers, "An applicative random-access stack".
    jump: Option<u32>,
}

impl Loop {
    /// Its place in [`Flow::loops`].
    pub fn index(&self) -> usize {
        self.id as usize
    }
}

#[derive(Clone, Copy)]
struct Node {
    run_top: BlockId,
    innermost_loop: Option<u32>,
}

#[derive(Default)]
pub struct Flow {
    nodes: Vec<Node>,
    loops: Vec<Loop>,
    pending: BinaryHeap<BlockId>,
}

impl Flow {
    pub(super) fn compute(&mut self, function: &Function, graph: Graph) {
        self.nodes.clear();
        self.nodes.reserve(function.blocks.len());
        self.loops.clear();
        let mut innermost_loop = None;
        for (id, block) in function.blocks.iter() {
            while let Some(ended) = self.get(innermost_loop).filter(|it| it.latch < id) {
                innermost_loop = ended.outer;
            }
            let predecessors = block.predecessors(graph);
            if let Some(&latch) = predecessors.last().filter(|&&last| last >= id) {
                innermost_loop = Some(self.add_loop(id, latch, innermost_loop));
            }
            let run_top = match *predecessors {
                [only] if only.index() + 1 == id.index() => self.run_top(only),
                _ => self.join_runs(function, graph, id).unwrap_or(id),
            };
            self.nodes.push(Node { run_top, innermost_loop });
        }
    }

    /// The top of a run of blocks that ends with `block`. All of them lead there, and only the top is entered from
    /// outside.
    #[inline]
    pub(super) fn run_top(&self, block: BlockId) -> BlockId {
        self.nodes[block.index()].run_top
    }

    /// In the order of their headers.
    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    #[inline]
    pub fn innermost_loop(&self, block: BlockId) -> Option<&Loop> {
        self.get(self.nodes[block.index()].innermost_loop)
    }

    #[inline]
    pub fn outer_loop(&self, inner: &Loop) -> Option<&Loop> {
        self.get(inner.outer)
    }

    /// The outermost loop around `block` that has a property which each loop passes on to those inside it.
    #[inline]
    pub fn outermost_loop(&self, block: BlockId, has_property: impl Fn(&&Loop) -> bool) -> Option<&Loop> {
        let mut found = self.innermost_loop(block).filter(&has_property)?;
        while let Some(outer) = self.outer_loop(found).filter(&has_property) {
            found = self.get(found.jump).filter(&has_property).unwrap_or(outer);
        }
        Some(found)
    }

    #[inline]
    fn get(&self, id: Option<u32>) -> Option<&Loop> {
        id.map(|id| &self.loops[id as usize])
    }

    fn add_loop(&mut self, header: BlockId, latch: BlockId, outer: Option<u32>) -> u32 {
        let (depth, jump) = (|id| self.get(id).map_or(0, |it| it.depth), |id| self.get(id).and_then(|it| it.jump));
        let (near, far) = (jump(outer), jump(jump(outer)));
        let jump = if depth(outer) - depth(near) == depth(near) - depth(far) { far } else { outer };
        let id = self.loops.len() as u32;
        self.loops.push(Loop { header, latch, depth: depth(outer) + 1, id, outer, jump });
        id
    }

    /// Joins the runs that end in the block's predecessors, if they lie back to back.
    fn join_runs(&mut self, function: &Function, graph: Graph, block: BlockId) -> Option<BlockId> {
        let is_in_graph = |at: usize| at == 0 || !function.blocks[BlockId::new(at)].predecessors(graph).is_empty();
        let mut top = block;
        let mut steps = 4 * function.blocks[block].predecessors(graph).len();
        self.pending.clear();
        self.pending.extend(forward_predecessors(function, graph, top));
        while let Some(next) = self.pending.pop() {
            if next >= top {
                continue;
            }
            if steps == 0 || (next.index() + 1..top.index()).rev().any(is_in_graph) {
                return None;
            }
            (top, steps) = (self.run_top(next), steps - 1);
            while self.pending.peek().is_some_and(|&other| other >= top) {
                self.pending.pop();
            }
            if !self.pending.is_empty() {
                self.pending.extend(forward_predecessors(function, graph, top));
            }
        }
        Some(top)
    }
}

pub(super) fn forward_predecessors(function: &Function, graph: Graph, block: BlockId) -> impl Iterator<Item = BlockId> {
    function.blocks[block].predecessors(graph).iter().copied().filter(move |&from| from < block)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::Block;
    use std::cell::Cell;

    #[test]
    fn any_loop_of_a_deep_nest_is_found_in_a_few_steps() {
        const DEPTH: usize = 1000;
        let mut function = Function::default();
        for at in 0..=2 * DEPTH {
            let latch = (1..=DEPTH).contains(&at).then(|| 2 * DEPTH + 1 - at);
            let linear_predecessors = at.checked_sub(1).into_iter().chain(latch).map(BlockId::new).collect();
            function.blocks.push(Block { linear_predecessors, ..Block::default() });
        }
        let mut flow = Flow::default();
        flow.compute(&function, Graph::Linear);
        for depth in 1..=DEPTH as u32 {
            let steps = Cell::new(0);
            let found = flow.outermost_loop(BlockId::new(DEPTH), |it| {
                steps.set(steps.get() + 1);
                it.depth >= depth
            });
            assert_eq!(found.map(|it| it.depth), Some(depth));
            assert!(steps.get() < 64, "{} steps to depth {depth}", steps.get());
        }
    }
}
