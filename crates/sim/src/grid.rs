//! Runs all the workgroups of a launch, on as many threads as there are cores.
//!
//! Threads draw workgroups in ascending order, so one may wait for an earlier one, as it may on hardware.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use wavelift_object::Image;

use crate::dispatch::{Argument, Dispatch};
use crate::fault::{Error, Fault};
use crate::program::Program;
use crate::runtime::{Environment, find_kernel};
use crate::start::{Starter, coordinates};
use crate::statistics::Statistics;
use crate::workgroup::Workgroup;

/// What the threads share.
pub struct Grid<'a> {
    pub dispatch: &'a Dispatch<'a>,
    pub environment: &'a Environment,
    pub program: &'a Program<'a>,
    pub starter: Starter<'a>,
    next: AtomicU64,
    pub has_failed: AtomicBool,
}

/// Runs one kernel of a code object, which may be linked or relocatable.
pub fn run(code_object: &[u8], mut dispatch: Dispatch) -> Result<Statistics, Error> {
    if wavelift_object::r600::Object::recognises(code_object) {
        return crate::r600::run(code_object, dispatch);
    }
    let image = Image::load(code_object, Environment::image_base())?;
    let kernel =
        find_kernel(&image.kernels, |kernel| &kernel.name, dispatch.kernel.as_deref()).map_err(Error::Launch)?;
    let environment = Environment::new(&image, kernel, &dispatch).map_err(Error::Launch)?;
    let program = Program::new(&image, &kernel.descriptor);
    let starter = Starter::new(kernel, &environment, &program);
    if let Some(trace) = &dispatch.trace
        && (trace.wave >= starter.waves() || trace.workgroup.iter().zip(environment.grid).any(|(&id, end)| id >= end))
    {
        return Err(Error::Launch("the wave to trace is not part of the launch".into()));
    }
    let (next, has_failed) = Default::default();
    let grid = Grid { dispatch: &dispatch, environment: &environment, program: &program, starter, next, has_failed };
    let statistics = grid.run()?;
    for (argument, address) in dispatch.arguments.iter_mut().zip(&environment.buffers) {
        if let (Argument::Buffer(bytes), Some(address)) = (argument, address) {
            environment.global.copy_out(*address, bytes);
        }
    }
    Ok(statistics)
}

impl Grid<'_> {
    fn run(&self) -> Result<Statistics, Error> {
        let threads = match self.environment.workgroups() {
            1 => 1,
            workgroups => {
                let cores = self.dispatch.threads.or_else(|| thread::available_parallelism().ok());
                workgroups.min(cores.map_or(1, NonZeroUsize::get) as u64)
            }
        };
        let outcomes = thread::scope(|scope| {
            // If the system refuses a thread, the others take its share.
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || self.work()).ok();
            let others: Vec<_> = (1..threads).map_while(spawn).collect();
            let mut outcomes = vec![self.work()];
            let joined =
                others.into_iter().map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            outcomes.extend(joined);
            outcomes
        });
        let mut total = Statistics::default();
        outcomes.iter().flatten().for_each(|statistics| total.absorb(statistics));
        let first_fault = outcomes.into_iter().filter_map(Result::err).min_by_key(|(index, _)| *index);
        first_fault.map_or(Ok(total), |(_, fault)| Err(Error::Fault(fault)))
    }

    fn work(&self) -> Result<Statistics, (u64, Box<Fault>)> {
        let mut workgroup = Workgroup::new(self);
        while !self.has_failed.load(Relaxed) {
            let index = self.next.fetch_add(1, Relaxed);
            if index >= self.environment.workgroups() {
                break;
            }
            if let Err(fault) = workgroup.run(coordinates(index, self.environment.grid)) {
                self.has_failed.store(true, Relaxed);
                return Err((index, fault));
            }
            self.dispatch.progress.iter().for_each(|report| report());
        }
        Ok(workgroup.into_statistics())
    }
}
