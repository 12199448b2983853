//! What to run, on what, and what to watch meanwhile.

use std::num::NonZeroUsize;

pub enum Argument<'a> {
    /// Little-endian bytes.
    Value(Vec<u8>),
    Null,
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

pub struct Dispatch<'a> {
    /// May be left out if there is only one.
    pub kernel: Option<String>,
    /// Workgroups in each of one to three dimensions.
    pub grid: Vec<u32>,
    /// Work-items of a workgroup, likewise.
    pub block: Vec<u32>,
    pub dynamic_lds: u32,
    /// Scratch bytes for each lane, beyond the fixed size, of a kernel that asks for a dynamic stack.
    pub dynamic_stack: u32,
    pub arguments: Vec<Argument<'a>>,
    /// The most wave instructions that one workgroup may run.
    pub max_steps: u64,
    /// All cores, if absent.
    pub threads: Option<NonZeroUsize>,
    pub check_races: bool,
    /// Without this, only the total of instructions is counted.
    pub statistics: bool,
    pub trace: Option<Trace<'a>>,
    /// Called as each workgroup ends.
    pub progress: Option<Box<dyn Fn() + Sync + 'a>>,
}

impl Dispatch<'_> {
    pub const DEFAULT_MAX_STEPS: u64 = 500_000_000;
    pub const DEFAULT_DYNAMIC_STACK: u32 = 16 << 10;
}

impl Default for Dispatch<'_> {
    fn default() -> Self {
        Self {
            kernel: None,
            grid: vec![1],
            block: vec![1],
            dynamic_lds: 0,
            dynamic_stack: Self::DEFAULT_DYNAMIC_STACK,
            arguments: Vec::new(),
            max_steps: Self::DEFAULT_MAX_STEPS,
            threads: None,
            check_races: true,
            statistics: false,
            trace: None,
            progress: None,
        }
    }
}
