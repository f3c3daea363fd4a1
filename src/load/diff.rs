//! What a task has changed in its files, against what they held before it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::drift::{Drift, FileState, TaskFile};
use super::origin::version_before;
use crate::git::Repo;
use crate::model::capsule::Capsule;
use crate::model::file_history::Ownership;
use crate::model::path::ProjectPath;
use crate::model::text::{is_unprintable, quoted};
use crate::model::version::Version;
use crate::redact;
use crate::store::Store;
use crate::workspace::Workspace;

/// After this long a diff settles for being correct rather than minimal.
const DIFF_PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FileDiff {
    pub path: ProjectPath,
    pub ownership: Ownership,
    pub state: FileState,
    pub added: usize,
    pub removed: usize,
    /// A unified diff, masked. None for a binary or credential file, or with no earlier copy.
    pub patch: Option<String>,
}

pub fn diff(workspace: &Workspace, capsule: &Capsule, drift: &Drift) -> Vec<FileDiff> {
    let tree = workspace.tree_of(&capsule.task);
    let diff = |file: &TaskFile| {
        unified(
            &file.path,
            file.ownership,
            file.state,
            both_sides(&workspace.store, &tree, drift, file),
        )
    };
    drift.files.iter().map(diff).filter(|diff| diff.patch.as_deref() != Some("")).collect()
}

fn both_sides(
    store: &Store,
    tree: &Repo,
    drift: &Drift,
    file: &TaskFile,
) -> Option<(String, String)> {
    let text = |content: Vec<u8>| {
        let is_text = !content.contains(&0) && !redact::is_credential_content(&content);
        is_text.then(|| String::from_utf8_lossy(&content).into_owned())
    };
    let old = match version_before(store, tree, &file.path, file.record.revisions.first()?) {
        _ if redact::is_credential_path(&file.path) => return None,
        (Version::Absent, _) => Vec::new(),
        // Nobody kept a copy of what a transcript tells of, so the last commit is the best there is.
        (Version::Unknown, _) => {
            tree.file_in(drift.now.commit.as_ref()?, &file.path).ok()?.unwrap_or_default().1
        }
        (_, content) => content?,
    };
    let path = file.path.under(&tree.root);
    let new = match file.live {
        Version::Absent => Vec::new(),
        Version::File { .. } => std::fs::read(path).ok()?,
        Version::Link { .. } => {
            std::fs::read_link(path).ok()?.into_os_string().into_encoded_bytes()
        }
        _ => return None,
    };
    Some((text(old)?, text(new)?))
}

/// `sides` is the file's old text and its new, where both can be shown.
pub(crate) fn unified(
    path: &ProjectPath,
    ownership: Ownership,
    state: FileState,
    sides: Option<(String, String)>,
) -> FileDiff {
    let mut diff =
        FileDiff { path: path.to_owned(), ownership, state, added: 0, removed: 0, patch: None };
    if let Some((old, new)) = sides {
        let lines = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(&old, &new);
        let count = |tag| lines.iter_all_changes().filter(|change| change.tag() == tag).count();
        (diff.added, diff.removed) = (count(ChangeTag::Insert), count(ChangeTag::Delete));
        let name = |side| match format!("{side}/{path}") {
            name if name.contains(is_unprintable) => quoted(&name),
            name => name,
        };
        let patch = lines.unified_diff().header(&name("a"), &name("b")).to_string();
        diff.patch = Some(redact::mask(&patch).into_owned());
    }
    diff
}
