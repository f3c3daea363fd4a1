//! A listing of a worktree: where HEAD stands, and what each uncommitted file holds. The store
//! keeps the latest one of each worktree, with copies of its files.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::git::{Repo, TreeStatus};
use crate::model::error::Result;
use crate::model::path::ProjectPath;
use crate::model::time::Time;
use crate::model::version::{Head, Version};
use crate::store::{Copying, LARGEST_COPY, Store};
use crate::system::{self, files::Stamp};

/// The most files that one listing has, and the most bytes that are read for it.
const MOST_FILES: usize = 20_000;
const MOST_BYTES: u64 = 256 * 1024 * 1024;
/// A file may change again within one tick of its clock, so a stamp this fresh proves nothing.
const STAMP_SETTLES_IN: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TreeListing {
    /// When the look that made it began.
    pub began: Time,
    /// When the last look began whose findings are in a journal.
    pub recorded_look: Time,
    /// The HEAD of each repository, by its root. The worktree's own root is the empty path.
    pub heads: BTreeMap<ProjectPath, Head>,
    /// When a step last named each repository that would not be found otherwise.
    pub named_repos: BTreeMap<ProjectPath, Time>,
    pub files: BTreeMap<ProjectPath, Listed>,
    /// Some uncommitted files are not listed.
    pub truncated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub version: Version,
    stamp: Option<Stamp>,
}

impl TreeListing {
    /// The latest that was kept of `repo`.
    pub fn stored(store: &Store, repo: &Repo) -> Option<Self> {
        serde_json::from_slice(&store.listing(&repo.worktree())?).ok()
    }

    pub fn keep(&self, store: &Store, repo: &Repo) -> Result<()> {
        store.keep_listing(&repo.worktree(), &serde_json::to_vec(self).unwrap_or_default())
    }

    /// Lists the files that `status` has as uncommitted.
    pub fn of(
        (store, repo): (&Store, &Repo),
        status: &TreeStatus,
        earlier: &Self,
        copying: Copying,
    ) -> Result<Self> {
        let mut paths: Vec<_> = status.dirty.iter().collect();
        // Where there are too many, an unignored dependency folder must not crowd out real work.
        paths.sort_by_cached_key(|(path, dirty)| (**dirty, path.matches('/').count()));
        let truncated = status.truncated || paths.len() > MOST_FILES;
        let paths = paths.into_iter().take(MOST_FILES).map(|(path, _)| path);
        let files = earlier.read_again(store, repo, paths, copying)?;
        let mut heads = status.other_heads.clone();
        heads.insert(ProjectPath::default(), status.head.clone());
        Ok(Self { heads, files, truncated, ..Self::default() })
    }

    /// What `paths` hold now. Only files whose stamp has changed since this listing are read.
    pub fn read_again<'a>(
        &self,
        store: &Store,
        repo: &Repo,
        paths: impl Iterator<Item = &'a ProjectPath>,
        copying: Copying,
    ) -> Result<BTreeMap<ProjectPath, Listed>> {
        let (settled, mut bytes) = (system::now().minus(STAMP_SETTLES_IN), 0);
        let (mut files, mut unread, mut stamps) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut links = HashMap::new();
        for path in paths {
            // What a link to a folder leads to is a file of that other folder.
            let is_link = |folder: ProjectPath| {
                *links.entry(folder).or_insert_with_key(|it| it.under(&repo.root).is_symlink())
            };
            if path.folders().filter(|it| !it.is_empty()).any(is_link) {
                files.insert(path.clone(), Listed { version: Version::Absent, stamp: None });
                continue;
            }
            let stamp = Stamp::of(&path.under(&repo.root));
            match self.files.get(path).filter(|it| stamp.is_some() && it.stamp == stamp) {
                Some(listed) => drop(files.insert(path.clone(), listed.clone())),
                // With no stamp, it is read by a later look.
                None if bytes > MOST_BYTES => {
                    files.insert(path.clone(), Listed { version: Version::Unknown, stamp: None });
                }
                None => {
                    bytes += stamp.map(|it| it.bytes).filter(|it| *it <= LARGEST_COPY).unwrap_or(0);
                    unread.push(path.clone());
                    stamps.push(stamp.filter(|stamp| stamp.changed < settled));
                }
            }
        }
        let versions = store.capture_all(&repo.root, &unread, copying)?;
        let listed =
            versions.into_iter().zip(stamps).map(|(version, stamp)| Listed { version, stamp });
        files.extend(unread.into_iter().zip(listed));
        Ok(files)
    }

    /// The root and the HEAD of the repository that `path` is in.
    pub fn repo_of(&self, path: &ProjectPath) -> Option<(&ProjectPath, &Head)> {
        let holds =
            |(root, _): &(&ProjectPath, _)| path.below(root).is_some_and(|it| !it.leads_up());
        self.heads.iter().filter(holds).max_by_key(|(root, _)| root.len())
    }
}
