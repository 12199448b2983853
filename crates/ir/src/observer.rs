//! What `--verify`, `--print-after` and `--time-passes` do between passes.
//!
//! One [`Observer`] serves a whole compilation and is shared by its threads. Each pipeline takes a [`Watch`] from it,
//! and tells that whenever a pass has ended. With nothing asked for, that costs one test of a flag.

use crate::{Aggregates, Body, Error, Module, Origin, Signature, SymbolNames, print_function, verify};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// What to do after each pass.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub verify: bool,
    /// The names of passes, or `all`.
    pub print_after: Vec<String>,
    pub time_passes: bool,
    /// Whether printed machine instructions end with `@` and their origin.
    pub origins: bool,
}

/// What was seen during a compilation.
#[derive(Debug, Default)]
pub struct Report {
    /// Each printed function with a heading, in the order of the input and then of the passes.
    pub printed: Vec<(Origin, String)>,
    /// Each pass that ran, in the order of first runs, with its time summed over functions and threads.
    pub passes: Vec<(&'static str, Duration)>,
}

#[derive(Debug, Default)]
pub struct Observer {
    wanted: Observation,
    active: bool,
    names: SymbolNames,
    report: Mutex<Report>,
}

impl Observer {
    pub fn new(wanted: Observation) -> Self {
        let active = wanted.verify || wanted.time_passes || !wanted.print_after.is_empty();
        Self { wanted, active, ..Self::default() }
    }

    /// An observer that only verifies, as tests want.
    pub fn verifying() -> Self {
        Self::new(Observation { verify: true, ..Observation::default() })
    }

    /// Lets printed IR call the module's functions and variables by name.
    pub fn learn_names(&mut self, module: &Module) {
        if !self.wanted.print_after.is_empty() {
            self.names = SymbolNames::new(module);
        }
    }

    /// Starts the clock for the passes over the function that is defined at `origin`.
    pub fn watch<'a>(&'a self, name: &str, origin: Origin) -> Watch<'a> {
        let running = self.active.then(|| (name.to_owned(), Instant::now()));
        Watch { observer: self, origin, running }
    }

    /// Starts the clock for passes over the whole module.
    pub fn watch_module(&self) -> Watch<'_> {
        self.watch("", Origin::default())
    }

    pub fn into_report(self) -> Report {
        let mut report = self.report.into_inner().unwrap_or_else(PoisonError::into_inner);
        report.printed.sort_by_key(|(origin, _)| *origin);
        report
    }

    fn record(&self, change: impl FnOnce(&mut Report)) {
        change(&mut self.report.lock().unwrap_or_else(PoisonError::into_inner));
    }

    fn print(&self, pass: &str, name: &str, origin: Origin, text: impl FnOnce() -> String) {
        if self.wanted.print_after.iter().any(|wanted| wanted == pass || wanted == "all") {
            let text = format!("; {name} after {pass}\n{}", text());
            self.record(|report| report.printed.push((origin, text)));
        }
    }

    fn inspect(
        &self,
        pass: &str,
        name: &str,
        origin: Origin,
        ir: (&Aggregates, &Signature, &Body),
    ) -> Result<(), Error> {
        let (aggregates, signature, body) = ir;
        self.print(pass, name, origin, || print_function(name, aggregates, signature, body, &self.names));
        if !self.wanted.verify {
            return Ok(());
        }
        verify(aggregates, signature, body).map_err(|error| {
            Error::new(error.origin, format!("internal error: `{name}` is not valid after `{pass}`: {error}"))
        })
    }
}

/// The observer's view of one pipeline. A pass is charged the time since the one before it ended.
#[derive(Debug)]
pub struct Watch<'a> {
    observer: &'a Observer,
    origin: Origin,
    /// The function's name and when the current pass began, unless nothing is observed.
    running: Option<(String, Instant)>,
}

impl Watch<'_> {
    /// Whether a pass should run its own checks.
    pub fn verifies(&self) -> bool {
        self.observer.wanted.verify
    }

    pub fn shows_origins(&self) -> bool {
        self.observer.wanted.origins
    }

    /// Ends a pass that leaves nothing to show.
    #[inline]
    pub fn after(&mut self, pass: &'static str) {
        self.between_passes(pass, |_, _| ());
    }

    /// Ends a pass whose result is not IR. `text` is called only if it is to be printed.
    #[inline]
    pub fn after_text(&mut self, pass: &'static str, text: impl FnOnce() -> String) {
        let origin = self.origin;
        self.between_passes(pass, |observer, name| observer.print(pass, name, origin, text));
    }

    /// Ends a pass over one function's IR.
    #[inline]
    pub fn after_ir(
        &mut self,
        pass: &'static str,
        aggregates: &Aggregates,
        signature: &Signature,
        body: &Body,
    ) -> Result<(), Error> {
        let (origin, ir) = (self.origin, (aggregates, signature, body));
        self.between_passes(pass, |observer, name| observer.inspect(pass, name, origin, ir)).unwrap_or(Ok(()))
    }

    /// Ends a pass over the whole module.
    pub fn after_module(&mut self, pass: &'static str, module: &Module) -> Result<(), Error> {
        let inspect_all = |observer: &Observer, _: &str| {
            module.functions.values().try_for_each(|function| {
                let Some(body) = &function.body else { return Ok(()) };
                observer.inspect(pass, &function.name, function.origin, (&module.aggregates, &function.signature, body))
            })
        };
        self.between_passes(pass, inspect_all).unwrap_or(Ok(()))
    }

    /// Charges `pass` with its time, and runs `look` with the clock stopped.
    #[inline]
    fn between_passes<T>(&mut self, pass: &'static str, look: impl FnOnce(&Observer, &str) -> T) -> Option<T> {
        let (name, began) = self.running.as_mut()?;
        let elapsed = began.elapsed();
        self.observer.record(|report| match report.passes.iter_mut().find(|(known, _)| *known == pass) {
            Some((_, total)) => *total += elapsed,
            None => report.passes.push((pass, elapsed)),
        });
        let seen = look(self.observer, name);
        *began = Instant::now();
        Some(seen)
    }
}
