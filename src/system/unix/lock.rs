//! Locks by `flock`. They bind only those who ask for them, and a child inherits them.

use std::fs::{File, TryLockError};
use std::io;
pub use std::os::fd::AsFd as Inherited;

pub fn try_exclusive(file: &File) -> Result<(), TryLockError> {
    file.try_lock()
}

pub fn try_shared(file: &File) -> Result<(), TryLockError> {
    file.try_lock_shared()
}

pub fn unlock(file: &File) -> io::Result<()> {
    file.unlock()
}

pub use {try_exclusive as try_unannounced, try_shared as try_announce};

pub fn withdraw(file: impl Inherited) {
    rustix::fs::flock(file, rustix::fs::FlockOperation::Unlock).ok();
}
