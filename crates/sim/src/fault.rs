//! Why a run stops.

use std::fmt;

use crate::memory::Region;

pub type Result<T> = std::result::Result<T, Box<Problem>>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] wavelift_object::Error),
    /// The launch does not fit the kernel.
    #[error("{0}")]
    Launch(String),
    #[error("{0}")]
    Fault(Box<Fault>),
    #[error("the launch was interrupted")]
    Interrupted,
}

/// What one instruction did wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("{}", outside(memory, *offset, *size, *limit))]
    Outside { memory: String, offset: i64, size: usize, limit: u64 },
    #[error("an access to {place}, which has been freed")]
    Freed { place: String },
    #[error("address {address:#x} is in no buffer")]
    Unmapped { address: u64 },
    #[error("scratch is reached through the base {base:#x}, which was not set up for this wave")]
    BadScratchBase { base: u64 },
    #[error("an atomic of eight bytes goes to scratch, where the hardware has only those of four")]
    AtomicInScratch,
    #[error("a store to {place}, which is read-only")]
    ReadOnly { place: String },
    #[error("this load goes through {cache}, which may be stale: the dispatch has written {place}")]
    Stale { cache: &'static str, place: String },
    #[error("address {address:#x} is not a multiple of {alignment}, as this access needs")]
    Misaligned { address: u64, alignment: u64 },
    #[error("LDS address {address} is beyond the limit of {limit} that m0 sets")]
    BeyondM0 { address: u64, limit: u32 },
    #[error("the LDS address register holds {base}, and GFX6 checks the range before it adds the offset")]
    NegativeLdsBase { base: i32 },
    #[error("this processor has an erratum: it goes wrong on {0}")]
    Erratum(&'static str),
    #[error("{register} is {usage} before the wait for {counter}")]
    NotWaitedFor { register: String, usage: &'static str, counter: &'static str, producer: u64 },
    #[error("LDS byte {offset} is read before the wait for the load that fills it")]
    LdsNotWaitedFor { offset: usize },
    #[error("LDS byte {offset} is overwritten before the wait for the store that reads it")]
    LdsStillRead { offset: usize },
    #[error("an LDS race: this wave {this} byte {offset}, which another has {other} since the last barrier")]
    LdsRace { offset: usize, this: &'static str, other: &'static str },
    #[error("a race between workgroups: this one {} {place}, which another has {}", kind.verbs().0, kind.verbs().1)]
    GlobalRace { address: u64, place: String, kind: RaceKind },
    #[error("{register} is beyond the {count} {file} that the descriptor {verb}")]
    Undeclared { register: String, count: u32, file: &'static str, verb: &'static str },
    #[error("the index {index} in m0 leads out of the register file")]
    IndexTooLarge { index: u64 },
    #[error("this barrier is never passed: wave {absent} is alive and does not arrive")]
    DeadBarrier { absent: usize },
    #[error("the cluster's barrier is never passed: it has {signals} of the {workgroups} signals that it needs")]
    DeadClusterBarrier { signals: u64, workgroups: usize },
    #[error("{0}")]
    BrokenRule(&'static str),
    /// The runtime cannot do what the kernel asks of it.
    #[error("{0}")]
    Service(String),
    #[error("the control-flow stack needs {needed} entries here, and the program declares {declared}")]
    StackOverflow { needed: u32, declared: u8 },
    #[error("the kernel trapped")]
    Trap,
    #[error("the workgroup is still running after {limit} instructions")]
    TooManySteps { limit: u64 },
    #[error("control goes to address {address:#x}, where there is no code")]
    NoCode { address: u64 },
    #[error("these bytes are no instruction of {processor}")]
    Undecodable { processor: &'static str },
    #[error("the simulator has no semantics for {0}")]
    NoSemantics(&'static str),
}

/// The access that was caught, and the earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RaceKind {
    LoadAfterStore,
    StoreAfterLoad,
    StoreAfterStore,
    StoreAfterAtomic,
    AtomicAfterStore,
}

impl RaceKind {
    fn verbs(self) -> (&'static str, &'static str) {
        match self {
            Self::LoadAfterStore => ("loads", "stored"),
            Self::StoreAfterLoad => ("changes", "loaded"),
            Self::StoreAfterStore => ("changes", "stored"),
            Self::StoreAfterAtomic => ("stores to", "changed with an atomic"),
            Self::AtomicAfterStore => ("makes an atomic on", "stored"),
        }
    }
}

impl Problem {
    pub(crate) fn outside(region: &Region, address: u64, size: u64) -> Self {
        let (memory, offset) = (region.name.clone(), address.wrapping_sub(region.base) as i64);
        Self::Outside { memory, offset, size: size as usize, limit: region.size }
    }

    /// Whether a kernel with this problem usually runs to its end on hardware, if perhaps with a wrong result.
    /// A race between workgroups does too, but is judged only when the launch ends.
    pub(crate) fn passes_on_hardware(&self) -> bool {
        use Problem::*;
        matches!(
            self,
            Outside { .. }
                | Stale { .. }
                | NotWaitedFor { .. }
                | LdsNotWaitedFor { .. }
                | LdsStillRead { .. }
                | LdsRace { .. }
        )
    }
}

fn outside(memory: &str, offset: i64, size: usize, limit: u64) -> String {
    let (distance, side) = match u64::try_from(offset) {
        Ok(offset) => (offset.saturating_add(size as u64).saturating_sub(limit), "past the end"),
        Err(_) => (offset.unsigned_abs(), "before the start"),
    };
    let [size, distance, limit] = [size as u64, distance, limit].map(bytes);
    format!("an access of {size} at offset {offset} reaches {distance} {side} of {memory} ({limit})")
}

pub(crate) fn bytes(count: u64) -> String {
    format!("{count} {}", if count == 1 { "byte" } else { "bytes" })
}

/// An instruction in the code object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// As the linked file has it.
    pub address: u64,
    /// Such as `saxpy+0x1c`.
    pub label: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub problem: Problem,
    pub site: Site,
    /// The instruction that was not waited for.
    pub producer: Option<Site>,
    pub workgroup: [u32; 3],
    pub wave: usize,
    /// With its work-item, where one lane is at fault.
    pub lane: Option<(usize, [u32; 3])>,
    /// What may explain it.
    pub notes: Vec<String>,
}

impl Fault {
    /// The workgroup, wave and lane, in words.
    pub fn culprit(&self) -> String {
        let [x, y, z] = self.workgroup;
        let lane = self.lane.map(|(lane, [x, y, z])| format!(", lane {lane} (work-item {x},{y},{z})"));
        format!("workgroup {x},{y},{z}, wave {}{}", self.wave, lane.unwrap_or_default())
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.label, self.text)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  at {}\n  in {}", self.problem, self.site, self.culprit())
    }
}
