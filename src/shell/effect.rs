//! What a command or a tool does to the project. Journals store the names of these variants.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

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
    /// It may change something.
    Step,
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

impl WriteKind {
    /// Whether the file is then gone, or holds only what a program printed.
    pub fn leaves_no_work(self) -> bool {
        matches!(self, Self::Capture | Self::Remove)
    }
}

/// In what ways a command may change files that it does not say it will write.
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
#[serde(default)]
pub struct Traits {
    /// It runs something besides checks and the git commands of `brings_in` that may change any file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub runs_scripts: bool,
    /// It has git bring in other commits, or move work to or from a stash.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub brings_in: bool,
    /// What git brings in may stay uncommitted, as with a stash, so no commit shows which part it is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hides_source: bool,
    /// It is known to throw away uncommitted work, as `git reset --hard` and `rm` do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub discards: bool,
}
