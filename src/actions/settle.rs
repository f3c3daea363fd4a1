//! The slow parts of recording, which a hook leaves to a process of their own.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::gc::gc_when_due;
use crate::model::error::Result;
use crate::model::event::{Event, Look};
use crate::model::id::JournalId;
use crate::model::path::ProjectPath;
use crate::model::time::Time;
use crate::record::{self, Reach};
use crate::store::Chore;
use crate::system::process::{self, Liveness};
use crate::workspace::{Asker, Workspace};
use crate::{load, write};

/// A step is watched for this long at most, and asked this often whether it has ended.
const LONGEST_WATCH: Duration = Duration::from_secs(30 * 60);
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// At either end of a turn: looks at the tree, and catches up with the transcript of `session`.
pub fn settle(workspace: Workspace, session: &JournalId, asked: Time) -> Result<()> {
    let workspace = Workspace { asker: Asker::Session(session.clone()), ..workspace };
    let _one_at_a_time = workspace.store.lock_named(&format!("{session}.settle"))?;
    let looked = look(&workspace, session, (asked, true), &[]);
    let board = load::recent_board(&workspace, Reach::OpenTurns)?;
    write::note_expected(&workspace.store, &board, session)?;
    if let Some(capsule) = board.task_of(session) {
        let link = Vec::from_iter(write::link_event(capsule));
        write::append_events(&workspace, &board, &capsule.task, link)?;
    }
    looked.and(gc_when_due(&workspace))
}

/// Looks at the tree for a hook of `session`, which asked at a time and says whether a step is about
/// to run. `repos` are the other repositories that the step names.
pub fn look(
    workspace: &Workspace,
    session: &JournalId,
    asked: (Time, bool),
    repos: &[ProjectPath],
) -> Result<()> {
    let (Workspace { store, repo, .. }, has_discards) = (workspace, Cell::new(false));
    record::look_for_hook(store, repo, asked, repos, |look: Look| {
        has_discards.set(look.changes.iter().any(|change| change.discards));
        store.append(session, 0, [Event::Looked(look)])
    })?;
    if has_discards.get() { note_discard(workspace, session) } else { Ok(()) }
}

/// Has the session's next hook tell of the latest step that discarded someone else's work.
fn note_discard(workspace: &Workspace, session: &JournalId) -> Result<()> {
    let board = load::recent_board(workspace, Reach::Journals)?;
    let Some(task) = board.task_of(session).map(|capsule| &capsule.task) else { return Ok(()) };
    let tree = workspace.tree_of(task);
    let Some(lost) = load::others_lost_work(&workspace.store, &tree, task).next() else {
        return Ok(());
    };
    record::with_memo(&workspace.store, session, |memo, _| {
        if lost.step > memo.last_discard {
            memo.last_discard = lost.step;
            memo.due.discarding_step = Some(lost.step);
        }
    })
}

/// Waits until the call `id` has ended. If its host dies first, this records when, and looks at what
/// the call left. No hook would, and later the user's edits could not be told from the call's.
pub fn watch(workspace: &Workspace, session: &JournalId, id: &str) -> Result<()> {
    let began = Instant::now();
    while let Some((host, command)) = record::running_call(&workspace.store, session, id) {
        if began.elapsed() > LONGEST_WATCH {
            break;
        }
        match process::liveness(&host) {
            Liveness::Alive => process::wait_for_exit(host.pid, WATCH_INTERVAL),
            Liveness::Gone => match process::running(&command, &workspace.repo.root) {
                // A command often outlives its host.
                Some(pid) => process::wait_for_exit(pid, WATCH_INTERVAL),
                None => {
                    let _announced = workspace.store.announce(session, Chore::Look)?;
                    workspace.store.append(session, 0, [Event::CallDied { id: id.to_owned() }])?;
                    return look(workspace, session, (crate::system::now(), false), &[]);
                }
            },
            _ => break,
        }
    }
    Ok(())
}
