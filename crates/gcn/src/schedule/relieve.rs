//! Orders a region so that few values are live at once.
//!
//! It works from the region's end. A node that ends at least as many lives as it starts is placed as soon as all that
//! depends on it is, which sinks it to its first use. Among the others it takes either the one that came last, which
//! keeps the shape of the source, or the one that became ready last, which finishes one computation before the next.

use super::graph::{Graph, SCALAR, VECTOR};
use std::collections::BinaryHeap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tactic {
    KeepShape,
    DepthFirst,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Blocked,
    Ready,
    Urgent,
    Placed,
}

#[derive(Default)]
pub struct Reliever {
    /// For each node, how many edges lead from it to nodes that are not placed.
    waiting: Vec<u32>,
    states: Vec<State>,
    is_live: Vec<bool>,
    /// Where each value's readers start in `readers`.
    reader_starts: Vec<u32>,
    readers: Vec<u32>,
    urgent: Vec<u32>,
    ready: BinaryHeap<(u32, u32)>,
}

impl Reliever {
    /// Must come before [`Self::order`], once for each graph.
    pub fn study(&mut self, graph: &Graph) {
        self.reader_starts.clear();
        self.reader_starts.extend(graph.values.iter().scan(0, |end, value| {
            *end += value.readers;
            Some(*end)
        }));
        self.reader_starts.push(graph.reads.len() as u32);
        self.readers.resize(graph.reads.len(), 0);
        for node in 0..graph.nodes.len() as u32 {
            for &read in graph.reads_of(node) {
                self.reader_starts[read as usize] -= 1;
                self.readers[self.reader_starts[read as usize] as usize] = node;
            }
        }
    }

    pub fn order(&mut self, graph: &Graph, tactic: Tactic, order: &mut Vec<u32>) {
        let count = graph.nodes.len();
        self.waiting.clear();
        self.waiting.resize(count, 0);
        graph.predecessors.iter().for_each(|&node| self.waiting[node as usize] += 1);
        self.states.clear();
        self.states.resize(count, State::Blocked);
        self.is_live.clear();
        self.is_live.extend(graph.values.iter().map(|value| value.outlives_region));
        for node in 0..count as u32 {
            if self.waiting[node as usize] == 0 {
                self.release(graph, node, 0);
            }
        }
        order.clear();
        while let Some(node) = self.urgent.pop().or_else(|| self.ready.pop().map(|(_, node)| node)) {
            if std::mem::replace(&mut self.states[node as usize], State::Placed) == State::Placed {
                continue;
            }
            order.push(node);
            for &read in graph.reads_of(node) {
                if !std::mem::replace(&mut self.is_live[read as usize], true) {
                    for at in self.reader_starts[read as usize]..self.reader_starts[read as usize + 1] {
                        self.hurry_if_free(graph, self.readers[at as usize]);
                    }
                }
            }
            for &earlier in graph.predecessors_of(node) {
                self.waiting[earlier as usize] -= 1;
                if self.waiting[earlier as usize] == 0 {
                    self.release(graph, earlier, if tactic == Tactic::DepthFirst { order.len() as u32 } else { 0 });
                }
            }
        }
        order.reverse();
    }

    fn release(&mut self, graph: &Graph, node: u32, rank: u32) {
        self.states[node as usize] = State::Ready;
        if !self.hurry_if_free(graph, node) {
            self.ready.push((rank, node));
        }
    }

    fn hurry_if_free(&mut self, graph: &Graph, node: u32) -> bool {
        if self.states[node as usize] != State::Ready {
            return false;
        }
        let mut gain = graph.growth(node);
        for &read in graph.reads_of(node).iter().filter(|&&read| !self.is_live[read as usize]) {
            gain[graph.values[read as usize].file] -= 1;
        }
        let is_free = gain[VECTOR] > 0 || gain[VECTOR] == 0 && gain[SCALAR] >= 0;
        if is_free {
            self.states[node as usize] = State::Urgent;
            self.urgent.push(node);
        }
        is_free
    }
}
