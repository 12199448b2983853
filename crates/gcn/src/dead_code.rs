//! Removes the instructions and phis that nothing needs: chiefly those that selection has folded into their users.

use crate::machine::{Condition, Exit, Function, Incoming, Instruction, Kind, Span, Vreg};
use cranelift_entity::EntityRef;
use wavelift_isa::{Access, Implicit, Reg, Target};

const NONE: u32 = u32::MAX;

/// Keeps its buffers from one function to the next. Instructions and phis are numbered together, instructions first.
#[derive(Default)]
pub struct DeadCode {
    definers: Vec<u32>,
    /// For each instruction, those whose SCC and M0 it reads.
    suppliers: Vec<[u32; 2]>,
    needed: Vec<bool>,
    work: Vec<u32>,
}

impl DeadCode {
    pub fn remove(&mut self, function: &mut Function, target: &Target) {
        self.find_roots(function, target);
        let first_phi = function.instructions.len();
        while let Some(item) = self.work.pop() {
            match (item as usize).checked_sub(first_phi) {
                Some(phi) => {
                    for incoming in function.incoming_of(&function.phis[phi]) {
                        if let Incoming::Register(vreg) = *incoming {
                            self.need_register(vreg);
                        }
                    }
                }
                None => {
                    let uses = function.uses(&function.instructions[item as usize]);
                    uses.iter().for_each(|mention| self.need_register(mention.vreg));
                    self.suppliers[item as usize].into_iter().for_each(|supplier| self.need(supplier));
                }
            }
        }
        self.sweep(function);
    }

    fn need(&mut self, item: u32) {
        if item != NONE && !std::mem::replace(&mut self.needed[item as usize], true) {
            self.work.push(item);
        }
    }

    fn need_register(&mut self, vreg: Vreg) {
        self.need(self.definers[vreg.index()]);
    }

    fn find_roots(&mut self, function: &Function, target: &Target) {
        let first_phi = function.instructions.len();
        self.definers.clear();
        self.definers.resize(function.banks.len(), NONE);
        self.needed.clear();
        self.needed.resize(first_phi + function.phis.len(), false);
        self.suppliers.clear();
        for (at, phi) in function.phis.iter().enumerate() {
            self.definers[phi.result.index()] = (first_phi + at) as u32;
        }
        for block in function.blocks.values() {
            let (mut scc, mut m0) = (NONE, NONE);
            for at in block.instructions.start..block.instructions.end {
                let instruction = &function.instructions[at as usize];
                let (inst, info) = (&instruction.inst, instruction.inst.op.info());
                function.definitions(instruction).iter().for_each(|it| self.definers[it.vreg.index()] = at);
                let reads_m0 = m0 != NONE
                    && (inst.implicit_reads(target).contains(Implicit::M0)
                        || inst.src.iter().any(|source| source.starts_at(Reg::M0))
                        || instruction.kind != Kind::Real);
                let reads_scc = info.implicit_reads.contains(Implicit::SCC);
                self.suppliers.push([if reads_scc { scc } else { NONE }, if reads_m0 { m0 } else { NONE }]);
                scc = if info.implicit_writes.contains(Implicit::SCC) { at } else { scc };
                m0 = if inst.dst[0].starts_at(Reg::M0) { at } else { m0 };
                if has_effect(instruction) {
                    self.need(at);
                }
            }
            if matches!(block.exit, Exit::Branch { condition: Condition::Scc, .. }) {
                self.need(scc);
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

fn has_effect(instruction: &Instruction) -> bool {
    instruction.pinned || matches!(instruction.inst.op.info().access, Some(Access::Store | Access::Atomic))
}

/// Moves the needed items of `span` down to `end`, and gives their new span.
fn compact<T: Copy>(items: &mut [T], span: Span, needed: &[bool], end: &mut usize) -> Span {
    let start = *end;
    for at in span.range().filter(|&at| needed[at]) {
        items[*end] = items[at];
        *end += 1;
    }
    Span::new(start..*end)
}
