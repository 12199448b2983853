//! Decides where a piece needs a parameter: at the iterated dominance frontier of its writes, less the blocks where it is
//! plainly dead. Without that, each local variable of a deep nest would get one at every level around it.

use super::frontiers::Frontiers;
use super::pieces::Pieces;
use super::uses::Uses;
use std::cell::OnceCell;
use std::iter::successors;
use wavelift_ir::{Block, Body, Cfg, Dominators, EntityRef};

/// How many dominators of a variable's first write are tried as its scope, and how many blocks are searched from there.
const MOST_LEVELS: usize = 16;
const MOST_BLOCKS: usize = 64;

/// Its blocks stand in reverse postorder.
#[derive(Clone, Default)]
struct Variable {
    writers: Vec<Block>,
    /// The blocks that read it before they write it.
    readers: Vec<Block>,
    /// It is dead but in the blocks that this one strictly dominates. `None` until an access is met.
    scope: Option<Block>,
}

/// For each block, the pieces that need a parameter there.
pub(super) fn place_parameters(
    body: &Body,
    cfg: &Cfg,
    dominators: &Dominators,
    uses: &Uses,
    pieces: &Pieces,
) -> Vec<Vec<usize>> {
    let mut variables = vec![Variable::default(); pieces.all.len()];
    for (slot, found) in uses.slots.iter() {
        for access in &found.accesses {
            let overwrites = access.writes && access.offset.is_some() && !pieces.is_field(slot, access.bytes);
            for variable in &mut variables[pieces.covered(slot, access.offset, access.bytes)] {
                // Every way to the other accesses leads through a first one that dominates them.
                let first = variable.scope.or(overwrites.then_some(access.block));
                variable.scope = first.filter(|&first| dominators.dominates(first, access.block)).or(Some(Body::ENTRY));
                if variable.writers.last() != Some(&access.block) {
                    if !overwrites && variable.readers.last() != Some(&access.block) {
                        variable.readers.push(access.block);
                    }
                    variable.writers.extend(access.writes.then_some(access.block));
                }
            }
        }
    }
    let scopes = Scopes { body, cfg, dominators, may_repeat: OnceCell::new() };
    let carried = variables.iter().enumerate().filter(|(_, variable)| !variable.readers.is_empty());
    let mut carried: Vec<_> =
        carried.map(|(piece, variable)| (dominators.number(scopes.of(variable)), piece)).collect();
    // In this order, a join that lies above one variable's scope is outside those of all that follow.
    carried.sort_unstable();
    let (mut frontiers, mut merged) = (Frontiers::new(cfg, dominators), vec![Vec::new(); cfg.block_count()]);
    for (scope, piece) in carried {
        let mut work = std::mem::take(&mut variables[piece].writers);
        while let Some(block) = work.pop() {
            while let Some(join) = frontiers.take_from(block) {
                if dominators.number(dominators.parent(join)) < scope {
                    frontiers.discard_last();
                } else if merged[join.index()].last() != Some(&piece) {
                    merged[join.index()].push(piece);
                    work.push(join);
                }
            }
        }
        frontiers.put_back();
    }
    merged.iter_mut().for_each(|pieces| pieces.sort_unstable());
    merged
}

/// Finds the scope of a variable that has no first write, such as one that both sides of an `if` set.
struct Scopes<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// By position in reverse postorder: false only for a block that is in no cycle.
    may_repeat: OnceCell<Vec<bool>>,
}

impl Scopes<'_> {
    fn of(&self, variable: &Variable) -> Block {
        let narrower = || {
            let above = successors(variable.writers.first().copied(), |&it| Some(self.dominators.parent(it)));
            let has_all = |&block: &Block| {
                variable.readers.iter().chain(&variable.writers).all(|&it| self.dominators.dominates(block, it))
            };
            let common = above.take(MOST_LEVELS).take_while(|&block| block != Body::ENTRY).find(has_all)?;
            (!self.may_repeat(common) || self.is_dead_before(common, variable)).then_some(common)
        };
        variable.scope.filter(|&scope| scope != Body::ENTRY).or_else(narrower).unwrap_or(Body::ENTRY)
    }

    /// A cycle has an edge that goes back over each of its blocks.
    fn may_repeat(&self, block: Block) -> bool {
        let (cfg, mut end) = (self.cfg, 0);
        let is_spanned = |(at, &block): (usize, &Block)| {
            end = cfg.predecessors(block).map(|source| cfg.position(source) + 1).fold(end, usize::max);
            at < end
        };
        self.may_repeat.get_or_init(|| cfg.order().iter().enumerate().map(is_spanned).collect())[cfg.position(block)]
    }

    /// Whether a short search shows that each way from `start`, which dominates all accesses, writes before it reads.
    fn is_dead_before(&self, start: Block, variable: &Variable) -> bool {
        let position = |block: &Block| self.cfg.position(*block);
        let (mut found, mut next) = (vec![start], 0);
        while let Some(&block) = found.get(next) {
            let is_among = |blocks: &[Block]| blocks.binary_search_by_key(&position(&block), position).is_ok();
            if found.len() > MOST_BLOCKS || is_among(&variable.readers) {
                return false;
            }
            if !is_among(&variable.writers) {
                for successor in self.body.successors(block) {
                    if found.len() <= MOST_BLOCKS
                        && self.dominators.dominates(start, successor)
                        && !found.contains(&successor)
                    {
                        found.push(successor);
                    }
                }
            }
            next += 1;
        }
        true
    }
}
