//! Orders a region so that few values are live at once.
//!
//! It works from the region's end. A node that ends at least as many lives as it starts is placed as soon as all that
//! depends on it is, which sinks it to its first use. A [`Tactic`] chooses among the others.

use super::graph::{Graph, SCALAR, VECTOR};
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tactic {
    #[default]
    /// The one that came last, which keeps the shape of the source.
    KeepShape,
    /// The one that starts the fewest lives, counting those that it lets end.
    Thrifty,
    /// The one that became ready last, which finishes one computation before the next.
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
    /// The ready nodes whose gain has just changed.
    changed: Vec<u32>,
    ready: BinaryHeap<(i32, u32, u32)>,
    /// For each value, how many of its readers are not placed.
    unplaced: Vec<u32>,
    tactic: Tactic,
    placed: u32,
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
        (self.tactic, self.placed) = (tactic, 0);
        self.unplaced.clear();
        self.unplaced.extend(graph.values.iter().map(|value| value.readers));
        self.waiting.clear();
        self.waiting.resize(count, 0);
        graph.predecessors.iter().for_each(|&node| self.waiting[node as usize] += 1);
        self.states.clear();
        self.states.resize(count, State::Blocked);
        self.is_live.clear();
        self.is_live.extend(graph.values.iter().map(|value| value.outlives_region));
        for node in 0..count as u32 {
            if self.waiting[node as usize] == 0 {
                self.release(graph, node);
            }
        }
        order.clear();
        while let Some(node) = self.urgent.pop().or_else(|| self.ready.pop().map(|(.., node)| node)) {
            if std::mem::replace(&mut self.states[node as usize], State::Placed) == State::Placed {
                continue;
            }
            order.push(node);
            self.placed += 1;
            for &read in graph.reads_of(node) {
                self.unplaced[read as usize] -= 1;
                let nears_end = tactic == Tactic::Thrifty && self.unplaced[read as usize] == 1;
                if !std::mem::replace(&mut self.is_live[read as usize], true) || nears_end {
                    for at in self.reader_starts[read as usize]..self.reader_starts[read as usize + 1] {
                        let reader = self.readers[at as usize];
                        if self.states[reader as usize] == State::Ready {
                            self.changed.push(reader);
                        }
                    }
                }
            }
            let mut changed = std::mem::take(&mut self.changed);
            changed.sort_unstable();
            changed.dedup();
            changed.drain(..).for_each(|reader| self.rank(graph, reader, false));
            self.changed = changed;
            for &earlier in graph.predecessors_of(node) {
                self.waiting[earlier as usize] -= 1;
                if self.waiting[earlier as usize] == 0 {
                    self.release(graph, earlier);
                }
            }
        }
        order.reverse();
    }

    fn release(&mut self, graph: &Graph, node: u32) {
        self.states[node as usize] = State::Ready;
        self.rank(graph, node, true);
    }

    /// A node's gain only grows, so an older entry in the queue does no harm.
    fn rank(&mut self, graph: &Graph, node: u32, is_new: bool) {
        let (mut gain, mut finished) = (graph.growth(node), 0);
        for &read in graph.reads_of(node) {
            let (value, is_live) = (&graph.values[read as usize], self.is_live[read as usize]);
            gain[value.file] -= i32::from(!is_live);
            finished += i32::from(
                value.file == VECTOR && value.producer.is_some() && self.unplaced[read as usize] == 1 && is_live,
            );
        }
        match self.tactic {
            _ if gain[VECTOR] > 0 || gain[VECTOR] == 0 && gain[SCALAR] >= 0 => {
                self.states[node as usize] = State::Urgent;
                self.urgent.push(node);
            }
            Tactic::Thrifty => self.ready.push((gain[VECTOR] + finished, 0, node)),
            _ if !is_new => {}
            Tactic::KeepShape => self.ready.push((0, 0, node)),
            Tactic::DepthFirst => self.ready.push((0, self.placed, node)),
        }
    }
}
