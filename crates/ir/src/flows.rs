//! Which values pass into which, for facts that spread forwards through moves and block parameters.

use crate::{Body, EntityRef, Value};

const NONE: u32 = u32::MAX;

/// For each source, a linked list of the values that it passes into.
pub struct Flows {
    sources: Vec<Value>,
    /// For each value, the start of its list in `links`.
    firsts: Vec<u32>,
    links: Vec<(Value, u32)>,
}

impl Flows {
    pub fn none(body: &Body) -> Self {
        Self { sources: Vec::new(), firsts: vec![NONE; body.value_count()], links: Vec::new() }
    }

    /// Among the values that are `wanted`: from each argument of an edge to its parameter, and to each instruction
    /// from those of its operands that `sources` gives.
    pub fn new(body: &Body, wanted: impl Fn(Value) -> bool, sources: impl Fn(&Body, Value) -> &[Value]) -> Self {
        let mut flows = Self::none(body);
        for data in body.blocks.values() {
            for &value in data.insts.iter().filter(|&&value| wanted(value)) {
                sources(body, value).iter().for_each(|&source| flows.add(source, value));
            }
            for edge in &data.terminator.edges {
                let pairs = edge.arguments.iter().zip(&body.blocks[edge.target].parameters);
                pairs.filter(|(argument, _)| wanted(**argument)).for_each(|(&from, &to)| flows.add(from, to));
            }
        }
        flows
    }

    pub fn add(&mut self, source: Value, user: Value) {
        let next = std::mem::replace(&mut self.firsts[source.index()], self.links.len() as u32);
        self.links.push((user, next));
        if next == NONE {
            self.sources.push(source);
        }
    }

    /// Calls `pass_on` with each source and a value that it passes into, and again for the flows out of that value
    /// whenever `pass_on` says that it has changed.
    pub fn spread(&self, mut pass_on: impl FnMut(Value, Value) -> bool) {
        let mut work: Vec<Value> = self.sources.iter().rev().copied().collect();
        while let Some(source) = work.pop() {
            let mut link = self.firsts[source.index()];
            while let Some(&(user, next)) = self.links.get(link as usize) {
                if pass_on(source, user) {
                    work.push(user);
                }
                link = next;
            }
        }
    }
}
