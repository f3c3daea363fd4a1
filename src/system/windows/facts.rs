//! What Windows says of a file. Only an open file tells its number and its change time.

use std::fs::{DirEntry, File, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
};

use super::files::open_for;
use super::{time_of, win32};
use crate::system::identity::{Facts, FileId, Stamp};
use crate::system::mode::{ORDINARY, READ_ONLY};

pub fn of_target(path: &Path) -> io::Result<Facts> {
    of_open(&open_for(0, path)?)
}

pub fn of_link(path: &Path) -> io::Result<Facts> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    of_open(&File::options().access_mode(0).custom_flags(flags).open(path)?)
}

/// The size in a folder's own list lags behind for as long as a writer has the file open.
pub fn of_entry(entry: &DirEntry) -> io::Result<Facts> {
    of_link(&entry.path())
}

pub fn of_open(file: &File) -> io::Result<Facts> {
    let (metadata, inode) = (file.metadata()?, winapi_util::file::information(file)?.file_index());
    // FAT keeps no change time, and a copy may take over that of its original.
    let changed = Some(win32::change_time(file)?).filter(|ticks| *ticks != 0);
    let changed = changed.unwrap_or(metadata.last_write_time()).max(metadata.creation_time());
    Ok(Facts {
        // NTFS tells a later file by its number, and hands the old one's creation time on to it.
        id: FileId { inode, created: None },
        stamp: Stamp {
            bytes: metadata.len(),
            inode,
            mode: mode(&metadata),
            changed: time_of(changed),
        },
        is_file: metadata.is_file(),
        is_plainly_readable: false,
    })
}

pub fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() { READ_ONLY } else { ORDINARY }
}
