//! What the file system will let this process do.

use std::io::ErrorKind;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::FILE_READ_DATA;

use super::files::open_for;

/// Whether something is at `path` that we may not read, such as a file of another account's.
pub fn is_denied(path: &Path) -> bool {
    open_for(FILE_READ_DATA, path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
}

/// How many more bytes we may write under `folder`, if its file system tells.
pub fn free_bytes(folder: &Path) -> Option<u64> {
    // The name of a network share is taken only with a backslash at its end.
    let (folder, mut free) = (folder.join(""), 0);
    winsafe::GetDiskFreeSpaceEx(Some(folder.to_str()?), Some(&mut free), None, None).ok()?;
    Some(free)
}
