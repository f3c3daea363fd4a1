//! Copies that have a file each. Keeping one reads no index and takes no lock, which suits a hook.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::codec::{compress, decompress};
use crate::model::error::{AtPath, Result};
use crate::model::id::BlobId;
use crate::store::Store;
use crate::system::files::{absent_is_none, draft_in, keep_as, touch};
use crate::system::flush;

const COMPRESSED: &str = "copies";
/// Earlier releases kept every copy here, as it was. Nothing is added to it.
const UNCOMPRESSED: &str = "blobs";

impl Store {
    pub(super) fn write_loose(&self, id: &BlobId, content: &[u8]) -> Result<()> {
        let folder = self.folder.join(COMPRESSED);
        let (path, stored) = (folder.join(id.as_str()), compress(content));
        // The new date tells a sweep that a record of the copy is on its way. The file is read
        // afterwards, because a sweep may have set it aside between the opening and the dating.
        if touch(&path).is_ok() && fs::read(&path).is_ok_and(|found| found == stored) {
            return Ok(());
        }
        if !folder.exists() {
            self.create()?;
        }
        // One sync, after the rename, covers both. A copy torn by a power cut fails its hash.
        let mut draft = draft_in(&folder).at(&folder)?;
        draft.write_all(&stored).at(&path)?;
        keep_as(draft, &path).and_then(|file| flush::whole(&file)).at(&path)
    }

    /// Where the copy `id` may be.
    pub(super) fn loose_paths(&self, id: &BlobId) -> impl Iterator<Item = PathBuf> {
        let folders = [COMPRESSED, UNCOMPRESSED].into_iter().filter(|_| id.is_well_formed());
        folders.map(|folder| self.folder.join(folder).join(id.as_str()))
    }

    /// All their files, with drafts.
    pub(super) fn loose_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        self.files_in(COMPRESSED).chain(self.files_in(UNCOMPRESSED))
    }
}

/// None if the file is missing, or does not hold what its name says.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let stored = absent_is_none(fs::read(path)).at(path)?;
    let is_compressed = path.parent().is_some_and(|folder| folder.ends_with(COMPRESSED));
    let content = if is_compressed { stored.and_then(|it| decompress(&it)) } else { stored };
    Ok(content.filter(|content| path.ends_with(BlobId::of(content).as_str())))
}
