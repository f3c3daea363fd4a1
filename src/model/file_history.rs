//! What the record says of the files that a task changed.

use borsh::{BorshDeserialize, BorshSerialize};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::id::JournalId;
use super::path::ProjectPath;
use super::time::Time;
use super::version::Version;

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct FileRecord {
    /// `Ours` if any change to the file is certainly the task's.
    pub ownership: Ownership,
    /// As the task left it.
    pub current: Version,
    pub seq: i64,
    pub at: Time,
    /// The session that changed it last.
    pub writer: Option<JournalId>,
    /// It has only ever held a command's output.
    pub only_output: bool,
    /// Oldest first. Where one's `after` is not the next one's `before`, someone else came between.
    pub changes: Vec<StepChange>,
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

/// What one step did to one file.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct StepChange {
    /// The sequence of the step's call.
    pub step: i64,
    pub before: Version,
    pub after: Version,
    /// It happened during the step, but someone else may have made it.
    pub is_doubtful: bool,
    /// The step only ran checks.
    pub by_check: bool,
    /// The file is new at this path but older than the step, so the step moved it here.
    pub moved_in: bool,
}

/// Uncommitted work that a step removed, or put back as the last commit has it.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Discarded {
    /// The sequence of the step's call.
    pub step: i64,
    pub turn_began: Time,
    pub path: ProjectPath,
    pub version: Version,
    /// Git only set it aside, so nobody is told.
    pub is_stashed: bool,
    pub is_restored: bool,
}

impl FileRecord {
    pub fn new(ownership: Ownership, (seq, at): (i64, Time), writer: Option<JournalId>) -> Self {
        let (current, changes) = (Version::Unknown, Vec::new());
        Self { ownership, current, seq, at, writer, only_output: false, changes }
    }

    /// What the file held before the task first changed it.
    pub fn origin(&self) -> &Version {
        self.changes.first().map_or(&Version::Unknown, |change| &change.before)
    }

    /// Whether someone else may have made one of the changes that are recorded as the task's.
    pub fn has_doubt(&self) -> bool {
        self.ownership == Ownership::Uncertain || self.changes.iter().any(|it| it.is_doubtful)
    }

    /// Whether the file changed between two of the task's changes.
    pub fn had_other_writers(&self) -> bool {
        self.changes.windows(2).any(|pair| pair[0].after != pair[1].before)
    }

    /// Puts `change` in its place. One step's changes that follow each other directly become one.
    pub fn add(&mut self, change: StepChange) {
        let place = self.changes.partition_point(|earlier| earlier.step <= change.step);
        if place == self.changes.len() {
            self.current = change.after.clone();
        }
        let continued = self.changes[..place].last_mut().filter(|last| {
            (last.step, last.is_doubtful) == (change.step, change.is_doubtful)
                && last.after == change.before
        });
        match continued {
            Some(last) => last.after = change.after,
            None => self.changes.insert(place, change),
        }
        self.update_ownership();
    }

    pub fn update_ownership(&mut self) {
        let is_certain = self.changes.iter().any(|change| !change.is_doubtful);
        self.ownership = if is_certain { Ownership::Ours } else { Ownership::Uncertain };
    }

    /// Its changes, in groups that follow each other directly and are equally certain. A restart
    /// needs only the versions at the ends of each.
    pub fn runs(&self) -> impl Iterator<Item = &[StepChange]> {
        self.changes.chunk_by(|a, b| a.after == b.before && a.is_doubtful == b.is_doubtful)
    }
}
