//! Finds registers that are used before their wait.
//!
//! Memory instructions take effect at once, but each draws a ticket from its queue in the counter table and leaves it
//! on its registers. A wait declares the tickets up to some number served. Using a register whose ticket is not yet
//! served is a fault, however fast the memory might have been.

use std::ops::Range;

use smallvec::SmallVec;
use wavelift_isa::pipeline::{Counter, Event, FlatReach, Wait};
use wavelift_isa::{Category, CompactInst, Inst, Reg, SideTable, Target};

use crate::bits::{ones, set_bits};
use crate::fault::{Problem, Result};

/// The number of a queue in the top byte, and the place in it below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

const QUEUES: usize = Event::ALL.len().next_power_of_two();

impl Ticket {
    fn before_first(queue: usize) -> Self {
        Self((queue as u64) << 56)
    }

    fn queue(self) -> usize {
        (self.0 >> 56) as usize % QUEUES
    }
}

/// One event of an instruction.
struct Issue {
    event: Event,
    queue: usize,
    /// For a short counter: the hardware stalls rather than have more than this many under way.
    capacity: Option<u8>,
    held: SmallVec<[Range<usize>; 1]>,
}

/// What one instruction means to the tickets.
#[derive(Default)]
pub struct Obligations {
    /// Every register that it reads or writes, as the number and the bits of each word of a set.
    registers: Box<[(usize, u64)]>,
    /// Queues, and how many tickets of each may stay unserved.
    waits: Vec<(usize, u8)>,
    issues: SmallVec<[Issue; 1]>,
    /// What a flat instruction issues instead if one of its lanes has reached LDS.
    issues_through_lds: SmallVec<[Issue; 1]>,
}

impl Obligations {
    pub fn new(inst: &Inst, target: &Target) -> Self {
        let mut registers = SmallVec::<[_; 12]>::new();
        inst.for_each_read(target, |range| registers.extend(range.regs().map(|reg| reg.0)));
        inst.for_each_write(target, |range| registers.extend(range.regs().map(|reg| reg.0)));
        registers.sort_unstable();
        let word = |regs: &[u16]| (usize::from(regs[0] / 64), regs.iter().fold(0, |bits, reg| bits | 1 << (reg % 64)));
        let registers = registers.chunk_by(|a, b| a / 64 == b / 64).map(word).collect();
        let mut table = SideTable::default();
        let (inst, table) = (&table.pack(inst), &table);
        let wait = Wait::of(inst, table, target);
        let waits = Event::ALL.into_iter().filter(|_| !wait.is_none()).filter_map(|event| {
            let count = wait.count(event.counter(target))?;
            (event.queue(target).map_or(count == 0, |queue| queue == event)).then_some((event as usize, count))
        });
        let issues =
            |reach| Event::of(inst, table, target, reach).map(|event| Issue::new(event, inst, table, target)).collect();
        let mut obligations =
            Self { registers, waits: waits.collect(), issues: issues(FlatReach::GlobalOnly), ..Self::default() };
        if inst.op.info().category == Category::Flat {
            obligations.issues_through_lds = issues(FlatReach::Anywhere);
            // It takes its place in the LDS queue even if it has nothing to do there.
            obligations.issues.push(Issue { held: SmallVec::new(), ..Issue::new(Event::FlatLds, inst, table, target) });
        }
        obligations
    }

    #[inline]
    pub fn moves_counters(&self) -> bool {
        !self.issues.is_empty() || !self.waits.is_empty()
    }
}

impl Issue {
    fn new(event: Event, inst: &CompactInst, table: &SideTable, target: &Target) -> Self {
        let mut held = SmallVec::new();
        event.for_each_held(inst, table, target, |range| held.push(range.first.0.into()..range.end().into()));
        let capacity = (event.counter(target) == Counter::Export).then(|| Counter::Export.limit(target));
        Self { event, queue: event.queue(target).unwrap_or(event) as usize, capacity, held }
    }
}

pub struct Pending {
    drawn: [Ticket; QUEUES],
    served: [Ticket; QUEUES],
    /// A bit for each queue with unserved tickets.
    busy: u32,
    /// The registers that may have one. A bit stays set until a use of its register finds it free.
    suspects: [u64; Reg::COUNT / 64 + 1],
    /// For each register up to the highest that has been held. An instruction raises up to two events.
    holds: Vec<[Hold; 2]>,
}

/// A ticket, with the event and the address behind it.
#[derive(Clone, Copy)]
struct Hold {
    ticket: Ticket,
    event: Event,
    producer: u64,
}

impl Default for Pending {
    fn default() -> Self {
        let start = std::array::from_fn(Ticket::before_first);
        Self { drawn: start, served: start, busy: 0, suspects: [0; _], holds: Vec::new() }
    }
}

impl Pending {
    pub fn reset(&mut self) {
        (self.served, self.busy) = (self.drawn, 0);
    }

    #[inline]
    pub fn is_served(&self, ticket: Ticket) -> bool {
        ticket <= self.served[ticket.queue()]
    }

    /// The ticket that the next vector load will draw.
    pub fn next_load(&self) -> Ticket {
        Ticket(self.drawn[Event::Load as usize].0 + 1)
    }

    /// Whether the instruction touches a register that is held. [`Pending::judge`] says whether that is wrong.
    #[inline(always)]
    pub fn touches_held(&mut self, obligations: &Obligations) -> bool {
        self.busy != 0
            && obligations
                .registers
                .iter()
                .any(|&(word, bits)| self.suspects[word] & bits != 0 && self.holds_any(word, bits))
    }

    #[inline(never)]
    fn holds_any(&mut self, word: usize, bits: u64) -> bool {
        let is_held = |bit: usize| self.holds[64 * word + bit].iter().any(|hold| !self.is_served(hold.ticket));
        let holds_any = set_bits(self.suspects[word] & bits).any(is_held);
        if !holds_any {
            self.suspects[word] &= !bits;
        }
        holds_any
    }

    #[cold]
    pub fn judge(&self, inst: &Inst, obligations: &Obligations, target: &Target) -> Result<()> {
        let own_event = obligations.issues.first().map(|issue| issue.event);
        let registers = obligations
            .registers
            .iter()
            .flat_map(|&(word, bits)| set_bits(bits & self.suspects[word]).map(move |bit| 64 * word + bit));
        for (reg, hold) in registers.flat_map(|reg| self.holds[reg].map(|hold| (Reg(reg as u16), hold))) {
            let Hold { ticket, event, producer } = hold;
            if self.is_served(ticket) {
                continue;
            }
            let (mut read, mut written) = (false, false);
            inst.for_each_write(target, |range| written |= range.contains(reg));
            if written && own_event.is_some() {
                // A load into one half of a register does not read the other.
                read = inst.src.iter().filter_map(|source| source.range()).any(|range| range.contains(reg));
            } else {
                inst.for_each_read(target, |range| read |= range.contains(reg));
            }
            let usage = match (read && !event.holds_sources(), written) {
                (true, _) => "read",
                (_, true) if !own_event.is_some_and(|own| own.writes_after(event, target)) => "overwritten",
                _ => continue,
            };
            let (register, counter) = (crate::trace::register_name(reg), event.counter(target).name(target));
            return Err(Problem::NotWaitedFor { register, usage, counter, producer }.into());
        }
        Ok(())
    }

    /// Records what the instruction at `address` has waited for, and what it has set going.
    #[inline]
    pub fn advance(&mut self, obligations: &Obligations, address: u64, reached_lds: bool) {
        for &(queue, count) in &obligations.waits {
            self.serve(queue, count);
        }
        let issues = if reached_lds { &obligations.issues_through_lds } else { &obligations.issues };
        for (slot, issue) in issues.iter().enumerate() {
            let queue = issue.queue % QUEUES;
            self.drawn[queue].0 += 1;
            self.busy |= 1 << queue;
            let hold = Hold { ticket: self.drawn[queue], event: issue.event, producer: address };
            for Range { start, end } in issue.held.iter().cloned() {
                if end > self.holds.len() {
                    self.make_room(end);
                }
                self.holds[start..end].iter_mut().for_each(|holds| holds[slot % 2] = hold);
                let bits = u128::from(ones((end - start) as u32)) << (start % 64);
                self.suspects[start / 64] |= bits as u64;
                self.suspects[start / 64 + 1] |= (bits >> 64) as u64;
            }
            issue.capacity.inspect(|&capacity| self.serve(queue, capacity));
        }
    }

    #[cold]
    fn make_room(&mut self, registers: usize) {
        self.holds.resize(registers, [Hold { ticket: Ticket(0), event: Event::Load, producer: 0 }; 2]);
    }

    #[inline]
    fn serve(&mut self, queue: usize, left: u8) {
        if self.busy >> queue & 1 == 0 {
            return;
        }
        self.served[queue] = self.served[queue].max(Ticket(self.drawn[queue].0.saturating_sub(left.into())));
        if self.served[queue] == self.drawn[queue] {
            self.busy &= !(1 << queue);
        }
        if self.busy == 0 {
            self.suspects = [0; _];
        }
    }
}
