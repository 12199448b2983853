//! Finds registers that are used before their wait.
//!
//! Memory instructions take effect at once, but each draws a ticket from its queue in the counter table and leaves it
//! on its registers. A wait declares the tickets up to some number served. Using a register whose ticket is not yet
//! served is a fault, however fast the memory might have been.

mod translation;

use smallvec::SmallVec;
use wavelift_isa::pipeline::{Counter, Event, FlatReach, Wait};
use wavelift_isa::{Category, CompactInst, Inst, Reg, SideTable, Target};

use crate::bits::set_bits;
use crate::fault::{Problem, Result};
use translation::Translation;

/// The number of a queue in the top byte, and the place in it below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

const QUEUES: usize = Event::ALL.len().next_power_of_two();

/// An instruction raises up to two events, which have a slot each in the registers that they hold. Its translation has a third.
const TRANSLATION_SLOT: usize = 2;

impl Ticket {
    fn before_first(queue: usize) -> Self {
        Self((queue as u64) << 56)
    }

    fn queue(self) -> usize {
        (self.0 >> 56) as usize % QUEUES
    }
}

/// A set of registers, as the number and the bits of each word that has any.
#[derive(Clone, Default)]
pub struct Registers(SmallVec<[(usize, u64); 2]>);

impl Registers {
    fn add(&mut self, reg: Reg) {
        let (word, bit) = (usize::from(reg.0 / 64), 1 << (reg.0 % 64));
        match self.0.binary_search_by_key(&word, |&(word, _)| word) {
            Ok(index) => self.0[index].1 |= bit,
            Err(index) => self.0.insert(index, (word, bit)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        self.0.iter().flat_map(|&(word, bits)| set_bits(bits).map(move |bit| Reg((64 * word + bit) as u16)))
    }
}

impl FromIterator<Reg> for Registers {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> Self {
        let mut set = Self::default();
        registers.into_iter().for_each(|reg| set.add(reg));
        set
    }
}

/// One event of an instruction.
struct Issue {
    event: Event,
    queue: usize,
    /// For a short counter: the hardware stalls rather than have more than this many under way.
    capacity: Option<u8>,
    held: Registers,
}

/// What one instruction means to the tickets.
#[derive(Default)]
pub struct Obligations {
    /// Every register that it reads or writes.
    pub registers: Registers,
    /// A bit for each queue that it waits for, and how many tickets of each may stay unserved.
    awaited: u32,
    counts: [u8; QUEUES],
    issues: SmallVec<[Issue; 1]>,
    /// What a flat instruction issues instead if one of its lanes has reached LDS.
    issues_through_lds: SmallVec<[Issue; 1]>,
    translation: Option<Box<Translation>>,
}

impl Obligations {
    pub fn new(inst: &Inst, target: &Target) -> Self {
        let mut obligations = Self::default();
        inst.for_each_read(target, |range| range.regs().for_each(|reg| obligations.registers.add(reg)));
        inst.for_each_write(target, |range| range.regs().for_each(|reg| obligations.registers.add(reg)));
        let mut table = SideTable::default();
        let (whole, inst, table) = (inst, &table.pack(inst), &table);
        let wait = Wait::of(inst, table, target);
        for event in Event::ALL.into_iter().filter(|_| !wait.is_none()) {
            if let Some(count) = wait.count(event.counter(target))
                && event.queue(target).map_or(count == 0, |queue| queue == event)
            {
                obligations.awaited |= 1 << event as usize;
                obligations.counts[event as usize] = count;
            }
        }
        let issues =
            |reach| Event::of(inst, table, target, reach).map(|event| Issue::new(event, inst, table, target)).collect();
        obligations.issues = issues(FlatReach::GlobalOnly);
        if inst.op.info().category == Category::Flat {
            obligations.issues_through_lds = issues(FlatReach::Anywhere);
            // It takes its place in the LDS queue even if it has nothing to do there.
            obligations
                .issues
                .push(Issue { held: Registers::default(), ..Issue::new(Event::FlatLds, inst, table, target) });
        }
        obligations.translation = Translation::new(whole, &obligations, target);
        obligations
    }

    #[inline]
    pub fn concerns_translation(&self) -> bool {
        self.translation.is_some()
    }

    #[inline]
    pub fn moves_counters(&self) -> bool {
        !self.issues.is_empty() || self.awaited != 0 || self.concerns_translation()
    }
}

impl Issue {
    fn new(event: Event, inst: &CompactInst, table: &SideTable, target: &Target) -> Self {
        let mut held = Registers::default();
        event.for_each_held(inst, table, target, |range| range.regs().for_each(|reg| held.add(reg)));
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
    suspects: [u64; Reg::COUNT.div_ceil(64)],
    /// For each register up to the highest that has been held.
    holds: Vec<[Hold; TRANSLATION_SLOT + 1]>,
    /// For each vector access that is being translated, its own ticket and that of its translation.
    vouchers: Vec<(Ticket, Ticket)>,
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
        Self { drawn: start, served: start, busy: 0, suspects: [0; _], holds: Vec::new(), vouchers: Vec::new() }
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

    /// Whether one of the registers is held. [`Pending::judge`] says whether that is wrong.
    #[inline(always)]
    pub fn touches_held(&mut self, registers: &Registers) -> bool {
        self.busy != 0
            && registers.0.iter().any(|&(word, bits)| self.suspects[word] & bits != 0 && self.holds_any(word, bits))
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
        let holds = |reg: Reg| self.holds.get(usize::from(reg.0)).into_iter().flatten().map(move |&hold| (reg, hold));
        for (reg, hold) in obligations.registers.iter().flat_map(holds) {
            let Hold { ticket, event, producer } = hold;
            let is_ended = obligations.translation.as_ref().is_some_and(|own| own.ended & 1 << ticket.queue() != 0);
            if self.is_served(ticket) || is_ended {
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
    #[inline(always)]
    pub fn advance(&mut self, obligations: &Obligations, address: u64, reached_lds: bool) {
        for queue in set_bits((obligations.awaited & self.busy).into()) {
            self.serve(queue, obligations.counts[queue]);
        }
        let issues = if reached_lds { &obligations.issues_through_lds } else { &obligations.issues };
        for (slot, issue) in issues.iter().enumerate() {
            self.draw(issue, slot % 2, address);
            issue.capacity.inspect(|&capacity| self.serve(issue.queue % QUEUES, capacity));
        }
    }

    #[inline(always)]
    fn draw(&mut self, issue: &Issue, slot: usize, address: u64) -> Ticket {
        let queue = issue.queue % QUEUES;
        self.drawn[queue].0 += 1;
        self.busy |= 1 << queue;
        let hold = Hold { ticket: self.drawn[queue], event: issue.event, producer: address };
        for &(word, bits) in &issue.held.0 {
            if self.holds.len() < 64 * (word + 1) {
                self.make_room(64 * (word + 1));
            }
            let holds = &mut self.holds[64 * word..][..64];
            set_bits(bits).for_each(|bit| holds[bit][slot] = hold);
            self.suspects[word] |= bits;
        }
        hold.ticket
    }

    #[cold]
    fn make_room(&mut self, registers: usize) {
        self.holds.resize(registers, [Hold { ticket: Ticket(0), event: Event::Load, producer: 0 }; _]);
    }

    #[inline]
    fn serve(&mut self, queue: usize, left: u8) {
        self.serve_in(queue, Ticket(self.drawn[queue].0.saturating_sub(left.into())));
    }

    #[inline]
    fn serve_in(&mut self, queue: usize, last: Ticket) {
        self.served[queue] = self.served[queue].max(last);
        if self.served[queue] == self.drawn[queue] {
            self.busy &= !(1 << queue);
        }
        if self.busy == 0 {
            self.suspects = [0; _];
        }
    }
}
