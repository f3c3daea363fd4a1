//! What the record says of the files that a task changed.

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::id::{BlobId, JournalId};
use super::time::Time;
use super::version::Version;

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct FileRecord {
    pub ownership: Ownership,
    /// As the task left it.
    pub current: Version,
    pub seq: i64,
    pub at: Time,
    /// The session that changed it last.
    pub writer: Option<JournalId>,
    /// It has only ever held a command's output.
    pub only_output: bool,
    /// What a snapshot saw someone else put there since the task last wrote it.
    pub foreign: Option<Version>,
    /// What it held before each request's first change, oldest first.
    pub revisions: Vec<Revision>,
}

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
pub enum Ownership {
    Ours,
    Uncertain,
}

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Revision {
    pub seq: i64,
    pub before: Version,
    /// A command of this turn may have changed it first; this snapshot has it as it was.
    pub earlier_in: Option<BlobId>,
    /// The change was not named, and may not be the task's.
    pub is_uncertain: bool,
    /// Someone else changed it between the task's last change and this one.
    pub after_others: bool,
}

/// A stretch of time. One with no end began with a call that was killed or left running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct UnobservedInterval {
    pub from: Time,
    pub to: Option<Time>,
    /// The command only ran checks, and those do not edit source files.
    pub only_checked: bool,
}
