//! The slow part of recording, done where no agent waits for it.

use crate::model::error::Result;
use crate::model::event::{Event, Snapshot};
use crate::model::id::JournalId;
use crate::model::status::State;
use crate::model::time::Time;
use crate::resume::project::Asker;
use crate::resume::{Project, Reach};

impl Project {
    /// Catches up with the transcript of `session`, and takes the snapshot that its hook asked for.
    pub fn settle(self, session: &JournalId, asked: Time) -> Result<()> {
        let project = Self { asker: Asker::Session(session.clone()), ..self };
        let _one_at_a_time = project.store.lock_named(&format!("{session}.settle"))?;
        let board = project.load(Reach::OpenTurns)?;
        project.note_expected(&board, session)?;
        let own = board.task_of(session);
        if let Some(capsule) = own {
            // What others changed after the last turn must stay drift, though the session ends.
            let task = &capsule.task;
            let is_due = task.worker().is_some() || task.has_unseen_work();
            let snapshot = is_due.then(|| project.snapshot(task, asked)).transpose()?;
            let events = Self::link(capsule).into_iter().chain(snapshot.map(Event::Snapshot));
            project.record(&board, task, events.collect())?;
        }
        // A session that died had no chance to show what its last commands did.
        for capsule in project.here(&board).filter(|it| own.is_none_or(|own| own.id() != it.id())) {
            let task = &capsule.task;
            if capsule.state() == State::Interrupted
                && !capsule.is_unseen
                && !task.blind_spells.is_empty()
                && let Some(manifest) = task.manifest.clone()
            {
                project.file_failed_attempts(&board)?;
                // It keeps the tree that it knew, against which its drift is told.
                let snapshot = Snapshot { manifest, ..project.snapshot(task, board.now)? };
                project.record(&board, task, vec![Event::Snapshot(snapshot)])?;
            }
        }
        project.gc_when_due()
    }
}
