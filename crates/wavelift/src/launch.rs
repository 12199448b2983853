//! Running a kernel on the simulator.

use std::fmt;
use std::num::NonZeroUsize;

use wavelift_sim::{Argument, Dispatch, Error, Fault, Trace};

use crate::code_object::object_error;
use crate::{CodeObject, Diagnostic, Result, Severity};

/// One launch of a kernel on the checking simulator.
///
/// Give the kernel's explicit arguments in order, with [`value`](Self::value), [`buffer`](Self::buffer) and their
/// neighbours. The simulator fills in the hidden ones. It is stricter than hardware: an access outside a buffer, a
/// register used before its wait and a race in LDS all end the run with an error.
///
/// ```
/// use wavelift::{Compiler, Launch};
///
/// let source = r#"
///     target triple = "amdgcn-amd-amdhsa"
///     define amdgpu_kernel void @add(ptr addrspace(1) %bytes, i8 %amount) {
///       %index = call i32 @llvm.amdgcn.workitem.id.x()
///       %address = getelementptr i8, ptr addrspace(1) %bytes, i32 %index
///       %old = load i8, ptr addrspace(1) %address
///       %new = add i8 %old, %amount
///       store i8 %new, ptr addrspace(1) %address
///       ret void
///     }
///     declare i32 @llvm.amdgcn.workitem.id.x()
/// "#;
/// let code = Compiler::new().target("gfx942".parse()?).compile("add.ll", source.as_bytes())?;
/// let mut bytes = [1, 2, 3];
/// Launch::new(&code, &[1], &[3]).buffer(&mut bytes).value(10u8.to_le_bytes()).run()?;
/// assert_eq!(bytes, [11, 12, 13]);
///
/// let fault = Launch::new(&code, &[1], &[4]).buffer(&mut bytes).value([10]).run().unwrap_err();
/// assert!(fault.message().contains("1 byte past the end of argument 0 `bytes`"));
/// # Ok::<(), wavelift::Diagnostic>(())
/// ```
#[must_use = "nothing happens until `run` is called"]
pub struct Launch<'a> {
    code: &'a CodeObject,
    dispatch: Dispatch<'a>,
}

impl<'a> Launch<'a> {
    /// How many wave instructions one workgroup may run, unless [`max_steps`](Self::max_steps) says otherwise.
    pub const DEFAULT_MAX_STEPS: u64 = Dispatch::DEFAULT_MAX_STEPS;
    /// The bytes of stack for each lane, unless [`dynamic_stack`](Self::dynamic_stack) says otherwise.
    pub const DEFAULT_DYNAMIC_STACK: u32 = Dispatch::DEFAULT_DYNAMIC_STACK;

    /// A launch of `grid` workgroups, each of `block` work-items. Both have one to three dimensions.
    pub fn new(code: &'a CodeObject, grid: &[u32], block: &[u32]) -> Launch<'a> {
        Launch { code, dispatch: Dispatch { grid: grid.into(), block: block.into(), ..Dispatch::default() } }
    }

    /// Names the kernel. A code object that has only one needs no name.
    pub fn kernel(mut self, name: &str) -> Self {
        self.dispatch.kernel = Some(name.into());
        self
    }

    fn argument(mut self, argument: Argument<'a>) -> Self {
        self.dispatch.arguments.push(argument);
        self
    }

    /// Passes an argument by value, as its little-endian bytes.
    pub fn value(self, bytes: impl AsRef<[u8]>) -> Self {
        self.argument(Argument::Value(bytes.as_ref().into()))
    }

    /// Passes a pointer to a copy of these bytes. What the kernel stores there is dropped.
    pub fn input(self, bytes: &'a [u8]) -> Self {
        self.argument(Argument::Input(bytes))
    }

    /// Passes a pointer to these bytes. They change only if the run succeeds.
    pub fn buffer(self, bytes: &'a mut [u8]) -> Self {
        self.argument(Argument::Buffer(bytes))
    }

    /// Passes a null pointer.
    pub fn null(self) -> Self {
        self.argument(Argument::Null)
    }

    /// Passes a pointer to this many bytes of LDS, as for a `local` parameter of OpenCL.
    pub fn lds_pointer(self, bytes: u32) -> Self {
        self.argument(Argument::Lds(bytes))
    }

    /// Gives each workgroup this many bytes of LDS after the kernel's own, as for `extern __shared__` in HIP.
    pub fn dynamic_lds(mut self, bytes: u32) -> Self {
        self.dispatch.dynamic_lds = bytes;
        self
    }

    /// Sets the bytes of stack for each lane of a kernel whose need is unknown, as with recursion.
    pub fn dynamic_stack(mut self, bytes: u32) -> Self {
        self.dispatch.dynamic_stack = bytes;
        self
    }

    /// Makes it an error for one workgroup to run more wave instructions than this.
    pub fn max_steps(mut self, steps: u64) -> Self {
        self.dispatch.max_steps = steps;
        self
    }

    /// Runs workgroups on this many threads, or with 0 on all cores. With 1, atomics always come in the same order.
    pub fn threads(mut self, threads: usize) -> Self {
        self.dispatch.threads = NonZeroUsize::new(threads);
        self
    }

    /// Lets waves share LDS without a barrier between them, for kernels that signal through plain loads and stores.
    pub fn allow_lds_races(mut self) -> Self {
        self.dispatch.check_races = false;
        self
    }

    /// Counts everything that [`Statistics`] can show, at some cost in speed.
    pub fn detailed_statistics(mut self) -> Self {
        self.dispatch.statistics = true;
        self
    }

    /// Calls `sink` with a line for each instruction of one wave: its place, its text and the values that it wrote.
    pub fn trace(mut self, workgroup: [u32; 3], wave: u32, sink: impl Fn(&str) + Sync + 'a) -> Self {
        self.dispatch.trace = Some(Trace { workgroup, wave: wave as usize, sink: Box::new(sink) });
        self
    }

    /// Calls `report` each time a workgroup ends.
    pub fn progress(mut self, report: impl Fn() + Sync + 'a) -> Self {
        self.dispatch.progress = Some(Box::new(report));
        self
    }

    /// Runs the kernel to its end, or to its first fault.
    pub fn run(self) -> Result<Statistics> {
        let (code, is_detailed) = (self.code, self.dispatch.statistics);
        match wavelift_sim::run(code.as_bytes(), self.dispatch) {
            Ok(counts) => Ok(Statistics { counts, is_detailed }),
            Err(Error::Load(error)) => Err(object_error(code.name(), error)),
            Err(Error::Launch(message)) => Err(Diagnostic::error(message).in_file(code.name())),
            Err(Error::Fault(fault)) => Err(describe(code, &fault)),
        }
    }
}

fn describe(code: &CodeObject, fault: &Fault) -> Diagnostic {
    let mut error = code.place(Diagnostic::error(fault), fault.site.address);
    if !fault.unresolved.is_empty() {
        let note = format!("nothing defines `{}`, so pointers to that are null", fault.unresolved.join("`, `"));
        error = error.with_related(Diagnostic::new(Severity::Note, note).in_file(code.name()));
    }
    match &fault.producer {
        Some(site) => {
            let note = Diagnostic::new(Severity::Note, format!("this is still under way\n  at {site}"));
            error.with_related(code.place(note, site.address))
        }
        None => error,
    }
}

/// What a run did. It displays as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statistics {
    counts: wavelift_sim::Statistics,
    is_detailed: bool,
}

impl Statistics {
    /// How many instructions ran. Each counts once for a whole wave.
    pub fn instructions(&self) -> u64 {
        self.counts.instructions
    }

    /// The share of lanes, from 0 to 1, that were active in vector instructions. It needs
    /// [`Launch::detailed_statistics`], and at least one vector instruction.
    pub fn lane_utilisation(&self) -> Option<f64> {
        let counts = &self.counts;
        (self.is_detailed && counts.offered_lanes != 0)
            .then(|| counts.active_lanes as f64 / counts.offered_lanes as f64)
    }

    /// The extra cycles that LDS accesses spent on bank conflicts. It needs [`Launch::detailed_statistics`].
    pub fn lds_bank_conflicts(&self) -> Option<u64> {
        self.is_detailed.then_some(self.counts.bank_conflicts)
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = &self.counts;
        let mut row = |name: &str, value: &dyn fmt::Display| writeln!(f, "{name:<24}{:>14}", value.to_string());
        row("wave instructions", &counts.instructions)?;
        let classes = wavelift_sim::Statistics::CLASSES.into_iter().zip(counts.classes);
        for (class, count) in classes.filter(|&(_, count)| self.is_detailed && count != 0) {
            row(&format!("  {class}"), &count)?;
        }
        if let Some(share) = self.lane_utilisation() {
            row("lane utilisation", &format!("{:.1}%", 100.0 * share))?;
        }
        for (memory, traffic) in [("global", counts.global), ("LDS", counts.lds), ("scratch", counts.scratch)] {
            row(&format!("{memory} bytes loaded"), &traffic.loaded)?;
            row(&format!("{memory} bytes stored"), &traffic.stored)?;
        }
        self.lds_bank_conflicts().map_or(Ok(()), |cycles| row("LDS bank conflict cycles", &cycles))
    }
}
