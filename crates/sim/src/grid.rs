//! Runs all the workgroups of a launch, on as many threads as there are cores.
//!
//! A thread runs one workgroup after another. One that waits for others is set aside and tried again in turn, while
//! `residency` decides whether more may start. The launching thread begins alone, since most small launches are over before
//! another could start. Where there are clusters, read "cluster" for "workgroup" here and in `residency`.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use wavelift_object::load::Kernel;

use crate::cluster::Cluster;
use crate::dispatch::Dispatch;
use crate::fault::{Error, Fault};
use crate::findings::Suspicions;
use crate::lock;
use crate::module::Module;
use crate::program::Program;
use crate::residency::Residency;
use crate::runtime::Environment;
use crate::start::Starter;
use crate::statistics::Statistics;
use crate::workgroup::Pause;

/// After so many instructions the other threads start, and then the launching thread looks at the clock as often.
const ERRAND_STEPS: u64 = 1 << 11;
const INTERRUPT_INTERVAL: Duration = Duration::from_millis(20);

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZeroUsize::get));

/// What a thread has counted, or its fault with the number of the workgroup.
type Outcome = Result<Statistics, (u64, Box<Fault>)>;

/// What the threads share.
pub struct Grid<'a> {
    pub module: &'a Module,
    pub dispatch: &'a Dispatch<'a>,
    pub environment: &'a Environment<'a>,
    pub program: &'a Program,
    pub starter: Starter<'a>,
    residency: Residency,
    pub suspicions: Mutex<Suspicions>,
    pub profile: Mutex<wavelift_estimate::Profile>,
    pub has_failed: AtomicBool,
    pub is_interrupted: AtomicBool,
}

/// Asks the caller now and then whether to stop.
pub struct Interrupts<'a> {
    hook: Option<(&'a (dyn Fn() -> bool + Sync), Instant)>,
}

impl<'a> Interrupts<'a> {
    pub fn new(dispatch: &'a Dispatch) -> Self {
        Self { hook: dispatch.is_interrupted.as_deref().map(|ask| (ask as _, Instant::now())) }
    }

    pub fn is_raised(&mut self) -> bool {
        let due = self.hook.as_mut().filter(|(_, asked)| asked.elapsed() >= INTERRUPT_INTERVAL);
        due.is_some_and(|(ask, asked)| {
            *asked = Instant::now();
            ask()
        })
    }
}

impl<'a> Grid<'a> {
    pub fn new(
        module: &'a Module,
        kernel: &'a Kernel,
        program: &'a Program,
        environment: &'a Environment<'a>,
        dispatch: &'a Dispatch<'a>,
    ) -> Result<Self, Error> {
        let starter = Starter::new(kernel, environment, program);
        if let Some(trace) = &dispatch.trace
            && (trace.wave >= starter.waves()
                || trace.workgroup.iter().zip(environment.grid).any(|(&id, end)| id >= end))
        {
            return Err(Error::Launch("the wave to trace is not part of the launch".into()));
        }
        let most_resident = Dispatch::MAX_RESIDENT_WAVES / (starter.waves() as u64 * environment.cluster_size());
        let residency = Residency::new(environment.clusters(), most_resident, dispatch.is_cooperative);
        let (suspicions, profile, has_failed, is_interrupted) = Default::default();
        Ok(Self {
            module,
            dispatch,
            environment,
            program,
            starter,
            residency,
            suspicions,
            profile,
            has_failed,
            is_interrupted,
        })
    }

    fn threads(&self) -> u64 {
        self.environment.clusters().min(self.dispatch.threads.map_or_else(|| *CORES, NonZeroUsize::get) as u64)
    }

    pub fn run(&self) -> Result<Statistics, Error> {
        let mut interrupts = Interrupts::new(self.dispatch);
        let mut heed_interrupts = || {
            if !self.is_interrupted.load(Relaxed) && interrupts.is_raised() {
                self.is_interrupted.store(true, Relaxed);
            }
        };
        let outcomes = thread::scope(|scope| {
            let (sender, others) = mpsc::channel();
            let (mut sender, mut unattended) = (Some(sender), 0);
            let mut run_errands = |steps| {
                unattended += steps;
                if unattended < ERRAND_STEPS {
                    return;
                }
                unattended = 0;
                heed_interrupts();
                for sender in
                    sender.take().into_iter().flat_map(|it| std::iter::repeat_n(it, self.threads() as usize - 1))
                {
                    // If the system refuses a thread, the others take its share.
                    let work = move || sender.send(Worker::new(self).run(&mut |_| {})).ok();
                    if thread::Builder::new().spawn_scoped(scope, work).is_err() {
                        break;
                    }
                }
            };
            let mut outcomes = vec![Worker::new(self).run(&mut run_errands)];
            drop(sender);
            loop {
                match others.recv_timeout(INTERRUPT_INTERVAL) {
                    Ok(outcome) => outcomes.push(outcome),
                    Err(mpsc::RecvTimeoutError::Timeout) => heed_interrupts(),
                    Err(mpsc::RecvTimeoutError::Disconnected) => return outcomes,
                }
            }
        });
        self.conclude(outcomes)
    }

    fn conclude(&self, outcomes: Vec<Outcome>) -> Result<Statistics, Error> {
        if self.is_interrupted.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        let mut total = Statistics::default();
        outcomes.iter().flatten().for_each(|statistics| total.absorb(statistics));
        let first_fault = outcomes.into_iter().filter_map(Result::err).min_by_key(|(number, _)| *number);
        let races = lock(&self.suspicions).confirm(&self.environment.space.history);
        if let Some((_, mut fault)) = first_fault {
            fault.notes.extend(races.first().map(|race| format!("it may follow from {race}")));
            return Err(Error::Fault(fault));
        }
        for race in races {
            if self.dispatch.warn.is_none() {
                return Err(Error::Fault(race.into()));
            }
            self.module.warn(self.dispatch, race);
        }
        Ok(total)
    }
}

/// One thread's share of the launch.
struct Worker<'a> {
    grid: &'a Grid<'a>,
    waiting: Vec<Cluster<'a>>,
    /// Those that have ended, for the next to use.
    spare: Vec<Cluster<'a>>,
    /// Whether all that ran in this round has waited in vain, and if so for how many instructions.
    idle_steps: Option<u64>,
}

impl<'a> Worker<'a> {
    fn new(grid: &'a Grid<'a>) -> Self {
        grid.residency.join();
        Self { grid, waiting: Vec::new(), spare: Vec::new(), idle_steps: None }
    }

    fn must_stop(&self) -> bool {
        self.grid.has_failed.load(Relaxed) || self.grid.is_interrupted.load(Relaxed)
    }

    /// `after_turn` hears how many instructions each turn of a wave took.
    fn run(mut self, after_turn: &mut dyn FnMut(u64)) -> Outcome {
        let (grid, mut last_wait) = (self.grid, None);
        while !self.must_stop() {
            let epoch = (!self.waiting.is_empty()).then(|| grid.residency.epoch());
            self.idle_steps = Some(0);
            for cluster in std::mem::take(&mut self.waiting) {
                self.resume(cluster, after_turn)?;
            }
            for _ in 0..self.waiting.len().max(1) {
                match (!self.must_stop()).then(|| grid.residency.admit(self.waiting.is_empty())).flatten() {
                    Some(number) => self.start(number, after_turn)?,
                    None if self.waiting.is_empty() => return Ok(self.finish()),
                    None => break,
                }
            }
            if let (Some(epoch), Some(steps), Some(first)) = (epoch, self.idle_steps, self.waiting.first())
                && grid.residency.note_wait(epoch, &mut last_wait, steps) > grid.dispatch.max_steps
            {
                grid.has_failed.store(true, Relaxed);
                return Err((first.number, first.endless_wait()));
            }
        }
        Ok(self.finish())
    }

    fn start(&mut self, number: u64, after_turn: &mut dyn FnMut(u64)) -> Result<(), (u64, Box<Fault>)> {
        let mut cluster = self.spare.pop().unwrap_or_else(|| Cluster::new(self.grid));
        cluster.start(number);
        self.resume(cluster, after_turn)
    }

    fn resume(&mut self, mut cluster: Cluster<'a>, after_turn: &mut dyn FnMut(u64)) -> Result<(), (u64, Box<Fault>)> {
        let Grid { residency, has_failed, .. } = self.grid;
        let pause = cluster.resume(after_turn).inspect_err(|_| has_failed.store(true, Relaxed));
        let idle_steps = self.idle_steps.take();
        match pause.map_err(|fault| (cluster.number, fault))? {
            Pause::Abandoned => return Ok(()),
            Pause::Ended => {
                residency.retire();
                self.spare.push(cluster);
                return Ok(());
            }
            Pause::Waiting | Pause::AtClusterBarrier => residency.note_progress(),
            Pause::StillWaiting { steps } => self.idle_steps = idle_steps.map(|earlier| earlier + steps),
            Pause::Preempted => residency.allow_one_more(),
        }
        self.waiting.push(cluster);
        Ok(())
    }

    fn finish(&mut self) -> Statistics {
        let mut total = Statistics::default();
        self.spare.drain(..).for_each(|cluster| cluster.dissolve(&mut total));
        total
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.grid.has_failed.fetch_or(thread::panicking(), Relaxed);
        self.grid.residency.leave();
    }
}
