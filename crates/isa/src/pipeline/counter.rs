//! The counters of unfinished memory work, and the instructions that wait for them to fall.

use std::fmt;

use crate::{Category, CompactInst, Feature, Generation, Op, Reg, SideTable, Slot, Target, Waitcnt, op};

/// A counter as GFX12 has it. Earlier generations share them: see [`Counter::on`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    Load,
    Store,
    Sample,
    Bvh,
    Export,
    Lds,
    Scalar,
    /// CDNA5's accesses whose addresses have yet to be translated...
    Translation,
    /// ...and its transfers between memory and LDS.
    Async,
    Tensor,
}

/// Which counters a target has.
#[derive(Clone, Copy)]
pub(super) enum CounterSet {
    Shared,
    WithStores,
    Split,
}

impl CounterSet {
    pub const ALL: [CounterSet; 3] = [Self::Shared, Self::WithStores, Self::Split];

    #[inline]
    pub fn of(target: &Target) -> CounterSet {
        Self::ALL[usize::from(target.has(Feature::StoreCounter)) + usize::from(target.has(Feature::SplitCounters))]
    }
}

impl Counter {
    /// Those that a wait for all memory work is about. The rest are left to the hardware or to the program.
    pub const ALL: [Counter; 7] =
        [Self::Load, Self::Store, Self::Sample, Self::Bvh, Self::Export, Self::Lds, Self::Scalar];
    const OF_CDNA5: [Counter; 3] = [Self::Translation, Self::Async, Self::Tensor];
    pub const COUNT: usize = Self::ALL.len() + Self::OF_CDNA5.len();

    #[inline]
    const fn first_bit(self) -> u32 {
        self as u32 * COUNT_BITS
    }

    /// The counter that does this one's job on the target: `Load` is `vmcnt` and `Lds` is `lgkmcnt` before GFX12.
    #[inline]
    pub fn on(self, target: &Target) -> Counter {
        self.among(CounterSet::of(target))
    }

    #[inline]
    pub(super) const fn among(self, set: CounterSet) -> Counter {
        match (self, set) {
            (_, CounterSet::Split) | (Self::Store, CounterSet::WithStores) => self,
            (Self::Store | Self::Sample | Self::Bvh, _) => Self::Load,
            (Self::Scalar, _) => Self::Lds,
            _ => self,
        }
    }

    /// The highest count. A wait for it waits for nothing.
    #[inline]
    pub fn limit(self, target: &Target) -> u8 {
        let (loads, lds) = match target.generation() {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => (15, 15),
            Generation::Gfx9 => (63, 15),
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => (63, 63),
        };
        match self.on(target) {
            Self::Load => loads,
            Self::Lds => lds,
            Self::Export | Self::Bvh => 7,
            Self::Scalar => 31,
            _ => 63,
        }
    }

    pub fn name(self, target: &Target) -> &'static str {
        let split = target.has(Feature::SplitCounters);
        match self.on(target) {
            Self::Load if split => "loadcnt",
            Self::Store if split => "storecnt",
            Self::Lds if split => "dscnt",
            Self::Load => "vmcnt",
            Self::Store => "vscnt",
            Self::Lds => "lgkmcnt",
            Self::Sample => "samplecnt",
            Self::Bvh => "bvhcnt",
            Self::Export => "expcnt",
            Self::Scalar => "kmcnt",
            Self::Translation => "xcnt",
            Self::Async => "asynccnt",
            Self::Tensor => "tensorcnt",
        }
    }
}

/// For some of a target's counters, the count that each must fall to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wait([u8; 8]);

/// A wait has this many bits for each counter. All are set where it waits for nothing, as in an instruction.
const COUNT_BITS: u32 = 6;
const UNBOUNDED: u8 = (1 << COUNT_BITS) - 1;

/// The GFX12 instruction that waits for each counter alone, in the order of the counters.
const SINGLE_WAITS: [(Counter, Op); Counter::COUNT] = [
    (Counter::Load, op::S_WAIT_LOADCNT),
    (Counter::Store, op::S_WAIT_STORECNT),
    (Counter::Sample, op::S_WAIT_SAMPLECNT),
    (Counter::Bvh, op::S_WAIT_BVHCNT),
    (Counter::Export, op::S_WAIT_EXPCNT),
    (Counter::Lds, op::S_WAIT_DSCNT),
    (Counter::Scalar, op::S_WAIT_KMCNT),
    (Counter::Translation, op::S_WAIT_XCNT),
    (Counter::Async, op::S_WAIT_ASYNCCNT),
    (Counter::Tensor, op::S_WAIT_TENSORCNT),
];

/// The GFX12 instructions that wait for a counter in their high byte, and for `dscnt` in their low byte.
const PAIRED_WAITS: [(Counter, Op); 2] =
    [(Counter::Load, op::S_WAIT_LOADCNT_DSCNT), (Counter::Store, op::S_WAIT_STORECNT_DSCNT)];

/// The GFX10 and GFX11 instructions that wait for a count which is the sum of a register and an immediate.
const REGISTER_WAITS: [(Counter, Op); 4] = [
    (Counter::Load, op::S_WAITCNT_VMCNT),
    (Counter::Store, op::S_WAITCNT_VSCNT),
    (Counter::Export, op::S_WAITCNT_EXPCNT),
    (Counter::Lds, op::S_WAITCNT_LGKMCNT),
];

impl Wait {
    pub const NONE: Wait = Wait([u8::MAX; 8]);

    /// A wait until all these counters are zero, as far as the target has them.
    pub fn drain(counters: impl IntoIterator<Item = Counter>, target: &Target) -> Wait {
        let wait = counters.into_iter().fold(Wait::NONE, |wait, counter| wait.with(counter.on(target), 0));
        let of_graphics = [Counter::Sample, Counter::Bvh, Counter::Export];
        if target.has(Feature::AsyncCounters) { of_graphics.into_iter().fold(wait, Wait::without) } else { wait }
    }

    /// What the calling convention wants finished where one function hands over to another: all that holds registers.
    pub fn between_functions(target: &Target) -> Wait {
        Wait::drain(Counter::ALL.into_iter().filter(|&counter| counter != Counter::Store), target)
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self == Wait::NONE
    }

    #[inline]
    pub fn count(self, counter: Counter) -> Option<u8> {
        Some(self.field(counter)).filter(|&count| count != UNBOUNDED)
    }

    #[inline]
    fn word(self) -> u64 {
        u64::from_le_bytes(self.0)
    }

    #[inline]
    fn field(self, counter: Counter) -> u8 {
        (self.word() >> counter.first_bit()) as u8 & UNBOUNDED
    }

    #[inline]
    pub fn counts(mut self) -> impl Iterator<Item = (Counter, u8)> {
        std::iter::from_fn(move || {
            let (counter, _) = *SINGLE_WAITS.get((self.word().trailing_ones() / COUNT_BITS) as usize)?;
            let count = self.field(counter);
            self = self.without(counter);
            Some((counter, count))
        })
    }

    #[inline]
    #[must_use]
    pub fn without(self, counter: Counter) -> Wait {
        Wait((self.word() | u64::from(UNBOUNDED) << counter.first_bit()).to_le_bytes())
    }

    /// This wait, made at least as strict as `count`. The counter must be one that the target has.
    #[inline]
    #[must_use]
    pub fn with(self, counter: Counter, count: u8) -> Wait {
        let excess = self.field(counter).saturating_sub(count);
        Wait((self.word() - (u64::from(excess) << counter.first_bit())).to_le_bytes())
    }

    /// The weakest wait that does the work of both.
    #[inline]
    #[must_use]
    pub fn and(self, other: Wait) -> Wait {
        // Most of the time one of them is none.
        if self.is_none() || other.is_none() {
            return Wait((self.word() & other.word()).to_le_bytes());
        }
        self.counts().fold(other, |wait, (counter, count)| wait.with(counter, count))
    }

    /// What the instruction is sure to wait for before it does anything else.
    pub fn of(inst: &CompactInst, table: &SideTable, target: &Target) -> Wait {
        let immediate = inst.simm16;
        let counter_in = |table: &[(Counter, Op)]| table.iter().find(|row| row.1 == inst.op).map(|row| row.0);
        let only = |counter: Counter, count: u16| {
            let limit = counter.limit(target);
            let count = count as u8 & limit;
            if count == limit { Wait::NONE } else { Wait::NONE.with(counter, count) }
        };
        match inst.op {
            op::S_WAITCNT if !target.has(Feature::SplitCounters) => {
                let Waitcnt { vm, exp, lgkm } = Waitcnt::unpack(immediate, target);
                only(Counter::Load, vm.into())
                    .and(only(Counter::Export, exp.into()))
                    .and(only(Counter::Lds, lgkm.into()))
            }
            op::S_WAIT_IDLE if target.has(Feature::AsyncCounters) => {
                Wait::drain(Counter::ALL.into_iter().chain(Counter::OF_CDNA5), target)
            }
            op::S_WAITCNT | op::S_WAIT_IDLE => Wait::drain(Counter::ALL, target),
            _ if inst.op.info().category == Category::Interpolation
                && target.has(Feature::InterpolationInRegisters) =>
            {
                only(Counter::Export, table.modifiers(inst).wait.into())
            }
            _ => match (counter_in(&SINGLE_WAITS), counter_in(&PAIRED_WAITS), counter_in(&REGISTER_WAITS)) {
                (Some(counter), ..) => only(counter, immediate),
                (_, Some(counter), _) => only(counter, immediate >> 8).and(only(Counter::Lds, immediate)),
                (.., Some(counter)) if inst.src[0].starts_at(Reg::NULL) => only(counter, immediate),
                _ => Wait::NONE,
            },
        }
    }

    /// Visits the fewest instructions that make this wait.
    pub fn for_each_instruction(mut self, target: &Target, mut visit: impl FnMut(&CompactInst)) {
        if !target.has(Feature::SplitCounters) {
            let [vm, exp, lgkm] = [Counter::Load, Counter::Export, Counter::Lds].map(|counter| self.field(counter));
            if vm & exp & lgkm != UNBOUNDED {
                visit(&CompactInst::with_simm16(op::S_WAITCNT, Waitcnt { vm, exp, lgkm }.pack(target)));
            }
            if let Some(count) = self.count(Counter::Store) {
                let mut inst = CompactInst::with_simm16(op::S_WAITCNT_VSCNT, count.into());
                inst.src[0] = Slot::reg(Reg::NULL, 1);
                visit(&inst);
            }
            return;
        }
        for (counter, op) in PAIRED_WAITS {
            if let (Some(high), Some(low)) = (self.count(counter), self.count(Counter::Lds)) {
                visit(&CompactInst::with_simm16(op, u16::from_be_bytes([high, low])));
                self = self.without(counter).without(Counter::Lds);
            }
        }
        for (counter, count) in self.counts() {
            visit(&CompactInst::with_simm16(SINGLE_WAITS[counter as usize].1, count.into()));
        }
    }
}

impl Default for Wait {
    fn default() -> Wait {
        Wait::NONE
    }
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.counts()).finish()
    }
}
