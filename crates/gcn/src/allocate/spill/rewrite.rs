//! Writes the spiller's decisions into the function: phis, stores and reloads. What nothing reads is left out.

use super::stores::Store;
use super::{Join, Reload, Spiller, constant_result};
use crate::allocate::emit::constant_operand;
use crate::allocate::{copy_instruction, plain_instruction};
use crate::machine::{Bank, BlockId, Incoming, Insertion, Instruction, Mention, Phi, Span, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use wavelift_ir::Origin;
use wavelift_isa::{Inst, op};

/// The most dwords that one instruction stores.
const WIDEST_STORE: usize = 4;

/// How a register is defined, where the spiller may still drop the definition or has yet to write it.
#[derive(Clone, Copy)]
enum Definition {
    Kept,
    /// The phi with this index among the new ones.
    Phi(u32),
    CopyOf(Vreg),
}

/// The phis of the whole function as they will be, and the slots.
#[derive(Default)]
struct Draft {
    phis: Vec<(BlockId, Phi)>,
    slots: Vec<Option<Vreg>>,
    stores: Vec<Store>,
    is_used: Vec<bool>,
}

impl Spiller<'_> {
    pub(super) fn rewrite(mut self) {
        // A name stands only for an older one, so one pass shortens the chains that nested loops have left.
        for name in self.values.len()..self.aliases.len() {
            self.aliases[name] = self.aliases[self.aliases[name].index()];
        }
        self.function.mentions.iter_mut().for_each(|mention| mention.vreg = self.aliases[mention.vreg.index()]);
        let mut draft = Draft { slots: vec![None; self.values.len()], ..Draft::default() };
        for at in 0..self.reloads.len() {
            self.source_in_memory(&mut draft, self.reloads[at].value);
        }
        self.draft_joins(&mut draft);
        self.draft_own_phis(&mut draft);
        draft.stores = self.place_stores(&draft.slots, &draft.phis);
        self.find_used(&mut draft);
        draft.stores.retain(|store| draft.is_used[store.slot.index()]);
        self.write_phis(&mut draft);
        self.write_instructions(&draft);
    }

    /// Where a value is when it has no register.
    fn source_in_memory(&mut self, draft: &mut Draft, value: Vreg) -> Incoming {
        let bank = if self.bank == Bank::Scalar { Bank::ScalarSlot } else { Bank::VectorSlot };
        match self.values[value.index()].constant {
            Some(bits) => Incoming::Constant(bits),
            None => {
                Incoming::Register(*draft.slots[value.index()].get_or_insert_with(|| self.function.banks.push(bank)))
            }
        }
    }

    fn source_at_exit(&mut self, draft: &mut Draft, block: BlockId, value: Vreg) -> Incoming {
        self.name_at_exit(block, value).map_or_else(|| self.source_in_memory(draft, value), Incoming::Register)
    }

    fn predecessors(&self, block: BlockId) -> SmallVec<[BlockId; 4]> {
        SmallVec::from_slice(self.function.blocks[block].predecessors(self.bank.graph()))
    }

    fn draft_joins(&mut self, draft: &mut Draft) {
        for Join { block, value, name } in std::mem::take(&mut self.joins) {
            let start = self.function.incoming.len();
            for from in self.predecessors(block) {
                let incoming = self.source_at_exit(draft, from, value);
                self.function.incoming.push(incoming);
            }
            let incoming = Span::new(start..self.function.incoming.len());
            draft.phis.push((block, Phi { result: name, incoming, index: 0, width: 1 }));
        }
    }

    /// A phi moves to memory if it had no register, or if it is spilled anyway and its last value arrives there.
    fn draft_own_phis(&mut self, draft: &mut Draft) {
        let mut own = Vec::new();
        for block in self.function.blocks.keys() {
            for &phi in self.function.phis_of(block) {
                if self.function.banks[phi.result] == self.bank { &mut own } else { &mut draft.phis }
                    .push((block, phi));
            }
        }
        for &(block, phi) in &own {
            for (from, at) in self.predecessors(block).into_iter().zip(phi.incoming.range()) {
                if let Incoming::Register(value) = self.function.incoming[at] {
                    self.source_at_exit(draft, from, value);
                }
            }
        }
        self.phis_in_memory.sort_unstable();
        for (block, mut phi) in own {
            let (gap, value, predecessors) = (self.liveness.first_gap(block), phi.result, self.predecessors(block));
            let last = predecessors.last().zip(self.function.incoming_of(&phi).last());
            let arrives_spilled = matches!(last, Some((&from, &Incoming::Register(incoming)))
                if self.values[incoming.index()].constant.is_none() && self.name_at_exit(from, incoming).is_none());
            let had_no_register = self.phis_in_memory.binary_search(&value).is_ok()
                || self.values[value.index()].first_eviction.is_some_and(|(evicted, _)| evicted == gap);
            let slot = draft.slots[value.index()].filter(|_| had_no_register || arrives_spilled);
            if let Some(slot) = slot {
                phi.result = slot;
                self.reloads.push(Reload { gap, value, name: value, at_top: true });
            }
            for (from, at) in predecessors.into_iter().zip(phi.incoming.range()) {
                if let Incoming::Register(incoming) = self.function.incoming[at] {
                    let is_in_memory =
                        draft.slots[incoming.index()].is_some() || self.values[incoming.index()].constant.is_some();
                    self.function.incoming[at] = match slot.is_some() && is_in_memory {
                        true => self.source_in_memory(draft, incoming),
                        false => self.source_at_exit(draft, from, incoming),
                    };
                }
            }
            draft.phis.push((block, phi));
        }
    }

    fn find_used(&self, draft: &mut Draft) {
        let function = &*self.function;
        let mut definitions = vec![Definition::Kept; function.banks.len()];
        draft.stores.iter().for_each(|store| definitions[store.slot.index()] = Definition::CopyOf(store.name));
        for (at, (_, phi)) in draft.phis.iter().enumerate() {
            definitions[phi.result.index()] = Definition::Phi(at as u32);
        }
        for reload in &self.reloads {
            definitions[reload.name.index()] =
                draft.slots[reload.value.index()].map_or(Definition::Kept, Definition::CopyOf);
        }
        let mut pending = Vec::new();
        draft.is_used = vec![false; function.banks.len()];
        for instruction in function.blocks.keys().flat_map(|block| function.instructions_of(block)) {
            for &Mention { vreg, .. } in function.uses(instruction) {
                match definitions[vreg.index()] {
                    Definition::Kept => draft.is_used[vreg.index()] = true,
                    _ => pending.push(vreg),
                }
            }
        }
        while let Some(vreg) = pending.pop() {
            if std::mem::replace(&mut draft.is_used[vreg.index()], true) {
                continue;
            }
            match definitions[vreg.index()] {
                Definition::Kept => {}
                Definition::CopyOf(source) => pending.push(source),
                Definition::Phi(at) => {
                    for &incoming in function.incoming_of(&draft.phis[at as usize].1) {
                        if let Incoming::Register(source) = incoming {
                            pending.push(source);
                        }
                    }
                }
            }
        }
    }

    fn write_phis(&mut self, draft: &mut Draft) {
        draft.phis.retain(|(_, phi)| draft.is_used[phi.result.index()]);
        draft.phis.sort_by_key(|&(block, _)| block);
        self.function.phis.clear();
        self.function.blocks.values_mut().for_each(|block| block.phis = Span::default());
        for phis in draft.phis.chunk_by(|left, right| left.0 == right.0) {
            let start = self.function.phis.len();
            self.function.phis.extend(phis.iter().map(|&(_, phi)| phi));
            self.function.blocks[phis[0].0].phis = Span::new(start..self.function.phis.len());
        }
    }

    fn write_instructions(&mut self, draft: &Draft) {
        let are_neighbours = |left: &Store, right: &Store| {
            let follows = left.value.index() + 1 == right.value.index() && self.values[right.value.index()].dword != 0;
            left.gap == right.gap && follows
        };
        let runs: Vec<_> = draft.stores.chunk_by(are_neighbours).flat_map(|run| run.chunks(WIDEST_STORE)).collect();
        let mut reloads = std::mem::take(&mut self.reloads);
        reloads.retain(|reload| draft.is_used[reload.name.index()]);
        reloads.sort_by_key(|reload| (reload.gap, !reload.at_top, reload.at_top.then_some(reload.value)));
        let (mut stores, mut reloads) = (&runs[..], &reloads[..]);

        let origins = if stores.is_empty() { Vec::new() } else { self.origins_of_values(draft) };
        let mut added = Vec::with_capacity(stores.len() + reloads.len());
        let (mut origin, mut kept) = (Origin::default(), 0);
        for block in self.function.blocks.keys() {
            let (old, start) = (self.function.blocks[block].instructions.range(), kept);
            for (gap, at) in (self.liveness.first_gap(block)..).zip(old.start..old.end + 1) {
                if at < old.end {
                    origin = self.function.instructions[at].origin;
                }
                let mut add = |instruction| added.push(Insertion { block, before: kept, instruction });
                while let Some(&reload) = reloads.first().filter(|reload| reload.gap == gap && reload.at_top) {
                    add(self.reload(draft, reload, origin));
                    reloads = &reloads[1..];
                }
                while let Some(run) = stores.first().filter(|run| run[0].gap == gap) {
                    let pairs: SmallVec<[_; WIDEST_STORE]> = run.iter().map(|store| (store.slot, store.name)).collect();
                    add(copy_instruction(self.function, &pairs, origins[run[0].value.index()].unwrap_or(origin)));
                    stores = &stores[1..];
                }
                while let Some(&reload) = reloads.first().filter(|reload| reload.gap == gap) {
                    add(self.reload(draft, reload, origin));
                    reloads = &reloads[1..];
                }
                if at < old.end && !self.is_unused_constant(draft, &self.function.instructions[at]) {
                    self.function.instructions[kept] = self.function.instructions[at];
                    kept += 1;
                }
            }
            self.function.blocks[block].instructions = Span::new(start..kept);
        }
        self.function.instructions.truncate(kept);
        self.function.insert(&added);
    }

    /// A spill is put down to what computed its value, which for a phi is the last source that is known.
    fn origins_of_values(&self, draft: &Draft) -> Vec<Option<Origin>> {
        let (function, mut origins) = (&*self.function, vec![None; self.function.banks.len()]);
        for instruction in function.blocks.keys().flat_map(|block| function.instructions_of(block)) {
            function.definitions(instruction).iter().for_each(|it| origins[it.vreg.index()] = Some(instruction.origin));
        }
        for (block, phi) in &draft.phis {
            let sources = function.incoming_registers(&function.blocks[*block], phi);
            origins[phi.result.index()] = sources.filter_map(|(source, _)| origins[source.index()]).last();
        }
        origins
    }

    fn is_unused_constant(&self, draft: &Draft, instruction: &Instruction) -> bool {
        let is_unused = |mention: &Mention| !draft.is_used[mention.vreg.index()];
        self.function.definitions(instruction).iter().all(is_unused)
            && constant_result(instruction, &self.function.side_table, self.target).is_some()
    }

    fn reload(&mut self, draft: &Draft, Reload { value, name, .. }: Reload, origin: Origin) -> Instruction {
        if let Some(slot) = draft.slots[value.index()] {
            return copy_instruction(self.function, &[(name, slot)], origin);
        }
        let bits = self.values[value.index()].constant.unwrap_or_default();
        let op = [op::S_MOV_B32, op::V_MOV_B32, op::V_ACCVGPR_WRITE_B32][self.bank as usize];
        let constant = constant_operand(bits, self.target);
        plain_instruction(self.function, Inst::with_operands(op, &[], &[constant]), name, origin)
    }
}
