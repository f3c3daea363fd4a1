//! A Windows lock keeps everyone else from reading the bytes that it covers, and the standard
//! library's covers the whole file. Ours covers one byte far past the end, so readers go on.

use std::fs::{File, TryLockError};
use std::io;
pub use std::os::windows::io::AsRawHandle as Inherited;

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_READ_DATA, FILE_SHARE_DELETE, FILE_SHARE_READ, LOCKFILE_EXCLUSIVE_LOCK,
};

use super::files::has_code;
use super::win32;
pub use super::win32::unlock;

pub fn try_exclusive(file: &File) -> Result<(), TryLockError> {
    win32::lock(file, LOCKFILE_EXCLUSIVE_LOCK).map_err(busy_if(ERROR_LOCK_VIOLATION))
}

pub fn try_shared(file: &File) -> Result<(), TryLockError> {
    win32::lock(file, 0).map_err(busy_if(ERROR_LOCK_VIOLATION))
}

/// A child inherits no lock. It does inherit an open file, so having the file open for writing is
/// the announcement.
pub fn try_announce(_: &File) -> Result<(), TryLockError> {
    Ok(())
}

/// Nobody can open a file and forbid writing to it while another has it open for writing.
pub fn try_unannounced(file: &File) -> Result<(), TryLockError> {
    let opened = win32::reopen(file, FILE_READ_DATA, FILE_SHARE_READ | FILE_SHARE_DELETE);
    opened.map(drop).map_err(busy_if(ERROR_SHARING_VIOLATION))
}

pub fn withdraw(stream: impl Inherited) {
    win32::close_stream(stream.as_raw_handle());
}

fn busy_if(code: u32) -> impl Fn(io::Error) -> TryLockError {
    move |error| {
        if has_code(&error, code) { TryLockError::WouldBlock } else { TryLockError::Error(error) }
    }
}
