//! What a journal records. These types are the store's format: see `docs/store.md`.

mod act;
mod call;
mod whereabouts;

pub use crate::shell::{Effect, Traits, WriteKind};
pub use act::{Act, Save, Swap};
pub use call::{Call, CallKind, CallResult, Outcome, Written};
pub use whereabouts::{EventSource, Process, Whereabouts};

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::id::{BlobId, JournalId, TaskId};
use super::path::ProjectPath;
use super::sharing::{Arrival, LeftFile};
use super::status::Cause;
use super::task::UserMessage;
use super::text::Text;
use super::time::Time;
use super::version::{Change, Head, Version};

/// What a session runs with, such as its model and permission mode. The names are the host's own.
pub type SessionSettings = BTreeMap<String, Text>;

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The sequence, which orders events. It is the time in microseconds, raised where needed to be
    /// above every event that the writer had seen, so a wrong clock cannot put an effect before its
    /// cause.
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
    #[serde(rename = "seated")]
    Whereabouts(Whereabouts),
    Started(Start),
    /// The session is a copy of another.
    Forked {
        parent: JournalId,
    },
    Prompt(Prompt),
    /// What the host gave the model for a command that the user typed, such as `/review`.
    Expanded {
        text: Text,
    },
    /// The user's latest message came with this file, which is named relative to the store.
    Attached {
        file: String,
    },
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
        path: ProjectPath,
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
    /// What the host put in place of the conversation when it compacted it.
    Summarised {
        text: Text,
    },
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
    /// The branch that a transcript names. Unlike a hook, it does not know the commit.
    OnBranch {
        name: Text,
    },
    /// Those of the session's settings that are new or have changed.
    Configured(SessionSettings),
    /// The host's name for the session.
    Titled {
        text: Text,
    },
    Looked(Look),
    /// What the first release recorded in place of looks. It is only read.
    Snapshot(Snapshot),
    /// The host died during the call `id`, and the call's command was seen to be gone just now.
    CallDied {
        id: String,
    },
    /// The session has moved here from the worktree `from`. `back` leads from this root to that
    /// one, and `forth` the other way.
    ChangedWorktree {
        from: String,
        back: ProjectPath,
        forth: ProjectPath,
    },
    /// How far the host's transcript has been read.
    TranscriptRead(Cursor),
    Offered {
        tasks: Vec<TaskId>,
    },
    Briefed(Briefing),
    /// The files that the formats' open tasks expect, whenever that changes.
    Expected {
        outputs: BTreeMap<TaskId, Vec<ProjectPath>>,
    },
    /// The session's task was finished or set aside, so its next request starts another.
    Released,
    Nudged,
    /// What the session's hooks still have to do. It is recorded whenever that changes.
    Due(Due),
    Arrived(Box<Arrival>),
    /// Closes a journal that came by `sync`.
    FilesLeft {
        files: Vec<LeftFile>,
    },
    /// What the user said before `task` began, where the task that heard it is not in the record.
    Inherited {
        task: TaskId,
        words: Vec<UserMessage>,
        /// The session's previous task. Its words are named and not copied, so that they are known
        /// only where that task is.
        #[serde(default, skip_serializing_if = "is_default")]
        after: Option<TaskId>,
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

/// What differs in a worktree between one look at it and the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Look {
    /// The task that a command looked for. A hook's look belongs to its session's task.
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<TaskId>,
    #[serde(skip_serializing_if = "is_default")]
    pub worktree: String,
    /// When the look before this one began, and when this one did.
    pub since: Time,
    pub began: Time,
    pub head: Head,
    pub changes: Vec<Change>,
    /// It covered only the files that were already uncommitted.
    #[serde(skip_serializing_if = "is_default")]
    pub is_partial: bool,
}

/// The first release's look at the whole tree, taken for a task.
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
    /// What the host's reader must remember between reads.
    pub memo: String,
    /// How far the transcript of each of the session's subagents has been read.
    #[serde(skip_serializing_if = "is_default")]
    pub subagents: BTreeMap<String, SubagentCursor>,
}

#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct SubagentCursor {
    /// The file's size when it was read.
    pub bytes: u64,
    /// The time of the last thing that was reported from it.
    pub until: Time,
    #[serde(skip_serializing_if = "is_default")]
    pub skipped: u32,
    /// The file, while the subagent has not ended.
    #[serde(skip_serializing_if = "is_default")]
    pub open_path: Option<String>,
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
    pub expected: Vec<ProjectPath>,
    /// Putting a question to the user is then a step.
    pub waits_on_user: bool,
}

/// What a session's hooks must tell its agent, or watch for, at their next chance.
#[derive(
    Clone, Debug, Default, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct Due {
    /// Another session has taken this task up. The agent is warned before its next write.
    #[serde(skip_serializing_if = "is_default")]
    pub taken_over: Option<TaskId>,
    /// A supervisor's request to save, which the agent gets after its next call.
    #[serde(skip_serializing_if = "is_default")]
    pub save_request: Option<Text>,
    /// A start that is not answered yet, because the host would have dropped the answer.
    #[serde(skip_serializing_if = "is_default")]
    pub start: Option<Start>,
    /// The step with this sequence discarded work that was not the task's.
    #[serde(skip_serializing_if = "is_default")]
    pub discarding_step: Option<i64>,
    /// The agent has a brief, and has yet to take a step on it.
    #[serde(skip_serializing_if = "is_default")]
    pub proof: bool,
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

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
