//! Running a kernel on the simulator.

mod failure;
mod statistics;

use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::mpsc;

pub use failure::{Failure, FailureKind};
pub use statistics::Statistics;
pub use wavelift_estimate::Estimate;
use wavelift_sim::{Argument, Dispatch, Trace};

use crate::{CodeObject, Diagnostic, Function, Result, Severity, Stream};

/// One launch of a kernel on the checking simulator.
///
/// Give the kernel's explicit arguments in order, with [`value`](Self::value), [`buffer`](Self::buffer) and their
/// neighbours. The simulator fills in the hidden ones. It is stricter than hardware: an access outside a buffer, a
/// register used before its wait and a race all end the run with an error.
///
/// [`Launch::new`] runs on a device of its own, and [`Function::launch`] on [one that lasts](crate::Device).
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
    /// Absent for a launch on a device of its own.
    function: Option<&'a Function>,
    dispatch: Dispatch<'a>,
    keeps_going: bool,
}

impl<'a> Launch<'a> {
    /// How many wave instructions one workgroup may run, unless [`max_steps`](Self::max_steps) says otherwise.
    pub const DEFAULT_MAX_STEPS: u64 = Dispatch::DEFAULT_MAX_STEPS;
    /// The bytes of stack for each lane, unless [`dynamic_stack`](Self::dynamic_stack) says otherwise.
    pub const DEFAULT_DYNAMIC_STACK: u32 = Dispatch::DEFAULT_DYNAMIC_STACK;
    /// How many waves can be under way at once. Workgroups may wait for one another as long as they have no more.
    pub const MAX_RESIDENT_WAVES: u64 = Dispatch::MAX_RESIDENT_WAVES;

    /// A launch of `grid` workgroups, each of `block` work-items. Both have one to three dimensions. The code
    /// object's constructors run before it, and its destructors after it.
    pub fn new(code: &'a CodeObject, grid: &[u32], block: &[u32]) -> Launch<'a> {
        let dispatch = Dispatch { grid: grid.into(), block: block.into(), ..Dispatch::default() };
        Launch { code, function: None, dispatch, keeps_going: false }
    }

    pub(crate) fn of_function(function: &'a Function, grid: &[u32], block: &[u32]) -> Launch<'a> {
        Launch { function: Some(function), ..Launch::new(function.module().code(), grid, block) }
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

    /// Passes an address in the device's memory.
    pub fn pointer(self, address: u64) -> Self {
        self.argument(Argument::Pointer(address))
    }

    /// Passes a null pointer.
    pub fn null(self) -> Self {
        self.argument(Argument::Null)
    }

    /// Passes a pointer to this many bytes of LDS, as for a `local` parameter of OpenCL.
    pub fn lds_pointer(self, bytes: u32) -> Self {
        self.argument(Argument::Lds(bytes))
    }

    /// Says what errors call the argument that was given last.
    pub fn named(mut self, name: &str) -> Self {
        self.dispatch.names.extend(self.dispatch.arguments.len().checked_sub(1).map(|last| (last, name.into())));
        self
    }

    /// Passes all explicit arguments at once, laid out as [`Kernel::arguments`](crate::Kernel::arguments) says. Bytes after
    /// the last one are ignored.
    pub fn packed_arguments(mut self, bytes: &'a [u8]) -> Self {
        self.dispatch.packed_arguments = Some(bytes);
        self
    }

    /// Lets the kernel synchronise its whole grid, which may then have [so many waves](Self::MAX_RESIDENT_WAVES).
    pub fn cooperative(mut self) -> Self {
        self.dispatch.is_cooperative = true;
        self
    }

    /// Groups the workgroups into clusters of this size, in one to three dimensions, of which the grid must be a whole number. A
    /// kernel that was compiled for one size gets that without being told.
    pub fn cluster(mut self, workgroups: &[u32]) -> Self {
        self.dispatch.cluster = Some(workgroups.into());
        self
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
        self.dispatch.check_lds_races = false;
        self
    }

    /// Lets workgroups share global memory with nothing to order their accesses.
    pub fn allow_global_races(mut self) -> Self {
        self.dispatch.check_global_races = false;
        self
    }

    /// Turns what hardware lets pass into [warnings](Statistics::warnings): an access just outside its memory, a race, a
    /// stale scalar load and a missing wait. Each kind is reported once for an instruction, as long as its module is loaded.
    /// Bytes outside load as zero, and are never stored.
    pub fn keep_going(mut self) -> Self {
        self.keeps_going = true;
        self
    }

    /// Calls `sink`, from any of the launch's threads, with the text of each `printf` and each failed `assert`. Otherwise
    /// that goes where [the device's](crate::Device::set_output) does.
    pub fn output(mut self, sink: impl Fn(Stream, &[u8]) + Sync + 'a) -> Self {
        self.dispatch.output = Some(Box::new(sink));
        self
    }

    /// Asks about every 20 ms whether to stop, and only on the thread that runs the launch.
    pub fn interrupt_when(mut self, is_interrupted: impl Fn() -> bool + Sync + 'a) -> Self {
        self.dispatch.is_interrupted = Some(Box::new(is_interrupted));
        self
    }

    /// Counts everything that [`Statistics`] can show, at some cost in speed.
    pub fn detailed_statistics(mut self) -> Self {
        self.dispatch.statistics = true;
        self
    }

    /// Sets the compute units of the GPU that the [estimate](Statistics::estimate) is for. With 0 it is the processor's
    /// largest product.
    pub fn compute_units(mut self, count: u32) -> Self {
        self.dispatch.compute_units = NonZeroU32::new(count);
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
        Ok(self.try_run()?)
    }

    /// Like [`run`](Self::run), but tells the kinds of failure apart.
    pub fn try_run(self) -> Result<Statistics, Failure> {
        let Launch { code, function, mut dispatch, keeps_going } = self;
        let (is_detailed, mut findings) = (dispatch.statistics, None);
        if keeps_going {
            let (sender, receiver) = mpsc::channel();
            dispatch.warn = Some(Box::new(move |finding| _ = sender.send(finding)));
            findings = Some(receiver);
        }
        let outcome = match function {
            Some(function) => function.run(dispatch),
            None => {
                dispatch.output.get_or_insert_with(|| Box::new(crate::device::print));
                wavelift_sim::run(code.as_bytes(), dispatch)
            }
        };
        let mut findings: Vec<_> = findings.into_iter().flatten().collect();
        findings.sort_by_key(|finding| finding.site.address);
        let warnings = findings.iter().map(|finding| failure::describe(code, finding, Severity::Warning));
        match outcome.map_err(|error| Failure::new(code, error)) {
            Ok(counts) => Ok(Statistics { counts, is_detailed, warnings: warnings.collect() }),
            Err(failure) => {
                Err(Failure { diagnostic: warnings.fold(failure.diagnostic, Diagnostic::with_related), ..failure })
            }
        }
    }
}
