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
