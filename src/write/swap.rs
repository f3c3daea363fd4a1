//! Replacing files so that it can be taken back, and so that a kill half-way is made good.
//!
//! Both sides of each swap are in the store, and the act is in the journal, before any file changes.

use std::fs;

use super::events::{append_act, append_events, task_event};
use super::state_files::{lock_state_files, state_file_edits};
use crate::git::Repo;
use crate::load::Board;
use crate::model::capsule::Capsule;
use crate::model::error::{AtPath, Error, ErrorKind, Result};
use crate::model::event::{Act, Event, Swap};
use crate::model::fold::Unapplied;
use crate::model::id::TaskId;
use crate::model::outline::Update;
use crate::model::path::ProjectPath;
use crate::model::task::Task;
use crate::model::version::Version;
use crate::phrase;
use crate::store::{Copying, Lock, Store};
use crate::system::files::{self, FileEdit, absent_is_none, resolve};
use crate::system::{flush, mode};
use crate::workspace::Workspace;

/// Held while `done` has a format's files written but not yet recorded.
const STATE_FILES_LOCK: &str = "filing";

/// Records `act`, then puts its files in place.
pub(crate) fn carry_out(workspace: &Workspace, board: &Board, task: &Task, act: Act) -> Result<()> {
    let (tree, files) = (workspace.tree_of(task), act.swaps().to_vec());
    append_events(workspace, board, task, vec![task_event(&task.id, act)])?;
    put_in_place(workspace, board, &tree, task, &files)
}

/// Records `events` and the format's `edits` that go with them as one, then makes the edits.
pub(crate) fn append_with_edits(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    mut events: Vec<Event>,
    edits: &[FileEdit],
) -> Result<()> {
    let tree = workspace.tree_of(task);
    let files = swaps_for(&workspace.store, &tree, edits)?;
    if !files.is_empty() {
        events.push(task_event(&task.id, Act::WritingStateFiles { files: files.clone() }));
    }
    append_events(workspace, board, task, events)?;
    put_in_place(workspace, board, &tree, task, &files)
}

/// Has the next command take `swaps` back if this one dies before it records `Applied`.
pub(crate) fn prepare_rollback(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    swaps: &[Swap],
) -> Result<Lock> {
    let filing = workspace.store.lock_named(STATE_FILES_LOCK)?;
    let back = |swap: &Swap| Swap {
        before: swap.after.clone(),
        after: swap.before.clone(),
        ..swap.clone()
    };
    let _nobody_is_mending = workspace.store.lock()?;
    append_act(
        workspace,
        board,
        task,
        Act::WritingStateFiles { files: swaps.iter().rev().map(back).collect() },
    )?;
    Ok(filing)
}

/// Whether files that the record has as due belong to a command that is still at work.
pub(crate) fn is_writing_state_files(store: &Store) -> bool {
    store.is_locked(STATE_FILES_LOCK)
}

pub(crate) fn finish_swapping(
    workspace: &Workspace,
    board: &Board,
    unapplied: &Unapplied,
) -> Result<()> {
    let task = Task {
        worktree: unapplied.worktree.clone(),
        last_seq: unapplied.seq,
        ..Task::new(unapplied.task.clone())
    };
    let _theirs = lock_state_files(workspace, board)?;
    match workspace.repo.sibling(&unapplied.worktree) {
        Some(tree) => put_in_place(workspace, board, &tree, &task, &unapplied.files),
        None => append_act(workspace, board, &task, Act::Applied),
    }
}

/// A file that cannot be written stops neither the others nor a later `undo`, and is not tried
/// again behind the user's back, unless all that it lacked was room.
fn put_in_place(
    workspace: &Workspace,
    board: &Board,
    tree: &Repo,
    task: &Task,
    files: &[Swap],
) -> Result<()> {
    if !files.is_empty() {
        flush::drive(workspace.store.folder());
    }
    let put = |swap: &Swap| {
        // A file that is no longer as we found it has been swapped already, or is someone's work.
        let is_due = workspace.store.capture(&tree.root, &swap.path, Copying::No)? == swap.before;
        if is_due { put(&workspace.store, tree, swap, &swap.after) } else { Ok(()) }
    };
    let mut failures: Vec<_> = files.iter().filter_map(|swap| put(swap).err()).collect();
    if let Some(full) = failures.extract_if(.., |error| error.is_disk_full()).next() {
        return Err(full.hint(phrase!(
            "Make room on the disk; the next command then writes the files that are left.",
            "Libere espaço no disco; o próximo comando grava os arquivos que faltam."
        )));
    }
    if !files.is_empty() {
        append_act(workspace, board, task, Act::Applied)?;
    }
    let count = failures.len();
    failures.into_iter().next().map_or(Ok(()), |first| {
        Err(first.hint(phrase!(
            "{count} file(s) could not be written and stay as they were; the rest was done.",
            "{count} arquivo(s) não puderam ser gravados e ficam como estavam; o resto foi feito."
        )))
    })
}

/// Stands for the task of an act that concerns only the file `path`.
pub(crate) fn stand_in_task(repo: &Repo, path: &ProjectPath) -> Task {
    Task { worktree: repo.worktree(), ..Task::new(TaskId::of_format("file", path)) }
}

/// Makes the file of `swap` hold `version`.
fn put(
    store: &Store,
    tree: &Repo,
    Swap { path, folder, .. }: &Swap,
    version: &Version,
) -> Result<()> {
    let (target, drafts) = (path.under(&tree.root), store.drafts_folder());
    let content = version.blob().and_then(|id| store.blob(id));
    match (version, content) {
        (Version::File { mode, .. }, Some(content)) => {
            files::replace_via(Some(&drafts), &target, &content, Some(*mode))
        }
        (Version::Link { .. }, Some(content)) => {
            files::replace_with_link(Some(&drafts), &target, &content)
        }
        (Version::Absent, _) => {
            absent_is_none(fs::remove_file(&target)).at(&target)?;
            let made = path.folders().take_while(|it| it != folder && it.name() != "..");
            made.map_while(|it| fs::remove_dir(it.under(&tree.root)).ok()).for_each(drop);
            Ok(())
        }
        _ => Err(no_copy(path)),
    }
}

/// A swap of `path` to `after`. None unless we hold both sides, and the path stays in the tree.
pub(crate) fn swap_to(
    store: &Store,
    tree: &Repo,
    path: &ProjectPath,
    after: &Version,
) -> Result<Option<Swap>> {
    if !is_reachable(tree, path) {
        return Ok(None);
    }
    let before = store.capture(&tree.root, path, Copying::UnlessCredential)?;
    let swap = Swap {
        folder: folder_without(tree, path, &before),
        path: path.to_owned(),
        before,
        after: after.clone(),
    };
    Ok((can_put(store, &swap.before) && can_put(store, &swap.after)).then_some(swap))
}

/// Whether a file written at `path` would be there: no link leads it elsewhere, and its repository
/// still exists.
pub(crate) fn is_reachable(tree: &Repo, path: &ProjectPath) -> bool {
    let (repo, inner) =
        if path.leads_up() { tree.holding(path) } else { (tree.clone(), path.clone()) };
    path.is_outside()
        || files::is_direct(&repo.root, &inner.folder())
            && ProjectPath::between(&tree.root, &inner.under(&repo.root)).as_ref() == Some(path)
}

/// The deepest folder that is there above `path`, if no file is. Else the root.
fn folder_without(tree: &Repo, path: &ProjectPath, version: &Version) -> ProjectPath {
    let mut folders = path.folders().filter(|_| *version == Version::Absent);
    folders.find(|folder| folder.under(&tree.root).is_dir()).unwrap_or_default()
}

pub(crate) fn can_put(store: &Store, version: &Version) -> bool {
    *version == Version::Absent || version.blob().is_some_and(|id| store.blob(id).is_some())
}

/// A format's edits as swaps.
pub(crate) fn swaps_for(store: &Store, tree: &Repo, edits: &[FileEdit]) -> Result<Vec<Swap>> {
    let swap = |edit: &FileEdit| {
        let target = resolve(&edit.path);
        let path = ProjectPath::of_any(&tree.root, &target);
        let before = store.capture(&tree.root, &path, Copying::Always)?;
        let mode = if let Version::File { mode, .. } = before { mode } else { mode::ORDINARY };
        let after = match &edit.content {
            Some(content) => Version::File { blob: store.keep(content)?, mode },
            None => Version::Absent,
        };
        if can_put(store, &before) {
            Ok(Swap { folder: folder_without(tree, &path, &before), path, before, after })
        } else {
            Err(no_copy(&path))
        }
    };
    edits.iter().map(swap).collect()
}

/// Undoes `swaps` that were given to [`prepare_rollback`], whatever a git hook has made of them.
pub(crate) fn roll_back(
    workspace: &Workspace,
    board: &Board,
    task: &Task,
    swaps: &[Swap],
) -> Result<()> {
    let (tree, _theirs) = (workspace.tree_of(task), lock_state_files(workspace, board)?);
    swaps.iter().rev().try_for_each(|swap| put(&workspace.store, &tree, swap, &swap.before))?;
    if swaps.is_empty() { Ok(()) } else { append_act(workspace, board, task, Act::Applied) }
}

pub(crate) fn no_copy(path: &ProjectPath) -> Error {
    Error::new(
        ErrorKind::Refused,
        phrase!(
            "{path} was left as it is: no copy of it can be kept",
            "{path} ficou como está: não é possível guardar uma cópia"
        ),
    )
}

pub(crate) fn state_file_swaps(
    workspace: &Workspace,
    board: &Board,
    capsule: &Capsule,
    update: Update,
) -> Result<Vec<Swap>> {
    swaps_for(
        &workspace.store,
        &workspace.tree_of(&capsule.task),
        &state_file_edits(workspace, board, capsule, update)?.edits,
    )
}
