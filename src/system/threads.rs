//! Spreading independent jobs over the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Fewer jobs than this are done sooner than a thread is started.
const JOBS_PER_THREAD: usize = 16;
const MOST_THREADS: usize = 8;

/// Does `here` on this thread, and `beside` on another if one can be started.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let other = thread::Builder::new().spawn_scoped(scope, &beside);
        (here(), other.map_or_else(|_| beside(), joined))
    })
}

fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// `job` of each item, in the items' order.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], job: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let wanted = (items.len() / JOBS_PER_THREAD).min(MOST_THREADS);
    if wanted < 2 {
        return items.iter().map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            items.get(index).map(|item| (index, job(item)))
        };
        std::iter::from_fn(take).collect::<Vec<_>>()
    };
    let threads = wanted.min(thread::available_parallelism().map_or(1, usize::from));
    let mut done = thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let mut done = work();
        for other in others {
            done.extend(joined(other));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
