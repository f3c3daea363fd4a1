//! What a journal records. These types are the store's format: see `docs/store.md`.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::id::{BlobId, JournalId, TaskId};
use super::outline::Completion;
use super::run::RunAct;
use super::shell::Check;
use super::status::Cause;
use super::task::Word;
use super::text::Text;
use super::time::Time;
use super::travel::{Arrival, LeftFile};
use super::version::{Change, Head, Version};

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Orders events. It follows the clock where it can, but always passes the journal's last and
    /// whatever the writer had seen of the task, so a wrong clock cannot put an effect first.
    pub seq: i64,
    pub at: Time,
    /// The format's version.
    pub v: u32,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// Where the session runs, at its first event and whenever that changes.
    Seated(Seat),
    Started(Start),
    /// The session is a copy of another.
    Forked {
        parent: JournalId,
    },
    Prompt(Prompt),
    /// The user answered a question that the agent put through a tool.
    Answered {
        question: Text,
        answer: Text,
    },
    PlanAccepted {
        plan: Text,
    },
    Call(Call),
    /// The host asks the user whether the latest call with this label may run.
    PermissionAsked {
        label: Text,
    },
    Result(CallResult),
    /// Our guard refused the call `id`, which would have replaced `path` unread.
    Guarded {
        id: String,
        path: String,
        version: Version,
    },
    Todos(TodoUpdate),
    SkillLoaded {
        name: Text,
    },
    SubagentStarted {
        id: String,
        kind: Text,
    },
    SubagentEnded {
        id: String,
        reply: Text,
    },
    /// Everything that the host says is still running in the background.
    Background {
        running: Vec<Text>,
    },
    Compacted,
    /// The agent's words between calls.
    Said {
        text: Text,
    },
    /// How full the context is, in tokens.
    Usage {
        used: Option<u64>,
        window: Option<u64>,
    },
    /// A turn's place in the conversation. A later turn with the same parent rewinds it.
    Lineage {
        turn: String,
        parent: String,
    },
    /// The user took back this turn and those after it.
    Rewound {
        turn: String,
    },
    TurnEnded {
        reply: Text,
    },
    /// The turn ended early.
    TurnBroke {
        cause: Cause,
        message: Text,
        resets_at: Option<Time>,
    },
    /// The context is about to be cleared. A typed command is a turn of its own; accepting a plan
    /// is part of the turn that proposed it.
    Clearing {
        turn: String,
    },
    /// The session closed; `cause` is what that means for a turn still open.
    Ended {
        cause: Cause,
    },
    /// The session's process was found gone.
    Lost,
    /// HEAD is elsewhere than at the session's last event.
    Moved(Head),
    Snapshot(Snapshot),
    /// How far the host's transcript has been read.
    TranscriptRead(Cursor),
    Offered {
        tasks: Vec<TaskId>,
    },
    Briefed(Briefing),
    /// The files that the formats' open tasks expect, whenever that changes.
    Expected {
        outputs: BTreeMap<TaskId, Vec<String>>,
    },
    /// The session's task was finished or set aside, so its next request starts another.
    Released,
    Nudged,
    Arrived(Box<Arrival>),
    /// Closes a journal that came by `sync`.
    FilesLeft {
        files: Vec<LeftFile>,
    },
    /// What the user said before `task` began, where the task that heard it is not in the record.
    Inherited {
        task: TaskId,
        words: Vec<Word>,
    },
    /// Stands for records that were forgotten or pruned. The session had started `segments` tasks
    /// by then, and its transcript up to `until` is not to be read again.
    Erased {
        segments: u32,
        until: Time,
    },
    /// Something done to a task by a command, from this session or from a terminal.
    Task {
        task: TaskId,
        act: Act,
    },
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct Seat {
    pub process: Option<Process>,
    pub terminal: Option<String>,
    /// The linked worktree's name; empty for the main one.
    pub worktree: String,
    /// The host's own record of the session.
    pub transcript: Option<String>,
    pub unattended: bool,
    pub witness: Witness,
    /// The process is a daemon that serves other windows too.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
}

impl Seat {
    /// Whether one running copy of a host, as its user sees it, had both sessions.
    pub fn is_same_window(&self, other: &Self) -> bool {
        let is_same_terminal = self.terminal.is_some() && self.terminal == other.terminal;
        self.process == other.process && (!self.shared || is_same_terminal)
    }
}

/// Where a session's events come from.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Witness {
    #[default]
    Hooks,
    Transcript,
    Sync,
}

/// Enough to tell a process from any other that had or will have its pid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Process {
    pub pid: u32,
    pub started: u64,
    pub boot: String,
    pub namespace: String,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Fresh,
    Resume,
    Clear,
    Compact,
    Fork,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    /// The host's name for the turn. A prompt typed mid-turn repeats the open turn's.
    pub turn: Option<String>,
    pub author: Author,
    pub text: Text,
    /// The host is in plan mode.
    #[serde(default, skip_serializing_if = "is_default")]
    pub planning: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    User,
    Agent,
    Host,
    Us,
}

/// A tool call, recorded before it runs.
#[derive(
    Clone, Debug, Default, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct Call {
    pub id: String,
    pub kind: CallKind,
    /// The command, or the tool and its main argument.
    pub label: Text,
    pub effect: Effect,
    /// It may change files besides `writes`.
    #[serde(skip_serializing_if = "is_default")]
    pub opaque: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub background: bool,
    /// The subagent that made it.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// A command's folder, relative to the project.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: String,
    #[serde(skip_serializing_if = "is_default")]
    pub reads: Vec<String>,
    /// What it will change, each with its version beforehand.
    #[serde(skip_serializing_if = "is_default")]
    pub writes: Vec<Written>,
    #[serde(skip_serializing_if = "is_default")]
    pub checks: Vec<Check>,
    /// The whole of a question or a plan.
    #[serde(skip_serializing_if = "is_default")]
    pub body: Text,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum CallKind {
    Read,
    Write,
    Shell,
    Question,
    Plan,
    Subagent,
    #[default]
    Other,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It only looks, or keeps the agent's own notes.
    #[default]
    Look,
    /// It runs one of our commands, and otherwise only looks.
    Ours,
    /// It does something.
    Step,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Written {
    /// Relative to the project.
    pub path: String,
    pub kind: WriteKind,
    pub version: Version,
    /// Before a call: when the file last changed, which tells whether a command of the task did it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed_at: Option<Time>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum WriteKind {
    /// Puts content that the agent wrote or copied in place of whatever is there.
    Replace,
    /// Puts a program's output in place of whatever is there, as `make > log` does.
    Capture,
    Append,
    Edit,
    Remove,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallResult {
    pub id: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "is_default")]
    pub exit: Option<i32>,
    /// What a test runner's closing words said.
    #[serde(skip_serializing_if = "is_default")]
    pub verdict: Option<bool>,
    /// What went wrong; for a rejection, what the user said.
    #[serde(skip_serializing_if = "is_default")]
    pub detail: Text,
    /// What it changed, each with its version afterwards.
    #[serde(skip_serializing_if = "is_default")]
    pub writes: Vec<Written>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Succeeded,
    Failed,
    /// It ran, and the host does not say how that went. A later result may.
    #[default]
    Ran,
    /// It goes on in the background.
    Backgrounded,
    /// A hook, a permission rule or the host itself kept it from running.
    Denied,
    /// The user refused it at a prompt.
    Rejected,
    /// The user stopped it while it ran.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoUpdate {
    Replace(Vec<Todo>),
    Add(Todo),
    Change { id: String, text: Option<Text>, status: Option<TodoStatus> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Todo {
    /// Empty where the host replaces the list whole.
    pub id: String,
    pub text: Text,
    pub status: TodoStatus,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
    Dropped,
}

/// A look at the whole tree, taken for a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub task: TaskId,
    /// When the hook asked for it.
    pub asked: Time,
    pub head: Head,
    /// The blob that lists the files which differ from HEAD.
    pub manifest: BlobId,
    /// What differs from the task's last snapshot.
    pub changes: Vec<Change>,
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct Cursor {
    /// For a file, the bytes read so far.
    pub offset: u64,
    /// Tells this transcript from one that replaced it.
    pub fingerprint: String,
    /// Records that could not be read, in all.
    pub skipped: u32,
    /// The bytes past `offset` that are not yet a whole record.
    pub unfinished: u64,
    /// Whatever little the host's reader must remember between reads.
    pub memo: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Briefing {
    pub task: TaskId,
    pub occasion: Occasion,
    /// What a supervisor wants said after the first step.
    pub ack: Option<Text>,
    /// The files and names that the next action and `waiting_on` mention.
    pub named: Vec<Text>,
    /// The files that the task's plan expects.
    pub expected: Vec<String>,
    /// Putting a question to the user is then a step.
    pub waits_on_user: bool,
}

/// Why a session was given a task's brief.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// The user or a launcher asked for it. The session joins the task.
    Asked,
    /// The first prompt only said to carry on. The session joins the task.
    CarryOn,
    /// A plan was accepted into a cleared context. The session joins the task.
    Plan,
    /// Given unasked after a clear. The session joins once it works on the task.
    Unasked,
    /// The session's own task, after compaction or the host's own resume.
    Reminder,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    Saved(Box<Save>),
    /// The user answered the open approvals; `reply` is their own words.
    Approved {
        granted: bool,
        reply: Text,
    },
    /// The user agreed that we may run this verify command.
    Allowed {
        command: Text,
    },
    /// We ran a check ourselves.
    Verified {
        check: Box<Check>,
        passed: bool,
        exit: Option<i32>,
        detail: Text,
    },

    /// The task is the same work as a format's.
    Linked {
        outline: TaskId,
    },
    /// A launcher is starting a host on the task.
    Claimed {
        process: Process,
    },
    Run(RunAct),
    /// `seen` is the last sequence known of each journal; work past it reopens the task.
    Done {
        completion: Box<Completion>,
        commit: Option<String>,
        seen: BTreeMap<JournalId, i64>,
    },
    Discarded {
        files: Vec<Swap>,
    },
    /// Progress from sequence `from` on is void, and `files` were put back.
    Restarted {
        from: i64,
        files: Vec<Swap>,
    },
    Restored {
        files: Vec<Swap>,
    },
    /// The act with sequence `of` was taken back.
    Undone {
        of: i64,
        files: Vec<Swap>,
    },
    /// A format's `files` are due: a kill before `Applied` has the next command put them in place.
    Filing {
        files: Vec<Swap>,
    },
    /// The files of the act before this one are all in place.
    Applied,
}

impl Act {
    /// The files that it replaces.
    pub fn swaps(&self) -> &[Swap] {
        match self {
            Self::Discarded { files }
            | Self::Filing { files }
            | Self::Restarted { files, .. }
            | Self::Restored { files }
            | Self::Undone { files, .. } => files,
            _ => &[],
        }
    }
}

/// A capsule saved on purpose.
#[derive(
    Clone, Debug, Default, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct Save {
    pub by_agent: bool,
    pub objective: Text,
    pub next_action: Text,
    pub definition_hash: String,
    pub waiting_on: Option<Text>,
    pub rules: Vec<Text>,
    pub asks: Vec<Text>,
    pub done: Vec<Text>,
    pub decisions: Vec<Text>,
    pub rejected: Vec<Text>,
    pub artifacts: Vec<String>,
    pub verify: Vec<Text>,
    pub worktree: String,
    pub head: Head,
}

/// A file that we replaced, with copies of both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Swap {
    /// Relative to the worktree, unless it is in a format's state folder elsewhere.
    pub path: String,
    pub before: Version,
    pub after: Version,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
