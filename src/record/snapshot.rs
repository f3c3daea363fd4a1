//! Snapshots: HEAD, and copies of the files that differ from it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::git::{Dirty, Repo, TreeStatus};
use crate::model::error::Result;
use crate::model::event::Snapshot;
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::time::Time;
use crate::model::version::{Change, Head, Version};
use crate::store::{Copying, LARGEST_COPY, Store};
use crate::system;
use crate::system::files::Stamp;
use crate::workspace::Workspace;

/// The most files that one snapshot lists, and the most bytes that it reads.
const MOST_FILES: usize = 5_000;
const MOST_BYTES: u64 = 256 * 1024 * 1024;
/// A file may change again within one tick of its clock, so a stamp this fresh proves nothing.
const STAMP_SETTLES_IN: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub head: Head,
    files: BTreeMap<ProjectPath, Listed>,
    /// Some files that differ from HEAD are not listed.
    truncated: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Listed {
    version: Version,
    stamp: Option<Stamp>,
}

/// The tree now, beside the tree at the task's last snapshot.
pub(crate) struct TreeComparison {
    pub manifest: Manifest,
    pub changes: Vec<Change>,
}

impl Manifest {
    /// What `path` held when this was taken, unless git ignores it.
    pub fn version(&self, path: &ProjectPath) -> Version {
        match (self.files.get(path), &self.head.commit) {
            (Some(listed), _) => listed.version.clone(),
            (None, _) if self.truncated => Version::Unknown,
            (None, Some(commit)) => Version::Committed { commit: commit.clone() },
            (None, None) => Version::Absent,
        }
    }

    pub fn listed(&self, path: &ProjectPath) -> Option<&Version> {
        self.files.get(path).map(|listed| &listed.version)
    }
}

pub(crate) fn read_manifest(store: &Store, id: &BlobId) -> Option<Manifest> {
    serde_json::from_slice(&store.blob(id)?).ok()
}

/// A new snapshot of `task`'s tree, whose copies are in the store by then.
pub(crate) fn take_snapshot(workspace: &Workspace, task: &Task, asked: Time) -> Result<Snapshot> {
    let repo = workspace.tree_of(task);
    let TreeComparison { manifest, changes } =
        compare_tree(&workspace.store, &repo, task, &repo.status()?, Copying::UnlessCredential)?;
    let blob = workspace.store.keep(&serde_json::to_vec(&manifest).unwrap_or_default())?;
    Ok(Snapshot { task: task.id.clone(), asked, head: manifest.head, manifest: blob, changes })
}

pub(crate) fn compare_tree(
    store: &Store,
    repo: &Repo,
    task: &Task,
    status: &TreeStatus,
    copying: Copying,
) -> Result<TreeComparison> {
    let earlier = task.manifest.as_ref().and_then(|id| read_manifest(store, id));
    if earlier.is_none() && copying == Copying::No {
        return Ok(TreeComparison { manifest: Manifest::default(), changes: Vec::new() });
    }
    let manifest = list_files(store, repo, status, earlier.as_ref(), copying)?;
    let Some(earlier) = earlier else {
        return Ok(TreeComparison { manifest, changes: Vec::new() });
    };
    let mut changes = Vec::new();
    let only_earlier = earlier.files.keys().filter(|path| !manifest.files.contains_key(*path));
    for path in manifest.files.keys().chain(only_earlier) {
        let after = match manifest.listed(path) {
            Some(version) => version.clone(),
            None => store.capture(&repo.root, path, Copying::No)?,
        };
        let is_new = status.dirty.get(path) == Some(&Dirty::New)
            && earlier.head.commit == manifest.head.commit;
        let before = match earlier.version(path) {
            Version::Committed { .. } if is_new => Version::Absent,
            version => version,
        };
        if before != Version::Unknown && after != Version::Unknown && !before.same_content(&after) {
            // A deletion has no time, but is no later than its folder's. For the task's own
            // files that is taken, so that another's deletion never passes for the task's.
            let depth = if task.files.contains_key(path) { usize::MAX } else { 1 };
            let stamp = path.under(&repo.root).ancestors().take(depth).find_map(Stamp::of);
            let at = stamp.map(|stamp| stamp.changed);
            changes.push(Change { path: path.clone(), before, after, at });
        }
    }
    Ok(TreeComparison { manifest, changes })
}

/// Reads only the files whose stamp differs from that in `earlier`.
fn list_files(
    store: &Store,
    repo: &Repo,
    status: &TreeStatus,
    earlier: Option<&Manifest>,
    copying: Copying,
) -> Result<Manifest> {
    let mut paths: Vec<_> = status.dirty.iter().collect();
    // Where there are too many, an unignored dependency folder must not crowd out real work.
    paths.sort_by_cached_key(|(path, dirty)| (**dirty, path.matches('/').count()));
    let truncated = status.truncated || paths.len() > MOST_FILES;
    let (settled, mut bytes) = (system::now().minus(STAMP_SETTLES_IN), 0);
    let mut files = BTreeMap::new();
    for (path, _) in paths.into_iter().take(MOST_FILES) {
        let stamp = Stamp::of(&path.under(&repo.root));
        let unchanged = earlier
            .and_then(|it| it.files.get(path))
            .filter(|it| stamp.is_some() && it.stamp == stamp);
        let version = match unchanged {
            Some(listed) => listed.version.clone(),
            None if bytes > MOST_BYTES => Version::Unknown,
            None => {
                bytes += stamp
                    .map(|stamp| stamp.bytes)
                    .filter(|size| *size <= LARGEST_COPY)
                    .unwrap_or(0);
                store.capture(&repo.root, path, copying)?
            }
        };
        files.insert(
            path.clone(),
            Listed { version, stamp: stamp.filter(|stamp| stamp.changed < settled) },
        );
    }
    Ok(Manifest { head: status.head.clone(), files, truncated })
}
