//! The cases of a rule that AMD's own kernels break by the thousand.
//!
//! The compiler and LLVM still cure them, so each is reported, but as a warning and under a name of its own.
//! `docs/checking.md` has the evidence for each.

use wavelift_isa::pipeline::{Class, Event, Hold, Step, Violation, scalar_mask};
use wavelift_isa::{Category, Feature, Form, OP_SEL_DST, RegRange, SdwaSelect, Setting, Slot, Target, ValueType, op};

use crate::flow::CALLER;
use crate::paths::{Clock, Paths};

pub const FULL_COUNTER: &str = "load-behind-full-counter";
const DISTANT_LDS_LOAD: &str = "distant-lds-load";
const REPLAY_NOT_ASKED_FOR: &str = "replay-not-asked-for";
const OVERTAKEN_TRANSLATION: &str = "overtaken-translation";

/// An LDS load is taken to have finished after this many wait states, which is four times its typical latency.
const LDS_WAIT_STATES: u16 = 64;

/// LLVM takes a write of an SGPR to be forwarded no more after this many others.
const FORWARDED_WRITES: u16 = 10;

/// No hazard lasts for more wait states.
const HORIZON: u16 = 24;

struct Precaution {
    name: &'static str,
    /// The rows of the hazard table that it is a case of.
    rules: &'static [&'static str],
    holds: fn(&Case) -> bool,
}

static PRECAUTIONS: &[Precaution] = &[
    Precaution {
        name: "valu-mask-to-valu",
        rules: &["valu-sgpr-to-valu"],
        holds: |case| {
            let mut sources = case.second.inst.src.into_iter().zip(case.second.inst.op.info().src);
            sources.all(|(source, kind)| kind == Some(ValueType::Mask) || !case.passes_scalar(source))
        },
    },
    Precaution {
        name: "valu-exec-to-vmem",
        rules: &["valu-sgpr-to-vmem"],
        holds: |case| {
            let is_named = case.second.inst.src.into_iter().any(|source| case.passes_scalar(source));
            case.passed_scalars() & !scalar_mask::EXEC == 0 && !is_named
        },
    },
    Precaution {
        name: "valu-sgpr-replaced-by-salu",
        rules: &["valu-sgpr-to-valu", "valu-exec-to-lane-access", "valu-exec-to-mfma"],
        holds: |case| {
            let needed = if case.rule == "valu-sgpr-to-valu" { case.passed_scalars() } else { scalar_mask::EXEC };
            let replaces = |step: Step| step.is(Class::SALU) && needed & !step.scalars_written() == 0;
            case.is_far_enough(Clock::Instructions, 0, replaces)
        },
    },
    Precaution {
        name: "readlane-to-valu",
        rules: &["valu-sgpr-to-valu"],
        holds: |case| case.first.inst.op == op::V_READLANE_B32,
    },
    Precaution {
        name: "valu-vgpr-to-dpp-own-lane",
        rules: &["valu-vgpr-to-dpp"],
        holds: |case| !case.first.writes_slot(case.second.inst.src[0]),
    },
    Precaution {
        name: "valu-vgpr-to-dpp-one-apart",
        rules: &["valu-vgpr-to-dpp"],
        holds: |case| case.target().has(Feature::Gfx940Insts) && case.missing == 1,
    },
    Precaution {
        name: "salu-m0-to-lds-load",
        rules: &["salu-m0-to-early-reader"],
        holds: |case| {
            let is_buffer = case.second.inst.op.info().category == Category::Buffer;
            case.second.is(Class::LDS_FILL) && (is_buffer || case.target().has(Feature::Gfx940Insts))
        },
    },
    Precaution {
        name: "low-result-to-valu",
        rules: &["shifted-result-to-valu"],
        holds: |case| fills_lowest_part(case.first),
    },
    Precaution {
        name: "mfma-behind-mfma",
        rules: &["mfma-to-reader", "mfma-to-writer"],
        holds: |case| case.target().has(Feature::Gfx940Insts) && case.is_far_enough(Clock::MatrixCore, 0, |_| false),
    },
    Precaution {
        name: "mfma-early-pass",
        rules: &["mfma-to-reader", "mfma-to-writer"],
        holds: |case| {
            let is_covered = case.target().has(Feature::Gfx940Insts)
                && case.second.is(Class::VALU)
                && case.first.inst.dst[0].is_vgpr();
            // CDNA4's manual adds a wait state to all but the shortest products, and its kernels keep CDNA3's distances.
            let extra = u16::from(case.target().has(Feature::Gfx950Insts) && case.paths.passes(case.first) > Some(2));
            let in_time = |spare| case.is_far_enough(Clock::MatrixCore, spare + extra, |_| false);
            is_covered && case.later_passes().is_some_and(in_time)
        },
    },
    Precaution {
        name: "accvgpr-read-to-lds",
        rules: &["accvgpr-read-to-memory", "valu-vgpr-past-matrix-core-to-memory"],
        holds: |case| case.first.is(Class::ACCUMULATOR_READ) && case.second.is(Class::LDS),
    },
    Precaution {
        name: "distant-scratch-base",
        rules: &["salu-sgpr-to-scratch-base", "valu-sgpr-to-scratch-base"],
        holds: |case| {
            let (is_first, second) = (|index| index == case.indices.0, case.indices.1);
            case.paths.least_time(is_first, |_| false, second, Clock::ScalarWrites, FORWARDED_WRITES)
                == FORWARDED_WRITES
        },
    },
    Precaution {
        name: "clause-replay-if-xnack",
        rules: &["scalar-clause-replay", "vector-clause-replay"],
        holds: |case| case.target().xnack() != Setting::On,
    },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    PRECAUTIONS.iter().map(|precaution| precaution.name).chain([
        FULL_COUNTER,
        DISTANT_LDS_LOAD,
        REPLAY_NOT_ASKED_FOR,
        OVERTAKEN_TRANSLATION,
    ])
}

/// The precaution that covers this violation by the instruction at `index`, if any does.
pub fn of_hazard(paths: &Paths, index: usize, violation: &Violation) -> Option<&'static str> {
    let (producer, rule) = (violation.producer? as usize, violation.rule.name);
    let (first, second) = (paths.routine.step(producer), paths.routine.step(index));
    let case = Case { paths, rule, first, second, indices: (producer, index), missing: violation.missing };
    let mut candidates = PRECAUTIONS.iter().filter(|precaution| precaution.rules.contains(&rule));
    candidates.find(|precaution| (precaution.holds)(&case)).map(|precaution| precaution.name)
}

/// The precaution that covers a missing wait for this hold, if any does.
pub fn of_hold(paths: &Paths, index: usize, hold: Hold) -> Option<&'static str> {
    match () {
        () if hold.producer == CALLER => None,
        () if hold.event.is_translation() && !paths.routine.replays_in_groups => Some(REPLAY_NOT_ASKED_FOR),
        () if hold.is_overtaken() => Some(OVERTAKEN_TRANSLATION),
        () => is_distant_lds_load(paths, index, hold).then_some(DISTANT_LDS_LOAD),
    }
}

/// Whether the hold is that of an LDS load, and on no path has one into its registers issued lately.
fn is_distant_lds_load(paths: &Paths, index: usize, hold: Hold) -> bool {
    let loads = |index| paths.routine.step(index).is(Class::LDS) && paths.routine.step(index).writes(hold.registers);
    hold.event == Event::Lds
        && paths.routine.target.has(Feature::Gfx940Insts)
        && paths.least_time(loads, |_| false, index, Clock::MatrixCore, LDS_WAIT_STATES) == LDS_WAIT_STATES
}

/// Two instructions that break a rule.
struct Case<'a> {
    paths: &'a Paths<'a>,
    rule: &'static str,
    first: Step<'a>,
    second: Step<'a>,
    indices: (usize, usize),
    missing: u8,
}

impl Case<'_> {
    fn target(&self) -> &Target {
        &self.paths.routine.target
    }

    fn passed_scalars(&self) -> u128 {
        self.first.scalars_written() & self.second.scalars_read()
    }

    fn passes_scalar(&self, source: Slot) -> bool {
        source.is_scalar_reg() && self.first.writes_slot(source)
    }

    /// How many passes of the first, a matrix instruction, come after the last that writes a register of the second.
    fn later_passes(&self) -> Option<u16> {
        let (passes, result) = (self.paths.passes(self.first)?, self.first.inst.dst[0].range()?);
        let operands = self.second.inst.dst.into_iter().chain(self.second.inst.src).filter_map(|slot| slot.range());
        let end = |range: RegRange| range.first.index() + u16::from(range.dwords);
        let last = operands.filter(|range| range.overlaps(result)).map(end).max()?;
        Some(end(result).saturating_sub(last) * passes / u16::from(result.dwords))
    }

    /// Whether this clock makes up the missing wait states but `spare`, on each path where no instruction `ends` the hazard.
    fn is_far_enough(&self, clock: Clock, spare: u16, ends: impl Fn(Step) -> bool) -> bool {
        let (is_first, second) = (|index| index == self.indices.0, self.indices.1);
        let counted = self.paths.least_time(is_first, |_| false, second, Clock::Instructions, HORIZON);
        let needed = (counted + u16::from(self.missing)).saturating_sub(spare);
        self.paths.least_time(is_first, ends, second, clock, needed) == needed
    }
}

fn fills_lowest_part(step: Step) -> bool {
    /// With [`OP_SEL_DST`], it picks a byte.
    const BYTE_SELECT_LOW: u8 = 1 << 2;
    match step.inst.form {
        Form::Sdwa => matches!(step.modifiers().sdwa.dst_sel, SdwaSelect::Byte0 | SdwaSelect::Word0),
        _ => step.modifiers().op_sel & (OP_SEL_DST | BYTE_SELECT_LOW) == 0,
    }
}
