//! Appends instructions to the block being selected, and moves dwords between the banks.
//!
//! Copies are remembered until the block ends, and [constants](super::constants) for longer.

use super::Selector;
use super::source::{Part, Parts, Source, consecutive};
use crate::machine::{AccessId, Bank, Constraint, Instruction, Kind, Mention, Mentions, Place, Vreg};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use wavelift_ir::Value;
use wavelift_isa::{Feature, Implicit, Inst, Op, Operand, Reg, ValueType, op};

pub(super) type Registers = SmallVec<[Vreg; 4]>;

/// An instruction whose operands are being gathered. Gathering them may emit other instructions.
pub(super) struct Draft {
    pub kind: Kind,
    pub inst: Inst,
    pub pinned: bool,
    pub access: Option<AccessId>,
    pub uses: SmallVec<[Mention; 8]>,
    pub definitions: SmallVec<[Mention; 4]>,
}

impl Draft {
    #[inline]
    pub fn new(op: Op) -> Self {
        Self::of(Inst::new(op))
    }

    #[inline]
    pub fn of(inst: Inst) -> Self {
        let (uses, definitions) = (SmallVec::new(), SmallVec::new());
        Self { kind: Kind::Real, inst, pinned: false, access: None, uses, definitions }
    }

    /// A marker or a pseudo-instruction that has no operation of its own.
    pub fn marker(kind: Kind) -> Self {
        Self { kind, ..Self::new(op::S_NOP) }
    }

    #[inline]
    pub fn pinned(mut self) -> Self {
        self.pinned = true;
        self
    }

    /// Adds a used operand, and gives the constraint that ties a definition to it.
    #[inline]
    pub fn read(&mut self, place: Place, registers: &[Vreg], constraint: Constraint) -> Constraint {
        let (tie, width) = (Constraint::Tied(self.uses.len() as u8), registers.len() as u8);
        if registers.len() > 4 {
            self.uses.reserve(registers.len().max(24));
        }
        for (&vreg, index) in registers.iter().zip(0..) {
            self.uses.push(Mention { vreg, index, width, place, constraint });
        }
        tie
    }

    pub fn read_slot(&mut self, slot: usize, registers: &[Vreg]) -> Constraint {
        self.read(Place::Source(slot as u8), registers, Constraint::Any)
    }
}

/// What is known about a register.
#[derive(Clone, Copy, Default)]
pub(super) struct Note {
    /// Its copy in the other bank, and the visit that made it.
    copy: Option<(Vreg, u32)>,
    /// The set of lanes outside which it is clear, if it is a lane mask.
    pub clean_in: u32,
    /// A lane mask with all bits alike.
    pub is_full: bool,
    /// The trap temporary of which it is a copy. Nothing writes those, so a scalar instruction can read that itself.
    pub original: Option<Reg>,
}

/// What SCC is known to hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scc {
    Unknown,
    /// A boolean, or its opposite.
    Holds {
        condition: Value,
        inverted: bool,
    },
    /// Whether this result of a logical operation is not zero.
    Tests(Source),
}

/// Most often there are too few for a call of `memcpy` to pay.
#[inline(always)]
fn extend(mentions: &mut Vec<Mention>, more: &[Mention]) {
    match *more {
        [] => {}
        [only] => mentions.push(only),
        [first, second] => mentions.extend([first, second]),
        _ => mentions.extend_from_slice(more),
    }
}

impl Selector<'_> {
    /// A draft is large, so those who take one by value are inlined, and pass it on by reference.
    #[inline(always)]
    pub(super) fn emit(&mut self, mut draft: Draft) {
        self.append(&mut draft);
    }

    #[inline(never)]
    pub(super) fn append(&mut self, draft: &mut Draft) {
        if self.quads.is_some() {
            self.keep_to_live_lanes(draft);
        }
        let mentions = &mut self.out.mentions;
        let start = mentions.len();
        extend(mentions, &draft.uses);
        let middle = mentions.len();
        extend(mentions, &draft.definitions);
        let (uses, definitions) = (Mentions::new(start..middle), Mentions::new(middle..mentions.len()));
        let Draft { kind, pinned, access, .. } = *draft;
        let inst = self.out.side_table.pack(&draft.inst);
        let opaque = !matches!(kind, Kind::Real | Kind::SoftWait | Kind::Async(_) | Kind::Hint(_) | Kind::Undefined);
        if opaque || inst.op.info().implicit_writes.contains(Implicit::SCC) {
            self.scc = Scc::Unknown;
        }
        if opaque || inst.dst[0].starts_at(Reg::M0) {
            self.m0 = None;
        }
        let (access, origin) = (access.into(), self.origin);
        self.out.instructions.push(Instruction { kind, inst, definitions, uses, pinned, access, origin });
    }

    /// Emits an instruction that has no registers and must keep its place.
    pub(super) fn emit_pinned(&mut self, inst: Inst) {
        self.emit(Draft::of(inst).pinned());
    }

    pub(super) fn new_registers(&mut self, bank: Bank, dwords: usize) -> Vreg {
        let first = self.out.banks.next_key();
        (0..dwords).for_each(|_| _ = self.out.banks.push(bank));
        first
    }

    #[inline]
    pub(super) fn note(&self, vreg: Vreg) -> Note {
        self.notes.get(vreg.index()).copied().unwrap_or_default()
    }

    pub(super) fn note_mut(&mut self, vreg: Vreg) -> &mut Note {
        if self.notes.len() <= vreg.index() {
            self.notes.resize(self.out.banks.len(), Note::default());
        }
        &mut self.notes[vreg.index()]
    }

    /// Gives `draft` a result in new registers, and gives the first of them.
    pub(super) fn write(
        &mut self,
        draft: &mut Draft,
        place: Place,
        bank: Bank,
        dwords: u8,
        constraint: Constraint,
    ) -> Vreg {
        let first = self.new_registers(bank, dwords.into());
        let vreg = |index: u8| Vreg::new(first.index() + usize::from(index));
        if dwords > 4 {
            draft.definitions.reserve(dwords.into());
        }
        for index in 0..dwords {
            draft.definitions.push(Mention { vreg: vreg(index), index, width: dwords, place, constraint });
        }
        first
    }

    /// Emits `draft` with a result of one or two dwords in its first destination.
    #[inline(always)]
    pub(super) fn emit_result(&mut self, mut draft: Draft, bank: Bank, dwords: u8) -> Source {
        self.append_with_result(&mut draft, bank, dwords)
    }

    #[inline]
    pub(super) fn append_with_result(&mut self, draft: &mut Draft, bank: Bank, dwords: u8) -> Source {
        let first = self.write(draft, Place::Destination(0), bank, dwords, Constraint::Any);
        self.append(draft);
        Source::registers(first, dwords)
    }

    pub(super) fn is_in(&self, part: Part, bank: Bank) -> bool {
        matches!(part, Part::Register(vreg) if self.out.banks[vreg] == bank)
    }

    /// Whether the scalar unit can read it.
    pub(super) fn is_scalar(&self, source: Source) -> bool {
        self.are_scalar(source.parts())
    }

    pub(super) fn are_scalar(&self, parts: &[Part]) -> bool {
        !parts.iter().any(|&part| matches!(part, Part::Register(vreg) if self.out.banks[vreg] != Bank::Scalar))
    }

    /// Whether `source` has been brought to the vector bank in this block already.
    pub(super) fn has_vector_copy(&self, source: Source) -> bool {
        match source.bits() {
            Some(bits) => self.cached_constant(bits, source.dwords(), Bank::Vector).is_some(),
            None => source.register().is_some_and(|vreg| self.cached_copy(vreg, Bank::Vector).is_some()),
        }
    }

    fn cached_copy(&self, vreg: Vreg, bank: Bank) -> Option<Vreg> {
        let (copy, visit) = self.note(vreg).copy?;
        (visit == self.visit && self.out.banks[copy] == bank).then_some(copy)
    }

    /// Makes later instructions copy and compute afresh, where that is cheaper than keeping a register.
    pub(super) fn forget_copies(&mut self) {
        self.visit += 1;
        self.constants.forget();
    }

    /// A register of `bank` that holds `part`. A dword that goes to the scalar bank must be uniform.
    #[inline]
    pub(super) fn register(&mut self, part: Part, bank: Bank) -> Vreg {
        match part {
            Part::Register(vreg) if self.out.banks[vreg] == bank => vreg,
            _ => self.shared_register(part, bank),
        }
    }

    #[inline(never)]
    fn shared_register(&mut self, part: Part, bank: Bank) -> Vreg {
        match part {
            Part::Register(vreg) => self.cached_copy(vreg, bank).unwrap_or_else(|| {
                let made = self.own_register(part, bank);
                self.note_mut(vreg).copy = Some((made, self.visit));
                made
            }),
            Part::Constant(bits) => {
                let make = |selector: &mut Self| Source::registers(selector.own_register(part, bank), 1);
                let held = self.held_constant(bits.into(), 1, bank, make);
                self.register(held.part(), bank)
            }
            Part::Undefined => self.own_register(part, bank),
        }
    }

    /// As [`Self::register`], but a copy is shared with no other user, so it can be made where it is wanted.
    pub(super) fn own_register(&mut self, part: Part, bank: Bank) -> Vreg {
        let from = if let Part::Register(vreg) = part { Some(self.out.banks[vreg]) } else { None };
        let (op, through) = match (from, bank) {
            (None | Some(Bank::Scalar), Bank::Scalar) => (op::S_MOV_B32, Bank::Scalar),
            (_, Bank::Scalar) => (op::V_READFIRSTLANE_B32, Bank::Vector),
            (Some(Bank::Accumulator), Bank::Vector) => (op::V_ACCVGPR_READ_B32, Bank::Accumulator),
            (_, Bank::Vector) => (op::V_MOV_B32, Bank::Scalar),
            _ => (op::V_ACCVGPR_WRITE_B32, Bank::Vector),
        };
        let (mut draft, mut place) = (Draft::new(op), Place::Destination(0));
        match part {
            Part::Register(vreg) if from == Some(bank) => return vreg,
            Part::Undefined => (draft, place) = (Draft::marker(Kind::Undefined), Place::Hidden),
            _ => match self.constant_operand(Source::single(part), ValueType::B32) {
                Some(operand @ Operand::Inline(_)) => draft.inst.src[0] = operand,
                Some(literal) if bank != Bank::Accumulator => draft.inst.src[0] = literal,
                _ => _ = draft.read_slot(0, &[self.register(part, through)]),
            },
        }
        let made = self.write(&mut draft, place, bank, 1, Constraint::Any);
        self.append(&mut draft);
        made
    }

    /// Registers of `bank` that hold `parts`, moved in pairs where the bank has a 64-bit move.
    pub(super) fn registers(&mut self, parts: &[Part], bank: Bank) -> Registers {
        let has_wide_move =
            parts.len() > 1 && (bank == Bank::Scalar || bank == Bank::Vector && self.target.has_op(op::V_MOV_B64));
        let mut registers = Registers::new();
        for chunk in parts.chunks(2) {
            let moved = if has_wide_move { self.move_pair(chunk, bank) } else { None };
            for &part in moved.as_ref().map_or(chunk, Source::parts) {
                registers.push(self.register(part, bank));
            }
        }
        registers
    }

    fn move_pair(&mut self, parts: &[Part], bank: Bank) -> Option<Source> {
        match *parts {
            [Part::Constant(_), Part::Constant(_)] => {
                let bits = Source::from_parts(parts).bits()?;
                let operand = self.constant_operand(Source::from_parts(parts), ValueType::B64);
                // Scalar halves that other pairs shared would have to be copied together for each use.
                let is_literal = self.target.has(Feature::Literal64);
                (operand.is_some() || bank == Bank::Scalar || is_literal).then_some(())?;
                let op = if bank == Bank::Scalar { op::S_MOV_B64 } else { op::V_MOV_B64 };
                Some(self.held_constant(bits, 2, bank, |selector| match operand {
                    Some(operand) => selector.emit_result(Draft::of(Inst::with_operands(op, &[], &[operand])), bank, 2),
                    None if is_literal => {
                        let mut draft = Draft::new(op);
                        draft.inst.set_literal64(0, bits);
                        selector.emit_result(draft, bank, 2)
                    }
                    None => {
                        Source::from_parts(&[0, 1].map(|at| Part::Register(selector.own_register(parts[at], bank))))
                    }
                }))
            }
            // Registers with consecutive numbers were most likely defined as a pair.
            [Part::Register(low), Part::Register(high)]
                if bank == Bank::Vector
                    && self.are_scalar(parts)
                    && high.index() == low.index() + 1
                    && self.cached_copy(low, bank).or(self.cached_copy(high, bank)).is_none() =>
            {
                let mut draft = Draft::new(op::V_MOV_B64);
                draft.read_slot(0, &[low, high]);
                let copy = self.emit_result(draft, bank, 2);
                self.note_mut(low).copy = copy.register().map(|copy| (copy, self.visit));
                self.note_mut(high).copy = copy.high().register().map(|copy| (copy, self.visit));
                Some(copy)
            }
            _ => None,
        }
    }

    /// `source`, with every part in a register of `bank`.
    pub(super) fn in_bank(&mut self, source: Source, bank: Bank) -> Source {
        if source.parts().iter().all(|&part| self.is_in(part, bank)) {
            return source;
        }
        let source = if source.physical.is_some() { self.read_physical(source) } else { source };
        let parts: Parts = self.registers(source.parts(), bank).into_iter().map(Part::Register).collect();
        Source::from_parts(&parts).with(source.reading)
    }

    /// A copy of a register that is not allocated.
    pub(super) fn read_physical(&mut self, source: Source) -> Source {
        let copy = self.scalar(if source.dwords() == 1 { op::S_MOV_B32 } else { op::S_MOV_B64 }, &[source]);
        if let Some(vreg) = copy.plain_dword().filter(|_| source.physical.is_some_and(Reg::is_ttmp)) {
            self.note_mut(vreg).original = source.physical;
        }
        copy
    }

    /// `parts`, with their registers in `bank` and their constants left as they are.
    pub(super) fn for_phi(&mut self, parts: &[Part], bank: Bank) -> Parts {
        if parts.iter().all(|part| matches!(part, Part::Register(_))) {
            return self.registers(parts, bank).into_iter().map(Part::Register).collect();
        }
        let moved = |part| if let Part::Register(_) = part { Part::Register(self.register(part, bank)) } else { part };
        parts.iter().copied().map(moved).collect()
    }

    /// Emits `draft` with a result of any width in its first destination.
    #[inline(always)]
    pub(super) fn emit_tuple(&mut self, mut draft: Draft, bank: Bank, dwords: usize, constraint: Constraint) -> Parts {
        let first = self.write(&mut draft, Place::Destination(0), bank, dwords as u8, constraint);
        self.append(&mut draft);
        consecutive(first, dwords).collect()
    }

    pub(super) fn set_m0(&mut self, source: Source) {
        if self.m0 != Some(source) {
            let mut draft = self.scalar_draft(op::S_MOV_B32, &[source]);
            draft.inst.dst[0] = Operand::reg(Reg::M0, 1);
            self.emit(draft);
            self.m0 = Some(source);
        }
    }
}
