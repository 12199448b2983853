//! The common vector instruction: one result, no modifiers, and sources that it can read as they stand.
//!
//! Nothing has to be emitted before it, so it goes straight into the function, without a draft. It is the instruction
//! that [`super::alu`] would make.

use super::Selector;
use super::alu::source_type;
use super::source::Source;
use crate::machine::{Bank, Constraint, Instruction, Kind, Mention, Mentions, Place};
use wavelift_isa::{CompactInst, Feature, Form, Op, Operand, Slot, ValueType};

impl Selector<'_> {
    /// Emits `op` if it is such an instruction in this form.
    pub(super) fn direct(&mut self, op: Op, form: Form, sources: &[Source]) -> Option<Source> {
        let dwords = match op.info().dst {
            [Some(ty), None] if ty != ValueType::Mask && ty.dwords(self.target) <= 2 => ty.dwords(self.target),
            _ => return None,
        };
        let (start, mut inst) = (self.out.mentions.len(), CompactInst { form, ..CompactInst::new(op) });
        if let Err(literal) = self.place_sources(&mut inst, sources) {
            self.out.mentions.truncate(start);
            return self.direct_with_literal(op, sources, literal?);
        }
        let middle = self.out.mentions.len();
        let result = Source::registers(self.new_registers(Bank::Vector, dwords.into()), dwords);
        self.mention(&result, Place::Destination(0), Constraint::Any);
        self.out.instructions.push(Instruction {
            kind: Kind::Real,
            inst,
            definitions: Mentions::new(middle..self.out.mentions.len()),
            uses: Mentions::new(start..middle),
            pinned: false,
            access: None.into(),
            origin: self.origin,
        });
        Some(result)
    }

    #[inline(never)]
    fn direct_with_literal(&mut self, op: Op, sources: &[Source], literal: usize) -> Option<Source> {
        match self.short_form(op, sources, literal)? {
            (op, true) => self.direct(op, Form::Native, &[sources[1], sources[0]]),
            (op, false) => self.direct(op, Form::Native, sources),
        }
    }

    /// Mentions the sources that are in registers, and puts the others into `inst`. The error tells the slot of a literal
    /// if it is that for which the form has no room.
    #[inline(always)]
    fn place_sources(&mut self, inst: &mut CompactInst, sources: &[Source]) -> Result<(), Option<usize>> {
        let (op, mut on_bus, mut has_literal) = (inst.op, 0, false);
        for (slot, source) in sources.iter().enumerate() {
            let place = Place::Source(slot as u8);
            if let Some(vreg) = source.plain_dword()
                && self.out.banks[vreg] == Bank::Vector
            {
                self.out.mentions.push(Mention { vreg, index: 0, width: 1, place, constraint: Constraint::Any });
                continue;
            }
            match self.bank_of(source) {
                _ if !source.reading.is_empty() => return Err(None),
                Some(Bank::Vector) => self.mention(source, place, Constraint::Any),
                Some(Bank::Scalar) => {
                    let is_mask = source_type(op, slot) == ValueType::Mask;
                    self.mention(source, place, if is_mask { Constraint::PreferVcc } else { Constraint::Any });
                    on_bus += 1;
                }
                _ => {
                    let ty = source_type(op, slot);
                    let constant = self.constant_operand(*source, ty).filter(|_| ty != ValueType::Mask).ok_or(None)?;
                    inst.src[slot] = Slot::of(constant);
                    let Operand::Literal(bits) = constant else { continue };
                    inst.immediate = bits;
                    match inst.form {
                        Form::Native => {}
                        _ if has_literal => return Err(None),
                        _ if !self.target.has(Feature::Vop3Literal) => return Err(Some(slot)),
                        _ => (on_bus, has_literal) = (on_bus + 1, true),
                    }
                }
            }
        }
        if on_bus == 0 || on_bus <= self.bus_width(op) { Ok(()) } else { Err(None) }
    }

    #[inline(always)]
    fn mention(&mut self, source: &Source, place: Place, constraint: Constraint) {
        let width = source.dwords();
        if let Some(vreg) = source.register() {
            self.out.mentions.push(Mention { vreg, index: 0, width, place, constraint });
        }
        if let Some(vreg) = source.high().register() {
            self.out.mentions.push(Mention { vreg, index: 1, width, place, constraint });
        }
    }
}
