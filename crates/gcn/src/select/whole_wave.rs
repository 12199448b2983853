//! Marks where a computation for inactive lanes starts and ends. The allocator finds what lies between.

use super::Selector;
use super::boolean::Logic;
use super::emit::Draft;
use super::source::Source;
use crate::machine::{Bank, WaveRole, Widening};
use wavelift_ir::{Intrinsic, Op, Value};
use wavelift_isa::op::*;

impl Selector<'_> {
    pub(super) fn whole_wave(&mut self, value: Value, intrinsic: Intrinsic) -> Source {
        if intrinsic == Intrinsic::SetInactive {
            let [active, inactive] = self.sources(value);
            return self.set_inactive(active, inactive);
        }
        let [source] = self.sources(value);
        self.widened_result(source, if intrinsic == Intrinsic::WholeWave { Widening::Wave } else { Widening::Quads })
    }

    pub(super) fn set_inactive(&mut self, active: Source, inactive: Source) -> Source {
        let (active, lanes) = (self.in_bank(active, Bank::Vector), self.read_physical(self.exec()));
        let chosen = self.vector(V_CNDMASK_B32, &[inactive, active, lanes]);
        self.with_role(chosen, WaveRole::SetInactive)
    }

    /// A dword, which is to be computed for more than the active lanes.
    pub(super) fn widened_result(&mut self, source: Source, widening: Widening) -> Source {
        let Some(vreg) = source.register() else { return source };
        let is_scalar = self.is_scalar(source);
        let (op, bank) = if is_scalar { (S_MOV_B32, Bank::Scalar) } else { (V_MOV_B32, Bank::Vector) };
        let (mut draft, vreg) = (Draft::new(op), if is_scalar { vreg } else { self.register(source.part(), bank) });
        draft.read_slot(0, &[vreg]);
        let copy = self.emit_result(draft, bank, 1);
        self.with_role(copy, WaveRole::Result(widening))
    }

    /// `ballot` and `readfirstlane` in a function that widens. Selection makes like instructions for its own ends, but
    /// those must keep to the lanes that are really active.
    pub(super) fn over_all_lanes(&mut self, value: Value) {
        if self.body[value].op == Op::Intrinsic(Intrinsic::Ballot) {
            let [source] = self.sources(value);
            let lanes = self.scalar(self.logic_op(Logic::And), &[source, self.exec()]);
            let lanes = self.with_role(lanes, WaveRole::SeesAllLanes);
            return self.define(value, lanes);
        }
        // A waterfall reads whole addresses and descriptors.
        let [operand] = self.operands(value);
        let mut parts = self.parts(operand);
        for part in &mut parts {
            if !self.is_scalar(Source::single(*part)) {
                let first = Source::registers(self.own_register(*part, Bank::Scalar), 1);
                *part = self.with_role(first, WaveRole::SeesAllLanes).part();
            }
        }
        self.define_parts(value, &parts);
    }

    fn with_role(&mut self, result: Source, role: WaveRole) -> Source {
        self.out.wave_roles.extend(result.register().map(|vreg| (vreg, role)));
        result
    }
}
