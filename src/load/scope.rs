//! Which tasks a listing shows.

use std::collections::{BTreeMap, HashMap};

use super::board::Board;
use super::select::ranked;
use crate::model::capsule::Capsule;
use crate::model::file_history::{FileRecord, Ownership};
use crate::model::path::ProjectPath;
use crate::model::status::State;
use crate::model::task::Task;
use crate::workspace::Workspace;

/// A task with no changes to commit leaves `status` once this many others have come after it.
const RECENT_TASKS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// What may still need attention.
    Current,
    /// All that is neither done nor discarded.
    Open,
    All,
}

/// The best fit first.
pub fn in_scope<'a>(workspace: &Workspace, board: &'a Board, scope: Scope) -> Vec<&'a Capsule> {
    let mut capsules = ranked(&workspace.repo, board);
    capsules.retain(|capsule| scope == Scope::All || !capsule.state().is_closed());
    if scope != Scope::Current {
        return capsules;
    }
    let mut times: Vec<_> = board.capsules.iter().map(|capsule| capsule.task.last_at).collect();
    times.sort_unstable();
    let recent = times.iter().rev().nth(RECENT_TASKS - 1).copied().unwrap_or_default();
    let mut trees = BTreeMap::new();
    capsules.retain(|capsule| {
        let (task, is_recent) = (&capsule.task, capsule.task.last_at >= recent);
        if capsule.state() != State::Idle || capsule.outline.is_some() {
            return true;
        }
        if task.files.is_empty() {
            return is_recent && task.commits.is_empty();
        }
        let tree = trees
            .entry(&task.worktree)
            .or_insert_with(|| last_uncommitted_writes(workspace, board, task));
        // A file that is uncommitted again is the work of whoever wrote it last.
        let holds = |(path, file): (&ProjectPath, &FileRecord)| {
            !file.only_output
                && (file.ownership == Ownership::Ours || task.last_edit == 0)
                && tree.get(path).is_some_and(|last| is_recent || *last == file.seq)
        };
        !tree.is_empty() && task.files.iter().any(holds)
    });
    capsules
}

/// The files that tasks have left uncommitted in `task`'s worktree, each with its last write.
fn last_uncommitted_writes<'a>(
    workspace: &Workspace,
    board: &'a Board,
    task: &Task,
) -> HashMap<&'a ProjectPath, i64> {
    let (status, mut last_writes) = (workspace.tree_of(task).status().ok(), HashMap::new());
    if status.as_ref().is_some_and(|it| it.dirty.is_empty()) {
        return last_writes;
    }
    let neighbours = board.capsules.iter().filter(|it| it.task.worktree == task.worktree);
    for (path, file) in neighbours.flat_map(|it| &it.task.files) {
        if status.as_ref().is_none_or(|it| it.dirty.contains_key(path)) {
            let last = last_writes.entry(path).or_insert(file.seq);
            *last = file.seq.max(*last);
        }
    }
    last_writes
}
