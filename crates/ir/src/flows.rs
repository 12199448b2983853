//! Which values pass into which, for facts that spread forwards through moves and block parameters.

use crate::{Body, Value};

/// Pairs of a source and a value that it passes into, in the order of the sources.
pub struct Flows(Vec<(Value, Value)>);

impl Flows {
    /// Among the values that are `wanted`: from each argument of an edge to its parameter, and to each instruction
    /// from those of its operands that `sources` gives.
    pub fn new(body: &Body, wanted: impl Fn(Value) -> bool, sources: impl Fn(&Body, Value) -> &[Value]) -> Self {
        let mut flows = Vec::new();
        for data in body.blocks.values() {
            for &value in data.insts.iter().filter(|&&value| wanted(value)) {
                flows.extend(sources(body, value).iter().map(|&source| (source, value)));
            }
            for edge in &data.terminator.edges {
                let pairs = edge.arguments.iter().copied().zip(body.blocks[edge.target].parameters.iter().copied());
                flows.extend(pairs.filter(|&(argument, _)| wanted(argument)));
            }
        }
        flows.sort_unstable();
        Self(flows)
    }

    /// Calls `pass_on` with each source and a value that it passes into, and again for the flows out of that value
    /// whenever `pass_on` says that it has changed.
    pub fn spread(&self, mut pass_on: impl FnMut(Value, Value) -> bool) {
        let mut work: Vec<_> = self.0.chunk_by(|a, b| a.0 == b.0).map(|flows| flows[0].0).rev().collect();
        while let Some(source) = work.pop() {
            let onward = self.0[self.0.partition_point(|flow| flow.0 < source)..].iter();
            work.extend(
                onward.take_while(|flow| flow.0 == source).map(|flow| flow.1).filter(|&user| pass_on(source, user)),
            );
        }
    }
}
