//! Keeps the two halves of a long switch apart where one falls through into the other.
//!
//! A case that is reached from both halves can run only after all the comparisons of both, and so can each case that
//! follows it. The lanes of all those cases would wait at once, each with a mask. So the lanes that fall through go to
//! the comparisons of the later half instead, with their case's value for a selector.

use super::switches::Case;
use wavelift_ir::{Block, Body, Cfg, Dominators, Edge, EdgeRef, Exit, Terminator, Value};

/// So few cases may all wait at once.
pub(super) const MOST_WAITING_CASES: usize = 32;

/// The graph as it was before any switch was lowered.
pub(super) struct Unlowered {
    cfg: Cfg,
    dominators: Dominators,
}

impl Unlowered {
    pub fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        Self { dominators: Dominators::new(&cfg), cfg }
    }

    /// Whether the cases with higher values run later.
    pub fn rises(&self, cases: &[Case]) -> bool {
        let position = |case: Option<&Case>| case.map(|case| self.cfg.position(case.edge.target));
        position(cases.first()) < position(cases.last())
    }

    /// Leads the edges that fall into `half[first]` to `entry`, the edge to the comparisons of `half`, if that case runs
    /// before the others. Gives the selector for those comparisons.
    pub fn enter_from_above(
        &self,
        body: &mut Body,
        switch: Block,
        entry: &mut Edge,
        selector: Value,
        (half, first): (&mut [Case], usize),
    ) -> Value {
        let (cfg, target) = (&self.cfg, half[first].edge.target);
        let falls = |edge: &EdgeRef| {
            // Other switches have other edges by now, or will look theirs up in this graph.
            let Terminator { exit, edges, .. } = &body.blocks[edge.source].terminator;
            !matches!(exit, Exit::Switch(..))
                && edges.get(edge.index as usize).is_some_and(|it| it.target == target)
                && edge.source != switch
                && self.dominators.dominates(switch, edge.source)
                && cfg.position(edge.source) < cfg.position(target)
        };
        if half.iter().any(|case| cfg.position(case.edge.target) < cfg.position(target)) {
            return selector;
        }
        let falling: Vec<EdgeRef> = cfg.incoming(target).iter().copied().filter(falls).collect();
        if falling.is_empty() {
            return selector;
        }
        let (origin, case) = (body.blocks[falling[0].source].terminator.origin, &mut half[first]);
        let value = body.constant(body[selector].ty, case.first);
        for edge in falling {
            let edge = body.edge_mut(edge);
            edge.target = entry.target;
            edge.arguments.push(value);
        }
        for argument in &mut case.edge.arguments {
            entry.arguments.push(*argument);
            *argument = body.add_parameter(entry.target, body[*argument].ty, origin);
        }
        entry.arguments.push(selector);
        body.add_parameter(entry.target, body[selector].ty, origin)
    }
}
