//! A task as another system's state files describe it, and what we write back to them.

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::Save;
use super::id::TaskId;
use super::path::ProjectPath;
use super::phrase::Phrase;
use super::status::{Cause, Progress, State, Trust};
use super::text::Text;
use super::time::Time;

/// Paths are relative to the project. Only those of a format's own files may lead out of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    pub id: TaskId,
    /// The format's name.
    pub source: &'static str,
    /// `M001/S02/T01`, `04-02` or `11.2`.
    pub position: Option<String>,
    /// What the format calls a task, if not that.
    pub unit: Option<&'static str>,
    /// What the files alone say. A journal of the same work overrides it.
    pub state: State,
    pub cause: Option<Cause>,
    pub trust: Trust,
    /// Why trust is not whole, and whatever else the reader must know.
    pub warnings: Vec<Phrase>,
    /// The file that the reading chiefly rests on.
    pub state_file: ProjectPath,
    pub saved_at: Option<Time>,
    pub objective: Option<Text>,
    /// None when nothing was saved but boilerplate. For a planned task, how to begin.
    pub next_action: Option<Text>,
    pub waiting_on: Option<Text>,
    pub progress: Option<Progress>,
    /// The epic, milestone or phase that the task belongs to.
    pub parent: Option<Text>,
    /// The positions in `parent` that are finished, and those that are not.
    pub siblings_done: Vec<String>,
    pub siblings_pending: Vec<String>,
    pub phase: Option<Text>,
    pub last_action: Option<Text>,
    /// The story or plan file that defines the task.
    pub story_path: Option<ProjectPath>,
    /// Standing constraints that the files state.
    pub rules: Vec<Text>,
    /// Steps that are left, in order.
    pub remaining: Vec<Text>,
    /// Files that the task is expected to create or change.
    pub artifacts: Vec<ProjectPath>,
    /// Shell commands that prove the task done. Nobody has yet agreed to run them.
    pub verify: Vec<Text>,
    /// Installed skills to load.
    pub skills: Vec<Text>,
    /// Entries in live files that are newer than the saved state, and win over it.
    pub newer: Vec<Note>,
    /// Acceptance criteria, decisions and whatever else the files say, most useful first.
    pub reference: Vec<Note>,
    /// Handoff notes that seem out of date, latest first.
    pub stale_notes: Vec<StaleNote>,
    /// What a supervisor wants said after the first step.
    pub ack: Option<Text>,
    /// The format's own resume loads this after `/clear` without being asked.
    pub loads_after_clear: bool,
    /// Finishing commits unless the user says otherwise.
    pub commits_by_default: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// Our own word for it, such as `Completed` or `Session log`.
    pub label: &'static str,
    pub text: Text,
}

/// A handoff note that was passed over. Its open items may still matter.
#[derive(Clone, Debug, PartialEq)]
pub struct StaleNote {
    pub path: ProjectPath,
    pub why: Phrase,
    pub open_items: Vec<Text>,
}

impl Outline {
    /// A planned task of which nothing more is known yet.
    pub fn new(source: &'static str, name: &str, state_file: impl Into<ProjectPath>) -> Self {
        Self {
            id: TaskId::of_format(source, name),
            source,
            position: None,
            unit: None,
            state: State::Planned,
            cause: None,
            trust: Trust::Valid,
            warnings: Vec::new(),
            state_file: state_file.into(),
            saved_at: None,
            objective: None,
            next_action: None,
            waiting_on: None,
            progress: None,
            parent: None,
            siblings_done: Vec::new(),
            siblings_pending: Vec::new(),
            phase: None,
            last_action: None,
            story_path: None,
            rules: Vec::new(),
            remaining: Vec::new(),
            artifacts: Vec::new(),
            verify: Vec::new(),
            skills: Vec::new(),
            newer: Vec::new(),
            reference: Vec::new(),
            stale_notes: Vec::new(),
            ack: None,
            loads_after_clear: false,
            commits_by_default: false,
        }
    }
}

/// Something that happened to a format's task, to be written in the format's own way.
#[derive(Clone, Copy, Debug)]
pub enum Update<'a> {
    /// A capsule was saved on purpose. `files` are those the task has changed so far.
    Saved {
        save: &'a Save,
        files: &'a [ProjectPath],
        session: Option<&'a str>,
    },
    /// An attempt ended early. `account` says how, and `next_action` is derived from the journal.
    AttemptFailed {
        account: &'a str,
        next_action: &'a str,
        files: &'a [ProjectPath],
    },
    /// A resumed session took its first real step.
    Acted {
        session: &'a str,
    },
    Restarted,
    Discarded,
    Done(&'a Completion),
}

/// What a finished task has to show.
#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    BorshSerialize,
    BorshDeserialize,
    JsonSchema,
)]
pub struct Completion {
    pub summary: Text,
    pub done: Vec<Text>,
    pub decisions: Vec<Text>,
    pub files: Vec<ProjectPath>,
    /// Empty when the task had no check.
    pub evidence: Vec<Evidence>,
}

#[derive(
    Clone, Debug, PartialEq, Serialize, Deserialize, BorshSerialize, BorshDeserialize, JsonSchema,
)]
pub struct Evidence {
    pub command: Text,
    /// Unknown where a pipe hid it and the runner's own words gave the verdict.
    pub exit: Option<i32>,
    pub passed: bool,
    pub millis: Option<u64>,
}
