//! Natural loops and how they nest. A cycle with several entries is no loop here.

use crate::{Block, Cfg, Dominators, EntityRef, PrimaryMap};
use cranelift_entity::{entity_impl, packed_option::PackedOption};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
struct LoopData {
    header: Block,
    parent: PackedOption<Loop>,
    depth: u32,
}

#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<PackedOption<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut found = Self { loops: PrimaryMap::new(), innermost: vec![None.into(); cfg.block_count()] };
        let mut work = Vec::new();
        for &header in cfg.order().iter().rev() {
            work.extend(cfg.predecessors(header).filter(|&source| dominators.dominates(header, source)));
            if !work.is_empty() {
                found.gather(cfg, header, &mut work);
            }
        }
        for id in found.loops.keys().rev() {
            found.loops[id].depth = found.parent(id).map_or(1, |parent| found.loops[parent].depth + 1);
        }
        found
    }

    /// Walks back from the latches in `work`, and adopts each loop that it meets as a whole.
    fn gather(&mut self, cfg: &Cfg, header: Block, work: &mut Vec<Block>) {
        let id = self.loops.push(LoopData { header, parent: None.into(), depth: 0 });
        self.innermost[header.index()] = id.into();
        while let Some(block) = work.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block.index()] = id.into();
                    work.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = id.into();
                    work.extend(cfg.predecessors(self.header(inner)));
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, inner ones before those around them.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    pub fn header(&self, id: Loop) -> Block {
        self.loops[id].header
    }

    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent.expand()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()].expand()
    }

    /// The loops around `block`, from the inside out.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&id| self.parent(id))
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing(block).find(|&around| around >= id) == Some(id)
    }
}
