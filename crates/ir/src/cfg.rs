//! The reachable blocks in reverse postorder, and the edges into each.

use crate::{Block, Body, Edge, EntityRef};

/// An edge, named by its source block and its place among that block's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EdgeRef {
    pub source: Block,
    pub index: u32,
}

impl Body {
    #[inline]
    pub fn edge(&self, edge: EdgeRef) -> &Edge {
        &self.blocks[edge.source].terminator.edges[edge.index as usize]
    }

    pub fn edge_mut(&mut self, edge: EdgeRef) -> &mut Edge {
        &mut self.blocks[edge.source].terminator.edges[edge.index as usize]
    }
}

const UNREACHED: u32 = u32::MAX;

/// A snapshot: it does not follow later changes to the body.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    position: Vec<u32>,
    incoming_start: Vec<u32>,
    incoming: Vec<EdgeRef>,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let order = reverse_postorder(body);
        let mut position = vec![UNREACHED; body.blocks.len()];
        let mut incoming_start = vec![0u32; body.blocks.len() + 1];
        for (at, &block) in order.iter().enumerate() {
            position[block.index()] = at as u32;
            body.successors(block).for_each(|target| incoming_start[target.index()] += 1);
        }
        let mut total = 0;
        for end in &mut incoming_start {
            total += *end;
            *end = total;
        }
        // Filling each block's range from its end leaves `incoming_start` at the range's start.
        let mut incoming = vec![EdgeRef { source: Body::ENTRY, index: 0 }; total as usize];
        for &source in order.iter().rev() {
            for (index, edge) in body.blocks[source].terminator.edges.iter().enumerate().rev() {
                let start = &mut incoming_start[edge.target.index()];
                *start -= 1;
                incoming[*start as usize] = EdgeRef { source, index: index as u32 };
            }
        }
        Self { order, position, incoming_start, incoming }
    }

    /// The reachable blocks. Each comes after its dominators, and a branch's first target before its second.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A reachable block's place in [`Self::order`].
    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.position[block.index()] as usize
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block.index()] != UNREACHED
    }

    /// How many blocks the body had, reachable or not.
    pub fn block_count(&self) -> usize {
        self.position.len()
    }

    /// The edges from reachable blocks into `block`, in the order of their sources.
    #[inline]
    pub fn incoming(&self, block: Block) -> &[EdgeRef] {
        &self.incoming[self.incoming_start[block.index()] as usize..self.incoming_start[block.index() + 1] as usize]
    }

    /// The source of each incoming edge.
    #[inline]
    pub fn predecessors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.incoming(block).iter().map(|edge| edge.source)
    }
}

fn reverse_postorder(body: &Body) -> Vec<Block> {
    let edges = |block: Block| &body.blocks[block].terminator.edges;
    let mut seen = vec![false; body.blocks.len()];
    let mut order = Vec::with_capacity(body.blocks.len());
    let mut path = Vec::with_capacity(body.blocks.len().min(64));
    path.push((Body::ENTRY, edges(Body::ENTRY).len()));
    seen[Body::ENTRY.index()] = true;
    while let Some((block, untried)) = path.last_mut() {
        if *untried == 0 {
            order.push(*block);
            path.pop();
            continue;
        }
        *untried -= 1;
        let target = edges(*block)[*untried].target;
        if !std::mem::replace(&mut seen[target.index()], true) {
            path.push((target, edges(target).len()));
        }
    }
    order.reverse();
    order
}
