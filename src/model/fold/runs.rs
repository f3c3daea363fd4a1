//! Unattended runs: the user's order, and the attempts made on it.

use super::Fold;
use crate::model::id::TaskId;
use crate::model::run::{Attempt, Ending, RunAct};
use crate::model::task::{MessageKind, MessageStatus, NoteKind, SavedNote, Task, UserMessage};
use crate::model::text::Text;

impl Fold<'_> {
    pub(super) fn run_act(&mut self, id: &TaskId, act: &RunAct) {
        let (seq, at) = (self.seq, self.at);
        if let RunAct::Ordered { verify, .. } = act {
            self.session.segments += u32::from(*id == self.next_task_id());
            self.ledger.allowed.extend(verify.iter().cloned());
        }
        let task = self.task_named(id);
        match act {
            RunAct::Ordered { supervisor, request, verify } => {
                task.runs.supervisor = Some(supervisor.clone());
                task.closing = None;
                task.demand(seq, verify);
                if let Some(request) = request {
                    task.user_messages.push(UserMessage::new(
                        seq,
                        MessageKind::Request,
                        request.clone(),
                    ));
                    task.last_at = at;
                }
            }
            RunAct::Began { host } => {
                let (host, supervisor) = (host.clone(), task.runs.supervisor.clone());
                task.runs.summary = None;
                task.runs.attempts.push(Attempt {
                    seq,
                    host,
                    ending: None,
                    changed: false,
                    supervisor,
                });
            }
            RunAct::Ended { ending, changed, retry_at } => {
                let Some(attempt) = task.runs.attempts.pop() else { return };
                match retry_at {
                    Some(time) => task.runs.retry_at.insert(attempt.host.clone(), *time),
                    None => task.runs.retry_at.remove(&attempt.host),
                };
                let ended = Attempt { seq, ending: Some(*ending), changed: *changed, ..attempt };
                task.runs.attempts.extend((*ending != Ending::Refused).then_some(ended));
                // The end of a turn settles nothing here: only the supervisor's `done` does.
                if let Some(request) =
                    task.user_messages.iter_mut().rfind(|it| it.kind == MessageKind::Request)
                {
                    request.status = MessageStatus::Open;
                }
            }
            RunAct::Proposed { summary } => task.runs.summary = Some(summary.clone()),
        }
    }
}

impl Task {
    /// Checks that the user names replace those saved before.
    fn demand(&mut self, seq: i64, verify: &[Text]) {
        let is_replaced =
            |note: &mut SavedNote| note.kind == NoteKind::Verify && !verify.is_empty();
        for SavedNote { text, .. } in self.notes.extract_if(.., is_replaced) {
            let is_kept = verify.iter().any(|command| **command == text);
            self.checks.retain(|run| is_kept || *run.check.command != text);
        }
        self.notes.extend(verify.iter().map(|command| SavedNote {
            seq,
            kind: NoteKind::Verify,
            by_agent: false,
            text: command.to_string(),
        }));
    }

    /// Whether the latest work on it was an unattended attempt that is over.
    pub fn was_left_by_run(&self) -> bool {
        let last = self.runs.attempts.last().filter(|attempt| attempt.ending.is_some());
        last.is_some_and(|last| {
            self.participants.iter().all(|participant| participant.last_work <= last.seq)
        })
    }
}
