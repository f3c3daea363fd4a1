//! Which task a session is working on.

use std::collections::HashSet;

use super::Fold;
use crate::model::id::{JournalId, TaskId};
use crate::model::session::{PreviousTask, Turn};
use crate::model::task::{Closing, MessageKind, Participant, Task, UserMessage};

/// How much of a session's earlier words a task inherits. It is more than a brief can hold, so a
/// brief always says when some are missing.
const INHERITED_BYTES: usize = 64 * 1024;

impl Fold<'_> {
    /// The session's task, started now if it has none.
    pub(super) fn own_task(&mut self) -> &mut Task {
        let id = self.session.task.clone().unwrap_or_else(|| {
            let id = self.next_task_id();
            self.start(&id);
            id
        });
        self.task_named(&id)
    }

    pub(super) fn next_task_id(&self) -> TaskId {
        TaskId::of_segment(self.journal, self.session.segments + 1)
    }

    /// Begins a segment with a task of its own.
    pub(super) fn start(&mut self, id: &TaskId) {
        self.session.segments += 1;
        self.join(id);
        match self.session.previous_task.clone() {
            Some(PreviousTask::Forked(parent)) => {
                let user_messages =
                    self.ledger.tasks.get(&parent).map(|it| it.user_messages.clone());
                self.inherited(id, &user_messages.unwrap_or_default(), None);
                self.task_named(id).predecessor = Some(parent);
            }
            Some(PreviousTask::Left(earlier)) => self.inherited(id, &[], Some(&earlier)),
            None => {}
        }
    }

    /// Makes this session the owner of `id`. A turn that has changed nothing yet goes with it.
    pub(super) fn join(&mut self, id: &TaskId) {
        let moving = self.session.task.as_ref() != Some(id);
        let left = self.session.task.clone().filter(|_| moving);
        let mut user_messages = if moving { self.withdraw_turn() } else { Vec::new() };
        user_messages.append(&mut self.session.waiting_messages);
        self.session.task = Some(id.clone());
        let (journal, seq, at) = (self.journal, self.seq, self.at);
        let (worktree, event_source) =
            (self.session.whereabouts.worktree.clone(), self.session.whereabouts.event_source);
        let head = self.session.head.clone();
        let began =
            if self.session.turn == Turn::Open { self.session.turn_info.began } else { seq };
        // Talk that led to no step may have been a first try at reaching this task.
        let talk = left.and_then(|it| self.ledger.tasks.get(&it)).filter(|it| it.is_only_talk());
        let talk = talk.map(|it| as_context(it)).unwrap_or_default();
        let task = self.task_named(id);
        task.inherit(talk.into_iter());
        task.user_messages.retain(|known| {
            !known.is_inherited || user_messages.iter().all(|it| it.seq != known.seq)
        });
        task.user_messages.extend(user_messages);
        task.user_messages.sort_by_key(|message| message.seq);
        (task.worktree, task.event_source, task.claim) = (worktree, event_source, None);
        task.closing.take_if(|closing| *closing == Closing::Discarded);
        task.head = task.head.take().or(head);
        let earlier =
            task.participants.iter().position(|participant| participant.journal == *journal);
        let participant =
            earlier.map(|index| task.participants.remove(index)).unwrap_or_else(|| Participant {
                journal: journal.clone(),
                began,
                left: None,
                turn: Turn::Ended,
                last_at: at,
                last_work: seq,
                steps: 0,
                away_since: None,
            });
        for other in &mut task.participants {
            other.away_since.get_or_insert(began);
            // Any other session that was still at work has now lost the task.
            if other.turn == Turn::Open {
                other.turn = Turn::Ended;
            }
        }
        task.participants.push(Participant { left: None, away_since: None, ..participant });
    }

    /// Takes the open turn back from the current task, and returns what the user said in it.
    pub(super) fn withdraw_turn(&mut self) -> Vec<UserMessage> {
        let info = self.session.turn_info.clone();
        let untouched = self.session.turn == Turn::Open && !info.edited;
        let turn = if untouched { info.before } else { self.session.turn.clone() };
        let Some(task) = self.leave(turn, if untouched { info.began } else { self.seq }) else {
            return Vec::new();
        };
        let first =
            task.user_messages.partition_point(|message| !untouched || message.seq < info.began);
        let user_messages = task.user_messages.split_off(first);
        let nothing_left = task.spoken().all(|message| message.kind == MessageKind::Rule)
            && task.files.is_empty()
            && task.saved.is_none()
            && task.participants.len() == 1;
        if nothing_left {
            let id = task.id.clone();
            self.ledger.tasks.remove(&id);
        }
        user_messages
    }

    pub(super) fn release(&mut self) {
        self.leave(self.session.turn.clone(), self.seq);
        self.session.proof = None;
    }

    /// Ends the segment, leaving `turn` as the way its last turn ended.
    fn leave(&mut self, turn: Turn, seq: i64) -> Option<&mut Task> {
        let id = self.session.task.take()?;
        self.session.previous_task = Some(PreviousTask::Left(id.clone()));
        let task = self.ledger.tasks.get_mut(&id)?;
        if let Some(participant) =
            task.participants.iter_mut().find(|participant| participant.journal == *self.journal)
        {
            participant.left = Some(seq);
            participant.turn = if turn == Turn::Open { Turn::Ended } else { turn };
        }
        Some(task)
    }

    /// Notes a request, a step or a save. It reopens a closed task: whoever closed the task cannot
    /// have seen this session, or they would have released it.
    pub(super) fn note_work(&mut self) {
        let (journal, seq) = (self.journal, self.seq);
        let Some(task) = self.task() else { return };
        task.closing = None;
        let Some(index) =
            task.participants.iter().position(|participant| participant.journal == *journal)
        else {
            return;
        };
        task.participants[index].last_work = seq;
        task.note_missed_by_others(journal, seq);
        if task.owner().is_some_and(|owner| owner.turn != Turn::Open) {
            task.participants[index..].rotate_left(1);
        }
    }
}

impl Task {
    /// Notes that what `journal` does from `seq` on is news to the task's other sessions.
    pub(super) fn note_missed_by_others(&mut self, journal: &JournalId, seq: i64) {
        for other in self.participants.iter_mut().filter(|other| other.journal != *journal) {
            other.away_since.get_or_insert(seq);
        }
    }

    pub(super) fn inherit(&mut self, user_messages: impl Iterator<Item = UserMessage>) {
        let mut known: HashSet<_> =
            self.user_messages.iter().map(|message| (message.seq, message.text.clone())).collect();
        let new = user_messages.filter(|message| known.insert((message.seq, message.text.clone())));
        self.user_messages.extend(new.map(|message| UserMessage { is_inherited: true, ..message }));
        self.user_messages.sort_by_key(|message| message.seq);
    }
}

/// The agent still has the earlier task's words in its context, so its successor needs them too.
pub(super) fn as_context(task: &Task) -> Vec<UserMessage> {
    let mut bytes = 0;
    let fits = |message: &&UserMessage| {
        let has_room = bytes < INHERITED_BYTES;
        bytes += message.text.len();
        has_room
    };
    let count = task.user_messages.iter().rev().take_while(fits).count();
    let latest = &task.user_messages[task.user_messages.len() - count..];
    let inherit = |message: &UserMessage| match message.kind {
        MessageKind::Rule => message.clone(),
        // The call that it refused is no part of this task.
        MessageKind::Feedback => {
            UserMessage::new(message.seq, MessageKind::Context, message.text.clone())
        }
        _ => UserMessage { kind: MessageKind::Context, ..message.clone() },
    };
    latest.iter().map(inherit).collect()
}
