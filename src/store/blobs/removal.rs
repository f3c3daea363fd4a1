//! Removing copies, beside writers that may keep the same content again at any moment.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::model::error::{AtPath, Result};
use crate::model::id::BlobId;
use crate::model::time::Time;
use crate::store::{Store, attachments, is_older};
use crate::system;
use crate::system::files::{self, Stamp, absent_is_none};

/// Past this size, `gc` drops versions that nothing was promised for.
pub const STORE_CEILING: u64 = 1024 * 1024 * 1024;

const SET_ASIDE: &str = "sweeping";

impl Store {
    /// Removes copies from `expendable`, in its order, until the store holds at most `ceiling`
    /// bytes, and counts them. A copy stays if a tree's last look names it, or if it is kept again
    /// meanwhile.
    pub fn shrink_to(&self, ceiling: u64, expendable: &[BlobId]) -> Result<usize> {
        let began = system::now();
        let mut excess = self.size().saturating_sub(ceiling);
        let mut in_trees = BTreeSet::new();
        if excess == 0 || !self.add_named_by_trees(&mut in_trees)? {
            return Ok(0);
        }
        std::thread::sleep(Stamp::CLOCK_LAG);
        let (mut pack, mut removed) = (self.prune_pack()?, 0);
        for id in expendable.iter().filter(|id| !in_trees.contains(id.as_str())) {
            if excess <= pack.as_ref().map_or(Ok(0), |pack| pack.bytes_freed())? {
                break;
            }
            let mut is_removed =
                pack.as_mut().map_or(Ok(false), |pack| pack.remove(id.as_str(), began))?;
            for path in self.loose_paths(id) {
                let bytes = Stamp::of(&path).map_or(0, |stamp| stamp.bytes);
                if remove_file(&path, Some(began))? {
                    (excess, is_removed) = (excess.saturating_sub(bytes), true);
                }
            }
            removed += usize::from(is_removed);
        }
        pack.map_or(Ok(()), |pack| pack.commit())?;
        Ok(removed)
    }

    /// Removes each copy and attachment that was last kept before the `cutoff` for its name, and
    /// counts them. One without a cutoff stays. No trace is left of those in `erased`.
    pub(in crate::store) fn remove_copies(
        &self,
        cutoff: impl Fn(&str) -> Option<Time>,
        erased: &BTreeSet<String>,
    ) -> Result<usize> {
        let mut removed = BTreeSet::new();
        for path in self.loose_files().chain(self.files_in(attachments::FOLDER)) {
            let name = path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
            if remove_file(&path, cutoff(&name))? {
                removed.insert(name);
            }
        }
        let Some(mut pack) = self.prune_pack()? else { return Ok(removed.len()) };
        let mut must_scrub = false;
        for name in pack.names()? {
            if cutoff(&name).map_or(Ok(false), |cutoff| pack.remove(&name, cutoff))? {
                must_scrub |= erased.contains(&name);
                removed.insert(name);
            }
        }
        pack.commit()?;
        if must_scrub {
            pack.scrub()?;
        }
        Ok(removed.len())
    }
}

/// Removes the file if it is older than `cutoff`, and says whether it did. A file that a killed
/// sweep had set aside is otherwise put back.
fn remove_file(path: &Path, cutoff: Option<Time>) -> Result<bool> {
    let is_aside = path.extension().is_some_and(|it| it == SET_ASIDE);
    let proper = if is_aside { path.with_extension("") } else { path.to_owned() };
    let aside = proper.with_added_extension(SET_ASIDE);
    let is_unused = |path| cutoff.is_some_and(|cutoff| is_older(path, cutoff));
    if is_unused(path) {
        // Once it is renamed no writer can claim it, so a second look is final.
        absent_is_none(fs::rename(path, &aside)).at(path)?;
    } else if !is_aside {
        return Ok(false);
    }
    if is_unused(&aside) {
        files::remove_all(&aside).map(|()| true)
    } else {
        absent_is_none(fs::rename(&aside, &proper)).at(&aside).map(|_| false)
    }
}
