//! What a task's file held before the task changed it, and who else has had a hand in it.

use super::board::Board;
use crate::git::{FileKind, Repo};
use crate::model::capsule::Capsule;
use crate::model::file_history::{FileRecord, Ownership, Revision};
use crate::model::id::BlobId;
use crate::model::path::ProjectPath;
use crate::model::version::Version;
use crate::record;
use crate::store::Store;
use crate::system::files::Stamp;
use crate::system::mode;

/// A run of a task's changes to one file.
pub(crate) struct Span {
    /// The first change that is certainly the task's, if any is.
    first: Revision,
    /// The change before that, which one of the task's commands may have made.
    doubtful: Option<Revision>,
    /// Someone else changed the file after `first`.
    pub is_shared: bool,
}

/// What a file held before a [`Span`].
pub(crate) struct Origin {
    pub version: Version,
    pub content: Option<Vec<u8>>,
    /// That version itself holds a change which may be the task's.
    pub is_in_doubt: bool,
}

impl Span {
    /// `others` is what other tasks have recorded of the file.
    pub fn of(revisions: &[Revision], others: &[&FileRecord]) -> Option<Self> {
        let certain = revisions.iter().position(|revision| !revision.is_uncertain).unwrap_or(0);
        let (first, later) = revisions[certain..].split_first()?;
        // What a neighbour wrote after our snapshot is not the doing of one of our commands.
        let is_neighbours = others.iter().any(|record| record.current.same_content(&first.before));
        let doubtful = revisions
            .first()
            .filter(|it| !is_neighbours && (certain > 0 || it.earlier_in.is_some()));
        let is_shared = later.iter().any(|revision| revision.after_others)
            || others.iter().any(|record| record.seq > first.seq);
        Some(Self {
            first: Revision { earlier_in: None, ..first.clone() },
            doubtful: doubtful.cloned(),
            is_shared,
        })
    }
}

/// A doubtful change counts as the task's only if the user has `included` the file, or if it
/// made the file: the user or a pull may have changed one that was there.
pub(crate) fn origin_of(
    store: &Store,
    tree: &Repo,
    path: &ProjectPath,
    span: &Span,
    included: bool,
) -> Origin {
    let (version, content) = version_before(store, tree, path, &span.first);
    match span.doubtful.as_ref().map(|revision| version_before(store, tree, path, revision)) {
        Some((version, content))
            if included || version == Version::Absent && !tree.is_tracked(path) =>
        {
            Origin { version, content, is_in_doubt: false }
        }
        earlier => {
            let is_in_doubt = earlier.is_some_and(|(earlier, _)| !earlier.same_content(&version));
            Origin { version, content, is_in_doubt }
        }
    }
}

/// The version before `revision`, with its content where we can get that.
pub(crate) fn version_before(
    store: &Store,
    tree: &Repo,
    path: &ProjectPath,
    revision: &Revision,
) -> (Version, Option<Vec<u8>>) {
    // A snapshot lists no ignored file, and would have it pass for one that was not there.
    let earlier = revision
        .earlier_in
        .as_ref()
        .and_then(|id| record::read_manifest(store, id))
        .filter(|_| !tree.is_ignored(path));
    let version = match earlier.map(|manifest| manifest.version(path)) {
        None | Some(Version::Unknown) => revision.before.clone(),
        Some(version) => version,
    };
    let Version::Committed { commit } = &version else {
        let content = version.blob().and_then(|id| store.blob(id));
        return (version, content);
    };
    match tree.file_in(commit, path) {
        Ok(Some((kind, content))) => {
            let blob = BlobId::of(&content);
            let version = match &revision.before {
                // Git knows only two modes, and our own look at the same content knows the real one.
                seen if seen.blob() == Some(&blob) => seen.clone(),
                _ if kind == FileKind::Link => Version::Link { blob },
                _ => Version::File { blob, mode: likely_mode(tree, path, kind) },
            };
            (version, Some(content))
        }
        Ok(None) => (Version::Absent, None),
        Err(_) => (Version::Unknown, None),
    }
}

/// A private file must not come back readable by all, so only the executable bit is git's to say.
fn likely_mode(tree: &Repo, path: &ProjectPath, kind: FileKind) -> u32 {
    let target = path.under(&tree.root);
    let present = Stamp::of(&target).filter(|_| !target.is_symlink()).map(|stamp| stamp.mode);
    mode::with_executable(present.unwrap_or(mode::ORDINARY), kind == FileKind::Executable)
}

impl Board {
    /// The other tasks that are known to have written `path` in the worktree of `capsule`.
    pub(crate) fn other_writers<'a>(
        &'a self,
        capsule: &'a Capsule,
        path: &'a ProjectPath,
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
