//! Whole-wave registers: VGPRs whose values live in all lanes, and so along the linear graph.
//!
//! Any other VGPR may hold one value for the active lanes and another for those that wait, which a widened instruction
//! would destroy. So the values of the [`slice`] get VGPRs of their own before all others, by the linear scan of Poletto
//! and Sarkar, "Linear scan register allocation" (1999), and the rest of allocation sees physical operands. A value that
//! is also read outside the slice is copied out. EXEC is widened only as the code is written, so that no move or spill
//! can come under it.

mod slice;

use super::add_mentions;
use super::demand::{operands, tied_definition};
use super::liveness::{Gap, Liveness};
use super::registers::{RegisterSet, alignment, number, register};
use crate::machine::{
    Bank, BlockId, Constraint, Function, Graph, Incoming, Insertion, Instruction, Kind, Mention, Mentions, Place, Span,
    Vreg,
};
use cranelift_entity::EntityRef;
use slice::{Part, Slice};
use smallvec::SmallVec;
use wavelift_ir::{Error, Origin};
use wavelift_isa::{Category, Inst, Operand, Reg, RegRange, Target, op, slot};

struct Scan<'a> {
    function: &'a mut Function,
    liveness: &'a Liveness,
    target: &'a Target,
    slice: Slice,
    /// For each value, the last gap at which its whole-wave register is read, and whether anything else reads it.
    ends: Vec<Gap>,
    is_copied_out: Vec<bool>,
    registers: Vec<Reg>,
    /// For each phi, the register that its predecessors fill.
    arrivals: Vec<Option<Reg>>,
    allowed: RegisterSet,
    /// For each register that has been taken, the first gap at which nothing reads it any more.
    free_from: Vec<Gap>,
    used: RegisterSet,
    added: Vec<Insertion>,
    /// Where instructions are added: in this block, and before this place in the pool.
    place: (BlockId, usize),
    origin: Origin,
}

/// Takes the registers from `allowed`, and gives those that it has taken.
pub fn allocate_whole_wave(
    function: &mut Function,
    liveness: &Liveness,
    (allowed, across_calls): (RegisterSet, RegisterSet),
    target: &Target,
) -> Result<RegisterSet, Error> {
    let count = function.banks.len();
    let mut scan = Scan {
        slice: Slice::find(function, liveness)?,
        ends: vec![0; count],
        is_copied_out: vec![false; count],
        registers: vec![Reg::V0; count],
        arrivals: vec![None; function.phis.len()],
        free_from: vec![0; (allowed | across_calls).end()],
        used: RegisterSet::EMPTY,
        added: Vec::new(),
        place: Default::default(),
        origin: Origin::default(),
        function,
        liveness,
        target,
        allowed,
    };
    scan.find_ends();
    if !liveness.calls.is_empty() && scan.may_cross_call() {
        scan.allowed = across_calls;
    }
    scan.function.blocks.keys().try_for_each(|block| scan.block(block))?;
    let Scan { slice, added, used, .. } = scan;
    let old = std::mem::take(&mut function.phis);
    for block in function.blocks.values_mut() {
        let start = function.phis.len();
        function.phis.extend(block.phis.range().map(|at| old[at]).filter(|phi| !slice.is_wide(phi.result)));
        block.phis = Span::new(start..function.phis.len());
    }
    function.insert(&added);
    Ok(used)
}

impl Scan<'_> {
    fn find_ends(&mut self) {
        let (function, liveness) = (&*self.function, self.liveness);
        let mut note_use = |vreg: Vreg, block: BlockId, gap: Gap, is_in_slice: bool| {
            if is_in_slice && self.slice.is_read_wide(liveness, vreg, block) {
                let around =
                    liveness.flow(Graph::Linear).outermost_loop(block, |it| it.header > liveness.defining_block(vreg));
                let end = around.map_or(gap, |it| liveness.last_gap(it.latch));
                self.ends[vreg.index()] = self.ends[vreg.index()].max(end);
            } else {
                self.is_copied_out[vreg.index()] = true;
            }
        };
        for (id, block) in function.blocks.iter() {
            for at in block.phis.range() {
                let is_wide = self.slice.is_wide(function.phis[at].result);
                function
                    .incoming_registers(block, &function.phis[at])
                    .for_each(|(vreg, from)| note_use(vreg, from, liveness.last_gap(from), is_wide));
            }
            for (gap, at) in (liveness.first_gap(id)..).zip(block.instructions.range()) {
                let is_in_slice = self.slice.instructions[at] != Part::None;
                function.uses(&function.instructions[at]).iter().for_each(|it| note_use(it.vreg, id, gap, is_in_slice));
            }
        }
    }

    /// Whether a call may come while a value is in a whole-wave register.
    fn may_cross_call(&self) -> bool {
        let (function, calls) = (&*self.function, &self.liveness.calls);
        let crosses = |from: Gap, vreg: Vreg| {
            let next = calls.get(calls.partition_point(|&call| call < from));
            self.slice.is_wide(vreg) && next.is_some_and(|&call| call <= self.ends[vreg.index()])
        };
        let defines_such = |block: BlockId| {
            let mut placed = (self.liveness.first_gap(block)..).zip(function.instructions_of(block));
            placed.any(|(gap, instruction)| function.definitions(instruction).iter().any(|it| crosses(gap, it.vreg)))
        };
        self.slice.phis.iter().any(|part| matches!(part, Part::Widened(_))) || function.blocks.keys().any(defines_such)
    }

    fn block(&mut self, block: BlockId) -> Result<(), Error> {
        let (top, data) = (self.liveness.first_gap(block), self.function.blocks[block].clone());
        self.place = (block, data.instructions.start as usize);
        for at in data.phis.range() {
            if let (Part::Widened(widening), Some(arrival)) = (self.slice.phis[at], self.arrivals[at]) {
                let (result, reg) = (self.function.phis[at].result, self.take(1, top, top)?);
                self.copy(Kind::Widened(widening), reg, Operand::reg(arrival, 1), None);
                self.define(result, reg, top);
            }
        }
        for (gap, at) in (top..).zip(data.instructions.range()) {
            (self.place, self.origin) = ((block, at), self.function.instructions[at].origin);
            match self.slice.instructions[at] {
                _ if self.function.instructions[at].kind == Kind::LanesLeave => {
                    data.logical_successors.iter().try_for_each(|&to| self.fill_phis(to, gap))?;
                }
                Part::None => {}
                Part::Reader(_) => self.instruction(at, gap, Kind::Real)?,
                Part::Widened(widening) => self.instruction(at, gap, Kind::Widened(widening))?,
            }
        }
        Ok(())
    }

    /// A phi's value arrives in a register that has no other use, so that it harms no other edge and no other phi.
    fn fill_phis(&mut self, to: BlockId, gap: Gap) -> Result<(), Error> {
        let (from, predecessors) = (self.place.0, &self.function.blocks[to].logical_predecessors);
        let position = predecessors.partition_point(|&other| other < from);
        let end = self.liveness.last_gap(predecessors[predecessors.len() - 1]).max(self.liveness.first_gap(to));
        for at in self.function.blocks[to].phis.range() {
            let Part::Widened(widening) = self.slice.phis[at] else { continue };
            let arrival = self.arrivals[at].map_or_else(|| self.take(1, gap, end), Ok)?;
            self.arrivals[at] = Some(arrival);
            match self.function.incoming_of(&self.function.phis[at])[position] {
                Incoming::Register(vreg) => self.copy_value(Kind::Widened(widening), arrival, vreg),
                Incoming::Constant(bits) => {
                    self.copy(Kind::Widened(widening), arrival, super::emit::constant_operand(bits, self.target), None)
                }
                Incoming::Undefined => {}
            }
        }
        Ok(())
    }

    /// Puts the whole-wave registers into a member of the slice, which is to be of `kind`.
    fn instruction(&mut self, at: usize, gap: Gap, kind: Kind) -> Result<(), Error> {
        let old = self.function.instructions[at];
        let [uses, definitions] = [old.uses, old.definitions].map(|it| self.function.mentions[it.range()].to_vec());
        let category = old.inst.op.info().category;
        let (mut filled, mut kept) = (SmallVec::<[(Place, RegRange); 4]>::new(), [Vec::new(), Vec::new()]);
        let mut tied = None;
        for (position, operand) in operands(&uses) {
            let is_tied =
                tied_definition(&definitions, position).is_some_and(|at| self.slice.is_wide(definitions[at].vreg));
            // The addresses of an image share a slot, so they are filled all at once.
            let is_address = category == Category::Image && operand[0].place == Place::Source(slot::ADDRESS as u8);
            if is_tied || is_address || operand.iter().any(|it| self.is_read_wide(it.vreg)) {
                let first = self.gather(operand, is_tied, gap, kind)?;
                tied = tied.or(is_tied.then_some(first));
                filled.push((operand[0].place, RegRange::new(first, operand[0].width)));
            } else {
                if self.function.banks[operand[0].vreg] == Bank::Vector
                    && self.slice.is_followed(self.function, &old, &operand[0])
                {
                    self.function.read_in_waiting_lanes.extend(operand.iter().map(|it| it.vreg));
                }
                kept[0].extend_from_slice(operand);
            }
        }
        self.place.1 += 1;
        let is_plain = category.is_valu() && definitions.len() == 1 && definitions[0].constraint == Constraint::Any;
        for (_, result) in operands(&definitions) {
            if !self.slice.is_wide(result[0].vreg) {
                kept[1].extend_from_slice(result);
                continue;
            }
            let first = match tied.take_if(|_| matches!(result[0].constraint, Constraint::Tied(_))) {
                Some(first) => first,
                None => self.take(result.len(), gap + Gap::from(is_plain), gap)?,
            };
            (0..).zip(result).for_each(|(offset, it)| self.define(it.vreg, first.plus(offset), gap));
            filled.push((result[0].place, RegRange::new(first, result[0].width)));
        }

        let mut inst = old.inst;
        self.function.side_table.edit(&mut inst, |inst| fill(inst, &filled));
        let [uses, definitions] = kept.map(|mentions| add_mentions(self.function, mentions.into_iter()));
        self.function.instructions[at] = Instruction { kind, inst, uses, definitions, ..old };
        Ok(())
    }

    fn is_read_wide(&self, vreg: Vreg) -> bool {
        self.slice.is_read_wide(self.liveness, vreg, self.place.0)
    }

    /// The first of the whole-wave registers that hold an operand, which `is_spent` if the instruction overwrites it.
    fn gather(&mut self, operand: &[Mention], is_spent: bool, gap: Gap, kind: Kind) -> Result<Reg, Error> {
        let first = self.registers[operand[0].vreg.index()];
        let is_in_place = |(offset, it): (u16, &Mention)| {
            self.is_read_wide(it.vreg)
                && self.registers[it.vreg.index()] == first.plus(offset)
                && !(is_spent && (self.ends[it.vreg.index()] > gap || it.constraint.is_early()))
        };
        if (0..).zip(operand).all(is_in_place)
            && number(first).is_multiple_of(alignment(Bank::Vector, operand.len(), self.target))
        {
            return Ok(first);
        }
        let first = self.take(operand.len(), gap, gap)?;
        (0..).zip(operand).for_each(|(offset, it)| self.copy_value(kind, first.plus(offset), it.vreg));
        Ok(first)
    }

    /// Registers that nothing reads at gap `from` or later. They are kept up to and with gap `until`.
    fn take(&mut self, width: usize, from: Gap, until: Gap) -> Result<Reg, Error> {
        let free: RegisterSet = self.allowed.iter().filter(|&number| self.free_from[number] <= from).collect();
        let first = free.windows(width, alignment(Bank::Vector, width, self.target)).first().ok_or_else(|| {
            let most = self.allowed.len();
            Error::new(self.origin, format!("whole-wave mode needs more than the {most} VGPRs that it may have here"))
        })?;
        self.free_from[first..first + width].fill(until + 1);
        self.used.insert_range(first..first + width);
        Ok(register(Bank::Vector, first))
    }

    fn define(&mut self, vreg: Vreg, reg: Reg, gap: Gap) {
        self.registers[vreg.index()] = reg;
        self.free_from[number(reg)] = self.ends[vreg.index()].max(gap) + 1;
        if self.is_copied_out[vreg.index()] {
            let inst = Inst::with_operands(op::V_MOV_B32, &[], &[Operand::reg(reg, 1)]);
            let instruction = super::plain_instruction(self.function, inst, vreg, self.origin);
            self.added.push(Insertion { block: self.place.0, before: self.place.1, instruction });
        }
    }

    fn copy_value(&mut self, kind: Kind, to: Reg, vreg: Vreg) {
        if self.is_read_wide(vreg) {
            self.copy(kind, to, Operand::reg(self.registers[vreg.index()], 1), None);
        } else {
            self.function.read_in_waiting_lanes.push(vreg);
            self.copy(kind, to, Operand::None, Some(vreg));
        }
    }

    /// From an operand or else from a value.
    fn copy(&mut self, kind: Kind, to: Reg, source: Operand, value: Option<Vreg>) {
        let read = |vreg| Mention { vreg, index: 0, width: 1, place: Place::Source(0), constraint: Constraint::Any };
        let instruction = Instruction {
            kind,
            inst: self.function.side_table.pack(&Inst::with_operands(op::V_MOV_B32, &[Operand::reg(to, 1)], &[source])),
            definitions: Mentions::default(),
            uses: add_mentions(self.function, value.map(read).into_iter()),
            pinned: false,
            access: None.into(),
            origin: self.origin,
        };
        self.added.push(Insertion { block: self.place.0, before: self.place.1, instruction });
    }
}

fn fill(inst: &mut Inst, operands: &[(Place, RegRange)]) {
    for (at, &(place, range)) in operands.iter().enumerate() {
        match place {
            Place::Destination(slot) => inst.dst[usize::from(slot)] = range.into(),
            Place::Source(_) if operands[..at].iter().any(|it| it.0 == place) => inst.extra_addresses.push(range),
            Place::Source(slot) => inst.src[usize::from(slot)] = range.into(),
            Place::Hidden | Place::Clobbered => {}
        }
    }
}
