//! A task's handoff: what the journal shows, what was saved, and what a format's files say.

use std::sync::Arc;

use super::cues;
use super::event::{EventSource, TodoStatus};
use super::id::{TaskId, definition_hash};
use super::outline::Outline;
use super::path::ProjectPath;
use super::phrase::Phrase;
use super::session::{Break, Turn};
use super::status::{Cause, Progress, Resumption, State, Trust};
use super::task::{
    Closing, Fate, MessageKind, MessageStatus, NoteKind, Participant, Saved, Task, UserMessage,
};
use super::text::{Text, one_line};
use super::time::Time;
use crate::phrase;

#[derive(Clone, Debug)]
pub struct Capsule {
    pub task: Box<Task>,
    /// Where a format's files describe the same work.
    pub outline: Option<Box<Outline>>,
    /// Journal lines and transcript records of its sessions that could not be read.
    pub skipped: u32,
    /// Its session is in a turn, and whether that session's process is alive cannot be told.
    pub is_unseen: bool,
    /// The path of the worktree that it lives in.
    pub project: Option<Arc<str>>,
    /// What the host calls the session that began it.
    pub host_title: Option<Text>,
}

/// What to do first, and how we know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NextAction {
    pub kind: NextKind,
    /// The command, todo or request that it is about.
    pub subject: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextKind {
    AskApproval,
    AskAgain,
    Saved,
    CheckInFlight,
    FixCheck,
    Todo,
    Request,
    /// The last turn ended normally, and left nothing open.
    Confirm,
}

impl NextKind {
    /// Our words before the subject.
    pub fn lead(self) -> &'static str {
        match self {
            Self::AskApproval => "Ask the user to approve: ",
            Self::AskAgain => "Put this question to the user again: ",
            Self::Saved => "",
            Self::CheckInFlight => "Check what this call did before repeating it: ",
            Self::FixCheck => "Fix the failing check: ",
            Self::Todo => "Go on with the open item: ",
            Self::Request => "Go on with the request: ",
            Self::Confirm => "Check that nothing is left to do of: ",
        }
    }
}

impl NextAction {
    pub fn sentence(&self) -> String {
        format!("{}{}", self.kind.lead(), self.subject)
    }
}

impl Capsule {
    pub fn new(task: impl Into<Box<Task>>) -> Self {
        Self {
            task: task.into(),
            outline: None,
            skipped: 0,
            is_unseen: false,
            project: None,
            host_title: None,
        }
    }

    /// The id that people see. Events name `task.id`, which differs where a recorded task turned
    /// out to be a format's.
    pub fn id(&self) -> &TaskId {
        self.outline.as_ref().map_or(&self.task.id, |outline| &outline.id)
    }

    /// What people call it: "task" and its id, or a format's own word and its position.
    pub fn designation(&self) -> (Phrase, &str) {
        match self.outline.as_ref().and_then(|it| it.unit.zip(it.position.as_deref())) {
            Some((unit, position)) => (phrase!("{unit}", "{unit}"), position),
            None => (phrase!("task", "tarefa"), self.id().as_str()),
        }
    }

    pub fn last_action(&self) -> Option<&Text> {
        self.task
            .last_action
            .as_ref()
            .or(self.outline.as_ref().and_then(|it| it.last_action.as_ref()))
    }

    pub fn source(&self) -> &'static str {
        match (&self.outline, self.task.event_source) {
            (Some(outline), _) => outline.source,
            (None, EventSource::Hooks) => "journal",
            (None, EventSource::Transcript) => "transcript",
            (None, EventSource::Sync) => "sync",
        }
    }

    pub fn state(&self) -> State {
        let task = &self.task;
        let outlined = self.outline.as_ref().map(|outline| outline.state);
        match &task.closing {
            // A format's files are the truth of whether its task is open.
            _ if outlined.is_some_and(State::is_closed) => return outlined.unwrap_or(State::Done),
            Some(_) if self.was_state_file_saved_since() => {
                return outlined.unwrap_or(State::Paused);
            }
            Some(Closing::Discarded) if outlined == Some(State::Planned) => return State::Planned,
            Some(Closing::Done { .. }) => return State::Done,
            Some(Closing::Discarded) => return State::Discarded,
            None => {}
        }
        if task.worker().is_some() || task.claim.is_some() || outlined == Some(State::Running) {
            return State::Running;
        }
        let parked = task.saved.is_some()
            || task.was_left_by_run()
            || task.open_approvals().next().is_some()
            || task.failing_checks().any(|run| run.broken_here);
        match (self.interruption_cause(), outlined) {
            (Some(Cause::Crash | Cause::Limit | Cause::Error), _) => State::Interrupted,
            (Some(Cause::User | Cause::Clear), _) => State::Paused,
            (None, Some(outlined)) if self.files_are_latest() => outlined,
            (None, Some(outlined)) if outlined.is_unfinished() => State::Paused,
            (None, _) if parked => State::Paused,
            (None, _) if task.participants.is_empty() && task.runs.supervisor.is_some() => {
                State::Planned
            }
            (None, _) => State::Idle,
        }
    }

    /// Whether one session has only talked about it: no step was begun, and nothing was saved.
    pub fn is_only_talk(&self) -> bool {
        self.task.is_only_talk() && self.outline.is_none()
    }

    /// Whether all that has happened is that it was asked for, in a turn that is still open.
    pub fn is_only_a_first_prompt(&self) -> bool {
        self.is_only_talk() && self.task.reply.is_none()
    }

    /// Whether one session has worked on it, and has neither changed a file nor left anything open.
    pub fn is_only_an_errand(&self) -> bool {
        let task = &self.task;
        task.participants.len() == 1
            && task.last_edit == 0
            && self.outline.is_none()
            && !self.has_open_items()
    }

    /// Whether it has a save, a question for the user or an open todo.
    pub fn has_open_items(&self) -> bool {
        self.task.saved.is_some() || self.waits_on_user() || self.open_todo().is_some()
    }

    /// The todo to go on with. A list is outdated by a later job, and by another session's steps.
    fn open_todo(&self) -> Option<&Text> {
        let todos = &self.task.todos;
        let todo_in = |status| todos.value.iter().find(|todo| todo.status == status);
        let todo = todo_in(TodoStatus::InProgress).or(todo_in(TodoStatus::Pending))?;
        let is_outdated = self.served_request().is_some_and(|request| request.seq >= todos.seq)
            || self.task.participants.iter().any(|it| it.began > todos.seq && it.steps > 0);
        (!is_outdated).then_some(&todo.text)
    }

    fn was_state_file_saved_since(&self) -> bool {
        self.outline.as_ref().is_some_and(|outline| outline.saved_at > Some(self.task.last_at))
    }

    /// Whether the format's files know more recent work than the journal does.
    fn files_are_latest(&self) -> bool {
        self.task.participants.is_empty() && self.task.saved.is_none()
            || self.was_state_file_saved_since()
    }

    /// How the last turn broke, unless the user has parked the task by a save since.
    pub fn breakage(&self) -> Option<&Break> {
        self.breakage_of(self.task.owner()?).filter(|_| !self.is_unseen)
    }

    fn breakage_of<'a>(&self, participant: &'a Participant) -> Option<&'a Break> {
        let saved_since =
            self.task.saved.as_ref().is_some_and(|it| !it.by_agent && it.at > participant.last_at);
        match &participant.turn {
            Turn::Broke(breakage) if !saved_since => Some(breakage),
            _ => None,
        }
    }

    /// Why the work broke off. A later session that only talks about the task does not change that.
    fn interruption_cause(&self) -> Option<Cause> {
        let task = &self.task;
        let saved_in = |participant: &Participant| {
            task.saved.as_ref().is_some_and(|it| it.seq > participant.began)
        };
        // A task that never had a step is a discussion, in which talking does count as work.
        let awaits_step = task.resumption == Resumption::Loaded
            && (task.last_step > 0
                || !task.unanswered.is_empty()
                || task.requests().next_back().is_some_and(|it| it.status == MessageStatus::Open));
        let only_talked = |participant: &Participant| {
            awaits_step
                && participant.turn == Turn::Ended
                && participant.steps == 0
                && !saved_in(participant)
        };
        let last = task.participants.iter().rfind(|participant| !only_talked(participant))?;
        self.breakage_of(last).map(|it| it.cause)
    }

    pub fn cause(&self) -> Option<Cause> {
        let outlined =
            self.outline.as_ref().filter(|_| self.files_are_latest()).and_then(|it| it.cause);
        self.interruption_cause()
            .or(outlined)
            .filter(|_| self.state().is_unfinished() && !self.is_unseen)
    }

    /// When it was last worked on or saved.
    pub fn last_at(&self) -> Option<Time> {
        let recorded = Some(self.task.last_at).filter(|at| *at != Time::default());
        recorded.max(self.outline.as_ref().and_then(|outline| outline.saved_at))
    }

    pub fn trust(&self) -> Trust {
        let tampered = self.task.saved.as_ref().is_some_and(|saved| {
            definition_hash(&saved.objective, &saved.next_action) != saved.definition_hash
        });
        let recorded = match (tampered, self.skipped) {
            (true, _) => Trust::Drifted,
            (false, 0) => Trust::Valid,
            (false, _) => Trust::Partial,
        };
        recorded.max(self.outline.as_ref().map_or(Trust::Valid, |outline| outline.trust))
    }

    /// Our own save, unless a format's files were written after it.
    fn current_save(&self) -> Option<&Saved> {
        let outlined_at = self.outline.as_ref().and_then(|outline| outline.saved_at);
        self.task.saved.as_ref().filter(|saved| outlined_at <= Some(saved.at))
    }

    pub fn objective(&self) -> Option<&Text> {
        let saved = self
            .current_save()
            .filter(|_| self.trust() != Trust::Drifted || self.served_request().is_none());
        let outlined = self.outline.as_ref().and_then(|outline| outline.objective.as_ref());
        saved
            .map(|saved| &saved.objective)
            .or(outlined)
            .or(self.served_request().map(|message| &message.text))
    }

    /// What lists call it: the saved objective, else the host's own title, else the opening request.
    pub fn title(&self) -> Option<&Text> {
        let saved = self.current_save().filter(|_| self.trust() != Trust::Drifted);
        let outlined = self.outline.as_ref().and_then(|outline| outline.objective.as_ref());
        let mut own = self.task.requests().filter(|message| !message.is_inherited);
        saved
            .map(|saved| &saved.objective)
            .or(outlined)
            .or(self.host_title.as_ref())
            .or_else(|| own.next().map(|message| &message.text))
            .or_else(|| self.objective())
    }

    /// The branch that it was last worked on.
    pub fn branch(&self) -> Option<&str> {
        self.task.head.as_ref().map_or(self.task.branch.as_deref(), |head| head.branch.as_deref())
    }

    /// The request that the latest work serves, for lists and menus: no state depends on it. Rules,
    /// bare choices, and questions that were simply answered are passed over.
    pub fn served_request(&self) -> Option<&UserMessage> {
        if self.task.requests().nth(1).is_none() {
            return self.task.requests().next();
        }
        let real = || self.task.requests().rev().filter(|message| cues::names_work(&message.text));
        let redone = |from| {
            real().rfind(|message| message.seq >= from && message.status == MessageStatus::Open)
        };
        self.task
            .redo_from
            .and_then(redone)
            .or_else(|| {
                let is_loaded = self.task.resumption == Resumption::Loaded;
                real().find(|message| is_loaded && message.status == MessageStatus::Open)
            })
            .or_else(|| {
                real().find(|message| message.status == MessageStatus::Open || message.led_to_steps)
            })
            .or_else(|| real().next())
            .or_else(|| self.task.requests().next_back())
    }

    pub fn waiting_on(&self) -> Option<&Text> {
        let outlined = self.outline.as_ref().and_then(|outline| outline.waiting_on.as_ref());
        let saved = self.current_save().map_or(outlined, |saved| saved.waiting_on.as_ref());
        let approval = self.task.open_approvals().next().map(|approval| &approval.ask);
        saved.or(approval).or(self.open_question())
    }

    fn open_question(&self) -> Option<&Text> {
        self.task
            .unanswered
            .iter()
            .rfind(|call| call.fate == Fate::OpenQuestion)
            .map(|call| &call.label)
    }

    /// Whether a question to the user may be the task's next step.
    pub fn waits_on_user(&self) -> bool {
        self.waiting_on().is_some()
    }

    /// The next action that was saved, even if later work has outdated it.
    pub fn saved_next_action(&self) -> Option<&Text> {
        let outlined = self.outline.as_ref().and_then(|outline| outline.next_action.as_ref());
        self.current_save().map(|saved| &saved.next_action).or(outlined)
    }

    /// Whether a request, a step or a restart came after what was saved.
    pub fn moved_on_since_save(&self) -> bool {
        let task = &self.task;
        let asks = |message: &&UserMessage| {
            !matches!(message.kind, MessageKind::Rule | MessageKind::Answer)
        };
        let asked = task.spoken().rfind(asks).map_or(0, |message| message.seq);
        let in_flight = task.unanswered.iter().filter(|call| call.fate != Fate::StoppedByUser);
        let in_flight_at = in_flight.map(|call| call.at).max();
        match self.current_save() {
            Some(saved) => {
                // What was planned may be the very thing that the user did not approve.
                let mut answered =
                    task.approvals.iter().filter(|it| it.seq >= saved.seq && it.reply.is_some());
                asked.max(task.last_step) > saved.seq
                    || answered.any(|it| it.granted != Some(true))
                    || in_flight_at.max(task.restarted_at) > Some(saved.at)
            }
            None => (task.last_step > 0 || in_flight_at.is_some()) && !self.files_are_latest(),
        }
    }

    pub fn next_action(&self) -> Option<NextAction> {
        let action = |kind, subject: &str| Some(NextAction { kind, subject: subject.to_owned() });
        if let Some(approval) = self.task.open_approvals().next() {
            return action(NextKind::AskApproval, &approval.ask);
        }
        let leads = self.trust() != Trust::Drifted && !self.moved_on_since_save();
        match self.saved_next_action().filter(|_| leads) {
            Some(saved) => action(NextKind::Saved, saved),
            None => self.derived_next_action(),
        }
    }

    pub fn derived_next_action(&self) -> Option<NextAction> {
        let task = &self.task;
        let request = self.served_request();
        // What was left over from an earlier job must not displace the current one.
        let since = request.map_or(0, |request| request.seq);
        let in_flight = task
            .unanswered
            .iter()
            .rfind(|call| call.fate != Fate::StoppedByUser && call.seq > since);
        let was_cut_short = self.interruption_cause().is_some() || task.was_left_by_run();
        let failing = task
            .failing_checks()
            .rfind(|run| run.seq > since && (run.broken_here || was_cut_short));
        let planned = self.outline.as_ref().and_then(|outline| outline.remaining.first());
        // A turn that only asked something back has not dealt with the request.
        let asked_back = task.reply.as_ref().and_then(|it| cues::closing_question(&it.value));
        let open = request.is_none_or(|it| {
            it.status != MessageStatus::Finished || asked_back.is_some() && !it.led_to_steps
        }) || self.state() != State::Idle;
        let (kind, subject) = None
            .or(self.open_question().map(|question| (NextKind::AskAgain, question)))
            .or(in_flight.map(|call| (NextKind::CheckInFlight, &call.label)))
            .or(failing.map(|run| (NextKind::FixCheck, &run.check.command)))
            .or(self.open_todo().or(planned).map(|text| (NextKind::Todo, text)))
            .or_else(|| {
                let subject = request.map(|request| &request.text).or(self.objective())?;
                Some((if open { NextKind::Request } else { NextKind::Confirm }, subject))
            })?;
        Some(NextAction { kind, subject: one_line(subject, 300) })
    }

    pub fn progress(&self) -> Option<Progress> {
        let todos = &self.task.todos.value;
        let done = todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
        let by_todos = (!todos.is_empty()).then(|| Progress::new(done as u32, todos.len() as u32));
        self.outline.as_ref().and_then(|outline| outline.progress).or(by_todos)
    }

    /// The files that must exist for the task to be done.
    pub fn artifacts(&self) -> Vec<ProjectPath> {
        let outlined = self.outline.iter().flat_map(|outline| &outline.artifacts).map(|it| &**it);
        self.with_notes(outlined, NoteKind::Artifact).into_iter().map(ProjectPath::from).collect()
    }

    /// The commands that must pass for the task to be done.
    pub fn verify_commands(&self) -> Vec<&str> {
        let outlined = self.outline.iter().flat_map(|outline| &outline.verify).map(|text| &**text);
        self.with_notes(outlined, NoteKind::Verify)
    }

    fn with_notes<'a>(
        &'a self,
        outlined: impl Iterator<Item = &'a str>,
        kind: NoteKind,
    ) -> Vec<&'a str> {
        let mut all: Vec<&str> = outlined.collect();
        for note in self.task.notes(kind) {
            if !all.contains(&note.text.as_str()) {
                all.push(&note.text);
            }
        }
        all
    }
}
