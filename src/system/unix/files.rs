//! Making, moving and protecting files.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions, Permissions};
pub use std::fs::{canonicalize, rename};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::time::SystemTime;

use crate::system::identity::Stamp;

/// A file's mode is its own, so a draft may be made in any folder.
pub const DRAFTS_MAY_MOVE: bool = true;
/// The command that makes a folder private.
pub const MAKE_PRIVATE: &str = "chmod 700";

pub fn open(options: &OpenOptions, path: &Path) -> io::Result<File> {
    options.open(path)
}

/// Options that give a new file `mode`, less the umask.
pub fn options_with(mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.mode(mode);
    options
}

/// Readies `draft` to take the place of the file at `old`, if there is one.
pub fn take_after(draft: &File, old: &Path, mode: Option<u32>) -> io::Result<()> {
    if let Ok(old) = fs::symlink_metadata(old) {
        // Under `sudo` the file must keep its owner. Anyone but root is refused, harmlessly.
        fchown(draft, Some(old.uid()), Some(old.gid())).ok();
    }
    mode.map_or(Ok(()), |mode| draft.set_permissions(Permissions::from_mode(mode)))
}

pub fn make_link(target: &[u8], link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(OsStr::from_bytes(target), link)
}

pub fn shorten(file: &File, length: u64) -> io::Result<()> {
    file.set_len(length)
}

pub fn touch(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(SystemTime::now())
}

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().mode(0o700).create(path)
}

pub fn is_open_to_others(folder: &Path) -> bool {
    let is_open = |path: &Path| Stamp::of(path).is_some_and(|stamp| stamp.mode & 0o077 != 0);
    let has_no_modes =
        || tempfile::NamedTempFile::new_in(folder).is_ok_and(|it| is_open(it.path()));
    is_open(folder) && !has_no_modes()
}
