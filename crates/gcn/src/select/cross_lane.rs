//! Moving values between the lanes of a wave.

use super::Selector;
use super::emit::Draft;
use super::source::Source;
use crate::machine::{Bank, Constraint, Place};
use wavelift_ir::{EntityRef, Error, Intrinsic, Op, Type, Value};
use wavelift_isa::names::{DppControl, dpp_control};
use wavelift_isa::{Dpp, Feature, Form, Op as Machine, Operand, Reg, op::*, slot};

pub(super) const ALL_ROWS: u8 = 0xf;
/// Three for each of eight lanes.
const DPP8_BITS: u32 = 24;
/// How many moves may each fill some lanes of one operand.
const MOST_FOLDED_SHUFFLES: u32 = 4;

/// A source that each lane takes from another.
#[derive(Clone, Copy)]
pub(super) struct Shuffle {
    pub form: Form,
    pub dpp: Dpp,
    pub source: Source,
    /// What a lane gets that is masked or has no source. Undefined if there is none such.
    pub old: Source,
}

impl Selector<'_> {
    pub(super) fn cross_lane(&mut self, value: Value, intrinsic: Intrinsic) -> Result<Source, Error> {
        self.keep_for_waiting_lanes(value);
        Ok(match intrinsic {
            Intrinsic::Ballot => {
                let [mask] = self.sources(value);
                self.cleaned(mask)
            }
            Intrinsic::ReadLane => {
                let [source, lane] = self.sources(value);
                if self.is_scalar(source) {
                    return Ok(source);
                }
                let mut draft = Draft::new(V_READLANE_B32);
                draft.read_slot(0, &[self.register(source.part(), Bank::Vector)]);
                self.lane_number(&mut draft, lane);
                self.emit_result(draft, Bank::Scalar, 1)
            }
            Intrinsic::InverseBallot => {
                let [bits] = self.sources(value);
                if bits.dwords() < self.target.mask_dwords() {
                    let message = format!("`llvm.{}` needs an `i64` in a wave of 64 lanes", intrinsic.name());
                    return Err(Error::new(self.origin, message));
                }
                let bits = if self.target.mask_dwords() == 1 { bits.low() } else { bits };
                self.in_bank(bits, Bank::Scalar)
            }
            Intrinsic::UpdateDpp | Intrinsic::MoveDpp | Intrinsic::MoveDpp8 => {
                let shuffle = self.shuffle(value).ok_or_else(|| self.illegal("this move between lanes"))?;
                if !self.target.has_form(V_MOV_B32, shuffle.form) {
                    let first = if shuffle.form == Form::Dpp8 { S_CODE_END } else { DS_PERMUTE_B32 };
                    return Err(self.lacks(&[first], &format!("`llvm.{}`", intrinsic.name())));
                }
                if !self.has_control(shuffle) {
                    let (name, control, own) = (intrinsic.name(), shuffle.dpp.control, self.target.processor().name);
                    let message = format!("`llvm.{name}` cannot take the control {control:#x} on {own}");
                    return Err(Error::new(self.origin, message));
                }
                self.emit_shuffled(V_MOV_B32, shuffle, None)
            }
            Intrinsic::Permlane16 | Intrinsic::PermlaneX16 => {
                let op = if intrinsic == Intrinsic::Permlane16 { V_PERMLANE16_B32 } else { V_PERMLANEX16_B32 };
                self.permute_rows(value, self.require(op, intrinsic)?)
            }
            Intrinsic::Permlane64 => {
                let (mut draft, [source]) =
                    (Draft::new(self.require(V_PERMLANE64_B32, intrinsic)?), self.operands(value));
                draft.read_slot(0, &self.registers_of(source, Bank::Vector));
                self.emit_result(draft, Bank::Vector, 1)
            }
            Intrinsic::WriteLane => self.write_lane(value),
            Intrinsic::DsBpermute | Intrinsic::DsPermute => {
                let op = if intrinsic == Intrinsic::DsPermute { DS_PERMUTE_B32 } else { DS_BPERMUTE_B32 };
                let (mut draft, [address, data]) = (Draft::new(self.require(op, intrinsic)?), self.operands(value));
                let data = self.registers_of(data, Bank::Vector);
                let address = self.registers_of(address, Bank::Vector);
                draft.read_slot(slot::ADDRESS, &address);
                draft.read_slot(slot::DATA, &data);
                self.emit_result(draft, Bank::Vector, 1)
            }
            Intrinsic::DsSwizzle => {
                let (mut draft, [data, pattern]) = (Draft::new(DS_SWIZZLE_B32), self.operands(value));
                draft.inst.mods.offset = (self.constant(pattern).unwrap_or(0) as u16).into();
                let data = self.registers_of(data, Bank::Vector);
                draft.read_slot(slot::ADDRESS, &data);
                self.emit_result(draft, Bank::Vector, 1)
            }
            _ => return Err(self.illegal(&format!("`llvm.{}`", intrinsic.name()))),
        })
    }

    /// If `reader` may read lanes that wait, asks allocation to leave its operands where they are in those.
    pub(super) fn keep_for_waiting_lanes(&mut self, reader: Value) {
        if self.uniformity.first_waiting(self.block).is_none() || !self.body.may_read_inactive_lanes(reader) {
            return;
        }
        for &operand in self.body.operands(reader) {
            let renamed =
                |&it: &Value| self.body.operands(it).first().copied().filter(|_| self.body[it].op.renames_registers());
            let made = std::iter::successors(Some(operand), renamed).last().unwrap_or(operand);
            if self.plans[self.uniformity.home(made).index()].lanes == self.lanes || !self.is_defined(operand) {
                continue;
            }
            for part in self.parts(operand) {
                let vector = Source::single(part).register().filter(|_| self.is_in(part, Bank::Vector));
                self.out.read_in_waiting_lanes.extend(vector);
            }
        }
    }

    fn lane_number(&mut self, draft: &mut Draft, lane: Source) {
        match lane.bits() {
            Some(lane) => draft.inst.src[1] = Operand::integer((lane % u64::from(self.target.wave_size())) as i32),
            None => _ = draft.read_slot(1, &[self.register(lane.part(), Bank::Scalar)]),
        }
    }

    fn write_lane(&mut self, value: Value) -> Source {
        let [written, lane, old] = self.sources(value);
        let (written, old) = (self.register(written.part(), Bank::Scalar), self.register(old.part(), Bank::Vector));
        let mut draft = Draft::new(V_WRITELANE_B32);
        draft.read_slot(0, &[written]);
        if lane.bits().is_none() && !self.target.has(Feature::TwoScalarSources) {
            // M0 does not count against the constant bus.
            self.set_m0(lane);
            draft.inst.src[1] = Operand::reg(Reg::M0, 1);
        } else {
            self.lane_number(&mut draft, lane);
        }
        self.out.writes_inactive_lanes = true;
        let tie = draft.read(Place::Hidden, &[old], Constraint::Any);
        Source::from_parts(&self.emit_tuple(draft, Bank::Vector, 1, tie))
    }

    fn permute_rows(&mut self, value: Value, op: Machine) -> Source {
        let ([old, source, low, high], [.., fetches_inactive, gives_zero]) =
            (self.sources(value), self.operands::<6>(value));
        let source = self.in_bank(source, Bank::Vector);
        let [low, high] =
            [low, high].map(|lanes| if lanes.bits().is_some() { lanes } else { self.in_bank(lanes, Bank::Scalar) });
        // A second literal has no room, and a vector register that holds it would not do.
        let high = if self.fits(op, &[source, low, high]) { high } else { self.in_bank(high, Bank::Scalar) };
        let mut draft = self.vector_draft(wavelift_isa::Inst::new(op), &[source, low, high]);
        let bit = |operand| u8::from(self.constant(operand) == Some(1));
        draft.inst.mods.op_sel = bit(fetches_inactive) | bit(gives_zero) << 1;
        let old = if draft.inst.mods.op_sel == 0 { old } else { Source::UNDEFINED };
        self.over(draft, old)
    }

    /// Emits `draft`, with `old` in the lanes that it leaves alone.
    fn over(&mut self, mut draft: Draft, old: Source) -> Source {
        if old == Source::UNDEFINED {
            return self.emit_result(draft, Bank::Vector, 1);
        }
        let tie = draft.read(Place::Hidden, &[self.own_register(old.part(), Bank::Vector)], Constraint::Any);
        Source::from_parts(&self.emit_tuple(draft, Bank::Vector, 1, tie))
    }

    fn shuffle(&mut self, value: Value) -> Option<Shuffle> {
        let number = |operand: Value| self.constant(operand).unwrap_or(0) as u32;
        let (old, source, control, rows, banks, bound_ctrl) = match (self.body[value].op, self.body.operands(value)) {
            (Op::Intrinsic(Intrinsic::UpdateDpp), &[old, source, control, rows, banks, zero]) => {
                (old, source, number(control), number(rows), number(banks), number(zero) != 0)
            }
            (Op::Intrinsic(Intrinsic::MoveDpp), &[source, control, rows, banks, zero]) => {
                (source, source, number(control), number(rows), number(banks), number(zero) != 0)
            }
            (Op::Intrinsic(Intrinsic::MoveDpp8), &[source, lanes]) => {
                let dpp = Dpp { control: number(lanes), ..Dpp::default() };
                return Some(Shuffle { form: Form::Dpp8, dpp, source: self.source(source), old: Source::UNDEFINED });
            }
            _ => return None,
        };
        let (old, source) = (self.source(old), self.source(source));
        let (row_mask, bank_mask) = (rows as u8 & ALL_ROWS, banks as u8 & ALL_ROWS);
        let writes_all = row_mask & bank_mask == ALL_ROWS && (bound_ctrl || old.is_zero());
        let dpp = Dpp { control, row_mask, bank_mask, bound_ctrl: bound_ctrl || writes_all, fetch_inactive: false };
        Some(Shuffle { form: Form::Dpp16, dpp, source, old: if writes_all { Source::UNDEFINED } else { old } })
    }

    fn has_control(&self, shuffle: Shuffle) -> bool {
        match shuffle.form {
            Form::Dpp8 => shuffle.dpp.control >> DPP8_BITS == 0,
            _ => shuffle.dpp.control < DppControl::FIRST || dpp_control(shuffle.dpp.control, self.target).is_some(),
        }
    }

    pub(super) fn emit_shuffled(&mut self, op: Machine, shuffle: Shuffle, second: Option<Source>) -> Source {
        let mut draft = Draft::new(op);
        (draft.inst.form, draft.inst.mods.dpp) = (shuffle.form, shuffle.dpp);
        for (slot, source) in [shuffle.source].into_iter().chain(second).enumerate() {
            draft.read_slot(slot, &[self.register(source.part(), Bank::Vector)]);
        }
        self.over(draft, shuffle.old)
    }

    /// Lets a commutative operation on dwords fetch one operand from another lane itself.
    pub(super) fn fold_shuffle(&mut self, value: Value) -> Option<Source> {
        // With the value that changes nothing, which lanes that get no source may have been given.
        let (op, neutral) = match (self.body[value].op, self.body[value].ty) {
            (Op::FAdd, Type::F32) => (V_ADD_F32, None),
            (Op::FMul, Type::F32) => (V_MUL_F32, None),
            (Op::MinNum, Type::F32) => (V_MIN_F32, None),
            (Op::MaxNum, Type::F32) => (V_MAX_F32, None),
            (Op::Add, Type::I32) if self.target.has(Feature::AddNoCarry) => (V_ADD_NC_U32, Some(0)),
            (Op::And, Type::I32) => (V_AND_B32, Some(u32::MAX)),
            (Op::Or, Type::I32) => (V_OR_B32, Some(0)),
            (Op::Xor, Type::I32) => (V_XOR_B32, Some(0)),
            (Op::UMin, Type::I32) => (V_MIN_U32, Some(u32::MAX)),
            (Op::UMax, Type::I32) => (V_MAX_U32, Some(0)),
            (Op::SMin, Type::I32) => (V_MIN_I32, Some(i32::MAX as u32)),
            (Op::SMax, Type::I32) => (V_MAX_I32, Some(i32::MIN as u32)),
            _ => return None,
        };
        let [left, right] = self.operands(value);
        [(left, right), (right, left)].into_iter().find_map(|(moved, other)| {
            let moved = self.foldable_shuffle(moved)?;
            let other = Some(self.source(other)).filter(|&other| !self.is_scalar(other))?;
            self.shuffled_operation((op, neutral), moved, other, MOST_FOLDED_SHUFFLES)
        })
    }

    /// The move between lanes whose only use is as `value`.
    fn foldable_shuffle(&self, value: Value) -> Option<Value> {
        let moved = self.foldable(value, Op::Bitcast).map_or(value, |[bits]| bits);
        let is_shuffle = matches!(
            self.body[moved].op,
            Op::Intrinsic(Intrinsic::UpdateDpp | Intrinsic::MoveDpp | Intrinsic::MoveDpp8)
        );
        (is_shuffle && self.usage.has_one_local_use(moved)).then_some(moved)
    }

    /// A lane that gets no source keeps what its register held, so that must be the operation on the old value.
    fn shuffled_operation(
        &mut self,
        rule @ (op, neutral): (Machine, Option<u32>),
        moved: Value,
        other: Source,
        depth: u32,
    ) -> Option<Source> {
        let mut shuffle =
            self.shuffle(moved).filter(|&it| self.target.has_form(op, it.form) && self.has_control(it))?;
        let is_idempotent = !matches!(op, V_ADD_F32 | V_MUL_F32 | V_ADD_NC_U32 | V_XOR_B32);
        let is_update = self.body[moved].op == Op::Intrinsic(Intrinsic::UpdateDpp);
        let earlier = self.foldable_shuffle(self.body.operands(moved)[0]).filter(|_| is_update && depth > 1);
        shuffle.old = match shuffle.old {
            Source::UNDEFINED => Source::UNDEFINED,
            old if Some(old) == neutral.map(Source::constant) || is_idempotent && old == other => other,
            old => earlier
                .and_then(|earlier| self.shuffled_operation(rule, earlier, other, depth - 1))
                .unwrap_or_else(|| self.vector(op, &[old, other])),
        };
        Some(self.emit_shuffled(op, shuffle, Some(other)))
    }
}
