//! Keeps the values of waiting lanes out of the registers that are written in all lanes meanwhile.
//!
//! Each edge into the block where they wait leaves such a value in a *shelter*: a VGPR that nothing else uses, or else a
//! dword of the stack. The block fetches it when it starts. A lane waits at one block at a time, so all blocks share
//! the shelters.

use super::{Inputs, Walker};
use crate::allocate::moves::{Location, Source, Step};
use crate::allocate::registers::register;
use crate::machine::{Bank, BlockId, Graph, Span};
use cranelift_entity::EntityRef;
use wavelift_isa::Reg;

/// Registers, each with the place where its value waits.
pub(super) type Sheltered = Vec<(Reg, Location)>;

impl Walker<'_> {
    /// The registers that `block` starts with, and that may be overwritten while lanes wait there.
    pub(super) fn shelter(&mut self, block: BlockId) -> Sheltered {
        if self.out.overwrites.is_empty() {
            return Sheltered::new();
        }
        let Inputs { function, liveness, .. } = self.inputs;
        let predecessors = function.blocks[block].logical_predecessors.iter();
        let overwritten = predecessors.flat_map(|&from| self.out.overwrites.on_edge(function, liveness, from, block));
        let mut exposed: Vec<Reg> = overwritten.collect();
        exposed.sort_unstable();
        exposed.dedup();
        let arriving = &self.scratch.states[self.scratch.entries[block.index()][Graph::Logical as usize].range()];
        exposed.retain(|&exposed| arriving.iter().any(|&(vreg, reg)| reg == exposed && liveness.is_used(vreg)));
        while self.out.shelters.len() < exposed.len() {
            self.add_shelter();
        }
        exposed.into_iter().zip(self.out.shelters.iter().copied()).collect()
    }

    fn add_shelter(&mut self) {
        let free = (self.inputs.allowed.of(Bank::Vector) - self.out.used[Bank::Vector as usize]).first();
        self.out.shelters.push(match free {
            Some(number) => {
                self.out.used[Bank::Vector as usize].insert(number);
                Location::Register(register(Bank::Vector, number))
            }
            None => Location::Stack(self.inputs.slots.stack_dwords + self.out.shelter_dwords()),
        });
    }

    pub(super) fn leave_shelters(&mut self, sheltered: &Sheltered) -> Span {
        let start = self.out.steps.len();
        let fetch = |&(reg, shelter)| Step::Copy { to: Location::Register(reg), from: Source::At(shelter) };
        self.out.steps.extend(sheltered.iter().map(fetch));
        Span::new(start..self.out.steps.len())
    }
}
