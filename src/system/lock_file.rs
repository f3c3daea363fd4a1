//! A lock that is a file's existence, for state that we share with programs which lock that way.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files::{self, DRAFT, FileId};
use super::lock;

const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(15);
/// The other programs take a lock of this age for abandoned, and so do we.
const ABANDONED_AFTER: Duration = Duration::from_secs(15);
/// How the token in a lock of ours begins.
const OURS: &str = "rethread-";

/// Held until it is dropped.
pub struct LockFile {
    path: PathBuf,
    file: File,
}

impl LockFile {
    /// Makes the file `path`, from a draft in `drafts`. Fails with [`ErrorKind::TimedOut`] if
    /// another's stays there.
    pub fn take(path: &Path, drafts: &Path) -> io::Result<Self> {
        let (began, beside) = (Instant::now(), path.parent().unwrap_or(drafts));
        let drafts = files::folder_for_drafts(Some(drafts)).unwrap_or(beside);
        loop {
            let created = create(path, drafts).or_else(|error| match error.kind() {
                ErrorKind::AlreadyExists => Err(error),
                _ => create(path, beside),
            });
            match created {
                Ok(file) => return Ok(Self { path: path.to_owned(), file }),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                Err(_) if began.elapsed() >= PATIENCE => {
                    return Err(io::Error::new(
                        ErrorKind::TimedOut,
                        "another process holds the lock",
                    ));
                }
                Err(_) => {}
            }
            // Opening anything but a plain file could block.
            let held = path.is_file().then(|| File::open(path).ok()).flatten();
            held.filter(is_abandoned).inspect(|file| remove(path, file));
            std::thread::sleep(PAUSE);
        }
    }
}

impl Drop for LockFile {
    fn drop(&mut self) {
        remove(&self.path, &self.file);
    }
}

/// The file appears whole. It also has the kernel's lock on it, which shows that we are still
/// alive.
fn create(path: &Path, folder: &Path) -> io::Result<File> {
    let mut draft = tempfile::Builder::new().prefix(DRAFT).tempfile_in(folder)?;
    let (pid, now) = (std::process::id(), super::now());
    let token = format!("{OURS}{pid}-{}", now.0);
    let holder = serde_json::json!({"pid": pid, "token": token, "at": now.to_string()});
    draft.as_file_mut().write_all(holder.to_string().as_bytes())?;
    lock::exclusive(draft.as_file(), PATIENCE)?;
    Ok(draft.persist_noclobber(path)?)
}

fn is_abandoned(file: &File) -> bool {
    let age = file.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
    let is_ours = io::read_to_string(file.take(200)).is_ok_and(|text| text.contains(OURS));
    age > Some(ABANDONED_AFTER) || is_ours && lock::exclusive(file, Duration::ZERO).is_ok()
}

/// Leaves `path` alone if another holder's file has taken the place of `file`.
fn remove(path: &Path, file: &File) {
    if FileId::of_open(file).is_ok_and(|held| FileId::of(path) == Some(held)) {
        fs::remove_file(path).ok();
    }
}
