//! Getting a new thread onto a core of its own.
//!
//! In a virtual machine Linux often starts a thread on its parent's core though another is idle,
//! and parts the two only at its next tick. That is a good part of a whole command's time.

#[cfg(target_os = "linux")]
pub(super) fn current() -> usize {
    rustix::thread::sched_getcpu()
}

/// Moves this thread off `core` if it is there, and leaves it free to go anywhere afterwards.
#[cfg(target_os = "linux")]
pub(super) fn leave(core: usize) {
    use rustix::thread::{sched_getaffinity, sched_setaffinity};
    if current() == core
        && let Ok(allowed) = sched_getaffinity(None)
    {
        let mut others = allowed;
        others.unset(core);
        // It fails if there is no other.
        sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed)).ok();
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn current() -> usize {
    0
}

#[cfg(not(target_os = "linux"))]
pub(super) fn leave(_core: usize) {}
