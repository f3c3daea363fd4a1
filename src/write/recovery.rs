//! Loading for a caller that may write, which first completes what a killed command left half done.

use super::events::look_for;
use super::swap::{finish_swapping, is_writing_state_files};
use crate::load::{self, Board};
use crate::model::error::Result;
use crate::record::Reach;
use crate::store::{Erasing, Lock, Store};
use crate::workspace::Workspace;

/// [`load::board`] or [`load::recent_board`].
pub(crate) type Loader = fn(&Workspace, Reach) -> Result<Board>;

/// Loads every task, from the journals, the hosts' histories and the formats' files.
pub fn recovered_board(workspace: &Workspace) -> Result<Board> {
    recovered(workspace, load::board)
}

/// As [`recovered_board`], for a caller that has no use for tasks that ended well long ago.
pub fn recent_board(workspace: &Workspace) -> Result<Board> {
    recovered(workspace, load::recent_board)
}

fn recovered(workspace: &Workspace, loader: Loader) -> Result<Board> {
    let board = loader(workspace, Reach::Everything)?;
    if (board.ledger.unapplied.is_some() || workspace.store.pending_erasing().is_some())
        && let Ok((_lock, board)) = lock_and_load(workspace, Reach::Everything)
    {
        return Ok(board);
    }
    Ok(board)
}

/// Takes the lock on tasks and loads the board, for a command that decides something and records
/// it.
pub(crate) fn lock_and_load(workspace: &Workspace, reach: Reach) -> Result<(Lock, Board)> {
    lock_and_load_by(workspace, load::board, reach)
}

fn lock_and_load_by(workspace: &Workspace, loader: Loader, reach: Reach) -> Result<(Lock, Board)> {
    let lock = workspace.store.lock()?;
    finish_erasing(&workspace.store)?;
    // The lock is tested before loading: a `done` that ends in between has recorded its files as
    // applied by the time the board is read.
    let (is_done_at_work, board) =
        (is_writing_state_files(&workspace.store), loader(workspace, reach)?);
    let Some(unapplied) = board.ledger.unapplied.as_ref().filter(|_| !is_done_at_work) else {
        return Ok((lock, board));
    };
    let failure = finish_swapping(workspace, &board, unapplied).err();
    let mut board = loader(workspace, reach)?;
    board.problems.extend(
        failure.map(|error| workspace.problem(workspace.repo.root.clone(), error.in_full())),
    );
    Ok((lock, board))
}

/// As [`lock_and_load`], for a hook, which answers with or without the lock.
pub(crate) fn load_to_answer(
    workspace: &Workspace,
    loader: Loader,
    reach: Reach,
) -> Result<(Option<Lock>, Board)> {
    match lock_and_load_by(workspace, loader, reach) {
        Ok((lock, board)) => Ok((Some(lock), board)),
        Err(_) => Ok((None, loader(workspace, reach)?)),
    }
}

/// Finishes an erasing that was killed. The caller holds the lock on tasks.
pub(crate) fn finish_erasing(store: &Store) -> Result<()> {
    let Some((tasks, keeps_promises)) = store.pending_erasing() else { return Ok(()) };
    let ledger = store.replay()?.ledger;
    let survivors = ledger.tasks.keys().filter(|id| !tasks.contains(id)).collect();
    let erasing = Erasing { tasks: &tasks, survivors, keeps_promises };
    store.erase(&erasing, &ledger.sessions).map(drop)
}

/// As [`lock_and_load`], after a look at the worktree of the task `name`, or else at this one.
pub(crate) fn lock_and_look(workspace: &Workspace, name: Option<&str>) -> Result<(Lock, Board)> {
    let (lock, board) = lock_and_load(workspace, Reach::Everything)?;
    let named = name.map(|name| load::task_named(workspace, &board, name)).transpose()?;
    let latest = || load::tasks_here(&workspace.repo, &board).max_by_key(|it| it.task.last_step);
    let Some(capsule) = named.as_deref().or_else(latest) else { return Ok((lock, board)) };
    if look_for(workspace, &board, &capsule.task)?.look.changes.is_empty() {
        return Ok((lock, board));
    }
    Ok((lock, load::board(workspace, Reach::Everything)?))
}
