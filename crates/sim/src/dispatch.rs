//! What to run, on what, and what to watch meanwhile.

use std::num::{NonZeroU32, NonZeroUsize};

use crate::fault::Fault;

pub enum Argument<'a> {
    /// Little-endian bytes.
    Value(Vec<u8>),
    Null,
    /// An address in the device's memory.
    Pointer(u64),
    /// A pointer to this many bytes of LDS.
    Lds(u32),
    /// A buffer whose changes are dropped.
    Input(&'a [u8]),
    /// A buffer that is written back once the run has succeeded.
    Buffer(&'a mut [u8]),
}

/// One wave, and what receives a line for each of its instructions.
pub struct Trace<'a> {
    pub workgroup: [u32; 3],
    pub wave: usize,
    pub sink: Box<dyn Fn(&str) + Sync + 'a>,
}

/// Where a kernel's text goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output, as for `printf`.
    Output,
    /// Standard error, as for a failed `assert`.
    Error,
}

/// It is called once for each `printf`.
pub type Output<'a> = dyn Fn(Stream, &[u8]) + Sync + 'a;

pub struct Dispatch<'a> {
    /// May be left out if there is only one.
    pub kernel: Option<String>,
    /// Workgroups in each of one to three dimensions.
    pub grid: Vec<u32>,
    /// Work-items of a workgroup, likewise.
    pub block: Vec<u32>,
    /// Workgroups of a cluster, likewise. Without it, the kernel's metadata says whether there are any.
    pub cluster: Option<Vec<u32>>,
    pub dynamic_lds: u32,
    /// Scratch bytes for each lane, beyond the fixed size, of a kernel that asks for a dynamic stack.
    pub dynamic_stack: u32,
    pub arguments: Vec<Argument<'a>>,
    /// What the caller calls some of the arguments, by their numbers.
    pub names: Vec<(usize, String)>,
    /// All explicit arguments in the kernel's own layout, in place of `arguments`.
    pub packed_arguments: Option<&'a [u8]>,
    /// Whether the kernel may synchronise its whole grid.
    pub is_cooperative: bool,
    /// The most wave instructions that one workgroup may run.
    pub max_steps: u64,
    /// All cores, if absent.
    pub threads: Option<NonZeroUsize>,
    pub check_lds_races: bool,
    pub check_global_races: bool,
    /// With this, what hardware lets pass does not stop the launch.
    pub warn: Option<Box<dyn Fn(Fault) + Sync + 'a>>,
    /// Without this, the kernel's text is dropped.
    pub output: Option<Box<Output<'a>>>,
    /// Asked now and then on the launching thread.
    pub is_interrupted: Option<Box<dyn Fn() -> bool + Sync + 'a>>,
    /// Without this, only the total of instructions is counted.
    pub statistics: bool,
    /// For the estimate that comes with the statistics. The processor's typical count, if absent.
    pub compute_units: Option<NonZeroU32>,
    pub trace: Option<Trace<'a>>,
    /// Called as each workgroup ends.
    pub progress: Option<Box<dyn Fn() + Sync + 'a>>,
}

impl Dispatch<'_> {
    pub const DEFAULT_MAX_STEPS: u64 = 500_000_000;
    pub const DEFAULT_DYNAMIC_STACK: u32 = 16 << 10;
    /// The most waves that can be under way at once, and so wait for one another.
    pub const MAX_RESIDENT_WAVES: u64 = 1 << 14;

    /// Such as "argument 0 `out`". The caller's name for it comes before the `declared` one.
    pub(crate) fn describe_argument(&self, index: usize, declared: Option<&str>) -> String {
        let given = self.names.iter().rfind(|(number, _)| *number == index).map(|(_, name)| name.as_str());
        given.or(declared).map_or_else(|| format!("argument {index}"), |name| format!("argument {index} `{name}`"))
    }

    pub(crate) fn print(&self, stream: Stream, text: &[u8]) {
        self.output.iter().for_each(|output| output(stream, text));
    }
}

impl Default for Dispatch<'_> {
    fn default() -> Self {
        Self {
            kernel: None,
            grid: vec![1],
            block: vec![1],
            cluster: None,
            dynamic_lds: 0,
            dynamic_stack: Self::DEFAULT_DYNAMIC_STACK,
            arguments: Vec::new(),
            names: Vec::new(),
            packed_arguments: None,
            is_cooperative: false,
            max_steps: Self::DEFAULT_MAX_STEPS,
            threads: None,
            check_lds_races: true,
            check_global_races: true,
            warn: None,
            output: None,
            is_interrupted: None,
            statistics: false,
            compute_units: None,
            trace: None,
            progress: None,
        }
    }
}
