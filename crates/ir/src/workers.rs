//! Runs one job for each function on several threads, with an outcome that does not depend on how many.

use crate::Error;
use std::sync::{Mutex, PoisonError};

/// About how many values of IR make up for starting a thread.
const WORK_PER_THREAD: usize = 500;
/// That of a main thread on Linux, so that what compiles on one thread compiles on any.
const STACK_BYTES: usize = 8 << 20;

/// How many threads are worth starting for so many jobs of this size in all. Zero for `most_threads` is one for each core.
pub fn count(most_threads: usize, jobs: usize, size: usize) -> usize {
    let useful = jobs.min(size / WORK_PER_THREAD);
    match most_threads {
        0 if useful > 1 => std::thread::available_parallelism().map_or(1, usize::from).min(useful),
        _ => most_threads.min(useful),
    }
}

/// Each job comes with its size. Each thread has a `Context` for all its jobs. Gives the results in the order of the
/// jobs, or the error of the first that fails.
pub fn run<Context: Default, Job: Send, Done: Send>(
    most_threads: usize,
    jobs: Vec<(usize, Job)>,
    work: impl Fn(&mut Context, Job) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let threads = count(most_threads, jobs.len(), jobs.iter().map(|(size, _)| size).sum());
    if threads <= 1 {
        let mut context = Context::default();
        return jobs.into_iter().map(|(_, job)| work(&mut context, job)).collect();
    }

    // The largest go first, so that no thread is left with one of them at the end.
    let mut queue: Vec<_> = jobs.into_iter().enumerate().collect();
    queue.sort_by_key(|(_, (size, _))| *size);
    let queue = Mutex::new(queue);
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let worker = || {
        let mut context = Context::default();
        let finish = |(index, (_, job))| {
            // A job that fails may leave its context in any state.
            (index, work(&mut context, job).inspect_err(|_| context = Context::default()))
        };
        std::iter::from_fn(take).map(finish).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Origin;

    #[test]
    fn results_and_errors_keep_the_order_of_the_jobs() {
        let jobs = || (0..40u32).map(|job| (WORK_PER_THREAD * (1 + job as usize % 7), job)).collect();
        for threads in [0, 1, 3] {
            assert_eq!(run(threads, jobs(), |(): &mut (), job| Ok(job)), Ok((0..40).collect()));
            let some_fail = |(): &mut (), job| if job % 9 == 8 { Err(Error::new(Origin(job), "")) } else { Ok(()) };
            assert_eq!(run(threads, jobs(), some_fail).unwrap_err().origin, Origin(8));
        }
    }
}
