//! One function's way from legal IR to bytes.

use crate::allocate::{Allocator, Usage, loosen_pairs};
use crate::dead_code::DeadCode;
use crate::finish::{Code, Finished, Finisher};
use crate::machine::{Function, Instruction, Kind, Pseudo};
use crate::pixels;
use crate::schedule::Scheduler;
use crate::select::{Subject, select, spell_out_indexed_move};
use wavelift_ir::{AddressSpace, Body, Error, Op, Watch};
use wavelift_isa::pipeline::FlatReach;
use wavelift_isa::{Inst, RegRange};

/// The passes, with the buffers that they keep from one function to the next.
#[derive(Default)]
pub struct Pipeline {
    function: Function,
    dead_code: DeadCode,
    scheduler: Scheduler,
    allocator: Allocator,
    code: Code,
    finisher: Finisher,
}

impl Pipeline {
    pub fn run(&mut self, subject: Subject, watch: &mut Watch) -> Result<(Finished, Usage), Error> {
        let (function, code, target) = (&mut self.function, &mut self.code, subject.target);
        let assembly = select(subject, function)?;
        loosen_pairs(function, target);
        // Selection leaves behind what it has folded, and the scheduler must not count that as pressure.
        self.dead_code.remove(function, target);
        watch.after_text("select", || function.print(target));
        // The order decides how many values are live at once, so it is settled before they get registers.
        self.scheduler.run(function, target, subject.abi.budget);
        watch.after_text("schedule", || function.print(target));

        code.flat_reach = flat_reach(subject.body);
        let mut labels = 0;
        let mut spell_out = |instruction: &Instruction, inst: Inst, operands: &[RegRange], code: &mut Code| {
            let (Kind::Pseudo(pseudo), origin) = (instruction.kind, instruction.origin) else { return Ok(()) };
            match pseudo {
                Pseudo::SymbolAddress { symbol, through_table } => {
                    code.push_symbol_address(operands[0].first, symbol, through_table, origin, target);
                }
                Pseudo::IndexedMove { .. } => spell_out_indexed_move(operands, origin, target, code),
                Pseudo::InlineAsm(index) => {
                    assembly[index as usize].spell_out(operands, origin, target, &mut labels, code)?
                }
                Pseudo::ForLanes => pixels::for_lanes(inst, operands, origin, target, code),
                Pseudo::EndIfNone => pixels::end_if_none(inst, origin, target, &mut labels, code),
            }
            Ok(())
        };
        let usage = self.allocator.run(function, target, subject.abi, watch, &mut spell_out, code)?;
        // Waits and wait states depend on the very registers, and on every instruction that allocation has added.
        Ok((self.finisher.run(code, target, watch)?, usage))
    }
}

fn flat_reach(body: &Body) -> FlatReach {
    let mut insts = body.blocks.values().flat_map(|block| &block.insts);
    let may_be_flat = |op: Op| match op.access() {
        Some(access) => access.space == AddressSpace::Flat,
        None => matches!(op, Op::Call(_)),
    };
    if insts.any(|&inst| may_be_flat(body[inst].op)) { FlatReach::default() } else { FlatReach::GlobalOnly }
}
