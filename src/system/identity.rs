//! Telling one file from another, and whether a file has changed, without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use crate::model::time::Time;

/// Which file one is, however it grows. The inode alone would not do, as a later file may reuse it.
#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct FileId {
    inode: u64,
    created: Option<Time>,
}

impl FileId {
    /// Of the file that `path` leads to.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|metadata| Self::from(&metadata))
    }

    /// The file system's own number for the file. A move keeps it, and a copy gets another.
    pub fn number(self) -> u64 {
        self.inode
    }
}

impl From<&Metadata> for FileId {
    fn from(metadata: &Metadata) -> Self {
        Self { inode: metadata.ino(), created: metadata.created().ok().map(Time::from) }
    }
}

/// A file's metadata at one moment. If two stamps are equal, the file did not change between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    inode: u64,
    pub mode: u32,
    /// When its content or its name last changed. Unlike the modification time, no copy keeps it.
    pub changed: Time,
}

impl Stamp {
    /// A file's clock ticks more coarsely than ours, so a change may be dated this much early.
    pub const CLOCK_LAG: Duration = Duration::from_millis(20);

    /// Of the link itself, if `path` is one.
    pub fn of(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().map(|metadata| Self::from(&metadata))
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        let changed =
            Time(metadata.ctime().saturating_mul(1_000_000) + metadata.ctime_nsec() / 1000);
        Self {
            bytes: metadata.len(),
            inode: metadata.ino(),
            mode: metadata.mode() & 0o7777,
            changed,
        }
    }
}

/// When the file at `path` came to be, under any name. A move to another file system makes a new
/// file, but keeps the modification time.
pub fn born_at(path: &Path) -> Option<Time> {
    let metadata = fs::symlink_metadata(path).ok()?;
    let modified = metadata.modified().ok().filter(|_| !metadata.is_dir());
    metadata.created().into_iter().chain(modified).min().map(Time::from)
}
