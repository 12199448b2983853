//! Hides latency, by moving nodes ahead of their turn for as long as the registers last. Like the integrated prepass
//! scheduling of Goodman and Hsu, "Code scheduling and register allocation in large basic blocks" (1988), it trades one
//! for the other by the count of free registers.
//!
//! It follows the order of the nodes with a clock. A load goes ahead, with the arithmetic of its address, once its
//! first use is nearer than its latency. Where the next node would have to wait, all loads within a window go first,
//! and then other work. The pressure that the rest of the order will reach is kept up to date, so no move can push it
//! past the limit.

use super::graph::{Graph, Pressure, SCALAR, VECTOR};

/// How many nodes ahead loads are looked for, and other work.
const LOAD_WINDOW: u32 = 512;
const WORK_WINDOW: u32 = 96;
/// The most nodes that go ahead with a load.
const LONGEST_CHAIN: usize = 24;
/// After so many loads that cannot go yet, the search ends.
const MOST_REFUSALS: usize = 12;
/// One register in so many is kept for loads that go no further ahead than a short move.
const RESERVED_SHARE: i32 = 14;
const SHORT_MOVE: u32 = 48;

#[derive(Clone, Copy)]
struct Progress {
    /// When its results arrive, once it is placed.
    arrival: u32,
    /// When the given order comes to it, if nothing waits.
    turn: u32,
    /// For a load, the turn by which its results should be there.
    needed: u32,
    is_placed: bool,
    is_in_chain: bool,
}

enum Refusal {
    /// It depends on something that is slow or must not move.
    Blocked,
    /// There is no room until the order has passed this node.
    Crowded(u32),
}

/// What will be live after each node, in one file.
#[derive(Default)]
struct Profile {
    live: Vec<i32>,
    /// Nothing is higher. Below the limit, that answers every question, and the changes need never be made.
    ceiling: i32,
    /// What is still to be added before each of these nodes.
    changes: Vec<(u32, i32)>,
}

impl Profile {
    fn add_before(&mut self, end: u32, change: i32) {
        self.ceiling += change.max(0);
        self.changes.push((end, change));
    }

    /// The last node from `first` up to `end` after which more than `most` are live. No later call has a lower `first`.
    #[inline]
    fn last_over(&mut self, first: u32, end: u32, most: i32) -> Option<u32> {
        if self.ceiling <= most {
            return None;
        }
        for (end, change) in self.changes.drain(..).filter(|&(end, _)| end > first) {
            self.live[first as usize..end as usize].iter_mut().for_each(|live| *live += change);
        }
        // Whole chunks are compared without a branch for each node.
        let (rest, chunks) = self.live[first as usize..end as usize].as_rchunks::<8>();
        let last = chunks.iter().rposition(|chunk| chunk.iter().fold(0, |signs, live| signs | (most - live)) < 0);
        let (skipped, searched) = last.map_or((0, rest), |at| (rest.len() + 8 * at, &chunks[at]));
        searched.iter().rposition(|&live| live > most).map(|at| first + (skipped + at) as u32)
    }
}

#[derive(Default)]
pub struct LatencyScheduler {
    progress: Vec<Progress>,
    profiles: [Profile; 2],
    /// For each value, how many of its readers are not placed. What follows the region counts as one.
    readers: Vec<u32>,
    loads: Vec<u32>,
    /// The node after the last slow one.
    slow_end: u32,
    chain: Vec<u32>,
}

struct Run<'a> {
    graph: &'a Graph,
    progress: &'a mut [Progress],
    profiles: &'a mut [Profile; 2],
    readers: &'a mut [u32],
    loads: &'a [u32],
    chain: &'a mut Vec<u32>,
    out: &'a mut Vec<u32>,
    limit: Pressure,
    /// The first node that is not placed, and the first such load.
    cursor: u32,
    first_load: usize,
    now: u32,
    matrix_free: u32,
    /// When all the results that are under way will be there.
    last_arrival: u32,
    /// The next load to consider unasked, and the node before which that is no use.
    next_load: usize,
    resume_at: u32,
}

impl LatencyScheduler {
    /// A region that is far over the limit anyway may go `allowance` vector registers past its own peak.
    pub fn order(&mut self, graph: &Graph, mut limit: Pressure, allowance: i32, out: &mut Vec<u32>) {
        self.measure_pressure(graph);
        let peak = self.profiles[VECTOR].ceiling;
        if peak > limit[VECTOR] + allowance && allowance > 0 {
            limit[VECTOR] = peak + allowance;
        }
        self.find_turns(graph);
        out.clear();
        Run {
            graph,
            progress: &mut self.progress,
            profiles: &mut self.profiles,
            readers: &mut self.readers,
            loads: &self.loads,
            chain: &mut self.chain,
            out,
            limit,
            cursor: 0,
            first_load: 0,
            now: 0,
            matrix_free: 0,
            last_arrival: 0,
            next_load: 0,
            resume_at: 0,
        }
        .run(self.slow_end);
    }

    fn measure_pressure(&mut self, graph: &Graph) {
        for (file, profile) in self.profiles.iter_mut().enumerate() {
            profile.changes.clear();
            profile.live.clear();
            profile.live.extend(graph.nodes.iter().map(|node| node.growth[file]));
        }
        self.readers.clear();
        self.readers.extend(graph.values.iter().map(|value| {
            if value.readers > 0 && !value.outlives_region {
                self.profiles[value.file()].live[value.last_reader as usize] -= 1;
            }
            value.readers + u32::from(value.outlives_region)
        }));
        for (profile, mut total) in self.profiles.iter_mut().zip(graph.initial) {
            profile.ceiling = profile.live.iter_mut().fold(0, |peak, live| {
                total += *live;
                *live = total;
                peak.max(total)
            });
        }
    }

    fn find_turns(&mut self, graph: &Graph) {
        self.progress.clear();
        self.progress.reserve(graph.nodes.len());
        self.loads.clear();
        self.slow_end = 0;
        let mut turn = 0;
        for (id, node) in (0..).zip(&graph.nodes) {
            for &producer in graph.slow_producers_of(id) {
                let needed = &mut self.progress[producer as usize].needed;
                *needed = turn.min(*needed);
            }
            self.progress.push(Progress { arrival: 0, turn, needed: u32::MAX, is_placed: false, is_in_chain: false });
            turn += u32::from(node.matrix_time.max(1));
            if node.is_load {
                self.loads.push(id);
            }
            if node.is_load || node.matrix_time > 0 {
                self.slow_end = id + 1;
            }
        }
        for &load in &self.loads {
            let (progress, latency) =
                (&mut self.progress[load as usize], u32::from(graph.nodes[load as usize].latency));
            progress.needed = progress.needed.min(turn).min(progress.turn + latency / 2);
        }
    }
}

impl Run<'_> {
    fn run(&mut self, slow_end: u32) {
        for node in 0..self.graph.nodes.len() as u32 {
            // With nothing left to wait for, and nothing ahead of its turn, the rest keeps its order.
            if node >= slow_end && self.now >= self.last_arrival && self.out.len() == node as usize {
                return;
            }
            self.cursor = node;
            if self.is_placed(node) {
                continue;
            }
            self.issue_due_loads();
            if self.is_placed(node) {
                continue;
            }
            let operands_arrive = self.operands_arrive(node);
            if operands_arrive > self.now {
                self.issue_all_loads();
                self.next_load = self.first_load;
                if self.is_placed(node) {
                    continue;
                }
            }
            let start = operands_arrive.max(self.unit_free(node));
            if start > self.now {
                self.fill_until(start);
                self.now = self.now.max(start);
            }
            self.place(node);
        }
    }

    #[inline]
    fn is_placed(&self, node: u32) -> bool {
        self.progress[node as usize].is_placed
    }

    /// When the last of the operands that are under way arrives. Those of a quick node are there once it is placed.
    #[inline]
    fn operands_arrive(&self, node: u32) -> u32 {
        self.graph.slow_producers_of(node).iter().fold(0, |last, &it| last.max(self.progress[it as usize].arrival))
    }

    #[inline]
    fn unit_free(&self, node: u32) -> u32 {
        if self.graph.nodes[node as usize].matrix_time > 0 { self.matrix_free } else { 0 }
    }

    #[inline]
    fn place(&mut self, node: u32) {
        let (data, progress) = (&self.graph.nodes[node as usize], &mut self.progress[node as usize]);
        self.graph.reads_of(node).iter().for_each(|&read| self.readers[read as usize] -= 1);
        (progress.is_placed, progress.arrival) = (true, self.now + u32::from(data.latency));
        self.last_arrival = self.last_arrival.max(progress.arrival);
        if data.matrix_time > 0 {
            self.matrix_free = self.now + u32::from(data.matrix_time);
        }
        self.now += data.instructions.len() as u32;
        self.out.push(node);
    }

    #[inline]
    fn issue_due_loads(&mut self) {
        while let Some(&load) = self.loads.get(self.next_load).filter(|_| self.cursor >= self.resume_at) {
            if !self.is_placed(load) {
                let latency = u32::from(self.graph.nodes[load as usize].latency);
                if self.progress[load as usize].needed > self.progress[self.cursor as usize].turn + latency {
                    return;
                }
                if let Err(Refusal::Crowded(node)) = self.advance_load(load) {
                    self.resume_at = node + 1;
                    return;
                }
            }
            self.next_load += 1;
        }
    }

    fn issue_all_loads(&mut self) {
        while self.loads.get(self.first_load).is_some_and(|&load| self.is_placed(load)) {
            self.first_load += 1;
        }
        let mut refusals = 0;
        for &load in &self.loads[self.first_load..] {
            if load > self.cursor + LOAD_WINDOW || refusals >= MOST_REFUSALS {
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
        let is_free = self.find_chain(load);
        self.chain.iter().for_each(|&node| self.progress[node as usize].is_in_chain = false);
        if !is_free {
            return Err(Refusal::Blocked);
        }
        if self.chain.len() > 1 {
            self.check_pressure(load, self.graph.nodes[load as usize].growth)?;
            self.chain.sort_unstable();
        }
        (0..self.chain.len()).try_for_each(|at| self.advance(self.chain[at]))
    }

    /// Lists the load with all that it waits for, and tells whether they can go now.
    #[inline]
    fn find_chain(&mut self, load: u32) -> bool {
        self.chain.clear();
        if self.operands_arrive(load) > self.now {
            return false;
        }
        self.chain.push(load);
        let mut seen = 0;
        while let Some(&node) = self.chain.get(seen) {
            seen += 1;
            for &earlier in self.graph.predecessors_of(node) {
                let Progress { is_placed: false, is_in_chain: false, .. } = self.progress[earlier as usize] else {
                    continue;
                };
                let data = &self.graph.nodes[earlier as usize];
                if data.latency > 1
                    || data.is_pinned
                    || !data.has_results
                    || self.chain.len() > LONGEST_CHAIN
                    || self.operands_arrive(earlier) > self.now
                {
                    return false;
                }
                self.progress[earlier as usize].is_in_chain = true;
                self.chain.push(earlier);
            }
        }
        true
    }

    /// Places a node whose predecessors are placed.
    fn advance(&mut self, node: u32) -> Result<(), Refusal> {
        let mut change = self.graph.nodes[node as usize].growth;
        for &read in self.graph.reads_of(node).iter().filter(|&&read| self.readers[read as usize] == 1) {
            change[self.graph.values[read as usize].file()] -= 1;
        }
        self.check_pressure(node, change)?;
        for file in [SCALAR, VECTOR] {
            if change[file] != 0 {
                self.profiles[file].add_before(node, change[file]);
            }
        }
        self.place(node);
        Ok(())
    }

    fn check_pressure(&mut self, node: u32, change: Pressure) -> Result<(), Refusal> {
        let is_near = self.graph.nodes[node as usize].is_load && node < self.cursor + SHORT_MOVE;
        let reserve = [0, if is_near { 0 } else { self.limit[VECTOR] / RESERVED_SHARE }];
        for file in [SCALAR, VECTOR] {
            let most = self.limit[file] - change[file] - reserve[file];
            if change[file] > 0
                && node > self.cursor
                && let Some(crowded) = self.profiles[file].last_over(self.cursor.saturating_sub(1), node, most)
            {
                return Err(Refusal::Crowded(crowded));
            }
        }
        Ok(())
    }

    fn fill_until(&mut self, time: u32) {
        for node in self.cursor + 1..(self.graph.nodes.len() as u32).min(self.cursor + WORK_WINDOW) {
            if self.is_placed(node) {
                continue;
            }
            let data = &self.graph.nodes[node as usize];
            // What reads nothing is a constant, which would only hold a register for longer.
            let is_ready = self.graph.predecessors_of(node).iter().all(|&earlier| self.is_placed(earlier))
                && !data.is_pinned
                && !data.reads.is_empty()
                && self.operands_arrive(node).max(self.unit_free(node)) <= self.now;
            // One that has no room simply waits for its turn.
            if is_ready && self.advance(node).is_ok() && self.now >= time {
                return;
            }
        }
    }
}
