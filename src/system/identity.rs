//! Telling one file from another, and whether a file has changed, without reading it.

use std::fs::{self, DirEntry, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::os::facts;
use crate::model::time::Time;

/// Which file one is, however it grows. The inode alone would not do, as a later file may reuse it.
#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct FileId {
    pub(super) inode: u64,
    pub(super) created: Option<Time>,
}

impl FileId {
    /// Of the file that `path` leads to.
    pub fn of(path: &Path) -> Option<Self> {
        facts::of_target(path).ok().map(|facts| facts.id)
    }

    pub fn of_open(file: &File) -> io::Result<Self> {
        facts::of_open(file).map(|facts| facts.id)
    }

    /// The file system's own number for the file. A move keeps it, and a copy gets another.
    pub fn number(self) -> u64 {
        self.inode
    }
}

/// A file's metadata at one moment. If two stamps are equal, the file did not change between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub bytes: u64,
    pub(super) inode: u64,
    pub mode: u32,
    /// When its content or its name last changed. Unlike the modification time, no copy keeps it.
    pub changed: Time,
}

impl Stamp {
    /// A file's clock ticks more coarsely than ours, so a change may be dated this much early.
    pub const CLOCK_LAG: Duration = Duration::from_millis(20);

    /// Of the link itself, if `path` is one.
    pub fn of(path: &Path) -> Option<Self> {
        Facts::of(path).map(|facts| facts.stamp)
    }

    /// Of the file that `path` leads to.
    pub fn of_target(path: &Path) -> Option<Self> {
        facts::of_target(path).ok().map(|facts| facts.stamp)
    }
}

/// All that one look at a file tells.
pub struct Facts {
    pub id: FileId,
    pub stamp: Stamp,
    pub is_file: bool,
    /// The look shows by itself that we may read the file, which spares asking.
    pub is_plainly_readable: bool,
}

impl Facts {
    /// Of the link itself, if `path` is one.
    pub fn of(path: &Path) -> Option<Self> {
        facts::of_link(path).ok()
    }

    pub fn of_entry(entry: &DirEntry) -> Option<Self> {
        facts::of_entry(entry).ok()
    }
}

/// When the file at `path` came to be, under any name. A move to another file system makes a new
/// file, but keeps the modification time.
pub fn born_at(path: &Path) -> Option<Time> {
    let metadata = fs::symlink_metadata(path).ok()?;
    let modified = metadata.modified().ok().filter(|_| !metadata.is_dir());
    metadata.created().into_iter().chain(modified).min().map(Time::from)
}
