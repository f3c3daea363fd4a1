//! When a step ran, and how sure that makes us that a change to a file is its work.

use std::time::Duration;

use borsh::{BorshDeserialize, BorshSerialize};

use super::{Finding, Found};
use crate::model::event::{Call, WriteKind};
use crate::model::id::{JournalId, TaskId};
use crate::model::path::ProjectPath;
use crate::model::text::Text;
use crate::model::time::Time;
use crate::shell::{self, Traits};

/// File times come from a coarser clock than ours, and may lag it by this much.
pub const FILE_CLOCK_LAG: Duration = Duration::from_millis(10);
/// A person is unlikely to save a file just while so short a step runs.
const SHORT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct TimedStep {
    pub journal: JournalId,
    /// None where the session had no task.
    pub task: Option<TaskId>,
    /// The call's id and sequence.
    pub call: String,
    pub seq: i64,
    pub turn_began: Time,
    pub began: Time,
    pub end: End,
    /// The other repositories that it names.
    pub repos: Vec<ProjectPath>,
    /// The files that it says it will write.
    targets: Vec<(ProjectPath, WriteKind)>,
    /// It may change other files too.
    opaque: bool,
    runs_checks: bool,
    traits: Traits,
    /// The existing files that its text names.
    found: Vec<ProjectPath>,
    /// Its text, and the file names that a long text lost when it was cut.
    texts: [Text; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum End {
    NotYet,
    At(Time),
    /// Nobody saw it end, but it was over by this time.
    By(Time),
}

/// How strongly the record ties a change to a step, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claim {
    /// It happened while the step ran.
    During,
    /// The step was short, and nobody else was at the file.
    Short,
    /// The step names the file.
    Named,
}

impl End {
    fn time(self) -> Option<Time> {
        match self {
            Self::NotYet => None,
            Self::At(time) | Self::By(time) => Some(time),
        }
    }

    pub(super) fn is_before(self, time: Time) -> bool {
        self.time().is_some_and(|end| end < time)
    }
}

impl TimedStep {
    /// The step that `call` begins, which was recorded with this sequence and time.
    pub fn new(journal: JournalId, call: &Call, (seq, began): (i64, Time)) -> Self {
        Self {
            journal,
            task: None,
            call: call.id.clone(),
            seq,
            turn_began: began,
            began,
            end: End::NotYet,
            repos: call.repos.clone(),
            targets: call.writes.iter().map(|it| (it.path.clone(), it.kind)).collect(),
            opaque: call.opaque,
            runs_checks: !call.checks.is_empty(),
            traits: call.traits,
            found: call.named.iter().map(|it| it.path.clone()).collect(),
            texts: [call.label.clone(), call.mentions.clone()],
        }
    }

    /// Whether a change that happened `between` two moments, and `at` a time if that is known, may
    /// have happened during the step.
    pub(super) fn covers(&self, (earliest, latest): (Time, Time), at: Option<Time>) -> bool {
        let end = self.end.time().unwrap_or(Time(i64::MAX));
        self.began < latest
            && end > earliest
            && at.is_none_or(|at| (self.began.minus(FILE_CLOCK_LAG)..=end).contains(&at))
    }

    /// How the step claims a change to `path` that was made during it. None if it cannot have made
    /// the change, or if git did by bringing in other work.
    pub(super) fn claim(
        &self,
        path: &ProjectPath,
        at: Option<Time>,
        is_contested: bool,
    ) -> Option<Claim> {
        let is_only_git = self.traits.brings_in && !self.traits.runs_scripts && !self.runs_checks;
        if !self.writes(path) && (!self.opaque || is_only_git) {
            return None;
        }
        // A step that nobody saw end is known to have run only at its start.
        let (is_sure_to_cover, lasted) = match (self.end, at) {
            (_, None) => return Some(Claim::During),
            (End::At(end), _) => (true, end.since(self.began)),
            (_, Some(at)) => (at.since(self.began) < SHORT, at.since(self.began)),
        };
        let is_script = self.traits.runs_scripts;
        Some(match () {
            () if is_sure_to_cover && self.names(path) => Claim::Named,
            () if is_script && lasted < SHORT && !is_contested && !self.traits.brings_in => {
                Claim::Short
            }
            () => Claim::During,
        })
    }

    pub fn names(&self, path: &ProjectPath) -> bool {
        // A name that was found to be one file's does not stand for its namesakes elsewhere.
        let is_namesake = self.found.iter().any(|it| it.name() == path.name());
        let in_text = || self.texts.iter().any(|text| shell::names_file(text, path));
        self.writes(path)
            || self.found.contains(path)
            || self.traits.runs_scripts && !is_namesake && in_text()
    }

    pub(super) fn writes(&self, path: &ProjectPath) -> bool {
        self.targets.iter().any(|(target, _)| target == path)
    }

    pub(super) fn captures(&self, path: &ProjectPath) -> bool {
        self.targets.iter().any(|(target, kind)| target == path && kind.leaves_no_work())
    }

    /// Whether it is likely to be what took the uncommitted work out of `path` at the time `at`.
    pub(super) fn may_remove(&self, path: &ProjectPath, at: Option<Time>) -> bool {
        self.opaque && (self.traits.discards || self.traits.brings_in)
            || self.claim(path, at, false) > Some(Claim::During)
            || self.writes(path)
    }

    /// Whether git keeps what the step takes out of `path`, as it does with a stash.
    pub(super) fn only_sets_aside(&self, path: &ProjectPath) -> bool {
        self.traits.brings_in && !self.traits.discards && !self.writes(path)
    }

    /// Whether a change of its may include what git brought in. `is_without_git` says that what other
    /// commits brought has been left out.
    pub fn may_hold_gits(&self, is_without_git: bool) -> bool {
        self.traits.hides_source || self.traits.brings_in && !is_without_git
    }

    pub(super) fn only_checks(&self) -> bool {
        self.runs_checks && !self.traits.runs_scripts
    }

    pub(super) fn finding(&self, path: &ProjectPath, at: Time, what: Found) -> Finding {
        let (task, journal) = (self.task.clone(), self.journal.clone());
        Finding { task, journal, path: path.clone(), at, what }
    }
}

/// The best claim of each task that may have made a change, and whether the change is certainly
/// that step's. It is certain only if no other task has as good a claim, and a short step is no
/// proof beside another task's step.
pub(super) fn likeliest(mut claims: Vec<(&TimedStep, Claim)>) -> Vec<(&TimedStep, bool)> {
    claims.sort_by_key(|(step, claim)| (&step.task, std::cmp::Reverse((*claim, step.seq))));
    claims.dedup_by_key(|(step, _)| &step.task);
    if claims.iter().any(|(_, claim)| *claim == Claim::Named) {
        claims.retain(|(_, claim)| *claim == Claim::Named);
    }
    let is_alone = claims.len() == 1;
    claims.into_iter().map(|(step, claim)| (step, is_alone && claim > Claim::During)).collect()
}
