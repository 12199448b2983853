//! Lets an integer instruction pick a byte or a word out of its sources itself, on the targets that have SDWA.

use super::Selector;
use super::source::Source;
use wavelift_ir::{Op, Value};
use wavelift_isa::{Feature, Form, Generation, Inst, Op as Machine, Operand, SdwaSelect, ValueType, op::*};

const BYTES: [SdwaSelect; 4] = [SdwaSelect::Byte0, SdwaSelect::Byte1, SdwaSelect::Byte2, SdwaSelect::Byte3];
const WORDS: [SdwaSelect; 2] = [SdwaSelect::Word0, SdwaSelect::Word1];

#[derive(Clone, Copy)]
struct Field {
    whole: Value,
    select: SdwaSelect,
    is_signed: bool,
}

/// The instruction, and whether it takes the operands the other way round.
fn instruction(op: Op) -> Option<(Machine, bool)> {
    Some(match op {
        Op::Add => (V_ADD_NC_U32, false),
        Op::Sub => (V_SUB_NC_U32, false),
        Op::And => (V_AND_B32, false),
        Op::Or => (V_OR_B32, false),
        Op::Xor => (V_XOR_B32, false),
        Op::Shl => (V_LSHLREV_B32, true),
        Op::SMin => (V_MIN_I32, false),
        Op::SMax => (V_MAX_I32, false),
        Op::UMin => (V_MIN_U32, false),
        Op::UMax => (V_MAX_U32, false),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn with_subdword_sources(&mut self, value: Value) -> Option<Source> {
        // Before GFX9 the form takes neither constants nor scalar registers.
        if !self.target.has(Feature::Sdwa) || self.target.generation() < Generation::Gfx9 {
            return None;
        }
        let (machine, is_reversed) = instruction(self.body[value].op)?;
        let mut operands: [Value; 2] = self.operands(value);
        operands.rotate_left(is_reversed.into());
        let fields = operands.map(|operand| self.field(operand));
        fields.iter().flatten().next()?;
        let sources = &[0, 1].map(|slot| self.source(fields[slot].map_or(operands[slot], |field| field.whole)));
        let is_literal =
            |&source: &Source| matches!(self.constant_operand(source, ValueType::B32), Some(Operand::Literal(_)));
        if sources.iter().all(|&source| self.is_scalar(source)) || sources.iter().any(is_literal) {
            return None;
        }
        let mut draft = self.vector_draft(Inst::new(machine), sources);
        draft.inst.form = Form::Sdwa;
        for (slot, field) in fields.into_iter().enumerate().filter_map(|(slot, field)| Some((slot, field?))) {
            draft.inst.mods.sdwa.src_sel[slot] = field.select;
            draft.inst.mods.sdwa.sext |= u8::from(field.is_signed) << slot;
        }
        Some(self.finish_vector(draft, false)[0])
    }

    /// The byte or word that `value` extends, if nothing else needs it extended.
    fn field(&self, value: Value) -> Option<Field> {
        let (op, operands) = (self.body[value].op, self.body.operands(value));
        let constant = operands.get(1).and_then(|&operand| self.constant(operand));
        let width = match (op, constant) {
            (Op::And, Some(0xff)) | (Op::SignExtendLow(8), _) | (Op::LShr | Op::AShr, Some(24)) => 8,
            (Op::And, Some(0xffff)) | (Op::SignExtendLow(16), _) | (Op::LShr | Op::AShr, Some(16)) => 16,
            _ => return None,
        };
        let inner = operands[0];
        if !self.usage.has_one_local_use(value) || self.is_signed_load(inner) {
            return None;
        }
        let (whole, offset) = match (op, self.body.with_constant(inner, Op::LShr)) {
            (Op::LShr | Op::AShr, _) => (inner, 32 - width),
            (_, Some((whole, offset))) if offset % width == 0 && offset < 32 => (whole, offset),
            _ => (inner, 0),
        };
        let select = if width == 8 { &BYTES[..] } else { &WORDS[..] }[(offset / width) as usize];
        Some(Field { whole, select, is_signed: matches!(op, Op::AShr | Op::SignExtendLow(_)) })
    }
}
