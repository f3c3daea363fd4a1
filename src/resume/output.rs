//! The JSON of the commands whose operation has no result type of its own.

use schemars::JsonSchema;
use serde::Serialize;

use crate::actions::RestorePlan;
use crate::actions::{KeptVersion, RestartPlan};
use crate::find::{Choice, Listing, Outcome, TaskReport};
use crate::load::Entry;
use crate::load::{Drift, FileDiff};
pub use crate::model::error::Failure;
use crate::model::id::TaskId;
use crate::model::outline::Completion;
use crate::model::path::ProjectPath;
use crate::model::phrase::Phrase;
use crate::model::status::Problem;
use crate::model::text::Text;
use crate::sync::Withheld;

/// `rethread` with no command.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    #[serde(flatten)]
    pub listing: Listing,
    /// `no_session` if there is nothing to choose about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Choice>,
}

/// `resume`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Resumed<'a> {
    #[serde(flatten)]
    pub outcome: &'a Outcome,
    pub problems: &'a [Problem],
    #[serde(flatten)]
    pub details: Details<'a>,
}

/// What only some of the four choices report.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Details<'a> {
    /// On review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<TaskReport>,
    /// On review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<&'a [Entry]>,
    /// On review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<LineCounts<'a>>>,
    /// On continue and review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<&'a Drift>,
    /// On restart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart: Option<&'a RestartPlan>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LineCounts<'a> {
    pub path: &'a ProjectPath,
    pub added: usize,
    pub removed: usize,
}

/// `show`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Shown<'a> {
    Open { task: &'a TaskReport, brief: &'a str, drift: &'a Drift },
    Done { task: &'a TaskReport, brief: (), summary: &'a Completion, commit: Option<&'a str> },
}

/// `log`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Log<'a> {
    pub task: &'a TaskId,
    pub events: &'a [Entry],
}

/// `diff`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Changes<'a> {
    pub task: &'a TaskId,
    pub files: &'a [FileDiff],
    pub drift: &'a Drift,
}

/// `approve`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Answered<'a> {
    pub task: &'a TaskId,
    pub granted: bool,
    pub asks: &'a [Text],
}

/// `restore`, with and without `--list`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Restored<'a> {
    Listed {
        path: &'a str,
        versions: &'a [KeptVersion],
    },
    One {
        path: &'a str,
        restored: &'a KeptVersion,
    },
    BeforeStep {
        #[serde(flatten)]
        plan: &'a RestorePlan,
        /// False if it was only listed, was declined, or had nothing to change.
        applied: bool,
    },
}

/// `sync --apply`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Applied<'a> {
    pub task: &'a TaskId,
    pub applied: bool,
    pub files: &'a [FileDiff],
    pub skipped: &'a [Withheld],
}

/// `init` and `uninstall`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Rewired<'a> {
    pub dry_run: bool,
    pub hosts: Vec<RewiredHost<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RewiredHost<'a> {
    pub host: &'static str,
    /// Those that change.
    pub files: Vec<String>,
    /// What the user must still do in the host.
    pub steps_left: &'a [Phrase],
}
