//! A launch from Python: its options and arguments, its text, and Ctrl-C.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use wavelift::{Diagnostic, FailureKind, Launch, Stream};

use crate::{detached, error, fields, read};

pyo3::import_exception!(wavelift._types, Fault);
pyo3::import_exception!(wavelift._types, Trap);

/// `wavelift.Options`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    #[pyo3(default)]
    lds: u32,
    #[pyo3(default = Launch::DEFAULT_DYNAMIC_STACK)]
    stack: u32,
    #[pyo3(default = Launch::DEFAULT_MAX_STEPS)]
    max_steps: u64,
    #[pyo3(default)]
    threads: usize,
    #[pyo3(default)]
    cooperative: bool,
    #[pyo3(default)]
    cluster: Option<Vec<u32>>,
    #[pyo3(default)]
    keep_going: bool,
    #[pyo3(default)]
    allow_lds_races: bool,
    #[pyo3(default)]
    allow_global_races: bool,
    #[pyo3(default)]
    stats: bool,
    #[pyo3(default)]
    compute_units: u32,
    trace: Option<([u32; 3], u32)>,
}

/// `None` is a null pointer.
#[derive(FromPyObject)]
pub enum Argument {
    Pointer(u64, String),
    Value(PyBackedBytes, String),
    Lds(u32),
    /// A copy is passed. The flag says whether the caller wants it back.
    Buffer(PyBackedBytes, bool),
}

/// The grid, the block, the arguments and the options.
#[derive(FromPyObject)]
pub struct Request(pub Vec<u32>, pub Vec<u32>, pub Vec<Option<Argument>>, pub Options);

/// The fields of `wavelift.Estimate`.
type Estimate = (u64, u32, u32, String);

/// The counts, the lane utilisation, the estimate, the table of all three, the warnings, and the buffers that were wanted back.
pub type Outcome = (Vec<(String, u64)>, Option<f64>, Option<Estimate>, String, Vec<String>, Vec<Vec<u8>>);

/// Writes to whatever `sys.stdout` or `sys.stderr` is at the moment, so that notebooks and pytest get the text.
pub fn print(python: Python, stream: Stream, text: &[u8]) -> PyResult<()> {
    let file = python.import("sys")?.getattr(if matches!(stream, Stream::Error) { "stderr" } else { "stdout" })?;
    if !file.is_none() {
        file.call_method1("write", (String::from_utf8_lossy(text),))?;
    }
    Ok(())
}

/// Calls into Python during a launch. The first exception, which is mostly `KeyboardInterrupt`, ends the launch.
#[derive(Default)]
struct Host {
    exception: OnceLock<PyErr>,
}

impl Host {
    fn call(&self, work: impl FnOnce(Python) -> PyResult<()>) {
        if self.exception.get().is_none()
            && let Some(Err(exception)) = Python::try_attach(work)
        {
            self.exception.get_or_init(|| exception);
        }
    }

    fn is_interrupted(&self) -> bool {
        self.call(|python| python.check_signals());
        self.exception.get().is_some()
    }
}

impl Options {
    fn apply<'a>(&self, launch: Launch<'a>, host: &'a Host) -> Launch<'a> {
        let write = |stream, text: &[u8]| host.call(|python| print(python, stream, text));
        let mut launch = launch.output(write).interrupt_when(|| host.is_interrupted());
        launch = launch.dynamic_lds(self.lds).dynamic_stack(self.stack).max_steps(self.max_steps).threads(self.threads);
        launch = launch.compute_units(self.compute_units);
        if let Some((workgroup, wave)) = self.trace {
            launch = launch.trace(workgroup, wave, move |line| write(Stream::Output, format!("{line}\n").as_bytes()));
        }
        if let Some(cluster) = &self.cluster {
            launch = launch.cluster(cluster);
        }
        let switches = [
            (self.cooperative, Launch::cooperative as fn(_) -> _),
            (self.keep_going, Launch::keep_going),
            (self.allow_lds_races, Launch::allow_lds_races),
            (self.allow_global_races, Launch::allow_global_races),
            (self.stats, Launch::detailed_statistics),
        ];
        switches.into_iter().fold(launch, |launch, (is_on, switch)| if is_on { switch(launch) } else { launch })
    }
}

/// An empty name is none.
fn named<'a>(launch: Launch<'a>, name: &str) -> Launch<'a> {
    if name.is_empty() { launch } else { launch.named(name) }
}

impl Request {
    /// Completes the launch that `begin` makes of `kernel`, and runs it.
    pub fn run<K: Sync>(
        &self,
        python: Python,
        kernel: &K,
        begin: impl for<'a> FnOnce(&'a K) -> Launch<'a> + Send,
    ) -> PyResult<Outcome> {
        let (Request(.., arguments, options), host) = (self, Host::default());
        let wanted = |argument: &Argument| {
            if let Argument::Buffer(bytes, true) = argument { Some(bytes.to_vec()) } else { None }
        };
        let mut buffers = Vec::from_iter(arguments.iter().flatten().filter_map(wanted));
        let outcome = python.detach(|| {
            let (mut launch, mut unused) = (options.apply(begin(kernel), &host), buffers.iter_mut());
            for argument in arguments {
                launch = match argument {
                    None => launch.null(),
                    Some(Argument::Pointer(address, name)) => named(launch.pointer(*address), name),
                    Some(Argument::Value(bytes, name)) => named(launch.value(bytes), name),
                    Some(Argument::Lds(size)) => launch.lds_pointer(*size),
                    Some(Argument::Buffer(bytes, false)) => launch.input(bytes),
                    Some(Argument::Buffer(_, true)) => launch.buffer(unused.next().expect("each has been copied")),
                };
            }
            launch.try_run()
        });
        if let Some(exception) = host.exception.into_inner() {
            return Err(exception);
        }
        let statistics = outcome.map_err(|failure| match failure.kind {
            FailureKind::Fault => Fault::new_err(fields(&failure.diagnostic)),
            FailureKind::Trap => Trap::new_err(fields(&failure.diagnostic)),
            _ => error(failure.diagnostic),
        })?;
        let warnings = statistics.warnings().iter().map(Diagnostic::report).collect();
        let estimate = statistics.estimate().map(|it| (it.cycles, it.compute_units, it.waves, it.bound.to_string()));
        Ok((statistics.counts(), statistics.lane_utilisation(), estimate, statistics.to_string(), warnings, buffers))
    }
}

/// Runs a kernel on a device of its own.
#[pyfunction]
pub fn run(python: Python, code: &[u8], kernel: Option<&str>, request: Request) -> PyResult<Outcome> {
    let (code, Request(grid, block, ..)) = (detached(python, || read(code))?, &request);
    request.run(python, &code, |code| kernel.into_iter().fold(Launch::new(code, grid, block), Launch::kernel))
}
