//! What commands do to a task.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::Process;
use crate::model::id::{JournalId, TaskId};
use crate::model::outline::Completion;
use crate::model::path::ProjectPath;
use crate::model::run::RunAct;
use crate::model::text::Text;
use crate::model::version::{Head, Version};
use crate::shell::Check;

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
        /// The state files that were rewritten for it, which are in place by now.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        state_files: Vec<Swap>,
    },
    /// The user took a done task up again.
    Reopened,
    Discarded {
        files: Vec<Swap>,
    },
    /// Progress from sequence `from` on is void, and `files` were put back.
    Restarted {
        from: i64,
        files: Vec<Swap>,
        /// Those of `files` whose doubtful changes were left in them.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        still_doubtful: Vec<ProjectPath>,
    },
    Restored {
        files: Vec<Swap>,
    },
    /// The act with sequence `of` was taken back.
    Undone {
        of: i64,
        files: Vec<Swap>,
    },
    /// A format's state `files` are about to be written. If we are killed before `Applied`, the
    /// next command writes them.
    #[serde(rename = "filing")]
    WritingStateFiles {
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
            | Self::WritingStateFiles { files }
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
    pub artifacts: Vec<ProjectPath>,
    pub verify: Vec<Text>,
    pub worktree: String,
    pub head: Head,
    /// For a save from a terminal, the files that were uncommitted. No hook saw whose they are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<ProjectPath>,
}

/// A file that we replaced, with copies of both sides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Swap {
    pub path: ProjectPath,
    pub before: Version,
    pub after: Version,
    /// The deepest folder above the file that was there without it. Removing the file removes the
    /// empty folders below this one, and no others.
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub folder: ProjectPath,
}
