//! Where each spilled value is stored: once, and as late as one store serves all its reloads.
//!
//! That is the last block up to its first eviction which dominates them, and is in no loop that the definition is not
//! in. So a value that is evicted after a loop is stored after it, and a slot is taken no longer than it must be.

use super::Spiller;
use crate::allocate::liveness::{Gap, Liveness};
use crate::machine::{Bank, BlockId, Function, Kind, Phi, Vreg};
use cranelift_entity::EntityRef;
use wavelift_ir::Dominators;

/// How many dominators are tried before the store is left in the block of the definition.
const MOST_STEPS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Store {
    pub gap: Gap,
    pub value: Vreg,
    /// The name that the value has there.
    pub name: Vreg,
    pub slot: Vreg,
}

/// The last gap of a block at which its lanes can still store a value of `bank`.
fn last_chance(function: &Function, liveness: &Liveness, block: BlockId, bank: Bank) -> Gap {
    let leave = function.instructions_of(block).iter().rposition(|it| it.kind == Kind::LanesLeave);
    leave.filter(|_| bank != Bank::Scalar).map_or(liveness.last_gap(block), |at| liveness.first_gap(block) + at as Gap)
}

impl Spiller<'_> {
    /// Gives a store for each of `slots` that is no phi's result, in their order.
    pub(super) fn place_stores(&self, slots: &[Option<Vreg>], phis: &[(BlockId, Phi)]) -> Vec<Store> {
        let (function, liveness) = (&*self.function, self.liveness);
        let dominators = Dominators::of_ordered(function.blocks.len(), |block| {
            function.blocks[block].predecessors(self.bank.graph())
        });
        // The lowest and the highest preorder number of the blocks that read each slot.
        let mut readers = vec![(u32::MAX, 0); function.banks.len()];
        let mut note_reader = |slot: Vreg, block: BlockId| {
            let (number, (low, high)) = (dominators.number(block), &mut readers[slot.index()]);
            (*low, *high) = (number.min(*low), number.max(*high));
        };
        for reload in &self.reloads {
            slots[reload.value.index()].into_iter().for_each(|slot| note_reader(slot, liveness.block_at(reload.gap)));
        }
        let mut is_phi = vec![false; function.banks.len()];
        for (block, phi) in phis.iter().filter(|(_, phi)| function.banks[phi.result].graph() == self.bank.graph()) {
            is_phi[phi.result.index()] = true;
            function
                .incoming_registers(&function.blocks[*block], phi)
                .for_each(|(source, from)| note_reader(source, from));
        }

        let last_chances: Vec<Gap> =
            function.blocks.keys().map(|it| last_chance(function, liveness, it, self.bank)).collect();
        let spilled = slots.iter().enumerate().filter_map(|(value, &slot)| Some((Vreg::new(value), slot?)));
        let place = |(value, slot): (Vreg, Vreg)| {
            let (block, name) = self.find_home(value, readers[slot.index()], &dominators);
            let eviction = self.values[value.index()].first_eviction.map_or(Gap::MAX, |(gap, _)| gap);
            Store { gap: eviction.min(last_chances[block.index()]), value, name, slot }
        };
        let mut stores: Vec<Store> = spilled.filter(|(_, slot)| !is_phi[slot.index()]).map(place).collect();
        stores.sort_unstable();
        stores
    }

    /// The block for a value's store, and its name there.
    fn find_home(&self, value: Vreg, (low, high): (u32, u32), dominators: &Dominators<BlockId>) -> (BlockId, Vreg) {
        let (liveness, own) = (self.liveness, self.liveness.defining_block(value));
        let Some((evicted, last_name)) = self.values[value.index()].first_eviction else { return (own, value) };
        let mut block = liveness.block_at(evicted);
        for _ in 0..MOST_STEPS {
            if block <= own {
                break;
            }
            let foreign = liveness.flow(self.bank.graph()).outermost_loop(block, |it| it.header > own);
            let dominated = dominators.numbers_below(block);
            // What is evicted at a block's first gap may never have had a register there.
            if foreign.is_none()
                && dominated.contains(&low)
                && dominated.contains(&high)
                && evicted > liveness.first_gap(block)
            {
                let is_evicted_here = evicted <= liveness.last_gap(block);
                let name =
                    if is_evicted_here { Some(self.resolve(last_name)) } else { self.name_at_exit(block, value) };
                if let Some(name) = name {
                    return (block, name);
                }
            }
            block = dominators.parent(foreign.map_or(block, |it| it.header));
        }
        (own, value)
    }
}
