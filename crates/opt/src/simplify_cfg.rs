//! Simplifies the control flow graph: edges skip empty blocks, a choice between cheap values becomes selects
//! (if-conversion), and a block that only one jump leads to joins the block that jumps. Parameters that always get the same
//! values become one.

use crate::gvn::Replacements;
use crate::licm::is_speculable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use wavelift_ir::{Block, Body, Builder, Cfg, Edge, EntityRef, Exit, Op, Terminator, Unroll, Value};

/// What an arm may cost and still run unconditionally. A branch on lanes costs about as much.
const CHEAP_ARM: usize = 3;

pub(crate) fn simplify(body: &mut Body) {
    if body.blocks.len() == 1 {
        return;
    }
    let cfg = Cfg::new(body);
    let incoming = body.blocks.keys().map(|block| cfg.incoming(block).len() as u32).collect();
    let mut is_header = vec![false; body.blocks.len()];
    for &block in cfg.order() {
        is_header[block.index()] = cfg.predecessors(block).any(|source| cfg.position(source) >= cfg.position(block));
    }
    let replacements = find_twins(body, &cfg);
    let mut cleaner = Cleaner { body, incoming, replacements };
    // Latest first, so that each block sees its successors in their final form.
    for &block in cfg.order().iter().rev() {
        cleaner.skip_empty_blocks(block, &is_header);
        cleaner.flatten_choice(block);
    }
    for &block in cfg.order() {
        while cleaner.absorb_successor(block) {}
    }
    let Cleaner { replacements, .. } = cleaner;
    body.reorder_blocks(Cfg::new(body).order());
    replacements.apply(body);
}

fn find_twins(body: &Body, cfg: &Cfg) -> Replacements {
    let mut replacements = Replacements::new(body);
    for (block, data) in
        body.blocks.iter().filter(|(block, data)| data.parameters.len() > 1 && cfg.incoming(*block).len() > 1)
    {
        let mut firsts = FxHashMap::with_capacity_and_hasher(data.parameters.len(), FxBuildHasher);
        for (at, &parameter) in data.parameters.iter().enumerate() {
            let arguments: SmallVec<[Value; 2]> =
                cfg.incoming(block).iter().map(|&edge| body.edge(edge).arguments[at]).collect();
            replacements.set(parameter, *firsts.entry(arguments).or_insert(parameter));
        }
    }
    replacements
}

struct Cleaner<'a> {
    body: &'a mut Body,
    /// How many edges lead to each block.
    incoming: Vec<u32>,
    replacements: Replacements,
}

impl Cleaner<'_> {
    /// A loop's header stays. Without it the loop would be one with the next inside it, and the lanes that leave that
    /// would no longer wait for the others.
    fn skip_empty_blocks(&mut self, block: Block, is_header: &[bool]) {
        for at in 0..self.body.blocks[block].terminator.edges.len() {
            let skipped = self.body.blocks[block].terminator.edges[at].target;
            let data = &self.body.blocks[skipped];
            let is_empty = data.insts.is_empty() && data.parameters.is_empty() && data.terminator.exit == Exit::Jump;
            if is_empty && !is_header[skipped.index()] {
                let onward = data.terminator.edges[0].clone();
                self.incoming[skipped.index()] -= 1;
                self.incoming[onward.target.index()] += u32::from(self.incoming[skipped.index()] != 0);
                self.body.blocks[block].terminator.edges[at] = onward;
            }
        }
    }

    /// The block at the end of `edge`, if it is a cheap arm of a choice, and the edge that leaves the arm.
    fn arm(&self, edge: &Edge) -> (Option<Block>, Edge) {
        let data = &self.body.blocks[edge.target];
        let is_cheap = |&value| is_speculable(self.body, value) && crate::nest::is_one_instruction(self.body, value);
        let is_arm = self.incoming[edge.target.index()] == 1
            && data.terminator.exit == Exit::Jump
            && data.parameters.is_empty()
            && data.insts.len() <= CHEAP_ARM
            && data.insts.iter().all(is_cheap);
        if is_arm { (Some(edge.target), data.terminator.edges[0].clone()) } else { (None, edge.clone()) }
    }

    fn flatten_choice(&mut self, block: Block) {
        let Terminator { exit: Exit::Branch(condition), ref edges, origin } = self.body.blocks[block].terminator else {
            return;
        };
        let [(first_arm, mut joined), (second_arm, other)] = [0, 1].map(|at| self.arm(&edges[at]));
        let differing = joined.arguments.iter().zip(&other.arguments).filter(|(yes, no)| yes != no).count();
        if joined.target != other.target || differing > 2 * CHEAP_ARM {
            return;
        }
        for arm in [first_arm, second_arm].into_iter().flatten() {
            let insts = std::mem::take(&mut self.body.blocks[arm]).insts;
            self.body.blocks[block].insts.extend(insts);
        }
        let mut builder = Builder::new(self.body, block);
        builder.origin = origin;
        for (yes, &no) in joined.arguments.iter_mut().zip(&other.arguments).filter(|(yes, no)| **yes != **no) {
            *yes = builder.emit(Op::Select, builder.ty(no), &[condition, *yes, no]);
        }
        self.incoming[joined.target.index()] -= 1;
        self.body.blocks[block].terminator = Terminator::jump(joined, origin);
    }

    fn absorb_successor(&mut self, block: Block) -> bool {
        let terminator = &self.body.blocks[block].terminator;
        let [edge] = &terminator.edges[..] else { return false };
        let is_bypassed = block != Body::ENTRY && self.incoming[block.index()] == 0;
        if is_bypassed || edge.target == block || self.incoming[edge.target.index()] != 1 {
            return false;
        }
        let edge = edge.clone();
        let next = std::mem::take(&mut self.body.blocks[edge.target]);
        for (&parameter, &argument) in next.parameters.iter().zip(&edge.arguments) {
            self.replacements.set(parameter, argument);
        }
        let data = &mut self.body.blocks[block];
        data.insts.extend(next.insts);
        data.terminator = next.terminator;
        if data.unroll == Unroll::IfWorthwhile {
            data.unroll = next.unroll;
        }
        true
    }
}
