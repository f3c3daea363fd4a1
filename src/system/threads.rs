//! Spreading independent jobs over the processor's cores.

use std::sync::LazyLock;
use std::thread::available_parallelism;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Fewer jobs than this are done sooner than threads are started.
const FEWEST_JOBS: usize = 32;
/// Each thread may be reading a transcript, so their number bounds the memory.
const MOST_THREADS: usize = 8;

/// Started on first use. None if the system refuses us threads.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let cores = available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(cores.min(MOST_THREADS)).build().ok()
});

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
