//! Options that several commands share, and the spellings that scripts pass to `llc` and `llvm-mc`.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use wavelift::{Launch, Result, Target};

/// Long options that LLVM's tools take after a single dash.
const SINGLE_DASH: [&str; 8] =
    ["-mcpu", "-mattr", "-mtriple", "-triple", "-filetype", "-fp-contract", "-show-encoding", "-defsym"];

/// Gives such an option its second dash.
pub fn respell(word: OsString) -> OsString {
    match word.to_str() {
        Some(text) if text.split('=').next().is_some_and(|name| SINGLE_DASH.contains(&name)) => {
            format!("-{text}").into()
        }
        _ => word,
    }
}

#[derive(clap::Args)]
pub struct TargetOptions {
    /// The processor or target ID, such as gfx1100 or gfx942:xnack- [default: the one that the input names]
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The target triple, such as amdgcn-amd-amdhsa or amdgcn-mesa-mesa3d
    #[arg(long, visible_alias = "triple", value_name = "TRIPLE")]
    pub mtriple: Option<String>,
}

impl TargetOptions {
    /// The target, if `--mcpu` is given.
    pub fn target(&self) -> Result<Option<Target>> {
        self.mcpu.as_ref().map(|id| Target::new(id, &self.features())).transpose()
    }

    /// Every `--mattr` in one list.
    pub fn features(&self) -> String {
        self.mattr.join(",")
    }
}

/// The kinds of file that `--emit` names. Give that option the alias `filetype`.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    /// A linked, loadable code object
    Hsaco,
    /// A relocatable object
    Obj,
    /// An assembly listing
    Asm,
}

impl Emit {
    pub fn extension(self) -> &'static str {
        match self {
            Emit::Hsaco => "hsaco",
            Emit::Obj => "o",
            Emit::Asm => "s",
        }
    }
}

#[derive(clap::Args)]
pub struct SimulatorOptions {
    /// Stop if one workgroup runs more wave instructions than this
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_MAX_STEPS)]
    pub max_steps: u64,
    /// The stack of each lane, for a kernel that recurses or calls through pointers
    #[arg(long, value_name = "BYTES", default_value_t = Launch::DEFAULT_DYNAMIC_STACK)]
    pub stack: u32,
    /// Let waves share LDS without a barrier between them
    #[arg(long)]
    pub allow_lds_races: bool,
    /// Let workgroups share global memory with nothing to order their accesses
    #[arg(long)]
    pub allow_global_races: bool,
    /// Only warn of what hardware lets pass: accesses just out of bounds, races and missing waits
    #[arg(long)]
    pub keep_going: bool,
    /// Run workgroups on this many threads [default: all cores]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
}

impl SimulatorOptions {
    pub fn apply<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        let threads = self.threads.map_or(0, NonZeroUsize::get);
        let launch = launch.dynamic_stack(self.stack).max_steps(self.max_steps).threads(threads);
        let launch = if self.allow_lds_races { launch.allow_lds_races() } else { launch };
        let launch = if self.allow_global_races { launch.allow_global_races() } else { launch };
        if self.keep_going { launch.keep_going() } else { launch }
    }
}
