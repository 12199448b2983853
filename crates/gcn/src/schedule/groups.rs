//! Follows `llvm.amdgcn.sched.group.barrier` and `llvm.amdgcn.iglp.opt`.
//!
//! Each group in turn takes its members from the nodes before its hint: first those that wait for no node which a group
//! may still want, and else the earliest, after all that it depends on. That gives an order of the region. The members
//! of one pipeline are then linked in that order, and the list scheduler is free with the rest.

use super::costs::Costs;
use super::graph::{Graph, Link};
use super::hints::Kinds;
use super::successors::Successors;
use crate::machine::{Function, Hint, Kind};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// How many LDS accesses go ahead of the first matrix instruction where the two are interleaved.
const LDS_LEAD: u32 = 4;

#[derive(Clone, Copy)]
struct Group {
    kinds: Kinds,
    size: u32,
    pipeline: u16,
    /// Its members are among the nodes before this one.
    end: u32,
    /// It stays short rather than take a node out of turn.
    is_optional: bool,
}

/// Changes an order of all nodes as the hints of the region ask.
pub fn follow_groups(function: &Function, graph: &Graph, costs: &Costs, given: &[u32]) -> (Vec<u32>, Vec<Link>) {
    let first_instructions = || graph.nodes.iter().map(|node| &function.instructions[node.instructions.start as usize]);
    let mut kinds = Vec::from_iter(first_instructions().map(|it| Kinds::of(it, costs.operation(function, it))));
    let mut groups = Vec::new();
    for (end, instruction) in (0..).zip(first_instructions()) {
        match instruction.kind {
            Kind::Hint(Hint::Group { mask, size, pipeline }) => {
                let kinds = Kinds::from_mask(mask);
                groups.push(Group { kinds, size: size.into(), pipeline: pipeline.into(), end, is_optional: false });
            }
            Kind::Hint(Hint::Interleave(strategy)) if groups.is_empty() => interleave(strategy, &kinds, &mut groups),
            _ => {}
        }
    }
    let wanted = groups.iter().fold(Kinds::empty(), |wanted, group| wanted | group.kinds);
    kinds.iter_mut().for_each(|kinds| *kinds &= wanted);

    let mut walk = Walk::new(graph, given, &kinds);
    let (mut links, mut latest) = (Vec::new(), FxHashMap::default());
    for group in groups {
        for member in std::iter::from_fn(|| walk.take_member(group)).take(group.size as usize) {
            links.extend(latest.insert(group.pipeline, member).map(|earlier| (earlier, member)));
        }
    }
    walk.order.extend(given.iter().filter(|&&node| !walk.is_placed[node as usize]));
    (walk.order, links)
}

/// The groups that spread the LDS accesses, or the transcendentals, evenly between the matrix instructions.
fn interleave(strategy: u8, kinds: &[Kinds], groups: &mut Vec<Group>) {
    let (between, lead) = if strategy < 2 { (Kinds::LDS, LDS_LEAD) } else { (Kinds::TRANSCENDENTAL, 0) };
    let count = |wanted| kinds.iter().filter(|it| it.intersects(wanted)).count() as u32;
    let group = |kinds, size| Group { kinds, size, pipeline: 0, end: u32::MAX, is_optional: kinds == between };
    let products = count(Kinds::MATRIX);
    let share = count(between).div_ceil(products.max(1));
    groups.push(group(between, lead));
    groups.extend((0..products).flat_map(|_| [group(Kinds::MATRIX, 1), group(between, share)]));
}

struct Walk<'a> {
    graph: &'a Graph,
    successors: Successors,
    given: &'a [u32],
    /// Of each node in the given order.
    positions: Vec<u32>,
    /// Empty for a node that no group wants.
    kinds: &'a [Kinds],
    /// How many edges lead to each node from a wanted one that is not placed, or from one that waits for such.
    waiting: Vec<u32>,
    /// By kind: whether it waits, and its position. A node that has stopped waiting is there twice.
    candidates: [BinaryHeap<Reverse<(bool, u32)>>; Kinds::COUNT],
    is_placed: Vec<bool>,
    /// The position up to which the nodes that no group wants have had their turn.
    swept: u32,
    order: Vec<u32>,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph, given: &'a [u32], kinds: &'a [Kinds]) -> Self {
        let (mut successors, mut positions) = (Successors::default(), vec![0; given.len()]);
        successors.clear(graph);
        for (position, &node) in (0..).zip(given) {
            positions[node as usize] = position;
            graph.predecessors_of(node).iter().for_each(|&edge| successors.add(edge, node));
        }
        let waiting = (0..given.len() as u32).map(|node| graph.predecessors_of(node).len() as u32).collect();
        let (candidates, is_placed, order) = (Default::default(), vec![false; given.len()], Vec::new());
        let mut walk =
            Self { graph, successors, given, positions, kinds, waiting, candidates, is_placed, swept: 0, order };
        for &node in given {
            let is_root = graph.predecessors_of(node).is_empty();
            walk.offer(node, !is_root);
            if is_root && kinds[node as usize].is_empty() {
                walk.release_successors(node);
            }
        }
        walk
    }

    fn offer(&mut self, node: u32, waits: bool) {
        for number in self.kinds[node as usize].numbers() {
            self.candidates[number].push(Reverse((waits, self.positions[node as usize])));
        }
    }

    fn release_successors(&mut self, node: u32) {
        let mut work = vec![node];
        while let Some(node) = work.pop() {
            for later in Vec::from_iter(self.successors.of(node).map(|edge| edge.node())) {
                self.waiting[later as usize] -= 1;
                if self.waiting[later as usize] == 0 {
                    self.offer(later, false);
                    work.extend(self.kinds[later as usize].is_empty().then_some(later));
                }
            }
        }
    }

    fn take_member(&mut self, group: Group) -> Option<u32> {
        let firsts = group.kinds.numbers().filter_map(|number| {
            let candidates = &mut self.candidates[number];
            while self.is_placed[self.given[candidates.peek()?.0.1 as usize] as usize] {
                candidates.pop();
            }
            Some(candidates.peek()?.0)
        });
        let may_join =
            |&(waits, at): &(bool, u32)| self.given[at as usize] < group.end && !(waits && group.is_optional);
        let (_, position) = firsts.filter(may_join).min()?;
        while self.swept < position {
            let node = self.given[self.swept as usize];
            if self.kinds[node as usize].is_empty() && self.waiting[node as usize] == 0 {
                self.place(node);
            }
            self.swept += 1;
        }
        self.place(self.given[position as usize]);
        Some(self.given[position as usize])
    }

    /// Places a node after all that it depends on.
    fn place(&mut self, node: u32) {
        let (first, mut work) = (self.order.len(), vec![node]);
        while let Some(node) = work.pop() {
            if !std::mem::replace(&mut self.is_placed[node as usize], true) {
                self.order.push(node);
                work.extend(self.graph.predecessors_of(node).iter().map(|edge| edge.node()));
            }
        }
        self.order[first..].sort_unstable_by_key(|&node| self.positions[node as usize]);
        for at in first..self.order.len() {
            if !self.kinds[self.order[at] as usize].is_empty() {
                self.release_successors(self.order[at]);
            }
        }
    }
}
