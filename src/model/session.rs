//! What the record says of one conversation.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};

use super::event::{Briefing, Call, Cursor, SessionSettings, Whereabouts};
use super::id::{JournalId, TaskId};
use super::path::ProjectPath;
use super::sharing::Arrival;
use super::status::Cause;
use super::task::{Dated, UserMessage};
use super::text::Text;
use super::time::Time;
use super::version::Head;

/// The sessions are boxed because they are large, and a map moves its values.
pub type Sessions = BTreeMap<JournalId, Box<Session>>;

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Session {
    pub whereabouts: Whereabouts,
    pub last_at: Time,
    pub last_seq: i64,
    /// When its present process began to run it.
    pub process_since: i64,
    /// It was cut off in a turn, and only its transcript may know why.
    pub owes_transcript: bool,
    pub offered: Vec<TaskId>,
    /// The files that the formats' open tasks expect.
    pub expected: BTreeMap<TaskId, Vec<ProjectPath>>,
    /// The task of its current segment.
    pub task: Option<TaskId>,
    /// The task that it last left, or the one that it was forked from.
    pub previous_task: Option<PreviousTask>,
    /// What the user said while it had no task. It goes to the next.
    pub waiting_messages: Vec<UserMessage>,
    /// How many tasks it has started.
    pub segments: u32,
    /// Which task each stretch of its journal belongs to.
    pub spans: Vec<TaskSpan>,
    /// What its transcript holds up to here has been journalled or erased.
    pub erased_until: Time,
    /// Set if it came by `sync`.
    pub arrival: Option<Box<Arrival>>,
    pub turn: Turn,
    pub turn_info: TurnInfo,
    /// Calls that have no result yet.
    pub pending: Vec<Pending>,
    /// Commands that ran, and whose outcome the host has not yet reported.
    pub awaiting_outcome: Vec<Dated<Call>>,
    /// A plan that the user has neither accepted nor turned down.
    pub proposed_plan: Option<Text>,
    /// Subagents at work, by id.
    pub subagents: BTreeMap<String, Text>,
    pub head: Option<Head>,
    /// The branch that its transcript names.
    pub branch: Option<Text>,
    pub settings: SessionSettings,
    /// The host's name for it.
    pub title: Option<Text>,
    /// Its hooks can read HEAD without git, and so report each move.
    pub sees_head: bool,
    pub proof: Option<Proof>,
    /// The latest turn to follow each point in the conversation.
    pub branches: BTreeMap<String, String>,
    pub cursor: Cursor,
    /// When the reading that left the cursor began.
    pub last_read: Dated<Time>,
    /// Some of its events came from hooks.
    pub was_hooked: bool,
    /// Tokens in the context, and the most it holds.
    pub context_used: Option<u64>,
    pub context_window: Option<u64>,
}

/// The task whose user messages the session's next task inherits.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum PreviousTask {
    Left(TaskId),
    Forked(TaskId),
}

#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub enum Turn {
    /// The last turn ended normally, or there has been none.
    #[default]
    Ended,
    Open,
    Broke(Break),
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Break {
    pub cause: Cause,
    pub message: Text,
    pub resets_at: Option<Time>,
}

/// A stretch of a session's journal that belongs to one task, or to none. It lasts until the next
/// one begins.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct TaskSpan {
    pub from: i64,
    /// The event that began it, which may come after the prompt at `from`.
    pub joined: i64,
    pub task: Option<TaskId>,
    /// How many tasks the session had started by its end.
    pub segments: u32,
}

/// Facts about the latest turn.
#[derive(Clone, Debug, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct TurnInfo {
    pub id: Option<String>,
    pub began: i64,
    pub began_at: Time,
    /// How the turn before it ended.
    pub before: Turn,
    /// It began with a request. Otherwise it works on the requests that are still open.
    pub has_request: bool,
    /// It went back to a request that had been finished.
    pub reopened: bool,
    pub planning: bool,
    /// The user asked only where things stand.
    pub status_only: bool,
    pub steps: u32,
    pub edited: bool,
    /// The agent put a question to the user.
    pub asked: bool,
    /// The agent put a question to the user in the turn before.
    pub follows_question: bool,
    /// The context was cleared as part of it.
    pub cleared: bool,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Pending {
    pub call: Call,
    pub seq: i64,
    pub at: Time,
    /// The host asked the user about it, so it may never have run.
    pub at_prompt: bool,
}

/// What a session has done since it got a brief.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Proof {
    pub briefing: Briefing,
    pub acted: bool,
    pub nudged: bool,
    /// The user has since asked for something, which may be other work.
    pub diverted: bool,
}

impl Session {
    /// The index of the span that the sequence `seq` lies in.
    pub fn span_at(&self, seq: i64) -> Option<usize> {
        self.spans.partition_point(|span| span.from <= seq).checked_sub(1)
    }

    /// Whether it would be working now, if its process is alive.
    pub fn is_busy(&self) -> bool {
        self.turn == Turn::Open || !self.subagents.is_empty()
    }

    /// Whether the user asked for something else after the brief, so that its steps may not be the
    /// task's.
    pub fn is_sidetracked(&self) -> bool {
        let is_on = |proof: &Proof| self.task.as_ref() == Some(&proof.briefing.task);
        self.proof.as_ref().is_some_and(|proof| proof.diverted && !proof.acted && is_on(proof))
    }

    /// Whether its task was closed, and it has begun no other.
    pub fn is_between_tasks(&self) -> bool {
        self.task.is_none() && matches!(self.previous_task, Some(PreviousTask::Left(_)))
    }

    /// Whether the agent already knows some work, which is then what "continue" means.
    pub fn has_context(&self) -> bool {
        self.task.is_some() || self.previous_task.is_some()
    }
}
