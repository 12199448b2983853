//! The common vector instruction: one result, no modifiers, and sources that it can read as they stand.
//!
//! Nothing has to be emitted before it, so it goes straight into the function, without a draft. It is the instruction
//! that [`super::alu`] would make.

use super::Selector;
use super::alu::{MAX_SOURCES, source_type};
use super::source::{Part, Source};
use crate::machine::{Bank, Constraint, Instruction, Kind, Mention, Place, Span};
use wavelift_isa::{CompactInst, Feature, Form, Op, Operand, Slot, ValueType};

impl Selector<'_> {
    /// Emits `op` if it is such an instruction in this form.
    pub(super) fn direct(&mut self, op: Op, form: Form, sources: &[Source]) -> Option<Source> {
        let dwords = match op.info().dst {
            [Some(ty), None] if ty != ValueType::Mask && ty.dwords(self.target) <= 2 => ty.dwords(self.target),
            _ => return None,
        };
        let start = self.out.mentions.len();
        let constants = match self.mention_sources(op, form, sources) {
            Ok(constants) => constants,
            Err(literal) => {
                self.out.mentions.truncate(start);
                return match self.short_form(op, sources, literal?)? {
                    (op, true) => self.direct(op, Form::Native, &[sources[1], sources[0]]),
                    (op, false) => self.direct(op, Form::Native, sources),
                };
            }
        };
        let middle = self.out.mentions.len();
        let result = Source::registers(self.new_registers(Bank::Vector, dwords.into()), dwords);
        self.mention(&result, Place::Destination(0), Constraint::Any);
        self.out.instructions.push(Instruction {
            kind: Kind::Real,
            inst: with_constants(op, form, constants),
            definitions: Span::new(middle..self.out.mentions.len()),
            uses: Span::new(start..middle),
            pinned: false,
            access: None.into(),
            origin: self.origin,
        });
        Some(result)
    }

    /// Mentions the sources that are in registers, and gives the others. The error tells the slot of a literal if it is
    /// that for which the form has no room.
    #[inline(always)]
    fn mention_sources(
        &mut self,
        op: Op,
        form: Form,
        sources: &[Source],
    ) -> Result<[Operand; MAX_SOURCES], Option<usize>> {
        let (mut constants, mut on_bus, mut has_literal) = ([Operand::None; MAX_SOURCES], 0, false);
        for (slot, source) in sources.iter().enumerate() {
            let place = Place::Source(slot as u8);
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
                    constants[slot] =
                        self.constant_operand(*source, ty).filter(|_| ty != ValueType::Mask).ok_or(None)?;
                    match constants[slot] {
                        Operand::Literal(_) if form == Form::Native => {}
                        Operand::Literal(_) if has_literal => return Err(None),
                        Operand::Literal(_) if !self.target.has(Feature::Vop3Literal) => return Err(Some(slot)),
                        Operand::Literal(_) => (on_bus, has_literal) = (on_bus + 1, true),
                        _ => {}
                    }
                }
            }
        }
        if on_bus == 0 || on_bus <= self.bus_width(op) { Ok(constants) } else { Err(None) }
    }

    #[inline(always)]
    fn mention(&mut self, source: &Source, place: Place, constraint: Constraint) {
        let width = source.dwords();
        for (index, part) in [(0, source.part()), (1, source.high().part())] {
            if let Part::Register(vreg) = part {
                self.out.mentions.push(Mention { vreg, index, width, place, constraint });
            }
        }
    }
}

#[inline(always)]
fn with_constants(op: Op, form: Form, constants: [Operand; MAX_SOURCES]) -> CompactInst {
    let literal = constants.iter().find_map(|&it| if let Operand::Literal(bits) = it { Some(bits) } else { None });
    CompactInst { form, immediate: literal.unwrap_or(0), ..CompactInst::with_slots(op, &[], &constants.map(Slot::of)) }
}
