//! Orders each region into clauses and bundles, and gives each register its channel.
//!
//! It is a list scheduler over the first few instructions that are left, the longest chain first. Bundles are made until
//! none is ready, so clauses come out long. A result goes to the channel with the fewest live values, since the fullest
//! channel decides how many GPRs are needed.

mod bundle;
mod graph;

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use wavelift_isa::r600::{AluOp, Chip, Lock, MAX_CLAUSE_WORDS, Read, TRANS};

use crate::dead_code::Uses;
use crate::machine::{Action, Alu, End, Function, Input, Output, Region, Tie, Virtual};
pub use bundle::{Bundle, window};
use bundle::{Draft, Placed};
use graph::Graph;

/// Five instructions and four literals.
const LONGEST_BUNDLE: usize = 7;

/// How far an instruction may move up.
#[derive(Clone, Copy)]
pub struct Reach {
    /// Among so many, if that takes no more GPRs than there are, or than `free_gprs`.
    window: usize,
    free_gprs: i32,
    /// Among so many in any case.
    near: usize,
}

impl Reach {
    pub const FAR: Reach = Reach { window: 32, free_gprs: 3, near: 6 };
    pub const NONE: Reach = Reach { window: 1, free_gprs: 0, near: 1 };
}

pub enum Clause {
    Alu(Vec<Bundle>, [Lock; 2]),
    Fetches(Vec<usize>),
    Export(usize),
    End(End),
}

pub struct Schedule {
    pub clauses: Vec<Clause>,
    pub channels: SecondaryMap<Virtual, Option<u8>>,
}

struct Scheduler<'a> {
    function: &'a Function,
    chip: &'a Chip,
    reach: Reach,
    graph: Graph,
    out: Schedule,
    /// The first instructions that are left, without those that are tied to one before them.
    window: Vec<usize>,
    /// The one that must start the next bundle.
    forced: Option<usize>,
    /// The open ALU clause.
    bundles: Vec<Bundle>,
    locks: [Lock; 2],
    words: usize,
    uses_left: Uses,
    is_live: SecondaryMap<Virtual, bool>,
    /// How many values each channel has, and the most that any has had.
    live: [i32; 4],
    peak: i32,
}

pub fn schedule(function: &Function, uses: &Uses, chip: &Chip, reach: Reach) -> Schedule {
    let mut scheduler = Scheduler {
        function,
        chip,
        reach,
        graph: Graph::new(function),
        out: Schedule {
            clauses: Vec::new(),
            channels: function.registers.iter().map(|(id, it)| (id, it.channel)).collect(),
        },
        window: Vec::new(),
        forced: None,
        bundles: Vec::new(),
        locks: Default::default(),
        words: 0,
        uses_left: uses.clone(),
        is_live: SecondaryMap::with_capacity(function.registers.len()),
        live: [function.private_dwords.into(), 0, 0, 0],
        peak: reach.free_gprs.max(function.private_dwords.into()),
    };
    for (register, channel) in function.registers.iter().filter_map(|(id, it)| Some((id, it.input.and(it.channel)?))) {
        scheduler.define(register, channel);
    }
    function.regions.iter().for_each(|region| scheduler.region(region));
    scheduler.out
}

impl Scheduler<'_> {
    fn region(&mut self, region: &Region) {
        let insts = &self.function.insts;
        let mut firsts = region.insts.clone().filter(|&at| at == 0 || insts[at - 1].tie() == Tie::None);
        let closing = matches!(region.end, End::If | End::Kill).then(|| region.insts.end - 1);
        loop {
            self.window.extend(firsts.by_ref().take(self.reach.window - self.window.len()));
            if self.window.is_empty() && self.forced.is_none() {
                break;
            }
            if self.forced.is_none() && self.words + 2 * LONGEST_BUNDLE > MAX_CLAUSE_WORDS {
                self.close_clause();
            }
            // What no bundle takes for lack of a lock goes into the next clause.
            if !self.add_bundle(closing) {
                self.close_clause();
                self.add_exports_and_fetches();
            }
        }
        self.close_clause();
        self.out.clauses.push(Clause::End(region.end));
    }

    fn close_clause(&mut self) {
        if !self.bundles.is_empty() {
            self.words = 0;
            self.out.clauses.push(Clause::Alu(std::mem::take(&mut self.bundles), std::mem::take(&mut self.locks)));
        }
    }

    fn add_exports_and_fetches(&mut self) {
        let (mut fetches, mut window, mut rank) = (Vec::new(), std::mem::take(&mut self.window), 0);
        window.retain(|&at| {
            let has_room = rank < self.reach.near || self.live.iter().all(|&count| count < self.peak);
            match self.function.insts[at].action {
                Action::Export { .. } if self.graph.waiting[at] == 0 => {
                    self.out.clauses.push(Clause::Export(at));
                    self.consume(at);
                    self.graph.finish(at);
                }
                Action::Fetch { results, .. } if self.graph.waiting[at] == 0 && has_room => {
                    self.consume(at);
                    for result in results.into_iter().flatten() {
                        let emptiest = (0..4).rev().min_by_key(|&channel| self.live[usize::from(channel)]);
                        self.define(result, self.out.channels[result].or(emptiest).unwrap_or_default());
                    }
                    fetches.push(at);
                }
                _ => {
                    rank += 1;
                    return true;
                }
            }
            false
        });
        self.window = window;
        fetches.iter().for_each(|&at| self.graph.finish(at));
        self.out.clauses.extend((!fetches.is_empty()).then_some(Clause::Fetches(fetches)));
    }

    /// Tells whether there was anything to make one of.
    fn add_bundle(&mut self, closing: Option<usize>) -> bool {
        let (function, mut draft) = (self.function, Draft::new(self.locks));
        if let Some(at) = self.forced.take() {
            self.place(at, &mut draft, true).expect("an empty bundle takes any instruction");
        }
        let is_ready = |&(_, at): &(usize, usize)| self.graph.waiting[at] == 0 && function.insts[at].alu().is_some();
        let mut ready: SmallVec<[(usize, usize); 32]> =
            self.window.iter().copied().enumerate().filter(is_ready).collect();
        ready.sort_unstable_by_key(|&(_, at)| (Reverse(self.graph.heights[at]), at));
        for (rank, at) in ready {
            let is_barrier = function.insts[at].alu().is_some_and(|alu| alu.op == AluOp::Barrier);
            let must_wait = Some(at) == closing && (self.window.len() > 1 || self.forced.is_some())
                || function.insts[at].tie() == Tie::NextBundle && self.words + 2 * LONGEST_BUNDLE > MAX_CLAUSE_WORDS
                || is_barrier && draft.bundle.words() != 0;
            if !must_wait && self.place(at, &mut draft, rank < self.reach.near).is_some() {
                self.window.retain(|&other| other != at);
                if is_barrier || draft.bundle.slots.iter().all(Option::is_some) {
                    break;
                }
            }
        }
        if draft.bundle.words() == 0 {
            return false;
        }
        draft
            .bundle
            .slots
            .iter()
            .flatten()
            .filter(|it| !it.is_replica)
            .for_each(|it| self.graph.finish(it.inst as usize));
        (self.words, self.locks) = (self.words + draft.bundle.words(), draft.locks);
        self.bundles.push(draft.bundle);
        true
    }

    /// Adds an instruction with those that are tied to its bundle, or else none of them.
    fn place(&mut self, first: usize, draft: &mut Draft, may_grow: bool) -> Option<()> {
        let insts = &self.function.insts;
        let last = (first..insts.len()).find(|&at| insts[at].tie() != Tie::SameBundle)?;
        let mut channels = [0; 4];
        if first == last {
            channels[0] = self.fit(first, draft, may_grow)?;
        } else {
            let mut trial = draft.clone();
            for (at, channel) in (first..=last).zip(&mut channels) {
                *channel = self.fit(at, &mut trial, true)?;
            }
            *draft = trial;
        }
        for (at, channel) in (first..=last).zip(channels) {
            self.consume(at);
            insts[at].for_writes(|result| self.define(result, channel));
        }
        if insts[last].tie() == Tie::NextBundle {
            self.forced = Some(last + 1);
        }
        Some(())
    }

    /// Gives the channel.
    fn fit(&self, at: usize, draft: &mut Draft, may_grow: bool) -> Option<u8> {
        let (alu, family) = (self.function.insts[at].alu()?, self.chip.family);
        let (units, mut live) = (alu.op.units(family)?, self.live);
        for register in
            alu.sources.iter().filter_map(|source| source.input.register()).filter(|&it| self.uses_left[it] == 1)
        {
            live[usize::from(self.out.channels[register].unwrap_or_default())] -= 1;
        }
        let (fixed, grows) = match alu.output {
            Output::Virtual(result) => (self.out.channels[result], !may_grow),
            Output::Private(_) => (Some(0), false),
            Output::None(slot) => (slot, false),
        };
        // Stores want X, and the transcendental slot is kept for what has no other.
        let mut choices: SmallVec<[_; 4]> = (fixed.map_or(0..4, |only| only..only + 1).rev())
            .filter(|&channel| !grows || live[usize::from(channel)] < self.peak)
            .filter_map(|channel| Some((channel, draft.slots_for(units, channel)?)))
            .collect();
        choices.sort_by_key(|(channel, slots)| {
            (
                live[usize::from(*channel)] >= self.peak,
                slots.end == TRANS + 1,
                *channel == 0,
                live[usize::from(*channel)],
            )
        });
        choices.dedup_by_key(|(_, slots)| slots.end == TRANS + 1);
        let reads = (!choices.is_empty()).then(|| self.reads(alu))?;
        choices.into_iter().find_map(|(channel, slots)| {
            draft
                .add(Placed { inst: at as u32, channel, is_replica: false }, alu, reads, slots, family)
                .map(|()| channel)
        })
    }

    /// Two registers that are live in one channel are in different GPRs, so the ports can be settled before allocation.
    fn reads(&self, alu: &Alu) -> [Read; 3] {
        let mut reads = [Read::Nothing; 3];
        for (read, source) in reads.iter_mut().zip(alu.sources()) {
            *read = match source.input {
                Input::Virtual(register)
                    if self.bundles.last().is_some_and(|last| last.forwards(register).is_some()) =>
                {
                    Read::Forwarded
                }
                Input::Virtual(register) => Read::Gpr {
                    register: register.index() as u32,
                    channel: self.out.channels[register].unwrap_or_default(),
                },
                Input::Private(it) => {
                    Read::Gpr { register: 1 << 31 | u32::from(it.is_relative) << 8 | u32::from(it.dword), channel: 0 }
                }
                Input::Buffer { number, dword } => {
                    Read::Buffer { vector: u32::from(number) << 16 | u32::from(dword / 4), channel: dword as u8 % 4 }
                }
                Input::Constant(_) | Input::Table(_) => Read::Constant,
                Input::Special(_) => Read::Nothing,
            };
        }
        reads
    }

    fn consume(&mut self, at: usize) {
        self.function.insts[at].for_reads(|register| {
            self.uses_left[register] -= 1;
            if self.uses_left[register] == 0 && std::mem::take(&mut self.is_live[register]) {
                self.live[usize::from(self.out.channels[register].unwrap_or_default())] -= 1;
            }
        });
    }

    fn define(&mut self, register: Virtual, channel: u8) {
        self.out.channels[register] = Some(channel);
        if self.uses_left[register] != 0 && !std::mem::replace(&mut self.is_live[register], true) {
            self.live[usize::from(channel)] += 1;
            self.peak = self.peak.max(self.live[usize::from(channel)]);
        }
    }
}
