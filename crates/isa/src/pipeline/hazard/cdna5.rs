//! The hazards of CDNA5 beyond those of GFX12. Other vector work runs beside a product or a transcendental operation,
//! and nothing checks whether the two share registers. Only instructions of the vector ALU count as distance.

use super::gcn::hardware_register;
use super::rdna::{ALU, FLAG, PRIVILEGED_STATE_REGISTER, READS_STATE, STALE_FACTOR, STATUS_REGISTER};
use super::rdna::{everything, feeds_factor, marked};
use super::rule::{Cure, Pair, Rule, Scalars, Trigger, any, when};
use crate::pipeline::{AluWait, Class, Step};
use crate::{Feature, HwReg, Reg, RegRange, Slot, Target, Traits, Unit, op};

const EXCEPTION_REGISTERS: [u8; 2] = [17, 18];
/// The registers with the two halves of the stack's base, and the SGPRs whose writes may be forwarded in their place.
const SCRATCH_BASE: [(u8, Reg, Reg); 2] =
    [(20, Reg::FLAT_SCRATCH_BASE, Reg::sgpr(102)), (21, Reg::FLAT_SCRATCH_BASE_HI, Reg::sgpr(103))];

const SHARES_REGISTER: &str = "may run beside, and shares a register with,";
const ANY_WORK: Class = any(&[ALU, Class::MEMORY]);

fn coexecutes(target: &Target) -> bool {
    target.has(Feature::CoexecutingMatrices)
}

pub(super) static RULES: &[Rule] = &[
    beside(("wmma-to-near-factor", STALE_FACTOR), (Class::MATRIX, Class::MATRIX), 9, after_product::<false>),
    beside(("wmma-to-near-valu", SHARES_REGISTER), (Class::MATRIX, Class::VALU), 8, |pair| {
        when(!pair.second.is(Class::MATRIX), after_product::<false>(pair))
    }),
    beside(("wmma-to-any-near-vector", SHARES_REGISTER), (Class::MATRIX, Class::VALU), 17, |pair| {
        let needed = after_product::<true>(pair);
        when(needed > after_product::<false>(pair), needed)
    })
    .disputed(),
    beside(("transcendental-to-next-valu", SHARES_REGISTER), (Class::TRANSCENDENTAL, Class::VALU), 1, |pair| {
        after_transcendental::<false>(pair).into()
    }),
    beside(("transcendental-to-next-pair", SHARES_REGISTER), (Class::TRANSCENDENTAL, Class::VALU), 1, |pair| {
        (after_transcendental::<true>(pair) && !after_transcendental::<false>(pair)).into()
    })
    .disputed(),
    before_mode("valu-to-rounding-bit", |pair| when(pair.second.inst.simm16 == u16::from(HwReg::MODE), 2)),
    before_mode("valu-to-mode", |pair| {
        let is_mode = hardware_register(pair.second.inst) == HwReg::MODE;
        when(is_mode && pair.second.inst.simm16 != u16::from(HwReg::MODE), 2)
    })
    .disputed(),
    Rule::spaced(
        ("setreg-to-vgpr-msb", "may be undone by"),
        |target| target.has(Feature::VgprMsb),
        (Class::SETREG, Class::WORK),
        1,
        |pair| when(pair.second.inst.op == op::S_SET_VGPR_MSB && hardware_register(pair.first.inst) == HwReg::MODE, 1),
    )
    .disputed(),
    Rule::new(
        ("work-to-getreg", READS_STATE),
        coexecutes,
        (ALU, Class::GETREG),
        marked(|_| FLAG, |step| if reads_changing_state(step) { FLAG } else { 0 }),
        Cure::AluWait(AluWait::all()),
    )
    .closed_by(&[Class::WAITS_VA_VDST]),
    around_arrival("work-to-async-arrival", (ANY_WORK, Class::ASYNC), |_| FLAG, if_arrival),
    around_arrival("async-arrival-to-work", (Class::ASYNC, ANY_WORK), if_arrival, everything),
    forwards_base("salu-sgpr-to-scratch-base", Class::SALU, AluWait::SA_SDST).closed_by(&[Class::WAITS_SA_SDST]),
    forwards_base("valu-sgpr-to-scratch-base", Class::VALU_WRITES_SCALAR, AluWait::VA_SDST)
        .closed_by(&[Class::WAITS_VA_SDST]),
];

const fn beside(
    words: (&'static str, &'static str),
    classes: (Class, Class),
    most: u8,
    needs: fn(&Pair) -> u8,
) -> Rule {
    Rule::new(words, coexecutes, classes, Trigger::VectorStates(most, needs), Cure::VectorNop)
}

const fn before_mode(name: &'static str, needs: fn(&Pair) -> u8) -> Rule {
    let applies = |target: &Target| target.has(Feature::SetregModeHazard);
    let words = (name, "may change the mode under");
    Rule::new(words, applies, (Class::VALU_WORK, Class::SETREG), Trigger::VectorStates(2, needs), Cure::VectorNop)
}

const fn around_arrival(name: &'static str, classes: (Class, Class), marks: Scalars, uses: Scalars) -> Rule {
    let applies = |target: &Target| target.has(Feature::AsyncBarrierPipeBug);
    let words = (name, "needs a wait between it and");
    Rule::new(words, applies, classes, marked(marks, uses), Cure::AluWait(AluWait::VM_VSRC))
        .closed_by(&[Class::WAITS_VM_VSRC])
}

const fn forwards_base(name: &'static str, writer: Class, wait: AluWait) -> Rule {
    let applies = |target: &Target| target.has(Feature::ScratchBaseForwardingHazard);
    let marks: Scalars = |step| step.scalars_written() & 0b11 << SCRATCH_BASE[0].2.0;
    let words = (name, "may take for the base of the stack what was written by");
    Rule::new(words, applies, (writer, ALU), marked(marks, halves_of_base), Cure::AluWait(wait))
}

/// The SGPRs that stand for those halves of the stack's base which the instruction reads.
fn halves_of_base(step: Step) -> u128 {
    let is_read = |&&(id, source, _): &&(u8, Reg, Reg)| {
        let reads_whole = |range: RegRange| range.first == Reg::FLAT_SCRATCH_BASE && range.dwords == 2;
        let mut sources = step.inst.src.iter().filter_map(|slot| slot.range());
        sources.any(|range| range.first == source || reads_whole(range))
            || step.is(Class::GETREG) && hardware_register(step.inst) == id
    };
    SCRATCH_BASE.iter().filter(is_read).fold(0, |mask, (.., sgpr)| mask | 1 << sgpr.0)
}

fn if_arrival(step: Step) -> u128 {
    if step.is(Class::LDS) { FLAG } else { 0 }
}

fn reads_changing_state(step: Step) -> bool {
    let id = hardware_register(step.inst);
    [STATUS_REGISTER, PRIVILEGED_STATE_REGISTER].contains(&id) || EXCEPTION_REGISTERS.contains(&id)
}

/// Whether the second writes one of the first's first `count` sources. LLVM 22 overlooks the results of a pair.
fn overwrites_sources<const IS_STRICT: bool>(pair: &Pair, count: usize) -> bool {
    let is_overwritten = |&source: &Slot| source.is_vgpr() && pair.second.writes_slot(source);
    sees_results::<IS_STRICT>(pair) && pair.first.inst.src[..count].iter().any(is_overwritten)
}

fn sees_results<const IS_STRICT: bool>(pair: &Pair) -> bool {
    IS_STRICT || pair.second.inst.form.second().is_none()
}

/// The vector instructions that must follow a product. LLVM 22 gives every processor the full rate, and spares
/// transcendental operations and the products of single precision.
fn after_product<const IS_STRICT: bool>(pair: &Pair) -> u8 {
    let Pair { first, second, target, .. } = *pair;
    let is_narrow_product = |step: Step| target.timing(step.inst.op).unit == Unit::Matrix;
    if !is_narrow_product(first) {
        return 0;
    }
    let is_slow = IS_STRICT && target.has(Feature::SlowMatrices);
    let is_sparse = first.inst.op.info().traits.contains(Traits::SPARSE);
    let cycles = target.product_cycles(first.inst.op, first.modifiers().matrix, is_slow);
    let slots = if is_sparse && !is_slow { cycles / 4 } else { cycles / 2 };
    if second.is(Class::MATRIX) {
        return when(feeds_factor(pair) && (IS_STRICT || is_narrow_product(second)), slots + 1);
    }
    let shares = pair.passes_vector()
        || sees_results::<IS_STRICT>(pair) && pair.overwrites_vector()
        || overwrites_sources::<IS_STRICT>(pair, 2 + usize::from(is_sparse));
    when(shares && (IS_STRICT || !second.is(Class::TRANSCENDENTAL)), slots)
}

fn after_transcendental<const IS_STRICT: bool>(pair: &Pair) -> bool {
    let reads_result = pair.second.inst.src.iter().any(|&source| pair.first.writes_slot(source));
    !pair.second.is(Class::TRANSCENDENTAL) && (reads_result || overwrites_sources::<IS_STRICT>(pair, 1))
}
