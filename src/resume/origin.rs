//! What a task's file held before the task changed it, and who else has had a hand in it.

use super::{Board, Project};
use crate::model::capsule::Capsule;
use crate::model::id::BlobId;
use crate::model::task::{FileRecord, Ownership, Revision};
use crate::model::version::Version;
use crate::repo::Repo;
use crate::system::files::Stamp;

const GIT_LINK_MODE: u32 = 0o120_000;

/// A run of a task's changes to one file.
pub(super) struct Span {
    pub first: Revision,
    /// Someone else changed the file after `first`.
    pub is_shared: bool,
}

impl Span {
    /// `others` is what other tasks have recorded of the file.
    pub fn of(revisions: &[Revision], others: &[&FileRecord]) -> Option<Self> {
        let (mut first, later) =
            revisions.split_first().map(|(first, later)| (first.clone(), later))?;
        // What a neighbour wrote after our snapshot is not the doing of one of our commands.
        if others.iter().any(|record| record.current.same_content(&first.before)) {
            first.earlier_in = None;
        }
        let is_shared = later.iter().any(|revision| revision.after_others)
            || others.iter().any(|record| record.seq > first.seq);
        Some(Self { first, is_shared })
    }
}

impl Project {
    /// The version before `revision`, with its content where we can get that.
    pub(super) fn origin(
        &self,
        tree: &Repo,
        path: &str,
        revision: &Revision,
    ) -> (Version, Option<Vec<u8>>) {
        // A snapshot lists no ignored file, and would have it pass for one that was not there.
        let earlier = revision
            .earlier_in
            .as_ref()
            .and_then(|id| self.manifest(id))
            .filter(|_| !tree.is_ignored(path));
        let version = match earlier.map(|manifest| manifest.version(path)) {
            None | Some(Version::Unknown) => revision.before.clone(),
            Some(version) => version,
        };
        let Version::Committed { commit } = &version else {
            let content = version.blob().and_then(|id| self.store.blob(id));
            return (version, content);
        };
        match tree.file_in(commit, path) {
            Ok(Some((git_mode, content))) => {
                let blob = BlobId::of(&content);
                let version = match &revision.before {
                    // Git knows only two modes, and our own look at the same content knows the real one.
                    seen if seen.blob() == Some(&blob) => seen.clone(),
                    _ if git_mode == GIT_LINK_MODE => Version::Link { blob },
                    _ => Version::File { blob, mode: likely_mode(tree, path, git_mode) },
                };
                (version, Some(content))
            }
            Ok(None) => (Version::Absent, None),
            Err(_) => (Version::Unknown, None),
        }
    }
}

/// A private file must not come back readable by all, so only the executable bit is git's to say.
fn likely_mode(tree: &Repo, path: &str, git_mode: u32) -> u32 {
    let target = tree.root.join(path);
    match Stamp::of(&target).filter(|_| !target.is_symlink()).map(|stamp| stamp.mode) {
        Some(mode) if git_mode & 0o100 == 0 => mode & !0o111,
        Some(mode) => mode | (mode & 0o444) >> 2,
        None => git_mode & 0o777,
    }
}

impl Board {
    /// The other tasks that are known to have written `path` in the worktree of `capsule`.
    pub(super) fn other_writers<'a>(
        &'a self,
        capsule: &'a Capsule,
        path: &'a str,
    ) -> impl Iterator<Item = (&'a Capsule, &'a FileRecord)> {
        let task = &capsule.task;
        let others = self
            .capsules
            .iter()
            .filter(|it| it.task.id != task.id && it.task.worktree == task.worktree);
        others
            .filter_map(move |other| Some((other, other.task.files.get(path)?)))
            .filter(|(_, record)| record.ownership == Ownership::Ours)
    }
}
