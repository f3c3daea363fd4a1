//! Spreading independent jobs over the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

use super::cores;

/// Fewer jobs than this are done sooner than a thread is started.
const JOBS_PER_THREAD: usize = 16;
const MOST_THREADS: usize = 8;
/// Items are relayed once they hold this many bytes, and at most this many are under way.
const BATCH_BYTES: usize = 128 * 1024;
const RELAYED_BYTES: usize = 2 * 1024 * 1024;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Does `here` on this thread, and `beside` on another if one can be started.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let other = spawn(scope, &beside);
        (here(), other.map_or_else(&beside, joined))
    })
}

/// None if no thread can be started.
fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    job: impl FnOnce() -> T + Send + 'scope,
) -> Option<ScopedJoinHandle<'scope, T>> {
    thread::Builder::new().spawn_scoped(scope, on_its_own(job)).ok()
}

/// Frees `large` where nobody waits for that.
pub fn drop_apart(large: impl Send + 'static) {
    thread::Builder::new().spawn(on_its_own(|| drop(large))).ok();
}

/// `job`, for a new thread that is to stay out of its parent's way.
fn on_its_own<T>(job: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let parents_core = cores::current();
    move || {
        cores::leave(parents_core);
        // A thread begins by freeing a few small blocks of its parent's. glibc would hand them out
        // again, and all that grew from them would wait for the parent's heap. So they are held.
        let sizes = (0..16).flat_map(|step| [step * 16 + 24; 4]);
        let _held = std::hint::black_box(Vec::from_iter(sizes.map(Vec::<u8>::with_capacity)));
        job()
    }
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Whether `test` holds for all `items`, which it sees in turn until it does not. If that
/// `is_worth_it`, another thread makes the next few meanwhile.
pub fn all_ahead<T: Send, E: Send, I: Iterator<Item = Result<T, E>>>(
    is_worth_it: bool,
    items: impl Fn() -> I + Sync,
    mut test: impl FnMut(&T) -> Result<bool, E>,
) -> Result<bool, E> {
    // Items go back to be dropped, as freeing another thread's memory makes both wait.
    let ((give, made), (give_back, spent)) = (mpsc::sync_channel(2), mpsc::channel());
    let items = &items;
    let make = move || {
        items().all(|item| {
            spent.try_iter().for_each(drop);
            give.send(item).is_ok()
        })
    };
    thread::scope(|scope| {
        let ahead = is_worth_it.then(|| spawn(scope, make)).flatten().map(|_| made.into_iter());
        let here = ahead.is_none().then(items);
        for item in ahead.into_iter().flatten().chain(here.into_iter().flatten()) {
            let item = item?;
            if !test(&item)? {
                return Ok(false);
            }
            give_back.send(item).ok();
        }
        Ok(true)
    })
}

/// Shows `take` each item that `make` hands over, in order. Once they are many, by their `bytes`,
/// it sees them on another thread while `make` goes on.
pub fn relay<T: Send, R>(
    make: impl FnOnce(&mut dyn FnMut(T)) -> R,
    bytes: impl Fn(&T) -> usize,
    take: impl FnMut(&T) + Send,
) -> R {
    let take = Mutex::new(take);
    let take_all = &|batch: &[T]| {
        batch.iter().for_each(&mut *take.lock().unwrap_or_else(PoisonError::into_inner));
    };
    thread::scope(|scope| {
        let start = || {
            let ((give, given), (give_back, spent)) = (mpsc::channel(), mpsc::channel());
            let work = move || {
                given.iter().try_for_each(|batch: (Vec<T>, usize)| {
                    take_all(&batch.0);
                    give_back.send(batch).ok()
                })
            };
            spawn(scope, work).map(|_| (give, spent))
        };
        let (mut other, mut batch, mut held, mut away) = (None, Vec::new(), 0, 0);
        let made = make(&mut |item| {
            held += size_of::<T>() + bytes(&item);
            batch.push(item);
            if held < BATCH_BYTES {
                return;
            }
            let Some((give, spent)) = other.get_or_insert_with(start) else {
                held = 0;
                return take_all(&std::mem::take(&mut batch));
            };
            away += held;
            give.send((std::mem::take(&mut batch), std::mem::take(&mut held))).ok();
            // Items come back to be dropped, as freeing another thread's memory makes both wait.
            let back =
                |away| if away > RELAYED_BYTES { spent.recv().ok() } else { spent.try_recv().ok() };
            while let Some((_, held)) = back(away) {
                away -= held;
            }
        });
        match other.flatten() {
            Some((give, spent)) => {
                give.send((batch, held)).ok();
                drop(give);
                spent.iter().for_each(drop);
            }
            None => take_all(&batch),
        }
        made
    })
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
    let wanted = (items.len() / JOBS_PER_THREAD).min(MOST_THREADS);
    if wanted < 2 {
        return items.iter().filter_map(job).collect();
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            items.get(index).map(|item| Some((index, job(item)?)))
        };
        std::iter::from_fn(take).flatten().collect::<Vec<_>>()
    };
    let threads = wanted.min(*CORES);
    let mut done = thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let others: Vec<_> = (1..threads).filter_map(|_| spawn(scope, work)).collect();
        let mut done = work();
        for other in others {
            done.extend(joined(other));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relayed_items_keep_their_order_and_few_bytes_are_under_way() {
        for (count, bytes) in [(0, 0), (9, 0), (100_000, 0), (500, 50_000), (9, 2 * RELAYED_BYTES)]
        {
            let (mut seen, taken) = (Vec::new(), AtomicUsize::new(0));
            let make = |give: &mut dyn FnMut(usize)| {
                for number in 0..count {
                    let under_way = number - taken.load(Ordering::SeqCst);
                    assert!(under_way * bytes <= RELAYED_BYTES + BATCH_BYTES);
                    give(number);
                }
                count
            };
            let take = |number: &usize| {
                seen.push(*number);
                taken.fetch_add(1, Ordering::SeqCst);
            };
            assert_eq!(relay(make, |_| bytes, take), count);
            assert_eq!(seen, Vec::from_iter(0..count));
        }
    }

    #[test]
    fn making_items_ahead_keeps_their_order_and_ends_where_the_test_does() {
        for is_worth_it in [false, true] {
            let mut seen = Vec::new();
            let test = |number: &u32| {
                seen.push(*number);
                Ok::<_, ()>(*number < 99)
            };
            assert_eq!(all_ahead(is_worth_it, || (0..).map(Ok), test), Ok(false));
            assert_eq!(seen, Vec::from_iter(0..100));
            let failing = || [Ok(1), Err("unreadable"), Ok(2)].into_iter();
            assert_eq!(all_ahead(is_worth_it, failing, |it| Ok(*it == 1)), Err("unreadable"));
        }
    }
}
