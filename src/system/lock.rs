//! Locks that the kernel holds for us, so that a killed process leaves none behind.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

/// Locks `file` for this process alone until it is closed. A holder that has been suspended must
/// not hang us, so after `patience` this fails with [`io::ErrorKind::TimedOut`].
pub fn exclusive(file: &File, patience: Duration) -> io::Result<()> {
    keep_trying(|| file.try_lock(), patience)
}

/// As [`exclusive`], for a lock that others may share.
pub fn shared(file: &File, patience: Duration) -> io::Result<()> {
    keep_trying(|| file.try_lock_shared(), patience)
}

/// Gives up the lock on a file that this process was given by its parent.
pub fn release(file: impl std::os::fd::AsFd) {
    rustix::fs::flock(file, rustix::fs::FlockOperation::Unlock).ok();
}

fn keep_trying(lock: impl Fn() -> Result<(), TryLockError>, patience: Duration) -> io::Result<()> {
    let began = Instant::now();
    let mut pause = Duration::from_micros(50);
    loop {
        match lock() {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if began.elapsed() >= patience => {
                return Err(io::Error::new(
                    io::ErrorKind::TimedOut,
                    "another process holds the lock",
                ));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(2));
    }
}
