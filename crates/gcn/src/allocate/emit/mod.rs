//! Writes out the allocated function: its instructions with their registers, the moves between them, and the frame.

mod frame;
mod transfer;
mod widen;

pub use frame::Reserves;
pub use transfer::constant_operand;

use super::assign::{Assignment, Edge, Site};
use super::coalesce::accumulating_form;
use super::demand::operands;
use super::liveness::{Gap, Liveness};
use super::moves::Location;
use super::pairs::widen_lone_sources;
use super::{SpellOut, Usage};
use crate::abi::{Abi, Scratch};
use crate::finish::{Code, Entry, Item};
use crate::machine::{
    BlockId, Condition, Exit, Function, Graph, Instruction, Kind, Mention, Mentions, Place, Widening,
};
use cranelift_entity::EntityRef;
use frame::Layout;
use smallvec::SmallVec;
use std::ops::Range;
use transfer::Direction;
use wavelift_ir::{Error, Origin};
use wavelift_isa::{Category, CompactInst, Form, Implicit, Inst, Op, Operand, Reg, RegRange, Slot, Target, op, slot};

/// How many instructions are searched for the next write of SCC before it is taken to be live.
const SCC_SEARCH: usize = 16;

struct Emitter<'a> {
    function: &'a Function,
    assignment: &'a Assignment,
    target: &'a Target,
    scratch: Scratch,
    layout: Layout,
    code: &'a mut Code,
    origin: Origin,
    /// The register that stack offsets count from at this point.
    base: Option<Reg>,
    /// The offset from that which the spare address register is known to hold.
    page: Option<u32>,
    /// The lanes that EXEC has besides the active ones.
    widening: Option<Widening>,
    /// What is still to come in the block.
    rest: (&'a [Instruction], Exit),
}

pub fn emit(
    function: &mut Function,
    (liveness, assignment, reserves): (&Liveness, &Assignment, &Reserves),
    (target, abi): (&Target, &Abi),
    spell_out: &mut SpellOut,
    code: &mut Code,
) -> Result<Usage, Error> {
    let origin = function.instructions.first().map(|first| first.origin).unwrap_or_default();
    let layout = Layout::new(function, assignment, reserves, target).map_err(|message| Error::new(origin, message))?;
    code.clear();
    std::mem::swap(&mut code.side_table, &mut function.side_table);
    let function = &*function;
    code.items.reserve(function.instructions.len() + assignment.steps.len() + 16);
    code.entry = if function.is_kernel { Entry::Launched } else { Entry::Called };
    code.spare_pair = Some(layout.spare_pairs[0]);
    let (base, rest) = (function.frame.base, (&[][..], Exit::End));
    let mut emitter = Emitter {
        function,
        assignment,
        target,
        scratch: abi.scratch,
        layout,
        code,
        origin,
        base,
        page: None,
        widening: None,
        rest,
    };
    if let Some(lanes) = abi.setup.initial_lanes {
        lanes.prologue(target).into_iter().for_each(|inst| emitter.code.push(inst, Kind::Fixed, origin));
    }
    emitter.prologue(&abi.setup.scratch_prologue(target));

    let mut arrivals: Vec<&Edge> = assignment.edges.iter().filter(|edge| edge.site == Site::Target).collect();
    arrivals.sort_by_key(|edge| edge.to);
    let mut arrivals = arrivals.into_iter().peekable();
    let mut next_name = function.blocks.len();
    for block in function.blocks.keys() {
        emitter.rest = (function.instructions_of(block), function.blocks[block].exit);
        while let Some(edge) = arrivals.next_if(|edge| edge.to == block) {
            emitter.run_edge(edge);
        }
        emitter.body(block, liveness, spell_out)?;
        emitter.leave(block, &mut next_name);
    }
    Ok(emitter.layout.usage)
}

impl Emitter<'_> {
    fn body(&mut self, block: BlockId, liveness: &Liveness, spell_out: &mut SpellOut) -> Result<(), Error> {
        let (function, assignment) = (self.function, self.assignment);
        let mut next_step = assignment.first_step(liveness.first_gap(block));
        let instructions = function.instructions_of(block);
        for (at, (gap, instruction)) in (liveness.first_gap(block)..).zip(instructions).enumerate() {
            self.origin = instruction.origin;
            // Spills and reloads are gathered, since neighbours may share an instruction.
            if matches!(instruction.kind, Kind::Copy) {
                continue;
            }
            let first_step = std::mem::replace(&mut next_step, assignment.first_step(gap + 1));
            if first_step != next_step || !matches!(instruction.kind, Kind::Real) || self.widening.is_some() {
                self.rest.0 = &instructions[at..];
                self.run_gathered(&instructions[..at], gap, first_step..next_step);
                if self.widening.is_some() || matches!(instruction.kind, Kind::Widened(_)) {
                    self.set_lanes_for(instruction);
                }
            }
            self.instruction(block, instruction, spell_out)?;
        }
        self.rest.0 = &[];
        self.narrow();
        let last_gap = liveness.last_gap(block);
        self.run_gathered(
            instructions,
            liveness.first_gap(block) + instructions.len() as Gap,
            next_step..assignment.first_step(last_gap),
        );
        Ok(())
    }

    /// Runs the steps of the copies that `earlier` ends with, each under its own origin, and then those of `gap`.
    fn run_gathered(&mut self, earlier: &[Instruction], gap: Gap, Range { mut start, end }: Range<usize>) {
        let (assignment, following) = (self.assignment, self.origin);
        let count = earlier.iter().rev().take_while(|it| matches!(it.kind, Kind::Copy)).count();
        for (gap, copy) in (gap - count as Gap..).zip(&earlier[earlier.len() - count..]) {
            self.origin = copy.origin;
            while start < end.min(assignment.first_step(gap + 1)) {
                start += self.run_first(&assignment.steps[start..end]);
            }
        }
        self.origin = following;
        self.run(&assignment.steps[start..end]);
    }

    fn instruction(
        &mut self,
        block: BlockId,
        instruction: &Instruction,
        spell_out: &mut SpellOut,
    ) -> Result<(), Error> {
        let kind = match instruction.kind {
            Kind::Real | Kind::Widened(_) if instruction.pinned && !instruction.inst.op.info().category.is_valu() => {
                Kind::Fixed
            }
            Kind::Widened(_) => Kind::Real,
            Kind::Entry | Kind::Undefined | Kind::Copy => return Ok(()),
            Kind::Hint(hint) if !hint.outlasts_allocation() => return Ok(()),
            Kind::LanesLeave => {
                self.lanes_leave(block, instruction);
                return Ok(());
            }
            Kind::Pseudo(_) => {
                let operands = self.ranges(instruction.definitions).chain(self.ranges(instruction.uses));
                let ranges: SmallVec<[RegRange; 8]> = operands.map(|(_, range)| range).collect();
                let saves = self.frame_saves(instruction);
                self.run(&frame::steps(Direction::Store, &saves));
                let inst = self.with_registers(instruction);
                spell_out(instruction, self.code.side_table.expand(&inst), &ranges, self.code)?;
                self.page = self.page.filter(|_| !self.function.has_clobbers);
                self.run(&frame::steps(Direction::Load, &saves));
                return Ok(());
            }
            // A shader leaves its results in their registers, for the code that follows it.
            Kind::Return if self.function.is_kernel => return Ok(()),
            Kind::Return => {
                self.epilogue();
                Kind::Fixed
            }
            Kind::Call => {
                self.page = None;
                Kind::Fixed
            }
            kind => kind,
        };
        let mut inst = self.with_registers(instruction);
        if inst.dst[0] == inst.src[2]
            && (inst.src[0].is_vgpr() || inst.src[1].is_vgpr())
            && let Some(op) = accumulating_form(instruction, self.target)
        {
            (inst.op, inst.form) = (op, Form::Vop3);
        }
        widen_lone_sources(&mut inst, &mut self.code.side_table);
        self.code.items.push(Item { inst, kind, origin: instruction.origin });
        Ok(())
    }

    /// The registers that lead to the stack and that a pseudo-instruction destroys, each with a place to stay.
    fn frame_saves(&self, instruction: &Instruction) -> Vec<(Location, Reg)> {
        let is_destroyed = |reg| self.function.definitions(instruction).iter().any(|it| it.fixed() == Some(reg));
        self.layout.frame_saves.iter().copied().filter(|&(_, reg)| is_destroyed(reg)).collect()
    }

    #[inline]
    fn ranges(&self, mentions: Mentions) -> impl Iterator<Item = (Place, RegRange)> {
        let registers = &self.assignment.registers[mentions.range()];
        operands(&self.function.mentions[mentions.range()])
            .map(|(position, operand)| (operand[0].place, RegRange::new(registers[position], operand[0].width)))
    }

    #[inline(always)]
    fn with_registers(&mut self, instruction: &Instruction) -> CompactInst {
        let mut inst = instruction.inst;
        let mentions = &self.function.mentions[..];
        let registers = &self.assignment.registers[..mentions.len()];
        for Range { start: mut at, end } in [instruction.definitions.range(), instruction.uses.range()] {
            while at < end {
                let Mention { width, place, .. } = mentions[at];
                let operand = Slot::reg(registers[at], width);
                match place {
                    Place::Destination(slot) => inst.dst[usize::from(slot)] = operand,
                    Place::Source(slot) => inst.src[usize::from(slot)] = operand,
                    Place::Hidden | Place::Clobbered => {}
                }
                at += usize::from(width);
            }
        }
        if inst.op.info().category == Category::Image { self.with_addresses(instruction, inst) } else { inst }
    }

    /// An image instruction may have several operands in the slot of its address.
    #[cold]
    fn with_addresses(&mut self, instruction: &Instruction, mut inst: CompactInst) -> CompactInst {
        let in_slot = |(place, range)| (place == Place::Source(slot::ADDRESS as u8)).then_some(range);
        let addresses: SmallVec<[RegRange; 8]> = self.ranges(instruction.uses).filter_map(in_slot).collect();
        if let [first, others @ ..] = &addresses[..] {
            self.code.side_table.edit(&mut inst, |inst| {
                inst.src[slot::ADDRESS] = (*first).into();
                others.iter().for_each(|&address| inst.extra_addresses.push(address));
            });
        }
        inst
    }

    fn lanes_leave(&mut self, block: BlockId, instruction: &Instruction) {
        let exec = Operand::exec(self.target);
        let condition = self.ranges(instruction.uses).next().map_or(exec, |(_, range)| range.into());
        for edge in self.assignment.edges_from(block).iter().filter(|edge| edge.graph == Graph::Logical) {
            match edge.site {
                Site::Source => self.run_edge(edge),
                Site::OwnLanes if edge.to == self.function.blocks[block].logical_successors[0] => {
                    let saved = Operand::reg(self.layout.spare_pairs[0], self.target.mask_dwords());
                    self.push(self.for_masks(op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64), saved, &[condition]);
                    self.run_edge(edge);
                    self.move_mask(exec, saved);
                }
                Site::OwnLanes => {
                    let xor = self.for_masks(op::S_XOR_B32, op::S_XOR_B64);
                    self.push(xor, exec, &[exec, condition]);
                    self.run_edge(edge);
                    self.push(xor, exec, &[exec, condition]);
                }
                Site::OwnBlock | Site::Target => {}
            }
        }
    }

    /// Ends the block, and adds those of its edges.
    fn leave(&mut self, block: BlockId, next_name: &mut usize) {
        let edges = self.assignment.edges_from(block);
        for edge in edges.iter().filter(|edge| edge.graph == Graph::Linear && edge.site == Site::Source) {
            self.run_edge(edge);
        }
        let mut exit = self.function.blocks[block].exit;
        let mut detours: SmallVec<[(BlockId, BlockId); 2]> = SmallVec::new();
        if let Exit::Branch { if_true, if_false, .. } = &mut exit {
            for target in [if_true, if_false] {
                if edges.iter().any(|edge| edge.site == Site::OwnBlock && edge.to == *target) {
                    detours.push((BlockId::new(*next_name), *target));
                    *target = BlockId::new(*next_name);
                    *next_name += 1;
                }
            }
        }
        let function = self.function;
        let is_cold = |block: BlockId| function.blocks[block].is_cold;
        self.end_block(block, exit, is_cold(block));
        detours.sort_by_key(|&(_, target)| target.index() == block.index() + 1);
        for (name, target) in detours {
            for edge in edges.iter().filter(|edge| edge.site == Site::OwnBlock && edge.to == target) {
                self.run_edge(edge);
            }
            self.end_block(name, Exit::Jump(target), is_cold(block) || is_cold(target));
        }
    }

    fn end_block(&mut self, name: BlockId, exit: Exit, is_cold: bool) {
        self.code.end_block(name, exit).is_cold = is_cold;
        (self.page, self.rest) = (None, (&[][..], Exit::End));
    }

    fn run_edge(&mut self, edge: &Edge) {
        self.run(&self.assignment.steps[edge.steps.range()]);
    }

    /// Whether something may still read what SCC holds.
    fn is_scc_live(&self) -> bool {
        let (instructions, exit) = self.rest;
        for Instruction { inst, .. } in instructions.iter().take(SCC_SEARCH) {
            let info = inst.op.info();
            if info.implicit_reads.contains(Implicit::SCC) || inst.src.iter().any(|it| it.starts_at(Reg::SCC)) {
                return true;
            }
            if info.implicit_writes.contains(Implicit::SCC) {
                return false;
            }
        }
        instructions.len() > SCC_SEARCH || matches!(exit, Exit::Branch { condition: Condition::Scc, .. })
    }

    fn push(&mut self, op: Op, result: Operand, sources: &[Operand]) {
        self.code.push(Inst::with_operands(op, &[result], sources), Kind::Real, self.origin);
    }

    fn for_masks(&self, narrow: Op, wide: Op) -> Op {
        if self.target.wave_size() == 32 { narrow } else { wide }
    }

    fn move_mask(&mut self, to: Operand, from: Operand) {
        self.push(self.for_masks(op::S_MOV_B32, op::S_MOV_B64), to, &[from]);
    }
}
