//! The rules of the record, as one pure fold: events in, tasks and sessions out.

mod acts;
mod binding;
mod calls;
mod changes;
mod checks;
mod expected;
mod notes;
mod part;
mod proof;
mod runs;
mod sharing;
mod spans;
#[cfg(test)]
mod tests;
mod turns;
mod user_messages;

use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};

use super::conversation::Voice;
use super::event::{Event, EventSource, Record, Start, Swap, Whereabouts};
use super::id::{BlobId, JournalId, TaskId};
use super::session::{PreviousTask, Session, Sessions, Turn};
use super::status::Cause;
use super::task::{Dated, Task, Unanswered};
use super::text::Text;
use super::time::Time;
use super::tree::Tree;

/// Everything that the journals say. Apply records in order of sequence.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Ledger {
    pub tasks: BTreeMap<TaskId, Box<Task>>,
    pub sessions: Sessions,
    /// By the name of the worktree.
    pub trees: BTreeMap<String, Tree>,
    /// The copies that the user was told are kept: by the guard, or for `undo`.
    pub promised: BTreeSet<BlobId>,
    /// What `undo` can take back, oldest first.
    pub undoable: Vec<Undoable>,
    /// Verify commands that the user typed or agreed to.
    pub allowed: BTreeSet<Text>,
    /// An act that was recorded, but cut off before all its files were in place.
    pub unapplied: Option<Unapplied>,
    /// Set if this is only a part of the ledger: no task that it lacks has a later sequence.
    pub left_out_until: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Unapplied {
    pub seq: i64,
    pub task: TaskId,
    pub worktree: String,
    pub files: Vec<Swap>,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Undoable {
    pub seq: i64,
    pub task: TaskId,
    pub worktree: String,
    pub kind: UndoKind,
    pub files: Vec<Swap>,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum UndoKind {
    /// Holds the task as it was before.
    Restart(Box<Task>),
    /// Holds the calls in flight that the discard dropped.
    Discard(Vec<Unanswered>),
    Restore,
    /// Holds the commit that was made, which stays.
    Done(Option<String>),
}

/// One record being applied, with its session taken out of the ledger.
struct Fold<'a> {
    ledger: &'a mut Ledger,
    journal: &'a JournalId,
    session: &'a mut Session,
    seq: i64,
    at: Time,
}

impl Ledger {
    /// Whether `id` is a task's own id, or that of the format's task which it stands for.
    pub(crate) fn has_task(&self, id: &TaskId) -> bool {
        self.tasks.contains_key(id) || self.tasks.values().any(|it| it.linked.as_ref() == Some(id))
    }

    pub fn apply(&mut self, journal: &JournalId, record: &Record) {
        self.apply_all(journal, [record]);
    }

    pub fn apply_all<'a>(
        &mut self,
        journal: &JournalId,
        records: impl IntoIterator<Item = &'a Record>,
    ) {
        let (key, mut session) = self
            .sessions
            .remove_entry(journal)
            .unwrap_or_else(|| (journal.clone(), Box::default()));
        for Record { seq, at, event, .. } in records {
            let mut fold =
                Fold { ledger: self, journal, session: &mut session, seq: *seq, at: *at };
            fold.apply(event);
            if !event.is_order_free() {
                fold.note_activity(event.is_activity());
            }
        }
        self.sessions.insert(key, session);
    }

    pub fn session(&self, id: &JournalId) -> Option<&Session> {
        self.sessions.get(id).map(Box::as_ref)
    }

    pub fn each_session(&self) -> impl Iterator<Item = (&JournalId, &Session)> {
        self.sessions.iter().map(|(id, session)| (id, &**session))
    }
}

impl Event {
    /// Whether it has the same effect however late it is applied. What a transcript adds to the
    /// hooks is mostly of this kind, and so needs no fresh fold.
    pub fn is_order_free(&self) -> bool {
        matches!(
            self,
            Self::Said { .. }
                | Self::Expanded { .. }
                | Self::Summarised { .. }
                | Self::OnBranch { .. }
                | Self::Titled { .. }
                | Self::Configured(_)
                | Self::Lineage { .. }
                | Self::Usage { .. }
                | Self::Due(_)
                | Self::TranscriptRead(_)
        )
    }

    /// Whether it shows the user or the agent at work, as against our own bookkeeping.
    pub fn is_activity(&self) -> bool {
        matches!(
            self,
            Self::Prompt(_)
                | Self::Call(_)
                | Self::Result(_)
                | Self::TurnEnded { .. }
                | Self::TurnBroke { .. }
        )
    }
}

impl Fold<'_> {
    fn event(&mut self, event: &Event) {
        match event {
            Event::Whereabouts(whereabouts) => self.located(whereabouts),
            Event::Started(Start::Fork) => self.forked_in_place(),
            Event::Started(_) | Event::Compacted => {}
            Event::Summarised { text } => self.summarised(text),
            Event::Attached { file } => self.attached(file),
            Event::OnBranch { name } => {
                self.session.branch = Some(name.clone()).filter(|it| &**it != "HEAD")
            }
            Event::Configured(changed) => self.session.settings.extend(changed.clone()),
            Event::Titled { text } => self.session.title = Some(text.clone()),
            Event::Forked { parent } => self.forked_from(parent),
            Event::Prompt(prompt) => self.prompt(prompt),
            Event::Answered { question, answer } => self.answered(question, answer),
            Event::PlanAccepted { plan } => self.plan_accepted(plan),
            Event::Call(call) => self.call(call),
            Event::PermissionAsked { label } => self.permission_asked(label),
            Event::Result(result) => self.result(result),
            Event::Guarded { id, version, .. } => {
                self.ledger.promised.extend(version.blob().cloned());
                self.cancel_step(id);
                self.abandon_calls(None, |it| it.call.id == *id);
            }
            Event::Todos(update) => self.todos(update),
            Event::SkillLoaded { name } => self.skill_loaded(name),
            Event::SubagentStarted { id, kind } => {
                self.session.subagents.insert(id.clone(), kind.clone());
            }
            Event::SubagentEnded { id, reply } => self.subagent_ended(id, reply),
            Event::Background { running } => self.background(running),
            Event::Said { text } => self.said(Voice::Remark, text),
            Event::Expanded { text } => self.said(Voice::Expansion, text),
            Event::Usage { used, window } => {
                self.session.context_used = used.or(self.session.context_used);
                self.session.context_window = window.or(self.session.context_window);
            }
            Event::Lineage { turn, parent } => self.lineage(turn, parent),
            Event::Rewound { turn } => self.rewind(turn, None),
            Event::TurnEnded { reply } => self.turn_ended(reply),
            Event::TurnBroke { cause, message, resets_at } => {
                self.turn_broke(*cause, message.clone(), *resets_at);
            }
            Event::Clearing { turn } => self.clearing(turn),
            Event::Ended { cause } => self.cut_off(*cause),
            Event::Lost => self.cut_off(Cause::Crash),
            Event::Moved(head) => self.moved(head),
            Event::Looked(look) => self.looked(look),
            Event::CallDied { id } => self.end_step(id, None),
            Event::ChangedWorktree { from, back, forth } => {
                self.changed_worktree(from, back, forth)
            }
            Event::Snapshot(snapshot) => self.snapshot(snapshot),
            Event::TranscriptRead(cursor) => {
                self.session.cursor = cursor.clone();
                self.session.last_read = Dated { seq: self.seq, value: self.at };
            }
            Event::Offered { tasks } => {
                tasks.iter().for_each(|id| self.task_named(id).offers += 1);
                self.session.offered.clone_from(tasks);
            }
            Event::Briefed(briefing) => self.briefed(briefing),
            Event::Expected { outputs } => self.session.expected.clone_from(outputs),
            Event::Released => self.release(),
            Event::Nudged => self.nudged(),
            Event::Due(_) | Event::Arrived(_) | Event::FilesLeft { .. } => {}
            Event::Inherited { task, words, after } => self.inherited(task, words, after.as_ref()),
            Event::Erased { segments, until } => self.erased(*segments, *until),
            Event::Task { task, act } => self.act(task, act),
        }
    }

    fn located(&mut self, whereabouts: &Whereabouts) {
        // The conversation was reopened in a new process, so the old one died in its open turn.
        if self.session.whereabouts.process.is_some()
            && self.session.whereabouts.process != whereabouts.process
        {
            self.cut_off(Cause::Crash);
        }
        // One of our commands may be the first to record a session. What a transcript said is then
        // kept.
        let is_by_command = whereabouts.process.is_none() && whereabouts.transcript.is_none();
        if is_by_command && self.session.whereabouts.event_source == EventSource::Transcript {
            return;
        }
        self.session.was_hooked |= whereabouts.event_source == EventSource::Hooks && !is_by_command;
        let transcript =
            whereabouts.transcript.clone().or(self.session.whereabouts.transcript.take());
        (self.session.whereabouts, self.session.process_since) =
            (Whereabouts { transcript, ..whereabouts.clone() }, self.seq);
    }

    /// A host that forks in its own window does not name the parent: it is the session that this
    /// process ran last.
    fn forked_in_place(&mut self) {
        let process = &self.session.whereabouts.process;
        let siblings = self.ledger.sessions.iter();
        let siblings = siblings
            .filter(|(_, other)| process.is_some() && other.whereabouts.process == *process);
        if let Some((parent, _)) = siblings.max_by_key(|(_, other)| other.last_seq) {
            self.forked_from(&parent.clone());
        }
    }

    fn forked_from(&mut self, parent: &JournalId) {
        let task = self.ledger.sessions.get(parent).and_then(|parent| parent.task.clone());
        if let Some(task) = task.filter(|_| !self.session.has_context()) {
            self.session.previous_task = Some(PreviousTask::Forked(task));
        }
    }

    /// The task of the session's current segment.
    fn task(&mut self) -> Option<&mut Task> {
        self.ledger.tasks.get_mut(self.session.task.as_ref()?).map(Box::as_mut)
    }

    /// The task `id`, made now if it is new, as a format's task is when something is first done to
    /// it.
    fn task_named(&mut self, id: &TaskId) -> &mut Task {
        let worktree = &self.session.whereabouts.worktree;
        let first_heard_of =
            || Box::new(Task { worktree: worktree.clone(), ..Task::new(id.clone()) });
        self.ledger.tasks.entry(id.clone()).or_insert_with(first_heard_of)
    }

    /// Keeps the task's view of this session up to date.
    fn note_activity(&mut self, is_activity: bool) {
        let (journal, seq, at) = (self.journal, self.seq, self.at);
        self.session.last_seq = seq;
        if is_activity {
            self.session.last_at = at;
        }
        let turn = if self.session.is_busy() { Turn::Open } else { self.session.turn.clone() };
        let id = self.session.task.as_ref();
        let Some(task) = id.and_then(|id| self.ledger.tasks.get_mut(id)) else { return };
        task.last_seq = seq;
        if is_activity {
            if task.head.is_none() && task.branch != self.session.branch {
                task.branch.clone_from(&self.session.branch);
            }
            task.last_at = at;
            task.offers = 0;
        }
        if let Some(participant) =
            task.participants.iter_mut().rfind(|participant| participant.journal == *journal)
        {
            participant.turn = turn;
            if is_activity {
                participant.last_at = at;
            }
        }
    }
}
