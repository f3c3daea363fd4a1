//! What the record says of one line of work.

use std::collections::{BTreeMap, BTreeSet};

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conversation::Conversation;
use super::event::{EventSource, Process, Todo};
use super::file_history::{Discarded, FileRecord};
use super::id::{JournalId, TaskId};
use super::last_run::LastRun;
use super::outline::Completion;
use super::path::ProjectPath;
use super::run::Runs;
use super::session::Turn;
use super::sharing::Provenance;
use super::status::Resumption;
use super::text::Text;
use super::time::Time;
use super::version::Head;
use crate::shell::Check;

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Task {
    pub id: TaskId,
    /// The format's task that this turned out to be.
    pub linked: Option<TaskId>,
    /// The task that its session was on before or was forked from, whose words it inherits.
    pub predecessor: Option<TaskId>,
    /// The sessions' own tasks that became part of this one, by writing a file that it expects.
    pub merged: Vec<TaskId>,
    pub worktree: String,
    pub event_source: EventSource,
    /// When it was last worked on or saved.
    pub last_at: Time,
    /// The last event of any kind that concerns it.
    pub last_seq: i64,
    pub closing: Option<Closing>,
    /// The sessions that worked on it. The last is its owner.
    pub participants: Vec<Participant>,
    /// A launcher that is starting a host on it.
    pub claim: Option<Process>,
    pub runs: Runs,
    /// How many sessions were offered it since it was last worked on.
    pub offers: u32,
    pub resumption: Resumption,
    pub first_step: Option<FirstStep>,
    /// Asked for from a terminal, for the session that takes the task up next.
    pub wanted_ack: Option<Text>,
    pub provenance: Provenance,

    /// All that the user said, in order.
    pub user_messages: Vec<UserMessage>,
    pub approvals: Vec<Approval>,
    pub saved: Option<Saved>,
    pub notes: Vec<SavedNote>,
    pub plan: Option<Dated<Text>>,
    pub todos: Dated<Vec<Todo>>,
    pub skills: BTreeSet<Text>,
    /// The agent's last reply that ended a turn.
    pub reply: Option<Dated<Text>>,
    pub conversation: Conversation,
    /// What the host put in place of the conversation when it last compacted it.
    pub summary: Option<Dated<Text>>,

    pub unanswered: Vec<Unanswered>,
    pub background: Vec<Text>,
    /// Oldest first.
    pub last_runs: Vec<LastRun>,
    pub checks: Vec<CheckRun>,
    pub last_action: Option<Text>,
    /// The sequence of the last step, and of the last change to a file.
    pub last_step: i64,
    pub last_edit: i64,
    /// How many steps have changed files.
    pub edits: u32,

    pub files: BTreeMap<ProjectPath, FileRecord>,
    /// The files that the agent read last, oldest first.
    pub latest_reads: Vec<ProjectPath>,
    /// The latest files outside the project that it edited.
    pub outside_files: Vec<Text>,
    /// The branch that a transcript named, which serves where `head` is unknown.
    pub branch: Option<Text>,
    /// When its latest commands that run `git commit` began and ended.
    pub commit_times: Vec<(Time, Time)>,
    /// Where HEAD stood when the task last did something.
    pub head: Option<Head>,
    pub commits: Vec<String>,
    /// The uncommitted work that its steps have discarded, oldest first.
    pub discarded: Vec<Discarded>,
    /// The other repositories and worktrees that its steps have named.
    pub repos: BTreeSet<ProjectPath>,
    /// The files that were uncommitted when it was last saved from a terminal.
    pub saved_files: BTreeSet<ProjectPath>,
    pub restarted_at: Option<Time>,
    /// After a restart, the work begins again at the first request from this sequence on.
    pub redo_from: Option<i64>,
}

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Dated<T> {
    pub seq: i64,
    pub value: T,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Closing {
    Done { completion: Box<Completion>, commit: Option<String> },
    Discarded,
}

/// A session that has worked on a task.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Participant {
    pub journal: JournalId,
    /// The sequences of its journal that belong to the task.
    pub began: i64,
    pub left: Option<i64>,
    pub turn: Turn,
    pub last_at: Time,
    /// The sequence of its last request, step or save.
    pub last_work: i64,
    pub steps: u32,
    /// When the task went on without this session, if it has not been told of that since.
    pub away_since: Option<i64>,
}

/// The evidence that a resumed session really took the task up.
#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize, JsonSchema)]
pub struct FirstStep {
    pub step: Text,
    /// It touched what the next action or `waiting_on` names.
    pub on_target: bool,
    /// What a supervisor asked to hear once this step was taken.
    pub ack: Option<Text>,
}

/// Something that the user said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct UserMessage {
    pub seq: i64,
    pub turn: Option<String>,
    pub kind: MessageKind,
    pub text: Text,
    /// The question that it answers, or the call that it turns down.
    pub about: Text,
    #[serde(rename = "standing")]
    pub status: MessageStatus,
    /// Whether steps followed from it, and whether they changed files.
    pub led_to_steps: bool,
    pub led_to_edits: bool,
    /// It was said in another task of the session, or before a fork.
    #[serde(skip)]
    pub is_inherited: bool,
    /// The files that came with it, relative to the store.
    #[serde(skip)]
    pub attachments: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    Request,
    /// Typed while the agent was working.
    Aside,
    Answer,
    /// Typed when rejecting a call.
    Feedback,
    /// Laid down with `save --rule`.
    Rule,
    /// It neither asks nor answers anything in this task: it says to carry on, or was said in the
    /// session's previous one.
    Context,
}

/// Whether what the user asked for has been dealt with.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum MessageStatus {
    Open,
    /// The turn that served it ended normally.
    Finished,
    /// The user stopped that turn and asked for something else.
    Abandoned,
}

#[derive(Clone, Debug, PartialEq, Serialize, BorshSerialize, BorshDeserialize, JsonSchema)]
pub struct Approval {
    #[serde(skip)]
    pub seq: i64,
    pub ask: Text,
    /// The user's own words; None while it is open.
    pub reply: Option<Text>,
    /// Known only when given by `approve`. A reply is quoted, never interpreted.
    pub granted: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Saved {
    pub seq: i64,
    pub at: Time,
    pub by_agent: bool,
    pub objective: Text,
    pub next_action: Text,
    pub waiting_on: Option<Text>,
    pub definition_hash: String,
}

/// An item from one of a save's lists.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct SavedNote {
    pub seq: i64,
    pub kind: NoteKind,
    pub by_agent: bool,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum NoteKind {
    ClaimedRule,
    Done,
    Decision,
    Rejected,
    Artifact,
    Verify,
}

/// A call that never got a result.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Unanswered {
    pub seq: i64,
    pub at: Time,
    pub label: Text,
    pub folder: ProjectPath,
    pub fate: Fate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    InFlight,
    /// Left at a permission prompt, so it may not have run.
    AtPrompt,
    StoppedByUser,
    /// A question that the user never got to answer.
    OpenQuestion,
}

/// The latest known result of a check.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct CheckRun {
    pub seq: i64,
    pub at: Time,
    pub check: Check,
    pub passed: Option<bool>,
    pub exit: Option<i32>,
    pub detail: Text,
    /// It passed earlier in this task, and failed after the task's edits.
    pub broken_here: bool,
}

impl Task {
    pub fn new(id: TaskId) -> Self {
        Self {
            id,
            linked: None,
            predecessor: None,
            merged: Vec::new(),
            wanted_ack: None,
            provenance: Provenance::default(),
            worktree: String::new(),
            event_source: EventSource::Hooks,
            last_at: Time::default(),
            last_seq: 0,
            closing: None,
            participants: Vec::new(),
            claim: None,
            runs: Runs::default(),
            offers: 0,
            resumption: Resumption::None,
            first_step: None,
            user_messages: Vec::new(),
            approvals: Vec::new(),
            saved: None,
            notes: Vec::new(),
            plan: None,
            todos: Dated::default(),
            skills: BTreeSet::new(),
            reply: None,
            conversation: Conversation::default(),
            summary: None,
            unanswered: Vec::new(),
            background: Vec::new(),
            last_runs: Vec::new(),
            checks: Vec::new(),
            last_action: None,
            last_step: 0,
            last_edit: 0,
            edits: 0,
            latest_reads: Vec::new(),
            outside_files: Vec::new(),
            branch: None,
            commit_times: Vec::new(),
            files: BTreeMap::new(),
            head: None,
            commits: Vec::new(),
            discarded: Vec::new(),
            repos: BTreeSet::new(),
            saved_files: BTreeSet::new(),
            restarted_at: None,
            redo_from: None,
        }
    }

    /// Whether it is known to be a format's task.
    pub fn belongs_to_format(&self) -> bool {
        self.linked.is_some() || self.id.is_of_format()
    }

    /// Whether one session has only talked about it.
    pub fn is_only_talk(&self) -> bool {
        self.participants.len() == 1 && self.last_step == 0 && self.saved.is_none()
    }

    /// The session that last took it up.
    pub fn owner(&self) -> Option<&Participant> {
        self.participants.last()
    }

    /// A session that is in the middle of a turn on it.
    pub fn worker(&self) -> Option<&Participant> {
        self.participants.iter().rfind(|participant| participant.is_at_work())
    }

    /// The user's requests, which `--from` counts.
    pub fn requests(&self) -> impl DoubleEndedIterator<Item = &UserMessage> {
        self.user_messages.iter().filter(|message| message.kind == MessageKind::Request)
    }

    /// What the user said that asks or answers something.
    pub fn spoken(&self) -> impl DoubleEndedIterator<Item = &UserMessage> {
        self.user_messages.iter().filter(|message| message.kind != MessageKind::Context)
    }

    pub fn open_approvals(&self) -> impl Iterator<Item = &Approval> {
        self.approvals.iter().filter(|approval| approval.reply.is_none())
    }

    pub fn failing_checks(&self) -> impl DoubleEndedIterator<Item = &CheckRun> {
        self.checks.iter().filter(|run| run.passed == Some(false))
    }

    pub fn notes(&self, kind: NoteKind) -> impl DoubleEndedIterator<Item = &SavedNote> {
        self.notes.iter().filter(move |note| note.kind == kind)
    }
}

impl Participant {
    pub fn is_at_work(&self) -> bool {
        self.turn == Turn::Open
    }
}

impl UserMessage {
    pub fn new(seq: i64, kind: MessageKind, text: Text) -> Self {
        Self {
            seq,
            turn: None,
            kind,
            text,
            about: Text::default(),
            status: MessageStatus::Open,
            led_to_steps: false,
            led_to_edits: false,
            is_inherited: false,
            attachments: Vec::new(),
        }
    }
}
