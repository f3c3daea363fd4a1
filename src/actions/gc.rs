//! Keeping the store bounded: finished tasks go, and so does whatever nothing names any more.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use super::forget::erase;
use crate::git::Repo;
use crate::load::{self, Board, Scope};
use crate::model::capsule::Capsule;
use crate::model::error::{AtPath, Result};
use crate::model::event::Event;
use crate::model::event::Look;
use crate::model::fold::UndoKind;
use crate::model::id::BlobId;
use crate::model::id::{JournalId, TaskId};
use crate::model::status::State;
use crate::record::Reach;
use crate::record::TreeListing;
use crate::store::STORE_CEILING;
use crate::store::{Store, is_older};
use crate::sync::{self, Erasures, Sent};
use crate::system::env::Env;
use crate::system::process::{Liveness, ProcessList};
use crate::system::program;
use crate::workspace::Workspace;
use crate::write;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// How many days the unasked clean-up keeps a finished task, and a mirror or an empty journal.
const KEPT_DAYS: u32 = 30;
/// A task that ended well, and whose changes are committed, counts as finished after this many.
const IDLE_DAYS: u32 = 90;

#[derive(Clone, Debug, Default)]
pub struct Gc {
    /// Keep the tasks that were finished within this many days.
    pub keep_days: u32,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Collected {
    pub pruned: Vec<TaskId>,
    /// Finished tasks that `undo`, a format's files or the next `sync` still need.
    pub kept: Vec<TaskId>,
    pub blobs: usize,
    pub bytes_freed: u64,
    pub bytes_left: u64,
}

pub fn gc(workspace: &Workspace, request: &Gc) -> Result<Collected> {
    if !workspace.store.exists() {
        return Ok(Collected::default());
    }
    let _no_sync = workspace.store.lock_named("sync")?;
    let (lock, board) = write::lock_and_load(workspace, Reach::Everything)?;
    let (before, sent) = (workspace.store.size(), Sent::all(&workspace.store));
    let live = ProcessList::default();
    let finished = finished_tasks(workspace, &board, &live, request.keep_days);
    let (kept, pruned): (Vec<&Capsule>, Vec<_>) =
        finished.into_iter().partition(|it| is_needed(&board, it, &sent));
    let ids = |all: &[&Capsule]| all.iter().map(|it| it.task.id.clone()).collect();
    let mut collected = Collected {
        pruned: ids(&pruned),
        kept: ids(&kept),
        bytes_left: before,
        ..Collected::default()
    };
    if request.dry_run {
        return Ok(collected);
    }
    note_pruned(&workspace.store, &board, &pruned, &sent)?;
    remove_empty_journals(workspace, &board, &live)?;
    let worktrees = Vec::from_iter(workspace.repo.worktrees().iter().map(Repo::worktree));
    workspace.store.drop_listings(&worktrees)?;
    let doomed = collected.pruned.iter().cloned().collect();
    (collected.blobs, _) = erase(workspace, lock, &board, &doomed, true)?;
    collected.blobs += workspace.store.shrink_to(STORE_CEILING, &expendable(workspace, &board))?;
    workspace.store.clear_leftovers(|id| is_over(&workspace.env, &board, &live, id))?;
    // The unasked clean-up may run while an agent has yet to read its brief.
    workspace.store.drop_briefs(board.now.minus(DAY * request.keep_days.min(1)))?;
    sync::drop_mirrors(&workspace.store, board.now.minus(DAY * KEPT_DAYS))?;
    collected.bytes_left = workspace.store.size();
    collected.bytes_freed = before.saturating_sub(collected.bytes_left);
    Ok(collected)
}

/// The copies that may go when the store is over its ceiling, oldest first: those that only lie
/// between two of a task's changes to a file.
fn expendable(workspace: &Workspace, board: &Board) -> Vec<BlobId> {
    let (mut in_between, mut needed) = (Vec::new(), board.ledger.promised.clone());
    for task in board.capsules.iter().map(|capsule| &capsule.task) {
        needed.extend(task.discarded.iter().filter_map(|it| it.version.blob().cloned()));
        for run in task.files.values().flat_map(|file| file.runs()) {
            let Some((last, earlier)) = run.split_last() else { continue };
            needed.extend(
                [&run[0].before, &last.after].into_iter().filter_map(|it| it.blob().cloned()),
            );
            in_between.extend(earlier.iter().filter_map(|it| Some((it.step, it.after.blob()?))));
        }
    }
    let trees = workspace.repo.worktrees();
    let listings = trees.iter().filter_map(|tree| TreeListing::stored(&workspace.store, tree));
    needed.extend(
        listings.flat_map(|it| it.files.into_values()).filter_map(|it| it.version.blob().cloned()),
    );
    in_between.sort_unstable();
    in_between
        .into_iter()
        .filter(|(_, id)| !needed.contains(*id))
        .map(|(_, id)| id.clone())
        .collect()
}

/// Starts a clean-up once a day, and once an hour while the store is over its ceiling. It gets a
/// process of its own, as an agent may wait for this one.
pub(crate) fn gc_when_due(workspace: &Workspace) -> Result<()> {
    let spawn = || {
        let mut gc = Command::new(std::env::current_exe()?);
        gc.args(["gc", "--keep-days", &KEPT_DAYS.to_string()]).current_dir(&workspace.start);
        program::spawn_apart(gc.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))
    };
    let store = &workspace.store;
    if store.is_due("gc", DAY)? || store.is_due("size", DAY / 24)? && store.size() > STORE_CEILING {
        spawn().at(&workspace.start).map(drop)
    } else {
        Ok(())
    }
}

fn finished_tasks<'a>(
    workspace: &Workspace,
    board: &'a Board,
    live: &ProcessList,
    keep_days: u32,
) -> Vec<&'a Capsule> {
    let current = LazyCell::new(|| {
        BTreeSet::from_iter(
            load::in_scope(workspace, board, Scope::Current).into_iter().map(|it| &it.task.id),
        )
    });
    let is_finished = |capsule: &&Capsule| {
        let task = &capsule.task;
        let has_rested = |days: u32| board.now.since(task.last_at) >= DAY * days;
        let is_recorded = !task.participants.is_empty() || !task.provenance.acts.is_empty();
        is_recorded
            && has_rested(keep_days)
            && match capsule.state() {
                State::Done | State::Discarded => true,
                State::Idle => {
                    has_rested(IDLE_DAYS)
                        && !task.belongs_to_format()
                        && !current.contains(&task.id)
                        && board
                            .sessions_on(task)
                            .iter()
                            .all(|id| is_over(&workspace.env, board, live, id))
                }
                _ => false,
            }
    };
    board.capsules.iter().filter(is_finished).collect()
}

/// Records which shared tasks were pruned, so that `sync` brings one back only if it has newer
/// events.
fn note_pruned(store: &Store, board: &Board, pruned: &[&Capsule], sent: &[Sent]) -> Result<()> {
    let tasks = pruned.iter().map(|capsule| &capsule.task);
    let mut shared = tasks
        .filter(|it| !it.work_by_machine().is_empty() || sent.iter().any(|sent| sent.holds(&it.id)))
        .peekable();
    if shared.peek().is_none() {
        return Ok(());
    }
    let mut erasures = Erasures::load(store)?;
    for task in shared {
        let erasure = erasures.0.entry(task.id.key()).or_default();
        erasure.epoch = board.now.0.max(erasure.epoch + 1);
        for journal in task.work().keys().chain(task.provenance.acts.keys()) {
            let known = erasure.pruned.entry(journal.alias()).or_default();
            *known = board.session(journal).map_or(0, |it| it.last_seq).max(*known);
        }
    }
    erasures.keep(store)
}

/// Removes old journals that hold no task. Such a journal only keeps its transcript from being
/// imported again, so it goes once the transcript is gone.
fn remove_empty_journals(workspace: &Workspace, board: &Board, live: &ProcessList) -> Result<()> {
    let cutoff = board.now.minus(DAY * KEPT_DAYS);
    for (id, session) in &board.ledger.sessions {
        let has_transcript = || {
            let transcript = session.whereabouts.transcript.as_ref();
            transcript.is_some_and(|it| std::fs::exists(it).unwrap_or(true))
        };
        let mut is_empty = !id.is_terminal()
            && !id.has_arrived()
            && session.spans.iter().all(|span| span.task.is_none())
            && !has_transcript()
            && is_older(&workspace.store.journal_path(id), cutoff)
            && is_over(&workspace.env, board, live, id);
        if is_empty {
            workspace.store.each_record(id, 0, |record| {
                is_empty &= !matches!(
                    record.event,
                    Event::Task { .. }
                        | Event::Guarded { .. }
                        | Event::Snapshot(_)
                        | Event::Looked(Look { task: Some(_), .. })
                );
            })?;
        }
        if is_empty {
            workspace.store.remove_journal(id)?;
        }
    }
    Ok(())
}

/// Whether the session's memo may be removed: its process is gone, and its sequence, which the memo
/// keeps, is not ahead of our clock.
fn is_over(env: &Env, board: &Board, live: &ProcessList, id: &JournalId) -> bool {
    board.session(id).is_none_or(|session| {
        session.last_seq < board.now.0
            && load::liveness_in(env, live, id, session) == Liveness::Gone
    })
}

fn is_needed(board: &Board, capsule: &Capsule, sent: &[Sent]) -> bool {
    let (task, ledger) = (&capsule.task, &board.ledger);
    // Every finished task could be reopened, so that alone does not keep one.
    ledger.undoable.iter().any(|act| act.task == task.id && !matches!(act.kind, UndoKind::Done(_)))
        || ledger.unapplied.as_ref().is_some_and(|act| act.task == task.id)
        // The format's files still list it as open, so without our record it would be offered
        // again.
        || capsule.outline.as_ref().is_some_and(|outline| !outline.state.is_closed())
        || sent.iter().any(|sent| sent.owes(task))
}
