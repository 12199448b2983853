//! Reads and writes the dword of a tuple that a scalar index names, by moves relative to M0.

use super::Selector;
use super::emit::Draft;
use crate::finish::Code;
use crate::machine::{Bank, Constraint, Kind, Place, Pseudo};
use wavelift_ir::{Op, Origin, Value};
use wavelift_isa::{Inst, Operand, Reg, RegRange, Target, op::*};

/// The bits of `s_set_gpr_idx_on` that make the index apply to the first source, or to the destination.
const INDEXED_SOURCE: u16 = 1;
const INDEXED_DESTINATION: u16 = 8;

impl Selector<'_> {
    pub(super) fn indexed_move(&mut self, value: Value) {
        let (operands, writes) = (self.body.operands(value), self.body[value].op == Op::InsertDynamic);
        let mut draft = Draft { kind: Kind::Pseudo(Pseudo::IndexedMove { writes }), ..Draft::new(V_MOV_B32) };
        let tuple = self.registers_of(operands[0], Bank::Vector);
        let in_place = draft.read(Place::Hidden, &tuple, Constraint::Any);
        draft.read(Place::Hidden, &self.registers_of(operands[operands.len() - 1], Bank::Scalar), Constraint::Any);
        if writes {
            draft.read(Place::Hidden, &self.registers_of(operands[1], Bank::Vector), Constraint::Any);
        }
        let (dwords, constraint) = if writes { (tuple.len(), in_place) } else { (1, Constraint::Any) };
        let parts = self.emit_tuple(draft, Bank::Vector, dwords, constraint);
        self.define_parts(value, &parts);
    }
}

/// `operands` are the result, the tuple, the index and, for a write, the new dword.
pub fn spell_out_indexed_move(operands: &[RegRange], origin: Origin, target: &Target, code: &mut Code) {
    let first = |at: usize| Operand::reg(operands[at].first, 1);
    let (source, relative, mode) = match operands.len() {
        3 => (first(1), V_MOVRELS_B32, INDEXED_SOURCE),
        _ => (first(3), V_MOVRELD_B32, INDEXED_DESTINATION),
    };
    let mut push = |inst| code.push(inst, Kind::Fixed, origin);
    if target.has_op(relative) {
        push(Inst::with_operands(S_MOV_B32, &[Operand::reg(Reg::M0, 1)], &[first(2)]));
        push(Inst::with_operands(relative, &[first(0)], &[source]));
    } else {
        let mut start = Inst::with_simm16(S_SET_GPR_IDX_ON, mode);
        start.src[0] = first(2);
        push(start);
        push(Inst::with_operands(V_MOV_B32, &[first(0)], &[source]));
        push(Inst::new(S_SET_GPR_IDX_OFF));
    }
}
