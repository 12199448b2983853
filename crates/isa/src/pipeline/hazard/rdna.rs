//! The hazards of GFX10 to GFX12. These check ordinary dependences in hardware, so what is left are errata, and
//! most are cured by a wait for one of the ALU's counters rather than by distance.

use super::TRAIL;
use super::gcn::hardware_register;
use super::rule::{Arming, Cure, Pair, Rule, Scalars, Trigger, any, when};
use crate::Generation::*;
use crate::pipeline::{AluWait, Class, Step, scalar_mask};
use crate::{Category, Feature, Flags, Target, Traits, ValueType, op};

fn gfx10(target: &Target) -> bool {
    match target.generation() {
        Gfx10 => true,
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx11 | Gfx12 => false,
    }
}

fn gfx11_or_12(target: &Target) -> bool {
    match target.generation() {
        Gfx11 | Gfx12 => true,
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => false,
    }
}

fn gfx12(target: &Target) -> bool {
    match target.generation() {
        Gfx12 => true,
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => false,
    }
}

/// Whether a pair of SGPRs that the vector ALU has once read needs a wait after each later write.
pub fn has_stale_sgprs(target: &Target) -> bool {
    target.has(Feature::SgprReadHazard)
}

fn gfx11_wave64(target: &Target) -> bool {
    gfx11_or_12(target) && !gfx12(target) && target.wave_size() == 64
}

pub(super) const STATUS_REGISTER: u8 = 2;
pub(super) const PRIVILEGED_STATE_REGISTER: u8 = 4;

/// For a rule that is about no register: a bit that no instruction writes.
pub(super) const FLAG: u128 = scalar_mask::OTHERS;

pub(super) const ALU: Class = any(&[Class::VALU, Class::SALU, Class::BRANCH]);
const VALU_OR_CALLEE: Class = any(&[Class::VALU, Class::INDIRECT]);
const LOAD_OR_STORE: Class = any(&[Class::VMEM, Class::LDS]);
const LDS_OR_FILL: Class = any(&[Class::LDS, Class::LDS_FILL]);
const VECTOR_WRITES_DONE: &[Class] = &[Class::VECTOR_TRANSFER, Class::WAITS_VA_VDST];
/// These read SGPRs only once every write of one has landed.
const SCALAR_WRITES_DONE: Class = any(&[Class::SMEM, Class::DESCRIPTOR_VMEM]);

const OVERWRITES_SGPR: &str = "overwrites a scalar register that may not yet have been read by";
const STALE_SGPR: &str = "may read the value that a scalar register had before";
pub(super) const READS_STATE: &str = "reads the wave's state too soon after";
const STALE_VGPR: &str = "may read the value that a vector register had before";
pub(super) const STALE_FACTOR: &str = "multiplies a matrix before it has the result of";
const OVERWRITES_VGPR: &str = "overwrites a vector register that may still be in use by";

pub(super) static RULES: &[Rule] = &[
    Rule::new(
        ("vmem-sgpr-to-scalar-writer", OVERWRITES_SGPR),
        |target| target.has(Feature::VmemToScalarWriteHazard),
        (LOAD_OR_STORE, any(&[Class::SALU, Class::SMEM, Class::CALL])),
        marked(reads, named_writes),
        Cure::AluWait(AluWait::VM_VSRC),
    )
    .closed_by(&[Class::VALU, Class::DRAINS_ALL, Class::WAITS_VM_VSRC]),
    Rule::new(
        ("smem-sgpr-to-valu-writer", OVERWRITES_SGPR),
        |target| target.has(Feature::SmemToVectorWriteHazard),
        (Class::SMEM, Class::VALU_WRITES_SCALAR),
        marked(reads, writes),
        Cure::ScalarMove,
    )
    .closed_by(&[Class::SALU, Class::INDIRECT, Class::DRAINS_SCALAR]),
    Rule::new(
        ("exec-reader-to-vcmpx", "overwrites EXEC, which may not yet have been read by"),
        |target| target.has(Feature::VcmpxExecWarHazard),
        (any(&[Class::SALU, Class::BRANCH, Class::VECTOR_TRANSFER]), Class::VALU_WRITES_EXEC),
        marked(|step| reads(step) & scalar_mask::EXEC, writes),
        Cure::AluWait(AluWait::SA_SDST),
    )
    .closed_by(&[Class::VALU_WRITES_SCALAR, Class::WAITS_SA_SDST]),
    across_branch(
        ("lds-past-branch-to-vmem", "may overtake an LDS access from before"),
        LDS_OR_FILL,
        Class::REGISTER_VMEM,
    ),
    across_branch(
        ("vmem-past-branch-to-lds", "may overtake a memory access from before"),
        Class::REGISTER_VMEM,
        LDS_OR_FILL,
    ),
    Rule::spaced(
        ("long-image-to-buffer", "may have its offset misread right after"),
        |target| target.has(Feature::NsaToVmemBug),
        (Class::SCATTERED_ADDRESSES, Class::DESCRIPTOR_VMEM),
        1,
        |pair| {
            let is_buffer = pair.second.inst.op.info().category == Category::Buffer;
            let is_long = pair.first.table.extra_addresses(pair.first.inst).len() > 4;
            when(is_buffer && pair.second.inst.immediate & 0b110 != 0 && is_long, 1)
        },
    ),
    Rule::spaced(
        ("float-atomic-to-denorm-mode", "changes the denormal mode too soon after"),
        gfx10,
        (Class::FLOAT_ATOMIC, Class::WAVE_STATE),
        3,
        |pair| when(pair.second.inst.op == op::S_DENORM_MODE, 3),
    )
    .closed_by(&[Class::VALU, Class::COUNTER_WAIT]),
    Rule::new(
        ("vcmpx-to-permlane", "may see EXEC as it was before"),
        |target| target.has(Feature::VcmpxPermlaneHazard),
        (Class::VALU_WRITES_EXEC, Class::PERMLANE),
        marked(everything, everything),
        Cure::VectorMove,
    )
    .closed_by(&[Class::VALU_WORK]),
    Rule::new(
        ("transcendental-to-reader", STALE_VGPR),
        |target| target.has(Feature::ValuTransUseHazard),
        (Class::TRANSCENDENTAL, Class::VALU),
        Trigger::VectorSlots(6, |pair| pair.since.transcendentals < 2 && pair.passes_vector()),
        Cure::AluWait(AluWait::VA_VDST),
    )
    .through_vectors()
    .closed_by(VECTOR_WRITES_DONE),
    Rule::new(
        ("partial-forwarding", STALE_VGPR),
        gfx11_wave64,
        (Class::VALU, Class::VALU),
        Trigger::VectorSlots(TRAIL as u8 + 1, forwards_partly),
        Cure::AluWait(AluWait::VA_VDST),
    )
    .with_trail()
    .closed_by(VECTOR_WRITES_DONE),
    mask_rewritten("salu-mask-rewritten", (Class::SALU, ALU), writes, AluWait::SA_SDST)
        .closed_by(&[Class::WAITS_SA_SDST]),
    mask_rewritten(
        "valu-sgpr-mask-rewritten",
        (Class::VALU_WRITES_SCALAR, VALU_OR_CALLEE),
        writes_sgprs,
        AluWait::VA_SDST,
    )
    .closed_by(&[Class::WAITS_VA_SDST, Class::SALU_READS_SGPR]),
    mask_rewritten("valu-vcc-mask-rewritten", (Class::VALU_WRITES_VCC, VALU_OR_CALLEE), writes_vcc, AluWait::VA_VCC)
        .closed_by(&[Class::WAITS_VA_VCC, Class::SALU_USES_VCC]),
    Rule::new(
        ("valu-vgpr-to-lds-direct", OVERWRITES_VGPR),
        gfx11_or_12,
        (Class::VALU, Class::LDS_DIRECT),
        Trigger::VectorSlots(15, |pair| {
            // A transcendental may finish out of turn, and then no count but zero is of use.
            let is_in_order = pair.since.transcendentals == 0 && !pair.first.is(Class::TRANSCENDENTAL);
            pair.second.modifiers().wait > when(is_in_order, pair.since.valus) && overwrites_used(pair)
        }),
        Cure::AluWait(AluWait::VA_VDST),
    )
    .closed_by(VECTOR_WRITES_DONE),
    Rule::new(
        ("vmem-vgpr-to-lds-direct", OVERWRITES_VGPR),
        gfx11_or_12,
        (LOAD_OR_STORE, Class::LDS_DIRECT),
        Trigger::VectorSlots(1, |pair| {
            let waits_itself = gfx12(pair.target) && !pair.second.modifiers().flags.contains(Flags::WAIT_VM_VSRC);
            !waits_itself && overwrites_used(pair)
        }),
        Cure::AluWait(AluWait::VM_VSRC),
    )
    .closed_by(&[Class::EXPORT, Class::DRAINS_ALL, Class::WAITS_VM_VSRC]),
    Rule::new(
        ("wmma-to-wmma-factor", STALE_FACTOR),
        gfx11_or_12,
        (Class::MATRIX, Class::MATRIX),
        Trigger::VectorSlots(1, feeds_factor),
        Cure::VectorNop,
    ),
    Rule::spaced(
        ("nop-before-dealloc", "needs an s_nop between it and"),
        |target| target.has(Feature::DeallocationHazard),
        (Class::WORK, Class::DEALLOCATION),
        1,
        |_| 1,
    ),
    rewritten("salu-sgpr-rewritten", (Class::SALU, ALU), writes_sgprs, AluWait::SA_SDST)
        .closed_by(&[SCALAR_WRITES_DONE, Class::WAITS_SA_SDST]),
    rewritten("salu-vcc-rewritten", (Class::SALU_USES_VCC, ALU), writes_vcc, AluWait::SA_SDST)
        .closed_by(&[SCALAR_WRITES_DONE, Class::WAITS_SA_SDST, Class::VALU_WRITES_VCC])
        // Where paths with both kinds of write meet, LLVM takes the end of the other hazard for the end of this one.
        .disputed_beside("valu-vcc-rewritten"),
    rewritten("valu-sgpr-rewritten", (Class::VALU_WRITES_SCALAR, VALU_OR_CALLEE), writes_sgprs, AluWait::VA_SDST)
        .closed_by(&[SCALAR_WRITES_DONE, Class::WAITS_VA_SDST, Class::SALU_READS_SGPR]),
    rewritten("valu-vcc-rewritten", (Class::VALU_WRITES_VCC, VALU_OR_CALLEE), writes_vcc, AluWait::VA_VCC)
        .closed_by(&[SCALAR_WRITES_DONE, Class::WAITS_VA_VCC, Class::SALU_USES_VCC]),
    Rule::spaced(("wave-state-to-getreg", READS_STATE), gfx12, (Class::WAVE_STATE, Class::GETREG), 1, |pair| {
        match (pair.first.inst.op, hardware_register(pair.second.inst)) {
            (op::S_SETHALT, STATUS_REGISTER) | (op::S_SETHALT | op::S_SETPRIO, PRIVILEGED_STATE_REGISTER) => 1,
            _ => 0,
        }
    }),
];

pub(super) const fn marked(marks: Scalars, uses: Scalars) -> Trigger {
    Trigger::Marked { arming: None, marks, uses }
}

/// One kind of access, then a branch, then the other kind.
const fn across_branch(words: (&'static str, &'static str), before: Class, after: Class) -> Rule {
    let disarmed_by = any(&[after, Class::DRAINS_STORES]);
    let arming = Some(Arming { by: before, registers: |_| FLAG, disarmed_by, lasts: false });
    let marks: Scalars = |step| if step.is(Class::CALL) { 0 } else { !0 };
    Rule::new(
        words,
        |target| target.has(Feature::LdsBranchVmemWarHazard),
        (Class::BRANCH, after),
        Trigger::Marked { arming, marks, uses: everything },
        Cure::StoreWait,
    )
    .closed_by(&[LOAD_OR_STORE, Class::DRAINS_STORES])
}

/// On GFX11 the first write of a register after its use as a lane mask of 64 bits may be seen late.
const fn mask_rewritten(name: &'static str, classes: (Class, Class), marks: Scalars, wait: AluWait) -> Rule {
    let arming = Some(Arming { by: Class::VALU, registers: lane_mask, disarmed_by: Class::empty(), lasts: false });
    let trigger = Trigger::Marked { arming, marks, uses: reads_or_hands_over };
    Rule::new((name, STALE_SGPR), gfx11_wave64, classes, trigger, Cure::AluWait(wait))
}

/// On RDNA4 any write of a pair of SGPRs that the vector ALU has ever read may be seen late.
const fn rewritten(name: &'static str, classes: (Class, Class), marks: Scalars, wait: AluWait) -> Rule {
    let arming = Some(Arming { by: Class::VALU, registers: pairs_read, disarmed_by: Class::empty(), lasts: true });
    let trigger = Trigger::Marked { arming, marks, uses: reads_or_hands_over };
    Rule::new((name, STALE_SGPR), has_stale_sgprs, classes, trigger, Cure::AluWait(wait))
}

pub(super) fn everything(_: Step) -> u128 {
    !0
}

fn reads(step: Step) -> u128 {
    step.scalars_read()
}

fn writes(step: Step) -> u128 {
    step.scalars_written()
}

fn writes_sgprs(step: Step) -> u128 {
    writes(step) & scalar_mask::SGPRS
}

fn writes_vcc(step: Step) -> u128 {
    writes(step) & scalar_mask::VCC
}

/// `s_and_saveexec` and its kin write EXEC by another path.
fn named_writes(step: Step) -> u128 {
    let names_exec = step.inst.dst[0].range().is_some_and(|range| range.first >= crate::Reg::EXEC);
    writes(step) & if names_exec { !0 } else { !scalar_mask::EXEC }
}

/// The code at the other end of a call or return may read any register.
fn reads_or_hands_over(step: Step) -> u128 {
    if step.is(Class::INDIRECT) { !0 } else { reads(step) }
}

fn pairs_read(step: Step) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    let read = reads(step) & (scalar_mask::SGPRS | scalar_mask::VCC);
    ((read | read >> 1) & EVEN) * 3
}

fn lane_mask(step: Step) -> u128 {
    let named = step.inst.src[2].range().filter(|_| step.inst.op.info().src[2] == Some(ValueType::Mask));
    let mask = match named {
        Some(range) if range.first <= crate::Reg::VCC => 0b11 << range.first.0,
        _ => 0,
    };
    if step.is(Class::DIV_FMAS) { scalar_mask::VCC } else { mask }
}

/// Whether the first writes a factor or the index of the second, which is a product.
pub(super) fn feeds_factor(pair: &Pair) -> bool {
    pair.feeds(0) || pair.feeds(1) || pair.feeds(2) && pair.second.inst.op.info().traits.contains(Traits::SPARSE)
}

fn overwrites_used(pair: &Pair) -> bool {
    pair.second.inst.dst[0].range().is_some_and(|written| pair.first.reads(written) || pair.first.writes(written))
}

/// The second reads one register from just before a scalar write of EXEC, and another from just after it.
fn forwards_partly(pair: &Pair) -> bool {
    const MOST_BETWEEN_WRITES: usize = 2;
    const MOST_BEFORE_READ: usize = 4;
    if pair.since.exec_writes == 0 || !pair.passes_vector() {
        return false;
    }
    let trail = || pair.since.trail[..pair.since.valus.into()].iter().map(|&later| (pair.program)(later));
    let Some(between) = trail().rposition(|later| later.feeds_vector(pair.second)) else { return false };
    between <= MOST_BETWEEN_WRITES
        && usize::from(pair.since.valus) - between - 1 <= MOST_BEFORE_READ
        && pair.since.exec_writes.trailing_zeros() as usize <= between
        && !trail().any(|later| later.shares_vector_result(pair.first))
}
