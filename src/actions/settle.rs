//! The slow part of recording, done where no agent waits for it.

use super::gc::gc_when_due;
use crate::model::error::Result;
use crate::model::event::{Event, Snapshot};
use crate::model::id::JournalId;
use crate::model::status::State;
use crate::model::time::Time;
use crate::record::{self, Reach};
use crate::workspace::{Asker, Workspace};
use crate::{load, write};

/// Catches up with the transcript of `session`, and takes the snapshot that its hook asked for.
pub fn settle(workspace: Workspace, session: &JournalId, asked: Time) -> Result<()> {
    let workspace = Workspace { asker: Asker::Session(session.clone()), ..workspace };
    let _one_at_a_time = workspace.store.lock_named(&format!("{session}.settle"))?;
    let board = load::board(&workspace, Reach::OpenTurns)?;
    write::note_expected(&workspace.store, &board, session)?;
    let own = board.task_of(session);
    if let Some(capsule) = own {
        // What others changed after the last turn must stay drift, though the session ends.
        let task = &capsule.task;
        let is_due = task.worker().is_some() || task.has_unseen_work();
        let snapshot =
            is_due.then(|| record::take_snapshot(&workspace, task, asked)).transpose()?;
        let events = write::link_event(capsule).into_iter().chain(snapshot.map(Event::Snapshot));
        write::append_events(&workspace, &board, task, events.collect())?;
    }
    // A session that died had no chance to show what its last commands did.
    for capsule in load::tasks_here(&workspace.repo, &board)
        .filter(|it| own.is_none_or(|own| own.id() != it.id()))
    {
        let task = &capsule.task;
        if capsule.state() == State::Interrupted
            && !capsule.is_unseen
            && !task.unobserved.is_empty()
            && let Some(manifest) = task.manifest.clone()
        {
            write::note_failed_attempts(&workspace, &board)?;
            // It keeps the tree that it knew, against which its drift is told.
            let snapshot =
                Snapshot { manifest, ..record::take_snapshot(&workspace, task, board.now)? };
            write::append_events(&workspace, &board, task, vec![Event::Snapshot(snapshot)])?;
        }
    }
    gc_when_due(&workspace)
}
