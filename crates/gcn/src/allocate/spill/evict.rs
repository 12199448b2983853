//! Which values lose their registers: those whose next use is furthest, as in Belady's replacement algorithm.

use super::{NextUses, Resident, Spiller, Value};
use crate::allocate::demand::{demand_bound, operand_demand};
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Bank, BlockId, Kind, Vreg};
use cranelift_entity::EntityRef;

/// The values among which a victim is sought.
#[derive(Clone, Copy)]
pub(super) enum Among {
    All,
    /// Those that the instruction at hand does not read.
    Unread,
    /// Those that are still to be resident after it.
    Staying,
}

impl Among {
    fn has(self, value: &Value, gap: Gap) -> bool {
        match self {
            Among::All => true,
            Among::Unread => !value.is_read_at(gap),
            Among::Staying => !value.is_leaving_at(gap),
        }
    }
}

impl Resident {
    /// Next uses are looked up only when a victim is sought. All residents have been admitted in `block`.
    #[inline]
    pub(super) fn find_next_use(&mut self, next_uses: &NextUses, liveness: &Liveness, block: BlockId) {
        if let Some(gap) = self.stale_from {
            (self.next_use, self.stale_from) = (next_uses.after(liveness, self.value, block, gap), None);
        }
    }

    #[inline]
    pub(super) fn cheapness(&self, gap: Gap) -> u64 {
        let distance = if gap < self.arrival { 1 } else { self.next_use.saturating_sub(gap) };
        u64::from(distance) * u64::from(self.weight)
    }
}

impl Spiller<'_> {
    /// Evicts until the instruction at `at` fits. What it reads can go only afterwards, and is added to those that
    /// leave.
    pub(super) fn evict_for(&mut self, at: usize, block: BlockId, gap: Gap) {
        let instruction = &self.function.instructions[at];
        let is_call = matches!(instruction.kind, Kind::Call);
        let most = demand_bound(instruction) as usize;
        while is_call || self.residents.len() + most > self.limit.anywhere as usize {
            let through = (self.residents.len() - self.leaving.len()) as u32;
            let survives = |value: Vreg| !self.values[value.index()].is_leaving_at(gap);
            let own = operand_demand(self.function, &self.function.instructions[at], self.bank, self.target, survives);
            let is_crowded = through + own > self.limit.anywhere;
            if !(is_crowded || is_call && through > self.limit.across_calls) {
                return;
            }
            if is_crowded && self.evict_furthest(block, gap, Among::Unread) {
                continue;
            }
            match self.furthest(block, gap, Among::Staying) {
                Some(victim) if self.values[victim.value.index()].is_read_at(gap) => self.let_leave(victim.value),
                Some(victim) => self.evict(victim.value, gap),
                None => return,
            }
        }
    }

    /// For a value that the instruction at hand reads.
    pub(super) fn let_leave(&mut self, value: Vreg) {
        self.values[value.index()].leaves = true;
        self.leaving.push(value);
    }

    /// How well a value lends itself to eviction. One that needs no store goes sooner, and a constant sooner still.
    #[inline]
    pub(super) fn weight(&self, value: Vreg, name: Vreg) -> u8 {
        match self.values[value.index()] {
            Value { is_read_in_waiting_lanes: true, .. } => 0,
            Value { constant: Some(_), .. } if self.bank == Bank::Scalar => 3,
            Value { constant: Some(_), .. } => 16,
            _ if name != value => 2,
            _ => 1,
        }
    }

    pub(super) fn furthest(&mut self, block: BlockId, gap: Gap, among: Among) -> Option<Resident> {
        let (mut best, mut to_beat) = (None, 0);
        for resident in &mut self.residents {
            resident.find_next_use(&self.next_uses, self.liveness, block);
            let cheapness = resident.cheapness(gap);
            if cheapness >= to_beat && among.has(&self.values[resident.value.index()], gap) {
                (best, to_beat) = (Some(&*resident), cheapness + 1);
            }
        }
        best.copied()
    }

    /// Tells whether there was any to evict.
    pub(super) fn evict_furthest(&mut self, block: BlockId, gap: Gap, among: Among) -> bool {
        self.furthest(block, gap, among).map(|victim| self.evict_tuple(victim, gap, among)).is_some()
    }

    /// Dwords that were made together and are next used together go together.
    pub(super) fn evict_tuple(&mut self, victim: Resident, gap: Gap, among: Among) {
        let start_of = |values: &[Value], at: usize| at.wrapping_sub(values[at].dword.into());
        let first = start_of(&self.values, victim.value.index());
        self.evict(victim.value, gap);
        for at in first..self.values.len() {
            if start_of(&self.values, at) != first {
                break;
            }
            let shares_use = |index: u16| self.residents[usize::from(index)].next_use == victim.next_use;
            if self.values[at].resident_index.is_some_and(shares_use) && among.has(&self.values[at], gap) {
                self.evict(Vreg::new(at), gap);
            }
        }
    }

    pub(super) fn evict(&mut self, value: Vreg, gap: Gap) {
        let Some(index) = self.values[value.index()].resident_index.take() else { return };
        let Resident { name, .. } = self.residents.swap_remove(index.into());
        if let Some(moved) = self.residents.get(usize::from(index)) {
            self.values[moved.value.index()].resident_index = Some(index);
        }
        self.values[value.index()].last_evicted = gap;
        let state = &mut self.values[value.index()];
        if state.first_eviction.is_none() && (!state.is_read_at(gap) || self.liveness.is_live(value, gap + 1)) {
            state.first_eviction = Some((gap, name));
        }
    }
}
