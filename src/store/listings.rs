//! The latest listing of each worktree, which the next look is compared with.

use std::path::PathBuf;

use super::Store;
use crate::model::error::Result;
use crate::model::id::digest;
use crate::system::files;

const FOLDER: &str = "trees";

impl Store {
    pub fn listing(&self, worktree: &str) -> Option<Vec<u8>> {
        std::fs::read(self.listing_path(worktree)).ok()
    }

    pub fn keep_listing(&self, worktree: &str, listing: &[u8]) -> Result<()> {
        files::make_private_folder(&self.folder.join(FOLDER))?;
        files::replace_private(&self.listing_path(worktree), listing)
    }

    /// Removes the listings of all worktrees but `kept`, so that their copies can go.
    pub fn drop_listings(&self, kept: &[String]) -> Result<()> {
        let kept: Vec<_> = kept.iter().map(|worktree| self.listing_path(worktree)).collect();
        let is_listing = |path: &PathBuf| path.extension().is_some_and(|it| it == "json");
        let others = self.files_in(FOLDER).filter(|path| is_listing(path) && !kept.contains(path));
        others.into_iter().try_for_each(|path| files::remove_all(&path))
    }

    fn listing_path(&self, worktree: &str) -> PathBuf {
        self.folder.join(FOLDER).join(format!("{}.json", digest(&[worktree.as_bytes()], 12)))
    }
}
