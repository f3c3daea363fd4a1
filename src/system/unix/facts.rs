//! What `stat` says of a file.

use std::fs::{DirEntry, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::access::is_plainly_readable;
use crate::model::time::Time;
use crate::system::identity::{Facts, FileId, Stamp};

pub fn of_target(path: &Path) -> io::Result<Facts> {
    path.metadata().map(read)
}

pub fn of_link(path: &Path) -> io::Result<Facts> {
    path.symlink_metadata().map(read)
}

pub fn of_entry(entry: &DirEntry) -> io::Result<Facts> {
    entry.metadata().map(read)
}

pub fn of_open(file: &File) -> io::Result<Facts> {
    file.metadata().map(read)
}

pub fn mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7777
}

fn read(metadata: Metadata) -> Facts {
    let changed = Time(metadata.ctime().saturating_mul(1_000_000) + metadata.ctime_nsec() / 1000);
    let inode = metadata.ino();
    Facts {
        id: FileId { inode, created: metadata.created().ok().map(Time::from) },
        stamp: Stamp { bytes: metadata.len(), inode, mode: mode(&metadata), changed },
        is_file: metadata.is_file(),
        is_plainly_readable: is_plainly_readable(&metadata),
    }
}
