//! Taking back a restart, discard, restore or `done`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::git::Repo;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::event::{Act, Swap};
use crate::model::fold::UndoKind;
use crate::model::id::TaskId;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::version::Version;
use crate::record::Reach;
use crate::workspace::Workspace;
use crate::{load, phrase, write};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Undone {
    pub action: UndoneAction,
    pub task: Option<TaskId>,
    pub files: Vec<ProjectPath>,
    /// Those of `files` that had been changed since. `restore` brings those changes back.
    pub replaced: Vec<ProjectPath>,
    /// Files left as they are, since no copy could be kept of them.
    pub left: Vec<ProjectPath>,
    /// The commit that `done` made. It stays.
    pub commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UndoneAction {
    Restart,
    Discard,
    Restore,
    Done,
}

pub fn undo(workspace: &Workspace) -> Result<Undone> {
    let nothing = || {
        Error::new(
            ErrorKind::NotFound,
            phrase!("there is nothing to undo", "não há nada para desfazer"),
        )
        .hint(phrase!(
            "For one file, try `rethread restore PATH --list`.",
            "Para um só arquivo, tente `rethread restore CAMINHO --list`."
        ))
    };
    if !workspace.store.exists() {
        return Err(nothing());
    }
    let (_lock, board) = write::lock_and_load(workspace, Reach::Journals)?;
    let (worktree, acts) = (workspace.repo.worktree(), &board.ledger.undoable);
    let last =
        acts.iter().rfind(|act| act.worktree == worktree).or(acts.last()).ok_or_else(nothing)?;
    let task = Task {
        worktree: last.worktree.clone(),
        last_seq: last.seq,
        ..Task::new(last.task.clone())
    };
    let tree = workspace.repo.sibling(&last.worktree).ok_or_else(nothing)?;
    let capsule = board.capsules.iter().find(|capsule| capsule.task.id == last.task);
    if let Some(capsule) = capsule {
        load::refuse_if_running(&board, capsule)
            .map_err(|error| error.hint(phrase!("Stop it first.", "Pare-a primeiro.")))?;
    }
    let action = match last.kind {
        UndoKind::Restart(_) => UndoneAction::Restart,
        UndoKind::Discard(_) => UndoneAction::Discard,
        UndoKind::Restore => UndoneAction::Restore,
        UndoKind::Done(_) => UndoneAction::Done,
    };
    let mut undone = Undone {
        action,
        task: capsule.map(|it| it.id().clone()),
        files: Vec::new(),
        replaced: Vec::new(),
        left: Vec::new(),
        commit: if let UndoKind::Done(commit) = &last.kind { commit.clone() } else { None },
    };
    let _theirs = write::lock_state_files(workspace, &board)?;
    let mut files = Vec::new();
    for done in last.files.iter().rev() {
        let swap = if write::can_put(&workspace.store, &done.before)
            && is_emptied(&tree, &done.path, &files)
        {
            Some(Swap {
                path: done.path.clone(),
                before: Version::Absent,
                after: done.before.clone(),
                folder: ProjectPath::default(),
            })
        } else {
            write::swap_to(&workspace.store, &tree, &done.path, &done.before)?
        };
        let Some(swap) = swap else {
            undone.left.push(done.path.clone());
            continue;
        };
        undone.files.push(swap.path.clone());
        undone.replaced.extend(
            (swap.before != done.after && swap.before != swap.after).then(|| swap.path.clone()),
        );
        files.push(Swap { folder: done.folder.clone(), ..swap });
    }
    undone.files.sort();
    write::carry_out(workspace, &board, &task, Act::Undone { of: last.seq, files })?;
    Ok(undone)
}

/// Whether `path` is a folder that holds nothing but files which `swaps` remove.
fn is_emptied(tree: &Repo, path: &ProjectPath, swaps: &[Swap]) -> bool {
    let is_removed = |file: &Path| {
        swaps.iter().any(|it| it.after == Version::Absent && it.path.under(&tree.root) == file)
    };
    let folder = path.under(&tree.root);
    let mut entries = walkdir::WalkDir::new(&folder).into_iter();
    folder.is_dir()
        && !folder.is_symlink()
        && entries
            .all(|entry| entry.is_ok_and(|it| it.file_type().is_dir() || is_removed(it.path())))
}
