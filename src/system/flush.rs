//! Waiting for the disk, so that what was written outlives a power cut. A kill needs none of this.
//!
//! On macOS the standard library has the drive empty its whole cache at each sync, which takes tens
//! of milliseconds. There a sync only hands the data to the drive, and [`drive`] does the rest.

use std::fs::File;
use std::io;
use std::path::Path;

/// What `file` holds. It must be open for writing.
pub fn content(file: &File) -> io::Result<()> {
    cfg_select! {
        target_os = "macos" => Ok(rustix::fs::fsync(file)?),
        _ => file.sync_data(),
    }
}

/// As [`content`], and also the file's own metadata.
pub fn whole(file: &File) -> io::Result<()> {
    if cfg!(target_os = "macos") { content(file) } else { file.sync_all() }
}

/// The names in the folder at `path`. Windows cannot open a folder as a file, and NTFS keeps its
/// own log of them.
pub fn folder(path: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { whole(&File::open(path)?) }
}

/// Has the drive under the folder `path` store all that it was handed. Call it before destroying
/// something whose only copy was just written.
pub fn drive(path: &Path) {
    if cfg!(target_os = "macos") {
        // Network file systems refuse this, and have no stronger promise to give.
        File::open(path).and_then(|folder| folder.sync_all()).ok();
    }
}
