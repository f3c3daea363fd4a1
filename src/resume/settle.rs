//! The slow part of recording, done where no agent waits for it.

use super::project::Asker;
use super::{Project, Reach};
use crate::model::error::Result;
use crate::model::event::Event;
use crate::model::id::JournalId;
use crate::model::status::State;
use crate::model::time::Time;

impl Project {
    /// Catches up with the transcript of `session`, and takes the snapshot that its hook asked for.
    pub fn settle(self, session: &JournalId, asked: Time) -> Result<()> {
        let project = Self { asker: Asker::Session(session.clone()), ..self };
        let _one_at_a_time = project.store.lock_named(&format!("{session}.settle"))?;
        let board = project.load(Reach::OpenTurns)?;
        project.note_expected(&board, session)?;
        let own = board.task_of(session);
        if let Some(capsule) = own {
            let snapshot = Event::Snapshot(project.snapshot(&capsule.task, asked)?);
            project.record(
                &board,
                &capsule.task,
                Self::link(capsule).into_iter().chain([snapshot]).collect(),
            )?;
        }
        // A session that died had no chance to show what its last commands did.
        for capsule in project.here(&board).filter(|it| own.is_none_or(|own| own.id() != it.id())) {
            let task = &capsule.task;
            if capsule.state() == State::Interrupted
                && !task.blind_spells.is_empty()
                && task.manifest.is_some()
            {
                project.file_failed_attempts(&board)?;
                project.record(
                    &board,
                    task,
                    vec![Event::Snapshot(project.snapshot(task, board.now)?)],
                )?;
            }
        }
        Ok(())
    }
}
