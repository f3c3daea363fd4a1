//! Exact copies of working files, named by their content. They are unmasked, and stay local.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Store;
use crate::model::error::{AtPath, Result};
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::redact;
use crate::system::access::is_denied;
use crate::system::files::{Stamp, absent_is_none, entries, touch};

/// A larger file is neither copied nor hashed.
pub const LARGEST_COPY: u64 = 16 * 1024 * 1024;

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
        let Some((version, content)) = read_version(&path.under(root)) else {
            return Ok(Version::Unknown);
        };
        let is_credential =
            || redact::is_credential_path(path) || redact::is_credential_content(&content);
        let copies =
            copying == Copying::Always || copying == Copying::UnlessCredential && !is_credential();
        if let Some(blob) = version.blob().filter(|_| copies) {
            self.write_blob(blob, &content)?;
        }
        Ok(version)
    }

    pub fn keep(&self, content: &[u8]) -> Result<BlobId> {
        let id = BlobId::of(content);
        self.write_blob(&id, content)?;
        Ok(id)
    }

    /// None unless the store has exactly the content that `id` names.
    pub fn blob(&self, id: &BlobId) -> Option<Vec<u8>> {
        let content = fs::read(self.blob_path(id)?).ok()?;
        (BlobId::of(&content) == *id).then_some(content)
    }

    pub fn has_copy(&self, version: &Version) -> bool {
        version
            .blob()
            .and_then(|id| self.blob_path(id))
            .is_some_and(|path| path.exists() && !is_denied(&path))
    }

    /// The copies that no longer hold what their names say.
    pub fn damaged_blobs(&self) -> Vec<PathBuf> {
        let is_damaged = |path: &PathBuf| {
            // A draft's name begins with a dot.
            let name =
                path.file_name().and_then(|it| it.to_str()).filter(|it| !it.starts_with('.'));
            name.is_some_and(|name| fs::read(path).is_ok_and(|it| BlobId::of(&it).as_str() != name))
        };
        entries(&self.folder.join("blobs")).filter(is_damaged).collect()
    }

    fn blob_path(&self, id: &BlobId) -> Option<PathBuf> {
        id.is_well_formed().then(|| self.folder.join("blobs").join(id.as_str()))
    }

    fn write_blob(&self, id: &BlobId, content: &[u8]) -> Result<()> {
        let Some(path) = self.blob_path(id) else { return Ok(()) };
        let is_whole = Stamp::of(&path).is_some_and(|stamp| stamp.bytes == content.len() as u64);
        // The new date tells a sweep that a record of the copy is on its way.
        if is_whole && !is_denied(&path) && touch(&path).is_ok() {
            return Ok(());
        }
        let folder = self.folder.join("blobs");
        if !folder.exists() {
            self.create()?;
        }
        // One sync, after the rename, covers both. A copy torn by a power cut fails its hash.
        let mut draft = tempfile::NamedTempFile::new_in(&folder).at(&folder)?;
        draft.write_all(content).at(&path)?;
        draft.persist(&path).map_err(Into::into).and_then(|file| file.sync_all()).at(&path)
    }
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
        Some((
            Version::File { blob: BlobId::of(&content), mode: Stamp::from(&metadata).mode },
            content,
        ))
    }
}
