//! Exact copies of working files, named by their content. They are unmasked, and stay local.

mod chunks;
mod codec;
mod loose;
mod pack;
mod removal;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

pub use removal::STORE_CEILING;

use super::Store;
use crate::model::error::Result;
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::redact;
use crate::system::access::is_denied;
use crate::system::files::absent_is_none;
use crate::system::mode;

/// A larger file is neither copied nor hashed.
pub const LARGEST_COPY: u64 = 64 * 1024 * 1024;
/// A larger content goes to the pack, where its versions share what did not change.
const LARGEST_LOOSE: usize = 64 * 1024;
/// A commit to the pack waits for the disk about as long as this many loose copies do.
const FEWEST_PACKED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copying {
    /// Only find out what the file holds.
    No,
    UnlessCredential,
    /// For state files, whose names may say anything.
    Always,
}

impl Store {
    /// What is at `path` under `root` now. A file that cannot be read is unknown.
    pub fn capture(&self, root: &Path, path: &ProjectPath, copying: Copying) -> Result<Version> {
        observe(root, path, copying, |id, content| self.write_copy(id, content))
    }

    /// As [`capture`](Self::capture) for each of `paths`, with one commit to disk for them all.
    pub fn capture_all(
        &self,
        root: &Path,
        paths: &[ProjectPath],
        copying: Copying,
    ) -> Result<Vec<Version>> {
        if paths.len() < FEWEST_PACKED || copying == Copying::No {
            return paths.iter().map(|path| self.capture(root, path, copying)).collect();
        }
        self.write_packed(|write| {
            paths.iter().map(|path| observe(root, path, copying, write)).collect()
        })
    }

    pub fn keep(&self, content: &[u8]) -> Result<BlobId> {
        let id = BlobId::of(content);
        self.write_copy(&id, content)?;
        Ok(id)
    }

    /// None unless the store has exactly the content that `id` names.
    pub fn blob(&self, id: &BlobId) -> Option<Vec<u8>> {
        self.read_copy(id).ok()?
    }

    /// Whether a copy was kept and is still there. Only [`blob`](Self::blob) checks its content.
    pub fn has_copy(&self, version: &Version) -> bool {
        let Some(id) = version.blob() else { return false };
        self.loose_paths(id).any(|path| path.exists() && !is_denied(&path))
            || matches!(self.read_pack(), Ok(Some(pack)) if matches!(pack.root(id), Ok(Some(_))))
    }

    /// The files with a copy that no longer holds what its name says.
    pub fn damaged_blobs(&self) -> Vec<PathBuf> {
        // The name of a draft, or of a copy that a sweep has set aside, has a dot.
        let is_copy = |path: &PathBuf| {
            path.file_name().is_some_and(|name| !name.as_encoded_bytes().contains(&b'.'))
        };
        let is_damaged = |path: &PathBuf| matches!(loose::read(path), Ok(None)) && path.exists();
        let is_pack_fine = is_denied(&self.pack_path())
            || self.is_locked("copies")
            || self.read_pack().is_ok_and(|pack| pack.is_none_or(|pack| pack.is_whole()));
        let pack = (!is_pack_fine).then(|| self.pack_path());
        self.loose_files().filter(is_copy).filter(is_damaged).chain(pack).collect()
    }

    /// An error means that the copy may be in a file that could not be read.
    pub(super) fn read_copy(&self, id: &BlobId) -> Result<Option<Vec<u8>>> {
        let packed = || {
            let content = self.read_pack()?.map_or(Ok(None), |pack| pack.content(id))?;
            Ok(content.filter(|content| BlobId::of(content) == *id))
        };
        let loose = self.loose_paths(id).map(|path| loose::read(&path));
        let mut missing = Ok(None);
        for found in loose.chain(std::iter::once_with(packed)) {
            match found {
                Ok(Some(_)) => return found,
                Ok(None) => {}
                Err(_) => missing = found,
            }
        }
        missing
    }

    fn write_copy(&self, id: &BlobId, content: &[u8]) -> Result<()> {
        if content.len() <= LARGEST_LOOSE {
            return self.write_loose(id, content);
        }
        self.write_packed(|write| write(id, content))
    }

    /// Has `job` write its copies to the pack. If that is busy or damaged they are written loose,
    /// because the next step may destroy the originals.
    fn write_packed<T>(&self, job: impl Fn(&WriteCopy) -> Result<T>) -> Result<T> {
        let packed = self.write_pack().and_then(|pack| {
            let done = job(&|id, content| pack.put(id, content))?;
            pack.commit().map(|()| done)
        });
        packed.or_else(|_| job(&|id, content| self.write_loose(id, content)))
    }
}

type WriteCopy<'a> = dyn Fn(&BlobId, &[u8]) -> Result<()> + 'a;

/// Reads what is at `path`, and gives it to `write` if it is to be copied.
fn observe(
    root: &Path,
    path: &ProjectPath,
    copying: Copying,
    write: impl Fn(&BlobId, &[u8]) -> Result<()>,
) -> Result<Version> {
    let Some((version, content)) = read_version(&path.under(root)) else {
        return Ok(Version::Unknown);
    };
    let is_credential =
        || redact::is_credential_path(path) || redact::is_credential_content(&content);
    let copies =
        copying == Copying::Always || copying == Copying::UnlessCredential && !is_credential();
    if let Some(blob) = version.blob().filter(|_| copies) {
        write(blob, &content)?;
    }
    Ok(version)
}

fn read_version(path: &Path) -> Option<(Version, Vec<u8>)> {
    let Some(metadata) = absent_is_none(fs::symlink_metadata(path)).ok()? else {
        return Some((Version::Absent, Vec::new()));
    };
    if metadata.is_symlink() {
        let target = fs::read_link(path).ok()?.into_os_string().into_encoded_bytes();
        Some((Version::Link { blob: BlobId::of(&target) }, target))
    } else if !metadata.is_file() {
        None
    } else if metadata.len() > LARGEST_COPY {
        let modified = metadata.modified().ok()?.into();
        Some((Version::Large { bytes: metadata.len(), modified }, Vec::new()))
    } else {
        let content = fs::read(path).ok()?;
        Some((Version::File { blob: BlobId::of(&content), mode: mode::of(&metadata) }, content))
    }
}
