//! Locks that the kernel holds for us, so that a killed process leaves none behind. A lock
//! binds only those who ask for it: the file stays readable.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::os::lock as os;

/// Locks `file` for this process alone until it is closed. A holder that has been suspended must
/// not hang us, so after `patience` this fails with [`io::ErrorKind::TimedOut`].
pub fn exclusive(file: &File, patience: Duration) -> io::Result<()> {
    keep_trying(|| os::try_exclusive(file), patience)
}

/// As [`exclusive`], for a lock that others may share.
pub fn shared(file: &File, patience: Duration) -> io::Result<()> {
    keep_trying(|| os::try_shared(file), patience)
}

pub fn unlock(file: &File) -> io::Result<()> {
    os::unlock(file)
}

/// Says that work is under way for as long as `file`, which is open for writing, stays open: here,
/// or in a child that is given it. Any number of processes may say so at once.
pub fn announce(file: &File, patience: Duration) -> io::Result<()> {
    keep_trying(|| os::try_announce(file), patience)
}

/// Returns once nobody [announces](announce) work by `file`, which is open only for reading.
pub fn await_silence(file: &File, patience: Duration) -> io::Result<()> {
    keep_trying(|| os::try_unannounced(file), patience)
}

/// Ends the announcement that this process was given as `stream`, which is of no use afterwards.
pub fn withdraw(stream: impl os::Inherited) {
    os::withdraw(stream);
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
