//! A part of the ledger: some tasks, and all that the fold needs to go on with them alone.

use std::collections::BTreeSet;

use super::Ledger;
use crate::model::event::{Act, Event, Start};
use crate::model::id::{JournalId, TaskId};
use crate::model::session::{PreviousTask, Session};

impl Ledger {
    /// Leaves out every task and session but these and those that they are tied to.
    pub fn keep_only(&mut self, mut tasks: Vec<TaskId>, mut sessions: Vec<JournalId>) {
        for step in self.trees.values().flat_map(|tree| tree.open_steps()) {
            tasks.extend(step.task.clone());
            sessions.push(step.journal.clone());
        }
        tasks.extend(self.unapplied.iter().map(|act| act.task.clone()));
        let (mut kept_tasks, mut kept_sessions) = (BTreeSet::new(), BTreeSet::new());
        while !tasks.is_empty() || !sessions.is_empty() {
            for id in tasks.drain(..).filter(|id| kept_tasks.insert(id.clone())) {
                let participants = self.tasks.get(&id).into_iter().flat_map(|it| &it.participants);
                sessions.extend(participants.map(|it| it.journal.clone()));
            }
            for id in sessions.drain(..).filter(|id| kept_sessions.insert(id.clone())) {
                tasks.extend(self.session(&id).into_iter().flat_map(tasks_of).cloned());
            }
        }
        let left_out = self.tasks.extract_if(.., |id, _| !kept_tasks.contains(id));
        self.left_out_until = Some(left_out.map(|(_, task)| task.last_seq).max().unwrap_or(0));
        self.sessions.retain(|id, _| kept_sessions.contains(id));
    }

    /// Whether this is a part of the ledger, and `event` may concern what it has left out.
    pub fn is_too_small_for(&self, event: &Event) -> bool {
        let lacks = |task| !self.tasks.contains_key(task);
        self.left_out_until.is_some()
            && match event {
                Event::Forked { parent } => !self.sessions.contains_key(parent),
                Event::Offered { tasks } => tasks.iter().any(lacks),
                Event::Briefed(briefing) => lacks(&briefing.task),
                Event::Task { task, act } => {
                    // Once a task is closed, an older one may be the best fit.
                    let closes = matches!(act, Act::Done { .. } | Act::Discarded { .. });
                    let takes_back = matches!(act, Act::Restarted { .. } | Act::Undone { .. });
                    lacks(task) || closes || takes_back || !act.swaps().is_empty()
                }
                Event::Started(Start::Fork)
                | Event::PlanAccepted { .. }
                | Event::Expected { .. }
                | Event::Snapshot(_)
                | Event::Arrived(_)
                | Event::Inherited { .. }
                | Event::Erased { .. } => true,
                _ => false,
            }
    }
}

/// The tasks that a later event of `session` may read or change.
fn tasks_of(session: &Session) -> impl Iterator<Item = &TaskId> {
    let previous = session.previous_task.iter();
    let previous = previous.map(|(PreviousTask::Left(id) | PreviousTask::Forked(id))| id);
    let briefed = session.proof.iter().map(|proof| &proof.briefing.task);
    let spanned = session.spans.iter().filter_map(|span| span.task.as_ref());
    session.task.iter().chain(previous).chain(briefed).chain(spanned).chain(session.expected.keys())
}
