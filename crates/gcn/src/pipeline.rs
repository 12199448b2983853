//! One function's way from legal IR to bytes.

use crate::abi::Abi;
use crate::addresses;
use crate::allocate::{Allocator, Usage, loosen_pairs};
use crate::assembly::{Assembly, Surroundings};
use crate::dead_code::DeadCode;
use crate::finish::{Code, Finished, Finisher};
use crate::machine::{Function, Instruction, Kind, Packed, Pseudo};
use crate::pixels;
use crate::schedule::{Scheduler, free_prefetch_registers};
use crate::select::{Subject, select, spell_out_indexed_move};
use wavelift_asm::Scope;
use wavelift_ir::{AddressSpace, Body, CallingConvention, Error, Module, Op, Stage, Symbol, Watch};
use wavelift_isa::pipeline::FlatReach;
use wavelift_isa::{Feature, Inst, RegRange, Target};

/// The passes, with the buffers that they keep from one function to the next.
#[derive(Default)]
pub struct Pipeline {
    function: Function,
    assembly: Vec<Assembly>,
    /// What the inline assembly so far has defined, in a module that shares that.
    scope: Option<Scope>,
    dead_code: DeadCode,
    scheduler: Scheduler,
    allocator: Allocator,
    code: Code,
    finisher: Finisher,
}

impl Pipeline {
    /// For a module whose assembly shares its definitions. `scope` has those from outside all functions.
    pub fn sharing(scope: Scope) -> Self {
        Self { scope: Some(scope), ..Self::default() }
    }

    /// The only step that needs the IR.
    pub fn select(&mut self, subject: Subject) -> Result<(), Error> {
        self.assembly = select(subject, &mut self.function)?;
        if self.function.is_large() {
            self.function.instructions.shrink_to_fit();
            self.function.mentions.shrink_to_fit();
        }
        self.code.flat_reach = flat_reach(subject.body, subject.target);
        let convention = subject.function.signature.convention;
        self.code.is_compute =
            matches!(convention, CallingConvention::Kernel | CallingConvention::Shader(Stage::Compute));
        Ok(())
    }

    pub fn finish(
        &mut self,
        module: &Module,
        abi: &Abi,
        target: &Target,
        watch: &mut Watch,
    ) -> Result<(Finished, Usage), Error> {
        let (function, code, assembly) = (&mut self.function, &mut self.code, &self.assembly);
        loosen_pairs(function, target);
        // Selection leaves behind what it has folded, and the scheduler must not count that as pressure.
        self.dead_code.remove(function, target);
        if function.has_cold_blocks() {
            function.spread_coldness();
        }
        free_prefetch_registers(function);
        let origins = watch.shows_origins();
        watch.after_text("select", || function.print_with(target, origins));
        // The order decides how many values are live at once, so it is settled before they get registers.
        self.scheduler.run(function, self.allocator.find_liveness(function), assembly, target, abi.budget);
        watch.after_text("schedule", || function.print(target));
        let is_large = function.is_large();
        if is_large {
            (self.dead_code, self.scheduler) = Default::default();
        }

        let mut labels = 0;
        let mut spell_out = |instruction: &Instruction, inst: Inst, operands: &[RegRange], code: &mut Code| {
            let (Kind::Pseudo(pseudo), origin) = (instruction.kind, instruction.origin) else { return Ok(()) };
            let mut address = |symbol, through_table| match addresses::is_absolute(module, symbol, abi) {
                true => addresses::push_absolute(code, operands[0], symbol, origin),
                false => code.push_symbol_address(operands[0].first, symbol, through_table, origin, target),
            };
            match pseudo {
                Pseudo::FunctionAddress { id: Packed(id), through_table } => {
                    address(Symbol::Function(id), through_table)
                }
                Pseudo::GlobalAddress { id: Packed(id), through_table } => address(Symbol::Global(id), through_table),
                Pseudo::IndexedMove { .. } => spell_out_indexed_move(operands, origin, target, code),
                Pseudo::InlineAsm(Packed(index)) => {
                    let around = Surroundings { module, target, scope: self.scope.as_mut(), labels: &mut labels };
                    assembly[index as usize].spell_out(operands, origin, around, code)?
                }
                Pseudo::ForLanes => pixels::for_lanes(inst, operands, origin, target, code),
                Pseudo::EndIfNone => {
                    pixels::end_if_none(inst, abi.setup.pixel_output, origin, target, &mut labels, code)
                }
            }
            Ok(())
        };
        let has_clobbers = function.has_clobbers;
        let usage = self.allocator.run(function, target, abi, watch, &mut spell_out, code)?;
        if is_large {
            (self.function, self.allocator) = Default::default();
        }
        code.vgpr_budget = Some(abi.budget.vgprs);
        code.described_stack_scale = (!module.source_map.lines.is_empty()).then(|| abi.scratch.pointer_scale(target));
        // Waits and wait states depend on the very registers, and on every instruction that allocation has added.
        let mut finished = self.finisher.run(code, target, watch)?;
        // No instruction need name a clobbered register.
        if has_clobbers {
            let named = &mut finished.registers;
            named.sgprs = named.sgprs.max(usage.sgprs as u16);
            named.vgprs = named.vgprs.max(usage.vgprs as u16);
            named.agprs = named.agprs.max(usage.agprs as u16);
            named.vcc |= usage.uses_vcc;
        }
        if is_large {
            (self.code, self.finisher) = Default::default();
        }
        Ok((finished, usage))
    }
}

fn flat_reach(body: &Body, target: &Target) -> FlatReach {
    // Where there are global instructions, no flat one stands in for them.
    if target.has(Feature::FlatGlobalInsts) {
        return FlatReach::Anywhere;
    }
    let mut insts = body.blocks.values().flat_map(|block| &block.insts);
    let may_be_flat = |op: Op| match op.access() {
        Some(access) => access.space == AddressSpace::Flat,
        None => matches!(op, Op::Call(_)),
    };
    if insts.any(|&inst| may_be_flat(body[inst].op)) { FlatReach::default() } else { FlatReach::GlobalOnly }
}
