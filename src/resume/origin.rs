//! What a task's file held before the task changed it.

use super::Project;
use crate::model::id::BlobId;
use crate::model::task::Revision;
use crate::model::version::Version;
use crate::repo::Repo;

const GIT_LINK_MODE: u32 = 0o120_000;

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
                    _ => Version::File { blob, mode: git_mode & 0o777 },
                };
                (version, Some(content))
            }
            Ok(None) => (Version::Absent, None),
            Err(_) => (Version::Unknown, None),
        }
    }
}
