//! Finds registers that are used before their wait.
//!
//! Memory instructions take effect at once, but each draws a ticket from its queue in the counter table and leaves it
//! on its registers. A wait declares the tickets up to some number served. Using a register whose ticket is not yet
//! served is a fault, however fast the memory might have been.

use smallvec::SmallVec;
use wavelift_isa::pipeline::{Counter, Event, FlatReach, Wait};
use wavelift_isa::{Category, CompactInst, Inst, Reg, RegRange, SideTable, Target};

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
    held: SmallVec<[RegRange; 1]>,
}

/// What one instruction means to the tickets.
#[derive(Default)]
pub struct Obligations {
    /// Every register that it reads or writes.
    registers: SmallVec<[u16; 12]>,
    /// Queues, and how many tickets of each may stay unserved.
    waits: Vec<(usize, u8)>,
    issues: Vec<Issue>,
    /// What a flat instruction issues instead if one of its lanes has reached LDS.
    issues_through_lds: Vec<Issue>,
}

impl Obligations {
    pub fn new(inst: &Inst, target: &Target) -> Self {
        let mut registers = SmallVec::<[_; _]>::new();
        inst.for_each_read(target, |range| registers.extend(range.regs().map(|reg| reg.0)));
        inst.for_each_write(target, |range| registers.extend(range.regs().map(|reg| reg.0)));
        registers.sort_unstable();
        registers.dedup();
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
        event.for_each_held(inst, table, target, |range| held.push(range));
        let capacity = (event.counter(target) == Counter::Export).then(|| Counter::Export.limit(target));
        Self { event, queue: event.queue(target).unwrap_or(event) as usize, capacity, held }
    }
}

pub struct Pending {
    drawn: [Ticket; QUEUES],
    served: [Ticket; QUEUES],
    /// A bit for each queue with unserved tickets.
    busy: u32,
    /// An instruction raises up to two events.
    tickets: Box<[[Ticket; 2]; Reg::COUNT]>,
    /// The event and the address behind each ticket.
    origins: Box<[[(Event, u64); 2]; Reg::COUNT]>,
}

impl Default for Pending {
    fn default() -> Self {
        let start = std::array::from_fn(Ticket::before_first);
        let (tickets, origins) = (Box::new([[Ticket(0); 2]; _]), Box::new([[(Event::Load, 0); 2]; _]));
        Self { drawn: start, served: start, busy: 0, tickets, origins }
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
    #[inline]
    pub fn touches_held(&self, obligations: &Obligations) -> bool {
        let is_held = |&reg: &u16| self.tickets[usize::from(reg)].iter().any(|&ticket| !self.is_served(ticket));
        self.busy != 0 && obligations.registers.iter().any(is_held)
    }

    #[cold]
    pub fn judge(&self, inst: &Inst, obligations: &Obligations, target: &Target) -> Result<()> {
        let own_event = obligations.issues.first().map(|issue| issue.event);
        for (reg, slot) in obligations.registers.iter().flat_map(|&reg| [(Reg(reg), 0), (Reg(reg), 1)]) {
            if self.is_served(self.tickets[usize::from(reg.0)][slot]) {
                continue;
            }
            let (event, producer) = self.origins[usize::from(reg.0)][slot];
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
    pub fn advance(&mut self, obligations: &Obligations, address: u64, reached_lds: bool) {
        for &(queue, count) in &obligations.waits {
            self.serve(queue, count);
        }
        let issues = if reached_lds { &obligations.issues_through_lds } else { &obligations.issues };
        for (slot, issue) in issues.iter().enumerate() {
            self.drawn[issue.queue].0 += 1;
            self.busy |= 1 << issue.queue;
            for reg in issue.held.iter().flat_map(|range| range.regs()) {
                self.tickets[usize::from(reg.0)][slot] = self.drawn[issue.queue];
                self.origins[usize::from(reg.0)][slot] = (issue.event, address);
            }
            issue.capacity.inspect(|&capacity| self.serve(issue.queue, capacity));
        }
    }

    fn serve(&mut self, queue: usize, left: u8) {
        self.served[queue] = self.served[queue].max(Ticket(self.drawn[queue].0.saturating_sub(left.into())));
        if left == 0 {
            self.busy &= !(1 << queue);
        }
    }
}
