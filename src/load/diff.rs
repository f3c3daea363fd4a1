//! What a task has changed in its files, against what they held before it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use super::drift::{Drift, FileState, TaskFile};
use crate::git::Repo;
use crate::model::capsule::Capsule;
use crate::model::file_history::Ownership;
use crate::model::path::ProjectPath;
use crate::model::text::{is_unprintable, quoted};
use crate::model::version::Version;
use crate::record::Contents;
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
        unified(&file.path, file.ownership, file.state, both_sides(&workspace.store, &tree, file))
    };
    drift.files.iter().map(diff).filter(|diff| diff.patch.as_deref() != Some("")).collect()
}

fn both_sides(store: &Store, tree: &Repo, file: &TaskFile) -> Option<(String, String)> {
    let mut contents = Contents::new(store, tree, &file.path);
    let origin = match file.record.origin() {
        _ if redact::is_credential_path(&file.path) => return None,
        // Nobody kept a copy of what a transcript tells of, so the last commit is the best there is.
        Version::Unknown => contents.in_commit(Some(&tree.holding(&file.path).0.head_commit()?)),
        origin => origin.clone(),
    };
    Some((text_of(&mut contents, &origin)?, text_of(&mut contents, &file.live)?))
}

/// None for a binary file or a credential, or if there is no copy.
pub(super) fn text_of(contents: &mut Contents, version: &Version) -> Option<String> {
    let is_absent = contents.resolve(version) == Version::Absent;
    let content = if is_absent { Vec::new() } else { contents.content(version)? };
    let is_text = !content.contains(&0) && !redact::is_credential_content(&content);
    is_text.then(|| String::from_utf8_lossy(&content).into_owned())
}

/// How many lines are added and removed on the way from `old` to `new`.
pub(super) fn line_counts(old: &str, new: &str) -> (usize, usize) {
    counts_in(&by_lines(old, new))
}

/// The unified diff from `old` to `new`, with no header and no masking.
pub fn patch(old: &str, new: &str) -> String {
    by_lines(old, new).unified_diff().to_string()
}

/// Compares bytes, as merging does, so that the executable holds the algorithms only once.
fn by_lines<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, [u8]> {
    TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(old.as_bytes(), new.as_bytes())
}

fn counts_in(lines: &TextDiff<'_, '_, [u8]>) -> (usize, usize) {
    let count = |tag| lines.iter_all_changes().filter(|change| change.tag() == tag).count();
    (count(ChangeTag::Insert), count(ChangeTag::Delete))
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
        let lines = by_lines(&old, &new);
        (diff.added, diff.removed) = counts_in(&lines);
        let name = |side| match format!("{side}/{path}") {
            name if name.contains(is_unprintable) => quoted(&name),
            name => name,
        };
        let patch = lines.unified_diff().header(&name("a"), &name("b")).to_string();
        diff.patch = Some(redact::mask(&patch).into_owned());
    }
    diff
}
