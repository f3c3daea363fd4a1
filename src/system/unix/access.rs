//! What the file system will let this process do.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::LazyLock;

use rustix::fs::{Access, access, statvfs};
use rustix::io::Errno;

static USER: LazyLock<u32> = LazyLock::new(|| rustix::process::geteuid().as_raw());

/// Whether something is at `path` that we may not read, such as a file that `sudo` left.
pub fn is_denied(path: &Path) -> bool {
    access(path, Access::READ_OK) == Err(Errno::ACCESS)
}

/// Whether `metadata` shows by itself that we may read the file, which spares asking.
pub(super) fn is_plainly_readable(metadata: &Metadata) -> bool {
    metadata.uid() == *USER && metadata.mode() & 0o400 != 0
}

/// How many more bytes we may write under `folder`, if its file system tells.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    let disk = statvfs(folder).ok().filter(|disk| disk.f_blocks > 0)?;
    // Some blocks are reserved for root.
    let blocks = if *USER == 0 { disk.f_bfree } else { disk.f_bavail };
    Some(blocks.saturating_mul(disk.f_frsize))
}
