//! Tool calls and their results.

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_default;
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::model::version::Version;
use crate::shell::{Check, Effect, Traits, WriteKind};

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
    pub traits: Traits,
    #[serde(skip_serializing_if = "is_default")]
    pub background: bool,
    /// The subagent that made it.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// The folder that a command runs in.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: ProjectPath,
    #[serde(skip_serializing_if = "is_default")]
    pub reads: Vec<ProjectPath>,
    /// What it will change, each with its version beforehand.
    #[serde(skip_serializing_if = "is_default")]
    pub writes: Vec<Written>,
    /// Other files that a script's text names, each with its version beforehand.
    #[serde(skip_serializing_if = "is_default")]
    pub named: Vec<Written>,
    /// The file names in a script that is too long for `label`, each in quotes.
    #[serde(skip_serializing_if = "is_default")]
    pub mentions: Text,
    /// The other repositories and worktrees that it names, by their roots.
    #[serde(skip_serializing_if = "is_default")]
    pub repos: Vec<ProjectPath>,
    #[serde(skip_serializing_if = "is_default")]
    pub checks: Vec<Check>,
    /// The kinds of the other programs that a command runs, such as `git push`.
    #[serde(skip_serializing_if = "is_default")]
    pub programs: Vec<Text>,
    /// It may print a secret that the redactor would not know, so its output is not kept.
    #[serde(skip_serializing_if = "is_default")]
    pub shows_secrets: bool,
    /// The files outside the project that an edit names.
    #[serde(skip_serializing_if = "is_default")]
    pub outside: Vec<Text>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Written {
    pub path: ProjectPath,
    pub kind: WriteKind,
    pub version: Version,
    /// When the file last changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changed_at: Option<Time>,
    /// The call moves it here: it comes from outside the project, or is older than the call.
    #[serde(default, skip_serializing_if = "is_default")]
    pub moved_in: bool,
}

impl Written {
    /// A file that nobody has looked at yet.
    pub fn unseen(path: ProjectPath, kind: WriteKind) -> Self {
        Self { path, kind, version: Version::Unknown, changed_at: None, moved_in: false }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CallResult {
    pub id: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "is_default")]
    pub exit: Option<i32>,
    /// How long it ran by the host's account, without any wait for permission.
    #[serde(skip_serializing_if = "is_default")]
    pub millis: Option<u64>,
    /// What a test runner's closing words said.
    #[serde(skip_serializing_if = "is_default")]
    pub verdict: Option<bool>,
    /// What went wrong, or else the end of a step's output. For a rejection, what the user said.
    #[serde(skip_serializing_if = "is_default")]
    pub detail: Text,
    /// The tool's annotation says that it only reads, which was not known before the call.
    #[serde(skip_serializing_if = "is_default")]
    pub only_looked: bool,
    /// What it changed, each with its version afterwards.
    #[serde(skip_serializing_if = "is_default")]
    pub writes: Vec<Written>,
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
    JsonSchema,
)]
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
