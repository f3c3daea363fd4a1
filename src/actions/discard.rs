//! Discard: setting a task, or a damaged state file, aside. `undo` takes back either.

use std::path::PathBuf;

use crate::model::error::{AtPath, Result};
use crate::model::event::Act;
use crate::model::outline::Update;
use crate::model::status::Problem;
use crate::record::Reach;
use crate::system::files::FileEdit;
use crate::workspace::Workspace;
use crate::{load, write};

/// Archives the task, and leaves the work in the tree alone.
pub fn discard(workspace: &Workspace, name: &str, take_over: bool) -> Result<()> {
    let (_lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let capsule = load::task_named(workspace, &board, name)?;
    load::refuse_if_not_free(&board, &capsule, take_over)?;
    let _format_lock = write::lock_state_files(workspace, &board)?;
    let files = write::state_file_swaps(workspace, &board, &capsule, Update::Discarded)?;
    // The crash must be journalled now, or `undo` would bring the task back as idle.
    write::mark_lost(
        &workspace.store,
        &board,
        &capsule.task,
        &[&board.lost[..], &board.unseen].concat(),
    )?;
    write::carry_out(workspace, &board, &capsule.task, Act::Discarded { files })?;
    write::release_sessions(&workspace.store, &board, &capsule.task)
}

/// Sets an unreadable state file aside under a new name, which it returns.
pub fn discard_damaged(workspace: &Workspace, problem: &Problem) -> Result<PathBuf> {
    let (_lock, board) = write::lock_and_load(workspace, Reach::Journals)?;
    let path = workspace.repo.root.join(&problem.path);
    let archive = path.with_added_extension(format!("discarded.{}", board.now.0 / 1000));
    let content = std::fs::read(&path).at(&path)?;
    let edits = [FileEdit::write(archive.clone(), content), FileEdit::remove(path)];
    let files = write::swaps_for(&workspace.store, &workspace.repo, &edits)?;
    write::carry_out(
        workspace,
        &board,
        &write::stand_in_task(&workspace.repo, &problem.path.as_str().into()),
        Act::Restored { files },
    )?;
    Ok(archive)
}
