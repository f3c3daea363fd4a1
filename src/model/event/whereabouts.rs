//! Where a session runs.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::is_default;

#[derive(
    Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize,
)]
#[serde(default)]
pub struct Whereabouts {
    pub process: Option<Process>,
    pub terminal: Option<String>,
    /// The linked worktree's name; empty for the main one.
    pub worktree: String,
    /// The host's own record of the session.
    pub transcript: Option<String>,
    pub unattended: bool,
    #[serde(rename = "witness")]
    pub event_source: EventSource,
    /// The process is a daemon that serves other windows too.
    #[serde(skip_serializing_if = "is_default")]
    pub shared: bool,
}

impl Whereabouts {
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
pub enum EventSource {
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
