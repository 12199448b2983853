//! A loop is entered with the values that it uses, and with as many of the others as it has room for. Each gets a new
//! name there, and the end of the loop shows what that name is: the old one, a phi, or a reload at the loop's top.

use super::{Join, Reload, Resident, Spiller};
use crate::allocate::liveness::Loop;
use crate::machine::{BlockId, Vreg};
use cranelift_entity::EntityRef;

impl Spiller<'_> {
    pub(super) fn open_loop(&mut self, Loop { header, latch, .. }: Loop) {
        let (first, last) = (self.liveness.first_gap(header), self.liveness.last_gap(latch));
        let wanted = self.outer_values_used(header, latch);
        let phis = self.function.phis_of(header).iter().filter(|phi| self.function.banks[phi.result] == self.bank);
        let idle = self.liveness.pressure[first as usize][self.bank as usize] as usize - phis.count();
        let idle = idle.saturating_sub(wanted.len()) as i32;
        let room_for_idle = idle - self.excess[first as usize..=last as usize].iter().max().unwrap_or(&0);

        let is_idle = |spiller: &Self, value: Vreg| {
            spiller.liveness.defining_block(value) < header && spiller.values[value.index()].mark != spiller.search
        };
        let mut seated_idle: Vec<Resident> =
            self.residents.iter().copied().filter(|it| is_idle(self, it.value)).collect();
        seated_idle.sort_unstable_by_key(|resident| (self.cheapness(resident, first), resident.value));
        for resident in seated_idle.iter().skip(room_for_idle.max(0) as usize) {
            self.evict(resident.value, header, first);
        }
        for value in wanted.into_iter().filter(|_| room_for_idle >= 0) {
            if self.values[value.index()].seat.is_none() && self.residents.len() < self.room.anywhere as usize {
                self.seat(value, value, header, first);
            }
        }
        for at in 0..self.residents.len() {
            let value = self.residents[at].value;
            if self.liveness.defining_block(value) < header {
                self.residents[at].name = self.new_name();
                self.open.push(Join { block: header, value, name: self.residents[at].name });
            }
        }
    }

    /// The values that come into a loop and are read in it. They get the mark of a new search.
    fn outer_values_used(&mut self, header: BlockId, latch: BlockId) -> Vec<Vreg> {
        self.search += 1;
        let mut found = Vec::new();
        for block in (header.index()..=latch.index()).map(BlockId::new) {
            for mention in self.function.instructions_of(block).iter().flat_map(|it| self.function.uses(it)) {
                let is_outer = self.function.banks[mention.vreg] == self.bank
                    && self.liveness.defining_block(mention.vreg) < header;
                if is_outer
                    && std::mem::replace(&mut self.values[mention.vreg.index()].mark, self.search) != self.search
                {
                    found.push(mention.vreg);
                }
            }
        }
        found
    }

    /// Decides what the names from the top of a loop stand for, if `block` ends one.
    pub(super) fn close_loop(&mut self, block: BlockId) {
        let closed = self.liveness.loops_around(self.bank.graph(), block).next().filter(|it| it.latch == block);
        let Some(Loop { header, .. }) = closed else { return };
        let preheader = self.function.blocks[header].predecessors(self.bank.graph())[0];
        while let Some(join @ Join { value, name, .. }) = self.open.pop_if(|join| join.block == header) {
            // It may have made way in a block that leaves the loop. Its outer name would count as live there.
            let has_stayed = self.values[value.index()].last_evicted <= self.liveness.first_gap(header);
            match (self.name_at_exit(preheader, value), self.name_at_exit(block, value)) {
                (Some(outer), Some(last)) if last == name && has_stayed => self.aliases[name.index()] = outer,
                (_, Some(_)) => self.joins.push(join),
                (_, None) => {
                    self.reloads.push(Reload { gap: self.liveness.first_gap(header), value, name, at_top: true })
                }
            }
        }
    }
}
