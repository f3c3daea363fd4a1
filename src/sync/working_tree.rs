//! What of a task's work in the local repository can reach another machine.

use std::collections::BTreeSet;

use super::changes::holds_secret;
use super::{Carried, CarriedFile, Outgoing, PathCheck};
use crate::git::{Repo, TreeStatus};
use crate::model::error::{AtPath, Result};
use crate::model::id::TaskId;
use crate::model::line_endings;
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::task::Task;
use crate::system::files::Stamp;
use crate::system::mode;
use crate::{phrase, redact};

/// Those of the tasks just `sent` whose commit a receiver cannot fetch.
pub fn unpushed_tasks(repo: &Repo, outgoing: &[Outgoing], sent: &[TaskId]) -> Vec<TaskId> {
    let sent: BTreeSet<_> = sent.iter().collect();
    let open = outgoing
        .iter()
        .map(|it| it.task)
        .filter(|it| it.closing.is_none() && sent.contains(&it.id));
    let heads: Vec<_> =
        open.filter_map(|task| Some((task, task.head.as_ref()?.commit.clone()?))).collect();
    let commits =
        Vec::from_iter(BTreeSet::from_iter(heads.iter().map(|(_, commit)| commit.clone())));
    let unpushed = repo.unpushed(&repo.commits(&commits)).unwrap_or_default();
    heads
        .iter()
        .filter(|(_, commit)| unpushed.contains(commit))
        .map(|(task, _)| task.id.clone())
        .collect()
}

/// Whether the tree holds the task's work now. On another branch, or with the work stashed, it does
/// not, and the files that were sent last must not be replaced.
pub fn holds_work(task: &Task, status: &TreeStatus) -> bool {
    let Some(head) = &task.head else { return true };
    let is_put_away = head.commit == status.head.commit
        && !task.files.is_empty()
        && !task.files.keys().any(|path| status.dirty.contains_key(path))
        && task.commits.is_empty();
    head.branch == status.head.branch && !is_put_away
}

/// The file at `path`, ready to be added to `carried`, or the reason why it must stay here.
pub fn read_to_carry(
    tree: &Repo,
    path: &ProjectPath,
    carried: &Carried,
) -> Result<std::result::Result<CarriedFile, Phrase>> {
    let (whole, stamp) = (path.under(&tree.root), Stamp::of(&path.under(&tree.root)));
    if let Some(reason) =
        reason_to_withhold(tree, path).or(carried.lacks_room_for(stamp.map_or(0, |it| it.bytes)))
    {
        return Ok(Err(reason));
    }
    let content = stamp.map(|_| std::fs::read(&whole).at(&whole)).transpose()?;
    if content.as_ref().is_some_and(|it| holds_secret(path, it)) {
        return Ok(Err(credential()));
    }
    let as_in_git = content.as_deref().and_then(line_endings::to_lf);
    let as_in_git = as_in_git.filter(|_| tree.checks_out_crlf(path));
    let mut file = CarriedFile::new(path, as_in_git.or(content));
    file.executable = stamp.is_some_and(|it| mode::is_executable(it.mode));
    Ok(Ok(file))
}

/// Why `path` may neither be carried nor be written, whatever it holds.
pub fn reason_to_withhold(tree: &Repo, path: &ProjectPath) -> Option<Phrase> {
    if let Some(objection) = PathCheck::new(&tree.root).objection(path) {
        return Some(objection.reason());
    }
    let is_special = || path.under(&tree.root).symlink_metadata().is_ok_and(|it| !it.is_file());
    match () {
        () if is_special() => Some(not_a_file()),
        () if redact::is_credential_path(path) => Some(credential()),
        () if tree.is_ignored(path) => Some(phrase!("git ignores it", "o git o ignora")),
        () => None,
    }
}

pub fn not_a_file() -> Phrase {
    phrase!("it is not a plain file here", "não é um arquivo comum aqui")
}

fn credential() -> Phrase {
    phrase!("it looks as if it holds a credential", "parece conter uma credencial")
}
