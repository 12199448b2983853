//! A random program, in a form that stays well defined whatever is cut out of it.
//!
//! It works on variables, which start at zero, and not on SSA values. Each statement guards its own operands: it masks
//! its indices, keeps its divisors from zero, and gives every NaN the same bits before they can be seen.

use crate::types::Ty;

/// The bytes that a work-item has to itself in global memory, in LDS and on the stack.
pub const WINDOW_BYTES: u32 = 128;
/// The size of one more array on the stack.
pub const ARRAY_BYTES: u32 = 32;
/// The room for each variable's final value.
pub const RESULT_BYTES: u32 = 64;
pub const MAX_RESULTS: u32 = 48;
/// The size of the table that all read, and of the counters that all update.
pub const SHARED_BYTES: u32 = 256;
/// From here on the counters start at zero, and serve to find out who ends last.
pub const TICKETS_START: u32 = 248;
/// The bytes that a wave has to itself. They follow the counters, with room for each 32 work-items to be a wave.
pub const WAVE_BYTES: u32 = 1024;

#[derive(Clone, Debug)]
pub struct Program {
    /// The kernel is the first.
    pub functions: Vec<Function>,
    /// In each workgroup.
    pub work_items: u32,
    pub workgroups: u32,
    pub wave_size: u32,
    /// Whether there is a `readfirstlane`, to tell the compiler what is the same for a whole wave.
    pub reads_first_lane: bool,
    /// For the results, the windows and the counters.
    pub no_alias: [bool; 3],
    pub flushes_denormals: bool,
    /// Decides what the buffers hold at the start.
    pub seed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub attributes: Vec<String>,
    pub variables: Vec<Ty>,
    /// So many of the first variables come from the caller, and the very first goes back to it.
    pub parameters: usize,
    pub form: Form,
    /// Its convention is `amdgpu_gfx`.
    pub is_graphics: bool,
    pub blocks: Vec<Block>,
}

/// How variables get from block to block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// In stack slots, as clang leaves them.
    Slots,
    /// In phis of structs, as Triton leaves them.
    Structs,
    #[default]
    Phis,
    /// The same, in a function that has the mark of LLVM's optimiser. Most of ours then passes it by.
    Optimised,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub exit: Exit,
    /// None to return. A branch takes the first if true; a switch's first is its default.
    pub targets: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    #[default]
    Plain,
    Branch(usize),
    Switch(usize, Vec<u128>),
}

/// A few instructions. In their text `$0$` is the first operand, and `%~` begins a name of the statement's own.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub lines: Vec<String>,
    pub operands: Vec<Operand>,
    /// The variable that takes the value of the last line.
    pub writes: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Operand {
    Variable(usize),
    Constant(String),
}
