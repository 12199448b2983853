//! Pairing on the processors that have VOPD3, where so many orders and forms may fit that the validator picks among them.

use crate::rewrite::commute_modifiers;
use crate::{CompactInst, Form, Inst, Modifiers, Op, SideTable, Slot, Target, op};

impl CompactInst {
    /// False only if the instruction cannot be half of a VOPD3 pair.
    pub fn is_long_half(&self, table: &SideTable, target: &Target) -> bool {
        let mods = table.modifiers(self);
        let (can_lead, can_follow) = target.long_dual_halves(self.op);
        (can_lead || can_follow || truth_table(self.op).is_some())
            && matches!(self.form, Form::Native | Form::Vop3)
            && (self.is_plain() || *mods == Modifiers { neg: mods.neg, ..Modifiers::NONE })
            && !self.src.iter().any(|&source| source == Slot::LITERAL || source == Slot::LITERAL64)
    }

    /// A valid pair of two valid instructions, in either order and commuted as needed: the short form where that
    /// fits, and otherwise VOPD3. Neither may read or write what the other writes; that is the caller's concern.
    pub fn try_long_pair(
        x: &CompactInst,
        y: &CompactInst,
        table: &mut SideTable,
        target: &Target,
    ) -> Option<CompactInst> {
        CompactInst::long_pair(x, y, table, target).map(|pair| table.pack(&pair))
    }

    /// What [`Self::try_long_pair`] would pack.
    pub fn long_pair(x: &CompactInst, y: &CompactInst, table: &SideTable, target: &Target) -> Option<Inst> {
        if !x.is_long_half(table, target) || !y.is_long_half(table, target) {
            return None;
        }
        let [x, y] = [x, y].map(|half| as_bit_operation(table.expand(half)));
        let is_plain = x.mods == Modifiers::NONE && y.mods == Modifiers::NONE;
        let short = if is_plain { first_valid(&x, &y, Inst::pair, target) } else { None };
        short.or_else(|| first_valid(&x, &y, Inst::long_pair, target))
    }

    #[cold]
    pub(crate) fn try_short_pair(x: &CompactInst, y: &CompactInst, target: &Target) -> Option<CompactInst> {
        let [x, y] = [x, y].map(|half| SideTable::empty().expand(half));
        first_valid(&x, &y, Inst::pair, target).map(|pair| SideTable::default().pack(&pair))
    }
}

fn first_valid(x: &Inst, y: &Inst, join: fn(&Inst, &Inst) -> Inst, target: &Target) -> Option<Inst> {
    let shapes = |half: &Inst| [Some(*half), commuted(half)].into_iter().flatten().filter(has_vgpr_second);
    let pairs = shapes(x).flat_map(|x| shapes(y).map(move |y| (x, y))).filter(|(x, y)| !clash(x, y));
    pairs.flat_map(|(x, y)| [join(&x, &y), join(&y, &x)]).find(|pair| pair.validate(target).is_ok())
}

fn has_vgpr_second(half: &Inst) -> bool {
    half.src[1].is_vgpr() || half.src[1].is_none() || half.op == op::V_FMAMK_F32
}

/// Tells the commonest cause of failure without the validator: two VGPRs of one bank, to be read through one port.
fn clash(x: &Inst, y: &Inst) -> bool {
    let clashes = |slot: usize| match (x.src[slot].range(), y.src[slot].range()) {
        (Some(ours), Some(theirs)) if ours.first.is_vgpr() && theirs.first.is_vgpr() => {
            ours != theirs && ours.first.0 % 4 == theirs.first.0 % 4
        }
        _ => false,
    };
    [x.op, y.op] != [op::V_MOV_B32; 2] && (0..3).any(clashes)
}

fn commuted(half: &Inst) -> Option<Inst> {
    // The truth tables that are made here are symmetric.
    let op = if half.op == op::V_BITOP2_B32 { half.op } else { half.op.info().commuted? };
    let mut other = Inst { op, ..*half };
    other.src.swap(0, 1);
    commute_modifiers(&mut other.mods);
    Some(other)
}

/// Bit `4a + 2b` of it is the result for the bits `a` and `b`.
fn truth_table(op: Op) -> Option<u16> {
    match op {
        op::V_AND_B32 => Some(0x40),
        op::V_OR_B32 => Some(0x54),
        op::V_XOR_B32 => Some(0x14),
        op::V_XNOR_B32 => Some(0x41),
        _ => None,
    }
}

fn as_bit_operation(mut half: Inst) -> Inst {
    if let Some(table) = truth_table(half.op) {
        (half.op, half.mods.simm16) = (op::V_BITOP2_B32, table);
    }
    half
}
