//! Hides latency, by moving nodes ahead of their turn for as long as the registers last.
//!
//! It follows a given order with a clock. A load goes ahead, with the arithmetic of its address, once its first use is
//! nearer than its latency. Where the next node would have to wait, all loads within a window go first, and then other
//! work. The pressure that the rest of the order will reach is kept up to date, so no move can push it past the limit.

use super::graph::{Graph, Pressure, SCALAR, VECTOR};
use smallvec::SmallVec;

/// How many nodes ahead loads are looked for, and other work.
const LOAD_WINDOW: usize = 512;
const WORK_WINDOW: usize = 96;
/// The most nodes that go ahead with a load.
const LONGEST_CHAIN: usize = 24;
/// After so many loads that cannot go yet, the search ends.
const MOST_REFUSALS: usize = 12;
/// One register in so many is kept for loads that go no further ahead than a short move.
const RESERVED_SHARE: i32 = 14;
const SHORT_MOVE: usize = 48;

#[derive(Clone, Copy, Default)]
struct Progress {
    /// In the given order.
    position: u32,
    /// When its results arrive, once it is placed.
    arrival: Option<u32>,
    /// When the given order comes to it, and to the first use of its results, if nothing waits.
    turn: u32,
    needed: u32,
}

enum Refusal {
    /// It depends on something that is slow or must not move.
    Blocked,
    /// There is no room until the order has passed this position.
    Crowded(usize),
}

#[derive(Default)]
pub struct Hider {
    progress: Vec<Progress>,
    /// What will be live after each position, for each file.
    profile: [Vec<i32>; 2],
    readers: Vec<u32>,
    loads: Vec<u32>,
}

struct Run<'a> {
    state: &'a mut Hider,
    graph: &'a Graph,
    order: &'a [u32],
    out: &'a mut Vec<u32>,
    limit: Pressure,
    /// The first position whose node is not placed, and the first such load.
    cursor: usize,
    first_load: usize,
    now: u32,
    matrix_free: u32,
    /// The next load to consider unasked, and the position before which that is no use.
    next_load: usize,
    resume_at: usize,
}

impl Hider {
    /// A region that is far over the limit anyway may go `allowance` vector registers past its own peak.
    pub fn reorder(&mut self, graph: &Graph, order: &[u32], mut limit: Pressure, allowance: i32, out: &mut Vec<u32>) {
        self.profile.iter_mut().for_each(Vec::clear);
        graph.profile(order, &mut self.readers, |live| (0..2).for_each(|file| self.profile[file].push(live[file])));
        let peak = self.profile[VECTOR].iter().copied().max().unwrap_or(0);
        if peak > limit[VECTOR] + allowance && allowance > 0 {
            limit[VECTOR] = peak + allowance;
        }
        self.readers.clear();
        self.readers.extend(graph.values.iter().map(|value| value.readers + u32::from(value.outlives_region)));
        self.progress.clear();
        self.progress.resize(order.len(), Progress::default());
        self.loads.clear();
        let mut turn = 0;
        for (position, &node) in (0..).zip(order) {
            self.progress[node as usize] = Progress { position, arrival: None, turn, needed: u32::MAX };
            for producer in graph.reads_of(node).iter().filter_map(|&read| graph.values[read as usize].producer) {
                let needed = &mut self.progress[producer as usize].needed;
                *needed = turn.min(*needed);
            }
            turn += graph.nodes[node as usize].matrix_time.max(1);
            if graph.nodes[node as usize].is_load {
                self.loads.push(node);
            }
        }
        self.loads
            .iter()
            .for_each(|&load| self.progress[load as usize].needed = self.progress[load as usize].needed.min(turn));
        out.clear();
        Run {
            state: self,
            graph,
            order,
            out,
            limit,
            cursor: 0,
            first_load: 0,
            now: 0,
            matrix_free: 0,
            next_load: 0,
            resume_at: 0,
        }
        .run();
    }
}

impl Run<'_> {
    fn run(&mut self) {
        while let Some(&node) = self.order.get(self.cursor) {
            if self.is_placed(node) {
                self.cursor += 1;
                continue;
            }
            self.issue_due_loads(node);
            if self.is_placed(node) {
                continue;
            }
            let operands_arrive = self.operands_arrive(node);
            if operands_arrive > self.now {
                self.issue_all_loads();
                self.next_load = self.first_load;
            }
            if self.is_placed(node) {
                continue;
            }
            let start = operands_arrive.max(self.unit_free(node));
            self.fill_until(start);
            self.now = self.now.max(start);
            self.place(node);
        }
    }

    fn is_placed(&self, node: u32) -> bool {
        self.state.progress[node as usize].arrival.is_some()
    }

    fn position(&self, node: u32) -> usize {
        self.state.progress[node as usize].position as usize
    }

    /// When the last of the operands that are under way arrives.
    fn operands_arrive(&self, node: u32) -> u32 {
        let producers = self.graph.reads_of(node).iter().filter_map(|&read| self.graph.values[read as usize].producer);
        producers.filter_map(|producer| self.state.progress[producer as usize].arrival).max().unwrap_or(0)
    }

    fn unit_free(&self, node: u32) -> u32 {
        if self.graph.nodes[node as usize].matrix_time > 0 { self.matrix_free } else { 0 }
    }

    fn place(&mut self, node: u32) {
        let data = &self.graph.nodes[node as usize];
        self.graph.reads_of(node).iter().for_each(|&read| self.state.readers[read as usize] -= 1);
        self.state.progress[node as usize].arrival = Some(self.now + data.latency);
        if data.matrix_time > 0 {
            self.matrix_free = self.now + data.matrix_time;
        }
        self.now += data.instructions.len() as u32;
        self.out.push(node);
    }

    fn issue_due_loads(&mut self, current: u32) {
        while let Some(&load) = self.state.loads.get(self.next_load).filter(|_| self.cursor >= self.resume_at) {
            let progress = self.state.progress[load as usize];
            if progress.arrival.is_none() {
                let horizon = self.state.progress[current as usize].turn + self.graph.nodes[load as usize].latency;
                if progress.needed.min(progress.turn + self.graph.nodes[load as usize].latency / 2) > horizon {
                    return;
                }
                if let Err(Refusal::Crowded(position)) = self.advance_load(load) {
                    self.resume_at = position + 1;
                    return;
                }
            }
            self.next_load += 1;
        }
    }

    fn issue_all_loads(&mut self) {
        while self.state.loads.get(self.first_load).is_some_and(|&load| self.is_placed(load)) {
            self.first_load += 1;
        }
        let mut refusals = 0;
        for at in self.first_load..self.state.loads.len() {
            let load = self.state.loads[at];
            if self.position(load) > self.cursor + LOAD_WINDOW || refusals >= MOST_REFUSALS {
                return;
            }
            if !self.is_placed(load) {
                refusals += match self.advance_load(load) {
                    Ok(()) => 0,
                    Err(Refusal::Blocked) => 1,
                    Err(Refusal::Crowded(_)) => MOST_REFUSALS / 2,
                };
            }
        }
    }

    fn advance_load(&mut self, load: u32) -> Result<(), Refusal> {
        let mut chain: SmallVec<[u32; LONGEST_CHAIN + 1]> = SmallVec::from_slice(&[load]);
        let mut seen = 0;
        while let Some(&node) = chain.get(seen) {
            seen += 1;
            let data = &self.graph.nodes[node as usize];
            if node != load && (data.latency > 1 || data.is_pinned || data.results.is_empty())
                || self.operands_arrive(node) > self.now
            {
                return Err(Refusal::Blocked);
            }
            for &earlier in self.graph.predecessors_of(node) {
                if !self.is_placed(earlier) && !chain.contains(&earlier) {
                    if chain.len() > LONGEST_CHAIN {
                        return Err(Refusal::Blocked);
                    }
                    chain.push(earlier);
                }
            }
        }
        chain.sort_unstable_by_key(|&node| self.position(node));
        if chain.len() > 1 {
            self.check_room(load, self.graph.growth(load))?;
        }
        chain.into_iter().try_for_each(|node| self.advance(node))
    }

    /// Places a node whose predecessors are placed.
    fn advance(&mut self, node: u32) -> Result<(), Refusal> {
        let mut change = self.graph.growth(node);
        for &read in self.graph.reads_of(node).iter().filter(|&&read| self.state.readers[read as usize] == 1) {
            change[self.graph.values[read as usize].file] -= 1;
        }
        self.check_room(node, change)?;
        let passed = self.cursor.saturating_sub(1)..self.position(node);
        for file in [SCALAR, VECTOR].into_iter().filter(|&file| change[file] != 0) {
            self.state.profile[file][passed.clone()].iter_mut().for_each(|live| *live += change[file]);
        }
        self.place(node);
        Ok(())
    }

    fn check_room(&self, node: u32, change: Pressure) -> Result<(), Refusal> {
        let first = self.cursor.saturating_sub(1);
        let is_near = self.graph.nodes[node as usize].is_load && self.position(node) < self.cursor + SHORT_MOVE;
        let reserve = if is_near { 0 } else { self.limit[VECTOR] / RESERVED_SHARE };
        for file in [SCALAR, VECTOR].into_iter().filter(|&file| change[file] > 0 && self.position(node) > self.cursor) {
            let (passed, most) = (
                &self.state.profile[file][first..self.position(node)],
                self.limit[file] - change[file] - reserve * i32::from(file == VECTOR),
            );
            if passed.iter().fold(0, |peak, &live| peak.max(live)) > most {
                return Err(Refusal::Crowded(first + passed.iter().rposition(|&live| live > most).unwrap_or(0)));
            }
        }
        Ok(())
    }

    fn fill_until(&mut self, time: u32) {
        for position in self.cursor + 1..self.order.len().min(self.cursor + WORK_WINDOW) {
            if self.now >= time {
                return;
            }
            let node = self.order[position];
            let data = &self.graph.nodes[node as usize];
            // What reads nothing is a constant, which would only hold a register for longer.
            let is_ready = !self.is_placed(node)
                && !data.is_pinned
                && !data.reads.is_empty()
                && self.graph.predecessors_of(node).iter().all(|&earlier| self.is_placed(earlier))
                && self.operands_arrive(node).max(self.unit_free(node)) <= self.now;
            if is_ready {
                // One that has no room simply waits for its turn.
                _ = self.advance(node);
            }
        }
    }
}
