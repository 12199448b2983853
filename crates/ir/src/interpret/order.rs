//! The order in which a wave visits a function's blocks, and so where its lanes meet again.
//!
//! A block comes after all that lead to it, but for the edges that close a cycle, and each cycle is contiguous. Lanes
//! that go round wait until the trip is over, and those that leave wait until the last has left. All such orders bring
//! the same lanes together, unless a cycle has several entries: which lanes meet within that is unspecified.

use crate::{Block, Body, Cfg, EntityRef};

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Runs the block for the lanes that wait at it.
    Run(Block),
    /// Goes back to step `start` if lanes wait at `header`.
    Repeat { header: Block, start: usize },
}

pub(super) fn steps(body: &Body) -> Vec<Step> {
    let (cfg, mut steps) = (Cfg::new(body), Vec::new());
    arrange(&cfg, cfg.order(), &mut steps);
    steps
}

/// `blocks` are in reverse postorder, so those that reach the first of what remains form its cycle (Kosaraju).
fn arrange(cfg: &Cfg, blocks: &[Block], steps: &mut Vec<Step>) {
    let mut remains = vec![false; cfg.block_count()];
    blocks.iter().for_each(|block| remains[block.index()] = true);
    for &header in blocks {
        let (mut members, mut work) = (Vec::new(), vec![header]);
        while let Some(block) = work.pop() {
            if std::mem::take(&mut remains[block.index()]) {
                members.push(block);
                work.extend(cfg.predecessors(block));
            }
        }
        if members.is_empty() {
            continue;
        }
        let start = steps.len();
        steps.push(Step::Run(header));
        if members.len() > 1 {
            members.sort_by_key(|&block| cfg.position(block));
            arrange(cfg, &members[1..], steps);
        }
        steps.push(Step::Repeat { header, start });
    }
}
