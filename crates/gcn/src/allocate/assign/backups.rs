//! Keeps the values of waiting lanes out of the registers that are written in all lanes meanwhile.
//!
//! Each edge into the block where they wait leaves such a value in a *backup*: a VGPR that nothing else uses, or else a
//! dword of the stack. The block fetches it when it starts. A lane waits at one block at a time, so all blocks share
//! the backups.

use super::{Inputs, Walker};
use crate::allocate::moves::{Location, Source, Step};
use crate::allocate::registers::register;
use crate::machine::{Bank, BlockId, Graph, Span};
use cranelift_entity::EntityRef;
use wavelift_isa::Reg;

/// Registers, each with the place where its value waits.
pub(super) type Backups = Vec<(Reg, Location)>;

impl Walker<'_> {
    /// The registers that `block` starts with, and that may be overwritten while lanes wait there.
    pub(super) fn back_up(&mut self, block: BlockId) -> Backups {
        if self.out.overwrites.is_empty() {
            return Backups::new();
        }
        let Inputs { function, liveness, .. } = self.inputs;
        let predecessors = function.blocks[block].logical_predecessors.iter();
        let overwritten = predecessors.flat_map(|&from| self.out.overwrites.on_edge(function, liveness, from, block));
        let mut exposed: Vec<Reg> = overwritten.collect();
        exposed.sort_unstable();
        exposed.dedup();
        let mut arriving = self.scratch.boundaries.entries[block.index()].coloured;
        self.scratch.boundaries.miscoloured_at_entry(block, Graph::Logical).iter().for_each(|it| arriving.insert(it.1));
        for (at, phi) in function.blocks[block].phis.range().zip(function.phis_of(block)) {
            if let Some(Location::Register(reg)) = self.out.phi_locations[at]
                && liveness.is_used(phi.result)
                && !function.banks[phi.result].is_slot()
            {
                arriving.insert(reg);
            }
        }
        exposed.retain(|&reg| arriving.contains(reg));
        while self.out.backups.len() < exposed.len() {
            self.add_backup();
        }
        exposed.into_iter().zip(self.out.backups.iter().copied()).collect()
    }

    fn add_backup(&mut self) {
        let free = (self.inputs.allowed.of(Bank::Vector) - self.out.used[Bank::Vector as usize]).first();
        self.out.backups.push(match free {
            Some(number) => {
                self.out.used[Bank::Vector as usize].insert(number);
                Location::Register(register(Bank::Vector, number))
            }
            None => Location::Stack(self.inputs.slots.stack_dwords + self.out.backup_dwords()),
        });
    }

    pub(super) fn restore(&mut self, backups: &Backups) -> Span {
        let start = self.out.steps.len();
        let fetch = |&(reg, backup)| Step::Copy { to: Location::Register(reg), from: Source::At(backup) };
        self.out.steps.extend(backups.iter().map(fetch));
        Span::new(start..self.out.steps.len())
    }
}
