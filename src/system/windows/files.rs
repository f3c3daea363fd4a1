//! Making and moving files, among other programs that may hold them open.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::{Duration, SystemTime};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE,
    FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA,
};

pub use super::privacy::{MAKE_PRIVATE, is_open_to_others, make_private_folder};
use super::{privacy, win32};
use crate::system::mode;

/// A file gets its access rules from the folder that it is made in, and keeps them when it moves.
/// So a draft that was made in our private store would shut others out of the user's file.
pub const DRAFTS_MAY_MOVE: bool = false;
pub(super) const SHARED_WITH_ALL: u32 = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// Virus scanners and indexers hold each new file for a moment, so these errors are waited out for
/// about a second.
fn patiently<T>(passing: &[u32], act: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for pause in (0..10).map(|round| Duration::from_millis(1 << round)) {
        match act() {
            Err(error) if passing.iter().any(|code| has_code(&error, *code)) => {
                std::thread::sleep(pause);
            }
            done => return done,
        }
    }
    act()
}

pub(super) fn has_code(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}

pub fn open(options: &OpenOptions, path: &Path) -> io::Result<File> {
    patiently(&[ERROR_SHARING_VIOLATION], || options.open(path))
}

/// Opens a file or a folder, with just the rights in `access`.
pub(super) fn open_for(access: u32, path: &Path) -> io::Result<File> {
    File::options().access_mode(access).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

/// A new file is as private as its folder.
pub fn options_with(_mode: u32) -> OpenOptions {
    File::options()
}

/// Readies `draft` to take the place of the file at `old`, if there is one.
pub fn take_after(draft: &File, old: &Path, mode: Option<u32>) -> io::Result<()> {
    privacy::copy_own_rules(old, draft)?;
    if mode.is_some_and(|mode| !mode::is_writable(mode)) {
        let mut permissions = draft.metadata()?.permissions();
        permissions.set_readonly(true);
        draft.set_permissions(permissions)?;
    }
    Ok(())
}

/// On NTFS the standard library replaces even a file that is open, unless its holder forbids that.
/// A read-only file is never replaced, so it is made writable first.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let old = fs::symlink_metadata(to).ok();
    if old.as_ref().is_some_and(fs::Metadata::is_dir) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let read_only = old.map(|old| old.permissions()).filter(fs::Permissions::readonly);
    if let Some(mut permissions) = read_only.clone() {
        #[expect(clippy::permissions_set_readonly_false, reason = "it is only a flag here")]
        permissions.set_readonly(false);
        fs::set_permissions(to, permissions)?;
    }
    let renamed =
        patiently(&[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED], || fs::rename(from, to));
    if let Some(permissions) = read_only.filter(|_| renamed.is_err()) {
        fs::set_permissions(to, permissions).ok();
    }
    renamed
}

/// Without the `\\?\` that the standard library puts in front, which git does not take and people
/// do not know. `dunce` leaves it on long paths, which would then seem to lie outside their project.
/// The standard library puts it back wherever a long path needs it.
pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = fs::canonicalize(path)?;
    let mut components = path.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return Ok(path) };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!(r"{}:\", char::from(letter)),
        Prefix::VerbatimUNC(server, share) => {
            format!(r"\\{}\{}\", server.display(), share.display())
        }
        _ => return Ok(path),
    };
    Ok(Path::new(&start).components().chain(components.skip(1)).collect())
}

/// This needs Developer Mode or an administrator. A link must say whether it leads to a folder.
pub fn make_link(target: &[u8], link: &Path) -> io::Result<()> {
    let target = str::from_utf8(target).map_err(io::Error::other)?.replace('/', r"\");
    if link.with_file_name(&target).is_dir() {
        symlink_dir(target, link)
    } else {
        symlink_file(target, link)
    }
}

/// A file that was opened for appending lacks the right to be cut.
pub fn shorten(file: &File, length: u64) -> io::Result<()> {
    win32::reopen(file, FILE_WRITE_DATA, SHARED_WITH_ALL)?.set_len(length)
}

pub fn touch(path: &Path) -> io::Result<()> {
    open_for(FILE_WRITE_ATTRIBUTES, path)?.set_modified(SystemTime::now())
}
