//! The barriers of a workgroup: its own, the named ones, and its side of the cluster's.
//!
//! At the workgroup's own, a wave only counts its arrivals, and may pass once every living wave has arrived as often.
//! A named one counts signals up to its number of members. The manual of RDNA4 leaves those out, so they follow CDNA5's.

use wavelift_isa::{Reg, op};

use crate::action::{Action, Parsed, action, in_registers, no_effect};
use crate::bits::field;
use crate::fault::Problem;
use crate::wave::{State, Uniform, Wave};

const WORKGROUP_BARRIER: i32 = -1;
const CLUSTER_BARRIER: i32 = -3;
/// Only a trap handler can use these.
const TRAP_BARRIERS: [i32; 2] = [-2, -4];
/// They count from 1.
const NAMED_BARRIERS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Named {
    members: u64,
    signals: u64,
    completions: u64,
}

impl Named {
    fn complete_if_due(&mut self) {
        if self.signals != 0 && self.signals == self.members {
            (self.signals, self.completions) = (0, self.completions + 1);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Member {
    /// As of the end of its last turn.
    arrivals: u64,
    has_ended: bool,
    /// The index of the named barrier that it listens to, and how many of its completions it has taken note of.
    joined: Option<(usize, u64)>,
    awaits_named: bool,
    awaits_cluster: bool,
    cluster_passages: u64,
}

/// What a workgroup and its cluster tell each other between turns.
#[derive(Default)]
pub struct ClusterBarrier {
    pub new_signals: u64,
    pub openings: u64,
    /// Its members and its signals.
    pub known: [u64; 2],
}

#[derive(Default)]
pub struct Barriers {
    waves: Vec<Member>,
    /// Empty until one is used.
    named: Vec<Named>,
    /// How many of those the descriptor asks for, where it has a say.
    allocated: Option<usize>,
    pub cluster: ClusterBarrier,
}

impl Barriers {
    pub fn new(allocated: Option<usize>) -> Self {
        Self { allocated, ..Self::default() }
    }

    pub fn awaits_cluster(&self, wave: &Wave) -> bool {
        self.waves[wave.index].awaits_cluster
    }

    pub fn reset(&mut self, waves: usize) {
        self.cluster = ClusterBarrier::default();
        self.named.clear();
        self.waves.clear();
        self.waves.resize(waves, Member::default());
    }

    pub fn end_turn(&mut self, wave: &Wave) {
        let member = &mut self.waves[wave.index];
        (member.arrivals, member.has_ended) = (wave.arrivals, wave.state == State::Ended);
    }

    /// Whether a wave that waits may go on, if all that live have arrived at the workgroup's barrier so often.
    pub fn lets_pass(&mut self, wave: &mut Wave, completed: u64) -> bool {
        let member = &mut self.waves[wave.index];
        match &mut member.joined {
            _ if member.awaits_cluster => {
                member.awaits_cluster = member.cluster_passages == self.cluster.openings;
                member.cluster_passages += u64::from(!member.awaits_cluster);
                !member.awaits_cluster
            }
            Some((index, noted)) if member.awaits_named => {
                let completions = self.named[*index].completions;
                member.awaits_named = std::mem::replace(noted, completions) == completions;
                !member.awaits_named
            }
            _ => {
                let passes = wave.passages < completed;
                wave.passages += u64::from(passes);
                passes
            }
        }
    }

    /// A workgroup of one wave has none.
    fn named(&mut self, number: i32) -> Option<(usize, &mut Named)> {
        let index = usize::try_from(number).ok()?.checked_sub(1).filter(|_| self.waves.len() > 1)?;
        self.named.resize(self.allocated.unwrap_or(NAMED_BARRIERS).min(NAMED_BARRIERS), Named::default());
        Some((index, self.named.get_mut(index)?))
    }

    /// Says whether the wave is the first to arrive.
    fn signal(&mut self, wave: &mut Wave, number: i32, members: u64) -> bool {
        if number == WORKGROUP_BARRIER {
            wave.arrivals += 1;
            let is_first = self.waves.iter().all(|other| other.arrivals < wave.arrivals);
            self.end_turn(wave);
            return is_first;
        }
        if number == CLUSTER_BARRIER {
            self.cluster.new_signals += u64::from(wave.cluster_rank.is_some());
            return false;
        }
        let Some((_, barrier)) = self.named(number) else { return false };
        let is_first = barrier.signals == 0;
        (barrier.members, barrier.signals) =
            (if members == 0 { barrier.members } else { members }, barrier.signals + 1);
        barrier.complete_if_due();
        is_first
    }

    /// Says whether no member is left.
    fn leave(&mut self, wave: &Wave) -> bool {
        let Some((index, _)) = self.waves[wave.index].joined.take() else { return false };
        let barrier = &mut self.named[index];
        barrier.members = barrier.members.saturating_sub(1);
        barrier.complete_if_due();
        barrier.members == 0
    }

    fn state(&mut self, number: i32) -> u64 {
        let living = || self.waves.iter().filter(|wave| !wave.has_ended).map(|wave| wave.arrivals);
        let [members, signals] = if number == WORKGROUP_BARRIER {
            let completed = living().min().unwrap_or(0);
            [living().count(), living().filter(|&arrivals| arrivals > completed).count()].map(|count| count as u64)
        } else if number == CLUSTER_BARRIER {
            [self.cluster.known[0], self.cluster.known[1] + self.cluster.new_signals]
        } else {
            let Some((_, barrier)) = self.named(number) else { return 0 };
            [barrier.members, barrier.signals]
        };
        (self.allocated.unwrap_or(0) as u64 / 4) << 24 | signals << 16 | members << 4 | 1
    }
}

pub fn translate(parsed: &Parsed) -> Option<Action> {
    let (source, destination, is_in_m0) =
        (parsed.uniform(0), parsed.inst.dst[0], parsed.inst.src[0].starts_at(Reg::M0));
    let on_barrier = |perform: fn(&mut Barriers, &mut Wave, i32, u64) -> Option<u64>| {
        action(move |wave, memory| {
            let bits = source.read(wave);
            let (number, members) = if is_in_m0 { (field(bits, 0, 5), field(bits, 16, 7)) } else { (bits, 0) };
            if let Some(result) = perform(&mut memory.barriers, wave, number as i32, members) {
                wave.set_scalar(destination, result);
            }
            Ok(())
        })
    };
    match (parsed.inst.op, i32::from(parsed.inst.mods.simm16 as i16)) {
        (op::S_BARRIER, _) => in_registers(|wave| {
            wave.arrivals += 1;
            wave.state = State::AtBarrier;
        }),
        (op::S_BARRIER_WAIT, WORKGROUP_BARRIER) => in_registers(|wave| wave.state = State::AtBarrier),
        (op::S_BARRIER_WAIT, CLUSTER_BARRIER) => action(|wave, memory| {
            if wave.cluster_rank.is_some() {
                (memory.barriers.waves[wave.index].awaits_cluster, wave.state) = (true, State::AtBarrier);
            }
            Ok(())
        }),
        (op::S_BARRIER_WAIT, number) if TRAP_BARRIERS.contains(&number) => no_effect(),
        // Any such number stands for the barrier that the wave has joined.
        (op::S_BARRIER_WAIT, 0..) => action(|wave, memory| {
            let member = &mut memory.barriers.waves[wave.index];
            if member.joined.is_some() {
                (member.awaits_named, wave.state) = (true, State::AtBarrier);
            }
            Ok(())
        }),
        (op::S_BARRIER_SIGNAL, _) => on_barrier(|barriers, wave, number, members| {
            barriers.signal(wave, number, members);
            None
        }),
        (op::S_BARRIER_SIGNAL_ISFIRST, _) if matches!(source, Uniform::Constant(bits) if bits as i32 == CLUSTER_BARRIER) => {
            action(|wave, _| match wave.cluster_rank {
                Some(_) => Err(Problem::BrokenRule("the cluster's barrier does not tell who signals first").into()),
                None => Ok(()),
            })
        }
        (op::S_BARRIER_SIGNAL_ISFIRST, _) => on_barrier(|barriers, wave, number, members| {
            wave.scc = barriers.signal(wave, number, members);
            None
        }),
        (op::S_BARRIER_INIT, _) => on_barrier(|barriers, _, number, members| {
            let (_, barrier) = barriers.named(number)?;
            (barrier.members, barrier.signals) = (if members == 0 { barrier.members } else { members }, 0);
            None
        }),
        (op::S_BARRIER_JOIN, _) => on_barrier(|barriers, wave, number, _| {
            barriers.waves[wave.index].joined = barriers.named(number).map(|(index, it)| (index, it.completions));
            None
        }),
        (op::S_BARRIER_LEAVE, _) => action(|wave, memory| {
            wave.scc = memory.barriers.leave(wave);
            Ok(())
        }),
        (op::S_GET_BARRIER_STATE, _) => on_barrier(|barriers, _, number, _| Some(barriers.state(number))),
        _ => None,
    }
}
