//! The words that reports use for where a task stands.

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::phrase::Phrase;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, BorshSerialize, BorshDeserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    Interrupted,
    Paused,
    Idle,
    Planned,
    Done,
    Discarded,
}

impl State {
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Interrupted | Self::Paused)
    }

    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Discarded)
    }
}

/// Why a turn ended early.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Crash,
    Limit,
    Error,
    Clear,
    User,
}

/// How far a capsule can be believed, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    Valid,
    /// Something newer supersedes what was saved.
    Stale,
    /// Fields or records are missing.
    Partial,
    /// Its `definition_hash` does not match.
    Drifted,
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
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Resumption {
    #[default]
    None,
    Loaded,
    Acted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Progress {
    pub done: u32,
    pub total: u32,
    pub percent: u32,
}

impl Progress {
    /// The percentage rounds half up and never passes 100.
    pub fn new(done: u32, total: u32) -> Self {
        let share = if total == 0 { 0.0 } else { f64::from(done) / f64::from(total) };
        Self { done, total, percent: (share.min(1.0) * 100.0).round() as u32 }
    }
}

/// State that could not be used, or only in part.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Problem {
    /// Relative to the project where it lies inside it.
    pub path: String,
    /// Names the cause, and the line if there is one.
    pub message: Phrase,
    /// Nothing could be read from it, so setting it aside may be offered.
    pub unreadable: bool,
}

impl Cause {
    /// Completes a sentence that begins "The task" or "An attempt".
    pub(crate) fn as_predicate(self) -> &'static str {
        match self {
            Self::Crash => "was cut off by a crash",
            Self::Limit => "was cut off by a rate limit",
            Self::Error => "was cut off by an API error",
            Self::Clear => "was left mid-turn by /clear",
            Self::User => "was stopped by the user",
        }
    }
}
