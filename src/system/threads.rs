//! Spreading independent jobs over the processor's cores.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, mpsc};
use std::thread::{self, available_parallelism};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Fewer jobs than this are done sooner than threads are started.
const FEWEST_JOBS: usize = 32;
/// Each thread may be reading a transcript, so their number bounds the memory.
const MOST_THREADS: usize = 8;

/// Started on first use. None if the system refuses us threads.
static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(count()).build().ok());

fn count() -> usize {
    available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
}

/// `job` of each item, in the items' order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], job: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    filter_map(items, |item| Some(job(item)))
}

/// As [`map`], without the items of which `job` makes nothing.
pub fn filter_map<'a, T: Sync, R: Send>(
    items: &'a [T],
    job: impl Fn(&'a T) -> Option<R> + Sync,
) -> Vec<R> {
    if items.len() >= FEWEST_JOBS
        && let Some(pool) = &*POOL
    {
        return pool.install(|| items.par_iter().filter_map(&job).collect());
    }
    items.iter().filter_map(job).collect()
}

/// Hands `take` the result of `job` for each item, as soon as it is there, until `take` breaks.
/// The jobs run outside the pool, where one that holds a lock could be made to wait for another.
pub fn stream<'a, T: Sync, R: Send>(
    items: &'a [T],
    job: impl Fn(&'a T) -> R + Sync,
    mut take: impl FnMut(R) -> ControlFlow<()>,
) {
    let taken = AtomicUsize::new(0);
    let results =
        || std::iter::from_fn(|| items.get(taken.fetch_add(1, Ordering::Relaxed)).map(&job));
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, count().min(items.len())) {
            let work = move || results().all(|result| sender.send(result).is_ok());
            thread::Builder::new().spawn_scoped(scope, work).ok();
        }
        // If the system refuses us threads, the jobs are still there to do.
        let _ = receiver.into_iter().chain(results()).try_for_each(&mut take);
    });
}

/// Runs `produce` on another thread, and hands `take` what it sends, in order. Only a few batches
/// are on their way at a time.
pub fn pipe<T: Send, R: Send>(
    produce: impl Fn(&mut dyn FnMut(T)) -> R + Sync,
    mut take: impl FnMut(T),
) -> R {
    const BATCH: usize = 64;
    thread::scope(|scope| {
        let ((sender, receiver), produce) = (mpsc::sync_channel(2), &produce);
        let work = move || {
            let mut batch = Vec::new();
            let outcome = produce(&mut |item| {
                batch.push(item);
                if batch.len() == BATCH {
                    sender.send(std::mem::take(&mut batch)).ok();
                }
            });
            sender.send(batch).ok();
            outcome
        };
        let Ok(producer) = thread::Builder::new().spawn_scoped(scope, work) else {
            return produce(&mut take);
        };
        receiver.into_iter().flatten().for_each(take);
        producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pipe_keeps_every_item_and_their_order() {
        for count in [0, 1, 64, 1_000] {
            let mut taken = Vec::new();
            super::pipe(|send| (0..count).for_each(send), |item| taken.push(item));
            assert_eq!(taken, Vec::from_iter(0..count));
        }
    }
}
