//! Gives VGPRs the high bits that the mode has for them, and finds where that mode is in doubt or against the calling
//! convention.

use wavelift_isa::pipeline::{Footprint, MsbFlow, Transfer};
use wavelift_isa::{Feature, VgprMsb, op};

use crate::Finding;
use crate::routine::{Decoded, Routine};

pub const IN_DOUBT: &str = "vgpr-msb-in-doubt";
pub const AT_CALL: &str = "vgpr-msb-at-call";

pub fn apply(routine: &mut Routine, findings: &mut Vec<Finding>) {
    if !routine.target.has(Feature::VgprMsb) {
        return;
    }
    let modes = follow(routine);
    for (decoded, mode) in routine.code.iter_mut().zip(&modes).filter(|(_, mode)| mode.bits != 0) {
        decoded.inst = mode.apply(&decoded.inst);
        decoded.compact = routine.side_table.pack(&decoded.inst);
        decoded.footprint = Footprint::of(&decoded.compact, &routine.side_table, &routine.target);
    }
    judge(routine, &modes, findings);
}

fn follow(routine: &Routine) -> Vec<VgprMsb> {
    let visit = |index: usize| {
        let successors = match routine.code[index].transfer {
            Transfer::Next => [Some(index + 1), None],
            Transfer::Branch(to) => [Some(index + 1), Some(to as usize)],
            Transfer::Jump(to) => [None, Some(to as usize)],
            Transfer::Stop => [None; 2],
        };
        Some((routine.code[index].inst, successors))
    };
    let mut flow = MsbFlow::new(routine.code.len(), &routine.target);
    (0..routine.code.len()).map(|index| flow.at(index, visit)).collect()
}

fn judge(routine: &Routine, modes: &[VgprMsb], findings: &mut Vec<Finding>) {
    // A mode that comes from an SGPR may well be the right one.
    let loads_mode = routine.code.iter().any(|it| VgprMsb::ZERO.after(&it.inst, &routine.target).known != u8::MAX);
    // One cure serves up to where the mode changes.
    let mut reported = None;
    for (index, (Decoded { inst, transfer, .. }, &mode)) in routine.code.iter().zip(modes).enumerate() {
        reported = reported.filter(|&earlier| earlier == mode);
        let leaves =
            inst.op.is_call() || routine.is_called && inst.op == op::S_SETPC_B64 && *transfer == Transfer::Stop;
        let needed = VgprMsb::needed_by_inst(inst).map_or(0, |need| need.known);
        let (rule, message, cure) = match () {
            () if reported.is_some() => continue,
            () if leaves && mode != VgprMsb::ZERO => {
                (AT_CALL, "goes to another function while VGPRs may have high bits", "put `s_set_vgpr_msb 0` before it")
            }
            () if needed & !mode.known != 0 => (
                IN_DOUBT,
                "names a VGPR whose high bits depend on the path, or on an SGPR",
                "put an `s_set_vgpr_msb` before it, or end every path to it in the same mode",
            ),
            () => continue,
        };
        reported = Some(mode);
        let (is_error, site) = (!loads_mode || rule == AT_CALL && mode.bits != 0, routine.site(index));
        findings.push(Finding { rule, is_error, message: message.into(), site, producer: None, cure: cure.into() });
    }
}
