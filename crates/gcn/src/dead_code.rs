//! Dead code elimination: removes the instructions and phis that nothing needs: chiefly those that selection has folded
//! into their users.
//!
//! One walk from the end meets most values after all their uses. What it has passed over may turn out to be needed by
//! the phi of a loop, and is then revived from a work list.

use crate::machine::{Condition, Exit, Function, Incoming, Instruction, Kind, Span, Vreg};
use cranelift_entity::EntityRef;
use std::ops::Range;
use wavelift_isa::{Access, Implicit, Reg, Slot, Target};

/// The states of a value, besides the number of a definition that the walk has passed over.
const UNSEEN: u32 = u32::MAX - 1;
const NEEDED: u32 = u32::MAX;

/// The registers that instructions name physically, and that die within their block.
const PHYSICAL: [Implicit; 2] = [Implicit::SCC, Implicit::M0];

/// Keeps its buffers from one function to the next. Instructions and phis are numbered together, instructions first.
#[derive(Default)]
pub struct DeadCode {
    values: Vec<u32>,
    /// For each physical register, from the end: the instruction from which on it holds a value, and the one that wrote
    /// that, if any in the block did.
    writers: [Vec<(u32, Option<u32>)>; 2],
    needed: Vec<bool>,
    revived: Vec<u32>,
}

impl DeadCode {
    pub fn remove(&mut self, function: &mut Function, target: &Target) {
        self.values.clear();
        self.values.resize(function.banks.len(), UNSEEN);
        self.needed.clear();
        self.needed.resize(function.instructions.len() + function.phis.len(), false);
        self.writers.iter_mut().for_each(Vec::clear);
        self.walk_back(function, target);
        self.revive(function, target);
        self.sweep(function);
    }

    fn walk_back(&mut self, function: &Function, target: &Target) {
        for block in function.blocks.values().rev() {
            let mut is_scc_live = matches!(block.exit, Exit::Branch { condition: Condition::Scc, .. });
            for at in block.instructions.range().rev() {
                let instruction = &function.instructions[at];
                let written = physical_writes(instruction);
                let mut is_needed = has_effect(instruction);
                for mention in function.definitions(instruction) {
                    is_needed |= self.define(mention.vreg, at);
                }
                if !written.is_empty() {
                    is_needed |= written.contains(Implicit::SCC) && std::mem::take(&mut is_scc_live);
                    is_needed |= written.contains(Implicit::M0)
                        && self.is_m0_read(function, at + 1..block.instructions.end as usize, target);
                    let writers = self.writers.iter_mut().zip(PHYSICAL).filter(|&(_, reg)| written.contains(reg));
                    writers.for_each(|(writers, _)| writers.push((at as u32 + 1, Some(at as u32))));
                }
                if is_needed {
                    is_scc_live |= instruction.inst.op.info().implicit_reads.contains(Implicit::SCC);
                    self.keep_instruction(function, at);
                }
            }
            self.writers.iter_mut().for_each(|writers| writers.push((block.instructions.start, None)));
            for phi in block.phis.range() {
                if self.define(function.phis[phi].result, function.instructions.len() + phi) {
                    self.keep_phi(function, phi);
                }
            }
        }
    }

    /// Whether one of these instructions is needed and reads M0, before another writes it.
    fn is_m0_read(&self, function: &Function, rest: Range<usize>, target: &Target) -> bool {
        for (instruction, &is_needed) in function.instructions[rest.clone()].iter().zip(&self.needed[rest]) {
            if is_needed && physical_reads(instruction, target).contains(Implicit::M0) {
                return true;
            }
            if physical_writes(instruction).contains(Implicit::M0) {
                break;
            }
        }
        false
    }

    fn revive(&mut self, function: &Function, target: &Target) {
        while let Some(item) = self.revived.pop() {
            let at = item as usize;
            if self.needed[at] {
                continue;
            }
            if let Some(phi) = at.checked_sub(function.instructions.len()) {
                self.keep_phi(function, phi);
                continue;
            }
            self.keep_instruction(function, at);
            let read = physical_reads(&function.instructions[at], target);
            for (writers, _) in self.writers.iter().zip(PHYSICAL).filter(|&(_, reg)| read.contains(reg)) {
                self.revived.extend(writers[writers.partition_point(|&(from, _)| from > item)].1);
            }
        }
    }

    /// Says whether the value is needed so far.
    #[inline]
    fn define(&mut self, vreg: Vreg, item: usize) -> bool {
        let state = &mut self.values[vreg.index()];
        *state = if *state == NEEDED { NEEDED } else { item as u32 };
        *state == NEEDED
    }

    #[inline]
    fn need(&mut self, vreg: Vreg) {
        let state = std::mem::replace(&mut self.values[vreg.index()], NEEDED);
        if state < UNSEEN {
            self.revived.push(state);
        }
    }

    #[inline]
    fn keep_instruction(&mut self, function: &Function, at: usize) {
        self.needed[at] = true;
        function.uses(&function.instructions[at]).iter().for_each(|mention| self.need(mention.vreg));
    }

    fn keep_phi(&mut self, function: &Function, phi: usize) {
        self.needed[function.instructions.len() + phi] = true;
        for incoming in function.incoming_of(&function.phis[phi]) {
            if let Incoming::Register(vreg) = *incoming {
                self.need(vreg);
            }
        }
    }

    fn sweep(&self, function: &mut Function) {
        let (instructions_needed, phis_needed) = self.needed.split_at(function.instructions.len());
        let (mut instruction_end, mut phi_end) = (0, 0);
        for block in function.blocks.values_mut() {
            // A wide value that has lost a dword is no longer one.
            let mut at = block.phis.start as usize;
            while at < block.phis.end as usize {
                let group = at..at + usize::from(function.phis[at].width);
                if phis_needed[group.clone()].contains(&false) {
                    function.phis[group.clone()].iter_mut().for_each(|phi| (phi.index, phi.width) = (0, 1));
                }
                at = group.end;
            }
            block.phis = compact(&mut function.phis, block.phis, phis_needed, &mut phi_end);
            block.instructions =
                compact(&mut function.instructions, block.instructions, instructions_needed, &mut instruction_end);
        }
        function.phis.truncate(phi_end);
        function.instructions.truncate(instruction_end);
    }
}

#[inline]
fn physical_writes(instruction: &Instruction) -> Implicit {
    let scc = instruction.inst.op.info().implicit_writes & Implicit::SCC;
    if instruction.inst.dst[0].starts_at(Reg::M0) { scc | Implicit::M0 } else { scc }
}

#[inline]
fn physical_reads(Instruction { inst, kind, .. }: &Instruction, target: &Target) -> Implicit {
    let names_m0 = inst.src.contains(&Slot::reg(Reg::M0, 1)) || *kind != Kind::Real;
    inst.implicit_reads(target) | if names_m0 { Implicit::M0 } else { Implicit::empty() }
}

#[inline]
fn has_effect(instruction: &Instruction) -> bool {
    instruction.pinned || matches!(instruction.inst.op.info().access, Some(Access::Store | Access::Atomic))
}

/// Moves the needed items of `span` down to `end`, and gives their new span.
fn compact<T: Copy>(items: &mut [T], span: Span, needed: &[bool], end: &mut usize) -> Span {
    let start = *end;
    for at in span.range().filter(|&at| needed[at]) {
        items.copy_within(at..at + 1, *end);
        *end += 1;
    }
    Span::new(start..*end)
}
