//! Makes one atomic operation of a whole wave's, where all its lanes have the same address.
//!
//! The lanes' operands are combined: by counting the lanes if they are all alike, and otherwise by a scan in whole-wave
//! mode, after Hillis and Steele, "Data parallel algorithms" (1986). The first lane takes the total to memory. Each lane
//! then gets what it would have seen if they had gone one by one, in their order.

use super::Selector;
use super::cross_lane::{ALL_ROWS, Shuffle};
use super::emit::Draft;
use super::native::Site;
use super::source::{Part, Parts, Source};
use crate::machine::{Bank, Widening};
use wavelift_ir::native::{Buffer, BufferAction, Role};
use wavelift_ir::{Access, AccessFlags, AddressSpace, AtomicOp, Op, Type, Value};
use wavelift_isa::{Dpp, Feature, Form, Operand, names::dpp_control, op::*};
use wavelift_lower::is_likely_one_lane;

const ROW: u32 = 16;
/// The controls of DPP: `quad_perm:[0,1,2,3]`, `row_shr:0`, `row_bcast:15` and `row_bcast:31`.
const OWN_LANE: u32 = 0xe4;
const ROW_SHIFT_RIGHT: u32 = 0x110;
const BROADCASTS: [(u32, u8); 2] = [(0x142, 0b1010), (0x143, 0b1100)];
/// A wave's sum of a 64-bit constant below this has 32 bits.
const SMALL_STEP: u64 = 1 << 25;

#[derive(Clone, Copy)]
pub(super) struct Combined {
    pub total: Source,
    pub first_lane: Source,
    operation: AtomicOp,
    /// Each lane's operand, and the same combined with those of the lanes before it, if they differ.
    own: Source,
    scanned: Option<Source>,
}

/// The operation that combines two operands, and the operand that changes nothing.
fn monoid(operation: AtomicOp) -> Option<(Op, u32)> {
    Some(match operation {
        AtomicOp::Add | AtomicOp::Sub => (Op::Add, 0),
        AtomicOp::And => (Op::And, u32::MAX),
        AtomicOp::Or => (Op::Or, 0),
        AtomicOp::Xor => (Op::Xor, 0),
        AtomicOp::SMax => (Op::SMax, i32::MIN as u32),
        AtomicOp::SMin => (Op::SMin, i32::MAX as u32),
        AtomicOp::UMax => (Op::UMax, 0),
        AtomicOp::UMin => (Op::UMin, u32::MAX),
        _ => return None,
    })
}

impl Selector<'_> {
    /// Gives `None` where each lane is to make its own access.
    pub(super) fn combine_lanes(&mut self, value: Value, access: Access) -> Option<Combined> {
        let (Op::Atomic(operation, _), &[address, operand]) = (self.body[value].op, self.body.operands(value)) else {
            return None;
        };
        let is_shared = matches!(access.space, AddressSpace::Global | AddressSpace::Local)
            && !self.uniformity.is_divergent(address)
            && !access.flags.contains(AccessFlags::VOLATILE);
        if is_shared { self.combine_operands(value, operation, operand) } else { None }
    }

    /// The same for a buffer. Out of its range each lane must get zero, so a result needs a range that is easily tested.
    pub(super) fn combine_buffer_lanes(&mut self, site: &Site, buffer: Buffer) -> Option<Combined> {
        let BufferAction::Atomic(operation) = buffer.action else { return None };
        let mut place =
            [Role::Resource, Role::Index, Role::Offset, Role::ScalarOffset].into_iter().filter_map(|it| site.get(it));
        let has_plain_range = !buffer.is_indexed
            && !self.target.has(Feature::WideBufferRecords)
            && buffer.data == Type::I32
            && site.get(Role::ScalarOffset).is_some_and(|offset| self.constant(offset) == Some(0));
        let is_shared = !place.any(|operand| self.uniformity.is_divergent(operand)) && !self.is_volatile(site.value);
        if !is_shared || self.usage.is_used(site.value) && !has_plain_range {
            return None;
        }
        self.combine_operands(site.value, operation, site.get(Role::Data)?)
    }

    /// `result`, or zero if the dword that `site` names lies beyond its buffer.
    pub(super) fn zero_beyond_buffer(&mut self, site: &Site, result: Source) -> Source {
        let (Some(resource), Some(offset)) = (site.get(Role::Resource), site.get(Role::Offset)) else { return result };
        let (bytes, offset) = (Source::single(self.parts(resource)[2]), self.source(offset));
        let before = self.compute(Op::UMin, bytes, offset);
        let room = self.compute(Op::Sub, bytes, before);
        let room = self.compute_with(Op::UMin, room, 4);
        let fits = self.compute_with(Op::LShr, room, 2);
        let mask = self.compute(Op::Sub, Source::ZERO, fits);
        self.compute(Op::And, result, mask)
    }

    fn combine_operands(&mut self, value: Value, operation: AtomicOp, operand: Value) -> Option<Combined> {
        let (op, neutral) = monoid(operation)?;
        let is_counter = || operation == AtomicOp::Add && self.constant(operand).is_some_and(|it| it < SMALL_STEP);
        // A lane's own operand must be taken out of its scan again.
        let can_scan = self.target.has(Feature::Dpp) && (matches!(op, Op::Add | Op::Xor) || !self.usage.is_used(value));
        if self.quads.is_some()
            || self.body[value].ty != Type::I32 && !is_counter()
            || self.uniformity.is_divergent(operand) && !can_scan
            || is_likely_one_lane(self.body, self.dominators, self.uniformity, self.block)
        {
            return None;
        }

        let (whole, lanes) = (self.source(operand), self.read_physical(self.exec()));
        let own = whole.low();
        let scanned = self.uniformity.is_divergent(operand).then(|| self.scan(op, neutral, own));
        let total = match scanned {
            Some(scanned) => {
                let last = self.read_lane(scanned, self.target.wave_size() - 1);
                self.widened_result(last, Widening::Wave)
            }
            None if matches!(op, Op::Add | Op::Xor) => {
                let count = self.scalar(self.for_masks([S_BCNT1_I32_B32, S_BCNT1_I32_B64]), &[lanes]);
                self.repeated(op, own, count)
            }
            None => own,
        };
        let total = if whole.dwords() == 2 { Source::pair(total, Source::ZERO) } else { total };
        let first = self.scalar(self.for_masks([S_CTZ_I32_B32, S_CTZ_I32_B64]), &[lanes]);
        let one = Source::wide_constant(1, lanes.dwords());
        let first_lane = self.scalar(self.for_masks([S_LSHL_B32, S_LSHL_B64]), &[one, first]);
        Some(Combined { total, first_lane: self.cleaned(first_lane), operation, own, scanned })
    }

    /// Each lane's result, from what the first has found in memory.
    pub(super) fn share_out(&mut self, combined: Combined, found: &[Part]) -> Parts {
        let Combined { first_lane, operation, own, scanned, .. } = combined;
        let (found, (op, _)) =
            (self.in_bank(Source::from_parts(found), Bank::Scalar), monoid(operation).unwrap_or((Op::Add, 0)));
        let before = match scanned {
            Some(scanned) => {
                let scanned = self.widened_result(scanned, Widening::Wave);
                self.compute(if op == Op::Add { Op::Sub } else { op }, scanned, own)
            }
            None if matches!(op, Op::Add | Op::Xor) => {
                let lanes = self.read_physical(self.exec());
                let mut rank = self.vector(V_MBCNT_LO_U32_B32, &[lanes.low(), Source::ZERO]);
                if lanes.dwords() == 2 {
                    rank = self.vector(V_MBCNT_HI_U32_B32, &[lanes.high(), rank]);
                }
                self.repeated(op, own, rank)
            }
            None => {
                let changed = self.compute(op, found, own);
                return self.vector(V_CNDMASK_B32, &[changed, found, first_lane]).parts().into();
            }
        };
        let result = match found.dwords() {
            2 => self.add64(found, Source::pair(before, Source::ZERO)),
            _ => self.compute(if operation == AtomicOp::Sub { Op::Sub } else { op }, found, before),
        };
        self.in_bank(result, Bank::Vector).parts().into()
    }

    /// `operand`, combined with itself so many times.
    fn repeated(&mut self, op: Op, operand: Source, count: Source) -> Source {
        let count = if op == Op::Xor { self.compute_with(Op::And, count, 1) } else { count };
        if operand == Source::constant(1) { count } else { self.compute(Op::Mul, count, operand) }
    }

    /// Combines each lane's operand with those of the active lanes before it.
    fn scan(&mut self, op: Op, neutral: u32, own: Source) -> Source {
        let mut sum = self.set_inactive(own, Source::constant(neutral));
        for distance in [1, 2, 4, 8] {
            sum = self.scan_step((op, neutral), sum, sum, (ROW_SHIFT_RIGHT + distance, ALL_ROWS));
        }
        if dpp_control(BROADCASTS[0].0, self.target).is_some() {
            return BROADCASTS.into_iter().fold(sum, |sum, step| self.scan_step((op, neutral), sum, sum, step));
        }
        for row in 1..self.target.wave_size() / ROW {
            let carry = self.read_lane(sum, row * ROW - 1);
            sum = self.scan_step((op, neutral), sum, carry, (OWN_LANE, 1 << row));
        }
        sum
    }

    /// Combines `sum` with what each lane of some rows fetches from `source`. A lane that fetches nothing keeps its own.
    fn scan_step(
        &mut self,
        (op, neutral): (Op, u32),
        sum: Source,
        source: Source,
        (control, row_mask): (u32, u8),
    ) -> Source {
        let dpp = Dpp { control, row_mask, bank_mask: ALL_ROWS, ..Dpp::default() };
        let shuffle = Shuffle { form: Form::Dpp16, dpp, source, old: sum };
        match self.binary_ops(op).filter(|&(_, vector, _)| vector != V_ADD_CO_U32) {
            Some((_, vector, _)) => self.emit_shuffled(vector, shuffle, Some(sum)),
            None => {
                let fetched =
                    self.emit_shuffled(V_MOV_B32, Shuffle { old: Source::constant(neutral), ..shuffle }, None);
                self.compute(op, fetched, sum)
            }
        }
    }

    fn read_lane(&mut self, source: Source, lane: u32) -> Source {
        let mut draft = Draft::new(V_READLANE_B32);
        draft.read_slot(0, source.register().as_slice());
        draft.inst.src[1] = Operand::integer(lane as i32);
        self.emit_result(draft, Bank::Scalar, 1)
    }
}
