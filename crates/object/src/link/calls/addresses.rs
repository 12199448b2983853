//! Finds accesses to a function's own variables in LDS, whose addresses are constants in its code.
//!
//! A pointer that the function was given or has loaded is some other code's to lay out. So an access counts only if
//! its address is known to hold no such pointer: it is made, within one run of instructions, of constants, of the
//! work-item ids and of scaled indices.

use rustc_hash::FxHashSet;
use wavelift_isa::{Category, Implicit, Inst, Reg, Target, ValueType, op, slot};

const WORKITEM_IDS: Reg = Reg::vgpr(31);

/// `code` has each instruction with the offset of its end.
pub fn has_own_lds_access(code: &[(Inst, u64)], target: &Target) -> bool {
    let branches = code.iter().filter(|(inst, _)| inst.op.info().category == Category::Branch);
    let joins: FxHashSet<_> =
        branches.map(|(inst, end)| end.wrapping_add_signed(4 * i64::from(inst.mods.simm16 as i16))).collect();
    let mut plain = FxHashSet::from_iter([WORKITEM_IDS]);
    for (whole, end) in code {
        let info = whole.op.info();
        let address =
            whole.src[slot::ADDRESS].range().filter(|_| info.category == Category::Lds && info.access.is_some());
        if address.is_some_and(|address| plain.contains(&address.first)) {
            return true;
        }
        // Other lanes, and other ways to get here, may bring other values.
        let mut ends_run =
            joins.contains(end) || info.category == Category::Branch || info.implicit_writes.contains(Implicit::EXEC);
        let halves = whole.halves().unwrap_or([*whole; 2]).map(|inst| (inst, is_plain(&inst, &plain, target)));
        for (inst, is_plain) in halves {
            inst.for_each_write(target, |range| {
                ends_run |= matches!(range.first, Reg::EXEC | Reg::EXEC_HI);
                for reg in range.regs() {
                    if is_plain {
                        plain.insert(reg)
                    } else {
                        plain.remove(&reg)
                    };
                }
            });
        }
        if ends_run {
            plain.clear();
        }
    }
    false
}

fn is_plain(inst: &Inst, plain: &FxHashSet<Reg>, target: &Target) -> bool {
    match inst.op {
        // Only an index is scaled by the size of an element.
        op::V_LSHLREV_B32 => {
            inst.src[0].constant_bits(ValueType::B32, target).is_some_and(|amount| (1..=4).contains(&amount))
        }
        op::V_MOV_B32
        | op::S_MOV_B32
        | op::V_AND_B32
        | op::V_OR_B32
        | op::V_BFE_U32
        | op::V_ADD_NC_U32
        | op::V_ADD_CO_U32 => {
            let mut holds = true;
            inst.for_each_read(target, |range| holds &= range.first == Reg::EXEC || plain.contains(&range.first));
            holds
        }
        _ => false,
    }
}
